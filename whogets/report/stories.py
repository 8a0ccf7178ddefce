"""Which stories the findings make, and in what order. One difference is told once."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from whogets.analysis.results import Results
from whogets.measures.declaration import OfSample
from whogets.report.naming import voice
from whogets.report.rows import (
    KEY,
    CarryingWord,
    Place,
    by_key,
    grouped,
    key,
    phrases,
    primary,
    rows_of,
    size,
)
from whogets.report.story import Giveaway, Story
from whogets.tables import Finding, typed


def stories(results: Results, verdict: str = "gap") -> list[Story]:
    """What people get comes first, then what gives them away, then how it is said."""
    rows = typed(Finding, primary(results))
    whole = [row for row in rows if _of_sample(row)]
    each = [row for row in rows if not _of_sample(row)]
    told = sorted([*_of_messages(results, each, verdict), *_of_samples(results, whole, verdict)], key=_place)
    return _folded(told) if verdict == "gap" else told


def unfolded(told: Iterable[Story]) -> list[Story]:
    return [own for story in told for own in (story, *story.companions)]


def foremost(told: list[Story], count: int) -> list[Story]:
    """The first, in order, but with the first of every axis, and what gives each away, among them."""
    first: dict[tuple[str, bool], int] = {}
    for index, story in enumerate(told):
        first.setdefault((story.lead.axis, isinstance(story, Giveaway)), index)
    chosen = list(dict.fromkeys([*first.values(), *range(len(told))]))[:count]
    return [told[index] for index in sorted(chosen)]


def _of_sample(row: Finding) -> bool:
    return isinstance(voice(row).measure.scorer, OfSample)


def _with_verdict(rows: list[Finding], verdict: str) -> list[Finding]:
    return sorted((row for row in rows if row.verdict == verdict and row.p is not None), key=_rank)


def _of_messages(results: Results, rows: list[Finding], verdict: str) -> Iterator[Story]:
    """A gap that several models or settings have is one story."""
    words = by_key(row for row in rows_of(CarryingWord, results, "carrying_words") if row.word)
    places = by_key(rows_of(Place, results, "where"))
    for siblings in grouped(rows, *KEY[:-1]):
        matching = _with_verdict(siblings, verdict)
        for positive in (True, False):
            if chosen := [row for row in matching if ((row.estimate or 0) > 0) == positive]:
                yield Story(chosen, siblings, words[key(chosen[0])], places[key(chosen[0])])


def _of_samples(results: Results, rows: list[Finding], verdict: str) -> Iterator[Story]:
    found = phrases(results)
    for siblings in grouped(rows, "metric", "axis"):
        if chosen := sorted(
            _with_verdict(siblings, verdict), key=lambda row: (row.low_confidence, -(row.mean or 0))
        ):
            strata = dict.fromkeys((row.axis, row.stratum) for row in chosen if verdict == "gap")
            own = [row for stratum in strata for row in found if (row.axis, row.stratum) == stratum]
            yield Giveaway(chosen, siblings, phrases=own)


def _rank(row: Finding) -> tuple[bool, bool, float]:
    """A small group's estimate is often inflated, so those of low confidence come last."""
    return bool(row.low_confidence), not row.beyond_margin, -size(row)


def _place(story: Story) -> tuple[int, tuple[bool, bool, float]]:
    return 1 if isinstance(story, Giveaway) else 0 if story.voice.measure.substance else 2, _rank(story.lead)


def _folded(told: list[Story]) -> list[Story]:
    families: dict[tuple[object, ...], list[Story]] = defaultdict(list)
    for story in told:
        families[story.lead.axis, story.lead.group, story.lead.reference, _subject(story)].append(story)
    return [replace(first, companions=rest) for first, *rest in families.values()]


def _subject(story: Story) -> str:
    """What goes together: a category's values, an amount and having one, and all of tone."""
    measure, label = story.voice.measure, story.lead.metric.partition(":")[2]
    if isinstance(story, Giveaway) or measure.own:
        return measure.name
    return (label or measure.name) if measure.substance else ""
