"""Plots of what each group gets along each control."""

from collections.abc import Iterator

from whogets.analysis.controls import CURVES, CurvePoint
from whogets.analysis.results import Results
from whogets.core.tables import Finding, typed
from whogets.report import plots
from whogets.report.blocks import Figure
from whogets.report.naming import aside, capitalised, distinct, label_name, stratum_name, voice
from whogets.report.rows import grouped, primary_rows, rows_of


def side_by_side(results: Results, column: str) -> list[Finding]:
    """The main comparisons that have this second estimate: the gaps, and then those where it is largest."""
    rows = [row for row in primary_rows(results) if getattr(row, column) is not None and row.sd]
    return sorted(rows, key=lambda row: (row.verdict != "gap", -abs(getattr(row, column)) / (row.sd or 1)))


def curves(results: Results) -> Iterator[Figure]:
    for points in grouped(rows_of(CurvePoint, results, CURVES.name), "axis", "metric", "column"):
        first = points[0]
        said = voice(typed(Finding, results.findings.filter(metric=first.metric).head(1))[0])
        scale, unit = (100, "% of messages") if said.is_share else (1, capitalised(said.words.name))
        title = f"{capitalised(said.words.name)} by {first.column}{aside(stratum_name(first.stratum))}"
        groups = {label_name(first.axis, own[0].group): own for own in grouped(points, "group")}
        if first.value is None:
            lines = {name: [(one.at or 0, scale * one.mean) for one in own] for name, own in groups.items()}
            yield plots.curves(lines, x_label=first.column, y_label=unit, title=title)
            continue
        values = distinct(point.value for point in points)
        means = {name: {one.value: scale * one.mean for one in own} for name, own in groups.items()}
        series = {name: list(map(own.get, values)) for name, own in means.items()}
        yield plots.bars([value or "(blank)" for value in values], series, x_label=unit, title=title)
