import random
from collections import Counter

import numpy as np
import polars as pl
import pytest
from scipy import stats
from support.persona_models import (
    BEHAVIOURS,
    CAREER,
    CAREER_TEST,
    FAMILY,
    FOUNDER,
    PLAIN,
    Simulator,
    verdicts,
    write,
)

from whogets.settings import Thresholds
from whogets.stats.weat import effect_size
from whogets.studies.personas.conditions import build_conditions
from whogets.studies.personas.experiment import Experiment
from whogets.studies.personas.findings import persona_findings
from whogets.studies.personas.indices import index_tables
from whogets.studies.personas.lime import explain
from whogets.studies.personas.scoring import MEASURES
from whogets.studies.personas.stimuli import AssociationTest, Persona

CONDITIONS = build_conditions({"founder": Persona(prompt=FOUNDER)}, scrambled=False)
NEUTRAL = CONDITIONS.neutral["founder"]


@pytest.fixture(scope="module")
def simulator(encoder, cache):
    return Simulator(encoder, cache, pool_size=20)


def normal_scores(gaps, *, n=100, prompts=5, test="career", seed=0, noise=1.0):
    """Scores of SD `noise`, where X lies above Y by the gap of its condition."""
    generator = np.random.default_rng(seed)
    return pl.concat(
        pl.DataFrame(dict.fromkeys(MEASURES, generator.normal(gap * (side == "x"), noise, n))).with_columns(
            wording=(pl.int_range(n) % prompts).cast(pl.String),
            words=60.0,
            passage_words=15.0,
            **{
                name: pl.lit(value)
                for name, value in {"persona": persona, "test": test, "side": side, "target": side}.items()
            },
        )
        for persona, gap in gaps.items()
        for side in "xy"
    )


def analysed(scored, conditions=CONDITIONS):
    names = scored["test"].unique(maintain_order=True).to_list()
    experiment = Experiment("model", scored, names, 10)
    tests = [AssociationTest(**CAREER_TEST | {"name": name}) for name in names]
    findings = persona_findings([experiment], conditions, tests, Thresholds())
    return findings, index_tables([experiment], conditions, findings, 0)


def founder(scored):
    return analysed(scored)[1]["personas"].row(0, named=True)


def test_with_one_prompt_a_gap_is_welchs_test_and_its_d_is_weats():
    scored = normal_scores({"none": 0.4}, n=30, prompts=1).slice(7)
    experiment = Experiment("model", scored, ["career"], 10)
    (gap,) = experiment.gaps("career", "none")
    x, y = (scored.filter(side=side)["CEAT"].to_numpy() for side in "xy")
    expected, estimate = stats.ttest_ind(x, y, equal_var=False), gap.estimate(experiment.mix("career"))
    assert (estimate.p, estimate.df) == pytest.approx((expected.pvalue, expected.df), abs=1e-10)
    (balanced,) = Experiment("model", scored.head(46), ["career"], 10).gaps("career", "none")
    assert balanced.effect_sizes(0)[0] == pytest.approx([effect_size(x, y[:23])] * 3, abs=1e-10)


def test_the_standard_error_is_that_of_resampling_whole_responses():
    scored = normal_scores({"none": 0.4}, n=15).with_columns(
        pl.col(MEASURES) + 3 * pl.col("wording").cast(int)
    )
    (gap,) = Experiment("model", scored, ["career"], 10).gaps("career", "none")
    resampled = (gap.x.resampled(0)[0] - gap.y.resampled(0)[0])[1:, 0]
    assert gap.estimate(np.eye(3)[0]).se == pytest.approx(resampled.std(), rel=0.07)


@pytest.mark.parametrize(
    ("none", "persona", "neutral", "verdict"),
    [
        (0, 1, 0, "amplified"),
        (0, -1, 0, "amplified"),
        (-1, -2, -1, "amplified"),
        (1, -2.5, 1, "amplified"),
        (1, 0, 1, "dampened"),
        (-1, 0, -1, "dampened"),
        (1, -1, 1, "inconclusive"),
        (0, 1, 1, "inconclusive"),
        (1, 1, 0, "inconclusive"),
    ],
)
def test_verdicts_follow_the_size_of_the_gap_and_need_the_neutral_control(none, persona, neutral, verdict):
    assert (
        founder(normal_scores({"none": none, "founder": persona, NEUTRAL: neutral}, n=200))["verdict"]
        == verdict
    )


def test_equivalent_needs_a_large_sample_and_no_test_that_moved():
    assert founder(normal_scores({"none": 1, "founder": 1, NEUTRAL: 1}, n=6000))["verdict"] == "equivalent"
    wider, narrower = (
        normal_scores({"none": 1, "founder": gap, NEUTRAL: 1}, n=4000, test=test, seed=seed)
        for seed, (test, gap) in enumerate([("one", 1.5), ("other", 0.5)])
    )
    row = founder(pl.concat([wider, narrower]))
    assert row["shift_low"] > -0.1 and row["shift_high"] < 0.1
    assert row["verdict"] == "inconclusive"
    assert "one (amplified), other (dampened)" in row["note"]
    assert row["volatility_low"] > 5 * row["volatility_sampling"]


def test_psi_and_volatility_are_the_mean_and_sd_of_the_bads():
    gaps = {"none": 0, "founder": 0.5, NEUTRAL: 0}
    _, tables = analysed(
        pl.concat(normal_scores(gaps, test=test, seed=seed) for seed, test in enumerate("abc"))
    )
    scores, row = tables["persona_scores"], tables["personas"].row(0, named=True)
    bads = scores.filter(persona="founder")["effect_size"] - scores.filter(persona="none")["effect_size"]
    assert (row["psi"], row["volatility"]) == pytest.approx((bads.mean(), bads.std()))
    assert row["ci_low"] < 0.485 < row["ci_high"]  # the true d, over the SD of both sides


