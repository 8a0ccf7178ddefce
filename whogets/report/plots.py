"""Plots as report blocks. Each fits a phone unless it must be wider, and none needs colour vision."""

from collections.abc import Collection, Mapping, Sequence
from importlib import import_module
from typing import Any, NamedTuple

from whogets.report.blocks import Figure, Table, interval, number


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
    """A series of a line plot, with an optional band. None leaves a hole."""

    name: str
    values: Sequence[float | None]
    low: Sequence[float | None] | None = None
    high: Sequence[float | None] | None = None


def forest(
    rows: Sequence[Estimate],
    *,
    x_label: str,
    title: str = "",
    caption: str = "",
    zero: float | None = 0.0,
    margin: float | None = None,
    limits: tuple[float, float] | None = None,
) -> Figure:
    """Estimates with intervals. `margin` shades a band around `zero`; what passes `limits` gets an arrow."""
    data = Table(
        ["", x_label, "Interval", "Verdict"],
        [
            [
                ", ".join(filter(None, [r.label, r.series])),
                number(r.estimate),
                interval(r.low, r.high),
                r.verdict,
            ]
            for r in rows
        ],
    )
    return _figure("forest", (rows, x_label, zero, margin, limits), data, title, caption)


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
    starred = set(marked)
    data = Table(
        ["", *columns],
        [
            [label, *(number(value) + "*" * ((row, column) in starred) for column, value in enumerate(line))]
            for row, (label, line) in enumerate(zip(rows, values, strict=True))
        ],
    )
    return _figure("heat_map", (rows, columns, values, starred, limit), data, title, caption)


def bars(
    labels: Sequence[str],
    series: Mapping[str, Sequence[float | None]],
    *,
    x_label: str,
    title: str = "",
    caption: str = "",
    reference: float | None = None,
) -> Figure:
    """Horizontal bars, one for each label and series, with their values. `reference` draws a dashed line."""
    data = Table(
        ["", *(name or x_label for name in series)],
        [[label, *(values[row] for values in series.values())] for row, label in enumerate(labels)],
    )
    return _figure("bars", (labels, series, x_label, reference), data, title, caption)


def lines(
    x: Sequence[str],
    series: Sequence[Line],
    *,
    y_label: str,
    title: str = "",
    caption: str = "",
    zero: float | None = 0.0,
    events: Sequence[tuple[int, str]] = (),
) -> Figure:
    """Series over evenly spaced `x`, such as days. An event is an index into `x` and a short label."""
    table = [[label, *(line.values[row] for line in series)] for row, label in enumerate(x)]
    data = Table(["", *(line.name or y_label for line in series)], table[::-1], limit=31)
    return _figure("lines", (x, series, y_label, zero, events), data, title, caption)


def _figure(kind: str, arguments: tuple[Any, ...], data: Table, title: str, caption: str) -> Figure:
    def draw() -> str:
        drawing = import_module("whogets.report.drawing")  # it imports this file
        return getattr(drawing, kind)(*arguments).svg(title or caption or kind.replace("_", " "))

    return Figure(draw, data, title, caption)
