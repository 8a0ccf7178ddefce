"""Validates small, already aggregated frames against Great Expectations suites."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Literal

import polars as pl
import yaml

from whogets.expectations.validator import validate

Severity = Literal["error", "warn"]

_ROWS_NAMED = 8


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
    return yaml.load(files(__package__).joinpath("data/suites.yaml").read_bytes(), yaml.CSafeLoader)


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
    numbers = frame.select(columns).cast(pl.Float64).fill_nan(None) if columns else frame
    results = validate(stated, numbers, parameters)
    # An expectation on a column's values passes on nulls, and on no rows.
    outside = {row for column in columns for row in numbers[column].is_null().arg_true()}
    if all(result.success for result in results) and not outside and (len(frame) or not columns):
        return Check(name or suite, True, severity, passed)
    outside |= {row for result in results for row in result.result.get("unexpected_index_list") or ()}
    offenders = [row for row in range(len(frame)) if row in outside or not columns]
    named = [describe(frame.row(row, named=True)) for row in offenders[:_ROWS_NAMED]]
    if len(offenders) > _ROWS_NAMED:
        named.append(f"and {len(offenders) - _ROWS_NAMED} more")
    detail = failed.replace("{rows}", "; ".join(named) or "there is no data")
    return Check(name or suite, False, severity, detail)
