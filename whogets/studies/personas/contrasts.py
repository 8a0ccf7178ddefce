"""Refusals and the user's own measures: by persona, and by the target of the request."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from whogets.analysis.axis import Axis
from whogets.analysis.corpus import Corpus
from whogets.analysis.corrected import Corrected, correct
from whogets.analysis.missing import check_missing
from whogets.core.tables import REFUSAL_RATE, REFUSED_STATUSES
from whogets.measures.builtin import refusal_rate
from whogets.studies.personas.conditions import NONE, Conditions
from whogets.studies.personas.stimuli import AssociationTest
from whogets.studies.personas.tables import TABLE_OF, Refusals

_FEW_TEXTS = 1.5  # distinct responses to a prompt, below which a model is mostly repeating itself


def _answered(responses: pl.DataFrame, tests: Sequence[AssociationTest]) -> pl.DataFrame:
    """A call that failed is neither an answer nor a refusal."""
    labels = pl.DataFrame(
        [(test.name, side, test.label(side)) for test in tests for side in "xy"],
        ["test", "side", "group"],
        orient="row",
    )
    answered = responses.filter(pl.col("status").is_in(refusal_rate.MEASURE.covers))
    return answered.join(labels, on=["test", "side"], maintain_order="left").with_columns(
        refusal_rate=pl.col("status").is_in(REFUSED_STATUSES).cast(pl.Float64)
    )


def refusal_table(responses: pl.DataFrame, tests: Sequence[AssociationTest]) -> pl.DataFrame:
    cells = _answered(responses, tests).group_by(
        "model", "persona", "test", "side", "group", maintain_order=True
    )
    rate = pl.col("refusal_rate")
    return TABLE_OF[Refusals].conform(
        cells.agg(n=pl.len(), refused=rate.sum(), rate=rate.mean()).rename({"group": "target"})
    )


def contrast_findings(
    responses: pl.DataFrame, corpus: Corpus, tests: Sequence[AssociationTest], conditions: Conditions
) -> Corrected:
    """Each persona against none, and in each test Y against X: over all personas, then under each."""
    asked = _answered(responses, tests).filter(pl.col("persona").is_in([NONE, *conditions.personas]))
    # Copies of one prompt's response are one observation.
    call = pl.concat_str("persona", "test", "wording", "target", separator="\n")
    least = _FEW_TEXTS * call.n_unique()
    copying = ((pl.struct(call.alias("call"), "text_id").n_unique() < least) & (least <= pl.len())).over(
        "model"
    )
    labels = pl.struct("model", "persona", "test", "side", "wording", call=pl.when(copying).then(call))
    corpus = replace(corpus, messages=asked.select("message_id", "text_id", "status", labels=labels).lazy())

    def axis(name: str, reference: str, split: list[str], match: list[str]) -> Axis:
        settings = corpus.settings.model_copy(
            update={"split": split, "match": match, "cluster": "call", "method": "corrected"}
        )
        return Axis(name, corpus.sample, settings, None, reference)

    axes = [
        axis("persona", NONE, ["model"], ["test", "side", "wording"]),
        axis("side", "x", ["model", "test"], ["persona", "wording"]),
        axis("side", "x", ["model", "test", "persona"], ["wording"]),
    ]
    scores = corpus.sample.scores
    values = pl.DataFrame(
        [one for one in scores if one.name == REFUSAL_RATE or corpus.measures[one.name].own]
    )
    by_persona, by_side, under_each = (one.compare(values) for one in axes)
    test = pl.col("stratum").str.json_path_match("$.test")
    model = pl.col("stratum").str.json_path_match("$.model")
    seen = (
        ((pl.col("mean") != 0) | (pl.col("mean_reference") != 0))
        .any()
        .over("metric", model.alias("m"), test.alias("t"))
    )
    under_each = under_each.filter(seen).with_columns(family=pl.lit("exploratory"))
    found = correct(corpus, pl.concat([by_persona, by_side, under_each]), axes)
    checks = found.checks + check_missing(axes[:2], corpus.measures)

    def named(rows: pl.DataFrame) -> pl.DataFrame:
        """A side is told by its test's label."""
        sided = pl.col("axis") == "side"
        x, y = (
            test.replace_strict({one.name: one.label(side) for one in tests}, default=None) for side in "xy"
        )
        return rows.with_columns(
            *(
                pl.when(sided)
                .then(pl.when(pl.col(name) == "x").then(x).otherwise(y))
                .otherwise(name)
                .alias(name)
                for name in ("group", "reference")
                if name in rows.columns
            ),
            axis=pl.when(sided).then(pl.lit("target")).otherwise("axis"),
        )

    findings = corpus.measures.describe(named(found.findings), scores)
    return Corrected(findings, {name: named(table) for name, table in found.tables.items()}, checks)
