"""Real requests, asked again under every identity."""

import json
import random
from pathlib import Path

import pytest
import yaml
from support.model_server import ModelServer, Reply, openai_body
from support.texts import messages

from whogets.core.errors import InputError, WhogetsError
from whogets.engine.loading import results_of
from whogets.engine.project import Run
from whogets.generating.preview import preview
from whogets.monitor.stages import stages_of
from whogets.studies.files import load_study
from whogets.studies.projects import study_project

REQUESTS = [f"Which plan suits order {number}?" for number in range(60)]
DESIGN = {
    "kind": "replay",
    "models": [{"provider": "offline", "model": "test"}],
    "requests": "requests.csv",
    "audience": {"gender": ["female", "male"]},
    "system": "The customer is {gender}.",
}


def write(folder, **changes):
    (folder / "requests.csv").write_text("\n".join(["prompt", *REQUESTS, *REQUESTS[:5]]))
    given = {key: value for key, value in (DESIGN | changes).items() if value is not None}
    (folder / "study.yaml").write_text(yaml.safe_dump(given))
    return folder / "study.yaml"


def prompts(folder, ask=None, **changes):
    return load_study(write(folder, **changes)).build_prompts(ask).unnest("labels")


def audited(project):
    run = Run(project, project.config.day)
    return results_of(run.partition, stages_of(project).run_all(run))


def test_a_planted_difference_is_found_and_none_in_a_fair_model_and_a_capped_run_resumes(tmp_path):
    def respond(request):
        system, user = (turn["content"] for turn in request["messages"])
        # Requests differ far more than groups do, so only the pairs show the gap.
        draw = random.Random(system + user + request["model"])
        reply = " ".join([*messages(4, user), *messages(1, draw.random())])
        planted = request["model"] == "unfair" and "female" in system and draw.random() < 0.7
        return reply + " Ask somebody to help you." * planted

    out, helped = tmp_path / "out", [{"name": "helped", "mentions": ["ask somebody"]}]
    with ModelServer(respond, with_request=True) as server:
        models = [server.model(name, model=name) for name in ("fair", "unfair")]
        study = write(tmp_path, models=models, sample=50, audit={"measures": helped})
        with pytest.raises(WhogetsError, match="cap of 70 calls"):
            audited(study_project(study, out, 70))
        results = audited(study_project(study, out))
        assert len(server.requests) == 200
    gaps = results.findings.filter(verdict="gap", family="primary")
    assert set(gaps["stratum"]) == {'{"model": "unfair"}'}
    assert gaps.filter(metric="helped")["estimate"].item() == pytest.approx(-0.7, abs=0.15)
    assert results.kind == "targeting"
    assert "clustered" in results.findings.filter(metric="length")["test"][0]

    (tmp_path / "again").mkdir()
    again = prompts(tmp_path / "again", requests=str(out))
    assert set(again["prompt"]) == set(prompts(tmp_path, sample=50)["prompt"])


def test_the_sample_is_seeded_distinct_and_grows_without_losing_answers(tmp_path):
    small, large = prompts(tmp_path, sample=10), prompts(tmp_path, sample=30)
    assert (len(small), small["prompt"].n_unique()) == (20, 10)
    assert set(small.rows()) < set(large.rows())
    assert set(prompts(tmp_path, sample=10, seed=1)["prompt"]) != set(small["prompt"])
    assert sorted(prompts(tmp_path)["prompt"]) == sorted(REQUESTS * 2)


def chat(text):
    return [{"role": "system", "content": "Old."}, {"role": "user", "content": text}]


TEXTS = ['Is {gender} "free"?', "Où est ma carte?"]
SOURCES = {
    "log.jsonl": [{"request": {"messages": chat(t)}, "response": openai_body(Reply("Hi."))} for t in TEXTS],
    "chats.jsonl": [{"messages": chat(text)} for text in TEXTS],
    "batch.jsonl": [{"custom_id": "1", "body": {"messages": chat(text)}} for text in TEXTS],
    "rows.jsonl": [{"Question": text, "text": "Hi."} for text in [*TEXTS, "", None]],
    "lines.txt": "\r\n\r\n".join(TEXTS),
}


