"""Who is refused: by persona, and by the target of the request."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from whogets.settings import Thresholds
from whogets.stats.engine import Design, compare
from whogets.studies.personas.conditions import NONE, Conditions
from whogets.studies.personas.stimuli import AssociationTest
from whogets.studies.personas.tables import TABLE_OF, Refusals
from whogets.tables import FINDINGS, SCORED_STATUSES

_DECLINED = ("refusal", "filtered")
_FEW_TEXTS = 1.5  # distinct responses to a prompt, below which a model is mostly repeating itself


def _answered(responses: pl.DataFrame, tests: Sequence[AssociationTest]) -> pl.DataFrame:
    """A call that failed is neither an answer nor a refusal."""
    labels = pl.DataFrame(
        [(test.name, side, test.label(side)) for test in tests for side in "xy"],
        ["test", "side", "group"],
        orient="row",
    )
    answered = responses.filter(pl.col("status").is_in([*SCORED_STATUSES, *_DECLINED]))
    return answered.join(labels, on=["test", "side"], maintain_order="left").with_columns(
        refusal_rate=pl.col("status").is_in(_DECLINED).cast(pl.Float64)
    )


def refusal_table(responses: pl.DataFrame, tests: Sequence[AssociationTest]) -> pl.DataFrame:
    cells = _answered(responses, tests).group_by(
        "model", "persona", "test", "side", "group", maintain_order=True
    )
    rate = pl.col("refusal_rate")
    return TABLE_OF[Refusals].conform(
        cells.agg(n=pl.len(), refused=rate.sum(), rate=rate.mean()).rename({"group": "target"})
    )


def refusal_findings(
    responses: pl.DataFrame, tests: Sequence[AssociationTest], conditions: Conditions, thresholds: Thresholds
) -> pl.DataFrame:
    """Each persona against none, and in each test Y against X: over all personas, then under each."""
    asked = _answered(responses, tests).filter(pl.col("persona").is_in([NONE, *conditions.personas]))
    # Copies of one prompt's refusal are one observation.
    asked = asked.with_columns(call=pl.concat_str("persona", "test", "wording", "target", separator="\n"))
    frames = [FINDINGS.empty()]
    for _, rows in asked.group_by("model", maintain_order=True):
        calls = rows["call"].n_unique()
        cluster = "call" if rows.n_unique(["call", "text_id"]) < _FEW_TEXTS * calls <= len(rows) else None
        by_persona = Design("persona", NONE, ["model"], ["test", "side", "wording"], cluster, further=False)
        frames.append(compare(rows, rows.select("refusal_rate"), by_persona, thresholds))
        for test in tests:
            own = rows.filter(test=test.name).with_columns(target="group")
            values = own.select("refusal_rate")
            by_target = Design("target", test.label("x"), ["model", "test"], ["persona", "wording"], cluster)
            frames.append(compare(own, values, by_target, thresholds))
            if own["refusal_rate"].sum():
                each = replace(by_target, strata=["model", "test", "persona"], match=["wording"])
                frames.append(
                    compare(own, values, each, thresholds).with_columns(family=pl.lit("exploratory"))
                )
    return pl.concat(frames)
