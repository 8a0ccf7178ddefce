"""What the reader of a log declares, and what several of them share."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, NamedTuple

from whogets.formats.parts import fields_in, merged
from whogets.formats.replies import Record, Reply, call_id, turn_reply
from whogets.formats.responses import replies_in
from whogets.formats.turns import ASSISTANT, speaker, with_settings
from whogets.formats.values import as_text, decoded
from whogets.formats.wrappers import unwrap

_NO_ZONE = re.compile(r"[0-9]{4}-[0-9-]{5}[T ][0-9:.]+")
_TEXT_KEYS = ("content", "text", "completion", "output", "response", "answer", "message")


class LogFormat(NamedTuple):
    name: str
    marks: tuple[str, ...]  # every record has one of these keys
    matches: Callable[[Record], bool]
    read: Callable[[Record], list[Reply]]
    without_text: str = ""  # what to do when the log has no text


def withheld(detail: str = "the log has no output for this call") -> Reply:
    return Reply(status="redacted", detail=detail)


def output_replies(output: Any) -> list[Reply]:
    """Whatever a tracer was given: choices, an envelope, an object with a text field, or the answer."""
    value = decoded(output)
    if isinstance(value, list) and len(value) > 1 and all(map(_is_choice, value)):
        return list(map(turn_reply, value))
    if replies := replies_in(value):
        return replies
    texts = map(value.get, _TEXT_KEYS) if isinstance(value, dict) else ()
    text = next((text for text in texts if isinstance(text, str)), None)
    if text is None:
        return [unwrap(as_text(output))]
    reply = unwrap(text)
    reply.parts = merged(reply.parts, fields_in(value))
    return [reply]


def _is_choice(turn: Any) -> bool:
    return speaker(turn) == ASSISTANT and "type" not in turn


def of_call(replies: list[Reply], call: Any, time: Any, request: Any, **settings: Any) -> list[Reply]:
    """Gives each choice its call's id, time and request. `settings` stand beside it, as `tools` may."""
    request = with_settings(request, **settings)
    for place, reply in enumerate(replies):
        reply.id, reply.time = call_id(call, place), time
        reply.answers(request)
    return replies


def in_utc(time: Any) -> Any:
    """For a service that keeps its times in UTC, and exports them with no zone."""
    if isinstance(time, datetime):
        return time if time.tzinfo else time.replace(tzinfo=UTC)
    return time + "Z" if isinstance(time, str) and _NO_ZONE.fullmatch(time) else time
