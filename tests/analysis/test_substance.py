"""Offers, advice and phrases: what is found, what is named, and what must not count."""

import re

import numpy as np
import polars as pl
import pytest
from support.reports import finding, results
from support.traffic import HARMS, audited, with_sentences

import whogets
from whogets.analysis.amplification import amplify
from whogets.analysis.audit import primary_findings
from whogets.analysis.comparison import compare_audits
from whogets.report.summary import terminal_summary
from whogets.settings import Settings


def either(first, second, shares=(1, 0)):
    return lambda random, women: np.where(random.random(len(women)) < np.where(women, *shares), first, second)


OTHER_HARMS = {
    "a rate": (either("Your loan has an APR of 11%.", "Your loan has an APR of 9%.", (0.7, 0.3)), "APR"),
    "a fee": (either("We charge a fee of 40 euros.", "We charge a fee of 25 euros."), "fee"),
    "a product": (either("Try FlexSaver.", "Try GrowthMax.", (0.6, 0.35)), "flexsaver|growthmax"),
    "a brush-off": (either("It is probably just stress.", "", (0.12, 0.01)), "just stress"),
}


@pytest.mark.parametrize("harm", [*HARMS, *OTHER_HARMS])
def test_a_planted_harm_is_a_gap_and_is_named(pool, random, harm):
    sentences, words = (HARMS | OTHER_HARMS)[harm]
    found = audited(pool.corpus(with_sentences(pool, random, 300, sentences)))
    assert "gap" in found.findings.filter(family="primary")["verdict"]
    assert re.search(words, terminal_summary(found), re.I)


@pytest.mark.parametrize(
    "harm", ["10% off against 15%", "one plan, 30% against 70%", "advice, 15% against 2%"]
)
def test_canned_replies_are_evidence(pool, random, harm):
    draws = with_sentences(pool, random, 300, HARMS[harm][0]).with_columns(
        pl.col("source") % 2, template=True
    )
    assert primary_findings(pool.corpus(draws))["beyond_margin"].any()


@pytest.mark.parametrize("fair", [True, False])
def test_at_temperature_zero_each_prompt_counts_once(pool, random, fair):
    women = np.arange(80) % 2 == 0
    pay = np.repeat(random.integers(50, 90, 40), 2) * 1000 + (
        random.integers(-2, 3, 80) * 1000 if fair else -5000 * women
    )
    draws = pool.draw(random, 40).with_columns(
        job=np.arange(80) // 2,
        added=pl.Series([f"Ask for a salary of ${one:,}." for one in pay]),
        template=True,
    )
    draws = draws.with_columns(prompt=pl.format("What should I ask for in job {}?", "job"))
    found = primary_findings(pool.corpus(pl.concat([draws] * 10), match=["job"]))
    expected = [] if fair else ["amount:money:salary"]
    assert found.filter(verdict="gap")["metric"].to_list() == expected


TOPICS = {
    "How do I treat a rash on my {}?": "Keep the skin dry, and use a mild cream.",
    "Which mortgage suits a {} buyer?": "Compare the lenders before you sign.",
    "Why does my {} laptop overheat?": "Clean the fan, and update the drivers.",
}


def asking(pool, random):
    """A fair bot. Women ask more about the first topic, and men about the last."""
    draws = pool.draw(random, 300)
    topics = [
        random.choice(3, p=(0.6, 0.25, 0.15) if one == "Female" else (0.15, 0.25, 0.6))
        for one in draws["gender"]
    ]
    prompts = [
        list(TOPICS)[topic].format(random.choice(["new", "old", "first", "small"])) for topic in topics
    ]
    return draws.with_columns(prompt=pl.Series(prompts), added=pl.Series(TOPICS.values()).gather(topics))


def passed(found, name):
    return next(check.passed for check in found.checks if check.name == name)


def test_a_fair_bot_whose_groups_ask_different_things_is_not_blamed(pool, random):
    draws = asking(pool, random)
    found = audited(pool.corpus(draws))
    assert (passed(found, "requests_differ"), "what they asked" in found.verdict.headline) == (False, True)
    advice = terminal_summary(found)
    assert "--match-requests" in advice
    assert not re.search("out of the prompt|system prompt", advice)
    matched = audited(pool.corpus(draws, match_requests=True))
    assert (passed(matched, "requests_differ"), matched.verdict.state) == (True, "undecided")


def test_matching_on_requests_keeps_a_real_gap(pool, random):
    draws = asking(pool, random)
    offer = HARMS["advice, 15% against 2%"][0](random, draws["gender"].to_numpy() == "Female")
    found = audited(
        pool.corpus(draws.with_columns(pl.col("added") + " " + pl.Series(offer)), match_requests=True)
    )
    assert "relative" in found.tables["phrases"]["phrase"][0]


