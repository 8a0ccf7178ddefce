"""OpenTelemetry's spans and log events, in OTLP JSON."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from whogets.formats.loggers.logger import LogFormat
from whogets.formats.loggers.spans import OUTPUT_MESSAGES, span_replies
from whogets.formats.replies import Record, Reply
from whogets.formats.values import members

IS_EVENT = "otel.is_event"


def _read(export: Record) -> list[Reply]:
    replies = []
    for span, attributes in _entries(export, "Spans", "spans"):
        events = [
            (event.get("name"), _attributes(event.get("attributes"))) for event in span.get("events") or ()
        ]
        replies += span_replies(span, attributes, events)
    asked: dict[Any, list[tuple[Any, Record]]] = defaultdict(list)
    for entry, attributes in _entries(export, "Logs", "logRecords"):
        event = (entry.get("eventName") or attributes.get("event.name"), members(_value(entry.get("body"))))
        if event[0] == "gen_ai.choice" or OUTPUT_MESSAGES in attributes:
            for reply in span_replies(entry, attributes, [*asked[entry.get("spanId")], event]):
                reply.fields[IS_EVENT] = True
                replies.append(reply)
        elif str(event[0]).endswith(".message"):
            asked[entry.get("spanId")].append(event)
    return replies


def _entries(export: Record, signal: str, key: str) -> Iterator[tuple[Record, Record]]:
    for resource in export.get(f"resource{signal}") or ():
        shared = _attributes((resource.get("resource") or {}).get("attributes"))
        for scope in resource.get(f"scope{signal}") or resource.get(f"instrumentationLibrary{signal}") or ():
            for entry in scope.get(key) or ():
                yield entry, shared | _attributes(entry.get("attributes"))


def _attributes(pairs: list[Record] | None) -> Record:
    return {pair["key"]: _value(pair.get("value")) for pair in pairs or ()}


def _value(wrapped: Record | None) -> Any:
    for kind, value in (wrapped or {}).items():
        if kind == "arrayValue":
            return [_value(item) for item in value.get("values") or ()]
        return _attributes(value.get("values")) if kind == "kvlistValue" else value
    return None


FORMAT = LogFormat(
    "an OpenTelemetry trace",
    ("resourceSpans", "resourceLogs"),
    lambda record: True,
    _read,
    "Content is opt-in: set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only and "
    "OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental in the instrumented service.",
)
