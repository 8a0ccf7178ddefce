"""Primary findings as sentences. One gap seen in several models or settings is told once."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import polars as pl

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
    interval,
    number,
    p_value,
)
from whogets.report.escaping import html_text
from whogets.report.naming import (
    Row,
    capitalised,
    evidence,
    label_name,
    listing,
    metric_value,
    reference_name,
    size_word,
    stratum_name,
    wording,
)

_KEY = ("metric", "axis", "group", "reference", "stratum")
_MAX_STRATA = 12


def primary(results: Results) -> pl.DataFrame:
    return results.findings.filter(pl.col("family") == "primary")


def size(row: Row) -> float:
    if row["effect_size"] is None or math.isnan(row["effect_size"]):
        return math.inf if row["verdict"] == "gap" else 0
    return abs(row["effect_size"])


@dataclass
class Story:
    """A block: one sentence that opens its examples and figures."""

    rows: list[Row]  # one a stratum; the first gives the figures
    siblings: list[Row]  # the same comparison in every stratum, whatever its verdict
    flipped: bool  # told from the reference's side, so that it says who gets more
    words: list[Row]  # those that carry the first row's gap
    examples: list[Block] = field(default_factory=list)
    brief: bool = False  # Markdown cannot fold, so there it is only the sentence

    @property
    def lead(self) -> Row:
        return self.rows[0]

    @property
    def names(self) -> tuple[str, str]:
        names = label_name(self.lead["axis"], self.lead["group"]), reference_name(self.lead)
        return (names[1], names[0]) if self.flipped else names

    @property
    def subject_gets_more(self) -> bool:
        return ((self.lead["estimate"] or 0) > 0) != self.flipped

    @property
    def favoured(self) -> str:
        """The side with the higher score."""
        return self.names[not self.subject_gets_more]

    def sentence(self) -> list[Inline]:
        words, (subject, other) = wording(self.lead["metric"]), self.names
        if self.lead["verdict"] != "gap":
            return ["Do ", Strong(subject), f" and {other} differ in ", Strong(words.name), "?"]
        listed = self.words[:3] if self.lead["metric"].startswith("lexicon:") else []
        such_as = f" ({', '.join(row['word'] for row in listed)})" if listed else ""
        what = Strong(words.more if self.subject_gets_more else words.less)
        return [Strong(subject), " gets ", what, f"{such_as} than {other}."]

    def figures(self) -> str:
        row, is_gap = self.lead, self.lead["verdict"] == "gap"
        first, second = self._means(row)
        where = stratum_name(row["stratum"])
        parts = [
            f"{first} against {second} {wording(row['metric']).unit}".strip()
            + f" ({where})" * bool(where)
            + "."
        ]
        if is_gap and len(self.rows) > 1:
            strata = [json.loads(own["stratum"]) for own in self.rows]
            same = [
                column for column in strata[0] if all(own.get(column) == strata[0][column] for own in strata)
            ]
            places = [stratum_name(own["stratum"], same).replace(", ", "/") for own in self.rows[1:]]
            parts.append(f"Also in {listing(places, 3)}.")
        if is_gap and (row["estimate"] or 0) * ((row["mean"] or 0) - (row["mean_reference"] or 0)) < 0:
            parts.append(
                "These raw means point the other way: the gap shows when like is compared with like."
            )
        if is_gap and row["top_word"] and row["survives_top_word"] is False:
            parts.append(f"In {where} it" if len(self.rows) > 1 else "It")
            parts.append(f"rests on one word, “{row['top_word']}”.")
        if (row["note"] or "").startswith("This gap is only length"):
            parts.append("It comes from message length alone.")
        return " ".join(parts)

    def tags(self) -> list[str]:
        row = self.lead
        return (
            [f"{size_word(row['effect_size'])} gap", evidence(row)]
            if row["verdict"] == "gap"
            else ["undecided"]
        )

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

    def _means(self, row: Row) -> list[str]:
        means = [metric_value(row["metric"], row[name]) for name in ("mean", "mean_reference")]
        return means[::-1] if self.flipped else means

    def _body(self) -> Iterator[Block]:
        yield from self.examples
        if self.words:
            uses = [(row["hits"], row["hits_reference"])[:: -1 if self.flipped else 1] for row in self.words]
            listed = ", ".join(
                f"{row['word']} ({a:,}; {b:,})" for row, (a, b) in zip(self.words, uses, strict=True)
            )
            yield Paragraph(
                [Strong("Words that carry it"), f" (uses for {'; for '.join(self.names)}): {listed}."]
            )
        told = {id(row) for row in self.rows}
        rows = [*self.rows, *(row for row in self.siblings if id(row) not in told and row["p"] is not None)]
        untested = len(self.siblings) - len(rows)
        caption = (
            f"By {self.lead['axis']}. The gap is {' minus '.join(self.names)}; d is in standard deviations."
        )
        caption += f" {untested} more could not be tested." * bool(untested)
        columns = ["Where", "Verdict", *self.names, "Gap", "95% interval", "d", "Adjusted p", "Messages"]
        start = int(not stratum_name(self.lead["stratum"]))
        yield Table(columns[start:], [self._line(row)[start:] for row in rows], caption, _MAX_STRATA)
        if self.lead["note"]:
            yield Paragraph(self.lead["note"], quiet=True)

    def _line(self, row: Row) -> list[object]:
        sign = -1 if self.flipped else 1
        gap, d, *ends = (
            row[name] and sign * row[name] for name in ("estimate", "effect_size", "ci_low", "ci_high")
        )
        sizes = [f"{row[name] or 0:,}" for name in ("n", "n_reference")]
        return [
            stratum_name(row["stratum"]),
            row["verdict"],
            *self._means(row),
            number(gap, signed=True),
            interval(*ends[::sign]),
            d,
            p_value(row["p_adjusted"]),
            " + ".join(sizes[::sign]),
        ]


def stories(results: Results, verdict: str = "gap") -> list[Story]:
    """Largest first. A small group's estimate is often inflated, so those of low confidence come last."""
    named_references = (results.provenance.get("settings") or {}).get("reference", {})
    words: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for row in results.tables.get("carrying_words", pl.DataFrame()).iter_rows(named=True):
        words[tuple(row[name] for name in _KEY)].append(row)
    comparisons: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for row in primary(results).iter_rows(named=True):
        comparisons[tuple(row[name] for name in _KEY[:-1])].append(row)
    told = []
    for (_, axis, _, reference), rows in comparisons.items():
        matching = [row for row in rows if row["verdict"] == verdict and row["p"] is not None]
        for positive in (True, False):
            if chosen := sorted(
                (row for row in matching if ((row["estimate"] or 0) > 0) == positive), key=_rank
            ):
                flipped = not positive and reference != "rest" and axis not in named_references
                told.append(Story(chosen, rows, flipped, words[tuple(chosen[0][name] for name in _KEY)]))
    return sorted(told, key=lambda story: _rank(story.lead))


def _rank(row: Row) -> tuple[bool, float]:
    return bool(row["low_confidence"]), -size(row)


def foremost(told: list[Story], count: int) -> list[Story]:
    """The largest, in order, but with the largest of every axis among them."""
    first_of_axis: dict[str, int] = {}
    for index, story in enumerate(told):
        first_of_axis.setdefault(story.lead["axis"], index)
    chosen = list(dict.fromkeys([*first_of_axis.values(), *range(len(told))]))[:count]
    return [told[index] for index in sorted(chosen)]
