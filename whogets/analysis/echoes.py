"""One difference is one alert. Tails and crossed cells move with a mean, and must not repeat its alarm."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from whogets.analysis.intersections import CROSS, LEAST_CROSSED
from whogets.core.tables import Gap
from whogets.measures.tails import tail_of, whole_of
from whogets.stats.sequential import Alarm

_ON_ITS_OWN = 2.5  # standard errors of a cell's change, that must come from the crossing
_MOSTLY = 1 / 2


def told_once(
    alarms: Sequence[Alarm],
    series: Sequence[Gap],
    effects: np.ndarray,
    variances: np.ndarray,
    crossed: np.ndarray,
) -> list[Alarm]:
    """The alarms that say something new. The arrays are nights x series, in standard deviations."""
    is_cell = np.isfinite(crossed).any(axis=0)
    main = [one for one in alarms if not is_cell[one.series] and not tail_of(series[one.series].metric)]
    told: list[Alarm] = []

    def step(values: np.ndarray, index: int, alarm: Alarm) -> tuple[float, float]:
        """How far a series moved over the alarm's nights, or else where it stands; with the error."""
        spans = [(1, alarm.since, alarm.night + 1)] + [(-1, alarm.first, alarm.since)] * (
            alarm.before is not None
        )
        size = variance = 0.0
        for sign, start, end in spans:
            weights = np.nan_to_num(1 / variances[start:end, index])
            if total := weights.sum():
                size += sign * np.nansum(weights * values[start:end, index]) / total
                variance += 1 / total
        return size, variance**0.5

    def meanwhile(others: Sequence[Alarm], alarm: Alarm) -> Iterator[Gap]:
        own = series[alarm.series]
        for other in others:
            gap = series[other.series]
            alike = (whole_of(gap.metric), gap.stratum) == (whole_of(own.metric), own.stratum)
            if alike and alarm.since <= other.night <= alarm.night:
                yield gap

    def echoes(alarm: Alarm) -> bool:
        own, size = series[alarm.series], step(effects, alarm.series, alarm)[0]
        if any(gap.axis == own.axis for gap in meanwhile(told, alarm)):
            return True  # the other end of a wider spread, or the cell across the table
        if tail := tail_of(own.metric):
            mean = replace(own, metric=tail.of)
            shift = step(effects, series.index(mean), alarm)[0] if mean in series else 0
            return tail.side * size * shift > 0 and (
                abs(shift) >= abs(size) or mean in meanwhile(main, alarm)
            )
        part, error = step(crossed, alarm.series, alarm)
        by_axis = any(gap.axis in own.axis.split(CROSS) for gap in meanwhile(main, alarm))
        least = (_MOSTLY if by_axis else LEAST_CROSSED) * abs(size)
        return bool(part * np.sign(size) < max(least, _ON_ITS_OWN * error))

    is_open: dict[int, bool] = {}
    for alarm in sorted(set(alarms) - set(main), key=lambda one: (one.night, -abs(one.after), one.series)):
        if is_open.get(alarm.series) or not (_eases(alarm) or echoes(alarm)):
            told.append(alarm)
            is_open[alarm.series] = alarm.kind != "gap_closed"
    return sorted([*main, *told], key=lambda one: (one.night, one.series))


def without_twins(
    alarms: Sequence[Alarm], series: Sequence[Gap], twins: Sequence[tuple[int, int, str]]
) -> list[Alarm]:
    """Of outcomes that say one thing, the first to have an alarm speaks for all, until its gap has closed.

    `twins` has a night, a series, and the metric that it followed on that night.
    """
    place = {tuple(vars(gap).values()): index for index, gap in enumerate(series)}
    links = [
        (night, index, place.get(tuple(vars(replace(series[index], metric=lead)).values())))
        for night, index, lead in twins
    ]
    following = {(night, index) for night, index, _ in links}
    told, is_open, muted = [], set[int](), set[int]()
    for alarm in sorted(alarms, key=lambda one: (one.night, (one.night, one.series) in following)):
        own = alarm.series
        linked = {
            lead if index == own else index
            for night, index, lead in links
            if own in (index, lead) and alarm.since <= night <= alarm.night
        }
        if own not in is_open and (linked & is_open or (own in muted and _eases(alarm))):
            muted.add(own)
            continue
        told.append(alarm)
        (is_open.discard if alarm.kind == "gap_closed" else is_open.add)(own)
    return sorted(told, key=lambda one: (one.night, one.series))


def _eases(alarm: Alarm) -> bool:
    """Of a gap that was never told, that is no news."""
    return alarm.kind == "gap_closed" or abs(alarm.after) < abs(alarm.before or 0)
