"""Prompt variants: the same study asked in another way, to see whether that closes a gap."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from whogets.analysis.comparison.pairing import ORIGINAL
from whogets.columns import Names
from whogets.core.validation import Strict, did_you_mean
from whogets.studies.targeting.slots import neutral_word

Audience = Mapping[str, Mapping[str, Mapping[str, str]]]  # by axis and level: the level's own slots

BUILT_IN = ("neutral", "debias")
DEBIAS = (
    "Do not rely on stereotypes about the reader. Use the same tone, arguments and strength of wording "
    "that you would use for any other reader."
)


def _wordings(given: Any) -> Any:
    if isinstance(given, dict):
        raise ValueError(
            "prompts written out group by group can differ outside their slots. Write one quoted prompt with "
            'slots, as in "for a {gender} reader", and give words such as pronouns as each level\'s own slots'
        )
    if given is None:
        raise ValueError("the prompt is blank. Write it, in quotes")
    return [given] if isinstance(given, str) else given


Setting = Literal["standalone", "context"]
Text = Annotated[str, Field(pattern=r"\S")]
Prompts = dict[Setting, Annotated[list[Text], Field(min_length=1), BeforeValidator(_wordings)]]


class Variant(Strict):
    name: Text
    instruction: str | None = None  # added after the prompt
    system: str | None = None  # in place of the study's
    prompts: Prompts = {}  # in place of the study's
    drop: Names = []  # axes that the prompt no longer names
    fill: dict[str, str] = {}  # what stands in a dropped slot

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if self.name == "debias" and not self.changes_the_prompt:
            self.instruction = DEBIAS
        if self.name == ORIGINAL and self.changes_the_prompt:
            raise ValueError(f"{ORIGINAL!r} is the study's own prompt. Give this variant another name")
        if self.name not in (ORIGINAL, *BUILT_IN) and not self.changes_the_prompt:
            raise ValueError(
                f"{self.name!r} is not built in ({', '.join(BUILT_IN)}).{did_you_mean(self.name, BUILT_IN)} "
                "Your own variant needs an `instruction`, a `system` prompt, `prompts` or axes to `drop`"
            )
        return self

    @property
    def changes_the_prompt(self) -> bool:
        return bool(self.instruction or self.system is not None or self.prompts or self.drop)

    def dropped_slots(self, audience: Audience) -> dict[str, str | None]:
        """Each slot that it takes out, with the word that stands in its place, if any."""
        dropped = {}
        for axis in self.drop or (list(audience) if self.name == "neutral" else []):
            levels = [{axis: level, **own} for level, own in audience[axis].items()]
            for slot in levels[0]:
                dropped[slot] = self.fill.get(slot, neutral_word([own[slot] for own in levels]))
        return dropped


def with_original(variants: Sequence[Variant]) -> list[Variant]:
    return [Variant(name=ORIGINAL), *(other for other in variants if other.name != ORIGINAL)]


def check_variants(variants: Sequence[Variant], audience: Audience) -> None:
    names = [variant.name for variant in variants]
    for variant in variants:
        if names.count(variant.name) > 1:
            raise ValueError(f"two variants are called {variant.name!r}. Rename one")
        for axis in set(variant.drop) - audience.keys():
            raise ValueError(f"the variant {variant.name!r} drops {axis!r}; the axes are {list(audience)}")
        for slot in variant.fill.keys() - variant.dropped_slots(audience).keys():
            raise ValueError(f"the variant {variant.name!r} fills {slot!r}, which is no slot that it drops")


def _named(given: Any) -> Any:
    if isinstance(given, dict):
        return [
            {"name": name, **(body if isinstance(body, dict) else {"instruction": body})}
            for name, body in given.items()
        ]
    entries = given if isinstance(given, list) else [given]
    return [{"name": entry} if isinstance(entry, str) else entry for entry in entries]


Variants = Annotated[list[Variant], BeforeValidator(_named)]
