"""The heat maps of a targeting report: the parts of a sum, emotions and length, and intersections."""

from collections.abc import Callable, Iterator

import polars as pl

from whogets.analysis.results import Results
from whogets.core.tables import Finding, typed
from whogets.measures.builtin import emotion
from whogets.measures.catalogue import built_in
from whogets.measures.declaration import Measure
from whogets.report.blocks import Block, Details, Figure, Heading, Paragraph, SideBySide, Table, p_value
from whogets.report.naming import (
    aside,
    capitalised,
    contrast_name,
    counted,
    finding_name,
    label_name,
    listing,
    metric_name,
    reference_name,
    stratum_name,
)
from whogets.report.plots import heat_map
from whogets.report.rows import grouped, primary, size
from whogets.report.sections.panels import Panel, left_out, most_telling, two_lines

MAX_MAPS, MAX_AXES, MAX_COLUMNS, MAX_ROWS = 3, 6, 16, 10
# Below this mean score an emotion is absent, and a gap in it, however sure, describes no message.
FAINT_EMOTION = 0.02
_KEY = "Above 0, the group gets more. A box and a star mark a gap; a dash, a comparison that was not tested."
_IS_EMOTION = pl.col("metric").str.starts_with(f"{emotion.MEASURE.name}:")
_IS_FAINT = _IS_EMOTION & (pl.col("mean").max().over("metric") < FAINT_EMOTION)


def composites(results: Results) -> dict[str, Iterator[Block]]:
    """A section for each measure that adds up others."""
    measures = [measure for measure in built_in().values() if measure.parts]
    return {f"{capitalised(one.words.name)}, part by part": _parts(results, one) for one in measures}


def _parts(results: Results, measure: Measure) -> Iterator[Block]:
    weights = {**measure.parts, measure.name: 1}
    rows = typed(Finding, primary(results).filter(pl.col("metric").is_in(list(weights))))
    rows.sort(key=lambda row: row.metric == measure.name)

    def name(row: Finding) -> str:
        return f"{weights[row.metric]:g} × {metric_name(row.metric)}".removeprefix("1 × ")

    if maps := list(_maps(rows, name, lambda row: row.estimate and row.estimate * weights[row.metric], 0.3)):
        yield Paragraph(f"{measure.words.meaning} Each cell is a difference in its points. {_KEY}")
        yield from maps


def style(results: Results) -> Iterator[Block]:
    contrasts = results.findings.filter(pl.col("kind") == "contrast")
    faint = contrasts.filter(_IS_FAINT)["metric"].unique(maintain_order=True).to_list()
    felt = typed(Finding, contrasts.filter(_IS_EMOTION, ~_IS_FAINT))
    emotions = list(_maps(felt, _emotion_with_level(contrasts)))
    main = primary(results)["metric"].unique().implode()
    lengths = list(_maps(typed(Finding, contrasts.filter(~_IS_EMOTION, ~pl.col("metric").is_in(main)))))
    if emotions or lengths:
        yield Paragraph(f"Exploratory. Each cell is a difference in standard deviations. {_KEY}")
    if emotions:
        yield Heading("The emotions that differ most")
        yield from emotions
        absent = f" Left out, as all but absent: {listing([name.partition(':')[2] for name in faint], 30)}."
        yield Paragraph("The percentage is the emotion's average score." + absent * bool(faint), quiet=True)
    themed = results.findings.filter(
        pl.col("kind") == "theme", pl.col("p").is_not_null(), ~pl.col("metric").is_in(faint)
    )
    if themed.height:
        gaps = sorted(typed(Finding, themed.filter(verdict="gap")), key=size, reverse=True)
        summary = f"Style within each theme: {counted(len(gaps), 'gap')} in {themed.height:,} tests"
        lines = [[finding_name(row), row.effect_size, p_value(row.p_adjusted)] for row in gaps]
        table = Table(["Gap", "d", "Adjusted p"], lines, limit=20)
        yield Details(summary, [table]) if gaps else Paragraph(f"{summary}.")
    if lengths:
        yield Heading("Other exploratory measures")
        yield from lengths


def _emotion_with_level(contrasts: pl.DataFrame) -> Callable[[Finding], str]:
    levels = dict(contrasts.group_by("metric").agg(pl.col("mean").mean()).rows())
    return lambda row: f"{row.metric.partition(':')[2]} {levels[row.metric] or 0:.0%}"


def intersections(results: Results) -> Iterator[Block]:
    cells = results.findings.filter(pl.col("kind") == "intersection")
    crossings = results.findings.filter(pl.col("kind") == "interaction")
    if not cells.height and not crossings.height:
        return
    yield Paragraph(
        "Does a combination get something that its two parts do not explain? "
        "Such a gap in what people get is a main finding; the rest is exploratory."
    )
    for rows in grouped(typed(Finding, crossings), "axis")[:MAX_AXES]:
        tested = sum(row.p is not None for row in rows)
        found = [
            metric_name(row.metric) + aside(stratum_name(row.stratum))
            for row in sorted(rows, key=lambda row: row.p or 0)
            if row.verdict == "gap"
        ]
        outcome = "the combinations are too small to test"
        if tested:
            outcome = (
                f"the crossing adds to the two axes alone in {len(found) or 'none'} of "
                f"{counted(tested, 'test')}"
            )
            outcome += f": {listing(found, 8)}" if found else ", which does not prove that it adds nothing"
        yield Paragraph(f"For {rows[0].axis}, {outcome}.")
    if maps := list(_maps(typed(Finding, cells.filter(~_IS_FAINT)))):
        yield Paragraph(f"The measures that differ most, in standard deviations. {_KEY}", quiet=True)
        yield from maps


def _maps(
    rows: list[Finding],
    name: Callable[[Finding], str] = lambda row: metric_name(row.metric).removeprefix(
        f"{emotion.MEASURE.name}: "
    ),
    value: Callable[[Finding], float | None] = lambda row: row.effect_size,
    limit: float = 1,
) -> Iterator[Block]:
    """For each axis: measures down, and across the groups of a stratum or the strata of the one group."""
    figures: list[Figure] = []
    every: list[Panel] = []
    for own in most_telling(grouped(rows, "axis"), MAX_AXES):
        one_group = len({row.group for row in own}) == 1
        panels = [own] if one_group else grouped(own, "stratum")
        every += panels
        figures += [_map(panel, one_group, name, value, limit) for panel in most_telling(panels, MAX_MAPS)]
    narrow = [figure for figure in figures if len(figure.data.columns) <= 5]
    wide = [figure for figure in figures if len(figure.data.columns) > 5]
    if narrow:
        yield SideBySide(narrow)
    yield from wide[:2]
    if wide[2:]:
        yield Details(counted(len(wide) - 2, "more map"), wide[2:])
    yield from left_out(len(figures), every, "maps")


def _map(
    panel: Panel,
    one_group: bool,
    name: Callable[[Finding], str],
    value: Callable[[Finding], float | None],
    limit: float,
) -> Figure:
    first, every_column = panel[0], grouped(panel, "stratum", "group")
    columns = most_telling(every_column, MAX_COLUMNS)
    lines = most_telling(grouped((row for column in columns for row in column), "metric"), MAX_ROWS)
    tested = [{row.metric: row for row in column if row.p is not None} for column in columns]
    cells = [[column.get(line[0].metric) for column in tested] for line in lines]
    groups = [label_name(first.axis, column[0].group) for column in columns]
    strata = [stratum_name(column[0].stratum) or group for column, group in zip(columns, groups, strict=True)]
    title = two_lines(f"By {first.axis}, against {reference_name(first)}", stratum_name(first.stratum))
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
