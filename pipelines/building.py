"""A project's Dagster definitions."""

from datetime import date, timedelta

import dagster as dg

from whogets.assets import features, findings, sources
from whogets.assets.declaring import Stage
from whogets.stages.project import Project

AUDIT_JOB = "audit"


def definitions(project: Project, *, opened_once: bool = False) -> dg.Definitions:
    """Each run opens the project afresh, and so sees edits, unless it is `opened_once` for a command."""
    root = project.root
    resource = dg.ResourceDefinition(
        lambda _: project if opened_once else Project.open(root), description="The whogets project folder."
    )
    days = _only_day(project)
    assets = [stage.asset(days) for stage in _stages(project)]
    # One process: a process for each asset costs ten times more, and parsing uses the cores by itself.
    job = dg.define_asset_job(
        AUDIT_JOB,
        assets,
        description="One day, from its messages to its report.",
        executor_def=dg.in_process_executor,
    )
    return dg.Definitions(
        assets, jobs=[job], resources={"project": resource}, executor=dg.in_process_executor
    )


def _only_day(project: Project) -> dg.PartitionsDefinition:
    day = date.fromisoformat(str(project.config.day))
    # end_offset: the day itself, and not only days that are over, wherever the clock stands.
    return dg.DailyPartitionsDefinition(str(day), end_date=str(day + timedelta(days=1)), end_offset=2)


def _stages(project: Project) -> list[Stage]:
    stages = list(sources.STUDY if project.config.study else sources.FILES)
    stages += [features.messages_from(stages[-1].name), features.PARSED, *features.SCORES]
    stages.append(findings.metric_tables(project.config.kind))
    if project.config.kind == "targeting":
        stages.append(findings.AMPLIFIED)
    return [*stages, findings.report_on([stages[-1].name])]
