"""Opens what a folder holds for SQL."""

import logging
import re
from pathlib import Path

import duckdb

from whogets.analysis.results import Results
from whogets.core.errors import InputError
from whogets.engine.store.models import tables_behind
from whogets.engine.store.partition import Store
from whogets.engine.store.warehouse import check_tables, publish
from whogets.files.writing import read_json
from whogets.sql import connect

log = logging.getLogger(__name__)


def _comparison_tables(path: Path) -> duckdb.DuckDBPyConnection:
    """A comparison stores no messages, so its results are all there is to query."""
    connection = connect()
    for name, table in Results.read(path).tables.items():
        if table.width:
            connection.from_arrow(table.to_arrow()).create(name)
    return connection


def open_warehouse(root: Path, query: str | None = None) -> duckdb.DuckDBPyConnection:
    """The files of the tables that `query` names, or else of all, are checked first."""
    store = Store(root.resolve())
    for lacking in store.lacking():
        log.warning("Warning: %s", lacking)
    if not store.has_results():
        if read_json(root / "results.json").get("kind") == "comparison":
            return _comparison_tables(root / "results.json")
        raise InputError(
            f"{root} holds no finished audit. Give the --out folder of an audit or study, "
            "or a project after `whogets run`."
        )
    tables = {table for one in store.partitions() for r in one.published().values() for table in r.files}
    if query is not None:
        tables &= tables_behind(re.findall(r"\w+", query.lower()))
    check_tables(store, tables)
    return connect(str(publish(store)), read_only=True)
