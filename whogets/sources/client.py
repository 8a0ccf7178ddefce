"""What the client of each kind of source gives the intake, and how a source is pulled day by day."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta
from pathlib import Path
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from whogets.columns import Reading
from whogets.core.errors import InputError, WhogetsError
from whogets.core.hashing import fingerprint
from whogets.core.progress import progress
from whogets.engine.source_settings import DailySource
from whogets.sources.deliveries import Seen

SAMPLE_DAYS, SAMPLE_ROWS = 8, 500


class SourceDown(WhogetsError):
    """A source did not answer, or refused. The message holds no key."""


class Copy(NamedTuple):
    """A local file of what a source holds. It is deleted once it has been read."""

    name: str  # in the ledger
    path: Path
    marks: Sequence[str] = ()  # hashes of the objects, or the day, that it holds for good


@dataclass
class Known:
    """What earlier pulls of one source brought."""

    files: Mapping[str, Seen] = field(default_factory=dict)
    outdated: Collection[str] = ()  # those of the files that must be read again
    expired: Collection[str] = ()  # days

    @property
    def marks(self) -> set[str]:
        """Of what need not be fetched."""
        return {mark for name, seen in self.files.items() if name not in self.outdated for mark in seen.marks}


class Client(ABC):
    def __init__(self, reading: Reading, folder: Path) -> None:
        self.reading, self.folder = reading, folder
        self.gone: set[str] = set()  # after a whole fetch, the known files that the source no longer has

    @abstractmethod
    def fetch(self, known: Known) -> Iterator[list[Copy]]:
        """What is new, a few files at a time. The caller may empty the folder after each list."""

    @abstractmethod
    def sample(self) -> list[Copy]:
        """A little of what is newest."""


class DailyClient(Client):
    """Fetches whole days. A mark on the highest id or time would lose a row that is committed late."""

    source: DailySource

    @abstractmethod
    def rows(self, start: datetime, end: datetime) -> Iterator[dict[str, Any]]:
        """From `start`, and before `end`."""

    def fetch(self, known: Known) -> Iterator[list[Copy]]:
        asked = self.source.model_dump(exclude={"name", "since", "late_days"})
        days, have = self._days(), known.marks
        settled = {day: fingerprint(asked, day.date()) for day in days[: -self.source.late_days - 1]}
        wanted = [
            day for day in days if settled.get(day) not in have and str(day.date()) not in known.expired
        ]
        with progress(f"Pulling {self.source}", len(wanted), "days") as bar:
            for day in wanted:
                yield [self._copy(day)._replace(marks=[settled[day]] if day in settled else [])]
                bar.update()

    def sample(self) -> list[Copy]:
        days = self._days()
        for day in [*days[::-1][:SAMPLE_DAYS], *days[:1]]:
            if (copy := self._copy(day, SAMPLE_ROWS)).path.stat().st_size:
                return [copy]
        return []

    def _days(self) -> list[datetime]:
        """The start of each, through today."""
        zone, since = ZoneInfo(self.reading.timezone), self.source.since
        count = (datetime.now(zone).date() - since).days + 1
        return [datetime.combine(since + timedelta(days=offset), time(), zone) for offset in range(count)]

    def _copy(self, day: datetime, limit: int | None = None) -> Copy:
        path = self.folder / f"{day.date()}.jsonl"
        with path.open("w", encoding="ascii") as file, progress(str(day.date()), unit="rows") as bar:
            for count, row in enumerate(self.rows(day, day + timedelta(days=1)), 1):
                file.write(_ENCODER.encode(row) + "\n")
                bar.update()
                if count == limit:
                    break
        return Copy(f"{self.source}/{path.name}", path)


def _as_text(value: Any) -> str:
    """For what JSON has no type for, such as a decimal."""
    return bytes(value).decode(errors="replace") if isinstance(value, bytes | memoryview) else str(value)


_ENCODER = json.JSONEncoder(default=_as_text)  # unlike orjson, it takes an emoji that was cut in half


def from_environment(name: str) -> str:
    """The value of NAME, $NAME or ${NAME}."""
    name = name.strip("${}")
    if not (value := os.environ.get(name, "").strip()):
        raise InputError(f"The environment variable {name} is not set. Set it where whogets runs.")
    return value
