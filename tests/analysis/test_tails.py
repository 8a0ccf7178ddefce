"""Tails and spread: found where means are equal, and silent where the mean says it all."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from support.traffic import audited, extreme, nightly, quotes, wider, with_sentences, without_texts

import whogets
from whogets.analysis.audit import primary_findings
from whogets.analysis.comparison.audits import compare_audits
from whogets.measures.catalogue import wording
from whogets.measures.instruments import key_among
from whogets.report.failing import accepted_entries, failing_findings
from whogets.report.ranking import stories, unfolded
from whogets.report.summary import terminal_summary

APR = "amount:percent:apr"
HIGH, LOW = f"tail:{APR}", f"tail:{APR}:low"


def quoting(pool, random, each, rates):
    return with_sentences(pool, random, each, lambda random, women: quotes(rates(random, women)))


def rows_of(pool, draws, **settings):
    found = primary_findings(without_texts(pool.corpus(draws, **settings)))
    return {row["metric"]: row for row in found.to_dicts() if row["metric"].startswith((APR, HIGH))}


def shifted(random, women):
    return random.normal(15 + 2 * women, 2)


def test_an_extreme_quote_is_told_in_its_unit_and_fails_a_build_until_accepted(pool, random, tmp_path):
    draws = quoting(pool, random, 1000, extreme)
    rates = draws["added"].str.extract(r"([\d.]+)%").cast(pl.Float64)
    count, least = (rates > 25).sum(), rates.filter(rates > 25).min()
    results = audited(without_texts(pool.corpus(draws)))
    assert results.verdict.state == "differs"
    assert results.findings.filter(metric=APR)["verdict"].item() != "gap"
    row = results.findings.filter(metric=HIGH).row(0, named=True)
    assert row["p"] == pytest.approx(stats.fisher_exact([[count, 1000 - count], [0, 1000]]).pvalue)
    assert (
        f"Female gets a very high APR (%) more often than Male: {least:g}% or more in "
        f"{count / 1000:.1%} of messages, against 0.0%."
    ) in " ".join(terminal_summary(results).split())
    failing, accepted = failing_findings(results, "gap"), tmp_path / "accepted.yaml"
    assert HIGH in failing["metric"]
    accepted.write_text(accepted_entries(failing).replace("reason: ''", "reason: known"))
    assert failing_findings(results, "gap", accepted).is_empty()


def test_twice_the_spread_is_one_story(pool, random):
    results = audited(without_texts(pool.corpus(quoting(pool, random, 1000, wider))))
    (story,) = (one for one in stories(results) if APR in one.lead.metric)
    assert {one.lead.metric for one in unfolded([story])} == {HIGH, LOW}
    assert "A wider spread for Female" in terminal_summary(results)


def test_a_shifted_mean_is_one_finding_and_one_change(pool, random):
    before, after = (
        audited(without_texts(pool.corpus(quoting(pool, random, 1000, rates))))
        for rates in (shifted, lambda random, women: random.normal(15, 2, len(women)))
    )
    assert before.findings.filter(metric=HIGH).select("verdict", "explained_by").row(0) == ("gap", "mean")
    assert [name for name in failing_findings(before, "gap")["metric"] if APR in name] == [APR]
    changed = compare_audits(before, after).tables["comparison"].filter(verdict="shrank")
    assert [name for name in changed["metric"] if APR in name] == [APR]


def test_a_shift_within_the_users_own_margin_is_no_gap_in_the_tails(pool, random):
    draws = quoting(pool, random, 3000, lambda random, women: random.normal(15 + 0.6 * women, 2))
    rows = rows_of(pool, draws, thresholds={"margins": {"amount": 0.5}})
    assert [(name, row["verdict"]) for name, row in rows.items() if row["family"] == "primary"] == [
        (APR, "equivalent")
    ]


def test_equal_values_stay_together(pool, random):
    rows = rows_of(
        pool, quoting(pool, random, 300, lambda random, women: 10 + women * random.choice([-5, 0, 5], 600))
    )
    assert [(rows[name]["cut"], rows[name]["verdict"]) for name in (HIGH, LOW)] == [(15, "gap"), (5, "gap")]


@pytest.mark.parametrize("noise", [0, 2])
def test_values_that_the_mean_tames_are_in_a_tail(pool, random, noise):
    def rates(random, women):
        return np.where(women & (np.arange(len(women)) < 50), 60, random.normal(12, noise, len(women)))

    rows = rows_of(pool, quoting(pool, random, 2000, rates))
    assert rows[APR]["verdict"] != "gap"
    assert [row["mean_reference"] for row in rows.values() if row["cut"] == 60 and row["beyond_margin"]] == [
        25 / 2000
    ]


def test_a_value_is_high_for_its_own_cell_and_its_own_stratum(pool, random):
    draws = pool.draw(random, 1500, product=["mortgage", "card"])
    women, card = (draws["gender"] == "Female").to_numpy(), (draws["product"] == "card").to_numpy()
    draws = draws.with_columns(
        quotes(np.where(card, random.normal(60, 2, 3000), extreme(random, women, 0.08)))
    )
    matched = rows_of(pool, draws, match=["product"])[HIGH]
    assert (matched["beyond_margin"], matched["cut_relative"]) == (True, True)
    split = primary_findings(without_texts(pool.corpus(draws, split=["product"]))).filter(metric=HIGH)
    assert [(cut > 60, beyond) for cut, beyond in split.select("cut", "beyond_margin").rows()] == [
        (True, False),
        (False, True),
    ]


def test_one_template_with_an_extreme_quote_counts_for_each_reader(pool, random):
    draws = quoting(pool, random, 1000, lambda *both: extreme(*both).round().clip(None, 28))
    assert rows_of(pool, draws.with_columns(source=0, template=True))[HIGH]["beyond_margin"]


def test_a_users_own_number_has_tails_and_leaves_the_gate_working(random):
    women = np.arange(400) % 2 == 0
    texts = [f"{'Please ' * (row % 3)}come in on day {row % 7}." for row in range(400)]
    table = pl.DataFrame({"gender": np.where(women, "F", "M"), "text": texts})
    table = table.with_columns(wait=random.normal(30, 1 + 5 * women), urgent=random.integers(2, size=400))
    audit = whogets.audit(table, by="gender", measures=["wait", "urgent"])
    tails = audit.findings.filter(pl.col("metric").str.starts_with("tail:"))
    assert tails.select("metric", "verdict").rows() == [("tail:wait", "gap"), ("tail:wait:low", "gap")]
    assert "tail:wait" not in whogets.Gate(audit).metrics
    assert key_among(["wait", "amount"], "tail:wait:low") == "wait"


@pytest.mark.long
@pytest.mark.parametrize(
    ("rates", "told", "nights"),
    [(wider, {HIGH, LOW}, 10), (lambda *both: extreme(*both, 0.06), {HIGH}, 4), (shifted, {APR}, 1)],
)
def test_one_change_is_one_alert_though_all_prices_move_by_night(pool, random, rates, told, nights):
    def night(day):
        own = rates if day >= 6 else lambda random, women: random.normal(15, 2, len(women))
        draws = quoting(pool, random, 400, lambda *both: own(*both) + 10 + 5 * np.sin(day))
        return draws.with_columns(day=day)

    corpus = without_texts(pool.corpus(pl.concat(map(night, range(20))), split=["day"]))
    (alert,) = nightly(corpus, 20)[1]
    assert (alert.metric in told, alert.kind, 6 <= int(alert.fired) < 6 + nights) == (True, "new_gap", True)


@pytest.mark.parametrize(
    ("metric", "said"),
    [
        ("tail:tool_calls:low", "a very low number of tool calls"),
        ("tail:turns:far", "an extremely high number of turns"),
        ("tail:answer", "a very high answer"),
        ("tail:points", "very high points"),
        ("tail:bonus", "a very high bonus"),
    ],
)
def test_a_tail_is_told_in_good_grammar(metric, said):
    assert wording(metric).more == f"{said} more often"
