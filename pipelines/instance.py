"""The project's Dagster instance. Commands and the UI share it, so the UI shows every run."""

from pathlib import Path
from typing import Any

import dagster as dg
import yaml

from whogets.pipelines.names import AUTOMATIC_TAG
from whogets.stages.project import Project
from whogets.store.files import write_text

HEADER = "# Written by whogets from whogets.yaml; edits here are overwritten.\n"


def dagster_home(project: Project) -> Path:
    home = project.root / ".dagster"
    path, content = home / "dagster.yaml", HEADER + yaml.safe_dump(_settings(project))
    if not path.exists() or path.read_text(encoding="utf-8") != content:
        write_text(path, content)
    return home


def open_instance(project: Project) -> dg.DagsterInstance:
    with project.store.lock("instance"):  # two first runs would both create its tables
        return dg.DagsterInstance.from_config(str(dagster_home(project)))


def fail_abandoned_runs(project: Project) -> None:
    """Runs that were under way when the daemon last stopped would otherwise block its queue."""
    statuses = [dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING]
    with open_instance(project) as instance:
        for run in instance.get_runs(dg.RunsFilter(statuses=statuses)):
            if AUTOMATIC_TAG in run.tags:
                instance.report_run_failed(run, "The daemon stopped during this run.")


def _settings(project: Project) -> dict[str, Any]:
    return {
        "telemetry": {"enabled": False},
        # Capturing a step's output would take the progress bars off the terminal.
        "compute_logs": {
            "module": "dagster._core.storage.noop_compute_log_manager",
            "class": "NoOpComputeLogManager",
        },
        # One run uses every core. Commands' runs do not count: a killed one would hold its place for ever.
        "concurrency": {
            "runs": {
                "max_concurrent_runs": -1,
                "tag_concurrency_limits": [{"key": AUTOMATIC_TAG, "limit": 1}],
            }
        },
    }
