"""Gives each story its pairs of messages, with the words that count marked, or none where none fits."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
import polars as pl

from whogets.analysis.agreement import CORRECTED
from whogets.analysis.corpus import Corpus
from whogets.analysis.corrected import labelled_values
from whogets.analysis.intersections import with_cells
from whogets.analysis.people import FEWEST_PEOPLE
from whogets.analysis.quoting import BLANK, Mark, Quotation, Quoter, Span
from whogets.analysis.tails import with_tails
from whogets.analysis.where import CROSS
from whogets.columns import MATERIAL_COLUMNS
from whogets.measures.catalogue import hit_metrics
from whogets.measures.outcomes import is_outcome
from whogets.measures.tails import tail_of, whole_of
from whogets.report.blocks import Highlighted
from whogets.report.calls import what_it_did
from whogets.report.choosing import Choice, Chooser
from whogets.report.giveaway import Giveaway
from whogets.report.naming import label_name, listing, share, stratum_name, tail_value
from whogets.report.story import Story
from whogets.text.ordinary import is_ordinary
from whogets.text.phrases import pattern_of

_LEADING = 6
_LONG = 700  # characters; of longer messages one pair is enough
_HOW_QUOTED = (
    f" These are extracts: {BLANK} stands for names, numbers, and wording that fewer than "
    f"{FEWEST_PEOPLE} people got. `examples: whole` quotes them whole."
)
_NOT_QUOTED = (
    f"No example is shown: too little of these messages' wording went to {FEWEST_PEOPLE} people or more. "
    "`examples: whole` quotes them whole."
)


def add_examples(told: Sequence[Story], corpus: Corpus) -> None:
    """The first few stories get two pairs, and the rest one."""
    if any(tail_of(story.lead.metric) for story in told):
        corpus = with_tails(corpus)[0]
    if any(story.lead.kind == "intersection" for story in told):
        corpus = with_cells(corpus)
    if corrected := {story.lead.metric for story in told if story.lead.test == CORRECTED}:
        corpus = _as_labelled(corpus, corrected)
    chooser = Chooser(corpus)
    chosen = [(story, choice) for story in told if (choice := choose(story, chooser, corpus))]
    leading = set(map(id, told[:_LEADING]))
    rows = [row for _, choice in chosen for pair in choice.pairs for row in pair]
    if not rows:
        return
    texts, ids = dict(zip(rows, _texts(corpus, rows), strict=True)), corpus.sample.rows["text_id"]
    hits: dict[tuple[int, str], list[Mark]] = defaultdict(list)
    found = corpus.hits.filter(pl.col("text_id").is_in(ids.gather(rows).implode()))
    for text_id, metric, *mark in (
        found.select("text_id", "metric", "start", "end", "weight").collect().rows()
    ):
        hits[text_id, metric].append(Mark(*mark))

    quoter, labels, name = Quoter(corpus), corpus.sample.labels, corpus.settings.name
    readers = {row: labels[name][row] if name else None for row in texts}
    likely = [
        row for story, choice in chosen for pair in choice.pairs[: 1 + (id(story) in leading)] for row in pair
    ]
    quoter.read([texts[row] for row in likely], [readers[row] for row in likely])

    def marks_of(story: Story, row: int) -> Sequence[Span | Mark]:
        marks = [mark for part in hit_metrics(story.lead.metric) for mark in hits[ids[row], part]]
        return marks or list(_spans(story, corpus, texts[row]))

    def quoted(story: Story, pair: tuple[int, int], matched_on: list[str]) -> list[Highlighted]:
        """The side with marks goes first, so that the other can show its counterpart."""
        marks, shown, like = {row: marks_of(story, row) for row in pair}, {}, ""
        for row in sorted(pair, key=lambda row: not marks[row]):
            if is_outcome(metric := whole_of(story.lead.metric)):
                quotation: Quotation | None = what_it_did(corpus, row, metric)
            else:
                quotation = quoter.quote(texts[row], marks[row], like, readers[row])
            if quotation is None:
                return []
            like = quotation.text
            title, cell = _captions(story, corpus, quoter, row, matched_on)
            note = " · ".join(filter(None, [_score(story, corpus, row), *cell]))
            shown[row] = Highlighted(*quotation, title, note, quoter.whole)
        return [shown[row] for row in pair]

    for story, choice in chosen:
        quotable = filter(None, (quoted(story, pair, choice.matched_on) for pair in choice.pairs))
        pairs = list(islice(quotable, None if id(story) in leading else 1))
        if any(len(example.text) > _LONG for pair in pairs for example in pair):
            pairs = pairs[:1]
        how_quoted = _HOW_QUOTED if quoter.hides else ""
        if is_outcome(whole_of(story.lead.metric)):
            how_quoted = " They show only the values that are compared: no identifier, and no text."
        story.examples = pairs
        story.how_chosen = _how_chosen(story, choice, pairs) + how_quoted if pairs else _NOT_QUOTED


def _as_labelled(corpus: Corpus, metrics: Iterable[str]) -> Corpus:
    """Where people have corrected a judge, its own values may be the very mistakes that they corrected."""
    scores = corpus.sample.scores.with_columns(labelled_values(corpus, metric) for metric in metrics)
    return corpus.changed(replace(corpus.sample, scores=scores))


def _captions(
    story: Story, corpus: Corpus, quoter: Quoter, row: int, matched_on: list[str]
) -> tuple[str, list[str]]:
    """The message's group, and as much of its cell as several people of that group share."""
    labels, axis = corpus.sample.labels, story.lead.axis
    group, cell = labels[axis][row], list[str]()
    alike = _is(labels[axis], group)
    is_named = group in (story.lead.group, story.lead.reference) or quoter.many_people(alike)
    for column in matched_on:
        value = labels[column][row]
        # People match on ids, and then a log's one sign that they are ids is how they look.
        may_be_id = quoter.hides and column in corpus.settings.match and column not in MATERIAL_COLUMNS
        if value and (not may_be_id or is_ordinary(value)):
            narrower = alike & _is(labels[column], value)
            if quoter.many_people(narrower):
                alike, cell = narrower, [*cell, label_name(column, value)]
    return label_name(axis, group) if is_named else story.names[1], cell


