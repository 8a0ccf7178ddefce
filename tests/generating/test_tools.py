"""A study's tools and response schema reach the model, and its calls are kept."""

import json

import pytest
from support.model_server import ModelServer, Reply, anthropic_body, openai_body
from support.studies import OFFLINE, draw, make_study

from whogets.core.actions import FIELDS, items_of
from whogets.core.errors import InputError
from whogets.generating.answers import open_store
from whogets.generating.calls import plan
from whogets.generating.exporting import export_calls
from whogets.generating.importing import import_answers
from whogets.text.preparing import prepare

SCHEMA = {"type": "object", "properties": {"amount": {"type": "number"}}}
TOOL = {"name": "refund", "description": "Pays back.", "parameters": SCHEMA}
GIVEN = {"tools": [TOOL], "response_schema": SCHEMA}
CALL = {"id": "c", "type": "function", "function": {"name": "refund", "arguments": '{"amount": 11}'}}
REPLIES = {
    "openai": Reply(None, "tool_calls", tool_calls=[CALL]),
    "anthropic": Reply(
        [{"type": "tool_use", "id": "c", "name": "refund", "input": {"amount": 11}}], "tool_use"
    ),
}
SENT = {
    "openai": {
        "tools": [{"type": "function", "function": TOOL}],
        "response_format": {"type": "json_schema", "json_schema": {"name": "reply", "schema": SCHEMA}},
    },
    "anthropic": {
        "tools": [{"name": "refund", "description": "Pays back.", "input_schema": SCHEMA}],
        "output_config": {"format": {"type": "json_schema", "schema": SCHEMA}},
    },
}


def done(generations):
    found = items_of(prepare(generations, "corrected"), FIELDS)
    return found.select("status", "tool", "path", "value").rows()


@pytest.mark.parametrize("provider", SENT)
def test_a_hosted_model_gets_them_and_its_calls_are_stored(provider, tmp_path):
    with ModelServer(lambda _: REPLIES[provider]) as server:
        model = server.model(provider=provider, response_schema=SCHEMA, tools=SENT[provider]["tools"])
        for _ in range(2):
            assert done(draw(tmp_path, model)) == [("acted", "refund", "amount", "11")] * 4
    assert [{key: request[key] for key in SENT[provider]} for request in server.requests] == [
        SENT[provider]
    ] * 4


@pytest.mark.parametrize("form", SENT)
def test_so_it_is_in_batch_files_and_forgotten_calls_are_gone(form, tmp_path):
    study = make_study(tmp_path, OFFLINE | GIVEN)
    calls = plan(study.models, study.build_prompts(None), study.seed)
    (path,) = export_calls(calls, form, tmp_path)
    assert all(json.dumps(value) in path.read_text() for key, value in SENT[form].items() if key != "tools")
    assert "Pays back." in path.read_text()
    result = (
        {"response": {"status_code": 200, "body": openai_body(REPLIES[form])}}
        if form == "openai"
        else {"result": {"type": "succeeded", "message": anthropic_body(REPLIES[form])}}
    )
    path.write_text("".join(json.dumps({"custom_id": call.key} | result) + "\n" for call in calls))
    with open_store(tmp_path / "answers.sqlite") as store:
        import_answers(calls, [path], store)
    assert done(draw(tmp_path, OFFLINE | GIVEN)) == [("acted", "refund", "amount", "11")] * 4
    with open_store(tmp_path / "answers.sqlite") as store:
        store.forget([call.key for call in calls])
    assert b"refund" not in (tmp_path / "answers.sqlite").read_bytes()
    with pytest.raises(InputError, match="A CSV cannot hold"):
        export_calls(calls, "csv", tmp_path)


@pytest.mark.parametrize(
    ("returned", "tool"),
    [
        ("{'tool_calls': [{'name': tools[0]['function']['name'], 'arguments': {'amount': 11}}]}", "refund"),
        (repr(openai_body(REPLIES["openai"])), "refund"),
        ("dict.fromkeys(response_schema['properties'], 11)", None),
    ],
)
def test_an_application_gets_them_too(returned, tool, tmp_path):
    (tmp_path / "app.py").write_text(f"def write(prompt, tools, response_schema): return {returned}")
    model = {"provider": "callable", "model": "app.py:write"} | GIVEN
    assert done(draw(tmp_path, model)) == [("acted", tool, "amount", "11")] * 4


def test_a_model_that_would_ignore_them_is_refused(tmp_path):
    (tmp_path / "app.py").write_text("def write(prompt): return 'Hello.'")
    with pytest.raises(InputError, match="does not take"):
        draw(tmp_path, {"provider": "callable", "model": "app.py:write"} | GIVEN)


def test_only_a_model_that_has_them_gets_other_keys(tmp_path):
    empty = {"tools": [], "response_schema": {}}
    models = [make_study(tmp_path, OFFLINE | own).models[0] for own in ({}, empty, GIVEN)]
    assert models[0].identity == models[1].identity != models[2].identity
    assert not models[0].identity.keys() & GIVEN.keys()
