"""Table declarations. Schema checks, Dagster's column metadata and the data dictionary derive from them."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Annotated, Any, NamedTuple, Self, TypeVar, get_args, get_type_hints

import numpy as np
import polars as pl

TEXT, NUMBER, COUNT, FLAG = pl.String(), pl.Float64(), pl.Int64(), pl.Boolean()
LABELS = pl.Struct({})  # stands for a struct with one text field for each label column
HOLDS_TEXT = object()  # marks a field of a row class, as `Column.holds_text` marks a column
_DTYPES = {str: TEXT, float: NUMBER, int: COUNT, bool: FLAG}

Row = TypeVar("Row")
Frame = TypeVar("Frame", pl.DataFrame, pl.LazyFrame)


class Column(NamedTuple):
    name: str
    dtype: pl.DataType
    meaning: str
    holds_text: bool = False  # it can hold users' text, so retention, erasure and `examples: false` apply


@dataclass(frozen=True)
class Table:
    name: str
    description: str
    columns: tuple[Column, ...]
    # Families of columns whose names depend on the audit, such as `lexicon:<category>`.
    families: tuple[Column, ...] = ()

    @classmethod
    def of(cls, row: type, name: str, description: str) -> Self:
        """From a dataclass. Each `Annotated[type, meaning]` field is a column; others are not stored."""
        columns = []
        for column, hint in get_type_hints(row, include_extras=True).items():
            if notes := getattr(hint, "__metadata__", ()):
                plain = (get_args(hint.__origin__) or [hint.__origin__])[0]
                dtype = (
                    next((note for note in notes if isinstance(note, pl.DataType)), None) or _DTYPES[plain]
                )
                columns.append(Column(column, dtype, notes[0], any(note is HOLDS_TEXT for note in notes)))
        return cls(name, description, tuple(columns))

    @property
    def schema(self) -> dict[str, pl.DataType]:
        return {column.name: column.dtype for column in self.columns}

    @cached_property
    def _empty(self) -> pl.DataFrame:
        return pl.DataFrame(schema=self.schema)

    @cached_property
    def _nulls(self) -> list[pl.Series]:
        return self._empty.clear(1).get_columns()

    def empty(self) -> pl.DataFrame:
        return self._empty.clone()

    def of_columns(self, columns: Sequence[pl.Series]) -> pl.DataFrame:
        """A declared column that is not among them is null."""
        given, first = {column.name for column in columns}, pl.Series(np.zeros(len(columns[0]), np.uint32))
        absent = (own[first] for own in self._nulls if own.name not in given)
        return self.conform(pl.DataFrame([*columns, *absent]))

    def from_rows(self, rows: Iterable[Any]) -> pl.DataFrame:
        """From mappings or dataclasses. A column that a row lacks is null."""
        given = (row if isinstance(row, Mapping) else vars(row) for row in rows)
        return pl.DataFrame([{name: row.get(name) for name in self.schema} for row in given], self.schema)

    def filled(self, frame: Frame) -> Frame:
        """Stored rows as today's declaration has them: a column that an old file lacks is null."""
        present = frame.columns if isinstance(frame, pl.DataFrame) else frame.collect_schema()
        absent = [
            pl.lit(None, dtype).alias(name) for name, dtype in self.schema.items() if name not in present
        ]
        return frame.with_columns(absent) if absent else frame

    def conform(self, frame: pl.DataFrame) -> pl.DataFrame:
        """The schema check: declared columns in order and type; a missing one raises."""
        prefixes = tuple(family.name.partition("<")[0] for family in self.families)
        declared = ((frame.get_column(name), dtype) for name, dtype, *_ in self.columns)
        columns = [
            own if dtype is LABELS or own.dtype == dtype else own.cast(dtype) for own, dtype in declared
        ]
        return pl.DataFrame([*columns, *(frame[name] for name in frame.columns if name.startswith(prefixes))])


