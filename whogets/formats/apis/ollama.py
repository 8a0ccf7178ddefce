"""Ollama's chat and generate APIs."""

from whogets.formats.apis.api import Api, Chunk, Stream, fields_of
from whogets.formats.finishes import UNFINISHED
from whogets.formats.replies import Record, Reply, turn_reply


def _matches(response: Record) -> bool:
    is_dated = "done" in response and "created_at" in response and "model" in response
    return is_dated and ("message" in response or "response" in response)


def _message(response: Record) -> Record:
    return response.get("message") or {"content": response.get("response")}


def _read(response: Record) -> list[Reply]:
    reason = UNFINISHED if response["done"] is False else response.get("done_reason")
    if reason in ("load", "unload"):
        return []
    reply = turn_reply(_message(response), reason)
    reply.time = response["created_at"]
    return [reply]


def _chunk(response: Record) -> Chunk | None:
    """A whole response is a stream of one chunk."""
    return Chunk({0: response["done"] is not False}) if _matches(response) else None


def _joined(chunks: list[Record]) -> Record:
    pieces = list(map(_message, chunks))
    message = {
        "content": "".join(piece.get("content") or "" for piece in pieces),
        "tool_calls": [call for piece in pieces for call in piece.get("tool_calls") or ()],
    }
    return fields_of(chunks, ("response", "thinking")) | {"message": message, "done": chunks[-1]["done"]}


API = Api(("done",), _matches, _read, Stream(("done",), _chunk, _joined))