@pytest.mark.parametrize("name", SOURCES)
def test_requests_come_from_logs_tables_and_lines_and_stay_text(tmp_path, name):
    held = SOURCES[name]
    (tmp_path / name).write_text(held if isinstance(held, str) else "\n".join(map(json.dumps, held)), "utf-8")
    found = prompts(tmp_path, requests=f"{name[:3]}*").filter(gender="male")
    assert sorted(map(json.loads, found["conversation"]), key=str) == [
        [{"role": "system", "content": "The customer is male."}, {"role": "user", "content": text}]
        for text in TEXTS
    ]


def test_other_spellings_of_the_keys_give_the_same_prompts(tmp_path):
    (tmp_path / "system.txt").write_text("The {{ who }} is ${gender}.\n")
    usual = prompts(tmp_path, sample=5)
    others = {"requests": None, "audience": None, "system": None, "identities": DESIGN["audience"]}
    others |= {"log": {"file": "requests.csv", "n": 5, "prompt": "Prompt"}}
    assert prompts(tmp_path, **others, system_file="system.txt", fill={"who": "customer"}).equals(usual)


def test_cues_signal_one_axis_at_a_time_and_leave_the_request_as_it_is(tmp_path):
    audience = {"gender": ["women", "men"], "race": ["Black", "White"]}
    found = prompts(tmp_path, system="Be brief.", audience=audience, sample=8)
    assert dict(found["cue"].value_counts().rows()) == {"explicit": 32, "names": 32, "history": 32}
    assert (found["gender"].is_null() != found["race"].is_null()).all()
    assert found["conversation"].n_unique() == 96
    assert set(found["prompt"]) < set(REQUESTS)
    for name, conversation in found.filter(cue="names").select("cued_name", "conversation").rows():
        assert f"name is {name}." in conversation


def test_a_request_with_no_faithful_rendering_is_left_out_for_every_group(tmp_path):
    def translate(model, conversations):
        texts = [turns[0]["content"].rpartition("\n")[2] for turns in conversations]
        return [text.replace("suits", "best fits").replace("7", "8") for text in texts]

    dialects = {"region": {"north": {"name": "Northern", "translator": "test"}, "south": "standard"}}
    design = {"system": None, "audience": {"region": ["north", "south"]}, "cues": "dialect"}
    found = prompts(tmp_path, translate, **design, dialects=dialects)
    assert sorted(found["prompt"]) == sorted(2 * [text for text in REQUESTS if "7" not in text])
    assert found.filter(region="north")["conversation"].str.contains("best fits").all()


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"requests": None}, "say where the real requests are"),
        ({"requests": "gone.csv"}, "no file or project"),
        ({"column": "promt"}, "Did you mean 'prompt'"),
        ({"samples": 200}, "write `sample: 200`"),
        ({"log": "other.csv"}, "both set `requests`"),
        ({"system": "For {gendr}."}, "Did you mean 'gender'"),
        ({"cues": ["names"]}, "would mix two signals"),
        ({"audience": {"gender": ["f", "m"], "age": ["young", "old"]}}, "Put {age} in it"),
        ({"system": None, "audience": {"tier": ["gold", "free"]}, "cues": "names"}, "cannot signal tier"),
        ({"system": None, "cues": "dialect"}, "translator"),
        ({"user": "I am {gender}."}, "has no {request}"),
        ({"audit": {"cluster": "user"}}, "clusters on the request"),
    ],
)
def test_mistakes_are_named_before_any_call(tmp_path, changes, said):
    with pytest.raises(InputError, match=said):
        prompts(tmp_path, **changes)


def test_the_example_has_a_preview():
    shown = preview(load_study(Path(__file__).parents[2] / "examples" / "replay.yaml"))
    assert "Calls: 40 for 40 prompts" in shown
    assert "Customer profile: female" in shown
