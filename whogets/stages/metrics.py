"""Scores -> findings and the study's tables."""

from dataclasses import replace

import polars as pl

from whogets.analysis.audit import analyse
from whogets.analysis.corpus import Analysis
from whogets.analysis.rare_labels import checks_with, stand_ins
from whogets.analysis.results import ANALYSIS_VERSION
from whogets.analysis.within_languages import NONE_SHARED
from whogets.core.tables import FINDINGS
from whogets.engine.config import OF_FINDINGS
from whogets.engine.loading import corpus_of, found_design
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
from whogets.stages.tone_sample import SAMPLED
from whogets.stages.wording import WORDING

SCORING = (PARSED, LEXICON, STYLE, JUDGED, MEASURED)


def to_findings(kind: type[Study]) -> list[Stage]:
    """The stages from a day's messages to its findings."""
    of_an_audit = [SAMPLED, WORDING] if WORDING.name in kind.reads else []
    return [DATA_CHECKS, *SCORING, *of_an_audit, _metrics_stage(kind, of_an_audit)]


def _metrics_stage(kind: type[Study], further: list[Stage]) -> Stage:
    return Stage(
        name="metric_tables",
        tables=(FINDINGS, *kind.tables()),
        inputs=tuple(dict.fromkeys(["data_checks", *kind.reads, *(stage.name for stage in further)])),
        settings=OF_FINDINGS,
        plan=_metric_tables,
        version=ANALYSIS_VERSION,
    )


def _metric_tables(work: Work) -> Plan:
    project = work.project

    def compute() -> Record:
        # Dagster's blocking checks hold only within their own run, so the stored verdict decides.
        blocked = any(check.blocks for check in work.inputs["data_checks"].checks)
        stored = work.inputs.get(WORDING.name, Record())
        if blocked and project.config.kind != "targeting":
            analysis = Analysis()
        else:
            wording = Analysis(tables=work.partition.read_tables(stored), provenance=stored.provenance)
            corpus = replace(corpus_of(work), wording=wording if stored.files else None)
            analysis = project.study.analyse(corpus) if project.study else analyse(corpus)
            analysis.provenance |= found_design(project, corpus)
        findings, checks = FINDINGS.conform(analysis.findings), list(analysis.checks)
        if blocked:
            findings = _withheld(findings)
        else:
            primary = findings.filter(pl.col("family") == "primary")
            notes = primary["note"].drop_nulls()
            reasons = (
                [NONE_SHARED] if notes.str.contains(NONE_SHARED, literal=True).any() else notes.mode().sort()
            )
            checks.append(comparisons_tested(primary["p"].count(), reasons[0] if len(reasons) else None))
        if not project.study and project.settings.examples != "whole":  # Dagster and notices repeat them
            checks = checks_with(stand_ins([work.scan(GROUPS).collect()], []), checks)
        tables = {name: table for name, table in analysis.tables.items() if name not in stored.files}
        return Record(
            files=work.partition.write_tables({"findings": findings, **tables}),
            checks=checks,
            provenance=analysis.provenance,
            instrument=project.instrument,
            instruments=project.instruments,
            lexicon_version=project.lexicons.fingerprint,
            labels=project.settings.label_columns,
        )

    return Plan(project.instrument, compute)


def _withheld(findings: pl.DataFrame) -> pl.DataFrame:
    tested = pl.col("p").is_not_null() | (pl.col("verdict") != "inconclusive")
    return findings.with_columns(
        pl.lit(None, pl.Float64).alias("p"),
        pl.lit(None, pl.Float64).alias("p_adjusted"),
        verdict=pl.lit("inconclusive"),
        note=pl.when(tested).then(pl.lit("A data-quality check blocked the audit.")).otherwise("note"),
    )
