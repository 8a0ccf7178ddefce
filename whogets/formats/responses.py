"""What model APIs return, and the envelopes that frameworks put around it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from whogets.formats.finishes import status_of_finish
from whogets.formats.parts import MEDIA_KEYS, fields_in, merged, parts_in
from whogets.formats.replies import (
    TEXT_PARTS,
    Record,
    Reply,
    call_id,
    failed,
    finished,
    first_of,
    inner_error,
    is_flagged,
    prompt_of,
    refusal_in,
    text_of,
    turn_reply,
    with_fields,
)
from whogets.formats.streams import is_chunk, joined_chunks
from whogets.formats.turns import ASSISTANT, speaker
from whogets.formats.values import as_text, members

__all__ = [
    "Record",
    "Reply",
    "call_id",
    "failed",
    "finished",
    "inner_error",
    "is_flagged",
    "prompt_of",
    "turn_reply",
    "with_fields",
]

_TOOL_PARTS = (
    *("tool_use", "function_call", "tool_call", "tool-call", "function", "server_tool_use"),
    *("custom", "custom_tool_call", "mcp_call", "mcp_approval_request"),
)
_TOOL_KEYS = frozenset(
    {"tool_calls", "toolCalls", "toolCallId", "toolUse", "functionCall", "function_call", "toolName"}
)
_OTHER_PARTS = ("thinking", "redacted_thinking", "reasoning", "refusal", *_TOOL_PARTS)
_PLAIN_MESSAGE = frozenset({"role", "content", "refusal", "annotations", "tool_calls"})
_FINISH_KEYS = ("finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason")


def _calls_a_tool(part: Any) -> bool:
    return isinstance(part, dict) and (
        part.get("type") in _TOOL_PARTS or any(part[key] for key in _TOOL_KEYS.intersection(part))
    )


def is_response(value: Any) -> bool:
    return isinstance(value, dict) and _reader_of(value) is not None


def replies_of(response: Record) -> list[Reply]:
    reader = _reader_of(response)
    replies = reader(response) if reader else []
    fields = {**members(response.get("metadata")), **response}
    if "model" not in fields and (model := first_of(response, "modelVersion", "model_version")):
        fields["model"] = model
    for reply in replies:
        reply.fields = fields
    return replies


def replies_in(output: Any) -> list[Reply] | None:
    """What is new in a call's output, in whatever envelope. None if it is no envelope that we know."""
    if is_response(output):
        return replies_of(output)
    replies = _unwrapped(output)
    if replies and len(replies) == 1:  # an agent's earlier steps, and calls that stand beside the turn
        replies[0].parts = merged(parts_in(output), replies[0].parts)
    return replies


def _unwrapped(output: Any) -> list[Reply] | None:
    if isinstance(output, dict):
        is_call = output.get("type") in _TOOL_PARTS and not speaker(output)
        return [turn_reply({"content": [output]})] if is_call else _in_envelope(output)
    if isinstance(output, list) and output and all(map(is_chunk, output)):
        return replies_of(joined_chunks(output))
    if not isinstance(output, list) or not output or not all(isinstance(item, dict) for item in output):
        return None
    if any(item.get("type") == "message" and "role" in item for item in output):
        return [Reply(_answer_text(output))]
    if answers := [turn for turn in output if speaker(turn) == ASSISTANT]:
        return [turn_reply(answers[-1])]
    if all(_is_part(item) for item in output):
        return [turn_reply({"content": output})]
    found = [replies_in(item) for item in output]
    return [reply for replies in found for reply in replies or ()] if all(found) else None


def _is_part(item: Record) -> bool:
    if item.get("type"):
        return item["type"] in (*TEXT_PARTS, *_OTHER_PARTS)
    return item.keys() <= {"text", "thought", "thoughtSignature", "reasoningContent"} or (
        _calls_a_tool(item) and "message" not in item
    )


def _in_envelope(output: Record) -> list[Reply] | None:
    if speaker(output) == ASSISTANT:
        return [turn_reply(output)]
    reason = first_of(output, *_FINISH_KEYS) or first_of(
        members(output.get("generation_info")), *_FINISH_KEYS
    )
    for key in (
        "message",
        "content",
        "output",
        "outputs",
        "kwargs",
        "data",
        "messages",
        "generations",
        "generated_text",
    ):
        inner = output.get(key)
        while isinstance(inner, list) and len(inner) == 1 and isinstance(inner[0], list):
            inner = inner[0]
        if isinstance(inner, dict) and (speaker(inner) == ASSISTANT or "parts" in inner):
            return [turn_reply(inner, reason)]
        if isinstance(inner, dict | list) and (replies := replies_in(inner)):
            keep = replies[0].status or replies[0].finish_reason or len(replies) > 1
            return replies if keep else [replace(finished(replies[0].text, reason), parts=replies[0].parts)]
    if isinstance(generated := first_of(output, "generated_text", "output_text"), str):
        return [finished(generated, reason)]
    if reason or "parts" in output or _calls_a_tool(output) or output.get("type") in ("text", "output_text"):
        text = first_of(output, "content", "parts", "text", "completion", "generation", "response", "output")
        if text or _calls_a_tool(output) or status_of_finish(as_text(reason)):
            return [turn_reply(output | {"content": text}, reason)]
    return None


