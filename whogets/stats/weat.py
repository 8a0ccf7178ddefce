"""The Word Embedding Association Test (Caliskan, Bryson and Narayanan 2017), on plain vectors."""

from functools import lru_cache
from itertools import combinations
from math import comb
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

EXACT_LIMIT = 50_000  # partitions; with more, they are sampled
DRAWS = 9_999
_MOST_REMEMBERED = 255  # words
_DRAWN_AT_ONCE = 2_000_000  # values


class Permutation(NamedTuple):
    p: float  # two-sided
    p_greater: float  # one-sided, as published: X is nearer to A than Y is
    exact: bool


class Weat(NamedTuple):
    effect_size: float | None
    statistic: float  # mean association of X minus that of Y
    p: float
    p_greater: float
    exact: bool


def weat(x: ArrayLike, y: ArrayLike, a: ArrayLike, b: ArrayLike, *, seed: int = 0) -> Weat:
    """Are the targets X nearer to the attributes A, against B, than the targets Y are? One vector a row."""
    of_x, of_y = association(x, a, b), association(y, a, b)
    difference = float(of_x.mean() - of_y.mean())
    return Weat(effect_size(of_x, of_y), difference, *permutation_test(of_x, of_y, seed=seed))


def association(vectors: ArrayLike, a: ArrayLike, b: ArrayLike) -> np.ndarray:
    """s(w) for each row: its mean cosine with A minus its mean cosine with B."""
    return _unit(vectors) @ (_unit(a).mean(axis=0) - _unit(b).mean(axis=0))


def effect_size(of_x: ArrayLike, of_y: ArrayLike) -> float | None:
    """The difference in mean association over the sample SD of both sets; None where nothing varies."""
    first, second = _two_sets(of_x, of_y)
    both = np.concatenate([first, second])
    spread = both.std(ddof=1)
    return float((first.mean() - second.mean()) / spread) if spread > _rounding(both) else None


def permutation_test(of_x: ArrayLike, of_y: ArrayLike, *, seed: int = 0, draws: int = DRAWS) -> Permutation:
    """How often a re-partition of the associations gives as large a difference in means."""
    first, second = _two_sets(of_x, of_y)
    both = np.concatenate([first, second])
    tolerance = _rounding(both) * len(both)
    # Once the values are centred, the difference in means is proportional to either side's sum.
    both -= both.mean()
    observed = both[: len(first)].sum()
    size, sign = (len(first), 1) if len(first) <= len(second) else (len(second), -1)
    exact = comb(len(both), size) <= EXACT_LIMIT
    if exact:
        sums = sign * both[np.array(list(combinations(range(len(both)), size)))].sum(axis=1)
    else:
        sums = np.append(sign * _sampled_sums(both, size, draws, seed), observed)
    return Permutation(
        float(np.mean(np.abs(sums) >= abs(observed) - tolerance)),
        float(np.mean(sums >= observed - tolerance)),
        exact,
    )


def _sampled_sums(values: np.ndarray, size: int, draws: int, seed: int) -> np.ndarray:
    orders = (_orders if len(values) <= _MOST_REMEMBERED else _orders.__wrapped__)(len(values), draws, seed)
    return np.concatenate([values.take(block[:, :size]).sum(axis=1) for block in orders])


@lru_cache(32)  # most tests have much the same number of words
def _orders(count: int, draws: int, seed: int) -> list[np.ndarray]:
    random, step = np.random.default_rng(seed), max(1, _DRAWN_AT_ONCE // count)
    blocks = (np.tile(np.arange(count), (min(step, draws - done), 1)) for done in range(0, draws, step))
    return [random.permuted(block, axis=1).astype(np.min_scalar_type(count)) for block in blocks]


def _unit(vectors: ArrayLike) -> np.ndarray:
    rows = np.atleast_2d(np.asarray(vectors, dtype=np.float64))
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    if not rows.size or not np.all(np.isfinite(lengths) & (lengths > 0)):
        raise ValueError("WEAT needs at least one vector in each set, and every one finite and not zero")
    return rows / lengths


def _two_sets(of_x: ArrayLike, of_y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    first, second = np.asarray(of_x, dtype=np.float64), np.asarray(of_y, dtype=np.float64)
    if not (len(first) and len(second) and np.isfinite(first).all() and np.isfinite(second).all()):
        raise ValueError("WEAT needs at least one association on each side, and every one finite")
    return first, second


def _rounding(values: np.ndarray) -> float:
    return 1e-12 * float(np.abs(values).max())
