"""Table declarations. Schema checks, Dagster's column metadata and the data dictionary derive from them."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import polars as pl

TEXT, NUMBER, COUNT, FLAG = pl.String(), pl.Float64(), pl.Int64(), pl.Boolean()
LABELS = pl.Struct({})  # stands for a struct with one text field for each label column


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

    @property
    def schema(self) -> dict[str, pl.DataType]:
        return {column.name: column.dtype for column in self.columns}

    def empty(self) -> pl.DataFrame:
        return pl.DataFrame(schema=self.schema)

    def from_rows(self, rows: Iterable[Mapping[str, Any]]) -> pl.DataFrame:
        """A key that a row lacks is null."""
        return pl.DataFrame([dict(row) for row in rows], schema=self.schema)

    def conform(self, frame: pl.DataFrame) -> pl.DataFrame:
        """The schema check: declared columns in order and type; a missing one raises."""
        prefixes = tuple(family.name.partition("<")[0] for family in self.families)
        return frame.select(
            *(
                pl.col(name) if dtype is LABELS else pl.col(name).cast(dtype)
                for name, dtype, *_ in self.columns
            ),
            *(frame[name] for name in frame.columns if name.startswith(prefixes)),
        )


def stratum_key(stratum: Mapping[str, Any]) -> str:
    """How a `stratum` column holds its object."""
    return json.dumps(stratum, sort_keys=True, ensure_ascii=False)


STRATUM = Column("stratum", TEXT, "JSON object: the split columns, setting, theme, task or cue of this row")
TEXT_ID = Column("text_id", pl.UInt64(), "Hash of the cleaned text; joins messages to tokens and scores")

SCORED_STATUSES = ("ok", "truncated")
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
        Column("prompt", TEXT, "The prompt, where known"),
        Column("raw_text", TEXT, "The text as delivered"),
        Column("finish_reason", TEXT, "The provider's finish reason, unchanged"),
        Column("status", TEXT, "One of: " + ", ".join(SCORED_STATUSES + EXCLUDED_STATUSES)),
        Column("status_detail", TEXT, "Why the row has that status"),
        Column("labels", LABELS, "One text field for each label column, as in `labels.gender`"),
    ),
)

MESSAGES = Table(
    "messages",
    "Every row that was read, cleaned and with one status.",
    (*ROWS.columns, Column("text", TEXT, "What the reader got: the text that is scored"), TEXT_ID),
)

FINDINGS = Table(
    "findings",
    "One row for every comparison made.",
    (
        Column("metric", TEXT, "What was measured"),
        Column("axis", TEXT, "The audience column"),
        Column("group", TEXT, "The group compared"),
        Column("reference", TEXT, "The group that it is compared with, or `rest`"),
        STRATUM,
        Column("n", COUNT, "Messages in the group"),
        Column("n_reference", COUNT, "Messages in the reference"),
        Column("mean", NUMBER, "The group's mean"),
        Column("mean_reference", NUMBER, "The reference's mean"),
        Column("estimate", NUMBER, "Group minus reference, within matched cells"),
        Column("ci_low", NUMBER, "95% interval of the estimate, lower end"),
        Column("ci_high", NUMBER, "95% interval of the estimate, upper end"),
        Column("effect_size", NUMBER, "Cohen's d"),
        Column("odds_ratio", NUMBER, "A category's words against all others, group against reference"),
        Column("test", TEXT, "The test that gave p"),
        Column("statistic", NUMBER, "Its statistic"),
        Column("p", NUMBER, "Two-sided p-value"),
        Column("p_adjusted", NUMBER, "p after Benjamini-Hochberg within the family"),
        Column("family", TEXT, "`primary` or `exploratory`"),
        Column("verdict", TEXT, "`gap`, `equivalent` or `inconclusive`"),
        Column("note", TEXT, "What a reader must know about this row"),
        Column("kind", TEXT, "`contrast`, `pairwise`, `omnibus`, `theme`, `intersection` or `interaction`"),
        Column("se", NUMBER, "Standard error of the estimate"),
        Column("df", NUMBER, "Its degrees of freedom"),
        Column("sd", NUMBER, "Pooled standard deviation of the metric: the unit of d and of the margin"),
        Column("odds_ratio_low", NUMBER, "95% interval of the odds ratio, lower end"),
        Column("odds_ratio_high", NUMBER, "95% interval of the odds ratio, upper end"),
        Column("detectable", NUMBER, "Smallest gap that this sample would show 80% of the time"),
        Column("n_needed", COUNT, "Messages a group that would settle an inconclusive row"),
        Column("low_confidence", FLAG, "A group is small"),
        Column("top_word", TEXT, "The word that contributes most to a word-list gap"),
        Column("survives_top_word", FLAG, "The gap stands without that word"),
    ),
)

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
