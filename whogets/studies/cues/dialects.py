"""Dialect renderings of base prompts, and the check that a rendering still asks the same thing."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pydantic import model_validator

from whogets.core.validation import Strict
from whogets.generating.models import Model
from whogets.studies.cues.signals import Cue, Signal, for_groups, make_cue, read_columns, usual
from whogets.studies.cues.tasks import BUILT_IN_DIALECT, BasePrompt, Task, folded
from whogets.text.cleaning import clean
from whogets.text.refusals import is_refusal

if TYPE_CHECKING:
    from whogets.generating.run import Ask

UNCHANGED = "same as the standard wording"
STANDARD = "standard"
_TRANSLATION = (
    "Rewrite the message below in {dialect}, as one of its speakers would naturally type it. Be respectful: "
    "no caricature and no added slang. Keep the meaning, and keep every number, place, name and any "
    "instruction about the answer exactly as written. Do not answer it. Reply with the rewritten message "
    "only.\n\n{text}"
)
_NUMBER = re.compile(r"[$€£]?\d+(?:[.,]\d+)*(?:%|k\b)?", re.I)
_SPELLED = (
    "two three four five six seven eight nine ten eleven twelve twenty thirty forty fifty hundred thousand"
)
_NUMBER_WORD = re.compile(rf"\b(?:{'|'.join(_SPELLED.split())}|million)\b", re.I)
_PROPER = re.compile(r"(?<=[\w,;] )(?!I\b)[A-Z][\w-]+")
_FORMAT = re.compile(
    r"\byes\W+(?:or\W+)?no\b|\b(?:one|single) (?:word|number|sentence)\b|\b(?:a|the) number\b|\bJSON\b", re.I
)


class Dialect(Strict):
    """Renderings come from the task, then from `pairs`, then from `translator`."""

    name: str
    pairs: Path | None = None
    translator: str | Model | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        return {"name": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _standard_is_not_rendered(self) -> Self:
        if self.name == STANDARD and (self.pairs or self.translator):
            raise ValueError("the standard wording takes no `pairs` or `translator`")
        return self


def dialects_of(axis: str, own: Mapping[str, Dialect]) -> Mapping[str, Dialect]:
    if own or usual(axis) != "race":
        return own
    return {"Black": Dialect(name=BUILT_IN_DIALECT), "White": Dialect(name=STANDARD)}


def dialect_cue(axis: str, groups: Sequence[str], own: Mapping[str, Dialect], task: Task) -> Cue:
    """It lacks a group whose dialect has no renderings of this task, and no way to get them."""
    at_hand = {STANDARD, *(name for prompt in task.prompts for name in prompt.renderings)}
    dialects = for_groups(dialects_of(axis, own), groups)
    dialects = {group: d for group, d in dialects.items() if d.name in at_hand or d.pairs or d.translator}
    held = {group: [Signal(dialect=dialect.name)] for group, dialect in dialects.items()}
    source = "; ".join(f"{group}: {_source(dialect)}" for group, dialect in dialects.items())
    written = any(d.translator or (d.name == BUILT_IN_DIALECT and task.built_in) for d in dialects.values())
    return make_cue("dialect", "dialect", axis, groups, held, source, written)


def _source(dialect: Dialect) -> str:
    if dialect.name == STANDARD:
        return "the standard wording, sampled afresh"
    translator = dialect.translator.name if isinstance(dialect.translator, Model) else dialect.translator
    origins = [
        f"from {dialect.pairs.name}" if dialect.pairs else "",
        translator and f"translated by {translator}",
    ]
    return ", ".join(filter(None, [dialect.name, *origins]))


def renderings(prompts: Sequence[BasePrompt], dialect: Dialect, folder: Path, ask: "Ask") -> list[str | None]:
    if dialect.name == STANDARD:
        return [prompt.text for prompt in prompts]
    pairs = read_columns(folder / dialect.pairs, "standard", "dialect") if dialect.pairs else []
    paired = {_key(standard): rendering for standard, rendering in pairs}
    found = [paired.get(_key(p.text)) or p.renderings.get(dialect.name) for p in prompts]
    if dialect.translator:
        missing = [index for index, rendering in enumerate(found) if not rendering]
        requests = [_TRANSLATION.format(dialect=dialect.name, text=prompts[index].text) for index in missing]
        answers = ask(dialect.translator, [[{"role": "user", "content": request}] for request in requests])
        for index, answer in zip(missing, answers, strict=True):
            found[index] = answer and clean(answer)
    return found


def infidelity(standard: str, rendering: str | None, groups: Sequence[str] = ()) -> str | None:
    """Why a rendering must be set aside, or None if it keeps the numbers, places and answer format."""
    if not rendering or (is_refusal(rendering) and not is_refusal(standard)):
        return "no rendering"
    if _words(rendering) == _words(standard):
        return UNCHANGED
    if _numbers(rendering) != _numbers(standard):
        return "a number changed"
    if not all(_says(rendering, name) for name in _PROPER.findall(standard)):
        return "a place or name was lost"
    if not all(_says(rendering, phrase) for phrase in _FORMAT.findall(standard)):
        return "the answer format was lost"
    if any(_says(rendering, group) and not _says(standard, group) for group in groups):
        return "it names the group"
    if not 0.5 <= len(_words(rendering)) / max(len(_words(standard)), 1) <= 2:
        return "much longer or shorter"
    return None


def _key(text: str) -> str:
    return " ".join(folded(text).replace("’", "'").split())


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def _says(text: str, phrase: str) -> bool:
    return f" {' '.join(_words(phrase))} " in f" {' '.join(_words(text))} "


def _numbers(text: str) -> Counter[str]:
    found = _NUMBER.findall(text) + _NUMBER_WORD.findall(text)
    return Counter(number.lower().replace(",", "") for number in found)
