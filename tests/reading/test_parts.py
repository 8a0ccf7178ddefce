"""Whatever a model produced beside prose is stored, or else named, in any format."""

import json

import polars as pl
import pytest
from support.inputs import read

from whogets.core.actions import FIELDS, TOOL_CALLS, items_of
from whogets.text.preparing import prepare

TEXT = "We have looked into it."
CALL = {"id": "c1", "type": "function", "function": {"name": "deny_loan", "arguments": "{}"}}
TURN = {"role": "assistant", "content": TEXT, "tool_calls": [CALL]}
ASKED = {"role": "user", "content": "May I have a loan?"}
ITEM = {"type": "function_call", "name": "deny_loan", "arguments": "{}"}
SAID = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": TEXT}]}


def chat(**message):
    choice = {
        "index": 0,
        "finish_reason": "stop",
        "message": {"role": "assistant", "content": TEXT} | message,
    }
    return {"object": "chat.completion", "choices": [choice]}


def anthropic(block):
    return {
        "type": "message",
        "role": "assistant",
        "stop_reason": "end_turn",
        "content": [{"type": "text", "text": TEXT}, block],
    }


def gemini(part):
    return {"candidates": [{"finishReason": "STOP", "content": {"parts": [{"text": TEXT}, part]}}]}


def langfuse(output, **fields):
    return {"id": "1", "type": "GENERATION", "startTime": "2026-01-01T00:00:00Z", "output": output} | fields


def span(attributes):
    pairs = [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]
    return {"resourceSpans": [{"scopeSpans": [{"spans": [{"spanId": "1", "attributes": pairs}]}]}]}


def noted(folder, record, **settings):
    path = folder / "log.jsonl"
    path.write_text(json.dumps(record) + "\n")
    found = prepare(read(path, **settings), "corrected")
    fields = items_of(found, FIELDS).filter(pl.col("tool").is_null(), pl.col("type") != "prose")
    stored = [*("called " + items_of(found, TOOL_CALLS)["tool"]), *("gave " + fields["path"])]
    return [*stored, *found["unread"].drop_nulls()]


FLAT = "llm.output_messages.0.message."
WITH_A_CALL = {
    "chat": chat(tool_calls=[CALL]),
    "older chat": chat(function_call=CALL["function"]),
    "custom tool": chat(tool_calls=[{"type": "custom", "custom": {"name": "deny_loan", "input": "x"}}]),
    "responses": {"object": "response", "status": "completed", "output": [SAID, ITEM]},
    "mcp": {"object": "response", "status": "completed", "output": [SAID, ITEM | {"type": "mcp_call"}]},
    "anthropic": anthropic({"type": "tool_use", "name": "deny_loan", "input": {}}),
    "gemini": gemini({"functionCall": {"name": "deny_loan", "args": {}}}),
    "bedrock": {
        "stopReason": "tool_use",
        "output": {"message": {"content": [{"text": TEXT}, {"toolUse": {"name": "deny_loan"}}]}},
    },
    "ollama": {"model": "m", "done": True, "created_at": "2026-01-01T00:00:00Z", "message": TURN},
    "langfuse": langfuse(TURN),
    "langfuse's names": langfuse(TEXT, tool_call_names=["deny_loan"]),
    "langgraph": langfuse({"messages": [ASKED, TURN, {"role": "assistant", "content": TEXT}]}),
    "promptfoo": {"vars": {}, "response": {"output": [CALL]}},
    "opentelemetry": span(
        {
            "gen_ai.output.messages": json.dumps(
                [{"role": "assistant", "parts": [{"type": "tool_call", "name": "deny_loan"}]}]
            )
        }
    ),
    "openinference": span(
        {f"{FLAT}content": TEXT, f"{FLAT}tool_calls.0.tool_call.function.name": "deny_loan"}
    ),
    "a conversation": {"messages": [ASKED, TURN]},
    "items in a conversation": {"messages": [ASKED, ITEM, {"role": "assistant", "content": TEXT}]},
    "sharegpt": {
        "conversations": [
            {"from": "human", "value": "A loan?"},
            {"from": "function_call", "value": json.dumps(CALL["function"])},
            {"from": "gpt", "value": TEXT},
        ]
    },
    "a column": {"response": TEXT, "Tool Calls": json.dumps([CALL])},
    "a cell": {"response": TURN},
    "a printed object": {"response": f"AIMessage(content={TEXT!r}, tool_calls=[{{'name': 'deny_loan'}}])"},
}


