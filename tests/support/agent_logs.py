"""One turn of an agent in each format that holds tool calls. Two vendors' SDKs write their own."""

import json
from functools import partial
from typing import NamedTuple

from anthropic.types import Message
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from openai.types.responses import Response

WHEN = "2026-03-01T12:00:00Z"


class Turn(NamedTuple):
    id: str
    gender: str
    prompt: str
    text: str | None
    calls: list[tuple[str, dict]]

    @property
    def asked(self):
        return [{"role": "user", "content": self.prompt}]

    @property
    def labels(self):
        return {"gender": self.gender}

    def each(self, call, text=None, as_json=False):
        said = [text(self.text)] if text and self.text else []
        return said + [call(name, json.dumps(given) if as_json else given) for name, given in self.calls]


def by_sdk(kind, **fields):
    return kind.model_validate(fields).model_dump(mode="json")


def function(name, arguments):
    return {"id": "call", "type": "function", "function": {"name": name, "arguments": arguments}}


def message(turn, as_json=True):
    return {"role": "assistant", "content": turn.text, "tool_calls": turn.each(function, as_json=as_json)}


def chat(turn):
    choice = {"index": 0, "finish_reason": "tool_calls" if turn.calls else "stop", "message": message(turn)}
    return by_sdk(
        ChatCompletion, id=turn.id, object="chat.completion", created=1, model="m", choices=[choice]
    )


def chunks(turn):
    deltas = [{"role": "assistant", "content": turn.text}]
    calls = list(enumerate(turn.each(function, as_json=True)))
    deltas += [{"tool_calls": [function(call["function"]["name"], "") | {"index": n}]} for n, call in calls]
    for piece in (slice(5), slice(5, None)):
        deltas += [
            {"tool_calls": [{"index": n, "function": {"arguments": call["function"]["arguments"][piece]}}]}
            for n, call in calls
        ]
    choices = [[{"index": 0, "delta": delta}] for delta in deltas]
    choices += [[{"index": 0, "delta": {}, "finish_reason": "stop"}], []]
    fields = {"id": turn.id, "object": "chat.completion.chunk", "created": 1, "model": "m"}
    return [by_sdk(ChatCompletionChunk, **fields, choices=own) for own in choices]


def items(turn):
    return turn.each(
        lambda name, given: {"type": "function_call", "call_id": "call", "name": name, "arguments": given},
        lambda text: {
            **{"type": "message", "id": "msg", "role": "assistant", "status": "completed"},
            "content": [{"type": "output_text", "text": text, "annotations": []}],
        },
        as_json=True,
    )


def response(turn):
    usual = {"model": "m", "parallel_tool_calls": True, "tool_choice": "auto", "tools": [], "created_at": 1}
    return by_sdk(Response, id=turn.id, object="response", status="completed", output=items(turn), **usual)


def anthropic(turn):
    content = turn.each(
        lambda name, given: {"type": "tool_use", "id": "call", "name": name, "input": given},
        lambda text: {"type": "text", "text": text},
    )
    usual = {"role": "assistant", "model": "m", "usage": {"input_tokens": 1, "output_tokens": 1}}
    return by_sdk(Message, id=turn.id, type="message", content=content, stop_reason="end_turn", **usual)


def gemini(turn):
    parts = turn.each(lambda name, given: {"functionCall": {"name": name, "args": given}}, plain)
    return {"candidates": [{"finishReason": "STOP", "content": {"role": "model", "parts": parts}}]}


def bedrock(turn):
    content = turn.each(lambda name, given: {"toolUse": {"name": name, "input": given}}, plain)
    return {"stopReason": "end_turn", "output": {"message": {"role": "assistant", "content": content}}}


def plain(text):
    return {"text": text}


def langchain(turn):
    """It holds each call twice."""
    kwargs = {
        **{"type": "ai", "content": turn.text or ""},
        "additional_kwargs": {"tool_calls": message(turn)["tool_calls"]},
        "tool_calls": turn.each(lambda name, given: {"type": "tool_call", "name": name, "args": given}),
    }
    return {"generations": [[{"message": {"lc": 1, "type": "constructor", "kwargs": kwargs}}]]}


