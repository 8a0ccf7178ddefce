"""The stages that only a nightly project has, and so the whole list for any project."""

from dataclasses import replace

from whogets.core.tables import ROWS
from whogets.engine.project import Project
from whogets.engine.stage import Plan, Stage, Stages, Work
from whogets.monitor import alerts, days
from whogets.monitor.recurring import RECURRING
from whogets.monitor.report import day_outline
from whogets.monitor.tables import ALERTS, CHANGES
from whogets.stages.messages import messages_stage
from whogets.stages.reporting import day_stages


def stages_of(project: Project) -> Stages:
    if not project.nightly:
        return Stages(day_stages(project))
    config = project.config
    # A study's alerts tell a change of prompt or model from drift, and its own file may name a cluster.
    recurring = [RECURRING] if config.cluster or config.study else []
    read = (*["generations"] * bool(config.study), *DRIFT.inputs, *(stage.name for stage in recurring))
    sources = [] if config.study else [DELIVERIES, messages_stage(DELIVERIES.name)]
    return Stages(
        day_stages(project, sources, [*recurring, replace(DRIFT, inputs=read), BACKFILLED], day_outline)
    )


def _deliveries(work: Work) -> Plan:
    facts = days.delivered(work.project, work.day)
    return Plan(facts["parts"], lambda: ({}, facts))


DELIVERIES = Stage(
    name="deliveries",
    description="The rows whose own time falls on this day, each once, from however many files.",
    tables=(ROWS,),
    plan=_deliveries,
    looks_outside=True,
)
DRIFT = Stage(
    name="alerts",
    description="Drift alerts from a sequential detector over all days so far.",
    tables=(ALERTS,),
    inputs=("data_checks", "metric_tables"),
    plan=alerts.alerts_plan,
    looks_outside=True,
    checks={
        "drift_alerts": "No gap appeared, changed or closed on this day.",
        "groups_stable": "No usual group has vanished, and no new one has appeared.",
    },
)
BACKFILLED = Stage(
    name="changes",
    asset="alerts",
    description="The findings that a backfill changed.",
    tables=(CHANGES,),
    inputs=("metric_tables",),
    plan=alerts.changes_plan,
    looks_outside=True,
)
