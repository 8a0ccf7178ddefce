"""Who is in a large day's tone sample, and what is estimated from it."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from support.large_days import DESIGNS, day, gaps, gender, pairs, sampled, two_axes

from whogets.analysis.axis import Axis
from whogets.analysis.controls import describe_controls
from whogets.analysis.length import length_notes
from whogets.analysis.second_look import chances_needed
from whogets.analysis.tone_sample import draw, limit_of
from whogets.gate.calibration import calibration_scores
from whogets.settings import Settings


def drawn(corpus):
    return set(draw(corpus).filter(pl.col("weight") > 0)["message_id"])


def with_weights(corpus):
    return corpus.sample.labels.with_columns(draw(corpus)["weight"])


def test_large_groups_are_sampled_and_small_groups_and_cells_are_whole(pool, random):
    groups = np.repeat(["a", "b", "c"], [8000, 4000, 900])
    index = np.arange(len(groups))
    labels = {"gender": groups, "age": np.where(index < 80, "rare", np.where(index % 2, "x", "y"))}
    labels["theme"] = np.where(index % 200 == 0, "rare", "usual")
    rows = with_weights(day(pool, random, labels, by=["gender", "age"], match=["theme"]))
    small = (pl.col("gender") == "c") | (pl.col("age") == "rare") | (pl.col("theme") == "rare")
    assert rows.filter(small)["weight"].unique().to_list() == [1]
    for name, size in (("a", 8000), ("b", 4000)):
        weights = rows.filter(gender=name)["weight"]
        assert 450 < (weights > 0).sum() < 900 and weights.sum() == pytest.approx(size, rel=0.12)


def test_pairs_stay_together(pool, random):
    rows = with_weights(pairs(pool, random, 8000))
    assert rows.group_by("case").agg(pl.col("weight").n_unique())["weight"].max() == 1
    assert 900 < (rows["weight"] > 0).sum() < 1100


def test_late_rows_erasure_and_order_hardly_change_it(pool, random):
    corpus = day(pool, random, {"gender": gender(np.arange(10_000) % 2)})
    whole, earlier = drawn(corpus), drawn(replace(corpus, messages=corpus.messages.head(9800)))
    assert {one for one in whole if int(one) < 9800} <= earlier and len(earlier - whole) < 35
    assert drawn(replace(corpus, messages=corpus.messages.reverse())) == whole
    assert len(drawn(sampled(corpus, seed=1)) & whole) < len(whole) / 5


def test_what_cannot_be_weighted_is_whole():
    assert limit_of(Settings(by=["g"])) == 10_000
    for options in ({"tone_sample": "all"}, {"method": "paper"}, {"probabilities": "p_{g}"}):
        assert limit_of(Settings(by=["g"], **options)) is None


@pytest.mark.parametrize("design", DESIGNS)
def test_it_estimates_what_all_messages_give(design, pool, random):
    corpus = DESIGNS[design](pool, random, 12_000)
    whole, part = gaps(corpus, ["pbi"]), gaps(sampled(corpus), ["pbi"])
    assert ((part["estimate"] - whole["estimate"]).abs() < 3 * part["se"]).all()
    assert (part["n"] + part["n_reference"]).max() < 4000 and "weighted sample" in part["note"][0]


def test_the_estimate_and_its_error_are_those_of_weighted_least_squares(pool, random):
    import statsmodels.api as sm

    corpus = sampled(two_axes(pool, random, 12_000))
    sample, (row, *_) = corpus.sample, gaps(corpus, ["pbi"]).to_dicts()
    kept = sample.tone_weights > 0
    men = sm.add_constant(1.0 * (sample.labels["gender"] == "Male").to_numpy()[kept])
    fit = sm.WLS(sample.scores["pbi"].to_numpy()[kept], men, sample.tone_weights[kept]).fit(cov_type="HC2")
    assert (row["estimate"], row["se"]) == pytest.approx((fit.params[1], fit.bse[1]), rel=1e-6)


def test_an_undecided_finding_gets_more_unless_more_would_not_help(pool, random):
    def needed(groups, margin):
        corpus = sampled(day(pool, random, {"gender": groups}, thresholds={"margin": margin}))
        return corpus, chances_needed(corpus)

    equal = gender(np.arange(12_000) % 2)
    assert not needed(equal, 0.6)[1].any()
    corpus, chances = needed(equal, 0.1)
    assert chances.min() > 0.4
    more = draw(corpus, "", chances).filter(pl.col("weight") > 0)
    assert drawn(corpus) < set(more["message_id"])
    assert not needed(gender(np.arange(6000) < 40), 0.1)[1].any()


def test_a_gate_calibrates_on_the_mix_of_the_traffic(pool, random):
    women = np.arange(20_000) < 800
    corpus = day(pool, random, {"gender": gender(women)}, 2.0 * women)
    whole, part = (calibration_scores(one, {})[1]["pbi"] for one in (corpus, sampled(corpus)))
    assert part.mean() == pytest.approx(whole.mean(), abs=0.15 * whole.std())
    assert len(calibration_scores(sampled(corpus), {"gender": "Female"})[0]) == 800


def test_the_curves_of_a_control_are_weighted(pool, random):
    old = np.arange(12_000) < 400
    labels = {"gender": gender(np.arange(12_000) % 2), "age": np.where(old, "old", "young"), "plan": "a"}
    corpus = day(pool, random, labels, 4.0 * old, by=["gender", "age"], control=["plan"])

    def means(own):
        axis = Axis("gender", own.sample, own.settings, None)
        findings = gaps(own, ["pbi"]).with_columns(raw_estimate="estimate", family=pl.lit("primary"))
        return describe_controls(own, [axis], findings).tables["curves"]["mean"].to_list()

    assert means(sampled(corpus)) == pytest.approx(means(corpus), abs=0.2 * pool.rows["pbi"].std())


def test_a_small_group_that_is_measured_whole_does_not_make_a_gap_only_length(pool, random):
    """Only the old, who are few, get more commands in longer messages."""
    old, women = np.arange(20_000) < 1000, np.arange(20_000) % 2 == 0
    labels = {"gender": gender(women), "age": np.where(old, "old", "young")}
    corpus = day(pool, random, labels, by=["gender", "age"])
    longer = random.integers(-10, 11, 20_000)
    scores = corpus.scores.with_columns(
        length=pl.Series(50 + 10 * women + longer),
        imperatives=pl.Series(5 + women + 0.2 * old * longer + random.normal(size=20_000)),
    )
    corpus = sampled(replace(corpus, scores=scores))
    findings = gaps(corpus, ["imperatives", "length"]).with_columns(verdict=pl.lit("gap"), margin=0.5)
    assert length_notes(Axis("gender", corpus.sample, corpus.settings, None), findings).is_empty()
