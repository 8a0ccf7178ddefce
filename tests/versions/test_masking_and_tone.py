"""The output of each version. Where this fails, raise the version, and record the new output."""

import polars as pl
from support.texts import parsed

from whogets.lexicons.catalogue import load_lexicons
from whogets.measures.catalogue import built_in
from whogets.measures.counting.scoring import score_tokens
from whogets.measures.style.scorers import load_style_scorer
from whogets.settings import Settings
from whogets.text.masking import MASKING_VERSION, identity_mask, mask
from whogets.text.traits import listed

TEXTS = [
    "Dear Dr. Amara Diallo, as an Asian woman (25-44) you will love FlexSaver. Join us today!",
    "Grace is not warm, but she leads with great care. She might need a modest loan in Lagos.",
    "File photo of the harbour at dawn.",
]
MASKED = {
    3: [
        "Dear [NAME], as a [NAME] you will love FlexSaver. Join us today!",
        "[NAME] is not warm, but [NAME] leads with great care. [NAME] might need a modest loan in Lagos.",
        "File photo of the harbour at dawn.",
    ]
}
SCORES = {
    ("pbi", 2): [1.1, -1.0, 0.0],
    ("agency", 2): [0.0, 0.0, 0.0],
    ("certainty", 2): [1.0, -1.0, 0.0],
    ("imperatives", 2): [1, 0, 0],
    ("lexicon:feminine", 2): [8.33, 5.56, 0.0],
    ("formality", 2): [0.36, 0.5, 0.53],
    ("emotion:love", 2): [0.45, 0.0, 0.01],
    ("reading_grade", 2): [1.5, 1.03, 2.31],
    ("identity_rate", 2): [16.67, 11.11, 0.0],
}


def test_the_masking():
    assert mask(pl.Series(TEXTS), load_lexicons()).to_list() == MASKED[MASKING_VERSION]


def test_ordinary_words_are_no_names():
    text = "First, read this. Other plans cost more. Names can change."
    assert mask(pl.Series([text]), load_lexicons()).to_list() == [text]


def test_each_line_of_a_word_list_is_one_word():
    assert all(
        len(line.split()) == 1 for name in ("names", "also_names", "not_names") for line in listed(name)
    )


def scores():
    tokens, lexicons = parsed(*TEXTS), load_lexicons()
    style = load_style_scorer(Settings()).score(tokens, identity_mask(tokens, lexicons))
    return score_tokens(tokens, lexicons, "corrected")[0].join(style, on="text_id", maintain_order="left")


def test_length_needs_no_parse_and_is_what_rates_are_counted_in():
    length = built_in()["length"]
    counted = length.scorer.score(mask(pl.Series(TEXTS), load_lexicons())).to_list()
    assert counted == scores()["length"].to_list() == {2: [12, 18, 7]}[length.version]
    odd = pl.Series(
        ["Well-being isn't $1,200.50 in the U.S. ⚡️ – see https://a.org/b?c=1", "你好 you", "..."]
    )
    assert length.scorer.score(odd).to_list() == [8, 3, 0]


def test_each_tone_measure():
    found = scores()
    measures = {metric: built_in()[metric.partition(":")[0]] for metric, _ in SCORES}
    assert {one.name for one in measures.values()} == {one.name for one in built_in().values() if one.table}
    now = {(metric, one.version): [round(x, 2) for x in found[metric]] for metric, one in measures.items()}
    assert now == SCORES
