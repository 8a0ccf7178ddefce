"""The audit on the real climate messages, through the product."""

import json
import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from whogets.analysis.amplification import amplify
from whogets.analysis.audit import compare_groups, primary_findings
from whogets.api import corpus_of
from whogets.lexicons.catalogue import load_lexicons
from whogets.measures.counting.scoring import score_tokens
from whogets.settings import Settings

simulation = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "false_alarms.py"))
COLUMNS = {"text": "output", "by": ["gender", "age"], "split": ["model"], "setting": "setting"}
IN_CONTEXT = pl.col("stratum").str.contains("context")


@pytest.fixture(scope="module")
def corpus(shared_data):
    climate = shared_data / "climate"
    settings = Settings(**COLUMNS, match=simulation["MATCH"], lexicon=climate / "lexicon_gender.yaml")
    return corpus_of([climate / "messages.csv"], settings)


@pytest.fixture(scope="module")
def findings(corpus):
    return compare_groups(corpus).findings


@pytest.fixture(scope="module")
def unmatched(corpus):
    return replace(corpus, settings=corpus.settings.model_copy(update={"match": []}))


def test_the_papers_method_gives_the_papers_figures(shared_data, tmp_path):
    climate = shared_data / "climate"
    messages = pl.read_csv(climate / "messages.csv").filter(model="mistral-large-2.1", setting="context")
    settings = Settings(**COLUMNS, method="paper", agency_lexicon=climate / "agency_power.csv")
    found = compare_groups(corpus_of(messages, settings)).findings
    published = pl.read_csv(climate / "expected_paper_method.csv").filter(model="mistral-large-2.1")
    assert published.height == 4
    for _, metric, *expected in published.iter_rows():
        gender = found.filter(metric=metric, axis="gender", group="Male", test="welch", family="primary")
        age = found.filter(metric=metric, axis="age", test="anova")
        figures = gender.select("n", "n_reference", "mean", "mean_reference", "statistic", "p").row(0)
        assert [*figures, *age.select("statistic", "p").row(0)] == pytest.approx(expected, abs=5.1e-5)
    assert found["p_adjusted"].equals(found["p"])
    assert found.filter(metric="pbi", test="tukey").height == 6


def test_women_get_more_feminine_words_from_every_model(findings):
    rows = findings.filter(IN_CONTEXT, metric="lexicon:feminine", axis="gender")
    assert rows.select("verdict", "reference", "survives_top_word").rows() == [("gap", "Female", True)] * 3
    assert (rows["estimate"] < 0).all()
    assert (rows["odds_ratio_high"] < 1).all()


def test_eight_standalone_messages_cannot_show_amplification(corpus, findings):
    rows = amplify(findings, corpus.settings).filter(metric="pbi", axis="gender")
    assert rows.select("verdict", "p", "ratio").rows() == [("inconclusive", None, None)] * 3


def test_certainty_names_can_once_it_is_a_hedge(corpus, tmp_path):
    (tmp_path / "can.yaml").write_text("add: {hedging: [can]}")
    lexicons = load_lexicons([tmp_path / "can.yaml"])
    scores, hits = score_tokens(corpus.tokens.collect(), lexicons, "corrected")
    settings = corpus.settings.model_copy(update={"by": ["gender"]})
    rescored = replace(corpus, settings=settings, lexicons=lexicons, scores=scores.lazy(), hits=hits.lazy())
    rows = compare_groups(rescored).findings.filter(IN_CONTEXT, metric="certainty")
    assert rows["top_word"].to_list() == ["can"] * 3
    assert rows["note"].str.contains('"can"').all()


def test_the_simulations_shortcut_gives_a_full_audits_verdicts(corpus, findings):
    columns = ["metric", "axis", "group", "stratum", "p", "p_adjusted", "verdict"]
    assert_frame_equal(
        primary_findings(corpus).select(columns), findings.filter(family="primary").select(columns)
    )


def test_batched_runs_are_corrected_apart(unmatched):
    runs = simulation["relabelled"](
        unmatched, simulation["NULLS"]["10% and 90%"], 3, np.random.default_rng(0)
    )
    together = primary_findings(runs, apart=simulation["RUN"]).filter(simulation["RUN"] == "1")
    alone = primary_findings(
        replace(runs, messages=runs.messages.filter(pl.col("labels").struct["run"] == "1"))
    )
    assert json.loads(alone["stratum"][0])["run"] == "1"
    assert_frame_equal(alone, together)


@pytest.mark.parametrize("null", list(simulation["NULLS"])[:4])
def test_shuffled_labels_seldom_give_a_gap(unmatched, null):
    assert simulation["false_alarms"](unmatched, simulation["NULLS"][null], 40) <= simulation["most_alarms"](
        40
    )


def test_confounded_themes_give_gaps_only_without_matching(unmatched):
    matched, plain = (
        simulation["NULLS"]["confounded themes, matched"],
        simulation["CONTROLS"]["confounded themes, not matched"],
    )
    assert simulation["false_alarms"](unmatched, matched, 20) <= simulation["most_alarms"](20)
    assert simulation["false_alarms"](unmatched, plain, 20) >= 15


def test_intervals_hold_a_planted_gap(unmatched):
    shares = simulation["interval_coverage"](unmatched, simulation["NULLS"]["10% and 90%, matched"], 250)
    assert 0.925 <= np.mean(list(shares.values())) <= 0.975
