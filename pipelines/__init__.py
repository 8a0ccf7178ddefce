"""Dagster definitions and the command line."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from whogets.core.errors import InputError

if TYPE_CHECKING:
    from dagster import Definitions

__all__ = ["build_defs"]


def build_defs(
    project: str | os.PathLike[str], *, key_prefix: str | Sequence[str] = (), upstream: Any = None
) -> "Definitions":
    """The assets, checks, jobs, schedules and sensors of a project folder, for your own Dagster.

    `key_prefix` goes before every asset's key, and before every other name. `upstream` is your asset that
    makes the input, its key, or a list of those.
    """
    # Late, so that `whogets --help` does not wait for Dagster.
    from whogets.pipelines.building import definitions
    from whogets.studies.projects import open_project

    prefix = key_prefix.split("/") if isinstance(key_prefix, str) else list(key_prefix or ())
    if not all(re.fullmatch(r"\w+", part, re.ASCII) for part in prefix):
        raise InputError(f"Dagster cannot use the key_prefix {key_prefix!r}. Keep to letters, digits and _.")
    theirs = upstream if type(upstream) in (list, tuple) else [] if upstream is None else [upstream]
    return definitions(open_project(Path(project)), prefix=prefix, upstream=theirs)
