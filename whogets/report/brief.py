"""summary.md: the first screen with its scope and versions, for a committee or a pull request."""

import textwrap
from collections.abc import Iterator
from itertools import groupby
from xml.etree.ElementTree import Element

import polars as pl
from markupsafe import Markup

from whogets.analysis.corpus import Corpus
from whogets.analysis.results import Results
from whogets.core.tables import Finding, typed
from whogets.report.escaping import markdown_text
from whogets.report.markdown import inline, is_a, parse, text_of
from whogets.report.naming import voice
from whogets.report.rows import primary
from whogets.report.sections.shared import origins
from whogets.report.templating import Template

MAX_WORDS = 880
# Items in a list, and characters in an item.
_LENGTHS = ((6, 900), (5, 900), (4, 900), (3, 900), (3, 400), (2, 300), (1, 200), (1, 100))


def brief(results: Results, title: str, first_screen: Markup, corpus: Corpus | None) -> str:
    """Lists get shorter, and then sentences, until it fits."""
    template = Template("brief.html", origins, period=_period(results, corpus), worths=_worths(results))
    parts = list(_parts(parse(template.of(results).summary(first_screen))))
    for items, characters in _LENGTHS:
        body = "\n\n".join(filter(None, _cut(parts, items, characters)))
        text = f"# {markdown_text(title)}: summary\n\n{body}\n"
        if len(text.split()) <= MAX_WORDS:
            break
    return text


def _parts(element: Element) -> Iterator[Element]:
    """Findings and steps are only their first line. What else is folded or drawn goes."""
    for child in element:
        if is_a(child, "finding") or is_a(child, "advice"):
            yield child[0]
        elif child.tag in ("p", "h3", "li") or is_a(child, "callout"):
            yield child
        elif child.tag in ("div", "ul"):
            yield from _parts(child)


def _cut(parts: list[Element], items: int, characters: int) -> Iterator[str]:
    def short(element: Element) -> str:
        if len(text := text_of(element)) <= characters:
            return inline(element, links=False)  # the file travels alone
        return markdown_text(textwrap.shorten(text, characters, placeholder=" …"))

    for is_list, run in groupby(parts, lambda part: part.tag in ("li", "summary")):
        if is_list:
            lines = list(map(short, run))
            more = [f"And {len(lines) - items:,} more."] if len(lines) > items else []
            yield "\n".join(f"- {line}" for line in [*lines[:items], *more])
            continue
        for part in run:
            if is_a(part, "callout"):
                title, *text = map(short, part.iter("p"))
                yield " ".join([f"> **{title}**", *text])
            else:
                yield f"## {inline(part)}" if part.tag == "h3" else short(part)


def _period(results: Results, corpus: Corpus | None) -> str | None:
    if "alerts" in results.tables or corpus is None:  # a nightly project's days are the messages' own
        return results.provenance.get("partition") if "alerts" in results.tables else None
    ends = corpus.messages.select(first=pl.col("time").min(), last=pl.col("time").max()).collect().row(0)
    return " to ".join(dict.fromkeys(str(time.date()) for time in ends if time))


def _worths(results: Results) -> dict[str, list[str]]:
    """The measures' names, by what is known of their worth. Those that found a gap come first."""
    rows = primary(results).sort(primary(results)["verdict"] != "gap", maintain_order=True)
    names: dict[str, list[str]] = {}
    for said in map(voice, typed(Finding, rows.unique("metric", maintain_order=True))):
        own = "Your own measure: whogets has not checked what it is worth." if said.measure.own else ""
        if worth := said.measure.worth or own:
            names.setdefault(worth, []).append(said.words.name)
    return names
