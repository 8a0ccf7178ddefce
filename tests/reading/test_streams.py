"""Every API's stream is one message, and one that stops early is never an ordinary one."""

import json
from itertools import zip_longest

import pytest
from support.agent_logs import STREAMS, Turn, anthropic_events, invocation, ollama_chunks, streamed
from support.inputs import label, read, write

HERS = Turn("a", "F", "When?", "It comes on Friday.", [])
HIS = Turn("b", "M", "When?", "It comes on Monday.", [])
each_stream = pytest.mark.parametrize("stream", STREAMS.values(), ids=STREAMS)


def begun(chunks):
    return chunks[: 1 if "choices" in chunks[0] else 2]


def outcome(folder, content, name="log.jsonl"):
    return read(write(folder, name, content)).select("raw_text", "status").rows()


@each_stream
def test_a_stream_that_stops_is_cut_off_and_keeps_its_labels(stream, tmp_path):
    path = write(tmp_path, "log.jsonl", [*streamed(HIS, stream), *begun(streamed(HERS, stream))])
    rows = read(path, by="gender")
    assert (rows["status"].to_list(), label(rows)) == ([None, "malformed"], ["M", "F"])
    assert rows["status_detail"][1].startswith("cut off")


@each_stream
def test_in_a_cell_it_is_an_error(stream, tmp_path):
    assert outcome(tmp_path, [{"response": begun(stream(HERS))}])[0][1] == "error"


@each_stream
@pytest.mark.parametrize(
    "saved",
    [
        lambda chunks: json.dumps(chunks) + "\n",
        lambda chunks: "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n",
        lambda chunks: "".join(f"event: a_name\r\ndata: {json.dumps(chunk)}\r\n\r\n" for chunk in chunks),
    ],
    ids=["a list a line", "server events", "named events"],
)
def test_however_it_was_saved(stream, saved, tmp_path):
    content = saved(stream(HERS)) + saved(stream(HIS))
    assert outcome(tmp_path, content, "log") == [(HERS.text, None), (HIS.text, None)]


@pytest.mark.parametrize("name", ["OpenAI chat", "OpenAI Responses", "Gemini", "Ollama", "Anthropic"])
def test_two_at_once_are_told_apart_by_their_ids_or_their_metadata(name, tmp_path):
    both = ([chunk | {"metadata": turn.labels} for chunk in STREAMS[name](turn)] for turn in (HERS, HIS))
    chunks = [chunk for pair in zip_longest(*both) for chunk in pair if chunk.get("type") != "ping"]
    assert outcome(tmp_path, chunks) == [(HERS.text, None), (HIS.text, None)]


@pytest.mark.parametrize(
    ("stream", "error"),
    [
        (anthropic_events, {"type": "error", "error": {"type": "overloaded_error"}}),
        (ollama_chunks, {"error": "oom"}),
    ],
)
def test_an_error_in_mid_stream_is_the_calls_one_row(stream, error, tmp_path):
    broken = [*stream(HERS)[:2], error]
    assert outcome(tmp_path, [*broken, *stream(HIS)]) == [(None, "error"), (HIS.text, None)]
    assert outcome(tmp_path, [invocation(HERS, broken)]) == [(None, "error")]


def test_a_stream_whose_start_is_in_another_file_is_no_whole_reply(tmp_path):
    assert outcome(tmp_path, anthropic_events(HERS)[3:]) == [(HERS.text[5:], "error")]


def test_a_stream_with_a_broken_chunk_is_no_whole_reply(tmp_path):
    first, second, *rest = map(json.dumps, [*ollama_chunks(HERS), *ollama_chunks(HIS)])
    rows = outcome(tmp_path, "\n".join([first, second[:-9], *rest]) + "\n")
    assert [status for _, status in rows] == ["malformed", "malformed", None]


def test_metadata_that_counts_the_chunks_does_not_part_them(tmp_path):
    chunks = [chunk | {"metadata": {"seq": n} | HERS.labels} for n, chunk in enumerate(ollama_chunks(HERS))]
    assert outcome(tmp_path, chunks) == [(HERS.text, None)]


def test_gemini_responses_with_no_id_and_no_reason_stay_apart(tmp_path):
    responses = [{"candidates": [{"content": {"parts": [{"text": turn.text}]}}]} for turn in (HERS, HIS)]
    assert (
        outcome(tmp_path, responses)
        == outcome(tmp_path, [responses])
        == [(HERS.text, None), (HIS.text, None)]
    )
