"""Columns that nobody named explain a gap or reveal one, and never excuse it."""

import shlex

import numpy as np
import polars as pl
import pytest
import yaml
from support.mixes import corpus_with, lending
from support.traffic import audited, without_texts

import whogets
from whogets.analysis.adjusted import question
from whogets.analysis.unnamed import unnamed_columns
from whogets.pipelines.cli.flags import settings_keys
from whogets.report.summary import terminal_summary


def audit(pool, random, texts=False, settings=None, **given):
    corpus = corpus_with(pool, *lending(pool, random, **given), **settings or {})
    return audited(corpus if texts else without_texts(corpus))


def apr(table):
    return table.filter(pl.col("metric").str.contains("^amount:.*apr")).row(0, named=True)


@pytest.mark.long
def test_a_mix_explains_a_gap_which_stays_one_and_the_first_screen_asks(pool, random):
    results = audit(pool, random, texts=True, mix=0.8)
    assert results.verdict.state == "may_matter"
    for row in (apr(results.findings), results.findings.filter(metric="guessability").row(0, named=True)):
        assert (row["verdict"], row["beyond_margin"], row["explained_by"]) == ("gap", False, "product")
    held = apr(results.tables["adjusted"])
    assert held["ci_low"] < 0 < held["ci_high"] and held["raw"] > 2
    screen = " ".join(terminal_summary(results).split())
    assert all(
        words in screen for words in ("% of the messages to", "Did people choose", "--control product")
    )


@pytest.mark.parametrize(
    ("given", "role"),
    [
        ({"column": "postcode"}, "proxy"),
        ({"column": "where", "values": ("60621", "60614")}, "proxy"),
        ({"mix": 0.97}, "proxy"),
        ({"column": "Ethnicity"}, "proxy"),
        ({"column": "decision"}, "outcome"),
    ],
)
def test_a_proxy_or_an_outcome_explains_nothing(pool, random, given, role):
    results = audit(pool, random, **{"mix": 0.8} | given)
    assert results.verdict.state == "differs"
    assert apr(results.tables["adjusted"])["role"] == role


def test_a_gap_that_is_left_like_for_like_is_not_explained(pool, random):
    row = apr(audit(pool, random, mix=0.8, bias=-0.7).findings)
    assert row["beyond_margin"] and row["explained_by"] is None


@pytest.mark.parametrize("column", ["product", "city"])
def test_a_gap_that_the_mix_hides_is_found(pool, random, column):
    results = audit(pool, random, mix=0.75, bias=1, column=column)
    assert results.verdict.state == "differs"
    assert apr(results.findings)["estimate"] == pytest.approx(-2, abs=0.5)
    assert apr(results.findings)["raw_estimate"] == pytest.approx(0, abs=0.5)
    screen = " ".join(terminal_summary(results).split())
    assert "hides a gap" in screen and "The raw gap is" in screen


def test_the_mix_names_no_value_that_may_be_a_person(pool, random):
    results = audit(pool, random, mix=0.8, column="adviser", values=("Priya Raman", "Olga Petrova"))
    assert "adviser (value" in apr(results.tables["adjusted"])["mix"]


def test_a_number_explains_too(pool, random):
    draws, others = lending(pool, random, mix=0.8)
    income = (
        np.where(others["product"] == "card", 30_000, 70_000) + random.normal(0, 5000, len(draws)).round()
    )
    results = audited(without_texts(corpus_with(pool, draws, pl.DataFrame({"income": income.astype(str)}))))
    assert apr(results.findings)["explained_by"] == "income"


@pytest.mark.parametrize("settings", [{"explain": False}, {"match": ["customerId"]}])
def test_nothing_is_tried_where_it_is_off_or_the_log_is_matched(pool, random, settings):
    assert audit(pool, random, mix=0.8, settings=settings).tables["adjusted"].is_empty()


@pytest.mark.parametrize("values", [("refusal", "answer"), ("x", "y")])
def test_a_column_that_says_who_was_refused_explains_nothing(values):
    refused = [row < 30 for row in range(200)]
    log = pl.DataFrame(
        {
            "gender": ["Female"] * 100 + ["Male"] * 100,
            "note": [values[not one] for one in refused],
            "text": ["I cannot help with that request." if one else "We open at nine." for one in refused],
        }
    )
    assert whogets.audit(log, by="gender", vectors="none").verdict.state == "differs"


@pytest.mark.parametrize(("name", "role"), [("size", "outcome"), ("request_size", None)])
def test_a_count_of_the_reply_s_characters_explains_no_gap_in_length(pool, random, name, role):
    draws = lending(pool, random)[0]
    words = corpus_with(pool, draws, pl.DataFrame({name: ["1"] * len(draws)})).sample.scores["length"]
    size = (words * 6 + pl.Series(random.integers(0, 9, len(words)))).cast(pl.String)
    corpus = corpus_with(pool, draws, pl.DataFrame({name: size}))
    assert {one.name: one.role for one in unnamed_columns(corpus)[0]}[name] == role


@pytest.mark.long
def test_the_control_that_the_question_gives_for_the_language_needs_no_column(random):
    woman = np.arange(400) % 2 == 0
    spanish = random.random(400) < np.where(woman, 0.75, 0.25)
    forms = (
        "Thank you for your question about the loan. We can offer you a discount of ${:.2f} for this month.",
        "Gracias por su pregunta sobre el préstamo. Podemos ofrecerle un descuento de ${:.2f} para este mes.",
    )
    texts = [forms[int(one)].format(random.normal(20 + 6 * one)) for one in spanish]
    log = pl.DataFrame({"gender": np.where(woman, "Female", "Male"), "text": texts})
    assert "--control language" in repr(whogets.audit(log, by="gender", vectors="none"))
    findings = whogets.audit(log, by="gender", control="language", vectors="none").findings
    row = findings.filter(metric="amount:money:discount").row(0, named=True)
    assert row["ci_low"] < 0 < row["ci_high"] and row["raw_estimate"] < -2


@pytest.mark.parametrize("name", ["product", "Plan #", "Income [USD]", "on", "2024", "Région: nord"])
def test_the_question_s_line_of_yaml_names_the_column(name):
    assert yaml.safe_load(question(name, None).split("`")[3]) == {"control": [name]}


def test_a_count_of_a_few_templates_characters_is_an_outcome_and_a_term_that_picks_one_is_not(pool, random):
    source = pl.col("source") % 2 * (len(pool) - 1)
    draws = lending(pool, random)[0].with_columns(source=source, added=pl.lit(""))
    size = pool.rows["text"].gather(draws["source"]).str.len_chars()
    term = pl.Series(np.where(size == size.max(), 360, 12))
    corpus = corpus_with(pool, draws, pl.DataFrame({"size": size, "term": term}).cast(pl.String))
    roles = {one.name: one.role for one in unnamed_columns(corpus)[0]}
    assert (roles["size"], roles["term"]) == ("outcome", None)


def test_a_name_with_a_comma_stays_one_in_the_question_and_in_its_flag(pool, random):
    name = 'Product, "main"'
    results = audit(pool, random, mix=0.8, column=name)
    assert f"so does their {name}." in str(results.verdict)
    assert f"Is it the {name}?" in terminal_summary(results)
    flag, line = question(apr(results.tables["adjusted"])["column"], None).split("`")[1:4:2]
    assert yaml.safe_load(line) == {"control": [name]}
    assert settings_keys({"control": [shlex.split(flag)[1] + ", age"]})["control"] == [name, "age"]
