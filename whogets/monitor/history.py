"""All days together: the rolling window, the history report, and the upkeep that follows a night."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, date, datetime
from typing import Any

import polars as pl

from whogets.analysis.corpus import Analysis
from whogets.analysis.rare_labels import with_stand_ins
from whogets.analysis.results import Results
from whogets.analysis.verdict import ENDED
from whogets.core.hashing import fingerprint
from whogets.core.tables import FINDINGS
from whogets.core.version import __version__
from whogets.engine.loading import corpus_of_days, results_of
from whogets.engine.project import Project
from whogets.engine.store.warehouse import publish
from whogets.expectations import nightly
from whogets.files.writing import read_json, scan, write_json
from whogets.monitor.alerts import alerts_plan
from whogets.monitor.days import Day, audited_days, history_fingerprint
from whogets.monitor.episodes import ended_gaps
from whogets.monitor.incidents import Incidents
from whogets.monitor.releases import RELEASES, releases
from whogets.monitor.replay_report import beside_replay
from whogets.monitor.report import day_outline, history_outline
from whogets.monitor.requoting import requote_reports
from whogets.monitor.retention import expire_old_days
from whogets.monitor.tables import CHANGES, DAYS, SERIES
from whogets.monitor.timeline import Timeline
from whogets.monitor.window import pooled_analysis, total_counts, warnings_of, window_of
from whogets.monitor.window_gaps import note_window
from whogets.report.writing import write_reports
from whogets.sources.ledger import Ledger
from whogets.studies.projects import replay_of

_PLOTTED = (
    "day",
    *SERIES,
    "n",
    "n_reference",
    "estimate",
    "ci_low",
    "ci_high",
    "effect_size",
    "verdict",
    "se",
    "type",
    "unit",
)


def history(project: Project) -> Results:
    replayed = _of_replay(project)
    with project.store.lock("history"), ThreadPoolExecutor(1) as beside:
        days = audited_days(project)
        timeline = Timeline(project, [day.stored for day in days])
        released = releases([day.stored for day in days])
        _mend_alerts(project, days, timeline, released)
        expire_old_days(project)
        warehouse = beside.submit(publish, project.store)  # DuckDB has the core that the report leaves idle
        key, days = history_fingerprint(project), audited_days(project)
        window = window_of(project, days)
        pooled = pooled_analysis(project, window)
        if window and note_window(project.store, window[-1].name, pooled.findings):
            warehouse.result()
            timeline = Timeline(project, [day.stored for day in days])
            _mend_alerts(project, days, timeline, released)
            warehouse = beside.submit(publish, project.store)
            key, days = history_fingerprint(project), audited_days(project)
        results = _results(project, days, window, pooled, timeline)
        results.tables[RELEASES.name] = released
        results.tables[ENDED.name] = ended_gaps(results)
        results = with_stand_ins(results)
        with_text = [day.stored for day in window if day.state != "expired"]
        corpus = corpus_of_days(project, with_text) if with_text else None
        results = beside_replay(results, replayed) if replayed else results
        write_reports(results, project.report_folder("history"), corpus, history_outline(project, timeline))
        warehouse.result()
        noted = project.store.folder / "history.json"
        quoting = requote_reports(project, days, read_json(noted).get("quoting"))
        decided = _show_decisions(project, days, read_json(noted).get("decided", {}))
        write_json(noted, {"fingerprint": key, "quoting": quoting, "decided": decided})
    return results


def _of_replay(project: Project) -> Results | None:
    """The history of its nightly replay. One that has no findings to show still has days to expire."""
    if (replay := replay_of(project)) is None or not replay.root.exists():
        return None
    if replay.study and replay.store.has_results():
        return history(replay)
    expire_old_days(replay)
    return None


def _mend_alerts(project: Project, days: Sequence[Day], timeline: Timeline, released: pl.DataFrame) -> None:
    """A late file, or days audited out of order, can change the alerts of the days after."""
    for day in (day for day in days if day.state == "current"):
        plan = alerts_plan(timeline, day.partition, released)
        if day.records["alerts"].fingerprint == (key := fingerprint(plan.depends_on)):
            continue
        with day.partition.lock:
            if day.partition.published() != day.records:
                continue  # another run has just audited it, and its own history follows
            record = day.partition.commit("alerts", replace(plan.compute(), fingerprint=key))
            results = results_of(day.partition, {**day.records, "alerts": record})
            corpus = corpus_of_days(project, [day.stored])
            write_reports(results, project.report_folder(day.name), corpus, day_outline(project))
            day.partition.publish(only="alerts")


def _show_decisions(project: Project, days: Sequence[Day], shown: dict[str, str]) -> dict[str, str]:
    """Writes again the latest day's report, and that of each alert whose decision is not the one `shown`."""
    rows = [row for row in Incidents(project).rows if row.gap and row.log]
    decided = {str(row.id): fingerprint(row.decision) for row in rows}
    names = {row.report for row in rows if shown.get(str(row.id)) != decided[str(row.id)]}
    for day in days:
        if names and day.state == "current" and (day.name in names or day is days[-1]):
            with day.partition.lock:
                stored = day.partition, day.partition.published()
                folder, corpus = project.report_folder(day.name), corpus_of_days(project, [stored])
                write_reports(results_of(*stored), folder, corpus, day_outline(project))
    return decided


