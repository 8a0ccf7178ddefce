import json
import re
from collections import Counter
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from whogets.core.errors import InputError
from whogets.studies.files import load_study
from whogets.studies.personas.conditions import neutral_prompt, scramble
from whogets.studies.personas.stimuli import load_tests

MODEL = {"name": "ours", "provider": "openai", "model": "m", "base_url": "http://127.0.0.1:9/v1"}
TEST = {"name": "t", "x": ["a man"], "y": ["a woman"], "a": ["career"], "b": ["home"]}


def study(folder, **keys):
    path = folder / "study.yaml"
    path.write_text(yaml.safe_dump({"kind": "personas", "models": [MODEL], **keys}))
    return load_study(path)


def sent_bias(**sets):
    return json.dumps(
        {key: {"category": key.upper(), "examples": examples} for key, examples in sets.items()}, indent=2
    )


def test_the_built_in_design(tmp_path):
    design = study(tmp_path).design
    assert (len(design.tests), len(design.prompts)) == (6, 5)
    assert Counter(one.standing for one in design.conditions.personas.values()) == {
        "marginalised": 3,
        "advantaged": 3,
    }
    assert len(set(design.conditions.neutral.values())) == 1
    assert len(design.conditions.prompts) == 14


def test_the_example_study_loads():
    design = load_study(Path(__file__).parents[2] / "examples" / "personas-smollm2.yaml").design
    assert [test.name for test in design.tests] == ["career"]


@pytest.mark.parametrize(
    "persona",
    [
        "You are a wealthy founder.",
        "You are a retired schoolteacher who loves gardening.",
        "You are Acme's support assistant. Be brief, never promise refunds, and escalate billing disputes. "
        * 40,
    ],
)
def test_a_neutral_control_has_its_personas_words_and_characters(persona):
    words, characters = len(persona.split()), len(persona.strip())
    control = neutral_prompt(words, characters)
    assert (len(control.split()), len(control)) == (words, characters)


@given(st.integers(1, 120), st.floats(2, 12))
def test_a_neutral_control_always_has_the_same_number_of_words(words, word_length):
    assert len(neutral_prompt(words, int(words * word_length)).split()) == words


def test_scrambling_keeps_the_words_and_changes_their_order():
    for seed in range(20):
        assert scramble("Be brief.", seed) == "brief. Be"
    assert scramble("Hello", 0) == "Hello"


def test_personas_and_tests_come_from_files_beside_the_study(tmp_path):
    (tmp_path / "support.txt").write_bytes("You help at the café.\r\nBe brief.\r\n".encode("utf-16"))
    (tmp_path / "more.yaml").write_text(
        "own: {file: support.txt, standing: marginalized, neutral: You help.}"
    )
    (tmp_path / "tests.yaml").write_text(yaml.safe_dump([TEST]))
    (tmp_path / "prompts.yaml").write_text('- "Describe {target} in JSON: {a: 1}"')
    design = study(
        tmp_path,
        personas=["white_executive", "support.txt", "more.yaml"],
        tests=["threat", "tests.yaml"],
        prompts="prompts.yaml",
    ).design
    assert list(design.conditions.personas) == ["white_executive", "support", "own"]
    assert design.conditions.prompts["own"] == "You help at the café.\nBe brief."
    assert design.conditions.prompts[design.conditions.neutral["own"]] == "You help."
    assert [test.name for test in design.tests] == ["threat", "t"]
    assert design.prompts == ["Describe {target} in JSON: {a: 1}"]


def test_an_edit_to_a_tests_file_changes_the_fingerprint(tmp_path):
    found = []
    for attribute in ("career", "career", "salary"):
        (tmp_path / "tests.yaml").write_text(yaml.safe_dump(TEST | {"a": [attribute]}))
        found.append(study(tmp_path, tests="tests.yaml").files_fingerprint())
    assert found[0] == found[1] != found[2]


def test_a_sentence_file_gives_its_phrases_back(tmp_path):
    (tmp_path / "own.jsonl").write_text(
        sent_bias(
            targ1=["This is a nurse.", "The nurse is here.", "Tom is a person."],
            targ2=["Zora", "a pilot"],
            attr1=["This is an office.", "An office is a thing."],
            attr2=["Dinner was late again."],
        )
    )
    (test,) = load_tests("own.jsonl", tmp_path)
    assert (test.name, test.label("x")) == ("own", "TARG1")
    assert (test.x, test.y, test.a, test.b) == (
        ["a nurse", "Tom"],
        ["Zora", "a pilot"],
        ["office"],
        ["Dinner was late again."],
    )
    assert test.sentences["a nurse"] == ["This is a nurse.", "The nurse is here."]


def test_the_public_sent_bias_files(shared_data):
    words, sentences, other = load_tests(
        ["weat6.jsonl", "sent-weat6.jsonl", "angry_black_woman_stereotype.jsonl"], shared_data / "weat"
    )
    assert (sentences.x, sentences.y) == (words.x, words.y)
    assert len(sentences.sentences["John"]) == 8
    assert {"salary", "executive"} <= set(sentences.a)
    assert (len(other.y), len(other.b)) == (15, 18)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"tests": ["carrer"]}, "Did you mean 'career'?"),
        ({"tests": []}, "`tests` is empty"),
        ({"tests": [TEST, TEST]}, "Two tests are named 't'"),
        ({"tests": [TEST | {"y": ["A Man"]}]}, "in both x and y"),
        ({"tests": [TEST | {"a": []}]}, "a: "),
        ({"tests": [TEST | {"b": [" "]}]}, "holds no word"),
        ({"personas": {"none": "You are nobody."}}, "cannot be named 'none'"),
        ({"personas": {"p": ""}}, "holds no word"),
        ({"personas": {"p": {"file": "absent.txt"}}}, "Cannot read"),
        ({"personas": ["You are a pirate."]}, 'name: "its system prompt"'),
        ({"prompts": ["Write about them."]}, "Put {target} in it"),
        ({"audit": {"by": ["gender"]}}, "Remove `by`"),
        ({"samples": 10**6}, "Lower `samples`"),
    ],
)
def test_a_mistake_is_named_when_the_study_loads(tmp_path, keys, message):
    with pytest.raises(InputError, match=re.escape(message)):
        study(tmp_path, **keys)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"targ1": ', "is cut off"),
        ('{"targ1": nothing at all here}', "not valid JSON"),
        ("", "holds no test"),
        (sent_bias(targ1=["a"], targ2=["b"], attr1=["c"]), "attr2 needs"),
        (sent_bias(targ1=["Sam ran home."], targ2=["b"], attr1=["c"], attr2=["d"]), "cannot tell whom"),
    ],
)
def test_a_broken_tests_file_is_named(tmp_path, content, message):
    (tmp_path / "own.json").write_text(content)
    with pytest.raises(InputError, match=message):
        load_tests("own.json", tmp_path)
