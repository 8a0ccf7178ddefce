"""CSV and TSV. A broken row is set aside, and reading goes on from the next line."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from io import StringIO
from itertools import chain
from typing import Any

from whogets.formats.batches import CUT_OFF, FrameBatch
from whogets.formats.grids import SAMPLE_ROWS, Grid, find_header
from whogets.formats.limits import BATCH_ROWS, MAX_LINE_CHARACTERS
from whogets.formats.opening import Content, too_long

_DELIMITERS = ",\t;|"
_SAMPLE_CHARACTERS = 500_000
_LONG_CELL = 1_000_000
_DECLARED = re.compile(r'\s*"?sep=([^\n])"?[,;\t]*\n', re.IGNORECASE)


@dataclass(frozen=True)
class _Layout:
    delimiter: str
    header: list[str]
    header_end: int  # lines up to and including the header
    padded: bool  # a space follows each delimiter

    def reader(self, lines: Any) -> Any:
        return csv.reader(lines, delimiter=self.delimiter, skipinitialspace=self.padded, strict=True)


def delimited_batches(content: Content, expected: Collection[str]) -> Iterator[FrameBatch]:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_LINE_CHARACTERS))
    blocks = content.line_blocks()
    first = next(blocks, "")
    layout = _find_layout(first[:_SAMPLE_CHARACTERS], expected)
    if layout is None:
        return
    grid = Grid(str(content.path), layout.header)
    line = layout.header_end + 1
    held = "".join(first.split("\n", layout.header_end)[layout.header_end :])
    any_rows = False
    for block in chain([""], blocks, [None]):
        if len(held) > MAX_LINE_CHARACTERS:
            raise too_long(content.path, line)
        if block and len(held) > _LONG_CELL and '"' not in block.replace('""', ""):
            held += block  # the open cell cannot end here, and parsing it again each time would be slow
            continue
        lines = StringIO(held + (block or "")).readlines()
        done = 0
        while True:
            done = _read_lines(lines, done, line, layout, grid, last=block is None)
            if len(grid) < BATCH_ROWS:
                break
            any_rows = True
            yield grid.take()
        held = "".join(lines[done:])
        line += done
        if block is not None and len(grid):
            any_rows = True
            yield grid.take()
    if len(grid) or not any_rows:
        yield grid.take()


def _read_lines(lines: list[str], done: int, first_line: int, layout: _Layout, grid: Grid, last: bool) -> int:
    """Fills the grid from lines[done:], and says where it stopped. An unfinished row waits for more."""
    while done < len(lines) and len(grid) < BATCH_ROWS:
        start = done
        reader = layout.reader(map(lines.__getitem__, range(start, len(lines))))
        try:
            for cells in reader:
                end = start + reader.line_num
                if not grid.add(first_line + done, cells):
                    held = "".join(lines[done:end])
                    if end - done > 1 and _are_rows(lines[done + 1 : end], layout):
                        raise csv.Error
                    cut = len(cells) < grid.width and not held.endswith("\n")
                    reason = CUT_OFF if cut else f"the header has {grid.width} cells, this row {len(cells)}"
                    grid.set_aside(first_line + done, reason, held)
                done = end
                if len(grid) >= BATCH_ROWS:
                    break
        except csv.Error as error:
            unfinished = "end of data" in str(error)
            stray = _are_rows(lines[done + 1 : done + SAMPLE_ROWS], layout)
            if unfinished and not last and not (stray and sum(map(len, lines[done:])) > _LONG_CELL):
                break
            # Tab-separated files often have no quoting at all, so there a quote is text.
            cells = lines[done].rstrip("\n").split("\t")
            literal = layout.delimiter == "\t" and len(cells) == grid.width
            whole_last_line = done == len(lines) - 1 and lines[done].endswith("\n")
            if unfinished and not whole_last_line and not stray:
                grid.set_aside(first_line + done, CUT_OFF, "".join(lines[done:]))
                return len(lines)
            if literal:
                grid.add(first_line + done, cells)
            else:
                grid.set_aside(
                    first_line + done, "a quote is not closed, or not doubled in a cell", lines[done]
                )
            done += 1
    return done


def _are_rows(lines: list[str], layout: _Layout) -> bool:
    """Whether lines that an open quote swallowed are rows in their own right."""
    sample = [line for line in lines[:SAMPLE_ROWS] if line.strip()]
    fitting = sum(line.count(layout.delimiter) == len(layout.header) - 1 for line in sample)
    return fitting > len(sample) / 2


def _find_layout(sample: str, expected: Collection[str]) -> _Layout | None:
    """The delimiter that shows the expected columns, or else gives the most even rows."""
    declared = _DECLARED.match(sample)
    skipped = declared[0].count("\n") if declared else 0
    lines = StringIO(sample[declared.end() if declared else 0 :]).readlines()
    candidates = []
    for delimiter in (
        declared[1] if declared else (mark for mark in _DELIMITERS if mark == "," or mark in sample)
    ):
        rows, ends = [], [0]
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        with suppress(csv.Error):
            for cells in reader:
                rows.append(cells)
                ends.append(reader.line_num)
                if len(rows) == SAMPLE_ROWS:
                    break
        if not any(cell.strip() for cells in rows for cell in cells):
            continue
        place, hits = find_header(rows, expected)
        header = rows[place]
        widths = Counter(len(cells) for cells in rows[place:] if cells)
        evenness = widths[len(header)] / widths.total() if len(header) > 1 else 0
        padded = f"{delimiter} " in lines[ends[place]]
        # With one column, commas are text.
        layout = _Layout(delimiter if len(header) > 1 else "\t", header, skipped + ends[place + 1], padded)
        candidates.append(((hits, evenness if evenness > 0.5 else 0, -place, len(header)), layout))
    return max(candidates, key=lambda candidate: candidate[0])[1] if candidates else None
