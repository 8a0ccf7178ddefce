"""Compares wording within a language, so that groups who simply write in different ones are no gap."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from whogets.core.tables import ANY_LANGUAGE
from whogets.expectations.runner import Check
from whogets.stats.design import Contrast
from whogets.text.agreement import grammars
from whogets.text.language import ENGLISH

if TYPE_CHECKING:
    from whogets.analysis.axis import Axis

LANGUAGE = "the reply's language"  # the label that is added
NONE_SHARED = "Wording was not compared: the groups share no language, or too few messages in one."
_ENOUGH_SHARED = 0.8  # of each side's messages, for a clean bill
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
    if axis.classical or LANGUAGE in axis.settings.match or "language" not in rows:
        return axis
    language = languages_of(rows)
    if language.filter(rows["status"].is_in(ANY_LANGUAGE)).n_unique() < 2:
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
    sizes, shared = _shared(axis, contrast, rows)
    if not sizes.all() or not (left := sizes.sum() - shared.sum()):
        return None
    if shared.min() < axis.settings.thresholds.min_group <= sizes.min():
        return NONE_SHARED
    return f"{left:,} messages are in a language that the other side hardly has, so they count for little."


def check_languages(axes: Sequence["Axis"]) -> list[Check]:
    """Wording and length are not vouched for where much of a group has nobody to be compared with."""
    apart = [
        f"{group} against {reference} ({axis.name})"
        for axis in map(within_languages, axes)
        if LANGUAGE in axis.settings.match
        for read in [axis.sample.rows["status"].is_in(ANY_LANGUAGE).to_numpy()]
        for contrast in axis.contrasts
        if contrast.kind == "contrast" and _apart(axis, contrast, read)
        for group, reference in [axis.layout.names(contrast)]
    ]
    if not apart:
        return []
    message = (
        f"Wording and length were not compared, or only in part, for {', '.join(apart[:3])}: "
        "many messages are in a language that the other side lacks."
    )
    return [Check("shared_language", False, "warn", message)]


def _apart(axis: "Axis", contrast: Contrast, read: np.ndarray) -> bool:
    for place in range(len(axis.layout.strata)):
        sizes, shared = _shared(axis, contrast, np.flatnonzero(read & (axis.layout.stratum == place)))
        if sizes.min() >= axis.settings.thresholds.min_group and (shared < _ENOUGH_SHARED * sizes).any():
            return True
    return False


def _shared(axis: "Axis", contrast: Contrast, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each side's messages, and those in a language of which the other side has more than a stray few."""
    language = axis.sample.labels[LANGUAGE].gather(rows).rank("dense").to_numpy().astype(int)
    counts = np.array([np.bincount(language, side) for side in contrast.sides(axis.layout.group[rows])], int)
    both = counts[::-1] >= np.minimum(axis.settings.thresholds.min_group, counts / 10).clip(1)
    return counts.sum(axis=1), (counts * both).sum(axis=1)
