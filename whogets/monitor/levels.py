"""What each side of a gap got before and after an alert, since a gap can close at a cost."""

import polars as pl

from whogets.analysis.drift import Alert
from whogets.measures.catalogue import declared
from whogets.measures.declaration import OfSample
from whogets.monitor.tables import SERIES
from whogets.report.sections.levels import Level, went
from whogets.stats.design import REST

NIGHTS_BEFORE = 7


def level_sentences(findings: pl.DataFrame, alert: Alert, first: str = "") -> list[str]:
    """`findings` are all days' primary ones, in order. `first` is the day of this gap's last change."""
    measure = declared(alert.metric)
    if (
        alert.kind == "new_gap"
        or isinstance(measure.scorer, OfSample)
        or not (measure.substance and measure.has_level)
    ):
        return []
    series = findings.filter(pl.col(name).eq_missing(getattr(alert, name)) for name in SERIES)
    day, nights = pl.col("day"), series.drop_nulls(["mean", "mean_reference"])
    spans = (
        nights.filter(day >= first, day < alert.since).tail(NIGHTS_BEFORE),
        nights.filter(day >= alert.since, day <= alert.fired),
    )
    if any(span.is_empty() for span in spans):
        return []
    levels = []
    for group, suffix in ((alert.group, ""), (alert.reference, "_reference")):
        mean = (pl.col(f"mean{suffix}") * pl.col(f"n{suffix}")).sum() / pl.col(f"n{suffix}").sum()
        before, after = (span.select(mean).item() for span in spans)
        named = {name: getattr(alert, name) for name in ("metric", "axis", "type", "unit")}
        levels.append(
            Level(
                **named,
                group="the others" if group in (REST, None) else str(group),
                before=before,
                after=after,
            )
        )
    return [went(levels)]
