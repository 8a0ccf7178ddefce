"""How far the machine's clock can be believed. What cannot be undone waits until something bears it out."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

from whogets.engine.config import CONFIG_NAME
from whogets.engine.project import Project
from whogets.files.writing import read_json, write_json
from whogets.monitor.days import Day

HOLDS_FOR = timedelta(hours=12)  # a clock that has gone on for so long is believed: the next night's is
LEAP = timedelta(days=31)  # a longer pause between two runs is told


def later(day: str, days: int) -> str:
    return str(date.fromisoformat(day) + timedelta(days=days))


@dataclass
class Clock:
    today: str = ""
    reached: str = ""  # the latest date that an earlier night, or a day of logs, bears out
    since: str = ""  # the reading that the next night can bear out, as an ISO time
    leapt_from: str = ""  # the date of the run before a leap that nothing bears out yet
    retention_days: int | None = None  # as it was last applied in full
    asked: str = ""  # the date on which a person set it

    @property
    def sure(self) -> bool:
        return self.reached == self.today

    @property
    def behind(self) -> bool:
        """By more than a change of time zone explains."""
        return self.reached > later(self.today, 1)

    @property
    def believed(self) -> str:
        """The date that retention goes by. Empty while there is none."""
        return self.today if self.asked == self.today else min(self.today, self.reached)

    @property
    def doubt(self) -> str | None:
        if self.behind:
            return (
                f"The clock says {self.today}, but this project has already seen {self.reached}. Put the "
                "clock right. If it is right, the next night goes on as usual."
            )
        if self.leapt_from:
            return (
                f"The clock says {self.today}, but the run before this one was on {self.leapt_from}. If it "
                "is wrong, put it right. No day expires by that date until the next night bears it out."
            )
        return None


def clock_of(project: Project, days: Sequence[Day]) -> Clock:
    """As it reads now. `note_clock` keeps that for the next run."""
    clock = Clock(**read_json(project.store.folder / "clock.json"))
    now, zone = datetime.now(UTC), ZoneInfo(project.config.timezone)
    today = clock.today = str(project.today())
    audited = [day for day in days if day.records and day.records["messages"].counts.read]
    if not clock.since:  # an earlier release kept no readings. Its last day may be a wrong clock's
        clock.reached = audited[-2].name if len(audited) > 1 else ""
    since = datetime.fromisoformat(clock.since) if clock.since else now
    if now - since >= HOLDS_FOR:
        then = str(since.astimezone(zone).date())
        clock.leapt_from = then if now - since > LEAP and then >= clock.reached else ""
        if then > clock.reached or today < clock.reached:
            clock.reached = then
    elif now < since:
        clock.leapt_from = ""
    if not timedelta(0) < now - since < HOLDS_FOR:
        clock.since = now.isoformat()
    # A study's days come from this same clock, and a day too small to test may be a few stray rows.
    ended = (day for day in reversed(audited) if day.name < today and not project.config.study)
    if logged := next((day.name for day in ended if not day.blocked), None):
        clock.reached = max(clock.reached, later(logged, 1))
    if clock.reached and clock.reached <= today <= later(clock.reached, 1):
        clock.reached, clock.leapt_from = today, ""
    return _with_setting(project, clock, now)


def _with_setting(project: Project, clock: Clock, now: datetime) -> Clock:
    """A person who has just set `retention_days`, under this same clock, need not wait for a night."""
    limit = project.config.retention_days
    if limit != clock.retention_days:
        saved = datetime.fromtimestamp((project.root / CONFIG_NAME).stat().st_mtime, UTC)
        clock.asked = clock.today if abs(now - saved) < HOLDS_FOR else ""
    return replace(clock, retention_days=limit) if clock.believed == clock.today else clock


def note_clock(project: Project, days: Sequence[Day]) -> Clock:
    path = project.store.folder / "clock.json"
    with project.store.lock("clock"):
        clock = clock_of(project, days)
        if asdict(clock) != read_json(path):
            write_json(path, asdict(clock))
    return clock


def misdated(project: Project, clock: Clock, days: Sequence[Day]) -> list[Day]:
    """What a run under a clock that was ahead has left in the future, where it would pass for the latest day.

    That is one night of a study, or stray rows of logs. More than that means that the clock is behind now.
    """
    ahead = [day for day in days if clock.sure and day.records and day.name > later(clock.today, 2)]
    if project.config.study:
        return ahead if len(ahead) == 1 else []
    return [day for day in ahead if day.blocked and day.state not in ("expired", "frozen")]


def overdue(project: Project, clock: Clock, days: Sequence[Day]) -> list[str]:
    """The days that retention would take, if the clock were borne out."""
    limit = project.config.retention_days
    if not limit:
        return []
    first, last = clock.believed and later(clock.believed, -limit), later(clock.today, -limit)
    return [day.name for day in days if day.records and day.state != "expired" and first <= day.name < last]
