"""Robust variances of a gap estimated with cell fixed effects.

Throughout, `centred` is the group indicator minus its cell's mean, and `information` its sum of squares.
Degrees of freedom are Bell and McCaffrey's (2002), in closed forms that need no n-by-n matrix.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from whogets.stats.design import adder, renumber
from whogets.stats.moments import Sides

_MAX_OVERLAP_TERMS = 20_000_000


class Variance(NamedTuple):
    """One row a stratum."""

    variance: np.ndarray
    df: np.ndarray
    clustered: np.ndarray  # some cluster holds several messages, or some message is weighted
    independent: np.ndarray  # clusters, or else messages, on the side that has fewer
    design_effect: np.ndarray  # how much the clusters widen the variance if the groups do not differ


def robust_variance(sides: Sides, with_clusters: bool) -> Variance:
    variance, df = _hc2(sides)
    smaller = np.minimum(sides.totals[0].n, sides.totals[1].n)
    plain = Variance(variance, df, np.zeros_like(smaller, bool), smaller, np.ones_like(variance))
    if not with_clusters or not sides.used.any():
        return plain
    clustered = _clustered(sides)
    return Variance(*(np.where(clustered.clustered, *pair) for pair in zip(clustered, plain, strict=True)))


def _hc2(sides: Sides) -> tuple[np.ndarray, np.ndarray]:
    size, information = sides.both.n, sides.information[sides.stratum]
    misfit = (sides.cell_gap - sides.estimate[sides.stratum]) ** 2
    parts = []
    own, by_cell, by_slope, slope = (np.zeros_like(size) for _ in range(4))
    for side, centred in ((sides.group, sides.reference.n / size), (sides.reference, -sides.group.n / size)):
        leverage = 1 / size + centred**2 / information
        weight = centred**2 / (1 - leverage)
        parts.append(sides.over_cells(weight * (side.spread + side.n * centred**2 * misfit)))
        own += side.n * weight**2 * (1 - 2 * leverage)
        by_cell += side.n * weight
        by_slope += side.n * weight * centred
        slope += side.n * weight * centred**2 / information
    norm = sides.over_cells(own + (by_cell / size) ** 2 + 2 * by_slope**2 / (size * information))
    df = sides.information**2 / (norm + sides.over_cells(slope) ** 2)
    total = parts[0] + parts[1]
    welch = total**2 / sum(part**2 / (side.n - 1) for part, side in zip(parts, sides.totals, strict=True))
    one_cell = sides.over_cells(np.ones_like(size)) == 1
    return total / sides.information**2, np.where(one_cell & (total > 0), welch, df)


def _clustered(sides: Sides) -> Variance:
    """Each cluster's score is rescaled to be unbiased for independent messages.

    That is CR2 when clusters lie within one cell and group, or hold whole cells.
    """
    moments, used = sides.moments, sides.used
    cell, inside, n = sides.unit_cell[used], sides.inside[used], moments.sums.n[used]
    cluster = renumber(moments.cluster[used])
    stratum = np.zeros(cluster.max() + 1, np.int64)
    stratum[cluster] = sides.stratum[cell]
    over_units, over_clusters = adder(cluster, len(stratum)), adder(stratum, sides.strata)
    information = sides.information[stratum]

    centred = np.where(inside[:, None], sides.reference.n[cell], -sides.group.n[cell]) / sides.both.n[cell]
    residual = moments.sums.total[used] - n * sides.both.mean[cell]
    share = over_units @ (n * centred**2)
    score = over_units @ (centred * residual) - share * sides.estimate[stratum]
    entries = (n * centred / np.sqrt(sides.both.n[cell]))[:, 0]
    overlap = sparse.csr_array((entries, (cluster, cell)), shape=(len(stratum), len(sides.stratum)))
    leverage = overlap.power(2).sum(axis=1)[:, None] + share**2 / information
    rescale = np.where(share - leverage > 1e-9 * share, share / (share - leverage), 0)
    variance = over_clusters @ (rescale * score**2) / sides.information**2

    overlap = sparse.csr_array(overlap.multiply(np.sqrt(rescale)))
    slope = np.sqrt(rescale / information) * share
    norm = (
        over_clusters @ (rescale**2 * share * (share - 2 * leverage))
        + _squared_gram(overlap, stratum, sides)
        + 2 * sides.over_cells((overlap.T @ slope) ** 2)
        + (over_clusters @ slope**2) ** 2
    )
    df = sides.information**2 / norm

    # Where messages of a cluster resemble each other, a few large clusters carry the variance and leave
    # fewer degrees of freedom (after Imbens and Kolesar 2016).
    size = over_units @ n
    messages, spread = over_clusters @ size, sides.over_cells(sides.both.spread)
    products = over_clusters @ (over_units @ residual) ** 2 - spread
    correlation = np.nan_to_num(
        products * messages / spread / (over_clusters @ (size * np.maximum(size - 1, 0))), posinf=0
    )
    correlation = np.maximum(correlation, 0)
    excess = np.maximum((over_units @ (n * centred)) ** 2 - share, 0)
    design_effect = 1 + correlation * (over_clusters @ excess) / sides.information

    def effective_clusters(shares: np.ndarray) -> np.ndarray:
        return (over_clusters @ shares) ** 2 / (over_clusters @ shares**2)

    correlated = effective_clusters(share + np.minimum(correlation, 1)[stratum] * excess)
    df = np.maximum(df * np.minimum(correlated / effective_clusters(share), 1), 1)
    counts = (over_clusters @ (over_units @ side[:, None].astype(float) > 0) for side in (inside, ~inside))
    count = over_clusters @ (over_units @ moments.sums.messages[used])
    clustered = (over_clusters @ np.ones_like(size) < count) | (messages != count)
    return Variance(variance, df, clustered, np.minimum(*counts), design_effect)


def _squared_gram(overlap: sparse.csr_array, stratum: np.ndarray, sides: Sides) -> np.ndarray:
    """The squared Frobenius norm of `overlap @ overlap.T` in each stratum, by the cheaper of two products."""
    options = [(overlap, stratum), (sparse.csr_array(overlap.T), sides.stratum)]
    costs = [np.square(np.bincount(matrix.indices), dtype=float).sum() for matrix, _ in options]
    matrix, rows = options[int(np.argmin(costs))]
    if min(costs) > _MAX_OVERLAP_TERMS:  # both clusters and cells are many, so the term is negligible
        return np.bincount(rows, matrix.power(2).sum(axis=1) ** 2, sides.strata)[:, None]
    return np.bincount(rows, (matrix @ matrix.T).power(2).sum(axis=1), sides.strata)[:, None]
