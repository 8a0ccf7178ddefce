"""What needs a person, found from the stored state alone. So cron and the daemon find the same."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

import polars as pl

from whogets.core.errors import InputError, WhogetsError
from whogets.core.hashing import fingerprint
from whogets.engine.config import WEEKDAYS
from whogets.engine.project import Project
from whogets.engine.store.aside import losses
from whogets.monitor.audience import Audience, Figures, Share
from whogets.monitor.clock import Clock
from whogets.monitor.days import Day, held_back
from whogets.monitor.failures import (  # noqa: F401
    HEARTBEAT,
    HISTORY,
    INTAKE,
    REASON_LENGTH,
    RUN,
    UNDONE,
    Failure,
    still_failing,
)
from whogets.monitor.tables import SERIES
from whogets.monitor.timeline import open_alerts
from whogets.report.naming import counted
from whogets.sources.ledger import Ledger

LIVE_LOG_HOURS = 20  # a log that was written to since may have half a row in its writer's buffer


@dataclass(frozen=True)
class Concern:
    kind: str
    subject: str  # with the kind, what keeps it the same concern from night to night
    text: str
    over: str = ""  # what to say when it has ended
    since: str | None = None
    report: str | None = None  # the day whose report shows it
    ended: bool = False  # it began and ended between two runs
    exit_code: int = 0
    cause: str = ""  # it is told again if this changes

    @property
    def key(self) -> str:
        return f"{self.kind} {self.subject}"


def run_failed(failure: Failure, subject: str = RUN) -> Concern:
    what = {RUN: "The run", INTAKE: "Reading the deliveries", HISTORY: "Writing the history"}[subject]
    text, over = f"{what} failed: {failure.reason}", f"{what} works again."
    return Concern("failed", subject, text, over, exit_code=failure.exit_code, cause=failure.cause)


def of_failures(days: Sequence[Day], failures: Mapping[str, Failure]) -> Iterator[Concern]:
    yield from (run_failed(failures[job], job) for job in (INTAKE, HISTORY) if job in failures)
    failed = {day: failure for day, failure in sorted(failures.items()) if day[0].isdigit()}
    if failed:
        names, stale = list(failed), {day.name for day in days if day.state == "stale"}
        last = failed[names[-1]]
        listed = names[0] if len(names) == 1 else f"{len(names)} days from {names[0]} to {names[-1]}"
        yield Concern(
            "failed",
            "days",
            f"The audit of {listed} failed: {last.reason}",
            "No day's audit fails any more.",
            since=names[0],
            # A night does not try a stale day, so a backfill's failure is not the night's.
            exit_code=min((own.exit_code for day, own in failed.items() if day not in stale), default=0),
            cause=last.cause,
        )


def of_deliveries(project: Project) -> Iterator[Concern]:
    ledger = Ledger.of(project)
    for name, reason in ledger.unreadable:
        over = f"{name} is no longer unreadable." if name else "The deliveries can be read again."
        yield Concern("unreadable", name, reason[:REASON_LENGTH], over, exit_code=InputError.exit_code)
    for name in ledger.cut_off:
        with suppress(OSError):  # rotated away
            idle = time.time() - (project.root / name).stat().st_mtime
            if idle > (LIVE_LOG_HOURS + project.config.logs_due_hours) * 3600:
                text = f"{name} ends in the middle of a row, so more may be missing. Deliver it again, whole."
                yield Concern("cut_off", name, text, f"{name} is no longer cut short.")
    for held in held_back(project):
        if held.reason != "expired":  # that is what the retention setting is for
            over = f"No rows{f' of {held.day}' if held.day else ''} are held back any more."
            yield Concern("held_back", f"{held.reason} {held.day}", held.sentence, over)


def of_clock(clock: Clock) -> Iterator[Concern]:
    if clock.doubt:
        code = WhogetsError.exit_code * clock.behind
        yield Concern("clock", "", clock.doubt, "The clock is no longer in doubt.", exit_code=code)


def of_losses(project: Project, acknowledged: int) -> Iterator[Concern]:
    """The channel has heard of each from the run that found it."""
    for number, sentence in list(enumerate(losses(project.store)))[acknowledged:]:
        yield Concern("loss", str(number), f"Lost to damage on {sentence}")


def of_alerts(alerts: pl.DataFrame) -> Iterator[Concern]:
    for alert in open_alerts(alerts).iter_rows(named=True):
        subject = fingerprint([alert[key] for key in SERIES])
        yield Concern("alert", subject, alert["message"], since=alert["since"], report=alert["fired"])


class Spell(NamedTuple):
    """Days with one fault, and no sound day between them."""

    days: list[str]
    ended: bool

    def __str__(self) -> str:
        return self.days[0] if len(self.days) == 1 else f"{self.days[0]} to {self.days[-1]}"

    def concern(self, kind: str, subject: str, text: str, over: str, exit_code: int = 0) -> Concern:
        report = None if kind == "no_logs" else self.days[-1]
        return Concern(kind, subject, text, over, self.days[0], report, self.ended, exit_code)


def spells(evidence: Iterable[tuple[str, bool | None]]) -> Iterator[Spell]:
    """A day that cannot tell, such as a quiet one, neither begins nor ends a spell."""
    days: list[str] = []
    for day, faulty in evidence:
        if faulty:
            days.append(day)
        elif faulty is not None and days:
            yield Spell(days, ended=True)
            days = []
    if days:
        yield Spell(days, ended=False)


def is_quiet(project: Project, day: str) -> bool:
    return bool({day, WEEKDAYS[date.fromisoformat(day).weekday()]} & set(project.config.quiet_days))


def as_expected(project: Project, day: Day) -> bool:
    """Too few messages, on a day that is declared quiet."""
    small = all(check.name in ("sample_size", "comparisons_tested") for check in day.checks if check.blocks)
    return small and is_quiet(project, day.name)


def logs_due_through(project: Project) -> str:
    config = project.config
    now = datetime.now(ZoneInfo(config.timezone))
    return str((now - timedelta(hours=config.logs_due_hours)).date() - timedelta(days=1))


def of_days(
    project: Project, days: Sequence[Day], before_erasure: Mapping[str, Figures]
) -> Iterator[Concern]:
    """One cause gives one concern: a day that lost its labels is not also told as blocked."""
    figures = Figures.of([day for day in days if day.records], before_erasure)
    judged = [day for day in days if day.name in figures]
    explained: set[str] = set()
    yield from _failed_calls(project, judged, explained) if project.config.study else ()
    yield from () if project.config.study else _losses(project, Audience(judged, figures), explained)
    by_name = {day.name: day for day in judged}

    def is_blocked(day: Day) -> bool | None:
        blocked = figures[day.name].blocked
        return None if blocked and (day.name in explained or as_expected(project, day)) else blocked

    for spell in spells((day.name, is_blocked(day)) for day in judged):
        reasons = " ".join(check.detail for check in by_name[spell.days[-1]].checks if check.blocks)
        text = f"{spell} {'was' if len(spell.days) == 1 else 'were'} blocked: {reasons[:REASON_LENGTH]}"
        yield spell.concern("blocked", "", text, "The latest day is no longer blocked.")


def failed_calls(day: Day) -> int:
    return day.records["generations"].facts.get("failed", 0) if "generations" in day.records else 0


def _failed_calls(project: Project, days: Sequence[Day], explained: set[str]) -> Iterator[Concern]:
    limit, by_name = project.settings.thresholds.max_bad_rows, {day.name: day for day in days}
    for spell in spells((day.name, failed_calls(day) > limit * day.counts["read"]) for day in days):
        explained.update(spell.days)
        last = by_name[spell.days[-1]]
        failed, calls = failed_calls(last), last.counts["read"] or failed_calls(last)
        text = (
            f"{failed:,} of {calls:,} calls ({failed / calls:.0%}) failed on {last.name}, and the audit "
            "lacks their answers. `whogets run` retries them on the same day; `status_detail` in "
            "table `generations` says why they failed."
        )
        yield spell.concern(
            "calls_failed", "", text, "The study's calls succeed again.", WhogetsError.exit_code
        )


def _losses(project: Project, audience: Audience, explained: set[str]) -> Iterator[Concern]:
    def falls(shares: Sequence[Share], unless: set[str]) -> Iterator[tuple[Spell, Share]]:
        by_day = {share.day: share for share in shares}
        evidence = [(share.day, None if share.day in unless else share.fallen) for share in shares]
        for spell in list(spells(evidence)):
            explained.update(spell.days)
            yield spell, by_day[spell.days[-1]]

    for axis in project.settings.axes:
        unlabelled: set[str] = set()
        for spell, share in falls(audience.labels(axis), set()):
            unlabelled.update(spell.days)
            text = (
                f"{_lacking(share)} have no usable {axis} label ({spell}), against {1 - share.usual:.0%} "
                "usually. If the labels changed upstream, map them under `aliases` or `bands`."
            ) + " If the side table lacks these readers, export it again." * bool(project.settings.side_table)
            yield spell.concern("labels_lost", axis, text, f"The {axis} labels are back.")
        for group in audience.groups(axis):
            for spell, share in falls(audience.group(axis, group), unlabelled):
                text = (
                    f"{axis} {group} has vanished ({spell}): {counted(share.rows, 'message')} where about "
                    f"{share.usual * share.total:,.0f} were expected. If the label was renamed upstream, map "
                    "it under `aliases`."
                )
                yield spell.concern("group_vanished", f"{axis} {group}", text, f"{axis} {group} is back.")
    excluded = {day: own.excluded for day, own in audience.figures.items()}
    for spell, share in falls(audience.text(), explained):
        status = max(excluded[share.day], key=excluded[share.day].get, default="excluded")
        text = (
            f"{_lacking(share)} could not be scored ({spell}), against {1 - share.usual:.0%} usually. "
            f"Most have the status `{status}`; see table `messages`."
        )
        yield spell.concern("text_lost", "", text, "The usual share of messages is scored again.")


def _lacking(share: Share) -> str:
    return f"{1 - share.rows / share.total:.0%} of {counted(share.total, 'row')}"
