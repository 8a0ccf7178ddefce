"""The history report, and the part of a day's report that looks beyond the day."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta

import polars as pl

from whogets.analysis.corpus import Corpus
from whogets.analysis.results import Results
from whogets.measures.catalogue import wording
from whogets.nightly.tables import SERIES
from whogets.report import headline as headlines
from whogets.report import plots
from whogets.report.blocks import (
    Block,
    Bullets,
    Callout,
    Code,
    Details,
    Heading,
    Paragraph,
    Section,
    SideBySide,
    Table,
)
from whogets.report.naming import counted, finding_name
from whogets.report.outline import Outline
from whogets.report.sections import audit as targeting
from whogets.stages.project import Project

PLOTS_SHOWN, DAYS_PLOTTED, ALERTS_SHOWN = 8, 120, 3


def _of_window(results: Results) -> Results:
    """The rolling window, as an audit of the project's own kind. The history shows the checks, once."""
    return replace(results, kind=results.provenance["study_kind"], checks=[], counts={})


def _tested(results: Results) -> bool:
    return bool(results.findings.filter(pl.col("family") == "primary")["p"].count())


def history_outline(project: Project) -> Outline:
    return Outline("Who gets what, over time", lambda results: _opening(results, project.outline), sections)


def day_outline(project: Project) -> Outline:
    return replace(project.outline, preface=_day_sections)


def _opening(results: Results, window_outline: Outline) -> list[Block]:
    window = results.provenance["window"]
    blocks: list[Block]
    if window and _tested(results):
        pooled = f"{counted(results.counts['scored'], 'message')} from {counted(window['days'], 'day')}"
        blocks = [*headlines.headline(_of_window(results), window_outline)]
        blocks.insert(
            1, Paragraph(f"This is the rolling window: {pooled}, {results.provenance['partition']}.")
        )
    else:
        why = (
            "The latest days hold too few messages."
            if window
            else "No day is audited with the current lexicons."
        )
        blocks = [Callout("blocked", "No result yet.", f"{why} That does not clear the model.")]
    alerts = results.tables["alerts"].tail(ALERTS_SHOWN).reverse()
    if len(alerts):
        blocks += [
            Heading("Latest alerts"),
            Bullets([f"{day}: {text}" for day, text in alerts.select("fired", "message").rows()]),
        ]
    return blocks


def sections(results: Results, corpus: Corpus | None) -> list[Section]:
    parts = [Section("Gaps over time", list(_over_time(results))), Section("Alerts", list(_alerts(results)))]
    if len(results.tables["changes"]):
        parts.append(Section("What the last backfill changed", [_changes(results.tables["changes"])]))
    parts.append(Section("Days", list(_days(results.tables["days"]))))
    if results.provenance["study_kind"] == "targeting" and _tested(results):
        window = _of_window(results)
        parts += targeting.sections(window)
    return parts


def _day_sections(results: Results) -> list[Section]:
    messages = results.tables["alerts"]["message"].to_list() if len(results.tables["alerts"]) else []
    history = Paragraph(
        ["Each gap over time, and the rolling window, are in ", Code("reports/history/report.html"), "."],
        quiet=True,
    )
    return [
        Section(
            "Alerts", [Bullets(messages) if messages else Paragraph("No alert fired on this day."), history]
        )
    ]


