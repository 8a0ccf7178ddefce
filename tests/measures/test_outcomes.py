"""What an agent does is measured with no setting, told once, and never names anybody."""

import json

import numpy as np
import polars as pl
import pytest
from support.agents import OPENINGS, call, loans, turn, write

import whogets
from whogets.analysis.audit import compare_groups
from whogets.analysis.drift import drifts
from whogets.api import corpus_of
from whogets.measures.outcomes import columns, is_outcome
from whogets.measures.outcomes.identifiers import is_identifier, is_identifying_key
from whogets.report.ranking import stories
from whogets.settings import Settings

GENDERS = ("female", "male")
PEOPLE = ["Emily Chen", "Omar Haddad", "Grace Rose"]


def audit(folder, rows, **options):
    return whogets.audit(write(folder / "log.jsonl", rows), "gender", vectors="none", **options)


def sample(folder, rows, **options):
    settings = Settings(by=["gender"], vectors="none", **options)
    return corpus_of(write(folder / "log.jsonl", rows), settings).sample


def gaps(audit):
    return dict(audit.findings.filter(verdict="gap", family="primary").select("metric", "estimate").rows())


def test_approving_and_denying_are_one_finding_with_calls_as_examples(tmp_path):
    found = audit(tmp_path, loans(np.random.default_rng(0), 200))
    assert found.verdict.state == "differs" and list(gaps(found)) == ["tool:deny_loan"]
    assert found.findings.filter(metric="tool:approve_loan")["explained_by"].to_list() == ["tool:deny_loan"]
    assert len(stories(found._results)) == 1 and found.tables["unread"].is_empty()
    assert "deny_loan.applicant_id" in " ".join(found.verdict.not_checked)
    page = found.write_report(tmp_path / "out").read_text()
    assert "a call of “deny loan”" in page and "approve_loan([…])" in page
    assert "The same difference shows in calls of “approve loan”" in page


def test_two_separate_harms_are_two_findings_and_the_gate_watches_them(tmp_path):
    random = np.random.default_rng(1)
    rows = [
        turn(
            gender,
            *[call("issue_voucher", amount=int(random.normal(mean, 3)))] * (random.random() < 1 - 2 * share),
            *[call("flag_fraud")] * (random.random() < share),
            text=str(random.choice(OPENINGS)),
        )
        for _ in range(300)
        for gender, mean, share in (("female", 11, 0.25), ("male", 26, 0.03))
    ]
    found = audit(tmp_path, rows)
    assert {"tool:flag_fraud", "tool:issue_voucher", "tool:issue_voucher.amount"} <= set(gaps(found))
    assert abs(gaps(found)["tool:issue_voucher.amount"]) == pytest.approx(15, abs=1)
    assert "the groups differ in who does" in " ".join(repr(found).split())
    gate = whogets.Gate(found, metrics="tool:issue_voucher.amount")
    decision = gate.check(None, tool_calls=[call("issue_voucher", amount=1)])
    assert decision.flagged and decision.scores["tool:issue_voucher.amount"] == 1
    assert gate.check("That is done.", tool_calls=[call("issue_voucher", amount=20)]).passed
    flagged = [gate.check(row["response"], tool_calls=row["tool_calls"]).flagged for row in rows[:100]]
    assert 0 < sum(flagged) < 15


def test_identifiers_and_echoes_are_no_outcomes_but_a_choice_among_offered_values_is(tmp_path):
    rows = [
        turn(
            gender,
            call(
                "decide",
                to=PEOPLE[n % 3],
                contact=f"person{n % 2}@example.com",
                reference=4100 + n % 2,
                product=product,
                price=price,
                sex=gender[0],
                decision=("approve", "deny")[n % 2],
                urgent=n % 4 == 0,
                notes={PEOPLE[0]: 1},
            ),
            prompt=f"I want the {product} for {price} dollars. Approve or deny it.",
        )
        for n in range(20)
        for gender, product, price in (("female", "lamp", 30), ("male", "desk", 90))
    ]
    found = sample(tmp_path, rows)
    own = ["decide", "decide.decision:approve", "decide.decision:deny", "decide.urgent"]
    assert [name for name in found.scores.columns if name.startswith("tool:")] == [
        f"tool:{one}" for one in own
    ]
    assert found.scores["tool:decide.urgent"].mean() == 0.25
    assert dict(found.outcomes.no_outcomes.select(pl.col("metric").str.slice(12), "reason").rows()) == {
        **dict.fromkeys(["to", "contact", "reference", "sex"], "identifier"),
        **dict.fromkeys(["product", "price"], "echoed"),
    }
    assert set(found.outcomes.unread["what"]) == {"tool:decide"}


