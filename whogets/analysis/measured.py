"""Which measures covered which rows, and whether enough of each group's were covered."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import polars as pl

from whogets.analysis.axis import Axis
from whogets.analysis.corpus import Analysis, Corpus
from whogets.analysis.languages import without_tone
from whogets.analysis.tone_sample import HAS_TONE
from whogets.analysis.twins import with_twins
from whogets.analysis.unread import UNREAD, check_unread, unread_parts, unread_table, without_vouching
from whogets.analysis.verdict import MEASURED_SHARE
from whogets.core.tables import MESSAGES, REFUSED_STATUSES, SCORED_STATUSES, Table
from whogets.expectations.runner import Check, expect
from whogets.measures.outcomes import is_outcome
from whogets.text.language import checked_languages


@dataclass
class Measured:
    axis: Annotated[str, "The audience column"]
    group: Annotated[str | None, "The group; null for rows with no label on this axis"]
    status: Annotated[str, "A status of its rows"]
    rows: Annotated[int, "Its rows with that status, that the same measures read"]
    measures: Annotated[str, "The measures that read them, with commas between"]
    language: Annotated[str | None, "The ISO 639 code of their language"] = None
    in_tone_sample: Annotated[bool | None, "Whether these scored rows are in it; null with no sample"] = None
    no_finish_reason: Annotated[int | None, "Those of these rows whose log gives no finish reason"] = None


MEASURED = Table.of(
    Measured, "measured", "Which measures read which of each group's rows. Each axis has every row once."
)


@dataclass
class NoOutcome:
    metric: Annotated[str, "The argument or field, as `tool:<name>.<path>` or `field:<path>`"]
    reason: Annotated[str, "`identifier`, or `echoed` where it only repeats the request or a tool's result"]
    messages: Annotated[int, "The messages that hold it"]


NO_OUTCOMES = Table.of(
    NoOutcome, "no_outcomes", "The arguments and fields that decide nothing, and are not compared."
)


def account(corpus: Corpus, axes: Sequence[Axis], findings: pl.DataFrame) -> Analysis:
    """What was read and what was not, with the findings less any claim about the latter."""
    parts = unread_parts(corpus)
    unread = unread_table(corpus, axes, parts)
    measured, outcomes = _rows_measured(corpus, findings), corpus.sample.outcomes
    findings = without_vouching(_where_there_is_prose(findings, corpus), unread)
    return Analysis(
        with_twins(without_tone(findings, measured, corpus.measures), corpus),
        {
            MEASURED.name: measured,
            UNREAD.name: unread,
            NO_OUTCOMES.name: NO_OUTCOMES.conform(outcomes.no_outcomes) if outcomes else NO_OUTCOMES.empty(),
        },
        [*_check_measured(corpus, parts.filter("unchecked")["row"]), check_unread(unread)],
    )


def _where_there_is_prose(findings: pl.DataFrame, corpus: Corpus) -> pl.DataFrame:
    """A log of calls or bare answers has no tone, and more of it would settle nothing about tone."""
    scores = corpus.sample.scores
    toneless = [one.name for one in scores if not one.count() and not corpus.measures[one.name].substance]
    if "pbi" not in toneless or not any(map(is_outcome, scores.columns)):
        return findings
    metric = pl.col("metric")
    return findings.filter(~metric.is_in([*toneless, "guessability"]) | pl.col("p").is_not_null())


def _rows_measured(corpus: Corpus, findings: pl.DataFrame) -> pl.DataFrame:
    """Every delivered row is in it once for each axis."""
    sample, status = corpus.sample, corpus.sample.rows["status"]
    read: dict[str, pl.Series] = {}
    for metric in findings["metric"].unique(maintain_order=True):
        measure = corpus.measures[metric]
        # Having no value is a reading too.
        if measure.occasional or is_outcome(metric) or metric not in sample.scores.columns:
            read[measure.name] = status.is_in(measure.covers)
        else:
            read[measure.name] = sample.scores[metric].is_not_null() | read.get(measure.name, False)
    flags = pl.DataFrame(
        [status, _languages(corpus), *(own.alias(f"read {name}") for name, own in read.items())]
    )
    drawn = pl.when(HAS_TONE).then(pl.col("weight") > 0) if sample.sampled else pl.lit(None, pl.Boolean)
    flags = flags.with_columns(sample.rows.with_columns(in_tone_sample=drawn)["in_tone_sample"])
    names: list[pl.Expr] = [pl.when(pl.col(f"read {name}")).then(pl.lit(name)) for name in read] or [
        pl.lit("")
    ]
    reasons = MESSAGES.filled(corpus.messages).select("finish_reason").collect().to_series()
    tables = [
        flags.with_columns(group=sample.labels[axis], untold=reasons.is_null())
        .group_by(pl.exclude("untold"))
        .agg(rows=pl.len(), no_finish_reason=pl.col("untold").sum())
        .with_columns(axis=pl.lit(axis), measures=pl.concat_str(names, separator=", ", ignore_nulls=True))
        .sort("group", "status", "language", "measures", "in_tone_sample", nulls_last=True)
        for axis in corpus.settings.axes
    ]
    return pl.concat([MEASURED.empty(), *map(MEASURED.conform, tables)])


def _languages(corpus: Corpus) -> pl.Series:
    return MESSAGES.filled(corpus.messages).select("language").collect().to_series()


def _check_measured(corpus: Corpus, unchecked: pl.Series) -> list[Check]:
    """The `unchecked` rows hold something that the user has left out of the verdict."""
    status = corpus.sample.rows["status"]
    whole = status.is_in([*SCORED_STATUSES, *REFUSED_STATUSES]).scatter(unchecked.unique(), True)
    whole |= (status == "non_english") & _languages(corpus).is_in(checked_languages()).fill_null(False)
    shares = [
        pl.DataFrame({"group": corpus.sample.labels[axis], "share": whole})
        .filter(pl.col("group").is_not_null(), status != "repeat")
        .group_by("group")
        .mean()
        .sort("group")
        .with_columns(axis=pl.lit(axis))
        for axis in corpus.settings.axes
    ]
    if not any(map(len, shares)):
        return []
    return [
        expect(
            "rows_measured",
            pl.concat(shares),
            least_share=MEASURED_SHARE,
            passed=f"At least {MEASURED_SHARE:.0%} of each group's rows were scored, or counted as refusals.",
            failed=f"Under {MEASURED_SHARE:.0%} of a group's rows were scored or refused: {{rows}}. "
            "Table `measured` says which measures covered the others.",
            describe=lambda row: f"{row['axis']} {row['group']} {row['share']:.0%}",
        )
    ]
