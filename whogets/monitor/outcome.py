"""Ends a run: the detectors fill the table of incidents, the outbox is sent, and the night is recorded."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from pydantic import BaseModel

from whogets.core.errors import BlockedError, WhogetsError
from whogets.engine.project import Project
from whogets.files.writing import read_json, write_json
from whogets.monitor import detectors, heartbeat
from whogets.monitor.audience import Figures
from whogets.monitor.channel import channels
from whogets.monitor.clock import later, note_clock
from whogets.monitor.days import Day, all_days, is_quiet, tonight
from whogets.monitor.failures import INTAKE, Failure, still_failing
from whogets.monitor.gap_alerts import of_alerts, post_alerts, review_decisions
from whogets.monitor.incidents import WORK_UNDONE, Incident, Incidents, editing, now
from whogets.monitor.outages import as_expected, of_days
from whogets.monitor.questions import of_mixes
from whogets.monitor.replay_alerts import of_replay, with_replay
from whogets.monitor.sending import send
from whogets.monitor.silences import of_silences
from whogets.monitor.timeline import Timeline
from whogets.report.escaping import one_line

NIGHTS_KEPT = 60
FIRST_LOOK_DAYS = 7  # a first run, or a late file, tells of no fault that ended before this
State = Literal["well", "needs_person", "failed"]

_told_without_disk: set[tuple[str, str]] = set()


@dataclass(frozen=True)
class RunSummary:
    """What one run set out to do, and did."""

    night: str | None  # None for a backfill or a single day, which close no night
    audited: Sequence[str] = ()
    failures: Mapping[str, Failure] = field(default_factory=dict)
    backfill: bool = False
    heartbeat: bool = True
    basis: str | None = None  # of the daemon's run


@dataclass(frozen=True)
class Outcome:
    """How a night ended. Its incidents are not stored with it, but read from their table."""

    night: str  # the last day that was due
    finished: str  # ISO time
    state: State
    exit_code: int
    incidents: list[Incident] = field(default_factory=list)

    def lines(self) -> list[str]:
        words = {"well": "all is well", "needs_person": "needs a person", "failed": "failed"}
        return [f"Night of {self.night}: {words[self.state]}.", *(one_line(i.text) for i in self.incidents)]


class Logbook(BaseModel):
    """The nights so far, and what they leave for the detectors."""

    nights: list[Outcome] = []
    first_night: str | None = None
    looked_through: str | None = None  # faults of days up to this one have been told
    completed: str | None = None  # when a night last did all of its work
    failures: dict[str, Failure] = {}  # by day, or by what else failed
    audited: list[str] = []  # by the last night that had any day to audit
    basis: str | None = None  # what the daemon last settled on
    before_erasure: dict[str, Figures] = {}  # of the days that one has changed

    @classmethod
    def of(cls, project: Project) -> Self:
        book = cls.model_validate(read_json(project.store.folder / "nights.json"))
        if (book.completed or "") > now():  # by a clock that was ahead
            book.completed = None
        return book

    def save(self, project: Project) -> None:
        content = self.model_dump(exclude={"nights": {"__all__": {"incidents"}}})
        write_json(project.store.folder / "nights.json", content)

    @property
    def last(self) -> Outcome | None:
        return self.nights[-1] if self.nights else None

    def enter(self, outcome: Outcome, ends_night: bool) -> None:
        """A backfill or a single day only brings the last night's state up to date."""
        if ends_night:
            earlier = [own for own in self.nights if own.night != outcome.night]
            self.nights = [*earlier, outcome][-NIGHTS_KEPT:]
        elif self.last:
            self.nights[-1] = replace(self.last, state=outcome.state)

    def drop_nights_after(self, night: str) -> None:
        """A clock that was ahead recorded them. Cron may be one night ahead of the daemon."""
        last = later(night, 1)
        self.nights = [own for own in self.nights if own.night <= last]
        if (self.looked_through or "") > last:
            self.looked_through = self.last.night if self.last else None
        if (self.first_night or "") > last:
            self.first_night = None


