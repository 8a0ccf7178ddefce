"""All that a model was given in one call, in one form whatever the vendor. A replay asks it again."""

import json
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from whogets.formats.parts import TOOL, calls_apart, parts_in
from whogets.formats.replies import Record, content_of, first_of, text_of
from whogets.formats.turns import ASSISTANT, USER, role_of, speaker, turns_in
from whogets.formats.values import as_text, decoded, keyword

# What a call may have had that this form does not carry.
MEDIA, EARLIER_TURNS, PROVIDER_TOOLS, TOOL_RESULTS = (
    "media",
    "earlier turns",
    "provider tools",
    "tool results",
)

_SYSTEM_KEYS = ("system", "instructions", "systemInstruction", "system_instruction", "system_prompt")
_SYSTEM_ROLES = ("system", "developer", "systemmessage")
_STORED_HISTORY = ("previous_response_id", "previous_interaction_id", "cachedContent", "cached_content")
_RESULT_ROLES = (
    "tool",
    "toolmessage",
    "function",
    "functionresponse",
    "toolresult",
    "observation",
    "ipython",
)
_RESULT_TYPES = (
    *("toolresult", "functioncalloutput", "customtoolcalloutput", "functionresult", "functionresponse"),
    *("toolcallresponse", "toolreturn"),
)
_ID_KEYS = ("tool_call_id", "call_id", "tool_use_id", "toolUseId", "toolCallId")
_MEDIA_WORDS = ("image", "audio", "video", "file", "document", "inlinedata", "blob")
_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema", "parametersJsonSchema", "parameters_json_schema")


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: str  # JSON text, as logged


class Turn(NamedTuple):
    role: Literal["user", "assistant", "tool"]
    text: str
    calls: tuple[ToolCall, ...] = ()
    call_id: str | None = None  # of the call that a tool's turn answers


class Tool(NamedTuple):
    name: str
    description: str
    parameters: dict[str, Any]  # a JSON schema


class Asked(NamedTuple):
    """Its turns end with a user's or a tool's, and each call in them has its result."""

    system: str | None
    turns: tuple[Turn, ...]
    tools: tuple[Tool, ...] = ()
    lacks: frozenset[str] = frozenset()

    def to_json(self) -> str:
        text = json.dumps([self.system, self.turns, self.tools, sorted(self.lacks)], ensure_ascii=False)
        return text.encode(errors="replace").decode()  # half of an emoji, cut in two by a logger

    @classmethod
    def from_json(cls, text: str) -> "Asked":
        system, turns, tools, lacks = json.loads(text)
        turns = [Turn(role, said, tuple(map(ToolCall._make, calls)), to) for role, said, calls, to in turns]
        return cls(system, tuple(turns), tuple(map(Tool._make, tools)), frozenset(lacks))


def asked_in(request: Any) -> Asked | None:
    """Of a prompt, a list of turns, a request's body or a batch's line. None if no user or tool speaks in it.

    What the assistant said after the last of those is the reply, and is left out.
    """
    body = decoded(request)
    if isinstance(body, dict) and "custom_id" in body:
        request = body = first_of(body, "body", "params") or body
    settings = body if isinstance(body, dict) else {}
    settings = settings["config"] | settings if isinstance(settings.get("config"), dict) else settings
    history = _History()
    for turn in turns_in(request):
        if isinstance(turn, dict):
            history.add(turn)
    turns = history.answered_turns()
    if not turns:  # other JSON is what the user typed
        is_typed = isinstance(request, str) and request.strip() and not any(map(speaker, turns_in(request)))
        return Asked(None, (Turn("user", request),)) if is_typed else None
    given = text_of(first_of(settings, *_SYSTEM_KEYS))
    system = "\n\n".join(dict.fromkeys(filter(None, [given, *history.system])))
    tools = list(_tools(first_of(settings, "tools", "functions", "toolConfig")))
    lacks = history.lacks | ({PROVIDER_TOOLS} if None in tools else set())
    lacks |= {EARLIER_TURNS} if first_of(settings, *_STORED_HISTORY) else set()
    return Asked(system or None, tuple(turns), tuple(filter(None, tools)), frozenset(lacks))