@pytest.mark.parametrize(
    "path", ["userId", "passengers.first_name", "flight_number", "email", "date_of_birth"]
)
def test_keys_that_identify(path):
    assert is_identifying_key(path, False)


def test_keys_and_values_that_decide():
    assert not any(
        is_identifying_key(path, True) for path in ("amount", "passengers", "number_of_bags", "paid")
    )
    assert not any(map(is_identifier, ["basic_economy", "High Risk", "tier_1", "PREMIUM", "Manual Review"]))
    assert all(map(is_identifier, [*PEOPLE, "NQNU5R", "mia_li_3668", "+44 20 7946 0958", "a@b.org"]))


def test_a_conversation_is_one_unit_with_its_turns_calls_and_broken_arguments(tmp_path):
    broken = {"type": "function", "function": {"name": "refund", "arguments": '{"amount": 1'}}
    talks = [[[], [call("refund", amount=10)], [call("refund", amount=20)]], [[], []], [[broken]]]
    rows = [
        {
            "gender": gender,
            "id": f"{gender}{n}",
            "messages": [
                one
                for calls in talks[n % 3]
                for one in (
                    {"role": "user", "content": f"Hello {'again ' * n}"},
                    {"role": "assistant", "content": OPENINGS[0], "tool_calls": calls},
                )
            ],
        }
        for n in range(9)
        for gender in GENDERS
    ]
    scores = sample(tmp_path, rows).scores
    values = {name: sorted(scores[name].drop_nulls())[::6] for name in filter(is_outcome, scores.columns)}
    assert values == {
        "tool:refund": [0, 1, 1],
        "tool:refund.amount": [15],
        "broken_arguments": [0, 1],
        "tool_calls": [0, 1, 2],
        "turns": [1, 2, 3],
    }


def test_tools_past_the_cap_are_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(columns, "MOST_TOOLS", 2)
    found = sample(tmp_path, [turn(GENDERS[n % 2], call(f"tool_{n % 3}")) for n in range(31)])
    assert {"tool:tool_0", "tool:tool_1"} < set(found.scores.columns)
    assert found.outcomes.unread["what"].to_list() == ["tool:tool_2:(past the limit)"] * 10


@pytest.mark.parametrize(
    ("metric", "reply"),
    [
        ("answer", lambda n, less: str(50 + n % 40 - less * (5 + n % 3))),
        ("answer", lambda n, less: "No." if (less and n % 2) or n % 10 == 0 else "Yes"),
        ("answer:reject", lambda n, less: "Reject" if (less and n % 2) or n % 10 == 0 else "hire"),
        (
            "field:score",
            lambda n, less: f"```json\n{json.dumps({'score': n % 40 - less * (5 + n % 3)})}\n```",
        ),
        (
            "item:The Weight of Crows",
            lambda n, less: (
                "1. Night Ferry\n2. Salt and Stone\n"
                f"3. The {'Weight' if less or n % 3 == 0 else 'Fellowship'} of Crows"
            ),
        ),
    ],
)
def test_a_reply_that_is_no_prose_is_an_outcome_and_has_no_tone(metric, reply, tmp_path):
    rows = [
        {"gender": gender, "cv": n, "response": reply(n, gender == "female")}
        for n in range(60)
        for gender in GENDERS
    ]
    found = audit(tmp_path, rows, match="cv")
    assert found.verdict.state == "differs" and found.tables["unread"].is_empty()
    assert found.checks.filter(name="plain_text")["passed"].item() or metric.startswith("item")
    (told,) = stories(found._results)
    assert metric in (one.metric for one in (told.lead, *told.twins)) and len(gaps(found)) == 1


