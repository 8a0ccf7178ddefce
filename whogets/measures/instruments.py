"""Each measure's instrument: its version, and the cleaning, masking, parser and word lists that it uses."""

from collections.abc import Iterable
from typing import Any

from whogets.core.hashing import fingerprint
from whogets.lexicons.lists import Lexicons
from whogets.measures.declaration import Measure, Part
from whogets.measures.style.scorers import style_identity
from whogets.measures.tails import whole_of
from whogets.settings import Settings
from whogets.text.masking import MASKING_VERSION
from whogets.text.parsing import parser_identity
from whogets.text.preparing import CLEANING_VERSION


def instruments(measures: Iterable[Measure], settings: Settings, lexicons: Lexicons) -> dict[str, str]:
    """A hash for each measure's name, or for each `name:label` where labels have word lists of their own."""
    parts: dict[Part, Any] = {
        "cleaning": [CLEANING_VERSION, settings.method, *sorted(settings.refusals)],
        "masking": [MASKING_VERSION, lexicons.identity_fingerprint],
        "parser": parser_identity(settings.parser_name),
        "style": style_identity(settings),
    }
    return {
        f"{measure.name}:{label}".removesuffix(":"): fingerprint(
            measure.version, [parts[part] for part in measure.uses], measure.identity(lexicons, label)
        )
        for measure in measures
        for label in (measure.labels(lexicons, None) if measure.labels else [""])
    }


def versions_of(measures: Iterable[Measure]) -> dict[str, int | str]:
    own = {measure.name: measure.version for measure in measures}
    return {"cleaning": CLEANING_VERSION, "masking": MASKING_VERSION} | own


def key_among(keys: Iterable[str], metric: str) -> str:
    """The key of a metric's instrument."""
    whole = whole_of(metric)
    return whole if whole in keys else whole.partition(":")[0]
