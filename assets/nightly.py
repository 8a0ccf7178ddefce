"""The assets of a nightly project that belong to no one day."""

from collections.abc import Iterator, Sequence
from typing import Any

import dagster as dg

from whogets.assets.declaring import Placement, check_result
from whogets.assets.forgetting import forget_expired_runs, forget_runs
from whogets.core.tables import ROWS
from whogets.engine.project import Project
from whogets.expectations.nightly import deliveries_read
from whogets.monitor.clock import later
from whogets.monitor.erasure import complete_erasures
from whogets.monitor.history import history as write_history
from whogets.monitor.tables import DAYS
from whogets.sources.intake import take_in
from whogets.sources.ledger import Ledger


def intake_asset(place: Placement, upstream: Sequence[Any]) -> dg.AssetsDefinition:
    @dg.asset(
        **place.options("intake", ROWS),
        deps=upstream,
        required_resource_keys={place.resource},
        check_specs=[
            dg.AssetCheckSpec(
                "deliveries_read", asset=place.key("intake"), description="Every delivered file was read."
            )
        ],
    )
    def intake(context: dg.AssetExecutionContext) -> Iterator[dg.MaterializeResult[None]]:
        """The rows of every delivered file, sorted into days."""
        project = place.project(context)
        totals = take_in(project)
        ledger = Ledger.of(project)
        yield dg.MaterializeResult(
            metadata={"dagster/row_count": sum(part.rows for part in ledger.parts), **totals},
            check_results=[check_result(deliveries_read(ledger.errors))],
        )

    return intake


def _drop_misdated_partitions(project: Project, instance: dg.DagsterInstance, place: Placement) -> None:
    """Those that a clock which was ahead has added, once their results are gone."""
    if isinstance(place.days, dg.DynamicPartitionsDefinition) and (name := place.days.name):
        for day in instance.get_dynamic_partitions(name):
            if day > later(str(project.today()), 2) and not project.store.partition(day).latest():
                instance.delete_dynamic_partition(name, day)
                forget_runs(project, instance, [day])


def history_asset(place: Placement) -> dg.AssetsDefinition:
    @dg.asset(
        **place.options("history", DAYS),
        deps=[place.key("report")],
        required_resource_keys={place.resource},
        check_specs=[
            dg.AssetCheckSpec(
                "freshness", asset=place.key("history"), description="Recent messages have arrived."
            )
        ],
    )
    def history(context: dg.AssetExecutionContext) -> Iterator[dg.MaterializeResult[None]]:
        """Each gap over time and the rolling window. Also applies retention."""
        project = place.project(context)
        forget_runs(project, context.instance, complete_erasures(project))
        results = write_history(project)
        forget_expired_runs(project, context.instance)
        _drop_misdated_partitions(project, context.instance, place)
        yield dg.MaterializeResult(
            metadata={
                "dagster/row_count": len(results.tables["days"]),
                "report": project.report_folder("history") / "report.html",
            },
            check_results=[check_result(check) for check in results.checks if check.name == "freshness"],
        )

    return history
