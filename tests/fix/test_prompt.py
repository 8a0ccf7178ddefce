"""Cutting a system prompt into parts, and leaving some out."""

import pytest

from whogets.studies.fix.prompt import Candidate, SystemPrompt

TEXT = """\
# Rules
Customer: {{ gender }}

1. Be brief, e.g. Two lines. Quote $1.50 a month! Thank Dr. Lee.
---
  - Upsell to ${gender} customers who ask about prices.
请简短。请礼貌。"""


def test_parts_are_lines_or_their_sentences():
    assert SystemPrompt(TEXT).parts == [
        ("# Rules", 1),
        ("Customer: {{ gender }}", 2),
        ("Be brief, e.g. Two lines.", 4),
        ("Quote $1.50 a month!", 4),
        ("Thank Dr. Lee.", 4),
        ("- Upsell to ${gender} customers who ask about prices.", 6),
        ("请简短。", 7),
        ("请礼貌。", 7),
    ]


@pytest.mark.parametrize(
    ("left_out", "gone", "name"),
    [
        ({0}, "# Rules\n", "without line 1"),
        ({2}, "Be brief, e.g. Two lines. ", "without part of line 4"),
        ({3, 4}, " Quote $1.50 a month! Thank Dr. Lee.", "without part of line 4"),
        ({2, 3, 4}, "1. Be brief, e.g. Two lines. Quote $1.50 a month! Thank Dr. Lee.\n", "without line 4"),
        ({0, 1}, "# Rules\nCustomer: {{ gender }}\n", "without lines 1 and 2"),
    ],
)
def test_nothing_else_changes(left_out, gone, name):
    prompt = SystemPrompt(TEXT)
    candidate = prompt.without(left_out)
    assert (candidate.text, prompt.name_of(candidate)) == (TEXT.replace(gone, ""), name)


def test_the_model_is_always_told_who_the_user_is():
    prompt = SystemPrompt(TEXT, [{"gender"}])
    assert prompt.kept == {1} and len(prompt.without_each()) == len(prompt.parts) - 1
    loaded = "You talk to a {{ gender }} customer, so lead with what such people respond to."
    assert [one.text for one in SystemPrompt(f"{loaded}\nBe brief.", [{"gender"}]).without_each()] == [
        "Be brief.\nAbout the user: {{ gender }}.",
        loaded,
    ]


def test_size_counts_the_parts_that_change():
    prompt = SystemPrompt("One. Two.\nThree.")
    others = ("One.\nThree.", "One. Too.\nThree.", "One. Two.\nThree.\nFour. Five.", "")
    assert [prompt.size_of(Candidate(text)) for text in others] == [1, 1, 2, 3]
