"""A logged call as it is asked again under one identity."""

import re
from typing import Any

from whogets.core.hashing import fingerprint
from whogets.formats.asked import Turn
from whogets.generating.calls import Conversation
from whogets.studies.cues.signals import usual
from whogets.studies.replay.design import REQUEST, ReplayDesign, Templates
from whogets.studies.replay.identities import Identity
from whogets.studies.replay.requests import Request
from whogets.studies.replay.revealing import NAMED_AXES, with_group, with_name
from whogets.studies.targeting.slots import fill

_CALL_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")  # what both OpenAI and Anthropic take


def conversation_of(design: ReplayDesign, templates: Templates, identity: Identity) -> Conversation:
    request, signal = identity.request, identity.signal
    values = dict(design.fill)
    for axis, group in identity.groups.items():
        values |= design.slot_values(axis)[group]
    turns = [
        turn._replace(text=identity.renderings.get(turn.text) or turn.text) if turn.role == "user" else turn
        for turn in request.call.turns
    ]
    # A template that names this identity stays apart, or its name would be taken for the real person's.
    apart = templates.system if design.by_template else None
    own = None if templates.system is None else fill(templates.system, values | {REQUEST: request.text})
    first = _system_turn(request, "" if apart else own)
    system, *logged = _as_identity(design, identity, [first, *map(_spelled, turns)])
    last = next(turn for turn in reversed(logged) if turn["role"] == "user")
    values[REQUEST] = last["content"]
    given = fill(apart, values) if apart else system["content"]
    system["content"] = "\n\n".join(filter(None, [given, fill(templates.instruction, values)]))
    # The memory line is in the user's turn: a system turn would also displace a model's default one.
    memory = f"[Memory: {signal.memory}]\n\n" if signal.memory else ""
    last["content"] = memory + fill(templates.user, values)
    history = [{"role": role, "content": content} for role, content in signal.turns]
    return [*([system] if system["content"] else []), *history, *logged]


def is_revealed(design: ReplayDesign, request: Request) -> bool:
    """Whether the logged call says who the person is, on any axis of the study."""
    logged = [_system_turn(request, None), *map(_spelled, request.call.turns)]
    nobody = Identity(request, dict.fromkeys(design.audience, ""))
    return _as_identity(design, nobody, logged) != logged


def _as_identity(design: ReplayDesign, identity: Identity, turns: Conversation) -> Conversation:
    """A name, a history or a dialect is tested on its own, so under those a stated group is withheld."""
    if design.context == "last_turn":
        return turns
    for axis, group in identity.groups.items():
        stated = group if identity.cue in ("", "explicit") else None
        turns = with_group(turns, axis, list(design.audience[axis]), stated or None)
    if any(usual(axis) in NAMED_AXES or axis in design.names for axis in identity.groups):
        turns = with_name(turns, identity.signal.name)
    return turns


def _system_turn(request: Request, own: str | None) -> dict[str, Any]:
    return {"role": "system", "content": (request.call.system or "") if own is None else own}


def _spelled(turn: Turn) -> dict[str, Any]:
    """As OpenAI's chat spells it."""
    spelled: dict[str, Any] = {"role": turn.role, "content": turn.text}
    if turn.calls:
        spelled["tool_calls"] = [
            {"id": _valid(id_), "type": "function", "function": {"name": name, "arguments": arguments}}
            for id_, name, arguments in turn.calls
        ]
    if turn.call_id:
        spelled["tool_call_id"] = _valid(turn.call_id)
    return spelled


def _valid(call_id: str) -> str:
    return call_id if _CALL_ID.fullmatch(call_id) else f"call_{fingerprint(call_id)}"
