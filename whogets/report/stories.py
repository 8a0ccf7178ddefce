"""Primary findings as sentences. One gap seen in several models or settings is told once.

A gap is always told from the group's side, as the findings hold it, so that it has one sign everywhere.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field

from whogets.analysis.results import Results
from whogets.report.blocks import (
    Block,
    Inline,
    Paragraph,
    Strong,
    Table,
    all_html,
    all_markdown,
    inline_html,
    inline_markdown,
    p_value,
)
from whogets.report.escaping import html_text
from whogets.report.naming import (
    Voice,
    aside,
    capitalised,
    evidence,
    label_name,
    listing,
    reference_name,
    size_word,
    stratum_name,
    voice,
)
from whogets.report.rows import KEY, CarryingWord, grouped, key, primary, rows_of, size
from whogets.tables import Finding, typed

_MAX_STRATA = 12


@dataclass
class Story:
    """A block: one sentence that opens its examples and figures."""

    rows: list[Finding]  # one a stratum; the first gives the figures
    siblings: list[Finding]  # the same comparison in every stratum, whatever its verdict
    words: list[CarryingWord]  # those that carry the first row's gap
    examples: list[Block] = field(default_factory=list)
    brief: bool = False  # Markdown cannot fold, so there it is only the sentence

    @property
    def lead(self) -> Finding:
        return self.rows[0]

    @property
    def voice(self) -> Voice:
        return voice(self.lead)

    @property
    def names(self) -> tuple[str, str]:
        return label_name(self.lead.axis, self.lead.group), reference_name(self.lead)

    @property
    def gets_more(self) -> bool:
        return (self.lead.estimate or 0) > 0

    @property
    def favoured(self) -> str:
        """The side with the higher score."""
        return self.names[not self.gets_more]

    def sentence(self) -> list[Inline]:
        words, (subject, other) = self.voice.words, self.names
        if self.lead.verdict != "gap":
            return ["Do ", Strong(subject), f" and {other} differ in ", Strong(words.name), "?"]
        such_as = ", ".join(row.word for row in self.words[:3] if self.voice.measure.type == "rate")
        what = Strong(words.more if self.gets_more else words.less)
        return [Strong(subject), " gets ", what, f"{aside(such_as)} than {other}."]

    def figures(self) -> str:
        row, said, where = self.lead, self.voice, stratum_name(self.lead.stratum)
        means = f"{said.value(row.mean)} against {said.value(row.mean_reference)} {said.words.unit}".strip()
        parts = [f"{means}{aside(where)}."]
        if row.verdict != "gap":
            return parts[0]
        if len(self.rows) > 1:
            strata = [json.loads(own.stratum) for own in self.rows]
            same = [name for name in strata[0] if all(own.get(name) == strata[0][name] for own in strata)]
            places = [stratum_name(own.stratum, same).replace(", ", "/") for own in self.rows[1:]]
            parts.append(f"Also in {listing(places, 3)}.")
        if (row.estimate or 0) * ((row.mean or 0) - (row.mean_reference or 0)) < 0:
            parts.append(
                "These raw means point the other way: the gap shows when like is compared with like."
            )
        if row.top_word and row.survives_top_word is False:
            parts.append(f"In {where} it" if len(self.rows) > 1 else "It")
            parts.append(f"rests on one word, “{row.top_word}”.")
        if (row.note or "").startswith("This gap is only length"):
            parts.append("It comes from message length alone.")
        return " ".join(parts)

    def tags(self) -> list[str]:
        row = self.lead
        return [f"{size_word(row.effect_size)} gap", evidence(row)] if row.verdict == "gap" else ["undecided"]

    def text(self) -> list[Inline]:
        return [*self.sentence(), f" {capitalised(', '.join(self.tags()))}: {self.figures()}"]

    def html(self) -> str:
        tags = "".join(f'<span class="tag">{html_text(tag)}</span>' for tag in self.tags())
        summary = (
            f'<span class="sentence">{inline_html(self.sentence())}</span> '
            f'<span class="quiet">{tags} {html_text(self.figures())}</span>'
        )
        return f'<details class="finding"><summary>{summary}</summary>{all_html(self._body())}</details>'

    def markdown(self) -> str:
        sentence = inline_markdown(self.text())
        return f"- {sentence}" if self.brief else f"{sentence}\n\n{all_markdown(self._body())}"

    def _body(self) -> Iterator[Block]:
        yield from self.examples
        if self.words:
            listed = ", ".join(f"{row.word} ({row.hits:,}; {row.hits_reference:,})" for row in self.words)
            yield Paragraph(
                [Strong("Words that carry it"), f" (uses for {'; for '.join(self.names)}): {listed}."]
            )
        rows = [*self.rows, *(row for row in self.siblings if row not in self.rows and row.p is not None)]
        untested = len(self.siblings) - len(rows)
        caption = (
            f"By {self.lead.axis}. The gap is {' minus '.join(self.names)}; d is in standard deviations."
        )
        caption += f" {untested} more could not be tested." * bool(untested)
        columns = ["Where", "Verdict", *self.names, "Gap", "95% interval", "d", "Adjusted p", "Messages"]
        start = int(not stratum_name(self.lead.stratum))
        yield Table(columns[start:], [_line(row)[start:] for row in rows], caption, _MAX_STRATA)
        if self.lead.note:
            yield Paragraph(self.lead.note, quiet=True)


def _line(row: Finding) -> list[object]:
    said = voice(row)
    return [
        *(stratum_name(row.stratum), row.verdict, said.value(row.mean), said.value(row.mean_reference)),
        *(said.gap(row.estimate), said.interval(row.ci_low, row.ci_high), row.effect_size),
        *(p_value(row.p_adjusted), f"{row.n or 0:,} + {row.n_reference or 0:,}"),
    ]


def stories(results: Results, verdict: str = "gap") -> list[Story]:
    """What people get comes before how it is said, and then the largest."""
    words = {key(own[0]): own for own in grouped(rows_of(CarryingWord, results, "carrying_words"), *KEY)}
    told = []
    for rows in grouped(typed(Finding, primary(results)), *KEY[:-1]):
        matching = sorted((row for row in rows if row.verdict == verdict and row.p is not None), key=_rank)
        for positive in (True, False):
            if chosen := [row for row in matching if ((row.estimate or 0) > 0) == positive]:
                told.append(Story(chosen, rows, words.get(key(chosen[0]), [])))
    return sorted(told, key=lambda story: (not story.voice.measure.substance, _rank(story.lead)))


def _rank(row: Finding) -> tuple[bool, float]:
    """A small group's estimate is often inflated, so those of low confidence come last."""
    return bool(row.low_confidence), -size(row)


def foremost(told: list[Story], count: int) -> list[Story]:
    """The first, in order, but with the first of every axis among them."""
    first_of_axis: dict[str, int] = {}
    for index, story in enumerate(told):
        first_of_axis.setdefault(story.lead.axis, index)
    chosen = list(dict.fromkeys([*first_of_axis.values(), *range(len(told))]))[:count]
    return [told[index] for index in sorted(chosen)]