def _results(
    project: Project, days: Sequence[Day], window: Sequence[Day], pooled: Analysis, timeline: Timeline
) -> Results:
    newest = next((day.name for day in reversed(days) if day.counts.read), None)
    age = (project.today() - date.fromisoformat(newest)).days if newest else None
    checks = [nightly.freshness(newest, age, project.config.freshness_days), *pooled.checks]
    if not project.config.study:
        checks.append(nightly.deliveries_read(Ledger.of(project).errors))
    tables = {
        **pooled.tables,
        "days": _days_table(days, timeline),
        "history": timeline.findings.select(_PLOTTED),
        "alerts": timeline.alerts,
        "changes": backfill_changes(days),
    }
    provenance = _provenance(project, window) | pooled.provenance
    checks += warnings_of(window)
    return Results("history", provenance, total_counts(window), checks, pooled.findings, tables)


def _provenance(project: Project, window: Sequence[Day]) -> dict[str, Any]:
    latest = window[-1].records["report"].provenance if window else {}
    span = {"first": window[0].name, "last": window[-1].name, "days": len(window)} if window else None
    return {
        **{key: value for key, value in latest.items() if key != "amplification_note"},
        "whogets": __version__,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "partition": span and f"{span['first']} to {span['last']}",
        "settings": project.settings.model_dump(mode="json"),
        "inputs": [],
        "window": span,
        "study_kind": project.config.kind,
        "false_alerts_per_year": project.config.false_alerts_per_year,
    }


def _days_table(days: Sequence[Day], timeline: Timeline) -> pl.DataFrame:
    gaps = Counter(timeline.findings.filter(pl.col("verdict") == "gap")["day"])
    return DAYS.from_rows(
        {
            "day": day.name,
            "state": day.state,
            "read": day.counts.read,
            "scored": day.counts.scored,
            "gaps": gaps[day.name],
            "blocked": day.blocked,
            "failed_checks": ", ".join(check.name for check in day.checks if not check.passed),
            "lexicon_version": day.records["metric_tables"].lexicon_version,
            "instrument": day.records["metric_tables"].instrument,
        }
        for day in days
    )


def backfill_changes(days: Sequence[Day]) -> pl.DataFrame:
    paths = [
        path
        for day in days
        if day.state == "current"
        for path in day.partition.paths(day.records["changes"].files["changes"])
    ]
    if not paths:
        return CHANGES.empty().with_columns(day=pl.lit(""))
    day = pl.col("day").replace_strict({str(path): path.parent.name for path in paths})
    return scan(paths, path_column="day").with_columns(day).collect()


def window_findings(project: Project) -> pl.DataFrame:
    """As the history last gave them."""
    path = project.report_folder("history") / "results.json"
    return Results.read(path).findings if path.exists() else FINDINGS.empty()
