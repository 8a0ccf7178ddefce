"""Rows -> messages: cleaned, with one status each."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import polars as pl

from whogets.columns import LANGUAGE, Reading
from whogets.core.errors import InputError
from whogets.core.progress import progress
from whogets.core.strings import copied
from whogets.core.tables import MESSAGES, ROWS, SCORED_STATUSES
from whogets.engine.loading import label_names
from whogets.engine.stage import Plan, Stage, Work
from whogets.engine.store.pseudonyms import Pseudonyms
from whogets.engine.store.record import Counts, Record
from whogets.engine.workers import spread
from whogets.files.writing import scan
from whogets.formats.rows import read_rows
from whogets.generating.tables import GENERATIONS
from whogets.settings import Cleaning, Settings
from whogets.sources.calls import counted_once
from whogets.text.language import ENGLISH
from whogets.text.preparing import CLEANING_VERSION, prepare

BATCH_ROWS, BATCH_BYTES = 20_000, 10_000_000  # a worker's task, and a file of messages


def messages_stage(*sources: str, plan: Callable[[Work], Plan] | None = None) -> Stage:
    return Stage(
        name="messages",
        tables=(MESSAGES,),
        inputs=sources,
        settings=(Reading, Cleaning),
        plan=plan or _from_source,
        version=CLEANING_VERSION,
    )


def given_messages(batches: Iterable[pl.DataFrame], inputs: list[Any], depends_on: Any = None) -> Stage:
    """The stage for MESSAGES batches that no other stage holds."""
    return messages_stage(plan=lambda work: _storing(work, lambda: batches, inputs, depends_on))


def _from_source(work: Work) -> Plan:
    project, (source,) = work.project, work.inputs.values()

    settings, people = project.settings, Pseudonyms(project.store)

    def batches() -> Iterable[pl.DataFrame]:
        rows: Iterable[pl.DataFrame]
        if project.study:
            if (collected := project.study.collected_messages()) is not None:
                return collected
            rows = _as_rows(work.scan(GENERATIONS)).iter_slices(BATCH_ROWS)
        elif project.nightly:
            parts = [scan([project.store.folder / "intake" / name]) for name in source.parts]
            rows = map(_as_rows, _with_labels(parts, settings))
        else:
            rows = read_rows([project.root / path for path in project.config.files], settings)
        if erased := people.erased:
            rows = (batch.filter(~people.matches(batch, erased)) for batch in rows)
        # The intake has compared a day's files already.
        return prepared(rows, settings, one_file=project.nightly, workers=project.config.workers)

    if project.study:  # its file says how collected responses are read
        inputs = project.study_inputs
        return _storing(work, batches, inputs, inputs and project.study_fingerprint)
    depends_on = None if project.nightly else people.erased or None  # the intake leaves the erased out itself
    plan = _storing(work, batches, source.inputs, depends_on)
    return Plan(plan.depends_on, lambda: replace(plan.compute(), missing_sources=source.missing_sources))


def _as_rows(stored: pl.LazyFrame) -> pl.DataFrame:
    return ROWS.filled(stored).select(list(ROWS.schema)).collect()


def _with_labels(parts: Sequence[pl.LazyFrame], settings: Settings) -> list[pl.LazyFrame]:
    """A column of the settings that a file lacked is null there. Any other is blank."""
    fields = [label_names(part) for part in parts]
    names = dict.fromkeys([*settings.label_columns, *chain.from_iterable(fields)])

    def label(name: str, own: list[str]) -> pl.Expr:
        value = pl.col("labels").struct.field(name) if name in own else pl.lit(None, pl.String)
        return (value if name in settings.label_columns else value.fill_null("")).alias(name)

    return [
        part.with_columns(labels=pl.struct(label(name, own) for name in names))
        for part, own in zip(parts, fields, strict=True)
    ]


def prepared(
    rows: Iterable[pl.DataFrame], settings: Settings, one_file: bool = False, workers: int | None = None
) -> Iterator[pl.DataFrame]:
    counted = counted_once(filter(len, rows), settings.id is not None, one_file, settings.found_people)
    if not settings.explain:
        counted = (batch.with_columns(other_columns=pl.lit(None, pl.String)) for batch in counted)
    tasks = ((batch, settings.method, settings.refusals) for batch in _evened(counted))
    batches = spread(prepare, tasks, workers)
    return map(_with_language, batches) if LANGUAGE in settings.control else batches


def _with_language(messages: pl.DataFrame) -> pl.DataFrame:
    label = pl.coalesce(pl.field(LANGUAGE).replace("", None), pl.col("language"), pl.lit(ENGLISH))
    return messages.with_columns(pl.col("labels").struct.with_fields(label))


def _evened(batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Joins small batches, which would become many small files. Cuts large ones, which would fill memory."""
    held: list[pl.DataFrame] = []
    rows = size = 0
    for piece in chain.from_iterable(map(_pieces, batches)):
        held.append(piece)
        rows, size = rows + len(piece), size + int(piece.estimated_size())
        if rows >= BATCH_ROWS or size >= BATCH_BYTES / 2:
            yield pl.concat(held)
            held, rows, size = [], 0, 0
    if held:
        yield pl.concat(held)


def _pieces(batch: pl.DataFrame) -> Iterator[pl.DataFrame]:
    count = math.ceil(batch.estimated_size() / BATCH_BYTES)
    for piece in batch.iter_slices(math.ceil(len(batch) / count)):
        yield piece.with_columns(copied(pl.col(pl.String))) if count > 1 else piece


def _storing(
    work: Work, batches: Callable[[], Iterable[pl.DataFrame]], inputs: list[Any], depends_on: Any
) -> Plan:
    settings = work.project.settings

    def compute() -> Record:
        statuses: Counter[str] = Counter()
        names = []
        with progress("Cleaning", sum(source.rows for source in work.inputs.values()) or None) as bar:
            for batch in batches():
                names.append(work.partition.write("messages", MESSAGES.conform(MESSAGES.filled(batch))))
                statuses.update(dict(batch["status"].value_counts().iter_rows()))
                bar.update(len(batch))
        if not statuses and not work.project.nightly:
            raise InputError("The input has no rows, so there is nothing to audit.")
        names = names or [work.partition.write("messages", _no_messages(settings))]
        return Record(files={"messages": names}, counts=_counts(statuses), inputs=inputs)

    return Plan([depends_on, inputs], compute)


def _no_messages(settings: Settings) -> pl.DataFrame:
    labels = pl.Struct(dict.fromkeys(settings.label_columns, pl.String))
    return pl.DataFrame(schema=MESSAGES.schema | {"labels": labels})


def _counts(statuses: Counter[str]) -> Counts:
    return Counts(
        read=statuses.total(),
        scored=sum(statuses[status] for status in SCORED_STATUSES),
        excluded={status: n for status, n in sorted(statuses.items()) if status not in SCORED_STATUSES},
        truncated=statuses["truncated"],
    )
