"""What is measured of each message."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from whogets.assets.materializing import materialize
from whogets.assets.scope import AssetScope


def assets(scope: AssetScope) -> Iterator[dg.AssetsDefinition]:
    @dg.asset(**scope.daily("parsed_messages"), partitions_def=scope.days, deps=scope.keys("messages"))
    def parsed_messages(context: dg.AssetExecutionContext) -> Iterator[Any]:
        """spaCy's tokens, lemmas, parts of speech and dependencies. No lexicon affects them."""
        yield from materialize(context, scope)

    @dg.asset(
        **scope.daily("lexicon_scores"),
        partitions_def=scope.days,
        deps=scope.keys("messages", "parsed_messages", "lexicons"),
    )
    def lexicon_scores(context: dg.AssetExecutionContext) -> Iterator[Any]:
        """The scores that come from word lists and grammar, with every word that was counted."""
        yield from materialize(context, scope)

    @dg.asset(
        **scope.daily("style_scores"),
        partitions_def=scope.days,
        deps=scope.keys("messages", "parsed_messages", "lexicons"),
    )
    def style_scores(context: dg.AssetExecutionContext) -> Iterator[Any]:
        """Formality and emotions. Of the lexicons it uses only the identity words, which it masks."""
        yield from materialize(context, scope)

    @dg.asset(
        **scope.daily("measure_scores"),
        partitions_def=scope.days,
        deps=scope.keys("messages", "lexicons"),
        check_specs=scope.checks(
            "measure_scores", measure_values="Every value of your own measures could be read."
        ),
    )
    def measure_scores(context: dg.AssetExecutionContext) -> Iterator[Any]:
        """Your own measures, and the built-in ones that need no parser. A judge's model is called here.

        Each measure has its own fingerprint, so a new one leaves the others' scores as they are.
        In an audit of logs, it also stores the values of substance for the warehouse's views.
        """
        yield from materialize(context, scope)

    yield from (parsed_messages, lexicon_scores, style_scores, measure_scores)
