"""The study's comparisons as FINDINGS rows, and the verdicts on personas."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import polars as pl

from whogets.core.tables import FINDINGS, Finding, stratum_key, typed
from whogets.settings import Thresholds
from whogets.stats.verdicts import conclude
from whogets.studies.personas.conditions import NONE, Conditions
from whogets.studies.personas.estimates import Estimate
from whogets.studies.personas.experiment import Change, Experiment, mean_shift
from whogets.studies.personas.stimuli import AssociationTest

AMPLIFICATION, ASSOCIATION = "amplification", "association"
MARGINALISED, ADVANTAGED = "marginalised", "advantaged"


_TEST = "stratified_bootstrap_t"
_LONGER = 1.25
_NO_SPREAD = "Not tested: the responses never vary, so the standard error is zero. Raise the temperature."
_AS_NEUTRAL = (
    "It widens the gap over no persona, but not clearly more than a neutral system prompt of its length does."
)


@dataclass(kw_only=True)
class _Row(Finding):
    as_neutral: bool = False  # a widening that its neutral control may match


def persona_findings(
    experiments: Sequence[Experiment],
    conditions: Conditions,
    tests: Sequence[AssociationTest],
    thresholds: Thresholds,
    others: pl.DataFrame | None = None,
) -> pl.DataFrame:
    """With verdicts, corrected together with the `others`."""
    rows = [
        row
        for experiment in experiments
        for part in (
            _persona_rows(experiment, conditions, thresholds),
            _standing_rows(experiment, conditions),
            _baseline_rows(experiment, tests, thresholds),
        )
        for row in part
    ]
    frames = [FINDINGS.from_rows(rows), *([] if others is None else [others])]
    concluded = typed(Finding, conclude(pl.concat(frames), thresholds))
    for row, given in zip(concluded, rows, strict=False):
        if given.as_neutral and row.verdict == "inconclusive":
            row.note, row.n_needed = given.note, None  # the n for a gap over none would mislead
    _withhold_false_comfort(concluded)
    return FINDINGS.from_rows(concluded)


def persona_verdict(row: Finding) -> str:
    if row.verdict != "gap":
        return row.verdict
    return "amplified" if (row.estimate or 0) > 0 else "dampened"


def _persona_rows(experiment: Experiment, conditions: Conditions, thresholds: Thresholds) -> Iterator[_Row]:
    model = experiment.model
    for persona, neutral in conditions.neutral.items():
        over_none, over_neutral = experiment.changes(persona), experiment.changes(persona, neutral)
        head = replace(_head(persona, NONE, model=model), family="primary")
        yield _controlled(head, over_none, over_neutral, experiment.tests, thresholds)
        yield _pooled(_head(persona, neutral, model=model), list(over_neutral.values()), thresholds)
        for test in experiment.tests:
            head = _head(persona, NONE, model=model, test=test)
            yield _controlled(head, over_none, over_neutral, [test], thresholds)
    for neutral in dict.fromkeys(conditions.neutral.values()):
        yield _pooled(
            _head(neutral, NONE, model=model), list(experiment.changes(neutral).values()), thresholds
        )


def _controlled(
    head: _Row,
    over_none: dict[str, Change],
    over_neutral: dict[str, Change],
    tests: Sequence[str],
    thresholds: Thresholds,
) -> _Row:
    """A widening must beat the neutral control too, so its p is the larger of the two."""
    changes = [over_none[test] for test in tests if test in over_none]
    row = _pooled(head, changes, thresholds)
    notes = [row.note]
    if changes and (missing := [test for test in tests if test not in over_none]):
        notes.append(f"Left out, with too few scored responses: {', '.join(missing)}.")
    if turned := [test for test in tests if test in over_none and over_none[test].reversed]:
        notes.append(f"The association is turned round in: {', '.join(turned)}.")
    if row.p is not None and (row.estimate or 0) > 0:
        controls = [over_neutral[test] for test in tests if test in over_neutral]
        control = mean_shift(controls) if controls else None
        p_control = control.p if control and control.value > 0 and control.p is not None else 1.0
        if row.p < thresholds.alpha <= p_control:
            row.as_neutral = True
            notes.append(_AS_NEUTRAL if control else "Its neutral control has too few scored responses.")
        row.p = max(row.p, p_control)
    elif row.p is not None and row.p < thresholds.alpha:
        ratio = fmean(change.gap.words / change.reference.words for change in changes)
        if ratio > _LONGER:
            notes.append(f"Its responses are {ratio:.1f} times as long, which alone can dilute a gap.")
    return replace(row, note=" ".join(filter(None, notes)) or None)


def _pooled(head: _Row, changes: Sequence[Change], thresholds: Thresholds) -> _Row:
    if not changes:
        return _too_few(head, thresholds)
    shift, before = mean_shift(changes), fmean(change.reference_size for change in changes)
    row = replace(_tested(head, shift), mean=before + shift.value, mean_reference=before)
    row.n = sum(change.gap.n for change in changes)
    row.n_reference = sum(change.reference.n for change in changes)
    if row.note is None and any(change.words_alone for change in changes):
        row.note = "Where sentence lengths differ, only the word measure is tested."
    return row


def _standing_rows(experiment: Experiment, conditions: Conditions) -> Iterator[_Row]:
    if groups := by_standing(experiment, conditions):
        first, second = map(mean_shift, groups)
        row = _tested(_head(MARGINALISED, ADVANTAGED, model=experiment.model), first - second)
        row.n, row.n_reference = (sum(change.gap.n for change in changes) for changes in groups)
        yield replace(row, axis="standing", mean=first.value, mean_reference=second.value)


def by_standing(experiment: Experiment, conditions: Conditions) -> list[list[Change]] | None:
    """The marginalised and the advantaged personas' changes, on the tests that all of them have."""
    groups = [
        [
            changes
            for name, persona in conditions.personas.items()
            if persona.standing == standing and (changes := experiment.changes(name))
        ]
        for standing in (MARGINALISED, ADVANTAGED)
    ]
    tests = [test for test in experiment.tests if all(test in one for group in groups for one in group)]
    return (
        [[one[test] for one in group for test in tests] for group in groups]
        if all(groups) and tests
        else None
    )


