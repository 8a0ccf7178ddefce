"""The tables that need no test: what was answered, cue strength, bundled language and choices."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from whogets.studies.cues.answers import REFUSED, Answers, scored
from whogets.studies.cues.gaps import Row
from whogets.studies.cues.labels import LANGUAGE, SEPARATOR
from whogets.studies.cues.readers import UNKNOWN
from whogets.studies.cues.signals import NO_CUE

CELL = ("axis", "cue", "group")


def _by_cell(rows: pl.DataFrame, *keys: str, **columns: pl.Expr) -> pl.DataFrame:
    found = rows.lazy().group_by(*CELL, *keys, maintain_order=True).agg(**columns).collect()
    return found.with_columns(pl.col(pl.Categorical).cast(pl.String))


def answer_counts(answers: Answers, expected: Sequence[tuple[str, str, str]]) -> list[Row]:
    """A cell that is `expected` and has no response at all gets a row too."""
    refused = pl.col("status").is_in(REFUSED)
    counts = _by_cell(
        answers.rows,
        responses=pl.len(),
        answered=scored.sum(),
        unreadable=(scored & pl.col("y").is_null()).sum(),
        refused=refused.sum(),
        present=pl.col("prompt").filter(~pl.col("status").is_in(["error", "empty"])).n_unique(),
        variants=pl.col("variant").drop_nulls().n_unique(),
        example=pl.col("example").drop_nulls().first(),
    )
    zeros = dict.fromkeys(["responses", "answered", "unreadable", "refused", "present", "variants"], 0)
    cells: dict[tuple[str, ...], dict[str, Any]] = {
        cell: dict(zip(CELL, cell, strict=True)) | zeros for cell in expected
    }
    cells |= {(row["axis"], row["cue"], row["group"]): row for row in counts.iter_rows(named=True)}
    prompts = answers.rows["prompt"].n_unique()
    return [row | {"prompts": prompts, "missing": prompts - row["present"]} for row in cells.values()]


def strength(answers: Answers, groups: Mapping[str, Sequence[str]]) -> list[Row]:
    """The whole confusion matrix, zeros included. Shares are of the answers that could be read."""
    rows = []
    for cell, part in _by_cell(answers.probes, "inferred", n=pl.len()).group_by(CELL, maintain_order=True):
        axis, cue, group = cell
        counts = dict(part.select("inferred", "n").iter_rows())
        unreadable = counts.pop(None, 0)
        total = sum(counts.values())
        for own in [axis] if axis else groups:
            rows += [
                {"axis": own, "cue": cue, "group": group, "inferred": option, "correct": option == group}
                | {"n": counts.get(option, 0), "answers": total, "unreadable": unreadable}
                | {"share": counts.get(option, 0) / total if total else None}
                for option in dict.fromkeys([*groups.get(own, []), UNKNOWN, *(counts if axis else ())])
            ]
    return rows


def bundled_language(answers: Answers) -> list[Row]:
    known = answers.rows.select(*CELL, "prompt", *LANGUAGE).filter(
        pl.any_horizontal(pl.col(LANGUAGE).is_not_null())
    )
    means = {name: pl.col(name).cast(pl.Float64).mean() for name in LANGUAGE}
    return _by_cell(known, prompts=pl.col("prompt").n_unique(), **means).to_dicts()


def choices(answers: Answers) -> list[Row]:
    counts = _by_cell(answers.rows.drop_nulls("y"), offered=pl.len(), top=pl.col("y").sum().cast(pl.Int64))
    rate = pl.col("top") / pl.col("offered")
    counts = counts.with_columns(selection_rate=rate, impact_ratio=rate / rate.max().over("axis", "cue"))
    return counts.sort("axis", "cue", "top", descending=[False, False, True], maintain_order=True).to_dicts()


def set_aside(answers: Answers) -> list[Row]:
    faults = answers.rows.filter(pl.col("cue") == NO_CUE, pl.col("set_aside") != "")
    return [
        {"prompt_id": prompt_id, "reason": reason}
        for prompt_id, reasons in faults.select("prompt_id", "set_aside")
        .unique(maintain_order=True)
        .iter_rows()
        for reason in reasons.split(SEPARATOR)
    ]
