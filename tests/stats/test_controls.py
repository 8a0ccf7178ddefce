"""Controls and probabilities in the estimator, against statsmodels."""

import numpy as np
import polars as pl
import pytest
import statsmodels.formula.api as smf

from whogets.settings import Thresholds
from whogets.stats.controls import as_number
from whogets.stats.engine import Design, compare


def curved(shift=1.0, n=2000):
    """Group b's `x` is higher, `x` acts on a curve, and the group itself adds 0.5."""
    random = np.random.default_rng(0)
    side = random.random(n) < 0.4
    x, age = random.normal(shift * side), random.normal(side / 2)
    y = 0.5 * side + 3 * np.sin(2 * x) + x**2 + random.normal(size=n)
    kind = random.binomial(3, 0.3 + 0.3 * side)
    columns = {"x": x, "age": age, "kind": np.array(list("pqrs"))[kind], "y": y, "z": y + age**2 + kind}
    return pl.DataFrame(columns | {"g": np.where(side, "b", "a")})


def found(rows, metric="y", reference=None, **design):
    return compare(rows, rows.select(metric), Design("g", reference, **design), Thresholds()).to_dicts()


@pytest.mark.parametrize(
    ("metric", "controls", "terms"),
    [("y", ["x"], ""), ("z", ["x", "age", "kind"], "+ bs(age, df=8) + kind")],
)
def test_a_number_is_held_equal_on_a_curve_as_by_statsmodels_splines(metric, controls, terms):
    rows = curved()
    (ours,) = found(rows, metric, controls=controls)
    fit = smf.ols(f"{metric} ~ g + bs(x, df=20) {terms}", rows.to_pandas()).fit(cov_type="HC2")
    assert ours["estimate"] == pytest.approx(fit.params["g[T.b]"], abs=ours["se"] / 2)
    assert ours["se"] == pytest.approx(fit.bse["g[T.b]"], rel=0.1) and ours["ci_low"] < 0.5 < ours["ci_high"]


def test_a_category_is_held_equal_as_by_matching():
    assert found(curved(), controls=["kind"]) == found(curved(), match=["kind"])


def test_a_missing_number_is_left_out_and_counted_unless_the_column_is_only_tried():
    rows = curved().with_columns(pl.when(pl.int_range(pl.len()) >= 500).then("x"))
    (ours,), (tried,) = found(rows, controls=["x"]), found(rows, tried=["x"])
    assert "no match on x in the other group: 500 messages" in ours["note"]
    assert ours["ci_low"] < 0.5 < ours["ci_high"] and tried["n"] + tried["n_reference"] == 2000


@pytest.mark.parametrize(("shift", "has_figure"), [(2.5, True), (4.5, False), (20, False)])
def test_groups_that_hardly_overlap_get_no_figure(shift, has_figure):
    (ours,) = found(curved(shift), controls=["x"])
    assert (ours["estimate"] is not None) == (ours["p"] is not None) == has_figure
    assert ("hardly overlap on x" in (ours["note"] or "")) != has_figure


@pytest.mark.parametrize(
    ("name", "cells", "numbers"),
    [
        ("income", ["$52,000", "900.5", "", "n/a", "?"], [52000, 900.5, None, None, None]),
        ("income", ["52.000", "900,5 €", "ask"], [52000, 900.5, None]),
        ("income", ["52.000", "1.200.000"], [52000, 1200000]),
        ("income", ["52.000", "850", "1.200", ""], [52000, 850, 1200, None]),
        ("income", ["52.000 €", "61.500 €"], [52000, 61500]),
        ("ratio", ["1.125", "850", "52.375"], [1.125, 850, 52.375]),
        ("ratio", ["1.200", "0.500", "100"], [1.2, 0.5, 100]),
        ("fuel", ["1.450 €", "1.799 €"], [1.45, 1.799]),
        ("children", ["0", "1", "2", "3+"], None),
        ("network", ["4G", "5G"], None),
        ("seat", [f"{n}{'AB'[n % 2]}" for n in range(12)], None),
        ("store", [f"S{n}" for n in range(12)], None),
        ("area", ["02139", "60601"], None),
        ("branch_id", ["17", "18"], None),
        ("band", ["18-25", "26-40", "65"], None),
    ],
)
def test_numbers_are_read_as_they_are_typed_and_codes_are_categories(name, cells, numbers):
    read = as_number(pl.Series(name, cells))
    assert (None if read is None else read.to_list()) == numbers


@pytest.mark.parametrize("form", ["{} EUR", "USD {}.00", "R$ {},00", "{}\u00a0kr.", "{}k", "{} months"])
def test_a_unit_that_all_figures_share_leaves_them_numbers(form):
    cells = [*map(form.format, range(20, 40)), "0", "n/a", None]
    assert as_number(pl.Series("income", cells)).to_list() == [*range(20, 40), 0, None, None]


def test_the_gap_from_probabilities_is_that_of_statsmodels_regression_on_them():
    random = np.random.default_rng(0)
    chances = pl.DataFrame(random.dirichlet([1, 0.5, 0.3], 900), list("abc"))
    rows = chances.with_columns(
        p=chances.to_struct().struct.json_encode(), g=pl.lit(""), y=pl.col("b") + random.normal(size=900)
    )
    fit = smf.ols("y ~ 0 + a + b + c", rows.to_pandas()).fit(cov_type="HC2")
    a, b, c = chances.sum().row(0)
    for reference, place, contrast in (("a", 0, [-1, 1, 0]), (None, 1, [-a / (a + c), 1, -c / (a + c)])):
        ours, theirs = found(rows, reference=reference, probabilities="p")[place], fit.t_test(contrast)
        assert (ours["estimate"], ours["se"]) == pytest.approx((theirs.effect.item(), theirs.sd.item()))
        assert ours["mean"] - ours["mean_reference"] == pytest.approx(ours["estimate"])
        assert ours["n"] == round(b) and 0 < ours["weighted_estimate"] < ours["estimate"] / 2
