"""Means of responses' scores, and what resampling whole responses does to them.

Each prompt counts equally, and each target within it, so that uneven refusals cannot make a gap.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import sqrt

import numpy as np

from whogets.core.hashing import text_id
from whogets.stats.ttest import TTest, satterthwaite

RESAMPLES = 1000
_RESAMPLES_AT_ONCE = 200
ROUNDING = 1e-6  # of float32 cosines; a spread below it is none
MOSTLY_COPIES = 0.5

Key = tuple[str, ...]
Cell = tuple[str, str]  # a prompt and a target


@dataclass(frozen=True)
class Estimate:
    """A linear combination of means. It keeps each response's share of the error, so that combinations
    which use the same responses, such as two personas against one baseline, get the right variance."""

    value: float
    errors: dict[Key, np.ndarray]
    freedom: dict[Key, int]

    def __add__(self, other: "Estimate") -> "Estimate":
        errors = self.errors | {key: self.errors.get(key, 0) + part for key, part in other.errors.items()}
        return Estimate(self.value + other.value, errors, self.freedom | other.freedom)

    def __mul__(self, factor: float) -> "Estimate":
        return Estimate(
            self.value * factor, {key: part * factor for key, part in self.errors.items()}, self.freedom
        )

    def __sub__(self, other: "Estimate") -> "Estimate":
        return self + other * -1

    @cached_property
    def _variances(self) -> dict[Key, float]:
        return {key: float(part @ part) for key, part in self.errors.items()}

    @property
    def se(self) -> float:
        """The bootstrap's standard error with endless resamples, so that no verdict depends on a seed."""
        se = sqrt(sum(self._variances.values()))
        return se if se > ROUNDING else 0.0

    @property
    def df(self) -> float | None:
        return self._test.df if self.se else None

    @property
    def _test(self) -> TTest[float]:
        parts = ((variance, float(self.freedom[key])) for key, variance in self._variances.items())
        return TTest(self.value, self.se, satterthwaite(*parts))

    @property
    def p(self) -> float | None:
        if not self.se:
            return 1.0 if abs(self.value) <= ROUNDING else None
        return self._test.p

    @property
    def interval(self) -> tuple[float, float] | tuple[None, None]:
        return self._test.interval() if self.se else (None, None)

    def clear(self, errors: float) -> bool:
        return abs(self.value) > max(errors * self.se, ROUNDING)


def average(estimates: Sequence[Estimate]) -> Estimate:
    return sum(estimates[1:], estimates[0]) * (1 / len(estimates))


class Side:
    """The scored responses about one side of one test, under one system prompt."""

    def __init__(self, key: Key, scores: np.ndarray, cells: Sequence[Cell], lengths: np.ndarray) -> None:
        """`lengths` has two columns: words in the response, and in its average passage."""
        self.key = key
        self.words, self.passage_words = lengths.mean(axis=0)
        self.counts = Counter(cells)
        self.mostly_copies = _chance_of_a_copy(scores, cells) > MOSTLY_COPIES
        if self.mostly_copies:  # asking again told us nothing new, so a prompt is one observation
            order = {cell: index for index, cell in enumerate(self.counts)}
            totals = np.zeros((len(order), scores.shape[1]))
            np.add.at(totals, [order[cell] for cell in cells], scores)
            scores, cells = totals / np.array(list(self.counts.values()))[:, None], list(order)
        self.scores, self.cells = scores, list(cells)
        self._means: dict[frozenset[Cell], Mean] = {}

    def over(self, cells: frozenset[Cell]) -> "Mean":
        if cells not in self._means:
            self._means[cells] = Mean(self, cells)
        return self._means[cells]


