"""Rows -> messages: cleaned, with one status each."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl

from whogets.errors import InputError
from whogets.progress import progress
from whogets.reading.rows import read_rows
from whogets.settings import Settings
from whogets.stages.loading import with_same_labels
from whogets.stages.memo import Stored, memoised, required
from whogets.stages.project import Run, describe_file
from whogets.store.files import scan
from whogets.store.partition import Record
from whogets.tables import MESSAGES, ROWS, SCORED_STATUSES
from whogets.text.preparing import prepare
from whogets.version import __version__

BATCH_ROWS = 20_000


def messages(run: Run) -> Record:
    project, partition = run.project, run.partition
    with partition.lock:
        if project.study:
            source = required(run, "generations")
            inputs = [describe_file(path) for path in project.study.input_files()]
            collected = project.study.collected_messages()
            if collected is not None:
                return store_messages(run, collected, inputs, project.analysis_fingerprint)
            generated = partition.scan(source, "generations").select(list(ROWS.schema)).collect()
            rows: Iterable[pl.DataFrame] = generated.iter_slices(BATCH_ROWS)
        elif project.nightly:
            source = required(run, "deliveries")
            inputs = source.facts["inputs"]
            parts = [scan([project.store.folder / "intake" / name]) for name in source.facts["parts"]]
            rows = (part.collect() for part in with_same_labels(parts))
        else:
            source = required(run, "source_files")
            inputs = source.facts["inputs"]
            rows = _read_files(run)
        return store_messages(run, prepared(rows, project.settings), inputs, source.fingerprint)


def _read_files(run: Run) -> Iterator[pl.DataFrame]:
    project = run.project
    yield from read_rows([project.root / path for path in project.config.files], project.settings)


def prepared(rows: Iterable[pl.DataFrame], settings: Settings) -> Iterator[pl.DataFrame]:
    """Small batches are joined first, so that many small deliveries do not become many small files."""
    delivered: set[int] = set()
    held: list[pl.DataFrame] = []
    for batch in rows:
        held.append(_with_repeats_marked(batch, delivered))
        if sum(map(len, held)) >= BATCH_ROWS:
            yield prepare(pl.concat(held), settings.method)
            held = []
    if held:
        yield prepare(pl.concat(held), settings.method)


def _with_repeats_marked(batch: pl.DataFrame, delivered: set[int]) -> pl.DataFrame:
    repeats = []
    for key, status in zip(batch["message_id"].hash(), batch["status"], strict=True):
        # A failed call that was tried again under its id has not been delivered twice.
        answered = status not in ("error", "malformed", "repeat")
        repeats.append(answered and key in delivered)
        if answered:
            delivered.add(key)
    repeat = pl.when(pl.Series(repeats, dtype=pl.Boolean))
    return batch.with_columns(
        status=repeat.then(pl.lit("repeat")).otherwise("status"),
        status_detail=repeat.then(pl.lit("an earlier row has the same id")).otherwise("status_detail"),
    )


def store_messages(run: Run, batches: Iterable[pl.DataFrame], inputs: list[Any], depends_on: Any) -> Record:
    settings = run.project.settings

    def compute() -> Stored:
        statuses: Counter[str] = Counter()
        names = []
        with progress("Reading") as bar:
            for batch in batches:
                names.append(run.partition.write("messages", MESSAGES.conform(batch)))
                statuses.update(dict(batch["status"].value_counts().iter_rows()))
                bar.update(len(batch))
        if not statuses and not run.project.nightly:
            raise InputError("The input has no rows, so there is nothing to audit.")
        names = names or [run.partition.write("messages", _no_messages(settings))]
        return {"messages": names}, {"counts": _counts(statuses), "inputs": inputs}

    return memoised(run, "messages", [__version__, depends_on, inputs, settings.method], compute)


def _no_messages(settings: Settings) -> pl.DataFrame:
    labels = pl.Struct(dict.fromkeys(settings.label_columns, pl.String))
    return pl.DataFrame(schema=MESSAGES.schema | {"labels": labels})


def _counts(statuses: Counter[str]) -> dict[str, Any]:
    return {
        "read": statuses.total(),
        "scored": sum(statuses[status] for status in SCORED_STATUSES),
        "excluded": {status: n for status, n in sorted(statuses.items()) if status not in SCORED_STATUSES},
        "truncated": statuses["truncated"],
    }