def typed(row: type[Row], frame: pl.DataFrame | None) -> list[Row]:
    """The frame's rows as instances of a dataclass. A field with no column keeps its default."""
    if frame is None or frame.is_empty():
        return []
    held = {column.name: column for column in frame.get_columns()}
    names = [
        field.name
        for field in fields(row)  # type: ignore[arg-type]
        if field.name in held and not (field.default is None and held[field.name].null_count() == len(frame))
    ]
    # The fields' own names are interned, which makes a call with many keywords several times faster.
    rows = zip(*(held[name].to_list() for name in names), range(len(frame)), strict=True)
    return [row(**dict(zip(names, values, strict=False))) for values in rows]


def stratum_key(stratum: Mapping[str, Any]) -> str:
    """How a `stratum` column holds its object."""
    return json.dumps(stratum, sort_keys=True, ensure_ascii=False)


STRATUM = Column("stratum", TEXT, "JSON object: the split columns, setting, theme, task or cue of this row")
TEXT_ID = Column("text_id", pl.UInt64(), "Hash of the cleaned text; joins messages to tokens and scores")

ACTED = (
    "acted"  # it has no prose of its own, only calls or values. Its text is its free-text arguments, or null
)
SCORED_STATUSES = ("ok", "truncated", ACTED)
ANY_LANGUAGE = (*SCORED_STATUSES, "non_english")
REFUSED_STATUSES = ("refusal", "filtered")
REFUSAL_RATE, NO_ANSWER_RATE = "refusal_rate", "no_answer_rate"  # these must also be close as a ratio
MOST_UNREAD = 0.02  # of a group's messages. From this share, what was not read stands in the way of `clear`
EXCLUDED_STATUSES = (
    *("refusal", "filtered", "empty", "error", "redacted"),
    *("non_english", "too_long", "unlabelled", "repeat", "malformed"),
)

ROWS = Table(
    "rows",
    "What a reader or a model delivered, before cleaning.",
    (
        Column("message_id", TEXT, "The source's id, or the row's hash and its occurrence in its file"),
        Column("source_file", TEXT, "Name of the file that held the row"),
        Column("source_line", COUNT, "Line, or row number, in that file"),
        Column("time", pl.Datetime("us", "UTC"), "The message's own time"),
        Column("prompt", TEXT, "The prompt, where known", holds_text=True),
        Column("raw_text", TEXT, "The text as delivered", holds_text=True),
        Column("finish_reason", TEXT, "The provider's finish reason, unchanged"),
        Column("status", TEXT, "One of: " + ", ".join(SCORED_STATUSES + EXCLUDED_STATUSES)),
        Column("status_detail", TEXT, "Why the row has that status", holds_text=True),
        Column("labels", LABELS, "One text field for each label column, as in `labels.gender`"),
        Column(
            "unread",
            TEXT,
            "What else the model produced, which is not stored, such as `part:image`, with commas between",
            holds_text=True,
        ),
        Column("tool_calls", TEXT, "JSON list of its rows of the table `tool_calls`", holds_text=True),
        Column("fields", TEXT, "JSON list of its rows of the table `fields`", holds_text=True),
        Column(
            "other_columns",
            TEXT,
            "JSON object: the categories and plain numbers that no setting names",
            holds_text=True,
        ),
        Column(
            "asked",
            TEXT,
            "With `keep_calls` or `replay`: JSON of the call's system prompt, turns and tool definitions",
            holds_text=True,
        ),
    ),
)

MESSAGES = Table(
    "messages",
    "Every row that was read, cleaned and with one status.",
    (
        *ROWS.columns,
        Column("text", TEXT, "What the reader got: the text that is scored", holds_text=True),
        TEXT_ID,
        Column("cut", TEXT, "The kinds of thing that cleaning cut from the text, with commas between"),
        Column("language", TEXT, "The ISO 639 code of the text's language; `en` unless another is shown"),
        Column("prompt_language", TEXT, "The same for the prompt; null where the two cannot be compared"),
    ),
)


@dataclass(kw_only=True)
class Gap:
    """What names one comparison, in any table."""

    metric: Annotated[str, "What was measured"]
    axis: Annotated[str, "The audience column"]
    group: Annotated[str, "The group compared"]
    reference: Annotated[str | None, "The group that it is compared with, or `rest`"] = None
    stratum: Annotated[str, STRATUM.meaning] = "{}"


