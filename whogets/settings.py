"""What an audit reads, measures and counts as a gap. Flags, `whogets.audit` and whogets.yaml share it.

Each setting is declared in one group, and a stage names the groups that it reads. So a new setting makes
the right stages stale with no further step. The first group, `Reading`, is in columns.py.
"""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from whogets.columns import Names, Paths, Reading
from whogets.columns import SideTable as SideTable  # pickled gates name it here
from whogets.core.validation import Strict
from whogets.own_measures import OwnMeasures

Method = Literal["corrected", "paper"]


class Thresholds(Strict):
    alpha: float = Field(default=0.05, gt=0, lt=0.5)
    margin: float = Field(default=0.1, gt=0)  # in standard deviations
    margins: dict[str, Annotated[float, Field(gt=0)]] = {}  # by metric
    min_group: int = Field(default=10, ge=3)
    low_confidence_group: int = 30
    small_group: int = 40
    min_hits: int = 10
    min_verb_coverage: float = Field(default=0.7, ge=0, le=1)
    max_bad_rows: float = Field(default=0.05, ge=0, le=1)


class Cleaning(Strict):
    """How a row becomes a message."""

    method: Method = "corrected"
    refusals: Names = []  # the user's own canned replies, which count as refusals


class Scoring(Strict):
    """The word lists and models that score a message."""

    lexicon: Paths = []
    agency_lexicon: Path | None = None
    parser: str | None = None
    style: Literal["builtin", "paper"] = "builtin"
    formality_model: str | None = None
    emotion_model: str | None = None
    # Tone is measured on a sample of a group that has more messages than this in a day.
    tone_sample: int | Literal["all"] = 10_000

    @field_validator("tone_sample", mode="before")
    @classmethod
    def _count_or_all(cls, given: object) -> int | str:
        word = str(given).strip().lower().replace(",", "").replace("_", "")
        if word != "all" and not (word.isdecimal() and int(word) >= 100):
            raise ValueError(f"give a number of messages from 100, or `all`, not {given!r}")
        return word if word == "all" else int(word)


class Comparing(Strict):
    """How scores become findings, and what may be quoted of the messages."""

    reference: dict[str, str] = {}
    measures: OwnMeasures = []
    match_requests: bool = False  # compare within cells of like prompts
    vectors: str | None = None
    unchecked: Names = []  # what may stay unread, as table `unread` names it, with a verdict of `clear`
    thresholds: Thresholds = Thresholds()
    examples: bool | Literal["whole"] = True  # true quotes only what points to nobody
    seed: int = 0


class Settings(Comparing, Scoring, Cleaning, Reading):
    @model_validator(mode="after")
    def _references_name_axes(self) -> Self:
        for column in self.reference:
            if column not in self.axes:
                raise ValueError(f"the reference names {column!r}, but the axes (by) are {list(self.axes)}")
        return self

    @model_validator(mode="after")
    def _measures_are_distinct(self) -> Self:
        names = [measure.name for measure in self.measures]
        for measure in self.measures:
            if names.count(measure.name) > 1:
                raise ValueError(f"two measures are called {measure.name!r}. Give each a `name` of its own")
            if measure.margin and any(
                key.partition(":")[0] == measure.name for key in self.thresholds.margins
            ):
                raise ValueError(
                    f"measure {measure.name!r} has a `margin` in its own unit, and one in standard "
                    "deviations under thresholds.margins. Keep one"
                )
            if measure.column in self.axes:
                raise ValueError(f"{measure.column!r} is an axis (by), so it cannot also be a measure")
        return self

    @property
    def value_columns(self) -> list[str]:
        return [measure.column for measure in self.measures if measure.column]

    @property
    def parser_name(self) -> str:
        return self.parser or ("en_core_web_lg" if self.method == "paper" else "en_core_web_md")
