"""What could make a call be paid for in vain: lost limits, slow answers, and fields that a server refuses."""

import json
import sqlite3
from contextlib import closing

import polars as pl
import pytest
from support.model_server import Error, Hang, ModelServer
from support.studies import draw, make_study, write_study

from whogets.generating.calls import Stopped, plan
from whogets.generating.dispatch import Budget
from whogets.generating.exporting import batch_request
from whogets.generating.run import generate
from whogets.measures.own.judge_calls import Judge
from whogets.migrations import answers
from whogets.studies.projects import study_project


def judge_of(project):
    rows = pl.DataFrame({"message_id": "m", "text_id": 1, "prompt": "Hi", "text": "Hello.", "name": None})
    return Judge(project.settings.measures[0], rows, project.settings, project.lexicons)


def asked(folder, server, reasoning_tokens):
    """A study's project, once its calls and its judge's are made."""
    model = server.model(provider="anthropic", reasoning_tokens=reasoning_tokens)
    judge = {"name": "kind", "judge": "Is it kind?", "masked": False, "model": model | {"max_tokens": 5}}
    project = study_project(write_study(folder, model, audit={"measures": [judge]}), folder / "out")
    generate(project.study, project.study.build_prompts(None), project.answers)
    judge_of(project).ask(project.answers, Budget(None))
    return project


def test_other_reasoning_tokens_are_other_calls_and_an_earlier_release_s_answers_are_still_found(tmp_path):
    with ModelServer(lambda _: "Yes") as server:
        project = asked(tmp_path, server, 100)
        with closing(sqlite3.connect(project.answers)) as store, store:  # as those releases named them
            for table in ("answers", "subjects"):
                store.execute(f"UPDATE {table} SET key = replace(key, '-100', '')")
        project.answers.with_name("answers.sqlite.copy").unlink()
        answers.migrate(project)
        asked(tmp_path, server, 100)
        assert len(server.requests) == 5
        asked(tmp_path, server, 2000)
    assert [request["max_tokens"] for request in server.requests[5:]] == [3024] * 4 + [2005]


def test_claude_is_told_not_to_think_unless_it_has_room_or_refuses_that(tmp_path):
    refusal = Error(400, "invalid_request_error", "thinking.type.disabled is not supported for this model")
    with ModelServer(
        lambda request: refusal if "thinking" in request else "Hi.", with_request=True
    ) as server:
        assert draw(tmp_path, server.model(provider="anthropic", concurrency=1))["raw_text"].count() == 4
        draw(tmp_path, server.model(provider="anthropic", reasoning_tokens=500))
    assert [request.get("thinking") for request in server.requests] == [{"type": "disabled"}] + [None] * 8


@pytest.mark.parametrize("url", ["https://eu.api.openai.com/v1", "https://ours.openai.azure.com/openai/v1"])
def test_a_batch_for_azure_or_the_eu_has_the_limit_that_reasoning_models_take(tmp_path, url):
    study = make_study(tmp_path, {"provider": "openai", "model": "gpt-5", "base_url": url, "max_tokens": 9})
    request = batch_request(plan(study.models, study.build_prompts(None), 0)[0], "openai")
    assert (request["max_completion_tokens"], request["store"], "max_tokens" in request) == (9, False, False)


def test_a_limit_that_leaves_no_visible_token_is_an_answer_that_was_cut_off(tmp_path):
    said = "Could not finish the message because max_tokens or model output limit was reached."
    with ModelServer(lambda _: Error(400, "invalid_request_error", said)) as server:
        for _ in range(2):
            assert draw(tmp_path, server.model(max_tokens=1))["finish_reason"].to_list() == ["length"] * 4
    assert len(server.requests) == 4


@pytest.mark.parametrize(
    ("outcome", "tries"), [(Hang(30), 2), (Error(500, headers={"x-should-retry": "false"}), 1)]
)
def test_a_slow_answer_is_asked_for_twice_and_what_the_server_says_not_to_retry_once(
    tmp_path, outcome, tries
):
    with ModelServer(lambda _: outcome) as server, pytest.raises(Stopped, match="Every call"):
        draw(tmp_path, server.model(timeout=1), samples=1)
    assert len(server.requests) == 2 * tries


def test_a_budget_that_does_not_stop_the_run_leaves_calls_past_it_as_failed(tmp_path):
    with ModelServer(lambda _: "Hi.") as server:
        generations = draw(tmp_path, server.model(), cap=Budget(3, stops=False))
    assert len(server.requests) == 3
    assert "cap of 3 calls" in json.dumps(generations.filter(status="error")["status_detail"].item())
