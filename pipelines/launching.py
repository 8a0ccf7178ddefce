"""Runs a project's jobs from a command, on the instance that the UI reads."""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import dagster as dg
from sqlalchemy.exc import DBAPIError, OperationalError

from whogets.analysis.results import Results
from whogets.assets.batches import batch_config, failed_days
from whogets.core.errors import WhogetsError
from whogets.engine.loading import results_of
from whogets.engine.project import Project
from whogets.monitor.batches import DaysFailed
from whogets.monitor.concerns import Failure
from whogets.monitor.outcome import Outcome
from whogets.monitor.watch import presence
from whogets.pipelines.building import definitions
from whogets.pipelines.instance import open_instance
from whogets.pipelines.names import AUDIT_JOB, BATCH_JOB, COMMAND_TAG, DAYS_PARTITIONS, OWNER_TAG, UNPREFIXED
from whogets.pipelines.runs import (
    UNDER_WAY,
    database_lost,
    error_of,
    fail_killed_runs,
    failure_of,
    project_id,
    show_outcome,
)
from whogets.pipelines.scale_out import checked
from whogets.sources.protecting import protect
from whogets.studies.projects import open_project

TRIES = 3
# The command says what matters in its own words; the full log is in the UI.
QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


class ClusterDown(WhogetsError):
    """No other day would fare better."""


@dataclass(frozen=True)
class Launcher:
    project: Project
    instance: dg.DagsterInstance
    defs: dg.Definitions
    tags: dict[str, str]

    def execute(self, job: str, day: str | None = None, config: dict[str, Any] | None = None) -> None:
        try:
            self.defs.resolve_job_def(job).execute_in_process(
                QUIET | (config or {}),
                instance=self.instance,
                partition_key=day,
                tags=self.tags,
            )
        except dg.DagsterExecutionInterruptedError:
            raise KeyboardInterrupt from None

    def audit(self, day: str) -> Results:
        if self.project.nightly:
            self.instance.add_dynamic_partitions(DAYS_PARTITIONS, [day])
        if self.project.config.celery:
            self._on_workers(AUDIT_JOB, {"dagster/partition": day})
        else:
            self.execute(AUDIT_JOB, day)
        partition = self.project.store.partition(day)
        return results_of(partition, partition.published())

    def audit_days(self, days: Sequence[str]) -> dict[str, Failure]:
        """In one run. Gives those that failed."""
        try:
            if self.project.config.celery:
                self._on_workers(BATCH_JOB, config=batch_config(days))
            else:
                self.execute(BATCH_JOB, config=batch_config(days))
        except DaysFailed as error:
            return error.failures
        return {}

    def show(self, outcome: Outcome) -> None:
        show_outcome(self.instance, UNPREFIXED, outcome)

    def _on_workers(
        self, name: str, tags: dict[str, str] | None = None, config: dict[str, Any] | None = None
    ) -> None:
        """The executor waits for Redis and for workers. After a loss of PostgreSQL, the run starts again."""
        from dagster_postgres.utils import DagsterPostgresException

        project, lost = self.project, database_lost(self.project)
        job = dg.build_reconstructable_job(__name__, audit_job.__name__, (str(project.root),), {"name": name})
        for _ in range(TRIES):
            try:
                with dg.execute_job(
                    job, self.instance, QUIET | (config or {}), self.tags | (tags or {})
                ) as result:
                    if result.success:
                        return
                    if name == BATCH_JOB and (failed := failed_days(result)):
                        raise DaysFailed(failed)
                failure = failure_of(project, self.instance, result.dagster_run)
                if failure != lost:
                    in_a_step = result.get_step_failure_events()
                    raise error_of(failure) if in_a_step else ClusterDown(failure.reason)
            except (DagsterPostgresException, DBAPIError):
                pass
            if not self._database_returns():
                break
        raise ClusterDown(lost.reason)

    def _database_returns(self) -> bool:
        from dagster_postgres.utils import DagsterPostgresException

        seconds = checked(self.project).wait_seconds
        click.echo(f"Waiting up to {seconds:g} s for PostgreSQL.", err=True)
        deadline, ours = time.monotonic() + seconds, dg.RunsFilter(tags=self.tags, statuses=UNDER_WAY)
        while time.monotonic() < deadline:
            with suppress(DagsterPostgresException, DBAPIError):  # Dagster pauses between its own tries
                for run in self.instance.get_runs(ours):
                    self.instance.report_run_failed(run, "PostgreSQL was lost during this run.")
                return True
        return False


def audit_job(root: str, name: str = AUDIT_JOB) -> dg.JobDefinition:
    """How a worker rebuilds the job."""
    return definitions(open_project(Path(root))).resolve_job_def(name)


@contextmanager
def launcher(project: Project) -> Iterator[Launcher]:
    project.validate()
    protect(project)
    try:
        with open_instance(project) as instance, presence(project, "command") as owner:
            fail_killed_runs(project, instance)
            tags = {COMMAND_TAG: project_id(project), OWNER_TAG: owner}
            yield Launcher(project, instance, definitions(project, opened_once=True), tags)
    except (OperationalError, sqlite3.OperationalError) as error:
        raise OSError(f"Dagster cannot write its log of runs ({getattr(error, 'orig', error)})") from None
    finally:
        protect(project)  # Dagster's files, and locks, are made with the usual mode
