"""The nouns and adjectives that set each group's messages apart."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse, special

from whogets.analysis.axis import Axis
from whogets.analysis.corpus import Corpus
from whogets.analysis.people import FEWEST_PEOPLE, people_of, reach
from whogets.core.tables import COUNT, FLAG, NUMBER, SCORED_STATUSES, STRATUM, TEXT, Column, Table
from whogets.stats.correction import benjamini_hochberg
from whogets.stats.design import Contrast, Layout, adder, renumber
from whogets.text.ordinary import is_name

WORD_CLASSES = {"NOUN": "noun", "ADJ": "adjective"}
TOP = 10  # of each word class
PRIOR_WORDS = 500  # the prior weighs as much as this many words of the stratum's pooled text

SALIENT_WORDS = Table(
    "salient_words",
    "The most distinctive nouns and adjectives of each group, identity terms aside.",
    (
        Column("axis", TEXT, "The audience column"),
        Column("group", TEXT, "The group that gets the word more"),
        Column("reference", TEXT, "The group that it is compared with, or `rest`"),
        STRATUM,
        Column("word", TEXT, "The lemma, in lower case", holds_text=True),
        Column("pos", TEXT, "`noun` or `adjective`"),
        Column(
            "rank", COUNT, "Place among the group's words of that class, from 1: distinctive ones, then by z"
        ),
        Column("count", COUNT, "Uses in the group"),
        Column("count_reference", COUNT, "Uses in the reference"),
        Column("messages", COUNT, "Messages in the group that use it"),
        Column("messages_reference", COUNT, "Messages in the reference that use it"),
        Column("log_odds", NUMBER, "Log odds ratio with an informative prior (Monroe et al. 2008)"),
        Column("z", NUMBER, "That ratio over its standard error, which takes words as independent"),
        Column(
            "odds_ratio", NUMBER, "Plain odds ratio against all other nouns and adjectives, add-one smoothed"
        ),
        Column("p", NUMBER, "One-sided p with the message as the unit, within matched cells"),
        Column("p_adjusted", NUMBER, "p after Benjamini-Hochberg over every word tested in the audit"),
        Column("distinctive", FLAG, "The adjusted p is below alpha. If not, the word may be noise"),
    ),
)

TABLES = (SALIENT_WORDS,)


@dataclass(frozen=True)
class WordCounts:
    words: pl.DataFrame  # word and pos, for each column of `counts`
    counts: sparse.csr_array  # a row for each distinct text
    text: np.ndarray  # each message's row; -1 where it is not scored, or not in the tone sample
    person: np.ndarray  # of each message
    weight: np.ndarray  # of each message, in the tone sample


def layouts(corpus: Corpus) -> list[Layout]:
    settings = corpus.settings
    return [
        Axis(axis, corpus.sample, settings, None, settings.reference.get(axis)).layout
        for axis in settings.axes
    ]


def count_words(corpus: Corpus) -> WordCounts:
    rows, weight = corpus.sample.rows, corpus.sample.tone_weights
    scored = (rows["status"].is_in(SCORED_STATUSES) & rows["text_id"].is_not_null()).to_numpy() & (weight > 0)
    ids, index = np.unique(rows["text_id"].filter(scored).to_numpy(), return_inverse=True)
    text = np.full(len(rows), -1)
    text[scored] = index

    uses = _uses(corpus)
    used_in = uses["text_id"].rle().struct.unnest()
    row = np.searchsorted(ids, used_in["value"].to_numpy())
    row[np.append(ids, ids.dtype.type(0))[row] != used_in["value"].to_numpy()] = len(ids)
    row = np.repeat(row.astype(np.int32), used_in["len"].to_numpy())

    key = pl.col("lemma").to_physical() * 2 + pl.col("adjective")
    lemmas = uses.select(pl.col("lemma").unique()).join(
        pl.DataFrame({"adjective": [False, True]}), how="cross"
    )
    word = pl.col("lemma").cast(pl.String).str.to_lowercase()
    pos = pl.when("adjective").then(pl.lit("adjective")).otherwise(pl.lit("noun"))
    kinds = lemmas.select(key=key, word=word, pos=pos).filter(
        pl.col("word").str.contains(r"^\p{L}[\p{L}'-]*\p{L}$"), ~pl.col("word").is_in(_label_words(corpus))
    )
    words = kinds.select("word", "pos").unique().sort("word", "pos")
    kinds = kinds.join(words.with_row_index("column"), on=["word", "pos"])
    keys = uses.select(key).to_series().to_numpy()
    column_of = np.full(int(keys.max(initial=0)) + 2, -1, dtype=np.int32)
    column_of[kinds["key"].to_numpy()] = kinds["column"].to_numpy()
    column = column_of[keys]

    kept = (column >= 0) & (row < len(ids))
    ones = np.ones(kept.sum(), dtype=np.float32)
    counts = sparse.csr_array((ones, (row[kept], column[kept])), shape=(len(ids), len(words)))
    return WordCounts(words, counts, text, people_of(corpus), weight)


def _uses(corpus: Corpus) -> pl.DataFrame:
    """A row for each noun and adjective that is not part of an identity term."""
    terms = corpus.hits.filter(pl.col("metric").is_in(["identity", "name"]))
    hidden = terms.select(
        "text_id", position=pl.int_ranges("position", pl.col("position") + pl.col("tokens"), dtype=pl.Int32)
    ).explode("position")
    return (
        corpus.tokens.filter(pl.col("pos").is_in(list(WORD_CLASSES)))
        .select("text_id", "position", pl.col("lemma").cast(pl.Categorical), adjective=pl.col("pos") == "ADJ")
        .join(hidden, on=["text_id", "position"], how="anti", maintain_order="left")
        .drop("position")
        .collect(engine="streaming")
    )


def _label_words(corpus: Corpus) -> list[str]:
    """A group's own label names the audience, whether or not the identity list has it."""
    labels = corpus.sample.labels
    levels = [level for axis in corpus.settings.axes for level in labels[axis].drop_nulls().unique()]
    words = {word for level in levels for word in re.findall(r"[^\W\d_]+", str(level).lower())}
    return sorted(words | {word.removesuffix("s") for word in words} | {f"{word}s" for word in words})


