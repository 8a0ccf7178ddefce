"""The view of single messages: all of them, or those behind a finding, with their head counts."""

from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import polars as pl
from starlette.responses import Response, StreamingResponse

from whogets.analysis.telling import PHRASES
from whogets.analysis.verdict import ENDED, Ended
from whogets.core.errors import InputError
from whogets.core.tables import FINDINGS, Gap
from whogets.core.validation import did_you_mean
from whogets.engine.affected import findings_of, head_count, listed, phrases_of, window_days
from whogets.engine.behind import TWO_SIDED, Behind, on_each_day, weighted_mean
from whogets.engine.browsing import FIRST_DAY, LAST_DAY, Browser, Filters, published_days
from whogets.engine.export import csv_bytes
from whogets.engine.tables import GROUPS
from whogets.explorer.cards import Cards
from whogets.explorer.visit import Visit
from whogets.measures.outcomes import CONVERSATIONS
from whogets.monitor import triage
from whogets.monitor.episodes import is_series
from whogets.report.naming import label_name
from whogets.report.rows import KEY, frame_of, key, rows_of
from whogets.report.story import Story
from whogets.sql import literal
from whogets.stats.design import REST

MESSAGES_A_PAGE = 20
IS = "is."  # begins the name of a filter on one axis


@dataclass
class Selection:
    browser: Browser
    filters: Filters
    rows: pl.DataFrame  # all, on both sides of a finding
    listed: pl.DataFrame
    behind: Behind | None = None

    @property
    def unit(self) -> str | None:
        return self.behind.finding.unit if self.behind else None

    def count(self, rows: pl.DataFrame) -> str:
        return head_count(self.browser, rows, self.unit)


class Tally(NamedTuple):
    """One side of a finding."""

    name: str
    affected: str  # head counts in words
    counted: str
    share: float | None
    mean: float | None


