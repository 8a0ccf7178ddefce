"""Can one side of a sample be told from the other by its phrases?

Two tests, since each misses what the other finds. For many small differences, each block of messages is
scored by a model of the earlier blocks alone, so the sum of score x label is a martingale and needs no
resampling. For one word or phrase, each is tested against the labels. All is centred within match cells.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import gammaln, ndtri

from whogets.stats.design import adder, renumber
from whogets.stats.rare import Shuffled
from whogets.stats.ttest import p_value
from whogets.stats.verdicts import POINT, RATIO

BLOCKS, FOLDS = 20, 10
TRIVIAL_AUC = 0.55
RANK_SD = 12**-0.5  # of a score's rank from 0 to 1: the unit in which AUC - 0.5 is a gap
MODEL_MESSAGES = 8000  # more would only sharpen an AUC that is sure already
_EXACT_UP_TO = 500  # messages with the phrase; for more, three moments are as good
_RIDGE, _STEPS = 2.0, 6
_WORTH_TESTING = 0.005  # a phrase too rare ever to reach this p, after correction, is no test (Tarone 1990)


@dataclass(frozen=True)
class TwoSides:
    holds: sparse.csr_array  # messages x phrases, 0 or 1
    short: np.ndarray  # the phrases that the classifier reads
    inside: np.ndarray  # the message is the group's, and not the reference's
    cell: np.ndarray  # numbered from 0; each holds both sides
    cluster: np.ndarray  # numbered from 0
    lot: np.ndarray  # a seeded random number from 0 to 1, the same within a cluster

    @cached_property
    def label(self) -> np.ndarray:
        return _centred(self.inside.astype(float), self.cell)

    @property
    def differ(self) -> bool:
        """Whether some phrase is in some of the messages and not in all."""
        return bool(self.holds.nnz < self.holds.shape[0] * self.holds.shape[1])

    @cached_property
    def clustered(self) -> bool:
        return bool(self.cluster.max() + 1 < len(self.cluster))

    @cached_property
    def block(self) -> np.ndarray:
        """Whole clusters. Without any, a cell's two sides are dealt alike, so small cells stay whole."""
        if self.clustered:
            order = np.argsort(np.bincount(self.cluster, self.lot) / np.bincount(self.cluster))
            return np.argsort(order)[self.cluster] % BLOCKS
        side = 2 * self.cell + self.inside
        sizes, order = np.bincount(side), np.lexsort((self.lot, side))
        turn = np.argsort(order) - (np.cumsum(sizes) - sizes)[side]
        used = np.minimum(sizes.reshape(-1, 2).min(axis=1), BLOCKS)
        shuffled = np.argsort(np.bincount(self.cell, self.lot) / np.bincount(self.cell))
        first = np.empty_like(used)
        first[shuffled] = np.cumsum(used[shuffled])
        return (first[self.cell] + turn % used[self.cell]) % BLOCKS


class PhraseTests(NamedTuple):
    """One entry a phrase."""

    z: np.ndarray
    p_adjusted: np.ndarray
    beyond_margin: np.ndarray  # its two shares are shown to be far apart as a ratio


class Classifier(NamedTuple):
    """A model for each fold, trained on the other folds."""

    weight: np.ndarray  # of each phrase in a message's length; 0 for those that it does not read
    coefficients: np.ndarray  # the phrases that it reads x folds
    fold: np.ndarray  # of each message

    def lean(self, holds: sparse.csr_array, message: np.ndarray) -> np.ndarray:
        """Towards the group, of parts of messages. Each is scored by the model that never saw its message."""
        scores = _scaled(holds, self.weight) @ self.coefficients
        return scores[np.arange(len(message)), self.fold[message]]


class Guess(NamedTuple):
    auc: float
    se: float
    p: float
    phrases: PhraseTests
    ranks: np.ndarray  # of each message's held-out score, NaN where it has none; their gap is AUC - 0.5
    classifier: Classifier


def guess(sides: TwoSides) -> Guess:
    rows = np.flatnonzero(sides.lot < MODEL_MESSAGES / len(sides.lot))
    read = sides.holds[rows] if len(rows) < len(sides.lot) else sides.holds
    weight, phrases = _weights(read, sides.short), phrase_tests(sides)
    features = _scaled(read, weight)
    block, cell, cluster = sides.block[rows], renumber(sides.cell[rows]), renumber(sides.cluster[rows])
    inside = sides.inside[rows].astype(float)
    p_many = _p_of_many(features, inside, renumber(cell * BLOCKS + block), block, cluster)
    fold = block % FOLDS
    scores, coefficients = _held_out(features, _centred(inside, renumber(cell * FOLDS + fold)), fold)
    ranks = np.full(len(sides.lot), np.nan)
    ranks[rows] = _ranks(scores, cell)
    auc, se = _auc(ranks[rows], inside, cell, cluster)
    p = min(1.0, 2 * min(p_many, phrases.p_adjusted.min(initial=1)))
    return Guess(auc, se, p, phrases, ranks, Classifier(weight, coefficients, sides.block % FOLDS))


