"""The findings of measures of the whole sample, and the phrases that give a group away."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import polars as pl
from scipy.special import ndtri

from whogets.analysis.axis import Axis
from whogets.analysis.corpus import Corpus
from whogets.analysis.sides import Texts
from whogets.measures.declaration import OfSample
from whogets.stats.design import REST
from whogets.stats.guessing import RANK_SD, Guess, TwoSides
from whogets.tables import FINDINGS, HOLDS_TEXT, Finding, Gap, Table
from whogets.text.phrases import Phrases

PHRASES_SHOWN, CANDIDATES, LONGEST_SHOWN = 12, 300, 14
FEWEST_PEOPLE = 10  # a phrase that fewer got may identify them
SAME_MESSAGES, OVERLAPPING = 0.85, 0.6


@dataclass(kw_only=True)
class Phrase(Gap):
    phrase: Annotated[str, "In lower case, with identity masked and overlapping phrases merged", HOLDS_TEXT]
    share: Annotated[float, "The share of the group's messages that hold it"]
    share_reference: Annotated[float, "The share of the reference's"]
    p_adjusted: Annotated[float, "p within match cells, after Bonferroni over the comparison's phrases"]


PHRASES = Table.of(Phrase, "phrases", "What gives a group away, the most telling first.")


def sample_findings(corpus: Corpus, axes: Sequence[Axis]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """FINDINGS rows before correction, and PHRASES. The published method has no such measure."""
    findings: list[Finding] = []
    phrases: list[Phrase] = []
    for measure in corpus.measures:
        if not isinstance(measure.scorer, OfSample) or corpus.settings.method == "paper" or not axes:
            continue
        texts = Texts(corpus, axes, "text", corpus.with_text(measure))
        for axis in axes:
            for stratum, contrast, sizes, sides, kept in texts.comparisons(axis):
                group, reference = axis.layout.names(contrast)
                row = Finding(
                    metric=measure.name, axis=axis.name, group=group, reference=reference, stratum=stratum
                )
                row.kind, row.n, row.n_reference = "contrast", int(sizes[0]), int(sizes[1])
                if sides is None:
                    row.note = "Not tested: a group has too few messages, or too few clusters, with a match."
                else:
                    found = measure.scorer.compare(sides)
                    _fill(row, found, corpus.settings.thresholds.alpha)
                    phrases += _telling(row, found, sides, texts.phrases, kept, corpus)
                findings.append(row)
    return FINDINGS.from_rows(findings), PHRASES.from_rows(phrases)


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
    row: Finding, found: Guess, sides: TwoSides, phrases: Phrases, kept: np.ndarray, corpus: Corpus
) -> Iterator[Phrase]:
    tests = found.phrases
    shown = np.flatnonzero(tests.p_adjusted < corpus.settings.thresholds.alpha)
    shown = shown[np.argsort(-np.abs(tests.z[shown]).round(9), kind="stable")][:CANDIDATES]
    holds, words = (
        sides.holds[:, shown].toarray().T > 0,
        [list(one[one >= 0]) for one in phrases.words[kept[shown]]],
    )
    both = holds.astype(np.float32) @ holds.T.astype(np.float32)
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
