"""Covariates and a second clustering, against statsmodels and by simulation."""

import numpy as np
import polars as pl
import pytest
import statsmodels.formula.api as smf
from scipy.stats import binomtest

from whogets.settings import Thresholds
from whogets.stats.engine import Design, compare


def confounded(n=300, seed=0):
    """Group b earns more and asks about other products. Both move `y`, and the group itself adds 1."""
    random = np.random.default_rng(seed)
    side = random.random(n) < 0.4
    income, product = random.normal(5e4 + 8e3 * side, 1e4), random.binomial(3, 0.3 + 0.3 * side)
    return pl.DataFrame(
        {
            "g": np.where(side, "b", "a"),
            "income": income,
            "product": product.astype(str),
            "cell": random.integers(6, size=n),
            "site": random.choice(["x", "y"], n),
            "user": 2 * random.integers(n // 6, size=n) + side,
            "name": 2 * random.integers(12, size=n) + side,
            "y": side + income / 5e3 + product**2 + random.normal(0, 1 + side),
        }
    )


def found(rows, values=None, **design):
    return compare(rows, rows.select("y") if values is None else values, Design("g", **design), Thresholds())


def test_numbers_and_categories_are_held_equal_as_by_least_squares_with_hc2_errors():
    rows = confounded().with_columns(pl.when(pl.int_range(pl.len()) % 17 > 0).then("y"))
    ours = found(rows, strata=["site"], match=["cell"], covariates=["income", "product"])
    for row, site in zip(ours.to_dicts(), "xy", strict=True):
        data = rows.filter(site=site).drop_nulls().to_pandas()
        fit = smf.ols("y ~ g + income + product + C(cell)", data).fit(cov_type="HC2")
        assert (row["estimate"], row["se"]) == pytest.approx(
            (fit.params["g[T.b]"], fit.bse["g[T.b]"]), rel=1e-8
        )


@pytest.mark.parametrize("clusters", [[], ["user"], ["user", "name"]])
def test_a_covariate_that_the_cells_determine_changes_nothing(clusters):
    rows = confounded().with_columns(pl.col("y") + pl.col("name").sin() * 9, size=pl.col("cell") * 2.5)
    plain, held = (found(rows, match=["cell"], clusters=clusters, covariates=own) for own in ([], ["size"]))
    assert held["estimate", "se"].row(0) == pytest.approx(plain["estimate", "se"].row(0), rel=1e-8)


def test_a_missing_covariate_takes_no_message_out():
    rows = confounded().with_columns(pl.when(pl.col("cell") > 0).then(pl.col("income", "product")))
    data = rows.with_columns(pl.col("income").fill_null(0), pl.col("product").fill_null("")).to_pandas()
    fit = smf.ols("y ~ g + income + product", data).fit()
    row = found(rows, covariates=["income", "product"]).row(0, named=True)
    assert row["estimate"] == pytest.approx(fit.params["g[T.b]"]) and row["n"] + row["n_reference"] == 300


def test_groups_that_a_covariate_gives_away_get_no_figure():
    row = found(confounded().with_columns(title="g"), covariates=["title"]).row(0, named=True)
    assert (row["estimate"], row["p"]) == (None, None) and "title" in row["note"]


def test_a_metric_that_the_covariates_determine_shows_no_gap():
    rows = confounded().with_columns(y=pl.col("income") / 10)
    assert found(rows)["p"].item() < 1e-6
    assert found(rows, covariates=["income"])["p"].item() in (None, 1)


@pytest.mark.parametrize("clusters", [[], ["user"]])
@pytest.mark.parametrize("yes_no", [False, True])
def test_intervals_cover_the_truth(clusters, yes_no):
    rows, random, runs = confounded(600), np.random.default_rng(1), 1000
    level = rows["product"].cast(pl.Float64).to_numpy()[:, None] + rows["income"].to_numpy()[:, None] / 2e4
    own = bool(clusters) * random.uniform(-1, 1, (600, runs))[rows["user"]]
    y = 1.0 * (random.random(own.shape) < (level + own) / 10) if yes_no else random.normal(level + own)
    ours = found(rows, pl.DataFrame(y, orient="row"), clusters=clusters, covariates=["income", "product"])
    missed = ((ours["ci_low"] > 0) | (ours["ci_high"] < 0)).sum()
    assert binomtest(missed, runs, 0.05).pvalue > 0.01
