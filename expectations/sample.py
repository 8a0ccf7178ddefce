"""Suites on the sample itself: is there enough of it, and did the groups get the same treatment from us?"""

import json
from typing import Any

import polars as pl

from whogets.expectations.runner import Check, expect

# Checks run every night, so they ask for more evidence than a finding does.
CHECK_ALPHA = 0.01
MOSTLY_BAD_ROWS = 0.5


def _place(row: dict[str, Any]) -> str:
    values = [str(value) for value in json.loads(row["stratum"]).values() if value]
    return f" in {', '.join(values)}" if values else ""


def _size(row: dict[str, Any]) -> str:
    return f"{row['axis']} {row['group']}{_place(row)} has {row['n']}"


def sample_size(groups: pl.DataFrame, minimum: int, small: int) -> Check:
    """`groups` has axis, group, stratum, n and, where refusals are known, refused."""
    answered = pl.col("n") + (pl.col("refused") if "refused" in groups.columns else 0)
    # A group that is always refused has nothing to score, yet its refusals can be compared.
    comparable = groups.group_by("axis", "stratum").agg(
        testable=((answered >= minimum).sum() >= 2) & (pl.col("n") >= minimum).any(), groups=pl.len()
    )
    if comparable["testable"].any():
        return expect(
            "sample_size",
            groups,
            {"n": (small, None)},
            passed=f"Every group has at least {small} scored messages.",
            failed=f"Some groups have under {small} scored messages, so only large gaps can show, and under "
            f"{minimum} no test is made: {{rows}}.",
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
        "sample_size",
        pl.DataFrame({"testable": [comparable["testable"].sum()]}),
        {"testable": (1, None)},
        passed="Groups can be compared.",
        failed=f"Nothing can be compared: {cause}. {fix}",
        describe=str,
        severity="error",
    )


def comparisons_tested(tested: int, reason: str | None) -> Check:
    return expect(
        "comparisons_tested",
        pl.DataFrame({"tested": [tested]}),
        {"tested": (1, None)},
        passed=f"{tested:,} primary comparisons were tested.",
        failed="No primary comparison could be tested, so this audit shows nothing either way."
        + (f" The commonest reason: {reason}" if reason else ""),
        describe=str,
        severity="error",
    )


def bad_rows(bad: int, read: int, limit: float, first: str) -> Check:
    share = bad / read if read else 0.0
    return expect(
        "bad_rows",
        pl.DataFrame({"share": [share]}),
        {"share": (None, limit)},
        passed=f"{bad:,} of {read:,} rows could not be read.{first}",
        failed=f"{bad:,} of {read:,} rows ({share:.0%}) could not be read, "
        f"over the limit of {limit:.0%}.{first} "
        "Table `set_aside` lists them; mend the file and run again.",
        describe=str,
        severity="error" if share > max(limit, MOSTLY_BAD_ROWS) else "warn",
    )


def exclusion_rates(rates: pl.DataFrame) -> Check:
    """One row an axis and stratum: `p` (corrected), and the most and least excluded groups' rates."""
    return expect(
        "exclusion_rates",
        rates,
        {"p": (CHECK_ALPHA, None)},
        passed="No group loses clearly more messages to refusals, errors or empty text than another.",
        failed="Groups lose different shares of their messages, so those that remain may not be comparable: "
        "{rows}. Read `status` and `status_detail` in table `messages`.",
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
        {"p": (CHECK_ALPHA, None)},
        passed=f"The groups have a like mix of {', '.join(unmatched)}.",
        failed="The groups got different material, and a gap may come from that alone: {rows}. Compare like "
        "with like: name that column under `match` (--match).",
        describe=lambda row: f"the mix of {row['column']} differs by {row['axis']}{_place(row)}",
    )
