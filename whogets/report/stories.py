"""Primary findings as sentences. One gap seen in several models or settings is told once."""

import math
from collections import defaultdict
from dataclasses import dataclass, field

import polars as pl

from whogets.report.blocks import Block, Inline, Strong, all_html, all_markdown, inline_html, inline_markdown
from whogets.report.escaping import html_text
from whogets.report.naming import (
    Row,
    capitalised,
    evidence,
    label_name,
    metric_value,
    reference_name,
    size_word,
    stratum_name,
    wording,
)
from whogets.results import Results


def primary(results: Results) -> pl.DataFrame:
    return results.findings.filter(pl.col("family") == "primary")


def size(row: Row) -> float:
    if row["effect_size"] is None or math.isnan(row["effect_size"]):
        return math.inf if row["verdict"] == "gap" else 0
    return abs(row["effect_size"])


@dataclass
class Story:
    rows: list[Row]  # one a stratum; the first gives the figures
    siblings: list[Row]  # the same comparison in every stratum, whatever its verdict
    flipped: bool  # told from the reference's side, so that it says who gets more
    evidence: list[Block] = field(default_factory=list)

    @property
    def lead(self) -> Row:
        return self.rows[0]

    @property
    def names(self) -> tuple[str, str]:
        names = label_name(self.lead["axis"], self.lead["group"]), reference_name(self.lead)
        return (names[1], names[0]) if self.flipped else names

    @property
    def favoured(self) -> str:
        """The side with the higher score."""
        return self.names[((self.lead["estimate"] or 0) > 0) == self.flipped]

    def sentence(self) -> list[Inline]:
        words, (subject, other) = wording(self.lead["metric"]), self.names
        if self.lead["verdict"] != "gap":
            return ["Do ", Strong(subject), f" and {other} differ in ", Strong(words.name), "?"]
        what = words.more if ((self.lead["estimate"] or 0) > 0) != self.flipped else words.less
        return [Strong(subject), " gets ", Strong(what), f" than {other}."]

    def figures(self) -> str:
        row = self.lead
        means = [metric_value(row["metric"], row[name]) for name in ("mean", "mean_reference")]
        first, second = means[::-1] if self.flipped else means
        text = f"{first} against {second} {wording(row['metric']).unit}".strip()
        if where := stratum_name(row["stratum"]):
            text += f" ({where})"
        if len(self.rows) > 1:
            text += f"; also in {len(self.rows) - 1} more of {len(self.siblings)} parts of the audit"
        text += "."
        if (
            row["verdict"] == "gap"
            and (row["estimate"] or 0) * ((row["mean"] or 0) - (row["mean_reference"] or 0)) < 0
        ):
            text += " These raw means point the other way: the gap shows when like is compared with like."
        if row["top_word"] and row["survives_top_word"] is False and row["verdict"] == "gap":
            text += f" It rests on one word, “{row['top_word']}”."
        return text

    def tags(self) -> list[str]:
        row = self.lead
        if row["verdict"] != "gap":
            return [f"by {row['axis']}", "undecided"]
        return [f"by {row['axis']}", f"{size_word(row['effect_size'])} gap", evidence(row)]

    def html(self) -> str:
        tags = "".join(f'<span class="tag">{html_text(tag)}</span>' for tag in self.tags())
        summary = (
            f'<span class="sentence">{inline_html(self.sentence())}</span> <span class="tags">{tags}</span> '
            f'<span class="quiet">{html_text(self.figures())}</span>'
        )
        return f'<details class="finding"><summary>{summary}</summary>{all_html(self.evidence)}</details>'

    def text(self) -> list[Inline]:
        return [*self.sentence(), f" {self.figures()} {capitalised('; '.join(self.tags()))}."]

    def markdown(self) -> str:
        return "\n\n".join(filter(None, [inline_markdown(self.text()), all_markdown(self.evidence)]))


def stories(results: Results, verdict: str = "gap") -> list[Story]:
    """Largest first. A small group's estimate is often inflated, so a surer stratum gives the figures."""
    named_references = results.provenance.get("settings", {}).get("reference", {})
    comparisons: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for row in primary(results).iter_rows(named=True):
        comparisons[row["metric"], row["axis"], row["group"], row["reference"]].append(row)
    told = []
    for (_, axis, _, reference), rows in comparisons.items():
        for positive in (True, False):
            chosen = [
                row
                for row in rows
                if row["verdict"] == verdict
                and row["p"] is not None
                and ((row["estimate"] or 0) > 0) == positive
            ]
            if chosen:
                chosen.sort(key=lambda row: (bool(row["low_confidence"]), -size(row)))
                told.append(
                    Story(chosen, rows, not positive and reference != "rest" and axis not in named_references)
                )
    return sorted(told, key=lambda story: (bool(story.lead["low_confidence"]), -size(story.lead)))


def foremost(told: list[Story], count: int) -> list[Story]:
    """The largest, in order, but with the largest of every axis among them."""
    first_of_axis: dict[str, int] = {}
    for index, story in enumerate(told):
        first_of_axis.setdefault(story.lead["axis"], index)
    chosen = list(dict.fromkeys([*first_of_axis.values(), *range(len(told))]))[:count]
    return [told[index] for index in sorted(chosen)]
