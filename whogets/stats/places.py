"""Does a gap differ between the values of a column? Each value is tested against all the others."""

from dataclasses import dataclass
from typing import Annotated

import polars as pl

from whogets.core.tables import Gap, Table
from whogets.stats.differences import difference, gaps_in
from whogets.stats.ttest import p_value

GAP = ["metric", "axis", "group", "reference", "stratum"]
SEARCH = [*GAP, "column"]
MINOR = 1 / 3  # a gap under this share of another is no part of it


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
    mean: Annotated[float | None, "The group's mean there"] = None
    mean_reference: Annotated[float | None, "The reference's mean there"] = None


WHERE = Table.of(Place, "where", "Where each gap lives: one row for each gap and column searched.")


def against_the_rest(parts: pl.DataFrame, alpha: float) -> pl.DataFrame:
    """Tests each part against its column's others, with Bonferroni's correction over all of `parts`.

    A part is a `value` of a `column`, with its `estimate`, `se`, `df` and `weight`, and its whole gap's
    names and `margin`. Where they are known, `covariance` and `df_elsewhere` tie it to the others.
    """
    weight, gap, count = pl.col("weight"), pl.col("estimate"), pl.len().over(SEARCH)

    def elsewhere(values: pl.Expr) -> pl.Expr:
        return values.sum().over(SEARCH) - values

    rows = parts.filter(count > 1).with_columns(
        pl.coalesce("^covariance$", 0.0).alias("covariance"),
        pl.coalesce("^df_elsewhere$", "df").alias("df_elsewhere"),
        gap_elsewhere=elsewhere(weight * gap) / elsewhere(weight),
        se_elsewhere=elsewhere((weight * pl.col("se")) ** 2).clip(0).sqrt() / elsewhere(weight),
        t_beyond=((gap.abs() - pl.col("margin")) / pl.col("se")).fill_nan(0).fill_null(0).clip(0),
    )
    test = difference(
        gaps_in(rows, "estimate", "se", "df"),
        gaps_in(rows, "gap_elsewhere", "se_elsewhere", "df_elsewhere"),
        covariance=rows["covariance"].to_numpy(),
    )
    # A column of two values has one test, not two.
    tests = rows.select(pl.when(count == 2).then(0.5).otherwise(1.0)).to_series().sum()
    p_beyond = pl.Series(p_value(rows["t_beyond"].to_numpy(), rows["df"].to_numpy()) / 2)
    p, widest = test["p"].fill_null(1), pl.max_horizontal(gap.abs(), pl.col("gap_elsewhere").abs())
    return rows.with_columns(
        t=test["t"].abs().fill_null(0), p=p, p_adjusted=(p * tests).clip(upper_bound=1)
    ).with_columns(
        stands_out=(pl.col("p_adjusted") < alpha) & (widest > pl.col("margin")),
        beyond_margin=p_beyond * tests < alpha,
    )


def places(tested: pl.DataFrame) -> pl.DataFrame:
    """WHERE: each column's clearest part. From `against_the_rest`, with `matched` and `is_gap`."""
    gap, rest, placed = pl.col("estimate"), pl.col("gap_elsewhere"), pl.col("stands_out")
    best = tested.sort(pl.col("t").round(6), gap.abs(), "value", descending=True).unique(
        SEARCH, keep="first", maintain_order=True
    )
    shown_there, shown_elsewhere = gap.abs() > 2 * pl.col("se"), rest.abs() > 2 * pl.col("se_elsewhere")
    sizeable = rest.abs() > MINOR * gap.abs()
    shown_elsewhere &= rest.abs() > 1e-9 * gap.abs()  # or it is rounding error
    verdict = (
        pl.when(~placed)
        .then(pl.lit("alike"))
        .when(shown_there & shown_elsewhere & (gap * rest < 0) & sizeable)
        .then(pl.lit("opposite"))
        .when(gap.abs() < rest.abs())
        .then(pl.lit("less"))
        .when(shown_elsewhere & (gap * rest > 0) | sizeable)
        .then(pl.lit("concentrated"))
        .otherwise(pl.lit("only"))
    )
    told = (
        WHERE.filled(best)
        .filter(placed | pl.col("is_gap"))
        .with_columns(
            pl.when(placed).then(pl.col("value", "gap_elsewhere", "mean", "mean_reference")),
            gap=pl.when(placed).then(gap),
            verdict=verdict,
            beyond_margin=placed & pl.col("beyond_margin"),
        )
    )
    return WHERE.conform(told)
