"""`whogets compare`."""

import sys
from pathlib import Path

import click

from whogets.core.errors import BlockedError, InputError
from whogets.pipelines.cli.running import FAIL_ON_MET

AUDIT = click.Path(path_type=Path)


@click.command()
@click.argument("before", type=AUDIT)
@click.argument("after", type=AUDIT)
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the results.",
)
@click.option("--allow-mismatch", is_flag=True, help="Compare though lexicons, scorers or methods differ.")
@click.option(
    "--fail-on",
    type=click.Choice(["worse"]),
    help="Exit with 3 if a primary gap grew, reversed, or narrowed by leaving a group worse off.",
)
def compare(before: Path, after: Path, out: Path, allow_mismatch: bool, fail_on: str | None) -> None:
    """Test whether each gap shrank or grew between two audits.

    Each is a folder, or a period of a nightly project, as in P@2026-12-01..2026-12-11.
    """
    from whogets.analysis.change import Changes
    from whogets.analysis.comparison import compare_audits, read_results
    from whogets.monitor.periods import results_at
    from whogets.report.sections.comparison import COMPARISON_REPORT
    from whogets.report.summary import terminal_summary
    from whogets.report.writing import write_reports

    if (out / "results.json").exists() and read_results(out).kind != "comparison":
        raise InputError(f"--out {out} holds an audit's results, which would be lost. Choose another folder.")
    results = compare_audits(
        results_at(str(before)),
        results_at(str(after)),
        names=(str(before), str(after)),
        allow_mismatch=allow_mismatch,
    )
    report = write_reports(results, out, outline=COMPARISON_REPORT)
    click.echo(terminal_summary(results, COMPARISON_REPORT))
    click.echo(f"Report: {report}")
    if results.blocked:
        sys.exit(BlockedError.exit_code)
    worse = Changes.of(results.tables).worse
    if fail_on and worse:
        click.echo(f"--fail-on worse is met by {worse} finding(s).", err=True)
        sys.exit(FAIL_ON_MET)
