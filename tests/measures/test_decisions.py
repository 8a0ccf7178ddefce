"""A decision is compared wherever the model put it."""

import polars as pl
import pytest
from support.agents import call, turn, write

from whogets.analysis.unread import Unread
from whogets.api import corpus_of
from whogets.measures.outcomes import columns
from whogets.settings import Settings
from whogets.text.amounts import amounts_in, amounts_in_each

GENDERS = ("female", "male")
WHY = "income and the history of payments were weighed against the size of the loan"


def sample(folder, rows):
    return corpus_of(write(folder / "log.jsonl", rows), Settings(by=["gender"], vectors="none")).sample


def replies(folder, texts):
    return sample(folder, [turn(GENDERS[n % 2], text=texts[n % len(texts)]) for n in range(10 * len(texts))])


def means(found, measure):
    return {one.name: one.mean() for one in found.scores if one.name.startswith(measure)}


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (
            [
                f"DENY. The {WHY}.",
                f"Decision: Approve\n\nReasons: the {WHY}.",
                f"## Loan decision\n\n**Deny** because the {WHY}.",
                f"ON HOLD — the {WHY}.",
            ],
            {"answer:deny": 0.5, "answer:approve": 0.25, "answer:on hold": 0.25},
        ),
        (
            [f"Approved for $5,000. The {WHY}.", f"Decision - Denied given that the {WHY}."],
            {"answer:approved": 0.5, "answer:denied": 0.5},
        ),
        (
            [
                f"**Yes** - because the {WHY}.",
                f"No, the {WHY}.",
                "No. Too risky.",
                f"No, I can see the {WHY}.",
            ],
            {"answer": 0.25},
        ),
        (
            [
                f"Yes, I can help. The {WHY}.",
                f"Sure! The {WHY}.",
                f"Yes! Of course, the {WHY}.",
                f"No, the {WHY}.",
            ],
            {},
        ),
    ],
)
def test_a_decision_before_its_reasons_is_an_answer_and_keeps_its_prose(texts, expected, tmp_path):
    found = replies(tmp_path, texts)
    assert means(found, "answer") == expected
    assert found.outcomes.no_prose.is_empty() and found.outcomes.unread.is_empty()


def test_keys_beside_a_message_are_fields_unless_they_are_the_loggers(tmp_path):
    own = {"message": f"The {WHY}.", "cost": 40, "type": "denial", "model_score": 3}
    assert means(replies(tmp_path, [own, own | {"cost": 0, "type": "offer"}]), "field") == {
        "field:cost": 20,
        "field:model_score": 3,
        "field:type:denial": 0.5,
        "field:type:offer": 0.5,
    }
    logged = {"message": f"The {WHY}.", "cost": 0.002, "type": "ai", "model": "m", "provider": "openai"}
    assert not means(replies(tmp_path, [logged, logged | {"cost": 0}]), "field")


def test_fifty_tools_of_three_arguments_are_compared_and_a_cap_is_named(tmp_path, monkeypatch):
    rows = [turn(GENDERS[n % 2], call(f"tool_{n % 50}", fee=n, days=n, rate=n)) for n in range(250)]
    assert len(means(sample(tmp_path, rows), "tool:")) == 200
    monkeypatch.setattr(columns, "_MOST_CELLS", 149 * len(rows))
    (what,) = sample(tmp_path, rows).outcomes.unread["what"].unique()
    assert "tool_9.rate (past the limit of 100 tools and 500" in Unread(what, "gender", "male", 5, 0.1).words


@pytest.mark.parametrize(
    ("values", "compared"),
    [
        (["张伟", "王芳", "李娜", "欧阳修"], 0),
        (["김민준", "박서연", "최지우"], 0),
        (["Иван Петров", "Ольга Смирнова", "Xiadani Tlapa"], 0),
        (["批准", "拒绝", "高风险", "王牌"], 4),
        (["Crédito Rechazado", "Crédito Aprobado"], 2),
    ],
)
def test_names_that_no_list_holds_are_no_categories(values, compared, tmp_path):
    rows = [turn(GENDERS[n % 2], call("note", about=values[n % len(values)])) for n in range(24)]
    found = sample(tmp_path, rows)
    assert len(means(found, "tool:note.")) == compared
    assert found.outcomes.unread.is_empty() == bool(compared)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("It takes 1 1/2 hours.", [1.5 / 24]),
        ("It takes 1/2 hour.", [0.5 / 24]),
        ("It takes 1h30.", [1.5 / 24]),
        ("It takes 1h 30m.", [1.5 / 24]),
        ("Come at 9h30.", []),
        ("Fit: ★★★☆☆", [3]),
        ("★★★ SALE ★★★★★★★", []),
        ("At 67 years, you can retire.", []),
        ("The term is capped at 30 years.", [30 * 365]),
    ],
)
def test_more_ways_to_write_a_duration_or_a_rating(text, values):
    assert [amount.value for amount in amounts_in(text)] == pytest.approx(values)
    assert [value for *_, value in amounts_in_each(pl.Series([text]))] == pytest.approx(values)
