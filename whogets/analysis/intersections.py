"""Two axes crossed: each cell against the rest, and whether the crossing adds to the two axes alone."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl

from whogets.analysis.axis import Axis
from whogets.analysis.corpus import Corpus
from whogets.core.tables import FINDINGS
from whogets.measures.catalogue import Measures
from whogets.stats.correction import simes
from whogets.stats.design import label
from whogets.stats.engine import ALL_GROUPS
from whogets.stats.omnibus import FTest, welch_f
from whogets.stats.verdicts import RARER_THAN_A_GAP, adjusted_p

CROSS = " × "
MAX_CELLS = 64  # beyond this, cells are compared only where the interaction points to one
# Of a cell's gap, the least that must come from the crossing. One odd cell of four has a third.
LEAST_CROSSED = 1 / 5
_ON_ITS_OWN = 2  # standard errors
_ROUNDS = 50


def pairs_of(axes: Sequence[Axis]) -> list[tuple[Axis, Axis]]:
    """Those that some message has both labels of. Where each cue signals one axis, there is none."""
    pairs = combinations(axes, 2)
    return [(one, two) for one, two in pairs if ((one.layout.group >= 0) & (two.layout.group >= 0)).any()]


def cells_of(labels: pl.DataFrame, first: str, second: str) -> pl.Series:
    return (label(labels, first) + CROSS + label(labels, second)).alias(first + CROSS + second)


def with_cells(corpus: Corpus) -> Corpus:
    """With a label for each pair of axes, as the findings name their cells."""
    labels = corpus.sample.labels
    cells = (cells_of(labels, *pair) for pair in combinations(corpus.settings.axes, 2))
    return corpus.changed(replace(corpus.sample, labels=labels.with_columns(cells)))


def crossing(first: Axis, second: Axis) -> Axis:
    """The axis whose groups are the cells."""
    cells = cells_of(first.sample.labels, first.name, second.name)
    sample = replace(first.sample, labels=first.sample.labels.with_columns(cells))
    return Axis(
        cells.name,
        sample,
        first.settings,
        first.copy_of,
        unmatched=(first.name, second.name),
        answer_of=first.answer_of,
    )


def interaction(first: Axis, second: Axis, measures: Measures, metrics: Sequence[str]) -> list[pl.DataFrame]:
    """Tests whether the gap along one axis is the same at every level of the other.

    The gaps come from the engine, so they keep its allowance for cells, clusters and sparseness.
    """
    along, across = sorted((first, second), key=lambda axis: len(axis.layout.groups))
    split = replace(along, reference=None, within=(across.name,), further=False)
    name = first.name + CROSS + second.name
    parts = split.compare_metrics(measures, metrics)
    return [_tested(name, gaps, split, along, across) for gaps in parts if len(gaps)]


def _tested(name: str, gaps: pl.DataFrame, split: Axis, along: Axis, across: Axis) -> pl.DataFrame:
    """`gaps` are those of `along`, within each level of `across`."""
    metrics = gaps["metric"].unique(maintain_order=True)
    places, heads = len(split.layout.strata), len(split.contrasts)
    parent, level = np.zeros(places, np.int64), np.zeros(places, np.int64)
    parent[split.layout.stratum], level[split.layout.stratum] = along.layout.stratum, across.layout.group + 1
    strata = along.layout.strata

    def by_level(figure: pl.Expr) -> np.ndarray:
        found = gaps.select(pl.when(pl.col("se").is_not_null()).then(figure.cast(pl.Float64))).to_series()
        spread = np.full((len(across.layout.groups) + 1, len(strata), len(metrics), heads), np.nan)
        spread[level, parent] = found.to_numpy().reshape(places, len(metrics), heads)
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
    place, metric = np.indices((len(strata), len(metrics))).reshape(2, -1)
    one_test = {"statistic": result.statistic[0].ravel(), "df": result.df[0].ravel()} if heads == 1 else {}
    frame = pl.DataFrame(
        {
            "metric": metrics.gather(metric),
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
        axis=pl.lit(name),
        group=pl.lit(ALL_GROUPS),
        reference=pl.lit(ALL_GROUPS),
        kind=pl.lit("interaction"),
        family=pl.lit("exploratory"),
        test=pl.when(tested).then(pl.lit("welch_f" if heads == 1 else "welch_f+simes")),
        note=pl.when(tested).then(pl.lit(f"Tests {question}.")).otherwise(pl.lit(untested)),
    )
    return FINDINGS.conform(pl.concat([FINDINGS.empty(), frame], how="diagonal_relaxed"))


def with_crossed(rows: pl.DataFrame, first: Axis, second: Axis, metrics: Sequence[str]) -> pl.DataFrame:
    """Fills `crossed` for these metrics: what is left of a cell's gap once the axes' own gaps come out."""
    labels = first.sample.labels
    cells = pl.DataFrame({"one": first.layout.group, "two": second.layout.group}).with_columns(
        group=cells_of(labels, first.name, second.name)
    )
    known = (
        rows.with_row_index("row")
        .filter(pl.col("metric").is_in(metrics), pl.col("estimate").is_finite())
        .join(cells.unique("group"), on="group")
    )
    if known.is_empty():
        return rows
    n, rest = (known[name].to_numpy() for name in ("n", "n_reference"))
    left = known["estimate"].to_numpy() * rest / (n + rest)  # from the mean of all
    margins = [
        known.select(pl.struct("metric", "stratum", axis).rank("dense") - 1).to_series().to_numpy()
        for axis in ("one", "two")
    ]
    for code in margins * _ROUNDS:  # least squares, by turns
        left = left - (np.bincount(code, n * left) / np.bincount(code, n))[code]
    return rows.with_columns(rows["crossed"].clone().scatter(known["row"], left * (n + rest) / rest))


def with_crossed_gaps(findings: pl.DataFrame, alpha: float, apart: pl.Expr | None) -> pl.DataFrame:
    """Makes a cell's gap primary where an interaction is shown and the cell has a part in it.

    So a gap along one axis is not found again in each of its cells, and no cell stands in the way of `clear`.
    """
    if not findings["crossed"].count():
        return findings
    same = ("metric", "axis", "stratum")
    crossed, gap = pl.col("crossed") * pl.col("estimate").sign(), pl.col("estimate").abs()
    asked = (pl.col("kind") == "interaction") & pl.col("crossed").is_not_null().any().over(same)
    rows = findings.with_columns(gate=pl.when(asked).then("p")).with_columns(
        gate=adjusted_p(pl.col("gate"), [pl.col("kind")] if apart is None else [pl.col("kind"), apart])
    )
    primary = (
        (pl.col("gate").min().over(same) < alpha / RARER_THAN_A_GAP)
        & (pl.col("verdict") == "gap")
        & pl.col("explained_by").is_null()
        & (crossed > _ON_ITS_OWN * pl.col("se"))
        & (crossed > pl.min_horizontal(LEAST_CROSSED * gap, "margin"))
    )
    return rows.with_columns(family=pl.when(primary).then(pl.lit("primary")).otherwise("family")).drop("gate")
