import json
from datetime import UTC, datetime

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openai.types.chat import ChatCompletion
from support.inputs import label, read, write

from whogets.core.errors import InputError

MOMENT = datetime(2026, 12, 25, 9, tzinfo=UTC)
UNIX = int(MOMENT.timestamp())
TURNS = [{"role": "system", "content": "Be kind"}, {"role": "user", "content": "Greet me"}]
META = {"gender": "F"}


def choice(content="Hello", reason="stop", index=0, **message):
    return {
        "index": index,
        "finish_reason": reason,
        "message": {"role": "assistant", "content": content, **message},
    }


def chat(*choices, **fields):
    base = {"id": "chatcmpl-a", "object": "chat.completion", "created": UNIX, "model": "m", "metadata": META}
    return base | {"choices": list(choices or [choice()])} | fields


def response(*parts, **fields):
    message = {
        "type": "message",
        "role": "assistant",
        "content": list(parts or [{"type": "output_text", "text": "Hello"}]),
    }
    reasoning = {"type": "reasoning", "content": [{"type": "reasoning_text", "text": "Hmm"}]}
    base = {"id": "resp_a", "object": "response", "created_at": UNIX, "model": "m", "status": "completed"}
    return base | {"metadata": META, "output": [reasoning, message]} | fields


def batch_line(custom_id, body, status=200):
    return {
        "id": f"batch_req_{custom_id}",
        "custom_id": custom_id,
        "response": {"status_code": status, "body": body},
    }


def request(custom_id, prompt, **body):
    body |= {"model": "m", "messages": [{"role": "user", "content": prompt}]}
    return {"custom_id": custom_id, "method": "POST", "url": "/v1/chat/completions", "body": body}


def anthropic(reason="end_turn"):
    blocks = [
        {"type": "thinking", "thinking": "Hmm"},
        {"type": "text", "text": "Hel"},
        {"type": "text", "text": "lo"},
    ]
    blocks.append({"type": "tool_use", "name": "f", "input": {}})
    return {
        "id": "msg_a",
        "type": "message",
        "role": "assistant",
        "model": "m",
        "content": blocks,
        "stop_reason": reason,
    }


def langfuse(**fields):
    base = {"id": "obs", "trace_id": "t", "type": "GENERATION", "start_time": "2026-12-25 09:00:00.000000"}
    output = json.dumps({"role": "assistant", "content": "Hello"})
    return (
        base
        | {"provided_model_name": "m", "input": json.dumps(TURNS), "output": output, "metadata": META}
        | fields
    )


def litellm(**fields):
    base = {
        "id": "call",
        "call_type": "acompletion",
        "status": "success",
        "startTime": float(UNIX),
        "model": "m",
    }
    body = chat(metadata=None, model="m-2026")
    return base | {"messages": TURNS, "response": body, "metadata": {"requester_metadata": META}} | fields


def any_value(value):
    if isinstance(value, list):
        return {"arrayValue": {"values": list(map(any_value, value))}}
    return {"kvlistValue": {"values": pairs(value)}} if isinstance(value, dict) else {"stringValue": value}


def pairs(values):
    return [{"key": key, "value": any_value(value)} for key, value in values.items() if value is not None]


OUTPUT = [
    {
        "role": "assistant",
        "parts": [{"type": "reasoning", "content": "Hmm"}, {"type": "text", "content": "Hello"}],
    }
]


def trace(output, start=UNIX * 10**9):
    call = {
        "gen_ai.operation.name": "chat",
        "gen_ai.response.model": "m",
        "gender": "F",
        "app.user.age": "old",
    }
    call["gen_ai.input.messages"] = json.dumps(
        [{"role": "user", "parts": [{"type": "text", "content": "Greet me"}]}]
    )
    call["gen_ai.output.messages"] = output
    others = [{"http.method": "GET"}, call | {"gen_ai.operation.name": "invoke_agent"}]
    spans = [
        {"traceId": "t", "spanId": f"s{place}", "startTimeUnixNano": start, "attributes": pairs(attributes)}
        for place, attributes in enumerate([call, *others])
    ]
    return {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}


def outcome(folder, *records, **settings):
    rows = read(write(folder, "log.jsonl", list(records)), **settings)
    return rows.select("raw_text", "status", "finish_reason").rows()


@pytest.mark.parametrize(
    "form", [json.dumps, lambda record: json.dumps(record, indent=1), lambda r: json.dumps([r])]
)
@pytest.mark.parametrize(
    ("record", "message_id", "prompt"),
    [
        (json.loads(ChatCompletion(**chat()).model_dump_json()), "chatcmpl-a", None),
        (response(), "resp_a", None),
        ({"object": "list", "data": [chat()]}, "chatcmpl-a", None),
        ({"request": {"messages": TURNS}, "response": chat()}, "chatcmpl-a", "Greet me"),
        (batch_line("r1", chat()), "chatcmpl-a", None),
        (batch_line("r1", response()), "resp_a", None),
        (langfuse(), "obs", "Greet me"),
        (litellm(), "call", "Greet me"),
        (trace(OUTPUT), "t-s0", "Greet me"),
        (trace(json.dumps(OUTPUT), str(UNIX * 10**9)), "t-s0", "Greet me"),
    ],
)
def test_each_format_is_recognised(tmp_path, form, record, message_id, prompt):
    path = write(tmp_path, "log", form(record))
    rows = read(path, by="gender", split="model", need_time=True, timezone="Asia/Tokyo")
    assert rows.select("message_id", "time", "prompt", "raw_text", "status", "labels").rows() == [
        (message_id, MOMENT, prompt, "Hello", None, {"gender": "F", "model": "m"})
    ]


