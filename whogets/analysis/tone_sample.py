"""Draws the messages of a large day whose tone is measured.

Each message has a chance, from the sizes of its groups and cells, and a seeded lot from its id. It is in the
sample if the lot is under the chance. So late rows and erasure move only the messages near that threshold,
and a larger sample holds the smaller one.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import polars as pl

from whogets.analysis.corpus import Corpus
from whogets.core.tables import SCORED_STATUSES
from whogets.measures.tables import TONE_SAMPLE
from whogets.settings import Settings
from whogets.stats.controls import as_number
from whogets.stats.design import cells, label
from whogets.stats.sampling import lots

HAS_TONE = pl.col("status").is_in(SCORED_STATUSES) & pl.col("text_id").is_not_null()
_SMALL_CELL = 1 / 10  # of the setting `tone_sample`
_A_SIDE = 10  # messages that a drawn match cell keeps of each group, so that it still holds a comparison


def limit_of(settings: Settings) -> int | None:
    """The size up to which a group is measured whole; None if all are.

    The published method has no weights, and a regression on probabilities needs every message.
    """
    whole = settings.method == "paper" or settings.probabilities or not settings.axes
    return None if whole or settings.tone_sample == "all" else settings.tone_sample


def draw(corpus: Corpus, day: str = "", at_least: np.ndarray | float = 0) -> pl.DataFrame:
    """TONE_SAMPLE, with each message's `text_id`. `at_least` is a chance for each row of the corpus."""
    settings = corpus.settings
    every = corpus.messages.select("message_id", "text_id", "labels", has_tone=HAS_TONE).collect()
    rows, seed = every.filter("has_tone"), f"{settings.seed} {day}"
    labels = rows["labels"].struct.unnest()
    categories = [name for name in settings.control if as_number(labels[name]) is None]
    matched = [name for name in (*settings.match, *categories) if name not in settings.axes]
    asked = np.broadcast_to(at_least, len(every))[every["has_tone"].to_numpy()]
    chance = np.maximum(_chances(labels, settings, matched), asked)

    # A small match cell is drawn as one, or its messages would lose their matches.
    within, of_cell, cell_lot = chance, np.ones(len(rows)), np.zeros(len(rows))
    cell = cells(labels, [*settings.strata, *matched])
    if matched:
        sides = _sizes(cells(labels, [*settings.strata, *matched, *settings.axes]))
        within = np.maximum(chance, np.minimum(_A_SIDE / sides, 1))
        of_cell = _over(cell, chance / within, pl.col("value").max())
        values = pl.concat_str([label(labels, name).fill_null("") for name in matched], separator="\x1f")
        cell_lot = _uniform(pl.select(values).to_series(), f"{seed} cell")
    drawn = (_uniform(rows["message_id"], seed) < within) & (cell_lot < of_cell)
    table = rows.with_columns(
        weight=drawn / (within * of_cell),
        drawn_with=pl.when(pl.lit(drawn & (of_cell < 1))).then(pl.lit(cell)),
    )
    return TONE_SAMPLE.conform(table).with_columns(rows["text_id"])


def sample_in_words(measured: pl.DataFrame) -> Iterator[str]:
    """For the verdict, from table `measured`."""
    if "in_tone_sample" not in measured.columns or not measured["in_tone_sample"].count():
        return
    rows = measured.filter(axis=measured["axis"][0]).drop_nulls("in_tone_sample")
    drawn, scored = rows.filter("in_tone_sample")["rows"].sum(), rows["rows"].sum()
    yield (
        f"Tone was measured on a weighted sample, {drawn:,} of {scored:,} messages, and substance in all. "
        "The warehouse's table tone_sample lists them, and the setting tone_sample: all measures every one."
    )


def _chances(labels: pl.DataFrame, settings: Settings, matched: list[str]) -> np.ndarray:
    """The largest that any of a message's groups and cells asks for."""
    limit, strata = limit_of(settings) or np.inf, settings.strata
    small = _SMALL_CELL * limit
    chances = [np.broadcast_to(_share(len(labels), limit), len(labels))]
    labelled = {axis: label(labels, axis).is_not_null().to_numpy() for axis in settings.axes}
    for axis in settings.axes:
        group = cells(labels, [*strata, axis])
        chances.append(labelled[axis] * _share(_sizes(group), limit))
        if matched:
            # Its smallest match cells are whole, up to `small` messages in all. Every pair is a small cell.
            size = _sizes(cells(labels, [*strata, *matched, axis]))
            in_smaller = _over(group, size, pl.col("value").rank("max"))
            chances.append(labelled[axis] * np.minimum(small / in_smaller, 1) ** 2)
    for first, second in combinations(settings.axes, 2):
        crossed = _sizes(cells(labels, [*strata, first, second]))
        chances.append(labelled[first] * labelled[second] * _share(crossed, small))
    return np.max(chances, axis=0)


def _share(size: np.ndarray | int, limit: float) -> np.ndarray:
    """All of up to `limit` messages. Past it the sample shrinks without a jump, to half of `limit`."""
    fits = np.minimum(limit / np.maximum(size, 1), 1)
    return np.maximum(fits**2, fits / 2)


def _sizes(codes: np.ndarray) -> np.ndarray:
    return np.bincount(codes)[codes]


def _over(codes: np.ndarray, values: np.ndarray, of_each: pl.Expr) -> np.ndarray:
    return pl.DataFrame({"code": codes, "value": values}).select(of_each.over("code")).to_series().to_numpy()


def _uniform(keys: pl.Series, seed: str) -> np.ndarray:
    return lots(keys, seed) / 2.0**63
