"""The report's first screen, as text for a terminal."""

import textwrap
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from whogets.analysis.results import Results
from whogets.report.escaping import one_line
from whogets.report.markdown import is_a, parse, text_of
from whogets.report.outline import Outline
from whogets.report.sections.audit import AUDIT
from whogets.report.sections.shared import first_screen

_WIDTH = 100


def terminal_summary(results: Results, outline: Outline = AUDIT, brief: bool = False) -> str:
    """`brief` stops once it has said what was found."""
    counts = results.counts
    excluded = [f"{n:,} {status}" for status, n in counts.get("excluded", {}).items() if n]
    lines = []
    if "read" in counts and not brief:
        left_out = f"; left out {', '.join(excluded)}" if excluded else ""
        lines += [f"Read {counts['read']:,} rows, scored {counts.get('scored', 0):,}{left_out}.", ""]
    for element in parse(first_screen(results, outline)):
        if brief and element.get("id") == "how-sure":
            break
        lines += _lines(element)
    warnings = [check for check in results.checks if not check.passed and not check.blocks]
    if warnings and not brief:
        lines += ["", "Warnings:"]
        lines += [
            _wrapped(textwrap.shorten(f"{check.name}: {check.detail}", 280), "  ! ") for check in warnings
        ]
    return "\n".join(lines).strip().replace("−", "-") + "\n"  # a Windows pipe has no minus sign


def _lines(element: Element) -> Iterator[str]:
    if is_a(element, "callout"):
        yield from (_wrapped(text_of(paragraph)) for paragraph in element.iter("p"))
    elif element.tag == "h3":
        yield from ("", f"{text_of(element)}:")
    elif element.tag in ("div", "ul"):
        yield from (line for child in element for line in _lines(child))
    elif is_a(element, "finding"):
        sentence, *rest = map(text_of, element[0])
        yield from (_wrapped(sentence, "  - "), *(_wrapped(line, "    ") for line in rest))
    elif is_a(element, "advice"):
        yield _wrapped(text_of(element[0]), "  - ")
    elif element.tag in ("li", "p") and not is_a(element, "quiet"):
        yield _wrapped(text_of(element), "  - " if element.tag == "li" else "  ")


def _wrapped(text: str, mark: str = "") -> str:
    return textwrap.fill(
        one_line(text), _WIDTH, initial_indent=mark, subsequent_indent=" " * len(mark), break_on_hyphens=False
    )
