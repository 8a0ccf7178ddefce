"""`whogets demo`."""

from pathlib import Path

import click

from whogets.pipelines.cli.running import run_and_report


@click.command()
@click.option(
    "--out",
    default="whogets-demo",
    show_default=True,
    type=click.Path(path_type=Path),
    help="Folder for the report, the study file and messages.csv.",
)
def demo(out: Path) -> None:
    """Audit a small model's real answers, which ship with whogets. Needs no key."""
    from whogets.studies.targeting.demo import prepare_demo

    run_and_report(prepare_demo(out))