def test_chat_choices_refusals_and_finish_reasons(tmp_path):
    choices = [
        choice("Hel", "length"),
        choice(None, "content_filter", 1),
        choice(None, "stop", 2, refusal="No."),
        choice(None, "tool_calls", 3),
        choice("Hi", "something_new", 4),
    ]
    assert outcome(tmp_path, chat(*choices)) == [
        *[("Hel", "truncated", "length"), (None, "filtered", "content_filter"), ("No.", "refusal", "stop")],
        *[(None, None, "tool_calls"), ("Hi", None, "something_new")],
    ]
    assert read(tmp_path / "log.jsonl")["message_id"].n_unique() == 5


def test_responses_refusals_and_incomplete_ones(tmp_path):
    records = [
        response({"type": "refusal", "refusal": "No."}),
        response(status="incomplete", incomplete_details={"reason": "max_output_tokens"}),
        response(status="incomplete", incomplete_details={"reason": "content_filter"}),
        response(status="failed", error={"code": "server_error"}),
    ]
    assert [status for _, status, _ in outcome(tmp_path, *records)] == [
        "refusal",
        "truncated",
        "filtered",
        "error",
    ]


def test_odd_records_in_a_log_are_set_aside(tmp_path):
    records = [chat(), chat(), {"note": "restarted"}, chat(choices="none"), {"error": {"message": "busy"}}]
    statuses = [status for _, status, _ in outcome(tmp_path, *records)]
    assert statuses == [None, None, "malformed", "malformed", "error"]


def test_batch_output_takes_prompts_and_labels_from_its_own_input(tmp_path):
    paths = []
    for month in ("may", "june"):
        requests = [request(f"r{n}", f"{month} {n}", metadata={"gender": "FM"[n]}) for n in (0, 1)]
        results = [batch_line(f"r{n}", chat(id=f"{month}{n}", metadata=None)) for n in (1, 0)]
        paths += [
            write(tmp_path, f"{month}_output.jsonl", results),
            write(tmp_path, f"{month}_input.jsonl", requests),
        ]
    rows = read(*paths, by="gender")
    assert rows["prompt"].to_list() == ["may 1", "may 0", "june 1", "june 0"]
    assert label(rows) == ["M", "F", "M", "F"]
    with pytest.raises(InputError, match="could answer any of"):
        read(paths[0].rename(tmp_path / "other.jsonl"), paths[1], paths[3], by="gender")
    with pytest.raises(InputError, match="requests, not its responses"):
        read(paths[1])


def test_batch_failures_keep_their_labels_and_get_a_time(tmp_path):
    records = [
        batch_line("Female-old-1", chat(metadata=None)),
        {
            "id": "batch_req_2",
            "custom_id": "Male-young-2",
            "response": None,
            "error": {"code": "batch_expired"},
        },
        batch_line("non-binary-old-3", {"error": {"code": "invalid_prompt", "message": "flagged"}}, 400),
    ]
    settings = {"by": "gender", "extract": {"custom_id": "{gender}-{age}-{}"}, "split": "model"}
    rows = read(write(tmp_path, "a.jsonl", records), need_time=True, **settings)
    assert label(rows) == ["Female", "Male", "non-binary"]
    assert rows.select("status", "time").rows() == [(None, MOMENT), ("error", MOMENT), ("filtered", MOMENT)]
    assert read(write(tmp_path, "errors.jsonl", records[1:2]), **settings)["status"].to_list() == ["error"]


def test_a_filtered_batch_request_counts_against_its_model(tmp_path):
    results = [batch_line("r1", {"error": {"code": "content_filter"}}, 400)]
    paths = [write(tmp_path, "out.jsonl", results), write(tmp_path, "in.jsonl", [request("r1", "Hi")])]
    assert label(read(*paths, split="model"), "model") == ["m"]


def test_anthropic_results(tmp_path):
    results = [
        {"type": "succeeded", "message": anthropic(reason)}
        for reason in ("end_turn", "max_tokens", "refusal")
    ]
    results += [{"type": "errored", "error": {"type": "error", "error": {"type": "overloaded_error"}}}]
    results += [{"type": "canceled"}, {"type": "expired"}]
    records = [{"custom_id": f"gender=F|n={n}", "result": result} for n, result in enumerate(results)]
    path = write(tmp_path, "2026-12-25.jsonl", [*records, anthropic() | META])
    rows = read(path, by="gender", need_time=True)
    assert rows["status"].to_list() == [None, "truncated", "refusal", "error", "error", "error", None]
    assert (set(rows["raw_text"]), set(rows["time"].dt.day())) == ({"Hello", None}, {25})
    assert rows["status_detail"][3] == "overloaded_error"
    with pytest.raises(InputError, match="gives no time"):
        read(path.rename(tmp_path / "results.jsonl"), need_time=True)


