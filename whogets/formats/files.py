"""Any ordinary file, recognised by its content."""

import glob
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import copyfileobj
from tempfile import NamedTemporaryFile
from typing import IO, Any

import polars as pl

from whogets.core.errors import InputError
from whogets.formats.batches import Batch, FrameBatch
from whogets.formats.delimited import delimited_batches
from whogets.formats.errors import NoRows
from whogets.formats.grids import column_names
from whogets.formats.layouts import is_beside_logs
from whogets.formats.limits import BATCH_ROWS, MAX_COLUMNS
from whogets.formats.loggers.inspect_ai import archived_samples, is_archive
from whogets.formats.opening import Content
from whogets.formats.records import batched, listed, record_batches
from whogets.formats.values import text_series
from whogets.formats.workbooks import workbook_batches

_JSON_START = re.compile(r'\{\s*("|\}|$)|\[\s*([\[\]{]|$)|(event: ?[\w.]+\s+)?data: ?\{"')
_CONTROL = re.compile("[\x00-\x08\x0e-\x19]")
_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_DATA_SUFFIXES = {*_JSON_SUFFIXES, ".csv", ".tsv", ".txt", ".log", ".sse", ".parquet", ".xlsx", ".eval"}
_OTHER_KINDS = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook",
    b"%PDF-": "a PDF",
    b"BZh9": "compressed with bzip2",
    b"\xfd7zXZ": "compressed with xz",
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
    b"SQLite format": "a SQLite database",
}


def read_table(path: Path, expected: Collection[str] = (), encoding: str | None = None) -> pl.DataFrame:
    """A whole file as text columns, blank cells null. `expected` names help to find the header."""
    return pl.concat(read_batches(path, expected, encoding), how="diagonal")


def read_batches(
    path: Path, expected: Collection[str] = (), encoding: str | None = None
) -> Iterator[pl.DataFrame]:
    """`read_table` in pieces. With no status column to put it in, a bad row is an error."""
    for batch in file_batches(path, expected, encoding=encoding):
        refuse_problems(batch)
        if len(batch.names) > MAX_COLUMNS:
            raise InputError(f"{path} has more than the limit of {MAX_COLUMNS:,} columns. Export fewer.")
        columns = {name: text_series(batch.column(name)) for name in batch.names}
        yield pl.DataFrame({name: column.replace("", None) for name, column in columns.items()})


def refuse_problems(batch: Batch) -> None:
    for position, (reason, _) in batch.problems.items():
        raise InputError(
            f"{batch.source}, line {batch.lines[position]}: {reason}. Correct or remove the row."
        )


def data_files(paths: Iterable[Path]) -> list[Path]:
    """The paths, with each folder replaced by the data files below it."""
    found = []
    for path in paths:
        inside = sorted(file for file in path.rglob("*") if _is_data(file, path)) if path.is_dir() else [path]
        if not inside:
            raise InputError(f"{path} holds no CSV, TSV, JSON, Parquet or xlsx file. Name the files to read.")
        found += inside
    return found


def _is_data(file: Path, folder: Path) -> bool:
    hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in file.relative_to(folder).parts)
    return not hidden and file.is_file() and _suffix(file) in _DATA_SUFFIXES and not is_beside_logs(file)


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def file_batches(
    path: Path, expected: Collection[str] = (), rows: str | None = None, encoding: str | None = None
) -> Iterator[Batch]:
    """At least one batch, which has no rows if the file is only a header. `rows` is a list to leave shut."""
    last = None
    for last in _batches_of(Content(Path(path), encoding), expected, rows):
        yield last
    if last is None:
        raise NoRows(f"{path} is empty. Check the export, or leave the file out.")


def guessed_encoding(path: Path, given: str | None) -> str | None:
    """What a report must say that a file was read as. None for UTF-8, which hardly ever fits by chance."""
    content = Content(path)
    if given or _is_packed(content.start) or content.encoding.startswith("utf-8"):
        return None
    return re.sub(r"^cp(?=125)", "windows-", content.encoding)


