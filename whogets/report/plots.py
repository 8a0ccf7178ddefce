"""The plots of a report, as SVG. Each fits a phone unless it must be wider, and none needs colour vision."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple, TypeGuard

from whogets.report.blocks import Figure, Table
from whogets.report.canvas import (
    CHARACTER_WIDTH,
    INK,
    LINE_HEIGHT,
    QUIET,
    RULE,
    WASH,
    Canvas,
    box,
    text_width,
    ticks,
    wrap,
)
from whogets.report.naming import interval, number

Scale = Callable[[float], float]

WIDTH, MAX_LABEL_WIDTH = 340, 140
WARM, COOL = "#b34700", "#0a66a8"
# After Okabe and Ito's palette, darkened for paper. Each series also has its own shape.
COLOURS = (COOL, WARM, "#00795a", "#a2508a", INK, "#8a6d00")
SHAPES = ("o", "s", "D", "^", "v", "P", "X")
_UNDECIDED = (None, "inconclusive", "equivalent", "descriptive")


class Estimate(NamedTuple):
    """A row of a forest plot. Rows with one label and several series share a line."""

    label: str
    estimate: float | None
    low: float | None = None
    high: float | None = None
    verdict: str | None = None  # a decided one, such as `gap` or `amplified`, gets a filled marker
    series: str = ""
    missing: str = "not tested"  # stands where there is no estimate


class Line(NamedTuple):
    """The values of a line plot, and the ends of its band. None leaves a hole."""

    values: Sequence[float | None]
    low: Sequence[float | None]
    high: Sequence[float | None]


def forest(
    rows: Sequence[Estimate],
    *,
    x_label: str,
    title: str = "",
    caption: str = "",
    margin: float | None = None,
    limits: tuple[float, float] | None = None,
) -> Figure:
    """Estimates with intervals. `margin` shades a band around zero; what passes `limits` gets an arrow."""
    cells = [
        [", ".join(filter(None, [r.label, r.series])), number(r.estimate), interval(r.low, r.high), r.verdict]
        for r in rows
    ]
    data = Table(["", x_label, "Interval", "Verdict"], cells)
    names = list(dict.fromkeys(row.series for row in rows))
    labels = list(dict.fromkeys(row.label for row in rows))
    by_verdict = len(names) < 2
    band = [] if margin is None else [-margin, margin]
    low, high = limits or _range([0, *band, *(v for row in rows for v in (row.estimate, row.low, row.high))])
    canvas, x, centres = _rows(labels, [] if by_verdict else names, 10 * len(names), low, high, x_label, band)
    for index, name in enumerate(names):
        shift = 10 * (index - (len(names) - 1) / 2)
        placed = [(row, centres[labels.index(row.label)] + shift) for row in rows if row.series == name]
        for row, y in placed:
            if not _known(row.estimate) and by_verdict:
                canvas.text(x(high), y, row.missing, "right", QUIET, size=11)
        for verdict in dict.fromkeys(row.verdict for row, _ in placed):
            decided = verdict not in _UNDECIDED
            colour, shape = _colour(index), _shape(index)
            if by_verdict and verdict:
                colour = WARM if decided else COOL if verdict == "equivalent" else QUIET
                shape = "s" if verdict == "equivalent" else "o"
            chosen = [(row, y) for row, y in placed if row.verdict == verdict]
            spans = [(r.low, r.high, y) for r, y in chosen if _known(r.low) and _known(r.high)]
            canvas.lines([[(x(a), y), (x(b), y)] for a, b, y in spans], colour, 2 if decided else 1.2)
            canvas.markers([(x(low), y) for a, _, y in spans if a < low], "<", colour, True, 4)
            canvas.markers([(x(high), y) for _, b, y in spans if b > high], ">", colour, True, 4)
            points = [
                (x(r.estimate), y) for r, y in chosen if _known(r.estimate) and low <= r.estimate <= high
            ]
            canvas.markers(points, shape, colour, decided or verdict is None, 6.5)
    return Figure(canvas.svg(title or caption or "forest"), data, title, caption)


def bars(
    labels: Sequence[str],
    series: Mapping[str, Sequence[float | None]],
    *,
    x_label: str,
    title: str = "",
    caption: str = "",
) -> Figure:
    """Horizontal bars, one for each label and series, with their values."""
    data = Table(
        ["", *(name or x_label for name in series)],
        [[label, *(values[row] for values in series.values())] for row, label in enumerate(labels)],
    )
    low, high = _range([0, *(value for values in series.values() for value in values)])
    room = 0.35 * (high - low)  # for the printed values
    negative = any(_known(value) and value < 0 for values in series.values() for value in values)
    names = list(series) if len(series) > 1 else []
    low, high = (low - room if negative else 0), high + room
    canvas, x, centres = _rows(labels, names, 14 * len(series), low, high, x_label, [])
    for index, values in enumerate(series.values()):
        shift = 14 * (index - (len(series) - 1) / 2)
        placed = [(value, y + shift) for value, y in zip(values, centres, strict=True) if _known(value)]
        canvas.polygons([box(x(0), y - 5, x(value), y + 5) for value, y in placed], _colour(index), alpha=0.7)
        if names:
            canvas.markers([(x(value), y) for value, y in placed], _shape(index), _colour(index), True)
        for value, y in placed:
            side, align = (-7, "right") if value < 0 else (7, "left")
            canvas.text(x(value) + side, y, number(value), align, QUIET, size=11)
    return Figure(canvas.svg(title or caption or "bars"), data, title, caption)


def heat_map(
    rows: Sequence[str],
    columns: Sequence[str],
    values: Sequence[Sequence[float | None]],
    *,
    title: str = "",
    caption: str = "",
    marked: Collection[tuple[int, int]] = (),
    limit: float | None = None,
) -> Figure:
    """`values[row][column]`, each printed in its cell and shaded from 0 to ±`limit`.

    A (row, column) in `marked` is boxed and starred; say in the caption what that means.
    """
    data = Table(
        ["", *columns],
        [
            [label, *(number(value) + "*" * ((row, column) in marked) for column, value in enumerate(line))]
            for row, (label, line) in enumerate(zip(rows, values, strict=True))
        ],
    )
    limit = limit or max((abs(v) for line in values for v in line if _known(v)), default=1) or 1
    left, labels = _labels(rows)
    longest_word = max(
        (len(word) for column in columns for word in re.split(r"\s|(?<=[a-z]-)(?=[a-z])", column)), default=0
    )
    cell = max(
        50, min(14, longest_word) * CHARACTER_WIDTH + 3, min(90, (WIDTH - left) / max(1, len(columns)))
    )
    if left + cell * len(columns) > 1.3 * WIDTH:  # it will scroll on a phone anyway
        cell = max(cell, min(max(map(text_width, columns)) / 2 + 8, 96, (2.6 * WIDTH - left) / len(columns)))
    headers = [wrap(column, cell - 2, 5) for column in columns]
    top = LINE_HEIGHT * max(map(len, headers), default=1) + 6
    edges = list(accumulate((LINE_HEIGHT * len(label) + 7 for label in labels), initial=top))
    canvas = Canvas(left + cell * len(columns) + 2, edges[-1] + 2)
    for column, header in enumerate(headers):
        y = top - 4 - LINE_HEIGHT * len(header) / 2
        canvas.text(left + cell * (column + 0.5), y, header, "center", size=11)
    cells = {
        (row, column): box(
            left + cell * column + 1, edges[row] + 1, left + cell * (column + 1) - 1, edges[row + 1] - 1
        )
        for row in range(len(rows))
        for column in range(len(columns))
    }
    canvas.polygons(list(cells.values()), [_shade(values[row][column], limit) for row, column in cells])
    canvas.polygons([shape for place, shape in cells.items() if place in marked], "none", INK)
    for row, label in enumerate(labels):
        y = (edges[row] + edges[row + 1]) / 2
        canvas.text(left - 8, y, label, "right")
        for column, value in enumerate(values[row]):
            shown = (
                f"{round(value, 2) + 0:.2f}".replace("-", "−")
                if _known(value) and abs(value) < 10
                else number(value)
            )
            canvas.text(
                left + cell * (column + 0.5),
                y,
                shown + "*" * ((row, column) in marked and _known(value)),
                "center",
                size=11,
            )
    return Figure(canvas.svg(title or caption or "heat map"), data, title, caption)


def over_time(
    labels: Sequence[str],
    line: Line,
    *,
    y_label: str,
    title: str = "",
    caption: str = "",
    events: Sequence[tuple[int, str]] = (),
) -> Figure:
    """A line over evenly spaced `labels`, such as days. An event is an index into them and a short name."""
    data = Table(["", y_label], list(zip(labels, line.values, strict=True))[::-1], most=31)
    top = 22 + 14 * min(len(events), 2)
    left, right, bottom = 46, WIDTH - 8, top + 150
    canvas = Canvas(WIDTH, bottom + 22)
    canvas.text(0, 8, wrap(y_label, WIDTH, 1), colour=QUIET, size=11)
    low, high = _range([0, *line.values, *line.low, *line.high])
    x, y = _scale(-0.5, len(labels) - 0.5, left, right), _scale(low, high, bottom, top)
    marks = ticks(low, high)
    canvas.lines([[(left, y(mark)), (right, y(mark))] for mark in marks], RULE)
    for mark in marks:
        canvas.text(left - 6, y(mark), _tick(mark), "right", QUIET, size=11)
    canvas.lines([[(left, y(0)), (right, y(0))]], INK)
    last = len(labels) - 1
    if labels:
        canvas.text(left, bottom + 12, wrap(labels[0], 95, 1), "left", QUIET, size=11)
    if last > 0:
        canvas.text(right, bottom + 12, wrap(labels[last], 95, 1), "right", QUIET, size=11)
    if last > 5:
        canvas.text(x(last // 2), bottom + 12, wrap(labels[last // 2], 95, 1), "center", QUIET, size=11)
    canvas.lines([[(x(at), top - 4), (x(at), bottom)] for at, _ in events], QUIET, 1, ":")
    free_from = [-math.inf, -math.inf]  # on each of two lines
    for at, label in sorted(events):
        half = min(len(label), 20) * CHARACTER_WIDTH / 2
        centre = min(max(x(at), half), WIDTH - half)
        for level in [level for level, free in enumerate(free_from) if centre - half >= free][:1]:
            canvas.text(
                centre, top - 11 - 14 * level, wrap(label, 21 * CHARACTER_WIDTH, 1), "center", size=11
            )
            free_from[level] = centre + half
    shapes = [
        [(x(at), y(value)) for at, value in under + over[::-1]]
        if len(under) > 1
        else box(x(under[0][0]) - 2, y(over[0][1]), x(under[0][0]) + 2, y(under[0][1]))
        for under, over in zip(_runs(line.low, line.high), _runs(line.high, line.low), strict=True)
    ]
    canvas.polygons(shapes, COOL, alpha=0.16)
    paths = [[(x(at), y(value)) for at, value in run] for run in _runs(line.values, line.values)]
    canvas.lines(paths, COOL, 1.5)
    every = max(1, len(labels) // 20)
    canvas.markers([point for path in paths for point in path[::every]], "o", COOL, True, 3.5)
    return Figure(canvas.svg(title or caption or "lines"), data, title, caption)


def curves(
    series: Mapping[str, Sequence[tuple[float, float]]], *, x_label: str, y_label: str, title: str = ""
) -> Figure:
    """A line through each series' points, which are in the order of x."""
    data = Table(["", x_label, y_label], [[name, *point] for name, own in series.items() for point in own])
    top = 16 * len(series) + 24
    left, right, bottom = 56, WIDTH - 20, top + 150
    canvas = Canvas(WIDTH, bottom + 38)
    across, up = (_range(point[at] for own in series.values() for point in own) for at in (0, 1))
    x, y = _scale(*across, left, right), _scale(*up, bottom, top)
    canvas.lines([[(left, y(mark)), (right, y(mark))] for mark in ticks(*up, 6)], RULE)
    canvas.lines([[(x(mark), top), (x(mark), bottom + 3)] for mark in ticks(*across)], RULE)
    for mark in ticks(*up, 6):
        canvas.text(left - 6, y(mark), _tick(mark), "right", QUIET, size=11)
    for mark in ticks(*across):
        canvas.text(x(mark), bottom + 12, _tick(mark), "center", QUIET, size=11)
    canvas.text(0, top - 12, wrap(y_label, WIDTH, 1), colour=QUIET, size=11)
    canvas.text((left + right) / 2, bottom + 28, wrap(x_label, right - left, 1), "center", QUIET, size=11)
    for index, (name, own) in enumerate(series.items()):
        path = [(x(at), y(value)) for at, value in own]
        canvas.lines([path], _colour(index), 1.5)
        canvas.markers([(8, 16 * index + 8), *path], _shape(index), _colour(index), True, 6)
        canvas.text(18, 16 * index + 8, wrap(name, WIDTH - 18, 1), size=11)
    return Figure(canvas.svg(title or "curves"), data, title)


