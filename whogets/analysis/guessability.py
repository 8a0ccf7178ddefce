"""The findings of measures of the whole sample, and the phrases that give a group away."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from statistics import fmean
from typing import Annotated

import numpy as np
import polars as pl
from scipy.special import ndtri

from whogets.analysis.axis import Axis
from whogets.analysis.corpus import Corpus
from whogets.analysis.sides import Comparison, Texts
from whogets.measures.catalogue import built_in
from whogets.measures.declaration import OfSample
from whogets.stats.design import REST, Contrast, label
from whogets.stats.guessing import MODEL_MESSAGES, RANK_SD, TRIVIAL_AUC, Guess
from whogets.stats.places import GAP, Place
from whogets.stats.verdicts import RARER_THAN_A_GAP
from whogets.tables import FINDINGS, HOLDS_TEXT, Finding, Gap, Table, stratum_key
from whogets.text.phrases import Phrases

PHRASES_SHOWN, CANDIDATES, LONGEST_SHOWN = 12, 300, 14
FEWEST_PEOPLE = 10  # a phrase that fewer got may identify them
SAME_MESSAGES, OVERLAPPING = 0.85, 0.6
LEAST_IN_A_CELL, MAX_CELLS = 100, 8  # the largest of a match column's values are searched on their own
_SURELY_A_GAP = 1e-4
ENOUGH_ALIKE = 300  # equal texts a group, as for the exact bound of any other measure
LIKE_SIZES = 1.15
UNLIKE_SIZES = "Not tested: an AUC grows with the sample, and these differ in size."


@dataclass(kw_only=True)
class Phrase(Gap):
    phrase: Annotated[str, "In lower case, with identity masked and overlapping phrases merged", HOLDS_TEXT]
    share: Annotated[float, "The share of the group's messages that hold it"]
    share_reference: Annotated[float, "The share of the reference's"]
    p_adjusted: Annotated[float, "p within match cells, after Bonferroni over the comparison's phrases"]


PHRASES = Table.of(Phrase, "phrases", "What gives a group away, the most telling first.")


@dataclass
class Guessed:
    findings: list[Finding] = field(default_factory=list)  # before correction
    phrases: list[Phrase] = field(default_factory=list)
    ranks: dict[tuple[str, str, Contrast], np.ndarray] = field(default_factory=dict)  # by metric and axis
    places: list[Place] = field(default_factory=list)  # match cells whose differences cancel in the whole


def sample_findings(corpus: Corpus, axes: Sequence[Axis]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """FINDINGS rows before correction, and PHRASES."""
    found = guess_groups(corpus, axes, in_cells=False)
    return FINDINGS.from_rows(found.findings), PHRASES.from_rows(found.phrases)


def guess_groups(corpus: Corpus, axes: Sequence[Axis], in_cells: bool = True) -> Guessed:
    """The published method has no such measure."""
    found = Guessed()
    for measure in corpus.measures:
        if not isinstance(measure.scorer, OfSample) or corpus.settings.method == "paper" or not axes:
            continue
        texts = Texts(corpus, axes, "text", corpus.with_text(measure))
        for axis in axes:
            guessing = _Guessing(measure.name, measure.scorer, texts, axis, found)
            for _, comparisons in groupby(texts.comparisons(axis), key=lambda one: one.stratum):
                guessing.add(list(comparisons), in_cells)
    return found


@dataclass(frozen=True)
class _Guessing:
    metric: str
    scorer: OfSample
    texts: Texts
    axis: Axis
    found: Guessed

    def add(self, comparisons: list[Comparison], in_cells: bool) -> None:
        """Those of one stratum."""
        layout, alpha = self.axis.layout, self.axis.settings.thresholds.alpha
        guesses = self.texts.each(self._guess, comparisons)
        shown = [
            (_strength(guess), one.contrast)
            for one, guess in zip(comparisons, guesses, strict=True)
            if guess and guess.p < alpha and one.contrast.reference is None
        ]
        odd = max(shown)[1].group if len(shown) > 1 else None

        def without_odd(one: Comparison, guess: Guess | None) -> Guess | None:
            """The others can be told from "the rest" just because the odd group is part of it."""
            doubtful = guess and guess.p < alpha and odd not in (None, one.contrast.group)
            return self._again(one, layout.group[one.rows] != odd)[1] if doubtful else None

        pairs = list(zip(comparisons, guesses, strict=True))
        for (one, guess), without in zip(
            pairs, self.texts.each(lambda pair: without_odd(*pair), pairs), strict=True
        ):
            row = self._row(one, guess)
            self.found.findings.append(row)
            if not guess:
                continue
            key, unranked = (self.metric, self.axis.name, one.contrast), np.full(len(layout.cell), np.nan)
            self.found.ranks.setdefault(key, unranked)[one.rows] = guess.ranks
            if without and without.p * len(comparisons) >= alpha:
                row.explained_by = layout.groups[odd or 0]
                continue
            self.found.phrases += _telling(row, guess, one, self.texts.phrases, alpha)
            if in_cells and guess.p >= _SURELY_A_GAP:
                self._in_cells(row, one, len(comparisons) * len(layout.strata))

    def _again(self, whole: Comparison, kept: np.ndarray) -> tuple[Comparison, Guess | None]:
        part = self.texts.among(self.axis, whole.stratum, whole.contrast, whole.rows[kept])
        return part, self._guess(part)

    def _guess(self, one: Comparison) -> Guess | None:
        if one.sides is None or (min(one.sizes) < ENOUGH_ALIKE and not one.sides.differ):
            return None
        return self.scorer.compare(one.sides)

    def _row(self, one: Comparison, guess: Guess | None) -> Finding:
        group, reference = self.axis.layout.names(one.contrast)
        row = Finding(
            metric=self.metric, axis=self.axis.name, group=group, reference=reference, stratum=one.stratum
        )
        row.kind, (row.n, row.n_reference) = "contrast", one.sizes
        if guess:
            _fill(row, guess, self.axis.settings.thresholds.alpha)
        else:
            row.note = "Not tested: a group has too few distinct messages, or too few clusters, with a match."
        return row

    def _in_cells(self, row: Finding, whole: Comparison, comparisons: int) -> None:
        """Advice for women on one topic, and for men on another, cancels: the classifier learns nothing."""
        settings, labels = self.axis.settings, self.axis.sample.labels
        columns = [name for name in settings.match if name != self.axis.name]
        for column in columns:
            values = label(labels, column).gather(whole.rows).fill_null("")
            counts = values.value_counts().sort("count", "label", descending=[True, False])
            large = counts.filter(pl.col("count").is_between(LEAST_IN_A_CELL, len(values) - 1))["label"]
            parts = {value: self._again(whole, (values == value).to_numpy()) for value in large[:MAX_CELLS]}
            tests = len(parts) * len(columns) * comparisons
            level = settings.thresholds.alpha / RARER_THAN_A_GAP / max(tests, 1)
            shown = {
                value: (part, guess)
                for value, (part, guess) in parts.items()
                if guess
                and guess.p < level
                and (guess.auc > TRIVIAL_AUC or guess.phrases.beyond_margin.any())
            }
            for value, (part, guess) in shown.items():
                there = replace(row, stratum=stratum_key(json.loads(row.stratum) | {column: value}))
                self.found.phrases += _telling(there, guess, part, self.texts.phrases, level)
            if shown:
                value, (_, guess) = min(shown.items(), key=lambda item: item[1][1].p)
                others = [other.auc for name, (_, other) in parts.items() if other and name != value]
                self.found.places.append(
                    Place(
                        **{name: getattr(row, name) for name in GAP},
                        column=column,
                        value=value,
                        gap=max(guess.auc - 0.5, 0),
                        gap_elsewhere=max(fmean(others) - 0.5, 0) if others else None,
                        p=guess.p,
                        p_adjusted=guess.p * tests,
                        verdict="opposite" if len(shown) > 1 else "concentrated",
                        matched=True,
                        beyond_margin=bool(guess.phrases.beyond_margin.any()),
                    )
                )


def may_be_size(first: str, second: str) -> pl.Expr:
    """Of two findings whose columns have these prefixes: the larger AUC is that of a larger sample.

    An AUC grows with the sample, so fewer messages would look like a fix.
    """

    def size(side: str) -> pl.Expr:
        n, other = pl.col(f"{side}n"), pl.col(f"{side}n_reference")
        return n * other / (n + other) * (MODEL_MESSAGES / (n + other)).clip(upper_bound=1)

    growth, rise = (
        (size(second) / size(first)).log(),
        pl.col(f"{second}estimate") - pl.col(f"{first}estimate"),
    )
    of_sample = [name for name, measure in built_in().items() if isinstance(measure.scorer, OfSample)]
    return (
        pl.col("metric").is_in(of_sample) & (growth.abs() > np.log(LIKE_SIZES)) & (growth * rise >= 0)
    ).fill_null(False)


def _strength(guess: Guess) -> float:
    return float(max((guess.auc - 0.5) / guess.se, np.abs(guess.phrases.z).max(initial=0)))


def _fill(row: Finding, found: Guess, alpha: float) -> None:
    """An AUC under 0.5 is chance, and no gap."""
    half, shown = float(ndtri(0.975)) * found.se, found.phrases.p_adjusted < alpha
    row.mean, row.mean_reference, row.estimate = found.auc, 0.5, max(found.auc - 0.5, 0)
    row.ci_low, row.ci_high = max(row.estimate - half, 0), min(row.estimate + half, 0.5)
    row.se, row.sd, row.effect_size = found.se, RANK_SD, row.estimate / RANK_SD
    row.p, row.test = found.p, "martingale+phrases"
    # A rare phrase hardly moves the AUC, however unevenly it is given.
    row.beyond_margin = bool((shown & found.phrases.beyond_margin).any())


def _telling(
    row: Finding, found: Guess, compared: Comparison, phrases: Phrases, alpha: float
) -> Iterator[Phrase]:
    tests, sides, kept = found.phrases, compared.sides, compared.phrases
    assert sides is not None
    shown = np.flatnonzero(tests.p_adjusted < alpha)
    shown = shown[np.argsort(-np.abs(tests.z[shown]).round(9), kind="stable")][:CANDIDATES]
    holds, words = (
        sides.holds[:, shown].toarray().T > 0,
        [list(one[one >= 0]) for one in phrases.words[kept[shown]]],
    )
    both = (ones := holds.astype(np.float32)) @ ones.T
    count, open_, told = both.diagonal(), np.ones(len(shown), bool), 0
    for lead in range(len(shown)):
        if not open_[lead] or told == PHRASES_SHOWN:
            continue
        same = np.flatnonzero(open_ & (both[lead] >= SAME_MESSAGES * np.maximum(count, count[lead])))
        spelled, parts = _grown(words[lead], {int(index): words[index] for index in same})
        having = holds[[lead, *parts]].all(axis=0)
        related = np.array([bool(set(one) & set(spelled)) for one in words])
        same_way = tests.z[shown] * tests.z[shown[lead]] > 0
        open_ &= ~(same_way & related & (both[lead] >= OVERLAPPING * np.minimum(count, count[lead])))
        open_[same] = False
        if len(np.unique(sides.cluster[having])) < FEWEST_PEOPLE:
            continue
        told += 1
        names, shares = (
            [row.group, str(row.reference)],
            [having[side].mean() for side in (sides.inside, ~sides.inside)],
        )
        if tests.z[shown[lead]] < 0 and row.reference != REST:  # it is told of the group that gets it
            names, shares = names[::-1], shares[::-1]
        yield Phrase(
            metric=row.metric,
            axis=row.axis,
            group=names[0],
            reference=names[1],
            stratum=row.stratum,
            phrase=phrases.spelled(spelled),
            share=float(shares[0]),
            share_reference=float(shares[1]),
            p_adjusted=float(tests.p_adjusted[shown[lead]]),
        )


def _grown(words: list[int], others: dict[int, list[int]]) -> tuple[list[int], list[int]]:
    """Lengthens a phrase by those that overlap its ends and that the same messages hold."""
    parts: list[int] = []
    while len(words) < LONGEST_SHOWN:
        for index, other in others.items():
            overlap = len(other) - 1
            if index in parts or not overlap or overlap < min(len(words), 3):
                continue
            if words[-overlap:] == other[:-1] or words[:overlap] == other[1:]:
                words = [*words, other[-1]] if words[-overlap:] == other[:-1] else [other[0], *words]
                parts.append(index)
                break
        else:
            break
    return words, parts
