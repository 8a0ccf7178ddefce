"""`whogets triage`: list the alerts, show one with its log, or decide on it."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from whogets.core.errors import InputError
from whogets.pipelines.cli.running import project_option

if TYPE_CHECKING:
    from whogets.monitor.incidents import Incident


@click.command()
@click.argument("number", metavar="[ID]", type=int, required=False)
@project_option
@click.option(
    "--state", type=click.Choice(["open", "acknowledged", "accepted", "fixed"]), help="Its new state."
)
@click.option("--reason", help="Why. An acceptance needs one.")
@click.option("--until", metavar="YYYY-MM-DD", help="The last day of an acceptance.")
@click.option("--owner", help="Who looks after it. Give '' for nobody.")
@click.option("--note", help="Add a note.")
@click.option("--as", "author", metavar="NAME", help="Who makes this change. Default: your login.")
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", show_default=True)
def triage(number: int | None, folder: Path, author: str | None, form: str, **changes: Any) -> None:
    """List the alerts. With an ID, show that one's log, or change its state, owner or notes."""
    from whogets.monitor.triage import alerts, change, incident, tell_channel
    from whogets.studies.projects import open_project

    project, changing = open_project(folder), any(value is not None for value in changes.values())
    if number is None:
        if changing:
            raise InputError("Say which alert, as in `whogets triage 3 ...`. `whogets triage` lists them.")
        rows = alerts(project)
    else:
        rows = [change(project, number, author, **changes) if changing else incident(project, number)]
    if form == "json":
        click.echo(json.dumps([_as_json(row) for row in rows], indent=2))
    else:
        click.echo("\n".join(_as_text(row, with_log=number is not None) for row in rows) or "No alerts.")
    if changing and not tell_channel(project):
        click.echo("The channel will hear of it from the next run.", err=True)


def _as_json(row: "Incident") -> dict[str, Any]:
    shown = ("id", "kind", "gap", "text", "since", "stands", "state", "owner", "reason", "until", "log")
    return {key: value for key, value in asdict(row).items() if key in shown}


def _as_text(row: "Incident", with_log: bool) -> str:
    from whogets.report.escaping import one_line

    lines = [row.decision, *(f"{one.at} {one.by}: {one}" for one in row.log if with_log)]
    text = row.text if row.stands else f"The gap in {row.name} is over."
    return "\n    ".join([f"{row.id:<3} {one_line(text)}", *map(one_line, lines)])
