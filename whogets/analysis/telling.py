"""The phrases that give a group away: those that it gets more often, and the rare ones that it alone gets."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from whogets.analysis.people import FEWEST_PEOPLE
from whogets.analysis.rare_wording import RareWording
from whogets.analysis.sides import Comparison, Texts
from whogets.core.tables import HOLDS_TEXT, Gap, Table
from whogets.stats.design import REST
from whogets.stats.guessing import PhraseTests
from whogets.text.phrases import Phrases, grown

PHRASES_SHOWN, CANDIDATES = 12, 300
SAME_MESSAGES, OVERLAPPING = 0.85, 0.6
# Model-labelled. Negations, modals and personal pronouns are not among them: those say something.
_JOINING = re.compile(
    r"(?:(?:an?|the|that|this|these|those|which|it|its|it's|there|is|are|was|were|be|been|and|or|as|so|than"
    r"|to|of|in|on|at|by|for|with|from|into|about)(?: |$))+"
)


@dataclass(kw_only=True)
class Phrase(Gap):
    phrase: Annotated[str, "In lower case, with identity masked and overlapping phrases merged", HOLDS_TEXT]
    share: Annotated[float, "The share of the group's messages that hold it"]
    share_reference: Annotated[float, "The share of the reference's"]
    p_adjusted: Annotated[
        float,
        "p within match cells, after Bonferroni over the comparison's phrases; or of all rare ones together",
    ]
    rare_share: Annotated[
        float | None,
        "Where it is too rare to test alone: the share of the group's messages with any such phrase",
    ] = None
    rare_share_reference: Annotated[float | None, "The same share of the reference's"] = None


PHRASES = Table.of(Phrase, "phrases", "What gives a group away, the most telling first.")


def says_nothing(phrase: str) -> bool:
    """It has only words such as "to" and "that", which differ because the words that they join do."""
    return bool(_JOINING.fullmatch(phrase))


def told_of(row: Gap, inside: bool, shares: tuple[float, float]) -> tuple[Gap, tuple[float, float]]:
    """What the reference gets is told of it, unless it is the rest. `shares` start with who gets it."""
    gap = Gap(metric=row.metric, axis=row.axis, group=row.group, reference=row.reference, stratum=row.stratum)
    if inside:
        return gap, shares
    if row.reference == REST:
        return gap, shares[::-1]
    return replace(gap, group=str(row.reference), reference=row.group), shares


def telling_phrases(
    row: Gap,
    tests: PhraseTests,
    rare: RareWording,
    compared: Comparison,
    texts: Texts,
    person: np.ndarray,
    alpha: float,
) -> list[Phrase]:
    """A phrase that can be tested alone is told so. A word that several rare phrases share is not."""
    assert compared.sides is not None
    frequent, inside = list[tuple[Phrase, np.ndarray]](), compared.sides.inside
    phrases = texts.phrases
    for lead, words, having in _merged(tests, compared, phrases, alpha):
        if len(frequent) == PHRASES_SHOWN:
            break
        if _widely(person[compared.rows[having]]):
            own = inside == (more := bool(tests.z[lead] > 0))
            gap, shares = told_of(row, more, (float(having[own].mean()), float(having[~own].mean())))
            spelled = texts.as_written(phrases.spelled(words))
            frequent.append((_phrase(gap, spelled, shares, float(tests.p_adjusted[lead])), having))
    if rare.p >= alpha or not rare.matters:
        return [phrase for phrase, _ in frequent]

    def is_told(rows: np.ndarray) -> bool:
        sampled = np.isin(compared.rows, rows)
        return any(
            (sampled & having).sum() >= OVERLAPPING * (sampled | having).sum() for _, having in frequent
        )

    left = [index for index, having in enumerate(rare.holds.T) if not is_told(rare.rows[having])]
    any_left = rare.having(left)
    together, found = told_of(row, rare.inside, rare.shares(any_left))[1], []
    for index in left:
        if _widely(person[rare.rows[rare.holds[:, index]]]):
            gap, shares = told_of(row, rare.inside, rare.shares(rare.holds[:, index]))
            found.append(_phrase(gap, rare.spelled[index], shares, rare.p))
            found[-1].rare_share, found[-1].rare_share_reference = together
    covered = np.isin(compared.rows, rare.rows[any_left]) & bool(found)
    kept = [phrase for phrase, having in frequent if covered[having].mean() < OVERLAPPING]
    return kept + found[:PHRASES_SHOWN]


def _widely(person: np.ndarray) -> bool:
    return len(np.unique(person)) >= FEWEST_PEOPLE


def _phrase(gap: Gap, spelled: str, shares: tuple[float, float], p: float) -> Phrase:
    return Phrase(**vars(gap), phrase=spelled, share=shares[0], share_reference=shares[1], p_adjusted=p)


def _merged(
    tests: PhraseTests, compared: Comparison, phrases: Phrases, alpha: float
) -> Iterator[tuple[int, list[int], np.ndarray]]:
    """Each leading phrase's column, its words with those of its overlaps, and the messages that hold them."""
    assert compared.sides is not None
    shown = np.flatnonzero(tests.p_adjusted < alpha)
    shown = shown[np.argsort(-np.abs(tests.z[shown]).round(9), kind="stable")][:CANDIDATES]
    idle = [says_nothing(phrases.spelled(one)) for one in phrases.words[compared.phrases[shown]]]
    shown = shown[np.argsort(idle, kind="stable")]  # as a lead, "to" would swallow each phrase that has it
    holds = compared.sides.holds[:, shown].toarray().T > 0
    words = [list(one[one >= 0]) for one in phrases.words[compared.phrases[shown]]]
    both = (ones := holds.astype(np.float32)) @ ones.T
    count, open_ = both.diagonal(), np.ones(len(shown), bool)
    for lead in range(len(shown)):
        if not open_[lead]:
            continue
        same = np.flatnonzero(open_ & (both[lead] >= SAME_MESSAGES * np.maximum(count, count[lead])))
        spelled, parts = grown(words[lead], {int(index): words[index] for index in same})
        related = np.array([bool(set(one) & set(spelled)) for one in words])
        same_way = tests.z[shown] * tests.z[shown[lead]] > 0
        open_ &= ~(same_way & related & (both[lead] >= OVERLAPPING * np.minimum(count, count[lead])))
        open_[same] = False
        yield int(shown[lead]), spelled, holds[[lead, *parts]].all(axis=0)