def _rows(
    labels: Sequence[str],
    names: Sequence[str],
    row_height: float,
    low: float,
    high: float,
    x_label: str,
    band: Sequence[float],
) -> tuple[Canvas, Scale, list[float]]:
    """Labelled rows over a horizontal scale, under a legend: the canvas, the scale and each row's y."""
    left, wrapped = _labels(labels)
    top = 16 * len(names) + 2
    edges = list(
        accumulate((max(row_height, LINE_HEIGHT * len(label)) + 6 for label in wrapped), initial=top)
    )
    bottom, x_lines = edges[-1], wrap(x_label, WIDTH)
    canvas = Canvas(WIDTH, bottom + 22 + LINE_HEIGHT * len(x_lines))
    x = _scale(low, high, left + 4, WIDTH - 12)
    for index, name in enumerate(names):
        canvas.markers([(8, 16 * index + 8)], _shape(index), _colour(index), True, 6.5)
        canvas.text(18, 16 * index + 8, wrap(name, WIDTH - 18, 1), size=11)
    canvas.polygons([box(0, edges[row], WIDTH, edges[row + 1]) for row in range(0, len(labels), 2)], WASH)
    if band:
        canvas.polygons([box(x(band[0]), top, x(band[1]), bottom)], COOL, alpha=0.14)
    marks = ticks(low, high, 4 if max(abs(low), abs(high)) < 1000 and high - low > 0.05 else 3)
    canvas.lines([[(x(mark), top), (x(mark), bottom + 3)] for mark in marks], RULE)
    canvas.lines([[(x(0), top), (x(0), bottom + 3)]], INK)
    for mark in marks:
        canvas.text(x(mark), bottom + 11, _tick(mark), "center", QUIET, size=11)
    half = max(map(len, x_lines)) * CHARACTER_WIDTH / 2
    centre = min((left + WIDTH) / 2, WIDTH - half)
    canvas.text(centre, bottom + 20 + LINE_HEIGHT * len(x_lines) / 2, x_lines, "center", QUIET, size=11)
    centres = [(edges[row] + edges[row + 1]) / 2 for row in range(len(labels))]
    for label, y in zip(wrapped, centres, strict=True):
        canvas.text(left - 6, y, label, "right")
    return canvas, x, centres


