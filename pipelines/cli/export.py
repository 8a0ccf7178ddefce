"""`whogets export` and `whogets affected`."""

from datetime import date, datetime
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

    With no TABLE: all but those that have a row for each word or each value.
    """
    from whogets.engine.export import export_tables

    for path, rows in export_tables(folder, out, form, tables).items():
        click.echo(f"{path}: {rows:,} row{'s' * (rows != 1)}")


@click.command()
@project_option
@click.option("--metric", required=True, help="As in results.json, such as refusal_rate.")
@click.option("--group", required=True, help="Whose messages to list.")
@click.option("--axis", help="Needed only where two axes have a group of that name.")
@click.option("--from", "first", type=click.DateTime(["%Y-%m-%d"]), help="The first day. Default: all.")
@click.option("--to", "last", type=click.DateTime(["%Y-%m-%d"]), help="The last day.")
@click.option(
    "--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="CSV, or .parquet."
)
def affected(
    folder: Path,
    metric: str,
    group: str,
    axis: str | None,
    first: datetime | None,
    last: datetime | None,
    out: Path,
) -> None:
    """List the messages behind a finding, with their people, times and values."""
    from whogets.engine.affected import write_affected
    from whogets.engine.browsing import Filters
    from whogets.studies.projects import open_project

    days = Filters(str(first.date() if first else date.min), str(last.date() if last else date.max))
    click.echo(f"{out}: {write_affected(open_project(folder), out, metric, group, axis, days)}")
