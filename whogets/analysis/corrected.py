"""Findings of a judge, classifier or function, corrected by people's labels; or marked as unchecked."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import ndtri

from whogets.analysis.agreement import AGREEMENT, CORRECTED, CORRECTIONS, Agreement, Correction
from whogets.analysis.axis import Axis
from whogets.analysis.corpus import Corpus
from whogets.analysis.labels import Label, one_for_each, places_of, read_labels
from whogets.core.tables import FINDINGS, Finding, typed
from whogets.expectations.runner import Check
from whogets.measures.catalogue import Measures
from whogets.own_measures import OwnMeasure
from whogets.settings import Thresholds
from whogets.stats.correction import benjamini_hochberg, simes
from whogets.stats.notes import join_notes
from whogets.stats.ppi import MIN_LABELS, Fit, Rectified, in_whole_steps, labels_needed, widened
from whogets.stats.verdicts import POWER, margin

CHECK_NAME = "labels"
UNCHECKED = "Unchecked: no labels show that the judge errs alike for both groups."
_TOO_FEW = f"Unchecked: a correction needs {MIN_LABELS} random labels in each group."
_WITHHELD = "Not tested: the labels cannot correct this comparison."


class Corrected(NamedTuple):
    findings: pl.DataFrame
    tables: dict[str, pl.DataFrame]
    checks: list[Check]


class _Row(NamedTuple):
    place: int  # among the findings
    finding: Finding
    uncorrected: float | None
    sides: tuple[list[Fit], list[Fit]]


def correct(corpus: Corpus, findings: pl.DataFrame, axes: Sequence[Axis]) -> Corrected:
    """Call it before p is adjusted. `axes` are those that made the findings, crossings too."""
    checked = [own for own in corpus.settings.measures if own.judge or own.labels]
    if not checked:
        return Corrected(findings, {}, [])
    findings = corpus.measures.describe(findings, corpus.sample.scores)
    agreement: list[Agreement] = []
    done: list[_Row] = []
    problems: list[str] = []
    for own in checked:
        labels = _People(corpus, own)
        problems += labels.problems
        for metric in labels.metrics:
            scores, given = _floats(corpus.sample.scores[metric]), labels.of(metric)
            findings, rows = correct_metric(
                findings, axes, metric, scores, given, corpus.measures, UNCHECKED if own.judge else None
            )
            done += rows
            main = (axis for axis in axes if axis.name in corpus.settings.axes)
            agreement += [row for axis in main for row in _agreement(axis, metric, scores, given)]
        problems += _shortfall(own, [row for row in agreement if row.metric in labels.metrics])
    tables = {
        AGREEMENT.name: AGREEMENT.from_rows(agreement),
        CORRECTIONS.name: CORRECTIONS.from_rows(_corrections(findings, done, corpus.settings.thresholds)),
    }
    passed = "People's labels correct every group's mean of " + ", ".join(own.name for own in checked) + "."
    return Corrected(
        findings, tables, [Check(CHECK_NAME, not problems, "warn", " ".join(problems) or passed)]
    )


def in_doubt(corpus: Corpus) -> pl.Expr:
    """Rows of the measures that may need correcting. A test that goes round `correct` must leave them out."""
    names = [own.name for own in corpus.settings.measures if own.judge or own.labels]
    return pl.col("metric").str.split(":").list.first().is_in(pl.Series(names, dtype=pl.String).implode())


def labelled_values(corpus: Corpus, metric: str) -> pl.Series:
    """What people gave for each row of the sample, in the place of the metric's own values."""
    own = next(own for own in corpus.settings.measures if own.name == metric.partition(":")[0])
    return pl.Series(metric, _People(corpus, own).of(metric), nan_to_null=True)


