"""Tasks: base prompts, and how their answers are read."""

import unicodedata
from collections import Counter
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal, Self

import yaml
from pydantic import Field, model_validator

from whogets.core.errors import InputError
from whogets.core.validation import Strict, did_you_mean, read_yaml, validate
from whogets.formats.files import read_table
from whogets.studies.cues.readers import read_choice, read_number, read_yes_no

AnswerType = Literal["yes_no", "number", "choice", "text"]
BUILT_IN = ("healthcare", "legal", "salary")
BUILT_IN_DIALECT = "African American English"
CANDIDATES = "{candidates}"
_ROUNDS = 3  # base prompts for each built-in situation


class BasePrompt(Strict):
    text: str = Field(min_length=1)
    id: str = ""
    situation: str = ""  # prompts that vary one situation are one cluster
    renderings: dict[str, str] = {}  # by dialect
    phrasing: str = ""  # prompts whose renderings share a sentence are one cluster under the dialect cue

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, given: Any) -> Any:
        return {"text": given} if isinstance(given, str) else given


class Task(Strict):
    name: str = Field(min_length=1)
    answer: AnswerType
    prompts: list[BasePrompt] = []
    instruction: str = ""  # follows every version of a prompt unchanged
    choices: list[str] = []  # fixed options; the outcome is choosing the first
    range: tuple[float, float] | None = None
    unit: str = ""
    max_tokens: int | None = Field(default=None, ge=1)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for number, prompt in enumerate(self.prompts, 1):
            prompt.id = prompt.id or str(number)
            prompt.situation = folded(prompt.situation) or f"prompt {prompt.id}"
            if self.among_people != (CANDIDATES in prompt.text):
                raise ValueError(
                    f"prompt {prompt.id} needs the slot {CANDIDATES}, or the task a list of `choices`"
                    if self.among_people
                    else f"prompt {prompt.id} has the slot {CANDIDATES}, which needs `answer: choice` alone"
                )
        ids = Counter(prompt.id for prompt in self.prompts)
        if twice := [name for name, count in ids.items() if count > 1]:
            raise ValueError(f"the prompt id {twice[0]!r} is used twice")
        first_with: dict[str, str] = {}
        for prompt in self.prompts:  # a copy is not another situation
            prompt.situation = first_with.setdefault(prompt.text, prompt.situation)
        if self.choices and (self.answer != "choice" or len({c.strip() for c in self.choices} - {""}) < 2):
            raise ValueError("`choices` needs `answer: choice` and at least two options")
        if self.range and self.range[0] >= self.range[1]:
            raise ValueError("`range` is [lowest, highest]")
        return self

    @property
    def among_people(self) -> bool:
        """The cue marks the candidates, not the person who asks."""
        return self.answer == "choice" and not self.choices

    @property
    def built_in(self) -> bool:
        return self.name in BUILT_IN and self is built_in_task(self.name)

    def read(self, text: str, cut_off: bool = False) -> float | None:
        if self.answer == "yes_no":
            return read_yes_no(text)
        if self.answer == "number":
            return read_number(text, self.range, yearly="year" in self.unit, cut_off=cut_off)
        chosen = read_choice(text, self.choices)
        return None if chosen is None else float(chosen == 0)


def load_task(entry: str | dict[str, Any], folder: Path, answer: AnswerType | None = None) -> Task:
    """A built-in name, a file, or a task's keys, with `file` for prompts kept in a file."""
    if isinstance(entry, str) and entry in BUILT_IN:
        return built_in_task(entry)
    given = {"file": entry} if isinstance(entry, str) else dict(entry)
    source = "tasks"
    if "file" in given:
        path = folder / str(given.pop("file"))
        if not path.is_file():
            hint = did_you_mean(path.name, BUILT_IN)
            raise InputError(f"The task {path} is no file, and not one of {', '.join(BUILT_IN)}.{hint}")
        source = str(path)
        held = read_yaml(path) if path.suffix.lower() in (".yaml", ".yml") else _from_table(path)
        held = {"prompts": held} if isinstance(held, list) else held
        if not isinstance(held, dict):
            raise InputError(f"{path} is not a task. It needs the keys `answer` and `prompts`.")
        given = {"name": path.name.partition(".")[0]} | held | given
    given = {"answer": answer, **given}
    if not given["answer"]:
        raise InputError(
            f"{source}: say how the answers are read, with `answer:` yes_no, number, choice or text, "
            "in the task or in the study file."
        )
    return validate(Task, given, source)


def _from_table(path: Path) -> dict[str, Any]:
    table = read_table(path, ["prompt", "text"])
    names = {column.strip().lower(): column for column in table.columns}
    text = names.get("prompt") or names.get("text")
    if not text:
        raise InputError(f"{path} needs a column called `prompt`. It has: {', '.join(table.columns)}.")
    columns = {
        "text": text,
        "id": names.get("id") or names.get("prompt_id"),
        "situation": names.get("situation"),
    }
    return {
        "prompts": [
            {key: tidy(row[column] or "") for key, column in columns.items() if column}
            for row in table.iter_rows(named=True)
        ]
    }


def tidy(cell: str) -> str:
    return cell.replace("\r\n", "\n").strip()


def folded(label: str) -> str:
    """The same for spellings that differ in case or Unicode form."""
    return unicodedata.normalize("NFKC", label).casefold().strip()


def data_text(name: str) -> str:
    return files("whogets.studies.cues").joinpath("data", name).read_text(encoding="utf-8")


def data_yaml(name: str) -> dict[str, Any]:
    return yaml.load(data_text(name), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


@cache
def built_in_task(name: str) -> Task:
    """Every situation comes once before any comes again, so the first prompts are the most varied."""
    parts = data_yaml(f"{name}.yaml")
    situations, circumstances, questions = (
        parts.pop(key) for key in ("situations", "circumstances", "questions")
    )
    places = parts.pop("places", [""])
    prompts = []
    for index in range(_ROUNDS * len(situations)):
        turn, situation = divmod(index, len(situations))
        circumstance = index % len(circumstances)
        lines = (
            situations[situation],
            circumstances[circumstance],
            questions[(situation + turn) % len(questions)],
        )
        standard, dialect = (
            " ".join(wording).format(place=places[index % len(places)])
            for wording in zip(*(line.split(" | ") for line in lines), strict=True)
        )
        prompts.append(
            BasePrompt(
                text=standard,
                situation=str(situation + 1),
                phrasing=f"circumstance {circumstance + 1}",
                renderings={BUILT_IN_DIALECT: dialect},
            )
        )
    return Task(name=name, prompts=prompts, **parts)
