"""`whogets init`, `run`, `backfill` and `status`."""

import json
import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from whogets.core.errors import BlockedError, InputError, WhogetsError
from whogets.pipelines.cli import flags
from whogets.pipelines.cli.running import (
    FAIL_ON_MET,
    ci_options,
    exit_code,
    project_option,
    run_and_report,
)

if TYPE_CHECKING:
    from whogets.engine.project import Project
    from whogets.monitor.days import Day
    from whogets.monitor.outcome import RunSummary
    from whogets.pipelines.cli.nights import Backfill

DAY = click.DateTime(["%Y-%m-%d"])


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--study", type=flags.FILE, help="Draw this study afresh each day, instead of reading logs.")
@click.option(
    "--replay", type=flags.FILE, help="Ask a sample of each day's requests again, as this study does."
)
@flags.column_options
@flags.instrument_options
@flags.analysis_options
def init(folder: Path, replay: Path | None, **given: Any) -> None:
    """Make a nightly project: whogets.yaml, inbox/ and lexicons/."""
    if not (given["by"] or given["wide"] or given["study"] or replay):
        raise InputError("Name the audience column with --by, as in: --by gender")
    from whogets.monitor.scaffold import create_project
    from whogets.studies.files import load_study

    keys = flags.settings_keys(given) | ({"replay": str(replay.resolve())} if replay else {})
    if given["study"]:
        keys["kind"] = load_study(given["study"]).analysed_as
    project = create_project(folder, keys)
    first = "Run" if given["study"] else f"Put logs in {project.root / 'inbox'}, then run"
    click.echo(f"Wrote {project.root / 'whogets.yaml'}\n{first}: whogets run --project {folder}")


@click.command()
@project_option
@click.option("--day", type=DAY, help="Audit this day only, whatever its state.")
@ci_options
def run(folder: Path, day: datetime | None, **ci: Any) -> None:
    """Read new files, and audit every day that has ended and is new or changed."""
    from whogets.pipelines.cli.nights import open_or_tell

    flags.warn_of_idle_ci_flags(**ci)
    _run(open_or_tell(folder), day=day.date().isoformat() if day else None, **ci)


@click.command()
@project_option
@click.option("--from", "first", type=DAY, help="The first day to measure again.")
@click.option("--to", "last", type=DAY, help="The last one.")
@click.option("--dry-run", is_flag=True, help="Say what is stale, why, and how many model calls it takes.")
@click.option(
    "--judge", is_flag=True, help="Also pay for judges' calls on past days, and try failed ones again."
)
@click.option("--max-calls", type=click.IntRange(0), help="Stop at this many model calls.")
def backfill(
    folder: Path,
    first: datetime | None,
    last: datetime | None,
    dry_run: bool,
    judge: bool,
    max_calls: int | None,
) -> None:
    """Measure every stale day again, after a lexicon or setting changed. It resumes if it was stopped."""
    from whogets.monitor.days import audited_days
    from whogets.monitor.planning import plan_lines
    from whogets.pipelines.cli.nights import Backfill, open_or_tell
    from whogets.stages.judging import judges_of, preview_days
    from whogets.studies.projects import open_project

    def chosen(day: str) -> bool:
        return (first or datetime.min) <= datetime.fromisoformat(day) <= (last or datetime.max)

    if first and last and first > last:
        raise InputError(f"--from {first:%Y-%m-%d} is after --to {last:%Y-%m-%d}. Swap them.")
    project = open_project(folder) if dry_run else open_or_tell(folder)
    project.max_calls = max_calls
    if judge and not judges_of(project):
        raise InputError(f"--judge needs a judge under `measures` in {folder / 'whogets.yaml'}.")
    if not project.nightly and (first or last or dry_run):
        raise InputError(f"{folder} holds one audit. --from, --to and --dry-run are for nightly projects.")
    if not dry_run:
        return _run(project, Backfill(chosen, judge))
    project.validate()
    lines = list(plan_lines(project, chosen))
    judged = (
        preview_days(project, (day.name for day in audited_days(project) if chosen(day.name)))
        if judge
        else []
    )
    click.echo("\n".join(lines + judged))


