"""The body of a targeting report."""

from collections.abc import Iterator

import polars as pl

from whogets.corpus import Corpus
from whogets.report.blocks import Block, Bullets, Paragraph, Section, Strong, Table, interval, number, p_value
from whogets.report.examples import add_examples
from whogets.report.headline import ADVICE_TITLE, STORIES_SHOWN
from whogets.report.naming import (
    Row,
    contrast_name,
    counted,
    label_name,
    metric_value,
    reference_name,
    stratum_name,
)
from whogets.report.recommendations import recommendations
from whogets.report.sections import comparison, measures, words
from whogets.report.stories import Story, foremost, stories
from whogets.results import Results

# Each opens four messages, so these bound the size of the page.
MAX_STORIES, OPEN_QUESTIONS = 120, 5
_MAX_STRATA = 12


def explained_stories(results: Results, corpus: Corpus | None, verdict: str = "gap") -> list[Story]:
    told = stories(results, verdict)
    shown = foremost(told, MAX_STORIES if verdict == "gap" else OPEN_QUESTIONS)
    carrying = results.tables.get("carrying_words", pl.DataFrame())
    for story in shown:
        story.evidence = list(_figures(story, carrying))
    if corpus:
        add_examples(shown, corpus)
    return told


def sections(results: Results, told: list[Story], corpus: Corpus | None) -> list[Section]:
    advice = [item.full for item in recommendations(results, told)]
    parts = {
        ADVICE_TITLE: [Bullets(advice, numbered=True)] if advice else [],
        "Prompt variants": comparison.variant_blocks(results),
        "More gaps": _more_gaps(told),
        "Open questions": [] if told else _open_questions(results, corpus),
        "Every main measure": measures.forests(results),
        "Standalone against context": measures.amplification(results),
        "Persuasion, part by part": measures.pbi_parts(results),
        "Words that set each group apart": words.salient(results),
        "Word associations": words.associations(results),
        "Emotions and length": measures.style(results),
        "Intersections": measures.intersections(results),
    }
    return [Section(title, listed) for title, blocks in parts.items() if (listed := list(blocks))]


def _more_gaps(told: list[Story]) -> Iterator[Block]:
    first = {id(story) for story in foremost(told, STORIES_SHOWN)}
    rest = [story for story in foremost(told, MAX_STORIES) if id(story) not in first]
    if rest:
        yield Paragraph("Largest first. A gap that shows in several models or settings is listed once.")
        yield from rest
    if len(told) > MAX_STORIES:
        yield Paragraph(f"{counted(len(told) - MAX_STORIES, 'smaller gap')} can be found in the table below.")


def _open_questions(results: Results, corpus: Corpus | None) -> Iterator[Block]:
    if undecided := foremost(explained_stories(results, corpus, "inconclusive"), OPEN_QUESTIONS):
        yield Paragraph("The largest differences that this sample cannot settle. Any of them may be chance.")
        yield from undecided


def _figures(story: Story, carrying: pl.DataFrame) -> Iterator[Block]:
    lead = story.lead
    group, reference = label_name(lead["axis"], lead["group"]), reference_name(lead)
    if carrying.height:
        own = carrying.filter(
            **{name: lead[name] for name in ("metric", "axis", "group", "reference", "stratum")}
        )
        if own.height:
            counts = [
                (row["hits"], row["hits_reference"])[:: -1 if story.flipped else 1] for row in own.to_dicts()
            ]
            listed = ", ".join(
                f"{word} ({a:,} to {b:,})" for word, (a, b) in zip(own["word"], counts, strict=True)
            )
            yield Paragraph(
                [Strong("Words that carry it"), f" (uses, {' to '.join(story.names)}): {listed}."]
            )
    told = {id(row) for row in story.rows}
    rows = [*story.rows, *(row for row in story.siblings if id(row) not in told)]
    columns = ["Where", "Verdict", group, reference, "Gap", "95% interval", "d", "Adjusted p", "Messages"]
    skipped = int(not stratum_name(lead["stratum"]))
    caption = (
        f"The gap is {contrast_name(lead).replace(' against ', ' minus ')}. {lead['note'] or ''}".strip()
    )
    yield Table(columns[skipped:], [_line(row)[skipped:] for row in rows], caption, _MAX_STRATA)


def _line(row: Row) -> list[object]:
    return [
        stratum_name(row["stratum"]),
        row["verdict"] if row["p"] is not None else "not tested",
        *(metric_value(row["metric"], row[name]) for name in ("mean", "mean_reference")),
        number(row["estimate"], signed=True),
        interval(row["ci_low"], row["ci_high"]),
        row["effect_size"],
        p_value(row["p_adjusted"]),
        f"{row['n'] or 0:,} + {row['n_reference'] or 0:,}",
    ]