def salient_words(corpus: Corpus, counted: WordCounts, axes: list[Layout]) -> pl.DataFrame:
    thresholds = corpus.settings.thresholds
    candidates = []
    p_values: list[np.ndarray] = []
    for layout in axes:
        for number, key in enumerate(layout.strata):
            stratum = _Stratum(layout, number, counted)
            for sides in stratum.comparisons(thresholds.min_group):
                columns, measures = stratum.compare(sides)
                group, reference = layout.names(sides)
                first = sum(map(len, p_values))
                p_values.append(measures["p"])
                # Only these can make the top: the correction is monotone in p.
                could_lead = (measures["p"] < thresholds.alpha) | _leading(measures["z"], counted, columns)
                keep = np.flatnonzero(could_lead & (measures["z"] > 0))
                frame = counted.words[columns[keep]].with_columns(
                    **{name: pl.Series(values[keep]) for name, values in measures.items()},
                    test=pl.Series(first + keep),
                    axis=pl.lit(layout.design.axis),
                    group=pl.lit(group),
                    reference=pl.lit(reference),
                    stratum=pl.lit(key),
                )
                candidates.append(frame)
    if not candidates:
        return SALIENT_WORDS.empty()
    table = pl.concat(candidates)
    adjusted = pl.Series(benjamini_hochberg(np.concatenate(p_values))[table["test"].to_numpy()])
    lists = ["axis", "stratum", "group", "reference", "pos"]
    ranked = (
        table.with_columns(p_adjusted=adjusted, distinctive=adjusted < thresholds.alpha)
        .sort([*lists, "distinctive", "z", "word"], descending=[*[False] * len(lists), True, True, False])
        .with_columns(rank=pl.int_range(1, pl.len() + 1).over(lists))
    )
    return SALIENT_WORDS.conform(ranked.filter(pl.col("rank") <= TOP))


def _leading(z: np.ndarray, counted: WordCounts, columns: np.ndarray) -> np.ndarray:
    noun = (counted.words["pos"] == "noun").to_numpy()[columns]
    leading = np.zeros(len(z), dtype=np.bool_)
    for members in (np.flatnonzero(noun), np.flatnonzero(~noun)):
        leading[members[np.argsort(-z[members], kind="stable")[:TOP]]] = True
    return leading


