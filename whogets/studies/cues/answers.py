"""Messages become answers: read, coded compactly, and handed over one model and task at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import polars as pl

from whogets.errors import InputError
from whogets.studies.cues.design import CuesDesign
from whogets.studies.cues.labels import LANGUAGE, PROBE, SEPARATOR, label
from whogets.studies.cues.readers import UNKNOWN, read_choice, read_group
from whogets.studies.cues.signals import NO_CUE
from whogets.studies.cues.tasks import Task
from whogets.tables import SCORED_STATUSES, stratum_key

REFUSED = ("refusal", "filtered")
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
    "status",
)
_VARIANT = ("prompt_id", "axis", "cue", "group", "draw")

scored = pl.col("status").is_in(SCORED_STATUSES)


@dataclass(frozen=True)
class Answers:
    """`rows` has one row an answer, or for each candidate of a choice; `y` is null where none was read."""

    model: str
    name: str
    task: Task
    rows: pl.DataFrame
    probes: pl.DataFrame  # axis, cue, group and the group that the model inferred


def group_sizes(messages: pl.LazyFrame) -> pl.DataFrame:
    keys = ["model", "task", "cue", "axis"]
    members = pl.when(pl.col("candidate_groups") != "").then("candidate_groups").otherwise("group")
    counts = (
        messages.select("status", *map(label, [*keys, "answer", "group", "candidate_groups"]))
        .filter(pl.col("answer") != PROBE, pl.col("cue") != NO_CUE, pl.col("status") != "unlabelled")
        .group_by(*keys, group=members)
        .agg(read=pl.len(), n=scored.sum(), refused=pl.col("status").is_in(REFUSED).sum())
        .collect(engine="streaming")
        .with_columns(pl.col("group").str.split(SEPARATOR))
        .explode("group")
        .group_by(*keys, "group")
        .sum()
        .sort(*keys, "group")
    )
    strata = [stratum_key(row) for row in counts.select(keys[:3]).iter_rows(named=True)]
    return counts.with_columns(
        stratum=pl.Series(strata, dtype=pl.String), excluded=pl.col("read") - pl.col("n")
    )


def answers_by_task(study: CuesDesign, messages: pl.LazyFrame, scratch: Path) -> Iterator[Answers]:
    """One pass over the messages, which may be far larger than memory, sorts them into small files."""
    fields = ["model", "task", "answer", *_CODED[:-1], "candidates", "candidate_groups", *LANGUAGE]
    wanted = messages.select("status", "text", "text_id", *map(label, fields))
    readers: dict[str, _Reader] = {}
    pieces: dict[tuple[str, str], list[Path]] = {}
    written = 0
    for batch in wanted.filter(pl.col("status") != "unlabelled").collect_batches(chunk_size=_BATCH_ROWS):
        for (model, name), part in batch.partition_by("model", "task", as_dict=True).items():
            reader = readers.get(name) or readers.setdefault(name, _Reader(study.task_named(name)))
            path = scratch / f"{(written := written + 1)}.parquet"
            reader.compact(part).write_parquet(path, compression="lz4", statistics=False)
            pieces.setdefault((model, name), []).append(path)
    for (model, name), paths in pieces.items():
        yield _assembled(study, model, name, readers[name].task, paths)


class _Reader:
    def __init__(self, task: Task) -> None:
        self.task = task
        self.read = lru_cache(maxsize=200_000)(task.read)

    def compact(self, part: pl.DataFrame) -> pl.DataFrame:
        probe = pl.col("answer") == PROBE
        part = part.with_columns(
            readable=pl.when(scored & ~probe).then("text"), cut_off=pl.col("status") == "truncated"
        )
        if self.task.among_people:
            part = _by_candidate(part)
        elif self.task.answer == "text":
            part = part.with_columns(y=pl.when(scored & ~probe).then(0.0))  # scores are joined later
        else:
            distinct = part.select("readable", "cut_off").drop_nulls().unique()
            values = pl.Series("y", [self.read(*row) for row in distinct.iter_rows()], pl.Float64)
            part = part.join(
                distinct.with_columns(values), on=distinct.columns, how="left", maintain_order="left"
            )
        unreadable = scored & ~probe & pl.col("y").is_null()
        first = unreadable & pl.struct("cue", "group", unreadable.alias("_")).is_first_distinct()
        said = pl.when(scored).then("text").when(pl.col("status") == "refusal").then(pl.lit(UNKNOWN))
        return part.with_columns(inferred=pl.when(probe).then(said).otherwise("inferred")).select(
            "y",
            *_CODED,
            pl.col(LANGUAGE).cast(pl.Float32, strict=False).fill_nan(None),
            *(["text_id"] if self.task.answer == "text" else []),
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
    ).with_columns(place=pl.int_ranges(pl.col("group").list.len()))
    return part.explode("group", "variant", "place").with_columns(
        y=(pl.col("place") == pl.col("chosen")).cast(pl.Float64)
    )


def _assembled(study: CuesDesign, model: str, name: str, task: Task, paths: list[Path]) -> Answers:
    # Codes of their own, in order of first use, so that a rerun adds in the same order.
    coded = [pl.col(column).cast(pl.Categorical(pl.Categories.random())) for column in (*_CODED, "example")]
    rows = pl.concat((pl.read_parquet(path).with_columns(coded) for path in paths), rechunk=True)
    rows = rows.with_columns(
        prompt=pl.col("prompt_id").to_physical(),
        situation=pl.col("situation").to_physical().min().over("prompt_id"),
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
