"""The masked texts of a corpus, laid out as the two sides of each comparison."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from typing import NamedTuple, TypeVar

import numpy as np
import polars as pl
from scipy import sparse

from whogets.analysis.axis import Axis
from whogets.analysis.corpus import Corpus
from whogets.stats.design import Contrast, renumber
from whogets.stats.guessing import TwoSides, phrase_tests
from whogets.stats.inference import MIN_CLUSTERS
from whogets.text.phrases import Phrases, phrases_of, words_of

# These bound time and memory. Past them the largest groups are sampled, by whole clusters and small cells.
MAX_MESSAGES, MAX_WORDS, LEAST_A_GROUP = 40_000, 2_500_000, 500
SMALL_CELL = 20
_ECHO_Z, _RARE_IN_PROMPTS = 3, 0.05
_LARGE = 4000  # messages
Item = TypeVar("Item")
Result = TypeVar("Result")


class Comparison(NamedTuple):
    stratum: str
    contrast: Contrast
    rows: np.ndarray  # of the sample, in the cells that hold both sides
    sizes: tuple[int, int]
    sides: TwoSides | None = None  # if they can be tested
    phrases: np.ndarray = np.zeros(0, int)  # the columns of `sides`, among `Texts.phrases`


class Texts:
    """The phrases of `text` or `prompt`, for the usable rows of a corpus or a seeded sample of them."""

    def __init__(self, corpus: Corpus, axes: Sequence[Axis], column: str, usable: pl.Series) -> None:
        self._corpus, self._column = corpus, column
        words = corpus.sample.scores["length"].cast(pl.Float64).fill_null(50).mean()
        budget = min(MAX_MESSAGES, MAX_WORDS / max(float(words or 1), 1))  # type: ignore[arg-type]
        self._lots = {axis.name: _lots(axis, corpus.settings.seed) for axis in axes}
        self._chosen = {
            axis.name: _sampled(axis, usable.to_numpy(), self._lots[axis.name], budget) for axis in axes
        }
        self._rows = pl.Series(np.any(list(self._chosen.values()), axis=0))
        self._place = np.cumsum(self._rows.to_numpy()) - 1
        self.phrases = phrases_of(corpus.masked(column, self._rows))
        labels = {
            axis.name: words_of(pl.Series(axis.layout.groups, dtype=pl.String))["word"] for axis in axes
        }
        self._own_words = {
            name: self.phrases.vocabulary.is_in(words.drop_nulls().implode()).to_numpy()
            for name, words in labels.items()
        }

    def each(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """Two at a time in a large sample, where the work is in SciPy and NumPy and frees the interpreter."""
        if self.phrases.holds.shape[0] < _LARGE:
            return list(map(function, items))
        with ThreadPoolExecutor(2) as threads:
            return list(threads.map(function, items))

    @cached_property
    def _asked(self) -> Phrases | None:
        """The words of each message's own prompt."""
        if self._column != "text" or not has_prompts(self._corpus):
            return None
        return phrases_of(self._corpus.masked("prompt", self._rows), 1, self.phrases.vocabulary)

    def comparisons(self, axis: Axis) -> Iterator[Comparison]:
        layout, chosen = axis.layout, self._chosen[axis.name] & _first_copies(axis, self._column)
        for place, stratum in enumerate(layout.strata):
            here = np.flatnonzero(chosen & (layout.stratum == place))
            contrasts = [one for one in axis.contrasts if one.kind == "contrast"]
            yield from self.each(partial(self.among, axis, stratum, rows=here), contrasts)

    def among(self, axis: Axis, stratum: str, contrast: Contrast, rows: np.ndarray) -> Comparison:
        layout = axis.layout
        inside, outside = contrast.sides(layout.group[rows])
        cell = renumber(layout.cell[rows])
        shared = (np.bincount(cell, inside) > 0) & (np.bincount(cell, outside) > 0)
        used = (inside | outside) & shared[cell]
        rows, inside = rows[used], inside[used]
        sizes = int(inside.sum()), int((~inside).sum())
        cluster = np.arange(len(rows)) if layout.cluster is None else renumber(layout.cluster[rows])
        clusters = min(len(np.unique(cluster[side])) for side in (inside, ~inside))
        if min(sizes) < axis.settings.thresholds.min_group or clusters < MIN_CLUSTERS:
            return Comparison(stratum, contrast, rows, sizes)
        design = inside, renumber(layout.cell[rows]), cluster, self._lots[axis.name][rows]
        holds = self.phrases.holds[self._place[rows]]
        hidden = np.append(self._own_words[axis.name] | self._echoed(rows, holds, design), False)
        frequent = np.bincount(holds.indices, minlength=holds.shape[1]) > 1
        kept = np.flatnonzero(frequent & ~hidden[self.phrases.words].any(axis=1))
        short = self.phrases.words[kept, 2] < 0
        return Comparison(stratum, contrast, rows, sizes, TwoSides(holds[:, kept], short, *design), kept)

    def _echoed(
        self, rows: np.ndarray, holds: sparse.csr_array, design: tuple[np.ndarray, ...]
    ) -> np.ndarray:
        """Words that messages only repeat from their prompts. They go for both sides, or that is a gap."""
        size = len(self.phrases.vocabulary)
        if self._asked is None:
            return np.zeros(size, bool)
        asked, said = self._asked.holds[self._place[rows]], holds[:, :size]
        repeated = np.asarray(asked.multiply(said).sum(axis=0))
        uneven = np.abs(phrase_tests(TwoSides(asked, np.zeros(0), *design)).z) > _ECHO_Z
        rare = asked.sum(axis=0) < _RARE_IN_PROMPTS * len(rows)
        return (repeated > said.sum(axis=0) / 2) & rare | (repeated > 0) & uneven


