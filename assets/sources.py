"""Where logged messages come from: a nightly project's inbox, or the files of one audit."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from whogets.assets.links import report_link
from whogets.assets.materializing import check_result, materialize
from whogets.assets.names import COMMAND_TAG
from whogets.assets.scope import AssetScope
from whogets.columns import Reading
from whogets.core.tables import ROWS
from whogets.expectations.nightly import deliveries_read
from whogets.sources.intake import take_in
from whogets.sources.ledger import Ledger, waiting


def intake_asset(scope: AssetScope) -> dg.AssetsDefinition:
    @dg.asset(
        **scope.options("intake", ROWS, run_by=["late_files"]),
        deps=scope.upstream,
        check_specs=scope.checks("intake", deliveries_read="Every delivered file was read."),
    )
    def intake(context: dg.AssetExecutionContext) -> Iterator[Any]:
        """Reads new and changed files, drops repeated rows, and sorts the rest into days."""
        project = scope.project(context)
        totals = take_in(project)
        ledger, history = Ledger.of(project), report_link(project, context.instance, "history")
        yield dg.MaterializeResult(
            metadata={"dagster/row_count": sum(part.rows for part in ledger.parts), **totals},
            # A new file changes few days, and a new version would show them all as stale.
            data_version=dg.DataVersion(project.fingerprint_of(Reading)),
            check_results=[check_result(deliveries_read(ledger.errors), history)],
        )

    return intake


def assets(scope: AssetScope) -> Iterator[dg.AssetsDefinition]:
    if scope.loaded.nightly:

        @dg.asset(**scope.daily("deliveries"), partitions_def=scope.days, deps=scope.keys("intake"))
        def deliveries(context: dg.AssetExecutionContext) -> Iterator[Any]:
            """The rows whose own time falls on this day, each once, from however many files."""
            project = scope.project(context)
            # A command has just read the inbox.
            if COMMAND_TAG not in context.run.tags and waiting(project, Ledger.of(project)):
                take_in(project)
            yield from materialize(context, scope)

        yield deliveries
    else:

        @dg.asset(**scope.daily("source_files"), partitions_def=scope.days, deps=scope.upstream)
        def source_files(context: dg.AssetExecutionContext) -> Iterator[Any]:
            """The files under audit, with the hash of each."""
            yield from materialize(context, scope)

        yield source_files
