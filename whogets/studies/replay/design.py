"""The keys of a `kind: replay` study file."""

import re
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from pydantic import Field, field_validator, model_validator

from whogets.analysis.comparison.pairing import ORIGINAL
from whogets.columns import Paths
from whogets.core.errors import InputError
from whogets.core.validation import did_you_mean, read_text
from whogets.engine.study import Study
from whogets.generating.models import Model
from whogets.generating.tables import REQUEST as REQUEST  # also the slot for the user's words
from whogets.studies.cues.dialects import Dialect
from whogets.studies.cues.signals import CueKind
from whogets.studies.targeting.slots import slots_in, without_slots
from whogets.studies.targeting.study import Levels
from whogets.studies.targeting.variants import Variant, Variants, check_variants, with_original

RESERVED = (REQUEST, "model", "cue", "cued_name", "variant", "revealed", "lacks")
MAX_UNASKED_SAMPLES = 10

_OTHER_NAMES = {
    "requests": ("log", "logs", "file", "files", "path", "project", "source", "sources", "from", "input"),
    "column": ("prompt_column", "request_column"),
    "sample": ("sample_size", "size", "n", "limit", "count", "max_requests"),
    "audience": ("audiences", "identities", "identity", "groups"),
    "system": ("system_prompt", "system_template", "template"),
    "system_file": ("system_prompt_file", "template_file"),
    "user": ("user_template",),
    "models": ("model",),
    "cues": ("cue",),
}
_USUAL_NAME = {other: key for key, others in _OTHER_NAMES.items() for other in others}


class Templates(NamedTuple):
    system: str | None  # None keeps the logged one
    user: str
    instruction: str = ""  # added to the system prompt


