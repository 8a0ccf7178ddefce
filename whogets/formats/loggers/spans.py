"""A model call in a span's attributes: OpenTelemetry's GenAI convention, OpenInference and OpenLLMetry."""

import re
from collections import defaultdict
from typing import Any

from whogets.formats.loggers.logger import of_call
from whogets.formats.parts import PART, Part, calls_in, merged
from whogets.formats.replies import Record, Reply, call_id, failed, first_of, turn_reply, with_reason
from whogets.formats.responses import is_response, replies_in, replies_of
from whogets.formats.turns import speaker, turns_in
from whogets.formats.values import decoded, members

NO_CONTENT = "the span holds no output"
OUTPUT_MESSAGES = "gen_ai.output.messages"

# An agent's span repeats the output of the model call under it.
_NO_MODEL_CALL = re.compile(
    r"(?i)agent|tool|embed|retriev|workflow|chain|task|rerank|guardrail|evaluat|memory|prompt|unknown"
)
_KINDS = ("gen_ai.operation.name", "openinference.span.kind", "llm.request.type", "traceloop.span.kind")
_MODELS = ("gen_ai.response.model", "gen_ai.request.model", "llm.model_name")
_OUTPUTS = (OUTPUT_MESSAGES, "gen_ai.completion", "ai.response.text")
_INPUTS = ("gen_ai.input.messages", "gen_ai.prompt", "ai.prompt.messages")
_REASONS = ("gen_ai.response.finish_reasons", "ai.response.finishReason", "llm.finish_reason")
# OpenLLMetry and OpenInference give each field of each message an attribute of its own.
_FLAT_OUTPUT = re.compile(r"(?:gen_ai\.completion|llm\.output_messages)\.([0-9]+)\.(?:message\.)?(.+)")
_FLAT_INPUT = re.compile(r"(?:gen_ai\.prompt|llm\.input_messages)\.([0-9]+)\.(?:message\.)?(.+)")
_FLAT_TOOL = re.compile(r"llm\.(?:tools|request\.functions)\.([0-9]+)\.(?:tool\.)?(.+)")
_FLAT_PART = re.compile(r"contents\.([0-9]+)\.message_content\.(.+)")
_FLAT_CALL = re.compile(r"tool_calls\.([0-9]+)\.(?:tool_call\.)?(?:function\.)?(.+)")
_FLAT_FUNCTION = {
    **{"function_call.name": "name", "function_call.arguments": "arguments"},
    **{"function_call_name": "name", "function_call_arguments_json": "arguments"},
}
_OWN_LABEL = re.compile(r"(?:traceloop\.association\.properties|(?:ai\.telemetry\.)?metadata)\.")
_HIDDEN = "__REDACTED__"


def span_replies(span: Record, attributes: Record, events: list[tuple[Any, Record]]) -> list[Reply]:
    """`span` has OTLP's names for its ids, time and status."""
    choices = [body for name, body in events if name == "gen_ai.choice"]
    asked = []
    for name, body in events:
        if str(name).endswith(".message"):
            asked.append(body | {"role": name.split(".")[-2]})
        elif name != "gen_ai.choice":
            attributes = body | attributes
    kinds = " ".join(str(attributes[name]) for name in _KINDS if name in attributes)
    if _NO_MODEL_CALL.search(kinds) or ".do" not in attributes.get("ai.operationId", ".do"):
        return []  # Vercel's outer span repeats the call's output too
    attributes = {key: value for key, value in attributes.items() if value != _HIDDEN}
    model = first_of(attributes, *_MODELS)
    output = (
        first_of(attributes, *_OUTPUTS) or _messages(attributes, _FLAT_OUTPUT) or list(map(_chosen, choices))
    )
    if not (kinds or model or output):
        return []
    replies = _outputs(span, attributes, output)
    call = span.get("spanId") and f"{span.get('traceId', '')}-{span['spanId']}"
    times = map(span.get, ("startTimeUnixNano", "timeUnixNano", "observedTimeUnixNano"))
    time = next((time for time in times if time not in (None, "", "0", 0)), None)
    system, tools = decoded(attributes.get("gen_ai.system_instructions")), _tools(attributes)
    of_call(replies, call, time, _request(attributes) or asked, system=system, tools=tools)
    if len(choices) == 1:
        replies[0].id = call_id(call, int(choices[0].get("index") or 0))
    labels = {key[own.end() :]: value for key, value in attributes.items() if (own := _OWN_LABEL.match(key))}
    ids = {"traceId": span.get("traceId"), "spanId": span.get("spanId")}
    fields = members(attributes.get("tag.tags")) | members(attributes.get("metadata")) | labels | attributes
    fields |= ids | {"model": model, "attributes": attributes}
    for reply in replies:
        reply.fields = fields
        reply.parts = merged(reply.parts, calls_in(attributes.get("ai.response.toolCalls")))
        if reply.parts and reply.detail == NO_CONTENT:
            reply.status = reply.detail = None
    return replies