def _is(column: pl.Series, value: str) -> np.ndarray:
    return (column == pl.Series([value])).to_numpy() == 1


def choose(story: Story, chooser: Chooser, corpus: Corpus) -> Choice | None:
    if not isinstance(story, Giveaway):
        if place := story.home:
            within = dict(zip(place.column.split(CROSS), (place.value or "").split(CROSS), strict=False))
            return chooser.choose(replace(story.lead, estimate=place.gap), within)
        return chooser.choose(story.lead)
    for phrase in story.phrases[:1]:
        has = (
            _texts(corpus, chooser.candidates(phrase))
            .str.contains(pattern_of(phrase.phrase))
            .cast(pl.Float64)
        )
        return chooser.pair(phrase, phrase.share - phrase.share_reference, has, has)
    return None


def _texts(corpus: Corpus, rows: Iterable[int]) -> pl.Series:
    wanted = pl.Series("index", list(rows), pl.UInt32)
    texts = corpus.messages.select("text").with_row_index().filter(pl.col("index").is_in(wanted.implode()))
    found = texts.collect()
    return found["text"].gather(found["index"].search_sorted(wanted)).fill_null("")


def _spans(story: Story, corpus: Corpus, text: str) -> Iterable[tuple[int, int]]:
    """What counts, for a measure that stores no hits."""
    if isinstance(story, Giveaway):
        return (match.span() for match in re.finditer(pattern_of(story.phrases[0].phrase), text))
    measure, label = corpus.measures[story.lead.metric], story.lead.metric.partition(":")[2]
    return measure.marks(text, label) if measure.marks else ()


def _score(story: Story, corpus: Corpus, row: int) -> str:
    if isinstance(story, Giveaway):
        return stratum_name(story.phrases[0].stratum)
    if tail := tail_of(story.lead.metric):
        return tail_value(story.lead, corpus.sample.untamed.get(tail.of, corpus.sample.scores[tail.of])[row])
    said, value = story.voice, corpus.sample.scores[story.lead.metric][row]
    shown = ("yes" if value else "no") if said.is_share else f"{said.value(value)} {said.words.unit}"
    return f"{said.words.name}{', as people labelled it' * (story.lead.test == CORRECTED)}: {shown}".strip()


def _how_chosen(story: Story, choice: Choice, pairs: list[list[Highlighted]]) -> str:
    matched = f" Each pair has the same {listing(choice.matched_on, 6)}." if choice.matched_on else ""
    if isinstance(story, Giveaway):
        return f"Messages with and without the leading phrase.{matched}"
    text = f"The most typical messages that differ as the gap does; extremes are left out.{matched}"
    if tail_of(story.lead.metric):
        text = f"Of each pair, one is in the tail and the other is not.{matched}"
    if story.lead.test == CORRECTED:
        text += " They are among those that people labelled."
    if place := story.home:
        text += f" They are from where {place.column} is {place.value}."
    if choice.shares and not story.voice.is_share:
        (first, second), (group, other) = map(share, choice.shares), story.names
        text += f" Most have none: about {first} of those for {group} have any, and {second} for {other}."
    if is_outcome(whole_of(story.lead.metric)):
        return text
    marks = [Mark(*mark) for pair in pairs for example in pair for mark in example.marks]
    if any(mark.weight < 0 for mark in marks):
        return f"{text} Marked words were counted; those in italics count against."
    return text + " Marked words were counted." * bool(marks)
