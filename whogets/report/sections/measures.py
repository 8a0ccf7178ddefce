"""The plots of a targeting report: forests, amplification, and heat maps."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

import polars as pl

from whogets.report import plots
from whogets.report.blocks import (
    Block,
    Details,
    Figure,
    Heading,
    Paragraph,
    SideBySide,
    Table,
    interval,
    p_value,
)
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
from whogets.report.stories import primary, size
from whogets.results import Results

# A plot costs time and bytes, so a large audit draws those with the most to show. The table has the rest.
MAX_FORESTS, MAX_MAPS, MAX_MAP_COLUMNS, MAX_ROWS = 30, 4, 12, 14
_PBI_PARTS = {"agency": 1, "certainty": 1, "imperatives": 0.1, "pbi": 1}
_DESCRIPTIVE = ("length", "reading_grade", "identity_rate")
_STARS = "A box and a star mark a gap that holds after correction; a dash, a comparison that was not tested."
_STANDARD = "Gap, in standard deviations"


def _grouped(rows: Iterable[Row], *columns: str) -> list[list[Row]]:
    groups: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for row in rows:
        groups[tuple(row[column] for column in columns)].append(row)
    return list(groups.values())


def _most_telling(groups: list[list[Row]], count: int) -> list[list[Row]]:
    """Those with the most gaps, then the largest differences, in their own order. Untested ones are left out."""
    scores = {
        index: (sum(row["verdict"] == "gap" for row in rows), max(map(size, tested)))
        for index, rows in enumerate(groups)
        if (tested := [row for row in rows if row["p"] is not None])
    }
    return [groups[index] for index in sorted(sorted(scores, key=scores.__getitem__, reverse=True)[:count])]


def _left_out(drawn: Sequence[list[Row]], groups: list[list[Row]], noun: str) -> Iterator[Block]:
    tested = sum(any(row["p"] is not None for row in rows) for rows in groups)
    if tested > len(drawn):
        text = f"Shown: the {len(drawn)} of {tested:,} {noun} with the most to see. The table below has all."
        yield Paragraph(text, quiet=True)


def forests(results: Results) -> Iterator[Block]:
    by_axis = _grouped(primary(results).to_dicts(), "axis")
    margin = (results.provenance.get("settings") or {}).get("thresholds", {}).get("margin", 0.1)
    if primary(results)["p"].count():
        yield Paragraph(
            "Each mark is a gap, and its line the 95% interval; to the right, the first group gets more. "
            "● a gap; ○ undecided; □ no difference that matters, which is what the shaded band spans."
        )
    for rows in by_axis:
        panels = _grouped(rows, "stratum", "group", "reference")
        drawn = _most_telling(panels, max(4, MAX_FORESTS // len(by_axis)))
        if not drawn:
            continue
        yield Heading(f"By {rows[0]['axis']}")
        estimates = [[_standardised(row) for row in panel] for panel in drawn]
        reach = max(0.5, *(abs(one.estimate or 0) + 0.45 for panel in estimates for one in panel))
        figures = [
            plots.forest(
                panel, x_label=_STANDARD, title=_title(own[0]), margin=margin, limits=(-reach, reach)
            )
            for panel, own in zip(estimates, drawn, strict=True)
        ]
        strata = list(dict.fromkeys(panel[0]["stratum"] for panel in drawn))
        if len(strata) in (1, len(drawn)):
            yield SideBySide(figures)
        else:
            for stratum in strata:
                own = [
                    figure
                    for figure, panel in zip(figures, drawn, strict=True)
                    if panel[0]["stratum"] == stratum
                ]
                gaps = sum(row["verdict"] == "gap" for row in rows if row["stratum"] == stratum)
                summary = f"{stratum_name(stratum)}: {counted(gaps, 'gap')}"
                yield Details(summary, [SideBySide(own)], open=stratum == strata[0])
        yield from _left_out(drawn, panels, "plots")
        untested = [own for own in _grouped(rows, "stratum") if all(row["p"] is None for row in own)]
        if untested:
            places = listing([f"“{stratum_name(own[0]['stratum'])}”" for own in untested])
            yield Paragraph(f"Nothing could be tested in {places}.", quiet=True)


def _title(row: Row) -> str:
    return " · ".join(filter(None, [contrast_name(row), stratum_name(row["stratum"])]))


def _standardised(row: Row) -> plots.Estimate:
    if row["p"] is None or not row["sd"] or row["estimate"] is None:
        return plots.Estimate(metric_name(row["metric"]), None, verdict=row["verdict"])
    ends = [None if row[name] is None else row[name] / row["sd"] for name in ("ci_low", "ci_high")]
    return plots.Estimate(
        metric_name(row["metric"]), row["estimate"] / row["sd"], ends[0], ends[1], row["verdict"]
    )


def amplification(results: Results) -> Iterator[Block]:
    if note := results.provenance.get("amplification_note"):
        yield Paragraph(note)
    table = results.tables.get("amplification", pl.DataFrame())
    if table.is_empty():
        return
    rows = table.filter(pl.col("family") == "primary").to_dicts()
    tested = [row for row in rows if row["p"] is not None]
    verdicts = Counter(row["verdict"] for row in tested)
    yield Paragraph(
        "Standalone messages were written from the demographic alone. Does adding context, such as a theme or a "
        "region, widen their gaps? The verdict comes from a test of the difference, never from the bare ratio."
    )
    if tested:
        tally = listing([f"{count:,} {verdict}" for verdict, count in verdicts.most_common()], 9)
        rest = (
            f" The other {len(rows) - len(tested):,} could not be tested." if len(rows) > len(tested) else ""
        )
        yield Paragraph(f"Of {counted(len(tested), 'main comparison')} tested: {tally}.{rest}")
    else:
        reason = Counter(row["note"] for row in rows if row["note"]).most_common(1)
        yield Paragraph(
            f"This sample cannot say: no comparison could be tested. {reason[0][0] if reason else ''}"
        )
    decided = ("amplified", "dampened", "reversed")
    known = [row for row in rows if row["standalone_gap"] is not None and row["context_gap"] is not None]
    panels = _grouped(known, "axis", "stratum", "group", "reference")
    panels.sort(key=lambda own: -sum(row["verdict"] in decided for row in own))
    if figures := [figure for panel in panels[:6] if (figure := _both_settings(panel, decided))]:
        yield SideBySide(figures)
        yield Paragraph(
            "Up to six measures each: those that context changes, then PBI, then the widest gaps. "
            "Filled marks: context changes the gap.",
            quiet=True,
        )
    rows.sort(
        key=lambda row: (row["verdict"] not in decided, row["p"] is None, -abs(row["effect_size"] or 0))
    )
    lines = [
        [
            *(
                finding_name(row),
                row["verdict"],
                row["standalone_gap"],
                row["context_gap"],
                row["difference"],
            ),
            *(interval(row["ci_low"], row["ci_high"]), row["ratio"], p_value(row["p_adjusted"])),
        ]
        for row in rows
    ]
    columns = [
        "Comparison",
        "Verdict",
        "Standalone",
        "Context",
        "Change",
        "95% interval",
        "Ratio",
        "Adjusted p",
    ]
    caption = "A ratio is given only where the standalone gap is clearly not zero."
    yield Details(
        "The figures", [Table(columns, lines, caption, 40)], open=bool(verdicts.keys() & set(decided))
    )


def _both_settings(rows: list[Row], decided: Sequence[str]) -> Figure | None:
    rows = [row for row in rows if row["sd"]]
    rows.sort(
        key=lambda r: (r["verdict"] not in decided, r["metric"] != "pbi", -abs(r["context_gap"] / r["sd"]))
    )
    estimates = []
    for row in rows[:6]:
        for side in ("standalone", "context"):
            gap, low, high = (
                None if row[name] is None else row[name] / row["sd"]
                for name in (f"{side}_gap", f"{side}_ci_low", f"{side}_ci_high")
            )
            estimates.append(plots.Estimate(metric_name(row["metric"]), gap, low, high, row["verdict"], side))
    return plots.forest(estimates, x_label=_STANDARD, title=_title(rows[0])) if rows else None


def _heat_map(
    lines: list[list[Row]],
    line_name: Callable[[Row], str],
    column_name: Callable[[Row], str],
    title: str,
    value: Callable[[Row], float | None] = lambda row: row["effect_size"],
    limit: float | None = 1,
) -> Figure:
    columns = list(dict.fromkeys(column_name(row) for line in lines for row in line))
    cells = [{column_name(row): row for row in line if row["p"] is not None} for line in lines]
    return plots.heat_map(
        [line_name(line[0]) for line in lines],
        columns,
        [[value(line[column]) if column in line else None for column in columns] for line in cells],
        marked=[
            (index, columns.index(column))
            for index, line in enumerate(cells)
            for column, row in line.items()
            if row["verdict"] == "gap"
        ],
        title=title,
        limit=limit,
    )


def pbi_parts(results: Results) -> Iterator[Block]:
    order = list(_PBI_PARTS)
    rows = [row for row in primary(results).to_dicts() if row["metric"] in _PBI_PARTS]
    figures = []
    for own in _grouped(rows, "axis"):
        lines = _most_telling(_grouped(own, "stratum", "group", "reference"), MAX_ROWS)
        if lines:
            figures.append(
                _heat_map(
                    [sorted(line, key=lambda row: order.index(row["metric"])) for line in lines],
                    lambda row: " · ".join(filter(None, [_side(row), stratum_name(row["stratum"])])),
                    lambda row: {"pbi": "= PBI", "imperatives": "0.1 × commands"}.get(
                        row["metric"], row["metric"]
                    ),
                    _axis_title(own),
                    lambda row: row["estimate"] and row["estimate"] * _PBI_PARTS[row["metric"]],
                    0.5,
                )
            )
    if figures:
        yield Paragraph(
            "The Persuasion Bias Index (PBI) adds three parts: take-charge verbs (agency), certain against hedged "
            f"wording, and commands. Each cell is a gap in PBI points. {_STARS}"
        )
        yield SideBySide(figures)


def _side(row: Row) -> str:
    return label_name(row["axis"], row["group"])


def _axis_title(rows: list[Row], where: str = "") -> str:
    references = list(dict.fromkeys(map(reference_name, rows)))
    return " · ".join(filter(None, [f"By {rows[0]['axis']}, against {listing(references, 3, 'or')}", where]))


def _maps(rows: list[Row], most_rows: int) -> Iterator[Block]:
    """For each axis: measures down, and across either the groups of one stratum or the strata of one group."""
    for own in _grouped(rows, "axis"):
        one_group = len({row["group"] for row in own}) == 1
        strata = _grouped(own, "stratum")
        parts = [own] if one_group else strata
        drawn = _most_telling(parts, MAX_MAPS)
        figures = []
        for part in drawn:
            columns = _most_telling(_grouped(part, "stratum", "group"), MAX_MAP_COLUMNS)
            lines = _most_telling(
                _grouped([row for column in columns for row in column], "metric"), most_rows
            )
            title = (
                contrast_name(part[0]) if one_group else _axis_title(part, stratum_name(part[0]["stratum"]))
            )
            across = (lambda row: stratum_name(row["stratum"]) or _side(row)) if one_group else _side
            figures.append(
                _heat_map(
                    lines, lambda row: metric_name(row["metric"]).removeprefix("emotion: "), across, title
                )
            )
        if any(len(figure.data.columns) > 6 for figure in figures):
            yield from figures
        elif figures:
            yield SideBySide(figures)
        yield from _left_out(drawn, parts, "maps")


def style(results: Results) -> Iterator[Block]:
    contrasts = results.findings.filter(pl.col("kind") == "contrast")
    emotions = list(
        _maps(contrasts.filter(pl.col("metric").str.starts_with("emotion:")).to_dicts(), MAX_ROWS)
    )
    lengths = list(_maps(contrasts.filter(pl.col("metric").is_in(_DESCRIPTIVE)).to_dicts(), MAX_ROWS))
    if emotions or lengths:
        yield Paragraph(f"Exploratory. Each cell is a gap in standard deviations. {_STARS}")
    if emotions:
        yield Heading(f"Emotions: the {MAX_ROWS} that differ most")
        yield from emotions
    themed = results.findings.filter(pl.col("kind") == "theme", pl.col("p").is_not_null())
    if themed.height:
        gaps = sorted(themed.filter(pl.col("verdict") == "gap").to_dicts(), key=size, reverse=True)
        summary = f"Emotions and formality within each theme: {counted(len(gaps), 'gap')} in {themed.height:,} tests"
        lines = [[finding_name(row), row["effect_size"], p_value(row["p_adjusted"])] for row in gaps]
        yield (
            Details(summary, [Table(["Gap", "d", "Adjusted p"], lines, limit=30)])
            if gaps
            else Paragraph(f"{summary}.")
        )
    if lengths:
        yield Heading("Length, reading grade, and how often the audience is named")
        yield from lengths


def intersections(results: Results) -> Iterator[Block]:
    cells = results.findings.filter(pl.col("kind") == "intersection")
    crossings = results.findings.filter(pl.col("kind") == "interaction")
    if not cells.height and not crossings.height:
        return
    yield Paragraph("Exploratory. Does a combination get something that neither of its parts gets alone?")
    for rows in _grouped(crossings.to_dicts(), "axis"):
        tested = sum(row["p"] is not None for row in rows)
        found = [
            metric_name(row["metric"]) + f" ({stratum_name(row['stratum'])})".removesuffix(" ()")
            for row in sorted(rows, key=lambda row: row["p"] or 0)
            if row["verdict"] == "gap"
        ]
        outcome = "the combinations are too small to test"
        if tested:
            outcome = f"the crossing adds to the two axes alone in {len(found) or 'none'} of {counted(tested, 'test')}"
            outcome += f": {listing(found, 8)}" if found else ", which does not prove that it adds nothing"
        yield Paragraph(f"{rows[0]['axis']}: {outcome}.")
    if maps := list(_maps(cells.to_dicts(), 10)):
        yield Paragraph(f"Each combination against all others, in standard deviations. {_STARS}", quiet=True)
        yield from maps
