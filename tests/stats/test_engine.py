import json

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from scipy import stats

from whogets.core.tables import FINDINGS
from whogets.settings import Thresholds
from whogets.stats.engine import Design, compare
from whogets.stats.verdicts import conclude

LIMITS = Thresholds()


def exactly(value):
    return pytest.approx(value, rel=1e-8, abs=1e-12)


def run(y, design=Design("g"), **labels):  # noqa: B008
    return compare(pl.DataFrame(labels), pl.DataFrame({"y": y}), design, LIMITS)


def one(y, design=Design("g"), **labels):  # noqa: B008
    found = conclude(run(y, design, **labels), LIMITS)
    assert found.height == 1
    return found.row(0, named=True)


@pytest.mark.parametrize("offset", [0, 1e7])
def test_without_cells_it_is_welchs_test(offset):
    random = np.random.default_rng(0)
    a, b = random.normal(offset, 1, 60), random.normal(offset + 0.5, 3, 45)
    row = one(np.r_[a, b], g=["a"] * 60 + ["b"] * 45)
    expected = stats.ttest_ind(b - offset, a - offset, equal_var=False)
    assert (row["group"], row["reference"], row["test"]) == ("b", "a", "welch")
    assert (row["statistic"], row["p"], row["df"]) == exactly(
        (expected.statistic, expected.pvalue, expected.df)
    )
    assert (row["ci_low"], row["ci_high"]) == exactly(tuple(expected.confidence_interval()))
    pooled = np.sqrt((59 * a.var(ddof=1) + 44 * b.var(ddof=1)) / 103)
    assert (row["mean"], row["effect_size"]) == exactly(
        (b.mean(), ((b - offset).mean() - (a - offset).mean()) / pooled)
    )


def test_one_message_a_side_is_the_paired_test():
    random = np.random.default_rng(1)
    a = random.normal(0, 5, 30)
    b = a + random.normal(0.3, 1, 30)
    row = one(np.r_[a, b], Design("g", match=["pair", "g"]), g=["a"] * 30 + ["b"] * 30, pair=[*range(30)] * 2)
    expected = stats.ttest_rel(b, a)
    assert (row["statistic"], row["p"], row["df"]) == exactly((expected.statistic, expected.pvalue, 29))


def test_uneven_cells_agree_with_a_fixed_effects_regression():
    random = np.random.default_rng(2)
    cell = random.integers(0, 12, 400)
    treated = random.random(400) < 0.2 + 0.05 * cell
    y = cell + 0.4 * treated + random.normal(0, 1 + treated, 400)
    row = one(y, Design("g", match=["c"]), g=np.where(treated, "b", "a"), c=cell)
    x = np.column_stack([treated, np.eye(12)[cell]])
    fit = sm.OLS(y, x).fit(cov_type="HC2")
    assert (row["estimate"], row["se"]) == exactly((fit.params[0], fit.bse[0]))
    residual_maker = np.eye(400) - x @ np.linalg.pinv(x)
    columns = residual_maker * (np.linalg.pinv(x)[0] / np.sqrt(np.diag(residual_maker)))
    eigenvalues = np.linalg.eigvalsh(columns.T @ columns)
    assert row["df"] == exactly(eigenvalues.sum() ** 2 / (eigenvalues**2).sum())


def test_a_blank_is_a_match_value_and_unmatched_messages_are_counted():
    y = np.random.default_rng(3).normal(size=50)
    row = one(y, Design("g", match=["c"]), g=["a", "b"] * 20 + ["a"] * 10, c=["", None] * 20 + ["x"] * 10)
    assert (row["n"], row["n_reference"]) == (20, 20)
    assert row["estimate"] == exactly(y[1:40:2].mean() - y[:40:2].mean())
    assert "no match on c in the other group: 10 messages" in row["note"]


def test_many_groups_meet_the_rest_or_the_reference():
    random = np.random.default_rng(4)
    groups = np.repeat(["x", "y", "z"], 200)
    y = random.uniform(size=600) + 0.1 * (groups == "z")
    found = run(y, g=groups)
    assert found.select("kind", "group", "reference", "family").rows() == [
        *(("contrast", name, "rest", "primary") for name in "xyz"),
        *(("pairwise", *pair, "exploratory") for pair in ("yx", "zx", "zy")),
        ("omnibus", "all", "all", "exploratory"),
    ]
    assert found["p"][2] == exactly(stats.ttest_ind(y[400:], y[:400], equal_var=False).pvalue)
    welch = stats.f_oneway(*y.reshape(3, -1), equal_var=False)
    assert found.select("statistic", "p").row(-1) == exactly((welch.statistic, welch.pvalue))
    named = run(y, Design("g", reference="Y"), g=groups)
    assert named.select("group", "reference").rows() == [("x", "y"), ("z", "y"), ("z", "x"), ("all", "all")]


def test_the_classical_tests_are_anova_and_tukey():
    random = np.random.default_rng(5)
    samples = [
        random.poisson(rate, n).astype(float) for rate, n in ((0.3, 12), (0.5, 40), (1.2, 25), (0.4, 300))
    ]
    labels = pl.DataFrame({"g": np.repeat(list("abcd"), list(map(len, samples)))})
    found = compare(labels, pl.DataFrame({"y": np.concatenate(samples)}), Design("g"), LIMITS, classical=True)
    assert found.filter(kind="omnibus").select("statistic", "p").row(0) == exactly(
        tuple(stats.f_oneway(*samples))
    )
    tukey = stats.tukey_hsd(*samples)
    low = tukey.confidence_interval().low
    assert found.filter(test="tukey").height == 6
    for row in found.filter(test="tukey").iter_rows(named=True):
        pair = "abcd".index(row["group"]), "abcd".index(row["reference"])
        assert (row["p"], row["ci_low"]) == pytest.approx((tukey.pvalue[pair], low[pair]), abs=1e-8)


