"""One group's harm is one alert, though the other groups then differ from the rest too."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import norm

from whogets.analysis.drift import drifts
from whogets.core.tables import FINDINGS
from whogets.settings import Thresholds

DAYS = [f"{day:02}" for day in range(40)]


def alerts(seed, means, sizes=(200, 200, 200)):
    """`means` gives each group's true mean on a day, in standard deviations."""
    random, sizes, rows = np.random.default_rng(seed), np.array(sizes), []
    for day, name in enumerate(DAYS):
        seen = np.array(means(day)) + random.normal(size=len(sizes)) / np.sqrt(sizes)
        for group, size, mean in zip("ABCDE", sizes, seen, strict=False):
            rest = sizes.sum() - size
            gap, error = mean - (seen @ sizes - mean * size) / rest, (1 / size + 1 / rest) ** 0.5
            row = {"metric": "length", "axis": "age", "group": group, "reference": "rest", "stratum": "{}"}
            row |= {"n": size, "n_reference": rest, "estimate": gap, "se": error, "sd": 1.0}
            rows.append(row | {"p": 2 * norm.sf(abs(gap) / error), "family": "primary", "day": name})
    nights = FINDINGS.from_rows(rows).with_columns(day=pl.Series([row["day"] for row in rows]))
    return [(one.group, one.kind) for one in drifts(nights, DAYS, Thresholds(), 0.05)]


@pytest.mark.parametrize("sizes", [(200, 200, 200), (400, 100, 100), (150, 300, 300)])
def test_a_gap_that_comes_and_goes_for_one_of_three_groups_is_one_alert(sizes):
    found = alerts(1, lambda day: (-1.0 * (10 <= day < 25), 0, 0), sizes)
    assert {group for group, _ in found} == {"A"}
    assert [kind for _, kind in found[:2]] == ["new_gap", "gap_changed"]


def test_two_groups_with_a_gap_each_get_an_alert_each():
    found = alerts(2, lambda day: (-1.0, 0.7, 0) if day >= 10 else (0, 0, 0))
    assert {"A", "B"} <= {group for group, _ in found}


def test_a_gap_that_first_passed_for_a_mirror_is_told_when_the_nights_show_it():
    found = alerts(3, lambda day: (-3.0, 0.35, 0) if day >= 10 else (0, 0, 0), (30, 30, 30))
    assert found[0] == ("A", "new_gap") and ("B", "new_gap") in found
