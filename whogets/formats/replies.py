"""One message of a log, and what every vendor's reader builds it with."""

import re
from dataclasses import dataclass, field
from typing import Any

from whogets.formats.finishes import is_filter_error, status_of_finish
from whogets.formats.parts import Parts, parts_in
from whogets.formats.turns import USER, speaker, turns_in
from whogets.formats.values import as_text, decoded, members

Record = dict[str, Any]

# What a reader raises for a record that is not laid out as its format should be.
LAYOUT_ERRORS = (AttributeError, IndexError, KeyError, TypeError, ValueError)
TEXT_PARTS = ("text", "output_text", "input_text", None)
_FINISH_KEYS = ("finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason")
_ERROR_CODE = re.compile(
    r"\b(?:[A-Z][A-Za-z]*(?:Error|Exception|Timeout)|(?:HTTP|[Cc]ode:?|[Ss]tatus:?) [45][0-9][0-9])\b"
)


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
    parts: Parts = ()  # what the model produced beside the text
    request: Any = None  # what it was sent
    row_id: str | None = None  # of the team's own record that holds it

    def answers(self, request: Any) -> None:
        if request:
            self.request, self.prompt = request, prompt_of(request) or self.prompt


def finished(text: str | None, reason: Any, refusal: str | None = None) -> Reply:
    """Any reason that we do not know leaves the status open."""
    reason = as_text(reason.get("unified", reason) if isinstance(reason, dict) else reason)  # Vercel's form
    status = status_of_finish(reason)
    if refusal and status != "filtered":
        return Reply(text or refusal, None, reason, "refusal", "the provider marked it as a refusal")
    return Reply(text, None, reason, status, f"finish reason: {reason}" if status else None)


def reason_in(record: Record) -> Any:
    """The finish reason of a turn, a choice or a response, under any vendor's name for it."""
    if record.get("status") != "incomplete" or ("type" not in record and "incomplete_details" not in record):
        return first_of(record, *_FINISH_KEYS)
    reason = members(record.get("incomplete_details")).get("reason")
    return reason if status_of_finish(reason) else "incomplete"


def with_reason(replies: list[Reply], reason: Any) -> list[Reply]:
    """Gives the reason that a logger kept apart to the replies that do not tell of a stop themselves."""
    for reply in replies if reason else ():
        told = finished(None, reason)
        if not reply.finish_reason or (told.status and reply.finish_reason == "incomplete"):
            reply.finish_reason = told.finish_reason
            if reply.status in (None, "truncated") and told.status:
                reply.status, reply.detail = told.status, told.detail
    return replies


def failed(error: Any) -> Reply:
    """Only an error's codes are kept, since its message may quote the prompt."""
    error = inner_error(decoded(error))
    given = error if isinstance(error, dict) else {}
    codes = [str(given[key]) for key in ("code", "type", "error_class") if given.get(key)]
    said = str(error)[:2000]
    codes = [code for code in codes if re.fullmatch(r"[\w.-]{1,60}", code)] or _ERROR_CODE.findall(said)[:2]
    filtered = is_filter_error(said) or is_flagged(given)
    plain = "a content filter blocked the call" if filtered else "the call failed"
    return Reply(status="filtered" if filtered else "error", detail=": ".join(dict.fromkeys(codes)) or plain)


def inner_error(body: Any) -> Any:
    error = body[0] if isinstance(body, list) and len(body) == 1 else body  # as Gemini sends it
    while isinstance(error, dict) and isinstance(error.get("error"), dict):
        error = error["error"]
    return error


def is_flagged(error: Any) -> bool:
    """OpenRouter's moderation answers 403, as a bad key would, but gives reasons."""
    return isinstance(error, dict) and bool(members(error.get("metadata")).get("reasons"))


def call_id(given: Any, place: Any = 0) -> str | None:
    """A provider's id for one of a call's messages."""
    call = as_text(given)
    return None if not call else f"{call}:{place}" if place else call


def text_of(content: Any) -> str | None:
    """The text parts of a message's content, without reasoning, tool calls or images."""
    if type(content) is str:
        return content
    if isinstance(content, dict) and "parts" in content:
        content = content["parts"] or []
    if not isinstance(content, list):
        return as_text(content)
    return "".join(text for text in map(_text_of_part, content) if isinstance(text, str)) or None


def _text_of_part(part: Any) -> Any:
    if not isinstance(part, dict):
        return part
    kind = part.get("type") or part.get("block_type") or part.get("part_kind")
    if kind not in TEXT_PARTS or part.get("thought"):
        return None
    text = part.get("text") or part.get("content")
    if not text and (inner := members(part.get("citationsContent") or part.get("guardContent"))):
        return text_of(inner.get("content") or [inner.get("text")])  # Bedrock wraps cited and guarded words
    return text


def content_of(turn: Record) -> Any:
    return first_of(turn, "content", "parts", "value", "blocks", "text", "message")


def first_of(record: Record, *keys: str) -> Any:
    for key in keys:
        if value := record.get(key):
            return value
    return None


def turn_reply(turn: Record, reason: Any = None) -> Reply:
    """One turn's message."""
    reason = reason or reason_in(turn) or reason_in(members(turn.get("response_metadata")))
    reason = reason or reason_in(members(turn.get("additional_kwargs")))
    reply = finished(text_of(content_of(turn)), reason, refusal_in(turn))
    reply.parts = parts_in(turn)
    return reply


def refusal_in(message: Record) -> str | None:
    content = message.get("content")
    for part in (message, message.get("additional_kwargs"), *(content if isinstance(content, list) else ())):
        if isinstance(part, dict) and part.get("refusal"):
            return str(part["refusal"])
    return None


def prompt_of(request: Any) -> str | None:
    """The last user turn of a request, a conversation or a plain string."""
    for turn in reversed(turns_in(request)):
        if speaker(turn) == USER and (text := text_of(content_of(turn))):
            return text
    return None if isinstance(request, dict | list) else as_text(request)


def with_fields(replies: list[Reply], record: Record, *label_sources: Any, model: Any = None) -> list[Reply]:
    """Metadata and tags answer to their bare names too, below the record's own fields."""
    labels: Record = {}
    for source in label_sources:
        labels |= members(source)
    own = {key: value for key, value in record.items() if value is not None}
    for reply in replies:
        model = model or reply.fields.get("model")
        reply.fields = labels | reply.fields | own
        if model:
            reply.fields["model"] = model
    return replies
