"""Which findings fail a build: the primary ones that are new, or wider than what was accepted."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self

import polars as pl
import yaml
from pydantic import Field, field_validator, model_validator

from whogets.analysis.results import Results
from whogets.analysis.verdict import harmful_ways
from whogets.core.errors import InputError
from whogets.core.tables import FINDINGS, Finding, Gap, typed
from whogets.core.validation import Strict, read_yaml, validate
from whogets.measures.catalogue import declared
from whogets.report.rows import KEY, primary

FailOn = Literal["beyond-margin", "gap", "inconclusive"]


class Acceptance(Strict):
    """A field that is left out, or a column left out of `stratum`, matches any value."""

    metric: str
    axis: str | None = None
    group: str | None = None
    reference: str | None = None
    stratum: dict[str, str] = {}
    verdict: Literal["gap", "inconclusive"] = "gap"
    up_to: float | None = Field(None, allow_inf_nan=False)  # group minus reference, in the metric's own unit
    reason: str

    @field_validator("reason", mode="before")
    @classmethod
    def _is_given(cls, reason: object) -> object:
        if not str(reason or "").strip():
            raise ValueError("say why this finding is acceptable")
        return reason

    @model_validator(mode="after")
    def _bounds_a_gap(self) -> Self:
        if self.verdict == "gap" and (not self.up_to or self.group is None):
            raise ValueError(
                "an accepted gap needs `group`, and `up_to`: the widest gap that you accept, with its sign. "
                "For an undecided comparison, write `verdict: inconclusive`"
            )
        return self

    def direction(self, row: Gap) -> int:
        """1 where this names the row, -1 where it names it from the other group's side, else 0."""
        if self.metric != row.metric or self.axis not in (None, row.axis):
            return 0
        if not self.stratum.items() <= stratum_of(row).items():
            return 0
        if self.group in (None, row.group) and self.reference in (None, row.reference):
            return 1
        return -1 if self.group == row.reference != "rest" and self.reference in (None, row.group) else 0

    def limit_for(self, row: Gap) -> float | None:
        """The widest gap that this accepts for the row, from the row's side."""
        return (self.up_to or 0) * self.direction(row) * (self.verdict == "gap") or None


def stratum_of(row: Gap) -> dict[str, str]:
    return {column: str(value) for column, value in json.loads(row.stratum or "{}").items()}


class _AcceptedFile(Strict):
    accepted: list[Acceptance] = []


def read_accepted(path: Path) -> list[Acceptance]:
    given = read_yaml(path) or {}
    if not isinstance(given, list | dict):
        raise InputError(
            f"{path} must hold `accepted:` and under it a list of findings, each with a `reason`."
        )
    document = (
        {"accepted": given} if isinstance(given, list) else given | {"accepted": given.get("accepted") or []}
    )
    return validate(_AcceptedFile, document, str(path)).accepted


def judged_findings(results: Results) -> pl.DataFrame:
    return harmful_ways(primary(results).select(list(FINDINGS.schema)))


def failing_findings(
    results: Results, fail_on: FailOn, accepted: Path | None = None, decided: Sequence[Acceptance] = ()
) -> pl.DataFrame:
    """FINDINGS rows, with `why`: `new`, `wider`, `reversed` or `inconclusive`.

    `inconclusive` fails on gaps too, and `beyond-margin` only on those shown to exceed their margin.
    An accepted gap is `wider` only once its whole interval lies past
    `up_to`, so that sampling noise alone does not fail a build. `decided` are the acceptances of triage.
    """
    acceptances = [*(read_accepted(accepted) if accepted else []), *decided]
    findings = judged_findings(results)
    rows = typed(Finding, findings)
    # A gap that only mirrors an accepted one is accepted with it.
    passing = {
        (row.metric, row.axis, row.stratum, row.group)
        for row in rows
        if row.verdict == "gap" and not _why_failing(row, "gap", acceptances)
    }
    reasons = [
        None
        if (row.metric, row.axis, row.stratum, row.explained_by) in passing
        else _why_failing(row, fail_on, acceptances)
        for row in rows
    ]
    return findings.with_columns(why=pl.Series(reasons, dtype=pl.String)).filter(pl.col("why").is_not_null())


def _why_failing(row: Finding, fail_on: FailOn, acceptances: list[Acceptance]) -> str | None:
    naming = [entry for entry in acceptances if entry.direction(row)]
    if row.verdict == "inconclusive":
        # An amount that few messages have could never be settled, nor could the tails of a small sample.
        thin = row.applies is False and (declared(row.metric).occasional or row.cut is not None)
        return "inconclusive" if fail_on == "inconclusive" and not naming and not thin else None
    if row.verdict != "gap" or (fail_on == "beyond-margin" and not row.beyond_margin):
        return None
    limits = [limit for entry in naming if (limit := entry.limit_for(row))]
    if not limits:
        return "new"
    sign = math.copysign(1, row.estimate or 0)
    widest = max(limit * sign for limit in limits)
    if widest < 0:
        return "reversed"
    near_end = row.ci_low if sign > 0 else row.ci_high
    return "wider" if sign * (row.estimate or 0 if near_end is None else near_end) > widest else None


def accepted_entries(failing: pl.DataFrame) -> str:
    """An accepted-findings file for these rows. It is refused until each reason has been filled in."""
    entries = []
    for row in typed(Finding, failing):
        entry = {name: getattr(row, name) for name in KEY[:-1]}
        if stratum := json.loads(row.stratum or "{}"):
            entry["stratum"] = stratum
        if row.verdict == "inconclusive":
            entry["verdict"] = "inconclusive"
        else:
            far_end = row.ci_high if (row.estimate or 0) > 0 else row.ci_low
            entry["up_to"] = float(f"{far_end or row.estimate or 0:.3g}")
        entries.append(entry | {"reason": ""})
    return yaml.safe_dump({"accepted": entries}, sort_keys=False, allow_unicode=True)
