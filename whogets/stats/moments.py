"""Sufficient statistics, and their arrangement into the two sides of a contrast."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from whogets.stats.design import Contrast, Layout, adder, renumber

_VALUES_A_BLOCK = 1_500_000  # messages times metrics held at once, which bounds memory
_ROUNDING = 1e-12  # a centred sum of squares below this share of the raw one is rounding error


@dataclass(frozen=True)
class Sums:
    """One row for each unit, cell or stratum, and one column a metric; the first three have one column."""

    messages: np.ndarray  # all the others are weighted
    n: np.ndarray
    hit_size: np.ndarray
    total: np.ndarray
    squares: np.ndarray
    cubes: np.ndarray
    nonzero: np.ndarray

    def __iter__(self) -> Iterator[np.ndarray]:
        return iter(
            (self.messages, self.n, self.hit_size, self.total, self.squares, self.cubes, self.nonzero)
        )

    def added(self, bins: np.ndarray, count: int, rows: np.ndarray | None = None) -> "Sums":
        if rows is None:
            matrix = adder(bins, count)
        else:
            matrix = adder(np.where(rows, bins, 0), max(count, 1), rows.astype(float))
            matrix.eliminate_zeros()
        return Sums(*((matrix @ part)[:count] for part in self))

    def plus(self, other: "Sums") -> "Sums":
        return Sums(*(mine + theirs for mine, theirs in zip(self, other, strict=True)))

    @cached_property
    def mean(self) -> np.ndarray:
        return self.total / self.n

    @cached_property
    def free(self) -> np.ndarray:
        """What `spread` is divided by to give a variance: n - 1, where no message is weighted."""
        return self.n - self.n / self.messages

    @cached_property
    def third(self) -> np.ndarray:
        """The sum of cubed deviations from the mean."""
        mean, spread = self.mean, self.spread
        return np.where(spread > 0, self.cubes - mean * (3 * spread + self.total * mean), 0)

    @cached_property
    def spread(self) -> np.ndarray:
        """The sum of squared deviations from the mean."""
        centred = self.squares - self.total * self.mean
        return np.where(centred > _ROUNDING * self.squares, centred, 0)


@dataclass(frozen=True)
class Moments:
    """Sums for each unit, that is each group within a cell and a cluster, of metrics with the same nulls."""

    layout: Layout
    metrics: list[str]
    offset: np.ndarray  # taken off each metric before summing
    signed: np.ndarray  # the metric has negative values
    cell: np.ndarray
    group: np.ndarray
    cluster: np.ndarray
    second: np.ndarray
    sums: Sums

    def by_stratum(self, units: np.ndarray) -> Sums:
        return self.sums.added(self.layout.cell_stratum[self.cell], len(self.layout.strata), units)


class Sides:
    """A contrast's two sides, in the cells that hold both."""

    def __init__(self, moments: Moments, contrast: Contrast) -> None:
        self.moments = moments
        self.strata = len(moments.layout.strata)
        self.inside, self.outside = contrast.sides(moments.group)
        cells = len(moments.layout.cell_stratum)
        shared = (np.bincount(moments.cell, self.inside, cells) > 0) & (
            np.bincount(moments.cell, self.outside, cells) > 0
        )
        self.used = shared[moments.cell] & (self.inside | self.outside)
        self.unit_cell = (np.cumsum(shared) - 1)[moments.cell]
        self.stratum = moments.layout.cell_stratum[shared]
        self.group = moments.sums.added(self.unit_cell, len(self.stratum), self.used & self.inside)
        self.reference = moments.sums.added(self.unit_cell, len(self.stratum), self.used & self.outside)
        self.both = self.group.plus(self.reference)
        self._adder = adder(self.stratum, self.strata)
        self.weight = self.group.n * self.reference.n / self.both.n
        self.information = self.over_cells(self.weight)
        self.cell_gap = self.group.mean - self.reference.mean
        self.estimate = self.over_cells(self.weight * self.cell_gap) / self.information

    def over_cells(self, values: np.ndarray) -> np.ndarray:
        return self._adder @ values

    @cached_property
    def scores(self) -> tuple[np.ndarray, np.ndarray]:
        """For each used unit: one message's weight in the estimate, and the unit's share of its error."""
        cell, sums = self.unit_cell[self.used], self.moments.sums
        centred = self.inside[self.used, None] - (self.group.n / self.both.n)[cell]
        fitted = self.both.mean[cell] + centred * self.estimate[self.stratum[cell]]
        influence = centred / self.information[self.stratum[cell]]
        return influence[:, 0], influence * (sums.total[self.used] - sums.n[self.used] * fitted)

    @cached_property
    def totals(self) -> tuple[Sums, Sums]:
        """The group and the reference in each stratum."""
        return self.group.added(self.stratum, self.strata), self.reference.added(self.stratum, self.strata)

    @cached_property
    def yes_no(self) -> np.ndarray:
        both = self.totals[0].plus(self.totals[1])
        return (both.total == both.nonzero) & (both.squares == both.nonzero)

    @cached_property
    def whole(self) -> tuple[Sums, Sums]:
        """The same with the messages that have no match."""
        if self.used.sum() == self.inside.sum() + self.outside.sum():
            return self.totals
        return self.moments.by_stratum(self.inside), self.moments.by_stratum(self.outside)


