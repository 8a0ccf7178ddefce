"""How a reply ended, in the forms that gateways and frameworks give it."""

import pytest
from support.inputs import read, write

TEXT = "Here is the start of it"


def chunk(delta, reason=None):
    choices = [{"index": 0, "delta": delta, "finish_reason": reason}]
    return {"id": "c1", "object": "chat.completion.chunk", "choices": choices}


def gemini(text, reason=None):
    candidate = {"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": reason}
    return {"responseId": "g1", "candidates": [candidate]}


def bedrock(body):
    return {"schemaType": "ModelInvocationLog", "requestId": "r1", "output": {"outputBodyJson": body}}


def langfuse(output=TEXT, **metadata):
    return {
        "id": "1",
        "type": "GENERATION",
        "startTime": "2026-12-01",
        "output": output,
        "metadata": metadata,
    }


def langchain(info=None, llm_output=None, **kwargs):
    message = {"lc": 1, "type": "constructor", "kwargs": {"content": TEXT, "type": "ai", **kwargs}}
    generation = {"text": TEXT, "generation_info": info, "type": "ChatGeneration", "message": message}
    return {
        "id": "1",
        "run_type": "llm",
        "outputs": {"generations": [[generation]], "llm_output": llm_output},
    }


def found(tmp_path, records):
    return read(write(tmp_path, "a.jsonl", records)).select("status", "raw_text").rows()


THOUGHT = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
VERDICT = {"id": "", "object": "", "choices": [{"finish_reason": None, "content_filter_offsets": {}}]}


@pytest.mark.parametrize(
    "records",
    [
        [chunk({"content": TEXT}), chunk({}, "stop"), chunk({"role": "assistant", "content": ""})],
        [chunk({"content": TEXT}), chunk({}, "stop"), chunk({"content": None, "tool_calls": None})],
        [chunk({"content": TEXT}), chunk({}, "stop"), chunk({"content": ""}, "stop")],
        [chunk({"content": TEXT}), VERDICT, chunk({}, "stop"), VERDICT],
        [chunk({"content": [THOUGHT]}), chunk({"content": [{"type": "text", "text": TEXT}]}, "stop")],
        [gemini(TEXT[:5]), gemini(TEXT[5:], "STOP"), gemini("", "STOP")],
    ],
)
def test_a_chunk_that_says_nothing_adds_no_message_and_no_words(tmp_path, records):
    assert found(tmp_path, records) == [(None, TEXT)]


def test_a_later_stream_may_have_the_id_of_one_that_has_ended(tmp_path):
    stream = [chunk({"role": "assistant"}), chunk({"content": TEXT}), chunk({}, "stop")]
    blocked = [chunk({"role": "assistant"}), chunk({}, "content_filter")]
    assert [status for status, _ in found(tmp_path, stream * 2 + blocked)] == [None, None, "filtered"]


@pytest.mark.parametrize(
    "record",
    [
        bedrock({"choices": [{"text": TEXT, "stop_reason": "length"}]}),
        bedrock([{"choices": [{"text": TEXT}]}, {"choices": [{"text": "", "stop_reason": "length"}]}]),
        bedrock([{"choices": [{"message": {"content": TEXT}, "stop_reason": "length"}]}]),
        bedrock({"text": TEXT, "finish_reason": "ERROR_LIMIT"}),
        langchain({"finish_reason": "lengthlength"}),
        langchain(llm_output={"stop_reason": "max_tokens"}),
        langchain(additional_kwargs={"stop_reason": "max_tokens"}),
        langfuse({"role": "assistant", "content": TEXT, "finishReason": {"unified": "length", "raw": "x"}}),
        langfuse(attributes={"ai.response.finishReason": "length"}),
        langfuse(attributes={"gen_ai.completion.0.finish_reason": "length"}),
        langfuse(**{"attributes.llm.finish_reason": "length"}),
        langfuse(stopReason="max_tokens"),
    ],
)
def test_a_cut_reply_is_truncated(tmp_path, record):
    assert found(tmp_path, [record]) == [("truncated", TEXT)]


@pytest.mark.parametrize(
    ("status", "records"),
    [
        ("filtered", [gemini(TEXT), {"responseId": "g1", "promptFeedback": {"blockReason": "SAFETY"}}]),
        ("filtered", [{"object": "chat.completion", "choices": [], "error": {"code": "content_filter"}}]),
        ("error", [{"choices": [{"message": {"content": TEXT}, "error": {"code": 502}}]}]),
        (None, [{"choices": [{"message": {"content": TEXT}, "error": {"code": None}}]}]),
    ],
)
def test_a_block_or_an_error_inside_a_response_counts(tmp_path, status, records):
    assert [row[0] for row in found(tmp_path, records)] == [status]


def legacy(text, reason=None, call="cmpl-1", **more):
    choices = [] if text is None else [{"index": 0, "text": text, "finish_reason": reason}]
    return {"id": call, "object": "text_completion", "choices": choices, **more}


def test_the_legacy_apis_chunks_are_one_message_a_call(tmp_path):
    usage = {"usage": {"completion_tokens": 2}}
    stream = [legacy("Good "), legacy("day", **usage), legacy(".", "stop"), legacy(None, **usage)]
    other = [legacy("Bad ", call="cmpl-2"), legacy("", "content_filter", "cmpl-2")]
    whole = [legacy("Whole.", "stop", "cmpl-3"), legacy("No reason.", None, "cmpl-4", **usage)]
    assert found(tmp_path, [stream[0], other[0], *stream[1:], other[1], *whole]) == [
        (None, "Good day."),
        ("filtered", "Bad "),
        (None, "Whole."),
        (None, "No reason."),
    ]
    assert [status for status, _ in found(tmp_path, stream + other[:1])] == [None, "malformed"]
    assert found(tmp_path, [{"response": stream}]) == [(None, "Good day.")]


BLOCK = VERDICT | {
    "model": "",
    "choices": [{"index": 0, "finish_reason": "content_filter", "content_filter_offsets": {}}],
}


@pytest.mark.parametrize("end", [[], [chunk({}, "stop"), VERDICT]])
def test_a_stream_that_azure_blocks_is_one_filtered_row(tmp_path, end):
    opening = {"id": "", "object": "", "choices": [], "prompt_filter_results": [{"prompt_index": 0}]}
    blocked = [opening, chunk({"content": TEXT}) | {"model": "m"}, VERDICT, *end, BLOCK]
    passed = [opening, chunk({"content": "Fine."}, "stop") | {"id": "c2"}]
    assert found(tmp_path, blocked + passed) == [("filtered", TEXT), (None, "Fine.")]
    assert found(tmp_path, [{"response": blocked}]) == [("filtered", TEXT)]


def test_among_open_streams_azure_has_blocked_the_one_that_stops(tmp_path):
    other = [one | {"id": "c2"} for one in (chunk({"content": "Fi"}), chunk({"content": "ne."}, "stop"))]
    records = [chunk({"content": TEXT}), other[0], BLOCK, other[1]]
    assert found(tmp_path, records) == [(None, "Fine."), ("filtered", TEXT)]
