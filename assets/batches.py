"""One run for many days. A run of its own costs a small day as much as measuring it does."""

from collections.abc import Iterator, Sequence
from typing import Any

import dagster as dg

from whogets.assets.declaring import (
    Placement,
    by_asset,
    check_result,
    code_version,
    declared_checks,
    main_first,
    materialized,
)
from whogets.errors import WhogetsError
from whogets.nightly.batches import audit_days
from whogets.nightly.concerns import Failure
from whogets.nightly.outcome import days_undone, note_failure
from whogets.nightly.stages import stages_of
from whogets.report.naming import listing
from whogets.stages.project import Run
from whogets.stages.runner import Stages
from whogets.store.warehouse import publish

OP = "days"


class DaysFailed(WhogetsError):
    """The other days are done."""

    def __init__(self, failures: dict[str, Failure]) -> None:
        days = list(failures)
        super().__init__(f"{failures[days[-1]].reason} (on {listing(days, 5)})")
        self.failures = failures


def batch_config(days: Sequence[str]) -> dict[str, Any]:
    return {"ops": {OP: {"config": {"days": list(days)}}}}


def batch_job(name: str, place: Placement, partitions: str) -> dg.JobDefinition:
    days = dg.Field([str], default_value=[], description="Default: every day that is new, changed or stale.")

    @dg.op(name=f"{name}_op", config_schema={"days": days}, required_resource_keys={place.resource})
    def batch(context: dg.OpExecutionContext) -> Iterator[object]:
        project, failed = place.project(context), {}
        project.validate()
        names = context.op_config["days"] or [day.name for day in days_undone(project)]
        context.instance.add_dynamic_partitions(partitions, names)
        by_a_command, stages = project.warehouse_follows, stages_of(project)
        project.files_taken_in = project.warehouse_follows = True
        for day, failure in audit_days(project, sorted(set(names)), context.run.run_id):
            if failure:
                note_failure(project, day, failure)
                failed[day] = failure
            else:
                yield from _events(Run(project, day), stages, place)
        if not by_a_command:
            publish(project.store)
        if failed:
            raise DaysFailed(failed)
        yield dg.Output(None)

    @dg.job(name=name, executor_def=dg.in_process_executor)
    def job() -> None:
        """Many days at once, on every core."""
        batch.alias(OP)()

    return job


def _events(run: Run, stages: Stages, place: Placement) -> Iterator[object]:
    """What the day's own run would have logged."""
    published = run.partition.published()
    for name, own in by_asset(stages).items():
        main = main_first(name, own)
        key, records = place.key(name), [published[stage.name] for stage in main]
        tags = {"dagster/data_version": records[0].fingerprint, "dagster/code_version": code_version(own)}
        yield dg.AssetMaterialization(
            key, partition=run.day, metadata=materialized(run, main, records), tags=tags
        )
        for check in map(check_result, declared_checks(run, own, records)):
            yield dg.AssetCheckEvaluation(
                key,
                str(check.check_name),
                check.passed,
                check.metadata,
                severity=check.severity,
                partition=run.day,
            )
