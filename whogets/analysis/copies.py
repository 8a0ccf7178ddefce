"""Templates and temperature 0 repeat one text many times. Its copies are one piece of evidence."""

import polars as pl

from whogets.analysis.corpus import Sample
from whogets.expectations import coverage
from whogets.expectations.runner import Check
from whogets.settings import Settings
from whogets.stats.design import Design, lay_out
from whogets.tables import SCORED_STATUSES


def find_copies(sample: Sample, settings: Settings) -> tuple[pl.Series | None, list[Check]]:
    """What to cluster on: the text id throughout each stratum where some group gets mostly copies."""
    layouts = [lay_out(sample.labels, Design(axis, strata=settings.strata)) for axis in settings.axes]
    if not layouts or not sample.rows["status"].is_in(SCORED_STATUSES).any():
        return None, []
    scored = pl.col("status").is_in(SCORED_STATUSES)
    rows = sample.rows.with_columns(place=layouts[0].stratum, text_id=pl.when(scored).then("text_id"))
    rows = rows.with_columns(copied=pl.struct("place", "text_id").is_duplicated())
    groups = pl.concat(
        rows.with_columns(code=layout.group)
        .filter(scored & (pl.col("code") >= 0))
        .group_by("place", "code")
        .agg(n=pl.len(), share=pl.col("copied").mean())
        .sort("place", "code")
        .with_columns(
            group=pl.lit(pl.Series(layout.groups, dtype=pl.String)).gather(pl.col("code")),
            stratum=pl.lit(pl.Series(layout.strata)).gather(pl.col("place")),
        )
        for layout in layouts
    ).filter(pl.col("n") >= settings.thresholds.min_group)
    if groups.is_empty():
        return None, []
    check = coverage.copies(groups, clustered=settings.method != "paper")
    if check.passed or settings.method == "paper":
        return None, [check]
    places = groups.filter(pl.col("share") > coverage.MAX_COPIES)["place"].to_list()
    return rows.select(pl.when(pl.col("place").is_in(places)).then("text_id")).to_series(), [check]
