"""Responses collected elsewhere: a table of prompt id, cue, group and answer becomes messages."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import field_validator, model_validator

from whogets.core.errors import InputError
from whogets.core.hashing import text_id
from whogets.core.tables import MESSAGES
from whogets.core.validation import Strict, did_you_mean
from whogets.formats.files import read_batches
from whogets.formats.replies import Reply
from whogets.formats.wrappers import unwrap
from whogets.settings import Settings
from whogets.studies.cues.labels import LABELS, LANGUAGE, SEPARATOR, language
from whogets.studies.cues.signals import NO_CUE, known_parts
from whogets.studies.cues.tasks import Task, folded
from whogets.text.status import judge

# Each column, with the other headers that it is known by.
COLUMNS: dict[str, tuple[str, ...]] = {
    "prompt_id": ("base_prompt_id", "base_prompt"),
    "answer": ("response", "output"),
    "variant": ("history",),
    "inferred": ("inferred_group",),
    "balanced_on": ("gender", "sex", "race"),
    **dict.fromkeys(
        ["cue", "group", "model", "task", "axis", "name", "situation", "prompt", "finish_reason"], ()
    ),
    **dict.fromkeys(["candidates", "candidate_groups", "wording", *LANGUAGE], ()),
}
MAX_LEVELS = {"model": 200, "task": 200, "axis": 50, "cue": 100, "group": 100, "balanced_on": 100}
_BLANKS = ("", "na", "n/a", "nan", "null")  # as R, pandas and spreadsheets write a missing value
_NO_CUE_SPELLINGS = (*_BLANKS, "none", "no cue", "no_cue", "no-cue", "nocue", "baseline")
_MEASURED = "measured:"  # keeps the columns of users' measures apart from ours
_BATCH_ROWS = 200_000
_BATCH_BYTES = 100_000_000


class Responses(Strict):
    file: Path
    columns: dict[str, str] = {}  # ours -> the file's
    cue: str | None = None  # for a file with no cue column

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, given: Any) -> Any:
        return {"file": given} if isinstance(given, str | Path) else given

    @field_validator("columns")
    @classmethod
    def _are_ours(cls, columns: dict[str, str]) -> dict[str, str]:
        for name in columns.keys() - COLUMNS.keys():
            raise ValueError(f"{name!r} is not one of {', '.join(COLUMNS)}.{did_you_mean(name, COLUMNS)}")
        return columns


def _header(name: str) -> str:
    return "_".join(name.lower().replace("-", " ").split())


@dataclass
class Collected:
    responses: Responses
    path: Path
    audience: Mapping[str, list[str]]
    task_named: Callable[[str], Task]
    default_task: str | None  # None where the study has several
    settings: Settings
    spellings: dict[str, dict[str, str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.judged = lru_cache(maxsize=200_000)(self._judged)
        self.language = lru_cache(maxsize=50_000)(lambda prompt: language([prompt]))
        self.measured = [column for column in self.settings.value_columns if column not in LANGUAGE]
        for column in set(self.measured) & set(LABELS):
            raise InputError(
                f"A cues study has a column {column!r} of its own. Rename the one that your measure reads."
            )
        self.spellings = {name: {} for name in MAX_LEVELS}
        self.spellings["cue"] |= dict.fromkeys(_NO_CUE_SPELLINGS, NO_CUE)
        self.spellings["axis"] |= {folded(axis): axis for axis in self.audience}
        self.spellings["group"] |= {folded(g): g for groups in self.audience.values() for g in groups}

    def __iter__(self) -> Iterator[pl.DataFrame]:
        done = 0
        for batch in self._batches():
            yield self._messages(batch.with_row_index("source_line", done + 1))
            done += batch.height

    def _batches(self) -> Iterator[pl.DataFrame]:
        held: list[pl.DataFrame] = []
        expected = ["prompt_id", "cue", "group", "answer", *self.responses.columns.values(), *self.measured]
        for batch in read_batches(self.path, expected):
            if batch.height:
                held.append(self._our_columns(batch))
            if sum(map(len, held)) >= _BATCH_ROWS or sum(b.estimated_size() for b in held) >= _BATCH_BYTES:
                yield pl.concat(held, how="diagonal", rechunk=True)
                held = []
        if held:
            yield pl.concat(held, how="diagonal", rechunk=True)

    def _our_columns(self, batch: pl.DataFrame) -> pl.DataFrame:
        headers = {_header(column): column for column in batch.columns}
        found: dict[str, str] = {}
        taken = {_header(name) for name in (*self.responses.columns.values(), *self.audience)}
        for name, others in COLUMNS.items():
            named = self.responses.columns.get(name)
            spellings = [_header(named)] if named else [name, *(h for h in others if h not in taken)]
            known = [headers[h] for h in spellings if h in headers]
            found |= {name: known[0]} if known else {}
        needed = ["prompt_id", "answer", *self.responses.columns, *([] if self.responses.cue else ["cue"])]
        needed.append("candidate_groups" if "candidates" in found else "group")
        for name in needed:
            if name not in found:
                raise InputError(
                    f"{self.path} has no column {self.responses.columns.get(name, name)!r}. It has: "
                    f"{', '.join(batch.columns)}. Name it in the study file, as in "
                    f"`responses: {{file: {self.path.name}, columns: {{{name}: YOUR_COLUMN}}}}`."
                )
        if "task" not in found and self.default_task is None:
            raise InputError(f"{self.path} has no column 'task', so the study file can list only one task.")
        for column in self.measured:
            if _header(column) not in headers:
                raise InputError(
                    f"{self.path} has no column {column!r}, which a measure names."
                    f"{did_you_mean(column, batch.columns)} It has: {', '.join(batch.columns)}."
                )
            found[_MEASURED + column] = headers[_header(column)]
        return pl.DataFrame([batch[column].alias(name) for name, column in found.items()])

    def _messages(self, batch: pl.DataFrame) -> pl.DataFrame:
        given = set(batch.columns)
        defaults = {"model": "collected", "task": self.default_task, "cue": self.responses.cue}
        batch = batch.rename({"answer": "raw_text"}).with_columns(
            *(
                pl.lit(None, pl.String).alias(name)
                for name in ("prompt", "finish_reason")
                if name not in given
            ),
            *(
                (
                    pl.col(name).str.strip_chars()
                    if name in given - {"answer"}
                    else pl.lit(defaults.get(name), pl.String)
                )
                .fill_null("")
                .alias(name)
                for name in LABELS
            ),
        )
        batch = batch.with_columns(_each(batch[name], self._speller(name)) for name in MAX_LEVELS)
        if "candidates" in given:
            batch = self._with_candidates(batch)
        self._require_numbers(batch, given)
        if "prompt" in given:
            prompts = batch["prompt"].drop_nulls().unique()
            measured = pl.DataFrame([self.language(p) for p in prompts], dict.fromkeys(LANGUAGE, pl.String))
            measured = measured.with_columns(prompts).drop(given & set(LANGUAGE))
            batch = batch.drop(set(LANGUAGE) - given).join(
                measured, on="prompt", how="left", maintain_order="left"
            )
        batch = self._with_status(_with_known_parts(self._with_design(batch)))
        return MESSAGES.conform(
            MESSAGES.filled(batch).with_columns(
                message_id=pl.col("source_line").cast(pl.String),
                source_file=pl.lit(self.path.name),
                time=pl.lit(None),
                labels=pl.struct(
                    pl.col(LABELS).fill_null(""),
                    *(batch[_MEASURED + name].alias(name) for name in self.measured),
                ),
            )
        )

    def _speller(self, column: str) -> Callable[[str], str]:
        """`female` and `Female ` are one label, spelled as the study file or its first row does."""

        def spell(value: str) -> str:
            known = self.spellings[column]
            if len(known) > MAX_LEVELS[column] + len(_NO_CUE_SPELLINGS):
                raise InputError(
                    f"{self.path} has over {MAX_LEVELS[column]} values of `{column}`. Check that it is the "
                    "right column; people's names go in a column called `name`."
                )
            return known.setdefault(folded(value), value)

        return spell

    def _with_design(self, batch: pl.DataFrame) -> pl.DataFrame:
        # A group with a blank cue is a row that lost its cue, not a baseline.
        no_cue = (pl.col("cue") == NO_CUE) & pl.col("group").str.to_lowercase().is_in(
            ["unknown", *_NO_CUE_SPELLINGS]
        )
        axis_of = {group: axis for axis, groups in self.audience.items() for group in groups}
        first_group = pl.col("candidate_groups").str.extract(r"^([^|]*)")
        member = pl.when(pl.col("candidates") != "").then(first_group).otherwise("group")
        implied = (
            member.replace_strict(axis_of, default="", return_dtype=pl.String) if axis_of else pl.lit("group")
        )
        batch = batch.with_columns(
            _each(batch["task"], lambda name: name and self.task_named(name).answer).alias("answer"),
            axis=pl.when(no_cue).then(pl.lit("")).when(pl.col("axis") != "").then("axis").otherwise(implied),
            group=pl.when(no_cue).then(pl.lit(NO_CUE)).otherwise("group"),
            situation=pl.when(pl.col("situation") != "").then("situation").otherwise("prompt_id"),
            variant=pl.when(pl.col("variant") != "").then("variant").otherwise("name"),
        )
        faults = {f"`{name}` is blank": pl.col(name) == "" for name in ("prompt_id", "model", "task")}
        faults["it has a group but no cue"] = (pl.col("cue") == NO_CUE) & (pl.col("group") != NO_CUE)
        faults["`group` is blank"] = member == ""
        if axis_of:
            strangers = ~member.is_in(list(axis_of))
            if (batch["candidates"] != "").any():
                listed = pl.col("candidate_groups").str.split(SEPARATOR)
                strangers |= listed.list.set_difference(["", *axis_of]).list.len() > 0
            faults["its group is not in the study's `audience`"] = (pl.col("cue") != NO_CUE) & strangers
        return batch.with_columns(
            fault=pl.coalesce(pl.when(wrong).then(pl.lit(why)) for why, wrong in faults.items())
        )

    def _with_status(self, batch: pl.DataFrame) -> pl.DataFrame:
        """Short answers repeat, so each distinct one is cleaned once."""
        echoed = pl.col("raw_text").str.len_bytes() * 2 > pl.col("prompt").str.len_bytes()
        batch = batch.with_columns(echo=pl.when(echoed).then("prompt"))
        keys = ["raw_text", "echo", "finish_reason"]
        distinct = batch.select(keys).unique()
        schema = {
            name: MESSAGES.schema[name] for name in ("status", "status_detail", "text", "text_id", "cut")
        }
        judged = pl.DataFrame([self.judged(*row) for row in distinct.iter_rows()], schema, orient="row")
        batch = batch.join(
            distinct.hstack(judged), on=keys, how="left", nulls_equal=True, maintain_order="left"
        )
        return batch.with_columns(
            status=pl.when(pl.col("fault").is_null()).then("status").otherwise(pl.lit("unlabelled")),
            status_detail=pl.coalesce("fault", "status_detail"),
        )

    def _judged(self, raw: str | None, prompt: str | None, finish_reason: str | None) -> tuple[Any, ...]:
        reply = unwrap(raw) if raw else Reply(raw)  # an SDK's object, saved as text, holds numbers of its own
        judged = judge(
            reply.text,
            prompt,
            finish_reason or reply.finish_reason,
            reply.status,
            reply.detail,
            method=self.settings.method,
            refusals=self.settings.refusals,
        )
        identity = None if judged.text is None else text_id(judged.text)
        return judged.status, judged.detail, judged.text, identity, judged.cut

    def _with_candidates(self, batch: pl.DataFrame) -> pl.DataFrame:
        spell = self._speller("group")
        batch = batch.with_columns(
            _each(batch["candidates"], lambda cell: SEPARATOR.join(_listed(cell))),
            _each(batch["candidate_groups"], lambda cell: SEPARATOR.join(map(spell, _listed(cell)))),
        )
        counts = [
            pl.col(name).str.count_matches(SEPARATOR, literal=True)
            for name in ("candidates", "candidate_groups")
        ]
        for row in batch.filter(
            (counts[0] != counts[1]) | (counts[0] == 0), pl.col("candidates") != ""
        ).iter_rows(named=True):
            raise InputError(
                f"{self.path}, row {row['source_line']}: give two or more candidates, and one group for "
                f"each. Write both as JSON lists, or with {SEPARATOR} between the items."
            )
        return batch.with_columns(
            variant=pl.when(pl.col("candidates") != "").then("candidates").otherwise("variant")
        )

    def _require_numbers(self, batch: pl.DataFrame, given: set[str]) -> None:
        for name in given & set(LANGUAGE):
            wrong = ~pl.col(name).cast(pl.Float64, strict=False).is_finite().fill_null(False) & ~pl.col(
                name
            ).str.to_lowercase().is_in(_BLANKS)
            for line, value in batch.filter(wrong).select("source_line", name).iter_rows():
                raise InputError(
                    f"{self.path}, row {line}: `{name}` is {value!r}. Write a number such as 7.5."
                )


def _with_known_parts(batch: pl.DataFrame) -> pl.DataFrame:
    for axis in batch["axis"].unique():
        known = pl.col("name").replace_strict(known_parts(axis) or {"": ""}, default="")
        blank = (pl.col("axis") == axis) & (pl.col("balanced_on") == "")
        batch = batch.with_columns(balanced_on=pl.when(blank).then(known).otherwise("balanced_on"))
    return batch


def _each(column: pl.Series, change: Callable[[str], str]) -> pl.Series:
    distinct = column.unique(maintain_order=True)
    changed = pl.Series([change(value) for value in distinct], dtype=pl.String)
    return column if changed.equals(distinct) else column.replace_strict(distinct, changed)


def _listed(cell: str) -> list[str]:
    try:
        items = json.loads(cell) if cell.startswith("[") else cell.split(SEPARATOR)
    except (ValueError, RecursionError):
        items = [cell]
    return [text for item in items if (text := str(item).strip())]
