"""Turns a message's parts into its stored columns: its tool calls, their values, and what is left unread."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from itertools import chain
from typing import Any, NamedTuple

import orjson

from whogets.core.actions import LABEL, NUMBER, OPTIONS, PROSE, REQUEST, RESULT, YES_NO
from whogets.formats.limits import MAX_ARGUMENT_CHARACTERS, MAX_CALLS, MAX_VALUE_DEPTH, MAX_VALUES
from whogets.formats.options import is_offered, options_in
from whogets.formats.parts import FIELD, TOOL, TURNS_KEPT, Part, listed, named
from whogets.formats.turns import ASSISTANT, USER, speaker, turns_in
from whogets.formats.values import as_text, decoded, keyword

Item = dict[str, Any]  # a row of TOOL_CALLS or of FIELDS

_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?")
_FIGURE = re.compile(r"[$€£¥₹]? ?([1-9][0-9]{0,11}(?:,[0-9]{3}){0,4}(?:\.[0-9]+)?)(?: ?%| usd| eur| gbp)?")
_YES_NO = {"true": "true", "yes": "true", "false": "false", "no": "false"}
# Four words, or as much in a script that has no spaces.
_PROSE = re.compile(r"(?:[^\W\d_]{2}\S*+\s++[\W\d_]*+(?:\w\s++)?){3}|[\u0e00-\u0e7f\u3040-\u9fff]{8}")
_WITHHELD = re.compile(r"\W*redacted[\w -]*\W*|.*litellm_truncated.*", re.IGNORECASE | re.DOTALL)
_RESULT = re.compile(r".*(result|calloutput|return|response|observation)|tool|toolmessage|function|ipython")
_TITLED = re.compile(r"(?i)^$|(title|name|item|recommendation|suggestion)s?$")  # a path in a list
_ENVELOPES = ("candidates", "choices", "content", "generations", "messages", "output", "outputs", "parts")
_JOINED_LEFT = re.compile(r"(?:[a-z0-9]|[0-9][.,:/-])\Z")
_JOINED_RIGHT = re.compile(r"[a-z0-9]|(?<=[0-9])(?!\.0+\b(?!\.[0-9]))[.,:/-][0-9]")
_LONGEST_NAME, _LONGEST_LABEL, _LONGEST_TURN, _MOST_PLACES = 100, 200, 100_000, 20


class Stored(NamedTuple):
    """The columns of ROWS with these names."""

    unread: str | None = None
    tool_calls: str | None = None
    fields: str | None = None


class _Said(NamedTuple):
    """A text or a document from the user or a tool."""

    source: str
    text: str  # in lower case
    document: Any  # where it is JSON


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
    # {"flags": []} is an answer, and {"choices": []} an empty reply.
    if all(part.kind == FIELD and part.value == [] and part.name not in _ENVELOPES for part in parts):
        _add_values(fields, {"call": None, "tool": None}, "", {part.name: "none" for part in parts})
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


def _said_in(request: Any) -> list[_Said]:
    """What users and tools said. A system prompt lists the choices, so it does not count."""
    return [
        said
        for turn in turns_in(request)[-TURNS_KEPT:]
        if (who := speaker(turn)) != ASSISTANT
        for said in _texts_in(turn, REQUEST if who == USER else None)
    ]


def _texts_in(value: Any, source: str | None, depth: int = MAX_VALUE_DEPTH) -> Iterator[_Said]:
    if isinstance(value, dict) and depth:
        marks = (value.get("role") or value.get("from"), value.get("type"), *value)
        if source != RESULT and any(isinstance(m, str) and _RESULT.fullmatch(keyword(m)) for m in marks):
            source = RESULT
        elif source == RESULT and "text" not in value:
            yield from _texts_in(as_text(value), source)
            return
        for key, inner in value.items():
            if key not in ("role", "from", "type", "index"):
                yield from _texts_in(inner, source, depth - 1)
    elif isinstance(value, list) and depth:
        if source == RESULT and not any(isinstance(item, dict) and "text" in item for item in value):
            value = [as_text(value)]
        for item in value:
            yield from _texts_in(item, source, depth - 1)
    elif source and not isinstance(value, dict | list | None):
        text = (as_text(value) or "")[:_LONGEST_TURN]
        document = decoded(text)
        if not isinstance(document, str) and "\\" in text:
            text = as_text(document) or ""  # without the escapes of its accents
        yield _Said(source, text.lower(), None if isinstance(document, str) else document)


def _mark_echoes(fields: list[Item], said: list[_Said]) -> None:
    """The user's word counts before a tool's, and a later word before an earlier."""
    said = sorted(said, key=lambda one: one.source == REQUEST)[::-1]
    spelled, choices = list(map(_spellings, fields)), dict[str, set[str]]()
    for item, spellings in zip(fields, spelled, strict=True):
        holding = [(one, places) for one in said if (places := _places(one.text, spellings))]
        if not holding:
            continue
        source = item["echoed"] = holding[0][0].source
        holding = holding[:1] if source == REQUEST else holding
        offered = any(
            is_offered(one.text, places, source == RESULT, bool(one.document)) for one, places in holding
        )
        if not offered and any(one.document for one, _ in holding):
            if source not in choices:  # a call that takes every item of a list has chosen nothing
                options = options_in(one.document for one in said if one.source == source)
                taken = set(chain(*spelled))
                choices[source] = {value for own in options if own - taken for value in own}
            offered = not choices[source].isdisjoint(spellings)
        if offered and len(item["value"]) <= _LONGEST_LABEL:
            item["echoed"] = OPTIONS
            if item["type"] == PROSE and is_title(item["value"]):
                item["type"] = LABEL


def _spellings(item: Item) -> list[str]:
    value = item["value"].lower()
    if item["type"] == YES_NO:
        return []
    figure = _FIGURE.fullmatch(value)
    if item["type"] == NUMBER or figure:
        digits = figure[1].replace(",", "") if figure else value
        number = float(digits)
        written = [value, digits, f"{number:,}", *[f"{number / 1000:g}k"] * (abs(number) >= 1000)]
        return list(dict.fromkeys(one.removesuffix(".0") for one in written))
    if value[4:5] == "-":
        with suppress(ValueError):
            day = date.fromisoformat(value[:10])
            month = f"{day:%B}".lower()
            days = [f"{day.day}{end}" for end in ("", "st", "nd", "rd", "th")]
            forms = ("{m} {d}", "{m:.3} {d}", "{d} {m}", "{d} {m:.3}", "{d} of {m}")
            return [value, value[:10], *(form.format(m=month, d=one) for form in forms for one in days)]
    return [value, value.replace("_", " ")] if "_" in value else [value]


def _places(text: str, spellings: list[str]) -> list[tuple[int, int]]:
    """As whole words, so that 5 is neither in 15 nor in 2.5."""
    found: list[tuple[int, int]] = []
    for value in spellings:
        start = text.find(value)
        while start >= 0 and len(found) < _MOST_PLACES:
            end = start + len(value)
            if not (_JOINED_LEFT.search(text, max(start - 2, 0), start) or _JOINED_RIGHT.match(text, end)):
                found.append((start, end))
            start = text.find(value, end)
    return found
