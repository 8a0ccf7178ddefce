"""What `whogets run` and `whogets backfill` do: files in, days in order, the history, and the outcome."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import click
from filelock import Timeout

from whogets.core.errors import DamagedError, WhogetsError
from whogets.engine.project import Project, Run
from whogets.engine.stage import refuse_expired
from whogets.engine.store.warehouse import publish
from whogets.monitor.batches import batched, get_ready
from whogets.monitor.channel import channel_of_broken
from whogets.monitor.concerns import Failure
from whogets.monitor.days import (
    EXPLAINED,
    Day,
    all_days,
    audited_days,
    held_back,
    history_is_stale,
    why_changed,
)
from whogets.monitor.erasure import complete_erasures
from whogets.monitor.mending import mend
from whogets.monitor.outcome import Effort, Outcome, days_due, days_undone, fail, settle, tonight
from whogets.monitor.watch import watched
from whogets.pipelines.cli.running import print_damage
from whogets.pipelines.names import HISTORY_JOB, INTAKE_JOB
from whogets.report.escaping import one_line
from whogets.report.naming import counted, listing
from whogets.sources.ledger import Ledger, waiting
from whogets.sources.protecting import protect
from whogets.stages.judging import allow_calls
from whogets.studies.projects import open_project

if TYPE_CHECKING:
    from whogets.pipelines.launching import Launcher

ALERTS_PRINTED = 3


class Nights:
    outcome: Outcome  # once it has run

    def __init__(self, project: Project, stack: ExitStack, backfill: bool, lost: bool = False) -> None:
        self.project, self.stack, self.backfill = project, stack, backfill
        self.lost = lost  # it has found damage that cannot be made good
        self.audited: list[str] = []
        self.failures: dict[str, Failure] = {}
        self.cluster_down = False  # Dagster's log may be out of reach too

    @cached_property
    def jobs(self) -> "Launcher":
        """Late, so that a run with nothing to do never waits for Dagster."""
        from whogets.pipelines.launching import launcher

        return self.stack.enter_context(launcher(self.project))

    def run(
        self, only: str | None, chosen: Callable[[str], bool] = bool, judge: bool = False, quiet: bool = False
    ) -> None:
        """A backfill keeps to the `chosen` days, and with `judge` it pays for their judgements.

        `quiet` leaves out the night's outcome, which is of today and not of the days audited.
        """
        project = self.project
        night = None if only or self.backfill else tonight(project)
        if files := waiting(project, Ledger.of(project)):
            get_ready(project, len(files), new=True)
            self.jobs.execute(INTAKE_JOB)
        project.files_taken_in = project.warehouse_follows = True
        withdrawn = {day.name: day for day in all_days(project) if day.partition.withdrawn}
        due = withdrawn | {day.name: day for day in self._days(only, chosen, judge)}
        todo = [due[name] for name in sorted(due)]
        if todo:
            self._audit(todo)
            if self.backfill:
                self._print_changes([day.name for day in todo if day.records])
        elif self.backfill or not held_back(project):
            click.echo("No day is stale." if self.backfill else "Nothing new to audit.")
        if project.store.has_results():
            if history_is_stale(project) and not self.cluster_down:
                self.jobs.execute(HISTORY_JOB)
            publish(project.store)
        self._print_what_is_left()
        self.outcome = settle(project, Effort(night, self.audited, self.failures, self.backfill))
        if self.lost and not self.outcome.exit_code:
            self.outcome = replace(self.outcome, exit_code=DamagedError.exit_code)
        self._print_outcome(whole=bool(night) and not quiet)
        if night and "jobs" in vars(self) and not self.cluster_down:
            self.jobs.show(self.outcome)

    def _days(self, only: str | None, chosen: Callable[[str], bool], judge: bool) -> list[Day]:
        project = self.project
        if only:
            return [day for day in all_days(project, also=only) if day.name == only]
        if self.backfill:
            days = [day for day in all_days(project) if chosen(day.name)]
            due = {day.name for day in days_undone(project)}
            due |= set(allow_calls(project, [day.name for day in days]) if judge else ())
            return [day for day in days if day.name in due]
        return days_due(project, tonight(project))

    def _audit(self, days: list[Day]) -> None:
        get_ready(self.project, len(days), new=any(day.state != "stale" for day in days))
        from whogets.pipelines.launching import ClusterDown

        jobs = self.jobs
        for day in days:
            if day.state == "changed":
                click.echo(f"{day.name} has changed since its audit: {why_changed(self.project, day)}.")
        for some in [days] if batched(days) else [[day] for day in days]:
            names = [day.name for day in some]
            try:
                if len(some) > 1:
                    self.failures |= jobs.audit_days(names)
                else:
                    jobs.audit(names[0])
            except ClusterDown as error:
                self.cluster_down = True
                self.failures |= {day.name: Failure.of(error) for day in days if day.name >= names[0]}
                click.echo(f"{listing(names, 3)}: failed")
                return
            except OSError:
                raise  # a full disk is no fault of these days
            except Exception as error:  # noqa: BLE001  one day must not stop the others
                self.failures |= dict.fromkeys(names, Failure.of(error))
            for day in some:
                if day.name in self.failures:
                    click.echo(f"{day.name}: failed")
                else:
                    self.audited.append(day.name)
                    _print_day(replace(day, records=day.partition.published()))

    def _print_changes(self, names: list[str]) -> None:
        from whogets.monitor.history import backfill_changes
        from whogets.monitor.status import change_lines

        if days := [day for day in audited_days(self.project) if day.name in names]:
            click.echo("\n".join(change_lines(backfill_changes(days))))

    def _print_what_is_left(self) -> None:
        project, days = self.project, all_days(self.project)
        for state in ("stale", "frozen", *(["expired"] if self.backfill else [])):
            if count := sum(day.state == state for day in days):
                click.echo(f"{counted(count, 'day')} {state}: {EXPLAINED[state]}.")  # type: ignore[index]
        for held in held_back(project):
            if held.reason == "expired":  # the others are in the outcome
                click.echo(one_line(held.sentence))
        for day in days:
            if day.name > tonight(project) and day.state in ("new", "changed"):
                click.echo(f"{day.name} has not ended, so its rows wait. `--day {day.name}` audits them now.")

    def _print_outcome(self, whole: bool) -> None:
        outcome = self.outcome
        if whole:
            click.echo(outcome.lines()[0])
        for concern in outcome.concerns:
            if concern.kind in ("unreadable", "webhook") or (whole and concern.kind == "failed"):
                click.echo(f"Error: {one_line(concern.text)}", err=True)
            elif whole or concern.kind == "held_back":
                click.echo(f"  {'Open alert: ' * (concern.kind == 'alert')}{one_line(concern.text)}")
        told = " ".join(concern.text for concern in outcome.concerns) if whole else ""
        for reason in dict.fromkeys(failure.reason for failure in self.failures.values()):
            if reason not in told:
                click.echo(f"Error: {reason}", err=True)


def _print_day(day: Day) -> None:
    counts, checks = day.counts, day.checks
    outcome = "{verdict}: {headline}".format(**day.records["report"].facts)
    if day.blocked:
        outcome = "blocked: " + " ".join(check.detail for check in checks if check.blocks)
    warned = [check.name for check in checks if not check.passed and not check.blocks]
    warnings = f" (warnings: {', '.join(warned)})" if warned else ""
    click.echo(
        one_line(
            f"{day.name}: {counts['read']:,} read, {counts['scored']:,} scored, "
            f"{counts['parsed']:,} parsed; {outcome}{warnings}"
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
        return open_project(folder)
    except WhogetsError as error:
        if project := channel_of_broken(folder):
            _fail(project, error)
        raise


@contextmanager
def nights(project: Project, backfill: bool, day: str | None = None) -> Iterator[Nights]:
    """Whatever happens inside, it is recorded, and the channel hears of it."""
    if day:  # a slip at the terminal, which is no news for the channel
        with suppress(DamagedError):
            refuse_expired(Run(project, day))
    try:
        with ExitStack() as stack:
            project.store.create()
            stack.enter_context(_alone(project))
            stack.callback(protect, project)  # locks are made with the usual mode
            if not (backfill or day):
                stack.enter_context(watched(project))
            found = mend(project)
            print_damage(project, found)
            project.validate()
            if erased_from := complete_erasures(project):
                from whogets.pipelines.instance import forget_days

                forget_days(project, erased_from)
            yield Nights(project, stack, backfill, lost=any(damage.lost for damage in found))
    except Exception as error:
        _fail(project, error, night=not (backfill or day))
        raise


def _alone(project: Project) -> AbstractContextManager[object]:
    lock = project.store.lock("night")
    try:
        return lock.acquire(timeout=0)
    except Timeout:
        click.echo("Waiting for another run of this project.", err=True)
        return lock.acquire()


def _fail(project: Project, error: Exception, night: bool = True) -> None:
    for concern in fail(project, Failure.of(error), night).concerns:
        if concern.kind == "webhook":
            click.echo(f"Error: {concern.text}", err=True)
