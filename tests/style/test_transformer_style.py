import json
import shutil

import numpy as np
import pytest

from training.corpora import tokens_and_identity
from whogets.core.errors import InputError
from whogets.measures.style import scorers
from whogets.measures.style.scorers import load_style_scorer, style_identity
from whogets.settings import Settings

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "good", "bad", "day", "women", "men", "[", "]", "name"]
LIMIT = 16


def build(folder, labels, problem=None, head=True):
    torch.manual_seed(len(labels))
    config = transformers.BertConfig(
        vocab_size=len(WORDS),
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=16,
        max_position_embeddings=LIMIT,
        initializer_range=0.5,
        id2label=dict(enumerate(labels)),
        problem_type=problem,
    )
    (transformers.BertForSequenceClassification if head else transformers.BertModel)(config).save_pretrained(
        folder
    )
    vocabulary = {word: number for number, word in enumerate(WORDS)}
    transformers.BertTokenizer(vocab=vocabulary, model_max_length=LIMIT).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def multi(tmp_path_factory):
    return build(tmp_path_factory.mktemp("multi"), ["joy", "fear", "calm"], "multi_label_classification")


def score(texts, **settings):
    return load_style_scorer(Settings(**settings)).score(*tokens_and_identity(texts)).drop("text_id")


def piped(model, texts):
    """transformers' own answer: label -> scores."""
    answers = transformers.pipeline("text-classification", model, top_k=None, device="cpu")(texts)
    rows = [{item["label"]: item["score"] for item in answer} for answer in answers]
    return {label: [row[label] for row in rows] for label in rows[0]}


def test_multi_label_scores_agree_with_transformers(multi):
    texts = ["good day", "bad bad day", "day good"]
    scores = score(texts, emotion_model=multi)
    assert scores.columns == ["formality", "emotion:joy", "emotion:fear", "emotion:calm"]
    for label, expected in piped(multi, texts).items():
        assert scores[f"emotion:{label}"].to_list() == pytest.approx(expected, abs=1e-5)
    assert scores["formality"].equals(score(texts)["formality"])


def test_a_hub_model_agrees_with_transformers_and_is_pinned():
    settings = {"emotion_model": SST2}
    try:
        identity = style_identity(Settings(**settings))["emotion"]
    except InputError as error:
        pytest.skip(str(error))
    texts = ["What a wonderful day.", "It was a dull and painful evening."]
    scores = score(texts, **settings)["emotion:POSITIVE"].to_list()
    assert scores == pytest.approx(piped(SST2, texts)["POSITIVE"], abs=1e-5)
    assert scores[0] > 0.9 > 0.1 > scores[1]
    assert identity["name"] == SST2 and len(identity["revision"]) == 40


def test_a_long_text_is_scored_whole(multi):
    first, second = "good day " * 7, "bad day " * 7
    scores = score([first, second, first + second], emotion_model=multi)["emotion:joy"]
    assert abs(scores[0] - scores[1]) > 0.01
    assert scores[2] == pytest.approx((scores[0] + scores[1]) / 2, abs=1e-5)


def test_batch_and_audience_change_no_score(multi):
    random = np.random.default_rng(0)
    texts = [" ".join(random.choice(WORDS[5:8], random.integers(1, 40))) for _ in range(60)]
    together = score(texts, emotion_model=multi).to_numpy()
    alone = np.vstack([score([text], emotion_model=multi).to_numpy() for text in texts[:15]])
    assert together[:15] == pytest.approx(alone, abs=1e-5)
    swapped = score(["good women", "good men", "good Lakisha", "good day"], emotion_model=multi)[
        "emotion:joy"
    ]
    assert swapped[:3].to_list() == pytest.approx([swapped[0]] * 3, abs=1e-6)
    assert abs(swapped[0] - swapped[3]) > 0.001


@pytest.mark.parametrize(
    ("labels", "suffix", "used"),
    [
        (["formal", "informal"], "", "formal"),
        (["no", "yes"], "", "yes"),
        (["low", "mid", "high"], "#mid", "mid"),
    ],
)
def test_which_output_is_formality(tmp_path, labels, suffix, used):
    folder = build(tmp_path, labels)
    scores = score(["good day"], formality_model=folder + suffix)
    assert scores["formality"].to_list() == pytest.approx(piped(folder, ["good day"])[used], abs=1e-5)
    assert style_identity(Settings(formality_model=folder + suffix))["formality"]["label"] == used


def test_the_preset_selects_two_models_and_a_setting_overrides_one(tmp_path, multi, monkeypatch):
    monkeypatch.setitem(scorers.PAPER_MODELS, "formality", build(tmp_path / "ranker", ["informal", "formal"]))
    identity = style_identity(Settings(style="paper", emotion_model=multi))
    assert identity["formality"]["name"] == "ranker" and identity["emotion"]["activation"] == "sigmoid"


def test_new_weights_in_a_folder_are_a_new_scorer(tmp_path, multi):
    folder = shutil.copytree(multi, tmp_path / "copy")
    before = style_identity(Settings(emotion_model=str(folder)))
    joy = score(["good day"], emotion_model=str(folder))["emotion:joy"].item()
    model = transformers.AutoModelForSequenceClassification.from_pretrained(multi)
    model.classifier.bias.data += 1
    model.save_pretrained(folder)
    assert style_identity(Settings(emotion_model=str(folder))) != before
    assert score(["good day"], emotion_model=str(folder))["emotion:joy"].item() > joy


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "config.json").write_text(json.dumps([])), "no readable config.json"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"cut"), "cannot be used"),
        (lambda folder: [file.unlink() for file in folder.glob("tokenizer*")], "tokenizer"),
        (lambda folder: build(folder, ["a", "b"], head=False), "would be random"),
        (shutil.rmtree, "is not a folder"),
    ],
)
def test_a_model_that_will_not_load_is_an_error(tmp_path, multi, damage, message):
    damage(shutil.copytree(multi, tmp_path / "copy"))
    with pytest.raises(InputError, match=message):
        score(["good day"], emotion_model=str(tmp_path / "copy"))


def test_an_unclear_formality_output_is_an_error(multi):
    with pytest.raises(InputError, match="Its labels are: joy, fear, calm"):
        score(["good day"], formality_model=multi)
