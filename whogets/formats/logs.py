"""Log formats: recognises a record, and gives the messages in it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from whogets.formats.batches import Batch, FrameBatch, RecordBatch
from whogets.formats.evaluations import inspect_sample, is_inspect, is_promptfoo, promptfoo
from whogets.formats.parts import fields_in, merged
from whogets.formats.responses import (
    Record,
    Reply,
    call_id,
    failed,
    finished,
    is_response,
    prompt_of,
    replies_in,
    replies_of,
    with_fields,
)
from whogets.formats.traces import is_otlp, otlp_replies
from whogets.formats.values import as_text, decoded, keyword, members, unquoted
from whogets.formats.wrappers import unwrap

_RECORDS_SAMPLED = 100
# A record of any format has one of these.
_MARKS = frozenset(
    {"object", "choices", "type", "candidates", "promptFeedback", "prompt_feedback", "stopReason", "done"}
    | {"custom_id", "startTime", "resourceSpans", "resourceLogs", "vars", "testCase", "eval", "response"}
)
_LANGFUSE_NAMES = {
    keyword(name): name
    for name in (
        *("id", "type", "traceId", "startTime", "level", "statusMessage", "model", "providedModelName"),
        *("input", "output", "metadata", "tags", "traceTags"),
    )
}
_NO_ZONE = re.compile(r"[0-9]{4}-[0-9-]{5}[T ][0-9:.]+")


@dataclass(frozen=True)
class LogFormat:
    name: str
    matches: Callable[[Record], bool]
    read: Callable[[Record], list[Reply]]
    without_text: str = ""  # what to do when a whole file has no text


@dataclass
class LogBatch(RecordBatch):
    """One row a message. `records` hold the fields that labels can come from."""

    replies: tuple[Reply, ...] = ()

    def only(self, places: list[int]) -> "LogBatch":
        problems = {new: self.problems[old] for new, old in enumerate(places) if old in self.problems}
        lines, records = [self.lines[place] for place in places], [self.records[place] for place in places]
        return LogBatch(self.source, lines, problems, records, replies=tuple(self.replies[p] for p in places))


def log_format(batch: Batch) -> LogFormat | None:
    """The format of most of a file's first records, or None for an ordinary file."""
    batch = _respelled(batch)
    if _MARKS.isdisjoint(batch.names):
        return None
    formats = [_format_of(record) for record in batch.dicts(_RECORDS_SAMPLED) if record]
    known = [found for found in formats if found]
    if len(known) * 2 < len(formats) or all(found is _API_ERROR for found in known):
        return None
    return next(found for found in known if found is not _API_ERROR)


def _respelled(batch: Batch) -> Batch:
    """A Langfuse table may have been through a spreadsheet, and have its headers in another case."""
    own = {name: _LANGFUSE_NAMES[keyword(name)] for name in batch.names if keyword(name) in _LANGFUSE_NAMES}
    lost = {"type", "startTime", "traceId"} <= set(own.values()) and "type" not in own
    if not (isinstance(batch, FrameBatch) and lost and len(set(own.values())) == len(own)):
        return batch
    return replace(batch, frame=batch.frame.rename(own))


def log_batch(batch: Batch) -> LogBatch:
    batch = _respelled(batch)
    lines: list[int] = []
    replies: list[Reply] = []
    problems = {}
    for position, (line, record) in enumerate(zip(batch.lines, batch.dicts(), strict=True)):
        problem = batch.problems.get(position)
        found = [Reply()] if problem else _read(record)
        if isinstance(found, str):
            problem = (found, as_text(record) or "")
            found = with_fields([Reply()], record, record.get("tags"), record.get("metadata"))
        if problem:
            problems[len(replies)] = problem
        replies += found
        lines += [line] * len(found)
    fields = [reply.fields for reply in replies]
    return LogBatch(batch.source, lines, problems, fields, replies=tuple(replies))


