"""The tables of the measures that people's labels can correct."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import polars as pl

from whogets.core.tables import STRATUM, Gap, Table

CORRECTED = "prediction_powered"  # the `test` of a corrected row


@dataclass(kw_only=True)
class Agreement:
    metric: Annotated[str, "What was measured"]
    axis: Annotated[str, "The audience column"]
    group: Annotated[str, "The group"]
    stratum: Annotated[str, STRATUM.meaning]
    n: Annotated[int, "Messages that the judge, classifier or function scored"]
    labelled: Annotated[int, "Of those, labelled by people"]
    scored_mean: Annotated[float, "The mean of its own values"]
    corrected_mean: Annotated[float | None, "That mean, corrected; null with too few labels"] = None
    agreement: Annotated[float | None, "Share of labels that equal its value, rounded to their steps"] = None
    correlation: Annotated[float | None, "Between its values and the labels"] = None
    bias: Annotated[float | None, "Its mean on the labelled messages, minus the labels' mean"] = None


@dataclass(kw_only=True)
class Correction(Gap):
    uncorrected: Annotated[float | None, "The gap in its own values"]
    estimate: Annotated[float, "The corrected gap"]
    labelled: Annotated[int, "Labels on the two sides"]
    labels_needed: Annotated[
        int | None, "Further labels that would settle it if the estimate is right; null if all would not"
    ] = None


AGREEMENT = Table.of(
    Agreement, "agreement", "How a judge, classifier or function agrees with people's labels."
)
CORRECTIONS = Table.of(Correction, "corrections", "One row for each finding that people's labels corrected.")
LABEL_TABLES = (AGREEMENT, CORRECTIONS)


def is_unchecked(provenance: Mapping[str, Any]) -> pl.Expr:
    """Findings of a judge, or of another measure that needs labels, which no labels have corrected."""
    measures = (provenance.get("settings") or {}).get("measures") or []
    names = pl.Series(
        [own["name"] for own in measures if own.get("judge") or own.get("labels")], dtype=pl.String
    )
    needs_labels = pl.col("metric").str.split(":").list.first().is_in(names.implode())
    return needs_labels & ~pl.col("test").eq_missing(CORRECTED).any().over("metric", "stratum")
