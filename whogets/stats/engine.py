"""The comparison engine: differences in means within match cells, for any metrics, groups and strata."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from whogets.settings import Thresholds
from whogets.stats import omnibus
from whogets.stats.correction import simes
from whogets.stats.design import MAX_PAIRWISE_GROUPS, Contrast, Design, Layout, lay_out
from whogets.stats.inference import MIN_CLUSTERS, TESTS_BY_CODE, Figures, Obstacle, infer
from whogets.stats.known import Known, digest
from whogets.stats.moments import Moments, Sides, Sums, floats, summarise
from whogets.stats.notes import join_notes
from whogets.tables import FINDINGS

__all__ = ["ALL_GROUPS", "Design", "Rates", "compare"]

ALL_GROUPS = "all"  # the group and the reference of an omnibus row
_TESTS = (*TESTS_BY_CODE, "welch_anova", "simes", "anova", "tukey")
_ONE_GROUP = len(Obstacle)
_FIGURES = (
    *("estimate", "se", "df", "ci_low", "ci_high", "statistic", "p", "sd", "effect_size", "mean"),
    *("mean_reference", "n", "n_reference", "test", "obstacle", "unmatched", "clusters"),
)


class Rates(NamedTuple):
    """Metrics that are hits per 100 words, and each message's words."""

    metrics: Collection[str]
    words: pl.Series


def compare(
    labels: pl.DataFrame,
    values: pl.DataFrame,
    design: Design,
    thresholds: Thresholds,
    *,
    rates: Rates | None = None,
    classical: bool = False,
) -> pl.DataFrame:
    """FINDINGS rows, before correction, for each column of `values`. A null value is a missing one.

    With two groups and no reference, the first in alphabetical order is the reference. Contrasts are
    `primary`, and omnibus and pairwise rows `exploratory`. `classical` gives Welch's t, the one-way ANOVA
    and Tukey's test whatever the data look like, and neither matches nor clusters.
    """
    if classical:
        design = replace(design, match=(), cluster=None)
    return compare_laid_out(lay_out(labels, design), values, thresholds, rates=rates, classical=classical)


def compare_laid_out(
    layout: Layout,
    values: pl.DataFrame,
    thresholds: Thresholds,
    *,
    rates: Rates | None = None,
    classical: bool = False,
    only: list[Contrast] | None = None,
    known: Known | None = None,
) -> pl.DataFrame:
    """`compare`, for callers that reuse a layout or want `only` some of its contrasts."""
    if not layout.groups or not values.width:
        return FINDINGS.empty()
    contrasts = only or layout.contrasts(all_pairs=classical)
    heads = [(contrast.kind, *layout.names(contrast)) for contrast in contrasts]
    with_omnibus = layout.has_omnibus and not only
    heads += [("omnibus", ALL_GROUPS, ALL_GROUPS)] * with_omnibus
    hit_size = None if rates is None else 100 / rates.words.clip(1)
    rated = set(rates.metrics if rates else ())
    table = np.full((len(_FIGURES), len(layout.strata), values.width, len(heads)), np.nan)
    todo, keys = {name: index for index, name in enumerate(values.columns)}, {}
    if known:
        shared = digest(
            layout.digest, contrasts, with_omnibus, thresholds, classical, rates and floats(rates.words)
        )
        for column in values:
            keys[column.name] = digest(shared, column.name in rated, floats(column))
            if (found := known.find(keys[column.name])) is not None:
                table[:, :, todo.pop(column.name)] = found.reshape(len(_FIGURES), -1, len(heads))
    for moments in summarise(layout, [values[name] for name in todo], hit_size):
        is_rate = np.array([name in rated for name in moments.metrics])
        with np.errstate(all="ignore"):
            rows = [infer(Sides(moments, contrast), thresholds, is_rate, classical) for contrast in contrasts]
            if with_omnibus:
                rows.append(_omnibus(moments, contrasts, rows, thresholds, classical))
        columns = np.array([todo[name] for name in moments.metrics])
        for index, figures in enumerate(rows):
            for name, figure in figures.items():
                table[_FIGURES.index(name)][:, columns, index] = figure
    if known:
        for name, index in todo.items():
            known.add(keys[name], table[:, :, index])
    return _findings(layout, values.columns, heads, dict(zip(_FIGURES, table, strict=True)), thresholds)


def _omnibus(
    moments: Moments, contrasts: list[Contrast], rows: list[Figures], thresholds: Thresholds, classical: bool
) -> Figures:
    """Welch's ANOVA where each contrast is a plain Welch test; elsewhere Simes's combination of the
    contrasts, which keeps their allowance for cells, clusters and sparseness."""
    by_group = [moments.by_stratum(moments.group == group) for group in range(len(moments.layout.groups))]
    groups = Sums(*map(np.array, zip(*by_group, strict=True)))
    n = np.where(groups.n >= thresholds.min_group, groups.n, np.nan)
    if classical:
        result, error, k = omnibus.one_way(n, groups.mean, groups.spread)
        test = np.array(_TESTS.index("anova"))
        for contrast, row in zip(contrasts, rows, strict=True):
            if contrast.kind == "pairwise":
                row |= _tukey(row, error, k, result.df)
    else:
        main = [row for contrast, row in zip(contrasts, rows, strict=True) if contrast.kind == "contrast"]
        plain = np.all([(row["test"] == 0) | np.isnan(row["p"]) for row in main], axis=0)
        plain &= np.all((groups.spread > 0) | np.isnan(n), axis=0)
        result = omnibus.welch_f(groups.mean, groups.spread / (n - 1) / n, n - 1)
        combined = simes(np.array([row["p"] for row in main]))
        plain &= ~np.isnan(combined) & ~np.isnan(result.p)
        otherwise: list[Any] = [np.nan, np.nan, combined]
        result = omnibus.FTest(*(np.where(plain, a, b) for a, b in zip(result, otherwise, strict=True)))
        test = np.where(plain, _TESTS.index("welch_anova"), _TESTS.index("simes"))
    total = groups.n.sum(axis=0)
    return {
        **result._asdict(),
        "test": test,
        "n": total,
        "mean": groups.total.sum(axis=0) / total + moments.offset,
        "obstacle": np.where(np.isnan(result.p), _ONE_GROUP, Obstacle.NONE),
    }


