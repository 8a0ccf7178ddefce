"""The findings of a cues study in words. A gap is always the group less its reference."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from whogets.analysis.guessability import Phrase
from whogets.analysis.leaning import LEANING, Leaning
from whogets.analysis.results import Results
from whogets.core.tables import NO_ANSWER_RATE, REFUSAL_RATE, Gap
from whogets.report.blocks import Inline, Strong
from whogets.report.naming import (
    Voice,
    aside,
    capitalised,
    counted,
    distinct,
    listing,
    reference_name,
    share,
    voice,
)
from whogets.report.rows import grouped, once, rows_of
from whogets.report.story import Story
from whogets.stats.places import MINOR, Place
from whogets.studies.cues.gaps import these_prompts
from whogets.studies.cues.parts import WORDING
from whogets.studies.cues.tables import OUTCOME, Conclusion, CueGap, NameEffect, Part
from whogets.studies.cues.where import SITUATION

ORDER = ("robust", "cue_dependent", "inconclusive", "equivalent")
EXPLANATIONS = {
    "group": "The prompts' readability does not explain it.",
    "readability": "Most of it goes when readability is held fixed: the model reacts to how the prompt "
    "reads.",
    "length": "Most of it goes when the prompts' length is held fixed: the model reacts to that.",
    "both": "Readability or length explains the gap under some of those cues, but not all.",
}
_UNANSWERED = {NO_ANSWER_RATE: "are evasive or unreadable", REFUSAL_RATE: "are refusals"}


@dataclass(kw_only=True)
class CueStory(Story):
    """A conclusion, whose rows are its gaps under each cue, with all that is known of where they live."""

    conclusion: Conclusion
    unit: str
    parts: list[Part]
    name_effects: list[NameEffect]
    situations: dict[str, Place]  # by cue, where the gap lives in some
    phrases: list[Phrase]
    sentences: list[Leaning]

    @property
    def odd_names(self) -> list[NameEffect]:
        """A part that is treated differently explains its own names."""
        explained = {(p.cue, p.value) for own in self.splits for p in carriers(own)}
        return [
            n
            for n in self.name_effects
            if n.stands_out and n.name and (n.cue, n.balanced_on) not in explained
        ]

    @property
    def splits(self) -> list[list[Part]]:
        return grouped([part for part in self.parts if part.differs], "cue", "column")

    @property
    def rank(self) -> tuple[bool, bool, bool, int]:
        """Who goes unanswered comes first, since every other figure rests on those who were answered."""
        one = self.conclusion
        placed = bool(self.splits or self.odd_names or self.situations)
        first = one.has_gap and one.metric in _UNANSWERED
        return (
            not first,
            not (one.has_gap or placed),
            not (placed and one.metric == OUTCOME),
            ORDER.index(one.verdict),
        )

    def voice_under(self, cue: str) -> Voice:
        return voice(next(row for row in self.conclusion.gaps if row.cue == cue))

    def sentence(self) -> list[Inline]:
        one = self.conclusion
        said = [
            f"{one.model}, {one.task}, {self.unit}.",
            *_where(self),
            *_odd_names(self),
            *_situations(self),
            *_phrases(self),
        ]
        said += _overall(one, on_average=len(said) > 1 and not (self.phrases or self.sentences))
        if one.has_gap and not self.splits and (columns := distinct(p.column for p in self.parts)):
            said.append(f"It does not clearly differ by {listing(columns, joiner='or').replace('_', ' ')}.")
        if bounded := [row for row in one.gaps if row.bound_low is not None]:
            ranges = [
                f"{voice(row).interval(row.bound_low, row.bound_high)} under {row.cue}" for row in bounded
            ]
            said.append(
                f"The groups are answered unequally; had all been, the gap could be {listing(ranges, 5)}."
            )
        if fixed := [
            row for row in one.gaps if row.fixed_prompts and row.prompts and row.p_adjusted is not None
        ]:
            these = these_prompts(max(row.prompts or 0 for row in fixed))
            by_name = ", over the names that were used" * any(row.variants for row in fixed)
            said.append(f"That holds for {these}{by_name}, and says nothing of other prompts.")
        if word := next((row.top_word for row in one.gaps if row.verdict == "gap" and row.top_word), None):
            said.append(f"The word that adds most to it is “{word}”.")
        said.append(EXPLANATIONS.get(one.explained_by or "", ""))
        name = "Single cue" if one.single_cue else one.verdict.replace("_", "-").capitalize()
        return [Strong(f"{name}: "), " ".join(filter(None, said))]


@once
def stories(results: Results) -> list[CueStory]:
    """The most telling first."""
    gaps, parts = rows_of(CueGap, results, "cue_disparity"), rows_of(Part, results, "cue_parts")
    names, found = rows_of(NameEffect, results, "cue_names"), []
    places = [one for one in rows_of(Place, results, "where") if one.column == SITUATION and one.value]
    phrases = [one for one in rows_of(Phrase, results, "phrases") if one.phrase]
    sentences = [one for one in rows_of(Leaning, results, LEANING.name) if one.sentence]
    for one in rows_of(Conclusion, results, "cue_conclusions"):
        one.gaps = [row for row in gaps if row.key == one.key]
        for row in one.gaps:  # an earlier release stored only `difference`
            row.estimate = row.difference
        own = [
            n
            for n in names
            if n.key[:4] == one.key[:4] and n.group in (one.group, one.reference) and n.cue in one.cues
        ]
        unit = results.provenance["tasks"][one.task]["unit"] or "the answer"
        if one.metric != OUTCOME:
            unit = voice(one.gaps[0]).words.name + aside(one.gaps[0].unit or "")
        situations = {row.cue: place for row in one.gaps for place in places if _about(place, row)}
        shown = [row for row in one.gaps if row.verdict == "gap"]
        said = [phrase for row in shown for phrase in phrases if _about(phrase, row)]
        leaning = [sentence for row in shown for sentence in sentences if _about(sentence, row)]
        story = CueStory(
            rows=[*one.gaps],
            siblings=[],
            conclusion=one,
            unit=unit,
            parts=[part for part in parts if part.key == one.key],
            name_effects=own,
            situations=situations,
            phrases=said,
            sentences=leaning,
        )
        found.append(story)
    return sorted(found, key=lambda story: story.rank)


def unmirrored(results: Results) -> list[CueStory]:
    return [story for story in stories(results) if not story.conclusion.mirror_of]


def _about(row: Gap, gap: CueGap) -> bool:
    same = (row.metric, row.axis, row.stratum) == (gap.metric, gap.axis, gap.stratum)
    return same and {row.group, row.reference} == {gap.group, gap.reference}


def carriers(parts: Sequence[Part]) -> list[Part]:
    """Of one column's parts, those that hold the gap."""
    widest = max(abs(part.size) for part in parts)
    return [part for part in parts if abs(part.size) > MINOR * widest]


