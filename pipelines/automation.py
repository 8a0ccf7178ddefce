"""The schedule and sensors of a nightly project. Each compares stored fingerprints with current ones, so all
of them catch up after downtime, and after an edit is undone."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import dagster as dg
from dagster._utils.schedules import get_latest_completed_cron_tick, is_valid_cron_string

from whogets.assets.batches import batch_config
from whogets.core.errors import InputError, WhogetsError
from whogets.core.hashing import fingerprint
from whogets.engine.project import Project
from whogets.monitor.batches import batched
from whogets.monitor.concerns import HISTORY, INTAKE, UNDONE, Failure, logs_due_through, still_failing
from whogets.monitor.days import Day, all_days, held_back, history_fingerprint, history_is_stale
from whogets.monitor.mending import mend
from whogets.monitor.outcome import Effort, Logbook, days_due, fail, note_failure, settle, tonight
from whogets.pipelines.names import (
    AUDIT_JOB,
    AUTOMATIC_TAG,
    BATCH_JOB,
    GOAL_TAG,
    HISTORY_JOB,
    INTAKE_JOB,
    UNPREFIXED,
    Names,
)
from whogets.pipelines.runs import (
    UNDER_WAY,
    fail_killed_runs,
    failure_of,
    project_id,
    show_outcome,
    stop_overdue_runs,
)
from whogets.sources.ledger import Ledger, waiting
from whogets.studies.projects import open_project

SENSOR_SECONDS = 10
TRIES_A_DAY = 3
CRASHES_IN_A_ROW = 3  # of the sensor that closes the night; one, as on a busy database, needs nobody
REST_AFTER_INTAKE = 5  # times its duration, so that a log that keeps growing is not read without pause
_WARNINGS_ONLY = {"loggers": {"console": {"config": {"log_level": "WARNING"}}}}  # the UI has the full log


class Planner:
    """Asks for the runs that a project needs, less those that are under way or keep failing."""

    def __init__(self, project: Project, instance: dg.DagsterInstance, names: Names = UNPREFIXED) -> None:
        self.project, self.instance, self.names = project, instance, names
        self.tags = {AUTOMATIC_TAG: project_id(project)}
        under_way = instance.get_runs(dg.RunsFilter(tags=self.tags, statuses=UNDER_WAY))
        self.busy = {(run.job_name, run.tags.get("dagster/partition")) for run in under_way}

    def _request(
        self, job: str, target: object, day: str | None = None, config: dict[str, Any] | None = None
    ) -> list[dg.RunRequest]:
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
                _WARNINGS_ONLY | (config or {}),
                job_name=job,
                partition_key=day,
                tags=self.tags | {GOAL_TAG: goal},
            )
        ]

    def _audits(self, days: Sequence[Day], together: bool = True) -> list[dg.RunRequest]:
        if (self.names.job(BATCH_JOB), None) in self.busy:
            return []  # what it leaves is asked for afterwards
        if together and batched(days):
            goal = [(day.name, day.target, day.records.get("report")) for day in days]
            free = not any(job == self.names.job(AUDIT_JOB) for job, _ in self.busy)
            return self._request(BATCH_JOB, goal, config=batch_config([day.name for day in days])) * free
        self.instance.add_dynamic_partitions(self.names.partitions, [day.name for day in days])
        # With the last report in the goal, undoing an edit is a new goal and not an old one tried again.
        return [
            request
            for day in days
            for request in self._request(AUDIT_JOB, [day.target, day.records.get("report")], day.name)
        ]

    def _tick(self) -> datetime:
        config = self.project.config
        now = datetime.now(ZoneInfo(config.timezone))
        return get_latest_completed_cron_tick(config.schedule, now, config.timezone)

    def _last_night(self) -> str:
        """The last day that has had its scheduled run."""
        return str(self._tick().date() - timedelta(days=0 if self.project.config.study else 1))

    def _last_run(self, job: str, day: str | None = None) -> dg.DagsterRun | None:
        tags = self.tags | ({"dagster/partition": day} if day else {})
        runs = self.instance.get_runs(dg.RunsFilter(job_name=self.names.job(job), tags=tags), limit=1)
        return runs[0] if runs else None

    def _last_try(self, day: str) -> dg.DagsterRun | None:
        batch, own = self._last_run(BATCH_JOB), self._last_run(AUDIT_JOB, day)
        # A day's own run counts only if it failed: one that succeeded is from before the day changed.
        return own if own and not own.is_success else batch

    def night(self) -> list[dg.RunRequest]:
        """The day that has just ended, and every night that was missed."""
        return self._audits(days_due(self.project, tonight(self.project)), together=False)

    def _late_days(self) -> list[Day]:
        days = days_due(self.project, self._last_night())
        # Calls cost money, so only the schedule begins a study's night. A sensor tries it again.
        return [
            day
            for day in days
            if not self.project.config.study or day.partition.withdrawn or self._last_run(AUDIT_JOB, day.name)
        ]

    def _intake(self) -> list[dg.RunRequest]:
        ledger = Ledger.of(self.project)
        stamps = waiting(self.project, ledger)
        return self._request(INTAKE_JOB, [stamps, ledger.finished]) if stamps else []

    def late_files(self) -> list[dg.RunRequest]:
        ledger = Ledger.of(self.project)
        rested = abs(time.time() - ledger.finished) >= REST_AFTER_INTAKE * ledger.seconds
        return (self._intake() if rested else []) + self._audits(self._late_days())

    def stale_days(self) -> list[dg.RunRequest]:
        return self._audits([day for day in all_days(self.project) if day.state == "stale"])

    def history(self) -> list[dg.RunRequest]:
        """Once nothing more can be done for the days: the history, and then the night's outcome."""
        project, intake = self.project, (self.names.job(INTAKE_JOB), None)
        # A live log always has new lines, so one intake since the tick is all that a night waits for.
        # One that is dated ahead was under a wrong clock.
        since_tick = self._tick().timestamp() <= Ledger.of(project).finished <= time.time() + 3600
        unread = not since_tick and (intake in self.busy or self._intake())
        if unread or self.busy - {intake} or self._audits(self._late_days()) or self.stale_days():
            return []
        stale = project.store.has_results() and history_is_stale(project)
        requests = self._request(HISTORY_JOB, history_fingerprint(project)) if stale else []
        if not requests:
            self._settle()
        return requests

    def _settle(self) -> None:
        project, night, book = self.project, self._last_night(), Logbook.of(self.project)
        days = all_days(project, also=night if project.config.study else None)
        last_runs = {INTAKE: self._last_run(INTAKE_JOB), HISTORY: self._last_run(HISTORY_JOB)} | {
            day.name: self._last_try(day.name) for day in days if day.state in UNDONE
        }
        failures = {
            subject: failure_of(project, self.instance, run)
            for subject, run in last_runs.items()
            if run and run.is_finished and not run.is_success
        }
        failures = still_failing(project, all_days(project), failures)
        undone = [day.name for day in days if day.state == "new" and day.name == night]
        if not days or (undone and night not in failures):
            return  # a project with no logs yet, or a study whose first night is still to come
        basis = fingerprint(
            history_fingerprint(project),
            [(day.name, day.state) for day in days],
            [self._tick(), logs_due_through(project), failures, project.config.model_dump(mode="json")],
            held_back(project),
        )
        if basis != book.basis:
            beaten = book.completed and datetime.fromisoformat(book.completed) >= self._tick()
            outcome = settle(project, Effort(night, [night], failures, heartbeat=not beaten, basis=basis))
            if not book.last or (book.last.night, book.last.concerns) != (night, outcome.concerns):
                show_outcome(self.instance, self.names, outcome)


