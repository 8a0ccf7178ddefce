"""`whogets init`, `run`, `backfill` and `status`."""

import sys
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from whogets.errors import InputError
from whogets.pipelines.cli import flags
from whogets.pipelines.cli.running import (
    FAIL_ON_MET,
    check_accepted,
    ci_options,
    exit_code,
    project_option,
    run_and_report,
)


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--study", type=flags.FILE, help="Draw this study afresh each day, instead of reading logs.")
@flags.column_options
@flags.instrument_options
@flags.analysis_options
def init(folder: Path, **given: Any) -> None:
    """Make a nightly project: whogets.yaml, inbox/ and lexicons/."""
    if not given["by"] and not given["study"]:
        raise InputError("Name the audience column with --by, as in: --by gender")
    from whogets.nightly.scaffold import create_project
    from whogets.studies.files import load_study

    keys = flags.settings_keys(given)
    if given["study"]:
        keys["kind"] = load_study(given["study"]).kind
    project = create_project(folder, keys)
    first = "Run" if given["study"] else f"Put logs in {project.root / 'inbox'}, then run"
    click.echo(f"Wrote {project.root / 'whogets.yaml'}\n{first}: whogets run --project {folder}")


@click.command()
@project_option
@click.option("--day", type=click.DateTime(["%Y-%m-%d"]), help="Audit this day only, whatever its state.")
@ci_options
def run(folder: Path, day: datetime | None, **ci: Any) -> None:
    """Read new files, and audit every day that is new or changed."""
    _bring_up_to_date(folder, day.date().isoformat() if day else None, False, **ci)


@click.command()
@project_option
def backfill(folder: Path) -> None:
    """Measure every stale day again, after a lexicon or setting changed."""
    _bring_up_to_date(folder, None, True)


def _bring_up_to_date(
    folder: Path,
    day: str | None,
    backfill: bool,
    fail_on: str | None = None,
    accepted: Path | None = None,
    junit: Path | None = None,
) -> None:
    from whogets.nightly.days import audited_days
    from whogets.pipelines.cli.nights import nights
    from whogets.stages.loading import results_of
    from whogets.studies.projects import open_project

    project = open_project(folder)
    if not project.nightly:
        if day not in (None, project.config.day):
            raise InputError(f"{folder} holds one audit, of {project.config.day}. Leave out --day.")
        return run_and_report(project, fail_on, accepted, junit)
    check_accepted(accepted)
    with nights(project, backfill) as work:
        work.run(day)
    for error in work.failures:
        click.echo(f"Error: {error}", err=True)
    days, code = audited_days(project), work.exit_code
    if not days and not work.failures:
        click.echo(
            f"There are no messages to audit. Put logs in {', '.join(project.config.sources)}.", err=True
        )
    if days and (fail_on or junit):
        # Judged on the days just audited, or on the latest, so that running twice cannot turn a build green.
        judged = list(work.audited.values()) or [results_of(*days[-1].stored)]
        codes = [exit_code(results, fail_on, accepted, junit) for results in judged]
        code = code or (FAIL_ON_MET if FAIL_ON_MET in codes else min(codes))
    if days:
        latest = max(work.audited, default=days[-1].name)
        click.echo(f"Day: {project.report_folder(latest) / 'report.html'}")
        click.echo(f"History: {project.report_folder('history') / 'report.html'}")
    sys.exit(code)


@click.command()
@project_option
def status(folder: Path) -> None:
    """Show the days, what is stale, failed checks and open alerts."""
    from whogets.nightly.status import status_lines
    from whogets.studies.projects import open_project

    for line in status_lines(open_project(folder)):
        click.echo(line)
