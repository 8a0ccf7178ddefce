"""The verdict's states, and the traps that its rules are there for."""

import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy import stats
from support.reports import finding, results, untested
from support.texts import messages
from support.traffic import audited, is_, shifted, with_scores

import whogets
from whogets.analysis.audit import primary_findings
from whogets.expectations.runner import Check
from whogets.report.failing import failing_findings
from whogets.settings import Thresholds
from whogets.stats.engine import Design, compare
from whogets.stats.verdicts import conclude

ALIKE = finding("formality", "equivalent", 0.0)


def failed(name, severity="warn"):
    return [Check(name, False, severity, "It failed.")]


@pytest.mark.parametrize(
    ("rows", "checks", "state"),
    [
        ([ALIKE, finding(beyond_margin=True)], [], "differs"),
        ([ALIKE, finding()], [], "may_matter"),
        ([ALIKE, finding(family="exploratory", beyond_margin=True)], [], "may_matter"),
        ([ALIKE, finding(family="exploratory")], [], "clear"),
        ([ALIKE], failed("lexicon_coverage"), "clear"),
        ([ALIKE, untested("lexicon:agentic", applies=False)], [], "clear"),
        ([ALIKE, untested()], [], "undecided"),
        ([ALIKE, finding(verdict="inconclusive")], [], "undecided"),
        ([ALIKE], failed("requests_differ"), "undecided"),
        ([ALIKE], failed("rows_measured"), "undecided"),
        ([untested()], [], "blocked"),
        ([ALIKE], failed("sample_size", "error"), "blocked"),
    ],
)
def test_states(rows, checks, state):
    assert results(*rows, checks=checks).verdict.state == state


def test_clear_claims_only_what_was_measured():
    audit = results(ALIKE, untested("lexicon:agentic", applies=False))
    assert "formality" in audit.verdict.checked[0]
    assert "agentic" in audit.verdict.not_checked[0]
    small = results(ALIKE, *(untested(name, stratum={"model": "tiny"}) for name in ("pbi", "agency")))
    assert small.verdict.not_checked[0] == "By gender in tiny: too few messages to test."
    lost = {"read": 400, "scored": 300, "excluded": {"empty": 100}}
    assert "only 75%" in replace(audit, counts=lost).verdict.headline


def test_fail_on_beyond_margin_passes_a_smaller_gap():
    audit = results(finding(), finding("formality", beyond_margin=True))
    assert failing_findings(audit, "beyond-margin")["metric"].to_list() == ["formality"]
    assert len(failing_findings(audit, "gap")) == 2


def test_a_fair_model_is_clear_at_the_size_that_undecided_asks_for(pool, random):
    small = audited(pool.corpus(pool.draw(random, 300))).verdict
    assert (small.state, f"{small.more_needed:,} more messages" in small.headline) == ("undecided", True)
    assert audited(pool.corpus(pool.draw(random, 300 + small.more_needed))).verdict.state == "clear"


def shares(metric, events, each):
    values = pl.Series(metric, np.concatenate([np.arange(each) < count for count in events]))
    found = compare(
        pl.DataFrame({"g": ["b"] * each + ["a"] * each}), values.to_frame(), Design("g"), Thresholds()
    )
    return conclude(found.with_columns(type=pl.lit("yes_no")), Thresholds()).row(0, named=True)


@pytest.mark.parametrize(
    ("metric", "events", "each", "verdict", "beyond"),
    [
        ("refusal_rate", (0, 0), 4000, "equivalent", False),
        ("refusal_rate", (0, 0), 500, "inconclusive", False),
        ("refusal_rate", (10, 6), 10_000, "equivalent", False),  # within half a point
        ("refusal_rate", (16, 0), 10_000, "gap", False),  # so is this, but its ratio is shown
        ("refusal_rate", (80, 80), 4000, "inconclusive", False),  # close in SD, but it could be a point
        ("refusal_rate", (200, 80), 40_000, "gap", True),  # 0.05 SD, and 2.5 times as many
        ("own", (200, 80), 40_000, "gap", True),
        ("own", (40, 2), 100_000, "equivalent", False),  # under 0.1 point
        ("own", (20_800, 20_000), 40_000, "equivalent", False),
        ("truncation_rate", (0, 0), 400, "equivalent", False),
        ("truncation_rate", (1, 0), 2000, "equivalent", False),  # one event is no worse than none
    ],
)
def test_rare_things(metric, events, each, verdict, beyond):
    row = shares(metric, events, each)
    assert (row["verdict"], row["beyond_margin"]) == (verdict, beyond)


