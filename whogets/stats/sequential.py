"""A restarting e-detector of changes in nightly gaps, with a false-alarm rate stated per year.

Each night starts one e-process a series: the likelihood ratio of "the gap changed that night" against "it did
not", with the level before it estimated and the size of the change drawn from a prior. Their sum is a
Shiryaev-Roberts statistic. It gains one in expectation a night when nothing changes, so by Ville's inequality
it passes 365 x series / rate within a year with a chance of at most `rate`, over all series together. A
second sum asks of each night whether the gap has been beyond its margin since, and needs no level before it.

Where the same users come back, nights are not independent. An alarm must then also pass with the variance
that its own contrast of nights has across buckets of users.
"""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl
from scipy.special import ndtri

from whogets.core.tables import REFUSAL_RATE

NIGHTS_A_YEAR = 365
# All in standard deviations of the metric.
TYPICAL_CHANGES = (0.3, 1.2)  # the prior's SDs, half on each; they affect power, not the false-alarm rate
NIGHTLY_WANDER = 0.05  # the least that a true gap is taken to vary from night to night
SLOW_WANDER = 0.025  # variation that lasts for weeks, and so never averages out
# Shares of the false-alarm rate: for gaps that were there from the first night, and for those since a later
# one that has too few nights before it to show a change. The rest is for changes.
SHARE_FOR_STANDING_GAPS, SHARE_FOR_RECENT_GAPS = 0.2, 0.1
_SHARE_FOR_CHANGES = 1 - SHARE_FOR_STANDING_GAPS - SHARE_FOR_RECENT_GAPS
NIGHTS_TO_ESTIMATE_WANDER = 8
USER_BUCKETS = 256
_FOR_FEW_BUCKETS = 1.1  # a variance from so many is itself a little noisy
_CLEAR_STEP = 1000  # likelihood ratio at which a standing gap is dated from its step
_WITHIN_MARGIN = 2.5  # standard errors; more than a single test's 1.64, since every night looks

Kind = Literal["new_gap", "gap_changed", "gap_closed"]


class Alarm(NamedTuple):
    night: int
    series: int
    kind: Kind
    since: int  # the night on which it most likely began
    before: float | None
    after: float
    first: int = 0  # the first night of `before`


def nightly_evidence(findings: pl.DataFrame, min_group: int) -> pl.DataFrame:
    """Adds each finding's `effect` and its `variance`, in SD units; null where the night says nothing.

    The variance is the largest of three, so that the engine's p, which allows for sparseness and clusters,
    bounds the evidence, and a lucky small standard error cannot inflate it.
    """
    z = pl.lit(pl.Series(-ndtri(findings["p"].fill_null(1.0).clip(1e-300, 1.0).to_numpy() / 2)))
    effect = pl.col("estimate") / pl.col("sd")
    by_design = 1 / pl.col("n") + 1 / pl.col("n_reference")
    variance = pl.max_horizontal(
        by_design, (pl.col("se") / pl.col("sd")) ** 2, pl.when(z > 1).then((effect / z) ** 2)
    )
    tested = pl.col("p").is_not_null() & effect.is_finite()
    # No refusal in either group has no effect size, yet it is the baseline that a first refusal gap breaks.
    all_zero = (
        ((pl.col("metric") == REFUSAL_RATE) | pl.col("applies").fill_null(False))
        & (pl.col("sd") == 0)
        & (pl.col("estimate") == 0)
        & (pl.min_horizontal("n", "n_reference") >= min_group)
    )
    return findings.with_columns(
        effect=pl.when(tested).then(effect).when(all_zero).then(0.0),
        variance=pl.when(tested).then(variance).when(all_zero).then(by_design),
    )


class Nights(NamedTuple):
    """Each is nights x series, with NaN where a series has no night."""

    effects: np.ndarray
    variances: np.ndarray
    sds: np.ndarray  # the unit of that night's effect
    # With one more dimension: the effect's error, over USER_BUCKETS. `variances` then leave clusters out.
    users: np.ndarray | None = None


