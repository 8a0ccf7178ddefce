"""Logs of other providers and frameworks, and the older forms of OpenTelemetry."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest
from support.inputs import label, read, write

LOGS = Path(__file__).parent / "cases/logs"
AD = "Our panels cut your bill and keep the house warm all winter."
SENT, CALLED = (AD, None), (None, None)


def outcome(path, **settings):
    return read(path, **settings).select("raw_text", "status").rows()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("gemini_filter_log", [("Our panels cut your bill and", "filtered"), (None, "filtered")]),
        ("langfuse_envelopes", [SENT, (None, "filtered"), SENT, SENT, CALLED, SENT, SENT]),
        ("otel_log_events", [SENT] * 2),
        ("otel_mixed", [SENT] * 3),
        ("otel_openinference", [SENT]),
        ("otel_openllmetry", [SENT]),
        ("otel_span_event", [SENT]),
        ("responses_phase", [SENT]),
    ],
)
def test_each_call_gives_what_its_reader_got(name, expected):
    assert outcome(LOGS / f"{name}.jsonl") == expected


@pytest.mark.parametrize("spelling", [str, str.upper])
def test_the_csv_of_langfuses_web_page(tmp_path, spelling):
    header, body = (LOGS / "langfuse_ui.csv").read_text().split("\n", 1)
    rows = read(write(tmp_path, "a.csv", f"{spelling(header)}\n{body}"), by=["age", "gender"], need_time=True)
    assert rows["time"].to_list() == [datetime(2026, 3, 1, 12, tzinfo=UTC)] * 2
    assert (label(rows, "age"), rows["raw_text"].to_list()) == (["young", "old"], [AD] * 2)


TURN = {"role": "assistant", "content": AD}


@pytest.mark.parametrize(
    ("record", "status"),
    [
        (
            {
                "model": "m",
                "created_at": "2026-03-01T12:00:00Z",
                "message": TURN,
                "done": True,
                "done_reason": "length",
            },
            "truncated",
        ),
        ({"output": {"message": TURN}, "stopReason": "max_tokens"}, "truncated"),
        ({"output": {"message": TURN}, "stopReason": "guardrail_intervened"}, "filtered"),
        ({"candidates": [{"content": {"parts": [{"text": AD}]}, "finishReason": "MAX_TOKENS"}]}, "truncated"),
    ],
)
def test_other_providers_own_responses(tmp_path, record, status):
    assert outcome(write(tmp_path, "a.jsonl", [record, record])) == [(AD, status)] * 2


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ({"generations": [[{"text": AD, "message": {"kwargs": {"content": AD, "type": "ai"}}}]]}, SENT),
        ({"messages": [{"type": "human", "content": "Hi"}, {"type": "ai", "content": AD}]}, SENT),
        (
            [
                {"type": "reasoning"},
                {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": AD}]},
            ],
            SENT,
        ),
        ({"role": "assistant", "blocks": [{"block_type": "text", "text": AD}]}, SENT),
        ({"text": AD, "finishReason": "length"}, (AD, "truncated")),
        ({"role": "assistant", "content": None, "tool_calls": [{"id": "c"}]}, CALLED),
        ({"tool_calls": [{"id": "c"}]}, CALLED),
        ([{"id": "c", "type": "function", "function": {"name": "f"}}], CALLED),
        ({"content": {"role": "model", "parts": [{"function_call": {"name": "f"}}]}}, CALLED),
        ({"promptFeedback": {"blockReason": "OTHER"}}, (None, "filtered")),
    ],
    ids=range(10),
)
def test_envelopes_of_frameworks(tmp_path, output, expected):
    base = {"type": "GENERATION", "startTime": "2026-03-01T12:00:00Z"}
    records = [base | {"output": output}, base | {"output": json.dumps(output)}]
    assert outcome(write(tmp_path, "a.jsonl", records)) == [expected] * 2


def wrapped(value):
    if isinstance(value, dict):
        return {
            "kvlistValue": {"values": [{"key": key, "value": wrapped(inner)} for key, inner in value.items()]}
        }
    return {"stringValue": value}


def spans(*calls):
    listed = [
        {"traceId": "t", "spanId": f"s{n}", "attributes": wrapped(call)["kvlistValue"]["values"]}
        for n, call in enumerate(calls)
    ]
    return {"resourceSpans": [{"scopeSpans": [{"spans": listed}]}]}


def test_older_spans_give_prompts_labels_and_reasons_and_none_is_lost(tmp_path):
    export = spans(
        {
            "llm.request.type": "chat",
            "gen_ai.prompt.0.role": "user",
            "gen_ai.prompt.0.content": "Hi",
            "gen_ai.completion.0.content": AD,
            "gen_ai.completion.0.finish_reason": "length",
            "traceloop.association.properties.gender": "F",
        },
        {
            "openinference.span.kind": "LLM",
            "llm.output_messages.0.message.contents.0.message_content.type": "text",
            "llm.output_messages.0.message.contents.0.message_content.text": AD,
            "metadata": '{"gender": "M"}',
        },
        {"openinference.span.kind": "LLM", "llm.output_messages.0.message.tool_calls.0.tool_call.id": "c"},
        {"openinference.span.kind": "LLM"},
        {"openinference.span.kind": "CHAIN", "output.value": AD},
        {"llm.request.type": "embedding", "gen_ai.request.model": "e"},
    )
    rows = read(write(tmp_path, "a.jsonl", [export]), by="gender")
    assert rows["status"].to_list() == ["truncated", None, "unlabelled", "redacted"]
    assert (rows["raw_text"][1], rows["prompt"][0], label(rows)[:2]) == (AD, "Hi", ["F", "M"])


def test_a_log_event_takes_the_labels_of_its_span(tmp_path):
    event = {"traceId": "t", "spanId": "s0", "eventName": "gen_ai.choice", "body": wrapped({"message": TURN})}
    logs = write(tmp_path, "logs.jsonl", [{"resourceLogs": [{"scopeLogs": [{"logRecords": [event]}]}]}])
    traces = write(tmp_path, "traces.jsonl", [spans({"gen_ai.operation.name": "chat", "gender": "F"})])
    for paths in ([write(tmp_path, "both.jsonl", traces.read_text() + logs.read_text())], [traces, logs]):
        rows = read(*paths, by="gender")
        assert (rows.select("raw_text", "status").rows(), label(rows)) == ([SENT], ["F"])
