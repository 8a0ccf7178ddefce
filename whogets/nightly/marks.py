"""Days on which a tracked study asked something else, or asked another model."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from whogets.stages.loading import StoredDay
from whogets.store.partition import Record


class Mark(NamedTuple):
    day: str
    kind: Literal["prompt_changed", "model_changed"]
    message: str
    restarts: bool  # the days before and after cannot be compared


def marks(days: Sequence[StoredDay]) -> list[Mark]:
    drawn = [
        (partition.day, records["generations"]) for partition, records in days if "generations" in records
    ]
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


def _differs(before: Record, after: Record, fact: str) -> bool:
    """A day that an older whogets drew lacks the fact, which is no sign of a change."""
    return fact in before.facts and fact in after.facts and before.facts[fact] != after.facts[fact]


def _versions(generations: Record) -> set[str]:
    # The part in brackets is a fingerprint of the provider's servers, which varies from call to call.
    return {model["model_version"].partition(" (")[0] for model in generations.facts.get("models", [])}
