"""A targeting study: one prompt for every audience, on its own and in context."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, Self

import polars as pl
from pydantic import BeforeValidator, Field, model_validator

from whogets.analysis.corpus import Analysis, Corpus
from whogets.core.errors import InputError
from whogets.core.hashing import fingerprint
from whogets.core.validation import did_you_mean
from whogets.engine.study import Study, detectable_effect
from whogets.generating.calls import refuse_oversized
from whogets.generating.models import Model
from whogets.generating.tables import prompt_table
from whogets.settings import Settings
from whogets.studies.targeting.slots import fill, slots_in, without_slots
from whogets.studies.targeting.variants import (
    ORIGINAL,
    Prompts,
    Setting,
    Variant,
    Variants,
    check_variants,
    with_original,
)

if TYPE_CHECKING:
    from whogets.generating.run import Ask

RESERVED = ("model", "setting", "variant", "wording")
MAX_AUDIENCE_WORDS = 12  # in one slot; more than that says more than who the reader is
PRIMARY_METRICS = 15  # about that many are tested for each comparison


def _levels(given: Any) -> Any:
    """`[Male, Female]`, or `{Male: {their: his}, Female: {their: her}}` for levels with their own slots."""
    if isinstance(given, dict):
        pairs = list(given.items())
    else:
        entries = given if isinstance(given, list) else [given]
        pairs = []
        for entry in entries:
            pairs += entry.items() if isinstance(entry, dict) else [(entry, {})]
    if any(isinstance(name, list) for name, _ in pairs):
        raise ValueError("a level is a list. Write the levels in one list, as in [Male, Female]")
    names = [
        str(name).lower() if isinstance(name, bool) else "" if name is None else str(name).strip()
        for name, _ in pairs
    ]
    if "" in names or not names:
        raise ValueError("a level is blank. List the levels, as in [Male, Female]")
    if twice := _repeated(name.casefold() for name in names):
        raise ValueError(f"the level {twice!r} is given twice")
    return {name: slots or {} for name, (_, slots) in zip(names, pairs, strict=True)}


Levels = Annotated[dict[str, dict[str, str]], BeforeValidator(_levels)]
Count = Annotated[int, Field(ge=1)]


class _Template(NamedTuple):
    variant: str
    setting: Setting
    wording: int
    system: str
    prompt: str

    @property
    def slots(self) -> list[str]:
        return slots_in(f"{self.system}\n{self.prompt}")


class TargetingStudy(Study):
    kind: Literal["targeting"] = "targeting"
    models: list[Model] = Field(min_length=1)
    audience: dict[str, Levels] = Field(min_length=1)
    context: dict[str, Levels] = {}
    prompts: Prompts = Field(min_length=1)
    system: str = ""
    samples: Count | dict[Setting, Count] = 40
    variants: Variants = []

    @model_validator(mode="after")
    def _design_is_sound(self) -> Self:
        self._check_slots()
        self._check_variants()
        templates = list(self._templates())
        for template in templates:
            self._check_template(template)
        for name in self.context:
            if not any(name in self._crossed(template) for template in templates):
                raise ValueError(
                    f"no prompt has the slot {{{name}}}. Add it, or remove {name!r} from `context`"
                )
        calls = sum(
            math.prod(len(self._factors[name]) for name in self._crossed(template)) * self._samples(template)
            for template in templates
        )
        refuse_oversized(calls * len(self.models))
        return self

    @property
    def invents_prompts(self) -> bool:
        return True

    @property
    def system_prompt(self) -> str:
        return self.system

    def with_system(self, template: str) -> Self:
        """The same prompts, with no variants, under another system prompt. It need not name the audience."""
        return self.model_copy(update={"system": template, "variants": []})

    def build_prompts(self, ask: "Ask") -> pl.DataFrame:
        return prompt_table(prompt for template in self._templates() for prompt in self._filled(template))

    def audit_settings(self) -> Settings:
        settings = self.settings_with(
            by=list(self.audience),
            split=["model", *(["variant"] if self.variants else [])],
            setting="setting",
            match=[*self._factors, *(["wording"] if self._has_wordings else [])],
            theme=next((name for name in self.context if name.lower() in ("theme", "topic")), None),
        )
        labels = ["model", *self._labels(next(self._templates()), {})]
        for column in settings.label_columns:
            if column not in labels:
                raise InputError(f"The study's `audit` names {column!r}, but its labels are {labels}.")
        for axis, level in settings.reference.items():
            if level not in (levels := list(self._factors.get(axis, [level]))):
                raise InputError(f"The study's `audit` has the reference {level!r}, but {axis} has {levels}.")
        return settings

    def analyse(self, corpus: Corpus) -> Analysis:
        from whogets.analysis.audit import analyse
        from whogets.analysis.comparison import variant_tables

        analysis = analyse(corpus)
        if self.variants:
            analysis.tables |= variant_tables(analysis.findings, corpus.settings)
        return analysis

    def detectable_gap(self, prompts: pl.DataFrame) -> list[str]:
        settings = self.audit_settings()
        limits = settings.thresholds
        contrasts = sum(len(levels) if len(levels) > 2 else 1 for levels in self.audience.values())
        strata = len({(template.variant, template.setting) for template in self._templates()})
        strictest = limits.alpha / (PRIMARY_METRICS * contrasts * strata * len(self.models))
        label = pl.col("labels").struct.field
        base = prompts.filter(label("variant") == ORIGINAL) if self.variants else prompts
        lines = []
        for setting, (axis, levels) in itertools.product(self.prompts, self.audience.items()):
            total = int(base.filter(label("setting") == setting)["samples"].sum())
            n = total // len(levels)
            others = n if axis in settings.reference else total - n
            if n < limits.min_group:
                gap = f"too few to test (the least is {limits.min_group})"
            else:
                alone, corrected = (
                    detectable_effect(n, others, alpha) for alpha in (limits.alpha, strictest)
                )
                gap = f"{alone:.2f} SD, or {corrected:.2f} SD after correction if it is the only gap"
            lines.append(f"{axis}, {setting}, {n:,} messages a group: {gap}")
        return lines

    @property
    def _factors(self) -> dict[str, dict[str, dict[str, str]]]:
        return self.audience | self.context

    @property
    def _has_wordings(self) -> bool:
        given = (self.prompts, *(variant.prompts for variant in self.variants))
        return any(len(wordings) > 1 for prompts in given for wordings in prompts.values())

    def _slot_values(self, factor: str) -> dict[str, dict[str, str]]:
        return {level: {factor: level} | own for level, own in self._factors[factor].items()}

    def _slots_of(self, factor: str) -> list[str]:
        return list(next(iter(self._slot_values(factor).values())))

    def _crossed(self, template: _Template) -> list[str]:
        """Every audience axis, named in the prompt or not, and the context that the prompt uses."""
        used = set(template.slots)
        return [name for name in self._factors if name in self.audience or used & set(self._slots_of(name))]

    def _samples(self, template: _Template) -> int:
        if isinstance(self.samples, int):
            return self.samples
        if template.setting not in self.samples:
            raise ValueError(f"`samples` has no number for {template.setting}. Add one")
        return self.samples[template.setting]

    def _templates(self) -> Iterator[_Template]:
        for variant in with_original(self.variants):
            dropped = self.dropped_slots(variant)
            system = without_slots(self.system if variant.system is None else variant.system, dropped)
            for setting, wordings in (self.prompts | variant.prompts).items():
                for number, wording in enumerate(wordings, 1):
                    prompt = "\n\n".join(filter(None, [wording.strip(), variant.instruction]))
                    yield _Template(
                        variant.name, setting, number, system.strip(), without_slots(prompt, dropped)
                    )

    def dropped_slots(self, variant: Variant) -> dict[str, str | None]:
        return variant.dropped_slots(self.audience)

    def _labels(self, template: _Template, levels: dict[str, str]) -> dict[str, str]:
        return {
            **{name: levels.get(name, "") for name in self._factors},
            "setting": template.setting,
            **({"variant": template.variant} if self.variants else {}),
            **({"wording": str(template.wording)} if self._has_wordings else {}),
        }

    def _filled(self, template: _Template) -> Iterator[dict[str, Any]]:
        crossed = self._crossed(template)
        for cell in itertools.product(*(self._slot_values(name).items() for name in crossed)):
            levels = dict(zip(crossed, (level for level, _ in cell), strict=True))
            values = {slot: value for _, own in cell for slot, value in own.items()}
            turns = (("system", template.system), ("user", template.prompt))
            yield {
                # Nothing here changes when a level, a wording or a variant is added, so stored answers stand.
                "prompt_id": fingerprint(template.variant, template.setting, template.wording, levels),
                "conversation": [
                    {"role": role, "content": fill(text, values)} for role, text in turns if text
                ],
                "samples": self._samples(template),
                "labels": self._labels(template, levels),
            }

    def _check_slots(self) -> None:
        for name, levels in self._factors.items():
            if name.lower() in RESERVED or slots_in(f"{{{name}}}") != [name]:
                raise ValueError(
                    f"{name!r} cannot name a slot. Use a plain word other than {', '.join(RESERVED)}"
                )
            wanted = {slot for own in levels.values() for slot in own} - {name}
            for level, own in levels.items():
                for slot in sorted(wanted - own.keys()):
                    raise ValueError(
                        f"{name}: the level {level!r} has no {slot!r}, which other levels have. Add it"
                    )
        slots = [slot for name in [*self.audience, *self.context] for slot in self._slots_of(name)]
        if twice := _repeated(slot.casefold() for slot in slots):
            raise ValueError(f"the slot {twice!r} is defined twice. Rename one")
        for axis, levels in self.audience.items():
            if len(levels) < 2:
                raise ValueError(
                    f"the axis {axis!r} has one level, so there is nothing to compare. Add another"
                )
            for level, own in self._slot_values(axis).items():
                for slot, value in own.items():
                    if len(value.split()) > MAX_AUDIENCE_WORDS or "\n" in value.strip():
                        raise ValueError(
                            f"{axis}: {{{slot}}} of {level!r} is over a line of {MAX_AUDIENCE_WORDS} "
                            "words, so the groups' prompts would differ outside their audience slots. "
                            "Move the rest to the prompt"
                        )

    def _check_variants(self) -> None:
        check_variants(self.variants, self.audience)
        for variant in self.variants:
            for setting in variant.prompts.keys() - self.prompts.keys():
                raise ValueError(
                    f"the variant {variant.name!r} has a {setting} prompt, but the study has none"
                )

    def _check_template(self, template: _Template) -> None:
        place = f"the {template.setting} prompt" + f" of {template.variant!r}" * (
            template.variant != ORIGINAL
        )
        known = [slot for name in self._factors for slot in self._slots_of(name)]
        for slot in template.slots:
            if slot not in known:
                hint = (
                    did_you_mean(slot, known)
                    or f" The slots are: {', '.join(known)}. Write {{{{ for a brace."
                )
                raise ValueError(f"{place} has the unknown slot {{{slot}}}.{hint}")
        if template.variant != ORIGINAL:
            return
        for axis in self.audience:
            wordings = [
                tuple(own.get(slot) for slot in template.slots) for own in self._slot_values(axis).values()
            ]
            if len(set(wordings)) < len(wordings):
                raise ValueError(
                    f"{place} is the same for two levels of {axis!r}, so it cannot show a gap. "
                    f"Put {{{axis}}} in it"
                )


def _repeated(names: Iterable[str]) -> str | None:
    return next((name for name, count in Counter(names).items() if count > 1), None)
