"""The rolling window: the latest days, pooled."""

import shutil
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from typing import Any

from whogets.analysis.audit import analyse_wording, compare_groups
from whogets.analysis.corpus import Analysis, Corpus
from whogets.analysis.requests import matched_on_requests
from whogets.analysis.wording import WORKINGS
from whogets.core.errors import DamagedError
from whogets.core.hashing import fingerprint
from whogets.core.tables import FINDINGS
from whogets.engine.loading import (
    corpus_of_days,
    found_design,
    measured_alike,
)
from whogets.engine.project import Project
from whogets.engine.store.partition import LOST
from whogets.expectations.runner import Check
from whogets.monitor.days import Day
from whogets.stages import wording

# The window stops growing here: this many messages settle any gap worth knowing.
WINDOW_MESSAGES = 100_000


def window_of(project: Project, days: Sequence[Day]) -> list[Day]:
    """The latest days that some measure of today's was measured alike on."""
    with_messages = [day for day in days if day.counts.read]
    if not with_messages:
        return []
    first = str(date.fromisoformat(with_messages[-1].name) - timedelta(days=project.config.window_days - 1))
    window: list[Day] = []
    for day in reversed(with_messages):
        if day.name < first or sum(one.counts.read for one in window) >= WINDOW_MESSAGES:
            break
        if poolable(project, day):
            window.insert(0, day)
    # A study's own analysis treats its prompts as asked once, so its days are not pooled.
    return window if project.config.kind == "targeting" else window[-1:]


def matched_on_day(corpus: Corpus) -> Corpus:
    """Where both the traffic and the replies vary by day, days pooled without it show a gap that none has."""
    name = "day" if "day" not in corpus.sample.labels.columns else "audited day"
    return corpus.matched_on(corpus.sample.rows["day"].alias(name))


def poolable(project: Project, day: Day) -> bool:
    """It has all of its tables and sources, today's labels, and today's instrument for some measure."""
    if LOST in day.records or day.missing_sources:
        return False
    labels = set(project.settings.label_columns) - set(project.settings.value_columns)
    held = set(day.records["metric_tables"].labels)
    return labels <= held and bool(measured_alike(project, day.records))


def total_counts(days: Sequence[Day]) -> dict[str, Any]:
    totals = {key: sum(getattr(day.counts, key) for day in days) for key in ("read", "scored", "truncated")}
    excluded = sum((Counter(day.counts.excluded) for day in days), Counter[str]())
    return totals | {"excluded": dict(sorted(excluded.items())), "parsed": 0}


def warnings_of(days: Sequence[Day]) -> list[Check]:
    """A confounded or lopsided sample must not look cleaner pooled than it did day by day."""
    latest = {
        check.name: replace(check, detail=f"On {day.name}: {check.detail}")
        for day in days
        for check in day.checks
        if not check.passed and check.name in ("material_mix", "exclusion_rates", "plain_text")
    }
    return list(latest.values())


def _wording(project: Project, window: Sequence[Day], corpus: Corpus) -> Analysis:
    """The stage `wording`, of these days together. The caller holds the history's lock."""
    partition, stage = project.store.window, wording.WORDING
    days = [
        (day.name, day.records["messages"].files, [*map(own.instruments.get, wording.INSTRUMENTS)])
        for day in window
        for own in [day.records["metric_tables"]]
    ]
    settings = map(project.fingerprint_of, stage.settings)
    key = fingerprint(stage.version, wording.depends_on(project), *settings, days)
    with suppress(DamagedError):
        if (record := partition.record(stage.name)) and record.fingerprint == key:
            return Analysis(FINDINGS.empty(), partition.read_tables(record), record.checks, record.provenance)
    found = analyse_wording(corpus)
    discard_window(project)
    partition.commit(stage.name, replace(wording.stored(partition, found), fingerprint=key))
    return found


def discard_window(project: Project) -> None:
    if project.store.window.folder.exists():
        shutil.rmtree(project.store.window.folder)


def pooled_analysis(project: Project, window: Sequence[Day]) -> Analysis:
    if not window:
        return Analysis()
    current = project.instruments.keys() <= measured_alike(project, window[0].records)
    if len(window) > 1 or (not current and project.config.kind == "targeting"):
        corpus = corpus_of_days(project, [day.stored for day in window], pooled=True)
        matched = matched_on_requests(matched_on_day(corpus))
        pooled = compare_groups(matched.changed(wording=_wording(project, window, matched)))
        pooled.provenance |= found_design(project, corpus)
        return pooled
    partition, records = window[0].stored
    own = [records[stage] for stage in ("metric_tables", "wording") if stage in records]
    tables = {name: table for record in own for name, table in partition.read_tables(record).items()}
    tables = {name: table for name, table in tables.items() if name not in WORKINGS}
    checks = [check for record in own for check in record.checks if check.name != "comparisons_tested"]
    return Analysis(FINDINGS.filled(tables.pop("findings")), tables, checks, own[0].provenance)
