"""`whogets fix`."""

from pathlib import Path

import click

from whogets.core.errors import InputError
from whogets.pipelines.cli.running import run_and_report
from whogets.pipelines.cli.study import FILE


@click.command()
@click.argument("study_file", type=FILE)
@click.option(
    "--out", type=click.Path(path_type=Path), help="Folder for the answers, the report and system.txt."
)
@click.option("--dry-run", is_flag=True, help="Show the parts of the prompt, the calls and the tokens.")
@click.option(
    "--max-calls", type=click.IntRange(min=0), help="Stop after this many requests, retries included."
)
def fix(study_file: Path, out: Path | None, dry_run: bool, max_calls: int | None) -> None:
    """Find the lines of a study's system prompt that carry a gap, and propose the smallest fix.

    It takes a replay or a targeting study. Run it again to resume.
    """
    from whogets.engine.config import CONFIG_NAME
    from whogets.studies.files import load_study
    from whogets.studies.fix.candidates import candidates_of, fixable
    from whogets.studies.fix.preview import cost_of_fix, listed
    from whogets.studies.fix.stage import refuse_foreign_proposal
    from whogets.studies.projects import open_project, study_project

    if out is None and not dry_run:
        raise InputError("Name a folder for the answers and the report, as in: --out fixed")
    variants = fixable(load_study(study_file)).variants
    study, answers = fixable(load_study(study_file, variants=[])), None
    if out:
        refuse_foreign_proposal(out, study)
        if (out / CONFIG_NAME).is_file():
            earlier = open_project(out)
            earlier.holding(study)  # it knows whose requests were erased
            answers = earlier.answers
    candidates = candidates_of(study, variants)
    cost = cost_of_fix(study, candidates, answers, max_calls)
    if out is None or dry_run:
        click.echo("\n".join([*listed(candidates), "", *cost, "", "No call was made."]))
    else:
        click.echo("\n".join([*cost, ""]))
        run_and_report(study_project(study_file, out, max_calls, fix=True))
