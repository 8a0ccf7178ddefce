"""Suites on the values of users' own measures."""

from collections.abc import Sequence

import polars as pl

from whogets.expectations.runner import Check, expect


def values_read(problems: Sequence[str]) -> Check:
    return expect(
        "measure_values",
        pl.DataFrame({"problem": problems}, {"problem": pl.String}),
        passed="Every value of your own measures could be read.",
        failed="{rows}",
        describe=lambda row: row["problem"],
    )


def missing_values(shares: pl.DataFrame) -> Check:
    """One row a measure and contrast: the shares missing as its means, and a corrected p."""
    return expect(
        "missing_values",
        shares,
        passed="No group lacks clearly more values of a measure than another.",
        failed="Groups lack different shares of a measure's values, so those that remain may not be "
        "comparable: {rows}. Find out why they are missing.",
        describe=lambda row: (
            f"{row['metric']} is missing for {row['mean']:.0%} of {row['group']} and "
            f"{row['mean_reference']:.0%} of {row['reference']}"
        ),
    )
