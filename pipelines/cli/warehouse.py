"""`whogets sql`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from whogets.core.errors import InputError
from whogets.core.terminal import print_rows
from whogets.pipelines.cli.running import project_option

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation

ROWS_SHOWN = 200
BATCH_ROWS = 50_000


@click.command()
@click.argument("query")
@project_option
@click.option("--format", "form", type=click.Choice(["table", "csv", "json"]), default="table")
def sql(query: str, folder: Path, form: str) -> None:
    """Query a project's warehouse. Start with "SHOW TABLES"."""
    import duckdb

    from whogets.engine.querying import open_warehouse

    with open_warehouse(folder, query) as warehouse:
        try:
            warehouse.execute("SET TimeZone = 'UTC'")
            result = warehouse.sql(query)
            if result is None:
                return
            if form == "table":
                result.show(max_rows=ROWS_SHOWN)
            else:
                (_print_csv if form == "csv" else _print_json)(result)
        except duckdb.Error as error:
            tables = ", ".join(name for (name,) in warehouse.sql("SHOW TABLES").fetchall())
            raise InputError(f"{error}\nThe warehouse is read-only. Its tables: {tables}.") from None


def _print_csv(result: "DuckDBPyRelation") -> None:
    import polars as pl

    from whogets.engine.export import spreadsheet_safe

    print_rows(spreadsheet_safe(result.limit(0).pl()).write_csv())
    for batch in result.to_arrow_reader(BATCH_ROWS):
        print_rows(spreadsheet_safe(pl.DataFrame(batch)).write_csv(include_header=False))


def _print_json(result: "DuckDBPyRelation") -> None:
    rows = [row for batch in result.to_arrow_reader(BATCH_ROWS) for row in batch.to_pylist()]
    click.echo(json.dumps(_plain(rows), ensure_ascii=False, default=str))


def _plain(value: object) -> object:
    """Strict JSON has no NaN, and DuckDB's sums are decimals."""
    from decimal import Decimal
    from math import isfinite

    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, Decimal):
        return int(value) if value == value.to_integral() else float(value)
    return None if isinstance(value, float) and not isfinite(value) else value
