"""Deletes Dagster's runs of expired or erased days, whose checks and errors may name their messages."""

import sqlite3
from collections.abc import Collection, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import dagster as dg
from dagster._core.storage.event_log import SqlEventLogStorage
from dagster._core.storage.event_log.schema import AssetCheckExecutionsTable

from whogets.engine.project import Project
from whogets.files.writing import read_json, write_json
from whogets.monitor.retention import scrubbed_days


def forget_expired_runs(project: Project, instance: dg.DagsterInstance) -> None:
    done = project.store.folder / "forgotten.json"
    expired = scrubbed_days(project)
    if due := expired - set(read_json(done).get("days", [])):
        forget_runs(project, instance, due)
        write_json(done, {"days": sorted(expired)})


def forget_runs(project: Project, instance: dg.DagsterInstance, days: Collection[str]) -> None:
    """A team's own Dagster is theirs to prune, so this is for the project's own instance."""
    home = project.root / ".dagster"
    if not days or instance.is_ephemeral or Path(instance.root_directory).resolve() != home.resolve():
        return
    runs = [run.run_id for run in instance.get_runs() if run.is_finished and _may_quote(instance, run, days)]
    events = instance.event_log_storage
    for run in runs:
        instance.delete_run(run)
    if isinstance(events, SqlEventLogStorage):  # which keeps a deleted run's checks
        with events.index_connection() as connection:
            for run in runs:
                connection.execute(
                    AssetCheckExecutionsTable.delete().where(AssetCheckExecutionsTable.c.run_id == run)
                )
    shards = home / "history" / "runs"
    for path in (path for run in runs for path in shards.glob(f"{run}.db*")):
        path.unlink(missing_ok=True)
    for path in (home / "history" / "runs.db", shards / "index.db"):
        if path.exists():
            with closing(sqlite3.connect(path, timeout=60)) as database:
                database.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);")


def _may_quote(instance: dg.DagsterInstance, run: dg.DagsterRun, days: Collection[str]) -> bool:
    if day := run.tags.get("dagster/partition"):
        return day in days
    config: Mapping[str, Any] = run.run_config
    batch = config.get("ops", {}).get("days", {}).get("config", {}).get("days")
    if batch and set(batch).isdisjoint(days):
        return False
    # The intake, the history and a batch are of no one day, and name only what went wrong.
    checks = instance.all_logs(run.run_id, of_type=dg.DagsterEventType.ASSET_CHECK_EVALUATION)
    return run.is_failure or any(
        not entry.get_dagster_event().asset_check_evaluation_data.passed for entry in checks
    )
