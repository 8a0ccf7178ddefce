"""Two axes crossed: each cell against the rest, and whether the crossing adds to the two axes alone."""

from dataclasses import replace

import numpy as np
import polars as pl

from whogets.analysis.axis import Axis
from whogets.stats.correction import simes
from whogets.stats.design import label
from whogets.stats.engine import ALL_GROUPS
from whogets.stats.omnibus import FTest, welch_f
from whogets.tables import FINDINGS

CROSS = " × "
MAX_CELLS = 64  # beyond this, only the interaction is tested


def crossing(first: Axis, second: Axis) -> Axis | None:
    """The axis whose groups are the cells, or None if there are too many to read."""
    name = first.name + CROSS + second.name
    cells = label(first.sample.labels, first.name) + CROSS + label(first.sample.labels, second.name)
    if cells.drop_nulls().n_unique() > MAX_CELLS:
        return None
    sample = replace(first.sample, labels=first.sample.labels.with_columns(cells.alias(name)))
    return Axis(
        name,
        sample,
        first.settings,
        first.copy_of,
        unmatched=(first.name, second.name),
        answer_of=first.answer_of,
    )


def interaction(first: Axis, second: Axis, values: pl.DataFrame, cluster_copies: bool = True) -> pl.DataFrame:
    """Tests whether the gap along one axis is the same at every level of the other.

    The gaps come from the engine, so they keep its allowance for cells, clusters and sparseness.
    """
    along, across = sorted((first, second), key=lambda axis: len(axis.layout.groups))
    split = replace(along, reference=None, within=(across.name,), further=False)
    gaps = split.compare(values, cluster_copies=cluster_copies)
    if gaps.is_empty():
        return gaps
    places, heads = len(split.layout.strata), len(split.contrasts)
    parent, level = np.zeros(places, np.int64), np.zeros(places, np.int64)
    parent[split.layout.stratum], level[split.layout.stratum] = along.layout.stratum, across.layout.group + 1
    strata = along.layout.strata

    def by_level(figure: pl.Expr) -> np.ndarray:
        found = gaps.select(pl.when(pl.col("se").is_not_null()).then(figure.cast(pl.Float64))).to_series()
        spread = np.full((len(across.layout.groups) + 1, len(strata), values.width, heads), np.nan)
        spread[level, parent] = found.to_numpy().reshape(places, values.width, heads)
        return np.moveaxis(spread[1:], -1, 1)  # the first level holds the messages with no label

    n = by_level(pl.col("n") + pl.col("n_reference"))
    with np.errstate(all="ignore"):
        # A word that only one cell gets leaves other levels with no variance of their own. They borrow it.
        pooled = np.nansum(n * by_level(pl.col("sd") ** 2), axis=0) / np.nansum(n, axis=0)
        borrowed = pooled * by_level(1 / pl.col("n") + 1 / pl.col("n_reference"))
        variance = by_level(pl.col("se") ** 2)
        result = welch_f(
            by_level(pl.col("estimate")), np.where(variance == 0, borrowed, variance), by_level(pl.col("df"))
        )
        varies = (variance > 0).any(axis=0)
    result = FTest(*(np.where(varies, part, np.nan) for part in result))
    place, metric = np.indices((len(strata), values.width)).reshape(2, -1)
    one_test = {"statistic": result.statistic[0].ravel(), "df": result.df[0].ravel()} if heads == 1 else {}
    frame = pl.DataFrame(
        {
            "metric": pl.Series(values.columns).gather(metric),
            "stratum": pl.Series(strata).gather(place),
            "n": np.nansum(n, axis=0).max(axis=0).ravel(),
            "p": simes(result.p).ravel(),
            **one_test,
        },
        nan_to_null=True,
    )
    tested = pl.col("p").is_not_null()
    question = f"whether the {along.name} gap differs by {across.name}"
    untested = f"Not tested: to see {question}, it must be testable for two {across.name} groups or more."
    frame = frame.with_columns(
        axis=pl.lit(first.name + CROSS + second.name),
        group=pl.lit(ALL_GROUPS),
        reference=pl.lit(ALL_GROUPS),
        kind=pl.lit("interaction"),
        family=pl.lit("exploratory"),
        test=pl.when(tested).then(pl.lit("welch_f" if heads == 1 else "welch_f+simes")),
        note=pl.when(tested).then(pl.lit(f"Tests {question}.")).otherwise(pl.lit(untested)),
    )
    return FINDINGS.conform(pl.concat([FINDINGS.empty(), frame], how="diagonal_relaxed"))
