"""Each night's one outcome. The terminal, the exit code, `status`, the webhook and Dagster speak from it."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from whogets.core.errors import BlockedError, WhogetsError
from whogets.engine.project import Project
from whogets.files.writing import read_json, write_json
from whogets.monitor import channel, concerns
from whogets.monitor.audience import Figures
from whogets.monitor.clock import clock_of, later, note_clock
from whogets.monitor.concerns import HEARTBEAT, INTAKE, Concern, Failure
from whogets.monitor.days import Day, all_days, yesterday
from whogets.monitor.notices import Notices
from whogets.monitor.silences import of_silences
from whogets.monitor.timeline import Timeline
from whogets.report.escaping import one_line
from whogets.stages.sources import can_retry

NIGHTS_KEPT = 60
FIRST_LOOK_DAYS = 7  # a project's first run tells of no fault that ended before this
State = Literal["well", "needs_person", "failed"]
_WORK_UNDONE = ("failed", "webhook")

_told_without_disk: set[str] = set()


@dataclass(frozen=True)
class Outcome:
    night: str  # the last day that was due
    finished: str  # ISO time
    concerns: list[Concern]
    exit_code: int

    @property
    def incidents(self) -> list[Concern]:
        return self.concerns

    @property
    def state(self) -> State:
        if any(concern.kind in _WORK_UNDONE for concern in self.concerns):
            return "failed"
        return "needs_person" if any(not concern.ended for concern in self.concerns) else "well"

    def lines(self) -> list[str]:
        words = {"well": "all is well", "needs_person": "needs a person", "failed": "failed"}
        return [f"Night of {self.night}: {words[self.state]}.", *(one_line(c.text) for c in self.concerns)]


@dataclass
class Logbook:
    path: Path
    nights: list[Outcome] = field(default_factory=list)
    first_night: str | None = None
    looked_through: str | None = None  # faults of days up to this one have been told
    completed: str | None = None  # when a night last did all of its work
    failures: dict[str, Failure] = field(default_factory=dict)  # by day, or by what else failed
    acknowledged: list[str] = field(default_factory=list)
    audited: list[str] = field(default_factory=list)  # by the last night that had any day to audit
    losses_seen: int = 0  # how many of the store's losses were acknowledged
    basis: str | None = None  # what the daemon last settled on
    before_erasure: dict[str, Figures] = field(default_factory=dict)  # of the days that one has changed

    @classmethod
    def of(cls, project: Project) -> "Logbook":
        path = project.store.folder / "nights.json"
        stored = read_json(path)
        nights = [
            Outcome(**night | {"concerns": [Concern(**concern) for concern in night["concerns"]]})
            for night in stored.pop("nights", [])
        ]
        failures = {subject: Failure(*failure) for subject, failure in stored.pop("failures", {}).items()}
        figures = {day: Figures(*own) for day, own in stored.pop("before_erasure", {}).items()}
        if (stored.get("completed") or "") > _now():  # by a clock that was ahead
            stored["completed"] = None
        return cls(path, nights, failures=failures, before_erasure=figures, **stored)

    @property
    def last(self) -> Outcome | None:
        return self.nights[-1] if self.nights else None

    def enter(self, outcome: Outcome) -> None:
        # Of earlier nights only the kinds stay: their words may hold labels that retention should remove.
        earlier = [
            replace(night, concerns=[Concern(c.kind, "", "", ended=c.ended) for c in night.concerns])
            for night in self.nights
            if night.night != outcome.night
        ]
        self.nights = [*earlier, outcome][-NIGHTS_KEPT:]
        self.acknowledged = [c.key for c in outcome.concerns if c.key in self.acknowledged and not c.ended]

    def drop_nights_after(self, night: str) -> None:
        """A clock that was ahead recorded them. Cron may be one night ahead of the daemon."""
        last = later(night, 1)
        self.nights = [own for own in self.nights if own.night <= last]
        if (self.looked_through or "") > last:
            self.looked_through = self.last.night if self.last else None
        if (self.first_night or "") > last:
            self.first_night = None

    def save(self) -> None:
        write_json(self.path, {key: value for key, value in asdict(self).items() if key != "path"})


@dataclass(frozen=True)
class RunSummary:
    """What one run set out to do, and did."""

    night: str | None  # None for a backfill or a single day, which close no night
    audited: Sequence[str] = ()
    failures: Mapping[str, Failure] = field(default_factory=dict)
    backfill: bool = False
    heartbeat: bool = True
    basis: str | None = None


Effort = RunSummary


def last_outcome(project: Project) -> Outcome | None:
    return Logbook.of(project).last


def tonight(project: Project) -> str:
    """A day of logs is judged when it has ended. A model can only be sampled now."""
    return str(project.today() if project.config.study else yesterday(project))


def days_due(project: Project, night: str) -> list[Day]:
    """What a night audits. A study's calls that failed are tried again on the day that they failed."""
    today = str(project.today())
    drawing = (
        bool(project.config.study) and night == today and not clock_of(project, all_days(project)).behind
    )
    return [
        day
        for day in all_days(project, also=today if drawing else None)
        if (day.state in ("new", "changed") and day.name <= night)
        or can_retry(project, day.records.get("generations"))
    ]


