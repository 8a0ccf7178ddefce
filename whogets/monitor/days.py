"""The state of each day, and which days are due."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

from whogets.core.errors import InputError, WhogetsError
from whogets.core.hashing import fingerprint
from whogets.engine.config import WEEKDAYS, Watching
from whogets.engine.loading import RESULT_STAGES, StoredDay, settings_fingerprint
from whogets.engine.planning import Status
from whogets.engine.project import Project
from whogets.engine.store.partition import LOST, Partition, Record, Store
from whogets.engine.store.record import Counts
from whogets.expectations.runner import Check
from whogets.files.writing import read_json
from whogets.monitor.incidents import Incidents
from whogets.report.naming import counted, listing
from whogets.sources.deliveries import DayEntry, Part
from whogets.sources.ledger import Ledger, method_of
from whogets.sources.pulls import missing_sources
from whogets.stages.sources import drawn_under_another_design

EXPLAINED: dict[Status, str] = {
    "current": "up to date",
    "new": "not audited yet; `whogets run` does it",
    "changed": "new rows have come; `whogets run` audits them",
    "stale": "measured with other lexicons or settings; `whogets backfill` brings them up to date",
    "frozen": "old results stand: the study's design changed, or the way to read a file that is gone",
    "expired": "text removed by the retention setting, so they can no longer be backfilled; metrics are kept",
}


@dataclass(frozen=True)
class Day:
    partition: Partition
    records: Mapping[str, Record]  # as published
    state: Status
    target: str  # fingerprint of what it should be computed from

    @property
    def name(self) -> str:
        return self.partition.day

    @property
    def checks(self) -> list[Check]:
        return [
            check for stage in RESULT_STAGES if stage in self.records for check in self.records[stage].checks
        ]

    @property
    def blocked(self) -> bool:
        return any(check.blocks for check in self.checks)

    @property
    def missing_sources(self) -> list[str]:
        """Those that could not be pulled for its audit."""
        return self.records["data_checks"].missing_sources if "data_checks" in self.records else []

    @property
    def is_whole(self) -> bool:
        """Whether its audit has every row that is known of."""
        return self.state not in ("new", "changed") and not self.missing_sources

    @property
    def counts(self) -> Counts:
        return self.records["report"].counts

    @property
    def stored(self) -> StoredDay:
        return self.partition, self.records


def yesterday(project: Project) -> date:
    return project.today() - timedelta(days=1)


def tonight(project: Project) -> str:
    """The day that tonight audits. Logs are judged once their day has ended; a model is sampled now."""
    return str(project.today() if project.config.study else yesterday(project))


def logs_due_through(project: Project) -> str:
    config = project.config
    now = datetime.now(ZoneInfo(config.timezone))
    return str((now - timedelta(hours=config.logs_due_hours)).date() - timedelta(days=1))


def is_quiet(project: Project, day: str) -> bool:
    return bool({day, WEEKDAYS[date.fromisoformat(day).weekday()]} & set(project.config.quiet_days))


def all_days(project: Project, also: str | None = None) -> list[Day]:
    """Every day that has rows or results, and `also` that one, in order."""
    ledger, wanted = Ledger.of(project), settings_fingerprint(project)
    delivered, outdated = ledger.by_day(), _outdated_methods(project, ledger)
    published = {partition.day: partition.published() for partition in project.store.partitions()}
    names = {*delivered, *filter(None, [also])}
    names |= {name for name, own in published.items() if own or project.store.partition(name).withdrawn}
    days = []
    for name in sorted(names):
        records, parts = published.get(name, {}), delivered.get(name, [])
        state: Status = "current"
        if "expired" in records:
            state = "expired"
        elif (parts and _files_needed(ledger, name, outdated)) or drawn_under_another_design(
            project, name, records.get("generations")
        ):
            state = "frozen"
        elif not records:
            state = "new"
        elif (
            ("deliveries" in records and records["deliveries"].parts != _names(parts))
            or (LOST in records and parts)
            or _sources_back(project, ledger, name, records)
        ):
            state = "changed"
        elif records["report"].fingerprint != wanted:
            state = "stale"
        days.append(Day(project.store.partition(name), records, state, fingerprint(_names(parts), wanted)))
    return days


def _sources_back(project: Project, ledger: Ledger, day: str, records: Mapping[str, Record]) -> list[str]:
    """Those that the day's audit lacked, and that have been pulled since or are no longer wanted."""
    lacked = records["deliveries"].missing_sources if "deliveries" in records else []
    return [name for name in lacked if name not in missing_sources(project, ledger, day)]


def checked_day(project: Project, text: str) -> str:
    """Refuses a mistyped day, which would otherwise become a partition."""
    try:
        written_right = str(date.fromisoformat(text)) == text
    except ValueError:
        written_right = False
    if not written_right:
        raise InputError(f"{text!r} is not a day. Write it as YYYY-MM-DD, such as {project.today()}.")
    if project.nightly and text > str(project.today()) and all(text != day.name for day in all_days(project)):
        raise InputError(f"{text} is in the future, and has no messages. Check the date.")
    return text