def correct_metric(
    findings: pl.DataFrame,
    axes: Sequence[Axis],
    metric: str,
    scores: np.ndarray,
    labels: np.ndarray,
    measures: Measures,
    unchecked: str | None = UNCHECKED,
) -> tuple[pl.DataFrame, list[_Row]]:
    """Once a metric has a corrected row, no uncorrected row of it keeps its test: that could be the bias."""
    own = pl.col("metric") == metric
    rows = (
        []
        if np.isnan(labels).all()
        else [row for axis in axes for row in _on_axis(findings, axis, measures, metric, scores, labels)]
    )
    if not rows:
        note = unchecked if np.isnan(labels).all() else _TOO_FEW
        tested = own & pl.col("estimate").is_not_null()
        return findings.with_columns(join_notes(pl.when(tested).then(pl.lit(note, pl.String)), "note")), []
    untested = ("p", "se", "df", "ci_low", "ci_high", "statistic", "test")
    withheld = own & pl.col("p").is_not_null()
    findings = findings.with_columns(
        pl.when(~withheld).then(pl.col(untested)),
        note=pl.when(withheld).then(pl.lit(_WITHHELD)).otherwise("note"),
    )
    changed = {row.place: row.finding for row in rows} | dict(_omnibus(findings, metric, rows))
    update = FINDINGS.from_rows(changed.values()).with_columns(_row=pl.Series(list(changed), dtype=pl.UInt32))
    update = update.select("_row", *(name for name in FINDINGS.schema if name in findings.columns))
    return findings.with_row_index("_row").update(update, on="_row", include_nulls=True).drop("_row"), rows


def _on_axis(
    findings: pl.DataFrame,
    axis: Axis,
    measures: Measures,
    metric: str,
    scores: np.ndarray,
    labels: np.ndarray,
) -> Iterator[_Row]:
    located = axis.locate(findings).filter(metric=metric)
    if located.is_empty():
        return
    rectified = Rectified.of(axis.layout, scores, labels)
    stand_ins = axis.sample.scores.with_columns(pl.Series(metric, rectified.values, nan_to_null=True))
    (tested,) = replace(axis, sample=replace(axis.sample, scores=stand_ins)).compare_metrics(
        measures, [metric]
    )
    keys = located.select("contrast", "place")
    again = typed(Finding, keys.join(axis.locate(tested), on=keys.columns, maintain_order="left"))
    places = located.select("row", "place", "contrast").iter_rows()
    for (place, stratum, contrast), before, new in zip(places, typed(Finding, located), again, strict=True):
        sides = rectified.sides(stratum, axis.contrasts[contrast])
        if sides is None or new.estimate is None or new.se is None:
            continue
        if test := widened(new.estimate, new.se, new.df or np.inf, sides):
            yield _Row(place, _finding(before, new, test._asdict(), sides), before.estimate, sides)


def _finding(
    before: Finding, new: Finding, test: dict[str, float], sides: tuple[list[Fit], list[Fit]]
) -> Finding:
    fits = [*sides[0], *sides[1]]
    sd = float(np.sqrt(np.average([fit.label_variance for fit in fits], weights=[fit.n for fit in fits])))
    labelled = sum(fit.labelled for fit in fits)
    # What the first test said of unmatched messages or few clusters still holds; its obstacles do not.
    earlier = before.note if before.p is not None and before.note else ""
    kept = ("metric", "axis", "group", "reference", "stratum", "kind", "family", "type", "unit", "margin")
    return replace(
        new,
        **{name: getattr(before, name) for name in kept},
        **test,  # type: ignore[arg-type]
        sd=sd,
        beyond_margin=None,
        effect_size=new.estimate / sd if sd and new.estimate is not None else None,
        test=CORRECTED,
        note=f"Corrected by {labelled:,} labels from people. {earlier}".strip(),
    )


def _omnibus(findings: pl.DataFrame, metric: str, rows: list[_Row]) -> Iterator[tuple[int, Finding]]:
    overall = findings.with_row_index("row").filter(metric=metric, kind="omnibus")
    for place, finding in zip(overall["row"], typed(Finding, overall), strict=True):
        same = (finding.axis, finding.stratum, "contrast")
        p = [
            row.finding.p for row in rows if (row.finding.axis, row.finding.stratum, row.finding.kind) == same
        ]
        if p:
            yield place, replace(finding, p=float(simes(np.array(p))), test="simes", mean=None, note=None)


