"""One run for many days. A run of its own costs a small day as much as measuring it does."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import dagster as dg

from whogets.assets.declaring import (
    Placement,
    by_asset,
    check_evaluations,
    main_first,
    materialized,
)
from whogets.engine.project import Project, Run
from whogets.engine.store.warehouse import publish
from whogets.monitor.batches import DaysFailed, audit_days, phases
from whogets.monitor.concerns import Failure
from whogets.monitor.outcome import days_undone, note_failure
from whogets.monitor.stages import stages_of

OP = "days"
_DAYS = dg.Field([str], default_value=[], description="Default: every day that is new, changed or stale.")


def batch_config(days: Sequence[str]) -> dict[str, Any]:
    return {"ops": {OP: {"config": {"days": list(days)}}}}


def batch_job(name: str, place: Placement) -> dg.JobDefinition:
    @dg.op(name=f"{name}_op", config_schema={"days": _DAYS}, required_resource_keys={place.resource})
    def batch(context: dg.OpExecutionContext) -> Iterator[object]:
        project, failed = place.project(context), dict[str, Failure]()
        by_a_command = project.warehouse_follows
        yield from _audit(context, place, _chosen(context, place), failed)
        _end(project, failed, publishing=not by_a_command)
        yield dg.Output(None)

    @dg.job(name=name, executor_def=dg.in_process_executor)
    def job() -> None:
        """Many days at once, on every core."""
        batch.alias(OP)()

    return job


def sharded_batch_job(
    name: str, place: Placement, shards: int, executor: dg.ExecutorDefinition
) -> dg.JobDefinition:
    """Each step hands on the days that have failed so far."""

    def op(own: str, **options: Any) -> Any:
        return dg.op(name=f"{name}_{own}", required_resource_keys={place.resource}, **options)

    def step(own: str, phase: str, share: slice) -> dg.OpDefinition:
        @op(own)
        def work(context: dg.OpExecutionContext, days: list[str], earlier: list[Any]) -> Iterator[object]:
            failed = _merged(earlier)
            left = [day for day in days if day not in failed]
            only = getattr(phases(place.project(context)), phase)
            yield from _audit(context, place, left[share], failed, only, beside=left)
            yield dg.Output(failed)

        return work.alias(own)

    @op("choose", config_schema={"days": _DAYS}, out={"days": dg.Out(), "failed": dg.Out()})
    def choose(context: dg.OpExecutionContext) -> tuple[list[str], dict[str, Failure]]:
        return _chosen(context, place), {}

    @op("end")
    def end(context: dg.OpExecutionContext, earlier: list[Any]) -> None:
        _end(place.project(context), _merged(earlier), publishing=True)

    @dg.job(name=name, executor_def=executor)
    def job() -> None:
        """Many days at once, shared among the workers."""
        days, nothing = choose.alias(OP)()
        failed = [step("asking", "asking", slice(None))(days, [nothing])]
        for phase in ("measuring", "reporting"):
            failed = [
                step(f"{phase}_{k}", phase, slice(k, None, shards))(days, failed) for k in range(shards)
            ]
        end.alias("end")(failed)

    return job


def failed_days(result: dg.JobExecutionResult) -> dict[str, Failure]:
    """Of a sharded run that came to its end."""
    if not result.is_node_failed("end"):
        return {}
    steps = {event.step_key for event in result.get_step_success_events()}
    return _merged([result.output_for_node(step) for step in steps if step and step.startswith("reporting")])


def _merged(failures: list[dict[str, Failure]]) -> dict[str, Failure]:
    return dict(sorted(item for own in failures for item in own.items()))


def _chosen(context: dg.OpExecutionContext, place: Placement) -> list[str]:
    project = place.project(context)
    project.validate()
    days = sorted(set(context.op_config["days"] or [day.name for day in days_undone(project)]))
    context.instance.add_dynamic_partitions(str(place.days.name), days)  # type: ignore[attr-defined]
    return days


def _audit(
    context: dg.OpExecutionContext,
    place: Placement,
    days: list[str],
    failed: dict[str, Failure],
    only: Collection[str] | None = None,
    beside: Sequence[str] = (),
) -> Iterator[object]:
    """Adds to `failed`, and gives the events of each day that it publishes."""
    project = place.project(context)
    project.files_taken_in = project.warehouse_follows = True
    for day, failure in audit_days(project, days, context.run.run_id, only, beside):
        if failure:
            note_failure(project, day, failure)
            failed[day] = failure
        elif only is None or "report" in only:
            yield from _events(Run(project, day), place)


def _end(project: Project, failed: dict[str, Failure], publishing: bool) -> None:
    if publishing:
        publish(project.store)
    if failed:
        raise DaysFailed(failed)


def _events(run: Run, place: Placement) -> Iterator[object]:
    """What the day's own run would have logged."""
    published = run.partition.published()
    for name, own in by_asset(stages_of(run.project)).items():
        main = main_first(name, own)
        key, records = place.key(name), [published[stage.name] for stage in main]
        # With a code version and no inputs' versions, the UI would call the day unsynced.
        tags = {"dagster/data_version": records[0].fingerprint}
        yield dg.AssetMaterialization(
            key, partition=run.day, metadata=materialized(run, main, records), tags=tags
        )
        yield from check_evaluations(key, run, own, records)
