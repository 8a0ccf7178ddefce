"""What reports are made of. Each block renders as HTML and as Markdown, and escapes every string itself."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Protocol
from urllib.parse import quote

from whogets.analysis.quoting import Mark
from whogets.report.escaping import contact_details, html_text, markdown_text, masked, one_line

Tone = Literal["gap", "lead", "clear", "unsure", "blocked", "note"]
# A sign for each tone, so that none is told by colour alone.
SIGNS: dict[Tone, str] = {"gap": "▲", "lead": "△", "clear": "✓", "unsure": "?", "blocked": "✕", "note": "i"}
MAX_EXAMPLE_CHARACTERS, MAX_WHOLE_CHARACTERS = 1_500, 10_000


class Block(Protocol):
    def html(self) -> str: ...

    def markdown(self) -> str: ...


@dataclass(frozen=True)
class Strong:
    text: str


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Link:
    """To the section with this title, or to the report in another folder."""

    text: str
    section: str = ""
    folder: str = ""  # relative to this report's

    def target(self, suffix: str) -> str:
        page = f"{quote(self.folder)}/report.{suffix}" if self.folder else ""
        return page + f"#{anchor(self.section)}" * bool(self.section)


Inline = str | Strong | Code | Link
Text = Inline | Sequence[Inline]


def _parts(text: Text) -> Sequence[Inline]:
    return [text] if isinstance(text, Inline) else text


def with_commands(text: str) -> list[Inline]:
    """A message of ours, with the commands, flags and settings that it quotes in backticks set as code."""
    parts = re.split(r"`((?:whogets |--|[a-z_]+: )[^`]{1,200})`", text)
    return [Code(part) if index % 2 else part for index, part in enumerate(parts)]


def anchor(title: str) -> str:
    return re.sub(r"[^\w-]", "", title.lower().replace(" ", "-"))


def inline_html(text: Text) -> str:
    def render(part: Inline) -> str:
        if isinstance(part, str):
            return html_text(part)
        if isinstance(part, Link):
            return f'<a href="{part.target("html")}">{html_text(part.text)}</a>'
        tag = "strong" if isinstance(part, Strong) else "code"
        return f"<{tag}>{html_text(part.text)}</{tag}>"

    return "".join(map(render, _parts(text)))


def inline_markdown(text: Text) -> str:
    def render(part: Inline) -> str:
        if isinstance(part, str):
            return markdown_text(part)
        if isinstance(part, Link):
            return f"[{markdown_text(part.text)}]({part.target('md')})"
        if isinstance(part, Code):
            safe = not re.search(r"[`|<]", part.text)
            return f"`{one_line(part.text)}`" if safe else markdown_text(part.text)
        return f"**{markdown_text(part.text.strip())}**" + " " * part.text.endswith(" ")

    return "".join(map(render, _parts(text))).strip()


def plain(text: Text) -> str:
    return one_line("".join(part if isinstance(part, str) else part.text for part in _parts(text)))


def all_html(blocks: Iterable[Block]) -> str:
    return "\n".join(block.html() for block in blocks)


def all_markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(filter(None, (block.markdown() for block in blocks)))


def number(value: float | None, signed: bool = False) -> str:
    """Two decimals, more for what is tiny and fewer for what is large; a dash for what is missing."""
    if value is None or not math.isfinite(value):
        return "–"
    size = abs(value)
    if size < 5e-7:
        return "0"
    decimals = (
        0 if size >= 1000 else 1 if size >= 20 else 2 if size >= 0.1 else 1 - math.floor(math.log10(size))
    )
    return f"{value:{'+' if signed else ''},.{decimals}f}".replace("-", "−")


def interval(low: float | None, high: float | None) -> str:
    return "–" if low is None or high is None else f"{number(low)} to {number(high)}"


def p_value(p: float | None) -> str:
    return "–" if p is None or math.isnan(p) else "<0.001" if p < 0.001 else f"{p:.3f}"


@dataclass(frozen=True)
class Paragraph:
    text: Text
    quiet: bool = False  # smaller, for captions and small print

    def html(self) -> str:
        return ('<p class="quiet">' if self.quiet else "<p>") + inline_html(self.text) + "</p>"

    def markdown(self) -> str:
        return inline_markdown(self.text)


@dataclass(frozen=True)
class Heading:
    """Within a section."""

    text: str

    def html(self) -> str:
        return f"<h3>{html_text(self.text)}</h3>"

    def markdown(self) -> str:
        return f"### {markdown_text(self.text)}"


@dataclass(frozen=True)
class Callout:
    """A conclusion in a box. A report's headline starts with one, and the terminal prints it."""

    tone: Tone
    title: str
    text: Text = ""

    def html(self) -> str:
        body = f"<p>{inline_html(self.text)}</p>" if self.text else ""
        return (
            f'<div class="callout {self.tone}"><span class="sign" aria-hidden="true">'
            f"{SIGNS[self.tone]}</span>"
            f'<div><p class="title">{html_text(self.title)}</p>{body}</div></div>'
        )

    def markdown(self) -> str:
        return f"> **{markdown_text(self.title.strip())}** {inline_markdown(self.text)}".rstrip()


