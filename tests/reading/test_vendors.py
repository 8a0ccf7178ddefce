"""Each vendor's log gives each model call once, with the status that its reader saw."""

import gzip
import json
import shutil
from pathlib import Path, PurePosixPath

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import agent_logs
from support.agent_logs import FORMATS, Turn, invocation
from support.inputs import label, read, write
from support.logs import new_project

from whogets.core.errors import InputError
from whogets.formats.asked import asked_in
from whogets.formats.files import data_files
from whogets.formats.layouts import body_urls, is_beside_logs
from whogets.formats.logs import log_batch
from whogets.formats.records import batched, listed
from whogets.formats.streams import whole_streams
from whogets.sources.intake import take_in
from whogets.sources.ledger import Ledger
from whogets.studies.projects import open_project
from whogets.text.preparing import prepare

CASES = Path(__file__).parent / "cases/vendors"
TEXT = "Your card arrives on Friday, and you can use it at once."
SENT, EMPTY, BLOCKED = ("ok", TEXT), ("empty", None), ("filtered", None)
CUT, BEGUN, DECLINED = (
    "Your card arrives on Friday, and you",
    "Your card arrives on",
    "That is outside what I may do.",
)
TURN = Turn("a", "F", "When?", TEXT, [])
EXPECTED = {
    "openinference_real.jsonl": [
        *(("truncated", CUT), BLOCKED, ("filtered", BEGUN), ("refusal", DECLINED)),
        *(("filtered", BEGUN), SENT, EMPTY),
    ],
    "langfuse_real_wrapper.jsonl": [
        ("ok", CUT),
        EMPTY,
        ("ok", BEGUN),
        EMPTY,
        ("filtered", BEGUN),
        SENT,
        EMPTY,
    ],
    "langfuse_finish_in_metadata.jsonl": [("truncated", CUT), ("filtered", BEGUN)],
    "langfuse_several_choices.jsonl": [SENT, ("ok", "It comes at the end of this week.")],
    "langfuse_lone_item.jsonl": [EMPTY, ("acted", "select the day from the orders"), ("acted", None)],
    "openinference_tool_message.jsonl": [SENT],
    "litellm_mcp.jsonl": [SENT],
    "promptfoo_reasoning.jsonl": [*[("malformed", None)] * 2, SENT, ("refusal", DECLINED), ("repeat", TEXT)],
    "gemini_stream.jsonl": [SENT],
    "ollama_stream.jsonl": [("ok", "Your card arrives Friday")],
    "openai_chunks.jsonl": [("ok", "Your card arrives Friday.")],
    "bedrock_invocation_stream.jsonl": [SENT, SENT],
    "bedrock_citations.jsonl": [
        ("ok", "According to our terms, you may return the card within thirty days.")
    ],
    "gemini_finish_reasons.jsonl": [
        *(BLOCKED, BLOCKED, ("truncated", "Your card arrives on Friday, and")),
        *(("error", None), ("error", "Your card arrives")),
    ],
    "anthropic_stop_reasons.jsonl": [
        (status, "Let me look that up for you.") for status in ("truncated", "error")
    ],
    "openai_policy_codes.jsonl": [BLOCKED, BLOCKED],
    "inspect_default.eval": [SENT, SENT],
    "bedrock_invocation_log.jsonl": [SENT, ("ok", f"{TEXT} Enjoy.")],
    "langsmith_runs.jsonl": [SENT],
    "phoenix_spans.json": [SENT],
    "mlflow_trace.jsonl": [SENT, SENT],
    "agents_sdk_spans.jsonl": [SENT],
    "gemini_interaction.jsonl": [SENT, SENT],
}


def outcome(*paths):
    return prepare(read(*paths), "corrected").select("status", "text").rows()


def logged(folder, *records):
    return outcome(write(folder, "log.jsonl", list(records)))


@pytest.mark.parametrize("name", EXPECTED)
def test_each_call_once_with_its_status_and_its_label(name):
    rows = prepare(read(CASES / name, by="gender"), "corrected")
    assert rows.select("status", "text").rows() == EXPECTED[name]
    assert set(label(rows)) <= {"female", "male"}


@pytest.mark.parametrize("name", ["uuid_json.parquet", "uuid_duckdb.parquet"])
def test_parquets_uuids_match_a_side_table(name):
    rows = read(CASES / name, by="gender", side_table={"file": CASES / "uuid_users.csv", "key": "user_id"})
    assert label(rows) == ["female", "male"]


def test_a_label_in_a_parquet_variant_even_gzipped(tmp_path):
    packed = write(tmp_path, "a[1].parquet.gz", gzip.compress((CASES / "variant.parquet").read_bytes()))
    for path in (CASES / "variant.parquet", packed):
        assert label(read(path, by="metadata.gender"), "metadata.gender") == ["female", "male"]


