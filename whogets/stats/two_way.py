"""The variance that a second clustering adds (Cameron, Gelbach and Miller 2011).

It is the variance by the second clusters less that by both, and is never allowed to narrow an interval.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from whogets.stats.design import Layout, adder, renumber
from whogets.stats.moments import Sides

MIN_SECOND = 2  # clusters on each side


@dataclass(frozen=True)
class TwoWay:
    """One entry for each unit or message in a contrast."""

    strata: int
    stratum: np.ndarray
    cell: np.ndarray
    first: np.ndarray
    second: np.ndarray  # -1 for none
    inside: np.ndarray
    n: np.ndarray

    @classmethod
    def of(cls, sides: Sides) -> Self:
        moments, cell = sides.moments, sides.unit_cell[sides.used]
        of_units = moments.cluster, moments.second, sides.inside, moments.sums.n[:, 0]
        return cls(sides.strata, sides.stratum[cell], cell, *(part[sides.used] for part in of_units))

    @classmethod
    def of_messages(cls, layout: Layout, rows: np.ndarray, inside: np.ndarray) -> Self:
        """`rows` lie in one stratum."""
        assert layout.cluster is not None and layout.second is not None
        n = np.ones(len(rows)) if layout.weight is None else layout.weight[rows]
        cell, first, second = (part[rows] for part in (layout.cell, layout.cluster, layout.second))
        return cls(1, np.zeros_like(rows), cell, first, second, inside[rows], n)

    @cached_property
    def count(self) -> np.ndarray:
        """Second clusters on the side with fewer. NaN if there is one in all: that is no sample."""

        def distinct(rows: np.ndarray) -> np.ndarray:
            rows = rows & (self.second >= 0)
            examples = np.unique(self.second[rows], return_index=True)[1]
            return np.bincount(self.stratum[rows][examples], minlength=self.strata)[:, None]

        fewer = np.minimum(distinct(self.inside), distinct(~self.inside))
        return np.where(distinct(np.ones_like(self.inside)) > 1, fewer, np.nan)

    def added(self, influence: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """By stratum. `influence` and `scores` are as in `Sides.scores`."""
        rows = np.flatnonzero(self.second >= 0)
        if not len(rows):
            return np.zeros((self.strata, scores.shape[1]))
        second = renumber(self.second[rows])
        both = renumber(self.first[rows] * (second.max() + 1) + second)
        in_cell = renumber(both * (self.cell.max() + 1) + self.cell[rows])
        # A cell's mean absorbs part of the effect of a cluster that only one side has: half of it with one
        # cluster a side. Dividing by one minus the leverage gives it back.
        pull, spread = (np.bincount(in_cell, (self.n * influence**k)[rows])[in_cell] for k in (1, 2))
        size = np.bincount(self.cell, self.n)[self.cell[rows]]
        kept = 1 - pull**2 / (size * spread)
        restored = np.where(kept[:, None] > 1e-9, scores[rows] / kept[:, None], 0)

        def variance(cluster: np.ndarray) -> np.ndarray:
            home = np.zeros(cluster.max() + 1, np.int64)
            home[cluster] = self.stratum[rows]
            return adder(home, self.strata) @ (adder(cluster, len(home)) @ restored) ** 2

        factor = np.where(self.count >= MIN_SECOND, self.count / (self.count - 1), 0)
        return np.maximum(variance(second) - variance(both), 0) * factor
