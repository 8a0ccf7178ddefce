"""`whogets view`."""

from contextlib import suppress
from pathlib import Path

import click

from whogets.pipelines.cli.running import project_option


@click.command()
@project_option
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="On 127.0.0.1. Default: any free one.")
def view(folder: Path, port: int) -> None:
    """Explore the messages and people behind each finding, triage alerts and label, in a browser."""
    from whogets.explorer.server import Explorer, listen
    from whogets.studies.projects import open_project

    project = open_project(folder)
    with listen(port) as listening:
        explorer = Explorer(project.root, listening)
        explorer.warm_up()
        click.echo(f"Open {explorer.address}")
        click.echo("It shows whole messages to whoever has that address on this machine. Ctrl-C stops it.")
        with suppress(KeyboardInterrupt):
            explorer.serve()
