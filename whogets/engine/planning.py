"""Decides which days to run, from their states alone. The commands, the schedule and the sensors ask here."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

Status = Literal["current", "new", "changed", "stale", "frozen", "expired"]


class DayState(NamedTuple):
    name: str
    status: Status
    audited: bool = False  # it has published results
    withdrawn: bool = False  # mending took its results back
    retry: bool = False  # some of its model calls failed, and can still be made
    goal: str = ""  # a fingerprint of what it has and what it should have


class State(NamedTuple):
    days: Sequence[DayState]  # in order
    night: str  # the last day that is due
    to_draw: DayState | None = None  # a study's day that has not been begun


class Todo(NamedTuple):
    night: list[DayState]  # what a night audits
    backfill: list[DayState]  # what a backfill audits
    stale: list[DayState]  # those of the backfill whose rows are as they were
    withdrawn: list[DayState]  # what any command audits
    waiting: list[DayState]  # new rows, on a day that has not ended


def plan(state: State) -> Todo:
    arrived = [day for day in state.days if day.status in ("new", "changed")]
    ended = [day for day in arrived if day.name <= state.night]
    stale = [day for day in state.days if day.status == "stale"]
    retried = [day for day in state.days if day.retry]
    # A day that someone audited before its end is kept in step.
    early = [day for day in arrived if day.audited]
    return Todo(
        night=sorted({*ended, *retried, *filter(None, [state.to_draw])}),
        backfill=sorted({*ended, *early, *stale}),
        stale=stale,
        withdrawn=[day for day in state.days if day.withdrawn],
        waiting=[day for day in arrived if day.name > state.night],
    )