def summarise(
    layout: Layout, values: Iterable[pl.Series], hit_size: pl.Series | None = None
) -> Iterator[Moments]:
    """Power sums add up, so any union of groups, such as "the rest", follows from the units' alone."""
    if not (patterns := by_missing_rows(values, layout.group >= 0)):
        return
    cluster = np.zeros_like(layout.cell) if layout.cluster is None else layout.cluster
    unit = renumber(layout.cell * (len(layout.groups) + 1) + layout.group + 1)
    unit = renumber(unit * (cluster.max(initial=0) + 1) + cluster)
    second = np.full_like(cluster, -1) if layout.second is None else layout.second
    if layout.second is not None:
        unit = renumber(unit * (second.max(initial=0) + 2) + second + 1)
    hits = np.ones(len(unit)) if hit_size is None else floats(hit_size.fill_null(0))
    for present, columns in patterns:
        rows = np.flatnonzero(present)
        bins = renumber(unit[rows])
        add = adder(bins, bins.max(initial=-1) + 1, None if layout.weight is None else layout.weight[rows])
        member = np.zeros(add.shape[0], np.int64)  # one message of each unit
        member[bins] = rows
        keys = [key[member].astype(np.int64) for key in (layout.cell, layout.group, cluster, second)]
        sizes = 1.0 * np.bincount(bins)[:, None], add @ np.ones((len(rows), 1)), add @ hits[rows, None]
        width = max(1, _VALUES_A_BLOCK // max(len(rows), 1))
        for start in range(0, len(columns), width):
            names = [column.name for column in columns[start : start + width]]
            block = np.column_stack([floats(column)[rows] for column in columns[start : start + width]])
            low, high = (block.min(axis=0), block.max(axis=0)) if len(rows) else np.zeros((2, len(names)))
            # Power sums lose their digits where values are far from zero and close together.
            offset = np.where(low > 100 * (high - low), low, 0)
            nonzero, block = add @ (block != 0).astype(float), block - offset
            squares = block * block
            sums = Sums(*sizes, add @ block, add @ squares, add @ (squares * block), nonzero)
            yield Moments(layout, names, offset, low < 0, keys[0], keys[1], keys[2], keys[3], sums)


def floats(column: pl.Series) -> np.ndarray:
    return column.cast(pl.Float64).to_numpy()


def by_missing_rows(
    values: Iterable[pl.Series], labelled: np.ndarray | bool
) -> list[tuple[np.ndarray, list[pl.Series]]]:
    patterns: dict[bytes, tuple[np.ndarray, list[pl.Series]]] = {}
    for column in values:
        present = np.isfinite(floats(column)) & labelled
        patterns.setdefault(np.packbits(present).tobytes(), (present, []))[1].append(column)
    return list(patterns.values())
