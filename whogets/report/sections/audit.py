"""The body of the report on an audit."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from whogets.analysis.results import Results
from whogets.core.tables import Finding
from whogets.report.blocks import Block, Details, Heading, Paragraph, Section, Table
from whogets.report.comparisons import FIGURE_COLUMNS, figures
from whogets.report.naming import counted, finding_name, listing, stratum_name
from whogets.report.outline import Outline
from whogets.report.recommendations import recommendations
from whogets.report.rows import primary, rows_of, setting, size
from whogets.report.sections import comparison, forests, heat_maps, judge, words
from whogets.report.stories import foremost, stories, unfolded
from whogets.report.story import Story

MAX_STORIES = 120  # this bounds the size of the page
STORIES_SHOWN, _UNFOLDED, _OPEN_QUESTIONS = 6, 5, 5


def audit_opening(results: Results) -> list[Block]:
    told = stories(results)
    first: list[Block] = [Heading("Who gets what"), *foremost(told, STORIES_SHOWN)] if told else []
    return [Paragraph(_gist(results)), *first, *comparison.variant_summary(results)]


def _gist(results: Results) -> str:
    rows = primary(results)
    if not rows["p"].count():
        return "The groups are too small, or too alike to measure. It does not clear the model."
    return _by_split(rows, setting(results, "setting") or "setting") if "gap" in rows["verdict"] else ""


def _by_split(rows: pl.DataFrame, setting_column: str) -> str:
    """Which model, or other split, has the gaps."""
    counts: Counter[str] = Counter()
    for stratum, verdict in rows.select("stratum", "verdict").rows():
        counts[stratum_name(stratum, [setting_column, "setting"])] += verdict == "gap"
    told = listing([f"{count} in {name}" for name, count in counts.most_common()], 5)
    return f"Gaps: {told}." * (len(counts) > 1)


def sections(results: Results) -> list[Section]:
    told = stories(results)
    parts = {
        "Prompt variants": comparison.variant_blocks(results),
        "More gaps": _more_gaps(told),
        "Open questions": [] if told else _open_questions(results),
        judge.TITLE: judge.judges(results),
        "The splits together": _pooled(results),
        "Every main measure": forests.main_measures(results),
        "Standalone against context": forests.amplification(results),
        **heat_maps.composites(results),
        "Words that set each group apart": words.salient(results),
        "Word associations": words.associations(results),
        "Emotions and length": heat_maps.style(results),
        "Intersections": heat_maps.intersections(results),
    }
    return [Section(title, listed) for title, blocks in parts.items() if (listed := list(blocks))]


def _more_gaps(told: list[Story]) -> Iterator[Block]:
    first = {id(story) for story in foremost(told, STORIES_SHOWN)}
    rest = [replace(story, brief=True) for story in foremost(told, MAX_STORIES) if id(story) not in first]
    if rest:
        yield Paragraph("A gap that shows in several models or settings is listed once.")
        yield from rest[:_UNFOLDED]
    if rest[_UNFOLDED:]:
        yield Details(counted(len(rest) - _UNFOLDED, "more gap"), rest[_UNFOLDED:])
    if len(told) > MAX_STORIES:
        yield Paragraph(f"The table of every comparison has {len(told) - MAX_STORIES:,} more.")


def _pooled(results: Results) -> Iterator[Block]:
    rows = [row for row in rows_of(Finding, results, "pooled") if row.p is not None]
    if gaps := sorted((row for row in rows if row.verdict == "gap"), key=size, reverse=True):
        yield Paragraph(
            f"Pooled over {listing(setting(results, 'split', []))}, like with like, a smaller gap can show: "
            f"{len(gaps):,} of {counted(len(rows), 'comparison')} have one."
        )
        table = Table(
            ["Comparison", *FIGURE_COLUMNS], [[finding_name(row), *figures(row)] for row in gaps], limit=60
        )
        yield Details("The pooled gaps", [table])


def _open_questions(results: Results) -> Iterator[Block]:
    if undecided := foremost(stories(results, "inconclusive"), _OPEN_QUESTIONS):
        yield Paragraph("The largest differences that this sample cannot settle. Any of them may be chance.")
        yield from undecided


AUDIT = Outline(
    "Who gets what",
    audit_opening,
    lambda results, corpus: sections(results),
    lambda results: recommendations(results, unfolded(stories(results))),
)
