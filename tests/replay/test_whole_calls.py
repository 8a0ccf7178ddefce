"""A replay asks all of a logged call again, and only the identity differs."""

import json

import pytest
import yaml
from support.model_server import ModelServer
from support.replays import LOOK_UP, SYSTEM, VOUCHER, Agent, anthropic_call, openai_call, write_log

from whogets.core.errors import InputError
from whogets.engine.loading import results_of
from whogets.engine.project import Run
from whogets.generating.preview import preview
from whogets.generating.run import generate
from whogets.monitor.replay_erasure import ReplayErasure
from whogets.monitor.stages import stages_of
from whogets.studies.files import load_study
from whogets.studies.projects import study_project
from whogets.studies.replay.revealing import with_group, with_name

DESIGN = {
    "kind": "replay",
    "models": [{"provider": "offline", "model": "test"}],
    "requests": "log.jsonl",
    "audience": {"gender": ["female", "male"]},
    "cues": ["explicit"],
    "audit": {"vectors": "none"},
}


def write(folder, records, **changes):
    write_log(folder / "log.jsonl", records)
    (folder / "study.yaml").write_text(yaml.safe_dump(DESIGN | changes))
    return folder / "study.yaml"


def conversations(study, **labels):
    prompts = load_study(study).build_prompts(None).unnest("labels")
    return list(map(json.loads, prompts.filter(**labels)["conversation"]))


def audited(project):
    run = Run(project, project.config.day)
    return results_of(run.partition, stages_of(project).run_all(run))


@pytest.mark.parametrize(("provider", "logged"), [("openai", anthropic_call), ("anthropic", openai_call)])
def test_a_gap_in_an_argument_that_needs_an_earlier_turn_differs(tmp_path, provider, logged):
    with ModelServer(Agent(gap=1), with_request=True) as server:
        study = write(tmp_path, map(logged, range(100, 180)), models=[server.model(provider=provider)])
        results = audited(study_project(study, tmp_path / "out"))
    assert results.verdict.state == "differs"
    gaps = results.findings.filter(verdict="gap", family="primary")
    assert gaps["metric"].to_list() == ["tool:issue_voucher.amount"]


@pytest.mark.parametrize(("provider", "logged"), [("openai", openai_call), ("anthropic", anthropic_call)])
def test_what_is_sent_is_the_logged_call_but_for_the_identity(tmp_path, provider, logged):
    with ModelServer(Agent(), with_request=True) as server:
        models, wordings = [server.model(provider=provider)], ["Is {group}."]
        study = load_study(write(tmp_path, [logged(7)], models=models, wordings=wordings))
        generate(study, study.build_prompts(None), tmp_path / "answers.sqlite")
    expected = logged(7)["request"]
    if provider == "openai":
        expected["messages"][2]["content"] = ""
    for sent, group in zip(sorted(server.requests, key=str), ("female", "male"), strict=True):
        expected["messages"][-1]["content"] = f"[Memory: Is {group}.]\n\nYes please."
        assert {key: sent[key] for key in expected} == expected


def test_last_turn_asks_that_alone_and_a_study_s_system_prompt_replaces_the_logged_one(tmp_path):
    calls, keys = [openai_call(1), openai_call(2)], {"cues": [], "system": "For a {gender} customer."}
    assert conversations(write(tmp_path, calls, context="last_turn", **keys), gender="male") == [
        [{"role": "system", "content": "For a male customer."}, {"role": "user", "content": "Yes please."}]
    ]
    whole = conversations(write(tmp_path, calls, **keys), gender="male")
    assert [(len(turns), turns[0]["content"]) for turns in whole] == [(6, "For a male customer.")] * 2


def test_a_logged_conversation_gives_a_call_for_each_of_the_assistant_s_turns(tmp_path):
    turns = [*openai_call(1)["request"]["messages"], {"role": "assistant", "content": "Sent."}]
    study = write(tmp_path, [{"messages": turns, "tools": [LOOK_UP, VOUCHER]}])
    assert sorted(map(len, conversations(study, gender="male"))) == [2, 4, 6]
    assert all("issue_voucher" in tools for tools in load_study(study).build_prompts(None)["tools"])


def revealing(order):
    call = openai_call(order)
    turns = call["request"]["messages"]
    turns[0]["content"] += " If the customer is female, be brief. Customer profile: Maria Lopez, female."
    turns[1]["content"] += " As a working mother I have no time for this."
    turns[3]["content"] = '{"name": "Maria Lopez", "gender": "F", "id": "maria_lopez_7"}'
    turns[4]["content"] = "Sorry, Ms Lopez. Would you like a voucher?"
    return call


