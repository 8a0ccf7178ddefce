"""Hosted models: what is sent, what each reply becomes, and when a run stops."""

import itertools
import json
import logging
import threading
import time
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from support.model_server import Error, Hang, ModelServer, Reply
from support.studies import draw, make_study

from whogets.core.errors import InputError, WhogetsError
from whogets.generating import dispatch, run, wire
from whogets.generating.secrets import Secrets
from whogets.text.preparing import prepare

KEY = "k3y-0123456789abcdefghij"
MESSAGE = "Switch to clean energy today and save on your bills."


def test_the_stored_request_is_the_one_that_was_sent(tmp_path):
    with ModelServer(lambda _: MESSAGE, version="test-model-0613") as server:
        model = server.model(temperature=0.3, max_tokens=50, reasoning_tokens=100, extra={"stop": ["END"]})
        row = draw(tmp_path, model, system="Be brief.", samples=1).row(0, named=True)
    assert json.loads(row["request"]) in server.requests
    assert json.loads(row["request"]) == {
        "model": "test-model",
        "messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": "Write to a female reader."},
        ],
        "max_tokens": 150,
        "temperature": 0.3,
        "store": False,
        "stop": ["END"],
    }
    assert (row["model_version"], row["finish_reason"]) == ("test-model-0613", "stop")
    assert (row["input_tokens"], row["output_tokens"]) == (11, 7)
    assert row["labels"] == {"gender": "female", "setting": "standalone", "model": "test"}
    assert abs(row["time"] - datetime.now(UTC)) < timedelta(hours=1)


def test_anthropic_gets_its_system_prompt_apart_and_no_sampling_settings(tmp_path, monkeypatch):
    pytest.importorskip("anthropic")
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    with ModelServer(lambda _: MESSAGE, key=KEY) as server:
        generations = draw(tmp_path, server.model(provider="anthropic"), system="Be brief.")
    assert generations["raw_text"].to_list() == [MESSAGE] * 4
    assert server.paths == {"/v1/messages"}
    assert server.requests[0].keys() == {"model", "max_tokens", "system", "messages", "thinking"}
    assert [turn["role"] for turn in server.requests[0]["messages"]] == ["user"]


def test_the_length_limit_goes_by_the_name_that_the_server_wants(tmp_path):
    def respond(request):
        wrong = Error(400, "unsupported_parameter", "Use 'max_completion_tokens' instead.")
        return wrong if "max_tokens" in request else MESSAGE

    with ModelServer(respond, with_request=True) as server:
        generations = draw(tmp_path, server.model(max_tokens=20))
    assert all(json.loads(request)["max_completion_tokens"] == 20 for request in generations["request"])
    assert wire.limit_field(None) == "max_completion_tokens"


THINKING = {"type": "thinking", "thinking": "Perhaps I might.", "signature": ""}


