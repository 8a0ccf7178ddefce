"""Salient words, and the associations of those words (WEAT)."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from whogets.analysis.results import Results
from whogets.core.tables import Gap, typed
from whogets.report.blocks import Block, Details, Heading, Inline, Paragraph, Strong, Table, Text, p_value
from whogets.report.escaping import masked
from whogets.report.naming import contrast_name, counted, label_name, listing, stratum_name

_WORDS_SHOWN, _ROWS_SHOWN = 7, 36


@dataclass(kw_only=True)
class _Salient(Gap):
    metric: str = ""
    word: str
    pos: str
    distinctive: bool


@dataclass(kw_only=True)
class _Association(Gap):
    metric: str = ""
    attribute_a: str
    attribute_b: str
    effect_size: float | None
    p: float | None
    missing_words: list[str] | None
    vectors: str
    reason: str | None


def salient(results: Results) -> Iterator[Block]:
    table = results.tables.get("salient_words", pl.DataFrame())
    if table.is_empty():
        return
    yield Paragraph(
        [
            *(
                "Exploratory. The nouns and adjectives that each group gets more than "
                "the others, leaving out words "
                "that name the audience. Those in ",
                Strong("bold"),
            ),
            " are unlikely to be chance; the rest may be.",
        ]
    )
    for (axis,), own in table.filter(pl.col("rank") <= _WORDS_SHOWN).group_by("axis", maintain_order=True):
        several = own.group_by("group").agg(pl.col("reference").n_unique())["reference"].max() != 1
        sides = own.sort("rank", maintain_order=True).partition_by("stratum", "group", "reference")
        sure = [words for words in sides if words["distinctive"].any()]
        unsure = [words for words in sides if not words["distinctive"].any()]
        yield Heading(f"By {axis}")
        if sure:
            yield _word_table(sure, several)
        if unsure:
            summary = f"{counted(len(unsure), 'list')} in which every word may be chance"
            yield Details(summary, [_word_table(unsure, several)])


def _word_table(sides: list[pl.DataFrame], name_reference: bool) -> Table:
    lines = []
    for words in sides[: _ROWS_SHOWN + 1]:
        rows = typed(_Salient, words)
        first = rows[0]
        group = contrast_name(first) if name_reference else label_name(first.axis, first.group)
        who = " · ".join(filter(None, [group, stratum_name(first.stratum)]))
        lines.append(
            [who, *(_listed([row for row in rows if row.pos == pos]) for pos in ("noun", "adjective"))]
        )
    hidden = len(sides) - _ROWS_SHOWN
    return Table(
        ["Group", "Nouns", "Adjectives"],
        lines[:_ROWS_SHOWN],
        f"{hidden:,} more lists are in results.json." * (hidden > 0),
    )


def _listed(rows: list[_Salient]) -> Text:
    parts: list[Inline] = []
    for row in rows:
        parts += [Strong(masked(row.word)) if row.distinctive else masked(row.word), ", "]
    words = parts[:-1]
    return words if any(row.distinctive for row in rows) else "".join(map(str, words))


def associations(results: Results) -> Iterator[Block]:
    table = results.tables.get("weat", pl.DataFrame())
    if table.is_empty():
        return
    yield Paragraph(
        [
            "Do a group's salient words lie nearer to one idea, such as career, than to "
            "another, such as family "
            "(WEAT, from −2 to 2)? ",
            Strong("Descriptive only:"),
            " the words were picked from these same messages, so p is no test of the model.",
        ]
    )
    rows = typed(_Association, table)
    measured = sorted(
        (row for row in rows if row.effect_size is not None), key=lambda row: -abs(row.effect_size or 0)
    )
    lines = [
        [
            " · ".join(filter(None, [contrast_name(row), stratum_name(row.stratum)])),
            " over ".join([row.attribute_a, row.attribute_b][:: 1 if (row.effect_size or 0) > 0 else -1]),
            abs(row.effect_size or 0),
            p_value(row.p),
            masked(listing(row.missing_words or [], 6)) or None,
        ]
        for row in measured
    ]
    columns = ["Comparison", "Its words lean to", "WEAT d", "p", "Words with no vector"]
    if not any(line[-1] for line in lines):
        columns, lines = columns[:-1], [line[:-1] for line in lines]
    if lines:
        yield Table(columns, lines[:8], f"Vectors: {measured[0].vectors}.")
    if lines[8:]:
        yield Details(
            f"{counted(len(lines) - 8, 'weaker association')}", [Table(columns, lines[8:], limit=60)]
        )
    for reason, count in Counter(row.reason for row in rows if row.reason).most_common(3):
        yield Paragraph(f"No result for {counted(count, 'test')}: {reason}", quiet=True)
