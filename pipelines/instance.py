"""The project's Dagster instance. Commands and the UI share it, so the UI shows every run."""

from pathlib import Path
from typing import Any

import dagster as dg
import yaml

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


def _settings(project: Project) -> dict[str, Any]:
    return {
        "telemetry": {"enabled": False},
        # Capturing a step's output would take the progress bars off the terminal.
        "compute_logs": {
            "module": "dagster._core.storage.noop_compute_log_manager",
            "class": "NoOpComputeLogManager",
        },
        # One run uses every core, and days in order give alerts in order.
        "concurrency": {"runs": {"max_concurrent_runs": 1}},
    }
