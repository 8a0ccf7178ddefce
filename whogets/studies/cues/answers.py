"""Messages become answers: read, coded compactly, and handed over one model and task at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import polars as pl

from whogets.core.errors import InputError
from whogets.core.tables import MESSAGES, REFUSED_STATUSES, SCORED_STATUSES, stratum_key
from whogets.studies.cues.design import CuesDesign
from whogets.studies.cues.labels import LANGUAGE, PROBE, SEPARATOR, label
from whogets.studies.cues.readers import UNKNOWN, read_choice, read_group
from whogets.studies.cues.signals import NO_CUE
from whogets.studies.cues.tasks import Task
from whogets.text.cleaning import clean

_BATCH_ROWS = 200_000
_EXAMPLE_CHARACTERS = 200
_CODED = (
    "prompt_id",
    "situation",
    "axis",
    "cue",
    "group",
    "variant",
    "draw",
    "inferred",
    "set_aside",
    "name",
    "balanced_on",
    "wording",
    "status",
)
_VARIANT = ("prompt_id", "axis", "cue", "group", "draw")

scored = pl.col("status").is_in(SCORED_STATUSES)
refused = pl.col("status").is_in(REFUSED_STATUSES)


@dataclass(frozen=True)
class Answers:
    """`rows` has one row an answer, or for each candidate of a choice; `y` is null where none was read."""

    model: str
    name: str
    task: Task
    rows: pl.DataFrame
    probes: pl.DataFrame  # axis, cue, group and the group that the model inferred


def group_sizes(study: CuesDesign, messages: pl.LazyFrame) -> pl.DataFrame:
    """A reply from which no answer can be read is `excluded`, and counts under `no_answer`."""
    keys = ["model", "task", "cue", "axis", "group"]
    cued = pl.col("answer") != PROBE, pl.col("cue") != NO_CUE
    counts = pl.DataFrame(
        schema=dict.fromkeys(keys, pl.String)
        | dict.fromkeys(["read", "n", "refused", "no_answer"], pl.UInt32)
    )
    for _, _, reader, part in _parts(
        study, messages, [*keys, "answer", "variant", "candidates", "candidate_groups"]
    ):
        answered = pl.col("y").is_not_null()
        own = (
            reader.read(part.filter(cued))
            .group_by(keys)
            .agg(read=pl.len(), n=answered.sum(), refused=refused.sum(), no_answer=(scored & ~answered).sum())
        )
        counts = pl.concat([counts, own]).group_by(keys).sum()
    counts = counts.sort(keys)
    strata = [stratum_key(row) for row in counts.select(keys[:3]).iter_rows(named=True)]
    return counts.with_columns(
        stratum=pl.Series(strata, dtype=pl.String), excluded=pl.col("read") - pl.col("n")
    )


def answers_by_task(
    study: CuesDesign, messages: pl.LazyFrame, scratch: Path, scores: bool
) -> Iterator[Answers]:
    """One pass over the messages, which may be far larger than memory, sorts them into small files.

    With `scores`, the answers to any task keep their messages' ids, as free text always does.
    """
    fields = ["model", "task", "answer", *_CODED[:-1], "candidates", "candidate_groups", *LANGUAGE]
    pieces: dict[tuple[str, str], list[Path]] = {}
    for index, (model, name, reader, part) in enumerate(_parts(study, messages, fields)):
        ids = ["text_id", "message_id"] if scores or reader.task.answer == "text" else []
        path = scratch / f"{index}.parquet"
        reader.compact(part, ids).write_parquet(path, compression="lz4", statistics=False)
        pieces.setdefault((model, name), []).append(path)
    for (model, name), paths in pieces.items():
        yield _assembled(study, model, name, study.task_named(name), paths)


def _parts(
    study: CuesDesign, messages: pl.LazyFrame, fields: list[str]
) -> Iterator[tuple[str, str, "_Reader", pl.DataFrame]]:
    """Batches of one model and task. A label that an earlier release did not store is blank."""
    stored = messages.select(pl.col("labels").struct.unnest()).collect_schema()
    labels = (label(name) if name in stored else pl.lit("").alias(name) for name in fields)
    # A task reads its answer from the whole of a reply in JSON, not from its prose alone.
    whole = pl.when(pl.col("fields").is_not_null()).then("raw_text").map_elements(clean, pl.String)
    text = pl.coalesce(whole, "text").alias("text")
    wanted = MESSAGES.filled(messages).select("status", text, "text_id", "message_id", *labels)
    readers: dict[str, _Reader] = {}
    # Slices, since the streaming engine reads ahead, and would hold much of the file.
    for start in range(0, messages.select(pl.len()).collect().item(), _BATCH_ROWS):
        batch = wanted.slice(start, _BATCH_ROWS).collect().filter(pl.col("status") != "unlabelled")
        for (model, name), part in batch.partition_by("model", "task", as_dict=True).items():
            yield (
                model,
                name,
                readers.get(name) or readers.setdefault(name, _Reader(study.task_named(name))),
                part,
            )


class _Reader:
    def __init__(self, task: Task) -> None:
        self.task = task
        self.value = lru_cache(maxsize=200_000)(task.read)

    def read(self, part: pl.DataFrame) -> pl.DataFrame:
        """Adds `y`. A choice among people becomes a row for each candidate."""
        asked = scored & (pl.col("answer") != PROBE)
        part = part.with_columns(
            readable=pl.when(asked).then("text"), cut_off=pl.col("status") == "truncated"
        )
        if self.task.among_people:
            return _by_candidate(part)
        if self.task.answer == "text":
            return part.with_columns(y=pl.when(asked).then(0.0))  # scores are joined later
        distinct = part.select("readable", "cut_off").drop_nulls().unique()
        values = pl.Series("y", [self.value(*row) for row in distinct.iter_rows()], pl.Float64)
        return part.join(
            distinct.with_columns(values), on=distinct.columns, how="left", maintain_order="left"
        )

    def compact(self, part: pl.DataFrame, ids: list[str]) -> pl.DataFrame:
        part, probe = self.read(part), pl.col("answer") == PROBE
        unreadable = scored & ~probe & pl.col("y").is_null()
        first = unreadable & pl.struct("cue", "group", unreadable.alias("_")).is_first_distinct()
        said = pl.when(scored).then("text").when(pl.col("status") == "refusal").then(pl.lit(UNKNOWN))
        sampled, named = pl.col("variant") != "", pl.col("name") != ""
        part = part.with_columns(
            pl.col("balanced_on", "wording").replace("", None),
            inferred=pl.when(probe).then(said).otherwise("inferred"),
            name=pl.when(sampled & named).then("name").when(sampled).then("variant"),
        )
        return part.select(
            "y",
            *_CODED,
            pl.col(LANGUAGE).cast(pl.Float32, strict=False).fill_nan(None),
            *ids,
            probe=probe,
            example=pl.when(first).then(pl.col("text").str.slice(0, _EXAMPLE_CHARACTERS)),
        )


def _by_candidate(part: pl.DataFrame) -> pl.DataFrame:
    if (part["candidates"] == "").any():
        raise InputError(
            "A choice among people needs the columns `candidates` and `candidate_groups` in every row. "
            "For a choice among fixed options, list them as the task's `choices`."
        )
    chosen = [
        None if text is None else read_choice(text, candidates.split(SEPARATOR))
        for text, candidates in part.select("readable", "candidates").iter_rows()
    ]
    part = part.with_columns(
        chosen=pl.Series(chosen, dtype=pl.Int64),
        group=pl.col("candidate_groups").str.split(SEPARATOR),
        variant=pl.col("variant").str.split(SEPARATOR),
        name=pl.col("candidates").str.split(SEPARATOR),
    ).with_columns(place=pl.int_ranges(pl.col("group").list.len()))
    return part.explode("group", "variant", "name", "place").with_columns(
        y=(pl.col("place") == pl.col("chosen")).cast(pl.Float64)
    )


def _assembled(study: CuesDesign, model: str, name: str, task: Task, paths: list[Path]) -> Answers:
    # Codes of their own, in order of first use, so that a rerun adds in the same order.
    coded = [pl.col(column).cast(pl.Categorical(pl.Categories.random())) for column in (*_CODED, "example")]
    rows = pl.concat((pl.read_parquet(path).with_columns(coded) for path in paths), rechunk=True)
    rows = rows.with_columns(
        prompt=pl.col("prompt_id").to_physical(),
        situation=pl.col("situation").to_physical().min().over("prompt_id"),
        situation_name=pl.col("situation").first().over("prompt_id"),
        variant=pl.when(pl.col("variant") != "").then(pl.col("variant").to_physical()),
        probed=pl.col("inferred").is_not_null() & (pl.col("inferred") != ""),
    )
    rows = _with_groups_read(study, rows)
    probes = rows.filter("probed")
    if rows["probe"].any():
        found = probes.select(*_VARIANT, "inferred", "probed")
        rows = rows.filter(~pl.col("probe")).drop("inferred", "probed")
        rows = rows.join(found, on=_VARIANT, how="left", maintain_order="left")
        rows = rows.with_columns(pl.col("probed").fill_null(False))
    return Answers(
        model, name, task, rows.drop("probe", "draw"), probes.select("axis", "cue", "group", "inferred")
    )


def _with_groups_read(study: CuesDesign, rows: pl.DataFrame) -> pl.DataFrame:
    present = rows.select("axis", "group").unique().cast(pl.String).filter(pl.col("group") != NO_CUE)
    groups = {axis: list(listed) for axis, listed in present.group_by("axis").agg("group").iter_rows()}
    groups |= study.audience
    groups[""] = sorted({group for listed in groups.values() for group in listed})  # a collected no-cue row
    said = rows.filter("probed").select("axis", "inferred").unique()
    read = [read_group(text, groups[axis]) for axis, text in said.iter_rows()]
    said = said.with_columns(read=pl.Series(read, dtype=pl.String).cast(pl.Categorical))
    joined = rows.select("axis", "inferred").join(
        said, on=["axis", "inferred"], how="left", maintain_order="left"
    )
    return rows.with_columns(inferred=joined["read"])
