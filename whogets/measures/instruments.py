"""Each measure's instrument: its version, and the cleaning, masking, parser and word lists that it uses."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from whogets.core.hashing import fingerprint
from whogets.lexicons.lists import Lexicons
from whogets.measures.catalogue import built_in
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
        key: _hash(measure, measure.version, parts, identity)
        for key, measure, identity in _identities(measures, lexicons)
    }


def first_instruments(provenance: Mapping[str, Any], lexicons: Lexicons) -> dict[str, str]:
    """Of a day that was stored before measures had their own: version 1 of each."""
    parts: dict[Part, Any] = {
        "cleaning": [1, provenance["settings"]["method"]],
        "masking": [1, provenance["lexicons"]["identity_fingerprint"]],
        "parser": provenance["parser"],
        "style": provenance["style"],
    }
    # It kept one hash of all its word lists.
    other_lists = provenance["lexicon_version"] != lexicons.fingerprint and provenance["lexicon_version"]
    measures = (measure for measure in built_in().values() if not measure.stored)
    return {
        key: _hash(measure, 1, parts, identity and (other_lists or identity))
        for key, measure, identity in _identities(measures, lexicons)
    }


def versions_of(measures: Iterable[Measure]) -> dict[str, int | str]:
    own = {measure.name: measure.version for measure in measures}
    return {"cleaning": CLEANING_VERSION, "masking": MASKING_VERSION} | own


def key_among(keys: Iterable[str], metric: str) -> str:
    """The key of a metric's instrument."""
    whole = whole_of(metric)
    return whole if whole in keys else whole.partition(":")[0]


def _identities(measures: Iterable[Measure], lexicons: Lexicons) -> Iterator[tuple[str, Measure, Any]]:
    for measure in measures:
        for label in measure.labels(lexicons, None) if measure.labels else [""]:
            yield f"{measure.name}:{label}".removesuffix(":"), measure, measure.identity(lexicons, label)


def _hash(measure: Measure, version: int | str, parts: Mapping[Part, Any], identity: Any) -> str:
    return fingerprint(version, [parts[part] for part in measure.uses], identity)
