"""When a gap in wording begins and ends. An AUC grows with the sample, so its size is not watched."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from whogets.stats.sequential import NIGHTS_A_YEAR, Alarm

NIGHTS_TO_FORGET = 14  # without a sign of it, after which even a faint gap has ended
_SHARE_FOR_ONE_NIGHT = 0.1  # of the false-alert rate
_A_SIGN = 0.05  # p
_LIKE_SIZE = 0.7  # of the nights that showed the gap. On a smaller night its absence says nothing
_FEWEST_QUIET = 3  # nights
_STRONGEST, _CLEAR_DROP = 10, 6.5  # a night's z, and its fall in standard errors of a z that has an SD of 1


class WordingNights(NamedTuple):
    """One series, with an entry a night."""

    effect: np.ndarray  # NaN where it was not tested
    p: np.ndarray  # the night's, or the window's that ends on it
    own_p: np.ndarray  # the night's alone
    size: np.ndarray


def wording_alarms(
    index: int, alarms: Sequence[Alarm], nights: WordingNights, rate: float
) -> Iterator[Alarm]:
    """`alarms` are the detector's, of which only a rise counts."""
    rises = {one.night: one.since for one in alarms if one.series == index and one.after > (one.before or 0)}
    began, ended, in_window = None, -1, False
    for night in np.flatnonzero(np.isfinite(nights.effect)).tolist():
        if began is None:
            in_window &= nights.p[night] < _A_SIGN  # the window holds an ended gap's days for a while
            p = nights.own_p[night] if in_window else nights.p[night]
            if rises.get(night, -1) > ended or p < _SHARE_FOR_ONE_NIGHT * rate / NIGHTS_A_YEAR:
                began = max(rises.get(night, night), ended + 1)
                yield Alarm(
                    night, index, "new_gap", began, None, np.nanmean(nights.effect[began : night + 1])
                )
        elif (quiet := _quiet_since(WordingNights(*(one[began : night + 1] for one in nights)))) is not None:
            ended, in_window = began + quiet, True
            before, after = (
                np.nanmean(nights.effect[began:ended]),
                np.nanmean(nights.effect[ended : night + 1]),
            )
            yield Alarm(night, index, "gap_closed", ended, before, after, began)
            began = None


def _quiet_since(nights: WordingNights) -> int | None:
    """Of the nights since a gap began, the first from which it has ended, if they show that."""
    tested, signs = np.isfinite(nights.effect), nights.p < _A_SIGN
    usual = np.median(nights.size[tested & (signs | ~signs.any())])
    alike = np.flatnonzero(tested & (nights.size >= _LIKE_SIZE * usual))
    z = -ndtri(nights.own_p[alike].clip(max=0.5)).clip(min=-_STRONGEST)
    first = np.arange(1, len(z) - _FEWEST_QUIET + 1)  # each night on which the quiet could have begun
    rest, total = len(z) - first, np.cumsum(z)[first - 1]
    after = (z.sum() - total) / rest
    drop = (total / first - after) / np.sqrt(1 / first + 1 / rest) * (after < 1)
    if drop.max(initial=0) > _CLEAR_DROP:
        return int(alike[first[drop.argmax()]])
    unseen = alike[alike > np.flatnonzero(signs).max(initial=0)]
    return int(unseen[0]) if len(unseen) >= NIGHTS_TO_FORGET else None
