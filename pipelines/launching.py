"""Runs a project's jobs from a command, on the instance that the UI reads."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import dagster as dg
from sqlalchemy.exc import OperationalError

from whogets.analysis.results import Results
from whogets.assets.declaring import BACKFILL_TAG
from whogets.errors import WhogetsError
from whogets.pipelines.building import definitions
from whogets.pipelines.instance import failure_reason, open_instance
from whogets.pipelines.names import AUDIT_JOB, DAYS_PARTITIONS
from whogets.pipelines.scale_out import require_worker
from whogets.stages.loading import results_of
from whogets.stages.project import Project
from whogets.studies.projects import open_project

# The command says what matters in its own words; the full log is in the UI.
QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


@dataclass(frozen=True)
class Launcher:
    project: Project
    instance: dg.DagsterInstance
    defs: dg.Definitions

    def execute(self, job: str, day: str | None = None, backfill: bool = False) -> None:
        try:
            self.defs.resolve_job_def(job).execute_in_process(
                QUIET,
                instance=self.instance,
                partition_key=day,
                tags={BACKFILL_TAG: "true"} if backfill else None,
            )
        except dg.DagsterExecutionInterruptedError:
            raise KeyboardInterrupt from None

    def audit(self, day: str) -> Results:
        if self.project.nightly:
            self.instance.add_dynamic_partitions(DAYS_PARTITIONS, [day])
        if self.project.config.celery:
            self._on_workers(day)
        else:
            self.execute(AUDIT_JOB, day)
        partition = self.project.store.partition(day)
        return results_of(partition, partition.published())

    def _on_workers(self, day: str) -> None:
        require_worker(self.project)
        job = dg.build_reconstructable_job(__name__, audit_job.__name__, (str(self.project.root),))
        tags = {"dagster/partition": day}
        with dg.execute_job(job, self.instance, QUIET, tags) as result:
            if result.success:
                return
            raise WhogetsError(
                f"The audit of {day} failed on a worker: {failure_reason(result.get_step_failure_events())}"
            )


def audit_job(root: str) -> dg.JobDefinition:
    """How a worker rebuilds the job."""
    return definitions(open_project(Path(root))).resolve_job_def(AUDIT_JOB)


@contextmanager
def launcher(project: Project) -> Iterator[Launcher]:
    project.validate()
    project.store.create()
    try:
        with open_instance(project) as instance:
            yield Launcher(project, instance, definitions(project, opened_once=True))
    except (OperationalError, sqlite3.OperationalError) as error:
        raise OSError(f"Dagster cannot write its log of runs ({getattr(error, 'orig', error)})") from None
