"""The stages that only a nightly project has, and so the whole list for any project."""

from collections.abc import Sequence
from functools import cache

from whogets.core.tables import ROWS
from whogets.engine.loading import StoredDay
from whogets.engine.project import Project, Run
from whogets.engine.stage import Plan, Stage, Stages, Work
from whogets.monitor import alerts, days
from whogets.monitor.recurring import RECURRING
from whogets.monitor.releases import RELEASES
from whogets.monitor.replay_logs import without_comparing
from whogets.monitor.report import audit_outline, day_outline
from whogets.monitor.tables import ALERTS, CHANGES, OPEN_ALERTS
from whogets.monitor.timeline import Timeline
from whogets.stages.messages import messages_stage
from whogets.stages.reporting import day_stages
from whogets.studies.fix.stage import FIX


def stages_of(project: Project, together: Sequence[str] = ()) -> Stages:
    """Days that run `together` get their alerts from one timeline, so a backfill reads each day once."""
    if not project.nightly:
        return Stages(day_stages(project, further=[FIX] * project.config.fix, outline=audit_outline))
    config = project.config
    # A study's alerts tell a change of prompt or model from drift.
    read = (*["generations"] * bool(config.study), "data_checks", "metric_tables", RECURRING.name)
    sources = [] if config.study else [DELIVERIES, messages_stage(DELIVERIES.name)]
    shared = cache(lambda: _timeline(project, stages, together))

    def find_alerts(work: Work) -> Plan:
        timeline = shared() if work.day in together else _timeline(project, stages, [work.day])
        return alerts.alerts_plan(timeline, work.partition)

    drift = Stage(
        name=ALERTS.name,
        tables=(ALERTS, OPEN_ALERTS, RELEASES),
        inputs=read,
        plan=find_alerts,
        looks_outside=True,
    )
    every = day_stages(project, sources, [RECURRING, drift, BACKFILLED], day_outline)
    stages = Stages(every if config.by or config.study else without_comparing(every))
    return stages


def _timeline(project: Project, stages: Stages, running: Sequence[str]) -> Timeline:
    """Up to the last day that is running, with each day as it will be published."""
    inputs, last = stages[ALERTS.name].inputs, max(running)
    stored: list[StoredDay] = []
    for partition in (one for one in project.store.partitions() if one.day <= last):
        run, records = Run(project, partition.day), partition.published()
        if run.day in running and stages.stale(run, before=ALERTS.name).keys().isdisjoint(inputs):
            records = {name: record for name in inputs if (record := partition.record(name))}
        stored += [(partition, records)] if records else []
    return Timeline(project, stored)


def _deliveries(work: Work) -> Plan:
    record = days.delivered(work.project, work.day)
    return Plan([*record.parts, *record.missing_sources], lambda: record)


DELIVERIES = Stage(
    name="deliveries",
    tables=(ROWS,),
    plan=_deliveries,
    looks_outside=True,
)
BACKFILLED = Stage(
    name="changes",
    asset="alerts",
    tables=(CHANGES,),
    inputs=("metric_tables",),
    plan=alerts.changes_plan,
    looks_outside=True,
)
