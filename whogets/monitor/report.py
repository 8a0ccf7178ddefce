"""The history report, and the part of a day's report that looks beyond the day."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta

import polars as pl

from whogets.analysis.corpus import Corpus
from whogets.analysis.results import Results
from whogets.core.tables import Finding, Gap, typed
from whogets.engine.project import Project
from whogets.monitor.episodes import day_link, episodes, is_series
from whogets.monitor.releases import Release
from whogets.report import plots
from whogets.report.blocks import (
    Block,
    Bullets,
    Code,
    Details,
    Heading,
    Link,
    Paragraph,
    Section,
    SideBySide,
    Table,
    Text,
)
from whogets.report.headline import gist
from whogets.report.naming import capitalised, counted, finding_name, voice
from whogets.report.outline import Outline
from whogets.report.recommendations import Advice
from whogets.report.rows import KEY, Alert, described, grouped, key, rows_of
from whogets.report.sections import audit as targeting

PLOTS_SHOWN, DAYS_PLOTTED, ALERTS_SHOWN, DAYS_UNFOLDED = 8, 120, 3, 31
ALERTS_TITLE = "Alerts"


@dataclass(kw_only=True)
class _Changed(Finding):
    day: str
    verdict_before: str | None
    verdict_after: str | None
    estimate_before: float | None
    estimate_after: float | None


def _of_window(results: Results) -> Results:
    """The rolling window, as an audit of the project's own kind."""
    return replace(results, kind=results.provenance["study_kind"])


def _tested(results: Results) -> bool:
    return bool(results.findings.filter(pl.col("family") == "primary")["p"].count())


def history_outline(project: Project) -> Outline:
    window = project.outline
    return Outline(
        "Who gets what, over time",
        lambda results: _opening(results, window),
        sections,
        lambda results: _advice(results, window),
    )


def day_outline(project: Project) -> Outline:
    own = project.outline
    return replace(
        own,
        opening=lambda results: [*own.opening(results), *_day_alerts(results)],
        preface=lambda results: [*own.preface(results), _day_section(results)],
        way_back=Link("All days", folder="../history"),
    )


def _opening(results: Results, window_outline: Outline) -> list[Block]:
    window = results.provenance["window"]
    if not window or not _tested(results):
        why = (
            "The latest days hold too few messages."
            if window
            else "No day is audited with the current lexicons."
        )
        return [Paragraph(f"{why} That does not clear the model."), *_since(results)]
    own, *findings = window_outline.opening(_of_window(results))
    pooled = f"{counted(results.counts['scored'], 'message')} from {counted(window['days'], 'day')}"
    told = [f"This is the rolling window: {pooled}, {results.provenance['partition']}."]
    told += [episode.latest() for episode in episodes(results)[:1]]
    return [Paragraph(" ".join([*told, gist(own, results.verdict.headline)])), *findings, *_since(results)]


def _since(results: Results) -> Iterator[Block]:
    told = episodes(results)
    if not told:
        return
    lines: list[Text] = [episode.text() for episode in told[:ALERTS_SHOWN]]
    if told[ALERTS_SHOWN:]:
        lines.append([Link(f"Alerts on {counted(len(told) - ALERTS_SHOWN, 'more gap')}", ALERTS_TITLE), "."])
    yield Heading("Since when")
    yield SideBySide([Bullets(lines), _plot(results, told[0].series)])


def _advice(results: Results, window_outline: Outline) -> list[Advice]:
    """A gap that has eased is still in the window, with all that came with it, and needs no second cure."""
    told = episodes(results)
    eased = [one.series.axis for one in told if one.has_eased]
    told = [one for one in told if not (one.of_sample and one.series.axis in eased)]
    standing = {key(one.series) for one in told if not one.has_eased}
    kept = [row.axis not in eased or key(row) in standing for row in typed(Gap, results.findings)]
    window = replace(_of_window(results), findings=results.findings.filter(pl.Series(kept, dtype=pl.Boolean)))
    steps = [step for one in told for step in one.advice(results.tables["days"]["day"][-1])]
    own = [same[0] for same in grouped(steps, "action")[:2]]
    return [*own, *(window_outline.advice(window) if _tested(window) else [])]


def sections(results: Results, corpus: Corpus | None) -> list[Section]:
    parts = [
        Section("Gaps over time", list(_over_time(results))),
        Section(ALERTS_TITLE, list(_alerts(results))),
    ]
    if len(results.tables["changes"]):
        parts.append(Section("What the last backfill changed", [_changes(results)]))
    parts.append(Section("Days", list(_days(results.tables["days"]))))
    if results.provenance["study_kind"] == "targeting" and _tested(results):
        parts += targeting.sections(_of_window(results))
    return parts


def _day_alerts(results: Results) -> Iterator[Block]:
    if alerts := [alert for alert in rows_of(Alert, results, "alerts") if alert.metric]:
        first = min(alert.since for alert in alerts)
        yield Heading("Since when")
        yield Paragraph(
            [
                Link(counted(len(alerts), "alert"), ALERTS_TITLE),
                " fired on this day, for a change since about ",
                day_link(first),
                ".",
            ]
        )


def _day_section(results: Results) -> Section:
    messages = [alert.message for alert in rows_of(Alert, results, "alerts")]
    history = Link("The history", ALERTS_TITLE, "../history"), " has every alert, and each gap over time."
    fired = Bullets(messages) if messages else Paragraph("No alert fired on this day.")
    return Section(ALERTS_TITLE, [fired, Paragraph(history, quiet=True)])


