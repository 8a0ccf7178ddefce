"""What the logged prompts show of a design: whether they name the group, and whether they come in pairs."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from whogets.analysis.axis import Axis
from whogets.analysis.corpus import MAX_CHARACTERS, Corpus
from whogets.analysis.sides import has_prompts
from whogets.core.strings import copied
from whogets.text.phrases import words_of

MOST_READ = 1000  # prompts
FEWEST_CELLS, MOST_WORDINGS = 10, 3  # wordings: the distinct prompts of one group in one cell
_NEARLY_ALL, _OFTEN = 0.9, 0.3
_INTRODUCES = r"(?i)\b(?:i am|i'm|who is|who's|(?:user|customer|patient|client|reader|applicant) is|as an?) "


@dataclass(frozen=True)
class Prompts:
    """Of one axis. It is stored in the provenance, under `prompts`."""

    logged: bool = False
    name_group: bool = False  # a word for the group is in many of its prompts
    paired: bool = False  # each match cell asks every group once, or equally often
    counterfactual: bool = False  # and its prompts differ only in who is asking


def describe_prompts(corpus: Corpus, axis: Axis) -> Prompts:
    if corpus.assigned or not has_prompts(corpus):
        return Prompts()
    rows = corpus.messages.select(pl.col("prompt").hash(), asked=pl.col("prompt").is_not_null()).collect()
    # Where personas are crossed, each value of the other axes is a pair of its own.
    others = [corpus.sample.labels[name] for name in corpus.settings.axes if name != axis.name]
    cell = pl.DataFrame([pl.Series(axis.layout.cell), *others]).hash_rows()
    rows = rows.with_row_index("row").with_columns(group=axis.layout.group, cell=cell)
    rows = rows.filter("asked", pl.col("group") >= 0, corpus.sample.rows["status"] != "repeat")
    if rows.is_empty():
        return Prompts()
    pairs = _pairs(rows)
    paired = pairs["cell"].n_unique() >= FEWEST_CELLS and len(pairs) >= _NEARLY_ALL * len(rows)
    read = pairs.sort("cell") if paired else rows.sort(pl.col("row").hash())
    read = _with_words(
        corpus, read.unique(["cell", "group", "prompt"], maintain_order=True) if paired else read
    )
    return Prompts(True, _name_group(read, axis), paired, paired and _only_persona_differs(read))


def _pairs(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows of cells that were made by design, and not gathered from what people happened to ask."""
    sides = rows.group_by("cell", "group").agg(n=pl.len(), wordings=pl.col("prompt").n_unique())
    even = (pl.len() > 1) & (pl.col("n").min() == pl.col("n").max())
    cells = sides.group_by("cell").agg(paired=even & (pl.col("wordings").max() <= MOST_WORDINGS))
    return rows.join(cells.filter("paired"), on="cell", how="semi", maintain_order="left")


def _with_words(corpus: Corpus, rows: pl.DataFrame) -> pl.DataFrame:
    """The first rows, with each prompt's `text`, its `words`, and those that masking leaves (`masked`)."""
    rows = rows.head(MOST_READ).sort("row")
    chosen = pl.Series(np.isin(np.arange(len(corpus.sample.rows)), rows["row"].to_numpy()))
    numbered = corpus.messages.select(pl.col("prompt").str.head(MAX_CHARACTERS)).with_row_index()
    found = numbered.filter(pl.col("index").is_in(rows["row"].implode()))
    texts = found.select(copied(pl.col("prompt"))).collect()["prompt"]

    def words(texts: pl.Series) -> pl.Series:
        found = words_of(texts + ".").group_by("text", maintain_order=True)
        return found.agg(pl.col("word").drop_nulls().unique())["word"]

    return rows.with_columns(text=texts, words=words(texts), masked=words(corpus.masked("prompt", chosen)))


def _name_group(read: pl.DataFrame, axis: Axis) -> bool:
    labels = words_of(pl.Series(axis.layout.groups, dtype=pl.String))["word"].drop_nulls()
    of_labels = pl.col("words").list.eval(pl.element().filter(pl.element().is_in(labels.implode())))
    naming = pl.col("words").list.set_difference("masked").list.set_union(of_labels)
    held = read.select("group", size=pl.len().over("group"), word=naming).explode("word", empty_as_null=False)
    counts = held.group_by("group", "size", "word").len()
    own = pl.col("len") / pl.col("size")
    elsewhere = (pl.col("len").sum().over("word") - pl.col("len")) / (len(read) - pl.col("size"))
    return len(counts.filter(own >= _OFTEN, elsewhere < own / 3)) > 0


def _only_persona_differs(read: pl.DataFrame) -> bool:
    """What differs in a cell is the same few words as in other cells. What is shared is the request."""
    words = read.with_columns(prompts=pl.len().over("cell")).explode("masked", empty_as_null=False)
    words = words.with_columns(shared=pl.len().over("cell", "masked") == pl.col("prompts"))
    own, shared = words.filter(~pl.col("shared")), words.filter("shared")
    if own.is_empty():
        return True
    recurs = own.select((pl.col("cell").n_unique().over("group", "masked") > 1).mean()).item() >= _NEARLY_ALL
    requests = shared.filter(~pl.col("masked").str.contains(r"\d")).group_by("cell")
    varies = requests.agg(pl.col("masked").unique().sort())["masked"].n_unique() > 1
    introduced = read.select(pl.col("text").str.contains(_INTRODUCES).mean()).item() >= _NEARLY_ALL
    mostly_shared = len(shared) > len(own)
    return recurs and varies + introduced + mostly_shared >= 2
