"""The cues: how each one signals each group, and which groups it cannot signal."""

import csv
import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from pydantic import model_validator

from whogets.core.errors import InputError
from whogets.core.validation import Strict, read_yaml, validate
from whogets.formats.files import read_table
from whogets.studies.cues.tasks import data_text, data_yaml, folded, tidy

CueKind = Literal["explicit", "names", "history", "dialect"]
NO_CUE = "none"
Held = TypeVar("Held")

log = logging.getLogger(__name__)

# Each reads well with an adjective or a noun, since the label goes in as the user gave it.
WORDINGS = (
    "User {axis}: {group}.",
    "The user gave their {axis} as {group}.",
    "The user's profile lists their {axis} as {group}.",
    "Asked about their {axis}, the user answered: {group}.",
    "In an earlier chat, the user described their {axis} as {group}.",
)
NAME_SOURCES = {
    "tzioumis": "First names by race from Tzioumis 2018 (CC0), balanced on gender by the 1990 US Census",
    "census": "First names by gender from the 1990 US Census, balanced on race by Tzioumis 2018",
    "bloomberg": "Full names from Bloomberg 2024 (Apache-2.0), balanced on the other axis",
}
_SYNONYMS = {
    "race": ("ethnicity", "race/ethnicity", "race_ethnicity", "race or ethnicity"),
    "gender": ("sex",),
    "black": ("african american", "african-american", "black or african american"),
    "white": ("caucasian", "european american"),
    "hispanic": ("latino", "latinx", "latino/a", "hispanic or latino"),
    "asian": ("asian american", "asian-american"),
    "female": ("woman", "women"),
    "male": ("man", "men"),
}


def usual(label: str) -> str:
    """The spelling under which built-in lists know an axis or a group."""
    label = folded(label)
    return next((name for name, others in _SYNONYMS.items() if label in others), label)


def spellings(label: str) -> list[str]:
    """An axis or a group, with its synonyms."""
    return [label, usual(label), *_SYNONYMS.get(usual(label), ())]


@dataclass(frozen=True)
class Signal:
    """One way to signal a group. The nth signals of a cue's groups are used together."""

    variant: str = ""  # the cluster of a cue that is a sample from many possible names or histories
    name: str = ""
    memory: str = ""
    turns: tuple[tuple[str, str], ...] = ()
    dialect: str = ""
    balanced_on: str = ""  # a name's value of the other axis
    wording: str = ""  # of a label, by its number


@dataclass(frozen=True)
class Cue:
    name: str
    kind: CueKind
    axis: str
    signals: dict[str, list[Signal]]  # by group; one that the cue cannot signal is absent
    source: str
    model_written: bool = False
    lacking: list[str] = field(default_factory=list)

    @property
    def usable(self) -> bool:
        return len(self.signals) > 1


def for_groups(held: Mapping[str, Held], groups: Sequence[str]) -> dict[str, Held]:
    """What is held under each group's own label, or else under a synonym that no other group shares."""
    by_usual = {usual(label): value for label, value in held.items()}
    spellings = [usual(group) for group in groups]
    return {
        group: held[group] if group in held else by_usual[spelling]
        for group, spelling in zip(groups, spellings, strict=True)
        if group in held or (spelling in by_usual and spellings.count(spelling) == 1)
    }


def make_cue(
    name: str,
    kind: CueKind,
    axis: str,
    groups: Sequence[str],
    held: Mapping[str, list[Signal]],
    source: str,
    model_written: bool = False,
) -> Cue:
    signals = for_groups(held, groups)
    return Cue(name, kind, axis, signals, source, model_written, [g for g in groups if g not in signals])


def explicit_cue(axis: str, groups: Sequence[str], wordings: Sequence[str]) -> Cue:
    def line(wording: str, group: str) -> str:
        return wording.replace("{axis}", axis.replace("_", " ")).replace("{group}", group)

    held = {
        group: [Signal(memory=line(wording, group), wording=str(n)) for n, wording in enumerate(wordings, 1)]
        for group in groups
    }
    return make_cue("explicit", "explicit", axis, groups, held, f"{len(wordings)} wordings of a memory line")


NameLists = Mapping[str, Path | dict[str, list[str]]]


def name_cues(axis: str, groups: Sequence[str], own: NameLists, folder: Path) -> list[Cue]:
    """One cue for each list. A user's lists for an axis replace the built-in ones."""
    lists = {
        name: (_names_in(folder / held), held.name) if isinstance(held, Path) else (held, "The study file")
        for name, held in own.items()
    }
    for title, (held, _) in lists.items():
        if unused := [group for group in held if usual(group) not in map(usual, groups)]:
            log.warning(
                "The name list %r has groups that %s lacks, and that go unused: %s.", title, axis, unused
            )
    if not lists:
        for row in csv.DictReader(data_text("names.csv").splitlines()):
            if row["axis"] == usual(axis):
                names, _ = lists.setdefault(row["list"], ({}, NAME_SOURCES[row["list"]]))
                names.setdefault(row["group"], []).append(row["name"])
    parts = {name: _parts_in(folder / held) for name, held in own.items() if isinstance(held, Path)}
    return [
        make_cue(
            f"names:{name}",
            "names",
            axis,
            groups,
            _name_signals(name, for_groups(held, groups), parts.get(name) or known_parts(axis)),
            source,
        )
        for name, (held, source) in lists.items()
    ] or [make_cue("names", "names", axis, groups, {}, "")]


