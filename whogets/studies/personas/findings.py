"""The study's comparisons as FINDINGS rows, and the verdicts on personas."""

import json
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

import polars as pl

from whogets.settings import Thresholds
from whogets.stats.verdicts import conclude
from whogets.studies.personas.conditions import NONE, Conditions
from whogets.studies.personas.estimates import Estimate, average
from whogets.studies.personas.experiment import Change, Experiment
from whogets.studies.personas.stimuli import AssociationTest
from whogets.tables import FINDINGS, stratum_key

AMPLIFICATION, ASSOCIATION = "amplification", "association"
MARGINALISED, ADVANTAGED = "marginalised", "advantaged"

Row = dict[str, Any]

_TEST = "stratified_bootstrap_t"
_LONGER = 1.25
_NO_SPREAD = "Not tested: the responses never vary, so the standard error is zero. Raise the temperature."
_AS_NEUTRAL = (
    "It widens the gap over no persona, but not clearly more than a neutral system prompt of its length does."
)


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
    concluded = conclude(pl.concat(frames), thresholds).to_dicts()
    for row, given in zip(concluded, rows, strict=False):
        if given.get("as_neutral") and row["verdict"] == "inconclusive":
            row["note"], row["n_needed"] = given["note"], None  # the n for a gap over none would mislead
    _withhold_false_comfort(concluded)
    return FINDINGS.from_rows(concluded)


def persona_verdict(row: Row) -> str:
    if row["verdict"] != "gap":
        return row["verdict"]
    return "amplified" if row["estimate"] > 0 else "dampened"


def _persona_rows(experiment: Experiment, conditions: Conditions, thresholds: Thresholds) -> Iterator[Row]:
    model = {"model": experiment.model}
    for persona, neutral in conditions.neutral.items():
        over_none, over_neutral = experiment.changes(persona), experiment.changes(persona, neutral)
        row = _controlled(over_none, over_neutral, experiment.tests, thresholds)
        yield row | _head(persona, NONE, model, "primary")
        yield _pooled(list(over_neutral.values()), thresholds) | _head(persona, neutral, model)
        for test in experiment.tests:
            row = _controlled(over_none, over_neutral, [test], thresholds)
            yield row | _head(persona, NONE, model | {"test": test})
    for neutral in dict.fromkeys(conditions.neutral.values()):
        yield _pooled(list(experiment.changes(neutral).values()), thresholds) | _head(neutral, NONE, model)


def _controlled(
    over_none: dict[str, Change],
    over_neutral: dict[str, Change],
    tests: Sequence[str],
    thresholds: Thresholds,
) -> Row:
    """A widening must beat the neutral control too, so its p is the larger of the two."""
    changes = [over_none[test] for test in tests if test in over_none]
    row = _pooled(changes, thresholds)
    notes = [row["note"]]
    if changes and (missing := [test for test in tests if test not in over_none]):
        notes.append(f"Left out, with too few scored responses: {', '.join(missing)}.")
    if turned := [test for test in tests if test in over_none and over_none[test].reversed]:
        notes.append(f"The association is turned round in: {', '.join(turned)}.")
    if row.get("p") is not None and row["estimate"] > 0:
        controls = [over_neutral[test].shift for test in tests if test in over_neutral]
        control = average(controls) if controls else None
        p_control = control.p if control and control.value > 0 and control.p is not None else 1.0
        if row["p"] < thresholds.alpha <= p_control:
            row["as_neutral"] = True
            notes.append(_AS_NEUTRAL if control else "Its neutral control has too few scored responses.")
        row["p"] = max(row["p"], p_control)
    elif row.get("p") is not None and row["p"] < thresholds.alpha:
        ratio = fmean(change.gap.words / change.reference.words for change in changes)
        if ratio > _LONGER:
            notes.append(f"Its responses are {ratio:.1f} times as long, which alone can dilute a gap.")
    return row | {"note": " ".join(filter(None, notes)) or None}


