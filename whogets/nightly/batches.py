"""Many days in one go: measured side by side, their alerts found once, and reported side by side."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from whogets.errors import WhogetsError
from whogets.measures.style.scorers import uses_torch
from whogets.nightly.alerts import DayAlerts, commit_alerts, day_alerts
from whogets.nightly.concerns import Failure
from whogets.nightly.ledger import Ledger
from whogets.nightly.stages import DRIFT, stages_of
from whogets.nightly.timeline import Timeline
from whogets.progress import progress
from whogets.stages.loading import StoredDay, settings_fingerprint
from whogets.stages.project import Project, Run
from whogets.stages.runner import Stage
from whogets.stages.workers import spread, worker_count
from whogets.studies.projects import open_project

BATCH_FROM = 4  # fewer days get a run each
DAYS_A_WORKER = 4  # fewer do not repay its imports
LARGE_DAY = 50_000  # rows; such a day fills the cores, and the memory, by itself
_PAYING = ("prompts", "generations", "judgements")


class Opened(NamedTuple):
    """How a worker comes by the project that the run began with."""

    root: Path
    settings: str
    run: str


def batched(project: Project, days: Sequence[object]) -> bool:
    return len(days) >= BATCH_FROM and not project.config.celery


def audit_days(project: Project, days: Sequence[str], run_id: str) -> Iterator[tuple[str, Failure | None]]:
    """Each day as it is published, or fails. Every stage is stored, so a run that is killed loses little."""
    stages = list(stages_of(project))
    measuring = [stage.name for stage in stages[: [stage.name for stage in stages].index(DRIFT.name)]]
    # One budget caps the calls, so the stages that can make any stay in this process.
    paid = max((index + 1 for index, name in enumerate(measuring) if name in _PAYING), default=0)
    workers = _workers(project, days)
    place = project if workers == 1 else Opened(project.root, settings_fingerprint(project), run_id)
    left = list(days)

    def each(
        title: str, work: Callable[..., Failure | None], tasks: list[Any], workers: int
    ) -> Iterator[Any]:
        with progress(title, len(tasks), "days") as bar:
            for failure, day in zip(spread(work, tasks, workers), list(left), strict=True):
                bar.update()
                if failure:
                    left.remove(day)
                yield day, failure

    if paid:
        asking = [(project, day, run_id, measuring[:paid]) for day in left]
        yield from (done for done in each("Asking", _measure, asking, 1) if done[1])
    tasks = [(place, day, run_id, measuring[paid:]) for day in left]
    yield from (done for done in each("Measuring", _measure, tasks, workers) if done[1])
    timeline = Timeline(project, _as_they_will_be(project, left))
    yield from each(
        "Reporting", _report, [(place, day, run_id, day_alerts(timeline, day)) for day in left], workers
    )


def _workers(project: Project, days: Sequence[str]) -> int:
    parts = Ledger.of(project).by_day()
    largest = max((sum(part.rows for part in parts.get(day, [])) for day in days), default=0)
    if largest > LARGE_DAY or uses_torch(project.settings):
        return 1
    return max(1, min(worker_count(project.config.workers), len(days) // DAYS_A_WORKER))


def _as_they_will_be(project: Project, measured: Sequence[str]) -> list[StoredDay]:
    inputs = stages_of(project)[DRIFT.name].inputs
    days: list[StoredDay] = []
    for partition in project.store.partitions():
        if partition.day in measured:
            days.append((partition, {name: record for name in inputs if (record := partition.record(name))}))
        elif records := partition.published():
            days.append((partition, records))
    return days


@lru_cache(maxsize=1)
def _reopened(opened: Opened) -> Project:
    project = open_project(opened.root)
    if settings_fingerprint(project) != opened.settings:
        raise WhogetsError("The settings or lexicons were edited during the run. Run it again.")
    project.config = project.config.model_copy(update={"workers": 1})
    project.files_taken_in = project.warehouse_follows = True
    return project


def _attempt(place: Project | Opened, day: str, run_id: str, work: Callable[[Run], None]) -> Failure | None:
    project = _reopened(place) if isinstance(place, Opened) else place
    try:
        work(Run(project, day, run_id))
    except OSError:
        raise  # a full disk is no fault of this day
    except Exception as error:  # noqa: BLE001  one day must not stop the others
        return Failure.of(error, day)
    return None


def _measure(place: Project | Opened, day: str, run_id: str, names: Sequence[str]) -> Failure | None:
    def work(run: Run) -> None:
        stages = stages_of(run.project)
        for name in names:
            stages.run(run, stages[name])

    return _attempt(place, day, run_id, work)


def _report(place: Project | Opened, day: str, run_id: str, found: DayAlerts) -> Failure | None:
    def work(run: Run) -> None:
        stages = stages_of(run.project)
        closing: list[Stage] = list(stages)
        commit_alerts(run.partition, found)
        for stage in closing[[stage.name for stage in closing].index(DRIFT.name) + 1 :]:
            stages.run(run, stage)

    return _attempt(place, day, run_id, work)
