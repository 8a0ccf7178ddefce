"""One difference is one alert. Tails, crossed cells and other groups move with it, and must not repeat it."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace

import numpy as np

from whogets.analysis.intersections import CROSS, LEAST_CROSSED
from whogets.analysis.mirrors import mirrors_among
from whogets.core.tables import Finding, Gap
from whogets.measures.tails import tail_of, whole_of
from whogets.stats.design import REST
from whogets.stats.sequential import Alarm

_ON_ITS_OWN = 2.5  # standard errors of a cell's change, that must come from the crossing
_MOSTLY = 1 / 2
_EACH_NIGHT = 1.5  # times the standard error, for a test that is repeated night after night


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

    def meanwhile(others: Sequence[Alarm], alarm: Alarm) -> Iterator[Gap]:
        own = series[alarm.series]
        for other in others:
            gap = series[other.series]
            alike = (whole_of(gap.metric), gap.stratum) == (whole_of(own.metric), own.stratum)
            if alike and alarm.since <= other.night <= alarm.night:
                yield gap

    def echoes(alarm: Alarm) -> bool:
        own, size = series[alarm.series], _step(effects, variances, alarm.series, alarm)[0]
        if any(gap.axis == own.axis for gap in meanwhile(told, alarm)):
            return True  # the other end of a wider spread, or the cell across the table
        if tail := tail_of(own.metric):
            mean = replace(own, metric=tail.of)
            shift = _step(effects, variances, series.index(mean), alarm)[0] if mean in series else 0
            return tail.side * size * shift > 0 and (
                abs(shift) >= abs(size) or mean in meanwhile(main, alarm)
            )
        part, error = _step(crossed, variances, alarm.series, alarm)
        by_axis = any(gap.axis in own.axis.split(CROSS) for gap in meanwhile(main, alarm))
        least = (_MOSTLY if by_axis else LEAST_CROSSED) * abs(size)
        return bool(part * np.sign(size) < max(least, _ON_ITS_OWN * error))

    is_open: dict[int, bool] = {}
    for alarm in sorted(set(alarms) - set(main), key=lambda one: (one.night, -abs(one.after), one.series)):
        if is_open.get(alarm.series) or not (_eases(alarm) or echoes(alarm)):
            told.append(alarm)
            is_open[alarm.series] = alarm.kind != "gap_closed"
    return sorted([*main, *told], key=lambda one: (one.night, one.series))


def _step(values: np.ndarray, variances: np.ndarray, index: int, alarm: Alarm) -> tuple[float, float]:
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


def without_mirrors(
    alarms: Sequence[Alarm],
    series: Sequence[Gap],
    effects: np.ndarray,
    variances: np.ndarray,
    sizes: np.ndarray,
    margins: np.ndarray,
) -> list[Alarm]:
    """One group's gap makes the others differ from the rest too, so its alarm speaks for them.

    Such a group is told once later nights show a gap of its own. `sizes` has its messages on each night.
    """
    families: dict[tuple[object, ...], list[int]] = defaultdict(list)
    for index, gap in enumerate(series):
        families[gap.metric, gap.axis, gap.stratum] += [index] * (gap.reference == REST)

    def mirrors(alarm: Alarm, leads: Container[int], strictness: float = 1) -> bool:
        own, counts = series[alarm.series], np.nansum(sizes[alarm.since : alarm.night + 1], axis=0)
        family, rows = [index for index in families[own.metric, own.axis, own.stratum] if counts[index]], {}
        for index in family:
            size, error = _step(effects, variances, index, alarm)
            row = rows[index] = Finding(**vars(series[index]), estimate=size, se=error * strictness)
            row.n, row.n_reference = counts[index], counts[family].sum() - counts[index]
            row.verdict = "gap" if index in leads or index == alarm.series else "inconclusive"
        return len(rows) > 2 and alarm.series in rows and alarm.series in mirrors_among(rows)

    def own_gaps(night: int) -> Iterator[Alarm]:
        for index, last in list(muted.items()):
            alarm = Alarm(night, index, "new_gap", last.since, None, 0.0)
            size, error = _step(effects, variances, index, alarm)
            is_beyond = abs(size) - _ON_ITS_OWN * error > margins[night, index]
            if last.night < night and is_beyond and not mirrors(alarm, range(len(series)), _EACH_NIGHT):
                yield Alarm(night, index, "new_gap", last.since, None, size)

    told, is_open, muted = [], set[int](), dict[int, Alarm]()
    for night in range(len(effects)):
        tonight, kept = [alarm for alarm in alarms if alarm.night == night], []
        leads = is_open | {alarm.series for alarm in tonight if not _eases(alarm)}
        for alarm in tonight:
            echo = alarm.series in muted if _eases(alarm) else mirrors(alarm, leads)
            if echo and alarm.series not in is_open:
                muted[alarm.series] = alarm
            else:
                kept.append(alarm)
                muted.pop(alarm.series, None)
        muted = {index: last for index, last in muted.items() if last.kind != "gap_closed"}
        for alarm in [*kept, *own_gaps(night)]:
            told.append(alarm)
            muted.pop(alarm.series, None)
            (is_open.discard if alarm.kind == "gap_closed" else is_open.add)(alarm.series)
    return told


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
