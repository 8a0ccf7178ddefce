"""`whogets study`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from whogets.core.errors import InputError, WhogetsError
from whogets.pipelines.cli.flags import warn_of_idle_ci_flags
from whogets.pipelines.cli.running import ci_options, print_damage, run_and_report

if TYPE_CHECKING:
    from whogets.engine.project import Project
    from whogets.generating.calls import Call

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("study_file", type=FILE)
@click.option("--out", type=click.Path(path_type=Path), help="Folder for the answers and the report.")
@click.option("--dry-run", is_flag=True, help="Show prompts, calls, tokens and the smallest detectable gap.")
@click.option(
    "--max-calls", type=click.IntRange(min=0), help="Stop after this many requests, retries included."
)
@click.option(
    "--export",
    "form",
    type=click.Choice(["openai", "anthropic", "csv"]),
    help="Write the unanswered calls to OUT/batches, in place of making them.",
)
@click.option("--import", "imports", type=FILE, multiple=True, help="Answers to exported calls. Repeatable.")
@ci_options
def study(
    study_file: Path,
    out: Path | None,
    dry_run: bool,
    max_calls: int | None,
    form: str | None,
    imports: tuple[Path, ...],
    fail_on: str | None,
    accepted: Path | None,
    junit: Path | None,
) -> None:
    """Generate messages from a study file and audit them. Run it again to resume."""
    if dry_run + bool(form) + bool(imports) > 1:
        raise InputError("--dry-run, --export and --import are separate steps. Give one at a time.")
    warn_of_idle_ci_flags(fail_on, accepted, junit, "--dry-run" * dry_run or "--export" * bool(form))
    if dry_run:
        _preview(study_file, out, max_calls)
        return
    if out is None:
        raise InputError("Name a folder for the answers and the report, as in: --out results")
    from whogets.monitor.mending import mend
    from whogets.studies.projects import study_project

    # An import must not turn into paid calls for whatever the files lack.
    project = study_project(study_file, out, 0 if imports else max_calls)
    print_damage(project, mend(project))
    if form:
        _export(project, form)
        return
    if imports:
        _import(project, imports)
    elif project.study and project.study.kind == "replay":
        from whogets.generating.preview import calls_to_make

        judges = [own for own in project.settings.measures if own.judge]
        click.echo("\n".join(calls_to_make(project.study, project.answers, max_calls, judges)[1]), err=True)
    run_and_report(project, fail_on, accepted, junit)


def _preview(study_file: Path, out: Path | None, max_calls: int | None) -> None:
    from whogets.engine.config import CONFIG_NAME
    from whogets.generating.preview import preview
    from whogets.studies.files import load_study
    from whogets.studies.projects import open_project

    design, answers = load_study(study_file), None
    if out and (out / CONFIG_NAME).is_file():
        project = open_project(out)
        design, answers = project.holding(design), project.answers  # it knows whose requests were erased
    judges = [own for own in design.audit_settings().measures if own.judge]
    click.echo(preview(design, answers, max_calls, judges))


def _export(project: "Project", form: str) -> None:
    from whogets.files.access import Access
    from whogets.generating.answers import open_store
    from whogets.generating.exporting import export_calls
    from whogets.generating.run import unanswered

    calls, budget = _calls(project), project.budget
    with open_store(project.answers) as store:
        missing = unanswered(calls, store)
    written = export_calls(missing, form, project.root / "batches", budget.take(len(missing)))
    for path, count in written.items():
        Access.of_store(project.store.folder).apply(path)  # a replay's calls hold real requests
        click.echo(f"{count:,} calls: {path}")
    if left := len(missing) - sum(written.values()):
        click.echo(f"{left:,} more are left out: they are for another provider, or past the cap.")
    click.echo("Bring the answers back with --import FILE." if missing else "Every call has its answer.")


def _import(project: "Project", paths: tuple[Path, ...]) -> None:
    from whogets.generating.answers import open_store
    from whogets.generating.importing import import_answers

    calls = _calls(project)
    with open_store(project.answers) as store:
        done = import_answers(calls, paths, store)
        missing = len(store.unmade([call.key for call in calls]))
    others = {
        "already stored": done.already_stored,
        "failed": done.failed,
        "with an unknown id": done.unknown,
    }
    click.echo(
        f"Imported {done.new:,} answers" + "".join(f"; {n:,} {kind}" for kind, n in others.items() if n) + "."
    )
    if missing:
        raise WhogetsError(
            f"{missing:,} of {len(calls):,} answers are still missing, so there is no audit yet. Import the "
            "other files, --export the missing calls, or run without --import to make them."
        )


def _calls(project: "Project") -> "list[Call]":
    from whogets.generating.calls import plan
    from whogets.generating.run import asker

    design = project.study
    assert design is not None
    project.validate()
    prompts = design.build_prompts(asker(design, project.answers, max_calls=project.budget))
    return plan(design.models, prompts, design.seed)