def _read(record: Record) -> list[Reply] | str:
    found = _format_of(record)
    if found is None:
        return "not a record of any known log format"
    try:
        return found.read(record)
    except (AttributeError, KeyError, TypeError, ValueError):
        return f"not laid out as {found.name} should be"


def _format_of(record: Record) -> LogFormat | None:
    for candidate in FORMATS:
        if candidate.matches(record):
            return candidate
    return None


def _bare(record: Record) -> list[Reply]:
    replies = replies_of(record)
    for reply in replies:
        reply.answers(None if reply.prompt else record.get("messages"))
    return replies


def _wrapped(record: Record) -> list[Reply]:
    request = members(record.get("request"))
    replies = replies_of(record["response"])
    for reply in replies:
        reply.answers(request or record.get("messages"))
    return with_fields(replies, record, request.get("metadata"), record.get("tags"), record.get("metadata"))


def _openai_batch(record: Record) -> list[Reply]:
    response = record.get("response") or {}
    body = decoded(response.get("body")) or {}
    if is_response(body) and not record.get("error"):
        replies = replies_of(body)
    elif record.get("error") or body.get("error") or response.get("status_code") != 200:
        status = response.get("status_code")
        replies = [failed(record.get("error") or body.get("error") or (status and f"HTTP {status}"))]
        replies[0].id = as_text(record.get("id"))
    else:
        raise TypeError("its body is no chat completion or response")
    return with_fields(replies, record, record["custom_id"])


def _anthropic_batch(record: Record) -> list[Reply]:
    result = record["result"]
    if result["type"] == "succeeded":
        replies = replies_of(result["message"])
    else:
        replies = [failed(result.get("error") or {"code": result["type"]})]
        replies[0].finish_reason = result["type"]
    return with_fields(replies, record, record["custom_id"])


def _is_langfuse(record: Record) -> bool:
    if "type" not in record or not ("start_time" in record or "startTime" in record):
        return False
    marks = record.keys() & {"trace_id", "traceId", "provided_model_name", "providedModelName"}
    kind = str(record["type"])
    return (
        (kind.isupper() or keyword(kind) in ("generation", "span", "event"))
        if marks
        else kind == "GENERATION"
    )


def _langfuse(record: Record) -> list[Reply]:
    if keyword(record["type"]) != "generation":
        return []
    output = record.get("output")
    if record.get("level") == "ERROR":
        replies = [failed(record.get("status_message") or record.get("statusMessage"))]
    elif output is None or output == "":
        withheld = Reply(status="redacted", detail="the export has no output for this generation")
        replies = [Reply() if decoded(record.get("tool_call_names")) else withheld]
    else:
        replies = _langfuse_output(unquoted(output))
    start = record.get("start_time") or record.get("startTime")
    start = unquoted(start)
    if isinstance(start, datetime):
        start = start if start.tzinfo else start.replace(tzinfo=UTC)
    elif isinstance(start, str) and _NO_ZONE.fullmatch(start):
        start += "Z"
    for place, reply in enumerate(replies):
        reply.id = call_id(record.get("id"), place)
        reply.time = start
        reply.answers(unquoted(record.get("input")))
    model = record.get("provided_model_name") or record.get("providedModelName") or record.get("model")
    tags = record.get("tags") or record.get("traceTags") or record.get("trace_tags")
    sources = (tags, record.get("traceMetadata"), unquoted(record.get("metadata")))
    return with_fields(replies, record | {"tags": tags}, *sources, model=model)


def _langfuse_output(output: Any) -> list[Reply]:
    """Whatever the framework gave: an envelope, an object with a text field, or the answer itself."""
    value = decoded(output)
    if replies := replies_in(value):
        return replies
    keys = ("content", "text", "completion", "output", "response", "answer", "message")
    texts = [value.get(key) for key in keys] if isinstance(value, dict) else []
    text = next((text for text in texts if isinstance(text, str)), None)
    if text is None:
        return [unwrap(as_text(output))]
    reply = unwrap(text)
    reply.parts = merged(reply.parts, fields_in(value))
    return [reply]


