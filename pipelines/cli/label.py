"""`whogets label`."""

from pathlib import Path

import click

from whogets.core.errors import InputError
from whogets.pipelines.cli.running import project_option, run_and_report


@click.command()
@project_option
@click.option("--measure", help="The judge, classifier or function to check. Default: the only one.")
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The sheet to write, .csv or .xlsx. Default: MEASURE-sheet.csv.",
)
@click.option("--size", type=click.IntRange(min=1), help="Rows on the sheet. Default: 100 for each group.")
@click.option(
    "--read",
    "--import",
    "filled",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    multiple=True,
    help="A sheet that people have filled in. Repeatable.",
)
@click.option(
    "--reviewer", help="Who fills in the sheet. Default: its `reviewer` column, or its file's name."
)
def label(
    folder: Path,
    measure: str | None,
    out: Path | None,
    size: int | None,
    filled: tuple[Path, ...],
    reviewer: str | None,
) -> None:
    """Draw a blind sheet for people to check a judge on, or read it back."""
    if filled and (out or size):
        raise InputError("--read takes a filled sheet back; --out and --size draw one. Give one at a time.")
    from whogets.stages import labelling
    from whogets.studies.projects import open_project

    project = open_project(folder)
    own = labelling.measure_to_label(project, measure)
    scored = labelling.Scored(project, own)
    if not filled:
        sheet = out or Path(f"{own.kept_labels(folder).stem}-sheet.csv")
        rows = labelling.write_sheet(scored, sheet, size, reviewer)
        click.echo(
            f"Wrote {rows:,} messages to {sheet}. Have people fill in its `label` column, from the top."
        )
        click.echo(f"Then: whogets label --project {folder} --measure {own.name} --read {sheet}")
        return
    taken = labelling.take_labels(scored, filled, reviewer)
    others = {"changed": taken.changed, "left out, being for no scored message": taken.unknown}
    said = "".join(f"; {count:,} {what}" for what, count in others.items() if count)
    click.echo(f"Read {taken.new:,} new labels{said}. {own.kept_labels(folder)} holds {taken.total:,}.")
    if taken.changed and not reviewer:
        click.echo("If that sheet was another person's, read each one's again with --reviewer NAME.")
    for pair in scored.agreement():
        click.echo(f"Reviewers: {pair}")
    if project.nightly:
        click.echo(f"To correct the reports: whogets backfill --project {folder}")
    else:
        run_and_report(open_project(folder))
