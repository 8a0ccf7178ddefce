"""Gemini's generateContent, as its REST API and its SDKs spell it."""

from typing import Any

from whogets.formats.apis.api import Api, Chunk, Stream, fields_of
from whogets.formats.finishes import UNFINISHED
from whogets.formats.replies import Record, Reply, call_id, first_of, turn_reply
from whogets.formats.values import as_text, members

_MARKS = ("candidates", "promptFeedback", "prompt_feedback")
_USAGE = ("usageMetadata", "usage_metadata")
# Protobuf may write a reason as its number. The later ones differ between Google's two APIs.
_NUMBERED = {0: None, 1: "STOP", 2: "MAX_TOKENS", 3: "SAFETY", 4: "RECITATION"}


def _candidates(response: Record) -> list[Record]:
    given = response.get("candidates")
    return given if isinstance(given, list) and all(isinstance(one, dict) for one in given) else []


def _reason(candidate: Record) -> Any:
    reason = first_of(candidate, "finishReason", "finish_reason")
    return _NUMBERED.get(reason, "OTHER") if isinstance(reason, int) else reason


def _block_reason(response: Record) -> Any:
    return first_of(members(first_of(response, *_MARKS[1:])), "blockReason", "block_reason")


def _matches(response: Record) -> bool:
    answered = any(isinstance(one.get("content"), dict) or _reason(one) for one in _candidates(response)[:1])
    return answered or bool(_block_reason(response))


def _read(response: Record) -> list[Reply]:
    replies = [turn_reply(one.get("content") or {}, _reason(one)) for one in _candidates(response)]
    blocked = as_text(_block_reason(response))
    replies = replies or [Reply(finish_reason=blocked, status="filtered", detail="the prompt was blocked")]
    for place, reply in enumerate(replies):
        reply.id = call_id(first_of(response, "responseId", "response_id"), place)
        reply.time = first_of(response, "createTime", "create_time")
    return replies


def _chunk(response: Record) -> Chunk | None:
    """A whole response is a stream of one chunk."""
    call = first_of(response, "responseId", "response_id")
    if not _matches(response):
        return (
            Chunk({}, call) if call and "modelVersion" in response and first_of(response, *_USAGE) else None
        )
    ended = {
        str(one.get("index") or place): bool(_reason(one)) for place, one in enumerate(_candidates(response))
    }
    is_blank = bool(ended) and all(map(_is_blank, _candidates(response)))
    return Chunk(ended or {"0": True}, call, is_blank=is_blank)


def _is_blank(candidate: Record) -> bool:
    parts = members(candidate.get("content")).get("parts")
    return parts in (None, [], [{"text": ""}]) and _reason(candidate) in (None, "STOP")


def _joined(chunks: list[Record]) -> Record:
    joined: dict[int, Record] = {}
    for chunk in chunks:
        for place, piece in enumerate(_candidates(chunk)):
            empty: Record = {
                "content": {"parts": []},
                "finishReason": "SAFETY" if _block_reason(chunks[-1]) else None,
            }
            candidate = joined.setdefault(piece.get("index") or place, empty)
            candidate["content"]["parts"] += members(piece.get("content")).get("parts") or []
            candidate["finishReason"] = _reason(piece) or candidate["finishReason"] or UNFINISHED
    return fields_of(chunks) | {"candidates": [joined[index] for index in sorted(joined)]}


API = Api(_MARKS, _matches, _read, Stream((*_MARKS, *_USAGE), _chunk, _joined))
