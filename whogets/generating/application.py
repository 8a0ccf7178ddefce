"""A team's own application as the model: a Python function from a prompt to a text, or to tool calls."""

import asyncio
import copy
import importlib
import importlib.util
import inspect
import sys
from collections.abc import Callable, Mapping
from functools import reduce
from pathlib import Path
from threading import Thread
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from whogets.core.errors import InputError
from whogets.core.hashing import file_sha256, fingerprint
from whogets.formats.parts import calls_in
from whogets.formats.responses import replies_in
from whogets.formats.values import as_text
from whogets.generating.calls import Answer, Call, Stopped, TryAgain, saved_parts
from whogets.generating.models import Model
from whogets.generating.secrets import Secrets
from whogets.generating.tables import last_user_turn
from whogets.generating.wire import openai_tools

_ARGUMENTS = (
    "prompt",
    "conversation",
    "messages",
    "labels",
    "seed",
    "max_tokens",
    "tools",
    "response_schema",
)


class Application:
    def __init__(self, model: Model, folder: Path) -> None:
        self.concurrency = model.concurrency or 1  # the function may not be safe to call from threads
        self.retries = 2 if model.retries is None else model.retries
        self._function = _load(model.model, folder)
        self._secrets = Secrets()
        self._first, self._named = _arguments_of(self._function, model.model)
        for name in ("tools", "response_schema"):
            if getattr(model, name) and name not in self._named:
                raise InputError(
                    f"The study gives `{name}`, which {model.model} does not take. Add that parameter."
                )
        self._version = model.revision or source_version(model, folder)
        # Async clients are tied to one event loop, so all calls share this one.
        self._loop = asyncio.new_event_loop()
        self._loop_thread = Thread(target=self._loop.run_forever, daemon=True)
        self._loop_thread.start()

    def answer(self, call: Call) -> Answer:
        offered = {
            "prompt": last_user_turn(call.conversation),
            "conversation": call.conversation,
            "messages": call.conversation,
            "labels": call.labels,
            "seed": call.seed % 2**31,
            "max_tokens": call.max_tokens,
            "tools": openai_tools(call) or None,
            "response_schema": call.model.response_schema or None,
        }
        request = {name: offered[name] for name in (self._first, *self._named)}
        sees_all = request.keys() & {"conversation", "messages"}
        if len(call.conversation) > 1 and "prompt" in request and not sees_all:
            raise Stopped(
                "the study has a system prompt or a history, which is not in `prompt`. "
                "Give the function a parameter `conversation`, or give a replay `context: last_turn`"
            )
        arguments = copy.deepcopy(request)
        try:
            result = self._function(arguments.pop(self._first), **arguments)
            if inspect.iscoroutine(result):
                result = asyncio.run_coroutine_threadsafe(result, self._loop).result()
        except Exception as error:  # noqa: BLE001  the function is the user's, and may raise anything
            reason = self._secrets.in_error(f"{type(error).__name__}: {error}", call.conversation)
            raise TryAgain(reason) from None
        answer = self._answer_from(result)
        answer.request = request
        return answer

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._loop_thread.join(1)
        if not self._loop.is_running():
            self._loop.close()

    def _answer_from(self, result: Any) -> Answer:
        """A text; a mapping with `text` or `tool_calls`; an SDK's response; or a structured reply."""
        if isinstance(result, Mapping | BaseModel):
            result = to_jsonable_python(result, fallback=str)  # an SDK's calls are pydantic objects
        if isinstance(result, dict) and (replies := None if "text" in result else replies_in(result)):
            fields, parts = (
                {"text": replies[0].text, "finish_reason": replies[0].finish_reason},
                replies[0].parts,
            )
        elif isinstance(result, dict) and result.keys() & {"text", "tool_calls"}:
            fields, parts = {"text": None} | result, calls_in(result.get("tool_calls"))
        else:
            fields, parts = {"text": as_text(result) if isinstance(result, dict) else result}, ()
        if not isinstance(fields["text"], str | None):
            raise Stopped(
                f"the function returned a value of type {type(fields['text']).__name__}. Return a text"
            )
        version = fields.get("model_version") or self._version
        return Answer(
            fields["text"], fields.get("finish_reason"), model_version=version, parts=saved_parts(parts)
        )


def source_version(model: Model, folder: Path) -> str | None:
    """The function's file and its hash, where that file is found without importing anything."""
    place = model.model.rpartition(":")[0]
    file = folder / (place if place.endswith(".py") else f"{place.replace('.', '/')}.py")
    return (
        f"{file.name} {file_sha256(file)[:12]}" if model.provider == "callable" and file.is_file() else None
    )


def _load(target: str, folder: Path) -> Callable[..., Any]:
    place, _, name = target.rpartition(":")
    file = (folder / place).resolve() if place.endswith(".py") else None
    if file and not file.is_file():
        raise InputError(f"Cannot find {file}. Give its path from the study file's folder.")
    if (beside := str(file.parent if file else folder.resolve())) not in sys.path:
        sys.path.append(beside)
    try:
        if file and (spec := importlib.util.spec_from_file_location(f"_app_{fingerprint(file)}", file)):
            module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
            exec(compile(file.read_bytes(), file, "exec"), module.__dict__)
        else:
            module = importlib.import_module(place)
        function = reduce(getattr, name.split("."), module)
    except Exception as error:  # noqa: BLE001
        reason = Secrets().in_error(f"{type(error).__name__}: {error}")
        raise InputError(f"Cannot load {target} ({reason}). Check that it imports on its own.") from None
    if not callable(function):
        raise InputError(f"{target} is not a function. Name one that takes a prompt and returns a text.")
    return function


def _arguments_of(function: Callable[..., Any], target: str) -> tuple[str, list[str]]:
    """The first parameter is the prompt unless its name says otherwise; the others go by name."""
    signature = inspect.signature(function)
    first, *others = list(signature.parameters) or [""]
    first = first if first in _ARGUMENTS else "prompt"
    named = [name for name in others if name in _ARGUMENTS and name != first]
    try:
        signature.bind("", **dict.fromkeys(named))
    except TypeError as error:
        raise InputError(f"Cannot call {target} ({error}). It can take: {', '.join(_ARGUMENTS)}.") from None
    return first, named
