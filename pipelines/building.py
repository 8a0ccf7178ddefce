"""A project's Dagster definitions."""

from datetime import date, timedelta

import dagster as dg

from whogets.assets import features, findings, sources
from whogets.assets.declaring import Stage
from whogets.assets.sharding import sharded_parsing
from whogets.pipelines import scale_out
from whogets.pipelines.names import AUDIT_JOB, DAYS_PARTITIONS, HISTORY_JOB, INTAKE_JOB
from whogets.stages.project import Project
from whogets.studies.projects import open_project


def definitions(project: Project, *, opened_once: bool = False) -> dg.Definitions:
    """Each run opens the project afresh, and so sees edits, unless it is `opened_once` for a command."""
    root = project.root
    resource = dg.ResourceDefinition(
        lambda _: project if opened_once else open_project(root), description="The whogets project folder."
    )
    days = dg.DynamicPartitionsDefinition(name=DAYS_PARTITIONS) if project.nightly else _only_day(project)
    celery = project.config.celery
    assets = [
        sharded_parsing(days, celery.shards) if celery and stage is features.PARSED else stage.asset(days)
        for stage in _stages(project)
    ]
    description = "One day, from its messages to its report."
    executor = scale_out.executor(project) if celery else None
    jobs = [dg.define_asset_job(AUDIT_JOB, list(assets), description=description, executor_def=executor)]
    schedules = []
    sensors: list[dg.SensorDefinition] = []
    if project.nightly:
        from whogets.assets.nightly import history, intake
        from whogets.pipelines.automation import automation

        beside_days = {HISTORY_JOB: history} | ({} if project.config.study else {INTAKE_JOB: intake})
        for name, asset in beside_days.items():
            assets.append(asset)
            jobs.append(dg.define_asset_job(name, [asset]))
        schedule, sensors = automation(project, jobs)
        schedules.append(schedule)
    # One process: a process for each asset costs ten times more, and parsing uses the cores by itself.
    return dg.Definitions(assets, schedules, sensors, jobs, {"project": resource}, dg.in_process_executor)


def _only_day(project: Project) -> dg.PartitionsDefinition:
    day = date.fromisoformat(str(project.config.day))
    # end_offset: the day itself, and not only days that are over, wherever the clock stands.
    return dg.DailyPartitionsDefinition(str(day), end_date=str(day + timedelta(days=1)), end_offset=2)


def _stages(project: Project) -> list[Stage]:
    source: tuple[Stage, ...] = sources.STUDY if project.config.study else sources.FILES
    closing = [findings.AMPLIFIED] if project.config.kind == "targeting" else []
    if project.nightly:
        from whogets.assets.nightly import DELIVERIES, DRIFT

        source = source if project.config.study else (DELIVERIES,)
        closing.append(DRIFT)
    return [
        *source,
        features.messages_from(source[-1].name),
        features.PARSED,
        *features.SCORES,
        findings.metric_tables(project.config.kind),
        *closing,
        findings.report_on([stage.name for stage in closing] or ["metric_tables"]),
    ]
