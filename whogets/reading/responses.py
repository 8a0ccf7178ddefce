"""What OpenAI's and Anthropic's APIs return. Every log format wraps one of these shapes."""

from dataclasses import dataclass, field
from typing import Any

from whogets.reading.values import as_text, decoded, members

_TEXT_PARTS = ("text", "output_text", "input_text", None)
_STATUS_BY_REASON = {
    **dict.fromkeys(
        ["length", "max_tokens", "max_output_tokens", "model_context_window_exceeded"], "truncated"
    ),
    **dict.fromkeys(["content_filter", "content_filtered", "safety"], "filtered"),
    "refusal": "refusal",
    "error": "error",
}
_FILTER_CODES = ("content_filter", "content_policy_violation", "invalid_prompt", "contentpolicyviolation")


@dataclass(slots=True)
class Reply:
    """One message in a log."""

    text: str | None = None
    id: str | None = None
    finish_reason: str | None = None
    status: str | None = None
    detail: str | None = None
    prompt: str | None = None
    time: Any = None
    fields: dict[str, Any] = field(default_factory=dict)  # where labels are looked up


def finished(text: str | None, reason: Any, refusal: str | None = None) -> Reply:
    """Any reason that we do not know leaves the status open."""
    reason = as_text(reason)
    if refusal:
        return Reply(text or refusal, None, reason, "refusal", "the provider marked it as a refusal")
    status = _STATUS_BY_REASON.get((reason or "").lower())
    return Reply(text, None, reason, status, f"finish reason: {reason}" if status else None)


def failed(error: Any) -> Reply:
    while isinstance(error, dict) and isinstance(error.get("error"), dict):
        error = error["error"]
    if isinstance(error, dict):
        keys = ("code", "type", "error_class", "message", "error_message")
        error = ": ".join(str(error[key]) for key in keys if error.get(key))
    detail = str(error or "the call failed")[:300]
    filtered = any(code in detail.lower() for code in _FILTER_CODES)
    return Reply(status="filtered" if filtered else "error", detail=detail)


def text_of(content: Any) -> str | None:
    """The text parts of a message's content, without reasoning, tool calls or images."""
    if not isinstance(content, list):
        return as_text(content)
    texts = [
        part if isinstance(part, str) else part.get("text") or part.get("content")
        for part in content
        if isinstance(part, str) or (isinstance(part, dict) and part.get("type") in _TEXT_PARTS)
    ]
    return "".join(text for text in texts if isinstance(text, str)) or None


def prompt_of(request: Any) -> str | None:
    """The last user turn of a request, a conversation or a plain string."""
    turns = decoded(request)
    if isinstance(turns, dict):
        inner = turns.get("messages") or turns.get("input") or turns.get("prompt")
        turns = inner or [turns]
    if not isinstance(turns, list):
        return as_text(turns)
    for turn in reversed(turns):
        if isinstance(turn, dict) and turn.get("role") in ("user", "human"):
            text = text_of(turn.get("content") or turn.get("parts"))
            if text:
                return text
    return request if isinstance(request, str) else None


def is_response(value: Any) -> bool:
    return isinstance(value, dict) and _reader_of(value) is not None


def replies_of(response: dict[str, Any]) -> list[Reply]:
    replies = _reader_of(response)(response)
    fields = {**members(response.get("metadata")), **response}
    for reply in replies:
        reply.fields = fields
    return replies


def replies_in(output: Any) -> list[Reply] | None:
    """The messages in a logged output: a response, a chat message or a conversation. None if it is none."""
    if is_response(output):
        return replies_of(output)
    turns = output if isinstance(output, list) else [output]
    if not turns or not all(isinstance(turn, dict) for turn in turns):
        return None
    answers = [turn for turn in turns if turn.get("role") in ("assistant", "ai", "model")]
    if answers:
        answer = answers[-1]
        content = answer.get("content") or answer.get("parts")
        return [finished(text_of(content), answer.get("finish_reason"), _refusal_in(answer))]
    kinds = {str(turn.get("type")) for turn in turns}
    if kinds <= {"text", "output_text", "thinking", "reasoning", "tool_use", "function_call"}:
        return [Reply(text_of(turns))]
    return None


def _reader_of(response: dict[str, Any]) -> Any:
    kind = response.get("object")
    if kind == "chat.completion" or (kind in (None, "text_completion") and _has_choices(response)):
        return _chat
    if kind == "response":
        return _response
    if response.get("type") == "message" and "stop_reason" in response and "content" in response:
        return _anthropic
    return None


def _has_choices(response: dict[str, Any]) -> bool:
    choices = response.get("choices")
    first = choices[0] if isinstance(choices, list) and choices else None
    return isinstance(first, dict) and ("message" in first or "finish_reason" in first)


def _refusal_in(message: dict[str, Any]) -> str | None:
    content = message.get("content")
    parts = [message, *(content if isinstance(content, list) else ())]
    return next(
        (str(part["refusal"]) for part in parts if isinstance(part, dict) and part.get("refusal")), None
    )


def _chat(completion: dict[str, Any]) -> list[Reply]:
    call = as_text(completion.get("id")) or ""
    # Ollama numbers its completions at random from 0 to 999, which would make false repeats.
    call = (
        ""
        if len(call) <= len("chatcmpl-999") and call.startswith("chatcmpl-") and call[9:].isdigit()
        else call
    )
    replies = []
    for place, choice in enumerate(completion["choices"]):
        message = choice.get("message") or {"content": choice.get("text")}
        replies.append(
            finished(text_of(message.get("content")), choice.get("finish_reason"), _refusal_in(message))
        )
        index = choice.get("index") or place
        replies[-1].id = (f"{call}:{index}" if index else call) if call else None
    replies = replies or [Reply(id=call or None, status="empty", detail="the response has no choices")]
    for reply in replies:
        reply.time = completion.get("created")
    return replies


def _response(response: dict[str, Any]) -> list[Reply]:
    messages = [item for item in response.get("output") or () if item.get("type") == "message"]
    text = "\n\n".join(filter(None, (text_of(message.get("content")) for message in messages)))
    state = response.get("status")
    if response.get("error") or state in ("failed", "cancelled", "queued", "in_progress"):
        reply = failed(response.get("error") or f"the response is {state}")
        reply.finish_reason = state
    else:
        reason = (response.get("incomplete_details") or {}).get("reason") or state
        reply = finished(text or None, reason, next(filter(None, map(_refusal_in, messages)), None))
        if state == "incomplete" and not reply.status:
            reply.status, reply.detail = "truncated", f"finish reason: {reason}"
    # A response that is still running is logged again when done, under the same id.
    reply.id = None if state in ("queued", "in_progress") else as_text(response.get("id"))
    reply.time = response.get("created_at")
    reply.prompt = prompt_of(response.get("input"))
    return [reply]


def _anthropic(message: dict[str, Any]) -> list[Reply]:
    reply = finished(text_of(message["content"]), message["stop_reason"])
    reply.id = as_text(message.get("id"))
    return [reply]
