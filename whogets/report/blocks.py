"""The parts of a report that Python puts together. Each names the macro of blocks.html that shows it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar
from urllib.parse import quote

from whogets.analysis.quoting import Mark
from whogets.report.escaping import contact_details, one_line
from whogets.report.naming import number

MAX_EXAMPLE_CHARACTERS, MAX_WHOLE_CHARACTERS = 1_500, 10_000


@dataclass(frozen=True)
class Strong:
    macro: ClassVar = "strong"
    text: str


@dataclass(frozen=True)
class Code:
    macro: ClassVar = "code"
    text: str


@dataclass(frozen=True)
class Link:
    """To the section with this title, or to the report in another folder."""

    macro: ClassVar = "link"
    text: str
    section: str = ""
    folder: str = ""  # relative to this report's

    @property
    def target(self) -> str:
        page = f"{quote(self.folder)}/report.html" if self.folder else ""
        return f"{page}#{anchor(self.section)}" if self.section else page


Inline = str | Strong | Code | Link
Text = Inline | Sequence[Inline]


def with_commands(text: str) -> list[Inline]:
    """A message of ours, with the commands, flags and settings that it quotes in backticks set as code."""
    parts = re.split(r"`((?:whogets |--|[a-z_]+: )[^`]{1,200})`", text)
    return [Code(part) if index % 2 else part for index, part in enumerate(parts)]


def anchor(title: str) -> str:
    return re.sub(r"[^\w-]", "", title.lower().replace(" ", "-"))


def plain(text: Text) -> str:
    parts = [text] if isinstance(text, Inline) else text
    return one_line("".join(part if isinstance(part, str) else part.text for part in parts))


@dataclass(frozen=True)
class Table:
    """Cells are text, numbers, flags or None. Rows past `limit` are folded, and past `most` counted."""

    macro: ClassVar = "grid"
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    caption: str = ""
    limit: int = 200
    most: int = 2_000

    @property
    def cells(self) -> list[list[Text]]:
        return [list(map(_cell, row)) for row in self.rows[: self.most]]

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds only numbers."""
        filled = ([row[at] for row in self.rows if row[at] is not None] for at in range(len(self.columns)))
        return [bool(cells) and all(map(_is_number, cells)) for cells in filled]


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
    """A plot, with the numbers that Markdown gets in its place."""

    macro: ClassVar = "figure"
    svg: str
    data: Table
    title: str = ""
    caption: str = ""


@dataclass(frozen=True)
class Highlighted:
    """An example message. Unless it is `whole`, it is cut short, and e-mail and phone numbers are masked."""

    macro: ClassVar = "example"
    text: str
    marks: Sequence[tuple[int, int] | tuple[int, int, float]] = ()
    title: str = ""
    note: str = ""
    whole: bool = False

    def pieces(self) -> Iterator[tuple[str, int]]:
        """Each with 1 if it counts, -1 if it counts against, and otherwise 0."""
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
