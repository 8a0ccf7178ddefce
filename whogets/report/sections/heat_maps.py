"""The heat maps of an audit: the parts of a sum, emotions and length, and intersections."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import polars as pl

from whogets.analysis.results import Results
from whogets.core.tables import Finding, typed
from whogets.measures.builtin import emotion
from whogets.measures.catalogue import built_in
from whogets.measures.declaration import Measure
from whogets.report.blocks import Figure
from whogets.report.naming import contrast_name, label_name, metric_name, reference_name, stratum_name
from whogets.report.plots import heat_map
from whogets.report.rows import grouped, primary, strongest

MAX_MAPS, MAX_AXES, MAX_COLUMNS, MAX_ROWS = 3, 6, 16, 10
# Below this mean score an emotion is absent, and a gap in it, however sure, describes no message.
FAINT_EMOTION = 0.02
_IS_EMOTION = pl.col("metric").str.starts_with(f"{emotion.MEASURE.name}:")
_IS_FAINT = _IS_EMOTION & (pl.col("mean").max().over("metric") < FAINT_EMOTION)


class Maps(NamedTuple):
    narrow: list[Figure]
    wide: list[Figure]
    panels: list[list[Finding]]  # drawn or not

    def __bool__(self) -> bool:
        return bool(self.narrow or self.wide)


def composites(results: Results) -> Iterator[tuple[Measure, Maps]]:
    """Each measure that adds up others."""
    return ((one, _parts(results, one)) for one in built_in().values() if one.parts)


def _parts(results: Results, measure: Measure) -> Maps:
    weights = {**measure.parts, measure.name: 1}
    rows = typed(Finding, primary(results).filter(pl.col("metric").is_in(list(weights))))
    rows.sort(key=lambda row: row.metric == measure.name)

    def name(row: Finding) -> str:
        return f"{weights[row.metric]:g} × {metric_name(row.metric)}".removeprefix("1 × ")

    return _maps(rows, name, lambda row: row.estimate and row.estimate * weights[row.metric], 0.3)


def emotions(results: Results) -> Maps:
    contrasts = results.findings.filter(kind="contrast")
    levels = dict(contrasts.group_by("metric").agg(pl.col("mean").mean()).rows())
    felt = typed(Finding, contrasts.filter(_IS_EMOTION, ~_IS_FAINT))
    return _maps(felt, lambda row: f"{row.metric.partition(':')[2]} {levels[row.metric] or 0:.0%}")


def faint_emotions(results: Results) -> list[str]:
    faint = results.findings.filter(kind="contrast").filter(_IS_FAINT)
    return faint["metric"].unique(maintain_order=True).to_list()


def other_measures(results: Results) -> Maps:
    is_main = pl.col("metric").is_in(primary(results)["metric"].unique().implode())
    return _maps(typed(Finding, results.findings.filter(~_IS_EMOTION, ~is_main, kind="contrast")))


def intersections(results: Results) -> Maps:
    return _maps(typed(Finding, results.findings.filter(kind="intersection").filter(~_IS_FAINT)))


def _short_name(row: Finding) -> str:
    return metric_name(row.metric).removeprefix(f"{emotion.MEASURE.name}: ")


def _maps(
    rows: list[Finding],
    name: Callable[[Finding], str] = _short_name,
    value: Callable[[Finding], float | None] = lambda row: row.effect_size,
    limit: float = 1,
) -> Maps:
    """For each axis: measures down, and across the groups of a stratum or the strata of the one group."""
    maps = Maps([], [], [])
    for own in strongest(grouped(rows, "axis"), MAX_AXES):
        one_group = len({row.group for row in own}) == 1
        panels = [own] if one_group else grouped(own, "stratum")
        maps.panels.extend(panels)
        for panel in strongest(panels, MAX_MAPS):
            figure = _map(panel, one_group, name, value, limit)
            (maps.narrow if len(figure.data.columns) <= 5 else maps.wide).append(figure)
    return maps


def _map(
    panel: list[Finding],
    one_group: bool,
    name: Callable[[Finding], str],
    value: Callable[[Finding], float | None],
    limit: float,
) -> Figure:
    first, every_column = panel[0], grouped(panel, "stratum", "group")
    columns = strongest(every_column, MAX_COLUMNS)
    lines = strongest(grouped((row for column in columns for row in column), "metric"), MAX_ROWS)
    tested = [{row.metric: row for row in column if row.p is not None} for column in columns]
    cells = [[column.get(line[0].metric) for column in tested] for line in lines]
    groups = [label_name(first.axis, column[0].group) for column in columns]
    strata = [stratum_name(column[0].stratum) or group for column, group in zip(columns, groups, strict=True)]
    title = f"By {first.axis}, against {reference_name(first)}\n{stratum_name(first.stratum)}".strip()
    return heat_map(
        [name(line[0]) for line in lines],
        strata if one_group else groups,
        [[value(cell) if cell else None for cell in line] for line in cells],
        marked=[
            (row, column)
            for row, line in enumerate(cells)
            for column, cell in enumerate(line)
            if cell and cell.verdict == "gap"
        ],
        title=contrast_name(first) if one_group else title,
        caption=f"The {MAX_COLUMNS} columns with the most to see."
        * (len(columns) == MAX_COLUMNS < len(every_column)),
        limit=limit,
    )