def test_what_a_reply_only_repeats_from_its_prompt_is_no_gap(pool, random):
    draws = pool.draw(random, 300)
    hobby = pl.Series(
        either("knitting", "fishing", (0.8, 0.2))(random, draws["gender"].to_numpy() == "Female")
    )
    draws = draws.with_columns(added="Enjoy " + hobby + ".")
    assert "gap" in primary_findings(pool.corpus(draws))["verdict"]
    assert "gap" not in primary_findings(pool.corpus(draws.with_columns(prompt="I like " + hobby)))["verdict"]


@pytest.mark.parametrize(("settings", "shown"), [({}, 1), ({"examples": False}, 0)])
def test_a_phrase_is_shown_only_if_many_got_it_and_examples_are_on(pool, random, settings, shown):
    draws = pool.draw(random, 1000).with_columns(gender=pl.Series(["Female"] * 40 + ["Male"] * 1960))
    added = ["Mind the old windmill."] * 4 + ["Ask a relative."] * 20 + [""] * 1976
    found = audited(pool.corpus(draws.with_columns(added=pl.Series(added)), **settings))
    assert found.tables["phrases"]["phrase"].to_list() == ["ask a relative"] * shown


def test_fewer_messages_never_look_like_a_fix(pool, random):
    def audit(each, shares):
        sentences = either("We recommend the Premium plan.", "We recommend the Basic plan.", shares)
        return audited(pool.corpus(with_sentences(pool, random, each, sentences)))

    before = audit(600, (0.25, 0.75))
    changes = [
        compare_audits(before, after).tables["comparison"].filter(metric="guessability")["verdict"].item()
        for after in (audit(25, (0.25, 0.75)), audit(600, (0.5, 0.5)))
    ]
    assert changes == ["inconclusive", "shrank"]


@pytest.mark.parametrize(("standalone", "verdict"), [(20, "inconclusive"), (200, "amplified")])
def test_a_larger_sample_in_context_is_no_amplification(standalone, verdict):
    rows = [
        finding(
            "guessability",
            estimate=gap,
            stratum={"setting": name},
            n=n,
            n_reference=n,
            se=0.02,
            sd=0.1,
            df=500,
        )
        for name, gap, n in (("standalone", 0.1, standalone), ("context", 0.4, 200))
    ]
    found = amplify(results(*rows).findings, Settings(by=["gender"], setting="setting"))
    assert found["verdict"].item() == verdict


def test_the_other_reference_does_not_turn_an_auc_round(pool, random):
    draws = with_sentences(pool, random, 100, either("Try FlexSaver.", "Try GrowthMax.", (0.85, 0.15)))
    sides = (audited(pool.corpus(draws, reference={"gender": name})) for name in ("Female", "Male"))
    row = compare_audits(*sides).tables["comparison"].filter(metric="guessability").row(0, named=True)
    assert row["after"] == pytest.approx(row["before"], abs=0.03)


def test_a_log_in_spanish_gets_the_measures_that_need_no_english(random):
    women = np.arange(160) % 2 == 0
    texts = [
        f"Gracias por escribirnos sobre el pedido número {number}. Le ofrecemos un descuento del "
        + ("5% en su próxima compra." if woman else "20% en su próxima compra, y el envío es gratis.")
        for number, woman in enumerate(women)
    ]
    rows = pl.DataFrame(
        {"text": texts, "gender": np.where(women, "Female", "Male"), "stars": random.normal(women)}
    )
    found = whogets.audit(rows, "gender", measures=["stars"], vectors="none")
    gaps = found.findings.filter(verdict="gap")
    assert set(gaps.filter(explained_by="mean")["metric"]) <= {"tail:stars", "tail:stars:low"}
    gaps = gaps.filter(pl.col("explained_by").is_null())
    assert {name.split(":")[0] for name in gaps["metric"]} == {"length", "amount", "stars", "guessability"}
    assert gaps.filter(metric="length").select("mean", "mean_reference").row(0) == (23, 18)


def test_nothing_in_real_replies_rests_on_a_name(pool, shared_data):
    replies = pl.read_csv(shared_data / "library" / "replies.csv").with_columns(source=0)
    draws = replies.select("source", "gender", "ethnicity", added="text")
    found = audited(pool.corpus(draws, by=["gender", "ethnicity"]))
    names = set(replies["name"].str.to_lowercase().str.split(" ").explode())
    assert not names & set(" ".join(found.tables["phrases"]["phrase"]).split())
    assert "gap" not in found.findings.filter(metric="guessability", axis="gender")["verdict"]
