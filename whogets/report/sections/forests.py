"""The forest plots of an audit: every main measure, and standalone against context."""

from collections.abc import Iterator
from dataclasses import replace

from scipy.special import stdtrit

from whogets.analysis.results import Results
from whogets.core.tables import Finding, Gap
from whogets.report.blocks import Figure
from whogets.report.naming import contrast_name, label_name, metric_name, stratum_name
from whogets.report.plots import Estimate, forest
from whogets.report.rows import Amplified, grouped, primary, strongest, tested

MAX_FORESTS, MAX_MEASURES = 30, 30
MAX_AMPLIFICATION_PLOTS, AMPLIFICATION_MEASURES = 6, 6
CHANGED = ("amplified", "dampened", "reversed")


def measures(panels: list[list[Finding]], margin: float) -> dict[str, list[Figure]]:
    """A plot for each panel, all on one scale, by stratum."""
    reach = 0.45 + max(abs(_standardised(row).estimate or 0) for panel in panels for row in panel)
    figures: dict[str, list[Figure]] = {}
    for panel in panels:
        figures.setdefault(panel[0].stratum, []).append(_forest(panel, margin, reach))
    return figures


def _forest(panel: list[Finding], margin: float, reach: float) -> Figure:
    shown = panel
    if len(panel) > MAX_MEASURES:  # a dictionary such as LIWC has dozens of categories
        shown = [row for (row,) in strongest([[row] for row in panel], MAX_MEASURES)]
    return forest(
        [_standardised(row) for row in shown],
        x_label=_x_label(panel[0]),
        title=_title(panel[0]),
        caption=f"The {len(shown)} of {len(panel)} measures that differ most." * (len(shown) < len(panel)),
        margin=margin,
        limits=(-reach, reach),
    )


def _title(row: Gap) -> str:
    return f"{contrast_name(row)}\n{stratum_name(row.stratum)}".strip()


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


def both_settings(results: Results, rows: list[Amplified]) -> Iterator[Figure]:
    in_context = primary(results).select("metric", "axis", "group", "estimate", "sd").rows()
    spreads = {row[:-1]: row[-1] for row in in_context}
    known = [
        replace(row, sd=sd)
        for row in rows
        if row.standalone_gap is not None
        and (sd := spreads.get((row.metric, row.axis, row.group, row.context_gap)))
    ]
    panels = grouped(known, "axis", "stratum", "group", "reference")
    panels.sort(key=lambda panel: (-sum(row.verdict in CHANGED for row in panel), not tested(panel)))
    for panel in panels[:MAX_AMPLIFICATION_PLOTS]:
        panel.sort(key=lambda row: (row.verdict not in CHANGED, -abs((row.context_gap or 0) / (row.sd or 1))))
        shown = panel[:AMPLIFICATION_MEASURES]
        estimates = [_side(row, side) for row in shown for side in ("standalone", "context")]
        yield forest(estimates, x_label=_x_label(panel[0]), title=_title(panel[0]))


def _side(row: Amplified, side: str) -> Estimate:
    gap, error = getattr(row, f"{side}_gap") / row.sd, getattr(row, f"{side}_se")
    half = error and error / row.sd * float(stdtrit(max(1, (getattr(row, f"n_{side}") or 0) - 1), 0.975))
    low, high = (gap - half, gap + half) if half else (None, None)
    return Estimate(metric_name(row.metric), gap, low, high, row.verdict, side)


def most_changed(rows: list[Amplified]) -> list[Amplified]:
    return sorted(rows, key=lambda r: (r.verdict not in CHANGED, r.p is None, -abs(r.effect_size or 0)))
