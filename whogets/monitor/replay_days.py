"""The days of a project's nightly replay: which are due, and what they cost."""

from collections.abc import Iterator

import polars as pl

from whogets.core.errors import InputError
from whogets.engine.project import Project
from whogets.generating.preview import calls_to_make
from whogets.monitor.days import Day, all_days, audited_days, tonight
from whogets.stages.sources import can_retry, kept_prompts
from whogets.studies.projects import replay_of

NIGHTS_MADE_UP = 7  # an older day would put today's model under a distant date


def replayed_days(project: Project) -> list[Day]:
    replay = replay_of(project)
    return audited_days(replay) if replay and project.config.replay else []


def days_to_measure(project: Project) -> list[str]:
    """Those that have their answers, and so cost nothing."""
    replay = replay_of(project)
    days = all_days(replay) if replay and project.config.replay else []
    return [day.name for day in days if day.state == "stale" or day.partition.withdrawn]


def days_to_ask(project: Project, only: str | None = None) -> list[str]:
    """The latest day of logs, nights missed since the last replay, and those unfinished. Or `only` one."""
    replay = replay_of(project)
    if replay is None or not project.config.replay:
        return []
    logged = [day.name for day in audited_days(project) if day.counts.read and day.state != "expired"]
    done = {day.name: day for day in audited_days(replay)}
    if only:
        return [day for day in logged if day == only and day not in done]
    recent = [day for day in logged if day <= tonight(project)][-NIGHTS_MADE_UP:]
    due = {day for day in recent if day > max(done)} if done else set(recent[-1:])
    due |= {day for day in recent if day not in done and replay.store.partition(day).record("prompts")}
    due |= {name for name, day in done.items() if can_retry(replay, day.records.get("generations"))}
    return sorted(due)


def is_due(project: Project) -> bool:
    return bool(days_to_ask(project) or days_to_measure(project))


def outlook(project: Project) -> Iterator[str]:
    """For a dry run: what the next night's replay will ask, and whom."""
    if not project.config.replay or not (replay := replay_of(project)) or not (study := replay.study):
        return
    most = "has no cap" if study.max_calls is None else f"makes at most {study.max_calls:,} calls a day"
    yield f"The replay makes no call in a backfill. In `whogets run` it {most}."
    due = [line for day in days_to_ask(project) for line in cost_lines(project, day)]
    yield from due or study.disclosure(pl.DataFrame())


def cost_lines(project: Project, day: str) -> list[str]:
    """What the replay of that day will ask, and whom."""
    replay = replay_of(project)
    assert replay and replay.study
    judges = [own for own in replay.settings.measures if own.judge]
    asked = kept_prompts(replay, day)
    try:
        _, lines = calls_to_make(replay.study.on(day), replay.answers, None, judges, day, asked)
    except InputError as error:  # the other days are still asked
        lines = [str(error)]
    return [f"Replay of {day}", *(f"  {line}" for line in lines)]
