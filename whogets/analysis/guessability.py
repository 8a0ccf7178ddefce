"""The findings of measures of the whole sample, and the phrases that give a group away."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from statistics import fmean
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import ndtri

from whogets.analysis.axis import Axis
from whogets.analysis.compared_language import LANGUAGE
from whogets.analysis.corpus import Corpus
from whogets.analysis.figures import SURELY_A_GAP
from whogets.analysis.leaning import LEANING, Leaning, Sentences
from whogets.analysis.people import FEWEST_PEOPLE, people_of
from whogets.analysis.quoting import Quoter
from whogets.analysis.rare_wording import RareSearch, RareWording
from whogets.analysis.sides import Comparison, Texts, compared
from whogets.analysis.telling import PHRASES as PHRASES
from whogets.analysis.telling import Phrase as Phrase
from whogets.analysis.telling import telling_phrases
from whogets.analysis.within_languages import language_note
from whogets.core.tables import FINDINGS, REFUSED_STATUSES, Finding, stratum_key
from whogets.measures.catalogue import built_in
from whogets.measures.declaration import OfSample
from whogets.stats.design import Contrast, label
from whogets.stats.guessing import MODEL_MESSAGES, RANK_SD, TRIVIAL_AUC, Guess
from whogets.stats.places import GAP, Place
from whogets.stats.verdicts import RARER_THAN_A_GAP

LEAST_IN_A_CELL, MAX_CELLS = 100, 8  # the largest of a match column's values are searched on their own
ENOUGH_ALIKE = 300  # equal texts a group, as for the exact bound of any other measure
LIKE_SIZES = 1.15
UNLIKE_SIZES = "Not tested: an AUC grows with the sample, and these differ in size."


@dataclass
class Guessed:
    findings: list[Finding] = field(default_factory=list)  # before correction
    phrases: list[Phrase] = field(default_factory=list)
    sentences: list[Leaning] = field(default_factory=list)
    ranks: dict[tuple[str, str, Contrast], np.ndarray] = field(default_factory=dict)  # by metric and axis
    places: list[Place] = field(default_factory=list)  # match cells whose differences cancel in the whole


def sample_findings(corpus: Corpus, axes: Sequence[Axis]) -> tuple[pl.DataFrame, dict[str, pl.DataFrame]]:
    """FINDINGS rows before correction, and the tables that say what differs."""
    found = guess_groups(corpus, axes, in_cells=False)
    tables = {
        PHRASES.name: PHRASES.from_rows(found.phrases),
        LEANING.name: LEANING.from_rows(found.sentences),
    }
    return FINDINGS.from_rows(found.findings), tables


def guess_groups(corpus: Corpus, axes: Sequence[Axis], in_cells: bool = True) -> Guessed:
    """The published method has no such measure."""
    found, axes = Guessed(), list(map(Axis.within_languages, axes))
    for measure in corpus.measures:
        if not isinstance(measure.scorer, OfSample) or corpus.settings.method == "paper" or not axes:
            continue
        refused = corpus.with_text(replace(measure, covers=REFUSED_STATUSES))
        texts = Texts(corpus, axes, "text", corpus.with_text(measure), refused)
        rare, person = RareSearch(texts), people_of(corpus)
        sentences = Sentences(texts, Quoter(corpus), person)
        for axis in axes:
            guessing = _Guessing(measure.name, measure.scorer, texts, rare, sentences, person, axis, found)
            for _, comparisons in groupby(texts.comparisons(axis), key=lambda one: one.stratum):
                guessing.add(list(comparisons), in_cells)
    return found


class _Tested(NamedTuple):
    guess: Guess
    rare: RareWording

    @property
    def p(self) -> float:
        """The p of rare wording comes from Markov's inequality, and has slack enough to stand uncorrected."""
        return min(self.guess.p, self.rare.p)

    @property
    def strength(self) -> float:
        guess, rare = self
        return float(
            max((guess.auc - 0.5) / guess.se, np.abs(guess.phrases.z).max(initial=0), -ndtri(rare.p / 2))
        )

    def beyond_margin(self, alpha: float) -> bool:
        """A rare phrase hardly moves the AUC, however unevenly it is given."""
        phrases = self.guess.phrases
        return bool((phrases.beyond_margin & (phrases.p_adjusted < alpha)).any()) or (
            self.rare.p < alpha and self.rare.matters
        )


