"""OpenAI's Responses API."""

from typing import Any

from whogets.formats.apis.api import Api, Chunk, Stream
from whogets.formats.parts import parts_in
from whogets.formats.replies import Record, Reply, call_id, failed, finished, reason_in, refusal_in, text_of
from whogets.formats.turns import ASSISTANT, speaker

_RUNNING = ("queued", "in_progress")


def items_reply(items: list[Record], reason: Any = None) -> Reply:
    """The one message in a call's output items. Commentary is what the model says while it works."""
    answers = [item for item in items if item.get("type") == "message" and item.get("phase") != "commentary"]
    texts = (text_of(item.get("content")) for item in answers if speaker(item) in (ASSISTANT, None))
    reason = reason or next(filter(None, map(reason_in, items)), None)
    refusal = next(filter(None, map(refusal_in, items)), None)
    reply = finished("\n\n".join(filter(None, texts)) or None, reason, refusal)
    reply.parts = parts_in(items, is_content=True)
    return reply


def _read(response: Record) -> list[Reply]:
    state = response.get("status")
    if response.get("error") or state in ("failed", "cancelled", *_RUNNING):
        reply = failed(response.get("error") or {"code": state})
        reply.finish_reason = state
    else:
        reply = items_reply(response.get("output") or [], reason_in(response) or state)
    # A response that is still running is logged again when done, under the same id.
    reply.id = None if state in _RUNNING else call_id(response.get("id"))
    reply.time = response.get("created_at")
    if response.get("input"):
        reply.answers(response)
    return [reply]


def _chunk(event: Record) -> Chunk | None:
    """The last event holds the whole response, so the deltas before it are not needed."""
    kind, response = event.get("type"), event.get("response")
    if not (isinstance(kind, str) and kind.startswith("response.")):
        return None
    if isinstance(response, dict):
        ended = kind not in ("response.created", "response.queued", "response.in_progress")
        return Chunk({0: ended}, response.get("id"))
    return Chunk({}) if event.keys() & {"sequence_number", "output_index", "item_id", "delta"} else None


def _joined(events: list[Record]) -> Record:
    last = next((event for event in events[::-1] if "response" in event), {"response": {"status": "failed"}})
    response = {"object": "response"} | {key: value for key, value in last["response"].items() if value}
    return {key: value for key, value in last.items() if key not in ("type", "response")} | response


API = Api(
    ("object",),
    lambda response: response.get("object") == "response",
    _read,
    Stream(("type",), _chunk, _joined),
)
