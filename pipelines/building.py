"""A project's Dagster definitions: its assets, the jobs that select them, and their automation."""

from collections.abc import Sequence
from typing import Any

import dagster as dg

from whogets.assets.events import daily_assets
from whogets.assets.history import history_asset, incidents_asset
from whogets.assets.lexicons import lexicons_asset, lexicons_sensor
from whogets.assets.names import AUDIT_JOB, BATCH_JOB, HISTORY_JOB, INTAKE_JOB, LEXICONS_JOB, REPLAY_JOB
from whogets.assets.replays import replay_asset
from whogets.assets.scope import AssetScope
from whogets.assets.sources import intake_asset, source_assets
from whogets.engine.project import Project
from whogets.pipelines import scale_out
from whogets.pipelines.automation import automation
from whogets.pipelines.days_job import days_job
from whogets.studies.projects import open_project

# A process for each asset costs ten times more, and parsing uses the cores by itself.
IN_PROCESS = dg.in_process_executor


def definitions(
    project: Project, *, opened_once: bool = False, prefix: Sequence[str] = (), upstream: Sequence[Any] = ()
) -> dg.Definitions:
    """Each run opens the project afresh, and so sees edits, unless it is `opened_once` for a command."""
    scope, root = AssetScope(project, tuple(prefix), upstream), project.root
    # On each job, and not on the definitions, which may be merged with a team's own.
    executor = scale_out.executor(project) if project.config.celery else IN_PROCESS

    def job(name: str, assets: Sequence[Any], description: str, on: Any = IN_PROCESS) -> Any:
        return dg.define_asset_job(scope.names.job(name), assets, description=description, executor_def=on)

    lexicons = lexicons_asset(scope)
    assets: list[Any] = [lexicons, *daily_assets(scope)]
    jobs = [job(AUDIT_JOB, list(assets), "One day, from its messages to its report.", executor)]
    if project.nightly or project.config.celery:
        jobs.append(days_job(scope.names.job(BATCH_JOB), scope, project, executor))
    schedules, sensors = list[Any](), list[Any]()
    if project.nightly:
        history = history_asset(scope)
        assets += [history, incidents_asset(scope)]
        jobs.append(job(HISTORY_JOB, [history], "Rewrites the history, and applies retention."))
        if not project.config.study:
            intake = intake_asset(scope)
            assets += [*source_assets(scope), intake]
            jobs.append(job(INTAKE_JOB, [intake], "Pulls the sources, and reads new and changed files."))
        if project.config.replay:
            assets.append(replay := replay_asset(scope))
            jobs.append(job(REPLAY_JOB, [replay], "Asks a sample of the day's requests again."))
        schedule, sensors = automation(project, list(jobs), scope.names)
        schedules.append(schedule)
        jobs.append(job(LEXICONS_JOB, [lexicons], "Reads the lexicons."))
        sensors.append(lexicons_sensor(scope))
    resource = dg.ResourceDefinition(
        lambda _: project if opened_once else open_project(root), description="The whogets project folder."
    )
    return dg.Definitions(assets, schedules, sensors, jobs, {scope.resource: resource})
