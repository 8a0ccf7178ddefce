"""The comparison engine: differences in means within match cells, for any metrics, groups and strata."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from whogets.core.tables import FINDINGS
from whogets.settings import Thresholds
from whogets.stats import obstacles, omnibus
from whogets.stats.correction import simes
from whogets.stats.design import Contrast, Design, Layout, lay_out
from whogets.stats.inference import TESTS_BY_CODE, Figures, Obstacle, infer
from whogets.stats.moments import Moments, Sides, Sums, by_missing_rows, floats, summarise
from whogets.stats.probabilities import ON_PROBABILITIES, by_probabilities
from whogets.stats.regression import adjust

__all__ = ["ALL_GROUPS", "Design", "Rates", "compare"]

ALL_GROUPS = "all"  # the group and the reference of an omnibus row
_TESTS = (*TESTS_BY_CODE, ON_PROBABILITIES, "welch_anova", "simes", "anova", "tukey")
_FIGURES = (
    *("estimate", "se", "df", "ci_low", "ci_high", "statistic", "p", "sd", "effect_size", "mean"),
    *("mean_reference", "n", "n_reference", "test", "obstacle", "unmatched", "clusters", "weighted"),
    "weighted_estimate",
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
    and Tukey's test whatever the data look like, and holds nothing equal and clusters nothing.
    """
    if classical:
        design = replace(design, match=(), clusters=(), covariates=(), controls=(), tried=())
    return compare_laid_out(lay_out(labels, design), values, thresholds, rates=rates, classical=classical)


def compare_laid_out(
    layout: Layout,
    values: pl.DataFrame,
    thresholds: Thresholds,
    *,
    rates: Rates | None = None,
    classical: bool = False,
    only: list[Contrast] | None = None,
) -> pl.DataFrame:
    """`compare`, for callers that reuse a layout or want `only` some of its contrasts."""
    if not layout.groups or not values.width:
        return FINDINGS.empty()
    contrasts = only or layout.contrasts(all_pairs=classical)
    heads = [(contrast.kind, *layout.names(contrast)) for contrast in contrasts]
    with_omnibus = layout.has_omnibus and not only
    heads += [("omnibus", ALL_GROUPS, ALL_GROUPS)] * with_omnibus
    hit_size = rates and pl.Series(100 / np.maximum(floats(rates.words), 1), nan_to_null=True)
    table = np.full((len(_FIGURES), len(layout.strata), values.width, len(heads)), np.nan)
    places = {name: index for index, name in enumerate(values.columns)}

    def fill(metrics: list[str], rows: list[Figures]) -> None:
        columns = np.array([places[name] for name in metrics])
        for index, figures in enumerate(rows):
            for name, figure in figures.items():
                table[_FIGURES.index(name)][:, columns, index] = figure

    with np.errstate(all="ignore"):
        for _, alike in by_missing_rows(values, True) if layout.probabilities is not None else ():
            block = np.column_stack(list(map(floats, alike)))
            rows = [by_probabilities(layout, contrast, block, thresholds) for contrast in contrasts]
            fill([column.name for column in alike], rows)
        for moments in summarise(layout, values, hit_size) if layout.probabilities is None else ():
            is_rate = np.array([name in rates.metrics if rates else False for name in moments.metrics])
            each = [values[name] for name in moments.metrics]
            rows = []
            for contrast in contrasts:
                sides = Sides(moments, contrast)
                adjusted = adjust(sides, contrast, each) if layout.has_terms else None
                rows.append(infer(sides, thresholds, is_rate, classical, adjusted))
            if with_omnibus:
                rows.append(_omnibus(moments, contrasts, rows, thresholds, classical))
            fill(moments.metrics, rows)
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
        "n": groups.messages.sum(axis=0),
        "mean": groups.total.sum(axis=0) / total + moments.offset,
        "obstacle": np.where(np.isnan(result.p), Obstacle.ONE_GROUP, Obstacle.NONE),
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
    """Built from arrays: an audit asks for dozens of small tables, and expressions cost more than they do."""
    stratum, metric, head = np.indices(table["p"].shape, np.uint32).reshape(3, -1)
    table = {name: np.where(np.isinf(values), np.nan, values).ravel() for name, values in table.items()}
    kinds, groups, references = zip(*heads, strict=True)
    test = np.where(np.isnan(table["p"]), len(_TESTS), table["test"]).astype(np.uint32)
    texts: dict[str, tuple[Sequence[str | None], np.ndarray]] = {
        "metric": (metrics, metric),
        "stratum": (layout.strata, stratum),
        "kind": (kinds, head),
        "group": (groups, head),
        "reference": (references, head),
        "family": (["primary" if kind == "contrast" else "exploratory" for kind in kinds], head),
        "axis": ([layout.design.axis], np.zeros_like(head)),
        "verdict": (["inconclusive"], np.zeros_like(head)),
        "test": ([*_TESTS, None], test),
    }
    smallest = np.fmin.reduce([table[name] for name in ("n", "n_reference", "clusters")])
    columns = [
        *(pl.Series(name, table[name], nan_to_null=True) for name in table.keys() - texts.keys()),
        *(pl.Series(name, values, pl.String)[pl.Series(codes)] for name, (values, codes) in texts.items()),
        pl.Series("low_confidence", smallest < thresholds.low_confidence_group),
        obstacles.notes(layout, thresholds, heads, head, table),
    ]
    return FINDINGS.of_columns(columns)
