"""The files that `sources` names. Their writers and log rotation may move them at any moment."""

import glob
import os
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path, PurePath

from whogets.columns import Reading
from whogets.core.errors import InputError
from whogets.engine.project import Project
from whogets.formats.layouts import is_beside_logs
from whogets.formats.values import name_key

DAYS_AHEAD = 2  # of the clock, that a message's time may be
_MARKERS = ("~$", "_SUCCESS", "_committed_", "_started_")
_UNFINISHED = (".tmp", ".part", ".partial", ".crdownload", ".swp", ".lock", ".md", "~")


def delivered_files(project: Project) -> dict[str, Path]:
    """Oldest first, by a name that survives moving the project."""
    found: set[Path] = set()
    for source in (one for one in project.config.sources if isinstance(one, str)):
        place = project.root / Path(source).expanduser()
        if place.is_dir():
            found |= set(_inside(place, set()))
        elif place.is_file():
            found.add(place)
        elif glob.has_magic(source):
            pattern = str(Path(source).expanduser())
            found |= {project.root / n for n in glob.glob(pattern, root_dir=project.root, recursive=True)}  # noqa: PTH207
        else:
            raise InputError(
                f"The source {place} does not exist. Create it, or correct `sources` in whogets.yaml."
            )
    side = project.settings.side_table
    side_state = side and state_of(side.file)
    modified = {
        path: state.st_mtime_ns
        for path in found
        if is_log(path)
        and (path.is_file() or not path.exists())
        and (state := state_of(path))
        and not (side_state and os.path.samestat(state, side_state))
    }
    return {
        str(path.relative_to(project.root) if path.is_relative_to(project.root) else path): path
        for path in sorted(modified, key=lambda path: (modified[path], path))
    }


def is_log(path: PurePath) -> bool:
    """By its name. Writers leave other files beside their logs."""
    passed_over = path.name.startswith(_MARKERS) or path.name.lower().endswith(_UNFINISHED)
    return not passed_over and not is_beside_logs(path)


def labels_from_names(reading: Reading) -> bool:
    """Whether a file's name or folder gives its rows a label."""
    return any(name_key(name) in ("file", "path") for name in (*reading.extract, *reading.label_columns))


def possible_days(project: Project, written: date = date.min) -> tuple[str, str]:
    """From the first, and before the second. Other times come from a wrong clock or a typing error."""
    return "2010-01-01", str(max(project.today(), written) + timedelta(days=DAYS_AHEAD + 1))


def state_of(path: Path) -> os.stat_result | None:
    """A broken link has its own, so that reading it fails aloud."""
    try:
        return path.stat() if path.exists() else path.lstat()
    except FileNotFoundError:
        return None


def _inside(folder: Path, visited: set[Path]) -> Iterator[Path]:
    """Follows links, to each folder once."""
    if folder.resolve() in visited:
        return
    visited.add(folder.resolve())
    try:
        paths = sorted(folder.iterdir(), key=lambda path: (path.is_symlink(), path))
    except FileNotFoundError:
        return
    except PermissionError:
        raise InputError(f"Cannot list {folder}. Give this user the right to read it.") from None
    for path in paths:
        if not path.name.startswith("."):
            yield from _inside(path, visited) if path.is_dir() else [path]
