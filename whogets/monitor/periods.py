"""A period of a nightly project as one audit, written PROJECT@FIRST..LAST."""

import re
from datetime import date
from pathlib import Path

from whogets.analysis.comparison import read_results
from whogets.analysis.rare_labels import with_stand_ins
from whogets.analysis.results import Results
from whogets.core.errors import InputError
from whogets.files.reports import check_results
from whogets.monitor.days import audited_days
from whogets.monitor.window import poolable, pooled_analysis, total_counts, warnings_of
from whogets.studies.projects import open_project

_PERIOD = re.compile(r"(?P<project>.*)@(?P<first>[^@./]*)(?:\.\.(?P<last>[^@./]*))?")


def results_at(place: str) -> Results:
    """Of a period, or else of an audit's folder or results.json."""
    period = _PERIOD.fullmatch(place)
    if Path(place).exists() or not period:
        check_results(Path(place))
        return read_results(Path(place))
    try:
        first = str(date.fromisoformat(period["first"]) if period["first"] else date.min)
        named_last = period["first"] if period["last"] is None else period["last"]
        last = str(date.fromisoformat(named_last) if named_last else date.max)
    except ValueError:
        raise InputError(
            f"Cannot read the period in {place}. Write it as in P@2026-12-01..2026-12-11."
        ) from None
    if last < first:
        raise InputError(f"The period in {place} ends before it begins. Put the earlier day first.")
    project = open_project(Path(period["project"]).expanduser())
    if not project.nightly:
        raise InputError(f"{project.root} holds one audit, which has no periods. Name the folder alone.")
    if lacking := project.store.lacking(first, last):
        raise InputError(f"In {place}: {lacking[0]} Choose a period without it.")
    audited = [day for day in audited_days(project) if day.counts.read]
    days = [day for day in audited if first <= day.name <= last]
    if not days:
        held = f"Its days run from {audited[0].name} to {audited[-1].name}." if audited else "Run it first."
        raise InputError(f"{place} holds no audited day. {held}")
    if stale := [day.name for day in days if day.state == "stale" or not poolable(project, day)]:
        raise InputError(
            f"In {place}, {', '.join(stale[:3])} was measured otherwise than the project now measures. "
            "Run `whogets backfill`, or choose a period without it."
        )
    if len(days) > 1 and project.config.kind != "targeting":
        raise InputError(
            f"The days of a {project.config.kind} study are not pooled. Name one day: P@{days[-1].name}"
        )
    pooled = pooled_analysis(project, days)
    span = {"first": days[0].name, "last": days[-1].name, "days": len(days)}
    provenance = days[-1].records["report"].provenance | pooled.provenance
    provenance |= {"window": span, "partition": f"{span['first']} to {span['last']}", "inputs": []}
    provenance["settings"] = project.settings.model_dump(mode="json")  # a measure's `better` may be newer
    checks = [*pooled.checks, *warnings_of(days)]
    return with_stand_ins(
        Results(project.config.kind, provenance, total_counts(days), checks, pooled.findings, pooled.tables)
    )