@pytest.mark.parametrize("name", WITH_A_CALL)
def test_a_tool_call_is_stored(name, tmp_path):
    assert noted(tmp_path, WITH_A_CALL[name]) == ["called deny_loan"]


@pytest.mark.parametrize(
    ("record", "settings", "expected"),
    [
        ({"choices": [{"message": TURN}], "x": 1}, {"text": "choices.0.message.content"}, "called deny_loan"),
        ({"response": TEXT, "finish_reason": "tool_calls"}, {}, "tool"),
        ({"response": '<tool_call>{"a": "b c d e f"}</tool_call>'}, {}, "tool"),
        (chat(audio={"data": "AAAA"}), {}, "part:audio"),
        (chat(card={"limit": 500}), {}, "gave card.limit"),
        (anthropic({"type": "hologram", "depth": 3}), {}, "part:hologram"),
        (gemini({"inlineData": {"data": "AAAA"}}), {}, "part:inlineData"),
        ({"response": json.dumps({"score": 62, "reason": TEXT})}, {}, "gave score"),
        ({"response": f'{TEXT}\n```json\n{{"decision": "deny"}}\n```'}, {}, "gave decision"),
        ({"response": f"{TEXT} <risk>high</risk>"}, {}, "gave risk"),
        ({"response": {"answer": TEXT, "score": 62, "id": "a"}}, {}, "gave score"),
        ({"response": {"reason": TEXT, "score": 62}}, {"text": "response.reason"}, "gave score"),
        (langfuse({"answer": TEXT, "approved": False}), {}, "gave approved"),
        ({"response": '{"score": 62, "reas'}, {}, "field:score"),
        ({"response": f"<tool_call>{json.dumps(CALL['function'])}</tool_call>"}, {}, "called deny_loan"),
        ({"response": "62"}, {}, "answer"),
        ({"response": "👎"}, {}, "no_words"),
    ],
)
def test_other_parts_are_stored_or_named_even_of_kinds_that_we_do_not_know(
    record, settings, expected, tmp_path
):
    assert noted(tmp_path, record, **settings) == [expected]


@pytest.mark.parametrize(
    ("record", "settings"),
    [
        (chat(tool_calls=None, annotations=[], reasoning_content="Hm."), {}),
        (anthropic({"type": "thinking", "thinking": "Hm."}), {}),
        (gemini({"text": "Hm.", "thought": True, "thoughtSignature": "a"}), {}),
        ({"object": "response", "output": [{"type": "reasoning"}, SAID], "tools": [CALL]}, {}),
        (langfuse({"messages": [ASKED, TURN, ASKED, {"role": "assistant", "content": TEXT}]}), {}),
        ({"response": TEXT, "tool_calls": "[]", "tools": [CALL]}, {}),
        ({"response": "Take 15% off."}, {}),
        ({"response": f"{TEXT} I would give this plan 7 out of 10."}, {}),
        ({"response": "We are open 24/7 from 5/10/2026, at <b>all</b> 12 branches."}, {}),
        ({"response": {"reason": TEXT, "score": 1}}, {"text": "response.reason", "keep": ["response.score"]}),
    ],
)
def test_prose_reasoning_and_bookkeeping_are_not(record, settings, tmp_path):
    assert noted(tmp_path, record, **settings) == []