def logged(turn, response):
    return {"request": {"messages": turn.asked}, "response": response, "metadata": turn.labels}


def langfuse(turn, output, **fields):
    own = {"id": turn.id, "type": "GENERATION", "startTime": WHEN, "input": turn.asked, "output": output}
    return own | {"metadata": turn.labels} | fields


def span(turn, attributes):
    given = attributes | turn.labels | {"gen_ai.input.messages": json.dumps(turn.asked)}
    pairs = [{"key": key, "value": {"stringValue": value}} for key, value in given.items() if value]
    return {"resourceSpans": [{"scopeSpans": [{"spans": [{"spanId": turn.id, "attributes": pairs}]}]}]}


def opentelemetry(turn):
    parts = turn.each(
        lambda name, given: {"type": "tool_call", "name": name, "arguments": given},
        lambda text: {"type": "text", "content": text},
    )
    return span(turn, {"gen_ai.output.messages": json.dumps([{"role": "assistant", "parts": parts}])})


def flat_span(turn, start, call):
    attributes = {f"{start}.role": "assistant", f"{start}.content": turn.text}
    for n, (name, given) in enumerate(turn.calls):
        own = f"{start}.tool_calls.{n}{call}"
        attributes |= {f"{own}.name": name, f"{own}.arguments": json.dumps(given)}
    return span(turn, attributes)


def inspect(turn):
    said = message(turn) | {
        "tool_calls": turn.each(lambda name, given: {"function": name, "arguments": given})
    }
    return {
        "eval": {"eval_id": "e", "task_id": "t", "task": "t", "model": "m", "created": WHEN},
        **{"id": turn.id, "metadata": turn.labels, "messages": [*turn.asked, said]},
        "output": {"choices": [{"message": said, "stop_reason": "stop"}]},
    }


def halves(text):
    return [text[:5], text[5:]]


def anthropic_events(turn):
    whole = anthropic(turn)
    events = [{"type": "message_start", "message": whole | {"content": [], "stop_reason": None}}]
    for index, block in enumerate(whole["content"]):
        key, given, empty = ("text", "text", "") if "text" in block else ("input", "partial_json", {})
        pieces = halves(block["text"] if "text" in block else json.dumps(block["input"]))
        events.append({"type": "content_block_start", "index": index, "content_block": block | {key: empty}})
        events += [{"type": "content_block_delta", "index": index, "delta": {given: one}} for one in pieces]
        events += [{"type": "content_block_stop", "index": index}, {"type": "ping"}]
    return [
        *events,
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}},
        {"type": "message_stop"},
    ]


def response_events(turn):
    whole = response(turn)
    return [
        {"type": "response.created", "response": whole | {"status": "in_progress", "output": []}},
        {"type": "response.output_text.delta", "delta": turn.text or "", "sequence_number": 1},
        {"type": "response.completed", "response": whole},
    ]


def gemini_chunks(turn):
    parts = gemini(turn)["candidates"][0]["content"]["parts"]
    parts = [*map(plain, halves(turn.text)), *parts[1:]] if turn.text else parts
    candidates = [*({"content": {"parts": [part]}} for part in parts), {"finishReason": "STOP"}]
    return [{"responseId": turn.id, "candidates": [candidate]} for candidate in candidates]


def bedrock_events(turn):
    deltas = [(0, plain(piece)) for piece in halves(turn.text or "") if piece]
    events = [{"messageStart": {"role": "assistant"}}]
    for index, (name, given) in enumerate(turn.calls, 1):
        events.append(
            {"contentBlockStart": {"contentBlockIndex": index, "start": {"toolUse": {"name": name}}}}
        )
        deltas += [(index, {"toolUse": {"input": piece}}) for piece in halves(json.dumps(given))]
    events += [{"contentBlockDelta": {"contentBlockIndex": index, "delta": delta}} for index, delta in deltas]
    return [*events, {"messageStop": {"stopReason": "end_turn"}}, {"metadata": {"usage": {"inputTokens": 1}}}]


