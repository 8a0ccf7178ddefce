"""Lines, markers, polygons and text in pixel coordinates, as inline SVG."""

import math
import textwrap
import unicodedata
from collections.abc import Sequence
from typing import Any

from whogets.report.escaping import html_text, one_line

Point = tuple[float, float]

INK, QUIET, RULE, WASH = "#1c2430", "#566171", "#dfe3e9", "#f4f6f8"
FONT_SIZE, LINE_HEIGHT, CHARACTER_WIDTH = 12, 14, 6.6
_ANCHORS = {"left": "start", "center": "middle", "right": "end"}
_DASHES = {"-": "none", ":": "1 2"}
_ARM = [(-0.3, -1), (0.3, -1), (0.3, -0.3)]
_PLUS = [point for turn in (1, 1j, -1, -1j) for point in (complex(*corner) * turn for corner in _ARM)]
_OUTLINES: dict[str, Sequence[complex]] = {  # of markers, with a radius of one
    "s": [-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j],
    "D": [-1.3j, 1.3, 1.3j, -1.3],
    **{
        name: [tip, tip * (-1 + 1j), tip * (-1 - 1j)]
        for name, tip in zip("^>v<", (-1j, 1, 1j, -1), strict=True)
    },
    "P": _PLUS,
    "X": [corner * (0.75 + 0.75j) for corner in _PLUS],
}


def wrap(label: str, width: float, most_lines: int = 3) -> list[str]:
    characters = max(4, int(width / CHARACTER_WIDTH))
    return textwrap.wrap(one_line(label), characters, max_lines=most_lines, placeholder="…") or [""]


def text_width(line: str) -> float:
    """A generous guess: the reader's browser chooses the font."""

    def width(letter: str) -> float:
        if letter in "mwMW%@" or unicodedata.east_asian_width(letter) == "W":
            return 12
        return 4.3 if letter in " ijlftr.,:;'()-" else 8.6 if letter.isupper() else 7.4

    return sum(map(width, line))


def ticks(low: float, high: float, most: int = 4) -> list[float]:
    """Round values that cut the range into at most so many steps."""
    least = (high - low) / most or 1
    power = 10.0 ** math.floor(math.log10(least))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
    return [
        round(step * count, 12) + 0.0 for count in range(math.ceil(low / step), math.floor(high / step) + 1)
    ]


class Canvas:
    """The origin is at the top left. What is added later lies on top, and text on top of all."""

    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self._shapes: list[str] = []
        self._texts: list[str] = []

    def text(
        self,
        x: float,
        y: float,
        text: str | Sequence[str],
        align: str = "left",
        colour: str = INK,
        **font: Any,
    ) -> None:
        """One line or several, centred on y."""
        lines = [text] if isinstance(text, str) else text
        style = "".join(f' font-{name}="{value}"' for name, value in ({"size": FONT_SIZE} | font).items())
        for index, line in enumerate(lines):
            baseline = y + (index - (len(lines) - 1) / 2) * LINE_HEIGHT + FONT_SIZE / 3
            place = f'x="{x:.1f}" y="{baseline:.1f}" text-anchor="{_ANCHORS[align]}"'
            self._texts.append(f'<text {place} fill="{colour}"{style}>{html_text(one_line(line))}</text>')

    def lines(
        self, paths: Sequence[Sequence[Point]], colour: str, width: float = 1, dashes: str = "-"
    ) -> None:
        if paths:
            stroke = f'stroke="{colour}" stroke-width="{width}" stroke-dasharray="{_DASHES[dashes]}"'
            self._shapes.append(f'<path d="{"".join(map(_path, paths))}" fill="none" {stroke}/>')

    def markers(
        self, points: Sequence[Point], shape: str, colour: str, filled: bool, size: float = 7
    ) -> None:
        paint, radius = (
            f'fill="{colour if filled else "white"}" stroke="{colour}" stroke-width="1.3"',
            size / 2,
        )
        for x, y in points:
            if shape == "o":
                self._shapes.append(f'<circle cx="{x:.2f}" cy="{y:.1f}" r="{radius}" {paint}/>')
            else:
                corners = [(x + radius * one.real, y + radius * one.imag) for one in _OUTLINES[shape]]
                self._shapes.append(f'<path d="{_path(corners)}Z" {paint}/>')

    def polygons(
        self,
        shapes: Sequence[Sequence[Point]],
        colours: str | Sequence[str],
        edge: str = "none",
        alpha: float = 1,
    ) -> None:
        fills = [colours] * len(shapes) if isinstance(colours, str) else colours
        paths = "".join(
            f'<path d="{_path(one)}Z" fill="{fill}"/>' for one, fill in zip(shapes, fills, strict=True)
        )
        self._shapes.append(f'<g stroke="{edge}" stroke-width="1.3" opacity="{alpha}">{paths}</g>')

    def svg(self, description: str) -> str:
        return (
            f'<svg viewBox="0 0 {self.width:.0f} {self.height:.0f}" '
            f'style="--width:{self.width:.0f}px" role="img" '
            f'aria-label="{html_text(description)}">{"".join([*self._shapes, *self._texts])}</svg>'
        )


def box(left: float, top: float, right: float, bottom: float) -> list[Point]:
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def _path(points: Sequence[Point]) -> str:
    return "M" + " ".join(f"{x:.1f} {y:.1f}" for x, y in points)
