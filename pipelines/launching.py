"""Runs a project's jobs from a command, on the instance that the UI reads."""

import sqlite3
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import dagster as dg
from sqlalchemy.exc import DBAPIError, OperationalError

from whogets.assets.history import show_outcome
from whogets.assets.names import BATCH_JOB, COMMAND_TAG, DAYS_PARTITIONS, OWNER_TAG
from whogets.core.errors import WhogetsError
from whogets.engine.project import Project
from whogets.monitor.failures import DaysFailed
from whogets.monitor.outcome import Outcome
from whogets.monitor.watch import presence
from whogets.pipelines.building import definitions
from whogets.pipelines.days_job import failed_days, job_for
from whogets.pipelines.failed_runs import (
    UNDER_WAY,
    database_lost,
    error_of,
    fail_killed_runs,
    failure_of,
    project_id,
)
from whogets.pipelines.instance import logs_kept_open, open_instance
from whogets.pipelines.scale_out import checked
from whogets.sources.protecting import protect
from whogets.sources.pulling import buckets_as_files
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
        run_id = str(uuid.uuid4())
        try:
            with logs_kept_open(self.project, run_id):
                self.defs.resolve_job_def(job).execute_in_process(
                    QUIET | (config or {}),
                    instance=self.instance,
                    partition_key=day,
                    tags=self.tags,
                    run_id=run_id,
                )
        except dg.DagsterExecutionInterruptedError:
            raise KeyboardInterrupt from None

    def audit(self, days: Sequence[str]) -> None:
        """Raises the error of a single day, or `DaysFailed` once the other days are done."""
        job, day, config = job_for(self.project, days)
        if day and self.project.nightly:
            self.instance.add_dynamic_partitions(DAYS_PARTITIONS, [day])
        if self.project.config.celery:
            self._on_workers(config)
        else:
            self.execute(job, day, config)

    def show(self, outcome: Outcome) -> None:
        show_outcome(self.instance, (), outcome)

    def _on_workers(self, config: dict[str, Any]) -> None:
        """The executor waits for Redis and for workers. After a loss of PostgreSQL, the run starts again."""
        from dagster_postgres.utils import DagsterPostgresException

        project, lost = self.project, database_lost(self.project)
        job = dg.build_reconstructable_job(__name__, worker_job.__name__, (str(project.root),))
        for _ in range(TRIES):
            try:
                with dg.execute_job(job, self.instance, QUIET | config, self.tags) as result:
                    if result.success:
                        return
                    if failed := failed_days(result):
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


def worker_job(root: str) -> dg.JobDefinition:
    """How a worker rebuilds the job."""
    return definitions(open_project(Path(root))).resolve_job_def(BATCH_JOB)


def audit_once(project: Project) -> None:
    """Runs a one-off audit or study."""
    with buckets_as_files(project), launcher(project) as jobs:
        jobs.audit([str(project.config.day)])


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
