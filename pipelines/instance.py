"""The project's Dagster instance. Commands and the UI share it, so the UI shows every run."""

import shutil
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import dagster as dg
import yaml

from whogets.assets.dagster_private import NoOpComputeLogManager
from whogets.assets.forgetting import forget_runs
from whogets.assets.names import AUTOMATIC_TAG
from whogets.core.errors import WhogetsError
from whogets.engine.project import Project
from whogets.files.access import Access
from whogets.files.databases import is_sound
from whogets.files.guard import refuse_foreign_folder
from whogets.files.writing import write_text
from whogets.pipelines.scale_out import checked

DAYS_AT_ONCE_ON_CELERY = 4
HEADER = "# Written by whogets from whogets.yaml; edits here are overwritten.\n"


def dagster_home(project: Project) -> Path:
    home = project.root / ".dagster"
    refuse_foreign_folder(project.root)
    path, content = home / "dagster.yaml", HEADER + yaml.safe_dump(_settings(project))
    if not path.exists() or path.read_bytes() != content.encode():
        write_text(path, content)
    Access.of_store(project.store.folder).apply(home)
    return home


def open_instance(project: Project) -> dg.DagsterInstance:
    # Settings are passed as well as written: Dagster finds no dagster.yaml under a path with [ ] in it.
    home, settings = dagster_home(project), _settings(project)
    with project.store.lock("instance"):  # two first runs would both create its tables
        if project.config.celery:
            return _on_postgres(home, settings, project.config.celery.storage_env)
        return _on_sqlite(home, settings)


@contextmanager
def logs_kept_open(project: Project, run_id: str) -> Iterator[None]:
    """Dagster connects to SQLite anew for each statement.

    With no other connection open, SQLite would each time write its log back to the file and delete it.
    """
    history = project.root / ".dagster" / "history"
    paths = [history / "runs.db", history / "runs" / "index.db", history / "runs" / f"{run_id}.db"]
    with ExitStack() as stack:
        for path in () if project.config.celery else paths:
            database = stack.enter_context(closing(sqlite3.connect(path, timeout=60)))
            database.execute("PRAGMA journal_mode = WAL")
            database.execute("SELECT count(*) FROM sqlite_master").fetchall()
        yield


def forget_days(project: Project, days: Sequence[str]) -> None:
    if days and (project.root / ".dagster").exists():
        with open_instance(project) as instance:
            forget_runs(project, instance, days)


def _on_postgres(home: Path, settings: dict[str, Any], variable: str) -> dg.DagsterInstance:
    from dagster_postgres.utils import DagsterPostgresException

    try:
        return dg.DagsterInstance.local_temp(str(home), settings)
    except DagsterPostgresException:
        raise WhogetsError(
            f"Cannot reach the PostgreSQL server in {variable}. Start it, or correct the URL."
        ) from None


def _on_sqlite(home: Path, settings: dict[str, Any]) -> dg.DagsterInstance:
    created = home / "created"
    since = created.stat().st_mtime_ns if created.exists() else None
    shared = [
        home / "history" / "runs.db",
        home / "history" / "runs" / "index.db",
        *home.glob("schedules/*.db"),
    ]
    for path in {*home.glob("history/runs/*.db")} - {*shared}:  # of one run each
        if since and path.stat().st_ctime_ns >= since and not is_sound(path):
            path.unlink()
    # A first run that was killed may have left half the tables. No result is kept here.
    if not since or not all(path.exists() and path.stat().st_size and is_sound(path) for path in shared):
        for folder in ("history", "schedules"):
            shutil.rmtree(home / folder, ignore_errors=True)
    instance = dg.DagsterInstance.local_temp(str(home), settings)
    created.touch()
    return instance


def _settings(project: Project) -> dict[str, Any]:
    celery = checked(project) if project.config.celery else None
    storage = {"storage": {"postgres": {"postgres_url": {"env": celery.storage_env}}}} if celery else {}
    return storage | {
        "telemetry": {"enabled": False},
        "nux": {"enabled": False},  # a form that asks for an e-mail address
        # Capturing a step's output would take the progress bars off the terminal.
        "compute_logs": {"module": NoOpComputeLogManager.__module__, "class": NoOpComputeLogManager.__name__},
        # One run uses every core. Commands' runs do not count: a killed one would hold its place for ever.
        "concurrency": {
            "runs": {
                "max_concurrent_runs": -1,
                "tag_concurrency_limits": [
                    {"key": AUTOMATIC_TAG, "limit": DAYS_AT_ONCE_ON_CELERY if celery else 1}
                ],
            }
        },
    }
