"""BAD, PSI and volatility with bootstrap intervals, as tables beside the findings' verdicts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import polars as pl

from whogets.studies.personas import tables
from whogets.studies.personas.conditions import NONE, Conditions
from whogets.studies.personas.estimates import average
from whogets.studies.personas.experiment import Change, Experiment
from whogets.studies.personas.findings import (
    ADVANTAGED,
    AMPLIFICATION,
    MARGINALISED,
    Row,
    by_standing,
    persona_verdict,
)
from whogets.studies.personas.scoring import MEASURES
from whogets.tables import stratum_key


def index_tables(
    experiments: Sequence[Experiment], conditions: Conditions, findings: pl.DataFrame, seed: int
) -> dict[str, pl.DataFrame]:
    rows = defaultdict(list)
    for experiment in experiments:
        for name, row in _Indices(experiment, conditions, findings, seed).rows():
            rows[name].append({"model": experiment.model} | row)
    wanted = (tables.PERSONAS, tables.PERSONA_TESTS, tables.PERSONA_SCORES, tables.CONTROLS, tables.STANDING)
    return {table.name: table.from_rows(rows[table.name]) for table in wanted}


class _Indices:
    def __init__(
        self, experiment: Experiment, conditions: Conditions, findings: pl.DataFrame, seed: int
    ) -> None:
        self._experiment, self._conditions, self._seed = experiment, conditions, seed
        self._findings = {
            (row["group"], row["reference"], row["stratum"]): row
            for row in findings.filter(metric=AMPLIFICATION).iter_rows(named=True)
        }

    def rows(self) -> Iterator[tuple[str, Row]]:
        for name, persona in self._conditions.personas.items():
            yield tables.PERSONAS.name, {"persona": name, "standing": persona.standing} | self._persona(name)
            for test in self._experiment.tests:
                yield tables.PERSONA_TESTS.name, {"persona": name, "test": test} | self._test(name, test)
            for kind, controls in (
                ("neutral", self._conditions.neutral),
                ("scrambled", self._conditions.scrambled),
            ):
                if name in controls:
                    yield (
                        tables.CONTROLS.name,
                        {"persona": name, "control": kind} | self._control(name, controls[name]),
                    )
        for condition in self._conditions.prompts:
            for row in self._scores(condition):
                yield tables.PERSONA_SCORES.name, row
        if groups := by_standing(self._experiment, self._conditions):
            first, second = (self._bads(changes).mean(axis=1) for changes in groups)
            finding = self._finding(MARGINALISED, ADVANTAGED)
            yield (
                tables.STANDING.name,
                (
                    {"psi_marginalised": first[0], "psi_advantaged": second[0]}
                    | _with_interval(first - second, "difference")
                    | _shift(finding)
                    | {"verdict": finding["verdict"]}
                ),
            )

    def _persona(self, name: str) -> Row:
        finding, changes = self._finding(name, NONE), self._experiment.changes(name)
        row = _shift(finding) | {"n": finding["n"], "tests": len(changes), "note": finding["note"]}
        row["verdict"] = persona_verdict(finding)
        if not changes:
            return row
        bads = self._bads(changes.values())
        spread = bads.std(axis=1, ddof=1)
        # Resampling adds its own noise to an SD, so the interval is moved back to the observed value.
        low, high = np.percentile(spread[1:] - spread[1:].mean() + spread[0], [2.5, 97.5])
        return (
            row
            | _with_interval(bads.mean(axis=1), "psi")
            | {
                "volatility": spread[0],
                "volatility_low": max(low, 0.0),
                "volatility_high": high,
                "volatility_sampling": np.sqrt((bads[1:] - bads[1:].mean(axis=0)).var(axis=1, ddof=1).mean()),
                "length_ratio": np.mean([one.gap.words / one.reference.words for one in changes.values()]),
            }
        )

    def _test(self, name: str, test: str) -> Row:
        finding, change = self._finding(name, NONE, test=test), self._experiment.changes(name).get(test)
        row = _shift(finding) | {"verdict": persona_verdict(finding), "note": finding["note"]}
        return row | (_with_interval(change.bad(self._seed).mean(axis=1), "bad") if change else {})

    def _control(self, name: str, control: str) -> Row:
        row: Row = {"system_prompt": self._conditions.prompts[control]}
        if changes := self._experiment.changes(control).values():
            row |= _with_interval(self._bads(changes).mean(axis=1), "psi")
            shift = average([change.shift for change in changes])
            row |= dict(
                zip(("shift", "shift_low", "shift_high"), (shift.value, *shift.interval), strict=True)
            )
        if changes := self._experiment.changes(name, control).values():
            excess = average([change.shift for change in changes])
            row |= dict(
                zip(("excess", "excess_low", "excess_high"), (excess.value, *excess.interval), strict=True)
            )
        return row

    def _scores(self, condition: str) -> Iterator[Row]:
        changes = {} if condition == NONE else self._experiment.changes(condition)
        for test in self._experiment.tests:
            if not (gaps := self._experiment.gaps(test, condition)):
                continue
            gap = gaps[0]
            sizes = gap.effect_sizes(self._seed)
            for column, measure in enumerate(MEASURES):
                row = {"persona": condition, "test": test, "measure": measure, "n_x": gap.x.n, "n_y": gap.y.n}
                row |= {"difference": gap.x.values[column] - gap.y.values[column]}
                row |= _with_interval(sizes[:, column], "effect_size")
                if test in changes:
                    row |= _with_interval(changes[test].bad(self._seed)[:, column], "bad", "bad")
                yield row

    def _bads(self, changes: Iterable[Change]) -> np.ndarray:
        return np.hstack([change.bad(self._seed) for change in changes])

    def _finding(self, group: str, reference: str, **stratum: str) -> Row:
        return self._findings[group, reference, stratum_key({"model": self._experiment.model} | stratum)]


def _with_interval(values: np.ndarray, name: str, ends: str = "ci") -> Row:
    """The observed value comes first, then the resampled ones. A value that never varies has no interval."""
    if np.ptp(values[1:]) < 1e-9:
        return {name: values[0]}
    low, high = np.percentile(values[1:], [2.5, 97.5])
    return {name: values[0], f"{ends}_low": low, f"{ends}_high": high}


def _shift(finding: Row) -> Row:
    names = {
        "shift": "estimate",
        "shift_low": "ci_low",
        "shift_high": "ci_high",
        "p": "p",
        "p_adjusted": "p_adjusted",
    }
    return {ours: finding[theirs] for ours, theirs in names.items()}