def _corrections(findings: pl.DataFrame, rows: list[_Row], thresholds: Thresholds) -> Iterator[Correction]:
    margins = findings.select(margin(thresholds, pl.col("sd"))).to_series()
    for row in rows:
        found = row.finding
        assert found.estimate is not None and found.se is not None
        # The level that one more finding would need, given the others in its family.
        p = findings.filter(family=found.family)["p"].drop_nulls().to_numpy()
        level = thresholds.alpha * min(((benjamini_hochberg(p) < thresholds.alpha).sum() + 1) / len(p), 1)
        size = abs(found.estimate)
        for_gap = size / (ndtri(POWER) - ndtri(level / 2))
        for_equivalence = ((margins[row.place] or 0) - size) / (ndtri(0.95) + ndtri((1 + POWER) / 2))
        yield Correction(
            **{name: getattr(found, name) for name in ("metric", "axis", "group", "reference", "stratum")},
            uncorrected=row.uncorrected,
            estimate=found.estimate,
            labelled=sum(fit.labelled for side in row.sides for fit in side),
            labels_needed=labels_needed(found.se, max(for_gap, for_equivalence), row.sides),
        )


def _agreement(axis: Axis, metric: str, scores: np.ndarray, labels: np.ndarray) -> Iterator[Agreement]:
    layout, rectified = axis.layout, Rectified.of(axis.layout, scores, labels)
    known = labels[~np.isnan(labels)]
    in_steps = in_whole_steps(known)
    for (stratum, group), rows in rectified.rows.items():
        labelled = rows[~np.isnan(labels[rows])]
        ours, theirs, fit = scores[labelled], labels[labelled], rectified.fits[stratum, group]
        row = Agreement(
            metric=metric,
            axis=axis.name,
            group=layout.groups[group],
            stratum=layout.strata[stratum],
            n=len(rows),
            labelled=len(labelled),
            scored_mean=scores[rows].mean(),
            corrected_mean=fit and fit.mean,
        )
        if len(labelled):
            # Where two reviewers differ by a step, it agrees with half of them.
            row.agreement = float(np.mean((1 - abs(ours.round() - theirs)).clip(0))) if in_steps else None
            row.bias = float(np.mean(ours - theirs))
            row.correlation = float(np.corrcoef(ours, theirs)[0, 1]) if ours.std() and theirs.std() else None
        yield row


def _shortfall(own: OwnMeasure, groups: list[Agreement]) -> list[str]:
    short = [row for row in groups if row.corrected_mean is None]
    if not short:
        return []
    draw = f"Draw a sheet with `whogets label --measure {own.name}`."
    if not any(row.labelled for row in groups):
        return [f"{own.name} is unchecked: without people's labels, a gap may be its own bias. {draw}"]
    named = ", ".join(dict.fromkeys(f"{row.group} ({row.labelled})" for row in short[:8]))
    cause = (
        "its labelled messages are scored unlike the rest, so they are no random sample"
        if all(row.labelled >= MIN_LABELS for row in short)
        else f"a correction needs {MIN_LABELS} labels a group, drawn at random"
    )
    return [f"{own.name} is unchecked for {named}: {cause}. {draw}"]


class _People:
    """One measure's labels, aligned with the sample."""

    def __init__(self, corpus: Corpus, own: OwnMeasure) -> None:
        self.own, self.sample = own, corpus.sample
        scores = corpus.sample.scores
        self.metrics = [name for name in scores.columns if name.partition(":")[0] == own.name]
        self.problems: list[str] = []
        self.found: dict[int, list[Label]] = defaultdict(list)  # one from each reviewer
        labels = read_labels(own.label_files, own.name, [name.partition(":")[2] for name in self.metrics])
        if not labels or not self.metrics:
            return
        one_for_each(labels, [self._value(label, self.metrics[0]) for label in labels])
        measured = scores[self.metrics[0]].is_not_null().arg_true()
        messages = corpus.messages.select("message_id", "text_id").collect()[measured]
        places = places_of(labels, messages["message_id"], messages["text_id"])
        for place, one in zip(places, labels, strict=True):
            if place is not None:
                self.found[measured[place]].append(one)
        if not self.found:
            self.problems.append(
                f"None of the {len(labels):,} labels of {own.name} is for one of these messages."
            )

    def of(self, metric: str) -> np.ndarray:
        values = np.full(len(self.sample.scores), np.nan)
        for row, labels in self.found.items():
            values[row] = np.mean([self._value(label, metric) for label in labels])
        return values

    def _value(self, label: Label, metric: str) -> float:
        if category := metric.partition(":")[2]:
            return float(label.text.casefold() == category.casefold())
        return label.number(self.own.scale, self.own.type == "yes_no")


def _floats(values: pl.Series) -> np.ndarray:
    return values.cast(pl.Float64).to_numpy()