class _History:
    """Collects turns, and pairs each tool's result with its call: by id, else by name, else in order."""

    def __init__(self) -> None:
        self.system: list[str | None] = []
        self.lacks: set[str] = set()
        self._turns: list[Turn] = []
        self._waiting: list[ToolCall] = []
        self._ids: set[str] = set()

    def add(self, turn: Record) -> None:
        content, role = content_of(turn), role_of(turn)
        parts = [part for part in content if isinstance(part, dict)] if isinstance(content, list) else []
        if any(map(_is_media, [turn, *parts])):
            self.lacks.add(MEDIA)
        if role in _SYSTEM_ROLES:
            self.system.append(text_of(content))
        elif speaker(turn) == ASSISTANT or calls_apart(turn):
            self._add_answer(turn, (text_of(content) or "") if speaker(turn) == ASSISTANT else "")
        else:
            results = list(filter(None, map(_result_in, parts or [turn])))
            for result in results or ([turn] if role in _RESULT_ROLES or _result_in(turn) else []):
                self._add_result(turn | result, result)
            if speaker(turn) == USER and (text := text_of(content)):
                self._turns.append(Turn("user", text))

    def _add_answer(self, turn: Record, text: str) -> None:
        calls = []
        for part in calls_apart(turn) or parts_in(turn):
            if part.kind == TOOL and part.name:
                own = part.id if part.id and part.id not in self._ids else f"call_{len(self._ids) + 1}_"
                self._ids.add(own)
                calls.append(ToolCall(own, part.name, as_text(part.value) or "{}"))
        if self._turns and self._turns[-1].role == "assistant":  # one turn, logged item by item
            before = self._turns.pop()
            text, calls = "\n\n".join(filter(None, [before.text, text])), [*before.calls, *calls]
        self._turns.append(Turn("assistant", text, tuple(calls)))
        self._waiting = calls

    def _add_result(self, marks: Record, result: Record) -> None:
        given, name = first_of(marks, *_ID_KEYS, "id"), first_of(marks, "name", "tool_name", "toolName")
        if not self._waiting:
            self.lacks.add(EARLIER_TURNS)
            return
        call = max(self._waiting, key=lambda call: (call.id == given, call.name == name))
        self._waiting.remove(call)
        said = (result.get(key) for key in ("content", "output", "response", "result", "value", "parts"))
        text = _result_text(next((value for value in said if value is not None), ""))
        self._turns.append(Turn("tool", text, call_id=call.id))

    def answered_turns(self) -> list[Turn]:
        """No API takes a call without its result."""
        while self._turns and self._turns[-1].role == "assistant":
            self._turns.pop()
        answered, turns = {turn.call_id for turn in self._turns}, []
        for turn in self._turns:
            calls = tuple(call for call in turn.calls if call.id in answered)
            if calls != turn.calls:
                self.lacks.add(TOOL_RESULTS)
            if turn.text or calls or turn.role == "tool":
                turns.append(turn._replace(calls=calls))
        return turns


def _is_media(part: Record) -> bool:
    marks = [str(part.get("type")), *(key for key, value in part.items() if value)]
    return any(word in keyword(mark) for mark in marks for word in _MEDIA_WORDS)


def _result_in(part: Record) -> Record | None:
    if keyword(str(part.get("type") or part.get("part_kind"))) in _RESULT_TYPES:
        return part
    inner = first_of(part, "toolResult", "functionResponse", "function_response")
    return inner if isinstance(inner, dict) else None


def _result_text(said: Any) -> str:
    if isinstance(said, list) and all(isinstance(part, dict) for part in said):
        texts = [as_text(first_of(part, "text", "json") or text_of([part])) for part in said]
        if any(texts):
            return "\n".join(filter(None, texts))
    if isinstance(said, dict) and said.keys() == {"type", "value"}:  # Vercel's
        said = said["value"]
    return as_text(said) or ""


def _tools(listed: Any) -> Iterator[Tool | None]:
    """None stands for a tool that the provider runs, or that has no schema."""
    listed = decoded(listed)
    listed = listed.get("tools") if isinstance(listed, dict) else listed
    for given in map(decoded, listed if isinstance(listed, list) else ()):
        if not isinstance(given, dict) or "cachePoint" in given:
            continue
        if declared := first_of(given, "functionDeclarations", "function_declarations"):
            yield from _tools(declared)
            continue
        inner = first_of(given, "function", "toolSpec")
        tool = inner if isinstance(inner, dict) else given
        schema = decoded(first_of(tool, *_SCHEMA_KEYS))
        if not isinstance(tool.get("name"), str) or not (schema or given.get("type") in (None, "function")):
            yield None
            continue
        schema = (
            schema.get("json", schema) if isinstance(schema, dict) else {"type": "object", "properties": {}}
        )
        yield Tool(tool["name"], as_text(tool.get("description")) or "", _plain_schema(schema))


def _plain_schema(schema: Any) -> Any:
    """Gemini writes types in capitals, and SDKs write null for what is not set."""
    if not isinstance(schema, dict):
        return list(map(_plain_schema, schema)) if isinstance(schema, list) else schema
    return {
        key: value.lower() if key == "type" and isinstance(value, str) else _plain_schema(value)
        for key, value in schema.items()
        if value is not None
    }