def last_outcome(project: Project) -> Outcome | None:
    last = Logbook.of(project).last
    return last and replace(last, incidents=Incidents(project).standing)


def detect(
    table: Incidents, book: Logbook, night: str | None, days: Sequence[Day], timeline: Timeline | None = None
) -> list[Incident]:
    """Runs the detectors. Without a `night`, logs are missed only as far as the last night missed them."""
    project = table.project
    timeline = timeline or Timeline(project, [day.stored for day in days if day.records])
    due, through = night or (book.last.night if book.last else None), night or tonight(project)
    whole = [day for day in days if day.name <= through and not day.missing_sources]
    found = [
        *detectors.of_failures(days, book.failures),
        *detectors.of_deliveries(project),
        *detectors.of_losses(table),
        *(of_silences(project, days, due, book.first_night or due, INTAKE in book.failures) if due else ()),
        *of_days(project, whole, book.before_erasure),
        *of_replay(project),
        *of_alerts(*with_replay(timeline)),
        *of_mixes(project.settings, timeline.explained),
    ]
    recent = later(tonight(project), -FIRST_LOOK_DAYS)
    grown = [d.name for d in whole if d.records and d.counts.read > table.rows_seen.get(d.name, 0)]
    late = [name for name in grown if name > recent]

    def is_news(ended: Incident) -> bool:
        """It began since the last night, or came with late rows."""
        if str(ended.since) > (book.looked_through or recent):
            return True
        return any(ended.covers(name) for name in late) and not table.knows(ended)

    return [one for one in found if one.stands or (night and is_news(one))]


def settle(project: Project, run: RunSummary) -> Outcome:
    """Ends a run: records what stands, tells the channel what is news, and calls the heartbeat."""
    daemon = run.basis is not None
    with project.store.lock("notices"):
        book, days = Logbook.of(project), all_days(project)
        clock = note_clock(project, days)
        if clock.behind:
            return _interrupted(project, next(detectors.of_clock(clock)), night=False, daemon=daemon)
        book.drop_nights_after(tonight(project))
        book.failures = still_failing(project, days, book.failures | dict(run.failures))
        audited = [day for day in days if day.records]
        timeline = Timeline(project, [day.stored for day in audited])
        found = [*detectors.of_clock(clock), *detect(Incidents(project), book, run.night, days, timeline)]
        watched = with_replay(timeline)
        with editing(project) as table:
            post_alerts(table, audited, watched.alerts, run.backfill, clock.reached)
            for row in table.standing:
                if row.kind == "no_logs" and row.since and is_quiet(project, row.since):
                    row.resolution = f"{row.since} is now one of the `quiet_days`."
            table.update(found, unless=["webhook", "heartbeat"] if project.config.heartbeat else ["webhook"])
            review_decisions(table, *watched)
        sent = send(project, daemon)
        if run.night:
            if not days or days[0].name <= later(run.night, 4):  # or a first run's clock is behind
                book.first_night = book.first_night or run.night
                book.looked_through = run.night
            book.audited = list(run.audited) or book.audited
            if run.heartbeat and sent and not any(one.kind == "failed" and one.exit_code for one in found):
                book.completed = now()
                _beat(project)
                send(project, daemon)
        standing = Incidents(project).standing
        incidents = [*(one for one in found if not one.stands), *standing]
        code = _exit_code(project, run, days, standing)
        outcome = Outcome(run.night or tonight(project), now(), _state(standing), code, incidents)
        _enter(project, book, outcome, bool(run.night), run.basis)
    return outcome


def _beat(project: Project) -> None:
    try:
        heartbeat.beat(project)
    except WhogetsError as error:
        with editing(project) as table:
            table.open(Incident("heartbeat", "", str(error), "The heartbeat works again."))
    else:
        with editing(project) as table:
            table.resolve(table.get("heartbeat"))


