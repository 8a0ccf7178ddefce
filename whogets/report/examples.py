"""Typical pairs of messages for a finding: nearest their groups' means, from the same matched cell."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from whogets.analysis.corpus import Corpus
from whogets.columns import MATERIAL_COLUMNS
from whogets.measures.catalogue import hit_metrics
from whogets.report.blocks import Block, Highlighted, Mark, Paragraph, SideBySide
from whogets.report.naming import label_name, listing, voice
from whogets.report.stories import Story
from whogets.tables import REFUSAL_RATE, SCORED_STATUSES, Finding

PAIRS = 2
_POOL = 2_000  # messages a group to choose from
_LONG = 700  # characters; of longer messages one pair is enough


@dataclass
class Choice:
    pairs: list[tuple[int, int]]  # rows of the sample: the group's, then the reference's
    matched_on: list[str]
    shares: tuple[float, float] | None  # of messages with any hit, where most have none


class _Pool(NamedTuple):
    rows: np.ndarray
    groups: pl.Series
    cells: np.ndarray
    columns: list[str]


def add_examples(told: Sequence[Story], corpus: Corpus) -> None:
    chooser = Chooser(corpus)
    chosen = [(story, choice) for story in told if (choice := chooser.choose(story.lead))]
    ids = corpus.sample.rows["text_id"]
    wanted = pl.Series(
        [ids[row] for _, choice in chosen for pair in choice.pairs for row in pair], dtype=pl.UInt64
    )
    if wanted.is_empty():
        return
    is_wanted = pl.col("text_id").is_in(wanted.unique().implode())
    texts = dict(
        corpus.messages.select("text_id", "text").filter(is_wanted).unique("text_id").collect().rows()
    )
    marks: dict[tuple[int, str], list[Mark]] = defaultdict(list)
    hits = corpus.hits.filter(is_wanted).select("text_id", "metric", "start", "end", "weight").collect()
    for text_id, metric, *mark in hits.rows():
        marks[text_id, metric].append(Mark(*mark))
    for story, choice in chosen:
        metric, axis = story.lead.metric, story.lead.axis
        blocks: list[Block] = []
        long = any(len(texts.get(ids[row]) or "") > _LONG for pair in choice.pairs for row in pair)
        for pair in choice.pairs[: 1 if long else PAIRS]:
            sides = [
                Highlighted(
                    texts.get(ids[row]) or "",
                    [mark for part in hit_metrics(metric) for mark in marks[ids[row], part]],
                    label_name(axis, corpus.sample.labels[axis][row]),
                    _about(corpus, row, story, choice.matched_on),
                )
                for row in pair
            ]
            blocks.append(SideBySide(sides))
        story.examples = [*blocks, Paragraph(_how_chosen(story, choice), quiet=True)]


class Chooser:
    def __init__(self, corpus: Corpus) -> None:
        self._sample, self._settings = corpus.sample, corpus.settings
        self._pools: dict[tuple[str, str], _Pool] = {}

    def choose(self, row: Finding) -> Choice | None:
        metric, axis, scores = row.metric, row.axis, self._sample.scores
        if axis not in self._sample.labels.columns or (
            metric != REFUSAL_RATE and metric not in scores.columns
        ):
            return None
        if (axis, row.stratum) not in self._pools:
            self._pools[axis, row.stratum] = self._pool(axis, row.stratum)
        pool = self._pools[axis, row.stratum]
        if metric == REFUSAL_RATE:
            values = (self._sample.rows["status"].gather(pool.rows) == "refusal").cast(pl.Float64).to_numpy()
        else:
            values = scores[metric].gather(pool.rows).cast(pl.Float64).to_numpy()
        own = (pool.groups == row.group).to_numpy()
        other = ~own if row.reference == "rest" else (pool.groups == row.reference).to_numpy()
        sides = [np.flatnonzero(side & np.isfinite(values)) for side in (own, other)]
        if not all(map(len, sides)):
            return None
        targets = [row.mean, row.mean_reference]
        higher, shares = int((row.estimate or 0) < 0), None
        if voice(row).measure.type != "number":
            having = [side[values[side] > 0] for side in sides]
            # A typical message has no hit then, and two messages with nothing to point at would show nothing.
            if 0 < len(having[higher]) < len(sides[higher]) / 2 and row.verdict == "gap":
                shares = (len(having[0]) / len(sides[0]), len(having[1]) / len(sides[1]))
                sides[higher], targets[higher] = having[higher], np.median(values[having[higher]])
        distances = [
            np.abs(values[side] - (target or 0)) for side, target in zip(sides, targets, strict=True)
        ]
        pairs = _nearest_pairs(sides, distances, pool.cells)
        matched_on = pool.columns if pairs else []
        pairs = pairs or _nearest_pairs(sides, distances, np.zeros_like(pool.cells))
        return Choice([(int(pool.rows[a]), int(pool.rows[b])) for a, b in pairs], matched_on, shares)

    def _pool(self, axis: str, stratum: str) -> _Pool:
        labels, settings, wanted = self._sample.labels, self._settings, json.loads(stratum or "{}")
        usable = self._sample.rows["status"].is_in([*SCORED_STATUSES, "refusal"])
        usable &= self._sample.rows["text_id"].is_not_null() & labels[axis].is_not_null()
        for column, value in wanted.items():
            column = column if column in labels.columns else settings.setting or column
            if column in labels.columns:
                usable &= labels[column].eq_missing(value)
        # With no --match, the other labels still make a fairer pair than chance would.
        candidates = settings.match or [settings.theme or "", *MATERIAL_COLUMNS, *settings.axes]
        rows = usable.arg_true()
        columns = [
            column
            for column in dict.fromkeys(candidates)
            if column in labels.columns and column != axis and labels[column].gather(rows).n_unique() > 1
        ]
        parts = pl.DataFrame(
            {f"part{index}": labels[column].gather(rows) for index, column in enumerate(columns)}
        )
        cells = parts.to_struct().rank("dense") if columns else pl.zeros(len(rows), pl.UInt32, eager=True)
        frame = pl.DataFrame({"row": rows, "group": labels[axis].gather(rows), "cell": cells})
        if frame.height > _POOL:
            # Ten at a time from each cell, so that both sides keep the same cells.
            turn = pl.int_range(pl.len()).over("group", "cell") // 10
            frame = frame.sort(turn, "cell", "row").group_by("group", maintain_order=True).head(_POOL)
        return _Pool(frame["row"].to_numpy(), frame["group"], frame["cell"].to_numpy(), columns)


def _nearest_pairs(
    sides: list[np.ndarray], distances: list[np.ndarray], cells: np.ndarray
) -> list[tuple[int, int]]:
    """Within each cell, pairs the nearest of each side, then the next nearest; keeps the best pairs."""
    ranked = []
    for side, distance in zip(sides, distances, strict=True):
        order = np.lexsort((distance, cells[side]))
        cell = cells[side][order].astype(np.int64)
        rank = np.arange(len(cell)) - np.searchsorted(cell, cell)
        kept = rank < PAIRS
        ranked.append((cell[kept] * PAIRS + rank[kept], side[order][kept], distance[order][kept]))
    (keys, rows, near), (other_keys, other_rows, other_near) = ranked
    shared, left, right = np.intersect1d(keys, other_keys, return_indices=True)
    best = np.lexsort((shared % PAIRS, np.maximum(near[left], other_near[right])))[:PAIRS]
    return [(rows[left[index]], other_rows[right[index]]) for index in best]


def _about(corpus: Corpus, row: int, story: Story, matched_on: list[str]) -> str:
    sample, metric, said = corpus.sample, story.lead.metric, story.voice
    if metric == REFUSAL_RATE:
        score = "refused" if sample.rows["status"][row] == "refusal" else "answered"
    else:
        value = sample.scores[metric][row]
        shown = ("yes" if value else "no") if said.is_share else f"{said.value(value)} {said.words.unit}"
        score = f"{said.words.name}: {shown}".strip()
    cell = [
        label_name(column, sample.labels[column][row]) for column in matched_on if sample.labels[column][row]
    ]
    return " · ".join([score, *cell])


def _how_chosen(story: Story, choice: Choice) -> str:
    measure = story.voice.measure
    text = "These are typical, not extreme: the messages nearest their group's average"
    text += f", in pairs with the same {listing(choice.matched_on, 6)}." if choice.matched_on else "."
    if choice.shares:
        first, second = choice.shares
        what = "have any such word" if measure.hits else "have it"
        text += (
            f" About {first:.0%} of messages for {story.names[0]} {what}, against {second:.0%} for "
            f"{story.names[1]}; the side that has more is shown by a typical one of those."
        )
    if measure.balance or measure.parts:
        text += (
            " Highlighted words were counted; those with a dashed line (italic in Markdown) count against."
        )
    elif measure.hits:
        text += " Highlighted words were counted."
    return text
