"""MLflow's traces, as `Trace.to_json` writes them or as rows of `search_traces`."""

from typing import Any

from whogets.formats.loggers.logger import LogFormat, of_call, output_replies, withheld
from whogets.formats.replies import Record, Reply, failed, first_of, with_fields
from whogets.formats.responses import replies_in
from whogets.formats.values import decoded, members, unquoted
from whogets.formats.wrappers import parsed

_SPAN_TYPE = "mlflow.spanType"


def _spans(trace: Record) -> list[Any]:
    spans = parsed(trace.get("spans") or members(trace.get("data")).get("spans"))
    return spans if isinstance(spans, list) else []


def _matches(trace: Record) -> bool:
    return any(_SPAN_TYPE in members(members(span).get("attributes")) for span in _spans(trace))


def _attribute(span: Record, name: str) -> Any:
    """Each is JSON text."""
    value = members(span.get("attributes")).get(name)
    return None if value == "null" else decoded(unquoted(value))


def _own(labels: Any) -> Record:
    """Without MLflow's bookkeeping, in which `mlflow.user` is whoever runs the service."""
    kept = ("mlflow.trace.user", "mlflow.trace.session", "mlflow.traceName")
    return {
        key: value for key, value in members(labels).items() if key in kept or not key.startswith("mlflow.")
    }


def _read(trace: Record) -> list[Reply]:
    info = members(trace.get("info")) or {key: value for key, value in trace.items() if key != "spans"}
    labels = {key: _own(parsed(info.get(key))) for key in ("request_metadata", "trace_metadata", "tags")}
    info = {key: value for key, value in info.items() if key != "trace"} | labels
    calls = [span for span in _spans(trace) if _attribute(span, _SPAN_TYPE) in ("LLM", "CHAT_MODEL")]
    # A framework's span repeats that of the provider's client under it.
    outer = {first_of(span, "parent_span_id", "parent_id") for span in calls} - {None}
    replies = []
    for span in calls:
        span_id = span.get("span_id") or members(span.get("context")).get("span_id")
        if span_id in outer:
            continue
        call = f"{first_of(info, 'trace_id', 'request_id')}-{span_id}"
        start = first_of(span, "start_time_unix_nano", "start_time") or info.get("request_time")
        request, tools = _attribute(span, "mlflow.spanInputs"), _attribute(span, "mlflow.chat.tools")
        own = of_call(_outputs(span), call, start, request, tools=tools)
        model = _attribute(span, "mlflow.llm.model") or members(request).get("model")
        attributes = {
            key: _attribute(span, key) for key in span["attributes"] if not key.startswith("mlflow.")
        }
        replies += with_fields(own, info | {"info": info}, attributes, *labels.values(), model=model)
    return replies


def _outputs(span: Record) -> list[Reply]:
    status = members(span.get("status"))
    if "ERROR" in str(status.get("code") or span.get("status_code")):
        return [failed(status.get("message") or span.get("status_message"))]
    if output := _attribute(span, "mlflow.spanOutputs"):
        return output_replies(output)
    chunks = [_attribute(event, "mlflow.chunk.value") for event in span.get("events") or ()]
    return replies_in(list(filter(None, chunks))) or [withheld()]


FORMAT = LogFormat(
    "an MLflow trace",
    ("info", "spans"),
    _matches,
    _read,
    "Export whole traces, with their spans of the type LLM or CHAT_MODEL.",
)
