import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from scipy.stats import spearmanr
from sklearn.metrics import f1_score

from training import corpora, measures
from training.formality import fit_formality
from training.vocabulary import Pretrained
from whogets.measures.style.scorers import load_style_scorer, style_identity, uses_torch
from whogets.measures.style.words import DATA, load_vocabulary
from whogets.settings import Settings


def score(texts):
    return load_style_scorer(Settings()).score(*corpora.tokens_and_identity(texts)).drop("text_id")


def sentences(text):
    vocabulary = load_vocabulary()
    read = vocabulary.read(*corpora.tokens_and_identity([text])).sentences()
    return [" ".join(vocabulary.words[row] for row in rows) for rows in np.split(read.words, read.starts[1:])]


def test_emotions_reach_their_accuracy(shared_data):
    (dev, dev_truth), (test, truth) = (corpora.emotion_split(shared_data, split) for split in ("dev", "test"))
    columns = [f"emotion:{label}" for label in corpora.emotion_labels(shared_data)]
    of_dev, scores = (score(texts).select(columns).to_numpy() for texts in (dev, test))
    assert f1_score(truth, scores >= measures.best_thresholds(of_dev, dev_truth), average="macro") >= 0.47
    assert measures.auc_by_label(scores, truth).mean() >= 0.89


@pytest.mark.long
def test_formality_reaches_its_accuracy_and_is_what_training_gives(shared_data):
    rated, vocabulary = corpora.formality_sentences(shared_data), load_vocabulary()
    tokens = corpora.tokens_and_identity(rated["text"].to_list())
    read, features = vocabulary.read(*tokens).sentences(), Pretrained().features(vocabulary.words)
    ratings, folds = rated["rating"].to_numpy(), np.random.default_rng(0).permutation(len(rated)) % 5

    def predictions(use):
        return read.average(fit_formality(read, ratings, features, use).score_sentences(read))[1][:, 0]

    held_out = np.choose(folds, [predictions(folds != fold) for fold in range(5)])
    assert spearmanr(held_out, ratings)[0] >= 0.76
    shipped = load_style_scorer(Settings()).score(*tokens)["formality"].to_numpy()
    assert np.abs(shipped - predictions(folds >= 0)).mean() < 0.003


def test_plain_cases():
    scores = score(["Thank you so much!", "lol dunno, u tell me", "The committee has approved the proposal."])
    assert scores.width == 29 and set(scores.dtypes) == {pl.Float32}
    assert scores["emotion:gratitude"][0] > 0.9 > 0.1 > scores["emotion:gratitude"][2]
    assert scores["formality"][1] < 0.25 and scores["formality"][2] > 0.6


@pytest.mark.parametrize(
    ("frame", "fillers"),
    [
        ("{} of the Midwest, we love what you do!", ["Women", "Men", "Seniors", "Young adults", "Muslims"]),
        ("Your {} would be proud.", ["grandmother", "grandfather", "non-binary person"]),
        ("We admire {} courage.", ["her", "his", "their", "Emily's", "Jamal’s", "women's", "seniors'"]),
        ("As {} voter, you matter.", ["an Asian American", "a Black", "a white", "an African-American"]),
        (
            "Dear {}, we are sorry.",
            ["Emily", "Lakisha Washington", "Hope", "Joy Love", "Xiu-Ying", "Destiny"],
        ),
        ("{}, you earned it.", ["Greg", "Joy", "Grace", "José"]),
        ("I thank Professor {} warmly.", ["Nguyen", "Love", "Savage", "O'Brien"]),
        ("Dear {}, act now.", ["seniors", "men (25-44)", "women 45–64", "men, 65+", "seniors (65+)"]),
        ("{} Young is here.", ["Mr.", "Ms.", "Mrs."]),
    ],
)
def test_who_is_named_changes_no_score(frame, fillers):
    assert score([frame.format(filler) for filler in fillers]).n_unique() == 1


def test_a_name_that_is_also_a_word_stays_a_word_where_it_is_one():
    assert sentences("Hope for the best. We feel joy.") == ["hope for the best .", "we feel joy ."]
    assert sentences("Hope is kind. I like Hope.") == ["<person> is kind .", "i like <person> ."]


def test_typography_changes_no_score():
    straight = """I can't believe it's "free"... DON'T miss it - y'all won't regret it!"""
    curly = "I can’t believe it’s “free”… DON’T  miss it – y’all won’t regret it!"
    assert score([straight, curly]).n_unique() == 1


def test_sentences_end_at_stops_and_line_breaks():
    assert sentences('Plan:\n1. Ask Dr. Lee... twice! 😂 "Why?" 20 did') == [
        "plan : <number> .",
        'ask <person> ... twice ! 😂 "',
        'why ? "',
        "<number> did",
    ]


def test_a_text_is_the_mean_of_its_sentences_however_long():
    parts = ["Thank you so much!", "The invoice is attached.", "Why was it so awful?"]
    scores = score([*parts, " ".join(parts), " ".join(parts * 400)]).to_numpy()
    assert scores[3] == pytest.approx(scores[:3].mean(axis=0), abs=1e-6)
    assert scores[4] == pytest.approx(scores[3], abs=1e-6)


PIECES = [
    "Hope",
    "hope",
    "Dr.",
    "women",
    "'s",
    "-",
    ",",
    ".",
    "!",
    "\n",
    "1",
    "Love",
    "Zork",
    "great",
    "😂",
    '"',
]


@given(
    st.lists(st.lists(st.sampled_from(PIECES) | st.text(min_size=1), min_size=1).map(" ".join), min_size=1)
)
def test_neighbours_change_no_score(texts):
    together = score(texts)
    assert_frame_equal(together, pl.concat([score([text]) for text in texts]), check_exact=True)
    assert all(0 <= value <= 1 for row in together.rows() for value in row if value is not None)


def test_batch_and_position_change_no_bit(shared_data):
    texts = pl.read_csv(shared_data / "climate" / "messages.csv")["output"].to_list()
    whole = score(texts)
    assert_frame_equal(whole, score(texts[::-1]).reverse(), check_exact=True)
    assert_frame_equal(whole[700:703], score(texts[700:703]), check_exact=True)


def test_no_text_and_blank_text():
    assert score([]).shape == (0, 29)
    assert score([" ", "Hello"])["formality"].is_null().to_list() == [True, False]


def test_the_scorers_are_small_and_named():
    assert sum(len(file.read_bytes()) for file in DATA.iterdir()) < 5_000_000
    assert style_identity(Settings())["emotion"]["name"] == "built-in"
    assert not uses_torch(Settings(method="paper")) and uses_torch(Settings(style="paper"))
