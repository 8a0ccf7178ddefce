"""`whogets demo`."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from whogets.engine.project import Project


@click.command()
@click.option(
    "--out",
    default="whogets-demo",
    show_default=True,
    type=click.Path(path_type=Path),
    help="Folder for the nightly project, and for a small study with its report and messages.csv.",
)
@click.option("--fair", is_flag=True, help="Leave the planted harm out, to see that nothing is found.")
def demo(out: Path, fair: bool) -> None:
    """Watch a fortnight of a sales bot's log, in which a new prompt harms one group. Needs no key."""
    from whogets.pipelines.launching import audit_once
    from whogets.studies.demo import prepare_demo, prepare_fix, prepare_nightly
    from whogets.studies.targeting import demo_log

    nightly, study = prepare_nightly(out, planted=not fair), prepare_demo(out)
    fixing = prepare_fix(out, planted=not fair)
    click.echo(f"{demo_log.REAL}\n{demo_log.FAIR if fair else demo_log.PLANTED}\n")
    pages = _watch(nightly)
    audit_once(study)
    pages["The cause in prompt v2, and its fix"] = _find_the_cause(fixing)
    for name, page in pages.items():
        click.echo(f"{name}: {page}")
    click.echo(f"The Dagster UI: whogets ui --project {shlex.quote(str(nightly.root))}\n")
    click.echo("The ads come from a study that is too small for a verdict. The manual's examples use it.")
    click.echo(f"Report: {study.root / 'report.html'}")


def _watch(project: "Project") -> dict[str, Path]:
    """What a team would do: the nightly runs, then the history, then a test of the fix."""
    from whogets.analysis.results import Results
    from whogets.monitor.report import history_outline
    from whogets.pipelines.cli.nights import bring_up_to_date
    from whogets.report.summary import terminal_summary

    summary, outcome = bring_up_to_date(project, quiet=True)
    if summary.failures:
        sys.exit(outcome.exit_code)
    history = Results.read(project.report_folder("history") / "results.json")
    click.echo(f"\n{terminal_summary(history, history_outline(project), brief=True)}")
    pages = {"Open this first": project.report_folder("history") / "report.html"}
    for day in history.tables["alerts"].get_column("fired", default=[])[:1]:
        pages["The day of the first alert"] = project.report_folder(day) / "report.html"
    return pages | {"Before and after prompt v3": _test_the_fix(project)}


def _test_the_fix(project: "Project") -> Path:
    from whogets.analysis.comparison import compare_audits
    from whogets.monitor.periods import results_at
    from whogets.report.sections.comparison import COMPARISON_REPORT
    from whogets.report.summary import terminal_summary
    from whogets.report.writing import write_reports
    from whogets.studies.targeting.demo_log import HARMED, MENDED

    before, after = (f"{project.root}@{first}..{last}" for first, last in (HARMED, MENDED))
    out = project.root / "fix"
    click.echo(
        f"Did prompt v3 help? {shlex.join(['whogets', 'compare', before, after, '--out', str(out)])}\n"
    )
    results = compare_audits(results_at(before), results_at(after), names=("prompt v2", "prompt v3"))
    click.echo(terminal_summary(results, COMPARISON_REPORT, brief=True))
    return write_reports(results, out, outline=COMPARISON_REPORT)


def _find_the_cause(project: "Project") -> Path:
    from whogets.analysis.results import Results
    from whogets.pipelines.launching import audit_once
    from whogets.report.summary import terminal_summary
    from whogets.studies.targeting.demo_bot import SIMULATED

    command = ["whogets", "fix", str(project.root / str(project.config.study)), "--out", str(project.root)]
    click.echo(f"Which line of prompt v2 did it? {shlex.join(command)}\n{SIMULATED}\n")
    audit_once(project)
    click.echo(terminal_summary(Results.read(project.root / "results.json"), project.outline, brief=True))
    return project.root / "report.html"
