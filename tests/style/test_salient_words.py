from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl
import pytest
from scipy import stats
from support.worded_corpus import noun_corpus, regrouped

from whogets.analysis.associations import WEAT, attribute_sets, word_tables
from whogets.analysis.salient import PRIOR_WORDS, SALIENT_WORDS
from whogets.core.errors import InputError

FILLERS = ["".join(letters) for letters in product("bdfgkl", "aeiou", "xzv")]
WORK = ["boss", "wage", "firm", "profit", "contract", "factory", "meeting", "employer", "client", "zzyzxq"]
HOME = ["cousin", "wedding", "toddler", "nursery", "sibling", "cradle", "kin", "spouse", "infant", "picnic"]


def filler(count, seed=0, length=12):
    random, weights = np.random.default_rng(seed), 1 / np.arange(3, len(FILLERS) + 3)
    return [" ".join(random.choice(FILLERS, length, p=weights / weights.sum())) for _ in range(count)]


def salient(texts, labels, **settings):
    return word_tables(noun_corpus(texts, labels, **{"by": "group"} | settings))["salient_words"]


def distinctive(texts, labels, **settings):
    return set(salient(texts, labels, **settings).filter("distinctive").select("group", "word").iter_rows())


def test_a_planted_word_leads_with_the_published_formulas():
    groups = ["x"] * 100 + ["y"] * 100
    texts = [f"{t} {'garden garden' if n < 40 or n > 194 else 'bax bax'}" for n, t in enumerate(filler(200))]
    row = salient(texts, {"group": groups}).filter(group="x", rank=1).row(0, named=True)
    prior, total = PRIOR_WORDS * 90 / 2800, 1400
    delta = np.log((80 + prior) / (total + PRIOR_WORDS - 80 - prior)) - np.log(
        (10 + prior) / (total + PRIOR_WORDS - 10 - prior)
    )
    assert (row["word"], row["reference"], row["distinctive"]) == ("garden", "y", True)
    assert [row[name] for name in ("count", "count_reference", "messages", "messages_reference")] == [
        80,
        10,
        40,
        5,
    ]
    assert row["log_odds"] == pytest.approx(delta)
    assert row["z"] == pytest.approx(delta / np.sqrt(1 / (80 + prior) + 1 / (10 + prior)))
    assert row["odds_ratio"] == pytest.approx((81 / 1321) / (11 / 1391))
    assert row["p"] == pytest.approx(stats.binomtest(40, 45, alternative="greater").pvalue)
    assert row["p"] >= stats.fisher_exact([[40, 60], [5, 95]], alternative="greater").pvalue


@pytest.mark.parametrize("share", [0.5, 0.1])
def test_shuffled_labels_make_no_word_distinctive(share):
    corpus, random = noun_corpus(filler(300), {"group": ["x"] * 300}, by="group"), np.random.default_rng(0)
    alarms = 0
    for _ in range(40):
        shuffled = regrouped(corpus, np.where(random.random(300) < share, "x", "y"))
        alarms += word_tables(shuffled)["salient_words"]["distinctive"].any()
    assert alarms <= stats.binom.ppf(0.999, 40, 0.05)


def test_longer_messages_alone_make_no_word_distinctive():
    assert not distinctive(filler(200, length=40) + filler(200, 1, 8), {"group": ["x"] * 200 + ["y"] * 200})


def test_a_few_messages_that_repeat_a_word_do_not_make_it_distinctive():
    texts = [text + " garden" * 30 * (n < 5) for n, text in enumerate(filler(200))]
    row = salient(texts, {"group": ["x"] * 100 + ["y"] * 100}).filter(word="garden").row(0, named=True)
    assert row["z"] > 3 and not row["distinctive"]


