"""`whogets status`: what a person on call wants to know, from the stored state alone."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime, timedelta
from functools import cached_property
from itertools import groupby
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl

from whogets.core.tables import Gap
from whogets.engine.project import Project
from whogets.engine.store.aside import losses
from whogets.monitor.clock import clock_of, later, overdue
from whogets.monitor.days import EXPLAINED, Day, all_days, held_back, tonight
from whogets.monitor.failures import INTAKE, still_failing
from whogets.monitor.incidents import Incident, Incidents
from whogets.monitor.outcome import Logbook, detect
from whogets.monitor.silences import silences, unread_files
from whogets.monitor.tables import SERIES
from whogets.monitor.triage import alerts as alerts_of
from whogets.report.escaping import one_line
from whogets.report.naming import counted, finding_name
from whogets.sources.ledger import Ledger, waiting
from whogets.sources.pulls import failed_pulls, missing_sources, pull_lines

DAYS_LISTED = 14
CHANGES_LISTED = 15
DECIDED_LISTED = 10
GRACE = timedelta(hours=2)  # for a run that takes longer than the last one did
_STATES = EXPLAINED | {
    "failed": "the audit failed; the next run tries again",
    "open": "not over yet; audited once it has ended",
    "empty": "no messages arrived",
    "incomplete": "a source has not been pulled; audited again once it has",
    "unread": "no rows came, but for files that could not be read or are held back",
}


class Status:
    def __init__(self, project: Project, tick_before: Callable[[str, datetime], datetime]) -> None:
        self.project, self.tick_before = project, tick_before
        self.book, self.table, self.days = Logbook.of(project), Incidents(project), all_days(project)
        self.audited = [day for day in self.days if day.records]

    @cached_property
    def incidents(self) -> list[Incident]:
        if not self.project.nightly:
            return [one for one in alerts_of(self.project) if one.stands]
        if self.book.last:
            return self.table.standing
        return detect(self.table, self.book, None, self.days)  # no night has filled the table yet

    @cached_property
    def decided(self) -> list[Incident]:
        """The alerts that no longer stand but have a decision, the latest decision last."""
        rows = (one for one in self.table.rows if one.gap and one.log and not one.stands)
        return sorted(rows, key=lambda one: one.log[-1].at)

    @cached_property
    def late(self) -> bool:
        """Cron may run at another hour than `schedule` says, so a night is never late within a day."""
        if not self.project.nightly or self.book.last is None:
            return self.project.nightly
        config = self.project.config
        finished = datetime.fromisoformat(self.book.last.finished)
        moment = datetime.now(ZoneInfo(config.timezone)) - GRACE
        if finished - moment > timedelta(days=1):  # by a clock that was ahead, and nothing has run since
            return True
        return moment - finished > timedelta(days=1) and self.tick_before(config.schedule, moment) > finished

    @property
    def well(self) -> bool:
        if not self.project.nightly:
            return bool(self.audited) and not self.audited[-1].blocked
        return not self.late and not any(one.needs_person for one in self.incidents)

    @cached_property
    def states(self) -> dict[str, str]:
        """Of every day, also those that have no rows."""
        project, night = self.project, tonight(self.project)
        states: dict[str, str] = {day.name: day.state for day in self.days}
        if not project.nightly:
            return states
        states |= {day.name: "open" for day in self.days if day.state == "new" and day.name > night}
        if self.book.last:
            for outage in silences(project, self.days, self.book.last.night):
                unread = unread_files(project, outage, INTAKE in self.book.failures)
                states |= dict.fromkeys(outage.days, "unread" if unread else "empty")
        states |= dict.fromkeys(self._incomplete(night), "incomplete")
        failing = still_failing(project, self.days, self.book.failures)
        return dict(sorted((states | {day: "failed" for day in failing if day[0].isdigit()}).items()))

    def _incomplete(self, night: str) -> Iterator[str]:
        """The days that lack a source which is down, whether or not they have rows of another."""
        ledger, audited = Ledger.of(self.project), {day.name: day for day in self.audited}
        day, down = self.days[0].name if self.days else night, failed_pulls(self.project, ledger).keys()
        while down and day <= night:
            lacking = (
                audited[day].missing_sources if day in audited else missing_sources(self.project, ledger, day)
            )
            if down & set(lacking):
                yield day
            day = later(day, 1)

    def as_json(self) -> dict[str, Any]:
        last, audited = self.book.last, {day.name: day for day in self.audited}
        shown = ("id", "kind", "subject", "text", "since", "state", "owner", "reason", "until")
        return {
            "project": str(self.project.root),
            "ok": self.well,
            "late": self.late,
            "state": last and last.state,
            "concerns": [
                {key: getattr(one, key) for key in shown} | {"acknowledged": one.state != "open"}
                for one in self.incidents
            ],
            "decided": [
                {key: getattr(one, key) for key in shown} | {"text": one.name} for one in self.decided
            ],
            "nights": [
                {"night": own.night, "finished": own.finished, "state": own.state, "exit_code": own.exit_code}
                for own in self.book.nights
            ],
            "days": [
                {"day": name, "state": state, **(_audit_of(audited[name]) if name in audited else {})}
                for name, state in self.states.items()
            ],
            "held_back": [held.sentence for held in held_back(self.project)],
            "losses": losses(self.project.store),
            "unsent_notices": len(self.table.outbox.waiting),
        }

    def lines(self) -> Iterator[str]:
        project = self.project
        days = counted(len(self.days), "day")
        yield f"{project.root}: {days}, lexicon version {project.lexicons.fingerprint}"
        if project.nightly:
            yield from self._last_night()
        for state, explanation in _STATES.items():
            if names := [name for name, own in self.states.items() if own == state]:
                yield f"  {len(names)} {state} ({_spans(names, list(self.states))}): {explanation}"
        if project.nightly:
            yield from self._deliveries()
        if lost := losses(project.store):
            yield from ("", "Lost to damage:", *(f"  {one_line(sentence)}" for sentence in lost))
        if self.audited:
            yield from self._table()
        alerts = [one for one in self.incidents if one.kind == "alert"]
        if alerts or (self.audited and project.nightly):
            yield from ("", f"Open alerts: {len(alerts) or 'none'}")
            yield from (f"  {alert.report}: {_said(alert)}" for alert in alerts)
        if any(one.needs_person for one in alerts):
            yield "`whogets triage ID` acknowledges or accepts one, or marks it fixed."
        if self.decided:
            yield from ("", "Decided, on gaps that are over:")
            yield from (
                f"  {one_line(one.name)}: {one_line(one.decision)} [id {one.id}]"
                for one in self.decided[-DECIDED_LISTED:]
            )

    def _last_night(self) -> Iterator[str]:
        last = self.book.last
        yield f"{last.lines()[0]} It ended at {last.finished}." if last else "No night is recorded yet."
        if last and self.late:
            yield "  Late: no night has ended since. Check the clock and cron, or start `whogets ui` again."
        yield from (f"  {_said(one)}" for one in self.incidents if one.kind not in ("alert", "loss"))
        yield "Days:"

    def _deliveries(self) -> Iterator[str]:
        project = self.project
        yield from (f"  {one_line(line)}" for line in pull_lines(project))
        if files := waiting(project, Ledger.of(project)):
            yield f"  {counted(len(files), 'file')} waiting to be read by `whogets run`"
        yield from (f"  {one_line(held.sentence)}" for held in held_back(project) if held.reason == "expired")
        newest = max((day.name for day in self.days if not day.records or day.counts.read), default=None)
        age = (project.today() - date.fromisoformat(newest)).days if newest else None
        if age is None:
            sources = ", ".join(map(str, project.config.sources))
            yield f"  No messages yet. Put logs in {sources} and run `whogets run`."
        elif age > project.config.freshness_days:
            yield f"  Failed check freshness: the newest messages are from {newest}, {age} days ago."
        if late := overdue(project, clock_of(project, self.days), self.days):
            yield f"  {counted(len(late), 'day')} past `retention_days` will expire with a later night"
        if count := len(self.table.outbox.waiting):
            yield f"  {counted(count, 'notice')} could not be sent to the webhook yet"

    def _table(self) -> Iterator[str]:
        yield from ("", f"{'Day':<12}{'State':<11}{'Read':>9}{'Scored':>9}  Failed checks")
        for day in self.audited[-DAYS_LISTED:]:
            failed = ", ".join(
                check.name + " (blocks)" * check.blocks for check in day.checks if not check.passed
            )
            read, scored = day.counts.read, day.counts.scored
            yield f"{day.name:<12}{self.states[day.name]:<11}{read:>9,}{scored:>9,}  {failed or '-'}"
        if failing := [check for check in self.audited[-1].checks if not check.passed]:
            yield from ("", f"Failed checks on {self.audited[-1].name}:")
            yield from (f"  {check.name}: {one_line(check.detail)}" for check in failing)


def _said(incident: Incident) -> str:
    decision = "" if incident.decision == "open" else f" ({incident.decision})"
    return one_line(incident.text + decision + f" [id {incident.id}]" * bool(incident.id))


def _audit_of(day: Day) -> dict[str, Any]:
    failed = [check.name for check in day.checks if not check.passed]
    counts = {"read": day.counts.read, "scored": day.counts.scored}
    return counts | {"blocked": day.blocked, "failed_checks": failed}


def _spans(names: Sequence[str], days: Sequence[str]) -> str:
    chosen = set(names)
    runs = [list(run) for inside, run in groupby(days, chosen.__contains__) if inside]
    shown = [run[0] if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs]
    return ", ".join(shown[:4]) + ", ..." * (len(shown) > 4)


def change_lines(changes: pl.DataFrame) -> Iterator[str]:
    """What a backfill changed: verdicts one by one, and estimates by metric."""
    if changes.is_empty():
        yield "No primary finding changed."
        return
    flipped = changes.filter(pl.col("verdict_before").ne_missing(pl.col("verdict_after")))
    metrics = ", ".join(changes["metric"].unique().sort())
    yield one_line(
        f"{counted(len(changes), 'primary finding')} changed ({metrics}), {len(flipped)} in verdict:"
    )
    for row in (
        flipped.sort("day", descending=True, maintain_order=True).head(CHANGES_LISTED).iter_rows(named=True)
    ):
        verdicts = f"{row['verdict_before'] or 'not measured'} -> {row['verdict_after'] or 'not measured'}"
        name = finding_name(Gap(**{key: row[key] for key in SERIES}))
        yield f"  {row['day']}  {one_line(name)}: {verdicts}"
    yield 'All of them: whogets sql "FROM changes"'
