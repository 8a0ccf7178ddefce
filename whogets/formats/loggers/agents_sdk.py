"""The traces and spans of OpenAI's Agents SDK."""

import json
import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

from whogets.formats.batches import Item
from whogets.formats.loggers.logger import LogFormat, of_call, output_replies, withheld
from whogets.formats.parts import calls_in
from whogets.formats.replies import Record, Reply, failed, with_fields
from whogets.formats.values import members

MARK = '"trace.span"'

_MODEL_CALLS, _TOOL_CALLS = ("generation", "response"), ("function", "handoff")
_WITHHELD = "Response withheld by the provider's content filter"  # the SDK's own words, given as a refusal
_MOST_WAITING = 5_000  # records, for the rest of their trace


def with_their_traces(items: Iterable[Item]) -> Iterator[Item]:
    """Gives each model call its trace's labels, and the spans of the tools and guardrails that follow it."""
    traces: dict[str, Record] = {}
    latest: dict[tuple[str, str | None], Record] = {}  # model call, by trace and parent or by trace alone
    waiting: deque[Item] = deque()
    for item in items:
        record = members(item[1])
        data, trace = members(record.get("span_data")), str(record.get("trace_id"))
        places = [(trace, str(record.get("parent_id"))), (trace, None)]
        call = next(filter(None, map(latest.get, places)), None)
        if record.get("object") == "trace":
            traces[str(record.get("id"))] = record
        elif data.get("type") in _MODEL_CALLS:
            latest |= dict.fromkeys(places, data)
        elif call and (data.get("type") in _TOOL_CALLS or data.get("triggered")):
            call.setdefault("later_spans", []).append(data)
            continue
        waiting.append(item)
        if len(waiting) > _MOST_WAITING:
            yield _labelled(waiting.popleft(), traces, latest)
    yield from (_labelled(item, traces, latest) for item in waiting)


def _labelled(item: Item, traces: dict[str, Record], latest: dict[Any, Record]) -> Item:
    if not (isinstance(span := item[1], dict) and span.get("span_data")):
        return item
    for place in ((str(span.get("trace_id")), parent) for parent in (str(span.get("parent_id")), None)):
        if latest.get(place) is span["span_data"]:
            del latest[place]
    trace = traces.get(str(span.get("trace_id")), {})
    span = {key: trace.get(key) for key in ("workflow_name", "group_id")} | span
    span["metadata"] = members(trace.get("metadata")) | members(span.get("metadata"))
    return item[0], span, json.dumps(span), None


def _call_in(data: Record) -> Record:
    if data["type"] == "handoff":  # named as the SDK names its tool
        return {"name": re.sub(r"\W", "_", f"transfer_to_{data.get('to_agent')}").lower()}
    return {"name": data.get("name"), "arguments": data.get("input")}


def _read(span: Record) -> list[Reply]:
    data = members(span.get("span_data"))
    spans, is_model = [data, *data.get("later_spans", ())], data.get("type") in _MODEL_CALLS
    calls = calls_in([_call_in(one) for one in spans if one.get("type") in _TOOL_CALLS])
    is_blocked = any(one.get("triggered") for one in spans)
    if not (is_model or calls or is_blocked):
        return []
    if is_model and span.get("error"):
        replies = [failed(span["error"])]
    elif output := is_model and (data.get("output") or data.get("response")):
        replies = output_replies(output)
    else:
        replies = [Reply() if calls else withheld("the span holds no output")]
    for reply in replies:
        reply.parts = reply.parts or calls
        if is_blocked or (reply.text or "").startswith(_WITHHELD):
            reply.status, reply.detail = "filtered", "a guardrail or a content filter blocked the call"
    request = data.get("input") if is_model else None
    settings = {key: (data | members(data.get("response"))).get(key) for key in ("tools", "instructions")}
    of_call(replies, span.get("id"), span.get("started_at"), request, **settings)
    return with_fields(replies, span, span.get("metadata"), model=data.get("model"))


FORMAT = LogFormat(
    "a trace of the Agents SDK",
    ("span_data", "workflow_name"),
    lambda record: record.get("object") in ("trace", "trace.span"),
    _read,
    "Its `response` spans hold no text: have your trace processor add span_data.response and span_data.input "
    "to what it exports, and keep trace_include_sensitive_data on.",
)
