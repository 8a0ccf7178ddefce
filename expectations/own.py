"""A project's own suites: files in its folder `expectations`, in Great Expectations' format."""

import re
from numbers import Real
from pathlib import Path
from typing import Any, Self

import polars as pl
from pydantic import BaseModel, Field, model_validator

from whogets.core.errors import InputError
from whogets.core.hashing import file_sha256
from whogets.core.validation import Strict, did_you_mean, read_yaml
from whogets.core.validation import validate as validate_settings
from whogets.expectations.runner import Check, Severity
from whogets.expectations.validator import Validation, fault_of, validate

FOLDER, PREFIX = "expectations", "suite_"
MAX_ROWS = 1_000_000


class _Meta(BaseModel):
    table: str | None = None
    query: str | None = None
    severity: Severity = "warn"

    @model_validator(mode="before")
    @classmethod
    def _is_spelt_right(cls, given: Any) -> Any:
        """`meta` may hold anything else."""
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields and (hint := did_you_mean(str(key).lower(), cls.model_fields)):
                raise ValueError(f"unknown key {key!r}.{hint}")
        return given

    @model_validator(mode="after")
    def _names_its_rows(self) -> Self:
        if bool(self.table) == bool(self.query):
            raise ValueError("give either `table`, such as metrics_by_group, or `query`")
        return self


def _without(given: Any, *saved: str) -> Any:
    """Passes over what Great Expectations saves beside the rules. Any other key would be a rule left out."""
    if not isinstance(given, dict):
        return given
    return {key: value for key, value in given.items() if key not in (*saved, "id", "notes", "description")}


class _Expectation(Strict):
    type: str
    kwargs: dict[str, Any] = {}

    @model_validator(mode="before")
    @classmethod
    def _rules(cls, given: Any) -> Any:
        return _without(given, "meta", "severity", "rendered_content", "expectation_context")

    @model_validator(mode="after")
    def _states_its_values(self) -> Self:
        for name, value in self.kwargs.items():
            if isinstance(value, dict) and "$PARAMETER" in value:
                raise ValueError(f"{name} is a $PARAMETER, which nothing fills. Write the value in its place")
        return self


class Suite(Strict):
    meta: _Meta
    expectations: list[_Expectation] = Field(min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _rules(cls, given: Any) -> Any:
        return _without(given, "name", "suite_parameters")


def suite_files(root: Path) -> dict[str, Path]:
    """Each file under the name of its check."""
    found: dict[str, Path] = {}
    for path in sorted((root / FOLDER).glob("[!.]*")):
        if path.suffix.lower() in (".yaml", ".yml", ".json"):
            name = PREFIX + re.sub(r"[^a-z0-9]+", "_", path.stem.lower())
            if found.setdefault(name, path) != path:
                raise InputError(f"{path} and {found[name].name} would both be the check {name}. Rename one.")
    return found


def suite_hashes(root: Path) -> dict[str, str]:
    return {name: file_sha256(path) for name, path in suite_files(root).items()}


def read_suite(path: Path) -> Suite:
    suite = validate_settings(Suite, read_yaml(path) or {}, str(path))
    for number, one in enumerate(suite.expectations, 1):
        if fault := fault_of(dict(one)):
            raise InputError(f"{path}: expectation {number} cannot be used: {fault}. Mend it.")
    return suite


def check_suite(name: str, suite: Suite, rows: pl.DataFrame) -> Check:
    """Its detail gives counts and numbers alone, since a failing value may be somebody's words."""
    if len(rows) > MAX_ROWS:
        detail = f"It reads over {MAX_ROWS:,} rows. Give it a `query` that aggregates them."
        return Check(name, False, suite.meta.severity, detail)
    results = validate([one.model_dump() for one in suite.expectations], rows)
    failures = [_failure(result, rows) for result in results if not result.success or _saw_nothing(result)]
    detail = " ".join(failures) or f"All {len(results)} of its expectations hold, on {len(rows):,} rows."
    return Check(name, not failures, suite.meta.severity, detail)


def _saw_nothing(result: Validation) -> bool:
    """An expectation on a column's values passes on nulls, and on no rows."""
    return bool(result.result.get("element_count") == (result.result.get("missing_count") or 0))


def _failure(result: Validation, rows: pl.DataFrame) -> str:
    column, seen = result.column, result.result
    if column and column not in rows.columns:
        why = f"there is no such column. There are: {', '.join(rows.columns)}"
    elif _saw_nothing(result):
        why = "there is no value to test. Check the names in its `query` with `whogets sql`"
    elif "unexpected_count" in seen:
        why = f"{seen['unexpected_count']:,} of {len(rows):,} rows fail"
    elif isinstance(seen.get("observed_value"), Real):
        why = f"it is {seen['observed_value']:.4g}"
    else:
        why = "it fails" if seen else "it cannot be evaluated on these rows"
    return f"{result.type}{f' on {column}' if column else ''}: {why}."
