"""Chooses pairs of messages that show a gap: typical of their groups, from one cell, and apart as it says."""

import json
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from whogets.analysis.corpus import Corpus
from whogets.columns import MATERIAL_COLUMNS
from whogets.core.tables import Finding, Gap
from whogets.measures.outcomes import is_outcome
from whogets.measures.tails import whole_of
from whogets.report.naming import voice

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
        values = scores[row.metric][rows].cast(pl.Float64)
        # A shorter message can have a higher rate with no more words to point at.
        is_rate = voice(row).measure.type == "rate"
        counts = pl.Series((values * scores["length"][rows]).to_numpy().round()) if is_rate else values
        return self.pair(row, row.estimate, values, counts, within)

    def candidates(self, row: Gap, within: Mapping[str, str] = {}) -> pl.Series:
        return self._pool(row, within)[0]["row"]

    def pair(
        self, row: Gap, gap: float, values: pl.Series, counts: pl.Series, within: Mapping[str, str] = {}
    ) -> Choice | None:
        """`values` and `counts` are the `candidates`'. A pair differs in both, by half of `gap` or more."""
        pool, matchings = self._pool(row, within)
        value, count = (column.cast(pl.Float64).to_numpy() for column in (values, counts))
        is_own = (pool["group"] == row.group).to_numpy()
        is_other = ~is_own if row.reference in ("rest", None) else (pool["group"] == row.reference).to_numpy()
        own, other = (np.flatnonzero(side & np.isfinite(value)) for side in (is_own, is_other))
        if not len(own) or not len(other):
            return None
        high, low = (own, other) if gap > 0 else (other, own)
        having, shares = high[value[high] > 0], None
        # Where the typical message has none, two typical messages would show nothing.
        if 0 < len(having) <= len(high) / 2 and not (value < 0).any():
            high, shares = having, (float(np.mean(value[own] > 0)), float(np.mean(value[other] > 0)))
        sides = _typical(high, value), _typical(low, value)
        for level, columns in enumerate(matchings):
            if pairs := _best_pairs(*sides, pool[f"cell{level}"].to_numpy(), value, count, abs(gap) / 2):
                ordered = pairs if gap > 0 else [(second, first) for first, second in pairs]
                return Choice(
                    [(pool["row"][first], pool["row"][second]) for first, second in ordered], columns, shares
                )
        return None

    def _pool(self, row: Gap, within: Mapping[str, str]) -> tuple[pl.DataFrame, list[list[str]]]:
        wanted = json.loads(row.stratum or "{}") | dict(within)
        measure = voice(row).measure
        few = is_outcome(whole_of(row.metric)) or measure.own or (measure.of_tone and self._sample.sampled)
        metric = row.metric if few else ""
        if (name := json.dumps([row.axis, wanted, metric])) not in self._pools:
            self._pools[name] = self._draw(row.axis, wanted, metric)
        return self._pools[name]

    def _draw(self, axis: str, wanted: dict[str, str], metric: str) -> tuple[pl.DataFrame, list[list[str]]]:
        """The messages to choose from, with their cell under each matching, the strictest first."""
        labels, settings = self._sample.labels, self._settings
        groups = labels.get_column(axis, default=None)
        if groups is None:
            return pl.DataFrame(schema={"row": pl.UInt32, "group": pl.String}), []
        usable = self._sample.rows["text_id"].is_not_null() & (groups.fill_null("") != "")
        if is_outcome(whole_of(metric)):  # a call may have no text
            usable = groups.fill_null("") != ""
        if metric:  # few messages may have an argument, have been judged, or be in the tone sample
            usable &= self._sample.scores[metric].is_not_null()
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


class _Side(NamedTuple):
    places: np.ndarray  # in the pool
    distances: np.ndarray  # from the side's average


def _typical(places: np.ndarray, value: np.ndarray) -> _Side:
    """Without the extremes, nearest the average first."""
    ordered, cut = np.sort(value[places]), int(_TAIL * (len(places) - 1))
    usual = places[(value[places] >= ordered[cut]) & (value[places] <= ordered[-1 - cut])]
    distances = np.abs(value[usual] - value[usual].mean())
    order = np.argsort(distances, kind="stable")
    return _Side(usual[order], distances[order])


def _turn(*keys: np.ndarray) -> np.ndarray:
    """How many earlier entries have the same keys."""
    order, index = np.lexsort(keys), np.arange(len(keys[0]))
    starts = index == 0
    for key in (key[order] for key in keys):
        starts[1:] |= key[1:] != key[:-1]
    turns = np.empty_like(index)
    turns[order] = index - np.maximum.accumulate(index * starts)
    return turns


def _nearest(side: _Side, cell: np.ndarray, value: np.ndarray) -> _Side:
    """A few of each value, or ties in a count would crowd out every message that differs."""
    kept = np.flatnonzero(_turn(cell[side.places], value[side.places]) < PAIRS)
    kept = kept[_turn(cell[side.places[kept]]) < _NEAREST]
    return _Side(side.places[kept], side.distances[kept])


def _best_pairs(
    high: _Side, low: _Side, cell: np.ndarray, value: np.ndarray, count: np.ndarray, least: float
) -> list[tuple[int, int]]:
    high, low = _nearest(high, cell, value), _nearest(low, cell, value)
    left, right = np.nonzero(cell[high.places, None] == cell[low.places])
    first, second = high.places[left], low.places[right]
    cost = high.distances[left] ** 2 + low.distances[right] ** 2
    fits = (value[first] - value[second] >= least) & (count[first] > count[second])
    pairs: list[tuple[int, int]] = []
    while fits.any() and len(pairs) < PAIRS:
        best = np.where(fits, cost, np.inf).argmin()
        pairs.append((int(first[best]), int(second[best])))
        fits &= (first != first[best]) & (second != second[best])
    return pairs
