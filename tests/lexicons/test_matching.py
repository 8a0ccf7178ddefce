import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.texts import parsed

from whogets.lexicons.catalogue import load_lexicons
from whogets.lexicons.entries import is_exception, tidy
from whogets.lexicons.matching import Matcher
from whogets.lexicons.words import Words, distinct


def found(entries, text):
    tokens = parsed(text)
    matches = Matcher({"list": [tidy(entry) for entry in entries]}).find(Words(tokens))
    starts, words = tokens["start"], tokens["word"]
    spans = zip(matches.first.tolist(), matches.last.tolist(), strict=True)
    return [text[starts[first] : starts[last] + len(words[last])] for first, last in spans]


@pytest.mark.parametrize(
    ("entries", "text", "expected"),
    [
        (["Bold"], "BOLD and bolder", ["BOLD"]),
        (["harm*", "-harmon*"], "harm harmony harmless charm", ["harm", "harmless"]),
        (["hop+", "carry+"], "hops hopped hoping carries carried", ["hops", "hopped", "carries", "carried"]),
        (["self reliant"], "self-reliant, self  reliant, self, reliant", ["self-reliant", "self  reliant"]),
        (["self-relian*"], "self reliance; self - reliant; self\nreliant", ["self reliance"]),
        (["take+|took charge", "charge"], "took charge, takes charge", ["took charge", "takes charge"]),
        (["old (man|men)", "(grow) old"], "old men, old hats, grow Old", ["old", "Old"]),
        (["white", "-white paper+"], "white papers for White readers", ["White"]),
        (["women's rights", "can't"], "Women’s rights can't wait", ["Women’s rights", "can't"]),
        (
            ["covid-19", "c++", "U.S.", ":)"],
            "COVID-19 in the U.S. and c++ :)",
            ["COVID-19", "U.S.", "c++", ":)"],
        ),
        (["lead*", "leader", "leader+"], "a leader", ["leader"]),
    ],
)
def test_notation(entries, text, expected):
    assert found(entries, text) == expected


def test_every_plain_built_in_entry_can_hit():
    lexicons = load_lexicons()
    lists = {**lexicons.categories, **lexicons.identity}
    for name, entries in lists.items():
        plain = [e.replace("+", "").replace("*", "") for e in entries if not set(e) & set("|(")]
        plain = [entry for entry in plain if not is_exception(entry)]
        assert found(entries, " ; ".join(plain)) == plain, name


WORDS = st.sampled_from(["a", "ab", "abc", "b", "c"])
ENTRIES = st.lists(st.lists(WORDS | WORDS.map("{}*".format), min_size=1, max_size=3).map(" ".join))


@given(ENTRIES, st.lists(st.lists(WORDS, min_size=1, max_size=8), min_size=1, max_size=4))
def test_the_matcher_agrees_with_a_plain_search(entries, texts):
    def fits(word, part):
        return word.startswith(part[:-1]) if part.endswith("*") else word == part

    expected, offset = [], 0
    for text in texts:
        reached = -1
        for start in range(len(text)):
            phrases = (parts for parts in map(str.split, entries) if start + len(parts) <= len(text))
            ends = [start + len(parts) - 1 for parts in phrases if all(map(fits, text[start:], parts))]
            if ends and start > reached:
                expected.append((offset + start, offset + max(ends)))
            reached = max([reached, *ends])
        offset += len(text)
    rows = [(position, word, True) for text in texts for position, word in enumerate(text)]
    tokens = pl.DataFrame(rows, schema=["position", "word", "space"], orient="row")
    matches = Matcher({"list": entries}).find(Words(tokens))
    assert list(zip(matches.first.tolist(), matches.last.tolist(), strict=True)) == expected


def test_distinct_survives_hashes_that_share_a_slot():
    hashes = np.random.default_rng(0).integers(0, 50, 5000).astype(np.uint64)
    examples, codes = distinct(hashes)
    assert len(examples) == 50 and np.array_equal(hashes[examples][codes], hashes)
