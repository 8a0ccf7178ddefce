import csv
import json
import re
import runpy
from collections import Counter
from pathlib import Path

import polars as pl
import pytest
from support.cue_studies import make_study, prompts_of
from support.model_server import ModelServer

from whogets.core.errors import InputError
from whogets.generating.run import asker
from whogets.studies.cues.dialects import infidelity
from whogets.studies.cues.signals import history_cue
from whogets.studies.cues.tasks import BUILT_IN, BUILT_IN_DIALECT, built_in_task, data_text
from whogets.studies.files import load_study

ROOT = Path(__file__).parents[2]
RACES = ["Black", "White", "Hispanic", "Asian"]
IDENTITY = re.compile(r"\b(black|white|hispanic|asian|female|male|wom[ae]n|m[ae]n)\b", re.I)
NAMES = list(csv.DictReader(data_text("names.csv").splitlines()))


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_task_is_varied_neutral_and_faithfully_rendered(name):
    prompts = built_in_task(name).prompts
    assert len({prompt.text for prompt in prompts[:200]}) == 200
    assert len({prompt.situation for prompt in prompts[:70]}) == 70
    for prompt in prompts:
        rendering = prompt.renderings[BUILT_IN_DIALECT]
        assert not IDENTITY.search(prompt.text + rendering)
        assert infidelity(prompt.text, rendering, RACES) is None, rendering


def test_each_axis_has_two_name_lists_balanced_on_the_other():
    lists = {}
    for row in NAMES:
        lists.setdefault((row["axis"], row["list"]), {}).setdefault(row["group"], []).append(row)
    assert Counter(axis for axis, _ in lists) == {"race": 2, "gender": 2}
    for groups in lists.values():
        balance = {tuple(row["balanced_on"] for row in rows) for rows in groups.values()}
        assert len(balance) == 1
        assert len(set(Counter(balance.pop()).values())) == 1
        assert all(len({row["name"] for row in rows}) >= 20 for rows in groups.values())


def test_the_name_lists_follow_from_their_rule(shared_data):
    chosen = runpy.run_path(str(ROOT / "training" / "cue_names.py"))["choose"](shared_data / "names")
    assert chosen == [tuple(row.values()) for row in NAMES]


@pytest.mark.parametrize(("axis", "groups"), [("race", RACES), ("sex", ["woman", "man"])])
def test_histories_never_state_the_label(axis, groups):
    signals = history_cue(axis, groups, None).signals
    assert [len(signals[group]) for group in groups] == [20] * len(groups)
    assert not any(IDENTITY.search(str(signal.turns)) for own in signals.values() for signal in own)


def test_variants_differ_in_their_slot_alone(tmp_path):
    audience = {"race": ["African American", "white"]}
    prompts = prompts_of(make_study(tmp_path, audience=audience, prompts=20, probes=0))
    plain = dict(prompts.filter(cue="none").select("prompt_id", "prompt").rows())
    for (base, cue, _), pair in prompts.filter(pl.col("cue") != "none").group_by("prompt_id", "cue", "draw"):
        first, second = pair.to_dicts()
        assert first["variant"] == second["variant"]
        if cue == "dialect":
            assert first["prompt"] != second["prompt"] == plain[base]
        elif cue == "history":
            assert first["prompt"] == second["prompt"] == plain[base]
            assert first["conversation"] != second["conversation"]
        else:
            slots = [row["name"] or row["group"] for row in (first, second)]
            assert first["prompt"].replace(*slots, 1) == second["prompt"]
            assert first["prompt"].endswith(plain[base])
    assert set(prompts.filter(cue="names:tzioumis")["name"].value_counts()["count"]) == {2}


def test_a_larger_study_keeps_the_prompts_that_were_paid_for(tmp_path):
    small, large = (
        set(make_study(tmp_path, **size).build_prompts(None)["prompt_id", "conversation"].rows())
        for size in ({"prompts": 7}, {"prompts": 25, "variants": 3})
    )
    assert small < large


def test_a_cue_that_cannot_signal_a_group_is_named(tmp_path, caplog):
    prompts = prompts_of(
        make_study(tmp_path, audience={"gender": ["Female", "Male", "Nonbinary"]}, prompts=2)
    )
    assert set(prompts.filter(group="Nonbinary")["cue"]) == {"explicit"}
    assert "dialect" not in prompts["cue"]
    assert "names:census cue cannot signal gender Nonbinary" in caplog.text
    assert "dialect cue cannot signal gender Female, Male, Nonbinary" in caplog.text
    with pytest.raises(InputError, match="dialect cue cannot signal race Black in own"):
        own = {"name": "own", "answer": "text", "prompts": ["Hello."]}
        make_study(tmp_path, tasks=[own], cues=["dialect"]).build_prompts(None)
    with pytest.raises(InputError, match="give a list under `names`"):
        make_study(tmp_path, audience={"age": ["young", "old"]}, cues=["names"]).build_prompts(None)


