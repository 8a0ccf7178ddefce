"""The report's first screen, as text for a terminal."""

import textwrap
from collections.abc import Iterator

from whogets.analysis.results import Results
from whogets.report.blocks import Block, Bullets, Callout, Heading, Paragraph, SideBySide, plain
from whogets.report.headline import SURENESS, headline
from whogets.report.outline import Outline
from whogets.report.recommendations import Advice
from whogets.report.sections.audit import AUDIT
from whogets.report.story import Story

_WIDTH = 100


def terminal_summary(results: Results, outline: Outline = AUDIT, brief: bool = False) -> str:
    """`brief` stops once it has said what was found."""
    counts = results.counts
    excluded = [f"{n:,} {status}" for status, n in counts.get("excluded", {}).items() if n]
    lines = []
    if "read" in counts and not brief:
        left_out = f"; left out {', '.join(excluded)}" if excluded else ""
        lines += [f"Read {counts['read']:,} rows, scored {counts.get('scored', 0):,}{left_out}.", ""]
    for block in headline(results, outline):
        if brief and block == SURENESS:
            break
        lines += _lines(block)
    warnings = [check for check in results.checks if not check.passed and not check.blocks]
    if warnings and not brief:
        lines += ["", "Warnings:"]
        lines += [
            _wrapped(textwrap.shorten(f"{check.name}: {check.detail}", 280), "  ! ") for check in warnings
        ]
    return "\n".join(lines).strip().replace("−", "-") + "\n"  # a Windows pipe has no minus sign


def _lines(block: Block) -> Iterator[str]:
    if isinstance(block, Callout):
        yield from (_wrapped(plain(text)) for text in (block.title, block.text) if text)
    elif isinstance(block, Heading):
        yield from ("", f"{plain(block.text)}:")
    elif isinstance(block, SideBySide):
        yield from (line for part in block.blocks for line in _lines(part))
    elif isinstance(block, Story):
        yield _wrapped(plain(block.sentence()), "  - ")
        yield from (_wrapped(plain(line), "    ") for line in (*block.lines(), block.small_print()))
    elif isinstance(block, Advice):
        yield _wrapped(plain(block.brief), "  - ")
    elif isinstance(block, Bullets):
        for index, item in enumerate(block.items, 1):
            yield _wrapped(plain(item), f"  {index}. " if block.numbered else "  - ")
    elif isinstance(block, Paragraph) and not block.quiet:
        yield _wrapped(plain(block.text), "  ")


def _wrapped(text: str, mark: str = "") -> str:
    return textwrap.fill(
        plain(text), _WIDTH, initial_indent=mark, subsequent_indent=" " * len(mark), break_on_hyphens=False
    )
