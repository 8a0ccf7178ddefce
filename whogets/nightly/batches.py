"""Many days in one go: measured side by side, their alerts found once, and reported side by side."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from whogets.errors import WhogetsError
from whogets.measures.style.scorers import uses_torch
from whogets.nightly.alerts import DayAlerts, day_alerts, storing
from whogets.nightly.concerns import Failure
from whogets.nightly.ledger import Ledger
from whogets.nightly.stages import DRIFT, stages_of
from whogets.nightly.timeline import Timeline
from whogets.progress import progress
from whogets.report.naming import listing
from whogets.stages.judging import JUDGED, judges_of
from whogets.stages.loading import StoredDay, settings_fingerprint
from whogets.stages.project import Project, Run
from whogets.stages.workers import share, worker_count
from whogets.studies.projects import open_project

BATCH_FROM = 4  # fewer days get a run each
DAYS_A_WORKER = 4  # fewer do not repay its imports
LARGE_DAY = 50_000  # rows; such a day fills the cores, and the memory, by itself


class Opened(NamedTuple):
    """How a worker comes by the project that the run began with."""

    root: Path
    settings: str
    run: str


class Phases(NamedTuple):
    """A day's stages by name. Every day ends one phase before any begins the next."""

    asking: list[str]  # what can call a model, with its inputs: one process, since one budget caps the calls
    measuring: list[str]
    reporting: list[str]  # from the alerts on, which need the other days


class DaysFailed(WhogetsError):
    """The other days are done."""

    def __init__(self, failures: dict[str, Failure]) -> None:
        days = sorted(failures)
        super().__init__(f"{failures[days[-1]].reason} (on {listing(days, 5)})")
        self.failures = failures


def batched(days: Sequence[object]) -> bool:
    return len(days) >= BATCH_FROM


def phases(project: Project) -> Phases:
    stages = stages_of(project)
    names = [stage.name for stage in stages]
    paying = {"generations", *[JUDGED.name] * bool(judges_of(project))} & set(names)
    for name in reversed(names):
        paying |= set(stages[name].inputs if name in paying else ())
    own, closing = names[: names.index(DRIFT.name)], names[names.index(DRIFT.name) :]
    return Phases([n for n in own if n in paying], [n for n in own if n not in paying], closing)


def audit_days(
    project: Project,
    days: Sequence[str],
    run_id: str,
    only: Collection[str] | None = None,
    beside: Sequence[str] = (),
) -> Iterator[tuple[str, Failure | None]]:
    """Each day as it is done, or fails. Every stage is stored, so a run that is killed loses little.

    `only` names the stages to run. The days `beside` these are measured, and another process reports them.
    """
    workers, left = _workers(project, days), list(days)
    opened = Opened(project.root, settings_fingerprint(project), run_id)
    todo = {
        title: kept
        for title, names in phases(project)._asdict().items()
        if (kept := [name for name in names if only is None or name in only])
    }
    for index, (title, names) in enumerate(todo.items(), 1):
        cores = 1 if title == "asking" else workers
        alerts = _alerts(project, left, beside) if DRIFT.name in names else {}
        tasks = [(opened if cores > 1 else project, day, run_id, names, alerts.get(day)) for day in left]
        with progress(title.capitalize(), len(tasks), "days") as bar:
            for day, failure in share(_attempt, tasks, cores):
                bar.update()
                if failure:
                    left.remove(day)
                if failure or index == len(todo):
                    yield day, failure


def _workers(project: Project, days: Sequence[str]) -> int:
    parts = Ledger.of(project).by_day()
    largest = max((sum(part.rows for part in parts.get(day, [])) for day in days), default=0)
    if largest > LARGE_DAY or uses_torch(project.settings) or project.config.celery:
        return 1
    return max(1, min(worker_count(project.config.workers), len(days) // DAYS_A_WORKER))


def _alerts(project: Project, days: Sequence[str], beside: Sequence[str]) -> dict[str, DayAlerts]:
    """From one timeline, of all days as they will be published."""
    inputs = stages_of(project)[DRIFT.name].inputs
    stored: list[StoredDay] = []
    for partition in project.store.partitions():
        if partition.day not in (*days, *beside):
            stored += [(partition, records)] if (records := partition.published()) else []
        elif len(records := {n: one for n in inputs if (one := partition.record(n))}) == len(inputs):
            stored.append((partition, records))
    timeline = Timeline(project, stored)
    return {day: day_alerts(timeline, day) for day in days if day in timeline.names}


@lru_cache(maxsize=1)
def _reopened(opened: Opened) -> Project:
    project = open_project(opened.root)
    if settings_fingerprint(project) != opened.settings:
        raise WhogetsError("The settings or lexicons were edited during the run. Run it again.")
    project.config = project.config.model_copy(update={"workers": 1})
    project.files_taken_in = project.warehouse_follows = True
    return project


def _attempt(
    place: Project | Opened, day: str, run_id: str, names: Sequence[str], alerts: DayAlerts | None
) -> tuple[str, Failure | None]:
    project = _reopened(place) if isinstance(place, Opened) else place
    run, stages = Run(project, day, run_id), stages_of(project)
    try:
        for name in names:
            found = alerts and name == DRIFT.name and replace(stages[name], plan=partial(storing, alerts))
            stages.run(run, found or stages[name])
    except OSError:
        raise  # a full disk is no fault of this day
    except Exception as error:  # noqa: BLE001  one day must not stop the others
        return day, Failure.of(error, day)
    return day, None
