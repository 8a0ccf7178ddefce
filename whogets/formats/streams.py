"""Joins the chunks of a streamed chat completion."""

from typing import Any


def is_chunk(record: Any) -> bool:
    return type(record) is dict and record.get("object") == "chat.completion.chunk"


def choices_of(chunk: dict[str, Any]) -> list[dict[str, Any]]:
    choices = chunk.get("choices")
    return [choice for choice in choices if isinstance(choice, dict)] if isinstance(choices, list) else []


def joined_chunks(chunks: list[dict[str, Any]]) -> dict[str, Any]:
    """As one completion. The pieces of its tool calls stay pieces, which parts.py joins."""
    streams: dict[str, list[dict[str, Any]]] = {}
    for chunk in chunks:
        for choice in choices_of(chunk):
            streams.setdefault(str(choice.get("index")), []).append(choice)
    fields = {key: value for chunk in reversed(chunks) for key, value in chunk.items() if value}
    return fields | {"object": "chat.completion", "choices": list(map(_choice, streams.values()))}


def _choice(pieces: list[dict[str, Any]]) -> dict[str, Any]:
    deltas = [piece["delta"] for piece in pieces if isinstance(piece.get("delta"), dict)]
    message: dict[str, Any] = {
        key: "".join(str(delta.get(key) or "") for delta in deltas) for key in ("content", "refusal")
    }
    calls: list[Any] = []
    for delta in deltas:
        calls += delta["tool_calls"] if isinstance(delta.get("tool_calls"), list) else []
        calls += [{"index": 0, "function": delta["function_call"]}] if delta.get("function_call") else []
    reason = next(filter(None, (piece.get("finish_reason") for piece in pieces)), None)
    return {
        "index": pieces[0].get("index"),
        "message": message | {"tool_calls": calls},
        "finish_reason": reason,
    }
