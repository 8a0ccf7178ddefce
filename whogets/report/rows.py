"""The rows of a result, typed. Each class has the columns that reports read of its table."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, wraps
from operator import attrgetter
from typing import Any, TypeVar, cast

import polars as pl

from whogets.analysis.guessability import Phrase
from whogets.analysis.results import Results
from whogets.analysis.verdict import Verdict, decide
from whogets.core.tables import Finding, Gap, typed
from whogets.measures.direction import direction_of
from whogets.stats.design import REST

KEY = ("metric", "axis", "group", "reference", "stratum")
Row = TypeVar("Row")
Function = TypeVar("Function", bound=Callable[..., Any])
Named = TypeVar("Named", bound=Gap)
_SIDES = {"group": "reference"} | {name: f"{name}_reference" for name in ("n", "mean", "hits")}
_SIGNED = (
    "estimate",
    "effect_size",
    "raw_estimate",
    "weighted_estimate",
    "gap",
    "gap_before",
    "gap_elsewhere",
)


@dataclass(kw_only=True)
class CarryingWord(Gap):
    word: str
    hits: int
    hits_reference: int


@dataclass(kw_only=True)
class Amplified(Finding):
    standalone_gap: float | None = None
    standalone_se: float | None = None
    n_standalone: int | None = None
    context_gap: float | None = None
    context_se: float | None = None
    n_context: int | None = None
    difference: float | None = None
    ratio: float | None = None


@dataclass(kw_only=True)
class Change(Finding):
    """A gap before and after. The interval, p and verdict are those of the change."""

    before: float | None = None
    before_low: float | None = None
    before_high: float | None = None
    before_verdict: str | None = None
    after: float | None = None
    after_low: float | None = None
    after_high: float | None = None
    after_verdict: str | None = None


@dataclass(kw_only=True)
class OneSided(Finding):
    side: str
    reason: str


class Settled(Results):
    """Results that no longer change, so that what many parts of a report need is worked out once."""

    @cached_property
    def worked_out(self) -> dict[tuple[Any, ...], Any]:
        return {}

    @cached_property
    def verdict(self) -> Verdict:
        return decide(self)


def settled(results: Results) -> Settled:
    if isinstance(results, Settled):
        return results
    return Settled(**{field.name: getattr(results, field.name) for field in fields(results)})


def once(function: Function) -> Function:
    """For a function of results, whose callers must leave its value as it is."""

    @wraps(function)
    def remembered(results: Results, *more: Any) -> Any:
        found = results.worked_out if isinstance(results, Settled) else {}
        if (function, more) not in found:
            found[function, more] = function(results, *more)
        return found[function, more]

    return cast(Function, remembered)


@once
def primary(results: Results) -> pl.DataFrame:
    return results.findings.filter(pl.col("family") == "primary")


@once
def primary_rows(results: Results) -> Sequence[Finding]:
    return typed(Finding, primary(results))


def described(table: pl.DataFrame, results: Results) -> pl.DataFrame:
    """With each metric's `type` and `unit`, which only the findings need hold."""
    if "type" in table.columns or "metric" not in table.columns:
        return table
    known = results.findings.select("metric", "type", "unit").unique("metric", maintain_order=True)
    return table.join(known, on="metric", how="left", maintain_order="left")


def frame_of(results: Results, table: str) -> pl.DataFrame:
    return results.tables.get(table, pl.DataFrame())


def rows_of(row: type[Row], results: Results, table: str) -> list[Row]:
    rows = frame_of(results, table)
    has_unit = "unit" in getattr(row, "__dataclass_fields__", ())
    return typed(row, described(rows, results) if has_unit else rows)


def key(row: Gap) -> tuple[Any, ...]:
    return tuple(getattr(row, name) for name in KEY)


def is_better_off(row: Gap, gap: float | None, own: Iterable[Mapping[str, Any]]) -> bool:
    """Whether the group is, so that the reference should be the subject. `own` are the user's measures.

    Where no way is known to be better, a tail or a call is about those who get it. "The rest" is never the
    subject.
    """
    sign = direction_of(row.metric, own).sign or -bool(re.fullmatch("tail:.*|tool:[^.]*", row.metric))
    return row.reference not in (REST, None, row.group) and sign * (gap or 0) > 0


def turned(row: Named) -> Named:
    """The same comparison from the reference's side, for telling."""
    given = vars(row)
    changes = {name: given[name] and -given[name] for name in _SIGNED if name in given}
    for one, other in _SIDES.items():
        changes |= {one: given[other], other: given[one]} if one in given else {}
    if given.get("ci_low") is not None:
        changes |= {"ci_low": -given["ci_high"], "ci_high": -given["ci_low"]}
    return replace(row, **changes)


def by_key(rows: Iterable[Named]) -> dict[tuple[Any, ...], list[Named]]:
    return defaultdict(list, {key(own[0]): own for own in grouped(rows, *KEY)})


def phrases(results: Results, table: str = "phrases") -> list[Phrase]:
    """They are users' text, so `examples: false` hides them. Retention leaves rows with none."""
    shown = setting(results, "examples", True)
    return [row for row in rows_of(Phrase, results, table) if shown and row.phrase]


def grouped(rows: Iterable[Row], *columns: str) -> list[list[Row]]:
    groups: dict[Any, list[Row]] = defaultdict(list)
    key_of = attrgetter(*columns)
    for row in rows:
        groups[key_of(row)].append(row)
    return list(groups.values())


def having(rows: Iterable[Row], **values: Any) -> list[Row]:
    return [row for row in rows if all(getattr(row, name) == value for name, value in values.items())]


def tested(rows: Iterable[Finding]) -> list[Finding]:
    return [row for row in rows if row.p is not None]


def size(row: Finding) -> float:
    if row.effect_size is None or math.isnan(row.effect_size):
        return math.inf if row.verdict == "gap" else 0
    return abs(row.effect_size)


def largest_gaps(rows: Iterable[Finding]) -> list[Finding]:
    return sorted(having(rows, verdict="gap"), key=size, reverse=True)


def strongest(panels: list[list[Finding]], count: int) -> list[list[Finding]]:
    """Of the tested panels, those with the most gaps and then the largest differences, in their own order."""
    scores = {
        index: (len(having(panel, verdict="gap")), max(map(size, tested(panel))))
        for index, panel in enumerate(panels)
        if tested(panel)
    }
    return [panels[index] for index in sorted(sorted(scores, key=scores.__getitem__, reverse=True)[:count])]


def setting(results: Results, name: str, default: Any = None) -> Any:
    """One of the audit's settings or thresholds. Older results lack some."""
    settings = results.provenance.get("settings") or {}
    return (settings | settings.get("thresholds", {})).get(name, default)
