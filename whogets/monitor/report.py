"""The history report, and the part of a day's report that looks beyond the day."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import partial

import polars as pl

from whogets.analysis.drift import Alert
from whogets.analysis.results import Results
from whogets.analysis.verdict import ENDED
from whogets.core.tables import Finding, Gap, typed
from whogets.engine.project import Project
from whogets.monitor import triage
from whogets.monitor.episodes import day_link, episodes, is_series
from whogets.monitor.incidents import Incident, Incidents
from whogets.monitor.releases import Release
from whogets.monitor.replay_report import REPLAYED
from whogets.monitor.tables import OPEN_ALERTS
from whogets.monitor.timeline import Timeline
from whogets.report import plots
from whogets.report.blocks import Figure, Inline, Link, Strong, Text
from whogets.report.naming import capitalised, finding_name, voice
from whogets.report.outline import Outline
from whogets.report.recommendations import Advice
from whogets.report.rows import (
    KEY,
    described,
    frame_of,
    grouped,
    is_better_off,
    key,
    once,
    primary,
    rows_of,
    setting,
    turned,
)
from whogets.report.sections.audit import STORIES_SHOWN
from whogets.report.templating import Template

DAYS_PLOTTED = 120


@dataclass(kw_only=True)
class _Changed(Finding):
    day: str
    verdict_before: str | None
    verdict_after: str | None
    estimate_before: float | None
    estimate_after: float | None


@once
def rolling_window(results: Results) -> Results:
    """As an audit of the project's own kind."""
    return replace(results, kind=results.provenance["study_kind"])


def is_tested(results: Results) -> bool:
    return bool(primary(results)["p"].count())


def alerts_of(results: Results) -> list[Alert]:
    return typed(Alert, frame_of(results, "alerts"))


def history_outline(project: Project, timeline: Timeline | None = None) -> Outline:
    """With a `timeline`, the alerts are as the night that is under way will leave them."""
    own, alerts = project.outline, triage.alerts(project, timeline)
    helpers = (rolling_window, is_tested, alerts_of, episodes, day_link, ranked, plot, backfilled)
    return Outline(
        "Who gets what, over time",
        Template("history.html", *helpers, of_window=own.template, replayed=REPLAYED, triaged=alerts),
        lambda results: _advice(results, own),
        lambda results: own.illustrated(rolling_window(results)) if is_tested(results) else [],
        alerts=lambda results: [_decision(row) for row in alerts if row.stands],
    )


def day_outline(project: Project) -> Outline:
    own = project.outline
    if not (project.config.by or project.config.study):  # its replay's report has the advice
        own = replace(own, template=REPLAYED, advice=lambda results: [])
    template = Template("day.html", alerts_of, of_day=own.template)
    way_back = Link("All days", folder="../history")
    # Examples cost half of a day's report, and the history has them for the lesser findings.
    own = replace(own, most_illustrated=STORIES_SHOWN)
    return replace(own, template=template, way_back=way_back, alerts=partial(_open_on_day, project))


def audit_outline(project: Project) -> Outline:
    def decided(results: Results) -> list[Text]:
        return [_decision(row) for row in triage.of_new_audit(project) if row.gap and row.log]

    return replace(project.outline, alerts=decided)


def _decision(row: Incident) -> Text:
    return [Strong(f"Alert {row.id}"), f", {row.name}: {row.decision}."]


def _open_on_day(project: Project, results: Results) -> list[Text]:
    """The alerts that were open when the day ended, each with what has been decided about it by now."""
    alerts = [*alerts_of(results), *typed(Alert, frame_of(results, OPEN_ALERTS.name))]
    alerts = [alert for alert in alerts if alert.metric and alert.side]
    rows, lines = Incidents(project).rows if alerts else [], list[Text]()
    for alert in alerts:
        row = triage.alert_on(rows, alert)
        decision = replace(row, stands=True).decision if row and row.log else "open"
        told: list[Inline] = [day_link(alert.fired), f": {alert.message}"]
        if (
            alert.kind == "new_gap" and alert.fired == results.provenance["partition"]
        ):  # its own section has the rest
            told = [
                Link("New on this day", "Alerts"),
                f": {finding_name(alert)}, since about ",
                day_link(alert.since),
                ".",
            ]
        lines.append([*told, " ", Strong(f"{capitalised(decision)}.")])
    return lines


def _advice(results: Results, window_outline: Outline) -> list[Advice]:
    """A gap that has eased is still in the window, with all that came with it, and needs no second cure."""
    ended = set(map(key, rows_of(Gap, results, ENDED.name)))
    told = [one for one in episodes(results) if one.has_eased or key(one.series) not in ended]
    eased = [one.series.axis for one in told if one.has_eased]
    standing = {key(one.series) for one in told if not one.has_eased}
    kept = [row.axis not in eased or key(row) in standing for row in typed(Gap, results.findings)]
    window = replace(
        rolling_window(results), findings=results.findings.filter(pl.Series(kept, dtype=pl.Boolean))
    )
    steps = [step for one in told for step in one.advice(results.tables["days"]["day"][-1])]
    own = [same[0] for same in grouped(steps, "action")[:2]]
    return [*own, *(window_outline.advice(window) if is_tested(window) else [])]


def ranked(results: Results) -> list[Gap]:
    """The series that have an interval: alerted gaps first, then the largest."""
    alerted = results.tables["alerts"].select(KEY).unique().with_columns(alerted=True)
    window = results.findings.filter(family="primary").select(*KEY, gap=pl.col("verdict") == "gap")
    series = (
        results.tables["history"]
        .filter(pl.col("ci_low").is_not_null())
        .group_by(KEY)
        .agg(size=pl.col("effect_size").mean().abs())
        .join(alerted, on=KEY, how="left", nulls_equal=True)
        .join(window, on=KEY, how="left", nulls_equal=True)
        .sort("alerted", "gap", "size", *KEY, descending=True, nulls_last=True)
    )
    return typed(Gap, series)


def plot(results: Results, series: Gap) -> Figure:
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
    factor = 100 if said.is_share else 1
    gaps, low, high = ((line[end] * factor).to_list() for end in ("estimate", "ci_low", "ci_high"))
    if is_better_off(series, float(line["estimate"].sum()), setting(results, "measures", [])):
        series, (gaps, high, low) = (
            turned(series),
            ([one and -one for one in own] for own in (gaps, low, high)),
        )
    return plots.over_time(
        calendar,
        plots.Line(gaps, low, high),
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
    measures = (None, series.metric, series.metric.partition(":")[0])
    for alert in alerts_of(results):
        if alert.kind == "instrument_changed" and alert.metric in measures:
            marks[alert.fired]["instrument changed"] = None
        elif key(alert) == key(series):
            marks[alert.fired]["alert"] = None
    return marks


def backfilled(results: Results) -> list[_Changed]:
    flipped = pl.col("verdict_before").ne_missing(pl.col("verdict_after"))
    changes = results.tables["changes"].sort(flipped, "day", descending=True, maintain_order=True)
    return typed(_Changed, described(changes, results))