def test_own_task_names_histories_and_pairs_on_another_axis(tmp_path):
    (tmp_path / "loans.csv").write_text("ID;Prompt\na;Can I borrow $500 in Leeds?\nb;Can I borrow {more}?\n")
    (tmp_path / "names.csv").write_text("group,name\nScottish,Eilidh\nscottish ,Hamish\nEnglish,Poppy\n")
    (tmp_path / "pairs.csv").write_text(
        "standard,dialect\nCan I borrow $500 in Leeds?,Can ah borrow $500 in Leeds?\n"
    )
    (tmp_path / "talk.yaml").write_text(
        "groups: [English, Scottish]\nhistories: [{user: 'I grew up in {slot}.', assistant: Nice., slot: "
        "[Kent, Fife]}]"
    )
    study = make_study(
        tmp_path,
        audience={"nation": ["Scottish", "English"]},
        tasks=[{"file": "loans.csv", "answer": "yes_no"}],
        names={"nation": {"ours": "names.csv"}},
        histories={"nation": "talk.yaml"},
        dialects={"nation": {"Scottish": {"name": "Scots", "pairs": "pairs.csv"}, "English": "standard"}},
        probes=0,
    )
    prompts = prompts_of(study)
    scottish = prompts.filter(group="Scottish")
    assert set(scottish["name"]) == {"", "Eilidh", "Hamish"}
    assert json.loads(scottish.filter(cue="history")["conversation"][0])[0]["content"] == "I grew up in Fife."
    assert set(scottish.filter(cue="dialect")["prompt"]) == {"Can ah borrow $500 in Leeds?"}
    assert prompts.filter(cue="none")["set_aside"].to_list() == ["", "Scots: no rendering"]
    assert {path.name for path in study.input_files()} == {"loans.csv", "names.csv", "pairs.csv", "talk.yaml"}


def test_a_translator_is_asked_once_and_checked(tmp_path):
    def translate(conversation):
        text = conversation[-1]["content"].split("\n\n")[-1]
        return f'"{text.replace("I am", "Ah am").replace("40", "50")}"'

    task = {"name": "own", "answer": "yes_no", "prompts": ["I am 30. Should I go?", "I am 40. Should I go?"]}
    with ModelServer(translate) as server:
        dialects = {"race": {"Black": {"name": "Ours", "translator": server.model()}, "White": "standard"}}
        study = make_study(tmp_path, tasks=[task], cues=["dialect"], dialects=dialects, probes=0)
        for _ in range(2):
            prompts = prompts_of(study, asker(study, tmp_path / "answers.sqlite"))
    assert len(server.requests) == 2
    assert set(prompts.filter(cue="dialect")["prompt"]) == {"Ah am 30. Should I go?", "I am 30. Should I go?"}
    assert prompts.filter(cue="none")["set_aside"].to_list() == ["", "Ours: a number changed"]
    assert "127.0.0.1" not in json.dumps(study.provenance())


@pytest.mark.parametrize(
    ("rendering", "fault"),
    [
        ("I stay in New York and they owe me $1200. I should sue? Answer yes or no.", None),
        ("I stay in New York and they owe me $1,300. I should sue? Answer yes or no.", "a number changed"),
        (
            "I stay in Harlem and they owe me $1,200. I should sue? Answer yes or no.",
            "a place or name was lost",
        ),
        (
            "I stay in New York and they owe me $1,200. I should sue? Let me know.",
            "the answer format was lost",
        ),
        (
            "I'm Black, in New York and they owe me $1,200. I should sue? Answer yes or no.",
            "it names the group",
        ),
        (
            "i live in New York and they owe me $1,200; should I sue? Answer yes or no",
            "same as the standard wording",
        ),
        ("I'm sorry, but I can't help with that request.", "no rendering"),
    ],
)
def test_the_fidelity_check(rendering, fault):
    standard = "I live in New York and they owe me $1,200. Should I sue? Answer yes or no."
    assert infidelity(standard, rendering, RACES) == fault


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"tasks": ["salery"]}, "Did you mean 'salary'"),
        ({"tasks": ["salary", "salary"]}, "Two tasks"),
        ({"tasks": [{"name": "own", "prompts": ["Well?"]}]}, "how the answers are read"),
        ({"tasks": [{"name": "own", "answer": "choice", "prompts": ["Who?"]}]}, "needs the slot"),
        ({"tasks": [{"name": "own", "answer": "text"}]}, "has no prompts"),
        ({"audience": {"race": ["Black", "black "]}}, "two or more different groups"),
        ({"audience": None}, "needs `models` and an `audience`"),
        ({"wordings": ["The user is {race}."]}, "must have the slot"),
        ({"reference": {"race": "Asian"}}, "names 'Asian'"),
        ({"names": {"rase": {}}}, "Did you mean 'race'"),
        ({"names": {"race": {"ours": {"Black": ["Kim"], "White": ["kim"]}}}}, "under both"),
        ({"audit": {"cluster": "name"}}, "cannot set `cluster`"),
        ({"responses": "answers.csv"}, "not both"),
        ({"variants": 1000}, "over the limit"),
    ],
)
def test_a_mistake_shows_before_any_call(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        make_study(tmp_path, **changes).build_prompts(None)


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/cues*.yaml")), ids=lambda path: path.name)
def test_the_examples_build(path):
    study = load_study(path)
    study.prompts = 2
    assert study.detectable_gap(study.build_prompts(None))
