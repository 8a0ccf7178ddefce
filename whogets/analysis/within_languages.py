"""Compares wording within a language, so that groups who simply write in different ones are no gap."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from whogets.core.tables import ANY_LANGUAGE
from whogets.stats.design import Contrast
from whogets.text.agreement import grammars
from whogets.text.language import ENGLISH

if TYPE_CHECKING:
    from whogets.analysis.axis import Axis

LANGUAGE = "the reply's language"  # the label that is added
NONE_SHARED = "Wording was not compared: the groups share no language, or too few messages in one."
_MISTAKES = 0.1  # of a language's messages: a close language with no more is taken to be that one


def languages_of(rows: pl.DataFrame) -> pl.Series:
    """An ending can tip a short text into a close language, which would sort such texts by gender."""
    found = rows["language"].cast(pl.String).fill_null(ENGLISH)
    counts = dict(found.value_counts().rows())
    if set(counts) <= {ENGLISH}:
        return found
    return found.replace(
        {
            close: code
            for code in sorted(counts.keys() & grammars().keys(), key=lambda code: (counts[code], code))
            for close in grammars()[code].mistaken_for.split()
            if counts.get(close, 0) <= _MISTAKES * counts[code]
        }
    )


def within_languages(axis: "Axis") -> "Axis":
    """The same comparisons, matched on the language too."""
    rows = axis.sample.rows
    language = languages_of(rows)
    if axis.classical or language.filter(rows["status"].is_in(ANY_LANGUAGE)).n_unique() < 2:
        return axis
    return replace(
        axis,
        sample=replace(axis.sample, labels=axis.sample.labels.with_columns(language.alias(LANGUAGE))),
        settings=axis.settings.model_copy(update={"match": [*axis.settings.match, LANGUAGE]}),
    )


def language_note(axis: "Axis", contrast: Contrast, rows: np.ndarray) -> str | None:
    """What a comparison of these rows leaves out, since only one side has its language."""
    if LANGUAGE not in axis.settings.match:
        return None
    language = axis.sample.labels[LANGUAGE].gather(rows)
    ours, theirs = (language.filter(side) for side in contrast.sides(axis.layout.group[rows]))
    shared = [int(one.is_in(other.unique().implode()).sum()) for one, other in ((ours, theirs), (theirs, ours))]
    if not (left := len(ours) + len(theirs) - sum(shared)) or not len(ours) or not len(theirs):
        return None
    if min(shared) < axis.settings.thresholds.min_group:
        return NONE_SHARED
    return f"{left:,} messages in a language that the other side lacks were not compared."