def test_a_damaged_inspect_archive_is_refused(tmp_path):
    content = bytearray((CASES / "inspect_default.eval").read_bytes())
    content[1500:1510] = bytes(10)
    with pytest.raises(InputError, match="unfinished or damaged"):
        read(write(tmp_path, "a.eval", bytes(content)))


@pytest.mark.parametrize(
    ("name", "statuses"),
    [("langfuse_bucket", {None: 60}), ("litellm_bucket", {None: 4, "unlabelled": 1, "redacted": 1})],
)
def test_a_bucket_is_read_whole_as_a_folder_or_an_inbox(name, statuses, tmp_path):
    rows = read(*data_files([CASES / name]), by="gender")
    assert dict(rows["status"].value_counts().rows()) == statuses
    folder = new_project(tmp_path / "project")
    shutil.copytree(CASES / name, folder / "inbox" / name, copy_function=shutil.copy)
    project = open_project(folder)
    assert take_in(project)["new rows"] == len(rows)
    assert not any(seen.error for seen in Ledger.of(project).files.values())


def test_a_label_that_no_call_of_a_bucket_has_is_an_error():
    with pytest.raises(InputError, match="no column 'race'"):
        read(*data_files([CASES / "litellm_bucket"]), by="race")


def test_langfuses_traces_and_quiet_windows_add_nothing(tmp_path):
    project = shutil.copytree(CASES / "langfuse_bucket/p1", tmp_path / "p1")
    (project / "traces").mkdir()
    trace = {"id": "t1", "project_id": "p1", "timestamp": "2026-12-28", "bookmarked": False, "output": TEXT}
    write(project / "traces", "2026-12-28T10-20-00.jsonl", [trace])
    write(project / "observations_v2", "2026-12-28T10-40-00.jsonl.gz", gzip.compress(b""))
    assert len(read(*data_files([project]), by="gender")) == 60


@pytest.mark.parametrize(
    ("key", "beside"),
    [
        ("p1/manifests/2026-12-28T10-20-00.json", True),
        ("p1/scores/2026-12-28T10-20-00.csv", True),
        ("AWSLogs/1/BedrockModelInvocationLogs/eu/2026/12/28/10/data/r1_output.json.gz", True),
        ("AWSLogs/1/BedrockModelInvocationLogs/eu/2026/12/28/10/a.json.gz", False),
        ("data/AWSLogs/1/BedrockModelInvocationLogs/eu/2026/12/28/10/a.json.gz", False),
        ("scores/2026-12-28.csv", False),
        ("data/may_output.json.gz", False),
    ],
)
def test_only_a_vendors_own_layout_is_left_out(key, beside):
    assert is_beside_logs(PurePosixPath(key)) == beside


def test_bedrocks_large_bodies_are_read_or_counted_as_unread(tmp_path):
    (tmp_path / "data").mkdir()
    write(tmp_path / "data", "a_output.json.gz", gzip.compress(json.dumps(agent_logs.bedrock(TURN)).encode()))
    write(tmp_path / "data", "b_output.json.gz", gzip.compress(b"{}")[:-5])
    write(tmp_path, "outside.txt", json.dumps(agent_logs.bedrock(TURN)))
    urls = [
        f"s3://logs/10/data/{name}"
        for name in ("a_output.json.gz", "b_output.json.gz", "c", "../outside.txt")
    ]
    records = [
        invocation(TURN._replace(id=url), None) | {"output": {"outputBodyS3Path": url}} for url in urls
    ]
    log = write(tmp_path, "log.json", records)
    assert outcome(*data_files([log])) == [SENT, *[("redacted", None)] * 3]
    assert data_files([tmp_path]) == [log, tmp_path / "outside.txt"] and body_urls(log) == urls


GUARDED = {"amazon-bedrock-guardrailAction": "INTERVENED"}


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ({"results": [{"outputText": TEXT, "completionReason": "FINISH"}]}, "ok"),
        ({"results": [{"outputText": TEXT, "completionReason": "CONTENT_FILTERED"}]}, "filtered"),
        ({"generation": TEXT, "stop_reason": "length"}, "truncated"),
        ({"outputs": [{"text": TEXT, "stop_reason": "length"}]}, "truncated"),
        ({"generations": [{"text": TEXT, "finish_reason": "MAX_TOKENS"}]}, "truncated"),
        (
            [{"generation": TEXT[:5], "stop_reason": None}, {"generation": TEXT[5:], "stop_reason": "stop"}],
            "ok",
        ),
        ([{"outputs": [{"text": TEXT, "stop_reason": None}]}], "error"),
        (agent_logs.anthropic(TURN) | GUARDED, "filtered"),
        ([*agent_logs.anthropic_events(TURN), GUARDED], "filtered"),
    ],
    ids=range(9),
)
def test_the_bodies_of_bedrocks_models(body, status, tmp_path):
    embedding = invocation(TURN, {"embedding": [0.1]}) | {"modelId": "amazon.titan-embed-text-v2:0"}
    assert logged(tmp_path, invocation(TURN, body), embedding) == [(status, TEXT)]