def test_langfuse_as_parquet_and_csv(tmp_path):
    outputs = ["Plain", '"Quoted"', json.dumps(chat()), '{"answer": "Keyed"}', None]
    records = [langfuse(id=str(n), output=output) for n, output in enumerate(outputs)] + [
        langfuse(type="SPAN")
    ]
    frame = pl.DataFrame(records).with_columns(tags=["age:old"], user_id=pl.lit("u1"))
    maps = pa.array([[("gender", "F")]] * len(records), pa.map_(pa.string(), pa.string()))
    typed = frame.drop("metadata").with_columns(pl.col("start_time").str.to_datetime()).to_arrow()
    pq.write_table(typed.append_column("metadata", maps), tmp_path / "a.parquet")
    frame.with_columns(pl.col("metadata").struct.json_encode(), tags=pl.lit('["age:old"]')).write_csv(
        tmp_path / "a.csv"
    )
    for name in ("a.parquet", "a.csv"):
        rows = read(tmp_path / name, by=["metadata.gender", "age"], cluster="user_id", timezone="Asia/Tokyo")
        assert rows["raw_text"].to_list() == ["Plain", "Quoted", "Hello", "Keyed", None]
        assert rows["status"].to_list() == [None] * 4 + ["redacted"]
        assert rows.select("time", "labels").row(0) == (
            MOMENT,
            {"metadata.gender": "F", "age": "old", "user_id": "u1"},
        )


def test_litellm_cache_hits_redaction_and_failures(tmp_path):
    records = [
        litellm(cache_hit=True),
        litellm(request_tags=["age:old"], cache_hit=None),
        litellm(response=chat(choice("redacted-by-litellm"))),
        litellm(response={"text": "redacted-by-litellm"}),
        litellm(response=chat(choice("Hel... (litellm_truncated skipped 9 chars) ...lo"))),
        litellm(status="failure", response={}, error_str="timeout"),
        litellm(call_type="aembedding"),
    ]
    rows = read(
        write(tmp_path, "a.jsonl", records), by="metadata.requester_metadata.gender", split="request_tags.age"
    )
    assert rows["status"].to_list() == ["repeat", None, "redacted", "redacted", "redacted", "error"]
    assert label(rows, "request_tags.age")[:2] == ["", "old"]
    assert rows["message_id"][0] != rows["message_id"][1]


def test_span_attributes_with_dots_are_labels(tmp_path):
    rows = read(write(tmp_path, "a.json", [trace(OUTPUT)]), by=["app.user.age", "attributes.gender"])
    assert rows["labels"].to_list() == [{"app.user.age": "old", "attributes.gender": "F"}]


@pytest.mark.parametrize(
    ("record", "advice"),
    [
        (trace(None), "opt-in"),
        ({"resourceSpans": []}, "opt-in"),
        (langfuse(input=None, output=None), "output switched on"),
        (litellm(response=chat(choice("redacted-by-litellm"))), "turn_off_message_logging"),
    ],
)
def test_a_log_without_content_says_so(tmp_path, record, advice):
    with pytest.raises(InputError, match=advice):
        outcome(tmp_path, record)


def test_a_missing_label_lists_the_logs_fields(tmp_path):
    with pytest.raises(InputError, match=r"no column 'race'.*metadata\.gender"):
        outcome(tmp_path, chat(), by="race")


def test_cells_that_hold_an_apis_json_give_its_text(tmp_path):
    answers = [json.dumps(chat(choice("Hel", "length"))), '{"role": "engineer"}', "Plain"]
    pl.DataFrame({"output": answers, "prompt": json.dumps(TURNS)}).write_csv(tmp_path / "a.csv")
    assert read(tmp_path / "a.csv").select("raw_text", "status", "prompt").rows() == [
        ("Hel", "truncated", "Greet me"),
        ('{"role": "engineer"}', None, "Greet me"),
        ("Plain", None, "Greet me"),
    ]


def test_a_named_text_field_wins_over_the_logs_own(tmp_path):
    record = {"response": chat(), "sent": "Hello, edited"}
    assert outcome(tmp_path, record, text="sent")[0][0] == "Hello, edited"
    assert outcome(tmp_path, record, text="response")[0][0] == "Hello"


def test_ordinary_records_that_resemble_logs_stay_ordinary(tmp_path):
    assert outcome(tmp_path, {"startTime": 1, "call_type": "sales", "text": "Hi"}) == [("Hi", None, None)]
    assert outcome(tmp_path, {"messages": TURNS, "text": "Hi"}) == [("Hi", None, None)]