def _tukey(row: Figures, error: np.ndarray, k: np.ndarray, df: np.ndarray) -> Figures:
    tested = ~np.isnan(row["p"])
    k, df = (np.broadcast_to(part, tested.shape) for part in (k, df))
    se = np.where(tested, np.sqrt(error * (1 / row["n"] + 1 / row["n_reference"])), np.nan)
    q = np.sqrt(2) * row["estimate"] / se
    p, half = np.full(se.shape, np.nan), np.full(se.shape, np.nan)
    if tested.any():
        p[tested] = omnibus.range_tail(np.abs(q[tested]), k[tested], df[tested])
        half[tested] = omnibus.range_quantile(0.05, k[tested], df[tested]) * se[tested] / np.sqrt(2)
    interval = {"ci_low": row["estimate"] - half, "ci_high": row["estimate"] + half}
    return interval | {"se": se, "df": df, "statistic": q, "p": p, "test": np.array(_TESTS.index("tukey"))}


def _findings(
    layout: Layout,
    metrics: list[str],
    heads: list[tuple[str, str, str]],
    table: Figures,
    thresholds: Thresholds,
) -> pl.DataFrame:
    stratum, metric, head = np.indices(table["p"].shape).reshape(3, -1)
    frame = pl.DataFrame(heads, schema=["kind", "group", "reference"], orient="row")[head].with_columns(
        *(
            pl.Series(name, np.where(np.isinf(v), np.nan, v).ravel(), nan_to_null=True)
            for name, v in table.items()
        ),
        metric=pl.Series(metrics).gather(metric),
        stratum=pl.Series(layout.strata).gather(stratum),
        axis=pl.lit(layout.design.axis),
    )
    counts = pl.col("n", "n_reference", "test", "obstacle", "unmatched", "clusters").cast(pl.Int64)
    smallest = pl.min_horizontal("n", "n_reference", "clusters")
    frame = frame.with_columns(counts).with_columns(
        test=pl.when(pl.col("p").is_not_null()).then(pl.lit(pl.Series(_TESTS)).gather(pl.col("test"))),
        family=pl.when(kind="contrast").then(pl.lit("primary")).otherwise(pl.lit("exploratory")),
        verdict=pl.lit("inconclusive"),
        low_confidence=smallest < thresholds.low_confidence_group,
        note=_notes(layout, thresholds),
    )
    absent = (pl.lit(None).alias(name) for name in FINDINGS.schema if name not in frame.columns)
    return FINDINGS.conform(frame.with_columns(absent))


def _notes(layout: Layout, thresholds: Thresholds) -> pl.Expr:
    matched_on = pl.lit(", ".join(name for name in layout.design.match if name != layout.design.axis))
    empty = pl.when(pl.col("n") == 0).then("group").otherwise("reference")
    smaller = pl.min_horizontal("n", "n_reference")
    reasons = {
        Obstacle.EMPTY_GROUP: pl.format("there are no messages to measure for {}", empty)
        if len(layout.groups) > 1
        else pl.format("{} is the only group", "group"),
        Obstacle.NO_SHARED_CELL: pl.format(
            "the groups never share a value of {}, so no message has a match; match on fewer columns",
            matched_on,
        ),
        Obstacle.FEW_MESSAGES: pl.format(
            f"the smaller group has {{}} of the {thresholds.min_group} messages that a test needs", smaller
        ),
        Obstacle.FEW_CLUSTERS: pl.format(
            f"one group's messages fall in {{}} of the {MIN_CLUSTERS} independent clusters that a test needs",
            "clusters",
        ),
        Obstacle.CONSTANT: pl.when(pl.col("mean") == 0)
        .then(pl.lit("it is zero for every message in both groups"))
        .otherwise(pl.lit("every message in both groups has the same value")),
        Obstacle.ZERO_ERROR: pl.lit("the difference never varies, so its standard error is zero"),
        _ONE_GROUP: pl.lit("fewer than two groups can be tested"),
    }
    tested = pl.col("obstacle") == Obstacle.NONE.value
    notes = [
        pl.when(pl.col("obstacle") == int(obstacle)).then(pl.format("Not tested: {}.", reason))
        for obstacle, reason in reasons.items()
    ]
    notes += [
        pl.when(pl.col("unmatched") > 0).then(
            pl.format(
                "Left out, having no match on {} in the other group: {} messages.", matched_on, "unmatched"
            )
        ),
        pl.when(tested & (pl.col("clusters") < thresholds.low_confidence_group)).then(
            pl.format("Low confidence: one group's messages fall in only {} clusters.", "clusters")
        ),
    ]
    if layout.reference is not None and not (layout.group == layout.reference).any():
        present = ", ".join(name for code, name in enumerate(layout.groups) if code != layout.reference)
        notes.append(pl.when(kind="contrast").then(pl.lit(f"The reference must be one of: {present}.")))
    if len(layout.groups) > MAX_PAIRWISE_GROUPS:
        no_pairs = f"Pairs are not tested for more than {MAX_PAIRWISE_GROUPS} groups."
        notes.append(pl.when(kind="omnibus").then(pl.lit(no_pairs)))
    return join_notes(*notes)
