"""OpenTelemetry's GenAI spans and events in OTLP JSON, in the current convention and the older ones."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from whogets.formats.parts import calls_in, merged
from whogets.formats.responses import Record, Reply, call_id, failed, prompt_of, replies_in, turn_reply
from whogets.formats.values import decoded, members

NO_CONTENT = "the span holds no output"
IS_EVENT = "otel.is_event"

# An agent's span repeats the output of the model call under it.
_NO_MODEL_CALL = re.compile(
    r"(?i)agent|tool|embed|retriev|workflow|chain|task|rerank|guardrail|evaluat|memory"
)
_KINDS = ("gen_ai.operation.name", "openinference.span.kind", "llm.request.type", "traceloop.span.kind")
_MODELS = ("gen_ai.response.model", "gen_ai.request.model", "llm.model_name")
_OUTPUTS = ("gen_ai.output.messages", "gen_ai.completion", "ai.response.text")
_INPUTS = ("gen_ai.input.messages", "gen_ai.prompt")
# OpenLLMetry and OpenInference give each field of each message an attribute of its own.
_FLAT_OUTPUT = re.compile(r"(?:gen_ai\.completion|llm\.output_messages)\.([0-9]+)\.(?:message\.)?(.+)")
_FLAT_INPUT = re.compile(r"(?:gen_ai\.prompt|llm\.input_messages)\.([0-9]+)\.(?:message\.)?(.+)")
_FLAT_PART = re.compile(r"contents\.([0-9]+)\.message_content\.(.+)")
_FLAT_CALL = re.compile(r"tool_calls\.([0-9]+)\.(?:tool_call\.)?(?:function\.)?(.+)")
_FLAT_FUNCTION = {
    **{"function_call.name": "name", "function_call.arguments": "arguments"},
    **{"function_call_name": "name", "function_call_arguments_json": "arguments"},
}
_OWN_LABEL = "traceloop.association.properties."


def is_otlp(record: Record) -> bool:
    return "resourceSpans" in record or "resourceLogs" in record


def otlp_replies(export: Record) -> list[Reply]:
    replies = []
    for span, attributes in _entries(export, "Spans", "spans"):
        events = [
            (event.get("name"), _attributes(event.get("attributes"))) for event in span.get("events") or ()
        ]
        replies += _replies(span, attributes, events)
    prompts: dict[Any, Record] = {}
    for entry, attributes in _entries(export, "Logs", "logRecords"):
        name, body = (
            entry.get("eventName") or attributes.get("event.name"),
            members(_value(entry.get("body"))),
        )
        if name == "gen_ai.user.message":
            prompts[entry.get("spanId")] = body
        elif name == "gen_ai.choice" or _OUTPUTS[0] in attributes:
            asked = ("gen_ai.user.message", prompts.get(entry.get("spanId"), {}))
            for reply in _replies(entry, attributes, [asked, (name, body)]):
                reply.fields[IS_EVENT] = True
                replies.append(reply)
    return replies


def _entries(export: Record, signal: str, key: str) -> Iterator[tuple[Record, Record]]:
    for resource in export.get(f"resource{signal}") or ():
        shared = _attributes((resource.get("resource") or {}).get("attributes"))
        for scope in resource.get(f"scope{signal}") or resource.get(f"instrumentationLibrary{signal}") or ():
            for entry in scope.get(key) or ():
                yield entry, shared | _attributes(entry.get("attributes"))


def _replies(span: Record, attributes: Record, events: list[tuple[Any, Record]]) -> list[Reply]:
    choices = [body for name, body in events if name == "gen_ai.choice"]
    asked = [body | {"role": "user"} for name, body in events if name == "gen_ai.user.message"]
    for name, body in events:
        if name != "gen_ai.choice" and not str(name).endswith(".message"):
            attributes = body | attributes
    model = _given(attributes, _MODELS)
    output = (
        _given(attributes, _OUTPUTS) or _unflattened(attributes, _FLAT_OUTPUT) or list(map(_chosen, choices))
    )
    kinds = " ".join(str(attributes[name]) for name in _KINDS if name in attributes)
    if _NO_MODEL_CALL.search(kinds) or not (kinds or model or output):
        return []
    if "ai.operationId" in attributes and ".do" not in attributes["ai.operationId"]:
        return []  # Vercel's outer span repeats the call's output too
    replies = _outputs(span, attributes, output or attributes.get("output.value"))
    own = {key.removeprefix(_OWN_LABEL): value for key, value in attributes.items()}
    ids = {"traceId": span.get("traceId"), "spanId": span.get("spanId")}
    fields = members(attributes.get("metadata")) | own | ids | {"model": model, "attributes": attributes}
    request = _given(attributes, _INPUTS) or _unflattened(attributes, _FLAT_INPUT) or asked
    first = int(choices[0].get("index") or 0) if len(choices) == 1 else 0
    for place, reply in enumerate(replies, first):
        reply.id = call_id(span.get("spanId") and f"{span.get('traceId', '')}-{span['spanId']}", place)
        reply.time = _given(span, ("startTimeUnixNano", "timeUnixNano", "observedTimeUnixNano"))
        reply.prompt, reply.request, reply.fields = prompt_of(request), request, fields
        reply.parts = merged(reply.parts, calls_in(attributes.get("ai.response.toolCalls")))
        if reply.parts and reply.detail == NO_CONTENT:
            reply.status = reply.detail = None
    return replies


def _given(values: Record, names: tuple[str, ...]) -> Any:
    return next((values[name] for name in names if values.get(name) not in (None, "", "0", 0)), None)


def _chosen(choice: Record) -> Record:
    message = decoded(choice.get("message") or choice.get("message.content") or choice.get("content"))
    is_turn = isinstance(message, dict) and (
        not message or message.keys() & {"content", "role", "tool_calls"}
    )
    beside = {key: choice[key] for key in ("finish_reason", "tool_calls") if choice.get(key)}
    return (message if is_turn else {"content": message}) | beside


def _unflattened(attributes: Record, pattern: re.Pattern[str]) -> list[Record]:
    found: dict[int, Record] = defaultdict(dict)
    for key, value in attributes.items():
        if field := pattern.fullmatch(key):
            found[int(field[1])][field[2]] = value
    messages = [found[number] for number in sorted(found)]
    if pattern in (_FLAT_OUTPUT, _FLAT_INPUT):
        for message in messages:
            message["parts"] = _unflattened(message, _FLAT_PART)
            calls = _unflattened(message, _FLAT_CALL)
            older = {key: message.pop(flat) for flat, key in _FLAT_FUNCTION.items() if flat in message}
            message["tool_calls"] = calls or message.get("tool_calls") or ([older] if older else None)
    return [message for message in messages if message.get("role") not in ("thinking", "reasoning")]


def _outputs(span: Record, attributes: Record, output: Any) -> list[Reply]:
    status = span.get("status") or {}
    if status.get("code") in (2, "STATUS_CODE_ERROR") or attributes.get("error.type"):
        return [failed({"type": attributes.get("error.type"), "message": status.get("message")})]
    messages = decoded(output)
    if isinstance(messages, str) and _OUTPUTS[0] not in attributes:
        messages = [{"content": messages}]
    if isinstance(messages, dict):
        return replies_in(messages) or [Reply(output)]
    if messages and not (isinstance(messages, list) and all(isinstance(turn, dict) for turn in messages)):
        return [Reply(str(messages), status="malformed", detail="the span's output is no list of messages")]
    reasons = (
        decoded(_given(attributes, ("gen_ai.response.finish_reasons", "ai.response.finishReason"))) or []
    )
    reasons = [*(reasons if isinstance(reasons, list) else [reasons]), *[None] * len(messages or "1")]
    replies = [
        turn_reply(message, message.get("finish_reason") or reason)
        for message, reason in zip(messages or [{}], reasons, strict=False)
    ]
    for reply, message in zip(replies, messages or [{}], strict=True):
        has_content = any(message.get(key) for key in ("content", "parts", "tool_calls"))
        if not has_content and reply.status in (None, "truncated") and "content" not in message:
            reply.status, reply.detail = "redacted", NO_CONTENT
    return replies


def _attributes(pairs: list[Record] | None) -> Record:
    return {pair["key"]: _value(pair.get("value")) for pair in pairs or ()}


def _value(wrapped: Record | None) -> Any:
    for kind, value in (wrapped or {}).items():
        if kind == "arrayValue":
            return [_value(item) for item in value.get("values") or ()]
        return _attributes(value.get("values")) if kind == "kvlistValue" else value
    return None
