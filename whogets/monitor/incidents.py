"""The table of incidents: all that needs a person, or once did. Nothing else knows what is open.

The detectors say what they find. The table works out what has changed, and puts that in the outbox. Both
are stored in one file, so a kill can neither lose a notice nor queue it twice.
"""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from typing import Literal

from pydantic import TypeAdapter

from whogets.engine.project import Project
from whogets.files.writing import read_json, write_json
from whogets.monitor.days import is_quiet
from whogets.monitor.outbox import Outbox

State = Literal["open", "acknowledged", "resolved"]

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
    state: State = "open"  # found `resolved`, it began and ended between two runs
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
    def stands(self) -> bool:
        return self.state != "resolved"


_ROWS = TypeAdapter(list[Incident])


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class Incidents:
    """Whoever saves it holds the store's lock `notices` from before reading it."""

    def __init__(self, project: Project) -> None:
        self.project, self.path = project, project.store.folder / "incidents.json"
        stored = read_json(self.path)
        self.rows = _ROWS.validate_python(stored.get("incidents", []))
        self.outbox = Outbox(project, stored.get("outbox", []))
        self.rows_seen: dict[str, int] = stored.get("rows_seen", {})  # by day, when alerts were last posted

    def save(self) -> None:
        rows = [asdict(row) for row in self.rows]
        content = {"incidents": rows, "outbox": self.outbox.waiting, "rows_seen": self.rows_seen}
        if content != read_json(self.path):
            write_json(self.path, content)

    @property
    def standing(self) -> list[Incident]:
        """Work that is undone comes first, and alerts last."""
        rows = (row for row in self.rows if row.stands)
        return sorted(rows, key=lambda row: (row.kind not in WORK_UNDONE, row.kind == "alert"))

    def get(self, kind: str, subject: str | None = "") -> Incident | None:
        return next((row for row in self.rows if row.key == (kind, subject)), None)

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
        self.add(replace(found, state="resolved"))

    def open(self, found: Incident) -> None:
        """Opens it, or brings its row up to date. A gap that comes back keeps its id."""
        row = self.get(*found.key) or self.add(found)
        for name in ("text", "resolution", "since", "report", "exit_code", "cause"):
            setattr(row, name, getattr(found, name))
        if not row.stands:
            row.state, row.resolved = "open", None
        # A webhook that is set later hears of all that is open.
        if self.project.config.webhook and row.kind not in _NOT_POSTED and row.posted_cause != row.cause:
            self.outbox.put(row.text, row.report)
            row.posted_cause = row.cause

    def resolve(self, row: Incident | None) -> None:
        if row is None or not row.stands:
            return
        if row.kind == "no_logs" and row.since and is_quiet(self.project, row.since):
            row.resolution = f"{row.since} is now one of the `quiet_days`."
        if row.posted_cause is not None:
            self.outbox.put(f"Resolved: {row.resolution}")
        self._close(row)

    def _close(self, row: Incident) -> None:
        """Its words go, since they may hold labels that retention should remove."""
        row.state, row.resolved, row.text, row.resolution = "resolved", now(), "", ""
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

    def acknowledge(self) -> list[Incident]:
        """What a person has seen no longer fails `status --check`, unless it is work left undone."""
        seen = [row for row in self.standing if row.kind not in (*WORK_UNDONE, "unreadable")]
        for row in seen:
            row.state = "acknowledged"
        return seen
