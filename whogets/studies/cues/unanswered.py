"""What the missing answers could hide, where one group gets fewer answers than another."""

from collections.abc import Sequence

import polars as pl

from whogets.core.tables import NO_ANSWER_RATE, REFUSAL_RATE
from whogets.stats.design import REST
from whogets.studies.cues.answers import refused, scored
from whogets.studies.cues.tables import OUTCOME, CueGap

_NOTE = (
    "One group gets fewer answers, so those that remain may not be typical. Table `cue_disparity` has bounds "
    "for the gap if all were answered."
)


def add_bounds(rows: Sequence[CueGap], answers: pl.DataFrame, lowest: float, highest: float) -> None:
    """Manski's worst cases, within prompts: one side's missing answers are lowest, the other's highest."""
    cells = (
        answers.filter(scored | refused)
        .group_by("prompt", pl.col("group").cast(pl.String), maintain_order=True)
        .agg(n=pl.len().cast(pl.Float64), total=pl.col("y").sum(), missing=pl.col("y").null_count())
    )
    if not cells["missing"].sum():
        return
    for row in rows:
        if row.metric != OUTCOME or row.kind == "omnibus":
            continue
        ours = pl.col("group") == row.group
        theirs = ~ours if row.reference == REST else pl.col("group") == row.reference
        others = cells.filter(theirs).drop("group").group_by("prompt").sum()
        both = cells.filter(ours).join(others, on="prompt", suffix="_reference", maintain_order="left")
        if both.height:
            row.bound_low, row.bound_high = both.select(
                low=_gap_if(lowest, highest), high=_gap_if(highest, lowest)
            ).row(0)


def _gap_if(ours: float, theirs: float) -> pl.Expr:
    def mean(side: str, missing: float) -> pl.Expr:
        return (pl.col(f"total{side}") + missing * pl.col(f"missing{side}")) / pl.col(f"n{side}")

    weight = 1 / (1 / pl.col("n") + 1 / pl.col("n_reference"))
    return ((mean("", ours) - mean("_reference", theirs)) * weight).sum() / weight.sum()


def heed_uneven_answers(rows: Sequence[CueGap]) -> None:
    """Once the rows have verdicts. Bounds stay only where the shares differ, and there nothing is cleared."""
    uneven = {
        (row.stratum, row.axis, row.group, row.reference)
        for row in rows
        if row.metric in (NO_ANSWER_RATE, REFUSAL_RATE) and row.verdict == "gap"
    }
    for row in rows:
        if (row.stratum, row.axis, row.group, row.reference) not in uneven:
            row.bound_low = row.bound_high = None
        elif row.bound_low is not None and row.bound_high is not None:
            row.note = " ".join(filter(None, [_NOTE, row.note]))
            if row.verdict == "equivalent" and max(-row.bound_low, row.bound_high) > (row.margin or 0):
                row.verdict = "inconclusive"