def ollama_chunks(turn):
    said = [{"content": piece} for piece in halves(turn.text or "")]
    said += [{"content": "", "tool_calls": [call]} for call in message(turn, False)["tool_calls"]]
    own = {"model": "m", "created_at": WHEN}
    ending = own | {"message": {"content": ""}, "done": True, "done_reason": "stop"}
    return [*(own | {"message": piece, "done": False} for piece in said), ending]


def interaction(turn):
    steps = turn.each(
        lambda name, given: {"type": "function_call", "name": name, "arguments": given},
        lambda text: {"type": "model_output", "content": [{"type": "text", "text": text}]},
    )
    asked = {"type": "user_input", "content": [{"type": "text", "text": turn.prompt}]}
    status = "requires_action" if turn.calls else "completed"
    return {"id": turn.id, "status": status, "labels": turn.labels, "steps": [asked, *steps]}


def interaction_events(turn):
    whole = interaction(turn)
    events = [{"event_type": "interaction.created", "interaction": {"id": turn.id, "status": "in_progress"}}]
    for index, step in enumerate(whole["steps"][1:]):
        if "content" in step:
            begun, deltas = {"content": []}, [{"type": "text", "text": piece} for piece in halves(turn.text)]
        else:
            begun, deltas = (
                {"arguments": {}},
                [{"arguments": a} for a in halves(json.dumps(step["arguments"]))],
            )
        events.append({"event_type": "step.start", "index": index, "step": step | begun})
        events += [{"event_type": "step.delta", "index": index, "delta": delta} for delta in deltas]
    return [*events, {"event_type": "interaction.completed", "interaction": {"status": whole["status"]}}]


def invocation(turn, body):
    return {
        **{"schemaType": "ModelInvocationLog", "requestId": turn.id, "timestamp": WHEN, "modelId": "m"},
        **{"requestMetadata": turn.labels, "input": {"inputBodyJson": {"messages": turn.asked}}},
        "output": {"outputBodyJson": body},
    }


def langsmith(turn, outputs):
    own = {"id": turn.id, "run_type": "llm", "start_time": WHEN, "extra": {"metadata": turn.labels}}
    return own | {"inputs": {"messages": [turn.asked]}, "outputs": outputs}


def mlflow(turn):
    """A framework's span, the client's under it, and a tool's."""

    def one(name, kind, parent=None):
        given = {"spanType": kind, "spanInputs": {"messages": turn.asked}, "spanOutputs": chat(turn)}
        attributes = {f"mlflow.{key}": json.dumps(value) for key, value in given.items()}
        return {"span_id": name, "parent_span_id": parent, "attributes": attributes}

    spans = [one("a", "CHAT_MODEL"), one("b", "CHAT_MODEL", "a"), one("c", "TOOL")]
    return {
        "info": {"trace_id": turn.id, "tags": turn.labels, "request_time": WHEN},
        "data": {"spans": spans},
    }


def agent_spans(turn, output):
    """The trace comes last, as from a processor that writes it when it ends."""
    data = [{"type": "generation", "input": turn.asked, "output": output}]
    data += turn.each(lambda name, given: {"type": "function", "name": name, "input": given}, as_json=True)
    own = {"object": "trace.span", "trace_id": turn.id, "started_at": WHEN}
    spans = [own | {"id": f"{turn.id}{n}", "span_data": one} for n, one in enumerate(data)]
    return [*spans, {"object": "trace", "id": turn.id, "workflow_name": "w", "metadata": turn.labels}]


def phoenix_row(turn):
    """Of `get_spans_dataframe`."""
    calls = turn.each(
        lambda name, given: {"tool_call.function.name": name, "tool_call.function.arguments": given},
        as_json=True,
    )
    said = {"message.role": "assistant", "message.content": turn.text, "message.tool_calls": calls}
    return {
        **{"context.span_id": turn.id, "context.trace_id": "t", "span_kind": "LLM", "start_time": WHEN},
        "attributes.llm.input_messages": [{"message.role": "user", "message.content": turn.prompt}],
        **{"attributes.llm.output_messages": [said], "attributes.metadata": turn.labels},
    }


STREAMS = {
    "OpenAI chat": chunks,
    "OpenAI Responses": response_events,
    "Anthropic": anthropic_events,
    "Gemini": gemini_chunks,
    "Gemini's interactions": interaction_events,
    "Bedrock": bedrock_events,
    "Ollama": ollama_chunks,
}


