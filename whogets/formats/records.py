"""JSON Lines and JSON documents, streamed record by record."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import accumulate, chain, islice
from pathlib import Path
from typing import Any

import orjson

from whogets.core.errors import InputError
from whogets.formats.batches import CUT_OFF, Item, RecordBatch
from whogets.formats.errors import CutShort
from whogets.formats.layouts import BEDROCK_MARK
from whogets.formats.limits import BATCH_ROWS, MAX_LINE_CHARACTERS, MAX_NESTING
from whogets.formats.loggers import agents_sdk, bedrock_logs, inspect_ai, own, promptfoo
from whogets.formats.logs import format_of
from whogets.formats.names import TEXT_NAMES
from whogets.formats.opening import FENCE, Content, too_long
from whogets.formats.streams import joined_stream, whole_streams
from whogets.formats.turns import is_conversation, speaker
from whogets.formats.values import name_key

SERVER_EVENT = re.compile(
    r"(?P<data>data: ?)|event: ?[\w.]+\s*$|: ", re.MULTILINE
)  # a stream saved as it came
_BATCH_CHARACTERS = 4_000_000
_TOO_DEEP = f"nested deeper than the limit of {MAX_NESTING} levels"
_STRING = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?')
_BETWEEN_VALUES = re.compile(r"[\s,\ufeff\x1a\x1e]*")
_LOG_KEYS = frozenset({"choices", "role", "candidates", "call_type", "output", "response"})
_PAGE_KEYS = frozenset({"meta", "next_cursor"})
_LIST_KEYS = ("data", "rows", "records", "results", "items")
_WRAPPED_LIST = re.compile(rf'\s*\{{\s*"(?:{"|".join(_LIST_KEYS)})"\s*:\s*(?=\[\s*\{{)')
# Unlike orjson, it takes NaN, raw tabs and half emoji, all of which loggers write.
_LENIENT = json.JSONDecoder(strict=False)


def record_batches(content: Content, expected: Collection[str], rows: str | None) -> Iterator[RecordBatch]:
    """Where the user names the list of `rows`, it is left in its record."""
    start = next(content.text(), "")
    lines = SERVER_EVENT.match(start.lstrip()) or _is_json_lines(start, content.path.name)
    items = _line_items(content) if lines else _Document(content, open_wrapper=not rows).items()
    if rows:
        return batched(str(content.path), _one_record_each(items, open_pages=False))
    head = list(islice(items, 2))
    if len(head) == 1 and isinstance(head[0][1], dict):
        document = head[0][1]
        table = inspect_ai.samples_in(document) or promptfoo.results_in(document)
        table = table or _table_in(document, expected)
        head = [] if _lists_nothing(document) else list(listed(table)) if table else head
    items = whole_streams(_one_record_each(chain(head, items)))
    if BEDROCK_MARK in start:
        items = bedrock_logs.with_bodies(items, content.path)
    if agents_sdk.MARK in start:
        items = agents_sdk.with_their_traces(items)
    return batched(str(content.path), items)


def json_values(path: Path) -> list[Any]:
    """Each value of a file that holds one or more. A list at the top gives its elements."""
    items = list(_Document(Content(path), open_wrapper=False).items())
    if items and items[-1][3]:
        raise InputError(f"{path}, line {items[-1][0]}: not valid JSON (it is cut off). Fix it.")
    return [item[1] for item in items]


def _lists_nothing(document: dict[str, Any]) -> bool:
    """As in `{"data": [], "meta": {}}`."""
    says_more = any(document.get(key) for key in (*TEXT_NAMES, *_LIST_KEYS, "error", "errors"))
    return not document or (not says_more and any(document.get(key) == [] for key in _LIST_KEYS))


def _is_json_lines(start: str, name: str) -> bool:
    lines = [line for line in start[:1_000_000].split("\n", 1000) if line.strip()][:20]
    whole = [line[0] in "{[" and _parse(line)[1] is None for line in lines]
    if len(lines) > 1 and whole[0]:
        return True
    if not lines or lines[0].strip() in ("{", "[") or _WRAPPED_LIST.match(start):
        return False
    if lines[0].lstrip().startswith("[") and not any(whole[:-1]):
        return False
    return any(whole) or ".jsonl" in name or ".ndjson" in name


def _parse(text: str) -> tuple[Any, str | None]:
    if _too_deep(text):
        return None, _TOO_DEEP
    try:
        return orjson.loads(text), None
    except orjson.JSONDecodeError:
        try:
            return _LENIENT.decode(text.strip(" \t,\ufeff\x00\x1e")), None
        except ValueError as error:
            return None, f"not valid JSON ({getattr(error, 'msg', error)})"


def _too_deep(text: str) -> bool:
    if len(text) <= MAX_NESTING or text.count("{") + text.count("[") <= MAX_NESTING:
        return False
    brackets = re.finditer(r"[\[\]{}]", _STRING.sub("", text))
    return any(depth > MAX_NESTING for depth in accumulate(1 if b[0] in "[{" else -1 for b in brackets))


def _line_items(content: Content) -> Iterator[Item]:
    number = 0
    for block in content.line_blocks():
        ended = block.endswith("\n")
        for text in block.split("\n")[: -1 if ended else None]:
            number += 1
            value, problem = _parse(text)
            if problem and (event := SERVER_EVENT.match(text)):
                if not event["data"] or text.rstrip().endswith("[DONE]"):
                    continue
                value, problem = _parse(text[event.end() :])
            if problem is None:
                yield number, value, text, None
            elif text.strip(" \t\ufeff\x00\x1a") and not FENCE.fullmatch(text):
                yield number, None, text, problem if ended or problem == _TOO_DEEP else CUT_OFF


class _Document:
    """Values one after another, with lists at the top streamed element by element."""

    def __init__(self, content: Content, open_wrapper: bool) -> None:
        self.path, self.open_wrapper = content.path, open_wrapper
        self.blocks = content.text()
        self.text, self.place, self.line = "", 0, 1

    def items(self) -> Iterator[Item]:
        self._read_more()
        if wrapper := _WRAPPED_LIST.match(self.text) if self.open_wrapper else None:
            self._move_to(wrapper.end())
        in_list = False
        while mark := self._next_mark():
            if mark == ("]" if in_list else "["):
                in_list = not in_list
                self._move_to(self.place + 1)
                if wrapper and not in_list and not self._skip_to_next_wrapper():
                    return
                continue
            item = self._value()
            if item[3] and (in_list or self.path.name.lower().endswith((".json", ".json.gz"))):
                raise self._cut_short()
            yield item
            if item[3]:  # the last value of a log that is still being written
                return
        if in_list:
            raise self._cut_short()

    def _cut_short(self) -> CutShort:
        return CutShort(
            f"{self.path} is cut off: its JSON stops at line {self.line}. Copy or export it again."
        )

    def _skip_to_next_wrapper(self) -> bool:
        """Passes the members that follow a wrapped list, such as paging details."""
        while (mark := self._next_mark()) not in ("}", ""):
            if mark == ":":
                self._move_to(self.place + 1)
            elif self._value()[3]:
                return False
        self._move_to(self.place + len(mark))
        self._read_more()
        if wrapper := _WRAPPED_LIST.match(self.text, self.place):
            self._move_to(wrapper.end())
        return True

    def _next_mark(self) -> str:
        while True:
            self._move_to(_BETWEEN_VALUES.match(self.text, self.place).end())  # type: ignore[union-attr]
            if self.place < len(self.text) or not self._read_more():
                return self.text[self.place : self.place + 1]

    def _value(self) -> Item:
        while True:
            try:
                value, end = _LENIENT.raw_decode(self.text, self.place)
            except RecursionError:
                raise self._refusal(self.line, _TOO_DEEP) from None
            except json.JSONDecodeError as error:
                if not error.msg.startswith("Unterminated") and error.pos < len(self.text) - 10:
                    line = self.line + self.text.count("\n", self.place, error.pos)
                    raise self._refusal(line, f"not valid JSON ({error.msg})") from None
                if len(self.text) - self.place > MAX_LINE_CHARACTERS:
                    raise too_long(self.path, self.line) from None
                if not self._read_more():
                    return self.line, None, self.text[self.place :], CUT_OFF
            except ValueError as error:
                raise self._refusal(self.line, f"not valid JSON ({error})") from None
            else:
                item = (self.line, value, self.text[self.place : end], None)
                if _too_deep(item[2]):
                    raise self._refusal(self.line, _TOO_DEEP)
                self._move_to(end)
                return item

    def _read_more(self) -> bool:
        # Doubling keeps the cost of retrying one long value in proportion to its length.
        rest = self.text[self.place :]
        more = "".join(islice(self.blocks, 1 + len(rest) // _BATCH_CHARACTERS))
        self.text, self.place = rest + more, 0
        return bool(more)

    def _move_to(self, place: int) -> None:
        self.line += self.text.count("\n", self.place, place)
        self.place = place

    def _refusal(self, line: int, reason: str) -> InputError:
        return InputError(f"{self.path}, line {line}: {reason}. Correct it, or export one object a line.")


def _table_in(document: dict[str, Any], expected: Collection[str]) -> list[Any] | None:
    """The rows of a file that is one object: a wrapped list, or a table as pandas writes it."""
    is_call = not _LOG_KEYS.isdisjoint(document) or format_of(document) not in (None, own.ERROR)
    if is_call and not all(map(_is_column, document.values())):
        return None
    parts = list(document.values())
    if {"columns", "data"} <= document.keys() and _all(list, [document["columns"], document["data"]]):
        names = list(map(str, document["columns"]))
        return [dict(zip(names, row, strict=False)) if type(row) is list else row for row in document["data"]]
    if _all(dict, parts):
        if all(map(_is_column, parts)):
            places = dict.fromkeys(key for part in parts for key in part)
            return [{name: part.get(place) for name, part in document.items()} for place in places]
        if len(parts) > 1 and not _has_any(document, expected):
            return [{"key": key, **part} for key, part in document.items()]
    lists = [name for name, part in document.items() if isinstance(part, list) and _all(dict, part)]
    if not lists and _all(list, parts) and len(set(map(len, parts))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*parts, strict=True)]
    if len(lists) == 1 and not speaker(document[lists[0]][0]):  # a conversation is part of one record
        others = {name: part for name, part in document.items() if name != lists[0]}
        if _has_any(document[lists[0]][0], expected) or not _has_any(others, expected):
            shared = {name: part for name, part in others.items() if name != "object"}
            return [shared | row for row in document[lists[0]]]
    return None


def _is_column(part: Any) -> bool:
    if isinstance(part, dict):
        return all(map(str.isdigit, part))
    return isinstance(part, list) and bool(part) and not any(isinstance(cell, dict) for cell in part)


def _all(kind: type, values: list[Any]) -> bool:
    return bool(values) and all(isinstance(value, kind) for value in values)


def _has_any(record: dict[str, Any], expected: Collection[str]) -> bool:
    return not {name_key(name.partition(".")[0]) for name in expected}.isdisjoint(map(name_key, record))


def listed(values: Iterable[Any], line: int | None = None) -> Iterator[Item]:
    for number, value in enumerate(values, 1):
        yield line or number, value, json.dumps(value, sort_keys=True), None


def batched(source: str, items: Iterable[Item]) -> Iterator[RecordBatch]:
    lines: list[int] = []
    records: list[dict[str, Any]] = []
    raw: list[str] = []
    problems: dict[int, tuple[str, str]] = {}
    size = 0
    for line, value, text, problem in items:
        if problem or type(value) is not dict:
            problems[len(lines)] = (problem or "not a JSON object", text)
            value = value if type(value) is dict else {}
        lines.append(line)
        records.append(value)
        raw.append(text)
        size += len(text)
        if len(lines) == BATCH_ROWS or size > _BATCH_CHARACTERS:
            yield RecordBatch(source, lines, problems, records, raw)
            lines, records, raw, problems, size = [], [], [], {}, 0
    if lines:
        yield RecordBatch(source, lines, problems, records, raw)


def _one_record_each(items: Iterable[Item], open_pages: bool = True) -> Iterator[Item]:
    """Opens lines that hold a list of records, or a page of an API's listing."""
    for item in items:
        value = item[1]
        if open_pages and type(value) is dict and "data" in value and _is_page(value):
            value = value["data"]
        if type(value) is list and is_conversation(value):
            yield item[0], {"messages": value}, item[2], None
        elif type(value) is list and all(isinstance(record, dict) for record in value):
            yield from listed([whole] if (whole := joined_stream(value)) else value, item[0])
        else:
            yield item


def _is_page(value: dict[str, Any]) -> bool:
    is_only_list = len(value) == 1 and isinstance(value["data"], list)
    return is_only_list or value.get("object") == "list" or not _PAGE_KEYS.isdisjoint(value)