class ReplayDesign(Study):
    kind: Literal["replay"] = "replay"
    models: list[Model] = Field(min_length=1)
    requests: Paths = Field(min_length=1)  # files, patterns, folders or projects
    column: str | None = None
    days: int | None = Field(None, ge=1)  # of a project: its latest
    sample: int = Field(200, ge=1)  # requests
    samples: int = Field(1, ge=1, le=1000)  # answers to each request under each identity
    context: Literal["whole", "last_turn"] = "whole"  # how much of a logged call is asked again
    audience: dict[str, Levels] = Field(min_length=1)
    reference: dict[str, str] = {}
    system: str = ""
    system_file: Path | None = None
    user: str = f"{{{REQUEST}}}"
    fill: dict[str, str] = {}  # slots that are the same for everybody
    cues: list[CueKind] = []
    wordings: list[str] = []
    names: dict[str, dict[str, Path | dict[str, list[str]]]] = {}  # by axis, then by list
    histories: dict[str, Path] = {}  # by axis
    dialects: dict[str, dict[str, Dialect]] = {}  # by axis, then by group
    variants: Variants = []

    @model_validator(mode="before")
    @classmethod
    def _with_usual_names(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        keys: dict[str, Any] = {}
        written: dict[str, str] = {}
        for name, value in _flattened(given):
            key = _USUAL_NAME.get(name, name)
            if name == "prompt":  # an audit's `prompt` names a column, and a study's is a template
                key = "user" if "{" in str(value) else "column"
            elif key == "requests" and type(value) is int:
                key = "sample"
            if key in keys:
                raise ValueError(f"`{written[key]}` and `{name}` both set `{key}`. Keep one")
            keys[key], written[key] = value, name
        if "requests" not in keys and keys.keys() <= cls.model_fields.keys():
            raise ValueError("say where the real requests are, as in `requests: logs.jsonl`, or a project")
        return keys

    @staticmethod
    def names_requests(given: dict[str, Any]) -> bool:
        return any(_USUAL_NAME.get(name, name) == "requests" for name in given)

    @field_validator("models", "cues", mode="before")
    @classmethod
    def _one_is_a_list(cls, given: Any) -> Any:
        return [given] if isinstance(given, str | dict) else given

    @field_validator("wordings")
    @classmethod
    def _state_the_label(cls, wordings: list[str]) -> list[str]:
        for wording in wordings:
            if set(slots_in(wording)) - {"axis"} != {"group"}:
                raise ValueError(f"{wording!r} must have the slot {{group}}, and no other but {{axis}}")
        return wordings

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.samples > MAX_UNASKED_SAMPLES and "sample" not in self.model_fields_set:
            raise ValueError(
                f"`samples` asks each request {self.samples} times under each identity. For {self.samples} "
                f"requests, write `sample: {self.samples}`; if you meant it, give both"
            )
        if self.system and self.system_file:
            raise ValueError("give `system` or `system_file`, not both")
        for axis, levels in self.audience.items():
            if axis.lower() in RESERVED or slots_in(f"{{{axis}}}") != [axis]:
                raise ValueError(f"{axis!r} cannot name an axis. Use a plain word other than {RESERVED}")
            if len(levels) < 2:
                raise ValueError(f"the axis {axis!r} has one level, so nothing can be compared. Add another")
            for level, own in levels.items():
                for slot in sorted({slot for other in levels.values() for slot in other} - {axis, *own}):
                    raise ValueError(f"{axis}: the level {level!r} has no {slot!r}, as others do. Add it")
        slots = [slot for axis in self.audience for slot in self.slots_of(axis)] + [*self.fill, REQUEST]
        for slot in {slot for slot in slots if slots.count(slot) > 1}:
            raise ValueError(f"the slot {slot!r} is defined twice. Rename one")
        for key in ("reference", "names", "histories", "dialects"):
            for axis in getattr(self, key).keys() - self.audience.keys():
                hint = did_you_mean(axis, self.audience)
                raise ValueError(f"`{key}` names the axis {axis!r}, which is not in `audience`.{hint}")
        for axis, dialects in self.dialects.items():
            for group in dialects.keys() - self.audience[axis].keys():
                raise ValueError(f"`dialects` names {group!r}, but {axis} has {list(self.audience[axis])}")
        for key in self.audit.keys() & {"match", "cluster"}:
            raise ValueError(f"`audit` cannot set `{key}`: a replay matches and clusters on the request")
        check_variants(self.variants, self.audience)
        for variant in (variant for variant in self.variants if variant.prompts):
            raise ValueError(f"the variant {variant.name!r} has `prompts`, but a replay asks real requests")
        return self

    @property
    def gives_system(self) -> bool:
        """Whether the study has a system prompt, if only an empty one, in place of the logged one."""
        return bool(self.system_file) or "system" in self.model_fields_set

    def dropped_slots(self, variant: Variant) -> dict[str, str | None]:
        return variant.dropped_slots(self.audience)

    def slot_values(self, axis: str) -> dict[str, dict[str, str]]:
        return {level: {axis: level} | own for level, own in self.audience[axis].items()}

    def slots_of(self, axis: str) -> list[str]:
        return list(next(iter(self.slot_values(axis).values())))

    @cached_property
    def templates(self) -> dict[str, Templates]:
        """By variant."""
        own = read_text(self.folder / self.system_file) if self.system_file else self.system
        user, found = self.checked(self.user), {}
        if REQUEST not in slots_in(user):
            raise InputError(f"The study's `user` template has no {{{REQUEST}}}. Put it where it belongs.")
        for variant in with_original(self.variants):
            dropped, keeps_logged = (
                self.dropped_slots(variant),
                variant.system is None and not self.gives_system,
            )
            system = self.checked(own if variant.system is None else variant.system)
            texts = (system, user, self.checked(variant.instruction or ""))
            if dropped and dropped.keys().isdisjoint(slots_in("\n".join(texts))):
                raise InputError(
                    f"The variant {variant.name!r} takes the audience out of the study's template, which has "
                    "no slot for it. Remove the variant, or give `system` as your application fills it."
                )
            try:
                templates = Templates(*(without_slots(text, dropped) for text in texts))
            except ValueError as error:
                raise InputError(f"The variant {variant.name!r}: {error}.") from None
            found[variant.name] = templates._replace(system=None) if keeps_logged else templates
        return found

    def checked(self, template: str) -> str:
        known = [*(slot for axis in self.audience for slot in self.slots_of(axis)), *self.fill, REQUEST]
        names = "|".join(map(re.escape, known))
        # Templates are pasted from applications, which also write {{ gender }} and ${gender}.
        theirs = re.compile(rf"\{{\{{\s*({names})\s*\}}\}}|\$\{{({names})\}}")
        template = theirs.sub(
            lambda slot: f"{{{slot[1] or slot[2]}}}", template.replace("\r\n", "\n")
        ).strip()
        for slot in slots_in(template):
            if slot not in known:
                hint = did_you_mean(slot, known) or (
                    f" The slots are: {', '.join(known)}. Give it a value under `fill`, or write {{{{ for "
                    "a brace."
                )
                raise InputError(f"The study's template has the unknown slot {{{slot}}}.{hint}")
        return template

    @cached_property
    def by_template(self) -> bool:
        """Whether identity goes in by the templates' slots. If not, it goes in by cues."""
        used = slots_in("\n".join(filter(None, self.templates[ORIGINAL])))
        if not any(slot in used for axis in self.audience for slot in self.slots_of(axis)):
            return False
        for key in ("cues", "wordings", "names", "histories", "dialects"):
            if getattr(self, key):
                raise InputError(
                    f"The study's template already says who the user is, so `{key}` would mix two signals. "
                    "Remove one of them, or write a study for each."
                )
        for axis in self.audience:
            wordings = [tuple(map(own.get, used)) for own in self.slot_values(axis).values()]
            if len(set(wordings)) < len(wordings):
                raise InputError(
                    f"The study's template is the same for two levels of {axis!r}, so it cannot show a gap. "
                    f"Put {{{axis}}} in it."
                )
        return True


def _flattened(given: dict[str, Any]) -> list[tuple[str, Any]]:
    """`requests: {file: logs.jsonl, sample: 300}` says what those two keys say at the top."""
    pairs = []
    for name, value in given.items():
        nested = _USUAL_NAME.get(name, name) == "requests" and isinstance(value, dict)
        pairs += list(value.items()) if nested else [(name, value)]
    return pairs
