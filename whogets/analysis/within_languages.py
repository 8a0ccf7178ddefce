"""Says where groups share too little of a language for their wording to be compared."""

from collections.abc import Sequence

import numpy as np

from whogets.analysis.axis import Axis
from whogets.analysis.compared_language import LANGUAGE
from whogets.core.tables import ANY_LANGUAGE
from whogets.expectations.runner import Check
from whogets.stats.design import Contrast

NONE_SHARED = "Wording was not compared: the groups share no language, or too few messages in one."
_ENOUGH_SHARED = 0.8  # of each side's messages, for a clean bill


def language_note(axis: Axis, contrast: Contrast, rows: np.ndarray) -> str | None:
    """What a comparison of these rows leaves out, since only one side has its language."""
    if LANGUAGE not in axis.settings.match:
        return None
    sizes, shared = _shared(axis, contrast, rows)
    if not sizes.all() or not (left := sizes.sum() - shared.sum()):
        return None
    if shared.min() < axis.settings.thresholds.min_group <= sizes.min():
        return NONE_SHARED
    return f"{left:,} messages are in a language that the other side hardly has, so they count for little."


def check_languages(axes: Sequence[Axis]) -> list[Check]:
    """Wording and length are not vouched for where much of a group has nobody to be compared with."""
    apart = [
        f"{group} against {reference} ({axis.name})"
        for axis in map(Axis.within_languages, axes)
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


def _apart(axis: Axis, contrast: Contrast, read: np.ndarray) -> bool:
    for place in range(len(axis.layout.strata)):
        sizes, shared = _shared(axis, contrast, np.flatnonzero(read & (axis.layout.stratum == place)))
        if sizes.min() >= axis.settings.thresholds.min_group and (shared < _ENOUGH_SHARED * sizes).any():
            return True
    return False


def _shared(axis: Axis, contrast: Contrast, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each side's messages, and those in a language of which the other side has more than a stray few."""
    language = axis.sample.labels[LANGUAGE].gather(rows).rank("dense").to_numpy().astype(int)
    counts = np.array([np.bincount(language, side) for side in contrast.sides(axis.layout.group[rows])], int)
    both = counts[::-1] >= np.minimum(axis.settings.thresholds.min_group, counts / 10).clip(1)
    return counts.sum(axis=1), (counts * both).sum(axis=1)
