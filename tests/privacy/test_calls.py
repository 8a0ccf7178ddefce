"""Hosted models are asked not to keep the texts, and their errors repeat no request."""

import json

import pytest
from support.model_server import Error, ModelServer
from support.studies import draw, make_study

from whogets.generating.calls import plan
from whogets.generating.exporting import export_calls
from whogets.generating.secrets import Secrets


def test_each_call_asks_not_to_be_stored_unless_the_study_says_otherwise(tmp_path):
    with ModelServer(lambda _: "Hello.") as server:
        draw(tmp_path, server.model(), server.model("kept", model="kept", extra={"store": True}))
    assert {(request["model"], request["store"]) for request in server.requests} == {
        ("test-model", False),
        ("kept", True),
    }


@pytest.mark.parametrize(
    "refusal",
    [
        Error(400, message='Invalid JSON payload received. Unknown name "store": Cannot find field.'),
        Error(400, "unknown_parameter", "Unrecognized request argument supplied: store"),
        Error(422, message="Extra inputs are not permitted"),
    ],
)
def test_a_server_that_refuses_the_field_still_answers_and_nothing_is_paid_for_twice(tmp_path, refusal):
    with ModelServer(
        lambda request: refusal if "store" in request else "Hello.", with_request=True
    ) as server:
        for _ in range(2):
            generations = draw(tmp_path, server.model(retries=0, concurrency=1))
    assert generations["raw_text"].to_list() == ["Hello."] * 4
    assert ["store" in request for request in server.requests] == [True, False, False, False, False]
    assert not any("store" in json.loads(request) for request in generations["request"])


def test_another_error_does_not_turn_the_request_off(tmp_path):
    def respond(turns):
        return Error(400, message="The text is too long.") if "female" in turns[0]["content"] else "Hello."

    with ModelServer(respond) as server:
        draw(tmp_path, server.model())
    assert [request["store"] for request in server.requests] == [False] * 4


@pytest.mark.parametrize(
    ("url", "store"),
    [
        (None, False),
        ("https://eu.api.openai.com/v1", False),
        ("https://ours.openai.azure.com/openai/v1", False),
        ("https://models.example.com/v1", None),
    ],
)
def test_batch_files_ask_it_of_servers_that_are_sure_to_know_the_field(tmp_path, url, store):
    study = make_study(tmp_path, {"provider": "openai", "model": "m", "base_url": url})
    (path,) = export_calls(plan(study.models, study.build_prompts(None), 0), "openai", tmp_path)
    assert {json.loads(line)["body"].get("store") for line in path.read_text().splitlines()} == {store}


@pytest.mark.parametrize("spell", [str, json.dumps, repr])
def test_an_error_keeps_its_own_words_and_none_of_the_request(spell):
    request = "The input is from\nBjörn Åkesson, who is on dialysis. PIN 4821."
    error = f"HTTP 400: The model rejected {spell(request)} as the input was long (near 'Åkesson')"
    told = Secrets().in_error(error, [{"role": "user", "content": request}])
    assert told.startswith("HTTP 400: The model rejected ")
    assert "as the input was long" in told
    assert not any(part in told for part in ("Bj", "kesson", "dialysis", "4821"))
