"""Which stories the findings make, and in what order. One difference is told once."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

import polars as pl

from whogets.analysis.agreement import is_unchecked
from whogets.analysis.guessability import PHRASES, Phrase
from whogets.analysis.intersections import CROSS
from whogets.analysis.leaning import LEANING, Leaning
from whogets.analysis.placed_phrases import PLACED_PHRASES
from whogets.analysis.results import Results
from whogets.analysis.telling import says_nothing
from whogets.analysis.verdict import ENDED, Ended
from whogets.core.tables import REFUSAL_RATE, Finding, typed
from whogets.measures.outcomes import ANSWER, ITEM, OUTCOMES, is_outcome
from whogets.measures.tails import whole_of
from whogets.report.giveaway import Giveaway
from whogets.report.mixes import explained
from whogets.report.naming import listing, voice
from whogets.report.rows import (
    KEY,
    CarryingWord,
    by_key,
    grouped,
    is_better_off,
    key,
    once,
    phrases,
    primary_rows,
    rows_of,
    setting,
    size,
)
from whogets.report.story import Story
from whogets.stats.places import Place

Told = TypeVar("Told", Phrase, Leaning)


@once
def stories(results: Results, verdict: str = "gap") -> list[Story]:
    """Refusals come first, then what people get, then what gives them away, then how it is said."""
    rows = list(primary_rows(results))
    whole = [row for row in rows if voice(row).of_sample]
    each = [row for row in rows if not voice(row).of_sample]
    told = [*_of_messages(results, each, verdict), *_of_samples(results, whole, verdict)]
    if verdict != "gap":
        return sorted(told, key=_place)
    told += _cancelling(results, rows)
    ended = {key(row): row.since for row in rows_of(Ended, results, ENDED.name)}
    for story in told:
        story.ended = ended.get(story.key, "")
    # Where a column explains the main gaps, it is likely behind the further ones too.
    told = _folded(sorted(told or ([] if explained(results) else _leads(results)), key=_place))
    own = setting(results, "measures", [])
    return [one.turned() if is_better_off(one.lead, one.gap, own) else one for one in told]


def unfolded(told: Iterable[Story]) -> list[Story]:
    return [own for story in told for own in (story, *story.companions)]


def foremost(told: list[Story], count: int) -> list[Story]:
    """In order: the first of every axis and what gives it away, and then those beyond the margin."""
    first: dict[tuple[str, bool], int] = {}
    for index, story in enumerate(told):
        first.setdefault((story.lead.axis, isinstance(story, Giveaway)), index)
    mattering = [index for index, story in enumerate(told) if story.lead.beyond_margin]
    chosen = list(dict.fromkeys([*first.values(), *mattering, *range(len(told))]))[:count]
    return [told[index] for index in sorted(chosen)]


def _with_verdict(rows: list[Finding], verdict: str) -> list[Finding]:
    """Where one group is treated differently, the others' gaps to the rest only mirror that."""
    own = (row for row in rows if row.explained_by in (None, "length") and row.p is not None)
    return sorted((row for row in own if row.verdict == verdict), key=_rank)


def _of_messages(results: Results, rows: list[Finding], verdict: str) -> Iterator[Story]:
    """A gap that several models or settings have is one story."""
    words = by_key(row for row in rows_of(CarryingWord, results, "carrying_words") if row.word)
    places = by_key(rows_of(Place, results, "where"))
    unchecked = set(results.findings.filter(is_unchecked(results.provenance))["metric", "stratum"].rows())
    gaps = results.findings.filter(pl.col("metric").str.contains(f"^(?:{'|'.join(OUTCOMES)})"), verdict="gap")
    outcomes = {key(row): row for row in typed(Finding, gaps)}
    lengths = {key(row)[1:]: row for row in typed(Finding, results.findings.filter(metric="length"))}
    judges = [own["name"] for own in setting(results, "measures", []) if own.get("judge")]
    for siblings in grouped(rows, *KEY[:-1]):
        matching = _with_verdict(siblings, verdict)
        for positive in (True, False):
            if chosen := [row for row in matching if ((row.estimate or 0) > 0) == positive]:
                lead = chosen[0]
                in_doubt = (lead.metric, lead.stratum) in unchecked
                story = Story(chosen, siblings, words[key(lead)], places[key(lead)], unchecked=in_doubt)
                following = (one for one in outcomes.values() if one.explained_by == lead.metric)
                story.twins = [one for one in following if key(one)[1:] == key(lead)[1:]]
                tool, _, path = lead.metric.partition(".")
                story.call_differs = bool(path) and key(replace(lead, metric=tool)) in outcomes
                story.judged, length = story.voice.measure.name in judges, lengths.get(key(lead)[1:])
                if lead.type == "rate" and length and length.mean and length.mean_reference:
                    story.lengths = length.mean, length.mean_reference
                yield story


