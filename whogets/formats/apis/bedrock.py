"""Bedrock's Converse API."""

from whogets.formats.apis.api import Api, Chunk, Stream, fields_of
from whogets.formats.finishes import UNFINISHED
from whogets.formats.replies import Record, Reply, turn_reply
from whogets.formats.values import members

_ADDING = ("messageStart", "contentBlockStart", "contentBlockDelta", "messageStop")


def _matches(response: Record) -> bool:
    return "stopReason" in response and isinstance(response.get("output"), dict)


def _read(response: Record) -> list[Reply]:
    return [turn_reply(response["output"].get("message") or {}, response["stopReason"])]


def _chunk(event: Record) -> Chunk | None:
    if not event.keys().isdisjoint(_ADDING):
        return Chunk({0: "messageStop" in event}, begins="messageStart" in event)
    is_count = len(event) == 1 and "usage" in members(event.get("metadata"))
    return Chunk({}) if is_count or "contentBlockStop" in event else None


def _joined(events: list[Record]) -> Record:
    content: list[Record] = []
    calls: dict[int, Record] = {}
    for event in events:
        block = event.get("contentBlockStart") or event.get("contentBlockDelta") or {}
        index, piece = block.get("contentBlockIndex"), block.get("start") or block.get("delta") or {}
        if "toolUse" not in piece:
            content += [piece] if piece and "citation" not in piece else []
        elif "start" in block:
            calls[index] = piece["toolUse"] | {"input": ""}
            content.append({"toolUse": calls[index]})
        elif index in calls:
            calls[index]["input"] += piece["toolUse"]["input"]
    fields = fields_of(events)
    reason = fields.get("messageStop", {}).get("stopReason") if "messageStart" in fields else None
    whole = {"output": {"message": {"content": content}}, "stopReason": reason or UNFINISHED}
    return fields_of(events, (*_ADDING, "contentBlockStop")) | whole


API = Api(
    ("stopReason",), _matches, _read, Stream((*_ADDING, "contentBlockStop", "metadata"), _chunk, _joined)
)
