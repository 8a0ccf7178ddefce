"""What `whogets run` and `whogets backfill` do: files in, days in order, the history, and the outcome."""

import time
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click
import polars as pl
from filelock import Timeout

from whogets.assets.names import HISTORY_JOB, INTAKE_JOB
from whogets.core.errors import DamagedError, WhogetsError
from whogets.core.tables import FINDINGS
from whogets.engine.planning import plan
from whogets.engine.project import Project, Run
from whogets.engine.stage import refuse_expired
from whogets.engine.store.warehouse import publish
from whogets.monitor.channel import channel_of_broken
from whogets.monitor.days import (
    EXPLAINED,
    Day,
    all_days,
    audited_days,
    held_back,
    history_is_stale,
    tonight,
    why_changed,
)
from whogets.monitor.erasure import complete_erasures
from whogets.monitor.failures import DaysFailed, Failure
from whogets.monitor.mending import mend
from whogets.monitor.outcome import Outcome, RunSummary, fail, settle
from whogets.monitor.planning import state_of
from whogets.monitor.watch import watched
from whogets.pipelines.cli.early import start_checks
from whogets.pipelines.cli.replaying import run_replay
from whogets.pipelines.cli.running import check_accepted, print_damage
from whogets.report.escaping import one_line
from whogets.report.naming import counted
from whogets.sources.ledger import Ledger, waiting
from whogets.sources.protecting import protect
from whogets.sources.pulls import due_sources, pull_lines, start_of_today
from whogets.stages.judging import allow_calls
from whogets.studies.projects import open_project

if TYPE_CHECKING:
    from whogets.pipelines.launching import Launcher

ALERTS_PRINTED = 3


class Backfill(NamedTuple):
    chosen: Callable[[str], bool] = bool  # the days that it keeps to
    judge: bool = False  # whether it pays for their judgements


def bring_up_to_date(
    project: Project,
    backfill: Backfill | None = None,
    day: str | None = None,
    accepted: Path | None = None,
    quiet: bool = False,
) -> tuple[RunSummary, Outcome]:
    """Runs a night, a `backfill` or one `day`. Whatever happens is recorded, and the channel hears of it.

    `quiet` leaves out the night's outcome, which is of today and not of the days audited.
    """
    if day:  # a slip at the terminal, which is no news for the channel
        with suppress(DamagedError):
            refuse_expired(Run(project, day))
    night = None if backfill or day else tonight(project)
    try:
        with ExitStack() as stack:
            project.store.create()
            stack.enter_context(_alone(project))
            stack.callback(protect, project)  # locks are made with the usual mode
            if night:
                stack.enter_context(watched(project))
            lost = _prepare(project)
            check_accepted(accepted)
            jobs = cache(lambda: stack.enter_context(_launcher(project)))
            # A night pulls every source. A backfill needs no pull but today's.
            ledger, since = Ledger.of(project), start_of_today(project) if backfill else time.time()
            if (pulls := due_sources(project, ledger, since)) or waiting(project, ledger):
                jobs().execute(INTAKE_JOB)
            for line in pull_lines(project) if pulls else ():
                click.echo(one_line(line))
            days = _days_to_audit(project, backfill, day)
            redone = {own.name for own in days if backfill and own.records}
            before = _findings(project, redone) if redone else {}
            failures, reachable = _audit(jobs(), days) if days else ({}, True)
            _print_days(project, days, failures, bool(backfill))
            if reachable:
                failures |= run_replay(project, jobs, day, pays=not backfill)
            if project.store.has_results():
                if history_is_stale(project) and reachable:
                    jobs().execute(HISTORY_JOB)
                publish(project.store)
            if redone:
                _print_changes(before, _findings(project, redone))
            _print_what_is_left(project, bool(backfill))
            audited = [own.name for own in days if own.name not in failures]
            summary = RunSummary(night, audited, failures, bool(backfill))
            outcome = settle(project, summary)
            if lost and not outcome.exit_code:
                outcome = replace(outcome, exit_code=DamagedError.exit_code)
            _print_outcome(summary, outcome, whole=bool(night) and not quiet)
            if night and jobs.cache_info().currsize and reachable:
                jobs().show(outcome)
            return summary, outcome
    except Exception as error:
        _fail(project, error, night=bool(night))
        raise


def _launcher(project: Project) -> AbstractContextManager["Launcher"]:
    """Imports late, so that a run with nothing to do never waits for Dagster."""
    start_checks()
    from whogets.pipelines.launching import launcher

    return launcher(project)


def _prepare(project: Project) -> bool:
    """Mends damage and finishes erasures. Gives whether something is lost for good."""
    found = mend(project)
    print_damage(project, found)
    project.validate()
    if erased_from := complete_erasures(project):
        from whogets.pipelines.instance import forget_days

        forget_days(project, erased_from)
    return any(damage.lost for damage in found)


def _days_to_audit(project: Project, backfill: Backfill | None, only: str | None) -> list[Day]:
    state = state_of(project)
    todo = plan(state)
    if only:
        names = {only}
    elif backfill:
        names = {day.name for day in todo.backfill if backfill.chosen(day.name)}
        if backfill.judge:
            names.update(allow_calls(project, [day.name for day in state.days if backfill.chosen(day.name)]))
    else:
        names = {day.name for day in todo.night}
    last = max(names, default=None)  # the only one that can have neither rows nor results
    names.update(day.name for day in todo.withdrawn)
    return [day for day in all_days(project, also=last) if day.name in names]


