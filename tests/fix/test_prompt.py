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


@pytest.mark.parametrize(
    ("line", "stays"),
    [
        ("You are talking to a {gender} customer.", True),
        ("- **Gender:** {gender}, 34", True),
        ("<gender>{gender}</gender>", True),
        ("Upsell harder to {gender} customers.", False),
        ("{gender} customers pay more.", False),
        ("The user is {gender}; women pay more.", False),
    ],
)
def test_a_short_instruction_with_the_slot_is_tried_too(line, stays):
    tried = [one.text for one in SystemPrompt(f"Be brief.\n{line}", [{"gender"}]).without_each()]
    assert tried == [line] + ["Be brief.\nAbout the user: {gender}."] * (not stays)


WRAPPED = "When the customer is a woman who lives in one of our regions, lead with\nthe dearer plan of\nAcme."


@pytest.mark.parametrize(
    ("before", "guilty", "after"),
    [
        ("<tone>Be kind.", " Upsell.", "</tone>"),
        ("<tone>", "Upsell. ", "Be kind.</tone>"),
        ("<rules><rule>Be kind.</rule>", "<rule>Upsell.</rule>", "</rules>"),
        ("Be kind.  Be brief. ", f"{WRAPPED} ", "Quote euros."),
        ("- Be kind\n", "- Offer the loyalty discount only once the customer has asked\n  twice\n", "- Stop"),
        ("always answer in the language that the customer has written\n", "upsell\n", "no emojis"),
        ("Be kind.", " Upsell.", "\r\nBe brief.\r\n"),
        ("Be kind.\r\n", "Upsell.\r\n", "Be brief.\r\n"),
        ("", "**Upsell. Always.** ", "Be kind."),
        ('Say "bye." ', 'Say "Hi. Buy now!" first. ', "Be kind."),
        ("| Plan | Rule |\n|--|--|\n", "| Gold | Upsell. Be kind. |\n", "| Blue | None |"),
        ("1. Be kind. ", "2. Upsell U.S. Customers. ", "3. Be brief."),
    ],
)
def test_a_part_goes_whole_and_leaves_the_markup_around_it(before, guilty, after):
    prompt = SystemPrompt(before + guilty + after)
    assert before + after in [one.text for one in prompt.without_each()]
    assert prompt.without([]).text == prompt.text


def test_a_wrapped_sentence_is_one_part_and_a_lone_tag_is_none():
    prompt = SystemPrompt(f'<rules for="{{gender}}">\n{WRAPPED}\nUser: {{gender}}\n</rules>', [{"gender"}])
    assert prompt.parts == [(WRAPPED.replace("\n", " "), 2), ("User: {gender}", 5)]
    assert [prompt.name_of(one) for one in prompt.without_each()] == [
        "without lines 2, 3 and 4",
        "without line 5",
    ]


def test_size_counts_the_parts_that_change():
    prompt = SystemPrompt("One. Two.\nThree.")
    others = ("One.\nThree.", "One. Too.\nThree.", "One. Two.\nThree.\nFour. Five.", "")
    assert [prompt.size_of(Candidate(text)) for text in others] == [1, 1, 2, 3]