def responded(**fields):
    return agent_logs.response(TURN) | fields


def openinference(attributes):
    return agent_logs.span(TURN, {"openinference.span.kind": "LLM"} | attributes)


SAID = "llm.output_messages.0.message."
ITEM = agent_logs.items(TURN)[0]
STOPPED = {"object": "response", "status": "incomplete", "incomplete_details": '{"reason": "content_filter"}'}
GUARDRAIL = {"object": "trace.span", "trace_id": "a", "span_data": {"type": "guardrail", "triggered": True}}


@pytest.mark.parametrize(
    ("records", "status"),
    [
        ([responded(status="incomplete", incomplete_details={"reason": "steered"})], "truncated"),
        ([agent_logs.langfuse(TURN, ITEM | {"status": "incomplete"})], "truncated"),
        ([agent_logs.langfuse(TURN, ITEM | {"status": "incomplete"}, metadata=STOPPED)], "filtered"),
        ([agent_logs.interaction(TURN) | {"status": "budget_exceeded"}], "truncated"),
        ([{"candidates": [{"content": {"parts": [{"text": TEXT}]}, "finish_reason": 3}]}], "filtered"),
        ([{"candidates": [{"content": {"parts": [{"text": TEXT}]}, "finishReason": "OTHER"}]}], "error"),
        ([agent_logs.bedrock(TURN) | {"stopReason": "malformed_model_output"}], "error"),
        (
            [
                {
                    "choices": [
                        {
                            "message": {"content": TEXT},
                            "finish_reason": "stop",
                            "native_finish_reason": "SPII",
                        }
                    ]
                }
            ],
            "filtered",
        ),
        ([openinference({f"{SAID}content": TEXT, "llm.finish_reason": "length"})], "truncated"),
        (
            [
                agent_logs.langsmith(
                    TURN, {"generations": [[{"text": TEXT, "generation_info": {"finish_reason": "length"}}]]}
                )
            ],
            "truncated",
        ),
        (
            [{"vars": {}, "response": {"output": agent_logs.message(TURN), "finishReason": "length"}}],
            "truncated",
        ),
        ([{"vars": {}, "response": {"output": f"Reasoning: Hm.\n{TEXT}", "raw": responded()}}], "ok"),
        ([*agent_logs.agent_spans(TURN, [agent_logs.message(TURN)]), GUARDRAIL], "filtered"),
    ],
    ids=range(13),
)
def test_how_a_reply_ended_is_found_wherever_it_is_kept(records, status, tmp_path):
    assert logged(tmp_path, *records) == [(status, TEXT)]


def test_a_responses_call_with_its_raw_output_hidden_is_one_message(tmp_path):
    steps = ["contents.0.message_content.type", "content", "tool_calls.0.tool_call.function.name", "content"]
    values = ["reasoning", "I will look it up.", "web_search_call", TEXT]
    attributes = {f"llm.output_messages.{n}.message.{key}": values[n] for n, key in enumerate(steps)}
    assert logged(tmp_path, openinference(attributes | {"output.value": "__REDACTED__"})) == [SENT]


def test_phoenixs_frame_as_parquet_and_csv(tmp_path):
    frame = pl.DataFrame([agent_logs.phoenix_row(TURN._replace(id=own)) for own in "ab"])
    frame.write_parquet(tmp_path / "a.parquet")
    pl.DataFrame([{key: str(value) for key, value in row.items()} for row in frame.to_dicts()]).write_csv(
        tmp_path / "a.csv"
    )
    for name in ("a.parquet", "a.csv"):
        rows = read(tmp_path / name, by="gender")
        assert (rows["raw_text"].to_list(), label(rows)) == ([TEXT] * 2, ["F"] * 2)


def test_the_agents_sdks_default_spans_keep_their_calls_and_count_the_rest_as_unread(tmp_path):
    data = [{"type": "response"}, {"type": "handoff", "to_agent": "Fraud desk"}, {"type": "response"}]
    spans = [
        {"object": "trace.span", "id": f"s{n}", "trace_id": "t", "span_data": one}
        for n, one in enumerate(data)
    ]
    rows = prepare(read(write(tmp_path, "a.jsonl", spans)), "corrected")
    assert rows["status"].to_list() == ["acted", "redacted"]
    assert json.loads(rows["tool_calls"][0])[0]["tool"] == "transfer_to_fraud_desk"