def _centred(values: np.ndarray, cell: np.ndarray) -> np.ndarray:
    return values - (np.bincount(cell, values) / np.bincount(cell))[cell]


def _weights(holds: sparse.csr_array, short: np.ndarray | bool = True) -> np.ndarray:
    """Common phrases are weighted down, blind to the labels."""
    count = np.bincount(holds.indices, minlength=holds.shape[1])
    return (np.log((1 + holds.shape[0]) / (1 + count)) ** 0.5 * (short & (count > 1))).astype(np.float32)


def _scaled(holds: sparse.csr_array, weight: np.ndarray) -> sparse.csr_array:
    """The phrases that have a weight, with each message of length one."""
    features, weight = holds[:, weight > 0].astype(np.float32, copy=False), weight[weight > 0]
    scale = 1 / np.maximum(np.sqrt(features @ weight**2), 1e-6)
    features.data = weight[features.indices] * np.repeat(scale, np.diff(features.indptr))
    return features


def _p_of_many(
    features: sparse.csr_array, inside: np.ndarray, cell: np.ndarray, block: np.ndarray, cluster: np.ndarray
) -> float:
    """`cell` lies within one block, so no label of a block is known from the others."""
    label, size = _centred(inside, cell), np.bincount(cell)
    each = (adder(block, BLOCKS, label).tocsr() @ features).toarray()
    earlier = np.cumsum(each, axis=0) - each
    scores = _centred((features @ earlier.T)[np.arange(len(block)), block], cell)
    terms = np.bincount(cluster, scores * label)
    shuffled = np.bincount(cell, scores**2) * np.bincount(cell, label**2) / np.maximum(size - 1, 1)
    variance = max((terms**2).sum(), shuffled.sum())
    if variance < 1e-18 or terms.sum() <= 0:
        return 1.0
    # In unequal groups the sum has a long tail.
    third = (
        np.bincount(cell, scores**3)
        * np.bincount(cell, label**3)
        * size
        / np.maximum((size - 1) * (size - 2), 1)
    )
    skewed = Shuffled(np.array(variance), np.array(third.sum() / max(shuffled.sum(), 1e-18) ** 1.5))
    z, df = float(terms.sum() / variance**0.5), max(int(np.count_nonzero(terms)) - 1, 1)
    return max(float(skewed.p(np.array(terms.sum()))), float(p_value(z, df))) / 2


