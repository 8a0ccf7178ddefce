"""Anthropic's Messages API."""

from whogets.formats.apis.api import Api, Chunk, Stream, fields_of
from whogets.formats.finishes import UNFINISHED
from whogets.formats.replies import Record, Reply, call_id, turn_reply
from whogets.formats.values import members

_ADDING = ("message_start", "content_block_start", "content_block_delta", "message_delta")
_EVENT_KEYS = ("index", "delta", "content_block", "message")


def _matches(response: Record) -> bool:
    return response.get("type") == "message" and "stop_reason" in response and "content" in response


def _read(message: Record) -> list[Reply]:
    reply = turn_reply(message)
    reply.id = call_id(message.get("id"))
    return [reply]


def _stop_reason(event: Record) -> str | None:
    return members(event.get("delta")).get("stop_reason")


def _chunk(event: Record) -> Chunk | None:
    kind = event.get("type")
    if kind in _ADDING:
        return Chunk({0: bool(_stop_reason(event))}, begins=kind == "message_start")
    is_idle = kind in ("content_block_stop", "message_stop") or (kind == "ping" and len(event) == 1)
    return Chunk({}) if is_idle else None


def _joined(events: list[Record]) -> Record:
    blocks: dict[int, Record] = {}
    pieces: dict[tuple[int, str], list[str]] = {}
    for event in events:
        index, delta = event.get("index", 0), members(event.get("delta"))
        if "content_block" in event:
            blocks[index] = dict(event["content_block"])
        for given, key in (("text", "text"), ("partial_json", "input")):
            if delta.get(given):
                pieces.setdefault((index, key), []).append(delta[given])
    for (index, key), own in pieces.items():
        blocks.setdefault(index, {"type": "text"})[key] = "".join(own)
    message = next((event["message"] for event in events if event.get("type") == "message_start"), None)
    reason = next(filter(None, map(_stop_reason, events)), None) if message else None
    whole = {"type": "message", "content": list(blocks.values()), "stop_reason": reason or UNFINISHED}
    return fields_of(events, _EVENT_KEYS) | (message or {}) | whole


API = Api(("type",), _matches, _read, Stream(("type",), _chunk, _joined))
