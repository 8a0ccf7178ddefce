"""The t test, against scipy's."""

import numpy as np
import pytest
from scipy import stats

from whogets.stats.ttest import TTest, critical


def of_mean(sample: np.ndarray) -> TTest:
    n = len(sample)
    return TTest(sample.mean(axis=0), sample.std(axis=0, ddof=1) / n**0.5, n - 1.0)


@pytest.mark.parametrize("columns", [(), (3,)])
def test_a_difference_of_two_means_is_welchs_test(columns):
    random = np.random.default_rng(0)
    first, second = random.normal(1, 3, (8, *columns)), random.normal(0, 1, (30, *columns))
    ours, theirs = of_mean(first) - of_mean(second), stats.ttest_ind(first, second, equal_var=False)
    np.testing.assert_allclose(
        [ours.statistic, ours.df, ours.p], [theirs.statistic, theirs.df, theirs.pvalue]
    )
    np.testing.assert_allclose(ours.interval(0.9), theirs.confidence_interval(0.9))
    assert type(ours.p) is (np.ndarray if columns else float)


def test_what_cannot_be_tested_is_nan():
    assert np.isnan(TTest(0.0, 0.0, 5.0).p)
    assert np.isnan((TTest(1.0, 0.0, 5.0) - TTest(1.0, 0.0, 5.0)).df)
    np.testing.assert_allclose(critical(np.array([np.nan, np.inf])), [np.nan, stats.norm.ppf(0.975)])
