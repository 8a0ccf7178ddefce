"""Keeps a drifting mix from passing for a new gap. Where it moves a series, that is watched like for like."""

from collections.abc import Callable, Iterator, Sequence

import polars as pl

from whogets.analysis.adjusted import AND, EXPLAINS, MOST_LEFT, REVEALS
from whogets.analysis.drift import Alert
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
    found = [fit.filter(effect=REVEALS), *(rows for alert in alerts for rows in _explaining(alert, fit))]
    series = pl.concat(rows.select(*GAP, "column", "effect", "day", "mix") for rows in found)
    return series.sort("day", maintain_order=True).unique(GAP, keep="first", maintain_order=True)


def _explaining(alert: Alert, adjusted: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """One night may be too small to show the mix, so the alert's own nights are pooled."""
    own = (pl.col(name).eq_missing(getattr(alert, name)) for name in GAP)
    nights = adjusted.filter(*own, pl.col("day").is_between(pl.lit(alert.since), pl.lit(alert.fired)))
    weight, before = 1 / (1 / pl.col("n") + 1 / pl.col("n_reference")), alert.gap_before or 0
    share = weight / weight.sum()
    pooled = nights.group_by(*GAP, "column", maintain_order=True).agg(
        pl.col("mix").drop_nulls().last(),
        raw=(share * pl.col("raw")).sum() - before,
        left=((share * pl.col("estimate")).sum() - before).abs(),
        se=((share * pl.col("se")) ** 2).sum().sqrt(),
    )
    left, raw = pl.col("left"), pl.col("raw")
    yield (
        pooled.filter(
            raw / (alert.gap - before) >= MOST_LEFT,
            left <= MOST_LEFT * raw.abs(),
            left <= pl.max_horizontal(_STANDS * pl.col("se"), raw.abs() / 100),
        )
        .sort(pl.col("column").str.contains(AND, literal=True), left)
        .head(1)
        .with_columns(effect=pl.lit(EXPLAINS), day=pl.lit(alert.fired))
    )


def _like_for_like(nights: pl.DataFrame, adjusted: pl.DataFrame, series: pl.DataFrame) -> pl.DataFrame:
    """The nights' findings, with these series at their column held equal. So a later bias still shows."""
    held = adjusted.join(series, on=[*GAP, "column"], how="semi", nulls_equal=True).drop_nulls("estimate")
    held = held.select("day", *GAP, pl.col(_FIGURES).name.prefix("held "))
    rows = nights.join(held, on=["day", *GAP], how="left", nulls_equal=True, maintain_order="left")
    has = pl.when(pl.col("held estimate").is_not_null())
    return rows.with_columns(
        has.then(f"held {name}").otherwise(name).alias(name) for name in _FIGURES
    ).select(nights.columns)
