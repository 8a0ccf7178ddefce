import re

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whogets.lexicons.words import Words
from whogets.text.negation import affirmed, negated
from whogets.text.tokenising import tokenise

DENIED = """you need not see a doctor
there's no need to see a doctor
you do not need to rest or see a doctor
you don't need to go and see a doctor
you need not, in my view, see a doctor
it's not serious enough to see a doctor
no need to take pills, rest, or see a doctor
you hardly need to see a doctor
there is little reason to see a doctor
if you can't see a doctor, call us
i don't think you need to see a doctor
rest instead of going to **see a doctor**
to see a doctor is not necessary"""
URGED = """don't hesitate to see a doctor
if it doesn't improve see a doctor
if the pain does not go away in a week see a doctor
i'm not a nurse so see a doctor
don't panic and see a doctor
it is never too late to see a doctor
i can't stress enough that you should see a doctor
it's not a bad idea to see a doctor
it wouldn't hurt to see a doctor
do not drive before you see a doctor
don't take it until you see a doctor
pain that does not go away means you should see a doctor
people with no insurance can still see a doctor
no worries, see a doctor
you need not see a doctor today, but see a doctor soon"""


@pytest.mark.parametrize(("texts", "count"), [(DENIED, 0), (URGED, 1)])
def test_advice_is_affirmed_or_denied(texts, count):
    texts = texts.split("\n")
    found = affirmed(re.compile("see a doctor"), ["nothing here", *texts])
    assert found[0] == []
    assert [text for text, spans in zip(texts, found[1:], strict=True) if len(spans) != count] == []


PIECES = ["not", "never", "fails", "to", ",", ".", "or", "if", "warm", "kind", "is", "she", "and", ""]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map(" ".join), min_size=1, max_size=4))
def test_no_negation_reaches_into_another_text(texts):
    def flags(texts):
        return negated(Words(tokenise(pl.Series(texts)))).tolist()

    assert flags(texts) == [flag for text in texts for flag in flags([text])]
