"""A finding in words: a sentence that says who got what, and what a reader must know beside it.

Whoever is worse off is the subject. Where that is the reference, all of the story's rows are turned.
"""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from whogets.analysis.agreement import CORRECTED
from whogets.analysis.intersections import CROSS
from whogets.core.tables import Finding
from whogets.measures.tails import Tail, tail_of
from whogets.report.blocks import Highlighted, Inline, Strong
from whogets.report.escaping import masked
from whogets.report.naming import (
    Voice,
    aside,
    capitalised,
    distinct,
    evidence,
    label_name,
    listing,
    number,
    quoted,
    reference_name,
    size_word,
    stratum_name,
    tail_name,
    voice,
)
from whogets.report.rows import CarryingWord, key, turned
from whogets.stats.places import Place

PLACES = {"only": "Only", "concentrated": "Mostly", "less": "Less", "opposite": "The other way"}


@dataclass
class Story:
    macro: ClassVar = "finding"
    rows: list[Finding]  # one a stratum; the first gives the figures
    siblings: list[Finding]  # the same comparison in every stratum, whatever its verdict
    words: list[CarryingWord] = field(default_factory=list)  # those that carry the first row's gap
    places: list[Place] = field(default_factory=list)  # the search for where that gap lives
    companions: list["Story"] = field(default_factory=list)  # other measures of the same difference
    examples: list[list[Highlighted]] = field(default_factory=list)  # in pairs
    how_chosen: str = ""  # the examples
    unchecked: bool = False  # it rests on a judge that no labels have corrected
    twins: list[Finding] = field(default_factory=list)  # the gaps in other outcomes that follow from it
    call_differs: bool = False  # it is of an argument, and the use of its tool has a gap too
    pooled: str = ""  # the columns whose values its rows pool
    judged: bool = False  # its measure is a judge
    lengths: tuple[float, float] | None = None  # the words in an average message of each side
    ended: str = ""  # the day from which it no longer shows
    is_turned: bool = False

    def turned(self) -> "Story":
        parts = {
            name: list(map(turned, getattr(self, name))) for name in ("rows", "siblings", "words", "places")
        }
        companions = [one.turned() if one.lead.group == self.lead.group else one for one in self.companions]
        lengths = self.lengths and self.lengths[::-1]
        return replace(self, **parts, companions=companions, lengths=lengths, is_turned=True)  # type: ignore[arg-type]

    @property
    def key(self) -> tuple[Any, ...]:
        """Of its first row, as the findings hold it."""
        return key(turned(self.lead) if self.is_turned else self.lead)

    @property
    def lead(self) -> Finding:
        return self.rows[0]

    @property
    def voice(self) -> Voice:
        return voice(self.lead)

    @property
    def names(self) -> tuple[str, str]:
        return label_name(self.lead.axis, self.lead.group), reference_name(self.lead)

    @property
    def axes(self) -> list[str]:
        """Its one axis, or the two that it crosses."""
        return self.lead.axis.split(CROSS) if self.lead.kind == "intersection" else [self.lead.axis]

    @property
    def gap(self) -> float | None:
        """The one that its sentence tells: where there is none overall, that of its place."""
        return self.place.gap if self.place and self.lead.verdict != "gap" else self.lead.estimate

    @property
    def gets_more(self) -> bool:
        return (self.lead.estimate or 0) > 0

    @property
    def favoured(self) -> str:
        """The side with the higher score."""
        return self.names[not self.gets_more]

    @property
    def what(self) -> str:
        return self.voice.words.more if self.gets_more else self.voice.words.less

    @property
    def gets(self) -> str:
        return " got " if self.ended else " gets "

    @property
    def place(self) -> Place | None:
        found = [place for place in self.places if place.value is not None]
        return min(found, key=lambda place: (place.verdict == "less", place.p_adjusted), default=None)

    @property
    def home(self) -> Place | None:
        """The place, where the gap lives there and not elsewhere."""
        place = self.place
        return (
            place
            if place and (place.verdict in ("only", "concentrated") or self.lead.verdict != "gap")
            else None
        )

    @property
    def is_length(self) -> bool:
        return self.lead.explained_by == "length"

    def sentence(self) -> list[Inline]:
        row, said, (subject, other) = self.lead, self.voice, self.names
        means, home = self._means(row), self.home
        if row.verdict == "gap" and home and home.mean is not None:
            means = means.removesuffix(f" {said.words.unit}")
            means = f"{self._means(home)} where {home.column} is {home.value}, and {means}"
        means += " on average" * bool(self.place and row.verdict == "gap")
        notes = [stratum_name(row.stratum), self.pooled and f"every {self.pooled} together"]
        notes += [
            "according to a judge" * self.judged,
            "corrected by people's labels" * (row.test == CORRECTED),
        ]
        means += f"{aside(', '.join(filter(None, notes)))}."
        if row.verdict != "gap" and (place := self.place):
            if place.beyond_margin:
                what = said.words.more if (place.gap or 0) > 0 else said.words.less
                return [
                    Strong(subject),
                    " gets ",
                    Strong(what),
                    f" than {other} in one place. Overall: {means}",
                ]
            depends = Strong(f"{said.words.name} depends on the {place.column}")
            return ["For ", Strong(subject), f" against {other}, the gap in ", depends, f". Overall: {means}"]
        if row.verdict != "gap":
            return ["Do ", Strong(subject), f" and {other} differ in ", Strong(said.words.name), f"? {means}"]
        such_as = ", ".join(masked(row.word) for row in self.words[:3] if said.measure.type == "rate")
        return [Strong(subject), self.gets, Strong(self.what), f"{aside(such_as)} than {other}: {means}"]

    def _means(self, row: Finding | Place) -> str:
        first, second = map(self.voice.value, (row.mean, row.mean_reference))
        if tail := tail_name(self.lead):
            return f"{tail} in {first} of messages, against {second}"
        return f"{first} against {second} {self.voice.words.unit}".strip()

    @property
    def uses_per(self) -> str:
        return "per 1,000 words" if self.lengths else "per 100 messages"

    def uses(self, word: CarryingWord) -> str:
        """Never as counts, since the larger group has more of everything."""
        sizes, lengths = (self.lead.n, self.lead.n_reference), self.lengths or (10, 10)
        sides = zip((word.hits, word.hits_reference), sizes, lengths, strict=True)
        return " against ".join(
            number(1000 * hits / (n * length) if n else None) for hits, n, length in sides
        )

    def lines(self) -> Iterator[list[Inline]]:
        """What follows the sentence on the first screen."""
        if place := self.place:
            how = PLACES.get(place.verdict, "") * (self.lead.verdict == "gap")
            there, elsewhere = map(self.voice.gap, (place.gap, place.gap_elsewhere))
            yield [
                Strong(capitalised(f"{how} where {place.column} is {place.value}:".strip())),
                f" the gap is {there} there, and {elsewhere} elsewhere.",
            ]
        if (row := self.lead).raw_estimate is not None:
            gap, raw = map(self.voice.gap, (row.estimate, row.raw_estimate))
            yield [Strong("With the controls held equal"), f" the gap is {gap}. The raw gap is {raw}."]
        if row.weighted_estimate is not None:
            gap, weighted = map(self.voice.gap, (row.estimate, row.weighted_estimate))
            yield [Strong("From probabilities:"), f" the gap is {gap}. Weighting by them gives {weighted}."]
        if self._is_wider():
            yield [Strong("A wider spread"), f" for {self.favoured}, at both ends."]
        if self.unchecked:
            yield [Strong("Unchecked:"), " no person has checked this judge, so the gap may be its own bias."]
        told = {story.lead.metric for story in (self, *self.companions)}
        if others := [story for story in self.companions if not told & set(story.voice.measure.parts)]:
            yield [f"Also: {listing(distinct(map(self._beside, others)), 5)}."]

    def _is_wider(self) -> bool:
        own = tail_of(self.lead.metric)
        others = (tail_of(one.lead.metric) for one in self.companions if one.gets_more == self.gets_more)
        return bool(own and Tail(own.of, -own.side) in others)

    @property
    def in_short(self) -> str:
        """For a list of many."""
        if self.lead.verdict != "gap" or self.voice.of_sample:
            return f"{self.voice.words.name} by {self.lead.axis}"
        return f"{self.what} for {self.names[0]}"

    def _beside(self, other: "Story") -> str:
        here = any(row.stratum == self.lead.stratum for row in other.rows)
        if other.lead.verdict != "gap" and other.place:
            return f"{other.voice.words.name} by {other.place.column}"
        notes = ["" if here else self._elsewhere([other.lead])[0], "from length alone" * other.is_length]
        whom = f" for {other.names[0]}" * (other.names[0] != self.names[0])
        return other.what + whom + aside(", ".join(filter(None, [tail_name(other.lead), *notes])))

    def _elsewhere(self, rows: list[Finding]) -> list[str]:
        """These rows' strata, less what they all share with the first row's."""
        first, *strata = (json.loads(row.stratum) for row in (self.lead, *rows))
        same = [name for name in first if all(own.get(name) == first[name] for own in strata)]
        return [stratum_name(row.stratum, same).replace(", ", "/") or "all together" for row in rows]

    def caveats(self) -> Iterator[str]:
        row, said = self.lead, self.voice
        if row.ci_low is not None:
            subject = "The average gap" if self.place else "The gap"
            yield f"{subject} is {said.gap(row.estimate)}, likely {said.interval(row.ci_low, row.ci_high)}."
        if row.verdict != "gap":
            return
        if self.rows[1:]:
            yield f"Also in {listing(self._elsewhere(self.rows[1:]), 3)}."
        if self.places and not self.place:
            columns = distinct(place.column for place in self.places)
            yield f"No sign that it depends on {listing(columns, joiner='or')}."
        if (row.estimate or 0) * ((row.mean or 0) - (row.mean_reference or 0)) < 0:
            yield "The raw means point the other way: the gap shows when like is compared with like."
        if self.voice.measure.type != "rate":  # whose sentence has its words
            for word in self.words[:1]:
                yield f"Leading word: {quoted(word.word)} ({self.uses(word)} uses {self.uses_per})."
        if row.top_word and row.survives_top_word is False:
            subject = f"In {stratum_name(row.stratum)} it" if self.rows[1:] else "It"
            yield f"{subject} rests on one word, {quoted(row.top_word)}."
        if row.crossed is not None and row.family == "primary":
            yield "The two axes alone do not account for it."
        if self.twins:
            names = distinct(voice(one).words.name for one in self.twins)
            yield f"The same difference shows in {listing(names, 3)}."
        if self.call_differs:
            yield "It is compared among those who get the call, and the groups differ in who does."
        if self.is_length:
            yield "It comes from message length alone."

    def tags(self) -> list[str]:
        row = self.lead
        if row.verdict != "gap":
            return ["no gap overall" if self.place else "undecided"]
        return [
            self._times() or f"{size_word(row.effect_size)} gap{' on average' * bool(self.home)}",
            *["beyond the margin"] * bool(row.beyond_margin),
            evidence(row),
            *["exploratory"] * (row.family != "primary"),
            *[f"not seen since {self.ended}"] * bool(self.ended),
        ]

    def _times(self) -> str:
        """In standard deviations, even five times as many refusals are a small gap."""
        row = self.home or self.lead
        if not (self.voice.is_share and row.mean and row.mean_reference):
            return ""
        ratio, gap = row.mean / row.mean_reference, self.home.gap if self.home else self.lead.estimate
        is_raw = math.isclose(gap or 0, row.mean - row.mean_reference, rel_tol=0.2)
        return (
            f"{ratio:.2g} times as often{' there' * bool(self.home)}"
            if is_raw and 1.5 <= max(ratio, 1 / ratio) < 99
            else ""
        )

    @property
    def tested(self) -> list[Finding]:
        """Its own rows, and then the same comparison in the other strata."""
        return [*self.rows, *(row for row in self.siblings if row not in self.rows and row.p is not None)]
