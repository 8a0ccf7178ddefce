"""Keeps a drifting mix from passing for a new gap. Where it moves a series, that is watched like for like."""

from collections.abc import Callable, Sequence

import polars as pl

from whogets.analysis.adjusted import EXPLAINS, MOST_LEFT, REVEALS
from whogets.analysis.drift import Alert
from whogets.core.column_names import split_names
from whogets.stats.places import GAP

_FIGURES = ("estimate", "se", "sd", "p", "n", "n_reference")
_STANDS = 3.5  # standard errors, of what is left of an alert's gap


def drifts_beside_mix(
    nights: pl.DataFrame, adjusted: pl.DataFrame, detect: Callable[[pl.DataFrame], list[Alert]]
) -> tuple[list[Alert], pl.DataFrame]:
    """The alerts, and the `day`, `column` and `mix` of each gap that a mix explains."""
    alerts = detect(nights)
    if len(moved := _moved_by_mix(alerts, adjusted)):
        alerts = detect(_like_for_like(nights, adjusted, moved))
    explained = (rows.filter(effect=EXPLAINS).select("day", "column", "mix") for rows in (adjusted, moved))
    return alerts, pl.concat(explained).sort("day", maintain_order=True)


def _moved_by_mix(alerts: Sequence[Alert], adjusted: pl.DataFrame) -> pl.DataFrame:
    """Each series that a `column` explains an alert of, or reveals a gap in."""
    fit = adjusted.filter(pl.col("role").is_null(), pl.col("estimate").is_not_null())
    found = [adjusted.filter(effect=REVEALS), *(_explaining(alert, fit) for alert in alerts)]
    series = pl.concat(rows.select(*GAP, "column", "effect", "day", "mix") for rows in found)
    return series.sort("day", maintain_order=True).unique(GAP, keep="first", maintain_order=True)


def _explaining(alert: Alert, adjusted: pl.DataFrame) -> pl.DataFrame:
    """One night may be too small to show the mix, so the alert's own nights are pooled."""
    own = (pl.col(name).eq_missing(getattr(alert, name)) for name in GAP)
    nights = adjusted.filter(*own, pl.col("day") <= alert.fired)
    since = pl.col("day") >= alert.since
    # A new gap is measured from zero, and any other alert from the nights before it.
    weight = (since | (alert.kind != "new_gap")) / (1 / pl.col("n") + 1 / pl.col("n_reference"))
    share = (pl.when(since).then(1).otherwise(-1) * weight / weight.sum().over("column", since)).fill_nan(0)
    pooled = nights.with_columns(share=share).group_by(*GAP, "column", maintain_order=True)
    steps = pooled.agg(
        pl.col("mix").drop_nulls().last(),
        raw=pl.col("share").dot("raw"),
        left=pl.col("share").dot("estimate").abs(),
        se=((pl.col("share") * pl.col("se")) ** 2).sum().sqrt(),
    )
    left, raw = pl.col("left"), pl.col("raw")
    moved = alert.gap - (alert.gap_before or 0) * (alert.kind != "new_gap")
    explaining = steps.filter(
        raw * moved >= MOST_LEFT * moved**2,
        left <= MOST_LEFT * raw.abs(),
        left <= pl.max_horizontal(_STANDS * pl.col("se"), raw.abs() / 100),
    )
    together = pl.Series([len(split_names(column)) > 1 for column in explaining["column"]], dtype=pl.Boolean)
    first = explaining.sort(pl.lit(together), left).head(1)
    return first.with_columns(effect=pl.lit(EXPLAINS), day=pl.lit(alert.fired))


def _like_for_like(nights: pl.DataFrame, adjusted: pl.DataFrame, series: pl.DataFrame) -> pl.DataFrame:
    """The nights' findings, with these series at their column held equal. So a later bias still shows."""
    held = adjusted.join(series, on=[*GAP, "column"], how="semi", nulls_equal=True).drop_nulls("estimate")
    held = held.select("day", *GAP, pl.col(_FIGURES).name.prefix("held "))
    rows = nights.join(held, on=["day", *GAP], how="left", nulls_equal=True, maintain_order="left")
    has = pl.when(pl.col("held estimate").is_not_null())
    return rows.with_columns(
        has.then(f"held {name}").otherwise(name).alias(name) for name in _FIGURES
    ).select(nights.columns)
