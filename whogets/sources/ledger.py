"""The intake's ledger: which files were read, and which stored rows belong to which day."""

import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from whogets.core.hashing import fingerprint
from whogets.engine.project import Project
from whogets.engine.store.partition import GRACE_SECONDS, sealed, unnamed
from whogets.engine.store.record import Record
from whogets.files.checksums import checked, damaged
from whogets.files.writing import read_json, read_record, write_json
from whogets.formats.rows import READING_VERSION
from whogets.sources.deliveries import DayEntry, Delivery, Method, Part, Pull, Seen, Unreadable
from whogets.sources.inbox import delivered_files, state_of


@dataclass
class Ledger:
    path: Path
    parts: list[Part] = field(default_factory=list)
    days: dict[str, DayEntry] = field(default_factory=dict)
    deliveries: dict[int, Delivery] = field(default_factory=dict)
    methods: dict[str, Method] = field(default_factory=dict)
    files: dict[str, Seen] = field(default_factory=dict)
    pulls: dict[str, Pull] = field(default_factory=dict)  # by source
    labels: dict[str, list[str]] = field(default_factory=dict)  # spellings in use
    absent: list[str] = field(default_factory=list)  # configured columns that no file in the inbox has
    erased: dict[str, int] = field(default_factory=dict)  # rows, by day
    next_call: int = 0
    side_table: str | None = None  # its hash
    side_table_since: int = 0  # the first call that it labelled
    finished: float = 0.0
    seconds: float = 0.0  # how long the last intake took
    checksums: dict[str, str] = field(default_factory=dict)  # of the files of rows and keys

    @classmethod
    def of(cls, project: Project) -> "Ledger":
        path = project.store.folder / "intake" / "ledger.json"
        stored = read_json(path)
        if not stored and (read_record(path) is not None or _has_had_rows(project)):
            raise damaged(path)
        try:
            ledger = cls.from_json(path, stored)
        except (KeyError, TypeError, AttributeError):
            raise damaged(path) from None
        ledger.absent = [column for column in ledger.absent if column in project.settings.label_columns]
        return ledger

    @classmethod
    def from_json(cls, path: Path, stored: dict[str, Any]) -> "Ledger":
        ledger = cls(path, **stored)
        ledger.parts = [Part(**part) for part in stored.get("parts", [])]
        ledger.days = {day: DayEntry(**entry) for day, entry in stored.get("days", {}).items()}
        ledger.deliveries = {int(n): Delivery(**one) for n, one in stored.get("deliveries", {}).items()}
        ledger.methods = {key: Method(**method) for key, method in stored.get("methods", {}).items()}
        ledger.files = {name: Seen(**seen) for name, seen in stored.get("files", {}).items()}
        ledger.pulls = {name: Pull(**pull) for name, pull in stored.get("pulls", {}).items()}
        return ledger

    def files_of(self, source: str) -> dict[str, Seen]:
        return {name: seen for name, seen in self.files.items() if seen.source == source}

    def rows_of(self, source: str) -> int:
        """In the files that it still holds, with any repeats."""
        numbers = {seen.delivery for seen in self.files_of(source).values()}
        return sum(self.deliveries[number].rows for number in numbers if number is not None)

    @property
    def key_files(self) -> set[str]:
        return {entry.keys for entry in self.days.values() if entry.keys}

    @property
    def named(self) -> set[str]:
        return {part.name for part in self.parts} | self.key_files

    def checked(self, name: str) -> Path:
        """The path of a file of rows or keys. Raises if it is damaged."""
        return checked(self.path.with_name(name), self.checksums.get(name))

    def save(self) -> None:
        named, stored = self.named, read_json(self.path)
        before = {part["name"] for part in stored.get("parts", [])}
        for name in before - named:
            if (path := self.path.with_name(name)).exists():
                os.utime(path)  # starts its grace period, as a run may be reading it
        before |= {entry.get("keys") for entry in stored.get("days", {}).values()}
        checksums = sealed(self.path.parent, self.checksums, named, before, self.key_files)
        self.checksums = {name: one for name, one in checksums.items() if name in named}
        write_json(self.path, {key: value for key, value in asdict(self).items() if key != "path"})

    def delete_superseded(self, grace_seconds: float = GRACE_SECONDS) -> None:
        folder, named = self.path.parent, self.named
        keys = [
            path for path in folder.glob("keys-*.parquet") if path.name not in named
        ]  # only we read these
        for path in [*unnamed(folder, named, grace_seconds), *keys]:
            path.unlink(missing_ok=True)

    def by_day(self) -> dict[str, list[Part]]:
        days: dict[str, list[Part]] = {}
        for part in self.parts:
            days.setdefault(part.day, []).append(part)
        return days

    def note_changes(self, day: str, published: Mapping[str, Record], changes: Counter[str]) -> None:
        """They add up until the day is audited again."""
        entry = self.days.setdefault(day, DayEntry())
        audited = published["deliveries"].parts if "deliveries" in published else []
        earlier = entry.changes if entry.audited_parts == audited else {}
        entry.changes, entry.audited_parts = dict(Counter(earlier) + changes), audited

    def sources(self, day: str) -> list[Delivery]:
        return [self.deliveries[number] for number in self.days.get(day, DayEntry()).sources]

    @property
    def unreadable(self) -> list[Unreadable]:
        absent = (
            f"No file in the inbox has the column {column!r}, which whogets.yaml names. Correct its name, "
            "or remove it there."
            for column in self.absent
        )
        return [
            *(Unreadable(name, seen.error) for name, seen in self.files.items() if seen.error),
            *([Unreadable("", " ".join(absent))] if self.absent else []),
        ]

    @property
    def cut_off(self) -> list[str]:
        """The files of the inbox whose last row is not whole."""
        read = ((name, seen.delivery) for name, seen in self.files.items())
        return [name for name, number in read if number is not None and self.deliveries[number].cut_off]

    @property
    def errors(self) -> list[str]:
        return [reason for _, reason in self.unreadable]


def _has_had_rows(project: Project) -> bool:
    """Then an empty ledger would pass for one whose days have lost all their rows."""
    if not project.nightly or project.config.study:
        return False
    published = (partition.published().get("messages") for partition in project.store.partitions())
    return any(record and record.counts.read for record in published)


def method_of(project: Project) -> Method:
    return Method.of(project.settings, READING_VERSION)


def stamp(state: os.stat_result, method: str) -> str:
    """Changes when the file, or the way to read it, may have."""
    return fingerprint(state.st_size, state.st_mtime_ns, method)


def waiting(project: Project, ledger: Ledger) -> dict[str, str]:
    """Stamps of files that the intake has not seen as they are; "" for an unreadable one that is gone."""
    if project.config.study:
        return {}
    method, files = method_of(project).key, delivered_files(project)
    stamps = {name: stamp(state, method) for name, path in files.items() if (state := state_of(path))}
    pulled = set(map(str, project.config.remote_sources))
    unreadable = (name for name, seen in ledger.files.items() if seen.error and seen.source not in pulled)
    removed = {name: "" for name in unreadable if name not in stamps}

    def is_new(seen: Seen | None, now: str) -> bool:
        if seen is None or (seen.again_on and seen.again_on <= str(project.today())):
            return True
        return seen.stamp != now or seen.side_table not in (None, project.side_table_sha256)

    return {name: now for name, now in stamps.items() if is_new(ledger.files.get(name), now)} | removed
