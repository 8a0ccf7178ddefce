"""The schedule and sensors of a nightly project. Each compares stored fingerprints with current ones, so all
of them catch up after downtime, and after an edit is undone."""

import json
import time
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo

import dagster as dg

from whogets.assets.dagster_private import get_latest_completed_cron_tick, is_valid_cron_string
from whogets.assets.history import show_outcome
from whogets.assets.names import (
    AUTOMATIC_TAG,
    BATCH_JOB,
    GOAL_TAG,
    HISTORY_JOB,
    INTAKE_JOB,
    PULL_TAG,
    REPLAY_JOB,
    UNPREFIXED,
    Names,
)
from whogets.core.errors import InputError, WhogetsError
from whogets.core.hashing import fingerprint
from whogets.engine.planning import DayState, plan
from whogets.engine.project import Project
from whogets.monitor.days import (
    all_days,
    held_back,
    history_fingerprint,
    history_is_stale,
    logs_due_through,
)
from whogets.monitor.failures import HISTORY, INTAKE, REPLAY, UNDONE, Failure, still_failing
from whogets.monitor.mending import mend
from whogets.monitor.outcome import Logbook, RunSummary, fail, last_outcome, note_failure, settle
from whogets.monitor.planning import state_of
from whogets.monitor.replay_days import days_to_ask, days_to_measure
from whogets.monitor.sending import is_due
from whogets.pipelines.days_job import job_for
from whogets.pipelines.failed_runs import (
    UNDER_WAY,
    fail_killed_runs,
    failure_of,
    project_id,
    stop_overdue_runs,
)
from whogets.sources.ledger import Ledger, waiting
from whogets.sources.pulls import due_sources, failed_pulls
from whogets.studies.projects import open_project

SENSOR_SECONDS = 10
TRIES_A_DAY = 3
CRASHES_IN_A_ROW = 3  # of the sensor that closes the night; one, as on a busy database, needs nobody
REST_AFTER_INTAKE = 5  # times its duration, so that a log that keeps growing is not read without pause
DAY_TAG = "whogets/day"  # on a run of one day, whichever job it is
_WARNINGS_ONLY = {"loggers": {"console": {"config": {"log_level": "WARNING"}}}}  # the UI has the full log


def tick_before(schedule: str, moment: datetime) -> datetime:
    if not is_valid_cron_string(schedule):
        raise InputError(f"whogets.yaml: the schedule {schedule!r} is not valid cron. Try '0 2 * * *'.")
    return get_latest_completed_cron_tick(schedule, moment, str(moment.tzinfo))


def last_tick(project: Project) -> datetime:
    return tick_before(project.config.schedule, datetime.now(ZoneInfo(project.config.timezone)))


