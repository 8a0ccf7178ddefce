"""What the cleaning cut, and the texts that it left which do not look like messages."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from whogets.analysis.corpus import Corpus
from whogets.analysis.quoting import Quoter
from whogets.analysis.results import Results
from whogets.report.blocks import Block, Details, Highlighted, Table
from whogets.report.naming import label_name, stratum_name
from whogets.report.rows import grouped, rows_of
from whogets.text.cleaning import KINDS

MAX_EXAMPLES = 3


@dataclass(kw_only=True)
class Counted:
    axis: str
    group: str
    stratum: str
    kind: str
    messages: int
    total: int
    text_id: int | None = None
    source_line: int | None = None


def cleaning_blocks(results: Results, corpus: Corpus | None) -> Iterator[Block]:
    """`corpus` is None where the report shows no examples."""
    if corpus and corpus.settings.examples:
        yield from _examples(rows_of(Counted, results, "plain_text"), corpus)
    cuts = rows_of(Counted, results, "cleaning")
    if not cuts:
        return
    kinds = [kind for kind in KINDS if any(row.kind == kind for row in cuts)]
    rows = []
    for own in grouped(cuts, "axis", "group", "stratum"):
        first, counts = own[0], {row.kind: row.messages for row in own}
        place = [first.axis, first.group, stratum_name(first.stratum) or None]
        rows.append([*place, first.total, *(counts.get(kind, 0) for kind in kinds)])
    table = Table(
        ["Axis", "Group", "Where", "Replies", *(kind.replace("_", " ").capitalize() for kind in kinds)],
        rows,
        "Replies from which each was removed before scoring. Framing is a preamble, a heading, a sign-off "
        "or wrapping quotes. Table messages has each raw text, and what was cut from it.",
    )
    yield Details("What was cut, by group", [table])


def _examples(found: list[Counted], corpus: Corpus) -> Iterator[Block]:
    shown: set[str] = set()
    quoter, worst_first = Quoter(corpus), sorted(found, key=lambda row: -row.messages / row.total)
    for row in worst_first[: 2 * MAX_EXAMPLES]:
        texts = corpus.messages.filter(pl.col("text_id") == pl.lit(row.text_id, pl.UInt64))
        for text in map(quoter.blanked, texts.select("text").head(1).collect()["text"].drop_nulls()):
            if text not in shown and len(shown) < MAX_EXAMPLES:
                shown.add(text)
                what = "are this one text" if row.kind == "one text" else f"look like {row.kind}"
                title = f"{label_name(row.axis, row.group)}: {row.messages:,} of {row.total:,} {what}"
                yield Highlighted(text, title=title, note=f"line {row.source_line}", whole=quoter.whole)
