"""A stretch of one file, as columns or as JSON records, with one way to ask either for a field."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import polars as pl

from whogets.core.errors import InputError
from whogets.formats.values import Values, as_list, descend, name_key, paths_in, remainder, text_series

# A record: its line, its value, the text that it came from, and why it could not be read.
Item = tuple[int, Any, str, str | None]

CUT_OFF = "cut off: the file ends in the middle of this row"
_ROWS_LISTED = 50


@dataclass
class Batch(ABC):
    source: str
    lines: Sequence[int]
    # Rows that could not be read: position in the batch -> (reason, what the file held).
    problems: dict[int, tuple[str, str]]

    # Whether every batch of the file has the same fields.
    has_header: ClassVar[bool]

    def __len__(self) -> int:
        return len(self.lines)

    @property
    @abstractmethod
    def names(self) -> list[str]: ...

    @abstractmethod
    def column(self, name: str) -> Values: ...

    @abstractmethod
    def dicts(self, limit: int | None = None) -> list[dict[str, Any]]: ...

    @abstractmethod
    def contents(self) -> list[str]:
        """Each row as text that depends on that row alone, for its id."""

    def find(self, path: str) -> Values | None:
        """A column in any spelling of its name, or a field inside one. None if there is neither."""
        same = [name for name in self.names if name_key(name) == name_key(path)]
        if same:
            return self._one_of(path, same)
        for name in self.names:
            if rest := remainder(path, name):
                values = [descend(value, rest) for value in as_list(self.column(name))]
                if any(value is not None for value in values):
                    return values
        return None

    def _one_of(self, path: str, names: list[str]) -> Values:
        if len(names) == 1:
            return self.column(names[0])
        if self.has_header and path in names:
            return self.column(path)
        if self.has_header:
            raise InputError(
                f"{self.source}: {path!r} could be any of the columns {names}. Name one exactly."
            )
        columns = [as_list(self.column(name)) for name in sorted(names, key=lambda name: name != path)]
        return [next((cell for cell in row if cell is not None), None) for row in zip(*columns, strict=True)]

    def paths(self) -> list[str]:
        rows = self.dicts(_ROWS_LISTED)
        found = (path for name in self.names for row in rows for path in paths_in(name, row.get(name)))
        return list(dict.fromkeys(found))


@dataclass
class FrameBatch(Batch):
    frame: pl.DataFrame
    has_header = True

    @property
    def names(self) -> list[str]:
        return self.frame.columns

    def column(self, name: str) -> Values:
        column, twin = self.frame[name], f"{name} (2)"
        if twin in self.names and not column.equals(self.frame[twin]):
            raise InputError(f"{self.source} has two different columns called {name!r}. Rename one of them.")
        return column

    def dicts(self, limit: int | None = None) -> list[dict[str, Any]]:
        return self.frame[:limit].to_dicts()

    def contents(self) -> list[str]:
        names = sorted(self.names, key=name_key)
        cells = pl.DataFrame({str(place): text_series(self.frame[name]) for place, name in enumerate(names)})
        contents = cells.select(pl.concat_str(pl.all().fill_null(""), separator="\x1f")).to_series().to_list()
        for position, (_, held) in self.problems.items():
            contents[position] = held
        return contents


@dataclass
class RecordBatch(Batch):
    records: list[dict[str, Any]]
    raw: list[str] | None = None
    has_header = False

    @cached_property
    def names(self) -> list[str]:
        first = self.records[0] if self.records else {}
        return [*first, *sorted(set().union(*self.records).difference(first))]

    def column(self, name: str) -> Values:
        return [record.get(name) for record in self.records]

    def dicts(self, limit: int | None = None) -> list[dict[str, Any]]:
        return self.records[:limit]

    def contents(self) -> list[str]:
        return self.raw or [json.dumps(record, sort_keys=True, default=str) for record in self.records]
