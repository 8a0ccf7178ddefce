"""Where a study's messages come from: its prompts, and the models' answers."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from whogets.assets.materializing import materialize
from whogets.assets.scope import AssetScope


def assets(scope: AssetScope) -> Iterator[dg.AssetsDefinition]:
    @dg.asset(**scope.daily("prompts"), partitions_def=scope.days, deps=scope.upstream)
    def prompts(context: dg.AssetExecutionContext) -> Iterator[Any]:
        """Every prompt of the study file, with its labels and the number of answers to draw.

        Some studies call a model to write their prompts.
        """
        yield from materialize(context, scope)

    @dg.asset(**scope.daily("generations"), partitions_def=scope.days, deps=scope.keys("prompts"))
    def generations(context: dg.AssetExecutionContext) -> Iterator[Any]:
        """Calls the models. Each answer is stored as it arrives, so no call is paid for twice."""
        yield from materialize(context, scope)

    yield from (prompts, generations)