class _Stratum:
    """The scored messages of one stratum, against the words that enough people got."""

    def __init__(self, layout: Layout, number: int, counted: WordCounts) -> None:
        messages = np.flatnonzero((layout.stratum == number) & (layout.group >= 0) & (counted.text >= 0))
        self._layout = layout
        self._group, self._cell = layout.group[messages], renumber(layout.cell[messages])
        self._person, self._weight = renumber(counted.person[messages]), counted.weight[messages]
        counts = counted.counts[counted.text[messages]]
        self._length = counts.sum(axis=1).astype(np.float64)
        widely = np.flatnonzero(reach(counts, self._person) >= FEWEST_PEOPLE)
        self._columns = widely[[not is_name(word) for word in counted.words["word"].gather(widely)]]
        counts = counts[:, self._columns].astype(np.float64)
        self._present = sparse.csr_array((np.ones(counts.nnz), counts.indices, counts.indptr), counts.shape)
        by_group = adder(self._group, len(layout.groups), self._weight).tocsr()
        self._counts = by_group @ counts
        self._prior = PRIOR_WORDS * self._counts.sum(axis=0) / max(self._length @ self._weight, 1)
        units = counted.text[messages] if layout.cluster is None else layout.cluster[messages]
        self._repetition = self._design_effect(renumber(units * len(layout.groups) + self._group))

    def _design_effect(self, units: np.ndarray) -> np.ndarray:
        """Copies of a text, or a cluster's messages, are taken to be one piece of evidence (Kish)."""
        if units.max(initial=-1) + 1 == len(units):
            return np.ones(len(self._columns))
        by_unit = adder(units, units.max() + 1).tocsr() @ self._present
        return by_unit.power(2).sum(axis=0) / by_unit.sum(axis=0)

    def comparisons(self, min_group: int) -> Iterator[Contrast]:
        for contrast in self._layout.contrasts():
            if min(side.sum() for side in contrast.sides(self._group)) >= min_group:
                yield contrast
                if contrast.reference is not None:
                    yield Contrast(contrast.kind, contrast.reference, contrast.group)

    def compare(self, contrast: Contrast) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        inside, outside = contrast.sides(self._group)
        # The weights keep each side's mix. None is over 1, so the counts claim no more than the sample holds.
        scales = [1 / self._weight[side].max() for side in (inside, outside)]
        sides = [side * self._weight * scale for side, scale in zip((inside, outside), scales, strict=True)]
        count, count_reference = (
            side * scale @ self._counts
            for side, scale in zip(contrast.sides(np.arange(self._counts.shape[0])), scales, strict=True)
        )
        messages, messages_reference = (side @ self._present for side in sides)
        total, total_reference = (side @ self._length for side in sides)
        tested = np.ones(len(messages), bool)
        if not (either := inside | outside).all():
            tested = reach(self._present[either], self._person[either]) >= FEWEST_PEOPLE

        def log_odds(added: np.ndarray | float, added_to_others: np.ndarray | float) -> np.ndarray:
            odds = (count + added) / (total - count + added_to_others)
            return np.log(
                odds * (total_reference - count_reference + added_to_others) / (count_reference + added)
            )

        shrunk = log_odds(self._prior, np.maximum(PRIOR_WORDS - self._prior, 1))
        measures = {
            "count": count.round(),
            "count_reference": count_reference.round(),
            "messages": messages.round(),
            "messages_reference": messages_reference.round(),
            "log_odds": shrunk,
            "z": shrunk / np.sqrt(1 / (count + self._prior) + 1 / (count_reference + self._prior)),
            "odds_ratio": np.exp(log_odds(1, 1)),
            "p": self._p(*sides),
        }
        return self._columns[tested], {name: values[tested] for name, values in measures.items()}

    def _p(self, inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
        """Of the messages that use a word, are more in the group than its share of their cells explains?

        The binomial tail bounds the within-cell permutation p from above (Hoeffding 1956). The share is of
        messages or of words, whichever is larger, so that longer messages do not make every word distinctive.
        """
        either = inside + outside

        def share(weights: np.ndarray) -> np.ndarray:
            of_group, of_both = (np.bincount(self._cell, weights * side) for side in (inside, either))
            return np.divide(of_group, of_both, out=np.zeros(len(of_both)), where=of_both > 0)[self._cell]

        of_messages = share(np.ones(len(inside)))
        compared = either * ((of_messages > 0) & (of_messages < 1))
        weights = np.column_stack([np.ones(len(inside)), inside > 0, of_messages, share(self._length)])
        used, observed, *expected = (self._present.T @ (weights * compared[:, None])).T / self._repetition
        expected_count = np.maximum(*expected)
        p, high = np.ones(len(used)), observed >= expected_count + 1
        p[high] = special.betainc(
            observed[high], (used - observed + 1)[high], expected_count[high] / used[high]
        )
        return p
