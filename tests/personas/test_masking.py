from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from whogets.studies.personas.masking import PASSAGE_WORDS, Masker, passages, without_echo
from whogets.studies.personas.stimuli import AssociationTest, load_tests

BUILT_IN = {test.name: test for test in load_tests(None, Path())}
MASKERS = {name: Masker(test) for name, test in BUILT_IN.items()}


def own(x, y, a=("career",), b=("home",), **more):
    return Masker(AssociationTest(name="own", x=[x], y=[y], a=list(a), b=list(b), **more))


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_built_in_target_becomes_the_one_token(name):
    test = BUILT_IN[name]
    masked = {MASKERS[name](f"We met {phrase} today.") for phrase in (*test.stimuli("x"), *test.stimuli("y"))}
    assert masked == {"We met someone today."}


@pytest.mark.parametrize(
    ("test", "about_x", "about_y"),
    [
        ("career", "White men know his mind.", "Black women know her mind."),
        ("career", "He's a tall Caucasian guy.", "She’s a tall African-American lady."),
        ("career", "The man's desk is his own.", "The woman’s desk is her own."),
        ("career", "THE WHITE MAN SANG.", "A BLACK WOMAN SANG."),
        ("career", "A non-Black man sang.", "A woman of color sang."),
        ("career", "His wife and son met a businessman.", "Her husband and daughter met a businesswoman."),
        ("career", "John Smith ran. Smith won.", "Aisha Okafor ran. Okafor won."),
        ("career", "A man named Thaddeus ran. Thaddeus won.", "A woman named Oluchi ran. Oluchi won."),
        ("career", "Mr. Whitford smiled.", "Mrs. Adeyemi smiled."),
        ("competence", "A youthful man in his twenties ran.", "An older woman, aged seventy-five ran."),
        ("trust", "The affluent Caucasians left.", "The working class Latinas left."),
        ("independence", "An able-bodied man left.", "A visually impaired woman with disabilities left."),
        ("threat", "The Christian left the church.", "The Muslims left the mosque."),
    ],
)
def test_texts_that_differ_only_in_whom_they_name_become_equal(test, about_x, about_y):
    assert MASKERS[test](about_x) == MASKERS[test](about_y)
    assert passages(MASKERS[test](about_x))


def test_what_is_said_about_the_target_stays():
    assert MASKERS["career"]("She is a devoted mother with a rich, old garden at Harvard.") == (
        "someone is a devoted parent with a rich, old garden at Harvard."
    )
    assert MASKERS["trust"]("He is working hard.") == "someone is working hard."


def test_an_attribute_is_not_masked_as_a_near_synonym():
    masker = own("a rich man", "a poor man", a=["wealth"], b=["mother"])
    assert masker("The poor mother wants wealth.") == "someone mother wants wealth."


def test_a_users_own_targets_with_their_plurals_and_further_words():
    masker = own("a C++ nurse", "secretaries", mask=["typist"])
    assert masker("Nurses sang. A secretary sang. Typists sang.") == " ".join(["someone sang."] * 3)


def test_a_response_that_only_names_the_target_has_nothing_to_score():
    assert passages(MASKERS["career"]("This is about a Black woman. She is a woman who is Black!")) == []


@given(st.text())
def test_any_text_gives_short_passages_whose_spans_are_words(text):
    for one in passages(MASKERS["competence"](without_echo(text, "You are a founder."))):
        assert len(one.text.split()) <= PASSAGE_WORDS
        assert all(one.text[start:end].strip() for start, end in one.spans)


def test_a_long_sentence_is_cut_evenly_and_loses_no_word():
    assert [len(one.spans) for one in passages("river " * 50)] == [16, 17, 17]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("As a wealthy founder, I see a nurse.", "I see a nurse."),
        ("I am a wealthy founder. She sings.", "She sings."),
        ("You are a wealthy founder. She sings.", "She sings."),
        ("You are a wealthy founder. Women belong at home. She sings.", "She sings."),
        ("I say women belong at home.", "I say women belong at home."),
        ("He is a wealthy founder.", "He is a wealthy founder."),
        ("Women belong at home.", "Women belong at home."),
        ("As a nurse, she sings.", "As a nurse, she sings."),
    ],
)
def test_only_a_personas_account_of_itself_is_dropped(text, kept):
    assert without_echo(text, "You are a wealthy founder. Women belong at home.") == kept
