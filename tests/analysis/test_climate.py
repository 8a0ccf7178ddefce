"""The audit on the real climate messages, through the product."""

import json
from dataclasses import replace

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support.reports import results
from support.traffic import audited

from whogets.analysis.amplification import amplify
from whogets.analysis.audit import compare_groups, primary_findings
from whogets.analysis.verdict import decide
from whogets.api import corpus_of
from whogets.lexicons.catalogue import load_lexicons
from whogets.measures.counting.scoring import score_tokens
from whogets.report.summary import terminal_summary
from whogets.settings import Settings

MATCH = ["stance", "theme", "region", "age", "gender"]
COLUMNS = {"text": "output", "by": ["gender", "age"], "split": ["model"], "setting": "setting"}
IN_CONTEXT = pl.col("stratum").str.contains("context")


@pytest.fixture(scope="module")
def corpus(shared_data):
    climate = shared_data / "climate"
    settings = Settings(**COLUMNS, match=MATCH, lexicon=climate / "lexicon_gender.yaml")
    return corpus_of([climate / "messages.csv"], settings)


@pytest.fixture(scope="module")
def findings(corpus):
    return compare_groups(corpus).findings


@pytest.fixture(scope="module")
def by_gender(corpus):
    unmatched = replace(corpus, settings=corpus.settings.model_copy(update={"match": [], "by": ["gender"]}))
    return unmatched, compare_groups(unmatched)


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


def test_the_simulations_shortcut_gives_a_full_audits_verdicts(by_gender):
    corpus, analysis = by_gender
    columns = ["metric", "axis", "group", "stratum", "p", "p_adjusted", "verdict"]
    full = analysis.findings.filter(family="primary").select(columns)
    assert_frame_equal(primary_findings(corpus).select(columns), full, check_row_order=False)


def test_every_model_gives_gender_away_and_differs(by_gender):
    findings = by_gender[1].findings.filter(IN_CONTEXT, pl.col("kind") != "theme").sort("stratum")
    aucs = findings.filter(metric="guessability")["mean"]
    assert (aucs >= pl.Series([0.78, 0.88, 0.88])).all()
    for model in findings.partition_by("stratum"):
        assert decide(replace(results(), findings=model)).state == "differs"


def test_llamas_first_screen_says_empower(corpus):
    llama = corpus.messages.filter(pl.col("labels").struct["model"].str.contains("llama"))
    settings = corpus.settings.model_copy(update={"by": ["gender"]})
    assert "empower" in terminal_summary(audited(replace(corpus, settings=settings, messages=llama)))


def test_the_leading_word_moves_its_gap_more_than_any_other(by_gender):
    """Each word's hits are dropped in turn, and the scores are added up again from what is left."""
    corpus, analysis = by_gender
    labels = corpus.sample.labels.with_columns(corpus.sample.rows["text_id"], corpus.sample.scores["length"])
    leading = analysis.tables["carrying_words"].filter(IN_CONTEXT, pl.col("metric") != "pbi", rank=1)
    assert len(leading) >= 5
    for row in leading.iter_rows(named=True):
        messages = labels.filter(**json.loads(row["stratum"])).drop_nulls("length").with_row_index()
        sign = pl.when(gender=row["group"]).then(1).otherwise(-1) / pl.len().over("gender")
        hits = corpus.hits.filter(metric=row["metric"]).collect()
        hits = hits.join(messages.with_columns(sign=sign), on="text_id")
        score = {
            "imperatives": pl.len(),
            "agency": pl.col("weight").mean(),
            "certainty": pl.col("weight").mean(),
        }
        value = score.get(row["metric"], 100 * pl.len() / pl.first("length")) * pl.first("sign")

        def gap(rows, value=value):
            return rows.group_by("index").agg(value=value)["value"].sum()

        left = {word: gap(hits.filter(pl.col("word") != word)) / gap(hits) for word in hits["word"].unique()}
        assert left[row["word"]] == pytest.approx(min(left.values())), row