def pairs(count):
    return {"g": ["a", "b"] * count, "c": np.repeat(range(count), 2)}


@pytest.mark.parametrize(("y", "match"), [([0.0] * 800, []), (np.repeat(np.arange(400) / 7, 2), ["c"])])
def test_scoring_alike_400_times_is_evidence(y, match):
    row = one(pl.Series(y), Design("g", match=match), **pairs(400))
    assert (row["verdict"], row["test"]) == ("equivalent", "exact_bound")
    assert row["statistic"] == pytest.approx(stats.binomtest(0, 400, alternative="less").proportion_ci().high)


def test_a_difference_that_never_varies_is_a_gap():
    canned = one(pl.Series([5.0, 20.0] * 20), Design("g"), g=["a", "b"] * 20)
    assert (canned["verdict"], canned["beyond_margin"], canned["estimate"]) == ("gap", True, 15)
    y = pl.Series(np.repeat(np.arange(12.0), 2) + [0, 5] * 12)
    paired = one(y, Design("g", match=["c"], clusters=["c"]), **pairs(12))
    assert paired["p"] == pytest.approx(stats.binomtest(12, 12).pvalue)


def test_the_margins_sd_is_that_within_cells():
    rng = np.random.default_rng(0)
    cell, group = rng.integers(0, 5, 400), rng.integers(0, 2, 400)
    y = 50 * cell + rng.normal(0, 1, 400)
    fitted = np.linalg.lstsq(np.c_[np.eye(5)[cell], group], y)[1][0]
    row = one(pl.Series(y), Design("g", match=["c"]), g=group.astype(str), c=cell)
    assert row["sd"] == pytest.approx(np.sqrt(fitted / (400 - 6)))


@pytest.mark.parametrize(
    ("y", "design", "labels", "reason"),
    [
        (range(30), Design("g"), {"g": ["a"] * 30}, "a is the only group"),
        (range(30), Design("g"), {"g": ["a"] * 21 + ["b"] * 9}, "has 9 of the 10 messages"),
        (
            range(30),
            Design("g", match=["c"]),
            {"g": ["a", "b"] * 15, "c": ["x", "y"] * 15},
            "never share a value of c",
        ),
        (
            range(30),
            Design("g", clusters=["c"]),
            {"g": ["a", "b"] * 15, "c": ["x", "y"] * 15},
            "1 of the 5 independent",
        ),
        (range(30), Design("g", reference="q"), {"g": ["a"] * 30}, "no messages to measure for q"),
        ([None, 1.0] * 15, Design("g"), {"g": ["a", "b"] * 15}, "no messages to measure for a"),
        ([0.1] * 500, Design("g"), {"g": ["a", "b"] * 250}, "the same value"),
        ([0.0] * 500, Design("g"), {"g": ["a", "b"] * 250}, "zero for every message"),
        (np.repeat(np.arange(200) / 7, 2), Design("g", match=["c"]), pairs(200), "standard error is zero"),
    ],
)
def test_an_untestable_comparison_keeps_a_row_with_its_reason(y, design, labels, reason):
    row = one(pl.Series(y, dtype=pl.Float64), design, **labels)
    assert (row["verdict"], row["p"], row["ci_low"]) == ("inconclusive", None, None)
    assert reason in row["note"]


def test_no_rows_give_no_findings():
    found = run(pl.Series([], dtype=pl.Float64), g=pl.Series([], dtype=pl.String))
    assert_frame_equal(conclude(found, LIMITS), FINDINGS.empty())


def test_users_column_names_and_labels_are_only_text():
    axis, split = '^g"; DROP TABLE observations.*$', "*"
    labels = pl.DataFrame({axis: ["{}", "'x'"] * 20, split: ['"q"'] * 40})
    values = pl.DataFrame({"cell": np.arange(40.0)})
    row = compare(labels, values, Design(axis, strata=[split]), LIMITS).row(0, named=True)
    assert (row["axis"], row["group"], row["estimate"]) == (axis, "{}", -1)
    assert json.loads(row["stratum"]) == {"*": '"q"'}


@given(st.integers(0, 10**6), st.sampled_from([(), ("c",)]), st.sampled_from([None, "k"]))
def test_a_stratum_depends_on_neither_the_others_nor_the_row_order(seed, match, cluster):
    random = np.random.default_rng(seed)
    n = int(random.integers(20, 400))
    labels = pl.DataFrame({name: random.integers(0, top, n) for name, top in {"c": 6, "k": 40}.items()})
    labels = labels.with_columns(g=np.resize([0, 0, 1, 2, 2], n), s=np.arange(n) >= 10 + random.integers(n))
    values = pl.DataFrame(
        {
            "dense": np.where(random.random(n) < 0.1, np.nan, random.exponential(size=n)),
            "rare": random.poisson(0.1, n) * 2.5,
            "signed": random.choice([-1, 0, 0, 0, 1], n),
            "yes": random.random(n) < 0.2,
        }
    )
    design = Design("g", strata=["s"], match=match, clusters=[cluster] if cluster else [])
    first = random.permutation(np.flatnonzero(~labels["s"].to_numpy()))
    alone = compare(labels[first], values[first], design, LIMITS)
    together = compare(labels, values, design, LIMITS).head(alone.height)
    assert_frame_equal(alone, together, rel_tol=1e-6, abs_tol=1e-9)
    tested = alone.filter(pl.col("ci_low").is_not_null())
    assert ((tested["ci_low"] <= tested["estimate"]) & (tested["estimate"] <= tested["ci_high"])).all()
    assert tested["p"].is_between(0, 1).all()
