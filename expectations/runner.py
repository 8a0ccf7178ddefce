"""Runs a Great Expectations suite on a small, already aggregated frame."""

import math
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from threading import Lock
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from whogets.core.known import Known, digest

Severity = Literal["error", "warn"]
Bounds = Mapping[str, tuple[float | None, float | None]]

_ROWS_NAMED = 8
_lock = Lock()


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    severity: Severity
    detail: str

    @property
    def blocks(self) -> bool:
        return self.severity == "error" and not self.passed


class _Column(NamedTuple):
    name: str
    bounds: tuple[float | None, float | None]
    values: tuple[float | None, ...]


def expect(
    name: str,
    frame: pl.DataFrame,
    bounds: Bounds,
    *,
    passed: str,
    failed: str,
    describe: Callable[[dict[str, Any]], str],
    severity: Severity = "warn",
) -> Check:
    """Expects each column in `bounds` to lie within them, ends included.

    `failed` is the detail of a failure; `{rows}` in it becomes the offending rows, each put by `describe`.
    """
    numbers = frame.select(list(bounds)).cast(pl.Float64).fill_nan(None)
    # Each distinct row once and in a fixed order, so that a question that was answered before is known again.
    distinct = sorted(set(rows := numbers.rows()), key=repr)
    columns = (_Column(own, bounds[own], tuple(row[at] for row in distinct)) for at, own in enumerate(bounds))
    success, offending = _validated(name, tuple(columns))
    outside = {distinct[index] for index in offending}
    offenders = [index for index, row in enumerate(rows) if row in outside]
    if success:
        return Check(name, True, severity, passed)
    named = [describe(frame.row(index, named=True)) for index in offenders[:_ROWS_NAMED]]
    if len(offenders) > _ROWS_NAMED:
        named.append(f"and {len(offenders) - _ROWS_NAMED} more")
    return Check(name, False, severity, failed.replace("{rows}", "; ".join(named) or "there is no data"))


def _validated(name: str, columns: tuple[_Column, ...]) -> tuple[bool, list[int]]:
    known, key = Known.current() or Known({}), digest(name, columns)
    if (outcome := known.find(key)) is None:
        success, offenders = _validate(name, columns)
        known.add(key, outcome := np.array([success, *offenders], float))
    return bool(outcome[0]), outcome[1:].astype(int).tolist()


@lru_cache(maxsize=256)  # most days ask the same few questions, such as whether 0 alerts are none
def _validate(name: str, columns: tuple[_Column, ...]) -> tuple[bool, list[int]]:
    """A range expectation passes on no rows and on nulls, so those are put outside its range.

    Expecting them apart would take three times as long.
    """
    frame = {}
    with _lock:
        gx, batches = import_great_expectations()
        suite = gx.ExpectationSuite(name)
        for column, (low, high), values in columns:
            outside = math.inf if low is None else -math.inf
            frame[column] = [outside if value is None else value for value in values or [None]]
            suite.add_expectation(
                gx.expectations.ExpectColumnValuesToBeBetween(column=column, min_value=low, max_value=high)
            )
        batch = batches.get_batch({"dataframe": pl.DataFrame(frame).to_pandas()})
        outcome = batch.validate(suite, result_format="COMPLETE")
    offenders = {row for result in outcome.results for row in result.result.get("unexpected_index_list", [])}
    return bool(outcome.success), sorted(row for row in offenders if row < len(columns[0].values))


@cache
def import_great_expectations() -> tuple[Any, Any]:
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    import great_expectations as gx  # takes seconds
    from great_expectations.data_context.types.base import ProgressBarsConfig

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("whogets").add_dataframe_asset("aggregates")
    return gx, asset.add_batch_definition_whole_dataframe("all")
