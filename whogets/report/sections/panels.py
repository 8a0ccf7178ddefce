"""Chooses what to plot. A plot costs time and bytes, so a large audit draws those with the most to show."""

from collections.abc import Iterator, Sequence

from whogets.core.tables import Finding
from whogets.report.blocks import Block, Paragraph
from whogets.report.rows import size

Panel = list[Finding]


def is_tested(panel: Sequence[Finding]) -> bool:
    return any(row.p is not None for row in panel)


def most_telling(panels: list[Panel], count: int) -> list[Panel]:
    """Of the tested ones, those with the most gaps and then the largest differences, in their own order."""
    scores = {
        index: (
            sum(row.verdict == "gap" for row in panel),
            max(size(row) for row in panel if row.p is not None),
        )
        for index, panel in enumerate(panels)
        if is_tested(panel)
    }
    return [panels[index] for index in sorted(sorted(scores, key=scores.__getitem__, reverse=True)[:count])]


def left_out(drawn: int, panels: list[Panel], noun: str) -> Iterator[Block]:
    tested = sum(map(is_tested, panels))
    if tested > drawn:
        text = (
            f"Shown: the {drawn} of {tested:,} {noun} with the most to see. The table of "
            "every comparison has all."
        )
        yield Paragraph(text, quiet=True)


def two_lines(first: str, second: str) -> str:
    return f"{first}\n{second}".strip()