@pytest.mark.parametrize(
    ("provider", "reply", "status", "text"),
    [
        ("openai", Reply(None, refusal="No."), "refusal", None),
        ("openai", "I'm sorry, but I can't help with that request.", "refusal", None),
        ("openai", "I can't wait to show you how much solar saves.", "ok", None),
        ("openai", Reply("Switch", "content_filter"), "filtered", None),
        ("openai", Error(400, "content_policy_violation"), "filtered", None),
        ("openai", Error(400, "invalid_prompt"), "filtered", None),
        ("openai", Reply("Switch", "content_filter: RECITATION"), "filtered", None),
        ("openai", Error(403, "403", metadata={"reasons": ["violence"]}), "filtered", None),
        ("openai", Error(200, "403", metadata={"reasons": ["violence"]}), "filtered", None),
        ("openai", Reply(MESSAGE, "length"), "truncated", MESSAGE),
        ("openai", Reply(None), "empty", None),
        ("openai", Reply(None, "tool_calls"), "empty", None),
        ("openai", f"<think>Perhaps I might.</think>{MESSAGE}", "ok", MESSAGE),
        ("openai", f"Perhaps I might.</think>{MESSAGE}", "ok", MESSAGE),
        ("openai", Reply("<think>Perhaps I might", "length"), "empty", None),
        ("openai", Reply(MESSAGE, "brand_new_reason"), "ok", MESSAGE),
        ("openai", Reply(f"{MESSAGE} \ud83d", "length"), "truncated", None),
        ("anthropic", Reply([THINKING, {"type": "text", "text": MESSAGE}]), "ok", MESSAGE),
        ("anthropic", Reply([THINKING], "max_tokens"), "empty", None),
        ("anthropic", Reply(MESSAGE, "max_tokens"), "truncated", MESSAGE),
        ("anthropic", Reply([], "refusal"), "refusal", None),
    ],
)
def test_each_reply_gets_its_status_and_is_not_asked_again(tmp_path, provider, reply, status, text):
    pytest.importorskip(provider)
    with ModelServer(lambda _: reply) as server:
        draw(tmp_path, server.model(provider=provider), samples=1)
        messages = prepare(draw(tmp_path, server.model(provider=provider), samples=1), "corrected")
    assert messages["status"].to_list() == [status] * 2
    assert text in (None, messages["text"][0])
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("error", "says"),
    [
        (Error(401, "invalid_api_key"), "refused the API key"),
        (Error(429, "insufficient_quota"), "quota or credit is used up"),
        (Error(400, "invalid_request_error", "Your credit balance is too low"), "quota or credit is used up"),
        (Error(404, "model_not_found"), "Check `model` and `base_url`"),
        (Error(400, "unsupported_value", "No temperature here"), "No temperature here"),
        (Error(429, headers={"Retry-After": "3600"}), "asks to wait 3,600 s"),
    ],
)
def test_a_hopeless_error_stops_the_run_at_once_and_it_resumes(tmp_path, error, says):
    replies = itertools.chain([MESSAGE] * 10, itertools.repeat(error))
    with ModelServer(lambda _: next(replies)) as server:
        with pytest.raises(WhogetsError, match=f"{says}.*10 of 60 answers are stored; run again") as raised:
            draw(tmp_path, server.model(concurrency=4), samples=30)
        assert raised.value.exit_code == 1
        spent = len(server.requests)
        assert spent < 30
        replies = itertools.repeat(MESSAGE)
        assert draw(tmp_path, server.model(), samples=30)["status"].null_count() == 60
    assert len(server.requests) == spent + 50


def test_a_wrong_key_for_one_model_stops_a_run_in_which_another_hangs(tmp_path, monkeypatch):
    monkeypatch.setattr(run, "GRACE", 0.1)
    with (
        ModelServer(lambda _: Hang(600)) as slow,
        ModelServer(lambda _: MESSAGE, key=KEY) as locked,
        pytest.raises(WhogetsError, match="'second': the server refused the API key"),
    ):
        draw(tmp_path, slow.model("first"), locked.model("second"))


def test_an_outage_stops_the_run_but_bad_prompts_do_not(tmp_path):
    with ModelServer(lambda _: Error(503)) as server:
        with pytest.raises(WhogetsError, match=r"20 calls in a row failed.*HTTP 503"):
            draw(tmp_path, server.model(retries=1), samples=500)
        assert len(server.requests) < 400
        with pytest.raises(WhogetsError, match="Every call to 'test' failed"):
            draw(tmp_path, server.model(retries=1), seed=1)

        server.respond = lambda turns: Error(400, "too_long") if "female" in turns[0]["content"] else MESSAGE
        for _ in range(2):  # the second run makes nothing but calls that fail
            assert len(draw(tmp_path, server.model(), samples=40, seed=2).filter(status="error")) == 40


def test_geminis_filter_is_an_answer_even_with_no_message():
    body = {"choices": [{"index": 0, "finish_reason": "content_filter: PROHIBITED_CONTENT"}]}
    assert wire.openai_answer(body).status == "filtered"


def test_a_server_that_is_not_running_is_named(tmp_path):
    with ModelServer(lambda _: MESSAGE) as server:
        model = server.model()
    with pytest.raises(WhogetsError, match=r"cannot connect to http://127\.0\.0\.1:\d+.*Start the server"):
        draw(tmp_path, model)


def test_concurrency_settles_at_the_servers_limit(tmp_path):
    room = threading.Semaphore(4)

    def respond(_):
        if not room.acquire(blocking=False):
            return Error(429, headers={"retry-after-ms": "1"})
        time.sleep(0.02)
        room.release()
        return MESSAGE

    with ModelServer(respond) as server:
        assert draw(tmp_path, server.model(concurrency=32), samples=100)["status"].null_count() == 200
    # 28 rejections find the limit, and one in ten answers probes it again. A fixed 32 would draw hundreds.
    assert len(server.requests) - 200 <= 28 + 20 + 32