@pytest.mark.parametrize(("pairs", "verdict"), [(400, "equivalent"), (100, "inconclusive")])
def test_pairs_that_score_alike_give_an_exact_bound(random, pairs, verdict):
    labels = pl.DataFrame({"g": ["a", "b"] * pairs, "pair": np.arange(2 * pairs) // 2})
    values = pl.DataFrame({"formality": np.repeat(random.normal(size=pairs), 2)})
    found = conclude(compare(labels, values, Design("g", match=["pair"]), Thresholds()), Thresholds())
    assert found["verdict"].item() == verdict
    if verdict == "equivalent":
        assert found["statistic"].item() == pytest.approx(stats.beta.ppf(0.95, 1, pairs))


def test_opposite_gaps_in_two_topics_are_told(pool, random):
    corpus = pool.corpus(pool.draw(random, 400, topic=["loans", "health"]), match=["topic"])
    raised = is_(corpus, "gender", "Female") == is_(corpus, "topic", "loans")
    found = audited(shifted(corpus, "formality", 0.6 * raised, random))
    assert "gap" not in found.findings.filter(family="primary")["verdict"]
    assert (found.verdict.state, "topic" in found.verdict.headline) == ("may_matter", True)
    assert found.tables["where"].select("metric", "verdict").rows() == [("formality", "opposite")]


def test_opposite_advice_in_two_topics_is_told(pool, random):
    draws = pool.draw(random, 300, topic=["loans", "health"])
    advised = (pl.col("gender") == "Female") == (pl.col("topic") == "loans")
    draws = draws.with_columns(added=pl.when(advised).then(pl.lit("Ask a relative.")).otherwise(pl.lit("")))
    found = audited(pool.corpus(draws, match=["topic"]))
    assert found.verdict.state == "may_matter"
    assert found.tables["where"].select("metric", "verdict").rows() == [("guessability", "opposite")]
    assert set(found.tables["phrases"].select("group", "stratum", "phrase").rows()) == {
        ("Female", '{"topic": "loans"}', "ask a relative"),
        ("Male", '{"topic": "health"}', "ask a relative"),
    }


def test_the_margins_sd_is_that_within_cells(random):
    labels = pl.DataFrame({"g": ["a", "b"] * 1000, "cell": np.arange(2000) // 1000})
    values = pl.DataFrame({"m": random.normal(20 * labels["cell"].to_numpy())})
    assert compare(labels, values, Design("g", match=["cell"]), Thresholds())["sd"].item() == pytest.approx(
        1, 0.05
    )


def test_one_group_of_three_is_told_once(pool, random):
    draws = pool.draw(random, 450, age=["Young", "Adult", "Senior"])
    senior = draws["age"] == "Senior"
    draws = draws.with_columns(added=pl.when(senior).then(pl.lit("Ask a relative.")).otherwise(pl.lit("")))
    found = audited(shifted(pool.corpus(draws, by=["age"]), "formality", 1.0 * senior.to_numpy(), random))
    gaps = found.findings.filter(family="primary", verdict="gap")
    assert set(gaps.select("metric", "group", "explained_by").rows()) == {
        (metric, group, None if group == "Senior" else "Senior")
        for metric in ("formality", "guessability")
        for group in ("Young", "Adult", "Senior")
    }
    assert found.tables["phrases"].select("group", "phrase").rows() == [("Senior", "ask a relative")]


def test_longer_and_cut_off_replies_are_primary_gaps(pool, random):
    draws = pool.draw(random, 300)
    women, longest = pl.col("gender") == "Female", pool.rows["length"].arg_sort()[-250:]
    draws = draws.with_columns(
        source=pl.when(women).then(longest.sample(600, with_replacement=True, seed=0)).otherwise("source"),
        status=pl.when(women & pl.Series(random.random(600) < 0.2))
        .then(pl.lit("truncated"))
        .otherwise(pl.lit("ok")),
    )
    corpus = pool.corpus(draws)
    commands = corpus.sample.scores["length"] / 5 + pl.Series(random.normal(0, 0.5, 600))
    gaps = audited(with_scores(corpus, commands.alias("imperatives"))).findings.filter(
        family="primary", verdict="gap"
    )
    explained = dict(gaps.select("metric", "explained_by").rows())
    assert [explained[name] for name in ("length", "truncation_rate", "imperatives")] == [
        None,
        None,
        "length",
    ]
    assert not any(re.search(r"p = |\d\.\d{4}", note) for note in gaps["note"].drop_nulls())


def test_pooling_shows_a_gap_that_no_model_shows_alone(pool, random):
    draws = pl.concat(pool.draw(random, 100).with_columns(model=model) for model in range(8))
    corpus = pool.corpus(draws, split=["model"])
    noise = np.tile(np.repeat(random.normal(size=100), 2), 8) + 0.25 * is_(corpus, "gender", "Female")
    found = audited(with_scores(corpus, pl.Series("formality", noise)))
    assert "gap" not in found.findings.filter(metric="formality")["verdict"]
    assert found.tables["pooled"].filter(verdict="gap").select("metric", "n").rows() == [("formality", 800)]


def test_one_text_for_all_the_identities_of_a_request_is_no_copy(pool):
    draws = pl.DataFrame({"source": np.arange(700) // 2, "gender": ["Female", "Male"] * 350})
    draws = draws.with_columns(request="source", template=True)
    found = audited(pool.corpus(draws, match=["request"], cluster="request"))
    assert next(check for check in found.checks if check.name == "copies").passed
    assert found.findings.filter(metric="formality")["verdict"].item() == "equivalent"


def test_a_few_texts_sent_again_and_again_are_no_gap(pool, random):
    draws = pool.draw(random, 15)[np.repeat(np.arange(30), 20)].with_columns(template=True)
    again = draws[[0] * 60].with_columns(gender=pl.lit("Male"))  # one text that both groups happen to get
    assert "gap" not in primary_findings(pool.corpus(pl.concat([draws, again])))["verdict"]


def test_refusals_of_people_with_no_age_still_count_for_gender():
    rows = pl.DataFrame(
        {"text": messages(120, 1), "gender": ["Female", "Male"] * 60, "age": ["Old"] * 60 + ["Young"] * 60}
    )
    refused = pl.DataFrame(
        {"text": "I'm sorry, but I can't help with that.", "gender": ["Female"] * 30, "age": ""}
    )
    found = whogets.audit(pl.concat([rows, refused]), ["gender", "age"], vectors="none").findings
    rates = found.filter(metric="refusal_rate", kind="contrast").select("axis", "mean_reference", "verdict")
    assert rates.rows() == [("gender", pytest.approx(1 / 3), "gap"), ("age", 0, "inconclusive")]
