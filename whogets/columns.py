"""The settings that say how a file's columns become messages and labels."""

from collections.abc import Iterable
from pathlib import Path
from string import Formatter
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import AfterValidator, BeforeValidator, field_validator, model_validator

from whogets.core.column_names import people_rank
from whogets.core.decoding import known_encoding
from whogets.core.validation import Strict

# Kept as labels when a file has them, to tell whether groups got different material.
MATERIAL_COLUMNS = ("theme", "topic", "template", "template_id", "prompt_template", "campaign")
# Kept in a nightly project, whose history marks the days on which they change.
VERSION_COLUMNS = ("model", "prompt_version")
# Labels that a file's shape gives: a turn's conversation and number, and the row of a wide table.
CONVERSATION, TURN, PAIR = "conversation", "turn", "pair"
LANGUAGE = "language"  # as a control, the reply's own stands in where the log gives none
MOST_VALUES = 50  # of a column that nobody named, for it to be kept as a category


def _as_list(given: Any) -> Any:
    return [] if given is None else [given] if isinstance(given, str | Path) else given


Names = Annotated[list[str], BeforeValidator(_as_list)]
Paths = Annotated[list[Path], BeforeValidator(_as_list)]


def pattern_parts(pattern: str) -> list[tuple[str, str | None]]:
    """Each literal of a pattern such as `{gender}-{}`, with the slot after it. Empty if it is no pattern."""
    try:
        return [(literal, slot) for literal, slot, _, _ in Formatter().parse(pattern)]
    except ValueError:
        return []


def slots_of(pattern: str) -> list[str]:
    return [slot for _, slot in pattern_parts(pattern) if slot]


class SideTable(Strict):
    """Labels from another file, joined where its `key` equals the messages' `on` (default: `key`)."""

    file: Path
    key: str
    on: str | None = None


class Reading(Strict):
    """How a file's columns become messages and labels."""

    by: Names = []  # "column" or "column=axis"
    text: str | None = None
    prompt: str | None = None
    id: str | None = None
    time: str | None = None
    name: str | None = None  # a column of people's names, which count as identity terms
    split: Names = []
    match: Names = []
    control: Names = []  # columns to hold equal: a number on a curve, or a category
    probabilities: str | None = (
        None  # a pattern for the columns of each group's probability, as in "p_{race}"
    )
    cluster: str | None = None  # default: the column that names the person or the conversation
    find_cluster: bool = True  # `cluster: none` sets it to false
    explain: bool = True  # keep the columns that no setting names, and try them as controls
    setting: str | None = None
    theme: str | None = None
    keep: Names = []  # further columns to store as labels
    keep_calls: bool = False  # store all that the model was given in each call, for a replay
    aliases: dict[str, dict[str, str]] = {}
    bands: dict[str, list[float]] = {}  # lower edges, for a numeric column
    extract: dict[str, str] = {}  # column -> a pattern whose slots are labels, as in "{gender}-{n}"
    wide: str | None = None  # a pattern for the names of several text columns, as in "{gender}_response"
    rows: str | None = None  # the path of a list whose items are the messages
    side_table: SideTable | None = None
    encoding: Annotated[str, AfterValidator(known_encoding)] | None = None  # None: it is guessed
    timezone: str = "UTC"
    date_order: Literal["day_first", "month_first"] | None = None

    @model_validator(mode="before")
    @classmethod
    def _cluster_on_nothing(cls, given: Any) -> Any:
        cluster = given.get("cluster") if isinstance(given, dict) else None
        is_off = cluster is False or (isinstance(cluster, str) and cluster.strip().lower() == "none")
        return given | {"cluster": None, "find_cluster": False} if is_off else given

    @field_validator("timezone")
    @classmethod
    def _known_timezone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError(f"{name!r} is no time zone. Use a name such as UTC or Europe/Paris") from None
        return name

    @field_validator("wide")
    @classmethod
    def _wide_names_a_label(cls, pattern: str | None) -> str | None:
        if pattern is not None and not slots_of(pattern):
            raise ValueError(f"the pattern {pattern!r} names no label. Write it as in {{gender}}_response")
        return pattern

    @model_validator(mode="after")
    def _wide_gives_the_axes(self) -> Self:
        if self.wide and self.text:
            raise ValueError("wide names the columns that hold the messages, so leave out text")
        if self.wide and not self.by:
            self.by = [slot for slot in slots_of(self.wide) if slot not in (*self.strata, *self.match)]
        return self

    @model_validator(mode="after")
    def _probabilities_name_an_axis(self) -> Self:
        if self.probabilities is None:
            return self
        if len(slots := slots_of(self.probabilities)) != 1:
            raise ValueError(f"probabilities {self.probabilities!r} must name one axis, as in p_{{race}}")
        self.by = self.by or slots
        if slots[0] not in self.axes:
            raise ValueError(f"probabilities names {slots[0]!r}, but the axes (by) are {list(self.axes)}")
        return self

    @model_validator(mode="after")
    def _controls_have_no_other_use(self) -> Self:
        uses = {
            "an axis (by)": list(self.axes),
            "a split or the setting": self.strata,
            "the cluster": [self.cluster or ""],
            "a measure": self.value_columns,
        }
        for use, columns in uses.items():
            for column in set(self.control).intersection(columns):
                raise ValueError(f"{column!r} is {use}, so it cannot also be a control")
        return self

    @model_validator(mode="after")
    def _axes_are_not_strata(self) -> Self:
        for column in self.axes:
            if column in (*self.split, self.setting):
                raise ValueError(f"{column!r} is an axis (by), so it cannot also be a split or the setting")
        return self

    @property
    def axes(self) -> dict[str, str | None]:
        """Each audience column, with the lexicon axis that the user named for it."""
        pairs = (entry.partition("=") for entry in self.by)
        return {column.strip(): axis.strip() or None for column, _, axis in pairs}

    @property
    def probable_axis(self) -> str | None:
        """The axis whose groups are known only as probabilities."""
        return next(iter(slots_of(self.probabilities or "")), None)

    @property
    def strata(self) -> list[str]:
        """The columns whose values are audited apart."""
        return list(dict.fromkeys([*self.split, *filter(None, [self.setting])]))

    @property
    def value_columns(self) -> list[str]:
        """The columns that measures read."""
        return []

    @property
    def label_columns(self) -> list[str]:
        """Every column that is stored in `labels`."""
        optional = filter(None, [self.cluster, self.theme, self.name, self.probabilities])
        named = [*self.axes, *self.strata, *self.match, *self.control, *optional, *self.keep]
        return list(dict.fromkeys([*named, *self.value_columns, *slots_of(self.wide or "")]))

    def found_people(self, labels: Iterable[str]) -> list[str]:
        """Those of the labels that are stored only because their names say that they name people."""
        named = {*self.label_columns, CONVERSATION}
        return [name for name in labels if name not in named and people_rank(name) is not None]