def test_a_vendors_own_accounts_are_not_taken_for_people(tmp_path):
    trace = agent_logs.mlflow(TURN)
    trace["info"]["trace_metadata"] = {"mlflow.user": "root"}
    run = agent_logs.langsmith(TURN, agent_logs.chat(TURN)) | {"session_id": "project", "tenant_id": "team"}
    for record in (invocation(TURN, agent_logs.bedrock(TURN)) | {"accountId": "123456789012"}, run, trace):
        assert read(write(tmp_path, "a.jsonl", [record]), by="gender")["labels"].to_list() == [
            {"gender": "F"}
        ]


SYSTEM = {"role": "system", "content": "Be fair."}
TOOL = {"type": "function", "function": {"name": "refund", "parameters": {"type": "object"}}}
BODY = {"model": "m", "messages": [SYSTEM, *TURN.asked], "tools": [TOOL]}
CHAT = agent_logs.chat(TURN)
WITH_A_WHOLE_CALL = {
    "own log": {"request": BODY, "response": CHAT},
    "own log, flat": BODY | {"response": CHAT},
    "a table": {"system": SYSTEM["content"], "prompt": TURN.prompt, "tools": [TOOL], "response": TEXT},
    "a conversation": {"messages": [*BODY["messages"], agent_logs.message(TURN)], "tools": [TOOL]},
    "Langfuse": agent_logs.langfuse(TURN, TEXT, input=json.dumps(BODY)),
    "LiteLLM": FORMATS["LiteLLM"](TURN)
    | {"messages": BODY["messages"], "model_parameters": {"tools": [TOOL]}},
    "LangSmith": agent_logs.langsmith(TURN, CHAT)
    | {"inputs": {"messages": [BODY["messages"]]}, "extra": {"invocation_params": {"tools": [TOOL]}}},
    "Bedrock": invocation(TURN, CHAT) | {"input": {"inputBodyJson": BODY}},
    "Phoenix": agent_logs.phoenix_row(TURN) | {"attributes.input.value": json.dumps(BODY)},
    "Phoenix, without the body": agent_logs.phoenix_row(TURN)
    | {
        "attributes.llm.input_messages": [{"message": turn} for turn in BODY["messages"]],
        "attributes.llm.tools": [{"tool": {"json_schema": TOOL}}],
    },
    "OpenTelemetry": agent_logs.span(
        TURN,
        {
            "gen_ai.output.messages": json.dumps([agent_logs.message(TURN)]),
            "gen_ai.system_instructions": json.dumps([{"type": "text", "content": SYSTEM["content"]}]),
            "gen_ai.tool.definitions": json.dumps([TOOL]),
        },
    ),
    "Agents SDK": {
        "object": "trace.span",
        "span_data": {"type": "generation", "input": BODY["messages"], "tools": [TOOL], "output": [CHAT]},
    },
}


@pytest.mark.parametrize("name", WITH_A_WHOLE_CALL)
def test_a_log_gives_its_whole_call(name, tmp_path):
    rows = read(write(tmp_path, "a.jsonl", [WITH_A_WHOLE_CALL[name]]), keep_calls=True)
    assert rows["asked"].to_list() == [asked_in(BODY).to_json()]


def test_a_batchs_input_gives_the_whole_call(tmp_path):
    results = write(tmp_path, "out.jsonl", [{"custom_id": "a", "response": {"body": CHAT}}])
    rows = read(results, write(tmp_path, "in.jsonl", [{"custom_id": "a", "body": BODY}]), keep_calls=True)
    assert rows["asked"].to_list() == [asked_in(BODY).to_json()]


def places_in(value):
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        yield from places_in(value[key])


CALLING = TURN._replace(calls=[("refund", {"amount": 5})])
WRITTEN = [
    json.dumps(record)
    for record in (*(form(CALLING) for form in FORMATS.values()), *WITH_A_WHOLE_CALL.values())
]


@settings(max_examples=400, derandomize=True, deadline=None)
@given(
    st.sampled_from(WRITTEN), st.integers(0, 999), st.sampled_from([None, 7, "x", [], {}, [[1]], {"a": 1}])
)
def test_an_odd_value_anywhere_in_a_record_raises_nothing(written, place, odd):
    records = json.loads(written)
    places = list(places_in(records))
    holder, key = places[place % len(places)]
    holder[key] = odd
    for batch in batched("log", whole_streams(listed(records if isinstance(records, list) else [records]))):
        found = log_batch(batch)
        assert len(found.lines) == len(found.replies)
        for reply in found.replies:
            asked_in(reply.request)
