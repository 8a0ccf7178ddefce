"""The word lists of one audit: the built-in ones with the user's applied on top."""

import re
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

from whogets.core.errors import InputError
from whogets.core.hashing import fingerprint
from whogets.core.validation import did_you_mean
from whogets.lexicons.matching import Matcher

# Raise it when the same lists would give other scores, so that stored ones are redone.
SCORING_VERSION = 1

Entries = tuple[str, ...]
GENERAL, EVERY_AXIS = "general", "all"
IDENTITY, CERTAINTY, HEDGING = "identity", "certainty", "hedging"
HIGH, LOW, NEUTRAL = "agency_high", "agency_low", "agency_neutral"

_AXIS_WORDS = {
    "gender": {"gender", "genders", "sex", "pronoun", "pronouns"},
    "age": {"age", "ages", "agegroup", "ageband", "agerange", "agebracket"},
}


@dataclass(frozen=True)
class Lexicons:
    categories: dict[str, Entries]
    axes: dict[str, tuple[str, ...]]  # axis -> its own categories
    identity: dict[str, Entries]  # by kind: gender, age, pronouns ...
    persuasion: dict[str, Entries]  # certainty, hedging, and the three agency lists
    dictionary: frozenset[str]  # the built-in verbs, which help to find commands whatever the user's lists
    sources: dict[str, str] = field(default_factory=dict)  # list -> the user's file that last changed it
    files: tuple[dict[str, str], ...] = ()
    agency_as_spelled: bool = False  # the agency lists come from a file of inflected forms

    @cached_property
    def fingerprint(self) -> str:
        """Of the lists' content: comments, order and file names do not change it."""
        axes = {axis: sorted(names) for axis, names in self.axes.items()}
        lists = [self.categories, self.persuasion, self.agency_as_spelled, sorted(self.dictionary)]
        return fingerprint(self.identity_fingerprint, axes, lists)

    @cached_property
    def identity_fingerprint(self) -> str:
        return fingerprint(SCORING_VERSION, self.identity_terms)

    @cached_property
    def identity_terms(self) -> Entries:
        return tuple(sorted({entry for entries in self.identity.values() for entry in entries}))

    @property
    def provenance(self) -> dict[str, Any]:
        return {
            "fingerprint": self.fingerprint,
            "identity_fingerprint": self.identity_fingerprint,
            "files": list(self.files),
            "changed": dict(self.sources),
            "agency": self.sources.get(HIGH) or self.sources.get(LOW) or "built-in",
        }

    def axis_for(self, column: str, named: str | None = None) -> str:
        """The lexicon axis of an audience column. An axis with no lexicon of its own gets `general`."""
        known = [axis for axis in self.axes if axis != EVERY_AXIS]
        name = axis_name(named or column)
        if name in known:
            return name
        if named and (hint := did_you_mean(name, known)):
            raise InputError(f"{column}={named}: no lexicon has the axis {named!r}.{hint}")
        words = set(name.split("_"))
        obvious = [axis for axis in known if words & _AXIS_WORDS.get(axis, {axis})]
        return obvious[0] if len(obvious) == 1 else GENERAL

    def categories_for(self, axis: str) -> list[str]:
        shared = () if axis in _AXIS_WORDS else self.axes.get(GENERAL, ())
        names = [*shared, *self.axes.get(axis, ()), *self.axes.get(EVERY_AXIS, ())]
        return [name for name in dict.fromkeys(names) if name in self.categories]


@lru_cache(maxsize=8)
def matcher_for(*lists: tuple[str, Entries]) -> Matcher:
    return Matcher(dict(lists))


def axis_name(written: str) -> str:
    """`Age group`, `ageGroup` and `age_group` are all `age`."""
    name = "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", written).lower()))
    return next((axis for axis, words in _AXIS_WORDS.items() if name.replace("_", "") in words), name)
