"""Dagster definitions and the command line."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dagster import Definitions

__all__ = ["build_defs"]


def build_defs(project: str | os.PathLike[str]) -> "Definitions":
    """The assets, checks, jobs, schedules and sensors of a project folder, for your own Dagster."""
    # Late, so that `whogets --help` does not wait for Dagster.
    from pathlib import Path

    from whogets.pipelines.building import definitions
    from whogets.studies.projects import open_project

    return definitions(open_project(Path(project)))
