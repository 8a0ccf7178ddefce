"""Joins the chunks of streamed calls, which may stand among other calls' chunks, into whole responses."""

import json
import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from whogets.formats.apis import APIS, bedrock, gemini
from whogets.formats.apis.api import Chunk, Stream, fields_of
from whogets.formats.batches import CUT_OFF, Item
from whogets.formats.replies import LAYOUT_ERRORS, Record
from whogets.formats.values import keyword, members

_STREAMS = [(mark, api.stream) for api in APIS for mark in api.stream.marks]
_MARKS = frozenset(mark for mark, _ in _STREAMS)
_WHOLE = ("chat.completion", "response", "interaction")
_OWN_KEYS = ("model", "id", "request_id", "call_id", "trace_id", "session_id", "user_id", "user")
_OF_ONE_CHUNK = re.compile(r"(?i)time|_at$|^ts$|seq|index|chunk|token|elapsed|latency|_ms$")
_MOST_OPEN = 200  # calls with no id, at one time


def _chunk_in(record: Any) -> tuple[Stream, Chunk] | None:
    if type(record) is dict and not _MARKS.isdisjoint(record) and record.get("object") not in _WHOLE:
        for mark, stream in _STREAMS:
            if mark in record and (chunk := stream.chunk(record)):
                return stream, chunk
    return None


def joined_stream(records: list[Any]) -> Record | None:
    """The response, or the error that ended it, if the list is the chunks of one call."""
    if not (records and (first := _chunk_in(records[0]))):
        return None
    stream, ended, calls = first[0], dict[Any, bool](), set()
    chunks = [record for record in records if isinstance(record, dict) and stream.chunk(record)]
    for chunk in filter(None, map(stream.chunk, chunks)):
        if any(ended.get(choice) for choice in chunk.ended) and not (chunk.call or chunk.is_verdict):
            return None
        ended |= chunk.ended
        calls.add(chunk.call)
    if len(calls - {None, ""}) > 1 or (stream is gemini.API.stream and not any([*calls, *ended.values()])):
        return None
    if isinstance(records[-1], dict) and records[-1].get("error"):
        return fields_of(chunks, _MARKS) | {"error": records[-1]["error"]}
    try:
        return stream.joined(chunks)
    except LAYOUT_ERRORS:
        return None


def _identity(chunk: Record) -> dict[str, str]:
    """Where chunks have no id of the vendor's, two that differ in one of these are of two calls."""
    metadata = members(chunk.get("metadata")).items()
    labels = {key: value for key, value in metadata if not _OF_ONE_CHUNK.search(key)}
    given = labels | {key: chunk[key] for key in _OWN_KEYS if key in chunk}
    return {key: keyword(str(value)) for key, value in given.items()}


@dataclass
class _Call:
    stream: Stream
    first: Item
    chunks: list[Record] = field(default_factory=list)
    ended: dict[Any, bool] = field(default_factory=dict)
    bad_lines: int = 0  # of its file, before it began
    may_be_whole: bool = False

    def add(self, record: Record, chunk: Chunk) -> None:
        self.may_be_whole = chunk.may_be_whole and not self.chunks
        self.chunks.append(record)
        self.ended |= chunk.ended

    def may_have(self, record: Record) -> bool:
        own, other = _identity(self.first[1]), _identity(record)
        return all(own[key] == other[key] for key in own.keys() & other.keys())

    def item(self, bad_lines: int) -> Item:
        line, record, text, _ = self.first
        if self.may_be_whole:
            return self.first
        problem = None if all(self.ended.values()) else CUT_OFF
        if not problem and bad_lines > self.bad_lines:
            problem = "a line among its chunks cannot be read, and may have been one of them"
        if not problem and len(self.chunks) == 1 and any(api.matches(record) for api in APIS):
            return self.first
        try:
            whole = self.stream.joined(self.chunks)
        except LAYOUT_ERRORS:
            return line, None, text, "not laid out as the chunks of a stream should be"
        return line, whole, json.dumps(whole, sort_keys=True), problem


class _Verdict(NamedTuple):
    """One that names no call, while several were open."""

    record: Record
    chunk: Chunk
    calls: list[tuple[_Call, int]]  # with how many chunks each then had
    bad_lines: int

    def settle(self) -> _Call | None:
        """A blocked stream stops, so it is of a call that has had no chunk since."""
        call = next((call for call, count in reversed(self.calls) if len(call.chunks) == count), None)
        if call:
            call.add(self.record, self.chunk)
        return call


def whole_streams(items: Iterable[Item]) -> Iterator[Item]:
    """One record for each streamed call, once it has ended. One that never does is `cut off`."""
    by_id: dict[str, _Call] = {}
    nameless: list[_Call] = []
    done: deque[Any] = deque(maxlen=_MOST_OPEN)  # the ids of the latest streams to end
    latest = None  # it has just ended, and a filter may yet block it
    verdicts: list[_Verdict] = []
    stream, bad_lines = None, 0
    for item in items:
        found = _chunk_in(record := item[1])
        if latest and (not found or found[1].begins or (found[1].ended and not found[1].is_verdict)):
            yield latest.item(bad_lines)
            latest = None
        if found is None:
            if stream and type(record) is dict:
                if bedrock.is_count(record):
                    continue
                if nameless and record.get("error") and nameless[-1].may_have(record):  # it ends the stream
                    item = (item[0], fields_of(nameless.pop().chunks, _MARKS) | record, *item[2:])
            bad_lines += bool(item[3]) and "{" in item[2]
            yield item
            continue
        stream, chunk = found
        # Gateways and Gemini follow a stream's end with a blank chunk, for its count of tokens.
        if not chunk.ended or (chunk.is_blank and chunk.call in done and str(chunk.call) not in by_id):
            continue
        own_calls = []
        if chunk.is_verdict:
            labels = {key: value for key, value in record.items() if value}
            if latest and latest.may_have(labels):
                latest.add(record, chunk)
                continue
            own_calls = [c for c in (*by_id.values(), *nameless) if c.stream is stream and c.may_have(labels)]
        if len(own_calls) > 1:
            verdicts.append(_Verdict(record, chunk, [(one, len(one.chunks)) for one in own_calls], bad_lines))
            continue
        if own_calls:
            (call,) = own_calls
        elif chunk.call:
            call = by_id.setdefault(str(chunk.call), _Call(stream, item, bad_lines=bad_lines))
        elif stream is gemini.API.stream:  # only its id tells a chunk from a response with no finish reason
            yield item
            continue
        else:
            own = (call for call in reversed(nameless) if call.stream is stream and call.may_have(record))
            begun = None if chunk.begins else next(own, None)
            call = begun or _Call(stream, item, bad_lines=bad_lines)
            if call is not begun:
                nameless.append(call)
        call.add(record, chunk)
        if all(call.ended.values()):
            by_id.pop(str(call.first[1].get("id") if own_calls else chunk.call), None)
            done.extend([chunk.call] if chunk.call and len(call.chunks) > 1 else [])
            nameless = [other for other in nameless if other is not call]
            yield from [latest.item(bad_lines)] if latest else []
            latest = call
        elif len(nameless) > _MOST_OPEN:
            yield nameless.pop(0).item(bad_lines)
    yield from [latest.item(bad_lines)] if latest else []
    blocked = {id(one.settle()): one.bad_lines for one in verdicts}
    yield from (call.item(blocked.get(id(call), bad_lines)) for call in (*by_id.values(), *nameless))