def _run(
    project: "Project",
    backfill: "Backfill | None" = None,
    day: str | None = None,
    fail_on: str | None = None,
    accepted: Path | None = None,
    junit: Path | None = None,
) -> None:
    from whogets.files.guard import refuse_foreign
    from whogets.monitor.days import all_days
    from whogets.pipelines.cli.nights import bring_up_to_date

    if not project.nightly:
        if day not in (None, project.config.day):
            raise InputError(f"{project.root} holds one audit, of {project.config.day}. Leave out --day.")
        return run_and_report(project, fail_on, accepted, junit)
    if junit:  # a run that stops must not leave the last one's to be read as its own
        refuse_foreign(junit, suffix=".xml")
        junit.unlink(missing_ok=True)
    summary, outcome = bring_up_to_date(project, backfill, day, accepted)
    days, code = all_days(project), outcome.exit_code
    if not days and not summary.failures and outcome.state != "failed":
        sources = ", ".join(map(str, project.config.sources))
        click.echo(f"There are no messages to audit. Put logs in {sources}.", err=True)
    audited = [own for own in days if own.records]
    if fail_on or junit:
        built = _judge_build(project, summary, audited, fail_on, accepted, junit)
        code = code or built
    # After a failure, an older day's report would pass for this run's.
    if audited and (summary.audited or not summary.failures):
        latest = max(summary.audited, default=audited[-1].name)
        click.echo(f"Day: {project.report_folder(latest) / 'report.html'}")
        click.echo(f"History: {project.report_folder('history') / 'report.html'}")
    sys.exit(code)


def _judge_build(
    project: "Project",
    summary: "RunSummary",
    days: "list[Day]",
    fail_on: Any,
    accepted: Path | None,
    junit: Path | None,
) -> int:
    """On the days just audited, or else the last run's, so that running twice cannot turn a build green."""
    from whogets.engine.loading import results_of
    from whogets.monitor.outcome import Logbook
    from whogets.monitor.replay_days import replayed_days
    from whogets.monitor.triage import acceptances
    from whogets.report.failing import failing_findings
    from whogets.report.junit import write_days

    names = {*summary.audited, *summary.failures}
    names = names or {*Logbook.of(project).audited, *(day.name for day in days[-1:])}
    judged, codes, decided = {}, [], acceptances(project, accepted)
    own = {day.name: day for day in days if project.config.by or project.config.study}
    for name, day in (own | {f"replay/{day.name}": day for day in replayed_days(project)}).items():
        if day.name not in names - summary.failures.keys():
            continue
        results = results_of(*day.stored)
        failing = failing_findings(results, fail_on or "gap", accepted, decided)
        judged[name] = results, failing
        codes.append(exit_code(results, fail_on, failing))
        if codes[-1] and len(names) > 1:
            click.echo(f"  That is {name}: {project.report_folder(name) / 'report.html'}", err=True)
    if junit:
        write_days(judged, {day: failure.reason for day, failure in summary.failures.items()}, junit)
    return FAIL_ON_MET if FAIL_ON_MET in codes else min(codes, default=BlockedError.exit_code)


@click.command()
@project_option
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", show_default=True)
@click.option("--check", is_flag=True, help="Exit with 1 if the project is late or needs a person.")
@click.option("--acknowledge", is_flag=True, help="Mark what is open as seen, so that --check passes it.")
@click.option("--test-webhook", is_flag=True, help="Post one line to each channel.")
@click.option(
    "--test-sources", is_flag=True, help="Read a little of each source; show its columns and groups."
)
def status(
    folder: Path, form: str, check: bool, acknowledge: bool, test_webhook: bool, test_sources: bool
) -> None:
    """Show the last night's outcome, the days, failed checks and open alerts."""
    from whogets.monitor import triage
    from whogets.monitor.status import Status
    from whogets.studies.projects import open_project

    project = open_project(folder)
    if test_sources and not _sources_work(project, err=form == "json"):
        sys.exit(1)
    if test_webhook:
        _test_channels(project)
    if acknowledge:
        click.echo(f"Acknowledged: {len(triage.acknowledge_all(project))}", err=True)
    found = Status(project, _tick_before)
    click.echo(json.dumps(found.as_json(), indent=2) if form == "json" else "\n".join(found.lines()))
    if check and not found.well:
        sys.exit(1)


def _test_channels(project: "Project") -> None:
    from whogets.monitor.channel import channels

    if not project.config.webhook:
        raise InputError(f"{project.root} has no webhook. Set `webhook` in its whogets.yaml.")
    errors = []
    for channel in channels(project):
        try:
            channel.post(["This is a test. Notices will come here."])
            click.echo(f"The {channel.name} took a test notice.", err=True)
        except WhogetsError as error:
            errors.append(str(error))
    if errors:
        raise WhogetsError(" ".join(errors))


def _sources_work(project: "Project", err: bool) -> bool:
    from whogets.report.escaping import one_line
    from whogets.sources.trying import try_source

    if not project.nightly or project.config.study:
        raise InputError(f"{project.root} is no nightly project of logs, so it has no sources to test.")
    all_work = True
    for source in project.config.sources:
        works, (first, *rest) = try_source(project, source)
        click.echo("\n  ".join(map(one_line, [first, *rest])), err=err)
        all_work &= works
    return all_work


def _tick_before(schedule: str, moment: datetime) -> datetime:
    """Imports late, since `status` needs Dagster for this alone."""
    from whogets.pipelines import automation

    return automation.tick_before(schedule, moment)