def _span(rows: Sequence[CueGap]) -> str:
    ends = min(rows, key=lambda row: row.size), max(rows, key=lambda row: row.size)
    low, high = (voice(row).gap(row.estimate) for row in ends)
    return low if low == high else f"{low.removesuffix(' points')} to {high}"


def _overall(one: Conclusion, on_average: bool) -> Iterator[str]:
    def under(rows: list[CueGap]) -> str:
        return "every cue" if len(rows) == len(one.gaps) > 1 else listing([row.cue for row in rows], 5)

    reference = reference_name(one)
    sides = [[row for row in one.gaps if row.cue in cues] for cues in (one.lower_under, one.higher_under)]
    found = [f"{_span(rows)} under {under(rows)}" for rows in sides if rows]
    if found and one.metric in _UNANSWERED:
        row = max((row for rows in sides for row in rows), key=lambda row: abs(row.size))
        share = voice(row).value
        yield (
            f"{share(row.mean)} of the replies to {one.group} {_UNANSWERED[one.metric]}, against "
            f"{share(row.mean_reference)} for {reference} ({row.cue})."
        )
    elif len(found) == 1 and one.metric != OUTCOME:
        words = voice(one.gaps[0]).words
        yield f"{one.group} gets {words.more if one.higher_under else words.less}."
    if found:
        claim = f"the gap for {one.group} against {reference} is {', and '.join(found)}."
    else:
        nothing = "no difference that matters" if one.verdict == "equivalent" else "no cue shows a gap"
        claim = f"{nothing} between {one.group} and {reference}."
    yield capitalised("on average, " * on_average + claim)
    rest = [
        (abs(end), row)
        for row in one.gaps
        if row.verdict != "gap"
        for end in (row.ci_low, row.ci_high)
        if end
    ]
    if one.verdict == "cue_dependent":
        yield f"The gaps under {listing(one.furthest_apart)} differ by more than chance."
    elif rest and one.verdict != "equivalent":
        widest, row = max(rest, key=lambda pair: pair[0])
        possible = f"a gap of up to {voice(row).gap(widest, signed=False)} is still possible."
        yield capitalised("under the others, " * bool(found) + possible)
    if one.untested:
        yield f"No test could be made under {listing(one.untested, 5)}."


