"""Dagster's runs that ended badly, or not at all."""

import builtins
import time

import dagster as dg

from whogets.assets.dagster_private import rewind_ticks
from whogets.assets.names import AUTOMATIC_TAG, COMMAND_TAG, OWNER_TAG
from whogets.core.errors import InputError, WhogetsError
from whogets.core.hashing import fingerprint
from whogets.engine.project import Project
from whogets.monitor.failures import REASON_LENGTH, Failure
from whogets.monitor.watch import is_alive, killed, overdue

STARTED = [dg.DagsterRunStatus[name] for name in ("STARTING", "STARTED", "CANCELING")]
UNDER_WAY = [dg.DagsterRunStatus.QUEUED, dg.DagsterRunStatus.NOT_STARTED, *STARTED]
_OVERDUE_TAG = "whogets/overdue"
_ENDS = {dg.DagsterEventType.STEP_FAILURE, dg.DagsterEventType.RUN_FAILURE}
_DATABASE_ERRORS = ("DagsterPostgresException", "OperationalError", "InterfaceError")


def project_id(project: Project) -> str:
    return fingerprint(str(project.root))


def _is_ours(project: Project, tag: str) -> bool:
    """Projects can share a PostgreSQL database, but a folder's own log may have moved with it."""
    return not project.config.celery or tag == project_id(project)


def fail_killed_runs(project: Project, instance: dg.DagsterInstance) -> None:
    """A command that was killed could not say so, and its run would stay STARTED."""
    for run in instance.get_runs(dg.RunsFilter(statuses=UNDER_WAY)):
        if (
            OWNER_TAG in run.tags
            and _is_ours(project, run.tags[COMMAND_TAG])
            and not is_alive(project, run.tags[OWNER_TAG])
        ):
            instance.report_run_failed(run, "The command that made this run was killed.")
    for path in killed(project, "command"):
        path.unlink(missing_ok=True)


def fail_abandoned_runs(project: Project, instance: dg.DagsterInstance) -> None:
    """Runs that were under way when the daemon last stopped would otherwise block its queue."""
    fail_killed_runs(project, instance)
    for run in instance.get_runs(dg.RunsFilter(statuses=STARTED)):
        if AUTOMATIC_TAG in run.tags and _is_ours(project, run.tags[AUTOMATIC_TAG]):
            instance.report_run_failed(run, "The daemon stopped during this run.")
    rewind_ticks(instance)


def stop_overdue_runs(project: Project, instance: dg.DagsterInstance) -> None:
    ours = dg.RunsFilter(tags={AUTOMATIC_TAG: project_id(project)}, statuses=STARTED)
    for record in instance.get_run_records(ours):
        started = record.start_time or record.update_timestamp.timestamp()
        if time.time() - started > project.config.max_run_hours * 3600:
            run = record.dagster_run
            instance.add_run_tags(run.run_id, {_OVERDUE_TAG: "true"})
            try:
                instance.run_launcher.terminate(run.run_id)
            finally:  # one that hangs may never answer
                if (now := instance.get_run_by_id(run.run_id)) and not now.is_finished:
                    instance.report_run_failed(now, f"The run failed: {overdue(project).reason}")


def failure_of(project: Project, instance: dg.DagsterInstance, run: dg.DagsterRun) -> Failure:
    """In the words that a command would use for the same error."""
    if _OVERDUE_TAG in run.tags:
        return overdue(project)
    for entry in instance.all_logs(run.run_id, of_type=_ENDS):
        error = getattr(entry.dagster_event and entry.dagster_event.event_specific_data, "error", None)
        last = None
        while error:
            name, message = error.cls_name or "", error.message.partition(": ")[2].strip()[:REASON_LENGTH]
            if kind := _our_errors(WhogetsError).get(name):
                return Failure(message, kind.exit_code)
            if issubclass(getattr(builtins, name, object), OSError):
                return Failure.of(OSError(message))
            if project.config.celery and any(own in error.message for own in _DATABASE_ERRORS):
                return database_lost(project)
            last, error = name, error.cause
        if last:
            return Failure.unexpected(last)
    return Failure("its process was stopped before it ended. Check the machine's memory.")


def database_lost(project: Project) -> Failure:
    name = project.config.celery.storage_env if project.config.celery else ""
    return Failure(f"Cannot reach the PostgreSQL server in {name}. Start it, or correct the URL.")


def _our_errors(base: type[WhogetsError]) -> dict[str, type[WhogetsError]]:
    found = {base.__name__: base}
    for kind in base.__subclasses__():
        found |= _our_errors(kind)
    return found


def error_of(failure: Failure) -> WhogetsError:
    return (InputError if failure.exit_code == InputError.exit_code else WhogetsError)(failure.reason)
