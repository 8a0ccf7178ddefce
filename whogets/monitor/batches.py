"""Many days in one go: measured side by side, their alerts found once, and reported side by side."""

import operator
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from whogets.analysis.corpus import Analysis
from whogets.core.errors import WhogetsError
from whogets.core.progress import progress
from whogets.engine.loading import StoredDay, settings_fingerprint
from whogets.engine.project import Project, Run
from whogets.engine.workers import share, worker_count
from whogets.measures.style.scorers import uses_torch
from whogets.monitor import window
from whogets.monitor.alerts import DayAlerts, day_alerts, storing
from whogets.monitor.days import all_days
from whogets.monitor.failures import DaysFailed as DaysFailed
from whogets.monitor.failures import Failure
from whogets.monitor.stages import stages_of
from whogets.monitor.timeline import Timeline
from whogets.sources.ledger import Ledger
from whogets.stages.judging import JUDGED, judges_of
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


def phases(project: Project) -> Phases:
    stages = stages_of(project)
    names = [stage.name for stage in stages]
    paying = {"generations", *[JUDGED.name] * bool(judges_of(project))} & set(names)
    for name in reversed(names):
        paying |= set(stages[name].inputs if name in paying else ())
    own, closing = names[: names.index("alerts")], names[names.index("alerts") :]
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
        place = opened if cores > 1 else project
        alerts = _alerts(project, left, beside) if "alerts" in names else {}
        tasks: list[tuple[Any, ...]] = [
            (_attempt, place, day, run_id, names, alerts.get(day)) for day in left
        ]
        with progress(title.capitalize(), len(tasks), "days") as bar:
            if cores > 1 and "report" in names:
                tasks.insert(0, (_window_ahead, opened, left.copy()))
            for done in share(operator.call, tasks, cores):
                if isinstance(done, dict):
                    window.analysed_ahead = done
                    continue
                day, failure = done
                bar.update()
                if failure:
                    left.remove(day)
                if failure or index == len(todo):
                    yield day, failure


def _workers(project: Project, days: Sequence[str]) -> int:
    parts = Ledger.of(project).by_day()
    largest = max((sum(part.rows for part in parts.get(day, [])) for day in days), default=0)
    return 1 if largest > LARGE_DAY else _workers_for(project, len(days))


def _workers_for(project: Project, days: int) -> int:
    if days < 2 * DAYS_A_WORKER or uses_torch(project.settings) or project.config.celery:
        return 1
    return min(worker_count(project.config.workers), days // DAYS_A_WORKER)


def _alerts(project: Project, days: Sequence[str], beside: Sequence[str]) -> dict[str, DayAlerts]:
    """From one timeline, of all days as they will be published."""
    inputs = stages_of(project)["alerts"].inputs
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


def _window_ahead(opened: Opened, measured: Sequence[str]) -> dict[str, Analysis]:
    """The longest step of the history, done beside the reports. The history tells of a failure here."""
    with suppress(Exception):
        project = _reopened(opened)
        days = [
            replace(day, records=day.partition.latest()) if day.name in measured else day
            for day in all_days(project)
        ]
        pooled = window.window_of(project, [day for day in days if day.records])
        return {window.key_of(project, pooled): window.pooled_analysis(project, pooled)}
    return {}


def _attempt(
    place: Project | Opened, day: str, run_id: str, names: Sequence[str], alerts: DayAlerts | None
) -> tuple[str, Failure | None]:
    project = _reopened(place) if isinstance(place, Opened) else place
    run, stages = Run(project, day, run_id), stages_of(project)
    try:
        for name in names:
            found = alerts and name == "alerts" and replace(stages[name], plan=partial(storing, alerts))
            stages.run(run, found or stages[name])
    except OSError:
        raise  # a full disk is no fault of this day
    except Exception as error:  # noqa: BLE001  one day must not stop the others
        return day, Failure.of(error, day)
    return day, None