def automation(
    project: Project, jobs: Sequence[Any], names: Names = UNPREFIXED
) -> tuple[dg.ScheduleDefinition, list[dg.SensorDefinition]]:
    config = project.config
    if not is_valid_cron_string(config.schedule):
        raise InputError(
            f"whogets.yaml: the schedule {config.schedule!r} is not valid cron. Try '0 2 * * *'."
        )

    crashes: Counter[object] = Counter()

    def planned(
        plan: Callable[[Planner], list[dg.RunRequest]], instance: dg.DagsterInstance
    ) -> list[dg.RunRequest] | dg.SkipReason:
        current = None
        try:
            current = open_project(project.root)
            mend(current)
            current.validate()
            fail_killed_runs(current, instance)
            stop_overdue_runs(current, instance)
            requests = plan(Planner(current, instance, names))
        except WhogetsError as error:  # such as a broken lexicon: history stays as it is
            return dg.SkipReason(" ".join(fail(current or project, Failure.of(error)).lines()))
        except Exception as error:
            crashes[plan] += 1
            if plan is Planner.history and crashes[plan] >= CRASHES_IN_A_ROW:
                fail(current or project, Failure.of(error))
            raise
        crashes[plan] = 0
        last = Logbook.of(current).last
        return requests or dg.SkipReason(" ".join(["Nothing to do.", *(last.lines() if last else [])]))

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
        """Notes a failure for `whogets status`. The channel hears of it if trying again does not help."""
        run = context.dagster_run
        # A run of many days notes each day's failure itself.
        if run.tags.get(AUTOMATIC_TAG) == project_id(project) and run.job_name != names.job(BATCH_JOB):
            subject = run.tags.get("dagster/partition") or (
                INTAKE if run.job_name == names.job(INTAKE_JOB) else HISTORY
            )
            note_failure(project, subject, failure_of(project, context.instance, run))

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
        sensor(
            Planner.history,
            "history_report",
            "Rewrites the history once the days have settled, and closes the night.",
        ),
        failed_runs,
    ]
