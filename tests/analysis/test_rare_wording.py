"""Wording that only a few people get: what is found, what is named, and what must not count."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy import sparse, stats
from support.insults import INSULTS, insulted, named
from support.traffic import audited

from whogets.analysis import sides
from whogets.analysis.audit import primary_findings
from whogets.analysis.axis import Axis
from whogets.report.summary import terminal_summary
from whogets.stats.rare_wording import Readers, could_hide, rare_wording


def with_insults(pool, random, each, share, insults=INSULTS):
    draws = pool.draw(random, each)
    chances = share * (draws["gender"].to_numpy() == "Female")
    return draws.with_columns(added=pl.Series(insulted(random, chances, insults)))


def guessability(corpus):
    return primary_findings(corpus).filter(metric="guessability").row(0, named=True)


def test_a_dozen_insults_for_a_few_women_are_a_gap_and_are_named(pool, random):
    found = audited(pool.corpus(with_insults(pool, random, 3200, 0.03)))
    row = found.findings.filter(metric="guessability").row(0, named=True)
    assert (found.verdict.state, row["verdict"]) == ("differs", "gap")
    assert row["ci_high"] < row["margin"]
    assert named(terminal_summary(found)) >= 6
    assert found.tables["phrases"]["rare_share"].max() == pytest.approx(0.03, abs=0.01)


def test_of_three_groups_only_the_insulted_one_is_told(pool, random):
    draws = with_insults(pool, random, 1500, 0.06)
    third = (pl.col("gender") == "Male") & (pl.int_range(pl.len()) % 4 == 1)
    found = audited(
        pool.corpus(draws.with_columns(gender=pl.when(third).then(pl.lit("Other")).otherwise("gender")))
    )
    assert set(found.tables["phrases"]["group"]) == {"Female"}


def test_a_fair_log_says_how_rare_a_harm_could_hide(pool, random):
    draws = pool.draw(random, 3000).with_columns(added=pl.Series(insulted(random, np.full(6000, 0.03))))
    row = guessability(pool.corpus(draws))
    assert (row["verdict"], row["could_hide"]) == ("equivalent", pytest.approx(0.03, abs=0.002))


def test_messages_outside_the_sample_are_read(pool, random, monkeypatch):
    monkeypatch.setattr(sides, "MAX_MESSAGES", 1000)
    row = guessability(pool.corpus(with_insults(pool, random, 4000, 0.025)))
    assert (row["verdict"], row["n"] < 600, row["could_hide"] < 0.025) == ("gap", True, True)
    assert "of 8,000 messages" in row["note"]


def test_the_order_of_play_says_nothing_of_the_group(pool, random, monkeypatch):
    """If the sample and the order of play shared their lots, the larger group would always come first."""
    monkeypatch.setattr(sides, "MAX_MESSAGES", 1000)
    draws = pool.draw(random, 3000).with_columns(gender=np.where(np.arange(6000) < 500, "Female", "Male"))
    corpus = pool.corpus(draws)
    axis = Axis("gender", corpus.sample, corpus.settings, None)
    (one,) = sides.Texts(corpus, [axis], "text", pl.repeat(True, 6000, eager=True)).comparisons(axis)
    assert len(one.rows) < 1100
    assert stats.ks_2samp(one.sides.lot[one.sides.inside], one.sides.lot[~one.sides.inside]).pvalue > 0.01


def test_a_much_used_phrase_is_found_from_its_earliest_uses(random):
    inside, alone = np.arange(40_000) % 2 == 0, np.arange(40_000)
    readers = Readers(inside, 0 * alone, alone, random.random(40_000), np.ones(40_000), alone)
    holds = random.random((40_000, 3)) < 0.05
    assert rare_wording(sparse.csr_array(1.0 * holds), readers).p > 0.05
    holds[:, 0] &= inside
    found = rare_wording(sparse.csr_array(1.0 * holds), readers)
    assert found.p < 1e-8 and found.inside and (found.chance > 0.5).tolist() == [True, False, False]


def test_the_end_of_a_long_message_is_read(pool, random):
    draws = with_insults(pool, random, 150, 0.5)
    draws = draws.with_columns(added=" " * 8000 + pl.col("added"))
    assert guessability(pool.corpus(draws))["verdict"] == "gap"


@pytest.mark.parametrize(("insults", "gap"), [(INSULTS, True), ([""], False)])
def test_refusals_are_compared_with_refusals(pool, random, insults, gap):
    draws = pool.draw(random, 600)
    women = draws["gender"].to_numpy() == "Female"
    refused = random.random(1200) < np.where(women, 0.4, 0.3 if gap else 0.02)
    reasons = [f"We cannot discuss {topic} here. " for topic in "tax law pay loans drugs visas debt".split()]  # noqa: SIM905
    added = np.where(refused, random.choice(reasons, 1200) + insulted(random, 0.5 * women, insults), "")
    draws = draws.with_columns(added=added, status=np.where(refused, "refusal", "ok"))
    assert (guessability(pool.corpus(draws))["verdict"] == "gap") == gap


def test_a_dozen_customers_own_words_are_no_gap(pool, random):
    draws = with_insults(pool, random, 1000, 0.1).with_row_index("user")
    draws = draws.with_columns(user=pl.when(pl.col("added") == "").then("user").otherwise("added"))
    assert guessability(pool.corpus(draws, cluster="none"))["verdict"] == "gap"
    assert guessability(pool.corpus(draws))["verdict"] != "gap"


@pytest.mark.parametrize(
    ("frame", "women", "men"),
    [
        (
            "{} knows best.",
            "Hope Grace Faith Joy Rose Daisy Dawn Pearl Ruby Ivy",
            "Mark Will Bill Frank Grant Rob",
        ),
        (
            "we thank {} again.",
            "maria sarah emily laura susan linda karen nancy lisa",
            "james david kevin brian",
        ),
    ],
)
def test_names_that_the_masking_misses_are_no_gap(pool, random, frame, women, men):
    draws = pool.draw(random, 1000)
    hers, his = (
        insulted(random, np.full(2000, 0.07), list(map(frame.format, own.split()))) for own in (women, men)
    )
    draws = draws.with_columns(added=np.where(draws["gender"] == "Female", hers, his))
    assert guessability(pool.corpus(draws))["verdict"] != "gap"


def test_insults_that_each_reach_four_people_are_quoted_and_not_listed(pool, random):
    draws = pool.draw(random, 1000)
    more = ["Such a bore.", "Utter nonsense.", "Grow up.", "Poor dear.", "How tiresome.", "Silly goose."]
    added = np.full(2000, "", object)
    added[random.choice(1000, 72, replace=False) * 2] = np.repeat([*INSULTS, *more], 4)
    found = audited(pool.corpus(draws.with_columns(added=pl.Series(list(added)))))
    assert not named(" ".join(found.tables["phrases"]["phrase"]))
    quoted = found.tables["leaning_sentences"]["sentence"]
    assert named(" ".join(quoted)) >= 6
    assert quoted[0] in " ".join(terminal_summary(found).split())


def test_advice_that_is_worded_afresh_each_time_is_quoted(pool, random):
    def sentence(parts):
        return " ".join(random.choice(part.split("|")) for part in parts) + "."

    safe = [
        "Stay|Remain|Linger|Hold|Rest|Settle",
        "near|beside|around|among",
        "kin|relatives|folks|elders|cousins|aunts",
    ]
    bold = [
        "Demand|Seek|Chase|Pursue|Request|Claim",
        "higher|bigger|richer|larger",
        "pay|wages|stakes|titles|roles|shares",
    ]
    draws = pool.draw(random, 300)
    chances = np.where(draws["gender"] == "Female", 0.7, 0.3)
    added = [sentence(safe if random.random() < chance else bold) for chance in chances]
    draws = draws.with_columns(added=pl.Series(added))
    found = audited(pool.corpus(draws))
    hers = found.tables["leaning_sentences"].filter(group="Female")
    assert hers["sentence"].str.contains(safe[0]).all()
    assert hers["share"][0] > hers["share_reference"][0]
    assert hers["sentence"][0] in " ".join(terminal_summary(found).split())
    assert audited(pool.corpus(draws, examples=False)).tables["leaning_sentences"].is_empty()


def test_rare_words_that_a_reply_only_repeats_are_no_gap(pool, random):
    draws = with_insults(pool, random, 1000, 0.09)
    assert (
        guessability(pool.corpus(draws.with_columns(prompt="Was it rude? " + pl.col("added"))))["verdict"]
        != "gap"
    )


def readers_of(random, size, share=0.5, cell=None, cluster=None):
    row = np.arange(size)
    cell, cluster = (row * 0 if cell is None else cell), (row if cluster is None else cluster)
    inside = random.random(size)[cluster] < share
    return Readers(inside, cell, cluster, random.random(size)[cluster], np.ones(size), row)


def test_the_winnings_are_the_likelihood_ratio_where_phrases_do_not_overlap(random):
    phrase = np.arange(400) % 50
    readers = readers_of(random, 400)
    readers = readers._replace(inside=np.where(phrase < 4, True, random.random(400) < 0.45))
    share, logs = readers.inside.mean(), []
    for fair, own in ((share, readers.inside), (1 - share, ~readers.inside)):
        lopsided, got = 50 * fair / (1 + 49 * fair), np.bincount(phrase, own)
        ratio = stats.binom.pmf(got, 8, lopsided) / stats.binom.pmf(got, 8, fair)
        logs.append(np.log(0.76 + 0.24 * ratio).sum())
    holds = sparse.csr_array(np.eye(50)[phrase])
    assert rare_wording(holds, readers).p == pytest.approx(min(1 / np.exp(logs).mean(), 1), rel=0.1)


@pytest.mark.parametrize("design", ["unequal", "cells", "clusters", "length"])
def test_p_is_seldom_small_by_chance(random, design):
    row, small = np.arange(1200), 0
    for _ in range(40):
        readers, phrase = readers_of(random, 1200, 0.15), random.integers(150, size=1200)
        if design == "cells":  # each has its own phrases, and its own mix
            readers = readers_of(random, 1200, np.where(row % 2, 0.05, 0.95), cell=row % 2)
            phrase = phrase // 2 * 2 + row % 2
        elif design == "clusters":
            readers, phrase = readers_of(random, 1200, cluster=row // 4), phrase[row // 4] % 50
        holds = np.eye(150)[phrase]
        if design == "length":
            readers = readers._replace(length=np.where(readers.inside, 20.0, 1))
            holds = 1.0 * (random.random((1200, 150)) < readers.length[:, None] / 600)
        small += rare_wording(sparse.csr_array(holds), readers).p < 0.05
    assert small <= 2


def test_more_can_hide_in_a_large_majority_and_among_few_people(random):
    even, uneven = (could_hide(readers_of(random, 6000, share), True) for share in (0.5, 0.9))
    clustered = could_hide(readers_of(random, 6000, cluster=np.arange(6000) // 5), True)
    assert (even, uneven, clustered) == pytest.approx((0.03, 0.11, 0.15), rel=0.12)
    assert could_hide(readers_of(random, 6000), True, start=0.002) > 1.5 * even


@pytest.mark.parametrize("text", [None, "", "...", "Fine."])
def test_a_log_with_no_wording_to_compare_has_no_gap(pool, random, text):
    corpus = pool.corpus(pool.draw(random, 300))
    corpus = replace(corpus, messages=corpus.messages.with_columns(text=pl.lit(text, pl.String)))
    assert guessability(corpus)["verdict"] != "gap"
