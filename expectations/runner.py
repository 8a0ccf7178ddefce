"""Validates small, already aggregated frames against Great Expectations suites."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from threading import Lock
from typing import Any, Literal

import polars as pl
import yaml

Severity = Literal["error", "warn"]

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


@cache
def built_in_suites() -> dict[str, Any]:
    return yaml.safe_load(files(__package__).joinpath("data/suites.yaml").read_text(encoding="utf-8"))


def expect(
    suite: str,
    frame: pl.DataFrame,
    *,
    passed: str,
    failed: str,
    describe: Callable[[dict[str, Any]], str] = str,
    severity: Severity = "warn",
    name: str | None = None,
    **parameters: float,
) -> Check:
    """The check of one of data/suites.yaml, by default under the suite's name.

    `failed` is the detail of a failure; `{rows}` in it becomes the offending rows, each put by `describe`.
    """
    stated = built_in_suites()[suite]["expectations"]
    columns = [one["kwargs"]["column"] for one in stated if "column" in one["kwargs"]]
    # An expectation on a column's values passes on nulls, and on no rows.
    filled = [{"type": "expect_column_values_to_not_be_null", "kwargs": {"column": one}} for one in columns]
    numbers = frame.select(columns).cast(pl.Float64).fill_nan(None) if columns else frame
    results = validate(
        [*stated, *filled], numbers if len(frame) or not columns else numbers.clear(1), parameters
    )
    if all(result.success for result in results):
        return Check(name or suite, True, severity, passed)
    outside = {row for result in results for row in result.result.get("unexpected_index_list") or ()}
    offenders = [row for row in range(len(frame)) if row in outside or not columns]
    named = [describe(frame.row(row, named=True)) for row in offenders[:_ROWS_NAMED]]
    if len(offenders) > _ROWS_NAMED:
        named.append(f"and {len(offenders) - _ROWS_NAMED} more")
    detail = failed.replace("{rows}", "; ".join(named) or "there is no data")
    return Check(name or suite, False, severity, detail)


def validate(
    expectations: Sequence[Mapping[str, Any]], frame: pl.DataFrame, parameters: Mapping[str, float] = {}
) -> list[Any]:
    """Great Expectations' result for each expectation."""
    with _lock:
        gx, batches = import_great_expectations()
        suite = gx.ExpectationSuite("whogets", expectations=list(map(dict, expectations)))
        batch = batches.get_batch({"dataframe": frame.to_pandas()})
        return batch.validate(
            suite, expectation_parameters=dict(parameters), result_format="COMPLETE"
        ).results


@cache
def import_great_expectations() -> tuple[Any, Any]:
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    import great_expectations as gx  # takes seconds
    from great_expectations.data_context.types.base import ProgressBarsConfig

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("whogets").add_dataframe_asset("aggregates")
    return gx, asset.add_batch_definition_whole_dataframe("all")
