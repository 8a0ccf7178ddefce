"""Where logged messages come from: a nightly project's sources, or the files of one audit."""

import json
import re
from collections.abc import Iterator
from typing import Any

import dagster as dg

from whogets.assets.links import report_link
from whogets.assets.materializing import check_result, materialize
from whogets.assets.names import COMMAND_TAG, PULL_TAG
from whogets.assets.scope import AssetScope
from whogets.columns import Reading
from whogets.core.tables import ROWS
from whogets.expectations.nightly import deliveries_read
from whogets.sources.intake import take_in
from whogets.sources.ledger import Ledger, waiting
from whogets.sources.pulling import pull


def _source_key(scope: AssetScope, name: str) -> dg.AssetKey:
    return scope.key("source_" + "_".join(re.findall("[a-z0-9]+", name.lower())))


def source_assets(scope: AssetScope) -> list[dg.AssetSpec]:
    """`intake` pulls them and logs each pull here, so a source that is down fails no run."""
    names = {_source_key(scope, str(source)): source for source in scope.loaded.config.remote_sources}
    return [
        dg.AssetSpec(
            key, group_name=scope.resource, description=f"The logs at `{name}`. `intake` pulls them."
        )
        for key, name in names.items()
    ]


def _pull_sources(context: dg.AssetExecutionContext, scope: AssetScope) -> None:
    project = scope.project(context)
    pulls = pull(project, only=json.loads(context.run.tags.get(PULL_TAG, "null")))
    ledger = Ledger.of(project)
    for name, last in pulls.items():
        key = _source_key(scope, name)
        if last.error:
            context.log_event(dg.AssetObservation(key, metadata={"error": last.error}))
            continue
        counts = {"dagster/row_count": ledger.rows_of(name), "new rows": last.new_rows}
        context.log_event(
            dg.AssetMaterialization(
                key, metadata={"last pull": dg.MetadataValue.timestamp(last.tried), **counts}
            )
        )


def intake_asset(scope: AssetScope) -> dg.AssetsDefinition:
    @dg.asset(
        **scope.options("intake", ROWS, run_by=["late_files"]),
        deps=[*scope.upstream, *source_assets(scope)],
        check_specs=scope.checks("intake", deliveries_read="Every delivered file was read."),
    )
    def intake(context: dg.AssetExecutionContext) -> Iterator[Any]:
        """Pulls the sources, reads new and changed files, drops repeats, and sorts the rest into days."""
        project = scope.project(context)
        _pull_sources(context, scope)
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