def audited_days(project: Project) -> list[Day]:
    return [day for day in all_days(project) if day.records]


def history_fingerprint(project: Project) -> str:
    """With the date, since freshness and retention follow the clock."""
    days = [
        (day.state, day.records["metric_tables"].files, day.records["alerts"].files)
        for day in audited_days(project)
    ]
    replayed = Store(project.store.folder / "replay").partitions()
    return fingerprint(
        [*days, *(day.published() for day in replayed)],
        project.fingerprint_of(Watching),
        settings_fingerprint(project),
        Ledger.of(project).errors,
        project.today(),
        [(row.id, len(row.log)) for row in Incidents(project).rows if row.log],
    )


def history_is_stale(project: Project) -> bool:
    return read_json(project.store.folder / "history.json").get("fingerprint") != history_fingerprint(project)


def delivered(project: Project, day: str) -> Record:
    """The record of a day's `deliveries` stage."""
    ledger = Ledger.of(project)
    parts = ledger.by_day().get(day, [])
    if parts and (files := _files_needed(ledger, day, _outdated_methods(project, ledger))):
        raise WhogetsError(
            f"{day} has rows from {', '.join(files)}, which cannot be read again with the new column "
            "settings. Put those files back, or undo the change; until then the day keeps its results."
        )
    return Record(
        parts=[ledger.checked(part.name).name for part in parts],
        rows=sum(part.rows for part in parts),
        inputs=[source.described() for source in ledger.sources(day)],
        missing_sources=missing_sources(project, ledger, day),
    )


_CHANGES = {
    "new": "new",
    "corrected": "corrected",
    "read again": "read again with other settings or labels",
    "gone": "moved or replaced",
    "erased": "erased",
}


def why_changed(project: Project, day: Day) -> str:
    """As in "12 rows new, 1 row corrected"."""
    if LOST in day.records:
        return "what was lost of it can be made again"
    ledger = Ledger.of(project)
    entry = ledger.days.get(day.name, DayEntry())
    changes = entry.changes if entry.audited_parts == day.records.get("deliveries", Record()).parts else {}
    told = [f"{counted(changes[what], 'row')} {words}" for what, words in _CHANGES.items() if what in changes]
    told += (f"{name} is no longer missing" for name in _sources_back(project, ledger, day.name, day.records))
    return ", ".join(told) or "its rows have changed"


class HeldBack(NamedTuple):
    day: str | None
    rows: int
    reason: Literal["expired", "frozen", "undated"]
    sentence: str


def held_back(project: Project) -> list[HeldBack]:
    """Rows that were delivered, and are in no day's results."""
    ledger, found = Ledger.of(project), []
    parts, outdated = ledger.by_day(), _outdated_methods(project, ledger)
    for day, entry in sorted(ledger.days.items()):
        if entry.held_back:
            why = "that day's text has expired, so it cannot be audited again."
            found.append(HeldBack(day, entry.held_back, "expired", _held(entry.held_back, f"for {day}", why)))
        elif day in parts and (files := _files_needed(ledger, day, outdated)):
            audited = project.store.partition(day).published().get("deliveries")
            rows = sum(part.rows for part in parts[day])
            if audited:
                waits = audited.parts == entry.audited_parts
                rows = waits * (entry.changes.get("new", 0) + entry.changes.get("corrected", 0))
            why = (
                f"that day is frozen, since {listing(files, 3)} cannot be read with today's settings. "
                "Put it back in the inbox, or undo the change."
            )
            found += [HeldBack(day, rows, "frozen", _held(rows, f"for {day}", why))] if rows else []
    present = {seen.delivery for seen in ledger.files.values()}
    if undated := [one for one in ledger.deliveries.values() if one.undated and one.number in present]:
        rows, why = (
            sum(one.undated for one in undated),
            "no row there has a possible time. Correct the times.",
        )
        place = f"of {listing([one.file for one in undated], 3)}"
        found.append(HeldBack(None, rows, "undated", _held(rows, place, why)))
    return found


def lacks_files(project: Project, day: str) -> bool:
    """Whether its rows are gone, or cannot be read with today's settings."""
    ledger = Ledger.of(project)
    if day not in ledger.by_day():
        return bool(ledger.sources(day))
    return bool(_files_needed(ledger, day, _outdated_methods(project, ledger)))


def _held(rows: int, place: str, why: str) -> str:
    return f"{counted(rows, 'row')} {place} {'is' if rows == 1 else 'are'} held back: {why}"


def _names(parts: list[Part]) -> list[str]:
    return [part.name for part in parts]


def _outdated_methods(project: Project, ledger: Ledger) -> set[str]:
    now = ledger.methods and method_of(project)
    return {key for key, method in ledger.methods.items() if now and now.contradicts(method)}


def _files_needed(ledger: Ledger, day: str, outdated: set[str]) -> list[str]:
    return sorted({source.file for source in ledger.sources(day) if source.method in outdated})
