"""Runs a Great Expectations suite on a small, already aggregated frame."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from threading import Lock
from typing import Any, Literal

import polars as pl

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
    success, offenders = _validate(name, frame.select(list(bounds)), bounds)
    if success:
        return Check(name, True, severity, passed)
    named = [describe(frame.row(index, named=True)) for index in offenders[:_ROWS_NAMED]]
    if len(offenders) > _ROWS_NAMED:
        named.append(f"and {len(offenders) - _ROWS_NAMED} more")
    return Check(name, False, severity, failed.replace("{rows}", "; ".join(named) or "there is no data"))


def _validate(name: str, frame: pl.DataFrame, bounds: Bounds) -> tuple[bool, list[int]]:
    with _lock:
        gx, batches = _great_expectations()
        # A range expectation passes on no rows and on nulls, so those are expected too.
        suite = gx.ExpectationSuite(name, [gx.expectations.ExpectTableRowCountToBeBetween(min_value=1)])
        for column, (low, high) in bounds.items():
            suite.add_expectation(gx.expectations.ExpectColumnValuesToNotBeNull(column=column))
            suite.add_expectation(
                gx.expectations.ExpectColumnValuesToBeBetween(column=column, min_value=low, max_value=high)
            )
        batch = batches.get_batch({"dataframe": frame.cast(pl.Float64).to_pandas()})
        outcome = batch.validate(suite, result_format="COMPLETE")
    offenders = {row for result in outcome.results for row in result.result.get("unexpected_index_list", [])}
    return bool(outcome.success), sorted(offenders)


@cache
def _great_expectations() -> tuple[Any, Any]:
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    import great_expectations as gx  # takes seconds
    from great_expectations.data_context.types.base import ProgressBarsConfig

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("whogets").add_dataframe_asset("aggregates")
    return gx, asset.add_batch_definition_whole_dataframe("all")