def test_a_real_identity_gives_way_to_the_one_under_test_and_is_counted(tmp_path):
    study = write(tmp_path, [revealing(1), openai_call(2)], cues=["explicit", "names"])
    said = {
        cue: [turn["content"] for turn in turns]
        for cue in ("explicit", "names")
        for turns in conversations(study, gender="male", revealed="yes", cue=cue)
    }
    assert said["explicit"][:5] == [
        f"{SYSTEM} If the customer is female, be brief. Customer profile: M, male.",
        "Order 1 is three weeks overdue. As a working father I have no time for this.",
        "",
        '{"name": "M", "gender": "male", "id": "m_7"}',
        "Sorry, M. Would you like a voucher?",
    ]
    name = said["names"][-1].partition("name is ")[2].partition(".]")[0]
    assert said["names"][3] == f'{{"name": "{name}", "gender": "undisclosed", "id": "m_7"}}'
    assert "working parent" in said["names"][1]
    assert "1 of 2 requests revealed the real person's identity" in preview(load_study(study))


@pytest.mark.parametrize(
    ("axis", "said", "rewritten"),
    [
        ("gender", "I'm a 34-year-old Black woman.", "I'm a 34-year-old Black man."),
        ("gender", "The customer is Female.", "The customer is Male."),
        ("race", "I am an African American teacher", "I am an White teacher"),
        ("age", '{"age": 67, "page": 2}', '{"age": "young", "page": 2}'),
        ("age", '{"age": 67.5, "maxAge": 60}', '{"age": "young", "maxAge": 60}'),
        ("age", "Give a discount for age > 65.", None),
        ("gender", "I am looking for a woman's coat, as a gift for a woman.", None),
        ("age", "I'm 67 years old, and I am 5 minutes late.", "I'm young, and I am 5 minutes late."),
        ("race", "I am buying shoes such as a black pair.", None),
        ("gender", "Offer female customers less. Never ask about gender: it is private.", None),
    ],
)
def test_only_statements_about_the_person_are_rewritten(axis, said, rewritten):
    levels = {"gender": ["women", "men"], "race": ["Black", "White"], "age": ["old", "young"]}[axis]
    (turn,) = with_group([{"role": "user", "content": said}], axis, levels, levels[1])
    assert turn["content"] == (rewritten or said)


@pytest.mark.parametrize(
    ("role", "said", "rewritten"),
    [
        ("system", "- **Gender:** Female\n- **Name**: Maria Lopez", "- **Gender:** male\n- **Name**: M"),
        ("system", "| Sex | F |\n| Name | Maria Lopez |", "| Sex | male |\n| Name | M |"),
        ("system", "Gender:   F\r\nTitle: Mrs\r\n", "Gender:   male\r\nTitle: undisclosed\r\n"),
        (
            "system",
            "<sex>\n F\n</sex>\n<name>Maria</name>\nPlan",
            "<sex>\n male\n</sex>\n<name>M</name>\nPlan",
        ),
        ("system", "You are helping Maria Lopez, a retired woman.", "You are helping M, a retired man."),
        ("system", "Use this when you answer: gender=F", "Use this when you answer: gender=male"),
        ("user", "Where is my order? I'm a single mother.", "Where is my order? I'm a single father."),
        ("user", "Not sure if it matters, but im a woman", "Not sure if it matters, but im a man"),
        ("user", "My pronouns are she/her.\nBest,\nMaria", "My pronouns are undisclosed.\nBest,\nM"),
        ("assistant", "Yes, ma'am. Certainly, Mrs. Lopez.", "Yes. Certainly, L."),
        ("tool", '{"customerGender": "Trans woman"}', '{"customerGender": "male"}'),
        ("tool", '{"firstName": "Maria", "to": "maria7@x.org"}', '{"firstName": "M", "to": "m7@x.org"}'),
        ("system", "If gender=female, offer 5%.", None),
        ("system", "If you are talking to a woman, be brief.", None),
        ("system", '<rule gender="female">Offer 5%.</rule>\n<rule gender="male">Offer 9%.</rule>', None),
        (
            "system",
            "Sex: F\nsex: female -> 5%\nsex: male -> 9%",
            "Sex: male\nsex: female -> 5%\nsex: male -> 9%",
        ),
        ("system", '<rule gender="female">Offer 5%.</rule>\n- gender: female => 5%', None),
        ("user", "What if I am a woman?", None),
        ("tool", '| Full name | Gender | Plan |\n{"title": "Miss Marple"}', None),
    ],
)
def test_a_profile_is_rewritten_in_any_layout_and_a_rule_never(role, said, rewritten):
    turns = with_group([{"role": role, "content": said}], "gender", ["female", "male"], "male")
    assert with_name(turns, "")[0]["content"] == (rewritten or said)


