"""Runs stages over days. The commands, the assets, Celery's workers and the Python API all come here."""

import uuid
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from whogets.core.garbage import collect_young
from whogets.core.progress import progress
from whogets.engine.loading import settings_fingerprint
from whogets.engine.project import Project, Run
from whogets.engine.stage import Stage, Stages
from whogets.engine.store.warehouse import publish
from whogets.engine.workers import share

StagesOf = Callable[[Project], Stages]


class Phase(NamedTuple):
    """Stages that every day finishes before any day goes on."""

    stages: list[str]
    parallel: bool  # whether days can go through it side by side


def phases(stages: Iterable[Stage]) -> list[Phase]:
    """A stage that looks at a model or at other days stays in one process, so one budget caps the calls."""
    runs = groupby(stages, lambda stage: not stage.looks_outside or stage.then is not None)
    return [Phase([stage.name for stage in own], parallel) for parallel, own in runs]


def run_days(
    project: Project,
    days: Sequence[str],
    stages_of: StagesOf,
    only: Collection[str] | None = None,
    run_id: str | None = None,
    workers: int = 1,
) -> Iterator[tuple[str, Exception | None]]:
    """Runs the stages, or `only` some, and gives each day with its error as it ends. Then publishes them.

    A day that fails stops no other. Each stage is stored as it ends, so a killed run loses little.
    """
    stages, run_id, left = stages_of(project), run_id or uuid.uuid4().hex, list(days)
    chosen = [stage for stage in stages if only is None or stage.name in only]
    todo = phases(chosen)
    for number, phase in enumerate(todo, 1):
        if phase.parallel and workers > 1:
            job = _Job(type(project), project.root, settings_fingerprint(project), run_id)
            tasks = [(job, stages_of, day, phase.stages) for day in left]
            tried: Iterable[tuple[str, bool]] = share(_in_a_worker, tasks, workers)
        else:
            tried = [(day, False) for day in left]
        with progress(
            f"Auditing, part {number} of {len(todo)}", len(left), "days", shown=len(left) > 1
        ) as bar:
            for day, done in tried:
                # A day that failed in a worker runs again here, which gives its error with the traceback.
                error = None if done else _attempt(Run(project, day, run_id), stages, phase.stages)
                bar.update()
                if error:
                    left.remove(day)
                if error or phase is todo[-1]:
                    yield day, error
    if left and any(stage.then for stage in chosen):
        publish(project.store)


def run_day(
    project: Project,
    day: str,
    stages_of: StagesOf,
    only: Collection[str] | None = None,
    run_id: str | None = None,
) -> None:
    """`run_days` for one day, raising its error."""
    for _, error in run_days(project, [day], stages_of, only, run_id):
        if error:
            raise error


def _attempt(run: Run, stages: Stages, names: Sequence[str]) -> Exception | None:
    try:
        for name in names:
            stages.run(run, stages[name])
            collect_young()
    except OSError:
        raise  # a full disk is no fault of this day
    except Exception as error:  # noqa: BLE001  one day must not stop the others
        return error
    return None


class _Job(NamedTuple):
    """What a worker needs to open the project as the run found it."""

    kind: type[Project]
    root: Path
    settings: str
    run_id: str


@lru_cache(maxsize=1)
def _opened(job: _Job) -> Project | None:
    """None if the settings or lexicons were edited since the run began."""
    project = job.kind.open(job.root)
    project.config = project.config.model_copy(update={"workers": 1})
    return project if settings_fingerprint(project) == job.settings else None


def _in_a_worker(job: _Job, stages_of: StagesOf, day: str, names: Sequence[str]) -> tuple[str, bool]:
    """Gives the day, and whether it got through."""
    with suppress(Exception):
        if project := _opened(job):  # type: ignore[arg-type]  # a class is hashable
            return day, not _attempt(Run(project, day, job.run_id), stages_of(project), names)
    return day, False
