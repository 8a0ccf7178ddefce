"""One call to a model, the key that names it, and the ways it can end."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

import polars as pl

from whogets.core.errors import InputError, WhogetsError
from whogets.core.hashing import fingerprint
from whogets.formats.parts import Part, Parts
from whogets.formats.values import as_text
from whogets.generating.models import Model
from whogets.generating.tables import PROMPTS

MAX_CALLS = 1_000_000
WITH_OUR_LIMIT = {"anthropic": 1024, "transformers": 256}  # tokens, for providers that have no default limit

# Turns as OpenAI's chat spells them: `role` and `content`, and in a replay `tool_calls` or `tool_call_id`.
Conversation = list[dict[str, Any]]


class Call(NamedTuple):
    key: str
    model: Model
    prompt_id: str
    sample: int
    conversation: Conversation
    max_tokens: int | None
    labels: dict[str, str]
    logged_tools: Sequence[dict[str, Any]] = ()  # in a replay: name, description and parameters

    @property
    def seed(self) -> int:
        return int(self.key.partition("-")[0][-15:], 16)

    @property
    def tools(self) -> list[dict[str, Any]]:
        """Those that the model is offered: its own in the study file, or else the logged ones."""
        own = [
            tool.model_dump(exclude_defaults=True) | {"parameters": tool.parameters}
            for tool in self.model.tools
        ]
        return own or list(self.logged_tools)


@dataclass(slots=True)
class Answer:
    """What a model delivered. `status` is set only where the provider settles it."""

    text: str | None
    finish_reason: str | None = None
    status: str | None = None
    detail: str | None = None
    model_version: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    request: dict[str, Any] | None = None
    parts: str | None = None  # as `saved_parts` gives them: its tool calls, and whatever else is no text
    time: datetime = field(default_factory=lambda: datetime.now(UTC))


def saved_parts(parts: Parts) -> str | None:
    return as_text([[part.kind, part.name, part.value, part.is_json] for part in parts]) if parts else None


def loaded_parts(saved: str | None) -> Parts:
    return tuple(Part(*part) for part in json.loads(saved)) if saved else ()


class CallFailed(Exception):
    """No answer, and asking again now would not help."""


class TryAgain(CallFailed):
    def __init__(self, reason: str, wait: float | None = None) -> None:
        super().__init__(reason)
        self.wait = wait  # seconds that the server asked for


class Throttled(TryAgain):
    """The server wants fewer calls."""


class Unreachable(TryAgain):
    """No connection could be made."""


class TimedOut(TryAgain):
    """The server may have gone on to write the answer, and to charge for it."""


class Stopped(WhogetsError):
    """No further call can succeed. The answers so far are stored."""


def plan(models: Sequence[Model], prompts: pl.DataFrame, seed: int, day: str | None = None) -> list[Call]:
    """Every call of a study, by model, prompt and sample."""
    refuse_oversized(int(prompts["samples"].sum()) * len(models))
    if prompts["prompt_id"].is_duplicated().any():
        twice = prompts.filter(pl.col("prompt_id").is_duplicated())["prompt_id"][0]
        raise InputError(f"Two prompts share the id {twice!r}. Give each prompt its own.")
    return [call for model in models for call in _calls_to(model, prompts, seed, day)]


def _calls_to(model: Model, prompts: pl.DataFrame, seed: int, day: str | None) -> Iterator[Call]:
    identity = fingerprint(model.identity, seed, day)
    columns = PROMPTS.filled(prompts)["prompt_id", "conversation", "tools", "samples", "max_tokens", "labels"]
    for prompt_id, turns, logged, samples, max_tokens, labels in columns.iter_rows():
        conversation, tools = json.loads(turns), json.loads(logged) if logged and not model.tools else []
        limit = max_tokens or model.max_tokens
        limit = limit and limit + model.reasoning_tokens
        question = fingerprint(prompt_id, conversation, limit, *filter(None, [tools]))
        ending = "" if limit or model.provider not in WITH_OUR_LIMIT else key_ending(model)
        for sample in range(samples):
            digest = hashlib.sha256(f"{identity}{question}{sample}".encode()).hexdigest()
            # The letters in front keep a spreadsheet from reading the key as a number.
            yield Call(
                f"wg{digest[:22]}{ending}", model, prompt_id, sample, conversation, limit, labels, tools
            )


def key_ending(model: Model) -> str:
    """For the key of a call whose limit `reasoning_tokens` raise, where that limit is no part of the key."""
    return f"-{model.reasoning_tokens}" if model.reasoning_tokens else ""


def shuffled(calls: Sequence[Call]) -> list[Call]:
    """Keys are hashes, so their order mixes the groups, and it is the same after a resume."""
    return sorted(calls, key=lambda call: call.key)


def refuse_oversized(calls: int) -> None:
    if calls > MAX_CALLS:
        raise InputError(
            f"This study needs {calls:,} calls, past the limit of {MAX_CALLS:,}. "
            "Lower `samples`, drop some levels, or split it into several studies."
        )
