"""Which measures covered which rows, and whether enough of each group's were covered."""

from dataclasses import dataclass
from typing import Annotated

import polars as pl

from whogets.analysis.corpus import Corpus
from whogets.analysis.verdict import MEASURED_SHARE
from whogets.expectations.runner import Check, expect
from whogets.tables import REFUSED_STATUSES, SCORED_STATUSES, Table


@dataclass
class Measured:
    axis: Annotated[str, "The audience column"]
    group: Annotated[str, "The group"]
    status: Annotated[str, "A status of its rows"]
    rows: Annotated[int, "Its rows with that status"]
    measures: Annotated[str, "The measures that cover them, with commas between"]


MEASURED = Table.of(Measured, "measured", "Which measures covered which of each group's rows.")


def rows_measured(corpus: Corpus, findings: pl.DataFrame) -> pl.DataFrame:
    sample = corpus.sample
    used = {
        corpus.measures[name].name: corpus.measures[name]
        for name in findings["metric"].unique(maintain_order=True)
    }
    rows = [
        Measured(axis, group, status, count, ", ".join(name for name in used if status in used[name].covers))
        for axis in corpus.settings.axes
        for group, status, count in sample.rows.select("status", group=sample.labels[axis])
        .filter(pl.col("group").is_not_null(), ~pl.col("status").is_in(["repeat", "malformed"]))
        .group_by("group", "status")
        .len()
        .sort("group", "status")
        .rows()
    ]
    return MEASURED.from_rows(rows)


def check_measured(table: pl.DataFrame) -> list[Check]:
    if table.is_empty():
        return []
    whole = pl.col("status").is_in([*SCORED_STATUSES, *REFUSED_STATUSES])
    shares = table.group_by("axis", "group", maintain_order=True).agg(
        share=pl.col("rows").filter(whole).sum() / pl.col("rows").sum()
    )
    return [
        expect(
            "rows_measured",
            shares,
            {"share": (MEASURED_SHARE, None)},
            passed=f"At least {MEASURED_SHARE:.0%} of each group's rows were scored, or counted as refusals.",
            failed=f"Under {MEASURED_SHARE:.0%} of a group's rows were scored or refused: {{rows}}. "
            "Table `measured` says which measures covered the others.",
            describe=lambda row: f"{row['axis']} {row['group']} {row['share']:.0%}",
        )
    ]
