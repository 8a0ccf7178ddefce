"""OpenTelemetry GenAI spans, in OTLP JSON."""

from typing import Any

from whogets.reading.responses import Reply, failed, finished, prompt_of, text_of
from whogets.reading.values import decoded

_MODEL_CALLS = ("chat", "text_completion", "generate_content")
_OUTPUT = "gen_ai.output.messages"


def span_replies(export: dict[str, Any]) -> list[Reply]:
    replies = []
    for resource in export["resourceSpans"]:
        shared = _attributes((resource.get("resource") or {}).get("attributes"))
        for scope in resource.get("scopeSpans") or ():
            for span in scope.get("spans") or ():
                replies += _replies(span, shared)
    return replies


def _replies(span: dict[str, Any], shared: dict[str, Any]) -> list[Reply]:
    attributes = shared | _attributes(span.get("attributes"))
    for event in span.get("events") or ():
        attributes = _attributes(event.get("attributes")) | attributes
    model = attributes.get("gen_ai.response.model") or attributes.get("gen_ai.request.model")
    operation = attributes.get("gen_ai.operation.name")
    # An agent's span repeats the output of the model call under it.
    if not (operation in _MODEL_CALLS if operation else model or _OUTPUT in attributes):
        return []
    replies = _outputs(span, attributes)
    fields = {**attributes, "model": model, "attributes": attributes, "traceId": span.get("traceId")}
    for place, reply in enumerate(replies):
        if span.get("spanId"):
            reply.id = f"{span.get('traceId', '')}-{span['spanId']}:{place}".removesuffix(":0")
        reply.time = span.get("startTimeUnixNano")
        reply.prompt = prompt_of(attributes.get("gen_ai.input.messages"))
        reply.fields = fields
    return replies


def _outputs(span: dict[str, Any], attributes: dict[str, Any]) -> list[Reply]:
    status = span.get("status") or {}
    if status.get("code") in (2, "STATUS_CODE_ERROR") or attributes.get("error.type"):
        return [failed({"type": attributes.get("error.type"), "message": status.get("message")})]
    messages = decoded(attributes.get(_OUTPUT))
    if not messages:
        return [Reply(status="redacted", detail=f"the span has no {_OUTPUT}")]
    if not isinstance(messages, list) or not all(isinstance(message, dict) for message in messages):
        return [
            Reply(str(messages), status="malformed", detail=f"{_OUTPUT} is not a list of messages in JSON")
        ]
    reasons = decoded(attributes.get("gen_ai.response.finish_reasons")) or []
    reasons = [*(reasons if isinstance(reasons, list) else [reasons]), *[None] * len(messages)]
    return [
        finished(
            text_of(message.get("parts") or message.get("content")), message.get("finish_reason") or reason
        )
        for message, reason in zip(messages, reasons, strict=False)
    ]


def _attributes(pairs: list[dict[str, Any]] | None) -> dict[str, Any]:
    return {pair["key"]: _value(pair.get("value")) for pair in pairs or ()}


def _value(wrapped: dict[str, Any] | None) -> Any:
    for kind, value in (wrapped or {}).items():
        if kind == "arrayValue":
            return [_value(item) for item in value.get("values") or ()]
        return _attributes(value.get("values")) if kind == "kvlistValue" else value
    return None
