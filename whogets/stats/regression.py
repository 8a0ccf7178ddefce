"""Least squares with a fixed effect for each match cell: how a design's covariates are held equal.

Terms stay sparse, so a category with hundreds of values costs about as much memory as a number.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import fdtrc

from whogets.stats.design import Contrast, Layout, adder, renumber
from whogets.stats.moments import Sides, floats
from whogets.stats.ttest import TTest
from whogets.stats.two_way import TwoWay

_COLLINEAR = 1e-9
_ROWS_AT_ONCE, _VALUES_AT_ONCE = 200_000, 3_000_000


class Regression:
    """A term that the cells and the earlier terms determine is left out; `kept` has the others' places."""

    def __init__(self, layout: Layout, rows: np.ndarray, terms: sparse.csr_array) -> None:
        self.weight = np.ones(len(rows)) if layout.weight is None else layout.weight[rows]
        self.cell = renumber(layout.cell[rows])
        self.cluster = np.arange(len(rows)) if layout.cluster is None else renumber(layout.cluster[rows])
        self.clusters, self.size = self.cluster.max() + 1, np.bincount(self.cell, self.weight)
        self._averager = adder(self.cell, len(self.size), self.weight / self.size[self.cell])
        means, raw = self._averager @ terms, np.zeros((terms.shape[1], terms.shape[1]))
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            block = slice(start, start + _ROWS_AT_ONCE)
            raw += (terms[block].T @ terms[block].multiply(self.weight[block, None])).toarray()
        products = raw - (means.T @ means.multiply(self.size[:, None])).toarray()
        self.kept, left = list[int](), products.copy()
        for place in range(len(left)):
            if left[place, place] > _COLLINEAR * raw[place, place]:
                self.kept.append(place)
                left -= np.outer(left[place], left[place] / left[place, place])
        self._terms, self._means = terms[:, self.kept], means[:, self.kept]
        self.bread = np.linalg.inv(products[np.ix_(self.kept, self.kept)])

    def predicted(self, coefficients: np.ndarray) -> np.ndarray:
        """As distances from each cell's mean."""
        return self._terms @ coefficients - (self._means @ coefficients)[self.cell]

    def fit(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The coefficients and the residuals, each with a column for each column of `values`."""
        within = values - (self._averager @ values)[self.cell]
        coefficients = self.bread @ (self._terms.T @ (self.weight[:, None] * within))
        return coefficients, within - self.predicted(coefficients)

    def by_cluster(self, values: np.ndarray) -> Iterator[tuple[sparse.csr_array, np.ndarray]]:
        """Each cluster's sums of `values` in each cell, and times each term. In blocks of clusters."""
        over_clusters = adder(self.cluster, self.clusters, self.weight * values).tocsr()
        cells = adder(self.cell, len(self.size)).T
        step = _VALUES_AT_ONCE // len(self.kept)
        for start in range(0, self.clusters, step):
            block = over_clusters[start : start + step]
            in_cells = block @ cells
            yield in_cells, (block @ self._terms - in_cells @ self._means).toarray()


class Adjusted(NamedTuple):
    """A gap at equal covariates: one row a stratum and one column a metric. NaN where there is none."""

    estimate: np.ndarray
    variance: np.ndarray
    pooled_variance: np.ndarray  # if all messages varied alike, and none were clustered
    added: np.ndarray  # by the second clustering
    df: np.ndarray  # at most
    sd: np.ndarray  # of the residuals
    information: np.ndarray  # what n1 n0 / (n1 + n0) is to a plain gap


def adjust(sides: Sides, contrast: Contrast, metrics: Sequence[pl.Series]) -> Adjusted:
    """`metrics` are those of the sides, with an entry for each message."""
    layout = sides.moments.layout
    found = np.full((len(Adjusted._fields), sides.strata, len(metrics)), np.nan)
    inside, outside = contrast.sides(layout.group)
    matched = np.isin(layout.cell, sides.moments.cell[sides.used])
    used = np.flatnonzero((inside | outside) & matched & np.isfinite(floats(metrics[0])))
    for stratum in np.unique(layout.stratum[used]):
        rows = used[layout.stratum[used] == stratum]
        indicator = sparse.csr_array(1.0 * inside[rows, None])
        terms = sparse.hstack([layout.terms.values[rows], indicator], format="csr")
        regression = Regression(layout, rows, terms)
        if terms.shape[1] - 1 in regression.kept:
            two_way = None if layout.second is None else TwoWay.of_messages(layout, rows, inside)
            values = np.column_stack([floats(column[rows]) for column in metrics])
            found[:, stratum] = np.broadcast_arrays(*last_term(regression, values, two_way))
    return Adjusted(*found)


def last_term(regression: Regression, values: np.ndarray, two_way: TwoWay | None) -> Adjusted:
    """Each cluster's score is rescaled to be unbiased, as in `robust`. With no clusters that is HC2."""
    bread, weight = regression.bread, regression.weight
    coefficients, residuals = regression.fit(values)
    influence = regression.predicted(bread[-1])
    scores = (weight * influence)[:, None] * residuals
    share = np.bincount(regression.cluster, weight * influence**2)
    leverage = np.concatenate(
        [
            in_cells.power(2) @ (1 / regression.size) + (sums @ bread * sums).sum(axis=1)
            for in_cells, sums in regression.by_cluster(influence)
        ]
    )
    rescale = np.where(share - leverage > 1e-9 * share, share / (share - leverage), 0)
    free = weight.sum() - len(regression.size) - len(bread)
    spread = weight @ residuals**2 / free
    return Adjusted(
        estimate=coefficients[-1],
        variance=rescale @ (adder(regression.cluster, regression.clusters) @ scores) ** 2,
        pooled_variance=spread * bread[-1, -1],
        added=two_way.added(influence, scores)[0] if two_way else np.zeros(1),
        df=np.minimum(share.sum() ** 2 / (share**2).sum(), free),
        sd=np.sqrt(spread),
        information=1 / bread[-1, -1],
    )


@dataclass(frozen=True)
class Coefficients:
    terms: list[str]
    estimates: np.ndarray
    covariance: np.ndarray
    n: int
    clusters: int

    def test(self, term: str) -> TTest[float]:
        place = self.terms.index(term)
        se = float(np.sqrt(max(self.covariance[place, place], 0)))
        return TTest(float(self.estimates[place]), se, self.clusters - 1.0)

    def joint_p(self, terms: Sequence[str]) -> float:
        """Of the Wald test that these terms are all zero."""
        places = [self.terms.index(term) for term in terms if term in self.terms]
        if not places:
            return 1.0
        estimates = self.estimates[places]
        wald = estimates @ np.linalg.pinv(self.covariance[np.ix_(places, places)]) @ estimates
        return float(fdtrc(len(places), self.clusters - 1, wald / len(places)))


def coefficients(layout: Layout, values: pl.Series) -> Coefficients | None:
    """The covariates' own effects over all messages, with the clustered errors of Stata and fixest."""
    n = len(values)
    regression = Regression(layout, np.arange(n), layout.terms.values)
    count, clusters, bread = len(regression.kept), int(regression.clusters), regression.bread
    if not count or clusters < 2 or n <= count + 1:
        return None
    estimates, residuals = regression.fit(values.cast(pl.Float64).to_numpy()[:, None])
    meat = sum(sums.T @ sums for _, sums in regression.by_cluster(residuals[:, 0]))
    factor = clusters / (clusters - 1) * (n - 1) / (n - count - 1)
    names = [layout.terms.names[place] for place in regression.kept]
    return Coefficients(names, estimates[:, 0], factor * bread @ meat @ bread, n, clusters)
