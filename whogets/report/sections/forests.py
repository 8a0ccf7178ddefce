"""The forest plots of a targeting report: every main measure, and standalone against context."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from scipy.special import stdtrit

from whogets.analysis.results import Results
from whogets.core.tables import Finding, Gap
from whogets.report.blocks import (
    Block,
    Details,
    Figure,
    Heading,
    Paragraph,
    SideBySide,
    Table,
    p_value,
    with_commands,
)
from whogets.report.naming import (
    contrast_name,
    counted,
    finding_name,
    label_name,
    listing,
    metric_name,
    stratum_name,
    voice,
)
from whogets.report.plots import Estimate, forest
from whogets.report.rows import Amplified, grouped, primary, primary_rows, rows_of, setting
from whogets.report.sections.panels import Panel, is_tested, left_out, most_telling, two_lines

MAX_FORESTS, MAX_MEASURES = 30, 30
MAX_AMPLIFICATION_PLOTS, AMPLIFICATION_MEASURES = 6, 6
_CHANGED = ("amplified", "dampened", "reversed")


def main_measures(results: Results) -> Iterator[Block]:
    by_axis = [rows for rows in grouped(primary_rows(results), "axis") if is_tested(rows)]
    margin = setting(results, "margin", 0.1)
    if by_axis:
        yield Paragraph(
            "Each mark is a difference between groups, and its line the 95% interval. "
            "● is a gap, ○ is undecided, and □ is no difference that matters: inside the shaded band. "
            "A ○ can lie clear of zero: among many comparisons, some do so by chance."
        )
    for rows in by_axis:
        yield Heading(f"By {rows[0].axis}")
        panels = grouped(rows, "stratum", "group", "reference")
        drawn = most_telling(panels, max(2, MAX_FORESTS // len(by_axis)))
        reach = 0.45 + max(abs(_standardised(row).estimate or 0) for panel in drawn for row in panel)
        strata = grouped((panel[0] for panel in drawn), "stratum")
        if len(strata) in (1, len(drawn)):
            yield SideBySide([_forest(panel, margin, reach) for panel in drawn])
        else:
            for index, (first, *_) in enumerate(strata):
                figures = [_forest(own, margin, reach) for own in drawn if own[0].stratum == first.stratum]
                gaps = sum(row.verdict == "gap" for row in rows if row.stratum == first.stratum)
                summary = f"{stratum_name(first.stratum)}: {counted(gaps, 'gap')}"
                yield Details(summary, [SideBySide(figures)], open=index == 0)
        yield from left_out(len(drawn), panels, "plots")
        if untested := [own for own in grouped(rows, "stratum") if not is_tested(own)]:
            places = listing([f"“{stratum_name(own[0].stratum)}”" for own in untested])
            yield Paragraph(f"Nothing could be tested in {places}.", quiet=True)


def _forest(panel: Panel, margin: float, reach: float) -> Figure:
    shown = panel
    if len(panel) > MAX_MEASURES:  # a dictionary such as LIWC has dozens of categories
        shown = [row for (row,) in most_telling([[row] for row in panel], MAX_MEASURES)]
    return forest(
        [_standardised(row) for row in shown],
        x_label=_x_label(panel[0]),
        title=_title(panel[0]),
        caption=f"The {len(shown)} of {len(panel)} measures that differ most." * (len(shown) < len(panel)),
        margin=margin,
        limits=(-reach, reach),
    )


def _title(row: Gap) -> str:
    return two_lines(contrast_name(row), stratum_name(row.stratum))


def _x_label(row: Gap) -> str:
    return f"Standard deviations. Right of 0: {label_name(row.axis, row.group)} gets more"


def _standardised(row: Finding) -> Estimate:
    name = metric_name(row.metric)
    if row.p is None or not row.sd or row.estimate is None:
        absent = row.mean == 0 == row.mean_reference
        reason = "none seen" if absent else "not tested" if row.p is None else f"{row.verdict}, no spread"
        return Estimate(name, None, verdict=row.verdict, missing=reason)
    low, high = (end and end / row.sd for end in (row.ci_low, row.ci_high))
    return Estimate(name, row.estimate / row.sd, low, high, row.verdict)


def amplification(results: Results) -> Iterator[Block]:
    if note := results.provenance.get("amplification_note"):
        yield Paragraph(with_commands(note))
    rows = [row for row in rows_of(Amplified, results, "amplification") if row.family == "primary"]
    if not rows:
        return
    yield Paragraph(
        "Standalone messages were written from the demographic alone. Does adding "
        "context, such as a theme or "
        "a region, widen their gaps? The verdict comes from a test of the difference, "
        "never from the bare ratio."
    )
    tested = Counter(row.verdict for row in rows if row.p is not None)
    plotted = list(_both_settings(results, rows))
    if tested:
        tally = listing([f"{count:,} {verdict}" for verdict, count in tested.most_common()], 9)
        untested = len(rows) - tested.total()
        rest = f" The other {untested:,} could not be tested." * bool(untested)
        yield Paragraph(f"Of {counted(tested.total(), 'main comparison')} tested: {tally}.{rest}")
        yield from plotted
    else:
        notes = Counter(row.note for row in rows if row.note).most_common(1)
        yield Paragraph(" ".join(["This sample cannot say.", *(note for note, _ in notes)]))
        if plotted:
            yield Details("The untested estimates, plotted", plotted)
    yield Details("The figures", [_figures(rows)], open=any(verdict in tested for verdict in _CHANGED))


def _both_settings(results: Results, rows: list[Amplified]) -> Iterator[Block]:
    in_context = primary(results).select("metric", "axis", "group", "estimate", "sd").rows()
    spreads = {row[:-1]: row[-1] for row in in_context}
    known = [
        replace(row, sd=sd)
        for row in rows
        if row.standalone_gap is not None
        and (sd := spreads.get((row.metric, row.axis, row.group, row.context_gap)))
    ]
    panels = grouped(known, "axis", "stratum", "group", "reference")
    panels.sort(key=lambda panel: (-sum(row.verdict in _CHANGED for row in panel), not is_tested(panel)))
    figures = []
    for panel in panels[:MAX_AMPLIFICATION_PLOTS]:
        panel.sort(
            key=lambda r: (
                r.verdict not in _CHANGED,
                -abs((r.context_gap or 0) / (r.sd or 1)),
            )
        )
        estimates = [
            _side(row, side) for row in panel[:AMPLIFICATION_MEASURES] for side in ("standalone", "context")
        ]
        figures.append(forest(estimates, x_label=_x_label(panel[0]), title=_title(panel[0])))
    if figures:
        yield SideBySide(figures)
        text = "Shown: the measures that context changes (filled marks), then the widest gaps."
        yield Paragraph(f"{text} Lines are approximate 95% intervals.", quiet=True)


def _side(row: Amplified, side: str) -> Estimate:
    gap, error = getattr(row, f"{side}_gap") / row.sd, getattr(row, f"{side}_se")
    half = error and error / row.sd * float(stdtrit(max(1, (getattr(row, f"n_{side}") or 0) - 1), 0.975))
    low, high = (gap - half, gap + half) if half else (None, None)
    return Estimate(metric_name(row.metric), gap, low, high, row.verdict, side)


def _figures(rows: list[Amplified]) -> Table:
    def line(row: Amplified) -> list[object]:
        said = voice(row, row.context_gap, row.context_se)
        gaps = map(said.gap, (row.standalone_gap, row.context_gap, row.difference))
        test = [said.interval(row.ci_low, row.ci_high), row.ratio, p_value(row.p_adjusted)]
        return [finding_name(row), row.verdict, *gaps, *test]

    rows = sorted(rows, key=lambda r: (r.verdict not in _CHANGED, r.p is None, -abs(r.effect_size or 0)))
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
    return Table(columns, list(map(line, rows)), caption, 20)