def messages(visit: Visit) -> Response:
    """The template gets figures and no rows: it stays in memory until the garbage collector comes."""
    chosen = _selection(visit)
    browser, behind, rows = chosen.browser, chosen.behind, chosen.listed
    order, end = [pl.col("place")], visit.number("page") * MESSAGES_A_PAGE
    if behind and "order" in visit.query:
        order.insert(0, (pl.col("value") - pl.col("reference_mean")) * (-1 if behind.gets_more else 1))
    shown = rows.bottom_k(min(end, len(rows)), by=order).sort(order, nulls_last=True)
    with closing(browser.database):
        return visit.page(
            "messages.html",
            browser=browser,
            behind=behind,
            filters=chosen.filters,
            listed=chosen.count(rows),
            cards=Cards(browser, behind, chosen.filters).of(shown.slice(end - MESSAGES_A_PAGE), chosen.rows),
            pages=-(-len(rows) // MESSAGES_A_PAGE),
            groups=_groups(browser),
            **(_of_finding(visit, chosen, behind) if behind else {}),
        )


def export(visit: Visit) -> Response:
    chosen = _selection(visit)
    frames = listed(chosen.browser, chosen.listed, chosen.unit == CONVERSATIONS)
    headers = {"Content-Disposition": 'attachment; filename="messages.csv"'}
    return StreamingResponse(csv_bytes(frames), media_type="text/csv; charset=utf-8", headers=headers)


def _groups(browser: Browser) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    if len(groups := browser.table(GROUPS.name)):
        for axis, group in sorted(groups.select("axis", "group").drop_nulls().unique().rows()):
            found.setdefault(axis, []).append(group)
    return found


def _of_finding(visit: Visit, chosen: Selection, behind: Behind) -> dict[str, Any]:
    rows, gap, alerts = chosen.rows, behind.gap, triage.alerts(visit.project)

    def tally(name: str | None, own: bool) -> Tally:
        side = rows.filter("compared", "wanted", own=own).select("affected", "person", "value", "weight")
        counted = chosen.count(side)
        affected = counted if side["affected"].all() else chosen.count(side.filter("affected"))
        name = "the other groups" if name == REST else label_name(gap.axis, name)
        return Tally(name, affected, counted, *side.select(pl.mean("affected"), mean=weighted_mean()).row(0))

    measure = gap.metric.partition(":")[0]
    is_judged = any(
        one["name"] == measure and one.get("judge") for one in behind.browser.settings.get("measures") or ()
    )
    story = Story([behind.finding], [], judged=is_judged, ended=_ended(visit, behind))
    one_finding = len(behind.findings) == 1 or behind.findings["pooled"].all()
    return {
        "story": story if one_finding and not behind.of_wording else None,
        "is_judged": is_judged,
        "is_filtered": not rows["wanted"].all(),
        "sides": [tally(gap.group, True), tally(gap.reference, False)],
        "unmatched": (rows["own"] & rows["affected"] & rows["wanted"] & ~rows["compared"]).sum(),
        "in_all": (rows["own"] & rows["compared"]).sum(),
        "incident": triage.alert_on(alerts, gap) or triage.alert_on(alerts, behind.turned().gap),
    }


def _ended(visit: Visit, behind: Behind) -> str:
    """The day from which the window's gap no longer shows, as its report has it."""
    latest, names = visit.results(), (key(behind.gap), key(behind.turned().gap))
    ends = rows_of(Ended, latest, ENDED.name) if latest and behind.window else []
    return next((row.since for row in ends if key(row) in names), "")


def _selection(visit: Visit) -> Selection:
    query = visit.query
    columns = {name.removeprefix(IS): value for name, value in query.items() if name.startswith(IS)}
    if "value" in query:
        if "column" not in query:
            raise InputError(f"Choose the column that should be {query['value']!r}.")
        columns[query["column"]] = query["value"].strip()
    first, last = visit.day("from") or FIRST_DAY, visit.day("to") or LAST_DAY
    filters = Filters(first, last, columns, query.get("text", "").strip())
    behind = _behind(visit, filters) if "metric" in query else None
    browser = behind.browser if behind else Browser(visit.project, published_days(visit.project, first, last))
    for name in columns.keys() - set(browser.filterable) if browser.days else ():
        raise InputError(f"No column {name!r} is stored.{did_you_mean(name, browser.filterable)}")
    if not behind:
        rows = browser.select(filters, kept="wanted").filter("wanted")
        return Selection(browser, filters, rows, rows)
    rows = behind.rows(filters)
    show = {"all": pl.lit(True), "unmatched": pl.col("affected") & ~pl.col("compared")}
    wanted = show.get(query.get("show", ""), pl.col("affected") & pl.col("compared"))
    return Selection(browser, filters, rows, rows.filter("own", "wanted", wanted), behind)


def _gap(visit: Visit) -> Gap:
    return Gap(**{"axis": "", "group": ""} | {name: visit.query[name] for name in KEY if name in visit.query})


def _behind(visit: Visit, filters: Filters) -> Behind:
    """Told of the side that is worse off, unless the address names one."""
    project, gap, latest = visit.project, _gap(visit), visit.results()
    of_window = frame_of(latest, PHRASES.name) if latest else None
    if "of" in visit.query and latest and project.nightly:
        browser = Browser(project, window := window_days(project, latest))
        # A story may be of all the splits together.
        both = [latest.findings, FINDINGS.from_rows(frame_of(latest, "pooled").to_dicts())]
        findings, of_days = on_each_day(pl.concat(both), window), None
    else:
        browser, window = Browser(project, published_days(project, filters.first, filters.last)), []
        findings = findings_of(browser, [FINDINGS.name, "pooled"], f"metric = {literal(gap.metric)}")
        of_days = browser.table(PHRASES.name)
    two_sided = findings.filter(pl.col("kind").is_in(TWO_SIDED))
    if two_sided.filter(is_series(gap)).is_empty():  # the report may tell it from the other side
        gap = replace(gap, group=str(gap.reference), reference=gap.group)
    findings = two_sided.filter(is_series(gap))
    if findings.is_empty():
        raise InputError("These days have no finding on that comparison. Go back, and choose other days.")
    phrases = phrases_of(of_days, gap) or phrases_of(of_window, gap)
    behind = Behind(browser, gap, findings.unique("day", keep="first").sort("day"), phrases, window)
    by_default = gap.reference if behind.is_better_off and gap.reference != REST else gap.group
    if visit.query.get("side", by_default) != gap.group:
        behind = behind.turned()
    if asked := [one for one in phrases if one.phrase == visit.query.get("phrase")]:
        return replace(behind, only=asked[0].phrase)
    return behind
