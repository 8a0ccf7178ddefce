"""Phoenix's spans, from its API or its data frames. OpenTelemetry's console exporter writes the same form."""

from collections.abc import Iterator
from typing import Any

from whogets.formats.loggers.logger import LogFormat, in_utc
from whogets.formats.loggers.spans import span_replies
from whogets.formats.replies import Record, Reply
from whogets.formats.values import members
from whogets.formats.wrappers import parsed

_WHOLE = (".value", ".content", ".text", ".arguments", ".json_schema", ".invocation_parameters", ".messages")


def _matches(span: Record) -> bool:
    if "context.span_id" in span or "context.trace_id" in span:
        return "span_kind" in span
    return "attributes" in span and "span_id" in members(span["context"])


def _flattened(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Phoenix nests the attributes that were sent to it with dots and numbers in their names."""
    if not name.endswith(_WHOLE):
        value = parsed(value)
        if (
            isinstance(value, list)
            and name.startswith("llm.")
            and any(isinstance(one, dict) for one in value)
        ):
            value = dict(enumerate(value))
        if isinstance(value, dict):
            for key, inner in value.items():
                yield from _flattened(f"{name}.{key}" if name else str(key), inner)
            return
    if value not in (None, "") and value == value:  # pandas has NaN for what is missing
        yield name, value


def _read(span: Record) -> list[Reply]:
    given = {
        key.removeprefix("attributes."): value for key, value in span.items() if key.startswith("attributes.")
    }
    given |= members(members(span.get("resource")).get("attributes")) | members(span.get("attributes"))
    kind = (
        {"openinference.span.kind": span["span_kind"]}
        if span.get("span_kind") not in (None, "UNKNOWN")
        else {}
    )
    context, status = members(span.get("context")), members(span.get("status"))
    as_otlp = {
        "traceId": span.get("context.trace_id") or context.get("trace_id"),
        "spanId": span.get("context.span_id") or context.get("span_id"),
        "startTimeUnixNano": in_utc(span.get("start_time")),
        "status": {
            "code": span.get("status_code") or status.get("status_code"),
            "message": span.get("status_message") or status.get("description"),
        },
    }
    return span_replies(as_otlp, dict(_flattened("", given)) | kind, [])


FORMAT = LogFormat(
    "a Phoenix export",
    ("context", "context.span_id", "context.trace_id"),
    _matches,
    _read,
    "Export spans of the kind LLM, from a service that does not set OPENINFERENCE_HIDE_OUTPUTS.",
)
