"""Many small audits at once, as strata: absent gaps are not found, and planted ones are."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import binom

from whogets.settings import Thresholds
from whogets.stats.design import lay_out
from whogets.stats.engine import Design, Rates, compare
from whogets.stats.odds import odds_ratios
from whogets.stats.verdicts import conclude

RUNS, SIZE = 400, 300
ROW = np.arange(RUNS * SIZE)
SMALL = ROW % SIZE < 30
LABELS = pl.DataFrame({"run": ROW // SIZE, "g": SMALL.astype(int), "k": ROW // 5})
MOST_ALARMS = binom.ppf(0.999, RUNS, 0.05)


def audits(draw, cluster=None, words=None, metrics=8):
    random = np.random.default_rng(0)
    values = pl.DataFrame({f"m{i}": draw(random) for i in range(metrics)})
    rates = None if words is None else Rates(values.columns, pl.Series(words))
    found = compare(
        LABELS,
        values,
        Design("g", strata=["run"], clusters=[cluster] if cluster else []),
        Thresholds(),
        rates=rates,
    )
    return conclude(found, Thresholds(), apart=pl.col("stratum"))


WORDS = np.where(SMALL, 20, 100)
NULLS = {
    "rare words": (lambda r: r.poisson(0.05, len(ROW)) * 2.5, {}),
    "rare refusals": (lambda r: r.random(len(ROW)) < 0.03, {}),
    "spiky probabilities": (lambda r: r.beta(0.05, 2, len(ROW)) + 1e-4, {}),
    "a noisier small group": (lambda r: r.normal(0, np.where(SMALL, 3, 1)), {}),
    "a noisier, skewed small group": (
        lambda r: r.gamma(np.where(SMALL, 2, 6), 1 / np.where(SMALL, 2, 6)),
        {},
    ),
    "more signed values in the small group": (
        lambda r: r.choice([-1, 1], len(ROW)) * (r.random(len(ROW)) < np.where(SMALL, 0.8, 0.2)),
        {},
    ),
    "shorter messages in the small group": (
        lambda r: r.poisson(0.003 * WORDS) * 100 / WORDS,
        {"words": WORDS},
    ),
    "clusters": (lambda r: r.normal(size=len(ROW))[ROW // 5] + r.normal(size=len(ROW)), {"cluster": "k"}),
    "copies of rare words": (lambda r: r.poisson(0.15, len(ROW))[ROW // 5] * 2.5, {"cluster": "k"}),
}


@pytest.mark.parametrize("null", NULLS)
def test_few_audits_find_a_gap_that_is_not_there(null):
    draw, options = NULLS[null]
    found = audits(draw, **options)
    assert found["p"].count() > 0.95 * found.height
    assert found.filter(verdict="gap")["stratum"].n_unique() <= MOST_ALARMS


@pytest.mark.parametrize(
    ("draw", "truth", "most"),
    [
        (lambda r: r.normal(0.8 * SMALL, 1), 0.8, 0.975),
        (lambda r: r.poisson(np.where(SMALL, 0.4, 0.05)) * 2.5, 0.875, 1),
        (lambda r: r.random(len(ROW)) < np.where(SMALL, 0.3, 0.03), 0.27, 1),
    ],
)
def test_a_planted_gap_is_found_and_its_interval_holds_it(draw, truth, most):
    found = audits(draw, metrics=3)
    assert (found["verdict"] == "gap").mean() > 0.9
    assert 0.925 <= ((found["ci_low"] < truth) & (truth < found["ci_high"])).mean() <= most


def test_the_odds_ratio_is_add_one_smoothed_and_null_without_hits():
    layout = lay_out(pl.DataFrame({"g": ["a", "a", "b", "b", "b"]}), Design("g"))
    hits, words = (
        np.array([[1, 0], [0, 0], [3, 0], [2, 0], [0, 0]], float),
        np.array([10, 20, 15, 25, np.nan]),
    )
    ratios = odds_ratios(layout, layout.contrasts(), hits, words)[0][0, 0]
    assert ratios == pytest.approx([(6 / 36) / (2 / 30), np.nan], nan_ok=True)


@pytest.mark.parametrize("cluster", [None, "k"])
def test_the_odds_ratios_interval_allows_for_words_that_come_in_bursts(cluster):
    random = np.random.default_rng(1)
    group = ROW % SIZE < 150
    layout = lay_out(
        LABELS.with_columns(g=group), Design("g", strata=["run"], clusters=[cluster] if cluster else [])
    )
    burst = random.gamma(0.4, 2.5, len(ROW))[ROW // 5 if cluster else ROW]
    hits = random.poisson(np.where(group, 2, 1) * burst)[:, None].astype(float)
    _, low, high = odds_ratios(layout, layout.contrasts(), hits, np.full(len(ROW), 100.0))[0]
    truth = (2 / 98) / (1 / 99)
    assert 0.92 <= ((low < truth) & (truth < high)).mean() <= 0.98


def test_a_matched_odds_ratio_ignores_the_mix_of_templates():
    template = np.repeat([0, 1, 0, 1], [180, 20, 20, 180])
    labels = pl.DataFrame({"g": np.repeat(["a", "b"], 200), "t": template})
    hits, words = 1.0 + 4 * template[:, None], np.full(400, 50.0)
    plain, matched = (lay_out(labels, Design("g", match=match)) for match in ([], ["t"]))
    assert odds_ratios(plain, plain.contrasts(), hits, words)[0][0] > 3
    assert odds_ratios(matched, matched.contrasts(), hits, words)[0][0].item() == pytest.approx(1)