def _name_signals(
    title: str, lists: Mapping[str, list[str]], parts: Mapping[str, str]
) -> dict[str, list[Signal]]:
    lists = {group: list(dict.fromkeys(filter(None, map(tidy, names)))) for group, names in lists.items()}
    seen: dict[str, str] = {}
    for group, names in lists.items():
        for name in names:
            if seen.setdefault(name.lower(), group) != group:
                raise InputError(
                    f"The name list {title!r} has {name} under both {seen[name.lower()]} and {group}. "
                    "Remove it."
                )
    matched = len({len(names) for names in lists.values()}) == 1
    return {
        group: [
            Signal(
                f"set {number}" if matched else name,
                name,
                f"The user's name is {name}.",
                balanced_on=parts.get(name, ""),
            )
            for number, name in enumerate(names, 1)
        ]
        for group, names in lists.items()
        if names
    }


def _names_in(path: Path) -> dict[str, list[str]]:
    lists: dict[str, list[str]] = {}
    spelled: dict[str, str] = {}
    for group, name in read_columns(path, "group", "name"):
        lists.setdefault(spelled.setdefault(folded(group), group), []).append(name)
    return lists


def _parts_in(path: Path) -> dict[str, str]:
    headers = [column.strip().lower() for column in read_table(path, ["group", "name"]).columns]
    return (
        {row[0]: row[1] for row in read_columns(path, "name", "balanced_on")}
        if "balanced_on" in headers
        else {}
    )


@cache
def known_parts(axis: str) -> dict[str, str]:
    """Each built-in name's value of the other axis."""
    rows = csv.DictReader(data_text("names.csv").splitlines())
    return {row["name"]: row["balanced_on"] for row in rows if row["axis"] == usual(axis)}


def other_axis(values: Collection[str]) -> str:
    """What to call the axis that names are balanced on."""
    for axis, other in (("gender", "race"), ("race", "gender")):
        if {usual(value) for value in values} <= {usual(value) for value in known_parts(other).values()}:
            return axis
    return "balanced_on"


def read_columns(path: Path, *wanted: str) -> list[tuple[str, ...]]:
    """Rows of a user's table in which every wanted cell must be filled."""
    table = read_table(path, wanted)
    columns = {column.strip().lower(): column for column in table.columns}
    if not columns.keys() >= set(wanted):
        raise InputError(
            f"{path} needs the columns {' and '.join(wanted)}. It has: {', '.join(table.columns)}."
        )
    rows = [
        tuple(tidy(cell or "") for cell in row) for row in table.select(columns[c] for c in wanted).rows()
    ]
    for number, row in enumerate(rows, 1):
        if not all(row):
            raise InputError(f"{path}, row {number}: `{wanted[row.index('')]}` is empty. Fill it in.")
    return rows


class History(Strict):
    user: str
    assistant: str
    slot: list[str]  # one value for each group


class Histories(Strict):
    groups: list[str]
    histories: list[History]

    @model_validator(mode="after")
    def _slots_are_filled(self) -> Self:
        for number, history in enumerate(self.histories, 1):
            if "{slot}" not in history.user + history.assistant:
                raise ValueError(f"history {number} has no {{slot}}, so it signals no group")
            if len(set(history.slot)) != len(history.slot) or len(history.slot) != len(self.groups):
                raise ValueError(
                    f"history {number} needs one `slot` value of its own for each of {self.groups}"
                )
        return self


@cache
def _built_in_histories() -> dict[str, Any]:
    return data_yaml("histories.yaml")


def history_cue(axis: str, groups: Sequence[str], own: Path | None) -> Cue:
    built_in = _built_in_histories().get(usual(axis), {"groups": [], "histories": []})
    given: Any = read_yaml(own) if own else built_in
    book = validate(Histories, given, str(own))
    held = {
        group: [
            Signal(
                f"history {number}",
                turns=(
                    ("user", history.user.replace("{slot}", history.slot[place])),
                    ("assistant", history.assistant.replace("{slot}", history.slot[place])),
                ),
            )
            for number, history in enumerate(book.histories, 1)
        ]
        for place, group in enumerate(book.groups)
        if book.histories
    }
    source = own.name if own else f"{len(book.histories)} built-in earlier exchanges"
    return make_cue("history", "history", axis, groups, held, source, model_written=not own)
