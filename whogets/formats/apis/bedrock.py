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


def is_count(event: Record) -> bool:
    """Whether it is the count of tokens that follows a stream's end."""
    return event.keys() == {"metadata"} and "usage" in members(event["metadata"])


def _chunk(event: Record) -> Chunk | None:
    if event.keys().isdisjoint(_ADDING):
        return Chunk({}) if "contentBlockStop" in event else None
    return Chunk({0: "messageStop" in event}, begins="messageStart" in event)


def _joined(events: list[Record]) -> Record:
    content: list[Record] = []
    calls: dict[int, Record] = {}
    for event in events:
        block = event.get("contentBlockStart") or event.get("contentBlockDelta") or {}
        index, piece = block.get("contentBlockIndex", 0), block.get("start") or block.get("delta") or {}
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


API = Api(("stopReason",), _matches, _read, Stream((*_ADDING, "contentBlockStop"), _chunk, _joined))
