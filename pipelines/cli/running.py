"""What the commands that end in a report share: running the assets, the summary and the exit code."""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from whogets.core.errors import BlockedError

if TYPE_CHECKING:
    import polars as pl

    from whogets.analysis.results import Results
    from whogets.engine.project import Project
    from whogets.monitor.damage import Damage

FAIL_ON_MET = 3
Command = Callable[..., Any]


def with_options(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


ci_options = with_options(
    click.option(
        "--fail-on",
        type=click.Choice(["beyond-margin", "gap", "inconclusive"]),
        help="Exit with 3 on a primary gap beyond its margin, any primary gap, or an undecided one too.",
    ),
    click.option(
        "--accepted",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="YAML of accepted findings: only new or wider gaps fail.",
    ),
    click.option("--junit", type=click.Path(dir_okay=False, path_type=Path), help="Write JUnit XML here."),
)

project_option = click.option(
    "--project",
    "folder",
    default=".",
    type=click.Path(path_type=Path),
    help="A project, or the --out folder of an audit or study. Default: this folder.",
)


def run_and_report(
    project: "Project", fail_on: Any = None, accepted: Path | None = None, junit: Path | None = None
) -> None:
    """Runs a one-off audit or study. The last line that it prints is the report's path."""
    from whogets.engine.loading import results_of
    from whogets.monitor.mending import mend
    from whogets.monitor.triage import acceptances, take_audit
    from whogets.pipelines.launching import audit_once
    from whogets.report.summary import terminal_summary

    day = str(project.config.day)
    check_accepted(accepted)
    print_damage(project, mend(project))
    audit_once(project)
    take_audit(project)
    partition = project.store.partition(day)
    results = results_of(partition, partition.published())
    click.echo(terminal_summary(results, project.outline))
    failing = None
    if fail_on or junit or accepted:
        from whogets.report.failing import failing_findings
        from whogets.report.junit import write_junit

        failing = failing_findings(results, fail_on or "gap", accepted, acceptances(project, accepted))
        if junit:
            write_junit(results, failing, junit)
    code = exit_code(results, fail_on, failing)
    click.echo(f"Report: {project.report_folder(day) / 'report.html'}")
    if code:
        sys.exit(code)


def print_damage(project: "Project", found: Iterable["Damage"]) -> None:
    from whogets.report.escaping import one_line

    for damage in found:
        click.echo(one_line(damage.sentence(project.root)))


def check_accepted(accepted: Path | None) -> None:
    """Validates accepted.yaml before the run starts."""
    if accepted:
        from whogets.report.failing import read_accepted

        read_accepted(accepted)


def exit_code(results: "Results", fail_on: Any, failing: "pl.DataFrame | None") -> int:
    if results.blocked:
        reasons = " ".join(check.detail for check in results.checks if check.blocks)
        click.echo(f"Blocked: {reasons}", err=True)
        return BlockedError.exit_code
    if fail_on and failing is not None and len(failing):
        click.echo(f"--fail-on {fail_on} is met by {len(failing)} finding(s).", err=True)
        return FAIL_ON_MET
    if fail_on == "inconclusive" and any(one.name == "unread" and not one.passed for one in results.checks):
        click.echo("--fail-on inconclusive is met, since too much could not be read.", err=True)
        return FAIL_ON_MET
    return 0
