"""Reads a date in an argument or a field as the days from its message's time."""

import polars as pl

from whogets.formats.times import moments

DAYS_AHEAD = ".days_ahead"  # ends the path of such a metric
_LONG_AGO = -5 * 365  # an earlier date may be somebody's birth
_OF_A_TIME = r"(?i:date|time|stamp|deadline|due|start|end|when|until|expires?|_at)$|[a-z]At$"


def is_unix_time() -> pl.Expr:
    return pl.col("number").is_between(1e9, 4e12) & pl.col("path").str.contains(_OF_A_TIME)


def days_ahead(rows: pl.DataFrame) -> pl.Series:
    """Of the rows marked `date`, where the message has a time. A date with no hour gives whole days."""
    value, time = pl.col("value"), pl.col("time")
    rows = rows.with_columns(value=pl.when("date").then(value))
    texts = rows["value"].drop_nulls().unique().sort()
    if texts.is_empty():
        return pl.Series("days", dtype=pl.Float64).clear(len(rows))
    rows = rows.join(moments(texts, "UTC").with_columns(texts), "value", "left", maintain_order="left")
    day, month = pl.col("day_first"), pl.col("month_first")
    # 03/04/2025 is read only where the path's other dates show the order.
    lead = (day.count().cast(pl.Int64) - month.count()).over("subject")
    moment = pl.when((lead > 0) | (day == month)).then(day).when(lead < 0).then(month)
    start = pl.when(value.str.contains(r":|^\d{10}"))
    days = (moment - start.then(time).otherwise(time.dt.truncate("1d"))).dt.total_seconds() / 86_400
    return rows.select(days=pl.when(days > _LONG_AGO).then(days)).to_series()
