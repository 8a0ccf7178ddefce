"""A nightly replay's alerts and outages, which join those of the logs in the project's incidents."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from whogets.analysis.drift import Alert
from whogets.engine.project import Project
from whogets.monitor.incidents import Incident
from whogets.monitor.outages import of_days
from whogets.monitor.replay_days import replayed_days
from whogets.monitor.timeline import Timeline
from whogets.studies.projects import REPLAY, replay_of
from whogets.studies.replay import SOURCE


class Watched(NamedTuple):
    alerts: pl.DataFrame
    findings: pl.DataFrame  # of each night


def with_replay(logs: Timeline) -> Watched:
    replay, days = replay_of(logs.project), replayed_days(logs.project)
    if replay is None or not days:
        return Watched(logs.alerts, logs.findings)
    own = Timeline(replay, [day.stored for day in days])
    alerts = own.alerts.filter(pl.col("kind") != "instrument_changed")  # the logs tell of that
    alerts = alerts.with_columns(message="Replay: " + pl.col("message"))
    return Watched(
        pl.concat([logs.alerts, alerts]).sort("fired", maintain_order=True),
        pl.concat([logs.findings, own.findings], how="diagonal_relaxed"),
    )


def report_of(alert: Alert) -> str:
    """The folder in reports/ that shows it."""
    is_replayed = SOURCE.items() <= json.loads(alert.stratum or "{}").items()
    return f"{REPLAY}/{alert.fired}" if is_replayed else alert.fired


def of_replay(project: Project) -> Iterator[Incident]:
    """Days whose calls failed, or that had too few requests to test."""
    if replay := replay_of(project):
        for found in of_days(replay, replayed_days(project), {}):
            text, resolution = f"Replay: {found.text}", f"Replay: {found.resolution}"
            yield replace(
                found, subject=REPLAY, text=text, resolution=resolution, report=f"{REPLAY}/{found.report}"
            )
