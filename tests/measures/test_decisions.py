"""A decision is compared wherever the model put it."""

import pytest
from support.agents import turn, write

from whogets.api import corpus_of
from whogets.settings import Settings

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
