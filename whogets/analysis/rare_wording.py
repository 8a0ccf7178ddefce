"""Wording that only a few people get: in the clauses of every message, and the phrases of a sample."""

from collections.abc import Iterator
from itertools import pairwise
from threading import Lock
from typing import NamedTuple

import numpy as np
import polars as pl

from whogets.analysis.axis import Axis
from whogets.analysis.sides import Comparison, Texts, compared
from whogets.stats.design import renumber
from whogets.stats.rare_wording import FEWEST_HOLDERS, NOVEL, Rare, Readers, could_hide, rare_wording
from whogets.stats.verdicts import POINT
from whogets.text.clauses import clauses_of, own_runs
from whogets.text.phrases import grown, words_of

_LIKELY, _NAMED_ANYWAY, _MOST_NAMED = 0.5, 3, 40  # a phrase's chance of being one side's own, and two counts
_COMMON = 0.1  # of the messages; a hidden word in more is not what a clause is about


class RareWording(NamedTuple):
    p: float
    could_hide: float
    inside: bool = True  # the side that gets it is the group, and not the reference
    # Where p is small:
    spelled: tuple[str, ...] = ()  # the likeliest first
    rows: np.ndarray = np.zeros(0, int)  # of the sample
    holds: np.ndarray = np.zeros((0, 0), bool)  # rows x spelled
    own: np.ndarray = np.zeros(0, bool)  # the rows of the side that gets it

    def having(self, phrases: list[int] | slice = slice(None)) -> np.ndarray:
        """The rows that hold any of these."""
        return self.holds[:, phrases].sum(axis=1) > 0

    def shares(self, having: np.ndarray) -> tuple[float, float]:
        """Of that side's messages, and of the other's."""
        return float(having[self.own].mean()), float(having[~self.own].mean())

    @property
    def matters(self) -> bool:
        return bool(self.spelled and np.subtract(*self.shares(self.having())) >= POINT)


class RareSearch:
    def __init__(self, texts: Texts) -> None:
        self._texts, size = texts, len(texts.sampled)
        self._in_turn = Lock()  # a search of every message's clauses is a large day's peak of memory
        self._clauses = clauses_of(texts.batches(), size, FEWEST_HOLDERS)
        own, runs = own_runs(self._clauses, texts.phrases, np.flatnonzero(texts.sampled))
        self._novelty = np.maximum(own, NOVEL * own / runs.clip(1))  # a short clause can be wholly novel too
        vocabulary = texts.phrases.vocabulary
        self._words = texts.phrases.found_in(self._clauses.spelled)[:, : len(vocabulary)]
        holds = texts.phrases.holds[:, : len(vocabulary)]
        self._common = holds.sum(axis=0) > _COMMON * holds.shape[0]
        # Names that the masking missed are rare, and each goes to one group.
        words = words_of(self._clauses.spelled).drop_nulls()
        self._named = words.filter(texts.may_be_names(words["word"]))["text"].to_numpy()
        self._may_be_name = np.append(texts.may_be_names(vocabulary), False)

    def compare(self, axis: Axis, one: Comparison) -> RareWording:
        assert one.sides is not None
        texts, alpha = self._texts, axis.settings.thresholds.alpha
        # A refusal is compared with refusals, or a gap in refusals would be told twice.
        cell = 2 * axis.layout.cell[one.pool] + ~texts.usable[one.pool]
        rows, inside, cell = compared(axis, one.contrast, one.pool, cell)
        everyone = self._readers(axis, rows, inside, cell)
        usable = self._words @ (one.hidden & ~self._common | texts.figures[axis.name]) == 0
        usable[self._named] = False
        with self._in_turn:
            by_clause = rare_wording(self._clauses.holds[rows], everyone, self._novelty, usable)

        plain = ~self._may_be_name[texts.phrases.words[one.phrases]].any(axis=1)
        sampled = self._readers(axis, one.rows, one.sides.inside, one.sides.cell)
        by_phrase = rare_wording(one.sides.holds, sampled, usable=plain)

        sides = [True] if one.contrast.reference is None else [True, False]  # the rest are compared in turn
        hidden = max(POINT, *(could_hide(everyone, side, by_clause.start) for side in sides))
        found = RareWording(min(2 * by_clause.p, 2 * by_phrase.p, 1), hidden)
        if found.p >= alpha:
            return found
        if by_clause.p < max(alpha / 100, by_phrase.p):  # a whole clause says more
            best, named = (
                by_clause,
                [
                    (column, self._clauses.spelled[int(column)])
                    for same in _likeliest(by_clause)
                    for column in [max(same, key=lambda column: self._novelty[column])]
                ],
            )
            holds = self._clauses.holds[:, [column for column, _ in named]][rows]
        else:
            best, rows, inside = by_phrase, one.rows, one.sides.inside
            named = list(self._spelled(by_phrase, one.phrases))
            holds = one.sides.holds[:, [column for column, _ in named]]
        spelled, having = tuple(texts.as_written(one) for _, one in named), holds.astype(bool).toarray()
        return RareWording(
            found.p, found.could_hide, best.inside, spelled, rows, having, inside == best.inside
        )

    def _readers(self, axis: Axis, rows: np.ndarray, inside: np.ndarray, cell: np.ndarray) -> Readers:
        cluster = np.arange(len(rows)) if axis.layout.cluster is None else renumber(axis.layout.cluster[rows])
        text = pl.Series(self._clauses.text[rows]).rank("dense").to_numpy().astype(np.int64) - 1
        return Readers(
            inside, cell, cluster, self._texts.lots[axis.name][rows], self._clauses.length[rows], text
        )

    def _spelled(self, found: Rare, columns: np.ndarray) -> Iterator[tuple[int, str]]:
        """The runs of words that the same messages hold, joined. Other runs of those words are left out."""
        phrases, seen = self._texts.phrases, set[str]()
        for same in _likeliest(found):
            runs = sorted(
                (list(run[run >= 0]) for run in phrases.words[columns[same]]), key=len, reverse=True
            )
            words = phrases.spelled(grown(runs[0], dict(enumerate(runs)))[0]).split()
            pairs = set(map(" ".join, pairwise(words))) or set(words)
            if 2 * len(pairs & seen) <= len(pairs):
                yield int(same[0]), " ".join(words)
            seen |= pairs | set(words)


def _likeliest(found: Rare) -> Iterator[np.ndarray]:
    """The columns of each likely phrase."""
    kinds, first = np.unique(found.same[likely := np.flatnonzero(found.chance > 0)], return_index=True)
    chance = found.chance[likely[first]]
    for rank, index in enumerate(np.argsort(-chance.round(9), kind="stable")[:_MOST_NAMED]):
        if chance[index] >= (_LIKELY if rank >= _NAMED_ANYWAY else chance.max() / 2):
            yield np.flatnonzero(found.same == kinds[index])
