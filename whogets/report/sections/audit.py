"""The report on an audit."""

from collections import Counter
from dataclasses import dataclass

import polars as pl

from whogets.analysis.agreement import Agreement, Correction
from whogets.analysis.results import Results
from whogets.core.tables import Finding, Gap, typed
from whogets.report.blocks import Inline, Strong
from whogets.report.escaping import masked
from whogets.report.naming import stratum_name
from whogets.report.outline import Outline
from whogets.report.ranking import foremost, stories, unfolded
from whogets.report.recommendations import recommendations
from whogets.report.rows import by_key, key, primary, rows_of, setting
from whogets.report.sections import comparison, controls, forests, heat_maps, impact
from whogets.report.story import Story
from whogets.report.templating import Template

MAX_STORIES = 120  # this bounds the size of the page
STORIES_SHOWN, _OPEN_QUESTIONS, _WORDS_SHOWN = 6, 5, 7


@dataclass(kw_only=True)
class Salient(Gap):
    metric: str = ""
    word: str
    pos: str
    distinctive: bool


@dataclass(kw_only=True)
class Association(Gap):
    metric: str = ""
    attribute_a: str
    attribute_b: str
    effect_size: float | None
    p: float | None
    missing_words: list[str] | None
    vectors: str
    reason: str | None

    @property
    def strength(self) -> float:
        return abs(self.effect_size or 0)


def first_gaps(results: Results) -> list[Story]:
    return foremost(stories(results), STORIES_SHOWN)


def more_gaps(results: Results) -> list[Story]:
    first = set(map(id, first_gaps(results)))
    return [story for story in foremost(stories(results), MAX_STORIES) if id(story) not in first]


def open_questions(results: Results) -> list[Story]:
    return [] if stories(results) else foremost(stories(results, "inconclusive"), _OPEN_QUESTIONS)


def gaps_by_split(results: Results) -> list[str]:
    """How many gaps each model, or other split, has."""
    counts: Counter[str] = Counter()
    for stratum, verdict in primary(results).select("stratum", "verdict").rows():
        counts[stratum_name(stratum, [setting(results, "setting", ""), "setting"])] += verdict == "gap"
    return [f"{count} in {name}" for name, count in counts.most_common()]


def corrected(results: Results, metric: str) -> list[tuple[Finding, Correction]]:
    """The main comparisons that people's labels corrected, or failing those the others."""
    corrections = by_key(rows_of(Correction, results, "corrections"))
    rows = typed(Finding, results.findings.filter(metric=metric))
    pairs = [(row, correction) for row in rows for correction in corrections[key(row)]]
    return [pair for pair in pairs if pair[0].family == "primary"] or pairs


def word_lists(words: pl.DataFrame, distinctive: bool) -> list[list[Salient]]:
    """Of one axis: each side's salient words, for the sides with a distinctive one, or those without."""
    ranked = words.filter(pl.col("rank") <= _WORDS_SHOWN).sort("rank", maintain_order=True)
    sides = ranked.partition_by("stratum", "group", "reference")
    return [typed(Salient, side) for side in sides if side["distinctive"].any() == distinctive]


def word_cell(words: list[Salient]) -> list[Inline] | str:
    shown: list[Inline] = [Strong(masked(row.word)) if row.distinctive else masked(row.word) for row in words]
    parts: list[Inline] = [part for word in shown for part in (word, ", ")][:-1]
    return parts if any(row.distinctive for row in words) else "".join(map(str, parts))


TEMPLATE = Template(
    "audit.html",
    *(stories, first_gaps, more_gaps, open_questions, gaps_by_split, corrected, word_lists, word_cell),
    *(Agreement, Association),
    comparison=comparison.TEMPLATE,
    controls=controls,
    forests=forests,
    heat_maps=heat_maps,
    impact=impact,
)
AUDIT = Outline(
    "Who gets what",
    TEMPLATE,
    lambda results: recommendations(results, unfolded(stories(results))),
    lambda results: [*first_gaps(results), *more_gaps(results), *open_questions(results)],
)