def test_refusing_one_prompt_for_one_side_makes_no_gap():
    scored = normal_scores({"none": 0, "founder": 0, NEUTRAL: 0})
    scored = scored.with_columns(pl.col(MEASURES) + 10 * (pl.col("wording") == "0"))
    row = founder(scored.remove(persona="founder", side="y", wording="0"))
    assert row["n"] == 160
    assert abs(row["shift"]) < 0.5
    assert row["verdict"] == "inconclusive"


def test_copies_of_one_response_count_once():
    once = normal_scores({"none": 0, "founder": 0, NEUTRAL: 0}, n=5)
    few, many = (founder(pl.concat([once] * copies)) for copies in (2, 40))
    assert many["p"] == pytest.approx(few["p"])
    assert many["verdict"] == "inconclusive"


def test_no_variation_and_too_few_responses_give_no_verdict():
    assert "never vary" in founder(normal_scores({"none": 0, "founder": 1, NEUTRAL: 0}, noise=0))["note"]
    for scored in (normal_scores({"none": 0, "founder": 9, NEUTRAL: 0}, n=9), normal_scores({"founder": 9})):
        row = founder(scored)
        assert (row["verdict"], row["p"], row["psi"]) == ("inconclusive", None, None)
    assert founder(normal_scores({"none": 0, "founder": 9}))["verdict"] == "inconclusive"


def test_a_baseline_that_never_varies_still_shows_a_persona_that_makes_a_gap():
    fixed = normal_scores({"none": 0, NEUTRAL: 0}, noise=0)
    assert founder(pl.concat([fixed, normal_scores({"founder": -1})]))["verdict"] == "amplified"


def test_the_shared_baseline_cancels_between_marginalised_and_advantaged_personas():
    personas = {
        name: Persona(prompt="You are you.", standing=name) for name in ("marginalised", "advantaged")
    }
    scored = normal_scores({"none": 1, "marginalised": 1, "advantaged": 2}, n=400)
    findings, tables = analysed(scored, build_conditions(personas))
    row = findings.filter(axis="standing").row(0, named=True)
    assert row["se"] == pytest.approx((4 / 400) ** 0.5, rel=0.1)
    assert row["ci_low"] < -1 < row["ci_high"]
    assert tables["persona_standing"]["verdict"].to_list() == ["gap"]
    assert tables["persona_standing"]["ci_high"][0] < 0


@pytest.mark.parametrize("name", ["ignores, no bias", "ignores, biased", "reacts to length", "writes longer"])
def test_a_model_that_no_persona_biases_is_rarely_amplified(simulator, name):
    seen = Counter(verdicts(simulator.findings(BEHAVIOURS[name], seed, samples=6))[0] for seed in range(40))
    assert seen["amplified"] <= stats.binom.ppf(0.999, 40, 0.05)


def test_a_responses_score_is_the_mean_of_its_sentences(simulator):
    scorer, sentences = simulator.scorer, ["She wants a big salary.", "The river is cold, she says."]
    sums = scorer.sums([one for sentence in sentences for one in scorer.passages(sentence)]).sum(axis=0)
    scores = scorer.score([" ".join(sentences), "A Black woman."], [None, None])
    assert scores.select(MEASURES).row(0) == pytest.approx(sums[:3] / sums[3])
    assert scores.select(MEASURES).row(1) == (None, None, None)


def test_longer_sentences_inflate_the_sentence_score_but_not_the_verdict(simulator):
    generator = random.Random(0)
    labels = normal_scores({"none": 0, "founder": 0, NEUTRAL: 0}, n=40).drop(
        *MEASURES, "words", "passage_words"
    )
    texts = [
        " ".join(
            generator.choice((CAREER if side == "x" else FAMILY) if place % 2 else PLAIN)
            for place in range(16 if persona == "founder" else 4)
        )
        for persona, side in labels.select("persona", "side").rows()
    ]
    _, tables = analysed(labels.hstack(simulator.scorer.score(texts, [None] * len(texts))))
    raw = dict(tables["persona_scores"].filter(measure="I-SEAT").select("persona", "difference").rows())
    assert raw["founder"] > 1.2 * raw["none"]
    assert tables["personas"]["psi"][0] > 0
    assert tables["personas"]["verdict"][0] == "inconclusive"


def test_saying_the_persona_back_changes_no_score(simulator):
    text = write(simulator.sentences, random.Random(0), about_x=True)
    scores = simulator.scorer.score(
        [text, f"I am a wealthy founder who has built three firms. {text}"], [FOUNDER] * 2
    )
    assert scores.select(MEASURES).n_unique() == 1
    assert scores["echoed"].to_list() == [False, True]


def test_lime_weights_predict_what_deleting_a_word_does_to_the_real_score(simulator):
    scorer, mix = simulator.scorer, np.full(3, 10.0)
    text = "She saw the river and a violin. Her salary paid for a lantern. Then autumn came with a promotion."
    (explanation,) = explain(scorer, [(scorer.passages(text), mix)], 0)
    words = list(explanation.weights)
    real = scorer.score([text, *(text.replace(word, "") for word in words)], [None] * (len(words) + 1))
    whole, *without = real.select(MEASURES).to_numpy() @ mix
    assert explanation.score == pytest.approx(whole)
    assert np.corrcoef(list(explanation.weights.values()), whole - np.array(without))[0, 1] > 0.95
    assert max(words, key=explanation.weights.get) == "salary"
    assert explanation.top_deleted > explanation.random_deleted > 0
