"""Every private name of Dagster's that whogets needs. Check these when the allowed versions change."""

import time
from collections.abc import Collection
from typing import Any

import dagster as dg
from dagster._core.definitions.asset_checks.asset_check_evaluation import (
    AssetCheckEvaluationTargetMaterializationData,
)
from dagster._core.execution.retries import RetryMode
from dagster._core.storage.event_log import SqlEventLogStorage
from dagster._core.storage.event_log.schema import AssetCheckExecutionsTable
from dagster._core.storage.noop_compute_log_manager import NoOpComputeLogManager
from dagster._utils.schedules import get_latest_completed_cron_tick, is_valid_cron_string

__all__ = [
    "NoOpComputeLogManager",
    "RetryMode",
    "get_latest_completed_cron_tick",
    "is_valid_cron_string",
]

_END_OF_TIME = 2.5e11


def check_target(materialization: dg.EventLogRecord) -> AssetCheckEvaluationTargetMaterializationData:
    """What a check was run on. Without it, an evaluation gives its partition no status."""
    return AssetCheckEvaluationTargetMaterializationData(
        storage_id=materialization.storage_id,
        run_id=materialization.run_id,
        timestamp=materialization.timestamp,
    )


def delete_check_results(instance: dg.DagsterInstance, run_ids: Collection[str]) -> None:
    """`delete_run` keeps a run's check results."""
    if isinstance(events := instance.event_log_storage, SqlEventLogStorage):
        with events.index_connection() as connection:
            for run_id in run_ids:
                connection.execute(
                    AssetCheckExecutionsTable.delete().where(AssetCheckExecutionsTable.c.run_id == run_id)
                )


def rewind_ticks(instance: dg.DagsterInstance) -> None:
    """After a clock that was ahead, the schedule and the sensors would wait for that date to come again."""
    soon = time.time() + 3600
    for state in instance.all_instigator_state():
        data = state.instigator_data
        ahead = {
            name: time.time()
            for name, value in (data._asdict() if data else {}).items()
            if name.endswith("timestamp") and value and value > soon
        }
        if data and ahead:
            instance.purge_ticks(state.instigator_origin_id, state.selector_id, _END_OF_TIME)
            instance.update_instigator_state(state.with_data(data._replace(**ahead)))  # type: ignore[arg-type]


def celery_internals() -> tuple[Any, Any, Any]:
    """The loop, the executor and the sender of dagster-celery, which is an extra."""
    from dagster_celery.core_execution_loop import core_celery_execution_loop
    from dagster_celery.executor import CeleryExecutor, _submit_task

    return core_celery_execution_loop, CeleryExecutor, _submit_task
