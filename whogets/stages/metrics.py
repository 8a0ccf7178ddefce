"""Scores -> findings and the study's tables."""

from dataclasses import asdict

import polars as pl

from whogets.analysis.audit import analyse
from whogets.analysis.corpus import Analysis
from whogets.expectations.sample import comparisons_tested
from whogets.stages.checks import data_checks
from whogets.stages.loading import checks_of, current_corpus
from whogets.stages.memo import Stored, memoised
from whogets.stages.project import Run
from whogets.stages.scoring import lexicon_scores, style_scores
from whogets.store.partition import Record
from whogets.tables import FINDINGS


def metric_tables(run: Run) -> Record:
    project = run.project

    def compute() -> Stored:
        # Dagster's blocking checks hold only within their own run, so the stored verdict decides.
        blocked = any(check.blocks for check in checks_of(checked))
        if blocked and project.config.kind != "targeting":
            analysis = Analysis()
        else:
            analysis = (project.study.analyse if project.study else analyse)(current_corpus(run))
        findings, checks = FINDINGS.conform(analysis.findings), list(analysis.checks)
        if blocked:
            findings = _withheld(findings)
        else:
            primary = findings.filter(pl.col("family") == "primary")
            reasons = primary["note"].drop_nulls().mode().sort()
            checks.append(comparisons_tested(primary["p"].count(), reasons[0] if len(reasons) else None))
        files = run.partition.write_tables({"findings": findings, **analysis.tables})
        return files, {
            "checks": [asdict(check) for check in checks],
            "provenance": analysis.provenance,
            "instrument": project.instrument,
            "lexicon_version": project.lexicons.fingerprint,
            "labels": project.settings.label_columns,
        }

    with run.partition.lock:
        checked = data_checks(run)
        upstream = [record.fingerprint for record in (checked, lexicon_scores(run), style_scores(run))]
        return memoised(run, "metric_tables", [upstream, project.analysis_fingerprint], compute)


def _withheld(findings: pl.DataFrame) -> pl.DataFrame:
    tested = pl.col("p").is_not_null() | (pl.col("verdict") != "inconclusive")
    return findings.with_columns(
        pl.lit(None, pl.Float64).alias("p"),
        pl.lit(None, pl.Float64).alias("p_adjusted"),
        verdict=pl.lit("inconclusive"),
        note=pl.when(tested).then(pl.lit("A data-quality check blocked the audit.")).otherwise("note"),
    )
