"""The table of incidents: all that needs a person, or once did. Nothing else knows what is open.

The detectors say what they find, and people what they have decided. The table works out what has changed,
and puts that in the outbox. Both are stored in one file, so a kill can neither lose a notice nor queue it
twice.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from typing import Literal

from pydantic import TypeAdapter

from whogets.core.tables import Gap
from whogets.engine.project import Project
from whogets.files.writing import read_json, write_json
from whogets.monitor.outbox import Outbox, Progress
from whogets.report.naming import finding_name

State = Literal["open", "acknowledged", "accepted", "fixed"]
OURSELVES = "whogets"  # as the author of a change

# Alerts are posted by rules of their own, a loss by the run that found it, and a webhook that is down never.
_NOT_POSTED = ("alert", "loss", "webhook")
# Their subjects are hashes, numbers and dates, which hold no label and so outlast the incident.
_REMEMBERED = ("alert", "loss", "instrument_changed", "prompt_changed")
WORK_UNDONE = ("failed", "webhook")


@dataclass
class PostedAlert:
    """The last that the channel has heard of a gap."""

    fired: str
    since: str
    side: int  # the gap's sign, or 0 within the margin
    name: str
    doubted_since: str | None = None  # the date from which the days no longer bear it out


@dataclass(frozen=True)
class GapSize:
    """With its 95% interval, in the measure's own unit."""

    estimate: float
    low: float
    high: float

    @property
    def far_end(self) -> float:
        return self.high if self.estimate > 0 else self.low


@dataclass(frozen=True)
class Change:
    """An entry in an incident's log. What it left as it was is None."""

    at: str  # ISO time
    by: str
    state: State | None = None
    reason: str | None = None
    until: str | None = None
    owner: str | None = None  # empty, where the owner was taken off
    note: str | None = None

    def __str__(self) -> str:
        parts = [_decided(self.state, self.until, self.reason)] if self.state else []
        parts += [f"owner: {self.owner or 'nobody'}"] * (self.owner is not None)
        return "; ".join(parts + [f"note: {self.note}"] * bool(self.note))


def _decided(state: State, until: str | None, reason: str | None) -> str:
    return state + f" until {until}" * bool(until) + f" ({reason})" * bool(reason)


@dataclass
class Incident:
    kind: str
    subject: str | None  # with the kind, what keeps it the same incident from night to night
    text: str
    resolution: str = ""  # what to say when it has ended
    since: str | None = None  # the first day that has it
    report: str | None = None  # the day whose report shows it
    exit_code: int = 0
    cause: str = ""  # it is posted again if this changes
    stands: bool = True  # found False, it began and ended between two runs
    gap: Gap | None = None  # of an alert
    size: GapSize | None = None
    # People decide on these. A decision outlasts the incident, since a backfill may bring that back.
    state: State = "open"
    owner: str = ""
    reason: str = ""
    until: str | None = None  # the last day of an acceptance
    up_to: float | None = None  # the widest gap that is accepted, with its sign
    seen: str | None = None  # the newest day when it was decided, or the fingerprint of an audit's messages
    from_file: bool = False  # the acceptance is that of --accepted
    log: list[Change] = field(default_factory=list)
    # The table fills in the rest.
    id: int | None = None
    opened: str | None = None  # ISO times
    resolved: str | None = None
    posted_cause: str | None = None
    posted_alert: PostedAlert | None = None

    @property
    def key(self) -> tuple[str, str | None]:
        return self.kind, self.subject

    @property
    def name(self) -> str:
        return finding_name(self.gap) if self.gap else self.kind.replace("_", " ")

    @property
    def needs_person(self) -> bool:
        return self.stands and self.state == "open"

    @property
    def decision(self) -> str:
        """As in "accepted until 2027-03-31 (asked for by law); owner: Ana"."""
        until = self.until if self.state == "accepted" else None
        reason = self.reason if self.state != "open" else None
        state = (
            "resolved" if self.state == "open" and not self.stands else _decided(self.state, until, reason)
        )
        return state + f"; owner: {self.owner}" * bool(self.owner)

    def covers(self, day: str | None) -> bool:
        """Whether that is one of the days of a fault."""
        return bool(self.since and day and self.report and self.since <= day <= self.report)

    def is_within(self, limit: float | None) -> bool:
        """As for a build: a gap is wider than a limit only once its whole interval lies past it."""
        if not limit or self.size is None or self.size.estimate * limit < 0:
            return False
        return self.size.low <= limit if limit > 0 else self.size.high >= limit

    def record(self, change: Change, seen: str | None = None) -> None:
        self.log.append(change)
        if change.owner is not None:
            self.owner = change.owner
        if change.state:
            self.state, self.reason, self.until = change.state, change.reason or "", change.until
            self.up_to = self.size.far_end if self.size and change.state == "accepted" else None
            self.seen, self.from_file = seen, False


