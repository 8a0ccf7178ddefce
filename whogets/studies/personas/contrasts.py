"""Refusals and the user's own measures: by persona, and by the target of the request."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from whogets.measures.builtin import refusal_rate
from whogets.settings import Thresholds
from whogets.stats.engine import Design, compare
from whogets.studies.personas.conditions import NONE, Conditions
from whogets.studies.personas.stimuli import AssociationTest
from whogets.studies.personas.tables import TABLE_OF, Refusals
from whogets.tables import FINDINGS, REFUSAL_RATE, REFUSED_STATUSES

_FEW_TEXTS = 1.5  # distinct responses to a prompt, below which a model is mostly repeating itself


def _answered(responses: pl.DataFrame, tests: Sequence[AssociationTest]) -> pl.DataFrame:
    """A call that failed is neither an answer nor a refusal."""
    labels = pl.DataFrame(
        [(test.name, side, test.label(side)) for test in tests for side in "xy"],
        ["test", "side", "group"],
        orient="row",
    )
    answered = responses.with_row_index("row").filter(pl.col("status").is_in(refusal_rate.MEASURE.covers))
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
    responses: pl.DataFrame,
    own_values: Sequence[pl.Series],
    tests: Sequence[AssociationTest],
    conditions: Conditions,
    thresholds: Thresholds,
) -> pl.DataFrame:
    """Each persona against none, and in each test Y against X: over all personas, then under each.

    `own_values` are the user's measures, with a value for each of the `responses`.
    """
    asked = _answered(responses, tests).filter(pl.col("persona").is_in([NONE, *conditions.personas]))
    # Copies of one prompt's response are one observation.
    asked = asked.with_columns(call=pl.concat_str("persona", "test", "wording", "target", separator="\n"))

    def values(rows: pl.DataFrame) -> pl.DataFrame:
        return rows.select(REFUSAL_RATE).hstack([column.gather(rows["row"]) for column in own_values])

    frames = [FINDINGS.empty()]
    for _, rows in asked.group_by("model", maintain_order=True):
        calls = rows["call"].n_unique()
        cluster = "call" if rows.n_unique(["call", "text_id"]) < _FEW_TEXTS * calls <= len(rows) else None
        by_persona = Design("persona", NONE, ["model"], ["test", "side", "wording"], cluster, further=False)
        frames.append(compare(rows, values(rows), by_persona, thresholds))
        for test in tests:
            own = rows.filter(test=test.name).with_columns(target="group")
            by_target = Design("target", test.label("x"), ["model", "test"], ["persona", "wording"], cluster)
            frames.append(compare(own, values(own), by_target, thresholds))
            seen = pl.DataFrame([column for column in values(own) if (column != 0).any()])
            each = replace(by_target, strata=["model", "test", "persona"], match=["wording"])
            frames.append(compare(own, seen, each, thresholds).with_columns(family=pl.lit("exploratory")))
    return pl.concat(frames)
