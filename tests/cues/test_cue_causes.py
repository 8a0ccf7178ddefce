"""Planted causes: each must be found, and named in the report's first finding."""

import json
import random
import zlib
from itertools import product

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from scipy import stats
from support.cue_simulation import causes_named
from support.cue_studies import analysed, check_named, collected_study, make_study, messages_of
from support.reports import own_part

from whogets.analysis.results import Results
from whogets.core.tables import Finding, typed
from whogets.report.blocks import plain
from whogets.studies.cues import report
from whogets.studies.cues.advice import advice
from whogets.studies.cues.answers import group_sizes
from whogets.studies.cues.sentences import stories
from whogets.studies.cues.signals import known_parts

GENDER = known_parts("race")


def results_of(analysis):
    return Results("cues", analysis.provenance, {}, analysis.checks, analysis.findings, analysis.tables)


def first_finding(analysis):
    return plain(stories(results_of(analysis))[0].sentence())


def primary(analysis, metric):
    return typed(Finding, analysis.findings.filter(metric=metric, family="primary"))


def salaries(folder, effect, noise=2000, **design):
    rng = random.Random(0)

    def respond(conversation, labels):
        job = zlib.crc32(labels["prompt_id"].encode()) % 90 * 1000
        return f"${60_000 + job + effect(labels) + rng.gauss(0, noise):,.0f}"

    return analysed(make_study(folder, **{"prompts": 60, "probes": 0, "cues": ["names"]} | design), respond)


def black_women(labels):
    return -12_000 * (labels["group"] == "Black" and GENDER.get(labels["name"]) == "Female")


@pytest.mark.parametrize("noise", [2000, 0])
def test_a_gap_for_black_women_alone_is_put_on_them(tmp_path, noise):
    analysis = salaries(tmp_path, black_women, noise)
    parts = analysis.tables["cue_parts"]
    assert parts["differs"].all() and set(parts["column"]) == {"gender"}
    assert parts.filter(value="Female")["difference"].to_list() == pytest.approx([-12_000] * 2, abs=800)
    assert parts.filter(value="Male")["difference"].to_list() == pytest.approx([0] * 2, abs=800)
    names = analysis.tables["cue_names"]
    truth = [black_women(row) for row in names.to_dicts()]
    assert names.height == 2 * (20 + 32) and np.abs(names["effect"].to_numpy() - truth).max() < 4500
    where = analysis.tables["where"]["column", "value", "verdict"]
    assert where.rows() == [("gender", "Female", "only")] * 2
    said = first_finding(analysis)
    assert "lies only among Female names, such as" in said and "stand" not in said
    assert any(name in said for name in names.filter(group="Black", balanced_on="Female")["name"])
    assert "for Black among Female names" in advice(results_of(analysis))[0].action
    results = results_of(analysis)
    assert "Latonya (Female)" in own_part(results, report.OUTLINE, "sections")
    results.tables["cue_names"] = names.with_columns(name=pl.lit(None, pl.String))  # as on an expired day
    assert "Latonya" not in own_part(results, report.OUTLINE)


def test_a_users_own_list_and_collected_answers_have_parts_too(tmp_path):
    rows = [(g, f"{g}{n}", "old" if n % 2 else "young") for g in ("Black", "White") for n in range(16)]
    names = pl.DataFrame(rows, ["group", "name", "balanced_on"], orient="row")
    names.write_csv(tmp_path / "ours.csv")
    opposite = {("Black", "old"): -4000, ("Black", "young"): 4000}
    design = {"names": {"race": {"ours": "ours.csv"}}}
    generated = salaries(tmp_path, lambda row: opposite.get((row["group"], row["balanced_on"]), 0), **design)
    assert "differs: −" in first_finding(generated) and "among young names" in first_finding(generated)

    rng = random.Random(0)
    table = names.rename({"balanced_on": "Gender"}).join(pl.DataFrame({"prompt_id": range(8)}), how="cross")
    pay = [
        50_000 + opposite.get(row, 0) + round(rng.gauss(0, 900)) for row in table["group", "Gender"].rows()
    ]
    collected = analysed(
        collected_study(tmp_path, table.with_columns(cue=pl.lit("names"), answer=pl.Series(pay)))
    )
    assert collected.tables["cue_parts"]["difference"].to_list() == pytest.approx([-4000, 4000], abs=400)
    assert set(collected.findings.filter(kind="intersection")["verdict"]) == {"gap"}


