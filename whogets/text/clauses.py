"""The whole clauses that many texts repeat, gathered a batch at a time, and how novel each is."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from whogets.core.strings import copied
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


class Batch(NamedTuple):
    """What outlasts a batch of texts: hashes, and the clauses that it repeats."""

    texts: pl.DataFrame  # row, length and hash
    uses: pl.DataFrame  # row, and the key of each of its clauses
    repeated: pl.DataFrame  # key and clause


def read_batch(rows: np.ndarray, texts: pl.Series) -> Batch:
    """`texts` are masked."""
    found = _split(texts, rows).with_columns(key=pl.col("clause").hash())
    found = found.filter(pl.struct("row", "key").is_first_distinct())
    repeated = found.filter(pl.col("key").is_duplicated()).unique("key")
    return Batch(
        pl.DataFrame({"row": rows, "length": texts.str.len_chars().fill_null(0), "hash": texts.hash()}),
        found.select("row", "key"),
        repeated.select("key", copied(pl.col("clause"))),
    )


def clauses_of(batches: Iterable[Batch], size: int, fewest: int) -> Clauses:
    """The clauses that at least `fewest` texts hold."""
    uses, spelled = [], pl.DataFrame(schema={"key": pl.UInt64, "clause": pl.String})
    length, text = np.zeros(size), np.zeros(size, np.uint64)
    for batch in batches:
        length[batch.texts["row"]], text[batch.texts["row"]] = batch.texts["length"], batch.texts["hash"]
        uses.append(batch.uses)
        spelled = pl.concat([spelled, batch.repeated.join(spelled, on="key", how="anti")])
    spelled = spelled.sort("clause")
    columns = spelled.select("key").with_row_index("column")
    used = pl.concat(uses.pop().join(columns, on="key").drop("key") for _ in range(len(uses)))
    row, column = (used[name].to_numpy().astype(np.int32) for name in ("row", "column"))
    holds = sparse.csr_array((np.ones(len(row), np.float32), (row, column)), (size, len(spelled)))
    often = np.flatnonzero(np.bincount(column, minlength=len(spelled)) >= fewest)
    return Clauses(holds[:, often], spelled["clause"].gather(often), length, text)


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