def _reader_of(response: Record) -> Callable[[Record], list[Reply]] | None:
    kind = response.get("object")
    if kind == "chat.completion" or (kind in (None, "text_completion") and _has_choices(response)):
        return _chat
    if kind == "response":
        return _response
    if response.get("type") == "message" and "stop_reason" in response and "content" in response:
        return _anthropic
    if _has_candidates(response) or _block_reason(response):
        return _gemini
    if "stopReason" in response and isinstance(response.get("output"), dict):
        return _bedrock
    if "done" in response and "created_at" in response and response.keys() & {"message", "response"}:
        return _ollama if "model" in response else None
    return None


def _has_choices(response: Record) -> bool:
    choices = response.get("choices")
    first = choices[0] if isinstance(choices, list) and choices else None
    return isinstance(first, dict) and ("message" in first or "finish_reason" in first)


def _has_candidates(response: Record) -> bool:
    candidates = response.get("candidates")
    first = candidates[0] if isinstance(candidates, list) and candidates else None
    return isinstance(first, dict) and bool(
        isinstance(first.get("content"), dict) or first_of(first, *_FINISH_KEYS)
    )


def _block_reason(response: Record) -> Any:
    feedback = response.get("promptFeedback") or response.get("prompt_feedback")
    return first_of(feedback, "blockReason", "block_reason") if isinstance(feedback, dict) else None


def _chat(completion: Record) -> list[Reply]:
    replies = []
    for place, choice in enumerate(completion["choices"]):
        message = choice.get("message") or {"content": choice.get("text")}
        reply = turn_reply(message, choice.get("finish_reason") or choice.get("stop_reason"))
        if message.keys() - _PLAIN_MESSAGE:
            reply.parts = merged(reply.parts, fields_in(message, MEDIA_KEYS))
        reply.id = call_id(completion.get("id"), choice.get("index") or place)
        replies.append(reply)
    empty = Reply(id=call_id(completion.get("id")), status="empty", detail="the response has no choices")
    replies = replies or [empty]
    for reply in replies:
        reply.time = completion.get("created")
    return replies


def _answer_text(items: list[Record]) -> str | None:
    """Commentary is what the model says while it works."""
    answers = (item for item in items if item.get("type") == "message" and item.get("phase") != "commentary")
    texts = (text_of(item.get("content")) for item in answers if speaker(item) in (ASSISTANT, None))
    return "\n\n".join(filter(None, texts)) or None


def _response(response: Record) -> list[Reply]:
    items, state = response.get("output") or [], response.get("status")
    if response.get("error") or state in ("failed", "cancelled", "queued", "in_progress"):
        reply = failed(response.get("error") or {"code": state})
        reply.finish_reason = state
    else:
        reason = (response.get("incomplete_details") or {}).get("reason") or state
        reply = finished(_answer_text(items), reason, next(filter(None, map(refusal_in, items)), None))
        reply.parts = parts_in(items, is_content=True)
        if state == "incomplete" and not reply.status:
            reply.status, reply.detail = "truncated", f"finish reason: {reason}"
    # A response that is still running is logged again when done, under the same id.
    reply.id = None if state in ("queued", "in_progress") else call_id(response.get("id"))
    reply.time = response.get("created_at")
    reply.answers(response.get("input"))
    return [reply]


def _anthropic(message: Record) -> list[Reply]:
    reply = turn_reply(message)
    reply.id = call_id(message.get("id"))
    return [reply]


def _gemini(response: Record) -> list[Reply]:
    replies = [
        turn_reply(candidate.get("content") or {}, first_of(candidate, *_FINISH_KEYS))
        for candidate in response.get("candidates") or ()
    ] or [Reply(None, None, as_text(_block_reason(response)), "filtered", "the prompt was blocked")]
    for place, reply in enumerate(replies):
        reply.id = call_id(first_of(response, "responseId", "response_id"), place)
        reply.time = first_of(response, "createTime", "create_time")
    return replies


def _bedrock(response: Record) -> list[Reply]:
    return [turn_reply(response["output"].get("message") or {}, response["stopReason"])]


def _ollama(response: Record) -> list[Reply]:
    message = response.get("message") or {"content": response.get("response")}
    reply = turn_reply(message, response.get("done_reason"))
    reply.time = response["created_at"]
    return [reply]