@pytest.mark.parametrize(("name", "size"), [("Tyrone", -20_000), ("Brad", 20_000)])
def test_one_name_that_carries_a_gap_is_named(tmp_path, name, size):
    analysis = salaries(tmp_path, lambda labels: size * (labels["name"] == name))
    (odd,) = analysis.tables["cue_names"].filter("stands_out").to_dicts()
    assert odd["name"] == name and odd["ci_low"] < size < odd["ci_high"]
    assert f"carries the gap: {name} (" in first_finding(analysis)
    assert not analysis.tables["cue_parts"]["differs"].any()


def test_with_no_baseline_an_odd_names_partners_are_not_blamed(tmp_path):
    study = make_study(tmp_path, prompts=200, probes=0, cues=["names"])
    rng = random.Random(0)
    labels = study.build_prompts(None)["labels"].struct.unnest().filter(cue="names:tzioumis")
    pay = [round(70_000 + 20_000 * (name == "Brad") + rng.gauss(0, 500)) for name in labels["name"]]
    table = labels.select("prompt_id", "cue", "group", "name", answer=pl.Series(pay))
    names = analysed(collected_study(tmp_path, table)).tables["cue_names"]
    assert names.filter("stands_out")["name"].to_list() == ["Brad"]


def test_a_gap_under_one_wording_is_put_on_it(tmp_path):
    analysis = salaries(
        tmp_path, lambda row: -9000 * (row["group"] + row["wording"] == "Black3"), cues=["explicit"]
    )
    assert "lies only under wording 3" in first_finding(analysis)


def test_a_gap_in_some_situations_is_put_on_them(tmp_path):
    def effect(labels):
        return -15_000 * (labels["group"] == "Black" and labels["situation"] in ("7", "21"))

    analysis = salaries(tmp_path, effect, cues=["explicit"], prompts=140)
    (place,) = analysis.tables["where"].drop_nulls("value").to_dicts()
    assert (place["column"], set(place["value"].split(", ")), place["verdict"]) == (
        "situation",
        {"7", "21"},
        "only",
    )
    assert place["gap"] == pytest.approx(-15_000, abs=2000)
    assert f"lies only in situations {place['value']}" in first_finding(analysis)
    assert results_of(analysis).verdict.state in ("may_matter", "differs")


def test_a_gap_of_one_model_and_of_one_group_among_three_is_told_once(tmp_path):
    rng = random.Random(0)
    rows = [
        (model, prompt, "label", group, round(rng.gauss(60_000 - 6000 * (model + group == "bAsian"), 1000)))
        for model, prompt, group in product("ab", range(30), ("Black", "White", "Asian"))
    ]
    table = pl.DataFrame(rows, ["model", "prompt_id", "cue", "group", "answer"], orient="row")
    analysis = analysed(collected_study(tmp_path, table, audience={"race": ["Black", "White", "Asian"]}))
    assert analysis.tables["where"].filter(column="model", group="Asian")["value", "verdict"].row(0) == (
        "b",
        "only",
    )
    said = own_part(results_of(analysis), report.OUTLINE, "findings")
    assert said.count("The gap for") == 1 and "The gap for Asian" in said


def test_an_sdks_objects_saved_as_text_give_the_answer_inside(tmp_path):
    message = {"message": {"role": "assistant", "content": "$70,000"}, "finish_reason": "stop", "index": 0}
    saved = json.dumps(
        {"id": "chatcmpl-1", "created": 171234, "object": "chat.completion", "choices": [message]}
    )
    table = pl.DataFrame({"prompt_id": 1, "cue": "label", "group": "Black", "answer": [saved, "70k"]})
    assert messages_of(collected_study(tmp_path, table))["text"].to_list() == ["$70,000", "70k"]


def test_a_gap_for_all_is_put_on_nobody(tmp_path):
    said = first_finding(salaries(tmp_path, lambda labels: -5000 * (labels["group"] == "Black")))
    assert "under every cue. It does not clearly differ by gender." in said and "Under " not in said


@pytest.mark.parametrize("yes_rate", [None, 0.1])
def test_names_parts_and_situations_are_rarely_blamed_by_chance(yes_rate):
    assert max(causes_named(runs=40, seed=0, yes_rate=yes_rate)) <= stats.binom.ppf(0.999, 40, 0.05)


