"""The drift detector's alerts as incidents, one for each gap, and which of them are news for the channel."""

from collections.abc import Iterator, Sequence

import polars as pl

from whogets.analysis.drift import Alert
from whogets.core.hashing import fingerprint
from whogets.core.tables import typed
from whogets.monitor.clock import later
from whogets.monitor.days import Day, yesterday
from whogets.monitor.incidents import Incident, Incidents, PostedAlert
from whogets.monitor.tables import SERIES
from whogets.report.naming import finding_name

# A late file can take an alert away for a few nights, until the evidence is there again.
SETTLING_DAYS = 7


def _by_gap(alerts: pl.DataFrame) -> dict[str, list[Alert]]:
    found: dict[str, list[Alert]] = {}
    for alert in typed(Alert, alerts.drop_nulls("metric")):
        found.setdefault(fingerprint([getattr(alert, name) for name in SERIES]), []).append(alert)
    return found


def of_alerts(alerts: pl.DataFrame) -> Iterator[Incident]:
    for gap, (*_, last) in _by_gap(alerts).items():
        if last.side:
            yield Incident("alert", gap, last.message, since=last.since, report=last.fired)


def posted(alert: Alert) -> PostedAlert:
    return PostedAlert(alert.fired, alert.since, alert.side, finding_name(alert))


def news_of_gap(told: PostedAlert | None, alerts: Sequence[Alert], first_new_day: str) -> Iterator[Alert]:
    """Late rows move alerts by days, so an alert is known by what it says and not by when it fired."""
    for alert in alerts:
        if alert.fired < first_new_day or (told and alert.fired < told.since):
            continue
        if told is None:
            fresh = alert.kind != "gap_closed"
        else:
            moved_again = alert.kind == "gap_changed" and alert.since > told.fired
            # What ends a state must have begun after it did.
            fresh = (alert.side != told.side and alert.since > told.since) or moved_again
            fresh |= alert is alerts[-1] and alert.side != told.side and alert.fired >= told.fired
        if fresh:
            told = posted(alert)
            yield alert


def post_alerts(
    table: Incidents, days: Sequence[Day], alerts: pl.DataFrame, backfill: bool, today: str
) -> None:
    """Puts the news in the outbox. `today` is a date that is borne out, or empty."""
    first = _first_new_day(table, days, backfill)
    of_no_gap = alerts.filter(pl.col("metric").is_null())
    for kind, fired, message in of_no_gap.select("kind", "fired", "message").rows():
        if not table.get(kind, fired):
            table.add(Incident(kind, fired, message, since=fired, state="resolved"))
            if fired >= first:
                table.outbox.put(f"{fired} alert ({kind}): {message}", fired)
    gaps, news = _by_gap(alerts), []
    for gap in gaps:
        if not table.get("alert", gap):
            table.add(Incident("alert", gap, "", state="resolved"))  # until `of_alerts` finds that it stands
    for row in (row for row in table.rows if row.kind == "alert"):
        own = gaps.get(str(row.subject), [])
        if row.posted_alert is None and (known := [alert for alert in own if alert.fired < first]):
            row.posted_alert = posted(known[-1])  # from a backfill, or posted by the first release
        for alert in news_of_gap(row.posted_alert, own, first):
            row.posted_alert = posted(alert)
            news.append(alert)
        if today:
            _correct(table, row, own[-1] if own else None, today)
    for alert in sorted(news, key=lambda alert: (alert.fired, finding_name(alert))):
        table.outbox.put(f"{alert.fired} alert ({alert.kind}): {alert.message}", alert.fired)


def _first_new_day(table: Incidents, days: Sequence[Day], backfill: bool) -> str:
    """Only new rows make news: an alert that an old day gets from being measured again is not posted."""
    project = table.project
    grown = [day.name for day in days if table.rows_seen.get(day.name) != day.counts.read]
    grown += [day.name for day in days[-1:] if project.config.study and day.name == str(project.today())]
    table.rows_seen = {day.name: day.counts.read for day in days}
    return min((day for day in grown if not backfill or day >= str(yesterday(project))), default="9999")


def _correct(table: Incidents, row: Incident, last: Alert | None, today: str) -> None:
    """Posts a correction once the days have contradicted the last posted alert for a week."""
    if (told := row.posted_alert) is None:
        return
    told.doubted_since = None if told.side == (last.side if last else 0) else told.doubted_since or today
    if told.doubted_since and today >= later(told.doubted_since, SETTLING_DAYS):
        text = f"Correction: as the days now stand, the alert of {told.fired} on {told.name} is gone."
        table.outbox.put(f"{text} {last.message}" if last else text, "history")
        row.posted_alert = posted(last) if last else None
