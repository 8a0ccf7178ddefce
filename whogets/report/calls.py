"""Writes out what a model did, as an example. It is made of measured values alone, so it points to nobody."""

from collections import defaultdict

from whogets.analysis.corpus import Corpus
from whogets.analysis.quoting import BLANK, Mark, Quotation
from whogets.core.number_columns import is_yes_no
from whogets.measures.outcomes import ANSWER, BROKEN, CALLS, FIELD, GIVEN, ITEM, TOOL, TURNS
from whogets.measures.outcomes.columns import given_metric

_MOST_LINES = 8


def what_it_did(corpus: Corpus, row: int, metric: str) -> Quotation:
    """The calls, fields, answer or items of one message or conversation, with the metric's own marked."""
    measure, _, label = metric.partition(":")
    measure = TOOL if measure in (BROKEN, CALLS, TURNS) else measure
    parts: dict[str, list[str]] = defaultdict(list)  # by tool; all else is under ""
    marked = label
    for column in corpus.sample.scores:
        name, _, own = column.name.partition(":")
        if name != measure or (value := corpus.sample.untamed.get(column.name, column)[row]) is None:
            continue
        subject, _, category = ("", "", own) if measure in (ANSWER, ITEM) else own.partition(":")
        tool, _, path = subject.partition(".") if measure == TOOL else ("", "", subject)
        if category == GIVEN or (not value and (category or (tool and not path))):
            continue
        written = category or (("yes" if value else "no") if is_yes_no(column) else f"{value:.10g}")
        part = f"{path}{'=' if tool else ': '}{written}" if path else "" if tool else written
        parts[tool] += filter(None, [part])
        marked = (part or tool) if metric in (column.name, given_metric(column.name)) else marked
    lines = parts.pop("", []) or [f"{tool}({', '.join(own) or BLANK})" for tool, own in parts.items()]
    lines.sort(key=lambda line: not marked or marked not in line)
    text = "\n".join(lines[:_MOST_LINES] + [BLANK] * (len(lines) > _MOST_LINES))
    start = text.find(marked) if marked else -1
    nothing = (
        "(No tool was called.)"
        if measure == TOOL
        else f"(No common {FIELD if measure == FIELD else 'item'}.)"
    )
    return Quotation(text or nothing, [Mark(start, start + len(marked))] if start >= 0 else [])
