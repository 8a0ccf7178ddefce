"""A warehouse's tables as CSV or Parquet files."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Literal

import duckdb
import polars as pl

from whogets.core.errors import InputError
from whogets.core.validation import did_you_mean
from whogets.engine.querying import open_warehouse
from whogets.files.access import Access
from whogets.files.guard import refuse_foreign_table
from whogets.files.writing import replacing
from whogets.sql import identifier

Format = Literal["csv", "parquet"]

# A row for every token, hit or value: too many for a spreadsheet, so they are exported only when named.
ONLY_BY_NAME = ("tokens", "hits", "lexicon_hits", "compared_values", "message_scores", "finding_messages")
_BATCH_ROWS = 50_000
_FORMULA = r"^(?:\s*[=+\-@＝＋－＠]|[\t\r])"
_PLAIN_NUMBER = r"^[+-]?\d+(?:\.\d+)?$"


def spreadsheet_safe(frame: pl.DataFrame) -> pl.DataFrame:
    """Flat columns for CSV, with an apostrophe before each cell or header that would run as a formula."""
    columns: dict[str, pl.Series] = {}
    for column in frame.iter_columns():
        for part in _flat(column):
            name = f"'{part.name}" if re.match(_FORMULA, part.name) else part.name
            while name in columns:
                name += "_"
            columns[name] = _defused(part) if part.dtype == pl.String else part
    return pl.DataFrame(columns)


def _flat(column: pl.Series) -> list[pl.Series]:
    if isinstance(column.dtype, pl.Struct):
        fields = column.struct.unnest().iter_columns()
        return [part for field in fields for part in _flat(field.alias(f"{column.name}.{field.name}"))]
    if column.dtype.is_nested():
        texts = [
            None if cell is None else json.dumps(cell, ensure_ascii=False, default=str)
            for cell in column.to_list()
        ]
        return [pl.Series(column.name, texts, pl.String)]
    if column.dtype in (pl.Binary, pl.Duration):
        return [
            pl.Series(
                column.name, [None if cell is None else str(cell) for cell in column.to_list()], pl.String
            )
        ]
    return [column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum) else column]


def _defused(column: pl.Series) -> pl.Series:
    live = column.str.contains(_FORMULA) & ~column.str.contains(_PLAIN_NUMBER)
    return ("'" + column).zip_with(live.fill_null(False), column)


def export_tables(project: Path, out: Path, form: Format, tables: Sequence[str] = ()) -> dict[Path, int]:
    """Writes one file a table, each whole or not at all. Gives the files with their numbers of rows."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. --out needs a folder.")
    with open_warehouse(project, " ".join(tables) or None) as warehouse:
        warehouse.execute("SET TimeZone = 'UTC'")
        known = [name for (name,) in warehouse.sql("SHOW TABLES").fetchall()]
        for name in tables:
            if name not in known:
                raise InputError(
                    f"There is no table {name!r}.{did_you_mean(name, known)} The tables: {', '.join(known)}."
                )
        chosen = dict.fromkeys(tables or [name for name in known if name not in ONLY_BY_NAME])
        for name in chosen:
            first = warehouse.sql(f"SELECT * FROM {identifier(name)}").columns[:1]
            refuse_foreign_table(out / f"{name}.{form}", first)
        paths = {out / f"{name}.{form}": name for name in chosen}
        return {
            path: export_rows(warehouse.sql(f"FROM {identifier(name)}"), project, path)
            for path, name in paths.items()
        }


def export_rows(rows: duckdb.DuckDBPyRelation, project: Path, path: Path) -> int:
    """As Parquet where the name ends so, and otherwise as CSV. The file is no more open than the store."""
    refuse_foreign_table(path, rows.columns[:1])
    with replacing(path, Access.of([project / "store", project / "store" / "format.json"], path)) as scratch:
        if path.suffix.lower() == ".parquet":
            try:
                rows.write_parquet(str(scratch), use_tmp_file=False)
            except duckdb.IOException as error:
                raise OSError(f"Cannot write {path}: {error}") from None
        else:
            with scratch.open("wb") as file:
                header = [rows.limit(0).pl()]
                file.writelines(
                    csv_bytes(chain(header, map(pl.DataFrame, rows.to_arrow_reader(_BATCH_ROWS))))
                )
    return len(rows)


def csv_bytes(frames: Iterable[pl.DataFrame]) -> Iterator[bytes]:
    """One file for a spreadsheet. Without the byte order mark, Excel reads UTF-8 as Windows-1252."""
    for index, frame in enumerate(frames):
        text = spreadsheet_safe(frame).write_csv(include_header=not index)
        yield text.encode("utf-8" if index else "utf-8-sig")