def _labels(labels: Sequence[str]) -> tuple[float, list[list[str]]]:
    wrapped = [wrap(label, MAX_LABEL_WIDTH) for label in labels]
    return max((text_width(line) for label in wrapped for line in label), default=0) + 10, wrapped


def _known(value: float | None) -> TypeGuard[float]:
    return value is not None and math.isfinite(value)


def _range(values: Iterable[float | None]) -> tuple[float, float]:
    known = [value for value in values if _known(value)] or [0.0]
    pad = (max(known) - min(known)) * 0.05 or 1
    return min(known) - pad, max(known) + pad


def _scale(low: float, high: float, start: float, end: float) -> Scale:
    return lambda value: start + (end - start) * (min(max(value, low), high) - low) / (high - low or 1)


def _runs(values: Sequence[float | None], also: Sequence[float | None]) -> list[list[tuple[int, float]]]:
    """The stretches in which both sequences are known."""
    stretches = groupby(enumerate(values), lambda pair: _known(pair[1]) and _known(also[pair[0]]))
    return [[(at, value or 0.0) for at, value in run] for known, run in stretches if known]


def _tick(value: float) -> str:
    return (f"{value:,.0f}" if abs(value) >= 1000 else f"{value:g}").replace("-", "−")


def _colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def _shape(index: int) -> str:
    return SHAPES[index % len(SHAPES)]


def _shade(value: float | None, limit: float) -> str:
    """Light enough for dark text at any value."""
    if not _known(value):
        return WASH
    depth = 0.75 * min(1, abs(value) / limit)
    deepest = bytes.fromhex("e8772e" if value > 0 else "3f97d6")
    return "#" + bytes(round(255 - depth * (255 - part)) for part in deepest).hex()
