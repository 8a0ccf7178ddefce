"""Tests and intervals for metrics that are mostly zero, where a small group's own variance misleads."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy.special import gammaincc, gammaln, ndtr

from whogets.stats.moments import Sides


class Shuffled(NamedTuple):
    """The distribution of the estimate when labels are shuffled within cells. Its mean is zero."""

    variance: np.ndarray
    skewness: np.ndarray

    def widened(self, factor: np.ndarray) -> "Shuffled":
        """As if there were `factor` times fewer events, each that much larger."""
        return Shuffled(self.variance * factor, self.skewness * np.sqrt(factor))

    def p(self, estimate: np.ndarray) -> np.ndarray:
        """Two-sided, from the gamma distribution with the same three moments.

        The gamma's short tail ends abruptly where the real one does not, so no tail is taken to be
        thinner than the normal's.
        """
        z = np.abs(estimate) / np.sqrt(self.variance)
        z, shape, on_it = np.broadcast_arrays(
            z, 4 / np.maximum(self.skewness**2, 1e-6), self.skewness * np.sign(estimate) > 1e-3
        )
        long_tail = np.zeros(z.shape)
        long_tail[on_it] = _gamma_tail(shape[on_it], z[on_it])
        return np.minimum(2 * np.maximum(long_tail, ndtr(-z)), 1)

    def interval(self, estimate: np.ndarray, z: float) -> tuple[np.ndarray, np.ndarray]:
        slope = self.skewness * np.sqrt(self.variance)
        return score_interval(estimate, np.maximum(self.variance + slope * estimate, 0), slope, z)


def _gamma_tail(shape: np.ndarray, z: np.ndarray) -> np.ndarray:
    """Once for each distinct pair: most phrases share their counts with many others."""
    order = np.argsort(z)
    shape, z, tails = shape[order], z[order], np.empty(len(z))
    new = (np.diff(shape, prepend=-1) != 0) | (np.diff(z, prepend=-1) != 0)
    tails[order] = gammaincc(shape[new], shape[new] + z[new] * shape[new] ** 0.5)[np.cumsum(new) - 1]
    return tails


def score_interval(
    estimate: np.ndarray, variance: np.ndarray, slope: np.ndarray, z: np.ndarray | float
) -> tuple[np.ndarray, np.ndarray]:
    """The gaps within z standard errors of the estimate, each judged by the variance that it implies.

    That variance is `variance` at the estimate and grows with the gap as a count's does: `slope` is the
    estimate's third moment over its second.
    """
    centre, half = estimate + z**2 * slope / 2, z * np.sqrt(variance + (z * slope / 2) ** 2)
    return centre - half, centre + half


def shuffled(sides: Sides) -> Shuffled:
    cells, size = sides.both, sides.both.n
    imbalance = (sides.reference.n - sides.group.n) / np.maximum(size - 2, 1)
    second = sides.over_cells(sides.weight / cells.free * cells.spread)
    skewness = sides.over_cells(sides.weight / cells.free * imbalance * cells.third) / second**1.5
    return Shuffled(second / sides.information**2, np.nan_to_num(skewness, posinf=0, neginf=0))


def lumpiness(sides: Sides, is_rate: np.ndarray) -> np.ndarray:
    """How much wider than the shuffled variance the real one is, when the smaller group's values are larger.

    A group with shorter messages has fewer hits, each worth more per 100 words. Its mean is the same, but
    shuffling alone would understate its noise.
    """
    group, reference = sides.totals
    sizes = [np.sqrt(side.squares / side.nonzero) for side in (group, reference)]
    ratio = np.where(is_rate, (group.hit_size / group.n) / (reference.hit_size / reference.n), 1)
    size = np.where(group.nonzero > 0, sizes[0], sizes[1] * ratio)
    size_reference = np.where(reference.nonzero > 0, sizes[1], sizes[0] / ratio)
    n = group.n + reference.n
    level, mean = (group.nonzero * size + reference.nonzero * size_reference) / n, group.plus(reference).mean
    own, other = (np.maximum(level * typical - mean**2, 0) for typical in (size, size_reference))
    return np.fmax((reference.n * own + group.n * other) / (group.n * own + reference.n * other), 1)


def brevity(sides: Sides) -> np.ndarray:
    """The same for a dense metric, from length alone: an average over fewer words varies more."""
    group, reference = sides.totals
    own, other = group.hit_size / group.n, reference.hit_size / reference.n
    return np.fmax((reference.n * own + group.n * other) / (group.n * own + reference.n * other), 1)


def own_skewness(sides: Sides) -> np.ndarray:
    """The skewness of the estimate, from the groups' own residuals."""
    size, misfit = sides.both.n, sides.cell_gap - sides.estimate[sides.stratum]
    second = third = np.zeros_like(sides.estimate)
    for side, centred in ((sides.group, sides.reference.n / size), (sides.reference, -sides.group.n / size)):
        shift, spread = centred * misfit, side.spread
        second = second + sides.over_cells(centred**2 * (spread + side.n * shift**2))
        third = third + sides.over_cells(centred**3 * (side.third + shift * (3 * spread + side.n * shift**2)))
    return np.nan_to_num(third / second**1.5, posinf=0, neginf=0)


def newcombe(
    yes: np.ndarray, n: np.ndarray, yes_reference: np.ndarray, n_reference: np.ndarray, z: float
) -> tuple[np.ndarray, np.ndarray]:
    """Newcombe's (1998) score interval for a difference of two shares."""

    def wilson_arms(count: np.ndarray, size: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        centre = (count + z**2 / 2) / (size + z**2)
        half = z * np.sqrt(count * (size - count) / size + z**2 / 4) / (size + z**2)
        return count / size - (centre - half), centre + half - count / size

    (down, up), (down_reference, up_reference) = wilson_arms(yes, n), wilson_arms(yes_reference, n_reference)
    gap = yes / n - yes_reference / n_reference
    return gap - np.hypot(down, up_reference), gap + np.hypot(up, down_reference)


def exact_p(yes: np.ndarray, n: np.ndarray, yes_both: np.ndarray, n_both: np.ndarray) -> float:
    """Fisher's exact test, given each cell's margins. The arguments hold one entry a cell."""
    varies = (yes_both > 0) & (yes_both < n_both)
    margins = np.column_stack([n, yes_both, n_both])[varies].round().astype(int)
    chances, lowest = np.ones(1), 0
    for (size, events, total), repeats in Counter(map(tuple, margins.tolist())).items():
        counts = np.arange(max(0, size + events - total), min(size, events) + 1)
        logs = -sum(
            gammaln(k + 1) for k in (counts, events - counts, size - counts, total - size - events + counts)
        )
        cell = np.exp(logs - np.max(logs))
        for _ in range(repeats):
            chances = np.convolve(chances, cell / cell.sum())
            kept = np.flatnonzero(chances)  # far tails underflow; dropping them keeps this short
            chances, lowest = chances[kept[0] : kept[-1] + 1], lowest + counts[0] + kept[0]
    seen = round(yes[varies].sum()) - lowest
    if not 0 <= seen < len(chances):
        return 0.0
    return min(float(chances[chances <= chances[seen] * (1 + 1e-7)].sum()), 1.0)


def least_p(yes: np.ndarray, n: np.ndarray, total: np.ndarray) -> np.ndarray:
    """The chance of the most lopsided table in which `n` of `total` messages share `yes` (Tarone 1990)."""
    fewer, more = np.minimum(yes, n), np.maximum(yes, n)
    return np.exp(
        gammaln(more + 1) - gammaln(more - fewer + 1) + gammaln(total - fewer + 1) - gammaln(total + 1)
    )