def detect(nights: Nights, margins: np.ndarray, restarts: np.ndarray, rate: float) -> list[Alarm]:
    """Replays the nights in order. An alarm depends on no later night.

    `restarts` marks where a series has a new instrument: nothing before is pooled with it. It and `margins`
    are nights x series, or broadcast to that.
    """
    detector = _Detector(nights, margins, rate)
    alarms: list[Alarm] = []
    for night in range(len(restarts)):
        detector.start[np.broadcast_to(restarts[night], detector.start.shape)] = night
        detector.margins = np.broadcast_to(margins, nights.effects.shape)[night]
        alarms += detector.step(night)
    return alarms


class _Evidence(NamedTuple):
    change: np.ndarray  # the likelihood ratio of a change on each night
    changed: np.ndarray
    stands: np.ndarray
    is_recent: np.ndarray  # all nights together would not show that it stands
    faded: np.ndarray


def _within(size: Any, variance: Any, margin: Any) -> Any:
    return size + _WITHIN_MARGIN * np.sqrt(variance) < margin


class _Detector:
    def __init__(self, nights: Nights, margins: np.ndarray, rate: float) -> None:
        effects, variances, self.sds = nights.effects, nights.variances, np.nan_to_num(nights.sds)
        self.present = np.isfinite(effects) & np.isfinite(variances)
        self.effects = np.where(self.present, effects, 0.0)
        self.variances = np.where(self.present, variances, np.inf)
        self.margins, self.rate, self.users = margins, rate, nights.users
        self.watched = np.logical_or.accumulate(self.present, axis=0).sum(axis=1)
        self.start = np.zeros(effects.shape[1], int)
        self.known_gap = np.zeros(effects.shape[1], bool)
        # Half the squared step from one night to the next, less what sampling explains.
        self.excess = np.full(effects.shape, np.nan)
        sampling = variances[1:] + variances[:-1]
        if self.users is not None:
            sampling = np.maximum(sampling, (np.diff(self.users, axis=0) ** 2).sum(axis=2))
        self.excess[1:] = (np.diff(effects, axis=0) ** 2 - sampling) / 2
        self.excess_weight = np.zeros(effects.shape)
        self.excess_weight[1:] = np.nan_to_num((sampling + 2 * NIGHTLY_WANDER**2) ** -2)
        self.excess_weight[np.isnan(self.excess)] = 0
        self.excess = np.nan_to_num(self.excess)

    def step(self, night: int) -> Iterator[Alarm]:
        if not self.present[night].any():
            return
        first = max(night - NIGHTS_A_YEAR + 1, int(self.start.min()))
        span = slice(first, night + 1)
        nights = np.arange(first, night + 1)[:, None]
        weights = (nights >= self.start) / (self.variances[span] + self._wander(span, nights))
        # Row s of these splits the nights into those before s, and those from s to tonight.
        weight_before, weight_after = _sums(weights)
        possible = (weights > 0) & (weight_before > 0)

        def means(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            total_before, total_after = _sums(weights * values)
            return total_before / weight_before, total_after / weight_after

        with np.errstate(all="ignore"):
            before, after = means(self.effects[span])
            noise_before, noise_after = (
                1 / weight + SLOW_WANDER**2 for weight in (weight_before, weight_after)
            )
            variance = noise_before + noise_after
            # A large gap in SD units moves with the noise of the SD, so it must move in its own unit as well.
            own_before, own_after = means(self.effects[span] * self.sds[span])
            unit_before, unit_after = means(self.sds[span] ** 2)
            unit = np.sqrt((unit_before * noise_before + unit_after * noise_after) / variance)
            step = np.fmin(np.abs(after - before), np.abs(own_after - own_before) / unit)
        bound, level = self.watched[night] / self.rate, after[0]

        def judged(series: slice | int, variance: np.ndarray, noise: np.ndarray) -> _Evidence:
            with np.errstate(all="ignore"):
                change = np.where(possible[:, series], _likelihood_ratio(step[:, series], variance), 0.0)
                sizes, margin, known = np.abs(after[:, series]), self.margins[series], self.known_gap[series]
                beyond = _likelihood_ratio(np.maximum(sizes - margin, 0), noise)
                recent = np.where(possible[:, series], beyond, 0.0).sum(axis=0) / NIGHTS_A_YEAR
            return _Evidence(
                change,
                change.sum(axis=0) >= NIGHTS_A_YEAR * bound / _SHARE_FOR_CHANGES,
                ~known & (beyond[0] * SHARE_FOR_STANDING_GAPS + recent * SHARE_FOR_RECENT_GAPS >= bound),
                beyond[0] * SHARE_FOR_STANDING_GAPS < bound,
                known & _within(sizes[0], noise[0], margin),
            )

        every = judged(slice(None), variance, noise_after)
        for series in np.flatnonzero(
            self.present[night] & (every.changed | every.stands | every.faded)
        ).tolist():
            of_change, of_after = self._recurring(span, series, weights[:, series])
            noise = noise_after[:, series] + of_after
            found = judged(series, variance[:, series] + of_change, noise)
            row, oldest = int(found.change.argmax()), first + int((weights[:, series] > 0).argmax())
            grew = abs(after[row, series]) > abs(before[row, series])
            has_step = found.is_recent or found.change[row] > _CLEAR_STEP
            if found.changed or (found.stands and grew and has_step):
                levels = float(before[row, series]), float(after[row, series])
                kind = self._kind_of_change(night, series, *levels, noise[row])
                yield Alarm(night, series, kind, first + row, *levels, oldest)
            elif found.stands or found.faded:
                self.known_gap[series] = found.stands
                yield Alarm(
                    night,
                    series,
                    "new_gap" if found.stands else "gap_closed",
                    oldest,
                    None,
                    level[series],
                    oldest,
                )

    def _kind_of_change(self, night: int, series: int, before: float, after: float, noise: float) -> Kind:
        """A gap is closed only where what is left is shown to lie within the margin."""
        was_gap, margin = self.known_gap[series], self.margins[series]
        closed = _within(abs(after), noise, margin)
        self.known_gap[series], self.start[series] = not closed and (was_gap or abs(after) > margin), night
        if was_gap and closed:
            return "gap_closed"
        # A gap that had shrunk to about nothing, without being shown closed, is news when it comes back.
        was_small = not was_gap or abs(before) <= margin
        return "new_gap" if was_small and abs(after) > max(margin, abs(before)) else "gap_changed"

    def _recurring(self, span: slice, series: int, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What recurring users add to the variance of each split's change, and of its level after."""
        if self.users is None:
            return np.zeros(len(weights)), np.zeros(len(weights))
        totals = _sums(weights[:, None])
        counted = weights**2 * np.where(weights > 0, self.variances[span, series], 0)
        with np.errstate(all="ignore"):
            before, after = np.divide(_sums(weights[:, None] * self.users[span, series]), totals)
            assumed = np.divide(_sums(counted[:, None]), np.square(totals))[..., 0]
        seen = (
            _FOR_FEW_BUCKETS * ((after - before) ** 2).sum(axis=1),
            _FOR_FEW_BUCKETS * (after**2).sum(axis=1),
        )
        return np.fmax(seen[0] - assumed.sum(axis=0), 0), np.fmax(seen[1] - assumed[1], 0)

    def _wander(self, span: slice, nights: np.ndarray) -> np.ndarray:
        """The true gap's variance from night to night. The last nights, which may hold a change, aside."""
        weights = self.excess_weight[span] * (nights > self.start)
        weights[-3:] = 0
        total = weights.sum(axis=0)
        enough = (weights > 0).sum(axis=0) >= NIGHTS_TO_ESTIMATE_WANDER
        estimate = (weights * self.excess[span]).sum(axis=0) / np.where(enough, total, np.inf)
        return np.maximum(estimate, NIGHTLY_WANDER**2)


def _sums(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    from_start = np.cumsum(values, axis=0)
    return np.vstack([np.zeros_like(values[:1]), from_start[:-1]]), np.cumsum(values[::-1], axis=0)[::-1]


def _likelihood_ratio(difference: np.ndarray, variance: np.ndarray) -> np.ndarray:
    half_z_squared = difference**2 / variance / 2
    # Capped softly, so that nothing overflows and the likeliest night still ranks first.
    half_z_squared = np.minimum(half_z_squared, 300 + np.log1p(half_z_squared))
    shrinks = (size**2 / (variance + size**2) for size in TYPICAL_CHANGES)
    return np.mean([np.sqrt(1 - shrink) * np.exp(shrink * half_z_squared) for shrink in shrinks], axis=0)