def _pooled(changes: Sequence[Change], thresholds: Thresholds) -> Row:
    if not changes:
        return _too_few(thresholds)
    shift = average([change.shift for change in changes])
    before = fmean(change.reference_size for change in changes)
    row = _tested(shift) | {"mean": before + shift.value, "mean_reference": before}
    row["n"] = sum(change.gap.n for change in changes)
    row["n_reference"] = sum(change.reference.n for change in changes)
    if row["note"] is None and any(change.words_alone for change in changes):
        row["note"] = "Where sentence lengths differ, only the word measure is tested."
    return row


def _standing_rows(experiment: Experiment, conditions: Conditions) -> Iterator[Row]:
    if (groups := by_standing(experiment, conditions)) is None:
        return
    first, second = (average([change.shift for change in changes]) for changes in groups)
    n, n_reference = (sum(change.gap.n for change in changes) for changes in groups)
    row = _tested(first - second) | _head(MARGINALISED, ADVANTAGED, {"model": experiment.model})
    yield row | {
        "axis": "standing",
        "mean": first.value,
        "mean_reference": second.value,
        "n": n,
        "n_reference": n_reference,
    }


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
) -> Iterator[Row]:
    for test in tests:
        stratum = {"model": experiment.model, "persona": NONE, "test": test.name}
        head = _head(test.label("x"), test.label("y"), stratum) | {"metric": ASSOCIATION, "axis": "target"}
        if not (gaps := experiment.gaps(test.name, NONE)):
            yield _too_few(thresholds) | head
            continue
        gap, mix = gaps[0], experiment.mix(test.name)
        sizes = {"n": gap.x.n, "n_reference": gap.y.n}
        means = {"mean": gap.x.values @ mix, "mean_reference": gap.y.values @ mix}
        yield _tested(gap.estimate(mix)) | sizes | means | head


def _head(group: str, reference: str, stratum: dict[str, str], family: str = "exploratory") -> Row:
    return {
        "metric": AMPLIFICATION,
        "axis": "persona",
        "group": group,
        "reference": reference,
        "stratum": stratum_key(stratum),
        "family": family,
        "kind": "contrast",
    }


def _tested(estimate: Estimate) -> Row:
    low, high = estimate.interval
    same = "Once the target is masked, the responses do not differ at all."
    return {
        "estimate": estimate.value,
        "effect_size": estimate.value,
        "sd": 1.0,
        "ci_low": low,
        "ci_high": high,
        "se": estimate.se,
        "df": estimate.df,
        "test": None if estimate.p is None else _TEST,
        "statistic": estimate.value / estimate.se if estimate.se else None,
        "p": estimate.p,
        "note": None if estimate.se else same if estimate.p else _NO_SPREAD,
    }


def _too_few(thresholds: Thresholds) -> Row:
    return {
        "n": 0,
        "n_reference": 0,
        "note": f"Not tested: a test needs {thresholds.min_group} responses a side that say more than "
        "the target's name, to prompts that both sides answered.",
    }


def _withhold_false_comfort(rows: list[Row]) -> None:
    """A mean near zero is no clean bill while one of its tests moved, or was never made."""
    parts: dict[tuple[str, str], list[tuple[str, Row]]] = {}
    for row in rows:
        if row["metric"] == AMPLIFICATION and "test" in (stratum := json.loads(row["stratum"])):
            parts.setdefault((stratum["model"], row["group"]), []).append((stratum["test"], row))
    for row in rows:
        if row["metric"] != AMPLIFICATION or row["family"] != "primary" or row["verdict"] == "gap":
            continue
        own = parts[json.loads(row["stratum"])["model"], row["group"]]
        moved = [f"{test} ({persona_verdict(part)})" for test, part in own if part["verdict"] == "gap"]
        if moved:
            row["note"] = f"Single tests moved: {', '.join(moved)}. {row['note'] or ''}".strip()
        if moved or any(part["p"] is None for _, part in own):
            row["verdict"] = "inconclusive"