def _enter(project: Project, book: Logbook, outcome: Outcome, ends_night: bool, basis: str | None) -> None:
    """Records the outcome. The cron monitor hears once that a night has failed."""
    known = book.last and (book.last.night, book.last.state) == (outcome.night, "failed")
    undone = any(one.kind in WORK_UNDONE and one.exit_code for one in outcome.incidents)
    if ends_night and undone and not known and heartbeat.signal_failure(project):
        book.completed = None  # so that the daemon calls it again once the night is made good
    book.enter(outcome, ends_night)
    book.basis = basis
    book.save(project)


def _state(standing: Sequence[Incident]) -> State:
    if any(one.kind in WORK_UNDONE for one in standing):
        return "failed"
    return "needs_person" if any(one.state in ("open", "acknowledged") for one in standing) else "well"


def _exit_code(project: Project, run: RunSummary, days: Sequence[Day], standing: Sequence[Incident]) -> int:
    """A day that is too small stops no other, so it gives 4 only if the run has no other result."""
    ours = [one for one in standing if one.kind != "webhook" and (run.night or one.kind == "unreadable")]
    codes = [one.exit_code for one in ours] + [failure.exit_code for failure in run.failures.values()]
    judged = [day for day in days if day.name in run.audited and day.records]
    all_blocked = judged and all(day.blocked for day in judged)
    if not days or (all_blocked and not (run.night and all(as_expected(project, day) for day in judged))):
        codes.append(BlockedError.exit_code)
    of_webhook = next((one.exit_code for one in standing if one.kind == "webhook"), 0)
    return min(filter(None, codes), default=of_webhook)


def fail(project: Project, failure: Failure, night: bool = True, daemon: bool = False) -> Outcome:
    """Ends a run that could not go on. It reads no day, since that may be the very thing that fails."""
    return _interrupted(project, detectors.run_failed(failure), night, daemon)


def _interrupted(project: Project, incident: Incident, night: bool, daemon: bool) -> Outcome:
    """What was open stays open."""
    outcome = Outcome(tonight(project), now(), _state([incident]), incident.exit_code, [incident])
    try:
        with project.store.lock("notices"):
            book = Logbook.of(project)
            with editing(project) as table:
                table.open(incident)
            send(project, daemon)
            standing = Incidents(project).standing
            outcome = replace(outcome, state=_state(standing), incidents=standing)
            _enter(project, book, outcome, night or not book.last, None)
    except (OSError, WhogetsError):  # the disk is full or the record damaged, which is the very thing to tell
        for channel in channels(project):
            if (channel.key, incident.text) not in _told_without_disk:
                with suppress(WhogetsError):
                    channel.post([incident.text])
                    _told_without_disk.add((channel.key, incident.text))
    return outcome


def note_failure(project: Project, subject: str, failure: Failure) -> None:
    """For `status`. The channel hears of it when the night is settled, if no retry has mended it."""
    with project.store.lock("notices"):
        book = Logbook.of(project)
        book.failures[subject] = failure
        book.save(project)


def note_erasure(project: Project, name: str, rows: int, groups: Collection[str]) -> None:
    """Before so many rows of that day are erased, and with them these `groups`."""
    partition = project.store.partition(name)
    day = Day(partition, partition.published(), "current", "")
    with project.store.lock("notices"):
        book = Logbook.of(project)
        if own := Figures.of([day], book.before_erasure).get(name):
            sizes = {axis: {g: n for g, n in of.items() if g not in groups} for axis, of in own.sizes.items()}
            book.before_erasure[name] = own._replace(sizes=sizes, left=day.counts.read - rows)
            book.save(project)


def note_damage(project: Project, text: str) -> None:
    """What a run has mended. The channel hears of it when the night is settled."""
    with editing(project) as table:
        table.announce(Incident("damage", "", text))
