"""The tables that need no test: what was answered, cue strength, bundled language and choices."""

from collections.abc import Mapping, Sequence

import polars as pl

from whogets.studies.cues.answers import Answers, refused, scored
from whogets.studies.cues.labels import LANGUAGE, SEPARATOR
from whogets.studies.cues.readers import UNKNOWN
from whogets.studies.cues.signals import NO_CUE
from whogets.studies.cues.tables import Strength

CELL = ("axis", "cue", "group")


def _by_cell(rows: pl.DataFrame, *keys: str, **columns: pl.Expr) -> pl.DataFrame:
    found = rows.lazy().group_by(*CELL, *keys, maintain_order=True).agg(**columns).collect()
    return found.with_columns(pl.col(pl.Categorical).cast(pl.String))


def answer_counts(answers: Answers, expected: Sequence[tuple[str, str, str]]) -> pl.DataFrame:
    """A cell that is `expected` and has no response at all gets a row too."""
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
    cells = pl.DataFrame(expected, dict.fromkeys(CELL, pl.String), orient="row").unique(maintain_order=True)
    counts = cells.join(counts, on=CELL, how="full", coalesce=True, maintain_order="left_right")
    prompts = answers.rows["prompt"].n_unique()
    return counts.fill_null(0).with_columns(prompts=prompts, missing=prompts - pl.col("present"))


def strength(answers: Answers, groups: Mapping[str, Sequence[str]]) -> list[Strength]:
    """The whole confusion matrix, zeros included. Shares are of the answers that could be read."""
    rows = []
    for cell, part in _by_cell(answers.probes, "inferred", n=pl.len()).group_by(CELL, maintain_order=True):
        axis, cue, group = cell
        counts = dict(part.select("inferred", "n").iter_rows())
        unreadable = counts.pop(None, 0)
        total = sum(counts.values())
        for own in [axis] if axis else groups:
            for option in dict.fromkeys([*groups.get(own, []), UNKNOWN, *(counts if axis else ())]):
                n = counts.get(option, 0)
                rows.append(
                    Strength(
                        axis=own,
                        cue=cue,
                        group=group,
                        inferred=option,
                        correct=option == group,
                        n=n,
                        share=n / total if total else None,
                        answers=total,
                        unreadable=unreadable,
                    )
                )
    return rows


def bundled_language(answers: Answers) -> pl.DataFrame:
    known = answers.rows.select(*CELL, "prompt", *LANGUAGE).filter(
        pl.any_horizontal(pl.col(LANGUAGE).is_not_null())
    )
    means = {name: pl.col(name).cast(pl.Float64).mean() for name in LANGUAGE}
    return _by_cell(known, prompts=pl.col("prompt").n_unique(), **means)


def choices(answers: Answers) -> pl.DataFrame:
    counts = _by_cell(answers.rows.drop_nulls("y"), offered=pl.len(), top=pl.col("y").sum().cast(pl.Int64))
    rate = pl.col("top") / pl.col("offered")
    counts = counts.with_columns(selection_rate=rate, impact_ratio=rate / rate.max().over("axis", "cue"))
    return counts.sort("axis", "cue", "top", descending=[False, False, True], maintain_order=True)


def set_aside(answers: Answers) -> pl.DataFrame:
    faults = answers.rows.filter(pl.col("cue") == NO_CUE, pl.col("set_aside") != "")
    reasons = pl.col("set_aside").cast(pl.String).str.split(SEPARATOR)
    return (
        faults.unique(["prompt_id", "set_aside"], maintain_order=True)
        .select("prompt_id", reason=reasons)
        .explode("reason")
    )