def _of_samples(results: Results, rows: list[Finding], verdict: str) -> Iterator[Story]:
    for siblings in grouped(rows, "metric", "axis"):
        if chosen := _with_verdict(siblings, verdict):
            chosen.sort(key=lambda row: (bool(row.low_confidence), -(row.mean or 0)))
            yield _giveaway(
                results, chosen, siblings, by_key(rows_of(Place, results, "where"))[key(chosen[0])]
            )


def _giveaway(results: Results, rows: list[Finding], siblings: list[Finding], places: list[Place]) -> Story:
    """The phrases of a place have a stratum that is their finding's and more."""
    strata = dict.fromkeys(row.stratum for row in rows if rows[0].verdict == "gap" or places)

    def own(found: list[Told]) -> list[Told]:
        return [
            one
            for stratum in strata
            for one in found
            if one.axis == rows[0].axis and json.loads(one.stratum).items() >= json.loads(stratum).items()
        ]

    story = Giveaway(rows, siblings, places=places, sentences=own(_sentences(results)))
    placed = own(_leading_phrases(results, PLACED_PHRASES.name)) if story.home else []
    return replace(story, phrases=placed or own(_leading_phrases(results, PHRASES.name)))


@once
def _sentences(results: Results) -> list[Leaning]:
    """What a group gets comes before what it does not. Retention leaves rows with no text."""
    rows = rows_of(Leaning, results, LEANING.name) if setting(results, "examples", True) else []
    return sorted((row for row in rows if row.sentence), key=lambda row: row.share_reference - row.share)


@once
def _leading_phrases(results: Results, table: str) -> list[Phrase]:
    """Each once a stratum, and told of the group that gets it."""
    ordered = sorted(
        phrases(results, table),
        key=lambda row: (says_nothing(row.phrase), row.share < row.share_reference, row.p_adjusted),
    )
    return [same[0] for same in grouped(ordered, "axis", "stratum", "phrase")]


def _cancelling(results: Results, rows: list[Finding]) -> Iterator[Story]:
    """No gap overall, but one in some place. Where that place is another axis, its cells may tell it."""
    crossed = {
        (row.metric, row.stratum, frozenset(row.axis.split(CROSS)))
        for row in rows
        if row.kind == "intersection"
    }
    places = by_key(
        place
        for place in rows_of(Place, results, "where")
        if place.value is not None and (place.matched or place.beyond_margin)
        if (place.metric, place.stratum, frozenset((place.axis, place.column))) not in crossed
    )
    for row in rows:
        if row.verdict != "gap" and places[key(row)]:
            own = places[key(row)]
            yield (
                _giveaway(results, [row], [row], own)
                if voice(row).of_sample
                else Story([row], [row], places=own)
            )


def _leads(results: Results) -> list[Story]:
    """With no main gap, those further ones that keep the verdict from being clear."""
    further, pooled = (
        [
            row
            for row in typed(Finding, table)
            if row.beyond_margin and row.estimate and not voice(row).of_sample
        ]
        for table in (results.findings, results.tables.get("pooled"))
    )
    over = listing(setting(results, "split", []))
    return [
        *(replace(story, pooled=over) for story in _of_messages(results, pooled, "gap")),
        *_of_messages(results, further, "gap"),
    ]


def _rank(row: Finding) -> tuple[bool, bool, bool, float]:
    """A small group's estimate is often inflated, so those of low confidence come late."""
    sure = 1.0
    if is_outcome(row.metric) and row.verdict == "gap" and row.estimate and row.ci_low and row.ci_high:
        # Of an agent's hundreds of arguments, some look large by chance. The interval's near end does not.
        sure = min(abs(row.ci_low), abs(row.ci_high)) / abs(row.estimate)
    return bool(row.explained_by), bool(row.low_confidence), not row.beyond_margin, -size(row) * sure


def _place(story: Story) -> tuple[bool, int, tuple[bool, bool, bool, float]]:
    kind = 1 if isinstance(story, Giveaway) else 0 if story.voice.measure.substance else 2
    return bool(story.ended), -1 if story.lead.metric == REFUSAL_RATE else kind, _rank(story.lead)


def _folded(told: list[Story]) -> list[Story]:
    families: dict[tuple[object, ...], list[Story]] = defaultdict(list)
    for story in told:
        row = story.lead
        group = None if row.kind == "intersection" else row.group  # one crossing shows in several cells
        families[row.axis, group, row.reference, _subject(story)].append(story)
    # A sum says less than its parts do.
    ordered = (sorted(own, key=lambda story: bool(story.voice.measure.parts)) for own in families.values())
    return [replace(first, companions=rest) for first, *rest in ordered]


def _subject(story: Story) -> str:
    """What goes together: a category's values, an amount with its tails and having one, and all of tone."""
    measure, label = story.voice.measure, whole_of(story.lead.metric).partition(":")[2]
    if isinstance(story, Giveaway) or measure.own:
        return measure.name
    if measure.name in (ANSWER, ITEM):
        return measure.name
    if measure.variant and label:
        return f"{measure.name}:{label.partition(':')[0]}"
    return (label or measure.name) if measure.substance else ""
