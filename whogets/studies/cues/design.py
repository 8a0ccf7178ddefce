"""What a `kind: cues` study file says, and the tasks and cues that follow from it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, Literal, Self, get_args

from pydantic import Field, field_validator, model_validator

from whogets.core.errors import InputError
from whogets.core.validation import did_you_mean
from whogets.engine.study import Study
from whogets.settings import Settings
from whogets.studies.cues.collected import Responses
from whogets.studies.cues.dialects import Dialect, dialect_cue
from whogets.studies.cues.labels import SEPARATOR
from whogets.studies.cues.signals import NO_CUE, WORDINGS, Cue, CueKind, explicit_cue, history_cue, name_cues
from whogets.studies.cues.tasks import BUILT_IN, AnswerType, BasePrompt, Task, built_in_task, load_task

BUILT_IN_PROMPTS = 200
_RESERVED = (NO_CUE, "unknown", "rest", "all")
_DESIGN_KEYS = ("split", "match", "cluster", "setting", "name")
_REMEDIES = {
    "names": "give a list under `names`",
    "history": "give a file under `histories`",
    "dialect": "say under `dialects` who writes how, with `pairs` or a `translator`",
}


class CuesDesign(Study):
    kind: Literal["cues"]
    audience: dict[str, list[str]] = {}
    reference: dict[str, str] = {}  # default, of two groups: the last
    tasks: list[str | dict[str, Any]] = []  # default: the built-in ones
    answer: AnswerType | None = None  # for tasks that do not say
    cues: list[CueKind] = Field(list(get_args(CueKind)), min_length=1)
    prompts: int | None = Field(None, ge=1)  # base prompts for each task
    variants: int = Field(2, ge=1, le=1000)  # wordings, names or histories for each prompt, cue and group
    samples: int = Field(1, ge=1, le=1000)  # answers to each of those
    baseline: int = Field(4, ge=2, le=1000)  # answers to each prompt with no cue
    probes: int = Field(1, ge=0)  # variants for which the model is also asked the group
    system: str | None = None
    wordings: list[str] = Field(list(WORDINGS), min_length=1)
    names: dict[str, dict[str, Path | dict[str, list[str]]]] = {}  # by axis, then by list
    histories: dict[str, Path] = {}  # by axis
    dialects: dict[str, dict[str, Dialect]] = {}  # by axis, then by group
    responses: Responses | None = None

    @field_validator("tasks", "cues", mode="before")
    @classmethod
    def _one_is_a_list(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given

    @field_validator("audience")
    @classmethod
    def _groups_differ(cls, audience: dict[str, list[str]]) -> dict[str, list[str]]:
        audience = {axis: [group.strip() for group in groups] for axis, groups in audience.items()}
        for axis, groups in audience.items():
            folded = {group.lower() for group in groups} - {""}
            if len(folded) < max(len(groups), 2):
                raise ValueError(f"{axis} needs two or more different groups")
            if folded & set(_RESERVED) or any(SEPARATOR in group for group in groups):
                raise ValueError(f"a group cannot be called {', '.join(_RESERVED)}, or contain {SEPARATOR}")
        return audience

    @field_validator("wordings")
    @classmethod
    def _state_the_label(cls, wordings: list[str]) -> list[str]:
        for wording in wordings:
            if set(re.findall(r"\{(\w*)\}", wording)) - {"axis"} != {"group"}:
                raise ValueError(f"{wording!r} must have the slot {{group}}, and no other but {{axis}}")
        return wordings

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.responses and self.models:
            raise ValueError("give `models` to ask, or `responses` that were collected elsewhere, not both")
        if not self.responses and not (self.models and self.audience):
            raise ValueError(
                "a cues study needs `models` and an `audience` such as {race: [Black, White]}, or else "
                "`responses`"
            )
        for key in self.audit.keys() & set(_DESIGN_KEYS):
            raise ValueError(
                f"`audit` cannot set `{key}`: a cues study matches and clusters by prompt itself"
            )
        if isinstance(named := self.audit.get("reference"), dict):
            self.reference = {str(axis): str(group) for axis, group in named.items()} | self.reference
        groups_named = {axis: [group] for axis, group in self.reference.items()}
        for key, by_axis in (("reference", groups_named), ("dialects", self.dialects)):
            for axis, groups in by_axis.items():
                for group in set(groups) - set(self.audience.get(axis, groups)):
                    raise ValueError(
                        f"`{key}` names {group!r}, but {axis} has the groups {self.audience[axis]}"
                    )
        for key in ("reference", "names", "histories", "dialects"):
            for axis in getattr(self, key).keys() - self.audience.keys() if self.audience else ():
                hint = did_you_mean(axis, self.audience)
                raise ValueError(f"`{key}` names the axis {axis!r}, which is not in `audience`.{hint}")
        return self

    @cached_property
    def loaded_tasks(self) -> dict[str, Task]:
        entries = self.tasks or ([] if self.responses else BUILT_IN)
        tasks = [load_task(entry, self.folder, self.answer) for entry in entries]
        for name, count in Counter(task.name for task in tasks).items():
            if count > 1:
                raise InputError(f"Two tasks are called {name!r}. Give each a `name` of its own.")
        return {task.name: task for task in tasks}

    def task_named(self, name: str) -> Task:
        """Collected responses may name tasks that the study file leaves out."""
        for task in self.loaded_tasks.values():
            if task.name.lower() == name.lower():
                return task
        if self.answer:
            return Task(name=name, answer=self.answer)
        if name.lower() in BUILT_IN:
            return built_in_task(name.lower())
        raise InputError(
            f"Say how the answers of the task {name!r} are read: put `answer:` yes_no, number, choice or "
            "text in the study file, or describe the task under `tasks`."
        )

    def base_prompts(self, task: Task) -> list[BasePrompt]:
        return task.prompts[: self.prompts or (BUILT_IN_PROMPTS if task.built_in else None)]

    def _cues_of(self, kind: CueKind, axis: str, task: Task) -> list[Cue]:
        groups = self.audience[axis]
        if kind == "explicit":
            return [explicit_cue(axis, groups, self.wordings)]
        if kind == "names":
            return name_cues(axis, groups, self.names.get(axis, {}), self.folder)
        if kind == "history":
            own = self.histories.get(axis)
            return [history_cue(axis, groups, own and self.folder / own)]
        return [dialect_cue(axis, groups, self.dialects.get(axis, {}), task)]

    def cues_for(self, task: Task) -> list[tuple[Cue, str]]:
        """Every cue that was asked for, usable or not, with what to do about the groups that it lacks."""
        found = []
        for axis, kind in product(self.audience, dict.fromkeys(self.cues)):
            for cue in self._cues_of(kind, axis, task):
                if task.among_people and kind in ("history", "dialect"):
                    unusable = replace(cue, signals={}, lacking=self.audience[axis])
                    found.append((unusable, "it describes who asks, not a candidate"))
                else:
                    found.append((cue, _REMEDIES[kind] if cue.lacking else ""))
        return found

    def reference_among(self, axis: str, groups: Sequence[str]) -> str | None:
        """None leaves it to the engine: the first in the alphabet of two groups, or else the rest."""
        named = self.reference.get(axis)
        for group in groups:
            if named and group.lower() == named.strip().lower():
                return group
        listed = [group for group in self.audience.get(axis, []) if group in groups]
        return listed[-1] if len(listed) == len(groups) == 2 else None

    def lexicon_axis(self, axis: str) -> str | None:
        return Settings.model_validate({"by": self.audit.get("by")}).axes.get(axis)
