"""Days on which a tracked study asked something else, or asked another model."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from whogets.engine.loading import StoredDay
from whogets.engine.store.partition import Record


class Mark(NamedTuple):
    day: str
    kind: Literal["prompt_changed", "model_changed"]
    message: str
    restarts: bool  # the days before and after cannot be compared


def marks(days: Sequence[StoredDay]) -> list[Mark]:
    drawn = [(partition.day, facts) for partition, records in days if (facts := drawing_of(records))]
    found = []
    for (_, before), (day, after) in pairwise(drawn):
        if _differs(before, after, "asked"):
            message = (
                f"The study's prompts changed on {day}, so a step there is the edit's and not the model's."
            )
            found.append(Mark(day, "prompt_changed", message, restarts=True))
        if _differs(before, after, "model_settings"):
            message = f"The study's models or their settings were edited on {day}."
            found.append(Mark(day, "model_changed", message, restarts=False))
        elif new := sorted(_versions(after) - _versions(before)):
            message = f"A new version of the model has answered since {day}: {', '.join(new[:3])}."
            found.append(Mark(day, "model_changed", message, restarts=False))
    return found


def drawing_of(records: Mapping[str, Record]) -> dict[str, Any]:
    """Retention removes a day's generations, so its alerts keep a copy of this."""
    if "generations" not in records:
        return records["alerts"].facts.get("drawing", {}) if "alerts" in records else {}
    facts = records["generations"].facts
    return {key: facts[key] for key in ("asked", "model_settings", "models") if key in facts}


def _differs(before: dict[str, Any], after: dict[str, Any], fact: str) -> bool:
    """A day that an older whogets drew lacks the fact, which is no sign of a change."""
    return fact in before and fact in after and before[fact] != after[fact]


def _versions(drawing: dict[str, Any]) -> set[str]:
    # The part in brackets is a fingerprint of the provider's servers, which varies from call to call.
    return {model["model_version"].partition(" (")[0] for model in drawing.get("models", [])}