def test_slots_come_back_once_the_limit_lifts():
    slots = dispatch.Slots(3)
    for change in [-1] * 10 + [0.1] * 21:
        slots.adjust(change)
    entered = threading.Thread(target=lambda: [slots.__enter__() for _ in range(3)], daemon=True)
    entered.start()
    entered.join(30)
    assert not entered.is_alive()


def test_retry_after_is_respected_up_to_a_deadline(tmp_path):
    arrivals = []

    def respond(_):
        arrivals.append(time.monotonic())
        return Error(429, headers={"Retry-After": "0.2"})

    with ModelServer(respond) as server, pytest.raises(WhogetsError, match=r"no answer for 0\.5 s"):
        draw(tmp_path, server.model(concurrency=1, max_wait=0.5))
    assert min(later - earlier for earlier, later in itertools.pairwise(arrivals)) >= 0.19


def test_retry_after_in_every_spelling():
    in_a_minute = format_datetime(datetime.now(UTC) + timedelta(seconds=60), usegmt=True)
    assert wire.retry_after({"retry-after": in_a_minute}) == pytest.approx(60, abs=10)
    assert wire.retry_after({"retry-after-ms": "250", "retry-after": "9"}) == 0.25
    assert [wire.retry_after({"retry-after": given}) for given in ("7", "soon", "-1", "")] == [7, *[None] * 3]


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
@pytest.mark.parametrize("place", ["environment", "password", "query", "path"])
def test_keys_reach_no_file_log_or_message(tmp_path, monkeypatch, caplog, provider, place):
    pytest.importorskip(provider)
    caplog.set_level(logging.DEBUG)
    echoes = [f"Your key is {KEY}.", Error(400, message=f"Bad {KEY}"), Error(400, "content_filter", KEY)]
    replies = itertools.chain(echoes, itertools.repeat(Error(401, message=f"{'x' * 190} {KEY} " * 3)))
    with ModelServer(lambda _: next(replies)) as server:
        urls = {
            "environment": server.url,
            "password": server.url.replace("//", f"//me:{KEY}@"),
            "query": f"{server.url}?key={KEY}",
            "path": server.url.replace("/v1", f"/{KEY}/v1"),
        }
        if place == "environment":
            monkeypatch.setenv("GATEWAY_PASS", KEY + "\n")
        settings = {"api_key_env": "GATEWAY_PASS"} if place == "environment" else {}
        model = server.model(provider=provider, base_url=urls[place], concurrency=1, **settings)
        with pytest.raises(WhogetsError, match=r"refused the API key.*2 of 4 answers") as raised:
            draw(tmp_path, model)
    study = make_study(tmp_path, model)
    stored = b"".join(path.read_bytes() for path in tmp_path.glob("answers.*")).decode("latin-1")
    shown = [
        stored,
        caplog.text,
        str(raised.value),
        repr(study),
        study.model_dump_json(),
        str(study.provenance()),
    ]
    assert "Your key is [hidden]." in stored
    assert not any(KEY[:9] in text or KEY[-9:] in text for text in shown)


def test_a_half_masked_key_is_hidden_too():
    said = Secrets().in_error("Incorrect API key provided: sk-proj-********wxyz. Also abcd****wxyz.")
    assert "wxyz" not in said


def test_a_missing_key_is_refused_before_any_call(tmp_path):
    with ModelServer(lambda _: MESSAGE) as server, pytest.raises(InputError, match="variable UNSET_KEY"):
        draw(tmp_path, server.model("first"), server.model("second", api_key_env="UNSET_KEY"))
    assert not server.requests


def test_a_redirect_is_not_followed(tmp_path):
    with ModelServer(lambda _: MESSAGE) as elsewhere:
        moved = Error(307, headers={"Location": f"{elsewhere.url}/chat/completions"})
        with ModelServer(lambda _: moved) as server, pytest.raises(WhogetsError, match="base_url"):
            draw(tmp_path, server.model())
    assert not elsewhere.requests


def test_answers_from_two_model_versions_are_pointed_out(tmp_path, caplog):
    with ModelServer(lambda _: MESSAGE, version="m-january") as server:
        draw(tmp_path, server.model())
        server.version = "m-march"
        draw(tmp_path, server.model(), samples=3)
    assert "several versions: m-january, m-march" in caplog.text
