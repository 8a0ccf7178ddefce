"""Writes again the days' reports that quote more than today's settings allow."""

from collections.abc import Sequence
from dataclasses import replace

from whogets.engine.loading import results_of
from whogets.engine.project import Project
from whogets.monitor.days import Day
from whogets.monitor.report import day_outline
from whogets.monitor.scrubbing import text_remover
from whogets.report.writing import write_reports
from whogets.stages.reporting import quoting


def requote_reports(project: Project, days: Sequence[Day], done: str | None) -> str:
    """`done` is what the last call gave. Their word lists and examples go until a backfill makes new ones."""
    wanted = quoting(project)
    if wanted == done or project.settings.examples == "whole":
        return wanted
    without_text = text_remover(project)
    for day in days:
        with day.partition.lock:
            records = day.partition.published()
            if "metric_tables" not in records or records["report"].quoting == wanted:
                continue
            results = results_of(day.partition, records)
            results.tables = {name: without_text(name, table) for name, table in results.tables.items()}
            results.checks = [  # a check may quote a bad row
                replace(check, detail=check.detail.partition(" The first:")[0]) for check in results.checks
            ]
            results.tables.pop("plain_text", None)  # it named messages by their ids
            write_reports(results, project.report_folder(day.name), None, day_outline(project))
    return wanted
