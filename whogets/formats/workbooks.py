"""xlsx workbooks."""

import re
import warnings
import zlib
from collections.abc import Collection, Iterator
from itertools import islice
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

from whogets.core.errors import InputError
from whogets.formats.batches import FrameBatch
from whogets.formats.grids import SAMPLE_ROWS, Grid, find_header
from whogets.formats.limits import BATCH_ROWS, EXPANSION_ALLOWANCE, MAX_EXPANSION, MAX_WORKBOOK_BYTES
from whogets.formats.values import as_text

_ESCAPED_CONTROL = re.compile(r"_x00([01][0-9A-F])_")
_LAST_ROW = 1_048_576
# openpyxl has no error class of its own for a damaged file.
_DAMAGE = (BadZipFile, zlib.error, EOFError, KeyError, IndexError, TypeError, ValueError, SyntaxError)


def workbook_batches(file: IO[bytes], source: str, expected: Collection[str]) -> Iterator[FrameBatch]:
    import openpyxl

    try:
        _refuse_oversized(file, source)
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which we do not read
            workbook = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            chosen = _choose_sheet(workbook, source, expected)
        if chosen:
            yield from _sheet_batches(*chosen, source)
    except _DAMAGE as error:
        raise InputError(f"{source} is a damaged or unfinished workbook ({error}). Save it again.") from None


def _refuse_oversized(file: IO[bytes], source: str) -> None:
    parts = ZipFile(file).infolist()
    if not any(part.filename.startswith("xl/") and part.filename.endswith(".xml") for part in parts):
        raise InputError(
            f"{source} is a zip archive but no xlsx workbook. Unpack it, or save it as xlsx or CSV."
        )
    allowed = EXPANSION_ALLOWANCE + MAX_EXPANSION * sum(part.compress_size for part in parts)
    if sum(part.file_size for part in parts) > min(allowed, MAX_WORKBOOK_BYTES):
        raise InputError(
            f"{source} expands past the limit for a workbook ({MAX_EXPANSION} times its size, "
            f"{MAX_WORKBOOK_BYTES // 10**9} GB at most). Save it as CSV."
        )


def _choose_sheet(workbook: Any, source: str, expected: Collection[str]) -> tuple[Any, int] | None:
    """The visible sheet that has the expected columns, and the place of its header."""
    found = []
    for sheet in workbook.worksheets:
        sample = list(islice(_rows(sheet), SAMPLE_ROWS)) if sheet.sheet_state == "visible" else []
        if any(map(any, sample)):
            place, hits = find_header(sample, expected)
            found.append((hits, sheet, place))
    most = max((hits for hits, _, _ in found), default=0)
    best = [(sheet, place) for hits, sheet, place in found if hits == most]
    if most and len(best) > 1:
        raise InputError(
            f"{source} has the same columns on the sheets {[sheet.title for sheet, _ in best]}. "
            "Save each sheet that you want as a file of its own."
        )
    return best[0] if best else None


def _sheet_batches(sheet: Any, header_place: int, source: str) -> Iterator[FrameBatch]:
    rows = islice(enumerate(_rows(sheet), 1), header_place, None)
    header = next(rows)[1]
    while not header[-1]:
        header.pop()
    grid = Grid(source, header)
    for line, cells in rows:
        if len(grid) == BATCH_ROWS:
            yield grid.take()
        if any(cells):  # cells beside the table are notes: unlike in CSV, they shift nothing
            grid.add(line, (cells + [""] * grid.width)[: grid.width])
    yield grid.take()


def _rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some writers state them wrongly
    for row in islice(sheet.iter_rows(values_only=True), _LAST_ROW):
        yield ["" if value is None else _cell_text(value) for value in row]


def _cell_text(value: Any) -> str:
    text = as_text(value) or ""
    if "_x00" in text:
        text = _ESCAPED_CONTROL.sub(lambda found: chr(int(found[1], 16)), text)
    return text.replace("\r\n", "\n")