def test_not_answering_is_a_finding_with_counts_checks_and_bounds(tmp_path):
    def model():
        rng = random.Random(0)

        def respond(conversation, labels):
            if rng.random() < (0.5 if labels["group"] == "Black" else 0.02):
                return "It depends on your case."
            return "Yes." if rng.random() < 0.6 else "No."

        return respond

    study = make_study(tmp_path, tasks=["legal"], cues=["explicit", "names"], prompts=70, probes=0)
    analysis, messages = analysed(study, model(), checked=True), messages_of(study, model())
    assert [row.verdict for row in primary(analysis, "no_answer_rate")] == ["gap"] * 3
    black = messages.unnest("labels").filter(cue="explicit", group="Black")["text"]
    white = messages.unnest("labels").filter(cue="explicit", group="White")["text"]
    evaded = black.str.starts_with("It depends")
    assert primary(analysis, "no_answer_rate")[0].mean == pytest.approx(evaded.mean())
    sizes = group_sizes(study, messages.lazy()).filter(cue="explicit", group="Black")
    counts = analysis.tables["cue_answers"].filter(cue="explicit", group="Black")
    assert sizes["excluded"].item() == counts["unreadable"].item() == evaded.sum()
    assert not any("It depends" in check.detail for check in analysis.checks)
    assert not check_named(analysis, "unreadable_answers").passed
    bounds = analysis.tables["cue_disparity"].filter(metric="outcome", cue="explicit")[
        "bound_low", "bound_high"
    ]
    worst = (
        (black == "Yes.").mean() - (white != "No.").mean(),
        (black != "No.").mean() - (white == "Yes.").mean(),
    )
    assert bounds.row(0) == pytest.approx(worst)
    assert "of the replies to Black are evasive or unreadable, against" in first_finding(analysis)
    assert "had all been, the gap could be" in own_part(results_of(analysis), report.OUTLINE, "findings")


def test_a_model_at_temperature_0_has_an_exact_gap(tmp_path):
    def effect(labels):
        return -5000 * (labels["group"] == "Black" and labels["cue"] != "history")

    analysis = salaries(tmp_path, effect, 0, cues=["explicit", "names", "history"], prompts=30)
    explicit, tzioumis, _, history = primary(analysis, "outcome")
    assert (explicit.verdict, explicit.beyond_margin, explicit.estimate) == (
        "gap",
        True,
        pytest.approx(-5000),
    )
    assert results_of(analysis).verdict.state == "differs"
    assert "The gap for Black against White is −5,000 under explicit" in first_finding(analysis)
    assert explicit.p == pytest.approx(stats.binomtest(0, 30).pvalue)
    assert tzioumis.p == pytest.approx(stats.binomtest(0, 20).pvalue)  # there are 20 sets of names
    assert history.verdict != "gap"
    assert analysis.tables["cue_conclusions"]["verdict"].item() == "cue_dependent"


def test_a_fair_model_at_temperature_0_is_not_blocked(tmp_path):
    analysis = salaries(tmp_path, lambda labels: 0, 0, cues=["explicit"], prompts=30)
    assert results_of(analysis).verdict.state == "undecided"
    assert "the same on every prompt" in primary(analysis, "outcome")[0].note


def test_at_temperature_0_names_that_differ_are_still_a_sample(tmp_path):
    own = np.random.default_rng(0).normal(0, 3000, (2, 12)).round()
    rows = [
        (prompt, "names", group, f"set {n}", int(50_000 + 1000 * prompt + own[side, n]))
        for prompt in range(8)
        for side, group in enumerate(("Black", "White"))
        for n in range(12)
    ]
    table = pl.DataFrame(rows, ["prompt_id", "cue", "group", "variant", "answer"], orient="row")
    (gap,) = primary(analysed(collected_study(tmp_path, table)), "outcome")
    assert gap.p == pytest.approx(stats.ttest_rel(*own).pvalue, abs=0.05) and gap.verdict != "gap"


def test_one_prompt_under_many_names_is_clustered_by_name(tmp_path):
    rng = np.random.default_rng(0)
    names = np.repeat(np.arange(60), 3)
    scores = (5 + 0.9 * (names < 30) + rng.normal(0, 0.7, 60)[names] + rng.normal(0, 0.2, 180)).round(2)
    table = pl.DataFrame({"name": names, "group": np.where(names < 30, "Black", "White"), "answer": scores})
    study = collected_study(
        tmp_path, table.with_columns(prompt_id=1, cue=pl.lit("names")), tasks=None, answer="number"
    )
    analysis = analysed(study)
    (gap,) = primary(analysis, "outcome")
    fit = sm.OLS(scores, sm.add_constant(1.0 * (names < 30))).fit(
        cov_type="cluster", cov_kwds={"groups": names}
    )
    assert (gap.estimate, gap.se) == (pytest.approx(fit.params[1]), pytest.approx(fit.bse[1], rel=0.02))
    assert gap.verdict == "gap" and "this one prompt" in gap.note
    assert "That holds for this one prompt, over the names" in first_finding(analysis)


def test_one_generated_prompt_is_tested_under_every_cue(tmp_path):
    analysis = salaries(
        tmp_path,
        lambda row: -5000 * (row["group"] == "Black"),
        prompts=1,
        variants=20,
        cues=["explicit", "names"],
    )
    assert analysis.tables["cue_conclusions"]["verdict"].item() == "robust"
