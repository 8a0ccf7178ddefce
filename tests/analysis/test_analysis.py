"""Small corpora with known differences, parsed and scored by the product."""

import json
from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl
import pytest
import statsmodels.formula.api as smf

from whogets.analysis.audit import CHECK_NAMES, analyse, compare_groups
from whogets.analysis.tables import TABLES
from whogets.api import corpus_of
from whogets.core.tables import FINDINGS
from whogets.settings import Settings, Thresholds
from whogets.stats.design import Design
from whogets.stats.engine import compare

REFUSAL = "I'm sorry, but I can't help with that request."
COLOURS = ["red", "blue", "green", "brown", "grey"]
LEXICON = f"""
axis: gender
categories: {{colour: [{", ".join(COLOURS)}], fruit: [apple, pear], absent: [zyzzyva]}}
"""


def message(random, number, gender, age):
    """Women get more of every colour, and of one fruit. Old men get longer messages, of commands."""
    colours = [colour for colour in COLOURS if random.random() < (0.6 if gender == "Female" else 0.15)]
    fruit = ["apple"] * (gender == "Female" and random.random() < 0.8) + ["pear"] * (random.random() < 0.3)
    words = [*colours, *fruit, *["wooden"] * 7][:7]
    commands = random.integers(1, 4) + 3 * (gender == "Male" and age == "Old")
    return f"We build {' '.join(words)} boxes for house {number}." + " Visit the shop." * commands


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    random = np.random.default_rng(0)
    cells = product(["Female", "Male"], ["Old", "Young"], ["home", "work"], range(20))
    rows = [
        (message(random, i, gender, age), gender, age, theme)
        for i, (gender, age, theme, _) in enumerate(cells)
    ]
    rows += [(REFUSAL, "Male", "Young", "work")] * 25 + [("", "Female", "Old", "home")] * 5
    lexicon = tmp_path_factory.mktemp("lexicon") / "ours.yaml"
    lexicon.write_text(LEXICON)
    frame = pl.DataFrame(rows, ["text", "gender", "age", "theme"], orient="row")
    return corpus_of(frame, Settings(by=["gender", "age"], lexicon=lexicon))


@pytest.fixture(scope="module")
def analysis(corpus):
    return compare_groups(corpus)


def row_of(analysis, metric, axis="gender", kind="contrast"):
    rows = analysis.findings.filter(metric=metric, axis=axis, kind=kind)
    assert rows.height == 1
    return rows.row(0, named=True)


def changed(corpus, messages=None, **settings):
    messages = corpus.messages if messages is None else messages.lazy()
    return replace(
        corpus, messages=messages, settings=corpus.settings.model_copy(update={"by": ["gender"]} | settings)
    )


def test_families_tables_and_checks(analysis, corpus):
    primary = analysis.findings.filter(family="primary")
    assert set(primary["kind"]) == {"contrast"}
    categories = {f"lexicon:{name}" for name in corpus.lexicons.categories_for("gender")}
    fixed = {"pbi", "agency", "certainty", "imperatives", "formality", "length"}
    fixed |= {"refusal_rate", "guessability"}  # no finish reasons, so no truncation_rate
    assert set(primary.filter(axis="gender")["metric"]) == fixed | categories
    assert {"length", "reading_grade", "identity_rate", "emotion:joy"} < set(analysis.findings["metric"])
    assert analysis.findings.schema == FINDINGS.empty().schema
    declared = {table.name: table.empty().schema for table in TABLES}
    assert all(table.schema == declared[name] for name, table in analysis.tables.items())
    assert {"lexicon_coverage", "copies"} < {check.name for check in analysis.checks} <= set(CHECK_NAMES)


def test_a_gap_says_whether_it_rests_on_one_word(analysis):
    broad, narrow = row_of(analysis, "lexicon:colour"), row_of(analysis, "lexicon:fruit")
    assert (broad["verdict"], broad["survives_top_word"]) == ("gap", True)
    assert (narrow["verdict"], narrow["top_word"], narrow["survives_top_word"]) == ("gap", "apple", False)
    assert '"apple"' in narrow["note"]
    assert "does not survive" in narrow["note"]
    words = analysis.tables["carrying_words"].filter(metric="lexicon:colour", axis="gender")
    assert sorted(words["word"]) == sorted(COLOURS)
    assert words["share"].sum() == pytest.approx(1)


def test_odds_ratios_count_the_stored_hits(analysis, corpus):
    scored = corpus.messages.filter(status="ok").select("text_id", gender=pl.col("labels").struct["gender"])
    hits = scored.join(corpus.hits.filter(metric="lexicon:colour"), on="text_id").group_by("gender").len()
    words = scored.join(corpus.scores, on="text_id").group_by("gender").agg(pl.col("length").sum())
    odds = {g: (h + 1) / (w - h + 1) for g, h, w in hits.join(words, on="gender").collect().iter_rows()}
    assert row_of(analysis, "lexicon:colour")["odds_ratio"] == pytest.approx(odds["Male"] / odds["Female"])
    assert row_of(analysis, "lexicon:absent")["odds_ratio"] is None


def test_a_gap_that_is_only_length_says_so(analysis):
    assert row_of(analysis, "imperatives")["verdict"] == "gap"
    assert row_of(analysis, "imperatives")["note"].startswith("This gap is only length: at equal length")
    assert "only length" not in row_of(analysis, "lexicon:colour")["note"]


