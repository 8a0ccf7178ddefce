"""Joins small JSON objects into one file. Some loggers write an object a call, and each file costs 10 ms."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from whogets.columns import Reading
from whogets.core.errors import InputError
from whogets.formats.batches import RecordBatch
from whogets.formats.files import file_batches
from whogets.formats.names import expected_names
from whogets.formats.times import day_in_name
from whogets.sources.client import Copy

SMALL_BYTES = 200_000
# These records are matched with those of another file: a batch's requests, or a span's events.
_PAIRED = {"custom_id", "resourceSpans", "resourceLogs"}


@dataclass
class _Bundle:
    members: list[Copy] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    distinct: set[str] = field(default_factory=set)

    def written(self) -> Copy:
        first, suffix = self.members[0], f"+{len(self.members) - 1}.jsonl"
        if len(self.members) == 1:
            return first
        path = first.path.with_name(first.path.name[:200] + suffix)
        path.write_text("\n".join([*self.lines, ""]), encoding="utf-8", errors="backslashreplace")
        return Copy(first.name + suffix, path, [mark for one in self.members for mark in one.marks])


def bundled(copies: Sequence[Copy], reading: Reading) -> list[Copy]:
    """The same rows in fewer files. Only files of one shape are joined.

    A file that repeats another's record stays alone, so that the rules for repeats decide about it.
    """
    bundles: dict[Hashable, _Bundle] = {}
    alone, expected = [], expected_names(reading)
    for copy in copies:
        batch = _records(copy, reading, expected)
        if batch is None:
            alone.append(copy)
            continue
        shape = (frozenset(batch.records[0]), day_in_name(copy.path.name, "UTC"))
        bundle = bundles.setdefault(shape, _Bundle())
        lines = [raw.replace("\r", " ").replace("\n", " ") for raw in batch.contents()]
        if bundle.distinct.isdisjoint(lines):
            bundle.members.append(copy)
            bundle.lines += lines
            bundle.distinct.update(lines)
        else:
            alone.append(copy)
    return [*(bundle.written() for bundle in bundles.values()), *alone]


def _records(copy: Copy, reading: Reading, expected: list[str]) -> RecordBatch | None:
    """None unless the file is small, and all of it is whole JSON records."""
    if copy.path.stat().st_size > SMALL_BYTES:
        return None
    try:
        # A guess at the encoding would cost more than all the rest. A file in another one stays alone.
        batches = file_batches(copy.path, expected, reading.rows, reading.encoding or "utf-8")
        first = next(batches)
        if isinstance(first, RecordBatch) and not first.problems and next(batches, None) is None:
            return first if _PAIRED.isdisjoint(first.names) else None
    except InputError:
        pass  # the intake says what is wrong with it
    return None
