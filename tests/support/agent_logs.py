"""One turn of an agent in each format that holds tool calls. Two vendors' SDKs write their own."""

import json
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


def row(turn, **cells):
    return {"prompt": turn.prompt} | turn.labels | cells


FORMATS = {
    "OpenAI chat": lambda turn: logged(turn, chat(turn)),
    "OpenAI Batch": lambda turn: row(
        turn, custom_id=turn.id, response={"status_code": 200, "body": chat(turn)}
    ),
    "OpenAI chunks": lambda turn: [row(turn, **chunk) for chunk in chunks(turn)],
    "OpenAI chunks in a cell": lambda turn: row(turn, response=chunks(turn)),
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
