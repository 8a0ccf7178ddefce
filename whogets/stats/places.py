"""Does a gap differ between the values of a column? Each value is tested against all the others."""

from dataclasses import dataclass
from typing import Annotated

import polars as pl

from whogets.core.tables import Gap, Table
from whogets.stats.ttest import p_value

GAP = ["metric", "axis", "group", "reference", "stratum"]


@dataclass(kw_only=True)
class Place(Gap):
    column: Annotated[str, "The column that was searched"]
    value: Annotated[str | None, "Where the gap differs most from elsewhere; null where no place was shown"]
    gap: Annotated[float | None, "Group minus reference there"]
    gap_elsewhere: Annotated[float | None, "Group minus reference in the column's other values"]
    p: Annotated[float, "Two-sided p-value that the two are equal"]
    p_adjusted: Annotated[float, "p after Bonferroni over every place that was searched"]
    verdict: Annotated[str, "`only` there, `concentrated` there, `less` there, `opposite` there, or `alike`"]
    matched: Annotated[bool, "The column is one of `match`"]
    beyond_margin: Annotated[bool, "The gap there exceeds the margin, after the same correction"]


WHERE = Table.of(Place, "where", "Where each gap lives: one row for each gap and column searched.")


def places(parts: pl.DataFrame, whole: pl.DataFrame, alpha: float) -> pl.DataFrame:
    """WHERE. `whole` has the concluded FINDINGS rows that were searched. `parts` has the same comparisons
    within each `value` of a `column`, with `matched`, and with the `stratum` of their whole."""
    known = whole.select(*GAP, "margin", whole_se="se", is_gap=pl.col("verdict") == "gap")
    rows = (
        parts.drop("margin", "verdict")
        .filter(pl.col("se").is_not_null())
        .join(known, on=GAP, nulls_equal=True)
    )
    key = [*GAP, "column"]
    rows = rows.filter(pl.len().over(key) > 1).with_columns(
        weight=1 / (1 / pl.col("n") + 1 / pl.col("n_reference"))
    )
    if rows.is_empty():
        return WHERE.empty()
    weight, gap = pl.col("weight"), pl.col("estimate")
    # A place with few hits looks precise. If the gap is alike everywhere, it is as noisy as the whole.
    variance = pl.max_horizontal(pl.col("se") ** 2, pl.col("whole_se") ** 2 * weight.sum().over(key) / weight)
    rows = rows.with_columns(variance=variance)

    def elsewhere(values: pl.Expr) -> pl.Expr:
        return values.sum().over(key) - values

    there, other = pl.col("variance"), pl.col("other_variance")
    rows = rows.with_columns(
        gap=gap,
        gap_elsewhere=elsewhere(weight * gap) / elsewhere(weight),
        other_variance=elsewhere(weight**2 * there) / elsewhere(weight) ** 2,
    ).with_columns(
        t=((gap - pl.col("gap_elsewhere")).abs() / (there + other).sqrt()).fill_nan(0),
        t_beyond=((gap.abs() - pl.col("margin")) / there.sqrt()).fill_nan(0).clip(0),
        # A column of two values has one test, not two.
        tests=pl.when(pl.len().over(key) == 2).then(0.5).otherwise(1.0),
    )
    df, tests = rows["df"].fill_null(1e9).clip(1).to_numpy(), rows["tests"].sum()
    p, beyond = (pl.Series(p_value(rows[name].fill_null(0).to_numpy(), df)) for name in ("t", "t_beyond"))
    rows = rows.with_columns(
        p=p, p_adjusted=(p * tests).clip(upper_bound=1), beyond_margin=beyond / 2 * tests < alpha
    )
    best = rows.sort(pl.col("t").round(6), gap.abs(), "value", descending=True).unique(
        key, keep="first", maintain_order=True
    )
    rest = pl.col("gap_elsewhere")
    placed = (pl.col("p_adjusted") < alpha) & (pl.max_horizontal(gap.abs(), rest.abs()) > pl.col("margin"))
    shown_there, shown_elsewhere = gap.abs() > 2 * there.sqrt(), rest.abs() > 2 * other.sqrt()
    verdict = (
        pl.when(~placed)
        .then(pl.lit("alike"))
        .when(shown_there & shown_elsewhere & (gap * rest < 0) & (rest.abs() > gap.abs() / 3))
        .then(pl.lit("opposite"))
        .when(gap.abs() < rest.abs())
        .then(pl.lit("less"))
        .when(shown_elsewhere & (gap * rest > 0) | (rest.abs() > gap.abs() / 3))
        .then(pl.lit("concentrated"))
        .otherwise(pl.lit("only"))
    )
    told = best.filter(placed | pl.col("is_gap")).with_columns(
        pl.when(placed).then(pl.col("value", "gap", "gap_elsewhere")),
        verdict=verdict,
        beyond_margin=placed & pl.col("beyond_margin"),
    )
    return WHERE.conform(told)