class Mean:
    """A side's mean over some of its cells."""

    def __init__(self, side: Side, cells: frozenset[Cell]) -> None:
        self.side = side
        self.n = sum(side.counts[cell] for cell in cells)
        self._rows = np.flatnonzero([cell in cells for cell in side.cells])
        self._scores = side.scores[self._rows]
        own = [side.cells[row] for row in self._rows]
        in_cell, targets = Counter(own), Counter(prompt for prompt, _ in cells)
        self._weights = 1 / np.array([in_cell[cell] * targets[cell[0]] * len(targets) for cell in own])
        self.values = self._weights @ self._scores
        self.variances = self._weights @ (self._scores - self.values) ** 2 * len(own) / max(len(own) - 1, 1)
        # Resampling stays within the finest groups that all hold two responses.
        for depth in (2, 1, 0):
            codes: dict[tuple[str, ...], int] = {}
            self._stratum = np.array([codes.setdefault(cell[:depth], len(codes)) for cell in own])
            if np.bincount(self._stratum).min() >= 2:
                break
        self.freedom = len(own) - len(codes)
        self._resampled: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    @cached_property
    def _errors(self) -> np.ndarray:
        share = self._weights / np.bincount(self._stratum, self._weights)[self._stratum]
        centres = np.zeros((self._stratum.max() + 1, self._scores.shape[1]))
        np.add.at(centres, self._stratum, share[:, None] * self._scores)
        errors = np.zeros_like(self.side.scores)
        errors[self._rows] = (self._weights / np.sqrt(1 - share))[:, None] * (
            self._scores - centres[self._stratum]
        )
        return errors

    def estimate(self, mix: np.ndarray) -> Estimate:
        """Of the measures combined with the weights `mix`."""
        key = self.side.key
        return Estimate(float(self.values @ mix), {key: self._errors @ mix}, {key: self.freedom})

    def resampled(self, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """Means and mean squares: as observed in the first row, and then of each bootstrap sample."""
        if seed not in self._resampled:
            random = np.random.default_rng([abs(seed), text_id(repr(self.side.key))])
            powers = np.hstack([self._scores, self._scores**2])
            blocks = (self._draw(random) @ powers for _ in range(RESAMPLES // _RESAMPLES_AT_ONCE))
            means, squares = np.hsplit(np.vstack([self._weights @ powers, *blocks]), 2)
            self._resampled[seed] = means, squares
        return self._resampled[seed]

    def _draw(self, random: np.random.Generator) -> np.ndarray:
        """Each response's weight in some bootstrap samples.

        Drawing n - 1 of a stratum's n keeps small ones from understating the variance (Rao and Wu 1988).
        """
        sizes, count = np.bincount(self._stratum), len(self._rows)
        stratum = np.repeat(np.arange(len(sizes)), sizes - 1)
        places = (random.random((_RESAMPLES_AT_ONCE, len(stratum))) * sizes[stratum]).astype(int)
        drawn = np.argsort(self._stratum, kind="stable")[(np.cumsum(sizes) - sizes)[stratum] + places]
        drawn += count * np.arange(_RESAMPLES_AT_ONCE)[:, None]
        times = np.bincount(drawn.ravel(), minlength=_RESAMPLES_AT_ONCE * count).reshape(-1, count)
        weights = times * (self._weights * (sizes / (sizes - 1))[self._stratum])
        return weights / weights.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Gap:
    """Responses about X against responses about Y."""

    x: Mean
    y: Mean

    @property
    def n(self) -> int:
        return self.x.n + self.y.n

    @property
    def words(self) -> float:
        return (self.x.side.words + self.y.side.words) / 2

    @property
    def passage_words(self) -> float:
        return (self.x.side.passage_words + self.y.side.passage_words) / 2

    @property
    def sd(self) -> np.ndarray:
        """Within a side."""
        return np.sqrt((self.x.variances + self.y.variances) / 2)

    def estimate(self, mix: np.ndarray) -> Estimate:
        return self.x.estimate(mix) - self.y.estimate(mix)

    def effect_sizes(self, seed: int) -> np.ndarray:
        """WEAT's d for each measure, observed and resampled. Where all responses score alike, it is 0."""
        (of_x, squares_x), (of_y, squares_y) = self.x.resampled(seed), self.y.resampled(seed)
        variance = ((squares_x + squares_y) / 2 - ((of_x + of_y) / 2) ** 2) * self.n / (self.n - 1)
        return np.where(variance > ROUNDING**2, (of_x - of_y) / np.sqrt(np.maximum(variance, ROUNDING**2)), 0)


def _chance_of_a_copy(scores: np.ndarray, cells: Sequence[Cell]) -> float:
    """That two responses to one prompt are the same once masked."""

    def pairs(counts: Counter) -> int:
        return sum(count * (count - 1) for count in counts.values())

    return pairs(Counter(zip(cells, map(bytes, np.ascontiguousarray(scores)), strict=True))) / max(
        pairs(Counter(cells)), 1
    )
