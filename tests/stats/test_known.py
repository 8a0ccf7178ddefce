"""Comparisons that are read back equal those made afresh, and only a changed one is made again."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from whogets.core.known import Known
from whogets.expectations.runner import expect
from whogets.settings import Thresholds
from whogets.stats.design import Design, lay_out
from whogets.stats.engine import Rates, compare_laid_out

N = 300
DESIGN = Design("g", strata=["model"], match=["cell"], cluster="user")


def case(seed):
    rng = np.random.default_rng(seed)
    sizes = {"g": 3, "model": 2, "cell": 4, "user": 120}
    labels = pl.DataFrame({name: rng.integers(size, size=N).astype(str) for name, size in sizes.items()})
    values = {
        "normal": rng.normal(size=N),
        "skewed": rng.lognormal(size=N, sigma=1.5),
        "rate": rng.poisson(0.1, N) * 2.5,
        "yes_no": 1.0 * (rng.random(N) < 0.05),
        "constant": np.zeros(N),
        "patchy": np.where(rng.random(N) < 0.3, np.nan, rng.normal(size=N)),
    }
    return {
        "layout": lay_out(labels, DESIGN if seed % 2 else Design("g")),
        "values": pl.DataFrame(values, nan_to_null=True),
        "thresholds": Thresholds(),
        "rates": Rates(["rate"], pl.Series(rng.integers(5, 80, N))),
    }


def compared(given, known):
    with known.in_use():
        return compare_laid_out(**given)


def redone(before, after):
    """How many metrics were compared again."""
    first = Known({})
    compared(before, first)
    second = Known(first.used)
    assert_frame_equal(compared(after, second), compare_laid_out(**after), rel_tol=1e-12)
    return len(second.used.keys() - first.used.keys())


@pytest.mark.parametrize("seed", range(4))
def test_only_the_edited_metric_is_redone(seed):
    before = case(seed)
    assert redone(before, before) == 0
    for name in set(before["values"].columns) - {"constant"}:
        edited = before["values"].with_columns(pl.col(name).reverse())
        assert redone(before, before | {"values": edited}) == 1


def test_what_is_known_is_read_and_not_computed():
    first, given = Known({}), case(0)
    compared(given, first)
    planted = {key: np.zeros_like(figures) for key, figures in first.used.items()}
    assert set(compared(given, Known(planted))["estimate"]) == {0}


def test_a_change_of_design_or_method_redoes_every_metric():
    before = case(1)
    layout, rates = before["layout"], before["rates"]
    changes = [
        *({"layout": replace(layout, **{name: getattr(layout, name)[::-1]})} for name in ("group", "cell")),
        {"layout": replace(layout, cluster=None)},
        {"layout": replace(layout, reference=1)},
        {"only": layout.contrasts()[:1]},
        {"thresholds": Thresholds(min_group=60, small_group=60, low_confidence_group=60)},
        {"rates": rates._replace(words=rates.words.reverse())},
        {"classical": True},
    ]
    assert [redone(before, before | change) for change in changes] == [6] * len(changes)
    assert redone(before, before | {"rates": rates._replace(metrics=[])}) == 1


def test_a_check_is_validated_again_only_if_its_values_or_bounds_change():
    def check(known, values, low=0):
        with known.in_use():
            frame, words = pl.DataFrame({"n": values}), {"passed": "", "failed": "{rows}", "describe": str}
            return expect("enough", frame, {"n": (low, None)}, **words)

    first = Known({})
    failed = check(first, [1, -1])
    assert not failed.passed and check(Known(first.used), [1, -1]) == failed
    planted = dict.fromkeys(first.used, np.ones(1))
    assert check(Known(planted), [1, -1]).passed
    assert not check(Known(planted), [1, -2]).passed and not check(Known(planted), [1, -1], low=1).passed
