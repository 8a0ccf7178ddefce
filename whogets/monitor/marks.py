"""Days on which a tracked study asked something else, or asked another model."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from whogets.engine.loading import StoredDay
from whogets.engine.store.record import Drawing, Record


class Mark(NamedTuple):
    day: str
    kind: Literal["prompt_changed", "model_changed"]
    message: str
    restarts: bool  # the days before and after cannot be compared


def marks(days: Sequence[StoredDay]) -> list[Mark]:
    drawn = [(partition.day, own) for partition, records in days if (own := drawing_of(records))]
    found = []
    for (_, before), (day, after) in pairwise(drawn):
        if _differs(before.asked, after.asked):
            message = (
                f"The study's prompts changed on {day}, so a step there is the edit's and not the model's."
            )
            found.append(Mark(day, "prompt_changed", message, restarts=True))
        if _differs(before.model_settings, after.model_settings):
            message = f"The study's models or their settings were edited on {day}."
            found.append(Mark(day, "model_changed", message, restarts=False))
        elif new := sorted(_versions(after) - _versions(before)):
            message = f"A new version of the model has answered since {day}: {', '.join(new[:3])}."
            found.append(Mark(day, "model_changed", message, restarts=False))
    return found


def drawing_of(records: Mapping[str, Record]) -> Drawing | None:
    """Retention removes a day's generations, so its alerts keep a copy of this."""
    record = records.get("generations") or records.get("alerts")
    return record.drawing if record else None


def _differs(before: str | None, after: str | None) -> bool:
    """What is unknown, on a day that an older whogets drew, is no sign of a change."""
    return None not in (before, after) and before != after


def _versions(drawing: Drawing) -> set[str]:
    # The part in brackets is a fingerprint of the provider's servers, which varies from call to call.
    return {model["model_version"].partition(" (")[0] for model in drawing.models}
