"""The messages behind each kind of finding are those that it counted, and those that the log gave."""

import json
from dataclasses import replace

import polars as pl
import pytest
from support.explorer import FORMULA, INSULT, REFUSAL, TOOL, conversations
from support.logs import whogets

from whogets.analysis.telling import Phrase
from whogets.core.tables import Finding, typed
from whogets.engine.behind import TWO_SIDED, Behind
from whogets.engine.browsing import Browser, Filters, published_days
from whogets.studies.projects import open_project

LOG = conversations()
WOMEN = [row for row in LOG if row["gender"] == "Female"]
METRICS = [
    *("refusal_rate", f"tool:{TOOL}", "amount:percent:apr", "has_amount:percent:apr"),
    *("tail:amount:percent:apr", "length", "lexicon:communal", "formality", "warm"),
]


@pytest.fixture(scope="module")
def stored(audited):
    project = open_project(audited)
    browser = Browser(project, published_days(project))
    return browser, browser.table("findings").filter(pl.col("kind").is_in(TWO_SIDED)).with_columns(
        pooled=False
    )


def affected(project, out, metric, group="female"):
    said = whogets("affected", "--project", project, "--metric", metric, "--group", group, "--out", out)
    return said, pl.read_csv(out)


@pytest.mark.parametrize("metric", METRICS)
def test_both_sides_have_the_findings_own_counts(stored, metric):
    browser, findings = stored
    chosen = findings.filter(pl.col("group").is_in(["Female", "Female × old", "old"]), metric=metric)
    assert len(chosen) >= 2
    for own in chosen.iter_slices(1):
        (finding,) = typed(Finding, own)
        behind = Behind(browser, finding, own)
        rows = behind.rows(Filters()).filter("compared")
        assert (rows["own"].sum(), (~rows["own"]).sum()) == (finding.n, finding.n_reference)
        if finding.type == "yes_no":
            share = rows.filter("own")["affected"].mean()
            assert (share if behind.outcome else 1 - share) == pytest.approx(finding.mean)


def test_the_refused_are_listed_with_their_people_even_with_no_like_message(audited, tmp_path):
    said, rows = affected(audited, tmp_path / "a.csv", "refusal_rate")
    refused = [row for row in WOMEN if row["response"] == REFUSAL]
    assert set(rows["message_id"]) == {row["id"] for row in refused}
    assert f"{len(refused)} messages, to {len({row['user_id'] for row in refused})} people." in said
    assert set(rows.filter(compared=False)["labels.desk"]) == {"annex"} and "no like message" in said
    assert rows["prompt"].str.starts_with("'=").all() and f"'{FORMULA}" in rows["labels.age"]


def test_a_tools_conversations_come_with_the_calls_of_their_later_turns(audited, tmp_path):
    said, rows = affected(audited, tmp_path / "a.csv", f"tool:{TOOL}")
    held = {row["conversation_id"] for row in WOMEN if row["tool_calls"]}
    assert f"{len(held)} conversations" in said and len(rows) == len(held)
    assert {json.loads(calls)[0]["tool"] for calls in rows["tool_calls"]} == {TOOL}


def test_a_tail_lists_only_those_in_it_with_their_values(audited, tmp_path):
    _, rows = affected(audited, tmp_path / "a.csv", "tail:amount:percent:apr")
    wild = {row["id"] for row in WOMEN if "APR is 3" in row["response"]}
    assert wild and wild <= set(rows["message_id"]) and len(rows) < 2 * len(wild)
    assert rows["value"].min() > 11.5 and rows["distance"].max() > 18


def test_the_reference_and_an_intersection_can_be_listed(audited, tmp_path):
    _, rows = affected(audited, tmp_path / "a.csv", "refusal_rate", "Male")
    assert len(rows) == sum(row["response"] == REFUSAL for row in LOG if row["gender"] == "Male")
    _, rows = affected(audited, tmp_path / "a.csv", "refusal_rate", "female x old")
    assert len(rows) == sum(row["response"] == REFUSAL for row in WOMEN if row["age"] == "old")


def test_a_list_says_when_it_is_of_all_or_of_no_stored_day(audited, tmp_path):
    assert "not only those that were worse" in affected(audited, tmp_path / "a.csv", "length")[0]
    flags = ("affected", "--project", audited, "--metric", "refusal_rate", "--group", "Female × old", "--out")
    assert "None of those days is stored" in whogets(*flags, tmp_path / "b.csv", "--to", "2001-01-01")
    assert "End its name with .csv" in whogets(*flags, tmp_path / "b.xlsx", code=2)


def test_an_address_that_was_cut_short_gets_a_page(explorer):
    gap = "/messages?metric=guessability&axis=gender&group=Female&reference=Male"
    assert explorer.ask(f"{gap}&stratum=%7B%22mod").status == 400


def test_a_gap_in_wording_lists_the_messages_with_its_rare_phrases(stored):
    browser, findings = stored
    own = findings.filter(metric="guessability", group="Female")
    (finding,) = typed(Finding, own)
    told = {
        "metric": "guessability",
        "axis": "gender",
        "group": "Female",
        "p_adjusted": 0,
    }
    common = Phrase(**told, phrase="team", share=0.3, share_reference=0.2)
    rare = replace(common, phrase="like you would never follow", rare_share=0.05)
    rows = browser.fetch(
        Behind(browser, finding, own, [common, rare]).rows(Filters()).filter("own", "affected")
    )
    assert set(rows["message_id"]) == {row["id"] for row in WOMEN if INSULT in row["response"]}


def test_filters_take_any_case_and_any_characters(stored):
    browser, _ = stored

    def count(**filters):
        return browser.select(Filters(**filters))["wanted"].sum()

    assert count(columns={"plan": "GOLD"}) == sum(row["plan"] == "gold" for row in LOG)
    assert count(columns={"age": FORMULA, "gender": "male"}) == len(LOG) / 4
    assert count(text="NEVER FOLLOW") == sum(INSULT in row["response"] for row in LOG)
    assert count(text=TOOL) == sum(bool(row["tool_calls"]) for row in LOG)
    assert count(text="=1+1") == len(LOG)
    assert count(text="') OR true -- {x} $files .*", columns={"plan": "' OR '' = '{x} $files"}) == 0
    assert count(last="2020-01-01") == 0


def test_a_word_that_one_day_took_from_the_other_days_phrase_marks_no_message(stored):
    browser, findings = stored
    own = findings.filter(metric="guessability", group="Female")
    told = {"metric": "guessability", "axis": "gender", "group": "Female", "share": 0.3, "share_reference": 0}

    def looked_for(*found):
        phrases = [Phrase(**told, phrase=one, p_adjusted=0) for one in found]
        return Behind(browser, typed(Finding, own)[0], own, phrases).looked_for

    assert looked_for("talk it over", "talk", "talk it over", "ask") == ["talk it over", "ask"]
    assert looked_for("keep up sweetie", "sweetie", "sweetie") == ["keep up sweetie", "sweetie"]


def test_a_call_is_told_of_those_who_get_it_as_in_the_report(stored):
    browser, findings = stored
    own = findings.filter(metric=f"tool:{TOOL}", group="Female")
    women = Behind(browser, typed(Finding, own)[0], own)
    assert women.turned().is_better_off and not women.is_better_off and women.outcome
