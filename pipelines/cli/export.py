"""`whogets export`."""

from pathlib import Path
from typing import Literal

import click

from whogets.pipelines.cli.running import project_option


@click.command()
@click.argument("tables", nargs=-1, metavar="[TABLE]...")
@project_option
@click.option("--format", "form", type=click.Choice(["csv", "parquet"]), default="csv", show_default=True)
@click.option("--out", required=True, type=click.Path(path_type=Path), help="Folder for the files.")
def export(tables: tuple[str, ...], folder: Path, form: Literal["csv", "parquet"], out: Path) -> None:
    """Write a project's tables as CSV or Parquet.

    With no TABLE: all but the token and hit tables, which have a row for each word.
    """
    from whogets.engine.export import export_tables

    for path, rows in export_tables(folder, out, form, tables).items():
        click.echo(f"{path}: {rows:,} row{'s' * (rows != 1)}")
