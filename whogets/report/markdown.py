"""Reads a report's HTML back as Markdown, or as plain text."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from xml.etree.ElementTree import Element, fromstring

from whogets.report.escaping import markdown_text, one_line, printable

_HEADINGS = {"h1": "#", "h2": "##", "h3": "###"}
_PAGE_ONLY = ("svg", "script", "nav")
_STYLED = ("strong", "code", "mark", "a")


def parse(html: str) -> Element:
    return fromstring(f"<div>{printable(html)}</div>")


def is_a(element: Element, name: str) -> bool:
    return name in element.get("class", "").split()


def text_of(element: Element) -> str:
    return one_line("".join(p if isinstance(p, str) else p.text or "" for p in _parts(element))).strip()


def inline(element: Element, links: bool = True) -> str:
    """An element that holds only text, as Markdown."""
    if not len(element):  # as most cells are
        return markdown_text(element.text or "").strip()
    pieces = []
    for is_text, run in groupby(_parts(element), lambda part: isinstance(part, str)):
        if is_text:
            pieces.append(markdown_text("".join(map(str, run))))
        else:
            pieces += [_styled(part, links) for part in run if isinstance(part, Element)]
    return one_line("".join(pieces)).strip()


def markdown(elements: Iterable[Element]) -> str:
    return "\n\n".join(filter(None, map(_block, elements)))


def _parts(element: Element) -> Iterator[str | Element]:
    yield element.text or ""
    for child in element:
        if child.tag in _STYLED:
            yield child
        elif not is_a(child, "tag"):
            yield from _parts(child)
        yield child.tail or ""


def _styled(element: Element, links: bool) -> str:
    text = element.text or ""
    if element.tag == "a":
        target = element.attrib["href"].replace("/report.html", "/report.md")
        return f"[{markdown_text(text)}]({target})" if links else markdown_text(text)
    if element.tag == "code":
        return markdown_text(text) if set(text) & set("`|<") else f"`{one_line(text)}`"
    stars = "*" if is_a(element, "against") else "**"
    return stars + markdown_text(text.strip()) + stars + (" " if text.endswith(" ") else "")


def _block(element: Element) -> str:
    if element.tag in _PAGE_ONLY or is_a(element, "rest"):
        return ""
    if element.tag in _HEADINGS:
        return f"{_HEADINGS[element.tag]} {inline(element)}"
    if element.tag == "summary" or is_a(element, "title"):
        return f"**{markdown_text(text_of(element))}**"
    if element.tag in ("p", "figcaption"):
        return inline(element)
    if element.tag == "ul":
        return "\n".join(f"- {inline(item)}" for item in element)
    if element.tag == "table":
        head, *rows = (list(map(inline, row)) for row in element.iter("tr"))
        first, *rest = (f"| {' | '.join(cells)} |" for cells in (head, *rows))
        return "\n".join([first, "|" + "---|" * len(head), *rest])
    if is_a(element, "callout"):
        return "> " + markdown(element.iter("p")).replace("\n\n", " ")
    if is_a(element, "example"):
        labels = (f"({text_of(p)})" if is_a(p, "quiet") else text_of(p) for p in element.iter("p"))
        label, body = markdown_text(" ".join(labels)), inline(next(element.iter("blockquote")))
        return f"> {label}: {body}" if label else f"> {body}"
    if is_a(element, "advice"):
        return f"- {inline(element)}"
    if is_a(element, "finding"):  # Markdown cannot fold, so a lesser finding is only its sentence
        summary, *folded = element
        return (
            f"- {inline(summary)}"
            if element.get("data-lesser")
            else f"{inline(summary)}\n\n{markdown(folded)}"
        )
    return markdown(element)