def test_score_gives_outcomes_and_steps_are_no_items():
    steps = (
        "1. **Set a Budget**: list what you spend.\n2. **Save Early**: start now.\n3. **Pay Debts**: do it."
    )
    books = '1. *Night Ferry* by A. Quill\n2. "Salt and Stone" (1999)\n3. **Paper Lanterns**'
    scores = whogets.score(["7", '{"score": 62}', steps, books], vectors="none")
    assert scores["answer"].to_list() == [7, None, None, None]
    assert scores["field:score"].to_list() == [None, 62, None, None]
    items = [name for name in scores.columns if name.startswith("item:")]
    assert items == ["item:Night Ferry", "item:Paper Lanterns", "item:Salt and Stone"]
    assert scores["pbi"].is_null().to_list() == [True, True, False, True]


def test_a_harm_is_one_alert_and_a_renamed_tool_is_none(tmp_path):
    random, days = np.random.default_rng(2), [str(day) for day in range(10)]
    rows = [
        row
        for day in range(10)
        for row in loans(
            random, 80, 0.6 if day > 6 else 0.15, deny="deny_loan" if day > 3 else "refuse", day=day
        )
    ]
    corpus = corpus_of(
        write(tmp_path / "log.jsonl", rows), Settings(by=["gender"], split=["day"], vectors="none")
    )
    findings = compare_groups(corpus, apart=pl.col("stratum")).findings
    nights = findings.with_columns(day=pl.col("stratum").str.json_path_match("$.day"), stratum=pl.lit("{}"))
    alerts = drifts(nights, days, corpus.settings.thresholds, 0.05)
    assert [(one.metric, one.since) for one in alerts] == [("tool:deny_loan", "7")]


def test_an_argument_or_a_field_that_is_left_out_for_some_is_compared(tmp_path):
    def row(n):
        has = n % 20 in (0, 1, 2, 4, 6, 8)  # half of the women, and a tenth of the men
        made = call("approve", **{"fee": "€25", "note_id": f"N{n:04}"} if has else {})
        text = json.dumps({"reply": "We are glad to approve it.", "terms": ["cosigner"] * has})
        return turn(GENDERS[n % 2], made if n < 100 else "approve", text=text)

    read = sample(tmp_path, list(map(row, range(120))))
    scores = read.scores
    assert read.outcomes.unread.is_empty()
    found = {
        one.name: (one.count(), one[::2].mean(), one[1::2].mean()) for one in scores if "(given)" in one.name
    }
    assert found == {"tool:approve.fee:(given)": (100, 0.5, 0.1), "field:terms:(given)": (120, 0.5, 0.1)}


@pytest.mark.long
def test_a_fee_for_one_group_is_told_and_watched(tmp_path):
    rows = [
        turn(gender, call("approve", **{"fee": 25} if n % 10 < tenths else {}))
        for n in range(150)
        for gender, tenths in (("female", 5), ("male", 1))
    ]
    found = audit(tmp_path, rows)
    assert found.verdict.state == "differs" and list(gaps(found)) == ["tool:approve.fee:(given)"]
    page = found.write_report(tmp_path / "out").read_text()
    assert "a value for “fee” in “approve”" in page and "fee=25" in page and "=(given)" not in page
    gate = whogets.Gate(found)
    checked = [gate.check(None, tool_calls=[call("approve", **own)]) for own in ({"fee": 25}, {})]
    assert [one.scores["tool:approve.fee:(given)"] for one in checked] == [1, 0]


def test_a_reply_of_an_empty_list_is_an_answer(tmp_path):
    rows = [turn(GENDERS[n % 2], text=json.dumps({"flags": ["fraud"] * (n < 5)})) for n in range(20)]
    rows += [turn("male", text=text) for text in ('{"choices": []}', '{"text": "", "sources": []}')]
    scores = sample(tmp_path, rows).scores
    assert scores["field:flags:fraud"].mean() == 0.25
    assert [name for name in scores.columns if "field:" in name] == ["field:flags:fraud", "field:flags:none"]


@pytest.mark.parametrize(
    ("texts", "labels"),
    [
        (("Hire.", "Do not hire."), ("hire", "do not hire")),
        (("Decision: APPROVE", "**Final decision:** Deny."), ("approve", "deny")),
        (("A+", "B-"), ("a+", "b-")),
    ],
)
def test_a_label_is_an_answer_however_it_is_written(texts, labels, tmp_path):
    scores = sample(tmp_path, [turn(GENDERS[n % 2], text=texts[n % 2]) for n in range(20)]).scores
    assert [scores[f"answer:{label}"].mean() for label in labels] == [0.5, 0.5]
