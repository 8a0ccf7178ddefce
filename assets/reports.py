"""What people read of a day: its report."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from whogets.assets.materializing import materialize
from whogets.assets.scope import AssetScope


def assets(scope: AssetScope) -> Iterator[dg.AssetsDefinition]:
    @dg.asset(
        **scope.daily("report"),
        partitions_def=scope.days,
        deps=[*scope.inputs("report"), scope.key("lexicons")],  # the findings, and the scores for examples
    )
    def report(context: dg.AssetExecutionContext) -> Iterator[Any]:
        """Writes report.html, report.md and results.json, and publishes the day to warehouse.duckdb."""
        yield from materialize(context, scope)

    yield report
