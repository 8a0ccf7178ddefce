"""The schedule and sensors of a nightly project. Each compares stored fingerprints with current ones, so all
of them catch up after downtime, and after an edit is undone."""

import time
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import dagster as dg
from dagster._utils.schedules import get_latest_completed_cron_tick, is_valid_cron_string

from whogets.errors import InputError, WhogetsError
from whogets.hashing import fingerprint
from whogets.nightly import notices
from whogets.nightly.days import Day, all_days, history_fingerprint, history_is_stale, yesterday
from whogets.nightly.ledger import Ledger, waiting
from whogets.pipelines.instance import failure_reason
from whogets.pipelines.names import (
    AUDIT_JOB,
    AUTOMATIC_TAG,
    GOAL_TAG,
    HISTORY_JOB,
    INTAKE_JOB,
    UNPREFIXED,
    Names,
)
from whogets.stages.project import Project
from whogets.studies.projects import open_project

SENSOR_SECONDS = 10
TRIES_A_DAY = 3
REST_AFTER_INTAKE = 5  # times its duration, so that a log that keeps growing is not read without pause
_WARNINGS_ONLY = {"loggers": {"console": {"config": {"log_level": "WARNING"}}}}  # the UI has the full log
_UNDER_WAY = [dg.DagsterRunStatus[name] for name in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED")]


class Planner:
    """Asks for the runs that a project needs, less those that are under way or keep failing."""

    def __init__(self, project: Project, instance: dg.DagsterInstance, names: Names = UNPREFIXED) -> None:
        self.project, self.instance, self.names = project, instance, names
        self.tags = {AUTOMATIC_TAG: fingerprint(str(project.root))}
        under_way = instance.get_runs(dg.RunsFilter(tags=self.tags, statuses=_UNDER_WAY))
        self.busy = {(run.job_name, run.tags.get("dagster/partition")) for run in under_way}

    def _request(self, job: str, target: object, day: str | None = None) -> list[dg.RunRequest]:
        job = self.names.job(job)
        if (job, day) in self.busy:
            return []
        goal = fingerprint(job, day, target, self.project.today())
        tries = self.instance.get_runs_count(dg.RunsFilter(tags=self.tags | {GOAL_TAG: goal}))
        if tries >= TRIES_A_DAY:
            return []
        return [
            dg.RunRequest(
                f"{goal}-{tries}",
                _WARNINGS_ONLY,
                job_name=job,
                partition_key=day,
                tags=self.tags | {GOAL_TAG: goal},
            )
        ]

    def _audits(self, days: Sequence[Day]) -> list[dg.RunRequest]:
        self.instance.add_dynamic_partitions(self.names.partitions, [day.name for day in days])
        # With the last report in the goal, undoing an edit is a new goal and not an old one tried again.
        return [
            request
            for day in days
            for request in self._request(AUDIT_JOB, [day.target, day.records.get("report")], day.name)
        ]

    def night(self) -> list[dg.RunRequest]:
        """The day that has just ended, even if it is empty, and every night that was missed."""
        project = self.project
        if project.config.study:  # a model can only be sampled now
            return self._audits(
                [day for day in all_days(project, also=str(project.today())) if day.state == "new"]
            )
        days = all_days(project, also=str(yesterday(project)))
        return self._audits(
            [
                day
                for day in days
                if day.state in ("new", "changed", "stale") and day.name < str(project.today())
            ]
        )

    def late_files(self) -> list[dg.RunRequest]:
        ledger = Ledger.of(self.project)
        rested = time.time() - ledger.finished >= REST_AFTER_INTAKE * ledger.seconds
        stamps = waiting(self.project, ledger)
        days = [
            day
            for day in all_days(self.project)
            if day.state in ("new", "changed") and day.name < self._last_night()
        ]
        return (
            self._request(INTAKE_JOB, [stamps, ledger.finished]) if stamps and rested else []
        ) + self._audits(days)

    def _last_night(self) -> str:
        """Days before this one have had their scheduled run, so their files are late."""
        config = self.project.config
        now = datetime.now(ZoneInfo(config.timezone))
        return str(get_latest_completed_cron_tick(config.schedule, now, config.timezone).date())

    def stale_days(self) -> list[dg.RunRequest]:
        return self._audits([day for day in all_days(self.project) if day.state == "stale"])

    def history(self) -> list[dg.RunRequest]:
        settled = not (self.busy or self.late_files() or self.stale_days())
        if settled and all_days(self.project) and history_is_stale(self.project):
            return self._request(HISTORY_JOB, history_fingerprint(self.project))
        notices.send(self.project)
        return []


def automation(
    project: Project, jobs: Sequence[Any], names: Names = UNPREFIXED
) -> tuple[dg.ScheduleDefinition, list[dg.SensorDefinition]]:
    config = project.config
    if not is_valid_cron_string(config.schedule):
        raise InputError(
            f"whogets.yaml: the schedule {config.schedule!r} is not valid cron. Try '0 2 * * *'."
        )

    def planned(
        plan: Callable[[Planner], list[dg.RunRequest]], instance: dg.DagsterInstance
    ) -> list[dg.RunRequest] | dg.SkipReason:
        current = project
        try:
            current = open_project(project.root)
            current.validate()
            current.store.create()
        except WhogetsError as error:  # such as a broken lexicon: history stays as it is
            notices.send_failure(current, "Opening the project", str(error))
            return dg.SkipReason(str(error))
        return plan(Planner(current, instance, names)) or dg.SkipReason("Nothing to do.")

    def sensor(
        plan: Callable[[Planner], list[dg.RunRequest]], name: str, description: str
    ) -> dg.SensorDefinition:
        return dg.SensorDefinition(
            names.own(name),
            evaluation_fn=lambda context: planned(plan, context.instance),
            jobs=jobs,
            description=description,
            minimum_interval_seconds=SENSOR_SECONDS,
            default_status=dg.DefaultSensorStatus.RUNNING,
        )

    @dg.run_failure_sensor(
        name=names.own("failed_runs"),
        monitored_jobs=jobs,
        minimum_interval_seconds=SENSOR_SECONDS,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def failed_runs(context: dg.RunFailureSensorContext) -> None:
        """Tells the webhook. A command reports its own failure."""
        run = context.dagster_run
        if AUTOMATIC_TAG in run.tags:
            what = (
                f"The audit of {day}"
                if (day := run.tags.get("dagster/partition"))
                else f"The job {run.job_name}"
            )
            notices.send_failure(project, what, failure_reason(context.get_step_failure_events()))

    @dg.schedule(
        config.schedule,
        name=names.own("nightly"),
        execution_timezone=config.timezone,
        job=jobs[0],
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def nightly(context: dg.ScheduleEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        """Audits the day that has ended, and any night that was missed."""
        return planned(Planner.night, context.instance)

    return nightly, [
        sensor(
            Planner.late_files, "late_files", "Reads new files, and audits the past days that they add to."
        ),
        sensor(
            Planner.stale_days, "changed_settings", "Backfills days measured with other lexicons or settings."
        ),
        sensor(Planner.history, "history_report", "Rewrites the history once the days have settled."),
        failed_runs,
    ]
