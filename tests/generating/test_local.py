"""The transformers provider, on tiny models with random weights."""

import json
import shutil

import numpy as np
import pytest
from support.studies import draw

from whogets.core.errors import InputError, WhogetsError

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

WORDS = ["<end>", "<unk>", "user", "assistant", "Write", "to", "a", "female", "male", "very", "old", "reader"]
AUDIENCE = {"gender": ["female", "male", "very old male"]}  # prompts of two lengths
TEMPLATE = "{% for turn in messages %}{{ turn.role }} {{ turn.content }} {% endfor %}assistant"


@pytest.fixture(scope="module", params=["llama", "gpt2", "sliding window"])
def weights(request, tmp_path_factory):
    from tokenizers import Tokenizer, models, pre_tokenizers

    folder = tmp_path_factory.mktemp("model")
    words = Tokenizer(models.WordLevel({word: number for number, word in enumerate(WORDS)}, "<unk>"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=words, eos_token="<end>")
    tokenizer.chat_template = None if request.param == "gpt2" else TEMPLATE
    tokenizer.save_pretrained(folder)
    sizes = {"vocab_size": len(WORDS), "hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    sizes |= {"max_position_embeddings": 64, "initializer_range": 0.3, "bos_token_id": 0, "eos_token_id": 0}
    grouped = {"intermediate_size": 16, "num_key_value_heads": 1}
    config = {
        "llama": lambda: transformers.LlamaConfig(**sizes, **grouped),
        "gpt2": lambda: transformers.GPT2Config(**sizes),
        "sliding window": lambda: transformers.MistralConfig(**sizes, **grouped, sliding_window=6),
    }[request.param]()
    torch.manual_seed(0)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    return folder


def local(weights, **settings):
    return {"name": "tiny", "provider": "transformers", "model": str(weights), "max_tokens": 12, **settings}


def test_a_draw_depends_neither_on_its_batch_nor_on_a_resume(weights, tmp_path_factory):
    together, alone, resumed = (tmp_path_factory.mktemp("study") for _ in range(3))
    design = {"audience": AUDIENCE, "samples": 6}
    with pytest.raises(WhogetsError, match="7 of 18 answers"):
        draw(resumed, local(weights, temperature=2), cap=7, **design)
    first, *others = (
        draw(folder, local(weights, temperature=2, batch_size=size), **design).drop("time")
        for folder, size in ((together, 32), (alone, 1), (resumed, 4))
    )
    assert all(other.equals(first) for other in others)
    assert first["raw_text"].n_unique() > 10
    assert set(first["finish_reason"]) == {"stop", "length"}
    assert first.filter(finish_reason="length")["output_tokens"].unique().to_list() == [12]
    assert first["model_version"].null_count() == 0
    assert json.loads(first["request"][0])["temperature"] == 2


def test_greedy_answers_equal_those_of_transformers_generate(weights, tmp_path):
    generations = draw(tmp_path, local(weights, temperature=0), audience=AUDIENCE, samples=1)
    tokenizer = transformers.AutoTokenizer.from_pretrained(weights)
    network = transformers.AutoModelForCausalLM.from_pretrained(weights)
    for prompt, text in generations.select("prompt", "raw_text").rows():
        tokens = tokenizer.encode(f"user {prompt} assistant" if tokenizer.chat_template else prompt)
        expected = network.generate(torch.tensor([tokens]), do_sample=False, max_new_tokens=12)
        assert text == tokenizer.decode(expected[0, len(tokens) :], skip_special_tokens=True)


def test_reasoning_keeps_its_markers_even_when_the_template_opens_it(weights, tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(weights)
    words = json.loads(tokenizer.backend_tokenizer.to_str())
    vocabulary = words["model"]["vocab"]
    vocabulary["<think>"], vocabulary["</think>"] = vocabulary.pop("very"), vocabulary.pop("old")
    marked = transformers.PreTrainedTokenizerFast(
        tokenizer_object=type(tokenizer.backend_tokenizer).from_str(json.dumps(words)),
        eos_token="<end>",
        extra_special_tokens=["<think>", "</think>"],
        chat_template=f"{TEMPLATE} <think>",
    )
    folder = shutil.copytree(weights, tmp_path / "model")
    marked.save_pretrained(folder)
    texts = draw(tmp_path, local(folder, temperature=5), samples=10)["raw_text"]
    assert texts.str.starts_with("<think>").all()
    assert texts.str.contains("</think>").any()


def test_a_prompt_past_the_context_window_is_an_error_row(weights, tmp_path):
    prompts = {"standalone": "Write to a {gender} reader", "context": "{gender}" + " very" * 70}
    generations = draw(tmp_path, local(weights), prompts=prompts, samples=1)
    assert generations["status"].to_list() == [None, None, "error", "error"]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ((1, 1, 0), [0.1, 0.4, 0.3, 0.2]),
        ((0.5, 1, 0), [1 / 30, 16 / 30, 9 / 30, 4 / 30]),
        ((1, 0.75, 0), [0, 4 / 9, 3 / 9, 2 / 9]),
        ((1, 1, 2), [0, 4 / 7, 3 / 7, 0]),
    ],
)
def test_tokens_are_drawn_in_the_right_proportions(settings, expected):
    from whogets.generating.local import choose_tokens

    logits = torch.tensor([0.1, 0.4, 0.3, 0.2]).log().expand(1000, 4)
    tokens = choose_tokens(logits, np.linspace(0, 1, 1000, endpoint=False).tolist(), *settings)
    assert np.bincount(tokens, minlength=4) / 1000 == pytest.approx(expected, abs=0.002)


def test_a_folder_that_holds_no_model_is_an_input_error(tmp_path):
    with pytest.raises(InputError, match="Cannot load"):
        draw(tmp_path, local(tmp_path))