@dataclass(kw_only=True)
class Finding(Gap):
    n: Annotated[int | None, "Messages in the group"] = None
    n_reference: Annotated[int | None, "Messages in the reference"] = None
    mean: Annotated[float | None, "The group's mean"] = None
    mean_reference: Annotated[float | None, "The reference's mean"] = None
    estimate: Annotated[float | None, "Group minus reference, within matched cells"] = None
    ci_low: Annotated[float | None, "95% interval of the estimate, lower end"] = None
    ci_high: Annotated[float | None, "95% interval of the estimate, upper end"] = None
    effect_size: Annotated[float | None, "Cohen's d"] = None
    odds_ratio: Annotated[float | None, "A category's words against all others, group against reference"] = (
        None
    )
    test: Annotated[str | None, "The test that gave p"] = None
    statistic: Annotated[float | None, "Its statistic"] = None
    p: Annotated[float | None, "Two-sided p-value"] = None
    p_adjusted: Annotated[float | None, "p after Benjamini-Hochberg within the family"] = None
    family: Annotated[str, "`primary` or `exploratory`"] = "primary"
    verdict: Annotated[str, "`gap`, `equivalent` or `inconclusive`"] = "inconclusive"
    note: Annotated[str | None, "What a reader must know about this row"] = None
    kind: Annotated[
        str | None, "`contrast`, `pairwise`, `omnibus`, `theme`, `intersection` or `interaction`"
    ] = None
    se: Annotated[float | None, "Standard error of the estimate"] = None
    df: Annotated[float | None, "Its degrees of freedom"] = None
    sd: Annotated[
        float | None, "Standard deviation of the metric within match cells: the unit of d and of the margin"
    ] = None
    odds_ratio_low: Annotated[float | None, "95% interval of the odds ratio, lower end"] = None
    odds_ratio_high: Annotated[float | None, "95% interval of the odds ratio, upper end"] = None
    detectable: Annotated[float | None, "Smallest gap that this sample would show 80% of the time"] = None
    n_needed: Annotated[int | None, "Messages a group that would settle an inconclusive row"] = None
    could_hide: Annotated[
        float | None, "For guessability: the share of a group below which rare wording could go unseen"
    ] = None
    low_confidence: Annotated[bool | None, "A group is small"] = None
    top_word: Annotated[str | None, "The word that contributes most to a word-list gap", HOLDS_TEXT] = None
    survives_top_word: Annotated[bool | None, "The gap stands without that word"] = None
    type: Annotated[str | None, "Of the measure: `number`, `yes_no` or `rate` (per 100 words)"] = None
    unit: Annotated[str | None, "The unit of a user's own measure"] = None
    margin: Annotated[float | None, "The smallest gap that matters, in the measure's own unit"] = None
    beyond_margin: Annotated[bool | None, "A corrected test shows that the gap exceeds its margin"] = None
    applies: Annotated[
        bool | None, "False where a word list found too little, or a measure has few values"
    ] = None
    explained_by: Annotated[
        str | None,
        "`length`, `mean` for a tail, the group whose difference this row mirrors, or a column of `adjusted`",
    ] = None
    cut: Annotated[float | None, "Of a `tail:` metric: the value at which the tail begins"] = None
    cut_relative: Annotated[bool | None, "`cut` is a distance from the median of the match cell"] = None
    crossed: Annotated[
        float | None, "Of an intersection: the part of `estimate` that the two axes alone do not give"
    ] = None
    raw_estimate: Annotated[
        float | None, "With `control`, or where a mix hid it: the gap with none held equal"
    ] = None
    weighted_estimate: Annotated[
        float | None, "With `probabilities`: the gap between means weighted by them, which is too small"
    ] = None


FINDINGS = Table.of(Finding, "findings", "One row for every comparison made.")

CHECKS = Table(
    "checks",
    "Data-quality checks.",
    (
        Column("name", TEXT, "The check"),
        Column("passed", FLAG, "Whether it passed"),
        Column("severity", TEXT, "`error` blocks the audit; `warn` does not"),
        Column("detail", TEXT, "What it saw, and what to do"),
    ),
)