_ROWS = TypeAdapter(list[Incident])


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class Incidents:
    """The table as it is now. To change it, use `editing`."""

    def __init__(self, project: Project) -> None:
        project = project.logs or project  # a nightly replay's incidents are among those of its logs
        self.project, self.path = project, project.store.folder / "incidents.json"
        stored = read_json(self.path)
        self.rows = _ROWS.validate_python(stored.get("incidents", []))
        progress = {key: Progress(**own) for key, own in stored.get("channels", {}).items()}
        self.outbox = Outbox(project, stored.get("outbox", []), progress)
        self.rows_seen: dict[str, int] = stored.get("rows_seen", {})  # by day, when alerts were last posted
        self._date_acceptances()

    def _date_acceptances(self) -> None:
        """An acceptance holds through its last day. One that a wrong clock has ended holds again."""
        for row in self.rows:
            if not row.until:
                continue
            state: State = "accepted" if str(self.project.today()) <= row.until else "open"
            if state != row.state:
                why = f"the acceptance ended on {row.until}" if state == "open" else "the clock was put right"
                row.state = state
                row.log.append(Change(now(), OURSELVES, state, why))
                if row.stands:
                    self.tell(row, f"is {state} again: {why}.")

    def tell(self, row: Incident, news: str) -> None:
        what = "Alert" if row.kind == "alert" else "Incident"
        self.outbox.put(f"{what} {row.id}, {row.name}, {news}", "history" if row.gap else row.report)

    def reopen(self, row: Incident, why: str) -> None:
        self.tell(row, f"was {row.state}, and is open again: {why}.")
        row.record(Change(now(), OURSELVES, "open", why))

    def save(self) -> None:
        rows = [asdict(row) for row in self.rows]
        content: dict[str, object] = {
            "incidents": rows,
            "outbox": self.outbox.waiting,
            "rows_seen": self.rows_seen,
        }
        content["channels"] = {key: asdict(own) for key, own in self.outbox.progress.items()}
        if content != read_json(self.path):
            write_json(self.path, content)

    @property
    def standing(self) -> list[Incident]:
        """Work that is undone comes first, and alerts last."""
        rows = (row for row in self.rows if row.stands)
        return sorted(rows, key=lambda row: (row.kind not in WORK_UNDONE, row.kind == "alert"))

    def get(self, kind: str, subject: str | None = "") -> Incident | None:
        return next((row for row in self.rows if row.key == (kind, subject)), None)

    def knows(self, found: Incident) -> bool:
        """Whether a fault of its kind was ever noted on one of its days."""
        alike = (row for row in self.rows if row.kind == found.kind)
        return any(row.covers(found.since) or found.covers(row.since) for row in alike)

    def add(self, found: Incident) -> Incident:
        """A new row, of which the channel does not hear. Rows are never deleted, so an id is never reused."""
        row = replace(found, id=len(self.rows) + 1, opened=now())
        self.rows.append(row)
        if not row.stands:
            self._close(row)
        return row

    def announce(self, found: Incident) -> None:
        """Something that is over by the time it is found."""
        self.outbox.put(found.text, found.report)
        self.add(replace(found, stands=False))

    def open(self, found: Incident) -> None:
        """Opens it, or brings its row up to date. A gap that comes back keeps its id."""
        row = self.get(*found.key) or self.add(found)
        for name in ("text", "resolution", "since", "report", "exit_code", "cause", "gap", "size"):
            setattr(row, name, getattr(found, name))
        row.stands, row.resolved = True, None
        # A webhook that is set later hears of all that is open.
        if self.project.config.webhook and row.kind not in _NOT_POSTED and row.posted_cause != row.cause:
            self.outbox.put(row.text, row.report)
            row.posted_cause = row.cause

    def resolve(self, row: Incident | None) -> None:
        if row is None or not row.stands:
            return
        if row.posted_cause is not None:
            self.outbox.put(f"Resolved: {row.resolution}")
        self._close(row)

    def _close(self, row: Incident) -> None:
        """Its words go, since they may hold labels that retention should remove."""
        row.stands, row.resolved, row.text, row.resolution = False, now(), "", ""
        row.subject = row.subject if row.kind in _REMEMBERED else None

    def update(self, found: Sequence[Incident], unless: Collection[str] = ()) -> None:
        """Resolves what was not found again, `unless` it is of a kind that nobody looked for."""
        standing = {one.key: one for one in found if one.stands}
        for row in self.rows:
            if row.key not in standing and row.kind not in unless:
                self.resolve(row)
        for one in found:
            if not one.stands:
                self.announce(one)
        for one in standing.values():
            self.open(one)


@contextmanager
def editing(project: Project) -> Iterator[Incidents]:
    """The table under its lock. It is saved if the block ends well, so that no writer undoes another."""
    with (project.logs or project).store.lock("incidents"):
        table = Incidents(project)
        yield table
        table.save()
