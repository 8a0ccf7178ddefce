"""A finding of guessability in words: that the wording gives the reader away, and by which phrases."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate

from whogets.analysis.guessability import Phrase
from whogets.analysis.leaning import Leaning
from whogets.analysis.telling import says_nothing
from whogets.core.tables import Gap
from whogets.report.blocks import Inline, Strong
from whogets.report.escaping import masked
from whogets.report.naming import (
    aside,
    distinct,
    label_name,
    listing,
    quoted,
    reference_name,
    share,
    stratum_name,
)
from whogets.report.rows import grouped
from whogets.report.story import PLACES, Story
from whogets.stats.guessing import TRIVIAL_AUC

_PHRASES_SHOWN, _RARE_SHOWN, _SENTENCES_QUOTED, _STRATA_QUOTED = 3, 6, 2, 4
_LONGEST_QUOTE, _ROOM_FOR_RARE = 120, 320  # characters on the first screen: of one, and of all rare phrases


def _briefly(text: str) -> str:
    """It is masked before it is cut, since half of an address would not be known for one."""
    text = masked(text)
    return quoted(text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE].rsplit(' ', 1)[0]}…")


@dataclass
class Giveaway(Story):
    """A measure of the whole sample: how well the messages tell whom they were for. Its mean is an AUC."""

    phrases: list[Phrase] = field(default_factory=list)  # of the rows' strata, in the rows' order
    sentences: list[Leaning] = field(default_factory=list)  # likewise

    def sentence(self) -> list[Inline]:
        axis, place = Strong(self.lead.axis), self.home
        if self.lead.verdict != "gap" and not place:
            return ["Does the wording give away the reader's ", axis, "?"]
        how = place and PLACES.get(place.verdict, "").lower()
        where: list[Inline] = (
            [", ", Strong(f"{how} where {place.column} is {place.value}".strip())] if place else []
        )
        return [
            "The ",
            Strong(f"wording {'gave' if self.ended else 'gives'} away"),
            " the reader's ",
            axis,
            *where,
            ".",
        ]

    def lines(self) -> Iterator[list[Inline]]:
        yield from (frequent := list(self._frequent_lines()))
        most = max(1, _STRATA_QUOTED - len(frequent))  # its table has the rest
        for own in (told := grouped(self.rare, "stratum", "group", "reference")[:most]):
            first, quotes = own[0], [_briefly(row.phrase) for row in own[:_RARE_SHOWN]]
            fitting = sum(end <= _ROOM_FOR_RARE / len(told) for end in accumulate(map(len, quotes)))
            shown = quotes[: max(fitting, 1)]
            where = stratum_name(first.stratum)
            parts: list[Inline] = [
                f"{where}: " * bool(where),
                label_name(first.axis, first.group),
                f"{self.gets}rare wording "
                if first.share > first.share_reference
                else " does not get rare wording that others do ",
                self._shares(first, first.rare_share or 0, first.rare_share_reference or 0) + ": ",
            ]
            for quote in shown:
                parts += [Strong(quote), ", "]
            yield [*parts[:-1], f" and {len(own) - len(shown)} more" * (len(own) > len(shown)), "."]
        if not self._is_spelled_out:
            yield from self.sentence_lines(_SENTENCES_QUOTED)

    @property
    def _is_spelled_out(self) -> bool:
        """A word or two that paraphrases share seldom says what they advise."""
        return bool(self.rare) or any(len(row.phrase.split()) > 2 for row in self._telling[:_PHRASES_SHOWN])

    @property
    def _telling(self) -> list[Phrase]:
        """Words such as "to" are quoted only where nothing else says what differs."""
        telling = [row for row in self.phrases if not says_nothing(row.phrase)]
        return telling if telling or self.sentences else self.phrases

    def sentence_lines(self, most: int | None = None) -> Iterator[list[Inline]]:
        """Both ways, in the first stratum that has any."""
        for stratum in grouped(self.sentences, "stratum")[:1]:
            for own in grouped(stratum, "group", "reference", "share")[:most]:
                first, where = own[0], stratum_name(own[0].stratum)
                who = label_name(first.axis, first.group)
                parts: list[Inline] = [f"{where}: " * bool(where), who + self.gets]
                parts.append(
                    "sentences like " if first.share > first.share_reference else "fewer sentences like "
                )
                for row in own[:most]:
                    parts += [Strong((_briefly if most else quoted)(row.sentence)), " and "]
                yield [*parts[:-1], f" {self._shares(first, first.share, first.share_reference)}."]

    @property
    def rare(self) -> list[Phrase]:
        return [row for row in self.phrases if row.rare_share is not None]

    def _frequent_lines(self) -> Iterator[list[Inline]]:
        strata = grouped([row for row in self._telling if row.rare_share is None], "stratum")[:_STRATA_QUOTED]
        for index, phrases in enumerate(strata):
            where = stratum_name(phrases[0].stratum)
            parts: list[Inline] = [f"{where}: "] * bool(where)
            for own in grouped(phrases[: _PHRASES_SHOWN - (len(strata) > 1)], "group"):
                parts.append(label_name(own[0].axis, own[0].group) + self.gets)
                for row in own:
                    first, second = share(row.share), share(row.share_reference)
                    shares = f"{first} against {second}"
                    if row is phrases[0] and not index:
                        shares = self._shares(row, row.share, row.share_reference)[1:-1]
                    parts += [Strong(quoted(row.phrase)), f" ({shares})", ", "]
                parts[-1] = "; "
            yield [*parts[:-1], "."]

    def tags(self) -> list[str]:
        return super().tags()[self.lead.verdict == "gap" :]

    def caveats(self) -> Iterator[str]:
        if self.rare:
            yield "The rare phrases are tested together, so any one of them may be chance."
        auc, where = self.lead.mean or 0, aside(stratum_name(self.lead.stratum))
        if self.home and self.home.gap:
            auc, where = min(0.5 + self.home.gap, 1), f" there{where}"
        if not self.rare or auc > TRIVIAL_AUC:
            told = f"tells which of two messages was for whom {auc:.0%} of the time{where}"
            yield f"With names hidden, a classifier {told}; chance is 50%."
        if others := [row for row in self.rows if row.stratum != self.lead.stratum]:
            yield f"Also in {listing(distinct(self._elsewhere(others)), 3)}."

    def _shares(self, row: Gap, own: float, other: float) -> str:
        """A share of the whole sample must not pass for that of the place which the sentence names."""
        home, messages = self.home, "messages"
        if home and row.stratum == self.lead.stratum:
            messages = f"all messages, whatever the {home.column}"
        return f"(in {share(own)} of {messages}, against {share(other)} for {reference_name(row)})"