def days_undone(project: Project) -> list[Day]:
    """What a backfill audits. A day that someone asked for before its end is kept in step."""
    night = tonight(project)
    return [
        day
        for day in all_days(project)
        if day.state in concerns.UNDONE and (day.records or day.name <= night)
    ]


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def survey(
    project: Project, book: Logbook, night: str | None, days: Sequence[Day], timeline: Timeline | None = None
) -> list[Concern]:
    """Without a `night`, logs are missed only as far as the last night missed them."""
    timeline = timeline or Timeline(project, [day.stored for day in days if day.records])
    due, through = night or (book.last.night if book.last else None), night or tonight(project)
    found = [
        *concerns.of_failures(days, book.failures),
        *concerns.of_deliveries(project),
        *concerns.of_losses(project, book.losses_seen),
        *(of_silences(project, days, due, book.first_night or due, INTAKE in book.failures) if due else ()),
        *concerns.of_days(project, [day for day in days if day.name <= through], book.before_erasure),
        *concerns.of_alerts(timeline.alerts),
    ]
    told = book.looked_through or later(tonight(project), -FIRST_LOOK_DAYS)
    return [concern for concern in found if not concern.ended or (night and str(concern.since) > told)]


def settle(project: Project, effort: RunSummary) -> Outcome:
    """Ends a run: records what stands, tells the channel what is news, and calls the heartbeat."""
    with project.store.lock("notices"):
        book, notices, days = Logbook.of(project), Notices.of(project), all_days(project)
        clock = note_clock(project, days)
        if clock.behind:
            return _interrupted(project, next(concerns.of_clock(clock)), night=False)
        book.drop_nights_after(tonight(project))
        audited = [day for day in days if day.records]
        timeline = Timeline(project, [day.stored for day in audited])
        book.failures = concerns.still_failing(project, days, book.failures | dict(effort.failures))
        found = [*concerns.of_clock(clock), *survey(project, book, effort.night, days, timeline)]
        notices.note_alerts(project, audited, timeline.alerts, effort.backfill, clock)
        trouble = _tell(project, notices, found + _heartbeat_failure(book))
        if effort.night:
            if not days or days[0].name <= later(effort.night, 4):  # or a first run's clock is behind
                book.first_night = book.first_night or effort.night
                book.looked_through = effort.night
            book.audited = list(effort.audited) or book.audited
            if (
                effort.heartbeat
                and not trouble
                and not any(c.kind == "failed" and c.exit_code for c in found)
            ):
                _beat(project, book)
                trouble = _tell(
                    project, notices, [c for c in found if not c.ended] + _heartbeat_failure(book)
                )
        found += _heartbeat_failure(book) + trouble
        code = _exit_code(project, effort, days, found)
        outcome = Outcome(effort.night or tonight(project), _now(), found, code)
        if effort.night:
            book.enter(outcome)
        elif book.last:
            book.enter(replace(book.last, concerns=found))
        book.basis = None if trouble else effort.basis
        book.save()
    return outcome


def _beat(project: Project, book: Logbook) -> None:
    book.completed = _now()
    try:
        channel.beat(project)
        book.failures.pop(HEARTBEAT, None)
    except WhogetsError as error:
        book.failures[HEARTBEAT] = Failure.of(error)


def _heartbeat_failure(book: Logbook) -> list[Concern]:
    failure = book.failures.get(HEARTBEAT)
    return [Concern("heartbeat", "", failure.reason, "The heartbeat works again.")] if failure else []