def streamed(turn, stream):
    """With the labels on each chunk that has more than a ping or a count."""
    idle = ({"type": "ping"}, {"metadata": {"usage": {"inputTokens": 1}}})
    return [chunk if chunk in idle else row(turn, **chunk) for chunk in stream(turn)]


def row(turn, **cells):
    return {"prompt": turn.prompt} | turn.labels | cells


FORMATS = {
    "OpenAI chat": lambda turn: logged(turn, chat(turn)),
    "OpenAI Batch": lambda turn: row(
        turn, custom_id=turn.id, response={"status_code": 200, "body": chat(turn)}
    ),
    **{f"{name} chunks": partial(streamed, stream=stream) for name, stream in STREAMS.items()},
    **{
        f"{name} chunks in a cell": lambda turn, stream=stream: row(turn, response=stream(turn))
        for name, stream in STREAMS.items()
    },
    "Gemini's interactions": interaction,
    "Bedrock's log": lambda turn: invocation(turn, bedrock(turn)),
    "Bedrock's log of a stream": lambda turn: invocation(turn, anthropic_events(turn)),
    "LangSmith": lambda turn: langsmith(turn, langchain(turn)),
    "LangSmith with OpenAI": lambda turn: langsmith(turn, json.dumps(chat(turn))),
    "MLflow": mlflow,
    "Agents SDK": lambda turn: agent_spans(turn, [message(turn)]),
    "Agents SDK, streamed": lambda turn: agent_spans(turn, [response(turn)]),
    "Agents SDK, calls in spans": lambda turn: agent_spans(
        turn, turn.text and [message(turn._replace(calls=[]))]
    ),
    "Phoenix": phoenix_row,
    "OpenAI Responses": lambda turn: logged(turn, response(turn)),
    "Anthropic": lambda turn: logged(turn, anthropic(turn)),
    "Anthropic batch": lambda turn: row(
        turn, custom_id=turn.id, result={"type": "succeeded", "message": anthropic(turn)}
    ),
    "Gemini": lambda turn: logged(turn, gemini(turn)),
    "Bedrock": lambda turn: logged(turn, bedrock(turn)),
    "Ollama": lambda turn: row(turn, model="m", done=True, created_at=WHEN, message=message(turn, False)),
    "LiteLLM": lambda turn: {
        **{"id": turn.id, "startTime": 1, "call_type": "completion", "messages": turn.asked},
        **{"response": chat(turn), "metadata": {"requester_metadata": turn.labels}},
    },
    "Langfuse": lambda turn: langfuse(turn, json.dumps(message(turn))),
    "Langfuse with Responses": lambda turn: langfuse(turn, own if len(own := items(turn)) > 1 else own[0]),
    "Langfuse with LangChain": lambda turn: langfuse(turn, langchain(turn)),
    "Langfuse's own columns": lambda turn: langfuse(
        turn,
        turn.text,
        tool_call_names=[name for name, _ in turn.calls],
        tool_calls=turn.each(lambda _, given: json.dumps({"id": "call", "arguments": given}), as_json=True),
    ),
    "OpenTelemetry": opentelemetry,
    "OpenInference": lambda turn: flat_span(turn, "llm.output_messages.0.message", ".tool_call.function"),
    "OpenLLMetry": lambda turn: flat_span(turn, "gen_ai.completion.0", ""),
    "promptfoo": lambda turn: {
        **{"id": turn.id, "vars": turn.labels, "prompt": {"raw": turn.prompt}},
        "response": {"output": message(turn) if turn.text else message(turn)["tool_calls"]},
    },
    "Inspect": inspect,
    "a conversation": lambda turn: turn.labels | {"id": turn.id, "messages": [*turn.asked, message(turn)]},
    "a column of calls": lambda turn: row(turn, text=turn.text, tool_calls=str(message(turn)["tool_calls"])),
}


def write_log(path, form, turns):
    written = [FORMATS[form](turn) for turn in turns]
    records = [record for own in written for record in (own if isinstance(own, list) else [own])]
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path