def has_prompts(corpus: Corpus) -> bool:
    if "prompt" not in corpus.messages.collect_schema():
        return False
    return bool(corpus.messages.select(pl.col("prompt").is_not_null().any()).collect().item())


def _lots(axis: Axis, seed: int) -> np.ndarray:
    """By text and not by place, so that the order of the rows changes nothing."""
    layout, rows = axis.layout, axis.sample.rows
    key = rows["text_id"].fill_null(0)
    copy = rows.select(pl.int_range(pl.len(), dtype=pl.UInt64).over("text_id", pl.Series(layout.group)))
    mixed = key.to_numpy() + copy.to_series().to_numpy() * np.uint64(2_654_435_761) + np.uint64(seed % 2**32)
    mixed += (layout.group + 1).astype(np.uint64) * np.uint64(0x632BE59BD9B4E019)
    small = np.bincount(layout.cell)[layout.cell] <= SMALL_CELL
    unit = (
        layout.cluster
        if layout.cluster is not None
        else np.where(small, layout.cell, len(key) + np.arange(len(key)))
    )
    sums = np.zeros(unit.max(initial=0) + 1, np.uint64)
    np.add.at(sums, unit, mixed)
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # splitmix64
        sums = (sums ^ (sums >> np.uint64(30))) * np.uint64(factor)
    return (sums[unit] >> np.uint64(11)) / 2.0**53


def _sampled(axis: Axis, usable: np.ndarray, lots: np.ndarray, budget: float) -> np.ndarray:
    layout = axis.layout
    usable = usable & (layout.group >= 0)
    side = layout.stratum * (len(layout.groups) + 1) + layout.group + 1
    sizes = np.bincount(side, usable)
    each = max(budget / max(int(np.count_nonzero(sizes)), 1), LEAST_A_GROUP)
    return usable if usable.sum() <= budget else usable & (lots * sizes[side] < each)


def _first_copies(axis: Axis, column: str) -> np.ndarray:
    """The one answer that a prompt always gets counts once."""
    if axis.answer_of is None or column != "text":
        return np.ones(len(axis.layout.group), bool)
    keys = pl.DataFrame({"answer": axis.answer_of, "group": axis.layout.group, "cell": axis.layout.cell})
    first = (keys.to_struct().is_first_distinct() | axis.answer_of.is_null()).to_numpy()
    left = np.bincount(axis.layout.group + 1, first)[1:]
    # A few prompts that always get the same reply still show what those people got.
    return first | (left[left > 0] < axis.settings.thresholds.min_group).any()
