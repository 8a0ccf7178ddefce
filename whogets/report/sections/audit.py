"""The body of the report on an audit."""

from collections.abc import Iterator
from dataclasses import replace

from whogets.analysis.results import Results
from whogets.report.blocks import Block, Details, Heading, Paragraph, Section
from whogets.report.headline import audit_verdict
from whogets.report.naming import counted
from whogets.report.outline import Outline
from whogets.report.recommendations import recommendations
from whogets.report.sections import comparison, forests, heat_maps, judge, words
from whogets.report.stories import foremost, stories, unfolded
from whogets.report.story import Story

MAX_STORIES = 120  # this bounds the size of the page
STORIES_SHOWN, _UNFOLDED, _OPEN_QUESTIONS = 5, 5, 5


def audit_opening(results: Results) -> list[Block]:
    told = stories(results)
    largest: list[Block] = [Heading("Who gets what"), *foremost(told, STORIES_SHOWN)] if told else []
    return [audit_verdict(results, told), *largest, *comparison.variant_summary(results)]


def sections(results: Results) -> list[Section]:
    told = stories(results)
    parts = {
        "Prompt variants": comparison.variant_blocks(results),
        "More gaps": _more_gaps(told),
        "Open questions": [] if told else _open_questions(results),
        judge.TITLE: judge.judges(results),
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