def _is_litellm(record: Record) -> bool:
    marked = "startTime" in record and ("call_type" in record or "cache_hit" in record)
    return marked and ("response" in record or "error_str" in record)


def _litellm(record: Record) -> list[Reply]:
    if re.search("embedding|image|rerank|moderation|speech|transcription", record.get("call_type") or ""):
        return []
    response = decoded(record.get("response"))
    if record.get("status") == "failure":
        replies = [failed(record.get("error_str") or record.get("error_information"))]
    elif isinstance(response, dict) and (found := replies_in(response)):
        replies = found
    elif not response:
        replies = [Reply(status="redacted", detail="the log has no response for this call")]
    elif isinstance(response, str) or "text" in response:
        replies = [finished(response if isinstance(response, str) else as_text(response["text"]), None)]
    else:
        raise TypeError("its response has no choices")
    cached = str(record.get("cache_hit")).lower() == "true"
    prompt = prompt_of(record.get("messages"))
    for place, reply in enumerate(replies):
        if cached:
            reply.status, reply.detail = "repeat", "a cache hit"
        elif "redacted-by-litellm" in (reply.text or ""):
            reply.status, reply.detail = "redacted", "LiteLLM redacted the response"
        elif "litellm_truncated" in (reply.text or ""):
            # Its middle is gone and a notice stands there: not what the reader got.
            reply.status, reply.detail = "redacted", "LiteLLM shortened the response (litellm_truncated)"
        # A cache hit must not take the id of the call that it repeats.
        call = f"{record.get('id')}@{record['startTime']}" if cached else record.get("id")
        reply.id = call_id(call, place)
        reply.time, reply.request = record["startTime"], record.get("messages")
        reply.prompt = None if prompt == "redacted-by-litellm" else prompt
    metadata = members(record.get("metadata"))
    sources = (
        record.get("request_tags"),
        metadata.get("spend_logs_metadata"),
        metadata.get("requester_metadata"),
    )
    return with_fields(replies, record, *sources, model=record.get("model"))


def _is_openai_batch(record: Record) -> bool:
    response = record.get("response", "")
    envelope = isinstance(response, dict) and ("body" in response or "status_code" in response)
    return "custom_id" in record and (
        envelope
        or (not response and isinstance(record.get("error"), dict))
        or (response is None and str(record.get("id")).startswith("batch_req"))
    )


def _is_anthropic_batch(record: Record) -> bool:
    return "custom_id" in record and isinstance(record.get("result"), dict) and "type" in record["result"]


_API_ERROR = LogFormat(
    "an API error",
    lambda record: bool(record.get("error")),
    lambda record: with_fields([failed(record["error"])], record, record.get("tags"), record.get("metadata")),
)
FORMATS = (
    LogFormat("a model's response", is_response, _bare),
    LogFormat("OpenAI Batch output", _is_openai_batch, _openai_batch),
    LogFormat("an Anthropic batch result", _is_anthropic_batch, _anthropic_batch),
    LogFormat(
        "a Langfuse export",
        _is_langfuse,
        _langfuse,
        "Export observations of type GENERATION, with input and output switched on.",
    ),
    LogFormat(
        "a LiteLLM log", _is_litellm, _litellm, "Log completions with turn_off_message_logging: false."
    ),
    LogFormat(
        "an OpenTelemetry trace",
        is_otlp,
        otlp_replies,
        "Content is opt-in: set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only and "
        "OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental in the instrumented service.",
    ),
    LogFormat("a promptfoo result", is_promptfoo, promptfoo),
    LogFormat("an Inspect sample", is_inspect, inspect_sample),
    LogFormat("a logged response", lambda record: is_response(record.get("response")), _wrapped),
    _API_ERROR,
)
