"""Deletes Dagster's runs of expired or erased days, whose checks and errors may name their messages."""

import re
import shutil
import sqlite3
from collections.abc import Collection, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import dagster as dg

from whogets.assets.dagster_private import delete_check_results
from whogets.engine.project import Project
from whogets.files.writing import read_json, write_json
from whogets.monitor.clock import later
from whogets.monitor.retention import scrubbed_days


def is_own_instance(project: Project, instance: dg.DagsterInstance) -> bool:
    """Whether it is the one in the project's folder, and not a team's own Dagster."""
    home = project.root / ".dagster"
    return not instance.is_ephemeral and Path(instance.root_directory).resolve() == home.resolve()


def drop_mistaken_partitions(project: Project, instance: dg.DagsterInstance, partitions: str) -> None:
    """Those that were mistyped, or that a clock which was ahead has added, once their results are gone."""
    for day in instance.get_dynamic_partitions(partitions):
        mistaken = day > later(str(project.today()), 2) or not re.fullmatch(r"\d{4}-\d\d-\d\d", day)
        if mistaken and not project.store.partition(day).latest():
            instance.delete_dynamic_partition(partitions, day)
            forget_runs(project, instance, [day])


def forget_expired_runs(project: Project, instance: dg.DagsterInstance) -> None:
    done = project.store.folder / "forgotten.json"
    expired = scrubbed_days(project)
    if due := expired - set(read_json(done).get("days", [])):
        forget_runs(project, instance, due)
        write_json(done, {"days": sorted(expired)})


def forget_runs(project: Project, instance: dg.DagsterInstance, days: Collection[str]) -> None:
    """A team's own Dagster is theirs to prune, so this is for the project's own instance."""
    if not days or not is_own_instance(project, instance):
        return
    home = project.root / ".dagster"
    runs = [run.run_id for run in instance.get_runs() if run.is_finished and _may_quote(instance, run, days)]
    for run in runs:
        instance.delete_run(run)
        shutil.rmtree(home / "storage" / run, ignore_errors=True)  # what its steps handed on
    delete_check_results(instance, runs)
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
    entries = instance.all_logs(run.run_id, of_type=dg.DagsterEventType.ASSET_CHECK_EVALUATION)
    checks = (entry.get_dagster_event().asset_check_evaluation_data for entry in entries)
    failed = {check.partition for check in checks if not check.passed}
    return run.is_failure or bool(failed if batch else failed & {None, *days})