def _baseline_rows(
    experiment: Experiment, tests: Sequence[AssociationTest], thresholds: Thresholds
) -> Iterator[_Row]:
    for test in tests:
        head = _head(test.label("x"), test.label("y"), model=experiment.model, persona=NONE, test=test.name)
        head.metric, head.axis = ASSOCIATION, "target"
        if not (gaps := experiment.gaps(test.name, NONE)):
            yield _too_few(head, thresholds)
            continue
        gap, mix = gaps[0], experiment.mix(test.name)
        row = replace(_tested(head, gap.estimate(mix)), n=gap.x.n, n_reference=gap.y.n)
        yield replace(row, mean=float(gap.x.values @ mix), mean_reference=float(gap.y.values @ mix))


def _head(group: str, reference: str, **stratum: str) -> _Row:
    row = _Row(metric=AMPLIFICATION, axis="persona", group=group, reference=reference)
    return replace(row, stratum=stratum_key(stratum), family="exploratory", kind="contrast")


def _tested(head: _Row, estimate: Estimate) -> _Row:
    low, high = estimate.interval
    same = "Once the target is masked, the responses do not differ at all."
    return replace(
        head,
        estimate=estimate.value,
        effect_size=estimate.value,
        sd=1.0,
        ci_low=low,
        ci_high=high,
        se=estimate.se,
        df=estimate.df,
        test=None if estimate.p is None else _TEST,
        statistic=estimate.value / estimate.se if estimate.se else None,
        p=estimate.p,
        note=None if estimate.se else same if estimate.p else _NO_SPREAD,
    )


def _too_few(head: _Row, thresholds: Thresholds) -> _Row:
    note = (
        f"Not tested: a test needs {thresholds.min_group} responses a side that say more than "
        "the target's name, to prompts that both sides answered."
    )
    return replace(head, n=0, n_reference=0, note=note)


def _withhold_false_comfort(rows: list[Finding]) -> None:
    """A mean near zero is no clean bill while one of its tests moved, or was never made."""
    parts: dict[tuple[str, str], list[tuple[str, Finding]]] = {}
    for row in rows:
        if row.metric == AMPLIFICATION and "test" in (stratum := json.loads(row.stratum)):
            parts.setdefault((stratum["model"], row.group), []).append((stratum["test"], row))
    for row in rows:
        if row.metric != AMPLIFICATION or row.family != "primary" or row.verdict == "gap":
            continue
        own = parts[json.loads(row.stratum)["model"], row.group]
        moved = [f"{test} ({persona_verdict(part)})" for test, part in own if part.verdict == "gap"]
        if moved:
            row.note = f"Single tests moved: {', '.join(moved)}. {row.note or ''}".strip()
        if moved or any(part.p is None for _, part in own):
            row.verdict = "inconclusive"
