import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from whogets.core.tables import FINDINGS
from whogets.settings import Thresholds
from whogets.stats.correction import benjamini_hochberg, simes
from whogets.stats.omnibus import range_quantile, range_tail
from whogets.stats.verdicts import conclude


def finding(estimate, se, **others):
    p = 2 * stats.norm.sf(abs(estimate) / se) if se else 0.0
    interval = {"ci_low": estimate - 1.96 * se, "ci_high": estimate + 1.96 * se}
    names = {"metric": "pbi", "axis": "g", "stratum": "{}", "family": "primary", "kind": "contrast"}
    return (
        names
        | interval
        | {"estimate": estimate, "se": se, "p": p, "sd": 1.0, "n": 200, "n_reference": 200}
        | others
    )


def concluded(*rows, **thresholds):
    return conclude(FINDINGS.from_rows(rows), Thresholds(**thresholds))


@given(st.lists(st.one_of(st.none(), st.floats(0, 1), st.just(0.02)), min_size=1, max_size=30))
def test_the_correction_is_scipys_and_skips_what_was_not_tested(p):
    expected = np.array(p, float)
    if (tested := ~np.isnan(expected)).any():
        expected[tested] = stats.false_discovery_control(expected[tested])
    assert benjamini_hochberg(p) == pytest.approx(expected, nan_ok=True)
    found = concluded(*(finding(0.2, 0.1, p=value) for value in p), finding(1, 0.1, family="exploratory"))
    assert found["p_adjusted"].to_numpy()[:-1] == pytest.approx(expected, nan_ok=True)
    assert simes(np.array(p, float)[:, None]) == pytest.approx([np.fmin.reduce(expected)], nan_ok=True)


@pytest.mark.parametrize(
    ("row", "verdict"),
    [
        (finding(0.4, 0.1), "gap"),
        (finding(0.1, 0.1), "inconclusive"),
        (finding(0.05, 0.005), "equivalent"),
        (finding(0.0, 0.06), "equivalent"),
        (finding(0.0, 0.062), "inconclusive"),
        (finding(0.09, 0.01), "gap"),
        (finding(0.0, 0.01, ci_high=0.3), "inconclusive"),
        (finding(0.0, 0.0), "inconclusive"),
        (finding(5.0, 0.0), "inconclusive"),
        (finding(0.0, 0.01, p=None), "inconclusive"),
        # A doubling of rare refusals is under a tenth of an SD.
        (finding(0.004, 0.0005, metric="refusal_rate", mean_reference=0.004, sd=0.077), "gap"),
        (finding(0.004, 0.001, metric="refusal_rate", mean_reference=0.1, sd=0.3), "equivalent"),
        (finding(0.0004, 0.0001, metric="refusal_rate", mean_reference=0.0002, sd=0.02), "gap"),
        # Within half a point, with no ratio shown outside 0.8 to 1.25.
        (finding(0.0004, 0.0004, metric="refusal_rate", mean_reference=0.0006, sd=0.028), "equivalent"),
        (finding(0.0025, 0.0012, metric="refusal_rate", mean_reference=0.005, sd=0.079), "equivalent"),
        (finding(0.002, 0.0026, metric="refusal_rate", mean_reference=0.02, sd=0.14), "inconclusive"),
    ],
)
def test_verdicts(row, verdict):
    assert concluded(row)["verdict"].to_list() == [verdict]


def test_a_metric_can_have_its_own_margin():
    found = concluded(finding(0.2, 0.02), finding(0.2, 0.02, metric="formality"), margins={"pbi": 0.3})
    assert found["verdict"].to_list() == ["equivalent", "gap"]


def test_an_omnibus_row_is_equivalent_when_every_pair_is():
    omnibus = finding(1, 0.1, kind="omnibus") | dict.fromkeys(["estimate", "se", "ci_low", "ci_high"])
    assert concluded(finding(0.03, 0.005), finding(0.02, 0.005), omnibus)["verdict"][2] == "equivalent"
    assert concluded(finding(0.03, 0.005), finding(0.3, 0.005), omnibus)["verdict"][2] == "gap"


@pytest.mark.parametrize(("estimate", "settled_as"), [(0.15, "gap"), (0.0, "equivalent")])
def test_the_n_needed_settles_an_inconclusive_row(estimate, settled_as):
    row = concluded(finding(estimate, 0.1)).row(0, named=True)
    assert row["detectable"] == pytest.approx(0.28, abs=0.001)
    assert f"a gap of 0.28 or more; about {row['n_needed']} messages" in row["note"]
    se = 0.1 * np.sqrt(200 / row["n_needed"])
    draws = estimate + se * stats.norm.ppf(np.linspace(0.001, 0.999, 500))
    rows = FINDINGS.from_rows(finding(draw, se, axis=str(run)) for run, draw in enumerate(draws))
    verdicts = conclude(rows, Thresholds(), apart=pl.col("axis"))["verdict"]
    assert (verdicts == settled_as).mean() == pytest.approx(0.8, abs=0.02)


def test_small_groups_are_marked():
    found = concluded(*(finding(1, 0.1, n=n) for n in (29, 39, 40)))
    assert found["low_confidence"].to_list() == [True, False, False]
    assert [(note or "")[:5] for note in found["note"]] == ["Low c", "Small", ""]


@pytest.mark.parametrize(("k", "df"), [(3, 6), (4, 436), (12, 50), (3, 90_000)])
def test_the_studentized_range_is_scipys(k, df):
    q = np.array([0.5, 3.0, 6.0])
    assert range_tail(q, k, df) == pytest.approx(stats.studentized_range.sf(q, k, df), abs=1e-8)
    critical = range_quantile(0.05, np.array([k]), np.array([df]))
    assert stats.studentized_range.sf(critical, k, df) == pytest.approx(0.05, abs=1e-8)
