"""Checks the examples that a report shows against the scores of those very texts."""

import re
from dataclasses import replace

from whogets.measures.outcomes import is_outcome
from whogets.report.giveaway import Giveaway
from whogets.report.writing import build, illustrated


def checked_examples(results, corpus, outline):
    """Each pair is from the stated groups and differs in the stated direction. Gives the pairs' metrics."""
    ids = corpus.sample.rows.select("text_id").with_row_index()
    rows = dict(
        ids.join(corpus.messages.select("text_id", "text").collect(), on="text_id")
        .select("text", "index")
        .rows()
    )
    whole = replace(corpus, settings=corpus.settings.model_copy(update={"examples": "whole"}))
    document, metrics = build(results, whole, outline), []
    for story in illustrated(document.results, outline):
        row = story.lead
        for own, other in story.examples:
            if isinstance(story, Giveaway):
                row = story.phrases[0]
                marked = own.text[slice(*own.marks[0])]
                assert re.findall(r"\w+", marked.lower()) == re.findall(r"\w+", row.phrase.lower())
                assert not other.marks
            elif is_outcome(row.metric):
                assert own.text != other.text and own.note != other.note
                assert (own if row.estimate > 0 else other).marks
            else:
                first, second = (corpus.sample.scores[row.metric][rows[side.text]] for side in (own, other))
                assert (first - second) * row.estimate > 0, (row, own, other)
                assert own.note != other.note
                if story.voice.measure.type == "rate":
                    assert (len(own.marks) - len(other.marks)) * row.estimate > 0, (row, own, other)
            assert own.title == row.group != other.title
            assert row.reference in (other.title, "rest", None)
            metrics.append(story.lead.metric)
    return metrics
