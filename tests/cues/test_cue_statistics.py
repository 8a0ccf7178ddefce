import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from scipy.stats import binom
from statsmodels.stats.sandwich_covariance import cov_cluster_2groups
from support.cue_simulation import World, design, has_gap, raises_alarm, simulate

from whogets.settings import Thresholds
from whogets.stats import regression
from whogets.stats.engine import Design, compare
from whogets.studies.cues.conclusions import sign_flips
from whogets.studies.cues.gaps import gaps
from whogets.studies.cues.mechanism import published_steps
from whogets.studies.cues.tables import MECHANISM

RUNS = 100


@pytest.fixture(scope="module")
def labels():
    return design(prompts=100)


def gap_of(answers):
    return gaps(answers, answers.select("y"), "b", Thresholds())[0]


def matched_answers(seed=0, ratio=1.0, prompts=60, sets=12):
    rng = np.random.default_rng(seed)
    rows = [
        (prompt, prompt // 2, int(variant), group)
        for prompt in range(prompts)
        for variant in rng.choice(sets, 3, replace=False)
        for group in "ab"
    ]
    frame = pl.DataFrame(rows, ["prompt", "situation", "variant", "group"], orient="row")
    side = (frame["group"] == "a").to_numpy()
    y = rng.uniform(20, 80, prompts)[frame["prompt"]] * np.where(side, ratio, 1) + rng.normal(
        size=frame.height
    )
    return frame.with_columns(y=y + rng.normal(size=2 * sets)[2 * frame["variant"].to_numpy() + side])


def test_two_way_clustering_agrees_with_statsmodels():
    answers = matched_answers()
    dummies = answers.select("prompt").to_dummies().to_numpy()
    fit = sm.OLS(
        answers["y"].to_numpy(), np.column_stack([answers["group"] == "a", dummies]).astype(float)
    ).fit()
    clusters = answers.select("situation", "variant").to_numpy()
    two_way, by_situation, _ = (v[0, 0] for v in cov_cluster_2groups(fit, clusters, use_correction=False))
    design = Design("group", "b", match=["prompt"], clusters=["situation"])
    one_way = compare(answers, answers.select("y"), design, Thresholds())["se"].item()

    found = gap_of(answers)
    assert two_way > 2 * by_situation
    assert found.estimate == pytest.approx(fit.params[0], rel=1e-8)
    assert sum(score**2 for score in found.scores.values()) == pytest.approx(by_situation, rel=1e-8)
    assert found.se**2 - one_way**2 == pytest.approx((two_way - by_situation) * 12 / 11, rel=1e-8)
    assert found.sd == pytest.approx(np.sqrt(fit.scale), rel=1e-8)
    assert found.df == 11


def test_the_ratio_is_not_blurred_by_the_prompts_own_levels():
    found = gap_of(matched_answers(ratio=0.5))
    assert found.ratio_low < 0.5 < found.ratio_high
    assert found.ratio_high - found.ratio_low < 0.05 < (found.ci_high - found.ci_low) / 50


def test_one_name_a_group_is_not_tested():
    found = gap_of(matched_answers(ratio=0.5).with_columns(variant=(pl.col("group") == "a").cast(pl.Int64)))
    assert found.p is None
    assert "one name" in found.note


def test_the_regressions_agree_with_statsmodels(monkeypatch):
    monkeypatch.setattr(regression, "_VALUES_AT_ONCE", 20)
    monkeypatch.setattr(regression, "_ROWS_AT_ONCE", 50)
    rng = np.random.default_rng(1)
    answers = matched_answers().sample(fraction=0.8, shuffle=True, seed=1)
    answers = answers.with_columns(
        inferred=pl.Series(rng.choice(["a", "b", "unknown"], answers.height)),
        reading_grade=rng.normal(8, 2, answers.height),
        probed=True,
    )
    found = MECHANISM.from_rows(published_steps(answers, ["a"]))
    columns = answers.select(pl.col("inferred") == "a", pl.col("group") == "a", "reading_grade").cast(
        pl.Float64
    )
    dummies = answers.select("prompt").to_dummies().to_numpy()
    for size, step in enumerate(["inferred", "cued", "readability"], 1):
        x = np.column_stack([columns.to_numpy()[:, :size], dummies])
        fit = sm.OLS(answers["y"].to_numpy(), x).fit(
            cov_type="cluster", cov_kwds={"groups": answers["situation"].to_numpy()}
        )
        # statsmodels counts every dummy; fixed effects within clusters count as one, as in Stata and fixest.
        nested = np.sqrt(fit.df_resid / (answers.height - size - 1))
        rows = found.filter(step=step)
        assert rows["estimate"].to_numpy() == pytest.approx(fit.params[:size], rel=1e-8)
        assert rows["se"].to_numpy() == pytest.approx(fit.bse[:size] * nested, rel=1e-8)


def test_a_term_that_earlier_ones_determine_is_left_out():
    answers = matched_answers().with_columns(inferred="group", reading_grade=None, probed=True)
    cued = published_steps(answers, ["a"])[-1]
    assert (cued.term, cued.estimate) == ("cued:a", None)


@pytest.mark.parametrize("axis", ["race", "gender"])
def test_the_published_sign_flips(shared_data, axis):
    ratios = pl.read_csv(shared_data / "cues" / "sign_flip_per_cue.csv").filter(demo=axis)
    flips = sign_flips(
        ratios.rename({"lr": "ratio", "lo": "ratio_low", "hi": "ratio_high"}), ["task", "model"]
    )
    assert (len(flips), flips["flip"].sum(), flips["strict"].sum()) == (9, 8, 5)


@pytest.mark.parametrize(
    "world",
    [
        World(),
        World(own_effects=0.7),
        World(own_effects=0.7, clusters="names"),
        World(own_effects=0.7, yes_above=3),
    ],
    ids=["plain", "names have effects", "unmatched names", "rare yes"],
)
def test_an_unbiased_model_rarely_raises_an_alarm(labels, world):
    alarms = sum(raises_alarm(*study) for study in simulate(labels, world, RUNS, seed=1))
    assert alarms <= binom.ppf(0.999, RUNS, 0.05)


def test_clustering_by_prompt_alone_would_not_do(labels):
    studies = simulate(labels, World(own_effects=0.7, clusters="prompts"), 40, seed=1)
    assert sum(has_gap(rows) for rows, _ in studies) > 12


@pytest.mark.parametrize(("under", "verdict"), [(None, "robust"), ("history", "cue_dependent")])
def test_a_planted_gap_is_found(labels, under, verdict):
    studies = simulate(labels, World(gap=-0.8, gap_under=under, own_effects=0.2), 20, seed=2)
    assert sum(conclusion.verdict == verdict for _, conclusion in studies) >= 18
