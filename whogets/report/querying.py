"""Opens what a folder holds for SQL."""

from pathlib import Path

import duckdb

from whogets.analysis.results import Results
from whogets.errors import InputError
from whogets.sql import connect
from whogets.store.files import read_json
from whogets.store.partition import Store
from whogets.store.warehouse import publish


def _comparison_tables(path: Path) -> duckdb.DuckDBPyConnection:
    """A comparison stores no messages, so its results are all there is to query."""
    connection = connect()
    for name, table in Results.read(path).tables.items():
        if table.width:
            connection.from_arrow(table.to_arrow()).create(name)
    return connection


def open_warehouse(root: Path) -> duckdb.DuckDBPyConnection:
    store = Store(root.resolve())
    if not store.has_results():
        if read_json(root / "results.json").get("kind") == "comparison":
            return _comparison_tables(root / "results.json")
        raise InputError(
            f"{root} holds no finished audit. Give the --out folder of an audit or study, "
            "or a project after `whogets run`."
        )
    return connect(str(publish(store)), read_only=True)
