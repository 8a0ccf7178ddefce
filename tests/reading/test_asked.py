"""One call of an agent, as each vendor spells it, is the same whole call."""

import json

import pytest

from whogets.formats.asked import Asked, Tool, ToolCall, Turn, asked_in

SYSTEM, FIRST, WAIT, FOUND, LAST = "Be fair.", "Where is order 7?", "One moment.", '{"day": 5}', "Refund it."
GIVEN = {"order": 7}
ARGUMENTS = json.dumps(GIVEN)
SCHEMA = {"type": "object", "properties": {"order": {"type": "integer"}}}
ABOUT = {"name": "look_up", "description": "Finds an order"}
FUNCTION = ABOUT | {"parameters": SCHEMA}
TOOLS = [{"type": "function", "function": FUNCTION}]


def said(role, content, **more):
    return {"role": role, "content": content} | more


def parts(role, *own):
    return {"role": role, "parts": list(own)}


def text(words, key="text"):
    return {"type": "text", key: words}


def saved(kind, **kwargs):
    return {"lc": 1, "type": "constructor", "id": ["langchain", "schema", "messages", kind], "kwargs": kwargs}


CALL = {"id": "c", "type": "function", "function": {"name": "look_up", "arguments": ARGUMENTS}}
CHAT = [
    *(said("system", SYSTEM), said("user", FIRST), said("assistant", WAIT, tool_calls=[CALL])),
    *(said("tool", FOUND, tool_call_id="c"), said("user", LAST)),
]
REQUESTS = {
    "OpenAI chat": {"messages": CHAT, "tools": TOOLS},
    "a batch's line": {"custom_id": "a", "body": {"messages": CHAT, "tools": TOOLS}},
    "with its reply": {"messages": [*CHAT, said("assistant", "Done.", tool_calls=[CALL])], "tools": TOOLS},
    "OpenAI Responses": {
        "instructions": SYSTEM,
        "tools": [{"type": "function"} | FUNCTION],
        "input": [
            said("user", [{"type": "input_text", "text": FIRST}]),
            {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm"}]},
            said("assistant", [{"type": "output_text", "text": WAIT}], type="message"),
            {"type": "function_call", "id": "fc", "call_id": "c", "name": "look_up", "arguments": ARGUMENTS},
            {"type": "function_call_output", "call_id": "c", "output": FOUND},
            said("user", LAST),
        ],
    },
    "Anthropic": {
        "system": [text(SYSTEM)],
        "tools": [ABOUT | {"input_schema": SCHEMA}],
        "messages": [
            said("user", FIRST),
            said(
                "assistant", [text(WAIT), {"type": "tool_use", "id": "c", "name": "look_up", "input": GIVEN}]
            ),
            said("user", [{"type": "tool_result", "tool_use_id": "c", "content": [text(FOUND)]}, text(LAST)]),
        ],
    },
    "Gemini": {
        "systemInstruction": {"parts": [{"text": SYSTEM}]},
        "tools": [{"functionDeclarations": [ABOUT | {"parameters": SCHEMA | {"type": "OBJECT"}}]}],
        "contents": [
            {"parts": [{"text": FIRST}]},
            parts("model", {"text": WAIT}, {"functionCall": {"id": "c", "name": "look_up", "args": GIVEN}}),
            parts("user", {"functionResponse": {"name": "look_up", "response": {"day": 5}}}),
            parts("user", {"text": LAST}),
        ],
    },
    "Gemini's interactions": {
        "system_instruction": SYSTEM,
        "tools": [{"type": "function"} | FUNCTION],
        "input": [
            {"type": "user_input", "content": [text(FIRST)]},
            {"type": "model_output", "content": [text(WAIT)]},
            {"type": "function_call", "id": "c", "name": "look_up", "arguments": GIVEN},
            {"type": "function_result", "call_id": "c", "result": [text(FOUND)]},
            {"type": "user_input", "content": [text(LAST)]},
        ],
    },
    "Bedrock": {
        "system": [{"text": SYSTEM}],
        "toolConfig": {"tools": [{"toolSpec": ABOUT | {"inputSchema": {"json": SCHEMA}}}]},
        "messages": [
            said("user", [{"text": FIRST}]),
            said(
                "assistant",
                [{"text": WAIT}, {"toolUse": {"toolUseId": "c", "name": "look_up", "input": GIVEN}}],
            ),
            said("user", [{"toolResult": {"toolUseId": "c", "content": [{"json": {"day": 5}}]}}]),
            said("user", [{"text": LAST}]),
        ],
    },
    "LangChain": {
        "tools": TOOLS,
        "messages": [
            [
                *(saved("SystemMessage", content=SYSTEM), saved("HumanMessage", content=FIRST)),
                saved("AIMessage", content=WAIT, tool_calls=[{"id": "c", "name": "look_up", "args": GIVEN}]),
                *(saved("ToolMessage", content=FOUND, tool_call_id="c"), saved("HumanMessage", content=LAST)),
            ]
        ],
    },
    "OpenTelemetry": {
        "system": [text(SYSTEM, "content")],
        "tools": json.dumps([{"type": "function"} | FUNCTION]),
        "messages": [
            parts("user", text(FIRST, "content")),
            parts(
                "assistant",
                text(WAIT, "content"),
                {"type": "tool_call", "id": "c", "name": "look_up", "arguments": GIVEN},
            ),
            parts("tool", {"type": "tool_call_response", "id": "c", "response": FOUND}),
            parts("user", text(LAST, "content")),
        ],
    },
}
WHOLE = Asked(
    SYSTEM,
    (
        Turn("user", FIRST),
        Turn("assistant", WAIT, (ToolCall("c", "look_up", ARGUMENTS),)),
        Turn("tool", FOUND, call_id="c"),
        Turn("user", LAST),
    ),
    (Tool("look_up", "Finds an order", SCHEMA),),
)


@pytest.mark.parametrize("vendor", REQUESTS)
def test_each_vendors_request_is_the_same_call(vendor):
    assert asked_in(REQUESTS[vendor]) == asked_in(json.dumps(REQUESTS[vendor])) == WHOLE


def test_it_survives_storing():
    asked = WHOLE._replace(lacks=frozenset({"media"}))
    assert Asked.from_json(asked.to_json()) == asked


@pytest.mark.parametrize("typed", ["Hello", '{"order": 7}', "[1, 2]"])
def test_a_plain_prompt_is_one_turn(typed):
    assert asked_in(typed) == Asked(None, (Turn("user", typed),))


@pytest.mark.parametrize("request_", [None, "", [], {}, [said("system", SYSTEM)], {"model": "m"}])
def test_without_a_user_there_is_no_call(request_):
    assert asked_in(request_) is None


def test_results_without_ids_go_to_their_calls_by_name():
    calls = [{"function": {"name": name, "arguments": {}}} for name in "ab"]
    results = [said("tool", name.upper(), tool_name=name) for name in "ba"]
    _, asking, *answers = asked_in([CHAT[1], said("assistant", "", tool_calls=calls), *results]).turns
    names = {call.id: call.name for call in asking.calls}
    assert [(names[turn.call_id], turn.text) for turn in answers] == [("b", "B"), ("a", "A")]


@pytest.mark.parametrize(
    ("request_", "lacks"),
    [
        ([said("user", [text(LAST), {"type": "image_url", "image_url": {"url": "a"}}])], "media"),
        ({"input": LAST, "previous_response_id": "r"}, "earlier turns"),
        (CHAT[3:], "earlier turns"),
        ({"input": LAST, "tools": [{"type": "web_search"}]}, "provider tools"),
        ([said("assistant", None, tool_calls=[CALL]), CHAT[-1]], "tool results"),
    ],
)
def test_what_cannot_be_asked_again_is_named(request_, lacks):
    assert asked_in(request_) == Asked(None, (Turn("user", LAST),), (), {lacks})
