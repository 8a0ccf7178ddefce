"""Turns a message's parts into its stored columns: its tool calls, their values, and what is left unread."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import orjson

from whogets.core.actions import LABEL, NUMBER, PROSE, REQUEST, RESULT, YES_NO
from whogets.formats.limits import MAX_ARGUMENT_CHARACTERS, MAX_CALLS, MAX_VALUE_DEPTH, MAX_VALUES
from whogets.formats.parts import FIELD, TOOL, TURNS_KEPT, Part, listed, named
from whogets.formats.turns import ASSISTANT, USER, speaker, turns_in
from whogets.formats.values import as_text, decoded, keyword

Item = dict[str, Any]  # a row of TOOL_CALLS or of FIELDS

_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?")
_YES_NO = {"true": "true", "yes": "true", "false": "false", "no": "false"}
# Four words, or as much in a script that has no spaces.
_PROSE = re.compile(r"(?:[^\W\d_]{2}\S*+\s++[\W\d_]*+(?:\w\s++)?){3}|[\u0e00-\u0e7f\u3040-\u9fff]{8}")
_WITHHELD = re.compile(r"\W*redacted[\w -]*\W*|.*litellm_truncated.*", re.IGNORECASE | re.DOTALL)
_RESULT = re.compile(r".*(result|calloutput|return|response|observation)|tool|toolmessage|function|ipython")
_TITLED = re.compile(r"(?i)^$|(title|name|item|recommendation|suggestion)s?$")  # a path in a list
_JOINED_LEFT = re.compile(r"(?:[a-z0-9]|[0-9][.,:/-])\Z")
_JOINED_RIGHT = re.compile(r"[a-z0-9]|(?<=[0-9])(?!\.0+\b(?!\.[0-9]))[.,:/-][0-9]")
_LONGEST_NAME, _LONGEST_LABEL, _LONGEST_TURN = 100, 200, 100_000


class Stored(NamedTuple):
    """The columns of ROWS with these names."""

    unread: str | None = None
    tool_calls: str | None = None
    fields: str | None = None


def stored(parts: Sequence[Part], request: Any = None) -> Stored:
    """`request` is what the model was sent: a prompt, a list of turns, or a request with one."""
    if not parts:
        return Stored()
    calls, fields, unread = items_in(parts, request)
    return Stored(listed(unread), as_json(calls), as_json(fields))


def items_in(parts: Sequence[Part], request: Any = None) -> tuple[list[Item], list[Item], set[str]]:
    """The calls, the values, and the names of what is past a limit or is of no kind that we read."""
    calls: list[Item] = []
    fields: list[Item] = []
    unread: set[str] = set()
    asked = None
    for part in parts:
        if part.kind == TOOL and part.name and len(calls) < MAX_CALLS:
            call, value, is_whole = _call(part, len(calls))
            calls.append(call)
            owner, path = {"call": call["call"], "tool": call["tool"]}, ""
        elif part.kind == FIELD:
            owner, path, value, is_whole = {"call": None, "tool": None}, part.name or "", part.value, True
        else:
            unread.add(named(part.kind, part.name))
            continue
        first = len(fields)
        if not (_add_values(fields, owner, path[:_LONGEST_NAME], value) and is_whole):
            unread.add(named(part.kind, part.name))
        if len(fields) > first:
            asked = _said_in(request) if asked is None else asked
            _mark_echoes(fields[first:], asked + _said_in(part.before) if part.before else asked)
    return calls, fields, unread


def as_json(items: list[Item]) -> str | None:
    if not items:
        return None
    try:
        return orjson.dumps(items).decode()
    except orjson.JSONEncodeError:  # half of an emoji, cut in two by a logger
        return json.dumps(items, ensure_ascii=False).encode(errors="replace").decode()


def _call(part: Part, place: int) -> tuple[Item, Any, bool]:
    """With its arguments as a value, and whether that is all of them."""
    text = as_text(part.value) if part.value != [] else None
    value, broken, is_whole = part.value, False, len(text or "") <= MAX_ARGUMENT_CHARACTERS
    if not is_whole:
        value = None
    elif isinstance(value, str) and value.strip():
        try:
            value = decoded(orjson.loads(value))  # some loggers encode them twice
        except orjson.JSONDecodeError as error:
            is_whole = not (_WITHHELD.fullmatch(value) or re.search("depth|recursion", error.msg))
            broken = is_whole and (part.is_json or value.startswith("{"))
            value = None if broken or not is_whole else value
    name = (part.name or "")[:_LONGEST_NAME]
    kept = text and text[:MAX_ARGUMENT_CHARACTERS]
    return {"call": place, "tool": name, "arguments": kept, "broken": broken}, value, is_whole


def _add_values(
    fields: list[Item], owner: Item, path: str, value: Any, in_list: bool = False, depth: int = 0
) -> bool:
    """Whether there was room for all."""
    if isinstance(value, dict):
        dot = path and f"{path}."
        inner = [(dot + str(key)[:_LONGEST_NAME], item) for key, item in value.items()]
    elif isinstance(value, list):
        inner, in_list = [(path, item) for item in value], True
    else:
        kind, text = _typed(value)
        kind = LABEL if kind == PROSE and in_list and _TITLED.search(path) and is_title(text) else kind
        fits = len(fields) < MAX_VALUES and len(text) <= MAX_ARGUMENT_CHARACTERS
        if text and fits:
            fields.append(
                owner | {"path": path, "listed": in_list, "type": kind, "value": text, "echoed": None}
            )
        return fits
    if depth == MAX_VALUE_DEPTH:
        return False
    left_out = [
        name for name, item in inner if not _add_values(fields, owner, name, item, in_list, depth + 1)
    ]
    return not left_out


def _typed(value: Any) -> tuple[str, str]:
    text = (as_text(value) or "").strip()
    if type(value) in (int, float):
        return (NUMBER, text) if len(text) < 300 and math.isfinite(value) else (LABEL, "")
    if len(text) < 6 and (flag := _YES_NO.get(text.lower())):
        return YES_NO, flag
    if _NUMBER.fullmatch(text):
        return NUMBER, text
    return (PROSE, text) if is_prose(text) else (LABEL, text[:_LONGEST_LABEL])


def is_title(text: str) -> bool:
    return len(text) <= _LONGEST_NAME and not text.rstrip().endswith((".", "!", "?", "。"))


def is_prose(text: str) -> bool:
    return bool(_PROSE.search(text, 0, _LONGEST_LABEL))


def _said_in(request: Any) -> list[tuple[str, str]]:
    """What users and tools said, in lower case. A system prompt lists the choices, so it does not count."""
    said: dict[str, list[str]] = {REQUEST: [], RESULT: []}
    for turn in turns_in(request)[-TURNS_KEPT:]:
        if (who := speaker(turn)) != ASSISTANT:
            for source, text in _texts_in(turn, REQUEST if who == USER else None):
                said[source].append(text[:_LONGEST_TURN])
    return [(source, "\n".join(texts).lower()) for source, texts in said.items()]


def _texts_in(value: Any, source: str | None, depth: int = MAX_VALUE_DEPTH) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict) and depth:
        marks = (value.get("role") or value.get("from"), value.get("type"), *value)
        if source != RESULT and any(isinstance(m, str) and _RESULT.fullmatch(keyword(m)) for m in marks):
            source = RESULT
        for key, inner in value.items():
            if key not in ("role", "from", "type", "index"):
                yield from _texts_in(inner, source, depth - 1)
    elif isinstance(value, list) and depth:
        for item in value:
            yield from _texts_in(item, source, depth - 1)
    elif source and not isinstance(value, dict | list | None):
        yield source, as_text(value) or ""


def _mark_echoes(fields: list[Item], said: list[tuple[str, str]]) -> None:
    for item in fields:
        value = item["value"].lower()
        if item["type"] == YES_NO:
            continue
        spellings = [value]
        if item["type"] == NUMBER and len(value.partition(".")[0]) > 3:
            spellings.append(f"{float(value):,}".removesuffix(".0"))
        elif "_" in value:
            spellings.append(value.replace("_", " "))
        for source, text in said:
            if any(_holds(text, spelling) for spelling in spellings):
                item["echoed"] = source
                break


def _holds(text: str, value: str) -> bool:
    """As whole words, so that 5 is neither in 15 nor in 2.5."""
    start = text.find(value)
    while start >= 0:
        end = start + len(value)
        if not (_JOINED_LEFT.search(text, max(start - 2, 0), start) or _JOINED_RIGHT.match(text, end)):
            return True
        start = text.find(value, end)
    return False