def _over_time(results: Results) -> Iterator[Block]:
    nights, days = results.tables["history"], results.tables["days"]
    nights = nights.filter(pl.col("ci_low").is_not_null())
    if nights.is_empty():
        yield Paragraph("No single day has enough messages for an interval. The rolling window pools them.")
        return
    last = date.fromisoformat(days["day"][-1])
    span = min((last - date.fromisoformat(days["day"][0])).days + 1, DAYS_PLOTTED)
    calendar = pl.DataFrame({"day": [str(last - timedelta(days=back)) for back in reversed(range(span))]})
    ranked = _ranked(results, nights)
    yield Paragraph(
        "Each day's gap, group minus reference, with its 95% interval: alerted gaps first, then the largest. "
        "One day in twenty falls outside its interval by chance, "
        "so act on alerts and on the window, not on a day."
    )
    yield SideBySide(
        [_plot(results, nights, calendar, series) for series in ranked.head(PLOTS_SHOWN).to_dicts()]
    )
    if len(ranked) > PLOTS_SHOWN:
        rest = [
            _plot(results, nights, calendar, series)
            for series in ranked.slice(PLOTS_SHOWN, 3 * PLOTS_SHOWN).to_dicts()
        ]
        yield Details(f"{len(rest)} more", [SideBySide(rest)])
    if len(ranked) > 4 * PLOTS_SHOWN:
        yield Paragraph(
            ["All ", str(len(ranked)), " are in table ", Code("history"), " of results.json."], quiet=True
        )


def _ranked(results: Results, nights: pl.DataFrame) -> pl.DataFrame:
    alerted = results.tables["alerts"].select(SERIES).unique().with_columns(alerted=True)
    window = results.findings.filter(pl.col("family") == "primary").select(
        *SERIES, gap=pl.col("verdict") == "gap"
    )
    return (
        nights.group_by(SERIES)
        .agg(size=pl.col("effect_size").mean().abs())
        .join(alerted, on=SERIES, how="left", nulls_equal=True)
        .join(window, on=SERIES, how="left", nulls_equal=True)
        .sort("alerted", "gap", "size", *SERIES, descending=True, nulls_last=True)
    )


def _plot(results: Results, nights: pl.DataFrame, calendar: pl.DataFrame, series: dict[str, str]) -> Block:
    same = [pl.col(key).eq_missing(series[key]) for key in SERIES]
    line = calendar.join(nights.filter(same), on="day", how="left", maintain_order="left")
    names, alerts = calendar["day"].to_list(), results.tables["alerts"]
    ours = alerts.filter(pl.all_horizontal(same) | (pl.col("kind") == "instrument_changed"))
    events = [
        (names.index(day), kind.replace("_", " "))
        for day, kind in ours.select("fired", "kind").rows()
        if day in names
    ]
    return plots.lines(
        names,
        [plots.Line("", *(line[column].to_list() for column in ("estimate", "ci_low", "ci_high")))],
        y_label=f"Gap {wording(series['metric']).unit}".strip(),
        title=finding_name(series),
        events=events,
    )


def _alerts(results: Results) -> Iterator[Block]:
    alerts = results.tables["alerts"].reverse()
    yield (
        Table(["Day", "Alert"], alerts.select("fired", "message").rows())
        if len(alerts)
        else Paragraph("None so far.")
    )
    rate = results.provenance["false_alerts_per_year"]
    yield Paragraph(
        f"With no real change, the chance of any false alert in a year is at most {rate:.0%}, "
        "over all metrics "
        "together. Days too small to test give the alerts no evidence.",
        quiet=True,
    )


def _changes(changes: pl.DataFrame) -> Table:
    flipped = pl.col("verdict_before").ne_missing(pl.col("verdict_after"))
    rows = changes.sort(flipped, "day", descending=True, maintain_order=True).iter_rows(named=True)
    keys = ("verdict_before", "verdict_after", "estimate_before", "estimate_after")
    return Table(
        ["Day", "Finding", "Verdict before", "Verdict after", "Gap before", "Gap after"],
        [[row["day"], finding_name(row), *(row[key] for key in keys)] for row in rows],
        limit=40,
    )


def _days(days: pl.DataFrame) -> Iterator[Block]:
    if expired := (days["state"] == "expired").sum():
        yield Paragraph(
            f"The retention setting removed the text of {counted(int(expired), 'day')}. "
            "Their metrics are kept, "
            "but they can no longer be backfilled."
        )
    columns = ["day", "state", "read", "scored", "gaps", "failed_checks", "lexicon_version"]
    yield Table(
        [name.replace("_", " ").capitalize() for name in columns],
        days.reverse().select(columns).rows(),
        limit=31,
    )
