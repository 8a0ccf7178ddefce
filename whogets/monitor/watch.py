"""Runs that hang, and runs that are killed. Neither can tell of it at its end."""

import multiprocessing
import os
import sys
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from whogets.engine.project import Project
from whogets.monitor.days import tonight
from whogets.monitor.failures import Failure
from whogets.monitor.outcome import fail


@contextmanager
def presence(project: Project, purpose: str) -> Iterator[str]:
    """Holds a lock, whose name it gives. The system frees it when the process dies, and the file stays."""
    path = _folder(project) / f"{purpose}.{uuid.uuid4().hex[:12]}.lock"
    lock = FileLock(path)
    with project.store.lock("running"):  # or another run could find it before it is held
        lock.acquire()
    try:
        yield path.name
    finally:
        with project.store.lock("running"):  # or another run could take it for a killed one's
            lock.release()  # first, since Windows does not delete a file that is open
            path.unlink(missing_ok=True)


def is_alive(project: Project, name: str) -> bool:
    path = _folder(project) / Path(name).name
    with project.store.lock("running"):
        try:
            with FileLock(path, timeout=0) if path.exists() else nullcontext():
                return False
        except Timeout:
            return True


def _folder(project: Project) -> Path:
    return project.store.folder / "running"


def killed(project: Project, purpose: str = "night") -> list[Path]:
    paths = sorted(_folder(project).glob(f"{purpose}*.lock"))
    return [path for path in paths if not is_alive(project, path.name) and path.exists()]


def overdue(project: Project) -> Failure:
    return Failure(
        f"it was stopped after {project.config.max_run_hours:g} hours. The next run goes on from there. "
        "Look for a model or a disk that does not answer, or raise `max_run_hours`."
    )


@contextmanager
def watched(project: Project) -> Iterator[None]:
    """One killed run that the same night makes good needs nobody. A lost night, or a second kill, does."""
    timer = threading.Timer(project.config.max_run_hours * 3600, lambda: _give_up(project, name))
    timer.daemon = True
    purpose, dead = f"night-{tonight(project)}", killed(project)
    if len(dead) > 1 or any(not path.name.startswith(purpose) for path in dead):
        fail(project, Failure("it was killed before it ended. Check the machine's memory and time limits."))
    with presence(project, purpose) as name:
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            for path in dead:
                path.unlink(missing_ok=True)


def _give_up(project: Project, name: str) -> None:
    """No exception can break into a call that hangs, and a run may be killed at any point."""
    failure = overdue(project)
    try:
        with suppress(OSError):
            print(f"Error: The run failed: {failure.reason}", file=sys.stderr, flush=True)
            sys.stdout.flush()
        fail(project, failure)
        (_folder(project) / name).unlink(missing_ok=True)
        for child in multiprocessing.active_children():
            child.terminate()
    finally:
        os._exit(failure.exit_code)
