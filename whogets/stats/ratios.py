"""A gap as a ratio of means, with what it rests on: its cells, its clusters and their shares of its error."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from whogets.stats.design import Layout, adder
from whogets.stats.inference import sd_within
from whogets.stats.moments import Sides, summarise
from whogets.stats.two_way import TwoWay


@dataclass(frozen=True)
class Ratio:
    ratio: float | None  # None for a metric with negative values
    relative_se: float  # the standard error of its log, over that of the difference
    sd_within: float
    cells: int
    second_clusters: int | None
    clusters: np.ndarray  # the layout's codes
    scores: np.ndarray  # each one's share of the difference's error


def ratios(layout: Layout, values: pl.DataFrame) -> dict[tuple[str, str, str], Ratio]:
    """By metric, group and reference, for a layout of one stratum and no covariates."""
    found = {}
    with np.errstate(all="ignore"):
        for moments in summarise(layout, values):
            for contrast in layout.contrasts():
                if (sides := Sides(moments, contrast)).used.any():
                    for metric, ratio in zip(moments.metrics, _of_contrast(sides), strict=True):
                        found[(metric, *layout.names(contrast))] = ratio
    return found


def _of_contrast(sides: Sides) -> Iterator[Ratio]:
    moments, two_way = sides.moments, TwoWay.of(sides)
    cell, n, (influence, scores) = two_way.cell, two_way.n[:, None], sides.scores
    level = sides.over_cells(sides.weight * sides.reference.mean) / sides.information + moments.offset
    ratio = 1 + sides.estimate / level
    # The delta method, with each cell's level fitted as if the group's were `ratio` times the reference's.
    total = sides.both.total + sides.both.n * moments.offset
    fitted = (total / (sides.reference.n + ratio * sides.group.n))[cell]
    own = moments.sums.total[sides.used] + n * moments.offset
    residual = np.where(two_way.inside[:, None], own - n * ratio * fitted, ratio * (own - n * fitted))
    clusters, cluster = np.unique(two_way.first, return_inverse=True)
    over_clusters = adder(cluster, len(clusters))
    of_gap, of_ratio = (
        ((over_clusters @ part) ** 2).sum(axis=0) + two_way.added(influence, part)[0]
        for part in (scores, influence[:, None] * residual / level)
    )
    relative_se, sd, count = np.sqrt(of_ratio / of_gap) / ratio[0], sd_within(sides)[0], two_way.count.item()
    for index, shares in enumerate((over_clusters @ scores).T):
        yield Ratio(
            ratio=None if moments.signed[index] or not level[0, index] else float(ratio[0, index]),
            relative_se=float(relative_se[index]),
            sd_within=float(np.nan_to_num(sd[index], posinf=0)),
            cells=len(sides.stratum),
            second_clusters=None if np.isnan(count) else int(count),
            clusters=clusters,
            scores=shares,
        )