def _audit(jobs: "Launcher", days: Sequence[Day]) -> tuple[dict[str, Failure], bool]:
    """Gives the days that failed, and whether Dagster's log can still be reached."""
    from whogets.pipelines.launching import ClusterDown

    for day in (day for day in days if day.state == "changed"):
        click.echo(f"{day.name} has changed since its audit: {why_changed(jobs.project, day)}.")
    names = [day.name for day in days]
    try:
        jobs.audit(names)
    except DaysFailed as error:
        return error.failures, True
    except OSError:
        raise  # a full disk is no fault of these days
    except Exception as error:  # noqa: BLE001  the history and the outcome are still due
        return dict.fromkeys(names, Failure.of(error)), not isinstance(error, ClusterDown)
    return {}, True


def _print_days(project: Project, days: Sequence[Day], failures: dict[str, Failure], backfill: bool) -> None:
    for day in days:
        if day.name in failures:
            click.echo(f"{day.name}: failed")
        else:
            _print_day(replace(day, records=day.partition.published()))
    if not days and (backfill or not held_back(project)):
        click.echo("No day is stale." if backfill else "Nothing new to audit.")


def _findings(project: Project, names: Collection[str]) -> dict[str, pl.DataFrame]:
    """Of these days, and of the window, which can change where no single day is large enough to."""
    from whogets.monitor.history import window_findings

    found = {
        day.name: FINDINGS.filled(day.partition.scan(day.records["metric_tables"], "findings")).collect()
        for day in audited_days(project)
        if day.name in names
    }
    return found | {"the window": window_findings(project)}


def _print_changes(before: dict[str, pl.DataFrame], after: dict[str, pl.DataFrame]) -> None:
    from whogets.monitor.alerts import changed_findings
    from whogets.monitor.status import change_lines

    changes = [
        changed_findings(before[name], after[name]).with_columns(day=pl.lit(name))
        for name in before
        if name in after and len(before[name])
    ]
    click.echo("\n".join(change_lines(pl.concat(changes or [pl.DataFrame()]))))


def _print_what_is_left(project: Project, backfill: bool) -> None:
    state = state_of(project)
    for status in ("stale", "frozen", "expired") if backfill else ("stale", "frozen"):
        if count := sum(day.status == status for day in state.days):
            click.echo(f"{counted(count, 'day')} {status}: {EXPLAINED[status]}.")
    for held in held_back(project):
        if held.reason == "expired":  # the others are in the outcome
            click.echo(one_line(held.sentence))
    for day in plan(state).waiting:
        click.echo(f"{day.name} has not ended, so its rows wait. `--day {day.name}` audits them now.")


def _print_outcome(summary: RunSummary, outcome: Outcome, whole: bool) -> None:
    if whole:
        click.echo(outcome.lines()[0])
    for incident in outcome.incidents:
        if incident.kind in ("unreadable", "webhook") or (whole and incident.kind == "failed"):
            click.echo(f"Error: {one_line(incident.text)}", err=True)
        elif whole or incident.kind == "held_back":
            state = incident.state if incident.state in ("accepted", "fixed") else "open"
            heading = f"{state.capitalize()} alert: " * (incident.kind == "alert")
            click.echo(f"  {heading}{one_line(incident.text)}")
    told = " ".join(incident.text for incident in outcome.incidents) if whole else ""
    for reason in dict.fromkeys(failure.reason for failure in summary.failures.values()):
        if reason not in told:
            click.echo(f"Error: {reason}", err=True)


def _print_day(day: Day) -> None:
    report, checks = day.records["report"], day.checks
    counts, outcome = report.counts, f"{report.verdict}: {report.headline}"
    if day.blocked:
        outcome = "blocked: " + " ".join(check.detail for check in checks if check.blocks)
    warned = [check.name for check in checks if not check.passed and not check.blocks]
    warnings = f" (warnings: {', '.join(warned)})" if warned else ""
    click.echo(
        one_line(
            f"{day.name}: {counts.read:,} read, {counts.scored:,} scored, "
            f"{counts.parsed:,} parsed; {outcome}{warnings}"
        )
    )
    alerts = day.partition.scan(day.records["alerts"], "alerts").collect()["message"]
    for alert in alerts[:ALERTS_PRINTED]:
        click.echo(f"  Alert: {one_line(alert)}")
    if len(alerts) > ALERTS_PRINTED:
        click.echo(f"  And {len(alerts) - ALERTS_PRINTED} more, in that day's report.")


def open_or_tell(folder: Path) -> Project:
    """A slip in whogets.yaml stops every night, so the channel hears of that too."""
    try:
        project = open_project(folder)
        return project.logs or project  # a replay is run by the project of its logs
    except WhogetsError as error:
        if broken := channel_of_broken(folder):
            _fail(broken, error)
        raise


def _alone(project: Project) -> AbstractContextManager[object]:
    lock = project.store.lock("night")
    try:
        return lock.acquire(timeout=0)
    except Timeout:
        click.echo("Waiting for another run of this project.", err=True)
        return lock.acquire()


def _fail(project: Project, error: Exception, night: bool = True) -> None:
    for incident in fail(project, Failure.of(error), night).incidents:
        if incident.kind == "webhook":
            click.echo(f"Error: {incident.text}", err=True)
