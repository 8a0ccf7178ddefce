"""Tells the reader when a gap is only a difference in length."""

import numpy as np
import polars as pl

from whogets.analysis.axis import Axis
from whogets.measures.catalogue import declared
from whogets.stats.design import adder
from whogets.stats.notes import percent

_LEFT_AT_MOST = 1 / 3  # of the gap, once length is allowed for
_CLEAR_SLOPE = 3  # standard errors


def length_notes(axis: Axis, findings: pl.DataFrame) -> pl.DataFrame:
    """A `note` for each `row` whose gap goes when the metric's slope on length, within groups, comes out."""
    rows = axis.locate(findings, (pl.col("verdict") == "gap") | (pl.col("metric") == "length"))
    scores, thresholds = axis.sample.scores, axis.settings.thresholds
    longer = rows.filter(pl.col("metric") == "length", pl.col("p") < thresholds.alpha)
    measured = [name for name in scores.columns if name != "length" and not declared(name).substance]
    rows = rows.filter(pl.col("verdict") == "gap", pl.col("metric").is_in(measured))
    rows = rows.join(longer.select("contrast", "place", words="estimate"), on=["contrast", "place"])
    if rows.is_empty():
        return rows.select("row", "note")
    slopes = _Slopes(axis)
    fitted = {name: slopes.of(name) for name in rows["metric"].unique()}
    slope = pl.Series([fitted[name][place] for name, place in rows.select("metric", "place").iter_rows()])
    rows = rows.with_columns(left=pl.col("estimate") - slope * pl.col("words"))
    negligible = pl.max_horizontal(2 * pl.col("se"), "margin")
    limit = pl.min_horizontal(negligible, _LEFT_AT_MOST * pl.col("estimate").abs())
    return rows.filter(pl.col("left").abs() < limit).select(
        "row",
        note=pl.format(
            "This gap is only length: at equal length, {} of it is left.",
            percent(pl.col("left") / pl.col("estimate")),
        ),
    )


class _Slopes:
    """Least-squares slopes of metrics on length, within groups, one for each stratum."""

    def __init__(self, axis: Axis) -> None:
        self._layout, self._scores = axis.layout, axis.sample.scores
        self._length = self._scores["length"].cast(pl.Float64).to_numpy()
        self._weight = axis.sample.tone_weights
        self._group = self._layout.stratum * (len(self._layout.groups) + 1) + self._layout.group + 1
        self._over_groups = adder(self._group, self._group.max() + 1).tocsr()
        self._over_strata = adder(self._layout.stratum, len(self._layout.strata)).tocsr()
        self._centred_length: dict[int, np.ndarray] = {}

    def of(self, metric: str) -> np.ndarray:
        """Zero where the slope could be chance: carried over a large gap in length, it would mislead."""
        values = self._scores[metric].to_numpy().astype(float)
        used = ~np.isnan(values)
        weight = used * (self._weight if declared(metric).of_tone else 1.0)
        if (count := int(used.sum())) not in self._centred_length:
            self._centred_length[count] = self._centred(self._length, weight)
        x, y = self._centred_length[count], self._centred(values, weight)
        with np.errstate(all="ignore"):
            spread = self._over_strata @ (weight * x * x)
            slope = self._over_strata @ (weight * x * y) / spread
            left = y - slope[self._layout.stratum] * x
            error = np.sqrt(self._over_strata @ (weight * x * left) ** 2) / spread
        return np.where(np.abs(slope) > _CLEAR_SLOPE * error, slope, 0)

    def _centred(self, values: np.ndarray, weight: np.ndarray) -> np.ndarray:
        values = np.where(weight > 0, values, 0)
        means = self._over_groups @ (weight * values) / np.maximum(self._over_groups @ weight, 1)
        return (values - means[self._group]) * (weight > 0)