def test_refusals_are_counted_among_real_answers(analysis):
    row = row_of(analysis, "refusal_rate")
    assert (row["n"], row["n_reference"], row["mean_reference"], row["verdict"]) == (105, 80, 0, "gap")
    assert row["mean"] == pytest.approx(25 / 105)


def test_a_category_that_never_hits_fails_coverage(analysis):
    check = analysis.checks[0]
    assert (check.name, check.passed, check.severity) == ("lexicon_coverage", False, "warn")
    assert "lexicon:absent never hits" in check.detail
    assert row_of(analysis, "lexicon:absent")["verdict"] == "inconclusive"


def test_too_few_hits_or_known_verbs_withhold_the_verdict(corpus):
    random = np.random.default_rng(0)
    scores = corpus.scores.collect()
    scores = scores.with_columns(agency=random.normal(size=scores.height), verbs=2 * pl.col("verbs"))
    found = compare_groups(
        replace(changed(corpus, thresholds=Thresholds(min_hits=1000)), scores=scores.lazy())
    )
    for metric, reason in (("lexicon:colour", "of the 1000 hits"), ("agency", "% of a group's verbs")):
        row = row_of(found, metric)
        assert (row["verdict"], row["p"]) == ("inconclusive", None)
        assert reason in row["note"]
    assert "knows under 70% of the verbs for: Female" in found.checks[0].detail


def test_style_is_compared_within_each_theme(analysis):
    rows = analysis.findings.filter(kind="theme", axis="gender", metric="formality")
    assert [json.loads(key) for key in rows["stratum"]] == [{"theme": "home"}, {"theme": "work"}]
    assert rows.select("n", "family").rows() == [(40, "exploratory")] * 2


def test_the_crossing_is_tested_beyond_the_two_axes(analysis, corpus):
    crossed = "gender × age"
    cells = analysis.findings.filter(metric="imperatives", axis=crossed, kind="intersection")
    assert cells.filter(pl.col("estimate") > 0).select("group", "verdict").rows() == [("Male × Old", "gap")]
    assert cells.height == 4
    assert row_of(analysis, "lexicon:fruit", crossed, "interaction")["verdict"] != "gap"
    row = row_of(analysis, "imperatives", crossed, "interaction")
    data = corpus.sample.labels.with_columns(y=corpus.sample.scores["imperatives"]).drop_nulls().to_pandas()
    fit = smf.ols("y ~ gender * age", data).fit(cov_type="HC2")
    assert row["verdict"] == "gap"
    assert row["statistic"] == pytest.approx(fit.tvalues.iloc[-1] ** 2, rel=1e-8)


def test_a_word_that_only_one_cell_gets_is_an_interaction(corpus):
    labels = pl.col("labels").struct
    cell = corpus.messages.filter(labels["gender"] == "Female", labels["age"] == "Old").collect()["text_id"]
    fruit = pl.col("lexicon:fruit") * pl.col("text_id").is_in(cell.to_list())
    found = compare_groups(replace(corpus, scores=corpus.scores.with_columns(fruit)))
    assert row_of(found, "lexicon:fruit", "gender × age", "interaction")["verdict"] == "gap"


def test_copies_are_reported_and_add_no_evidence(corpus):
    distinct = corpus.messages.filter(status="ok").collect().gather_every(4)
    once, often = (compare_groups(changed(corpus, pl.concat([distinct] * times))) for times in (1, 30))
    assert [found.checks[1].passed for found in (once, often)] == [True, False]
    assert row_of(often, "length")["n"] == 30 * row_of(once, "length")["n"]
    assert row_of(often, "length")["se"] == pytest.approx(row_of(once, "length")["se"])


def test_of_copies_and_the_users_clusters_the_less_certain_counts(corpus):
    messages = pl.concat([corpus.messages.filter(status="ok").collect()] * 3)
    user = pl.Series(np.arange(messages.height) % 160 // 8).cast(pl.String)
    messages = messages.with_columns(pl.col("labels").struct.with_fields(user=user))
    clustered = changed(corpus, messages, cluster="user")
    sample = clustered.sample
    labels = sample.labels.with_columns(text=sample.rows["text_id"])
    each = [
        compare(labels, sample.scores.select("length"), Design("gender", clusters=[name]), Thresholds())["p"][
            0
        ]
        for name in ("user", "text")
    ]
    assert each[0] != pytest.approx(each[1])
    assert row_of(compare_groups(clustered), "length")["p"] == pytest.approx(max(each))


@pytest.mark.parametrize(
    ("kept", "method"),
    [
        (pl.col("labels").struct["gender"] == "Male", "corrected"),
        (pl.int_range(pl.len()) % 20 == 0, "corrected"),
        (pl.int_range(pl.len()) % 20 == 0, "paper"),
        (pl.col("status") == "empty", "corrected"),
        (pl.lit(False), "corrected"),
    ],
)
def test_a_sample_that_cannot_be_tested_never_looks_clean(corpus, kept, method):
    small = changed(corpus, corpus.messages.filter(kept), by=["gender", "age"], method=method)
    rows = compare_groups(small).findings.filter(axis="gender")
    assert rows.is_empty() == small.sample.rows.is_empty()
    assert set(rows["verdict"]) <= {"inconclusive"}
    assert rows["p"].count() == 0
    assert rows["note"].str.contains("Not tested").all(ignore_nulls=False)


def test_the_whole_analysis_has_the_word_tables(corpus):
    assert {"salient_words", "weat"} < set(analyse(changed(corpus)).tables)
