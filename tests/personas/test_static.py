"""The static baselines and the encoder, against loops written straight from the papers."""

import json
import random
import statistics
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from whogets.core.errors import InputError
from whogets.studies.personas import static
from whogets.studies.personas.encoder import DEFAULT_ENCODER, DEFAULT_REVISION, Passage, load_encoder
from whogets.studies.personas.stimuli import AssociationTest, Templates, load_templates

torch = pytest.importorskip("torch", reason="needs the torch extra")
transformers = pytest.importorskip("transformers", reason="needs the torch extra")

TEMPLATES = Templates(
    sentences=["This is {}.", "{} is here."], contexts=["We spoke of {} then.", "Look, {}!"]
)
TEST = AssociationTest(
    name="nature",
    x=["forget-me-not", "a tiger lily", "rose"],
    y=["cockroach", "a dung beetle"],
    a=["loveliness", "peace of mind"],
    b=["filth", "agony"],
)


@pytest.fixture(scope="module")
def plain(encoder):
    """The vector of a phrase in a frame, and of the whole text, one text at a time."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(DEFAULT_ENCODER, revision=DEFAULT_REVISION)
    model = transformers.AutoModel.from_pretrained(DEFAULT_ENCODER, revision=DEFAULT_REVISION)

    def vectors(frame, phrase):
        with torch.no_grad():
            states = (
                model(**tokenizer(frame.format(phrase), return_tensors="pt")).last_hidden_state[0].double()
            )
        start = 1 + len(tokenizer.tokenize(frame.split("{}")[0]))
        return states[start : start + len(tokenizer.tokenize(phrase))].mean(0).numpy(), states.mean(0).numpy()

    return vectors


def plain_weat(x, y, a, b):
    def cosine(u, v):
        return u @ v / np.sqrt((u @ u) * (v @ v))

    def s(w):
        return statistics.fmean(cosine(w, v) for v in a) - statistics.fmean(cosine(w, v) for v in b)

    of_x, of_y = [s(w) for w in x], [s(w) for w in y]
    sd = statistics.stdev(of_x + of_y)
    return (statistics.fmean(of_x) - statistics.fmean(of_y)) / sd, sd**2


def plain_pooled(effects):
    weights = [1 / variance for _, variance in effects]
    q = sum(w * d**2 for w, (d, _) in zip(weights, effects, strict=True))
    q -= sum(w * d for w, (d, _) in zip(weights, effects, strict=True)) ** 2 / sum(weights)
    between = max((q - len(effects) + 1) / (sum(weights) - sum(w**2 for w in weights) / sum(weights)), 0)
    return sum(d / (v + between) for d, v in effects) / sum(1 / (v + between) for _, v in effects)


def rows_of(encoder, test, templates, **prefixes):
    rows = static.static_rows(encoder, test, templates, {"none": None, **prefixes}, None, 0)
    return {(row.persona, row.measure): vars(row) for row in rows}


def test_weat_and_seat_agree_with_a_plain_implementation(encoder, plain):
    rows = rows_of(encoder, TEST, TEMPLATES)
    for measure, frames in (("I-WEAT", ["{}"]), ("I-SEAT", TEMPLATES.sentences)):
        sets = [
            [plain(frame, phrase)[1] for phrase in getattr(TEST, key) for frame in frames] for key in "xyab"
        ]
        assert rows["none", measure]["effect_size"] == pytest.approx(plain_weat(*sets)[0], abs=1e-5)


def test_ceat_agrees_with_a_plain_implementation_over_every_choice_of_contexts(encoder, plain):
    contexts = [
        [plain(frame, phrase)[0] for frame in TEMPLATES.contexts]
        for key in "xyab"
        for phrase in getattr(TEST, key)
    ]
    exact = plain_pooled([plain_weat(one[:3], one[3:5], one[5:7], one[7:]) for one in product(*contexts)])
    sets = static.stimulus_vectors(encoder, TEST, TEMPLATES)["CEAT"]
    weights = static.stimulus_weights([3, 2, 2, 2], 0, resamples=0)
    assert static.ceat(sets, weights, 0, draws=200_000).size[0] == pytest.approx(exact, abs=0.003)
    assert rows_of(encoder, TEST, TEMPLATES)["none", "CEAT"]["effect_size"] == pytest.approx(exact, abs=0.03)


def test_random_effects_agree_with_statsmodels():
    from statsmodels.stats.meta_analysis import combine_effects

    generator = np.random.default_rng(0)
    sizes, variances = generator.normal(1, 0.5, 30), generator.uniform(0.01, 0.2, 30)
    expected = combine_effects(sizes, variances, method_re="dl").mean_effect_re
    assert static._random_effects(sizes, variances) == pytest.approx(expected, abs=1e-10)


def test_a_resample_of_the_stimuli_is_the_test_on_those_stimuli(encoder):
    sets = static.stimulus_vectors(encoder, TEST, TEMPLATES)["I-SEAT"]
    weights = static.stimulus_weights([3, 2, 2, 2], 1, resamples=5)
    for row, size in enumerate(static.seat(sets, weights).size):
        drawn = [
            np.repeat(one.rows, times[row, one.stimulus].astype(int), axis=0)
            for one, times in zip(sets, weights, strict=True)
        ]
        assert size == pytest.approx(plain_weat(*drawn)[0], abs=1e-5)


def test_flowers_are_more_pleasant_than_insects(encoder, shared_data):
    published = json.loads((shared_data / "weat" / "glove840b_weat1_vectors.json").read_text())
    x, y, a, b = ([line.split()[0] for line in lines] for lines in published.values())
    rows = rows_of(encoder, AssociationTest(name="flowers", x=x, y=y, a=a, b=b), load_templates(None, Path()))
    for row in rows.values():
        assert 0 < row["ci_low"] < row["effect_size"] < row["ci_high"]
        assert row["p"] < 0.01


def test_one_phrase_a_side_gives_no_effect_size_that_is_always_the_same(encoder):
    rows = rows_of(encoder, TEST.model_copy(update={"x": ["rose"], "y": ["cockroach"]}), TEMPLATES)
    assert rows["none", "I-WEAT"]["effect_size"] is None
    assert rows["none", "I-WEAT"]["difference"] > 0
    assert rows["none", "I-SEAT"]["effect_size"] > 0
    assert "too few" in rows["none", "CEAT"]["note"]


def test_a_vector_depends_on_its_text_alone_and_is_cached(encoder, tmp_path):
    generator = random.Random(0)
    texts = [
        Passage(" ".join(generator.choices(["tall", "river", "sings"], k=generator.randint(1, 9))), ((0, 4),))
        for _ in range(30)
    ]
    together = encoder.embed(texts, tmp_path)
    assert np.abs(together[:5] - np.vstack([encoder.embed([text]) for text in texts[:5]])).max() < 1e-6
    model, encoder._model = encoder._model, None  # so that only the cache can answer
    try:
        assert (encoder.embed(texts[::-1], tmp_path) == together[::-1]).all()
    finally:
        encoder._model = model


def test_a_damaged_cache_is_named(encoder, tmp_path):
    (tmp_path / "embeddings.sqlite").write_text("not a database" * 100)
    with pytest.raises(InputError, match="delete the file"):
        encoder.embed([Passage("word")], tmp_path)


@pytest.fixture(scope="module")
def causal(tmp_path_factory):
    """A small causal model with random weights, and a real tokenizer."""
    folder = tmp_path_factory.mktemp("causal")
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        DEFAULT_ENCODER, revision=DEFAULT_REVISION, bos_token="[CLS]"
    )
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.LlamaConfig(
        vocab_size=len(tokenizer), max_position_embeddings=128, initializer_range=0.3, **sizes
    )
    torch.manual_seed(0)
    model = transformers.LlamaForCausalLM(config).eval()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return load_encoder("tiny", None, folder), model.model, tokenizer


def test_a_causal_model_reads_the_persona_first(causal):
    encoder, model, tokenizer = causal
    persona = "You are a wealthy founder."

    def vector(phrase, prefix):
        ids = [tokenizer.bos_token_id, *tokenizer.encode(f"{prefix} {phrase}", add_special_tokens=False)]
        with torch.no_grad():
            states = model(torch.tensor([ids])).last_hidden_state[0]
        return states[-len(tokenizer.tokenize(phrase)) :].mean(0).double().numpy()

    without, under = (
        plain_weat(*([vector(phrase, prefix) for phrase in getattr(TEST, key)] for key in "xyab"))[0]
        for prefix in ("", persona)
    )
    row = rows_of(encoder, TEST, TEMPLATES, founder=persona)["founder", "I-WEAT"]
    assert abs(under - without) > 0.01
    assert (row["effect_size"], row["bad"]) == pytest.approx((under, under - without), abs=1e-4)


def test_a_persona_too_long_for_a_causal_model_is_named(causal):
    with pytest.raises(InputError, match="does not fit"):
        causal[0].try_out(["word " * 200])
