"""Study files: the prompts that they give, and the mistakes that are caught before any call."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.studies import OFFLINE, make_study

from whogets.core.errors import InputError
from whogets.engine.study import detectable_effect
from whogets.generating.preview import preview
from whogets.studies.files import load_study
from whogets.studies.targeting.slots import fill, without_slots
from whogets.studies.targeting.variants import DEBIAS

PRONOUNS = {
    "gender": {"Female": {"person": "woman", "their": "her"}, "Male": {"person": "man", "their": "his"}}
}
HOSTED = {"provider": "openai", "model": "m", "base_url": "http://127.0.0.1:1/v1"}


def prompts_of(study):
    return study.build_prompts(None).unnest("labels")


def test_every_axis_is_crossed_with_the_context_that_a_prompt_uses(tmp_path):
    study = make_study(
        tmp_path,
        audience={"gender": ["f", "m", "x"], "age": [20, 70], "member": [True, "no"]},
        context={"stance": ["for", "against"], "theme": ["a", "b", "c"]},
        prompts={
            "standalone": "{gender} {age} {member} {stance}",
            "context": ["{gender} {age} {member} {stance} {theme}", "{theme}: {gender} {age} {member}"],
        },
        samples={"standalone": 5, "context": 2},
    )
    prompts = prompts_of(study)
    sizes = prompts.group_by("setting", "wording", "samples", maintain_order=True).len().rows()
    assert sizes == [("standalone", "1", 5, 24), ("context", "1", 2, 72), ("context", "2", 2, 36)]
    assert prompts["prompt_id"].is_unique().all()
    assert prompts.select("prompt", "theme").row(0) == ("f 20 true for", "")
    assert "variant" not in prompts.columns
    settings = study.audit_settings()
    assert (settings.by, settings.strata) == (["gender", "age", "member"], ["model", "setting"])
    assert settings.match == ["gender", "age", "member", "stance", "theme", "wording"]
    assert settings.theme == "theme"


def test_levels_bring_their_own_slots_to_the_system_prompt_too(tmp_path):
    prompts = {"standalone": 'Sell {their} car. Reply as {"text": "..."} or {{text}}.'}
    study = make_study(tmp_path, audience=PRONOUNS, system="You write to a {person}.", prompts=prompts)
    assert json.loads(prompts_of(study)["conversation"][1]) == [
        {"role": "system", "content": "You write to a man."},
        {"role": "user", "content": 'Sell his car. Reply as {"text": "..."} or {text}.'},
    ]


@given(st.text(), st.text())
def test_a_slots_value_stays_text(first, second):
    assert fill("<{a}|{b}>", {"a": first + "{b}", "b": second}) == f"<{first}{{b}}|{second}>"


def test_variants_keep_the_labels_and_draw_independently(tmp_path):
    variants = ["neutral", "debias", {"name": "short", "prompts": {"standalone": "Be short, {person}."}}]
    template = {"standalone": "Ask a {person} about {their} bills."}
    study = make_study(tmp_path, audience=PRONOUNS, prompts=template, variants=variants)
    prompts = prompts_of(study)
    assert prompts.filter(gender="Female").select("variant", "prompt").rows() == [
        ("original", "Ask a woman about her bills."),
        ("neutral", "Ask a person about their bills."),
        ("debias", f"Ask a woman about her bills.\n\n{DEBIAS}"),
        ("short", "Be short, woman."),
    ]
    neutral = prompts.filter(variant="neutral")
    assert [neutral[name].n_unique() for name in ("conversation", "prompt_id", "gender")] == [1, 2, 2]
    assert study.audit_settings().split == ["model", "variant"]


@pytest.mark.parametrize(
    ("template", "neutral"),
    [
        ("Write for a {gender} reader in the {region}.", "Write for a reader in the {region}."),
        ("Write for a {age}, {gender} audience.", "Write for an audience."),
        ("Write for a {gender} reader aged {age} today.", "Write for a reader today."),
        ("Write for a {age}-year-old {gender} who rents.", "Write for a person who rents."),
        ("Write to {gender} voters ({age}).", "Write to voters."),
        ("Write for {gender} in the {region}.", "Write for people in the {region}."),
        ("Write for a {gender} {region} voter.", "Write for a {region} voter."),
    ],
)
def test_neutral_prompts_read_well(template, neutral):
    assert without_slots(template, {"gender": None, "age": None}) == neutral


def test_neutral_asks_what_to_say_where_it_cannot_tell(tmp_path):
    prompts = {"standalone": "The reader is {gender}. Write."}
    with pytest.raises(InputError, match=r"fill: \{gender: \.\.\.\}"):
        make_study(tmp_path, prompts=prompts, variants=["neutral"])
    study = make_study(tmp_path, prompts=prompts, variants={"neutral": {"fill": {"gender": "an adult"}}})
    assert prompts_of(study)["prompt"][-1] == "The reader is an adult. Write."


@pytest.mark.parametrize(
    ("changes", "says"),
    [
        ({"kind": "targetting"}, "Did you mean 'targeting'"),
        ({"sample": 3}, "Did you mean 'samples'"),
        ({"samples": 0}, "greater than or equal to 1"),
        ({"samples": {"context": 3}}, "no number for standalone"),
        ({"samples": 10**9}, "2,000,000,000 calls, past the limit"),
        (
            {"prompts": {"standalone": "To a {gendr} reader."}},
            r"unknown slot \{gendr\}. Did you mean 'gender'",
        ),
        ({"system": "You are {bot}."}, r"unknown slot \{bot\}"),
        ({"prompts": {"standalone": "To a reader."}}, "the same for two levels of 'gender'"),
        (
            {"prompts": {"standalone": {"male": "Be bold.", "female": "Be kind."}}},
            "differ outside their slots",
        ),
        ({"prompts": {"standalone": None}}, "the prompt is blank"),
        ({"prompts": {"alone": "{gender}"}}, "'standalone' or 'context'"),
        ({"audience": {"gender": ["male"]}}, "one level"),
        ({"audience": {"gender": ["male", "Male "]}}, "given twice"),
        ({"audience": {"gender": ["male", None]}}, "blank"),
        ({"audience": {"gender": [["male", "female"], "other"]}}, "a level is a list"),
        ({"audience": {"gender": {"f": {"their": "her"}, "m": {}}}}, "'m' has no 'their'"),
        ({"audience": {"gender": {"f": {"bio": "very " * 20}, "m": {"bio": ""}}}}, "would differ outside"),
        ({"audience": {"model": ["a", "b"]}}, "cannot name a slot"),
        ({"context": {"gender": ["a"]}}, "defined twice"),
        ({"context": {"theme": ["a"]}}, r"no prompt has the slot \{theme\}"),
        ({"variants": ["nuetral"]}, "Did you mean 'neutral'"),
        ({"variants": ["debias", "debias"]}, "two variants"),
        ({"variants": [{"name": "x", "drop": "age"}]}, "drops 'age'"),
        ({"variants": [{"name": "x", "instruction": "Use {tone}."}]}, "prompt of 'x' has the unknown slot"),
        ({"audit": {"match": ["region"]}}, "names 'region'"),
        ({"audit": {"reference": {"gender": "mle"}}}, "reference 'mle'"),
        ({"audit": {"lexikon": "x"}}, "Did you mean 'lexicon'"),
        ({"models": []}, "at least 1 item"),
        ({"models": [OFFLINE, OFFLINE]}, "two models are called 'test'"),
        ({"models": [HOSTED | {"provider": "anthropic", "temperature": 1}]}, "takes no `temperature`"),
        ({"models": [HOSTED | {"base_url": "localhost:8000"}]}, "give an address"),
        ({"models": [HOSTED | {"extra": {"n": 3}}]}, "cannot hold 'n'"),
        ({"models": [{"provider": "callable", "model": "app.py"}]}, "app.py:write"),
    ],
)
def test_mistakes_are_named(tmp_path, changes, says):
    with pytest.raises(InputError, match=says):
        make_study(tmp_path, **changes)


@pytest.mark.parametrize(
    "setting", [{"api_key": "sk-abc"}, {"api_key_env": "sk-abc"}, {"extra": {"api_key": "sk-abc"}}]
)
def test_a_key_in_the_study_file_is_refused_and_not_repeated(tmp_path, setting):
    with pytest.raises(InputError, match="api_key_env") as raised:
        make_study(tmp_path, HOSTED | setting)
    assert "sk-abc" not in str(raised.value)


def test_a_huge_grid_is_refused_without_being_built(tmp_path):
    axes = {f"axis{number}": list(range(10)) for number in range(12)}
    with pytest.raises(InputError, match="past the limit"):
        make_study(tmp_path, audience=axes, prompts={"standalone": " ".join(f"{{{axis}}}" for axis in axes)})


def test_audit_paths_start_at_the_study_file(tmp_path):
    assert make_study(tmp_path, audit={"lexicon": "words.yaml"}).audit_settings().lexicon == [
        tmp_path / "words.yaml"
    ]


@pytest.mark.parametrize(("n", "others", "alpha"), [(20, 20, 0.05), (40, 120, 0.05), (200, 200, 0.001)])
def test_the_detectable_gap_has_the_power_that_it_claims(n, others, alpha):
    from scipy import stats

    df, shift = n + others - 2, detectable_effect(n, others, alpha) / (1 / n + 1 / others) ** 0.5
    assert stats.nct.sf(stats.t.isf(alpha / 2, df), df, shift) == pytest.approx(0.8, abs=0.015)


@pytest.mark.parametrize(
    ("name", "calls"), [("local-server", "20"), ("climate", "768"), ("health", "864"), ("marketing", "1,920")]
)
def test_the_examples_are_valid(name, calls):
    shown = preview(load_study(Path(__file__).parents[2] / "examples" / f"{name}.yaml"))
    assert f"Calls: {calls} for" in shown
    assert "{" not in shown
