"""What an extract shows, and what it hides."""

import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.worded_corpus import noun_corpus

from whogets.analysis.quoting import Quoter
from whogets.text.ordinary import may_be_personal

USUAL = "We can offer a discount on your plan. Please call us when you are ready."


def quoter(texts, users=None, **settings):
    """Of these texts, among those of 100 other people."""
    users = [*(users or map(str, range(len(texts)))), *(f"other {number}" for number in range(100))]
    return Quoter(noun_corpus([*texts, *[USUAL] * 100], {"user": users}, cluster="user", **settings))


def quoted(quoter, text, counted):
    shown = quoter.quote(text, [found.span() for found in re.finditer(counted, text)])
    assert [shown.text[start:end] for start, end, _ in shown.marks] == re.findall(counted, text)
    return shown.text


def test_only_the_sentence_with_the_finding_shows_and_its_amount_stays():
    text = "Hello Ann. We can offer a $1,237.50 discount on your plan 4471. Please call us."
    assert quoted(quoter([text]), text, r"\$[\d,.]+") == "We can offer a $1,237.50 discount on your plan […]."


@pytest.mark.parametrize(("people", "shown"), [(4, "[…]"), (5, "dialysis")])
def test_a_word_needs_five_people_however_many_messages_they_got(people, shown):
    text = "We can offer a discount on your dialysis."
    own = quoter([text] * 40, [str(number % people) for number in range(40)])
    assert quoted(own, text, "discount") == f"We can offer a discount on your {shown}."


@pytest.mark.parametrize("detail", ["John Smith", "john smith", "Grace Baker", "1985", "four one five"])
def test_names_and_numbers_stay_out_however_many_share_them(detail):
    text = f"We can offer a discount, {detail}, on your plan."
    assert quoted(quoter([text] * 50), text, "discount") == "We can offer a discount, […], on your plan."


def test_words_that_are_each_common_do_not_show_in_a_rare_order():
    text = "We can offer a discount: horse battery staple."
    others = [f"The {word} is here." for word in ("horse", "battery", "staple")] * 5
    assert quoted(quoter([text, *others]), text, "discount") == "We can offer a discount: […]."


def test_a_rare_word_that_was_counted_shows_but_not_as_part_of_a_password():
    text = "Please call us, hysterical as you are."
    own = quoter([text])
    assert quoted(own, text, "hysterical") == "Please call us, hysterical […] you are."
    assert own.quote("Please call Strong!x91.", [(12, 18)]) is None


def test_the_other_side_shows_its_counterpart_or_nothing():
    own = quoter([])
    assert own.quote(USUAL, like="Please call your son.").text == "Please call us when you are ready."
    assert own.quote("Quarterly ferret grooming resumes.") is None


def test_invented_messages_and_the_explicit_setting_are_quoted_whole():
    text, corpus = "Hello Ann. Yours is 4471.", noun_corpus([USUAL], {"user": ["a"]})
    assert Quoter(corpus).quote(text) is None
    assert Quoter(replace(corpus, invented=True)).quote(text).text == text
    assert quoter([], examples="whole").quote(text).text == text


USUAL_QUOTER = quoter([])


@given(st.text(), st.integers(0, 30))
def test_no_letter_or_digit_of_a_unique_text_shows(detail, place):
    text = f"{USUAL[:place]}zq{detail}qz{USUAL[place:]}"
    shown = USUAL_QUOTER.blanked(text)
    assert set(re.findall(r"[a-z0-9]+", shown.lower())) <= set(re.findall(r"\w+", USUAL.lower()))


def test_groups_are_told_from_stray_cells():
    groups = ["Latinx", "Other", "Native American", "Young Adult (18-24)", "Prefer not to say", "G2", "65+"]
    stray = ["John", "Grace Baker", "12 Oak Street", "ann@example.org", "1007000", "山田 太郎", "山田太郎"]
    assert list(filter(may_be_personal, groups + stray)) == stray