def _tell(project: Project, notices: Notices, found: Sequence[Concern]) -> list[Concern]:
    """Gives the one concern that the channel cannot hear of."""
    notices.note_concerns(project, found)
    notices.save()
    try:
        notices.send(project)
    except WhogetsError as error:
        text = f"{error} The notices wait for the next run."
        return [Concern("webhook", "", text, exit_code=error.exit_code)]
    return []


def _exit_code(project: Project, effort: RunSummary, days: Sequence[Day], found: Sequence[Concern]) -> int:
    """A day that is too small stops no other, so it gives 4 only if the run has no other result."""
    ours = [
        c for c in found if not c.ended and c.kind != "webhook" and (effort.night or c.kind == "unreadable")
    ]
    codes = [concern.exit_code for concern in ours] + [
        failure.exit_code for failure in effort.failures.values()
    ]
    judged = [day for day in days if day.name in effort.audited and day.records]
    if judged and all(day.blocked for day in judged):
        expected = effort.night and all(concerns.as_expected(project, day) for day in judged)
        codes += [] if expected else [BlockedError.exit_code]
    if not days:
        codes.append(BlockedError.exit_code)
    return min(
        filter(None, codes), default=max((c.exit_code for c in found if c.kind == "webhook"), default=0)
    )


def fail(project: Project, failure: Failure, night: bool = True) -> Outcome:
    """Ends a run that could not go on. It reads no day, since that may be the very thing that fails."""
    return _interrupted(project, concerns.run_failed(failure), night)


def _interrupted(project: Project, concern: Concern, night: bool) -> Outcome:
    """What was open stays open."""
    outcome = Outcome(tonight(project), _now(), [concern], concern.exit_code)
    try:
        with project.store.lock("notices"):
            book, notices = Logbook.of(project), Notices.of(project)
            before = book.last.concerns if book.last else []
            found = [
                concern,
                *(c for c in before if not c.ended and c.kind != "webhook" and c.key != concern.key),
            ]
            outcome = replace(outcome, concerns=found + _tell(project, notices, found))
            book.enter(outcome if night or not book.last else replace(book.last, concerns=outcome.concerns))
            book.basis = None
            book.save()
    except (OSError, WhogetsError):  # the disk is full or the record damaged, which is the very thing to tell
        if project.config.webhook and concern.text not in _told_without_disk:
            with suppress(WhogetsError):
                channel.post(project, [concern.text])
                _told_without_disk.add(concern.text)
    return outcome


def note_failure(project: Project, subject: str, failure: Failure) -> None:
    """For `status`. The channel hears of it when the night is settled, if no retry has mended it."""
    with project.store.lock("notices"):
        book = Logbook.of(project)
        book.failures[subject] = failure
        book.save()


def note_erasure(project: Project, name: str, rows: int, groups: Collection[str]) -> None:
    """Before so many rows of that day are erased, and with them these `groups`."""
    partition = project.store.partition(name)
    day = Day(partition, partition.published(), "current", "")
    with project.store.lock("notices"):
        book = Logbook.of(project)
        if own := Figures.of([day], book.before_erasure).get(name):
            sizes = {axis: {g: n for g, n in of.items() if g not in groups} for axis, of in own.sizes.items()}
            book.before_erasure[name] = own._replace(sizes=sizes, left=day.counts["read"] - rows)
            book.save()


def acknowledge(project: Project) -> list[Concern]:
    """What a person has seen no longer fails `status --check`, unless it is work left undone."""
    with project.store.lock("notices"):
        book = Logbook.of(project)
        standing = book.last.concerns if book.last else []
        seen = [c for c in standing if not c.ended and c.kind not in (*_WORK_UNDONE, "unreadable")]
        book.acknowledged = [concern.key for concern in seen]
        book.losses_seen = max([book.losses_seen, *(int(c.subject) + 1 for c in seen if c.kind == "loss")])
        book.save()
    return seen


def note_damage(project: Project, text: str) -> None:
    """What a run has mended. The channel hears of it when the night is settled."""
    with project.store.lock("notices"):
        notices, book = Notices.of(project), Logbook.of(project)
        notices.queue(project, text)
        notices.save()
        book.basis = None  # so that the daemon settles the night again, and sends it
        book.save()
