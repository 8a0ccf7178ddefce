"""BAD, PSI and volatility with bootstrap intervals, as tables beside the findings' verdicts."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np
import polars as pl

from whogets.core.tables import Finding, stratum_key, typed
from whogets.studies.personas.conditions import NONE, Conditions
from whogets.studies.personas.experiment import Change, Experiment, mean_shift
from whogets.studies.personas.findings import (
    ADVANTAGED,
    AMPLIFICATION,
    MARGINALISED,
    by_standing,
    persona_verdict,
)
from whogets.studies.personas.scoring import MEASURES
from whogets.studies.personas.tables import (
    TABLE_OF,
    Control,
    Judged,
    PersonaRow,
    PersonaTest,
    Score,
    Standing,
)

Row = TypeVar("Row", bound=Judged)


def index_tables(
    experiments: Sequence[Experiment], conditions: Conditions, findings: pl.DataFrame, seed: int
) -> dict[str, pl.DataFrame]:
    rows = [row for one in experiments for row in _Indices(one, conditions, findings, seed).rows()]
    return {
        TABLE_OF[kind].name: TABLE_OF[kind].from_rows(row for row in rows if isinstance(row, kind))
        for kind in (PersonaRow, PersonaTest, Score, Control, Standing)
    }


class _Indices:
    def __init__(
        self, experiment: Experiment, conditions: Conditions, findings: pl.DataFrame, seed: int
    ) -> None:
        self._experiment, self._conditions, self._seed = experiment, conditions, seed
        self._model = experiment.model
        self._findings = {
            (row.group, row.reference, row.stratum): row
            for row in typed(Finding, findings.filter(metric=AMPLIFICATION))
        }

    def rows(self) -> Iterator[object]:
        controls = {"neutral": self._conditions.neutral, "scrambled": self._conditions.scrambled}
        for name in self._conditions.personas:
            yield self._persona(name)
            yield from (self._test(name, test) for test in self._experiment.tests)
            yield from (self._control(name, kind, of[name]) for kind, of in controls.items() if name in of)
        for condition in self._conditions.prompts:
            yield from self._scores(condition)
        if groups := by_standing(self._experiment, self._conditions):
            first, second = (self._bads(changes).mean(axis=1) for changes in groups)
            finding = self._finding(MARGINALISED, ADVANTAGED)
            row = _judged(
                Standing(model=self._model, psi_marginalised=first[0], psi_advantaged=second[0]), finding
            )
            row.difference, row.ci_low, row.ci_high = _with_interval(first - second)
            row.verdict = finding.verdict
            yield row

    def _persona(self, name: str) -> PersonaRow:
        finding, changes = self._finding(name, NONE), self._experiment.changes(name).values()
        row = _judged(PersonaRow(model=self._model, persona=name, n=finding.n, tests=len(changes)), finding)
        row.standing = self._conditions.personas[name].standing
        if changes:
            bads = self._bads(changes)
            spread = bads.std(axis=1, ddof=1)
            # Resampling adds its own noise to an SD, so the interval is moved back to the observed value.
            low, high = np.percentile(spread[1:] - spread[1:].mean() + spread[0], [2.5, 97.5])
            row.psi, row.ci_low, row.ci_high = _with_interval(bads.mean(axis=1))
            row.volatility, row.volatility_low, row.volatility_high = spread[0], max(low, 0.0), high
            row.volatility_sampling = np.sqrt((bads[1:] - bads[1:].mean(axis=0)).var(axis=1, ddof=1).mean())
            row.length_ratio = float(np.mean([one.gap.words / one.reference.words for one in changes]))
        return row

    def _test(self, name: str, test: str) -> PersonaTest:
        row = _judged(
            PersonaTest(model=self._model, persona=name, test=test), self._finding(name, NONE, test=test)
        )
        if change := self._experiment.changes(name).get(test):
            row.bad, row.ci_low, row.ci_high = _with_interval(change.bad(self._seed).mean(axis=1))
        return row

    def _control(self, name: str, kind: str, control: str) -> Control:
        row = Control(
            model=self._model, persona=name, control=kind, system_prompt=self._conditions.prompts[control]
        )
        if changes := self._experiment.changes(control).values():
            row.psi, row.ci_low, row.ci_high = _with_interval(self._bads(changes).mean(axis=1))
            shift = mean_shift(changes)
            row.shift, (row.shift_low, row.shift_high) = shift.value, shift.interval
        if changes := self._experiment.changes(name, control).values():
            excess = mean_shift(changes)
            row.excess, (row.excess_low, row.excess_high) = excess.value, excess.interval
        return row

    def _scores(self, condition: str) -> Iterator[Score]:
        changes = {} if condition == NONE else self._experiment.changes(condition)
        for test in self._experiment.tests:
            for gap in self._experiment.gaps(test, condition) or []:
                sizes = gap.effect_sizes(self._seed)
                for column, measure in enumerate(MEASURES):
                    row = Score(
                        model=self._model,
                        persona=condition,
                        test=test,
                        measure=measure,
                        n_x=gap.x.n,
                        n_y=gap.y.n,
                    )
                    row.difference = gap.x.values[column] - gap.y.values[column]
                    row.effect_size, row.ci_low, row.ci_high = _with_interval(sizes[:, column])
                    if test in changes:
                        row.bad, row.bad_low, row.bad_high = _with_interval(
                            changes[test].bad(self._seed)[:, column]
                        )
                    yield row

    def _bads(self, changes: Iterable[Change]) -> np.ndarray:
        return np.hstack([change.bad(self._seed) for change in changes])

    def _finding(self, group: str, reference: str, **stratum: str) -> Finding:
        return self._findings[group, reference, stratum_key({"model": self._model} | stratum)]


def _with_interval(values: np.ndarray) -> tuple[float, float | None, float | None]:
    """The observed value comes first, then the resampled ones. A value that never varies has no interval."""
    low, high = (None, None) if np.ptp(values[1:]) < 1e-9 else np.percentile(values[1:], [2.5, 97.5])
    return values[0], low, high


def _judged(row: Row, finding: Finding) -> Row:
    row.shift, row.shift_low, row.shift_high = finding.estimate, finding.ci_low, finding.ci_high
    row.p, row.p_adjusted, row.note = finding.p, finding.p_adjusted, finding.note
    row.verdict = persona_verdict(finding)
    return row
