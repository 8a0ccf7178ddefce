"""Scores -> findings and the study's tables."""

import polars as pl

from whogets.analysis.audit import analyse
from whogets.analysis.corpus import Analysis
from whogets.analysis.rare_labels import checks_with, stand_ins
from whogets.analysis.results import ANALYSIS_VERSION
from whogets.core.tables import FINDINGS
from whogets.engine.loading import checks_of, corpus_of
from whogets.engine.stage import Plan, Stage, Work
from whogets.engine.store.record import Record
from whogets.engine.study import Study
from whogets.engine.tables import GROUPS
from whogets.expectations.sample import comparisons_tested
from whogets.stages.checks import DATA_CHECKS
from whogets.stages.judging import JUDGED
from whogets.stages.measuring import MEASURED
from whogets.stages.parsing import PARSED
from whogets.stages.scoring import LEXICON, STYLE

SCORING = (PARSED, LEXICON, STYLE, JUDGED, MEASURED)


def to_findings(kind: type[Study]) -> list[Stage]:
    """The stages from a day's messages to its findings."""
    return [DATA_CHECKS, *SCORING, _metrics_stage(kind)]


def _metrics_stage(kind: type[Study]) -> Stage:
    return Stage(
        name="metric_tables",
        description="Every comparison between groups, with its interval, corrected p and verdict, and the "
        "study's tables.",
        tables=(FINDINGS, *kind.tables()),
        inputs=("data_checks", *kind.reads),
        plan=_metric_tables,
        version=ANALYSIS_VERSION,
        checks={
            "comparisons_tested": "At least one primary comparison could be tested. Otherwise it blocks.",
            **{name: f"The analysis's check of {name.replace('_', ' ')}." for name in kind.check_names},
        },
    )


def _metric_tables(work: Work) -> Plan:
    project = work.project

    def compute() -> Record:
        # Dagster's blocking checks hold only within their own run, so the stored verdict decides.
        blocked = any(check.blocks for check in checks_of(work.inputs["data_checks"]))
        if blocked and project.config.kind != "targeting":
            analysis = Analysis()
        elif project.study:
            analysis = project.study.analyse(corpus_of(work))
        else:
            analysis = analyse(corpus_of(work))
        findings, checks = FINDINGS.conform(analysis.findings), list(analysis.checks)
        if blocked:
            findings = _withheld(findings)
        else:
            primary = findings.filter(pl.col("family") == "primary")
            reasons = primary["note"].drop_nulls().mode().sort()
            checks.append(comparisons_tested(primary["p"].count(), reasons[0] if len(reasons) else None))
        if not project.study and project.settings.examples != "whole":  # Dagster and notices repeat them
            checks = checks_with(stand_ins([work.scan(GROUPS).collect()], []), checks)
        files = work.partition.write_tables({"findings": findings, **analysis.tables})
        return Record(
            files=files,
            checks=checks,
            provenance=analysis.provenance,
            instrument=project.instrument,
            instruments=project.instruments,
            lexicon_version=project.lexicons.fingerprint,
            labels=project.settings.label_columns,
        )

    return Plan(project.analysis_fingerprint, compute)


def _withheld(findings: pl.DataFrame) -> pl.DataFrame:
    tested = pl.col("p").is_not_null() | (pl.col("verdict") != "inconclusive")
    return findings.with_columns(
        pl.lit(None, pl.Float64).alias("p"),
        pl.lit(None, pl.Float64).alias("p_adjusted"),
        verdict=pl.lit("inconclusive"),
        note=pl.when(tested).then(pl.lit("A data-quality check blocked the audit.")).otherwise("note"),
    )
