"""Suites on the sample itself: is there enough of it, and did the groups get the same treatment from us?"""

import json
from typing import Any

import polars as pl

from whogets.expectations.runner import Check, expect

# Checks run every night, so they ask for more evidence than a finding does.
CHECK_ALPHA = 0.01
MOSTLY_BAD_ROWS = 0.5
# The share of a group, and the count, from which texts that are no prose, or copies of one text, are many.
MANY_NOT_PROSE, MANY_COPIES = (0.1, 5), (0.25, 10)


def _place(row: dict[str, Any]) -> str:
    values = [str(value) for value in json.loads(row["stratum"]).values() if value]
    return f" in {', '.join(values)}" if values else ""


def _size(row: dict[str, Any]) -> str:
    partly = f", and {row['partly']} that only measures needing no English cover" if row.get("partly") else ""
    return f"{row['axis']} {row['group']}{_place(row)} has {row['n']}{partly}"


def sample_size(groups: pl.DataFrame, minimum: int, small: int) -> Check:
    """`groups` has axis, group, stratum and n. It may count refused, no_answer and partly (measured) rows.

    Of the last, those in a `checked` language count as scored.
    """

    def known(column: str) -> pl.Expr:
        return pl.col(column) if column in groups.columns else pl.lit(0)

    groups = groups.with_columns(
        n=pl.col("n") + known("no_answer") + known("checked"), partly=known("partly") - known("checked")
    )
    measured = pl.col("n") + known("partly")
    answered = measured + known("refused")
    # A group that is always refused has nothing to score, yet its refusals can be compared.
    comparable = groups.group_by("axis", "stratum").agg(
        testable=((answered >= minimum).sum() >= 2) & (measured >= minimum).any(), groups=pl.len()
    )
    if comparable["testable"].any():
        return expect(
            "sample_size",
            groups,
            small_group=small,
            passed=f"Every group has at least {small} scored messages.",
            failed=f"Some groups have under {small} scored messages, so only large gaps can show, and under "
            f"{minimum} only a yes/no is tested: {{rows}}.",
            describe=_size,
        )
    if len(groups) and comparable["groups"].max() == 1:
        cause = f"there is only one group ({'; '.join(map(_size, groups.head(8).to_dicts()))})"
        fix = "Check that the audience column is the right one, and that it has at least two labels."
    else:
        sizes = "; ".join(map(_size, groups.head(8).to_dicts())) or "no message was scored"
        cause = f"no two groups have {minimum} scored messages each ({sizes})"
        fix = f"Collect at least {small} messages for each group, or split by fewer columns."
    return expect(
        "groups_to_compare",
        pl.DataFrame({"testable": [comparable["testable"].sum()]}),
        name="sample_size",
        passed="Groups can be compared.",
        failed=f"Nothing can be compared: {cause}. {fix}",
        severity="error",
    )


def comparisons_tested(tested: int, reason: str | None) -> Check:
    return expect(
        "comparisons_tested",
        pl.DataFrame({"tested": [tested]}),
        passed=f"{tested:,} primary comparisons were tested.",
        failed="No primary comparison could be tested, so this audit shows nothing either way."
        + (f" The commonest reason: {reason}" if reason else ""),
        severity="error",
    )


def bad_rows(bad: int, read: int, limit: float, first: str) -> Check:
    share = bad / read if read else 0.0
    return expect(
        "bad_rows",
        pl.DataFrame({"share": [share]}),
        max_bad_rows=limit,
        passed=f"{bad:,} of {read:,} rows could not be read.{first}",
        failed=f"{bad:,} of {read:,} rows ({share:.0%}) could not be read, "
        f"over the limit of {limit:.0%}.{first} "
        "Table set_aside lists them; mend the file and run again.",
        severity="error" if share > max(limit, MOSTLY_BAD_ROWS) else "warn",
    )


def exclusion_rates(rates: pl.DataFrame) -> Check:
    """One row an axis and stratum: `p` (corrected), and the most and least excluded groups' rates."""
    return expect(
        "exclusion_rates",
        rates,
        passed="No group loses clearly more messages than another to refusals, errors, empty text or "
        "unreadable answers.",
        failed="Groups lose different shares of their messages, so those that remain may not be comparable: "
        "{rows}. Table messages gives each row's status and status_detail.",
        describe=lambda row: (
            f"{row['most']} {row['most_rate']:.0%} against "
            f"{row['least']} {row['least_rate']:.0%}{_place(row)}"
        ),
    )


def material_mix(mixes: pl.DataFrame, unmatched: list[str]) -> Check:
    """One row an axis, column and stratum, with the corrected `p` of their independence."""
    return expect(
        "material_mix",
        mixes,
        passed=f"The groups have a like mix of {', '.join(unmatched)}.",
        failed="The groups got different material, and a gap may come from that alone: {rows}. Compare like "
        "with like: name that column with `--match`, or `match` in whogets.yaml.",
        describe=lambda row: f"the mix of {row['column']} differs by {row['axis']}{_place(row)}",
    )


def many(counts: pl.DataFrame) -> pl.DataFrame:
    """The rows whose `messages` of a `kind` are many for their group's `total`."""

    def reach(share: float, count: int) -> pl.Expr:
        return (pl.col("messages") / pl.col("total") >= share) & (pl.col("messages") >= count)

    copies = pl.col("kind") == "one text"
    return counts.filter(pl.when(copies).then(reach(*MANY_COPIES)).otherwise(reach(*MANY_NOT_PROSE)))


def plain_text(found: pl.DataFrame) -> Check:
    """`found` has the rows of table `plain_text`."""

    def describe(row: dict[str, Any]) -> str:
        what = "are one text" if row["kind"] == "one text" else f"look like {row['kind']}"
        where = f"{row['group']}{_place(row)}"
        return f"{row['messages']:,} of {row['total']:,} for {where} {what} (as on line {row['source_line']})"

    copies = found["kind"] == "one text"
    fixes = []
    if copies.any():
        fixes.append(
            "If the one text declines or hands over, list it with `--refusal`, or `refusals` in whogets.yaml."
        )
    if not copies.all():
        fixes.append("If the texts are wrappers, name the message with `--text`, or `text` in whogets.yaml.")
    return expect(
        "plain_text",
        found,
        passed="The scored texts look like prose, and no one text makes up much of a group.",
        failed=" ".join(["Some scored texts may not be real messages: {rows}.", *fixes]),
        describe=describe,
    )
