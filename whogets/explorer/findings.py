"""The views of what was found: the first page, a day's or the window's findings, and the history."""

import re

import polars as pl
from starlette.responses import HTMLResponse, Response

from whogets.analysis.results import Results
from whogets.core.errors import InputError
from whogets.core.tables import Finding, Gap, typed
from whogets.engine.behind import TWO_SIDED
from whogets.engine.browsing import published_days
from whogets.explorer.alerts import courses
from whogets.explorer.visit import Visit
from whogets.monitor.report import plot, ranked, rolling_window
from whogets.report.naming import finding_name
from whogets.report.ranking import stories
from whogets.report.rows import frame_of
from whogets.report.story import Story

FINDINGS_A_PAGE, PLOTS_A_PAGE = 100, 12


def overview(visit: Visit) -> Response:
    project, results = visit.project, visit.results()
    return visit.page(
        "overview.html",
        results=results,
        lacking=project.store.lacking(),
        courses=courses(visit),
        told=_told(results),
        plots=[(one, plot(results, one)) for one in _series(results)[:4]] if results else [],
    )


def findings(visit: Visit) -> Response:
    day = visit.day("day")
    if not (results := visit.results(day)):
        raise InputError(f"There are no findings for {day or 'this project'} yet. `whogets run` makes them.")
    rows = results.findings.filter(pl.col("kind").is_in(TWO_SIDED))
    choices = {name: rows[name].unique().sort().to_list() for name in ("verdict", "family", "axis", "group")}
    for name in choices.keys() & visit.query.keys():
        rows = rows.filter(pl.col(name) == visit.query[name])
    order = [pl.col("verdict") == "gap", pl.col("family") == "primary", pl.col("effect_size").abs()]
    found = typed(Finding, rows.sort(order, descending=True, nulls_last=True, maintain_order=True))
    if words := visit.query.get("text", "").casefold().split():
        found = [
            row
            for row in found
            if all(one in f"{finding_name(row)} {row.metric}".casefold() for one in words)
        ]
    start = (visit.number("page") - 1) * FINDINGS_A_PAGE
    return visit.page(
        "findings.html",
        results=results,
        day=day,
        days=[partition.day for partition, _ in published_days(visit.project)],
        told=[] if visit.query.keys() - {"day"} else _told(results),
        choices=choices,
        rows=found[start : start + FINDINGS_A_PAGE],
        pages=-(-len(found) // FINDINGS_A_PAGE),
    )


def history(visit: Visit) -> Response:
    if not (results := visit.results()) or results.kind != "history":
        raise InputError("There is no history. A nightly project gets one with each `whogets run`.")
    series, start = _series(results), (visit.number("page") - 1) * PLOTS_A_PAGE
    return visit.page(
        "days.html",
        plots=[(one, plot(results, one)) for one in series[start : start + PLOTS_A_PAGE]],
        pages=-(-len(series) // PLOTS_A_PAGE),
        days=results.tables["days"].reverse().to_dicts(),
    )


def report(visit: Visit) -> Response:
    """It brings its own policy for its style and script."""
    day = visit.request.path_params["day"]
    path = visit.project.report_folder(day) / "report.html"
    if not re.fullmatch(r"history|\d{4}-\d\d-\d\d", day) or not path.exists():
        raise InputError("There is no such report. If its day is being audited, try again.")
    return HTMLResponse(path.read_bytes(), headers={"Content-Security-Policy": "frame-ancestors 'none'"})


def _series(results: Results) -> list[Gap]:
    nights = frame_of(results, "history")
    return ranked(results) if len(nights) and nights["ci_low"].count() else []


def _told(results: Results | None) -> list[Story]:
    """The gaps that the report tells. Other kinds of study tell theirs in their own way."""
    if results and results.kind == "history":
        results = rolling_window(results)
    if not results or results.kind != "targeting" or results.blocked:
        return []
    return stories(results)
