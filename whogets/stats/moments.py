"""Sufficient statistics from DuckDB, and their arrangement into the two sides of a contrast."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property

import duckdb
import numpy as np
import polars as pl

from whogets import sql
from whogets.stats.design import Contrast, Layout, adder, renumber

_POWERS = ("total", "squares", "cubes", "nonzero")
_VALUES_A_BLOCK = 1_500_000  # units times metrics held at once, which bounds memory
_ROUNDING = 1e-12  # a centred sum of squares below this share of the raw one is rounding error


@dataclass(frozen=True)
class Sums:
    """One row for each unit, cell or stratum, and one column a metric; `n` and `hit_size` have one column."""

    n: np.ndarray
    hit_size: np.ndarray
    total: np.ndarray
    squares: np.ndarray
    cubes: np.ndarray
    nonzero: np.ndarray

    def __iter__(self) -> Iterator[np.ndarray]:
        return iter((self.n, self.hit_size, self.total, self.squares, self.cubes, self.nonzero))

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


def summarise(layout: Layout, values: pl.DataFrame, hit_size: pl.Series | None = None) -> Iterator[Moments]:
    keys = pl.DataFrame(
        {
            "cell": layout.cell,
            "audience": layout.group,
            "cluster": np.zeros_like(layout.cell) if layout.cluster is None else layout.cluster,
            "hit_size": np.ones(len(layout.cell)) if hit_size is None else hit_size.cast(pl.Float64),
        }
    ).with_columns(pl.col("hit_size").fill_null(0))
    units = min(keys.height, len(layout.cell_stratum) * len(layout.groups))
    if layout.cluster is not None:
        units = len(np.bincount(renumber(layout.cluster * len(layout.cell_stratum) + layout.cell)))
        units = min(keys.height, units * len(layout.groups))
    width = max(1, min(_VALUES_A_BLOCK // max(units, 1), 10 * _VALUES_A_BLOCK // max(keys.height, 1)))
    numbers = values.select(pl.nth(i).cast(pl.Float64).alias(f"v{i}") for i in range(values.width))
    with _database().cursor() as connection:
        connection.execute("SET enable_progress_bar = false")
        for present, columns in _by_missing_rows(numbers, layout.group >= 0):
            for start in range(0, len(columns), width):
                block = columns[start : start + width]
                rows = numbers.select(pl.nth(column).alias(f"m{i}") for i, column in enumerate(block))
                rows = rows.filter(present)
                low, high = (np.nan_to_num(end.to_numpy()[0]) for end in (rows.min(), rows.max()))
                # Power sums lose their digits where values are far from zero and close together.
                offset = np.where(low > 100 * (high - low), low, 0)
                rows = rows.with_columns(pl.col(f"m{i}") - offset[i] for i in np.flatnonzero(offset))
                connection.register("observations", rows.hstack(keys.filter(present)).to_arrow())
                found = connection.execute(sql.query("moments")).fetchnumpy()
                yield _moments(layout, [values.columns[column] for column in block], offset, low < 0, found)


@cache
def _database() -> duckdb.DuckDBPyConnection:
    """Empty, and shared because opening one costs more than a small query. Each caller takes a cursor."""
    connection = sql.connect()
    connection.execute("SET threads = 1")  # sums in one fixed order, so that a rerun gives the same bits
    return connection


def _by_missing_rows(numbers: pl.DataFrame, labelled: np.ndarray) -> list[tuple[np.ndarray, list[int]]]:
    patterns: dict[bytes, tuple[np.ndarray, list[int]]] = {}
    finite = numbers.select(pl.all().is_finite().fill_null(False)).to_numpy(order="fortran")
    for column, present in enumerate(finite.T & labelled):
        patterns.setdefault(np.packbits(present).tobytes(), (present, []))[1].append(column)
    return list(patterns.values())


def _moments(
    layout: Layout, metrics: list[str], offset: np.ndarray, signed: np.ndarray, found: dict[str, np.ndarray]
) -> Moments:
    def matrix(names: list[str]) -> np.ndarray:
        return np.ascontiguousarray(np.array([found[name] for name in names], float).T)

    powers = (matrix([f"{power}_m{i}" for i in range(len(metrics))]) for power in _POWERS)
    sums = Sums(matrix(["n"]), matrix(["hit_size"]), *powers)
    sums = replace(sums, nonzero=np.where(offset > 0, sums.n, sums.nonzero)) if offset.any() else sums
    cell, group, cluster = (np.asarray(found[name], np.int64) for name in ("cell", "audience", "cluster"))
    return Moments(layout, metrics, offset, signed, cell, group, cluster, sums)
