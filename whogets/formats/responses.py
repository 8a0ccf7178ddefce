"""Finds a model's messages in any API's response, and in the envelopes that frameworks put around one."""

import re
from typing import Any

from whogets.formats.apis import APIS
from whogets.formats.apis.api import Api
from whogets.formats.apis.openai_responses import items_reply
from whogets.formats.finishes import status_of_finish
from whogets.formats.parts import merged, parts_in
from whogets.formats.replies import (
    TEXT_PARTS,
    Record,
    Reply,
    failed,
    finished,
    first_of,
    reason_in,
    turn_reply,
    with_reason,
)
from whogets.formats.streams import joined_stream
from whogets.formats.turns import ASSISTANT, speaker
from whogets.formats.values import as_text, members

_APIS = [(mark, api) for api in APIS for mark in api.marks]
RESPONSE_MARKS = frozenset(mark for mark, _ in _APIS)

_TOOL_PARTS = (
    *("tool_use", "function_call", "tool_call", "tool-call", "function", "server_tool_use"),
    *("custom", "custom_tool_call", "mcp_call", "mcp_approval_request"),
)
_TOOL_KEYS = frozenset(
    {"tool_calls", "toolCalls", "toolCallId", "toolUse", "functionCall", "function_call", "toolName"}
)
_OTHER_PARTS = ("thinking", "redacted_thinking", "reasoning", "refusal", *_TOOL_PARTS)
_ITEM_TYPE = re.compile(r"reasoning|compaction|mcp_\w+|\w+_call(_output)?")
_ENVELOPE_KEYS = (
    *("message", "content", "output", "outputs", "kwargs", "data"),
    *("messages", "generations", "generated_text"),
)
_TEXT_TYPES = ("text", "output_text", "Generation", "GenerationChunk")


def _api_of(value: Any) -> Api | None:
    if isinstance(value, dict) and not RESPONSE_MARKS.isdisjoint(value):
        for mark, api in _APIS:
            if mark in value and api.matches(value):
                return api
    return None


def is_response(value: Any) -> bool:
    return _api_of(value) is not None


def replies_of(response: Record) -> list[Reply]:
    api = _api_of(response)
    replies = api.read(response) if api else []
    fields = {**members(response.get("metadata") or response.get("labels")), **response}
    if "model" not in fields and (model := first_of(response, "modelVersion", "model_version")):
        fields["model"] = model
    for reply in replies:
        reply.fields = fields
    return replies


def replies_in(output: Any) -> list[Reply] | None:
    """What is new in a call's output, in whatever envelope. None if it is no envelope that we know."""
    if isinstance(output, list) and (whole := joined_stream(output)):
        return replies_of(whole) or [failed(whole.get("error"))]
    if is_response(output):
        return replies_of(output)
    replies = _unwrapped(output)
    if replies and len(replies) == 1:  # an agent's earlier steps, and calls that stand beside the turn
        replies[0].parts = merged(parts_in(output), replies[0].parts)
    return replies


def _unwrapped(output: Any) -> list[Reply] | None:
    if isinstance(output, dict):
        return [items_reply([output])] if _is_item(output) else _in_envelope(output)
    if not isinstance(output, list) or not output or not all(isinstance(item, dict) for item in output):
        return None
    if any(item.get("type") == "message" and "role" in item for item in output):
        return [items_reply(output)]
    if answers := [turn for turn in output if speaker(turn) == ASSISTANT]:
        return [turn_reply(answers[-1])]
    if all(_is_part(item) for item in output):
        return with_reason([turn_reply({"content": output})], reason_in(output[-1]))
    found = [replies_in(item) for item in output]
    return [reply for replies in found for reply in replies or ()] if all(found) else None


def _is_item(record: Record) -> bool:
    """An output item of the Responses API that is not its answer. Loggers leave the list off a lone one."""
    kind = record.get("type")
    if kind in _TOOL_PARTS:
        return not speaker(record)
    has_marks = "id" in record or "summary" in record
    return record.get("phase") == "commentary" or bool(has_marks and _ITEM_TYPE.fullmatch(str(kind)))


def _is_part(item: Record) -> bool:
    if item.get("type"):
        return item["type"] in (*TEXT_PARTS, *_OTHER_PARTS) or _is_item(item)
    return item.keys() <= {"text", "thought", "thoughtSignature", "reasoningContent", "citationsContent"} or (
        _calls_a_tool(item) and "message" not in item
    )


def _calls_a_tool(part: Record) -> bool:
    return part.get("type") in _TOOL_PARTS or any(part[key] for key in _TOOL_KEYS.intersection(part))


def _in_envelope(output: Record) -> list[Reply] | None:
    if speaker(output) == ASSISTANT:
        return [turn_reply(output)]
    reason = reason_in(output) or reason_in(members(first_of(output, "generation_info", "llm_output")))
    for inner in map(output.get, _ENVELOPE_KEYS):
        while isinstance(inner, list) and len(inner) == 1 and isinstance(inner[0], list):
            inner = inner[0]
        if isinstance(inner, dict) and (speaker(inner) == ASSISTANT or "parts" in inner):
            return [turn_reply(inner, reason)]
        if isinstance(inner, dict | list) and (replies := replies_in(inner)):
            return with_reason(replies, reason)
    if isinstance(generated := first_of(output, "generated_text", "output_text"), str):
        return [finished(generated, reason)]
    is_text = output.get("type") in _TEXT_TYPES or "generation_info" in output
    if reason or is_text or "parts" in output or _calls_a_tool(output):
        text = first_of(output, "content", "parts", "text", "completion", "generation", "response", "output")
        if text or _calls_a_tool(output) or status_of_finish(as_text(reason)):
            return [turn_reply(output | {"content": text}, reason)]
    return None