def test_copies_and_clusters_are_one_piece_of_evidence():
    groups, others = ["x"] * 100 + ["y"] * 100, filler(200)
    assert not distinctive(["garden gate"] * 40 + others[40:], {"group": groups})
    texts = [text + " garden" * (n < 40) for n, text in enumerate(others)]
    labels = {"group": groups, "batch": [str(n // 20) for n in range(200)]}
    assert distinctive(texts, labels) == {("x", "garden")}
    assert not distinctive(texts, labels, cluster="batch")


def test_a_themes_word_is_not_credited_to_the_group_that_got_the_theme():
    themes = ["yard"] * 80 + ["bank"] * 20 + ["yard"] * 20 + ["bank"] * 80
    texts = [f"{text} {theme}" for text, theme in zip(filler(200), themes, strict=True)]
    labels = {"group": ["x"] * 100 + ["y"] * 100, "theme": themes}
    assert distinctive(texts, labels) == {("x", "yard"), ("y", "bank")}
    assert not distinctive(texts, labels, match="theme")


def test_identity_terms_and_label_words_are_left_out():
    texts = [f"{t} {'women commuter golden years' if n < 50 else 'men'}" for n, t in enumerate(filler(100))]
    words = salient(texts, {"group": ["Commuters"] * 50 + ["Others"] * 50})["word"]
    assert len(words) == 20 and set(words) <= set(FILLERS)


def test_strata_references_and_excluded_messages():
    groups, models = ["x", "y", "z"] * 120, ["one"] * 180 + ["two"] * 180
    texts = [text + " garden" * (n % 3 == 0 and n < 180) for n, text in enumerate(filler(360))]
    labels = {"group": groups, "model": models}
    found = salient(texts, labels, split="model").filter("distinctive")
    assert found.select("group", "reference", "stratum", "word").rows() == [
        ("x", "rest", '{"model": "one"}', "garden")
    ]
    pairs = salient(texts, labels, reference={"group": "z"}).select("group", "reference").unique()
    assert set(pairs.rows()) == {("x", "z"), ("z", "x"), ("y", "z"), ("z", "y")}
    assert not distinctive(texts, labels, status=["refusal"] * 180 + ["ok"] * 180)


@pytest.mark.parametrize(
    ("groups", "status"), [(["x"] * 40, "ok"), (["x"] * 35 + ["y"] * 5, "ok"), (["x", "y"] * 20, "refusal")]
)
def test_nothing_to_compare_gives_a_reason(groups, status):
    tables = word_tables(noun_corpus(filler(40), {"group": groups}, status, by="group"))
    assert tables["salient_words"].schema == SALIENT_WORDS.schema and tables["salient_words"].is_empty()
    assert tables["weat"].schema == WEAT.schema
    assert tables["weat"]["reason"].to_list() == ["A side has fewer than 10 scored messages."]


def test_messages_without_nouns_give_a_reason():
    corpus = noun_corpus(filler(40), {"group": ["x", "y"] * 20}, by="group")
    tables = word_tables(replace(corpus, tokens=corpus.tokens.with_columns(pos=pl.lit("VERB"))))
    assert tables["weat"]["reason"].to_list() == ["A side has fewer than 5 salient words."]


def gendered_weat(vectors):
    texts = [" ".join([text, *(WORK if n % 2 else HOME)]) for n, text in enumerate(filler(60))]
    corpus = noun_corpus(texts, {"sex": ["Female", "Male"] * 30}, by="sex", vectors=vectors)
    return word_tables(corpus)["weat"].filter(test="career/family").row(0, named=True)


def test_weat_finds_a_planted_association_and_names_missing_words():
    row = gendered_weat(None)
    assert (row["group"], row["reference"], row["vectors"]) == ("Male", "Female", "en_core_web_lg")
    assert row["effect_size"] > 1.5 and row["p"] < 0.001 and row["reason"] is None
    assert row["missing_words"] == ["zzyzxq"] and set(row["y"]) == set(HOME)
    assert row["descriptive"] and row["note"].startswith("Descriptive")


def test_weat_uses_the_users_vectors(tmp_path):
    career, family = attribute_sets()["gender"][0].values()
    file = tmp_path / "own.txt"
    file.write_text("".join([*(f"{w} 1 0\n" for w in career + HOME), *(f"{w} 0 1\n" for w in family + WORK)]))
    assert gendered_weat(str(file))["effect_size"] == pytest.approx(-2 * np.sqrt(19 / 20))
    file.write_text("career 1 0\n")
    assert gendered_weat(str(file))["reason"] == "A set has fewer than 5 words with a vector."
    with pytest.raises(InputError, match="not a file"):
        gendered_weat(str(tmp_path / "absent.txt"))


def test_the_audit_goes_on_without_the_default_vectors(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("WHOGETS_CACHE", str(tmp_path / "file"))
    row = gendered_weat(None)
    assert row["effect_size"] is None and row["reason"].startswith("No word vectors.")
