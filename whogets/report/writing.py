"""results.json, summary.md, report.md and report.html."""

import base64
import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path

from whogets.analysis.corpus import Corpus
from whogets.analysis.results import Results
from whogets.files.access import Access
from whogets.files.guard import refuse_foreign
from whogets.files.reports import forget_reports, note_reports
from whogets.files.writing import write_text
from whogets.report.blocks import (
    Block,
    Details,
    Link,
    Section,
    Text,
    all_html,
    all_markdown,
    anchor,
    inline_html,
    inline_markdown,
)
from whogets.report.brief import brief
from whogets.report.escaping import html_text, markdown_text
from whogets.report.examples import add_examples
from whogets.report.headline import headline
from whogets.report.naming import counted, listing
from whogets.report.outline import Outline
from whogets.report.rows import settled
from whogets.report.sections.audit import AUDIT
from whogets.report.sections.shared import shared_sections
from whogets.report.story import Story

MAX_EXAMPLES = 120  # stories that get them: this bounds the size of the page


@dataclass(frozen=True)
class Document:
    title: str
    subject: str
    summary: list[Block]
    sections: list[Section]
    way_back: Link | None = None

    def body(self) -> str:
        links = "".join(
            f'<a href="#{anchor(part.title)}">{html_text(part.title)}</a>' for part in self.sections
        )
        return (
            f'<header><h1>{html_text(self.title)}</h1><p class="quiet">'
            f"{inline_html(self._subtitle())}</p></header>\n"
            f'<div id="summary">{all_html(self.summary)}</div>\n'
            + (
                f'<nav aria-label="Sections">{links}</nav>\n{all_html(self.sections)}'
                if self.sections
                else ""
            )
        )

    def _subtitle(self) -> Text:
        return [self.way_back, " · ", self.subject] if self.way_back else self.subject

    def html(self) -> str:
        script = asset("report.js")
        digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
        # Even if escaping failed, the browser would run no other script and fetch nothing.
        policy = f"default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'sha256-{digest}'"
        return (
            '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
            f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
            '<meta name="viewport" content="width=device-width, initial-scale=1"><link '
            'rel="icon" href="data:,">'
            f"<title>{html_text(self.title)} · whogets</title>\n<style>"
            f"body{{margin:0}}\n{asset('report.css')}</style>"
            f'</head>\n<body><main class="whogets">{self.body()}</main>\n<script>'
            f"{script}</script></body></html>\n"
        )

    def markdown(self) -> str:
        body = all_markdown([*self.summary, *self.sections])
        return f"# {markdown_text(self.title)}\n\n{inline_markdown(self._subtitle())}\n\n{body}\n"


@cache
def asset(name: str) -> str:
    return files("whogets.report").joinpath("data", name).read_text(encoding="utf-8")


def write_reports(
    results: Results, folder: Path, corpus: Corpus | None = None, outline: Outline = AUDIT
) -> Path:
    """Replaces each file whole, once all are ready. Gives the path of report.html."""
    results = settled(results)
    document = build(results, corpus, outline)
    contents = {
        "results.json": results.to_json(),
        "summary.md": brief(results, document.title, document.summary, corpus),
        "report.md": document.markdown(),
        "report.html": document.html(),
    }
    refuse_foreign(*(folder / name for name in contents))
    forget_reports(folder)
    for name, content in contents.items():
        write_text(folder / name, content, access_of(corpus, folder / name))
    note_reports(folder)
    return folder / "report.html"


def access_of(corpus: Corpus | None, report: Path) -> Access:
    """A report is made to be passed on, unless it quotes whole texts."""
    if corpus and corpus.cache and corpus.settings.examples == "whole":
        return Access.of([corpus.cache.parent], report)
    return Access()


def render_html(results: Results, corpus: Corpus | None = None, outline: Outline = AUDIT) -> str:
    return build(results, corpus, outline).html()


def build(results: Results, corpus: Corpus | None, outline: Outline) -> Document:
    wanted = (results.provenance.get("settings") or {}).get("examples", True)
    corpus = corpus if corpus and corpus.settings.examples and wanted else None
    sections = outline.preface(results) + ([] if results.blocked else outline.sections(results, corpus))
    summary = headline(results, outline)
    told = told_in([*summary, *sections])[:MAX_EXAMPLES]
    if corpus and told:
        add_examples(told, corpus)
    return Document(
        outline.title,
        subject(results),
        summary,
        sections + shared_sections(results, corpus),
        outline.way_back,
    )


def told_in(blocks: Iterable[Block]) -> list[Story]:
    """Those that show, and then those folded into them."""
    shown = list(_stories_in(blocks))
    return [*shown, *(companion for story in shown for companion in story.companions)]


def _stories_in(blocks: Iterable[Block]) -> Iterator[Story]:
    for block in blocks:
        if isinstance(block, Story):
            yield block
        elif isinstance(block, Section | Details):
            yield from _stories_in(block.blocks)


def subject(results: Results) -> str:
    """What was audited, and when."""
    provenance = results.provenance
    inputs = [Path(entry["file"]).name for entry in provenance.get("inputs") or [] if entry.get("file")]
    models = list(dict.fromkeys(entry["model"] for entry in provenance.get("models") or []))
    scored = results.counts.get("scored")
    parts = [
        listing(models or inputs, 3),
        scored is not None and counted(scored, "message"),
        provenance.get("axes") and f"by {listing(list(provenance['axes']))}",
        provenance.get("partition") or str(provenance.get("created", ""))[:10],
        "whogets",
    ]
    return " · ".join(str(part) for part in parts if part)
