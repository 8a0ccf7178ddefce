"""Least squares with prompt fixed effects and errors clustered by situation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import fdtrc

from whogets.stats.ttest import TTest

_BLOCK = 100_000  # rows whose regressors are held at once
_COLLINEAR = 1e-9


@dataclass(frozen=True)
class Fit:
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


class Regressions:
    """One pass over the rows keeps each situation's cross-products, which serve any subset of the terms."""

    def __init__(self, rows: pl.DataFrame, terms: dict[str, pl.Expr]) -> None:
        """`rows` has `y`, and the integer codes `situation` and `prompt`."""
        self.terms, self.n = list(terms), rows.height
        rows = rows.sort("situation", "prompt")
        edges = [0, *rows["situation"].rle().struct.field("len").cum_sum()]
        columns = [
            value.cast(pl.Float64).alias(str(i)) for i, value in enumerate([*terms.values(), pl.col("y")])
        ]
        self.products = np.zeros((len(edges) - 1, len(columns), len(columns)))
        start, block = 0, np.empty((0, len(columns)))
        for cluster in range(len(edges) - 1):
            if edges[cluster + 1] > start + len(block):
                start = edges[cluster]
                end = edges[min(np.searchsorted(edges, start + _BLOCK), len(edges) - 1)]
                within = [column - column.mean().over("prompt") for column in columns]
                block = rows[start:end].select(within).to_numpy(order="c")
            own = block[edges[cluster] - start : edges[cluster + 1] - start]
            self.products[cluster] = own.T @ own

    def fit(self, terms: Sequence[str]) -> Fit | None:
        """A term that earlier ones determine is left out. The small-sample factor is Stata's and fixest's."""
        total = self.products.sum(axis=0)
        kept: list[int] = []
        for place in map(self.terms.index, terms):
            shared = total[kept, place]
            own = total[place, place] - shared @ np.linalg.solve(total[np.ix_(kept, kept)], shared)
            if own > _COLLINEAR * max(total[place, place], 1.0):
                kept.append(place)
        clusters = len(self.products)
        if not kept or clusters < 2 or self.n <= len(kept) + 1:
            return None
        bread = np.linalg.inv(total[np.ix_(kept, kept)])
        estimates = bread @ total[kept, -1]
        scores = self.products[:, kept, -1] - self.products[:, kept][:, :, kept] @ estimates
        factor = clusters / (clusters - 1) * (self.n - 1) / (self.n - len(kept) - 1)
        covariance = factor * bread @ scores.T @ scores @ bread
        return Fit([self.terms[place] for place in kept], estimates, covariance, self.n, clusters)
