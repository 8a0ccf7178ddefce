"""The job that audits many days in one run. On Celery it shares their work among the workers."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import dagster as dg

from whogets.assets.events import day_events
from whogets.assets.names import AUDIT_JOB, BATCH_JOB
from whogets.assets.scope import AssetScope
from whogets.core.errors import WhogetsError
from whogets.engine.planning import plan
from whogets.engine.project import Project, Run
from whogets.engine.runner import phases, run_days
from whogets.engine.stage import Stages
from whogets.engine.workers import worker_count
from whogets.measures.style.scorers import uses_torch
from whogets.monitor.days import checked_day
from whogets.monitor.failures import DaysFailed, Failure
from whogets.monitor.outcome import note_failure
from whogets.monitor.planning import state_of
from whogets.monitor.stages import stages_of
from whogets.sources.ledger import Ledger
from whogets.stages.parsing import PARSED, parse_shard, parsing_plan

DAYS_A_WORKER = 4  # fewer do not repay its imports
LARGE_DAY = 50_000  # rows; such a day fills the cores, and the memory, by itself
Step = Callable[[Project, str, "Progress"], Iterable[str]]  # given the run's id; gives the days published
_DAYS = dg.Field([str], default_value=[], description="Default: every day that is new, changed or stale.")


@dataclass
class Progress:
    """What each step hands to the next."""

    days: list[str]
    failures: dict[str, Failure] = field(default_factory=dict)
    parsed: Counter[str] = field(default_factory=Counter)  # by day, in the step before

    @classmethod
    def of(cls, steps: Sequence["Progress"]) -> "Progress":
        failures = {day: failure for step in steps for day, failure in step.failures.items()}
        return cls(steps[0].days, failures, sum((step.parsed for step in steps), Counter[str]()))

    @property
    def left(self) -> list[str]:
        return [day for day in self.days if day not in self.failures]


def job_for(project: Project, days: Sequence[str]) -> tuple[str, str | None, dict[str, Any]]:
    """The job that audits these days, its partition and its configuration."""
    if len(days) == 1 and not project.config.celery:
        return AUDIT_JOB, days[0], {}
    return BATCH_JOB, None, {"ops": {"days": {"config": {"days": list(days)}}}}


def days_job(
    name: str, scope: AssetScope, project: Project, executor: dg.ExecutorDefinition
) -> dg.JobDefinition:
    def op(label: str, **options: Any) -> Callable[[Any], Any]:
        declare = dg.op(name=f"{name}_{label}", required_resource_keys={scope.resource}, **options)
        return lambda function: declare(function).alias(label)

    def step(label: str, work: Step) -> Any:
        @op(label)
        def run(context: dg.OpExecutionContext, earlier: list[Any]) -> Iterator[object]:
            project, progress = scope.project(context), Progress.of(earlier)
            for day in work(project, context.run.run_id, progress):
                if day != progress.days[-1]:
                    yield from day_events(context, scope, day)
            yield dg.Output(progress)

        return run

    @op("days", config_schema={"days": _DAYS})
    def choose(context: dg.OpExecutionContext) -> Progress:
        project = scope.project(context)
        project.validate()
        days = context.op_config["days"] or [day.name for day in plan(state_of(project)).backfill]
        days = sorted({checked_day(project, day) for day in days})
        if isinstance(scope.days, dg.DynamicPartitionsDefinition):
            context.instance.add_dynamic_partitions(str(scope.days.name), days)
        return Progress(days)

    @op("end")
    def end(context: dg.OpExecutionContext, earlier: list[Any]) -> Iterator[object]:
        progress = Progress.of(earlier)
        for day in progress.left[-1:]:  # last, so that the latest materialization is of the latest day
            yield from day_events(context, scope, day, every=True)
        if progress.failures:
            raise DaysFailed(progress.failures)
        yield dg.Output(None)

    @dg.job(name=name, executor_def=executor)
    def job() -> None:
        """Many days in one run, on every core or on Celery's workers. One that fails stops no other."""
        earlier = [choose()]
        for steps in _steps(project):
            earlier = [step(label, work)(earlier) for label, work in steps.items()]
        end(earlier)

    return job


def _steps(project: Project) -> Iterator[dict[str, Step]]:
    """Each round of steps that can run side by side. Without Celery, one step does everything."""
    if not project.config.celery:
        yield {"audit": _audit}
        return
    for names, parallel in phases(stages_of(project)):
        shards = project.config.celery.shards if parallel else 1
        cut = names.index(PARSED.name) if PARSED.name in names else 0
        for only in filter(None, [names[:cut], names[cut:]]):
            if only[0] == PARSED.name:
                yield {f"parse_{k}": partial(_parse, shard=k, shards=shards) for k in range(shards)}
            yield {
                f"{only[0]}_{k}": partial(_audit, only=only, shard=k, shards=shards) for k in range(shards)
            }


def _audit(
    project: Project,
    run_id: str,
    progress: Progress,
    only: Sequence[str] | None = None,
    shard: int = 0,
    shards: int = 1,
) -> Iterator[str]:
    days = progress.left[shard::shards]
    stages = partial(_stages, days=days, parsed=progress.parsed)
    for day, error in run_days(project, days, stages, only, run_id, _workers(project, days)):
        if error:
            progress.failures[day] = Failure.of(error, day)
            note_failure(project, day, progress.failures[day])
        elif only is None or "report" in only:
            yield day
    progress.parsed.clear()


def _stages(project: Project, days: Sequence[str], parsed: Counter[str]) -> Stages:
    """The project's stages, with what the shards have parsed counted as this run's."""
    counting = replace(PARSED, plan=lambda work: parsing_plan(work, parsed[work.day]))
    return Stages([counting if stage is PARSED else stage for stage in stages_of(project, days)])


def _parse(project: Project, run_id: str, progress: Progress, shard: int, shards: int) -> Iterable[str]:
    """With too few days to go round, the workers share each day's texts instead."""
    for day in progress.left if len(progress.left) < shards else ():
        with suppress(WhogetsError):  # the stage that follows meets the same error, and fails the day
            work = stages_of(project).work(Run(project, day, run_id), PARSED)
            progress.parsed[day] = parse_shard(work, shard, shards)
    return ()


def _workers(project: Project, days: Sequence[str]) -> int:
    parts = Ledger.of(project).by_day()
    large = any(sum(part.rows for part in parts.get(day, [])) > LARGE_DAY for day in days)
    if large or uses_torch(project.settings) or project.config.celery:
        return 1
    return max(1, min(worker_count(project.config.workers), len(days) // DAYS_A_WORKER))


def failed_days(result: dg.JobExecutionResult) -> dict[str, Failure]:
    """Of a run on Celery that came to its end."""
    if not result.is_node_failed("end"):
        return {}
    steps = {str(event.step_key) for event in result.get_step_success_events()}
    return Progress.of(
        [result.output_for_node(step) for step in steps if step.startswith("report_")]
    ).failures
