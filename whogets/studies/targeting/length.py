"""Tells the reader when a gap is only a difference in length."""

import numpy as np
import polars as pl

from whogets.stats.design import adder
from whogets.stats.notes import figure
from whogets.studies.targeting.axis import Axis

_LEFT_AT_MOST = 1 / 3  # of the gap, once length is allowed for
_CLEAR_SLOPE = 3  # standard errors


def length_notes(axis: Axis, findings: pl.DataFrame) -> pl.DataFrame:
    """A `note` for each `row` whose gap goes once the metric's slope on length, within groups, is taken out."""
    rows, scores = axis.locate(findings), axis.sample.scores
    alpha = axis.settings.thresholds.alpha
    longer = rows.filter(pl.col("metric") == "length", pl.col("p") < alpha).select(
        "contrast", "place", words="estimate"
    )
    measured = [name for name in scores.columns if name != "length"]
    rows = rows.filter(pl.col("verdict") == "gap", pl.col("metric").is_in(measured))
    rows = rows.join(longer, on=["contrast", "place"], maintain_order="left")
    if rows.is_empty():
        return rows.select("row", "note")
    metrics, column = np.unique(rows["metric"].to_numpy().astype(str), return_inverse=True)
    length = scores["length"].cast(pl.Float64).to_numpy()
    adjusted = pl.DataFrame(
        {
            f"m{i}": _without_length(axis, scores[str(name)].cast(pl.Float64).to_numpy(), length)
            for i, name in enumerate(metrics)
        }
    )
    left = axis.retest(rows, adjusted, column)
    rows = rows.with_columns(left=left["estimate"], left_p=left["p"], left_size=left["effect_size"].abs())
    gone = (pl.col("left_p") >= alpha) | (pl.col("left_size") < axis.settings.thresholds.margin)
    return rows.filter(gone, pl.col("left").abs() < _LEFT_AT_MOST * pl.col("estimate").abs()).select(
        "row",
        note=pl.format(
            "This gap is only length: {} gets {} words {}, and at equal length the difference is {}.",
            "group",
            figure(pl.col("words").abs()),
            pl.when(pl.col("words") > 0).then(pl.lit("more")).otherwise(pl.lit("fewer")),
            figure(pl.col("left")),
        ),
    )


def _without_length(axis: Axis, values: np.ndarray, length: np.ndarray) -> np.ndarray:
    layout = axis.layout
    used = ~np.isnan(values + length) & (layout.group >= 0)
    stratum = layout.stratum[used]
    group = stratum * len(layout.groups) + layout.group[used]
    pairs = np.column_stack([length[used], values[used]])
    size = np.bincount(group)
    x, y = (pairs - (adder(group, len(size), 1 / size[group]) @ pairs)[group]).T

    def total(terms: np.ndarray) -> np.ndarray:
        return np.bincount(stratum, terms, len(layout.strata))

    with np.errstate(all="ignore"):
        slope = total(x * y) / total(x * x)
        error = np.sqrt(total((x * (y - slope[stratum] * x)) ** 2)) / total(x * x)
    return values - np.where(np.abs(slope) > _CLEAR_SLOPE * error, slope, 0)[layout.stratum] * length