class RunRequests:
    """Turns the plan into Dagster's run requests, less the runs that are under way or keep failing."""

    def __init__(self, project: Project, instance: dg.DagsterInstance, names: Names = UNPREFIXED) -> None:
        self.project, self.instance, self.names = project, instance, names
        self.tags = {AUTOMATIC_TAG: project_id(project)}
        under_way = instance.get_runs(dg.RunsFilter(tags=self.tags, statuses=UNDER_WAY))
        self.busy = {(run.job_name, run.tags.get(DAY_TAG)) for run in under_way}
        self.tick = last_tick(project)
        # The last day that has had its scheduled run.
        self.last_night = str(self.tick.date() - timedelta(days=0 if project.config.study else 1))

    def _request(self, job: str, goal: object, day: str | None = None, **run: Any) -> list[dg.RunRequest]:
        job = self.names.job(job)
        tags = self.tags | {GOAL_TAG: fingerprint(job, day, goal, self.project.today())}
        tries = self.instance.get_runs_count(dg.RunsFilter(tags=tags))
        if (job, day) in self.busy or tries >= TRIES_A_DAY:
            return []
        config, tags = _WARNINGS_ONLY | run.pop("config", {}), tags | ({DAY_TAG: day} if day else {})
        tags |= run.pop("tags", {})
        return [dg.RunRequest(f"{tags[GOAL_TAG]}-{tries}", config, tags=tags, job_name=job, **run)]

    def _audit(self, days: Sequence[DayState]) -> list[dg.RunRequest]:
        """One run for these days. A run of many days waits for any other audit, and others wait for it."""
        names = [day.name for day in days]
        only = names[0] if len(days) == 1 else None
        if not days or (self.names.job(BATCH_JOB), None) in self.busy:
            return []
        if not only and any(day for _, day in self.busy):
            return []
        job, partition, config = job_for(self.project, names)
        if partition:
            self.instance.add_dynamic_partitions(self.names.partitions, [partition])
        goal = [(day.name, day.goal) for day in days]
        return self._request(job, goal, only, config=config, partition_key=partition)

    def _last_run(self, job: str | None = None, day: str | None = None) -> dg.DagsterRun | None:
        tags = self.tags | ({DAY_TAG: day} if day else {})
        runs = self.instance.get_runs(dg.RunsFilter(job_name=job and self.names.job(job), tags=tags), limit=1)
        return runs[0] if runs else None

    def _last_try(self, day: str) -> dg.DagsterRun | None:
        own = self._last_run(day=day)
        # A day's own run counts only if it failed: one that succeeded is from before the day changed.
        return own if own and not own.is_success else self._last_run(BATCH_JOB)

    def night(self) -> list[dg.RunRequest]:
        """The day that has just ended, and every night that was missed."""
        if self._awaits_pull():  # and then the sensor `late_files` asks for the days
            return self._intake()
        return [request for day in plan(state_of(self.project)).night for request in self._audit([day])]

    def _late_days(self) -> list[dg.RunRequest]:
        if self._awaits_pull():
            return []
        days = plan(state_of(self.project, self.last_night)).night
        if self.project.config.study:  # calls cost money, so only the schedule begins a study's night
            days = [day for day in days if day.withdrawn or self._last_run(day=day.name)]
        return self._audit(days)

    @cached_property
    def _due_sources(self) -> list[str]:
        """At each tick of the schedule, and when a day's logs are due. Only a run ever asks a source."""
        config, since = self.project.config, self.tick
        if config.logs_due_hours:
            ended = datetime.fromisoformat(logs_due_through(self.project)).replace(tzinfo=since.tzinfo)
            since = max(since, ended + timedelta(days=1, hours=config.logs_due_hours))
        return due_sources(self.project, Ledger.of(self.project), since.timestamp())

    def _awaits_pull(self) -> bool:
        busy = (self.names.job(INTAKE_JOB), None) in self.busy
        return bool(self._due_sources and (busy or self._intake()))

    def _intake(self) -> list[dg.RunRequest]:
        ledger, due = Ledger.of(self.project), self._due_sources
        stamps, tags = waiting(self.project, ledger), {PULL_TAG: json.dumps(due)}
        return self._request(INTAKE_JOB, [stamps, due, ledger.finished], tags=tags) if stamps or due else []

    def late_files(self) -> list[dg.RunRequest]:
        ledger = Ledger.of(self.project)
        rested = abs(time.time() - ledger.finished) >= REST_AFTER_INTAKE * ledger.seconds
        return (self._intake() if rested else []) + self._late_days()

    def stale_days(self) -> list[dg.RunRequest]:
        return [] if self._awaits_pull() else self._audit(plan(state_of(self.project)).stale)

    def history(self) -> list[dg.RunRequest]:
        """Once nothing more can be done for the days: the history, and then the night's outcome."""
        project, intake = self.project, (self.names.job(INTAKE_JOB), None)
        # A live log always has new lines, so one intake since the tick is all that a night waits for.
        # One that is dated ahead was under a wrong clock.
        since_tick = self.tick.timestamp() <= Ledger.of(project).finished <= time.time() + 3600
        unread = self._awaits_pull() or (not since_tick and (intake in self.busy or self._intake()))
        if unread or self.busy - {intake} or self._late_days() or self.stale_days():
            return []
        due = [days_to_ask(project), days_to_measure(project)]
        if any(due) and (replay := self._request(REPLAY_JOB, [due, project.config.replay])):
            return replay
        stale = project.store.has_results() and history_is_stale(project)
        requests = self._request(HISTORY_JOB, history_fingerprint(project)) if stale else []
        if not requests:
            self._settle()
        return requests

    def _settle(self) -> None:
        project, night, book = self.project, self.last_night, Logbook.of(self.project)
        days = all_days(project, also=night if project.config.study else None)
        last_runs = {INTAKE: self._last_run(INTAKE_JOB), HISTORY: self._last_run(HISTORY_JOB)} | {
            day.name: self._last_try(day.name) for day in days if day.state in UNDONE
        }
        last_runs[REPLAY] = self._last_run(REPLAY_JOB)
        failures = {
            subject: failure_of(project, self.instance, run)
            for subject, run in last_runs.items()
            if run and run.is_finished and not run.is_success
        }
        failures = still_failing(project, all_days(project), failures)
        undone = [day.name for day in days if day.state == "new" and day.name == night]
        down = sorted(failed_pulls(project, Ledger.of(project)))
        if not (days or down) or (undone and night not in failures):
            return  # a project with no logs yet, or a study whose first night is still to come
        basis = fingerprint(
            history_fingerprint(project),
            [(day.name, day.state) for day in days],
            [self.tick, logs_due_through(project), failures, project.config.model_dump(mode="json")],
            held_back(project),
            down,
        )
        if basis != book.basis or is_due(project):
            beaten = book.completed and datetime.fromisoformat(book.completed) >= self.tick
            last = last_outcome(project)
            outcome = settle(project, RunSummary(night, [night], failures, heartbeat=not beaten, basis=basis))
            if not last or last.lines() != outcome.lines():
                show_outcome(self.instance, self.names.asset_prefix, outcome)