def frame_batches(frame: Any) -> Iterator[Batch]:
    """A polars or pandas frame, as if it were a file."""
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    if type(frame).__module__.startswith("pandas") and hasattr(frame, "columns"):
        frame = _from_pandas(frame)
    if not isinstance(frame, pl.DataFrame):
        raise InputError(f"Expected a polars or pandas DataFrame, not {type(frame).__name__}.")
    for start in range(0, max(frame.height, 1), BATCH_ROWS):
        yield _typed_batch("the frame", start, frame.slice(start, BATCH_ROWS))


def _is_packed(start: bytes) -> bool:
    """Whether a file is Parquet or a zip archive."""
    return start.startswith((b"PAR1\x15", b"PAR1\x00", b"PK\x03\x04")) or start == b"PAR1"


def _batches_of(content: Content, expected: Collection[str], rows: str | None) -> Iterator[Batch]:
    path, start = content.path, content.start
    if _is_packed(start):
        with _seekable(content) as file:
            if start.startswith(b"PAR1"):
                yield from _parquet_batches(file, str(path))
            elif is_archive(start):
                yield from batched(str(path), listed(archived_samples(file, str(path))))
            else:
                yield from workbook_batches(file, str(path), expected)
        return
    kind = next((kind for mark, kind in _OTHER_KINDS.items() if start.startswith(mark)), None)
    text = content.first_text
    if kind or _CONTROL.match(text) or len(_CONTROL.findall(text)) > max(2, len(text) / 100):
        raise InputError(
            f"{path} is {kind or 'not text'}. Give it as CSV, TSV, JSON, JSON Lines, Parquet or xlsx."
        )
    if re.match(r"<(!doctype|html|\?xml)", text, re.IGNORECASE):
        raise InputError(f"{path} is a web page or XML, not a table. Download or export it again.")
    if _JSON_START.match(text) or (_suffix(path) in _JSON_SUFFIXES and "{" in text):
        yield from record_batches(content, expected, rows)
    else:
        yield from delimited_batches(content, expected)


@contextmanager
def _seekable(content: Content) -> Iterator[IO[bytes]]:
    with NamedTemporaryFile() if content.compressed else content.path.open("rb") as file:
        if content.compressed:
            with content.open() as expanded:
                copyfileobj(expanded, file)
            file.seek(0)
        yield file


def _parquet_batches(file: IO[bytes], source: str) -> Iterator[Batch]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        parquet = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        done, is_plain = 0, not re.search(r"\((UUID|Variant)\b", str(parquet.schema))
        for piece in parquet.iter_batches(BATCH_ROWS) if is_plain else _decoded_by_duckdb(file):
            yield _typed_batch(source, done, pl.DataFrame(piece))
            done += piece.num_rows
        if not done:
            yield _typed_batch(source, 0, pl.DataFrame(parquet.schema_arrow.empty_table()))
    except (pa.ArrowException, OSError, pl.exceptions.PolarsError) as error:
        raise InputError(
            f"{source} is a damaged or unfinished Parquet file ({error}). Export it again."
        ) from None


def _decoded_by_duckdb(file: IO[bytes]) -> Iterator[Any]:
    """For Parquet's UUID and VARIANT types, which pyarrow and Polars leave as bytes."""
    import duckdb

    from whogets.sql import connect, identifier

    try:
        with connect() as database:
            table = database.read_parquet(glob.escape(file.name), hive_partitioning=False)
            columns = (
                f"CAST({name} AS JSON) AS {name}" if "VARIANT" in str(kind) else name
                for name, kind in zip(map(identifier, table.columns), table.types, strict=True)
            )
            yield from table.project(", ".join(columns)).to_arrow_reader(BATCH_ROWS)
    except duckdb.Error as error:
        raise OSError(error) from None


def _typed_batch(source: str, rows_before: int, frame: pl.DataFrame) -> FrameBatch:
    columns = [frame.to_series(place).alias(name) for place, name in column_names(frame.columns).items()]
    return FrameBatch(
        source, range(rows_before + 1, rows_before + frame.height + 1), {}, pl.DataFrame(columns)
    )


def _from_pandas(frame: Any) -> pl.DataFrame:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    columns = []
    for place, name in column_names(list(map(str, frame.columns))).items():
        column = frame.iloc[:, place]
        if column.dtype == object:  # it may mix types, which Arrow refuses
            values = column.where(column.notna(), None).tolist()
            columns.append(text_series(values).alias(name))
        else:
            columns.append(pl.Series(name, column))
    return pl.DataFrame(columns)
