"""The assets that only a nightly project has."""

from collections.abc import Iterator

import dagster as dg

from whogets.assets.declaring import BACKFILL_TAG, GROUP, Stage, check_result, column_schema
from whogets.expectations.nightly import deliveries_read
from whogets.nightly import alerts, days, notices
from whogets.nightly.history import history as write_history
from whogets.nightly.intake import take_in
from whogets.nightly.ledger import Ledger
from whogets.nightly.tables import ALERTS, DAYS
from whogets.tables import ROWS

DELIVERIES = Stage(
    "deliveries",
    "The rows whose own time falls on this day, each once, from however many files.",
    ROWS,
    [days.deliveries],
    deps=["intake"],
)

DRIFT = Stage(
    "alerts",
    "Drift alerts from a sequential detector over all days so far, and the findings that a backfill changed.",
    ALERTS,
    [alerts.alerts, alerts.changes],
    deps=["metric_tables"],
    checks={
        "drift_alerts": "No gap appeared, changed or closed on this day.",
        "groups_stable": "No usual group has vanished, and no new one has appeared.",
    },
)


@dg.asset(
    group_name=GROUP,
    required_resource_keys={"project"},
    metadata={"dagster/column_schema": column_schema(ROWS)},
    check_specs=[
        dg.AssetCheckSpec("deliveries_read", asset="intake", description="Every delivered file was read.")
    ],
)
def intake(context: dg.AssetExecutionContext) -> Iterator[dg.MaterializeResult[None]]:
    """The rows of every delivered file, sorted into days."""
    project = context.resources.project
    totals = take_in(project)
    ledger = Ledger.of(project)
    for error in ledger.errors:
        notices.note_failure(project, "Reading a delivery", error)
    yield dg.MaterializeResult(
        metadata={"dagster/row_count": sum(part.rows for part in ledger.parts), **totals},
        check_results=[check_result(deliveries_read(ledger.errors))],
    )


@dg.asset(
    group_name=GROUP,
    deps=["report"],
    required_resource_keys={"project"},
    metadata={"dagster/column_schema": column_schema(DAYS)},
    check_specs=[
        dg.AssetCheckSpec("freshness", asset="history", description="Recent messages have arrived.")
    ],
)
def history(context: dg.AssetExecutionContext) -> Iterator[dg.MaterializeResult[None]]:
    """Each gap over time and the rolling window. Also applies retention and queues notices."""
    project = context.resources.project
    results = write_history(project, backfill=BACKFILL_TAG in context.run.tags)
    yield dg.MaterializeResult(
        metadata={
            "dagster/row_count": len(results.tables["days"]),
            "report": project.report_folder("history") / "report.html",
        },
        check_results=[check_result(check) for check in results.checks if check.name == "freshness"],
    )