def automation(
    project: Project, jobs: Sequence[Any], names: Names = UNPREFIXED
) -> tuple[dg.ScheduleDefinition, list[dg.SensorDefinition]]:
    config, crashes = project.config, Counter[object]()
    tick = last_tick(project)  # refuses a schedule that is not cron
    nights_job = names.job(job_for(project, [str(tick.date())])[0])

    def planned(
        ask: Callable[[RunRequests], list[dg.RunRequest]], instance: dg.DagsterInstance
    ) -> list[dg.RunRequest] | dg.SkipReason:
        current = None
        try:
            current = open_project(project.root)
            mend(current)
            current.validate()
            fail_killed_runs(current, instance)
            stop_overdue_runs(current, instance)
            requests = ask(RunRequests(current, instance, names))
        except WhogetsError as error:  # such as a broken lexicon: history stays as it is
            return dg.SkipReason(" ".join(fail(current or project, Failure.of(error), daemon=True).lines()))
        except Exception as error:
            crashes[ask] += 1
            if ask is RunRequests.history and crashes[ask] >= CRASHES_IN_A_ROW:
                fail(current or project, Failure.of(error), daemon=True)
            raise
        crashes[ask] = 0
        last = last_outcome(current)
        return requests or dg.SkipReason(" ".join(["Nothing to do.", *(last.lines() if last else [])]))

    def sensor(
        ask: Callable[[RunRequests], list[dg.RunRequest]], name: str, description: str
    ) -> dg.SensorDefinition:
        return dg.SensorDefinition(
            names.own(name),
            evaluation_fn=lambda context: planned(ask, context.instance),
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
            subjects = {names.job(INTAKE_JOB): INTAKE, names.job(REPLAY_JOB): REPLAY}
            subject = run.tags.get(DAY_TAG) or subjects.get(run.job_name, HISTORY)
            note_failure(project, subject, failure_of(project, context.instance, run))

    @dg.schedule(
        config.schedule,
        name=names.own("nightly"),
        execution_timezone=config.timezone,
        job=next(job for job in jobs if job.name == nights_job),
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def nightly(context: dg.ScheduleEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        """Audits the day that has ended, and any night that was missed."""
        return planned(RunRequests.night, context.instance)

    return nightly, [
        sensor(
            RunRequests.late_files,
            "late_files",
            "Reads new files, and audits the past days that they add to.",
        ),
        sensor(
            RunRequests.stale_days,
            "changed_settings",
            "Backfills days measured with other lexicons or settings.",
        ),
        sensor(
            RunRequests.history,
            "history_report",
            "Rewrites the history once the days have settled, and closes the night.",
        ),
        failed_runs,
    ]
