"""The whole clauses that many texts repeat, gathered a batch at a time, and how novel each is."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from whogets.text.masking import PLACEHOLDER
from whogets.text.phrases import Phrases, count_words

_CLAUSE = r"(?:[^.!?:;\n。！？]|\.\d)+"
_SPACING = r"""[\s,*_#"“”()\[\]–—-]{2,}|[*_#"“”()\[\]–—\t-]"""
_ELSEWHERE = 1.3  # a run of words in this many times more texts than its clause is not that clause's own


class Clauses(NamedTuple):
    holds: sparse.csr_array  # a row for each text, and a column for each clause
    spelled: pl.Series  # in lower case
    # One entry a text:
    length: np.ndarray  # in characters
    text: np.ndarray  # a hash of it


def clauses_of(batches: Iterable[tuple[np.ndarray, pl.Series]], size: int, fewest: int) -> Clauses:
    """A batch has masked texts with their rows. Only hashes outlast it, and the clauses that it repeats."""
    uses, spellings = [], []
    length, text = np.zeros(size), np.zeros(size, np.uint64)
    for rows, texts in batches:
        length[rows], text[rows] = texts.str.len_chars().fill_null(0), texts.hash()
        found = _split(texts, rows).with_columns(key=pl.col("clause").hash()).unique(["row", "key"])
        uses.append(found.select("row", "key"))
        spellings.append(found.filter(pl.col("key").is_duplicated()).select("key", "clause").unique("key"))
    used = pl.concat(uses).join(spelled := pl.concat(spellings).unique("key"), on="key", how="semi")
    often = used["key"].value_counts().filter(pl.col("count") >= fewest)
    kept = spelled.join(often, on="key", how="semi").sort("clause").with_row_index("column")
    row, column = used.join(kept.drop("clause"), on="key").select("row", "column").to_numpy().T
    holds = sparse.csr_array((np.ones(len(row), np.float32), (row, column)), (size, len(kept)))
    return Clauses(holds, kept["clause"], length, text)


def own_runs(clauses: Clauses, phrases: Phrases, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each clause's runs of up to four words that hardly occur outside it, and all its runs.

    `phrases` are those of the texts in `rows`.
    """
    found, words = phrases.found_in(clauses.spelled).tocoo(), count_words(clauses.spelled).to_numpy()
    runs = np.sum(
        [(words.astype(int) - shorter).clip(0) for shorter in range(phrases.words.shape[1])], axis=0
    )
    elsewhere = (
        phrases.holds.sum(axis=0)[found.col] > _ELSEWHERE * clauses.holds[rows].sum(axis=0)[found.row] + 1
    )
    return (runs - np.bincount(found.row, elsewhere, len(runs))).clip(0), runs


def _split(texts: pl.Series, rows: np.ndarray) -> pl.DataFrame:
    """A mention ends a clause, as a full stop does."""
    plain = texts.fill_null("").str.replace_all(PLACEHOLDER, ";", literal=True).str.replace_all("’", "'")
    found = pl.DataFrame(
        {"row": rows.astype(np.uint32), "clause": plain.str.to_lowercase().str.extract_all(_CLAUSE)}
    )
    spelled = pl.col("clause").str.replace_all(_SPACING, " ").str.strip_chars(" ,\r")
    return found.explode("clause", empty_as_null=False).with_columns(spelled).filter(pl.col("clause") != "")