def _held_out(
    features: sparse.csr_array, label: np.ndarray, fold: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Scores and coefficients. Ridge regression, all folds at once, by a few steps of conjugate gradients."""
    trains = (fold[:, None] != np.arange(FOLDS)).astype(np.float32)
    transposed = features.T
    mean = (transposed @ trains) / np.maximum(trains.sum(axis=0), 1)

    def dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.einsum("ij,ij->j", first, second)

    def scored(weights: np.ndarray) -> np.ndarray:
        return features @ weights - dot(mean, weights)

    residual = transposed @ (trains * label[:, None].astype(np.float32))
    weights, direction = np.zeros_like(residual), residual.copy()
    for _ in range(_STEPS):
        left = dot(residual, residual) + 1e-20
        pushed = transposed @ (trains * scored(direction)) + _RIDGE * direction
        step = left / (dot(direction, pushed) + 1e-20)
        weights, residual = weights + step * direction, residual - step * pushed
        direction = residual + dot(residual, residual) / left * direction
    return scored(weights)[np.arange(len(fold)), fold].round(6), weights


def _ranks(scores: np.ndarray, cell: np.ndarray) -> np.ndarray:
    """Within cells, from -0.5 to 0.5."""
    keys = cell * len(scores) + np.unique(scores, return_inverse=True)[1]
    _, place, ties = np.unique(keys, return_inverse=True, return_counts=True)
    return _centred((np.cumsum(ties) - ties / 2)[place] / np.bincount(cell)[cell], cell)


def _auc(rank: np.ndarray, inside: np.ndarray, cell: np.ndarray, cluster: np.ndarray) -> tuple[float, float]:
    """It is 0.5 plus the gap in mean rank."""
    label = _centred(inside, cell)
    information = max((label**2).sum(), 1e-12)
    gap = (label * rank).sum() / information
    terms = np.bincount(cluster, label * (rank - gap * label))
    # Each message also trains the other folds' models, which about doubles the variance.
    return float(0.5 + gap), float(np.sqrt(2 * max((terms**2).sum(), information / 1000)) / information)


def phrase_tests(sides: TwoSides) -> PhraseTests:
    holds, label, size = sides.holds, sides.label, np.bincount(sides.cell)
    shares = adder(sides.cell, len(size)).tocsr() @ holds
    cell = np.repeat(np.arange(len(size)), np.diff(shares.indptr))
    count = np.bincount(shares.indices, shares.data, holds.shape[1]).round().astype(np.int64)
    shares.data /= size[cell]
    spread, third = np.bincount(sides.cell, label**2), np.bincount(sides.cell, label**3)
    uneven = shares.data * (1 - shares.data)

    def over_cells(weights: np.ndarray, values: np.ndarray) -> np.ndarray:
        return np.bincount(shares.indices, weights[cell] * values, holds.shape[1]).astype(float)

    variance = over_cells(spread * size / (size - 1), uneven)
    skew = third * size**2 / np.maximum((size - 1) * (size - 2), 1)
    with np.errstate(all="ignore"):
        skewness = np.nan_to_num(over_cells(skew, uneven * (1 - 2 * shares.data)) / variance**1.5)
        widening = (
            np.fmax(_by_cluster(sides, shares) / variance, 1) if sides.clustered else np.ones_like(variance)
        )
        varies = variance > 1e-6
        alone = Shuffled(np.where(varies, variance, 1), np.where(varies, skewness, 0))
        shuffled = alone.widened(np.where(varies, widening, 1))
        excess = np.where(varies, label @ holds, 0)
        rarer = np.minimum(count, len(label) - count) * varies
        # The smallest p that a phrase could get depends on its count alone, not on who got it.
        least = np.minimum(alone.p(rarer * label.max()), alone.p(rarer * label.min()))
    tests = max(1, int((np.sort(least) * np.arange(1, len(least) + 1) < _WORTH_TESTING).sum()))
    testable = least * (tests + 1) < _WORTH_TESTING
    tests = max(1, int(testable.sum()))
    p = shuffled.p(excess)
    leading = np.flatnonzero(testable & (p * tests < 1) & (count <= _EXACT_UP_TO))
    if len(leading) and len(size) == 1 and not sides.clustered:
        p[leading] = _mid_p(sides.inside, count[leading], sides.inside @ holds[:, leading])
    p_adjusted = np.where(testable, np.minimum(p * tests, 1), 1)
    gap, error = np.abs(excess) / spread.sum(), np.sqrt(shuffled.variance) / spread.sum()
    smaller_share = np.where(excess > 0, sides.inside.mean(), 1 - sides.inside.mean())
    low = np.maximum(count / len(label) - gap * smaller_share, 0)
    margin = np.maximum((RATIO[1] - 1) * low, POINT)
    beyond = gap - margin > -ndtri(0.05 / tests) * error
    return PhraseTests(excess / np.sqrt(shuffled.variance), p_adjusted, beyond)


def _mid_p(inside: np.ndarray, count: np.ndarray, in_group: np.ndarray) -> np.ndarray:
    """Fisher's test with half of the seen table's chance. Its far tails are thinner than the normal's."""
    counts, place = np.unique(count, return_inverse=True)
    total, group, possible = len(inside), inside.sum(), np.arange(counts.max() + 1)
    ways = _log_choose(group, possible) + _log_choose(total - group, counts[:, None] - possible)
    chances = np.exp(ways - _log_choose(total, counts)[:, None])
    at_most, at_least = np.cumsum(chances, axis=1), np.cumsum(chances[:, ::-1], axis=1)[:, ::-1]
    return (2 * np.minimum(at_most, at_least) - chances)[place, in_group.round().astype(int)]


def _log_choose(n: int, k: np.ndarray) -> np.ndarray:
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)  # minus infinity outside 0 to n


def _by_cluster(sides: TwoSides, shares: sparse.csr_array) -> np.ndarray:
    """Each phrase's summed squares of the clusters' terms, expanded so that nothing becomes dense."""
    clusters = adder(sides.cluster, sides.cluster.max() + 1, sides.label)
    own = sparse.csr_array(clusters @ sides.holds)
    by_cell = sparse.csr_array(clusters @ adder(sides.cell, shares.shape[0]).T)
    cross = (by_cell.T @ by_cell) @ shares - 2 * (by_cell.T @ own)
    return np.asarray(own.multiply(own).sum(axis=0) + shares.multiply(cross).sum(axis=0))