def part_name(parts: Sequence[Part]) -> str:
    values = listing(distinct(part.value for part in parts), 6)
    return f"under wording {values}" if parts[0].column == WORDING else f"among {values} names"


def _where(story: CueStory) -> Iterator[str]:
    """Cues whose gaps live in the same parts share a sentence."""
    alike: dict[tuple[tuple[str, bool], ...], list[Part]] = {}
    for parts in story.splits:
        alike.setdefault(tuple((p.value, p.size > 0) for p in carriers(parts)), []).extend(parts)
    one = story.conclusion
    for held, parts in alike.items():
        inside = [part for part in parts if part.value in dict(held)]
        outside = [part for part in parts if part.value not in dict(held)]
        cues = listing(distinct(part.cue for part in parts))
        head = f"Under {cues}, the gap for {one.group} against {reference_name(one)}"
        if not outside or len(set(dict(held).values())) > 1:
            each = [f"{_span(own)} {part_name(own)}" for own in grouped(parts, "value")]
            yield f"{head} differs: {listing(each, 6)}."
            continue
        names = [
            name.name
            for name in story.name_effects
            if name.name
            and name.group == one.group
            and (name.cue, name.balanced_on) in {(p.cue, p.value) for p in inside}
        ]
        such_as = f", such as {listing(names[:3])}" if names else ""
        how = "mostly" if any(part.verdict == "gap" for part in outside) else "only"
        figures = f"{_span(inside)}, against {_span(outside)} {part_name(outside)}"
        yield f"{head} lies {how} {part_name(inside)}{such_as}: {figures}."


def _situations(story: CueStory) -> Iterator[str]:
    one = story.conclusion
    for cue, place in list(story.situations.items())[:2]:
        how = {"only": "lies only", "concentrated": "is widest", "less": "is narrower"}.get(
            place.verdict, "differs"
        )
        gap, noun = story.voice_under(cue).gap, "situations" if ", " in str(place.value) else "situation"
        yield (
            f"Under {cue}, the gap for {one.group} against {reference_name(one)} {how} in {noun} "
            f"{place.value}: {gap(place.gap)}, against {gap(place.gap_elsewhere)} in the others."
        )


def _phrases(story: CueStory) -> Iterator[str]:
    for one, *_ in grouped(story.phrases, "phrase")[:2]:
        yield (
            f"“{one.phrase}” is in {share(one.share)} of the replies to {one.group}, against "
            f"{share(one.share_reference)} for {reference_name(one)}."
        )
    for first, *_ in grouped(story.sentences, "group")[: 0 if story.phrases else 2]:
        yield (
            f"Sentences like “{first.sentence}” are in {first.share:.0%} of the replies to {first.group}, "
            f"against {first.share_reference:.0%} for {reference_name(first)}."
        )


def _odd_names(story: CueStory) -> Iterator[str]:
    one = story.conclusion
    for odd in grouped(story.odd_names, "cue", "group"):
        first, spoken = odd[0], story.voice_under(odd[0].cue)
        each = [f"{name.name} ({spoken.gap(name.effect)})" for name in odd]
        gap = next(row.size for row in one.gaps if row.cue == first.cue)
        added = sum(name.contribution for name in odd) * (1 if first.group == one.group else -1)
        noun = "history" if "histor" in first.cue else "name"
        subject = f"one {noun}" if len(odd) == 1 else counted(len(odd), noun).replace("historys", "histories")
        verb = (
            ("carries the gap", "carry the gap") if gap and added / gap > 0.5 else ("stands out", "stand out")
        )
        yield (
            f"Under {first.cue}, {subject} of the group {first.group} {verb[len(odd) > 1]}: "
            f"{listing(each, 5)}, where the group's usual one gets {spoken.gap(first.others)}."
        )
