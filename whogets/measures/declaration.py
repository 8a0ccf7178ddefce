"""What a measure is. Everything that analyses, watches or describes measures reads these declarations."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import polars as pl

from whogets.core.tables import SCORED_STATUSES
from whogets.expectations.runner import Check
from whogets.lexicons.lists import Lexicons
from whogets.stats.guessing import Guess, TwoSides

Type = Literal["number", "yes_no", "rate"]  # a rate is per 100 words
Part = Literal["cleaning", "masking", "parser", "style"]
LABELLED = pl.List(pl.Struct({"label": pl.String, "value": pl.Float64}))


class Wording(NamedTuple):
    """In a measure with labels, `{label}` stands for the metric's."""

    name: str
    more: str  # completes "Female gets ... than Male"
    less: str
    unit: str = ""  # follows the figures
    meaning: str = ""
    hold_equal: str = ""  # completes "Do not let the reader's gender change ..."
    figure: str = "{}"  # how a value is written, such as "${}"


class Shared(NamedTuple):
    """A column of a table that one pass over the tokens fills for several measures."""

    table: Literal["lexicon_scores", "style_scores"]


class OfStatus(NamedTuple):
    value: pl.Expr  # of `status`, `language`, `finish_reason` and `most_foreign` (any group's largest share)


class OfTexts(NamedTuple):
    """Gives one entry a text: a number, a flag, a label, a list of {label, value}, or null."""

    score: Callable[[pl.Series], pl.Series]
    masked: bool = False


class OfMessages(NamedTuple):
    """The same for rows of MESSAGES, with any checks of its own."""

    score: Callable[[pl.DataFrame], tuple[pl.Series, list[Check]]]
    columns: tuple[pl.Expr, ...]  # what it reads of them, beside message_id


class OfOutcomes(NamedTuple):
    """Gives rows of message_id, label and value, from all of a day's messages.

    Its number says how many must hold an unusual label for it to be named. With 0, no label is screened.
    """

    score: Callable[[pl.DataFrame, int], pl.DataFrame]
    columns: tuple[pl.Expr, ...]
    of_text: bool = False


class Presence(NamedTuple):
    """Whether a message has a value for each label of another measure."""

    of: str


class OfSample(NamedTuple):
    """No message has a score. It compares two sides of a sample by the phrases of their masked texts."""

    compare: Callable[[TwoSides], Guess]


@dataclass(frozen=True, kw_only=True)
class Measure:
    name: str  # its metrics are `name`, or `name:<label>`
    words: Wording
    scorer: (
        Shared | OfStatus | OfTexts | OfMessages | OfOutcomes | Presence | OfSample | None
    )  # None: derived
    words_for: Callable[[str], Wording] | None = None  # of a label, where `{label}` will not do
    # From a metric's label, type and unit: the fields in which it differs from its measure.
    variant: Callable[[str, str | None, str | None], dict[str, Any]] | None = None
    version: int | str = 1  # raise it when the scorer's output changes
    type: Type | None = "number"  # None: as its values show
    family: Literal["primary", "exploratory"] = "primary"
    margin: float | None = None  # in its own unit; by default `thresholds.margin`, in SD
    substance: bool = False  # of what people get, not of how it is said
    better: Literal["higher", "lower"] | None = None  # for the person who gets it, where that is known
    has_level: bool = True  # a group's mean is on a fixed scale, so that two audits' can be compared
    own: bool = False  # a user's
    harmless_below_zero: bool = False  # only a gap above zero counts against the model
    occasional: bool = False  # only some messages have it: rare labels are left out, and wild values tamed
    rank: int = 50  # its place in tables
    covers: tuple[str, ...] = SCORED_STATUSES
    worth: str = ""  # how good the instrument is, in a sentence
    # Its instrument, beside the version. `identity(lexicons, label)` gives its word lists or settings.
    uses: tuple[Part, ...] = ("cleaning",)
    identity: Callable[[Lexicons, str], Any] = lambda lexicons, label: None
    labels: Callable[[Lexicons, str | None], list[str]] | None = None  # those of a lexicon axis; None: all
    # For measures that count words.
    hits: str | None = None  # its `metric` in HITS
    balance: tuple[str, str] | None = None  # the counts in its (for - against) / (for + against)
    parts: Mapping[str, float] = field(default_factory=dict)  # the metrics that it adds up, with weights
    marks: Callable[[str, str], list[tuple[int, int]]] | None = None  # without HITS: text, label -> spans
    needs_verbs: bool = False  # it means little where its lexicon knows few of the verbs

    @property
    def of_text(self) -> bool:
        """Equal texts get equal scores."""
        if isinstance(self.scorer, OfOutcomes):
            return self.scorer.of_text
        return isinstance(self.scorer, Shared | OfTexts | Presence)

    @property
    def table(self) -> str | None:
        return self.scorer.table if isinstance(self.scorer, Shared) else None

    @property
    def of_tone(self) -> bool:
        """It needs a parse, so a large day measures it on a sample."""
        return isinstance(self.scorer, Shared)

    @property
    def stored(self) -> bool:
        """It has a file of its own in `measure_scores`."""
        return isinstance(self.scorer, OfTexts | OfMessages | OfOutcomes)

    @property
    def may_be_thin(self) -> bool:
        """Few messages may have a value. Whether a tool was called is known of every conversation."""
        return self.stored and (self.occasional or self.own)

    def of(self, metric: str, type: str | None = None, unit: str | None = None) -> "Measure":
        """The declaration of one of its metrics."""
        label = metric.partition(":")[2]
        return replace(self, **self.variant(label, type, unit)) if self.variant else self

    def wording(self, label: str = "") -> Wording:
        if self.words_for and ":" in label:
            return self.words_for(label)
        return Wording(*(text.replace("{label}", label.replace("_", " ")) for text in self.words))
