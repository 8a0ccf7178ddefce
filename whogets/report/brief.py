"""summary.md: the first screen with its scope and versions, for a committee or a pull request."""

import textwrap
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl

from whogets.analysis.corpus import Corpus
from whogets.analysis.results import Results
from whogets.core.tables import Finding, typed
from whogets.report.blocks import (
    Block,
    Bullets,
    Callout,
    Heading,
    Inline,
    Link,
    Paragraph,
    SideBySide,
    Strong,
    Text,
    plain,
)
from whogets.report.escaping import markdown_text
from whogets.report.naming import capitalised, counted, listing, voice
from whogets.report.recommendations import Advice
from whogets.report.rows import primary, setting
from whogets.report.story import Story

MAX_WORDS = 880
# Items in a list, and characters in an item.
_LENGTHS = ((6, 900), (5, 900), (4, 900), (3, 900), (3, 400), (2, 300), (1, 200), (1, 100))


def brief(results: Results, title: str, first_screen: list[Block], corpus: Corpus | None) -> str:
    """Lists get shorter, and then sentences, until it fits."""
    parts = [
        Paragraph([Strong("Scope: "), *_scope(results, corpus)]),
        *_as_text(first_screen),
        Heading("How good the instruments are"),
        Bullets(list(_instruments(results))),
        Heading("To repeat it"),
        Bullets(list(_versions(results))),
    ]
    for items, characters in _LENGTHS:
        body = "\n\n".join(filter(None, (_cut(block, items, characters) for block in parts)))
        text = f"# {markdown_text(title)}: summary\n\n{body}\n"
        if len(text.split()) <= MAX_WORDS:
            break
    return text


def _cut(block: Block, items: int, characters: int) -> str:
    def short(text: Text) -> Text:
        return (
            text
            if len(plain(text)) <= characters
            else textwrap.shorten(plain(text), characters, placeholder=" …")
        )

    if isinstance(block, Heading):
        return f"## {markdown_text(block.text)}"
    if isinstance(block, Bullets):
        hidden = len(block.items) - items
        return Bullets(
            [*map(short, block.items[:items]), *[f"And {hidden:,} more."] * (hidden > 0)]
        ).markdown()
    if isinstance(block, Callout):
        return replace(block, title=plain(short(block.title)), text=short(block.text)).markdown()
    return Paragraph(short(block.text)).markdown() if isinstance(block, Paragraph) else ""


def _as_text(blocks: list[Block]) -> list[Block]:
    """Findings and steps become lists. Links go, since the file travels alone."""

    def unlinked(text: Text) -> Text:
        parts = [text] if isinstance(text, Inline) else text
        return [part.text if isinstance(part, Link) else part for part in parts]

    kept: list[Block] = []
    for block in blocks:
        if isinstance(block, Story | Advice):
            last = kept[-1] if kept else None
            earlier = kept.pop().items if isinstance(last, Bullets) else []  # type: ignore[attr-defined]
            kept.append(Bullets([*earlier, block.text() if isinstance(block, Story) else block.brief]))
        elif isinstance(block, Bullets):
            kept.append(Bullets([unlinked(item) for item in block.items]))
        elif isinstance(block, Paragraph | Callout):
            kept.append(replace(block, text=unlinked(block.text)))
        elif isinstance(block, SideBySide):
            kept += _as_text(list(block.blocks))
        elif isinstance(block, Heading):
            kept.append(block)
    return kept


def _scope(results: Results, corpus: Corpus | None) -> Iterator[str]:
    provenance, counts = results.provenance, results.counts
    models = list(dict.fromkeys(entry["model"] for entry in provenance.get("models") or []))
    files = [Path(entry["file"]).name for entry in provenance.get("inputs") or [] if entry.get("file")]
    yield f"{counted(counts.get('scored', 0), 'message')} scored, of {counts.get('read', 0):,} read"
    if models or files:
        yield f", from {listing(models or files)}"
    if axes := list(provenance.get("axes") or ()):
        yield f", compared by {listing(axes, 9)}"
    if match := setting(results, "match"):
        yield f", within the same {listing(match, 9)}"
    if period := _period(results, corpus):
        yield f". They date from {period}"
    yield f". Audited on {str(provenance['created'])[:10]}." if provenance.get("created") else "."


def _period(results: Results, corpus: Corpus | None) -> str | None:
    if "alerts" in results.tables or corpus is None:  # a nightly project's days are the messages' own
        return results.provenance.get("partition") if "alerts" in results.tables else None
    ends = corpus.messages.select(first=pl.col("time").min(), last=pl.col("time").max()).collect().row(0)
    return " to ".join(dict.fromkeys(str(time.date()) for time in ends if time))


def _instruments(results: Results) -> Iterator[Text]:
    """Those that found a gap first."""
    rows = primary(results).sort(primary(results)["verdict"] != "gap", maintain_order=True)
    voices = map(voice, typed(Finding, rows.unique("metric", maintain_order=True)))
    names: dict[str, list[str]] = {}
    for said in voices:
        own = "Your own measure: whogets has not checked what it is worth." * said.measure.own
        if worth := said.measure.worth or own:
            names.setdefault(worth, []).append(said.words.name)
    for worth, measures in names.items():
        yield [Strong(f"{capitalised(listing(measures, 3))}: "), worth]
    if not names:
        yield "See “Method and limits” in the report."


def _versions(results: Results) -> Iterator[Text]:
    provenance = results.provenance
    libraries = [f"{name} {version}" for name, version in (provenance.get("versions") or {}).items()]
    parser = provenance.get("parser") or {}
    parts = {
        "whogets": provenance.get("whogets"),
        "method": setting(results, "method"),
        "lexicons": provenance.get("lexicon_version"),
        "parser": " ".join(str(parser[name]) for name in ("name", "version") if parser.get(name)),
        "instrument": provenance.get("instrument"),
        "seed": provenance.get("seed"),
    }
    used = [f"{name} {value}" for name, value in parts.items() if value not in (None, "")]
    if used:
        yield f"{', '.join([*used, *libraries])}."
    yield "results.json has every setting and each input's hash; report.html has the examples."
