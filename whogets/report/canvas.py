"""A matplotlib figure in pixel coordinates, saved as inline SVG.

It has no Axes: their ticks and layout cost ten times more than the drawing, and a report has dozens of plots.
"""

import hashlib
import io
import re
import textwrap
import unicodedata
from collections.abc import Sequence
from threading import Lock
from typing import Any

import matplotlib
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D

from whogets.report.escaping import html_text, one_line

Point = tuple[float, float]

INK, QUIET, RULE, WASH = "#1c2430", "#566171", "#dfe3e9", "#f4f6f8"
FONT_SIZE, LINE_HEIGHT, CHARACTER_WIDTH = 12, 14, 6.6
_STYLE: Any = {"svg.hashsalt": "whogets", "path.effects": [], "path.sketch": None}
_ANCHORS = {"left": "start", "center": "middle", "right": "end"}
_lock = Lock()  # matplotlib's settings are global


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
    values = MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(low, high)
    return [round(float(value), 12) + 0.0 for value in values if low <= value <= high]


class Canvas:
    """The origin is at the top left. What is added later lies on top, and text on top of all."""

    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self._figure = Figure((width / 72, height / 72), dpi=72, frameon=False, layout="none")
        self._transform = Affine2D().scale(1, -1).translate(0, height)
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
        """One line or several, centred on y. The browser lays it out, which is most of a plot's cost."""
        lines = [text] if isinstance(text, str) else text
        style = "".join(f' font-{name}="{value}"' for name, value in ({"size": FONT_SIZE} | font).items())
        for index, line in enumerate(lines):
            baseline = y + (index - (len(lines) - 1) / 2) * LINE_HEIGHT + FONT_SIZE / 3
            place = f'x="{x:.1f}" y="{baseline:.1f}" text-anchor="{_ANCHORS[align]}"'
            self._texts.append(f'<text {place} fill="{colour}"{style}>{html_text(one_line(line))}</text>')

    def lines(
        self, paths: Sequence[Sequence[Point]], colour: str, width: float = 1, dashes: Any = "-"
    ) -> None:
        if paths:
            self._add(LineCollection(paths, colors=colour, linewidths=width, linestyles=[dashes]))

    def markers(
        self, points: Sequence[Point], shape: str, colour: str, filled: bool, size: float = 7
    ) -> None:
        if points:
            xs, ys = zip(*points, strict=True)
            face = colour if filled else "white"
            self._add(Line2D(xs, ys, ls="none", marker=shape, ms=size, mfc=face, mec=colour, mew=1.3))

    def polygons(
        self, shapes: Sequence[Sequence[Point]], colours: Any, edge: str = "none", alpha: float = 1
    ) -> None:
        if shapes:
            self._add(
                PolyCollection(shapes, facecolors=colours, edgecolors=edge, linewidths=1.3, alpha=alpha)
            )

    def svg(self, description: str) -> str:
        buffer = io.StringIO()
        with _lock, matplotlib.rc_context(_STYLE):
            FigureCanvasSVG(self._figure).print_svg(buffer)
        body = buffer.getvalue().partition('<g id="figure_1">')[2].rpartition("</g>")[0]
        prefix = "p" + hashlib.blake2b(body.encode(), digest_size=4).hexdigest()
        body = re.sub(r"<[^>]*>", lambda tag: _compact(tag[0], prefix), re.sub(r">\s+<", "><", body.strip()))
        return (
            f'<svg viewBox="0 0 {self.width:.0f} {self.height:.0f}" '
            f'style="--width:{self.width:.0f}px" role="img" '
            f'aria-label="{html_text(description)}">{body}{"".join(self._texts)}</svg>'
        )

    def _add(self, artist: Any) -> None:
        artist.set_transform(self._transform)
        artist.set_zorder(1)
        self._figure.add_artist(artist)


def box(left: float, top: float, right: float, bottom: float) -> list[Point]:
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def _compact(tag: str, prefix: str) -> str:
    """A short tag, with ids that are unique in the page."""
    if tag.startswith("<g"):
        return re.sub(r' id="[^"]*"', "", tag)
    tag = (
        tag.replace("xlink:href", "href")
        .replace(' id="', f' id="{prefix}')
        .replace('href="#', f'href="#{prefix}')
    )
    return re.sub(r"(\.\d\d)\d+|\s*\n", r"\1", tag)
