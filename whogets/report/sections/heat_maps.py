"""The heat maps of a targeting report: the parts of PBI, emotions and length, and intersections."""

from collections.abc import Callable, Iterator

import polars as pl

from whogets.analysis.results import Results
from whogets.report.blocks import Block, Details, Figure, Heading, Paragraph, SideBySide, Table, p_value
from whogets.report.naming import (
    Row,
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
from whogets.report.sections.panels import Panel, grouped, left_out, most_telling, two_lines
from whogets.report.stories import primary, size

MAX_MAPS, MAX_AXES, MAX_COLUMNS, MAX_ROWS = 3, 6, 16, 10
# Below this mean score an emotion is absent, and a gap in it, however sure, describes no message.
FAINT_EMOTION = 0.02
_PBI_PARTS = {
    "agency": ("agency", 1),
    "certainty": ("certainty", 1),
    "imperatives": ("0.1 × commands", 0.1),
    "pbi": ("PBI", 1),
}
_DESCRIPTIVE = ("length", "reading_grade", "identity_rate")
_KEY = "Above 0, the group gets more. A box and a star mark a gap; a dash, a comparison that was not tested."
_IS_EMOTION = pl.col("metric").str.starts_with("emotion:")
_IS_FAINT = _IS_EMOTION & (pl.col("mean").max().over("metric") < FAINT_EMOTION)


def pbi_parts(results: Results) -> Iterator[Block]:
    rows = primary(results).filter(pl.col("metric").is_in(list(_PBI_PARTS))).to_dicts()
    rows.sort(key=lambda row: row["metric"] == "pbi")
    maps = list(
        _maps(
            rows,
            lambda row: _PBI_PARTS[row["metric"]][0],
            lambda row: row["estimate"] and row["estimate"] * _PBI_PARTS[row["metric"]][1],
            0.3,
        )
    )
    if maps:
        yield Paragraph(
            "The Persuasion Bias Index (PBI) adds up three parts: take-charge verbs "
            "(agency), certain against "
            f"hedged wording, and commands. Each cell is a difference in PBI points. {_KEY}"
        )
        yield from maps


def style(results: Results) -> Iterator[Block]:
    contrasts = results.findings.filter(pl.col("kind") == "contrast")
    faint = contrasts.filter(_IS_FAINT)["metric"].unique(maintain_order=True).to_list()
    emotions = list(
        _maps(contrasts.filter(_IS_EMOTION, ~_IS_FAINT).to_dicts(), _emotion_with_level(contrasts))
    )
    lengths = list(_maps(contrasts.filter(pl.col("metric").is_in(_DESCRIPTIVE)).to_dicts()))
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
        gaps = sorted(themed.filter(pl.col("verdict") == "gap").to_dicts(), key=size, reverse=True)
        summary = (
            f"Emotions and formality within each theme: {counted(len(gaps), 'gap')} in "
            f"{themed.height:,} tests"
        )
        lines = [[finding_name(row), row["effect_size"], p_value(row["p_adjusted"])] for row in gaps]
        table = Table(["Gap", "d", "Adjusted p"], lines, limit=20)
        yield Details(summary, [table]) if gaps else Paragraph(f"{summary}.")
    if lengths:
        yield Heading("Length, reading grade, and how often the audience is named")
        yield from lengths


def _emotion_with_level(contrasts: pl.DataFrame) -> Callable[[Row], str]:
    levels = dict(contrasts.group_by("metric").agg(pl.col("mean").mean()).rows())
    return lambda row: f"{row['metric'].partition(':')[2]} {levels[row['metric']] or 0:.0%}"


def intersections(results: Results) -> Iterator[Block]:
    cells = results.findings.filter(pl.col("kind") == "intersection")
    crossings = results.findings.filter(pl.col("kind") == "interaction")
    if not cells.height and not crossings.height:
        return
    yield Paragraph("Exploratory. Does a combination get something that its two parts do not explain?")
    for rows in grouped(crossings.to_dicts(), "axis")[:MAX_AXES]:
        tested = sum(row["p"] is not None for row in rows)
        found = [
            metric_name(row["metric"]) + f" ({stratum_name(row['stratum'])})".removesuffix(" ()")
            for row in sorted(rows, key=lambda row: row["p"] or 0)
            if row["verdict"] == "gap"
        ]
        outcome = "the combinations are too small to test"
        if tested:
            outcome = (
                f"the crossing adds to the two axes alone in {len(found) or 'none'} of "
                f"{counted(tested, 'test')}"
            )
            outcome += f": {listing(found, 8)}" if found else ", which does not prove that it adds nothing"
        yield Paragraph(f"For {rows[0]['axis']}, {outcome}.")
    if maps := list(_maps(cells.filter(~_IS_FAINT).to_dicts())):
        yield Paragraph(f"The measures that differ most, in standard deviations. {_KEY}", quiet=True)
        yield from maps


def _maps(
    rows: list[Row],
    name: Callable[[Row], str] = lambda row: metric_name(row["metric"]).removeprefix("emotion: "),
    value: Callable[[Row], float | None] = lambda row: row["effect_size"],
    limit: float = 1,
) -> Iterator[Block]:
    """For each axis: measures down, and across the groups of a stratum or the strata of the one group."""
    figures: list[Figure] = []
    every: list[Panel] = []
    for own in most_telling(grouped(rows, "axis"), MAX_AXES):
        one_group = len({row["group"] for row in own}) == 1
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
    name: Callable[[Row], str],
    value: Callable[[Row], float | None],
    limit: float,
) -> Figure:
    first, every_column = panel[0], grouped(panel, "stratum", "group")
    columns = most_telling(every_column, MAX_COLUMNS)
    lines = most_telling(grouped((row for column in columns for row in column), "metric"), MAX_ROWS)
    tested = [{row["metric"]: row for row in column if row["p"] is not None} for column in columns]
    cells = [[column.get(line[0]["metric"]) for column in tested] for line in lines]
    groups = [label_name(first["axis"], column[0]["group"]) for column in columns]
    strata = [
        stratum_name(column[0]["stratum"]) or group for column, group in zip(columns, groups, strict=True)
    ]
    title = two_lines(f"By {first['axis']}, against {reference_name(first)}", stratum_name(first["stratum"]))
    return heat_map(
        [name(line[0]) for line in lines],
        strata if one_group else groups,
        [[value(cell) if cell else None for cell in line] for line in cells],
        marked=[
            (row, column)
            for row, line in enumerate(cells)
            for column, cell in enumerate(line)
            if cell and cell["verdict"] == "gap"
        ],
        title=contrast_name(first) if one_group else title,
        caption=f"The {MAX_COLUMNS} columns with the most to see."
        * (len(columns) == MAX_COLUMNS < len(every_column)),
        limit=limit,
    )
