"""A study's system prompt, and the other prompts that `fix` can try for it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from whogets.core.errors import InputError
from whogets.core.validation import read_text
from whogets.engine.study import Study
from whogets.studies.fix.prompt import Candidate, SystemPrompt
from whogets.studies.replay.study import ReplayStudy
from whogets.studies.targeting.slots import fill, slots_in, without_slots
from whogets.studies.targeting.study import TargetingStudy
from whogets.studies.targeting.variants import DEBIAS, ORIGINAL, Variant

Fixable = ReplayStudy | TargetingStudy


def fixable(study: Study | None) -> Fixable:
    if not isinstance(study, Fixable):
        raise InputError("`whogets fix` takes a study with `kind: replay` or `kind: targeting`.")
    return study


def system_of(study: Fixable) -> str:
    """As the user's file or log spells it, so that the diff applies there."""
    if isinstance(study, TargetingStudy):
        return study.system.rstrip()
    if study.gives_system:
        written = read_text(study.folder / study.system_file) if study.system_file else study.system
        return written.rstrip()
    if not study.system_prompt and any(request.call.system for request in study.sampled):
        raise InputError(
            "Most of the logged calls have system prompts of their own, so there is no one prompt to fix. "
            "Give your application's template as `system_file`."
        )
    return study.system_prompt


@dataclass
class Candidates:
    prompt: SystemPrompt
    rewrites: list[Candidate] = field(default_factory=list)
    instructions: dict[str, str] = field(default_factory=lambda: {"debias": DEBIAS})  # by variant
    untried: list[str] = field(default_factory=list)  # variants that a system prompt cannot hold

    def __len__(self) -> int:
        return len(self.prompt.without_each()) + len(self.rewrites) + len(self.instructions)


def candidates_of(study: Fixable, variants: Sequence[Variant]) -> Candidates:
    """`neutral` is tried only if the study lists it: with the audience gone, any gap closes by design."""
    system = system_of(study)
    found = Candidates(SystemPrompt(system, _told_by_system_alone(study)))
    is_logged = isinstance(study, ReplayStudy) and not study.gives_system
    for variant in (_as_held(one, study) for one in variants if one.name != ORIGINAL):
        text = system if variant.system is None else variant.system.rstrip()
        if not is_logged and (dropped := study.dropped_slots(variant)):
            template = study.with_system(text).system_prompt
            text = text if (neutral := without_slots(template, dropped)) == template else neutral
        if variant.prompts or (text == system and not variant.instruction):
            found.untried.append(variant.name)
        elif text == system and variant.instruction:
            found.instructions[variant.name] = variant.instruction
        else:
            found.rewrites.append(
                Candidate(f"{text}\n{variant.instruction or ''}".strip(), variant=variant.name)
            )
    return found


def _as_held(variant: Variant, study: Fixable) -> Variant:
    """A logged prompt has no slots. A variant with one that `fill` lacks is emptied, and so is not tried."""
    if isinstance(study, TargetingStudy) or study.gives_system:
        return variant
    given = {key: study.checked(own) for key in ("system", "instruction") if (own := getattr(variant, key))}
    can_fill = study.fill.keys() >= set(slots_in("\n".join(given.values())))
    texts = {key: fill(own, study.fill) if can_fill else None for key, own in given.items()}
    return variant.model_copy(update=texts)


def _told_by_system_alone(study: Fixable) -> list[set[str]]:
    """The slots of each axis whose groups would mostly be asked the same, but for the system prompt."""
    bare = study.with_system("").build_prompts(lambda model, conversations: [None] * len(conversations))
    if bare.is_empty():
        return []
    labels = bare["labels"].struct.unnest()

    def is_untold(axis: str) -> bool:
        same = labels.drop(axis).with_columns(bare["conversation"].alias(axis)).is_duplicated()
        return 2 * same.sum() > len(same)

    audience = {axis: levels for axis, levels in study.audience.items() if is_untold(axis)}
    return [{axis, *(slot for own in levels.values() for slot in own)} for axis, levels in audience.items()]
