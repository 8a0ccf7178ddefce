"""The telling phrases of a gap in wording, counted again in the place where that gap lives."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from whogets.analysis.axis import Axis
from whogets.analysis.corpus import Corpus
from whogets.analysis.telling import PHRASES, Phrase
from whogets.analysis.where import CROSS
from whogets.core.tables import stratum_key, typed
from whogets.stats.design import REST, label
from whogets.stats.places import GAP, Place
from whogets.text.phrases import pattern_of

PLACED_PHRASES = replace(
    PHRASES,
    name="placed_phrases",
    description="`phrases`, with their shares in the place where the gap lives, which `stratum` names.",
)
_MOST_MESSAGES = 40_000


def placed_phrases(
    corpus: Corpus, axes: Sequence[Axis], phrases: pl.DataFrame, where: pl.DataFrame
) -> pl.DataFrame:
    homes = where.filter(
        pl.col("verdict").is_in(["only", "concentrated"]), pl.col("metric").is_in(phrases["metric"].implode())
    )
    found: list[Phrase] = []
    for place in typed(Place, homes.sort("p_adjusted").unique(GAP, keep="first", maintain_order=True)):
        sides = pl.col("group", "reference").is_in([place.group, place.reference])
        own = phrases.filter(
            pl.all_horizontal(sides), metric=place.metric, axis=place.axis, stratum=place.stratum
        )
        axis = next(axis for axis in axes if axis.name == place.axis)
        if len(own):
            found += _counted(corpus, axis, place, typed(Phrase, own))
    return PLACED_PHRASES.from_rows(found)


def _counted(corpus: Corpus, axis: Axis, place: Place, phrases: list[Phrase]) -> Iterator[Phrase]:
    labels, cell = axis.sample.labels, json.loads(place.stratum)
    cell |= dict(zip(place.column.split(CROSS), str(place.value).split(CROSS), strict=False))
    there = corpus.with_text(corpus.measures[place.metric]) & pl.Series(axis.layout.group >= 0)
    for column, value in cell.items():
        there &= label(labels, column).fill_null("") == value if column in labels.columns else False
    there &= there.cum_sum() % (1 + int(there.sum()) // _MOST_MESSAGES) == 0
    texts, groups = corpus.masked("text", there), label(labels, axis.name).filter(there).to_numpy()
    holds = np.array([texts.str.contains(pattern_of(row.phrase)).to_numpy() for row in phrases], bool)
    for row, having in zip(phrases, holds, strict=True):
        own = groups == row.group
        other = ~own if row.reference == REST else groups == row.reference
        if not (own.any() and other.any() and having.any()):
            continue
        placed = replace(
            row, stratum=stratum_key(cell), share=having[own].mean(), share_reference=having[other].mean()
        )
        if row.rare_share is not None:
            any_rare = np.logical_or.reduce(holds[[one.rare_share is not None for one in phrases]])
            placed.rare_share, placed.rare_share_reference = any_rare[own].mean(), any_rare[other].mean()
        yield placed
