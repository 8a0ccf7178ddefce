"""The drift detector's alerts as incidents, one for each gap, and which of them are news for the channel."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

import polars as pl

from whogets.analysis.drift import Alert
from whogets.core.hashing import fingerprint
from whogets.core.tables import Gap, typed
from whogets.monitor.clock import later
from whogets.monitor.days import Day, yesterday
from whogets.monitor.incidents import GapSize, Incident, Incidents, PostedAlert
from whogets.monitor.replay_alerts import report_of
from whogets.monitor.replay_days import replayed_days
from whogets.monitor.tables import SERIES
from whogets.report.naming import finding_name

# A late file can take an alert away for a few nights, until the evidence is there again.
SETTLING_DAYS = 7
STILL_THERE = 3  # standard errors. The days after a fix are tested each night, so two would reopen by chance


def gap_of(row: Gap) -> Gap:
    return Gap(**{name: getattr(row, name) for name in SERIES})


def subject_of(row: Gap) -> str:
    """What the table knows a gap by."""
    return fingerprint([getattr(row, name) for name in SERIES])


def _by_gap(alerts: pl.DataFrame) -> dict[str, list[Alert]]:
    found: dict[str, list[Alert]] = {}
    for alert in typed(Alert, alerts.drop_nulls("metric")):
        found.setdefault(subject_of(alert), []).append(alert)
    return found


def _pooled(nights: pl.DataFrame, gap: Gap, first: str) -> tuple[float, float, float] | None:
    """The gap from that day on, its standard error, and the measure's standard deviation."""
    own = nights.filter(
        *(pl.col(name).eq_missing(getattr(gap, name)) for name in SERIES),
        pl.col("day") >= first,
        pl.col("estimate").is_finite() & (pl.col("se") > 0),
    )
    if own.is_empty():
        return None
    # By size, since the standard error of a rare outcome grows with its estimate.
    weight = 1 / (1 / pl.col("n") + 1 / pl.col("n_reference"))
    weight /= weight.sum()
    error = ((weight * pl.col("se")) ** 2).sum().sqrt()
    return own.select((pl.col("estimate") * weight).sum(), error=error, sd=(pl.col("sd") * weight).sum()).row(
        0
    )


def of_alerts(alerts: pl.DataFrame, nights: pl.DataFrame) -> Iterator[Incident]:
    """`nights` has each day's findings."""
    for subject, (*_, last) in _by_gap(alerts).items():
        if last.side:
            size = _size(last, nights)
            yield Incident(
                "alert",
                subject,
                last.message,
                since=last.since,
                report=report_of(last),
                gap=gap_of(last),
                size=size,
            )


def _size(alert: Alert, nights: pl.DataFrame) -> GapSize:
    """Since the alert's start. Days that have eased it, with no new alert yet, do not change its side."""
    size, error, _ = _pooled(nights, alert, alert.since) or (0, 0, 0)
    size = size if size * alert.side > 0 else alert.gap
    return GapSize(size, size - 2 * error, size + 2 * error)


def review_decisions(table: Incidents, alerts: pl.DataFrame, nights: pl.DataFrame) -> None:
    """Reopens an alert when days that came after the decision on it speak against that decision."""
    gaps = _by_gap(alerts)
    for row in table.standing:
        if row.subject in gaps and row.state != "open" and not row.from_file:
            row.seen = row.seen or max(
                nights["day"], default=row.report
            )  # an earlier release did not keep it
            if why := _against(row, gaps[row.subject], nights):
                table.reopen(row, why)


def _against(row: Incident, alerts: Sequence[Alert], nights: pl.DataFrame) -> str | None:
    last, seen = alerts[-1], str(row.seen)
    if row.state == "accepted":
        if last.fired <= seen or row.is_within(row.up_to):
            return None
        return "the gap has widened" if last.side * (row.up_to or 0) > 0 else "the gap has changed sides"
    *_, began = takewhile(lambda alert: alert.side == last.side, reversed(alerts))
    if began.since > seen or (began.fired > seen and began is not alerts[0]):
        return f"the gap came back about {began.since}"
    if row.state != "fixed":
        return None
    # Part of the day of the fix came before it. Logs that lag by over a week are an old export.
    marked = next(change.at[:10] for change in reversed(row.log) if change.state)
    first = later(max(seen, marked) if marked <= later(seen, SETTLING_DAYS) else seen, 1)
    size, error, sd = _pooled(nights, last, first) or (0, 0, 0)
    if last.side * size > max(STILL_THERE * error, last.margin * sd):
        return f"the days from {first} on still show the gap"
    return None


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
            table.add(Incident(kind, fired, message, since=fired, stands=False))
            if fired >= first:
                table.outbox.put(f"{fired} alert ({kind}): {message}", fired)
    gaps, news = _by_gap(alerts), []
    for subject, own in gaps.items():
        # It does not stand until `of_alerts` finds that it does.
        row = table.get("alert", subject) or table.add(Incident("alert", subject, "", stands=False))
        row.gap = gap_of(own[-1])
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
        table.outbox.put(f"{alert.fired} alert ({alert.kind}): {alert.message}", report_of(alert))


def _first_new_day(table: Incidents, days: Sequence[Day], backfill: bool) -> str:
    """Only new rows make news: an alert that an old day gets from being measured again is not posted."""
    project = table.project
    by_key = {day.name: day for day in days} | {f"replay/{day.name}": day for day in replayed_days(project)}
    grown = [day.name for key, day in by_key.items() if table.rows_seen.get(key) != day.counts.read]
    grown += [day.name for day in days[-1:] if project.config.study and day.name == str(project.today())]
    table.rows_seen = {key: day.counts.read for key, day in by_key.items()}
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
