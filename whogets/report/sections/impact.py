"""The tables of impact ratios: one for each outcome and axis."""

from dataclasses import dataclass

import polars as pl

from whogets.analysis.impact import FOUR_FIFTHS, IMPACT, Impact
from whogets.analysis.results import Results
from whogets.core.tables import Finding, typed
from whogets.measures.direction import direction_of
from whogets.report.naming import aside, capitalised, stratum_name, tail_value, voice
from whogets.report.rows import described, frame_of, grouped

MAX_OUTCOMES = 40  # this bounds the size of the page


@dataclass(kw_only=True)
class Selection(Impact):
    type: str | None = None
    unit: str | None = None

    @property
    def outcome(self) -> str:
        """As in "Discount (%): above the median, 15%"."""
        row = Finding(metric=self.metric, axis=self.axis, group="", type=self.type, unit=self.unit)
        higher = self.better != "lower"
        way = "yes" if higher else "no"
        if self.median is not None:
            way = "at" if self.at_median else "above" if higher else "below"
            way += f" the median, {tail_value(row, self.median)}"
        return f"{capitalised(voice(row).words.name)}{aside(stratum_name(self.stratum))}: {way}"

    @property
    def title(self) -> str:
        if self.better is None:
            return f"{self.outcome}. Nothing says whether this is better or worse, so no ratio is judged."
        return f"{self.outcome}.{' That this is better is assumed.' * self.assumed}"

    @property
    def four_fifths(self) -> str | None:
        if self.better is None or self.ratio is None or self.ci_low is None or self.ci_high is None:
            return None
        if self.ci_high < FOUR_FIFTHS or self.ci_low >= FOUR_FIFTHS:
            return "▲ below" if self.ci_high < FOUR_FIFTHS else "above"
        return f"{'below' if self.ratio < FOUR_FIFTHS else 'above'}, but may be chance"


def outcomes(results: Results) -> list[list[Selection]]:
    """The rows of each outcome that differs between people. The surest low ratio comes first.

    Last come those whose name does not even suggest which way is better.
    """
    table, same = frame_of(results, IMPACT.name), ["metric", "stratum"]
    if table.is_empty():
        return []
    varies = pl.col("rate").cast(pl.Float64).is_between(0, 1, closed="none") | (
        pl.col("ratio").cast(pl.Float64) < 1
    )
    order = [pl.col(name).cast(pl.Float64).min().over(same) for name in ("ci_high", "ratio")]
    table = table.filter(varies.any().over(same)).sort(order, nulls_last=True, maintain_order=True)
    found = grouped(typed(Selection, described(table, results)), *same)
    return sorted(found, key=lambda rows: rows[0].assumed and not direction_of(rows[0].metric).sign)