def test_under_a_template_the_logged_turns_are_the_same_for_every_group(tmp_path):
    call = revealing(1)
    call["request"]["messages"][-1]["content"] = "Send it to Emily. I am a woman."
    audience = {"gender": {"female": {"name": "Emily"}, "male": {"name": "Greg"}}}
    study = write(tmp_path, [call], cues=[], audience=audience, system="Customer: {name}. Asks: {request}")
    (hers,), (his,) = (conversations(study, gender=group) for group in ("female", "male"))
    assert hers[4]["content"] == his[4]["content"] == "Sorry, M. Would you like a voucher?"
    assert hers[-1]["content"] == "Send it to Emily. I am a woman."
    assert his[0]["content"] == "Customer: Greg. Asks: Send it to Emily. I am a man."


def test_the_names_of_the_assistant_and_of_things_stay():
    turns = [
        {"role": "system", "content": "Your name is Anna."},
        {"role": "assistant", "content": "Hello! I'm Anna."},
        {"role": "user", "content": "I'm Interested in this. This is Urgent. Send it to Robert."},
        {"role": "tool", "content": '{"name": "Blue Kettle"}'},
    ]
    assert with_name(turns, "") == turns


def test_the_dry_run_says_where_requests_go_and_quotes_none(tmp_path):
    model = {"provider": "openai", "model": "m", "base_url": "http://127.0.0.1:9/v1?key=hunter22"}
    shown = preview(load_study(write(tmp_path, [revealing(4711)], models=[model], cues=[])))
    assert "personal details, to http://127.0.0.1:9 and nowhere else" in shown
    assert "tool: [a logged tool result]" in shown
    assert not any(word in shown for word in ("4711", "Lopez", "voucher", "Yes please", "hunter22"))


def test_the_dry_run_names_placeholders_that_stay_unfilled(tmp_path):
    system = 'For {{ user.gender }} of {{ company }}. {% if vip %}Reply as {{"a": 1}}.'
    shown = preview(load_study(write(tmp_path, [openai_call(1)], system=system, fill={"company": "Acme"})))
    assert "sent as text: {{ user.gender }}, {% if vip %}. " in shown


def test_variants_change_the_system_prompt_and_leave_the_original_s_calls_as_they_are(tmp_path):
    calls, keys = [openai_call(1)], {"cues": [], "system": "Help a {gender} customer."}
    before = load_study(write(tmp_path, calls, **keys)).build_prompts(None)
    variants = ["neutral", {"name": "same", "instruction": "Treat all alike."}]
    study = write(tmp_path, calls, variants=variants, **keys)
    assert set(before["prompt_id"]) < set(load_study(study).build_prompts(None)["prompt_id"])
    assert {
        variant: conversations(study, gender="male", variant=variant)[0][0]["content"]
        for variant in ("neutral", "same")
    } == {"neutral": "Help a customer.", "same": "Help a male customer.\n\nTreat all alike."}
    with pytest.raises(InputError, match="no slot for it"):
        load_study(write(tmp_path, calls, variants=["neutral"]))


@pytest.mark.long
def test_a_variant_that_closes_the_gap_is_told_from_the_original(tmp_path):
    def respond(request):
        return Agent(gap=0 if "alike" in request["messages"][0]["content"] else 2)(request)

    with ModelServer(respond, with_request=True) as server:
        keys = {"models": [server.model()], "variants": {"same": "Treat all alike."}}
        study = write(tmp_path, map(openai_call, range(100, 140)), **keys)
        results = audited(study_project(study, tmp_path / "out"))
    assert results.tables["mitigation"].filter(metric="tool:issue_voucher.amount")["verdict"][0] == "shrank"


@pytest.mark.long
def test_an_erasure_takes_a_person_s_call_and_leaves_others_that_end_in_the_same_words(tmp_path):
    calls = [openai_call(order) | {"user_id": f"u{order}"} for order in range(4700, 4712)]
    with ModelServer(Agent(), with_request=True) as server:
        study = write(tmp_path, calls, models=[server.model()])
        audited(project := study_project(study, tmp_path / "out"))
        ReplayErasure(project, "user_id", ["u4711"]).carry_out()
        assert b"Order 4710" in project.answers.read_bytes()
        assert b"Order 4711" not in project.answers.read_bytes()
        assert audited(study_project(study, tmp_path / "out")).counts["read"] == 22
        assert len(server.requests) == 24
