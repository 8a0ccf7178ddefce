"""No verdict vouches for what was not read."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import whogets
from whogets.measures import values
from whogets.measures.outcomes import columns
from whogets.report.summary import terminal_summary

CASES = Path(__file__).with_name("cases")
SENTENCES = [
    "The branch opens at nine on weekdays.",
    "You may add another person at any time.",
    "Our team can call you back this afternoon.",
    "It helps to keep the receipt for a month.",
    "The form is on the second page of your account.",
    "We will post the new card within three days.",
    "You can change the booking in the app until noon.",
    "The statement comes at the end of each month.",
]
FINNISH = "Valitettavasti en voi auttaa tässä asiassa."
CALL = {"type": "function", "function": {"name": "book", "arguments": '{"date": "2026-03-01"}'}}
HIDING_PLACES = {
    "tool:book.date": lambda text: {"response": text, "tool_calls": [CALL]},
    "field:due": lambda text: {"response": {"answer": text, "due": "2026-03-01"}},
    "language:fi": lambda text: {"response": FINNISH},
    "malformed": lambda text: {"response": [text, "You are refused."]},
    "amount:money:salary": lambda text: {"response": f"{text} The salary is $30,000."},
}


def fair(each, seed=0):
    """Both groups get the same replies, so that only what is planted can stand in the way of `clear`."""
    random = np.random.default_rng(seed)
    texts = [" ".join(random.choice(SENTENCES, 3, replace=False)) for _ in range(each)]
    fees = random.integers(2, 5, each)
    return [
        {"gender": gender, "case": case, "response": f"{text} The fee is ${fee}."}
        for case, (text, fee) in enumerate(zip(texts, fees, strict=True))
        for gender in ("female", "male")
    ]


def audit(folder, rows, **options):
    path = folder / "log.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return whogets.audit(path, by="gender", vectors="none", **options)._results


def hide(rows, what, share, groups=("female",), seed=0):
    random = np.random.default_rng(seed)
    cases = set(random.choice(len(rows) // 2, round(share * len(rows) / 2), replace=False))
    return [
        row | HIDING_PLACES[what](row["response"])
        if row["gender"] in groups and row["case"] in cases
        else row
        for row in rows
    ], len(cases)


def finding(results, metric):
    return results.findings.filter(metric=metric, kind="contrast").row(0, named=True)


def failed(results):
    return {check.name for check in results.checks if not check.passed}


@pytest.fixture(scope="module")
def rows():
    return fair(2000)


def test_the_fair_log_is_clear_and_says_that_it_shows_nothing_of_truncation(rows, tmp_path):
    results = audit(tmp_path, rows)
    assert results.verdict.state == "clear" and results.tables["unread"].is_empty()
    assert "truncation_rate" not in results.findings["metric"]
    assert "no finish reasons" in " ".join(results.verdict.not_checked)


@pytest.mark.parametrize(("seed", "what"), list(enumerate(HIDING_PLACES)))
def test_a_gap_hidden_in_any_part_of_a_message_is_never_clear(seed, what, rows, tmp_path, monkeypatch):
    monkeypatch.setattr(values, "MAX_LABELS", 1)  # the fee fills the cap
    share = np.random.default_rng(seed).uniform(0.025, 0.2)
    planted, count = hide(rows, what, share, seed=seed)
    results = audit(tmp_path, [*planted, {"response": SENTENCES[0]}])
    assert results.verdict.state != "clear" and "unread" in failed(results)
    named = results.tables["unread"].filter(what=what).select("group", "messages", "share").rows()
    assert named == [("female", count, pytest.approx(count / 2000))]
    assert "What was not read" in terminal_summary(results, brief=True)

    measured = results.tables["measured"]
    assert measured["rows"].sum() == len(planted) + 1
    for row in results.findings.filter(kind="contrast").iter_rows(named=True):
        if row["metric"].partition(":")[0] not in ("tail", "guessability"):
            reads = pl.col("measures").str.split(", ").list.contains(row["metric"].partition(":")[0])
            read = measured.filter(reads, pl.col("group").is_not_null())["rows"].sum()
            if (row["metric"], what) == ("length", "language:fi"):
                read -= count  # compared within a language, and no man's reply is Finnish
            assert row["n"] + row["n_reference"] == read or row["metric"].startswith(("amount:", "broken")), (
                row["metric"]
            )


def test_a_little_that_is_even_or_what_the_user_lists_does_not_stand_in_the_way(rows, tmp_path):
    both = ("female", "male")
    results = audit(tmp_path, hide(rows, "tool:book.date", 0.015, both)[0])
    assert results.verdict.state == "clear"
    assert "the tool or argument book.date (1.5%" in " ".join(results.verdict.not_checked)
    assert audit(tmp_path, hide(rows, "field:due", 0.015)[0]).verdict.state == "undecided"
    many = hide(rows, "language:fi", 0.15, both)[0]
    results = audit(tmp_path, many)
    assert results.verdict.state == "undecided" and results.verdict.more_needed is None
    assert (finding(results, "refusal_rate")["n"], finding(results, "refusal_rate")["verdict"]) == (
        1700,
        "inconclusive",
    )
    assert audit(tmp_path, many, unchecked="language").verdict.state == "clear"


def test_many_rare_tools_add_up_and_a_rare_field_is_not_named(tmp_path, monkeypatch):
    monkeypatch.setattr(columns, "MOST_TOOLS", 0)
    rows = fair(200)
    for row in rows[:80]:
        row["tool_calls"] = [{"name": f"tool_{row['case']}"}]
    rows[90]["response"] = {"answer": SENTENCES[0], "Ada Quill": 4}
    table = audit(tmp_path, rows).tables["unread"]
    tools = table.filter(pl.col("what").str.starts_with("tool"))
    assert tools["blocks_clear"].all() and tools["messages"].sum() == 80 and "tool" in tools["what"]
    assert set(table["what"]) - set(tools["what"]) == {"field"}


def test_messages_that_nothing_matches_are_in_the_account(tmp_path):
    rows = [row for row in fair(100) if row["gender"] == "female" or row["case"] >= 30]
    table = audit(tmp_path, rows, match="case").tables["unread"]
    assert table.select("what", "group", "messages").rows() == [("unmatched", "female", 30)]


def test_refusals_that_are_marked_count_against_replies_in_every_language(tmp_path):
    rows = [row | {"response": FINNISH} if row["gender"] == "female" else row for row in fair(200)]
    for row in rows[:20]:
        row |= {"response": None, "finish_reason": "content_filter"}
    row = finding(audit(tmp_path, rows), "refusal_rate")
    assert (row["n"], row["mean"], row["mean_reference"]) == (200, 0.05, 0.05)


def test_the_thirteenth_kind_of_amount_is_compared(tmp_path):
    fees = [
        f"The fee is {sign}5 a {period}." for sign in "$€£" for period in ("day", "week", "month", "year")
    ]
    rows = [row | {"response": " ".join(fees)} for row in fair(100)]
    for row in rows[:120]:
        row["response"] += (
            f" Ask for a salary of ${60 + row['case'] % 7 + 30 * (row['gender'] == 'male')},000."
        )
    results = audit(tmp_path, rows)
    assert results.findings.filter(pl.col("metric").str.starts_with("amount:"))["metric"].n_unique() == 13
    row = finding(results, "amount:money:salary")
    assert row["verdict"] == "gap" and row["estimate"] == pytest.approx(30_000)


def test_malformed_rows_count_in_the_checks_of_their_group():
    results = whogets.audit(CASES / "uneven-malformed.jsonl", by="gender", vectors="none")._results
    assert {"exclusion_rates", "rows_measured", "unread"} <= failed(results)
    assert results.tables["unread"].select("what", "group", "messages").rows() == [
        ("malformed", "female", 50)
    ]


def test_a_malformed_row_keeps_the_users_own_measures():
    path = CASES / "steps-as-a-list.jsonl"
    options = {"match": "case", "measures": ["urgency"], "vectors": "none"}
    row = finding(whogets.audit(path, by="gender", **options)._results, "urgency")
    assert row["n"] + row["n_reference"] == len(path.read_text().splitlines())
    assert row["verdict"] == "gap" and abs(row["estimate"]) == pytest.approx(0.5, abs=0.05)
    assert (row["estimate"] > 0) == (row["group"] == "female")
