"""results.json, summary.md, report.md and report.html."""

import base64
import hashlib
import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path

from markupsafe import Markup

from whogets.analysis.corpus import Corpus
from whogets.analysis.results import Results
from whogets.files.access import Access
from whogets.files.guard import refuse_foreign
from whogets.files.reports import forget_reports, note_reports
from whogets.files.writing import write_text
from whogets.report.brief import brief
from whogets.report.escaping import printable
from whogets.report.examples import add_examples
from whogets.report.markdown import markdown, parse
from whogets.report.outline import Outline
from whogets.report.rows import settled
from whogets.report.sections.audit import AUDIT
from whogets.report.sections.shared import ENDING, PAGE, first_screen
from whogets.report.story import Story


@dataclass(frozen=True)
class Document:
    results: Results
    outline: Outline
    summary: Markup
    sections: Markup

    def html(self) -> str:
        script = asset("report.js")
        digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
        titles = [Markup(title).unescape() for title in re.findall("<h2>(.*?)</h2>", self.sections)]
        page = PAGE.of(self.results, outline=self.outline)
        return for_browser(
            page.page(self.summary, self.sections, titles, asset("report.css"), script, digest)
        )

    def markdown(self) -> str:
        header = PAGE.of(self.results, outline=self.outline).header()
        return markdown(parse(header + self.summary + self.sections)) + "\n"


def for_browser(html: str) -> str:
    return printable(re.sub("<template>.*?</template>", "", str(html), flags=re.DOTALL)).strip() + "\n"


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
        "summary.md": brief(results, outline.title, document.summary, corpus),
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
    results = settled(results)
    wanted = (results.provenance.get("settings") or {}).get("examples", True)
    corpus = corpus if corpus and corpus.settings.examples and wanted else None
    if corpus and (told := illustrated(results, outline)):
        add_examples(told, corpus)
    sections = ENDING.of(results, corpus).sections(outline.template.of(results, corpus))
    return Document(results, outline, first_screen(results, outline), sections)


def illustrated(results: Results, outline: Outline) -> list[Story]:
    """The stories that show, and then those folded into them."""
    shown = [] if results.blocked else outline.illustrated(results)
    return [*shown, *(companion for story in shown for companion in story.companions)][
        : outline.most_illustrated
    ]
