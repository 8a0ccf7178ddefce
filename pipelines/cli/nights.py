"""What `whogets run` and `whogets backfill` do: files in, days in order, then the history."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

import click

from whogets.analysis.results import Results
from whogets.errors import BlockedError, InputError, WhogetsError
from whogets.nightly import notices
from whogets.nightly.days import EXPLAINED, Day, all_days, audited_days, history_is_stale
from whogets.nightly.ledger import Ledger, waiting
from whogets.pipelines.names import HISTORY_JOB, INTAKE_JOB
from whogets.report.escaping import one_line
from whogets.report.naming import counted
from whogets.stages.memo import refuse_expired
from whogets.stages.project import Project, Run
from whogets.store.warehouse import publish

if TYPE_CHECKING:
    from whogets.pipelines.launching import Launcher


class Nights:
    def __init__(self, project: Project, stack: ExitStack, backfill: bool) -> None:
        self.project, self.stack, self.backfill = project, stack, backfill
        self.audited: dict[str, Results] = {}
        self.failures: list[WhogetsError] = []

    @cached_property
    def jobs(self) -> "Launcher":
        """Late, so that a run with nothing to do never waits for Dagster."""
        from whogets.pipelines.launching import launcher

        return self.stack.enter_context(launcher(self.project))

    def run(self, only: str | None) -> None:
        project = self.project
        if waiting(project, Ledger.of(project)):
            self.jobs.execute(INTAKE_JOB)
        project.files_taken_in = project.warehouse_follows = True
        self.failures += map(InputError, Ledger.of(project).errors)
        todo = self._days(only)
        for day in todo:
            self._audit(day.name)
        if not todo:
            click.echo("No day is stale." if self.backfill else "Nothing new to audit.")
            if not self.backfill and not project.config.study:
                notices.note_silence(project)
        elif self.backfill:
            self._print_changes([day.name for day in todo if day.records])
        if project.store.has_results():
            if history_is_stale(project):
                self.jobs.execute(HISTORY_JOB, backfill=self.backfill)
            publish(project.store)
            self._print_what_is_left()

    def _days(self, only: str | None) -> list[Day]:
        project = self.project
        if only:
            refuse_expired(Run(project, only))
            return [day for day in all_days(project, also=only) if day.name == only]
        draws_today = project.config.study and not self.backfill
        days = all_days(project, also=str(project.today()) if draws_today else None)
        return [
            day for day in days if day.state in ("new", "changed") or (self.backfill and day.state == "stale")
        ]

    def _audit(self, day: str) -> None:
        try:
            results = self.jobs.audit(day)
        except WhogetsError as error:
            notices.note_failure(self.project, f"The audit of {day}", str(error))
            self.failures.append(error)
            click.echo(f"{day}: failed")
            return
        self.audited[day] = results
        counts, primary = results.counts, results.findings.filter(family="primary")
        outcome = counted(len(primary.filter(verdict="gap")), "primary gap")
        outcome += f", {len(primary.filter(verdict='inconclusive'))} inconclusive"
        if results.blocked:
            outcome = "blocked: " + " ".join(check.detail for check in results.checks if check.blocks)
        warned = [check.name for check in results.checks if not check.passed and not check.blocks]
        warnings = f" (warnings: {', '.join(warned)})" if warned else ""
        click.echo(
            one_line(
                f"{day}: {counts['read']:,} read, {counts['scored']:,} scored, "
                f"{counts['parsed']:,} parsed; {outcome}{warnings}"
            )
        )
        for alert in results.tables["alerts"]["message"]:
            click.echo(f"  Alert: {one_line(alert)}")

    def _print_changes(self, names: list[str]) -> None:
        from whogets.nightly.history import backfill_changes
        from whogets.nightly.status import change_lines

        if days := [day for day in audited_days(self.project) if day.name in names]:
            click.echo("\n".join(change_lines(backfill_changes(days))))

    def _print_what_is_left(self) -> None:
        days = all_days(self.project)
        for state in ("stale", "frozen", *(["expired"] if self.backfill else [])):
            if count := sum(day.state == state for day in days):
                click.echo(f"{counted(count, 'day')} {state}: {EXPLAINED[state]}.")  # type: ignore[index]

    @property
    def exit_code(self) -> int:
        """A day that is too small stops no other, so 4 is for a run that has no result at all."""
        if self.failures:
            return min(error.exit_code for error in self.failures)
        all_blocked = self.audited and all(results.blocked for results in self.audited.values())
        return BlockedError.exit_code if all_blocked or not self.project.store.has_results() else 0


@contextmanager
def nights(project: Project, backfill: bool) -> Iterator[Nights]:
    """Whatever happens inside, the webhook hears of it."""
    with ExitStack() as stack:
        work = Nights(project, stack, backfill)
        try:
            project.validate()
            project.store.create()
            yield work
        except Exception as error:
            reason = str(error) if isinstance(error, WhogetsError | OSError) else type(error).__name__
            _tell(project, reason)
            raise
        _tell(project, None)


def _tell(project: Project, failure: str | None) -> None:
    try:
        if failure:
            notices.send_failure(project, "The run", failure)
        else:
            notices.send(project)
    except (WhogetsError, OSError) as error:
        click.echo(f"Warning: {error}", err=True)
