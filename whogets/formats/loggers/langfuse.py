"""Langfuse's observations, from its bucket, its API or its web page."""

from dataclasses import replace

from whogets.formats.batches import Batch, FrameBatch
from whogets.formats.loggers.logger import LogFormat, in_utc, of_call, output_replies, withheld
from whogets.formats.parts import is_call_key
from whogets.formats.replies import Record, Reply, failed, first_of, reason_in, with_fields, with_reason
from whogets.formats.values import decoded, keyword, members, unquoted

_NAMES = {
    keyword(name): name
    for name in (
        *("id", "type", "traceId", "startTime", "level", "statusMessage", "model", "providedModelName"),
        *("input", "output", "metadata", "tags", "traceTags"),
    )
}
_OBSERVATION_KEYS = frozenset({"trace_id", "traceId", "provided_model_name", "providedModelName"})
_TRACE_KEYS = frozenset({"project_id", "timestamp", "bookmarked"})  # a bucket's traces repeat their output
_SPAN_REASONS = (
    *("llm.finish_reason", "gen_ai.response.finish_reasons"),
    *("ai.response.finishReason", "gen_ai.completion.0.finish_reason"),
)
READ_METADATA = ("attributes", "error", "incomplete_details", "tools")  # objects, which must come whole


def respelled(batch: Batch) -> Batch:
    """Its table may have been through a spreadsheet, and have its headers in another case."""
    if not isinstance(batch, FrameBatch):
        return batch
    own = {name: _NAMES[keyword(name)] for name in batch.names if keyword(name) in _NAMES}
    lost = {"type", "startTime", "traceId"} <= set(own.values()) and "type" not in own
    return (
        replace(batch, frame=batch.frame.rename(own))
        if lost and len(set(own.values())) == len(own)
        else batch
    )


def _matches(record: Record) -> bool:
    if "type" not in record or not ("start_time" in record or "startTime" in record):
        return record.keys() >= _TRACE_KEYS
    kind = str(record["type"])
    if _OBSERVATION_KEYS.isdisjoint(record):
        return kind == "GENERATION"
    return kind.isupper() or keyword(kind) in ("generation", "span", "event")


def _read(record: Record) -> list[Reply]:
    if keyword(record.get("type", "")) != "generation":
        return []
    output, metadata = record.get("output"), members(unquoted(record.get("metadata")))
    # Of a streamed call, its OpenAI wrapper keeps here how it ended. Of other calls it keeps nothing.
    is_response = unquoted(metadata.get("object")) == "response"
    reason = _reason(metadata, is_response)
    if record.get("level") == "ERROR":
        replies = [failed(first_of(record, "status_message", "statusMessage"))]
    elif is_response and members(metadata.get("error")):
        replies = [failed(metadata["error"])]
    elif output is None or output == "":
        told = decoded(record.get("tool_call_names")) or reason
        replies = [Reply() if told else withheld("the export has no output for this generation")]
    else:
        replies = output_replies(unquoted(output))
    if len(replies) > 1:  # these columns hold the calls of all choices together
        record = {key: value for key, value in record.items() if not is_call_key(key)}
    with_reason(replies, reason)
    start = in_utc(unquoted(first_of(record, "start_time", "startTime")))
    of_call(replies, record.get("id"), start, unquoted(record.get("input")), tools=metadata.get("tools"))
    tags = first_of(record, "tags", "traceTags", "trace_tags")
    model = first_of(record, "provided_model_name", "providedModelName", "model")
    return with_fields(
        replies, record | {"tags": tags}, tags, record.get("traceMetadata"), metadata, model=model
    )


def _reason(metadata: Record, is_response: bool) -> str | None:
    if is_response:
        state = unquoted(metadata.get("status"))
        return reason_in(metadata | {"status": state}) or {"in_progress": "unfinished"}.get(state, state)
    # Those of a span that came through OpenTelemetry, in one object or each under a key of its own.
    attributes = members(metadata.get("attributes"))
    given = (attributes.get(name) or metadata.get(f"attributes.{name}") for name in _SPAN_REASONS)
    own = first_of(metadata, "finish_reason", "finishReason", "stop_reason", "stopReason")
    return decoded(unquoted(own or next(filter(None, given), None)))


FORMAT = LogFormat(
    "a Langfuse export",
    ("type", "bookmarked"),
    _matches,
    _read,
    "Export observations of type GENERATION, with input and output switched on.",
)
