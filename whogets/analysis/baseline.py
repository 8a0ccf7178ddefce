"""Finds the standalone comparison that goes with each context comparison."""

import json
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from whogets.core.tables import Finding, typed
from whogets.measures.catalogue import declared
from whogets.measures.declaration import OfSample
from whogets.stats.design import REST


class Partner(NamedTuple):
    """A standalone stratum, and what the reader should know about its choice."""

    stratum: str
    caveat: str | None


class Standalone:
    """Standalone rows, from this audit or from one whose columns and groups may differ."""

    def __init__(self, rows: pl.DataFrame, own: bool) -> None:
        self._own = own
        self.strata = {key: _without_setting(key) for key in rows["stratum"].unique(maintain_order=True)}
        self._rows: dict[tuple[str, ...], Finding] = {}
        self._groups: dict[str, frozenset[str]] = groups_by_axis(rows)
        for row in typed(Finding, rows):
            self._rows[row.metric, row.stratum, *_names(row)] = row

    def partners(self, stratum: dict[str, str]) -> list[Partner]:
        """The strata that agree on every shared column. A baseline of one model serves any model."""
        if self._own:
            return [Partner(key, None) for key, theirs in self.strata.items() if theirs == stratum]
        ours = {column.casefold(): value for column, value in stratum.items()}
        found = []
        for key, theirs in self.strata.items():
            differ = [
                name
                for name, value in theirs.items()
                if _fold(ours.get(name.casefold(), value)) != _fold(value)
            ]
            if all(len({other.get(name) for other in self.strata.values()}) == 1 for name in differ):
                named = ", ".join(
                    f"{name} {theirs[name]}"
                    for name in theirs
                    if name in differ or name.casefold() not in ours
                )
                found.append(Partner(key, f"The baseline is {named}." if named else None))
        return found

    def row_for(self, row: Finding, stratum: str, groups: frozenset[str]) -> Finding | None:
        """The same contrast, facing the same way. "The rest" must be the same groups on both sides."""
        axis, group, reference = _names(row)
        if axis not in self._groups:
            axis = next((name for name, theirs in self._groups.items() if theirs == groups), axis)
        if reference == REST and self._groups.get(axis) != groups:
            return None
        if same := self._rows.get((row.metric, stratum, axis, group, reference)):
            return same
        turned = self._rows.get((row.metric, stratum, axis, reference, group))
        return turned and turned_round(turned)


def turned_round(row: Finding) -> Finding:
    """Its figures, as seen from the reference's side."""

    def negated(value: float | None) -> float | None:
        return None if value is None else -value

    sizes = replace(row, n=row.n_reference, n_reference=row.n)
    if isinstance(declared(row.metric).scorer, OfSample):  # an AUC is the same from either side
        return sizes
    return replace(
        sizes,
        estimate=negated(row.estimate),
        ci_low=negated(row.ci_high),
        ci_high=negated(row.ci_low),
        mean=row.mean_reference,
        mean_reference=row.mean,
    )


def groups_by_axis(rows: pl.DataFrame) -> dict[str, frozenset[str]]:
    groups: dict[str, set[str]] = defaultdict(set)
    for axis, group, reference in (
        rows.select("axis", "group", "reference").unique(maintain_order=True).iter_rows()
    ):
        groups[_fold(axis)] |= {_fold(group), _fold(reference)} - {REST}
    return {axis: frozenset(names) for axis, names in groups.items()}


def is_standalone(stratum: str) -> bool:
    return "standalone" in json.loads(stratum).values()


def _without_setting(stratum: str) -> dict[str, str]:
    return {column: value for column, value in json.loads(stratum).items() if value != "standalone"}


def _names(row: Finding) -> tuple[str, str, str]:
    return _fold(row.axis), _fold(row.group), _fold(row.reference or "")


def _fold(label: str) -> str:
    return label.strip().casefold()