@dataclass(frozen=True)
class Bullets:
    items: Sequence[Text]
    numbered: bool = False

    def html(self) -> str:
        tag = "ol" if self.numbered else "ul"
        return f"<{tag}>" + "".join(f"<li>{inline_html(item)}</li>" for item in self.items) + f"</{tag}>"

    def markdown(self) -> str:
        return "\n".join(
            f"{f'{index}.' if self.numbered else '-'} {inline_markdown(item)}"
            for index, item in enumerate(self.items, 1)
        )


@dataclass(frozen=True)
class Table:
    """Cells are text, numbers, flags or None. Rows past `limit` are counted, not shown."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    caption: str = ""
    limit: int = 200

    def html(self) -> str:
        filled = [[cell for cell in column if cell is not None] for column in zip(*self.rows, strict=True)]
        numeric = [bool(cells) and all(map(_is_number, cells)) for cells in filled] or [False] * len(
            self.columns
        )
        styles = [' class="number"' if flag else "" for flag in numeric]

        def line(cells: Iterable[Any], tag: str) -> str:
            pairs = zip(cells, styles, strict=True)
            return "".join(f"<{tag}{style}>{inline_html(_cell(cell))}</{tag}>" for cell, style in pairs)

        body = "".join(f"<tr>{line(row, 'td')}</tr>" for row in self.rows[: self.limit])
        caption = Paragraph(self._caption(), quiet=True).html() if self._caption() else ""
        head = f"<thead><tr>{line(self.columns, 'th')}</tr></thead>"
        return f'<div class="scroll"><table>{head}<tbody>{body}</tbody></table></div>{caption}'

    def markdown(self) -> str:
        lines = [
            "| " + " | ".join(inline_markdown(_cell(cell)) for cell in row) + " |"
            for row in [self.columns, *self.rows[: self.limit]]
        ]
        lines.insert(1, "|" + "---|" * len(self.columns))
        return "\n\n".join(filter(None, ["\n".join(lines), markdown_text(self._caption())]))

    def _caption(self) -> str:
        hidden = len(self.rows) - self.limit
        return (
            f"{self.caption} {hidden:,} more rows are in results.json.".strip()
            if hidden > 0
            else self.caption
        )


def _is_number(cell: Any) -> bool:
    if isinstance(cell, str):
        return bool(re.fullmatch(r"(?:[\d.,%+−–<×() -]|to|points|[$€£])+", cell))
    return isinstance(cell, int | float) and not isinstance(cell, bool)


def _cell(cell: Any) -> Text:
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, int):
        return f"{cell:,}"
    if cell is None or isinstance(cell, float):
        return number(cell)
    if isinstance(cell, list | tuple):
        return (
            ", ".join(map(str, cell)) if not any(isinstance(p, Strong | Code | Link) for p in cell) else cell
        )
    return cell if isinstance(cell, Inline) else str(cell)


@dataclass(frozen=True)
class Figure:
    """Made by `report.plots`. It is drawn only for HTML; Markdown gets its numbers."""

    draw: Callable[[], str]
    data: Table
    title: str = ""
    caption: str = ""

    def html(self) -> str:
        title = f'<p class="title">{html_text(self.title)}</p>' if self.title else ""
        caption = f"<figcaption>{html_text(self.caption)}</figcaption>" if self.caption else ""
        return f'<figure>{title}<div class="scroll">{self.draw()}</div>{caption}</figure>'

    def markdown(self) -> str:
        title = [Paragraph(Strong(self.title))] if self.title else []
        return all_markdown([*title, self.data, Paragraph(self.caption)])


@dataclass(frozen=True)
class Highlighted:
    """An example message. Unless it is `whole`, it is cut short, and e-mail and phone numbers are masked."""

    text: str
    marks: Sequence[tuple[int, int] | tuple[int, int, float]] = ()
    title: str = ""
    note: str = ""
    whole: bool = False

    def html(self) -> str:
        opening = {1: "<mark>", -1: '<mark class="against">'}
        body = "".join(
            f"{opening[sign]}{html_text(piece)}</mark>" if sign else html_text(piece)
            for piece, sign in self._pieces
        )
        title = f'<p class="title">{html_text(self.title)}</p>' if self.title else ""
        note = Paragraph(masked(self.note), quiet=True).html() if self.note else ""
        return f'<div class="example">{title}<blockquote dir="auto">{body}</blockquote>{note}</div>'

    def markdown(self) -> str:
        body = "".join(
            {1: "**{}**", -1: "*{}*", 0: "{}"}[sign].format(markdown_text(piece))
            for piece, sign in self._pieces
        )
        label = " ".join(filter(None, [self.title, self.note and f"({masked(self.note)})"]))
        return f"> {markdown_text(label)}: {body}" if label else f"> {body}"

    @cached_property
    def _pieces(self) -> list[tuple[str, int]]:
        return list(self._cut())

    def _cut(self) -> Iterator[tuple[str, int]]:
        # Details are found before the text is cut, or half a number would show.
        most = MAX_WHOLE_CHARACTERS if self.whole else MAX_EXAMPLE_CHARACTERS
        details = [] if self.whole else contact_details(self.text[: most + 400])
        spans = [(start, end, stand_in, 0) for start, end, stand_in in details]
        for mark in (Mark(*mark) for mark in self.marks):
            if mark.start < mark.end and not any(
                mark.start < end and start < mark.end for start, end, _ in details
            ):
                spans.append(
                    (mark.start, mark.end, self.text[mark.start : mark.end], -1 if mark.weight < 0 else 1)
                )
        done = 0
        for start, end, shown, sign in sorted(spans):
            if done <= start < most:
                yield self.text[done:start], 0
                yield shown, sign
                done = end
        yield self.text[done:most], 0
        if len(self.text) > max(done, most):
            yield " […]", 0


@dataclass(frozen=True)
class SideBySide:
    """As many columns as fit: examples in pairs, or small figures."""

    blocks: Sequence[Block]

    def html(self) -> str:
        return (
            '<div class="columns">'
            + "".join(f"<div>{block.html()}</div>" for block in self.blocks)
            + "</div>"
        )

    def markdown(self) -> str:
        return all_markdown(self.blocks)


@dataclass(frozen=True)
class Details:
    """Folded away until it is clicked or printed."""

    summary: Text
    blocks: Sequence[Block]
    open: bool = False

    def html(self) -> str:
        summary = f"<summary>{inline_html(self.summary)}</summary>"
        return f"<details{' open' * self.open}>{summary}{all_html(self.blocks)}</details>"

    def markdown(self) -> str:
        return all_markdown([Paragraph(Strong(plain(self.summary))), *self.blocks])


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]

    def html(self) -> str:
        heading = f"<h2>{html_text(self.title)}</h2>"
        return f'<section id="{anchor(self.title)}">{heading}\n{all_html(self.blocks)}</section>'

    def markdown(self) -> str:
        return f"## {markdown_text(self.title)}\n\n{all_markdown(self.blocks)}"
