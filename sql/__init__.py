"""DuckDB queries, one commented file each: the warehouse's models, and what checks and studies aggregate."""

import glob
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from pathlib import Path

import duckdb

FEW_ROWS = 10_000

_CONFIG: dict[str, str | bool] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    # Most SQL tools hold DuckDB 1.x. In its first versions `map[key]` is a list, so models use map_extract.
    "storage_compatibility_version": "v1.0.0",
}


@cache
def query(name: str) -> str:
    """The text of `<name>.sql`."""
    return files(__name__).joinpath(f"{name}.sql").read_text(encoding="utf-8")


def stored_table(paths: Iterable[Path]) -> str:
    return query("stored_table").format(files=", ".join(literal(glob.escape(str(path))) for path in paths))


def connect(database: str = ":memory:", read_only: bool = False) -> duckdb.DuckDBPyConnection:
    """A connection that never downloads an extension and draws no progress bar."""
    connection = duckdb.connect(database, read_only=read_only, config=dict(_CONFIG))
    connection.execute("SET enable_progress_bar = false")
    return connection


def scratch(rows: int) -> duckdb.DuckDBPyConnection:
    """For temporary tables. With few rows, starting DuckDB and optimising a query cost more than the work."""
    if rows > FEW_ROWS:
        return connect()
    connection = _small_database().cursor()
    connection.execute("PRAGMA disable_optimizer; SET enable_progress_bar = false")
    return connection


@cache
def _small_database() -> duckdb.DuckDBPyConnection:
    return connect().execute("SET threads = 1")


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    """For the statements that take no parameters, such as CREATE VIEW."""
    return "'" + text.replace("'", "''") + "'"
