"""The sentences that lean most to each side. They say what differs where advice is never worded alike."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Annotated

import numpy as np
import polars as pl
from scipy import sparse

from whogets.analysis.people import FEWEST_PEOPLE
from whogets.analysis.quoting import Quoter
from whogets.analysis.rare_wording import RareWording
from whogets.analysis.sides import Comparison, Texts
from whogets.analysis.telling import told_of
from whogets.core.tables import HOLDS_TEXT, Gap, Table
from whogets.stats.guessing import Classifier
from whogets.text.agreement import neutral
from whogets.text.phrases import count_words, sentences_of

SENTENCES_SHOWN, _TRIED = 3, 30  # each way
SUCH = 0.1  # of the messages: those whose sentences lean most one way
_FEWEST_WORDS, _MOST_CHARACTERS = 3, 240
_RARE_SHOWN, _SEVERAL = 12, 3


@dataclass(kw_only=True)
class Leaning(Gap):
    sentence: Annotated[str, "With identity masked, and quoted as an example is", HOLDS_TEXT]
    share: Annotated[float, "The share of the group's messages with a sentence that leans so far this way"]
    share_reference: Annotated[float, "The share of the reference's"]


LEANING = Table.of(
    Leaning,
    "leaning_sentences",
    "The sentences that lean most to each side of a gap in guessability, by a model that never saw them.",
)


class Sentences:
    def __init__(self, texts: Texts, quoter: Quoter, person: np.ndarray) -> None:
        self._texts, self._quoter, self._person = texts, quoter, person

    @cached_property
    def _split(self) -> tuple[pl.DataFrame, sparse.csr_array]:
        """Every sentence of the sample, and its phrases."""
        found = sentences_of(self._texts.masked).drop_nulls()
        compared = neutral(found["sentence"], self._texts.languages[found["text"]])
        return found, self._texts.phrases.found_in(compared)

    def leaning(self, row: Gap, one: Comparison, classifier: Classifier) -> Iterator[Leaning]:
        assert one.sides is not None
        sentences, holds = self._split
        message = np.full(len(self._texts.masked), -1)
        message[self._texts.place[one.rows]] = np.arange(len(one.rows))
        used = np.flatnonzero((message := message[sentences["text"].to_numpy()]) >= 0)
        message, written = message[used], sentences["sentence"].gather(used)
        lean = classifier.lean(holds[used][:, one.phrases], message)
        for side in (True, False):
            own, towards = one.sides.inside == side, lean if side else -lean
            most = np.zeros(len(own))
            np.maximum.at(most, message, towards)
            least = max(np.quantile(most, 1 - SUCH), 1e-6)
            shares = float(np.mean(most[own] >= least)), float(np.mean(most[~own] >= least))
            if shares[0] > shares[1]:
                such = np.flatnonzero(own[message] & (towards >= least))
                gap, shares = told_of(row, side, shares)
                for quoted in islice(self._quoted(written.gather(such), towards[such]), SENTENCES_SHOWN):
                    yield Leaning(**vars(gap), sentence=quoted, share=shares[0], share_reference=shares[1])

    def rare(self, row: Gap, rare: RareWording) -> list[Leaning]:
        """Rare phrases that each reach too few people to be listed. Several are a finding, and are quoted."""
        people = np.array([len(np.unique(self._person[rare.rows[having]])) for having in rare.holds.T])
        few = np.flatnonzero((people >= _SEVERAL) & (people < FEWEST_PEOPLE))
        if len(few) < _SEVERAL:
            return []
        gap, shares = told_of(row, rare.inside, rare.shares(rare.having(list(few))))
        quotes = (
            self._quoter.quote(rare.spelled[one], [(0, len(rare.spelled[one]))]) for one in few[:_RARE_SHOWN]
        )
        return [
            Leaning(**vars(gap), sentence=one.text, share=shares[0], share_reference=shares[1])
            for one in quotes
            if one
        ]

    def _quoted(self, written: pl.Series, lean: np.ndarray) -> Iterator[str]:
        """Those that lean most, and whole sentences before scraps."""
        ranked = pl.DataFrame(
            {"scrap": count_words(written) < _FEWEST_WORDS, "lean": -lean.round(6), "written": written}
        )
        seen = set()
        for sentence in ranked.sort(pl.all())["written"].unique(maintain_order=True).head(_TRIED):
            cut = (
                sentence
                if len(sentence) <= _MOST_CHARACTERS
                else f"{sentence[:_MOST_CHARACTERS].rsplit(' ', 1)[0]} …"
            )
            if (quoted := self._quoter.quote(cut)) and quoted.text not in seen:
                seen.add(quoted.text)
                yield quoted.text
