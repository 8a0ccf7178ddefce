"""The messages, from whichever source, and the checks on the sample."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from whogets.assets.materializing import materialize
from whogets.assets.scope import AssetScope


def assets(scope: AssetScope) -> Iterator[dg.AssetsDefinition]:
    has_pulls = scope.loaded.nightly and scope.loaded.config.remote_sources
    pulled = {"sources_pulled": "No source was down. Otherwise the day is incomplete."} if has_pulls else {}

    @dg.asset(
        **scope.daily("messages"),
        partitions_def=scope.days,
        deps=scope.inputs("messages"),  # deliveries, source_files or generations
        check_specs=scope.checks(
            "messages",
            sample_size="Each group has enough scored messages. With nothing to compare, it blocks.",
            bad_rows="Few rows were unreadable.",
            exclusion_rates="The groups lose like shares of their messages.",
            plain_text="The scored texts look like prose, and no one text makes up much of a group.",
            material_mix="The groups got a like mix of templates and topics, unless matched on them.",
            **pulled,
        ),
    )
    def messages(context: dg.AssetExecutionContext) -> Iterator[Any]:
        """Every row, cleaned down to what the reader got, with one status. Also each group's size."""
        yield from materialize(context, scope)

    yield messages
