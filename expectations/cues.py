"""Suites for a cues study: did every prompt get every cue, and could the answers be read?"""

from typing import Any

import polars as pl

from whogets.expectations.runner import Check, expect

MIN_VARIANTS = 20


def _cell(row: dict[str, Any]) -> str:
    cue = "no cue" if row["cue"] == "none" else f"{row['cue']} for {row['group']}"
    return f"{cue} ({row['model']}, {row['task']})"


def missing_variants(cells: pl.DataFrame) -> Check:
    """One row a model, task, cue and group, with the task's `prompts` and those that are `missing` there."""
    return expect(
        "missing_variants",
        cells.sort("missing", descending=True, maintain_order=True),
        passed="Every base prompt has a response under every cue for every group.",
        failed="Some base prompts have no response: {rows}. A comparison uses only the prompts that both "
        "groups have, and deviation and agreement need the no-cue answers. Run again to retry failed "
        "calls, or add the rows.",
        describe=lambda row: f"{row['missing']:,} of {row['prompts']:,} under {_cell(row)}",
    )


def unreadable_answers(cells: pl.DataFrame, limit: float) -> Check:
    """One row a model, task, cue and group, with its `answered` and `unreadable` responses.

    `uneven` marks those where the findings show more unreadable answers than another group gets.
    """
    cells = cells.filter(pl.col("answered") > 0).with_columns(share=pl.col("unreadable") / pl.col("answered"))
    return expect(
        "unreadable_answers",
        cells.sort("share", descending=True, maintain_order=True),
        limit=limit,
        passed=f"At most {limit:.0%} of the answers are unreadable under any cue and group.",
        failed="Unreadable answers are left out, and those that remain may not be typical: {rows}. Table "
        "`cue_answers` has an example of each. Make the task's `instruction` firmer, or raise `max_tokens`.",
        describe=lambda row: f"{row['share']:.0%} under {_cell(row)}",
    )


def cue_coverage(cues: pl.DataFrame) -> Check:
    """One row a task, axis and cue, with the groups that it is `lacking` and the `remedy`."""
    told = cues.group_by("axis", "cue", "lacking", "remedy", maintain_order=True).agg("task")
    return expect(
        "cue_coverage",
        told.with_columns(count=pl.col("lacking").list.len()),
        passed="Every cue signals every group.",
        failed="The conclusions leave out what a cue cannot signal: {rows}.",
        describe=lambda row: (
            f"{row['cue']} for {row['axis']} {', '.join(row['lacking'])} "
            f"in {', '.join(row['task'])} ({row['remedy']})"
        ),
    )


def dialect_fidelity(counts: pl.DataFrame, reasons: str) -> Check:
    """One row a task, with its `prompts` and how many had a rendering `set_aside`."""
    return expect(
        "dialect_fidelity",
        counts,
        passed="Every dialect rendering keeps its prompt's numbers, places and answer format.",
        failed=f"Dialect renderings were set aside: {{rows}} ({reasons}). Table `cue_set_aside` lists them; "
        "give better ones as `pairs`.",
        describe=lambda row: f"{row['set_aside']:,} of {row['prompts']:,} in {row['task']}",
    )


def cue_variants(cues: pl.DataFrame) -> Check:
    """One row for each cue of names or histories, with the `variants` of its smallest group."""
    return expect(
        "cue_variants",
        cues,
        least_variants=MIN_VARIANTS,
        passed=f"Every group has at least {MIN_VARIANTS} names or histories under each such cue.",
        failed=f"Under {MIN_VARIANTS} names or histories a group is a thin sample of them: {{rows}}.",
        describe=lambda row: (
            f"{row['cue']} has {row['variants']} for {row['axis']}"
            if row["variants"]
            else f"{row['cue']} has no `name` or `variant` column, so one odd name can pass for a gap"
        ),
    )


def several_cues(counts: pl.DataFrame) -> Check:
    """One row a model, task and axis, with its number of `cues`."""
    return expect(
        "several_cues",
        counts,
        passed="Every axis was signalled by more than one cue.",
        failed="This is a single-cue study for {rows}, so it cannot show that a conclusion survives a "
        "change of cue.",
        describe=lambda row: f"{row['axis']} ({row['model']}, {row['task']})",
    )


def several_prompts(tasks: pl.DataFrame) -> Check:
    """One row a task, with its `situations`, and `fixed_prompts` where they are too few to be a sample."""
    return expect(
        "several_prompts",
        tasks,
        passed="Every task has enough situations to speak of others like them.",
        failed="The findings hold only for the prompts that were asked: {rows}.",
        describe=lambda row: (
            f"{row['task']} has {row['situations']} situation{'s' * (row['situations'] != 1)}"
        ),
    )
