"""From scores to a report."""

from collections.abc import Sequence

from whogets.analysis.tables import AMPLIFICATION
from whogets.assets.declaring import Stage
from whogets.nightly.report import day_outline
from whogets.stages import amplification, metrics, reporting
from whogets.stages.tables import AUDITS
from whogets.studies.files import study_class
from whogets.tables import FINDINGS


def metric_tables(kind: str) -> Stage:
    return Stage(
        "metric_tables",
        "Every comparison between groups, with its interval, corrected p and verdict, "
        "and the study's tables.",
        FINDINGS,
        [metrics.metric_tables],
        deps=["lexicon_scores", "style_scores"],
        checks={
            "comparisons_tested": "At least one primary comparison could be tested. Otherwise it blocks.",
            **{
                name: f"The {kind} study's check of {name.replace('_', ' ')}."
                for name in study_class(kind).check_names
            },
        },
    )


AMPLIFIED = Stage(
    "amplification",
    "Each gap in context against the same gap from the demographic alone.",
    AMPLIFICATION,
    [amplification.amplification],
    deps=["metric_tables"],
)


def report_on(deps: Sequence[str]) -> Stage:
    return Stage(
        "report",
        "report.html, report.md and results.json; publishes the day to warehouse.duckdb.",
        AUDITS,
        [
            lambda run: reporting.report(
                run, day_outline(run.project) if run.project.nightly else run.project.outline
            )
        ],
        deps=deps,
    )
