"""Bedrock's model invocation logs, whose bodies are in Converse's form or in each model's own."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from whogets.core.errors import InputError
from whogets.formats.batches import Item
from whogets.formats.finishes import UNFINISHED
from whogets.formats.layouts import find_body
from whogets.formats.limits import MAX_LINE_CHARACTERS
from whogets.formats.loggers.logger import LogFormat, of_call, withheld
from whogets.formats.opening import Content
from whogets.formats.replies import Record, Reply, failed, finished, first_of, reason_in, with_fields
from whogets.formats.responses import replies_in
from whogets.formats.streams import joined_stream
from whogets.formats.values import decoded, members

_NO_ANSWER = re.compile(
    r"CountTokens|Guardrail|Async|embed|rerank|image|canvas|stability\.|reel", re.IGNORECASE
)
_TEXT_KEYS = ("outputText", "generation", "completion", "text")


def with_bodies(items: Iterable[Item], log: Path) -> Iterator[Item]:
    """Puts each large body that has a copy near the log in its place in the record."""
    for line, record, text, problem in items:
        if "BodyS3Path" in text and isinstance(record, dict):
            for side in ("input", "output"):
                url = members(record.get(side)).get(f"{side}BodyS3Path")
                if isinstance(url, str) and (body := _body_at(find_body(url, log))):
                    record[side] = members(record[side]) | {f"{side}BodyJson": body}
            text = json.dumps(record)
        yield line, record, text, problem


def _body_at(path: Path | None) -> Any:
    """One that is damaged is as one that is missing: its call counts as not read."""
    if path is None:
        return None
    try:
        with Content(path).open() as file:
            text = file.read(MAX_LINE_CHARACTERS).decode(errors="replace").strip()
    except InputError:
        return None
    bodies = map(decoded, [text, "[" + ",".join(text.split("\n")) + "]"])
    return next((body for body in bodies if not isinstance(body, str)), None)


def _read(record: Record) -> list[Reply]:
    model = str(record.get("modelId") or "")
    if _NO_ANSWER.search(f"{record.get('operation')} {model}"):
        return []
    output = members(record.get("output"))
    if record.get("errorCode"):
        replies = [failed({"code": record["errorCode"]})]
    elif body := decoded(output.get("outputBodyJson")):
        replies = _replies(body)
    elif output.get("outputBodyS3Path"):
        replies = [withheld("its body is a file under data/, which is missing or damaged")]
    else:
        replies = [withheld()]
    request = members(record.get("input")).get("inputBodyJson")
    of_call(replies, record.get("requestId"), record.get("timestamp"), request)
    with_fields(replies, record, record.get("requestMetadata"), model=model)
    for reply in replies:
        reply.fields.pop("accountId", None)  # it is AWS's, and would pass for one person's
    return replies


def _replies(body: Any) -> list[Reply]:
    pieces = body if isinstance(body, list) else [body]
    if isinstance(body, list) and not joined_stream(body):
        replies = [_plain_stream(pieces)]
    else:
        replies = replies_in(body) or list(map(_plain, _results(body)))
    if any(piece.get("amazon-bedrock-guardrailAction") == "INTERVENED" for piece in pieces):
        for reply in replies:  # the guardrail's own message stands in place of the model's
            reply.status, reply.detail, reply.finish_reason = (
                "filtered",
                "a guardrail intervened",
                "guardrail_intervened",
            )
    return replies


def _results(body: Record) -> list[Record]:
    return first_of(body, "results", "generations", "outputs", "choices") or [body]


def _plain(result: Record) -> Reply:
    """Titan, Llama, Mistral, DeepSeek and Cohere give a text and a reason, each under names of its own."""
    if result.keys().isdisjoint(_TEXT_KEYS):
        raise TypeError("its body holds no text")
    return finished(first_of(result, *_TEXT_KEYS), result.get("completionReason") or reason_in(result))


def _plain_stream(chunks: list[Record]) -> Reply:
    inner = [_results(chunk)[0] for chunk in chunks]
    pieces = [_plain({"text": members(piece.get("message")).get("content")} | piece) for piece in inner]
    reason = next((piece.finish_reason for piece in pieces if piece.finish_reason), UNFINISHED)
    return finished("".join(piece.text or "" for piece in pieces), reason)


FORMAT = LogFormat(
    "a Bedrock invocation log",
    ("schemaType",),
    lambda record: record["schemaType"] == "ModelInvocationLog",
    _read,
    "Switch on the delivery of text in its logging settings, and keep the data/ folders beside the logs.",
)
