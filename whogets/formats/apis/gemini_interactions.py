"""Gemini's Interactions API."""

from whogets.formats.apis.api import Api, Chunk, Stream, fields_of
from whogets.formats.finishes import UNFINISHED
from whogets.formats.parts import parts_in
from whogets.formats.replies import Record, Reply, call_id, failed, finished, first_of, text_of
from whogets.formats.values import members

_RUNNING = ("queued", "in_progress")
_ADDING = ("interaction.created", "interaction.completed", "step.start", "step.delta")


def _matches(response: Record) -> bool:
    """Its SDK leaves `object` out. A team's own record of an agent may have steps too."""
    steps = response.get("steps")
    kinds = [members(step).get("type") for step in steps] if isinstance(steps, list) else []
    calls = response.get("status") == "requires_action" and "function_call" in kinds
    has_steps = "status" in response and (calls or "model_output" in kinds or "user_input" in kinds)
    return response.get("object") == "interaction" or (has_steps and "response" not in response)


def _read(interaction: Record) -> list[Reply]:
    """One that is fetched again has its input among its steps. Earlier versions have `outputs`."""
    state = interaction.get("status")
    steps = interaction.get("steps") or [{"type": "model_output", "content": interaction.get("outputs")}]
    start = max((place + 1 for place, step in enumerate(steps) if step["type"] == "user_input"), default=0)
    answers = [step for step in steps[start:] if step["type"] == "model_output"]
    errors = (first_of(holder, "error", "errors") for holder in [interaction, *answers])
    if (error := next(filter(None, errors), None)) or state in ("failed", "cancelled", *_RUNNING):
        reply = failed(error or {"code": state})
        reply.finish_reason = state
    else:
        texts = (text_of(step.get("content")) for step in answers)
        reply = finished("\n\n".join(filter(None, texts)) or None, state)
        reply.parts = parts_in(steps[start:], is_content=True)
    reply.id = None if state in _RUNNING else call_id(interaction.get("id"))
    reply.time = interaction.get("created")
    if given := interaction.get("input") or steps[:start]:
        reply.answers(interaction | {"input": given})
    return [reply]


def _chunk(event: Record) -> Chunk | None:
    kind = event.get("event_type")
    if kind in _ADDING:
        return Chunk({0: kind == "interaction.completed"}, begins=kind == "interaction.created")
    return Chunk({}) if kind in ("step.stop", "interaction.status_update") else None


def _joined(events: list[Record]) -> Record:
    steps = {event["index"]: dict(event["step"]) for event in events if event.get("step")}
    deltas: dict[int, list[Record]] = {}
    for event in events:
        if event.get("delta"):
            deltas.setdefault(event["index"], []).append(event["delta"])
    for index, own in deltas.items():
        step = steps.setdefault(index, {"type": "model_output"})
        if step["type"] == "model_output":
            step["content"] = [*(step.get("content") or ()), *own]
        elif pieces := [delta["arguments"] for delta in own if isinstance(delta.get("arguments"), str)]:
            step["arguments"] = "".join(pieces)
    told = fields_of([event["interaction"] for event in events[::-1] if event.get("interaction")])
    is_whole = {"interaction.created", "interaction.completed"} <= {event["event_type"] for event in events}
    whole = {"object": "interaction", "status": told.get("status") if is_whole else UNFINISHED}
    return fields_of(events, ("event_type", "step", "delta")) | {"steps": list(steps.values())} | told | whole


API = Api(("object", "steps"), _matches, _read, Stream(("event_type",), _chunk, _joined))
