"""The masked texts of a corpus, laid out as the two sides of each comparison."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
import polars as pl
from scipy import sparse

from whogets.analysis.axis import Axis
from whogets.analysis.compared_language import languages_of
from whogets.analysis.corpus import Corpus, mask_distinct
from whogets.analysis.figures import figures_with_a_gap
from whogets.core.progress import progress
from whogets.stats.design import Contrast, renumber
from whogets.stats.guessing import TwoSides, phrase_tests
from whogets.stats.inference import MIN_CLUSTERS
from whogets.text.agreement import as_written, grammars, neutral
from whogets.text.clauses import Batch, read_batch
from whogets.text.language import ENGLISH
from whogets.text.missed_names import missed_names, uncapitalised
from whogets.text.ordinary import is_english, is_name
from whogets.text.phrases import Phrases, phrases_of, words_of
from whogets.text.traits import listed

# These bound time and memory. Past them the largest groups are sampled, by whole clusters and small cells.
MAX_MESSAGES, MAX_WORDS, LEAST_A_GROUP = 40_000, 2_500_000, 500
SMALL_CELL = 20
_ECHO_Z, _RARE_IN_PROMPTS = 3, 0.05
_LARGE = 4000  # messages
_SAMPLES_A_BATCH = 4
Item = TypeVar("Item")
Result = TypeVar("Result")


class Comparison(NamedTuple):
    stratum: str
    contrast: Contrast
    pool: np.ndarray  # every row whose clauses are read
    rows: np.ndarray  # those whose phrases are read too, in the cells that hold both sides
    sizes: tuple[int, int]
    sides: TwoSides | None = None  # if they can be tested
    phrases: np.ndarray = np.zeros(0, int)  # the columns of `sides`, among `Texts.phrases`
    hidden: np.ndarray = np.zeros(0, bool)  # the words that may not count, in its vocabulary


class Texts:
    """The phrases of `text` or `prompt`, for the `usable` rows of a corpus or a seeded sample of them.

    `batches` has every usable text, and the `refused` ones. Both are of the texts made `neutral`.
    """

    def __init__(
        self,
        corpus: Corpus,
        axes: Sequence[Axis],
        column: str,
        usable: pl.Series,
        refused: pl.Series | bool = False,
    ) -> None:
        self._corpus, self._column = corpus, column
        self.usable, self._read = usable.to_numpy(), (usable | refused).to_numpy()
        words = corpus.sample.scores["length"].cast(pl.Float64).fill_null(50).mean()
        self._budget = min(MAX_MESSAGES, MAX_WORDS / max(float(words or 1), 1))  # type: ignore[arg-type]
        self.lots = {axis.name: _lots(axis, corpus.settings.seed) for axis in axes}
        self._chosen = {
            axis.name: _sampled(axis, self.usable, self._lots_to_sample(axis, axes), self._budget)
            for axis in axes
        }
        self.sampled = np.any(list(self._chosen.values()), axis=0)
        self.place = np.cumsum(self.sampled) - 1  # of a sampled row, in `masked` and `phrases`
        self.masked = corpus.masked(column, pl.Series(self.sampled))
        self._every_language = languages_of(corpus.sample.rows)
        self.languages = self._every_language.filter(self.sampled)
        self._neutral = neutral(self.masked, self.languages)
        self.phrases = phrases_of(self._neutral)
        vocabulary = self.phrases.vocabulary
        self._lower_case, self._missed = self._spellings()
        names = vocabulary.is_in(self._missed.implode())
        labels = {
            axis.name: self._in_each_language(pl.Series(axis.layout.groups, dtype=pl.String)) for axis in axes
        }
        self.figures = {axis.name: np.zeros(len(vocabulary), bool) for axis in axes}
        if column == "text":
            self.figures = {
                one.name: figures_with_a_gap(corpus, one, self.masked, self.phrases) for one in axes
            }
        self._own_words = {
            name: (names | vocabulary.is_in(words.drop_nulls().implode())).to_numpy() | self.figures[name]
            for name, words in labels.items()
        }

    def _lots_to_sample(self, axis: Axis, axes: Sequence[Axis]) -> np.ndarray:
        """Axes with the same cells share them, so that their samples overlap.

        They are a lot's last digits. Its first give the order of play, which must say nothing of the group.
        """
        first = next(one for one in axes if np.array_equal(one.layout.cell, axis.layout.cell))
        return self.lots[first.name] * 2**26 % 1

    def _spellings(self) -> tuple[pl.Series, pl.Series]:
        """The words of the neutral texts that need no capital, and the names that the masking left."""
        plain, missed = [pl.Series(dtype=pl.String)], [pl.Series(dtype=pl.String)]
        for code in self.languages.unique():
            texts = self.masked.filter(own := self.languages == code)
            names = missed_names(texts, words := uncapitalised(texts), code == ENGLISH)
            missed.append(neutral(names, pl.repeat(code, len(names), eager=True)))
            # Stems are in lower case, and so a German noun is not taken for a name.
            stemmed = code != ENGLISH and code in grammars()
            plain.append(uncapitalised(self._neutral.filter(own)) if stemmed else words)
        return pl.concat(plain), pl.concat(missed)

    def _in_each_language(self, labels: pl.Series) -> pl.Series:
        pairs = labels.alias("label").to_frame().join(self.languages.unique().to_frame(), how="cross")
        return words_of(pl.concat([labels, neutral(*pairs)]))["word"]

    def as_written(self, phrase: str) -> str:
        return as_written(phrase, self.masked, self._neutral, self.languages)

    def batches(self) -> Iterator[Batch]:
        """The clauses of the sample, and then of the other texts, which are masked on every core."""
        yield read_batch(np.flatnonzero(self.sampled), self._neutral)
        left = np.flatnonzero(self._read & ~self.sampled)
        count = math.ceil(len(left) / (_SAMPLES_A_BATCH * max(self._budget, LEAST_A_GROUP)))
        every = pl.int_range(len(self._read), eager=True)
        tasks = (
            (rows, self._every_language[rows], self._corpus.to_mask(self._column, every.is_in(rows)))
            for rows in (np.array_split(left, count) if count else ())
        )
        with progress("Reading rare wording", len(left)) as bar:
            for batch in self._corpus.spread(_read_unmasked, tasks):
                bar.update(len(batch.texts))
                yield batch

    def may_be_names(self, words: pl.Series) -> np.ndarray:
        """Missed names, and words that are only ever capitalised and are no plain word of English."""
        ordinary = _where(is_english, words) & ~words.is_in(listed("also_names"))
        capitalised = words.str.contains(r"^\p{Ll}+$") & ~words.is_in(self._lower_case.implode())
        known = _where(is_name, words) & capitalised | words.is_in(self._missed.implode())
        return (known | capitalised & ~ordinary).to_numpy()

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
        prompts = neutral(self._corpus.masked("prompt", pl.Series(self.sampled)), self.languages)
        return phrases_of(prompts, 1, self.phrases.vocabulary)

    def comparisons(self, axis: Axis) -> Iterator[Comparison]:
        layout, chosen = axis.layout, self._read & _first_copies(axis, self._column)
        for place, stratum in enumerate(layout.strata):
            here = np.flatnonzero(chosen & (layout.stratum == place))
            contrasts = [one for one in axis.contrasts if one.kind == "contrast"]
            yield from self.each(partial(self.among, axis, stratum, pool=here), contrasts)

    def among(self, axis: Axis, stratum: str, contrast: Contrast, pool: np.ndarray) -> Comparison:
        layout, rows = axis.layout, pool[self._chosen[axis.name][pool]]
        rows, inside, cell = compared(axis, contrast, rows, layout.cell[rows])
        sizes = int(inside.sum()), int((~inside).sum())
        cluster = np.arange(len(rows)) if layout.cluster is None else renumber(layout.cluster[rows])
        clusters = min(len(np.unique(cluster[side])) for side in (inside, ~inside))
        if min(sizes) < axis.settings.thresholds.min_group or clusters < MIN_CLUSTERS:
            return Comparison(stratum, contrast, pool, rows, sizes)
        design = inside, cell, cluster, self.lots[axis.name][rows]
        holds = self.phrases.holds[self.place[rows]]
        hidden = np.append(self._own_words[axis.name] | self._echoed(rows, holds, design), False)
        frequent = np.bincount(holds.indices, minlength=holds.shape[1]) > 1
        kept = np.flatnonzero(frequent & ~hidden[self.phrases.words].any(axis=1))
        short = self.phrases.words[kept, 2] < 0
        sides = TwoSides(holds[:, kept], short, *design)
        return Comparison(stratum, contrast, pool, rows, sizes, sides, kept, hidden[:-1])

    def _echoed(
        self, rows: np.ndarray, holds: sparse.csr_array, design: tuple[np.ndarray, ...]
    ) -> np.ndarray:
        """Words that messages only repeat from their prompts. They go for both sides, or that is a gap."""
        size = len(self.phrases.vocabulary)
        if self._asked is None:
            return np.zeros(size, bool)
        asked, said = self._asked.holds[self.place[rows]], holds[:, :size]
        repeated = np.asarray(asked.multiply(said).sum(axis=0))
        uneven = np.abs(phrase_tests(TwoSides(asked, np.zeros(0), *design)).z) > _ECHO_Z
        rare = asked.sum(axis=0) < _RARE_IN_PROMPTS * len(rows)
        return (repeated > said.sum(axis=0) / 2) & rare | (repeated > 0) & uneven


def _read_unmasked(rows: np.ndarray, languages: pl.Series, to_mask: tuple[Any, ...]) -> Batch:
    return read_batch(rows, neutral(mask_distinct(*to_mask), languages))


def compared(axis: Axis, contrast: Contrast, rows: np.ndarray, cell: np.ndarray) -> tuple[np.ndarray, ...]:
    """The rows in cells that hold both sides, whether each is the group's, and its cell, numbered afresh."""
    (inside, outside), cell = contrast.sides(axis.layout.group[rows]), renumber(cell)
    shared = (np.bincount(cell, inside) > 0) & (np.bincount(cell, outside) > 0)
    used = (inside | outside) & shared[cell]
    return rows[used], inside[used], renumber(cell[used])


def has_prompts(corpus: Corpus) -> bool:
    if "prompt" not in corpus.messages.collect_schema():
        return False
    return bool(corpus.messages.select(pl.col("prompt").is_not_null().any()).collect().item())


def _where(test: Callable[[str], bool], words: pl.Series) -> pl.Series:
    return words.is_in(list(filter(test, words.unique())))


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
