"""What each group got before and after, which the change in a gap does not show."""

from dataclasses import dataclass

import polars as pl

from whogets.analysis.change import Changes
from whogets.core.tables import Finding, typed
from whogets.report.naming import Voice, aside, capitalised, label_name, listing, stratum_name, voice
from whogets.report.rows import grouped
from whogets.stats.design import REST


@dataclass(kw_only=True)
class Level(Finding):
    before: float
    after: float

    @property
    def name(self) -> str:
        return capitalised(self.said.words.name) + aside(stratum_name(self.stratum))

    @property
    def said(self) -> Voice:
        return voice(self, self.after - self.before, self.ci_high and self.ci_high - (self.ci_low or 0))


def levels_of(gap: Finding, changes: Changes) -> str:
    """As in "Female went from 45% to 30% and Male from 75% to 30%."."""
    rows = changes.levels.filter(metric=gap.metric, axis=gap.axis, stratum=gap.stratum)
    if gap.reference != REST:
        rows = rows.filter(pl.col("group").is_in([gap.group, gap.reference]))
    return went(typed(Level, rows.sort(pl.col("group") != gap.group, "p_adjusted", nulls_last=True)))


def other_levels(changes: Changes) -> list[list[Level]]:
    """Side effects that no gap shows, such as more refusals for everyone."""
    told = pl.concat([changes.narrowed.drop("at_a_cost"), changes.main.filter(verdict="grew")])
    rows = changes.moved.join(told, on=["metric", "stratum"], how="anti")
    rows = rows.filter(pl.col("verdict") != "better").sort(pl.col("verdict") != "worse", maintain_order=True)
    # Each axis divides the same people, so one will do.
    rows = rows.filter(pl.col("axis") == pl.col("axis").first().over("metric", "stratum"))
    return grouped(typed(Level, rows), "metric", "stratum")


def went(rows: list[Level]) -> str:
    if not rows:
        return ""
    said = max((row.said for row in rows), key=lambda one: one.scale)
    moves = [
        f"{label_name(row.axis, row.group)}{' went' * (row is rows[0])} "
        f"from {said.value(row.before)} to {said.value(row.after)}"
        for row in rows
    ]
    return f"{capitalised(listing(moves))}."
