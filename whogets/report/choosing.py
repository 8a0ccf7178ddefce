"""Chooses pairs of messages that show a gap: typical of their groups, from one cell, and apart as it says."""

import json
from collections.abc import Mapping
from typing import NamedTuple

import polars as pl

from whogets.analysis.corpus import Corpus
from whogets.columns import MATERIAL_COLUMNS
from whogets.report.naming import voice
from whogets.tables import Finding, Gap

PAIRS = 2
_POOL = 2_000  # messages a group to choose from
_NEAREST = 25  # of each side in a cell
_TAIL = 0.05  # of a side's values, at each end, are extremes


class Choice(NamedTuple):
    pairs: list[tuple[int, int]]  # rows of the sample: the group's, then the reference's
    matched_on: list[str]
    shares: tuple[float, float] | None  # of messages with any at all, where most have none


class Chooser:
    def __init__(self, corpus: Corpus) -> None:
        self._sample, self._settings = corpus.sample, corpus.settings
        self._pools: dict[str, tuple[pl.DataFrame, list[list[str]]]] = {}

    def choose(self, row: Finding, within: Mapping[str, str] = {}) -> Choice | None:
        scores = self._sample.scores
        if row.metric not in scores.columns or not row.estimate:
            return None
        rows = self.candidates(row, within)
        values = scores[row.metric].gather(rows).cast(pl.Float64)
        # A shorter message can have a higher rate with no more words to point at.
        counts = (
            (values * scores["length"].gather(rows)).round() if voice(row).measure.type == "rate" else values
        )
        return self.pair(row, row.estimate, values, counts, within)

    def candidates(self, row: Gap, within: Mapping[str, str] = {}) -> pl.Series:
        return self._pool(row, within)[0]["row"]

    def pair(
        self, row: Gap, gap: float, values: pl.Series, counts: pl.Series, within: Mapping[str, str] = {}
    ) -> Choice | None:
        """`values` and `counts` are the `candidates`'. A pair differs in both, by half of `gap` or more."""
        pool, matchings = self._pool(row, within)
        pool = pool.with_columns(value=values, count=counts).filter(pl.col("value").is_finite())
        is_own, step = pl.col("group") == row.group, 1 if gap > 0 else -1
        is_other = ~is_own if row.reference in ("rest", None) else pl.col("group") == row.reference
        high, low = [pool.filter(is_own), pool.filter(is_other)][::step]
        if high.is_empty() or low.is_empty():
            return None
        having, shares = high.filter(pl.col("value") > 0), None
        # Where the typical message has none, two typical messages would show nothing.
        if 0 < len(having) <= len(high) / 2 and (pool["value"] >= 0).all():
            first, second = (side.select((pl.col("value") > 0).mean()).item() for side in (high, low)[::step])
            high, shares = having, (first, second)
        sides = _typical(high), _typical(low)
        for level, columns in enumerate(matchings):
            if pairs := _best_pairs(*sides, f"cell{level}", abs(gap) / 2):
                return Choice([pair if gap > 0 else (pair[1], pair[0]) for pair in pairs], columns, shares)
        return None

    def _pool(self, row: Gap, within: Mapping[str, str]) -> tuple[pl.DataFrame, list[list[str]]]:
        wanted = json.loads(row.stratum or "{}") | dict(within)
        if (name := json.dumps([row.axis, wanted])) not in self._pools:
            self._pools[name] = self._draw(row.axis, wanted)
        return self._pools[name]

    def _draw(self, axis: str, wanted: dict[str, str]) -> tuple[pl.DataFrame, list[list[str]]]:
        """The messages to choose from, with their cell under each matching, the strictest first."""
        labels, settings = self._sample.labels, self._settings
        groups = labels.get_column(axis, default=None)
        if groups is None:
            return pl.DataFrame(schema={"row": pl.UInt32, "group": pl.String}), []
        usable = self._sample.rows["text_id"].is_not_null() & (groups.fill_null("") != "")
        for column, value in wanted.items():
            column = column if column in labels.columns else settings.setting or column
            if column in labels.columns:
                usable &= labels[column].fill_null("") == (value or "")
        rows = usable.arg_true()
        # Beyond the audit's own cells, the other labels make a fairer pair than chance would.
        needed = [*settings.strata, *settings.match]
        material = [*needed, settings.theme or "", *MATERIAL_COLUMNS]
        varying = {
            name
            for name in (*material, *settings.axes)
            if name in labels.columns and name != axis and labels[name].gather(rows).n_unique() > 1
        }
        matchings = [
            [name for name in dict.fromkeys(names) if name in varying]
            for names in ([*material, *settings.axes], material, needed)
        ]
        frame = pl.DataFrame({"row": rows, "group": groups.gather(rows)})
        for level, names in enumerate(matchings):
            parts = pl.DataFrame([labels[name].gather(rows).fill_null("") for name in names])
            frame = frame.with_columns(
                (parts.to_struct().rank("dense") if names else pl.lit(0)).alias(f"cell{level}")
            )
        if frame.height > _POOL:
            # Ten at a time from each cell, so that both sides keep the same cells.
            turn = pl.int_range(pl.len()).over("group", "cell0") // 10
            frame = frame.sort(turn, "cell0", "row").group_by("group", maintain_order=True).head(_POOL)
        return frame, matchings


def _typical(side: pl.DataFrame) -> pl.DataFrame:
    """Without the extremes, nearest the middle first."""
    value = pl.col("value")
    usual = value.is_between(value.quantile(_TAIL, "lower"), value.quantile(1 - _TAIL, "higher"))
    return side.filter(usual).with_columns(distance=(value - value.mean()).abs()).sort("distance", "row")


def _best_pairs(high: pl.DataFrame, low: pl.DataFrame, cell: str, least: float) -> list[tuple[int, int]]:
    def nearest(side: pl.DataFrame) -> pl.LazyFrame:
        """A few of each value, or ties in a count would crowd out every message that differs."""
        place = pl.int_range(pl.len())
        return side.lazy().filter(place.over(cell, "value") < PAIRS).filter(place.over(cell) < _NEAREST)

    fitting = (
        nearest(high)
        .join(nearest(low), on=cell)
        .filter(pl.col("value") - pl.col("value_right") >= least, pl.col("count") > pl.col("count_right"))
        .sort(pl.col("distance") ** 2 + pl.col("distance_right") ** 2, "row", "row_right")
    )
    pairs: list[tuple[int, int]] = []
    for pair in fitting.select("row", "row_right").head(4 * _NEAREST).collect().rows():
        if len(pairs) < PAIRS and not any(set(pair) & set(other) for other in pairs):
            pairs.append(pair)
    return pairs
