"""The t test, against scipy's."""

import numpy as np
import pytest
from scipy import stats

from whogets.stats.differences import difference
from whogets.stats.ttest import TTest, critical


def of_mean(sample: np.ndarray) -> TTest:
    n = len(sample)
    return TTest(sample.mean(axis=0), sample.std(axis=0, ddof=1) / n**0.5, np.full(sample.shape[1], n - 1.0))


def test_a_difference_of_two_means_is_welchs_test():
    random = np.random.default_rng(0)
    first, second = random.normal(1, 3, (8, 3)), random.normal(0, 1, (30, 3))
    ours = difference(of_mean(first), of_mean(second))
    theirs = stats.ttest_ind(first, second, equal_var=False)
    np.testing.assert_allclose(
        ours["t", "df", "p"].to_numpy().T, [theirs.statistic, theirs.df, theirs.pvalue]
    )
    np.testing.assert_allclose(ours["ci_low", "ci_high"].to_numpy().T, theirs.confidence_interval())
    np.testing.assert_allclose(ours["difference"] + ours["half_90"], theirs.confidence_interval(0.9).high)


def test_with_a_covariance_it_is_the_paired_test():
    first, noise = np.random.default_rng(0).normal(size=(2, 12, 1))
    second = first + noise
    covariance = np.cov(first.T, second.T)[0, 1:] / 12
    ours = difference(of_mean(first), of_mean(second), covariance=covariance)
    np.testing.assert_allclose(ours["p"], stats.ttest_rel(first, second).pvalue)


def test_gaps_that_never_vary_get_an_exact_test():
    first, second = (of_mean(np.tile(gaps, (12, 1))) for gaps in ([5.0, 5.0], [0.0, 5.0]))
    p = difference(first, second, covariance=np.zeros(2))["p"]
    assert p.to_list() == [pytest.approx(stats.binomtest(0, 12).pvalue), None]


def test_what_cannot_be_tested_is_nan():
    assert np.isnan(TTest(0.0, 0.0, 5.0).p)
    assert difference(of_mean(np.ones((6, 1))), of_mean(np.ones((6, 1))))["p"].item() is None
    np.testing.assert_allclose(critical(np.array([np.nan, np.inf])), [np.nan, stats.norm.ppf(0.975)])