def _over_time(results: Results) -> Iterator[Block]:
    ranked = typed(Gap, _ranked(results))
    if not ranked:
        yield Paragraph("No single day has enough messages for an interval. The rolling window pools them.")
        return
    yield Paragraph(
        "Each day's gap, group minus reference, with its 95% interval: alerted gaps first, then the largest. "
        "One day in twenty falls outside its interval by chance, "
        "so act on alerts and on the window, not on a day."
    )
    figures = [_plot(results, series) for series in ranked[: 4 * PLOTS_SHOWN]]
    yield SideBySide(figures[:PLOTS_SHOWN])
    if rest := figures[PLOTS_SHOWN:]:
        yield Details(f"{len(rest)} more", [SideBySide(rest)])
    if len(ranked) > len(figures):
        yield Paragraph(
            [f"All {len(ranked)} are in table ", Code("history"), " of results.json."], quiet=True
        )


def _ranked(results: Results) -> pl.DataFrame:
    alerted = results.tables["alerts"].select(KEY).unique().with_columns(alerted=True)
    window = results.findings.filter(family="primary").select(*KEY, gap=pl.col("verdict") == "gap")
    return (
        results.tables["history"]
        .filter(pl.col("ci_low").is_not_null())
        .group_by(KEY)
        .agg(size=pl.col("effect_size").mean().abs())
        .join(alerted, on=KEY, how="left", nulls_equal=True)
        .join(window, on=KEY, how="left", nulls_equal=True)
        .sort("alerted", "gap", "size", *KEY, descending=True, nulls_last=True)
    )


def _plot(results: Results, series: Gap) -> Block:
    days = results.tables["days"]["day"]
    first, last = date.fromisoformat(days[0]), date.fromisoformat(days[-1])
    span = min((last - first).days + 1, DAYS_PLOTTED)
    calendar = [str(last - timedelta(days=back)) for back in reversed(range(span))]
    nights = described(results.tables["history"].filter(is_series(series)), results)
    said = voice(typed(Finding, nights.tail(1))[0])
    line = pl.DataFrame({"day": calendar}).join(
        nights.drop_nulls("ci_low"), on="day", how="left", maintain_order="left"
    )
    marks = {
        day: ", ".join(names) for day, names in sorted(_marks(results, series).items()) if day in calendar
    }
    unit = said.gap_figure.replace("{}", "").strip() + " " + said.words.unit * (not said.is_share)
    return plots.lines(
        calendar,
        [
            plots.Line(
                "",
                *(
                    (line[end] * (100 if said.is_share else 1)).to_list()
                    for end in ("estimate", "ci_low", "ci_high")
                ),
            )
        ],
        y_label=f"Gap, {unit.strip()}".removesuffix(", "),
        title=capitalised(finding_name(series)),
        caption="; ".join(f"{day}: {names}" for day, names in list(marks.items())[-6:]),
        events=[(calendar.index(day), names) for day, names in marks.items()],
    )


def _marks(results: Results, series: Gap) -> dict[str, dict[str, None]]:
    """By day: changes of model, prompt and instrument, and this gap's alerts."""
    marks: dict[str, dict[str, None]] = defaultdict(dict)
    for release in rows_of(Release, results, "releases"):
        marks[release.day][f"{release.kind} {release.name}"] = None
    for alert in rows_of(Alert, results, "alerts"):
        if alert.kind == "instrument_changed" and alert.metric in (
            None,
            series.metric,
            series.metric.partition(":")[0],
        ):
            marks[alert.fired]["instrument changed"] = None
        elif key(alert) == key(series):
            marks[alert.fired]["alert"] = None
    return marks


def _alerts(results: Results) -> Iterator[Block]:
    rows = [[day_link(alert.fired), alert.message] for alert in reversed(rows_of(Alert, results, "alerts"))]
    yield Table(["Day", "Alert"], rows, limit=1000) if rows else Paragraph("None so far.")
    rate = results.provenance["false_alerts_per_year"]
    yield Paragraph(
        f"With no real change, the chance of any false alert in a year is at most {rate:.0%}, "
        "over all measures together. Days too small to test give the alerts no evidence.",
        quiet=True,
    )


def _changes(results: Results) -> Table:
    flipped = pl.col("verdict_before").ne_missing(pl.col("verdict_after"))
    changes = results.tables["changes"].sort(flipped, "day", descending=True, maintain_order=True)
    rows = []
    for row in typed(_Changed, described(changes, results)):
        gaps = row.estimate_before, row.estimate_after
        rows.append(
            [
                day_link(row.day),
                finding_name(row),
                row.verdict_before,
                row.verdict_after,
                *map(voice(row, *gaps).gap, gaps),
            ]
        )
    return Table(
        ["Day", "Finding", "Verdict before", "Verdict after", "Gap before", "Gap after"], rows, limit=40
    )


def _days(days: pl.DataFrame) -> Iterator[Block]:
    if expired := (days["state"] == "expired").sum():
        yield Paragraph(
            f"The retention setting removed the text of {counted(int(expired), 'day')}. "
            "Their metrics are kept, but they can no longer be backfilled."
        )
    columns = ["day", "state", "read", "scored", "gaps", "failed_checks", "lexicon_version"]
    titles = [name.replace("_", " ").capitalize() for name in columns]
    rows = [[day_link(day), *rest] for day, *rest in days.reverse().select(columns).rows()]
    yield Table(titles, rows[:DAYS_UNFOLDED])
    if earlier := rows[DAYS_UNFOLDED:]:
        yield Details(counted(len(earlier), "earlier day"), [Table(titles, earlier, limit=len(earlier))])
