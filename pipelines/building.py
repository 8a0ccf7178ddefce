"""A project's Dagster definitions."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

import dagster as dg

from whogets.assets.batches import batch_job, sharded_batch_job
from whogets.assets.declaring import Placement, by_asset, stage_asset
from whogets.assets.nightly import history_asset, intake_asset
from whogets.assets.sharding import sharded_parsing
from whogets.engine.project import Project
from whogets.monitor.stages import stages_of
from whogets.pipelines import scale_out
from whogets.pipelines.automation import automation
from whogets.pipelines.names import AUDIT_JOB, BATCH_JOB, HISTORY_JOB, INTAKE_JOB, Names
from whogets.stages.parsing import PARSED
from whogets.studies.projects import open_project

# A process for each asset costs ten times more, and parsing uses the cores by itself.
IN_PROCESS = dg.in_process_executor


def definitions(
    project: Project, *, opened_once: bool = False, prefix: Sequence[str] = (), upstream: Sequence[Any] = ()
) -> dg.Definitions:
    """Each run opens the project afresh, and so sees edits, unless it is `opened_once` for a command."""
    root, names, celery = project.root, Names("_".join(prefix) or None, tuple(prefix)), project.config.celery
    days = dg.DynamicPartitionsDefinition(name=names.partitions) if project.nightly else _only_day(project)
    place, stages = Placement(days, tuple(prefix), project.nightly and not celery), stages_of(project)
    beside_days = {HISTORY_JOB: history_asset(place)} if project.nightly else {}
    if project.nightly and not project.config.study:
        beside_days[INTAKE_JOB] = intake_asset(place, upstream)
        upstream = [place.key("intake")]
    daily = [
        sharded_parsing(stages, place, celery.shards)
        if celery and name == PARSED.name
        else stage_asset(name, stages, place, () if index else upstream)
        for index, name in enumerate(by_asset(stages))
    ]
    # On each job, and not on the definitions, which may be merged with a team's own.
    executor = scale_out.executor(project) if celery else IN_PROCESS
    description = "One day, from its messages to its report."
    jobs: list[Any] = [
        dg.define_asset_job(names.job(AUDIT_JOB), daily, description=description, executor_def=executor)
    ]
    jobs += [
        dg.define_asset_job(names.job(job), [one], executor_def=IN_PROCESS)
        for job, one in beside_days.items()
    ]
    if project.nightly:
        batch = names.job(BATCH_JOB)
        jobs.append(
            sharded_batch_job(batch, place, celery.shards, executor) if celery else batch_job(batch, place)
        )
    schedule, sensors = automation(project, jobs, names) if project.nightly else (None, [])
    resource = dg.ResourceDefinition(
        lambda _: project if opened_once else open_project(root), description="The whogets project folder."
    )
    assets = [*daily, *beside_days.values()]
    return dg.Definitions(assets, [schedule] if schedule else [], sensors, jobs, {place.resource: resource})


def _only_day(project: Project) -> dg.PartitionsDefinition:
    day = date.fromisoformat(str(project.config.day))
    # end_offset: the day itself, and not only days that are over, wherever the clock stands.
    return dg.DailyPartitionsDefinition(str(day), end_date=str(day + timedelta(days=1)), end_offset=2)
