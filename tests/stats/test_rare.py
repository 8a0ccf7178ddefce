from itertools import product

import numpy as np
import polars as pl
import pytest
from scipy import stats
from statsmodels.stats.proportion import confint_proportions_2indep

from whogets.settings import Thresholds
from whogets.stats.design import lay_out
from whogets.stats.engine import Design, compare
from whogets.stats.moments import Sides, summarise
from whogets.stats.rare import shuffled


def one(y, treated, cell=0):
    labels = pl.DataFrame({"g": np.asarray(treated, int), "c": np.broadcast_to(cell, len(y))})
    values = pl.DataFrame({"y": np.asarray(y, float)})
    return compare(labels, values, Design("g", match=["c"]), Thresholds()).row(0, named=True)


@pytest.mark.parametrize(
    ("yes", "n", "other", "m"), [(3, 20, 1, 200), (0, 40, 30, 300), (48, 50, 40, 50), (30, 30, 0, 30)]
)
def test_yes_or_no_gets_fishers_test_and_newcombes_interval(yes, n, other, m):
    row = one(np.r_[np.arange(n) < yes, np.arange(m) < other], np.arange(n + m) < n)
    assert row["test"] == "exact"
    assert row["p"] == pytest.approx(
        stats.fisher_exact([[yes, n - yes], [other, m - other]]).pvalue, rel=1e-8
    )
    interval = confint_proportions_2indep(yes, n, other, m, method="newcomb")
    assert (row["ci_low"], row["ci_high"]) == pytest.approx(interval, rel=1e-8)


def test_pairs_of_yes_or_no_get_mcnemars_exact_test():
    first, second = np.repeat([[1, 0, 1, 0], [0, 1, 1, 0]], [3, 12, 5, 60], axis=1)
    row = one(np.r_[first, second], np.arange(160) >= 80, np.tile(np.arange(80), 2))
    assert row["p"] == pytest.approx(stats.binomtest(3, 15).pvalue, rel=1e-8)


def test_the_moments_are_those_of_every_shuffle_within_cells():
    cells = [[0, 0, 2.5, 0, 7], [0, 1.5], [4, 0, 0]]
    labels = pl.DataFrame({"g": [1, 0, 0, 0, 0, 1, 0, 1, 0, 0], "c": [0] * 5 + [1] * 2 + [2] * 3})
    layout = lay_out(labels, Design("g", match=["c"]))
    (moments,) = summarise(layout, pl.DataFrame({"y": np.concatenate(cells)}))
    found = shuffled(Sides(moments, layout.contrasts()[0]))
    information = sum(1 - 1 / len(cell) for cell in cells)
    estimates = [(sum(picks) - sum(map(np.mean, cells))) / information for picks in product(*cells)]
    assert (found.variance.item(), found.skewness.item()) == pytest.approx(
        (np.var(estimates), stats.skew(estimates))
    )


def test_p_is_close_to_a_real_permutation_test():
    random = np.random.default_rng(0)
    treated = np.arange(400) < 40
    y = (random.random(400) < np.where(treated, 0.3, 0.1)) * random.uniform(2, 3, 400)
    draws = random.permuted(np.tile(y, (20_000, 1)), axis=1)[:, :40].sum(axis=1)
    expected = 2 * (draws >= y[:40].sum()).mean()
    layout = lay_out(pl.DataFrame({"g": treated}), Design("g"))
    sides = Sides(next(summarise(layout, pl.DataFrame({"y": y}))), layout.contrasts()[0])
    assert 0.001 < expected < 0.1
    # A gamma's tail is a little heavier than that of draws without replacement.
    assert expected <= shuffled(sides).p(sides.estimate).item() <= 1.5 * expected
    # The engine then allows for the smaller group's larger values, which can only raise p.
    row = one(y, treated)
    assert row["test"] == "permutation"
    assert shuffled(sides).p(sides.estimate).item() <= row["p"] < 0.05


def test_a_small_group_without_a_rare_word_is_no_evidence():
    y = np.r_[np.zeros(20), np.arange(1000) % 25 == 0] * 2.5
    row = one(y, np.arange(1020) < 20)
    assert stats.ttest_ind(y[:20], y[20:], equal_var=False).pvalue < 1e-8
    assert row["p"] > 0.3
    assert row["ci_low"] < 0 < row["ci_high"]


def test_one_outlier_does_not_cut_the_short_tail_off():
    y = np.r_[np.zeros(100), np.full(30, 2.0), 100, np.zeros(869)]
    assert one(y, np.arange(1000) < 100)["p"] > 2 * 0.9**31
