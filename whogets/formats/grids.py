"""What delimited text and spreadsheets share: finding the header, and fitting rows to it."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

import polars as pl

from whogets.core.errors import InputError
from whogets.formats.batches import FrameBatch
from whogets.formats.limits import MAX_COLUMNS
from whogets.formats.opening import FENCE
from whogets.formats.values import name_key, tidy

SAMPLE_ROWS = 200
_TITLE_ROWS = 50
_INDEX_NAME = re.compile(r"|Unnamed: [0-9]+|__index_level_[0-9]+__")


def find_header(rows: Sequence[Sequence[str]], expected: Collection[str]) -> tuple[int, int]:
    """The header's place among a file's first rows, and how many of the expected names it has."""
    keys = {name_key(name) for name in expected} | {name_key(name.partition(".")[0]) for name in expected}
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not any(filled):
        return 0, 0
    counts = sorted(filter(None, filled))
    usual = counts[len(counts) * 3 // 4]
    # A title has fewer cells than the rows below it; a header may lack one, over an index.
    by_shape = next(place for place, count in enumerate(filled) if count >= max(usual - 1, min(usual, 2)))
    hits = [len(keys & {name_key(cell) for cell in row if len(cell) < 200}) for row in rows[:_TITLE_ROWS]]
    best = max(hits)
    # One match further down is more likely a cell that happens to say "text".
    if best > 1 or (best and hits.index(best) <= by_shape):
        return hits.index(best), best
    return by_shape, 0


def column_names(header: Sequence[str]) -> dict[int, str]:
    """The name of each column that is kept, by position. An index column is left out."""
    names: dict[int, str] = {}
    seen: Counter[str] = Counter()
    for position, name in enumerate(map(tidy, header)):
        if not _INDEX_NAME.fullmatch(name):
            seen[name] += 1
            while (unique := name if seen[name] == 1 else f"{name} ({seen[name]})") in names.values():
                seen[name] += 1
            names[position] = unique
    return names


class Grid:
    """Collects the rows under a header into batches."""

    def __init__(self, source: str, header: Sequence[str]) -> None:
        if len(header) > MAX_COLUMNS:
            raise InputError(f"{source} has more than the limit of {MAX_COLUMNS:,} columns. Export fewer.")
        self.source = source
        self.header = list(header)
        self.width = len(header)
        self.names = column_names(header)
        if not self.names:
            raise InputError(f"{source} has no header row. Add one that names the columns.")
        self._clear()

    def _clear(self) -> None:
        self._rows: list[list[str]] = []
        self._lines: list[int] = []
        self._problems: dict[int, tuple[str, str]] = {}

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, line: int, cells: list[str]) -> bool:
        """Takes a row, or says that it does not fit. Empty rows and a repeated header are no rows."""
        first = cells[0].strip().lstrip("\ufeff") if cells else ""
        if not first and (self.width > 1 or not cells) and not "".join(cells).strip():
            return True
        if len(cells) != self.width:
            if len(cells) == 1 and FENCE.fullmatch(first):
                return True
            if len(cells) <= max(self.names) or "".join(cells[self.width :]).strip():
                return False
            cells = (cells + [""] * self.width)[: self.width]
        if self.width == 1 or first != self.header[0].strip() or cells[1:] != self.header[1:]:
            self._rows.append(cells)
            self._lines.append(line)
        return True

    def set_aside(self, line: int, reason: str, held: str) -> None:
        self._problems[len(self._rows)] = (reason, held)
        self._rows.append([""] * self.width)
        self._lines.append(line)

    def take(self) -> FrameBatch:
        columns = list(zip(*self._rows, strict=True)) or [()] * self.width
        frame = pl.DataFrame(
            [pl.Series(name, columns[place], pl.String) for place, name in self.names.items()]
        )
        batch = FrameBatch(self.source, self._lines, self._problems, frame)
        self._clear()
        return batch