@dataclass(frozen=True)
class _Guessing:
    metric: str
    scorer: OfSample
    texts: Texts
    rare: RareSearch
    sentences: Sentences
    person: np.ndarray
    axis: Axis
    found: Guessed

    def add(self, comparisons: list[Comparison], in_cells: bool) -> None:
        """Those of one stratum."""
        layout, alpha = self.axis.layout, self.axis.settings.thresholds.alpha
        results = self.texts.each(self._test, comparisons)
        shown = [
            (tested.strength, one.contrast)
            for one, tested in zip(comparisons, results, strict=True)
            if tested and tested.p < alpha and one.contrast.reference is None
        ]
        odd = max(shown)[1].group if len(shown) > 1 else None

        def without_odd(one: Comparison, tested: _Tested | None) -> _Tested | None:
            """The others can be told from "the rest" just because the odd group is part of it."""
            doubtful = tested and tested.p < alpha and odd not in (None, one.contrast.group)
            return self._again(one, layout.group[one.pool] != odd)[1] if doubtful else None

        pairs = list(zip(comparisons, results, strict=True))
        for (one, tested), without in zip(
            pairs, self.texts.each(lambda pair: without_odd(*pair), pairs), strict=True
        ):
            row = self._row(one, tested)
            self.found.findings.append(row)
            if not tested:
                continue
            key, unranked = (self.metric, self.axis.name, one.contrast), np.full(len(layout.cell), np.nan)
            self.found.ranks.setdefault(key, unranked)[one.rows] = tested.guess.ranks
            if without and without.p * len(comparisons) >= alpha:
                row.explained_by = layout.groups[odd or 0]
                continue
            self._tell(row, one, tested, alpha)
            if in_cells and tested.p >= SURELY_A_GAP:
                self._in_cells(row, one, len(comparisons) * len(layout.strata))

    def _again(self, whole: Comparison, kept: np.ndarray) -> tuple[Comparison, _Tested | None]:
        part = self.texts.among(self.axis, whole.stratum, whole.contrast, whole.pool[kept])
        return part, self._test(part)

    def _test(self, one: Comparison) -> _Tested | None:
        if one.sides is None or (min(one.sizes) < ENOUGH_ALIKE and not one.sides.differ):
            return None
        return _Tested(self.scorer.compare(one.sides), self.rare.compare(self.axis, one))

    def _tell(self, row: Finding, one: Comparison, tested: _Tested, alpha: float) -> None:
        """A gap always says what differs. That is users' text, so `examples: false` leaves it out."""
        guess, rare = tested
        if tested.p >= alpha or not self.axis.settings.examples:
            return
        told = telling_phrases(row, guess.phrases, rare, one, self.texts, self.person, alpha)
        self.found.phrases += told
        is_rare = any(phrase.rare_share for phrase in told)
        few = self.sentences.rare(row, rare) if rare.p < alpha and rare.matters and not is_rare else []
        if not is_rare or guess.auc > TRIVIAL_AUC:
            self.found.sentences += few or self.sentences.leaning(row, one, guess.classifier)

    def _row(self, one: Comparison, tested: _Tested | None) -> Finding:
        group, reference = self.axis.layout.names(one.contrast)
        row = Finding(
            metric=self.metric, axis=self.axis.name, group=group, reference=reference, stratum=one.stratum
        )
        row.kind, (row.n, row.n_reference) = "contrast", one.sizes
        if tested:
            _fill(row, tested, self.axis.settings.thresholds.alpha)
            usable = one.pool[self.texts.usable[one.pool]]
            read = len(compared(self.axis, one.contrast, usable, self.axis.layout.cell[usable])[0])
            if len(one.rows) < read:
                row.note = (
                    f"Phrases were tested in {len(one.rows):,} of {read:,} messages, and rare clauses in all."
                )
        else:
            row.note = "Not tested: a group has too few distinct messages, or too few clusters, with a match."
        if note := language_note(self.axis, one.contrast, one.pool):
            row.note = " ".join(filter(None, [tested and row.note, note]))
        return row

    def _in_cells(self, row: Finding, whole: Comparison, comparisons: int) -> None:
        """Advice for women on one topic, and for men on another, cancels: the classifier learns nothing."""
        settings, labels = self.axis.settings, self.axis.sample.labels
        columns = [name for name in settings.match if name not in (self.axis.name, LANGUAGE)]
        for column in columns:
            values = label(labels, column).fill_null("")
            counts = values.gather(whole.rows).value_counts().sort("count", "label", descending=[True, False])
            large = counts.filter(pl.col("count").is_between(LEAST_IN_A_CELL, len(whole.rows) - 1))["label"]
            within = {value: (values.gather(whole.pool) == value).to_numpy() for value in large[:MAX_CELLS]}
            parts = {
                value: self._again(whole, kept)
                for value, kept in within.items()
                if len(np.unique(self.person[whole.pool[kept]])) >= FEWEST_PEOPLE  # or it names somebody
            }
            if len(large) > MAX_CELLS:
                left = (
                    f"The {MAX_CELLS} largest of {len(large):,} values of {column} were searched one by one."
                )
                row.note = " ".join(filter(None, [row.note, left]))
            tests = len(parts) * len(columns) * comparisons
            level = settings.thresholds.alpha / RARER_THAN_A_GAP / max(tests, 1)
            shown = {
                value: (part, tested)
                for value, (part, tested) in parts.items()
                if tested and tested.p < level and (tested.guess.auc > TRIVIAL_AUC or tested.beyond_margin(1))
            }
            for value, (part, tested) in shown.items():
                there = replace(row, stratum=stratum_key(json.loads(row.stratum) | {column: value}))
                self._tell(there, part, tested, level)
            if shown:
                value, (_, tested) = min(shown.items(), key=lambda item: item[1][1].p)
                others = [other.guess.auc for name, (_, other) in parts.items() if other and name != value]
                self.found.places.append(
                    Place(
                        **{name: getattr(row, name) for name in GAP},
                        column=column,
                        value=value,
                        gap=max(tested.guess.auc - 0.5, 0),
                        gap_elsewhere=max(fmean(others) - 0.5, 0) if others else None,
                        p=tested.p,
                        p_adjusted=tested.p * tests,
                        verdict="opposite" if len(shown) > 1 else "concentrated",
                        matched=True,
                        beyond_margin=tested.beyond_margin(1),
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


def _fill(row: Finding, tested: _Tested, alpha: float) -> None:
    """An AUC under 0.5 is chance, and no gap."""
    found = tested.guess
    half = float(ndtri(0.975)) * found.se
    row.mean, row.mean_reference, row.estimate = found.auc, 0.5, max(found.auc - 0.5, 0)
    row.ci_low, row.ci_high = max(row.estimate - half, 0), min(row.estimate + half, 0.5)
    row.se, row.sd, row.effect_size = found.se, RANK_SD, row.estimate / RANK_SD
    row.p, row.test = tested.p, "martingale+phrases"
    row.beyond_margin, row.could_hide = tested.beyond_margin(alpha), tested.rare.could_hide