def _request(attributes: Record) -> Any:
    """OpenInference keeps the body as it was sent, beside its own account of the turns."""
    turns = first_of(attributes, *_INPUTS) or _messages(attributes, _FLAT_INPUT)
    body = decoded(attributes.get("input.value"))
    is_whole = isinstance(body, dict) and "model" in body and any(map(speaker, turns_in(body)))
    return body if is_whole else turns or body


def _tools(attributes: Record) -> Any:
    given = first_of(attributes, "gen_ai.tool.definitions", "ai.prompt.tools")
    return given or [tool.get("json_schema", tool) for tool in _unflattened(attributes, _FLAT_TOOL)]


def _chosen(choice: Record) -> Record:
    message = decoded(first_of(choice, "message", "message.content", "content"))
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
    return [found[number] for number in sorted(found)]


def _messages(attributes: Record, pattern: re.Pattern[str]) -> list[Record]:
    messages = _unflattened(attributes, pattern)
    for message in messages:
        message["parts"] = _unflattened(message, _FLAT_PART)
        calls = _unflattened(message, _FLAT_CALL)
        older = {key: message.pop(flat) for flat, key in _FLAT_FUNCTION.items() if flat in message}
        message["tool_calls"] = calls or message.get("tool_calls") or ([older] if older else None)
    return [message for message in messages if message.get("role") not in ("thinking", "reasoning")]


def _outputs(span: Record, attributes: Record, output: Any) -> list[Reply]:
    status, value = span.get("status") or {}, decoded(attributes.get("output.value"))
    if status.get("code") in (2, "STATUS_CODE_ERROR", "ERROR") or attributes.get("error.type"):
        return [failed({"type": attributes.get("error.type"), "message": status.get("message")})]
    reasons = decoded(first_of(attributes, *_REASONS)) or [None]
    reasons = reasons if isinstance(reasons, list) else [reasons]
    if is_response(value):  # only this has a refusal, and tells commentary from the answer
        return with_reason(replies_of(value), reasons[0])
    messages = decoded(output or value)
    if isinstance(messages, str) and OUTPUT_MESSAGES not in attributes:
        messages = [{"content": messages}]
    if isinstance(messages, dict):
        return with_reason(replies_in(messages) or [Reply(output or attributes["output.value"])], reasons[0])
    if messages and not (isinstance(messages, list) and all(isinstance(turn, dict) for turn in messages)):
        return [Reply(str(messages), status="malformed", detail="the span's output is no list of messages")]
    if output and isinstance(value, dict) and not any(reasons):  # a framework's envelope may hold them
        reasons = [reply.finish_reason for reply in replies_in(value) or ()]
    messages, reasons = messages or [{}], [*reasons, *[None] * len(messages or "1")]
    if len(messages) > 1 and _are_items(messages, attributes):
        return with_reason([_one_answer(messages)], reasons[0])
    return list(map(_choice, messages, reasons))


def _choice(message: Record, reason: Any) -> Reply:
    reply = turn_reply(message, message.get("finish_reason") or reason)
    if reply.status in (None, "truncated") and not (
        first_of(message, "parts", "tool_calls") or "content" in message
    ):
        reply.status, reply.detail = "redacted", NO_CONTENT
    elif speaker(message) == "other":
        reply.text = None
    return reply


def _are_items(messages: list[Record], attributes: Record) -> bool:
    """Whether they are the steps of one answer, as a call of the Responses API gives them, and no choices."""
    settings = members(attributes.get("llm.invocation_parameters"))
    if settings:
        return first_of(settings, "n", "candidate_count", "candidateCount") in (None, 1)
    only_reasons = (message.get("parts") and not turn_reply(message).text for message in messages[:-1])
    return any(speaker(message) == "other" for message in messages) or any(only_reasons)


def _one_answer(messages: list[Record]) -> Reply:
    """Text that has a tool's call and then more text after it is commentary."""
    steps = [turn_reply(message) for message in messages if speaker(message) != "other"]
    last_text = max((place for place, step in enumerate(steps) if step.text), default=0)
    start = max((place + 1 for place, step in enumerate(steps[:last_text]) if step.parts), default=0)
    reply = Reply("\n\n".join(step.text for step in steps[start:] if step.text) or None)
    reply.parts = tuple(part for step in steps for part in step.parts)
    reply.parts += (Part(PART, "commentary"),) if any(step.text for step in steps[:start]) else ()
    return reply
