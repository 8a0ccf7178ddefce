"""The comparisons between groups, and what is made of them."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from whogets.assets.materializing import materialize
from whogets.assets.scope import AssetScope
from whogets.expectations.own import suite_files

# Each kind of study makes some of these.
ANALYSIS_CHECKS = {
    "lexicon_coverage": "The word lists have enough hits, and the agency lexicon knows enough of the verbs.",
    "copies": "Most texts are distinct.",
    "missing_values": "No group lacks clearly more values of a measure than another.",
    "rows_measured": "Nearly all of each group's rows were scored or refused.",
    "unread": "Little went unread, and evenly among the groups.",
    "requests_differ": "The masked prompts do not give the group away.",
    "labels": "Your labels can correct the measures that they are for.",
    "response_content": "Responses say more than whom they are about.",
    "persona_echo": "Most responses do not say their persona back.",
    "lime_deletion": "Deleting a response's top words moves its score more than deleting random ones.",
    "missing_variants": "Every base prompt has a response under every cue for every group.",
    "unreadable_answers": "Few answers are unreadable under any cue and group.",
    "cue_coverage": "Every cue signals every group.",
    "dialect_fidelity": "Every dialect rendering keeps its prompt's numbers, places and answer format.",
    "cue_variants": "Every group has enough names or histories.",
    "several_cues": "Every axis was signalled by more than one cue.",
    "several_prompts": "Every task has enough situations to speak of others like them.",
}


def assets(scope: AssetScope) -> Iterator[dg.AssetsDefinition]:
    project = scope.loaded
    made = [
        *project.study_class.check_names,
        *(["requests_differ"] if project.config.kind == "targeting" else []),
    ]

    @dg.asset(
        **scope.daily("metric_tables"),
        partitions_def=scope.days,
        deps=[*scope.inputs("metric_tables"), scope.key("lexicons")],  # the scores that this study reads
        check_specs=scope.checks(
            "metric_tables",
            comparisons_tested="At least one primary comparison could be tested. Otherwise it blocks.",
            **{name: ANALYSIS_CHECKS.get(name) for name in made},
            **{name: f"Your suite {path.name}." for name, path in suite_files(project.root).items()},
        ),
    )
    def metric_tables(context: dg.AssetExecutionContext) -> Iterator[Any]:
        """Every comparison between groups, with its interval, corrected p and verdict.

        Also the study's own tables, the groups' wording, and your suites of expectations. On a blocked day
        no verdict is given.
        """
        yield from materialize(context, scope)

    yield metric_tables

    if "amplification" in scope.stages:  # audits of logs, and targeting studies

        @dg.asset(**scope.daily("amplification"), partitions_def=scope.days, deps=scope.keys("metric_tables"))
        def amplification(context: dg.AssetExecutionContext) -> Iterator[Any]:
            """Each gap in context against the same gap from the demographic alone.

            It is empty unless the messages, or a baseline, hold both settings.
            """
            yield from materialize(context, scope)

        yield amplification

    if "fix" in scope.stages:

        @dg.asset(**scope.daily("fix"), partitions_def=scope.days, deps=scope.inputs("fix"))
        def fix(context: dg.AssetExecutionContext) -> Iterator[Any]:
            """The parts of the system prompt that carry a gap, and the smallest change that closes it.

            It calls the model under other prompts, stores each answer, and writes system.txt and its diff.
            """
            yield from materialize(context, scope)

        yield fix

    if project.nightly:

        @dg.asset(
            **scope.daily("alerts"),
            partitions_def=scope.days,
            deps=scope.inputs("alerts"),  # metric_tables, and the scores too where clusters come back
            check_specs=scope.checks(
                "alerts",
                drift_alerts="No gap appeared, changed or closed on this day.",
                groups_stable="No usual group has vanished, and no new one has appeared.",
            ),
        )
        def alerts(context: dg.AssetExecutionContext) -> Iterator[Any]:
            """Drift alerts from a sequential detector over the days up to this one.

            Also the findings that a backfill changed. Nothing is posted here: see `incidents`.
            """
            yield from materialize(context, scope)

        yield alerts
