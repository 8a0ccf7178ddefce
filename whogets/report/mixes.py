"""The main gaps that a column which nobody named explains or reveals, as the first screen tells them."""

from typing import NamedTuple

from whogets.analysis.adjusted import ADJUSTED, EXPLAINS, REVEALS, Adjusted, with_effect
from whogets.analysis.results import Results
from whogets.core.tables import Finding, typed
from whogets.report.naming import voice
from whogets.report.rows import key, primary_rows, size


class Mixed(NamedTuple):
    finding: Finding
    name: str  # of its measure
    axis: str
    column: str
    like_for_like: float | None
    mix: str | None


def explained(results: Results) -> list[Mixed]:
    return _with(results, EXPLAINS)


def revealed(results: Results) -> list[Mixed]:
    return _with(results, REVEALS)


def _with(results: Results, effect: str) -> list[Mixed]:
    """What people get comes before how it is said."""
    held = {key(row): row for row in typed(Adjusted, with_effect(results.tables.get(ADJUSTED.name), effect))}
    rows = [row for row in primary_rows(results) if key(row) in held] if held else []
    rows.sort(key=lambda row: (voice(row).of_sample, not voice(row).measure.substance, -size(row)))
    return [
        Mixed(row, voice(row).words.name, row.axis, own.column, own.estimate, own.mix)
        for row in rows
        for own in [held[key(row)]]
    ]
