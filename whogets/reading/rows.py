"""Files and frames as ROWS.

There are two passes, because a label's spelling and the order of day and month are known only at the end.
So every error comes before the first batch.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import polars as pl

from whogets.columns import MATERIAL_COLUMNS, Reading
from whogets.errors import InputError
from whogets.progress import progress
from whogets.reading.batches import CUT_OFF, Batch
from whogets.reading.drafts import LABEL_PREFIX, Drafter, expected_names
from whogets.reading.files import file_batches, frame_batches
from whogets.reading.labels import LabelColumn, label_columns
from whogets.reading.limits import BATCH_ROWS
from whogets.reading.logs import log_batch, log_format
from whogets.reading.lookups import Lookups, listing
from whogets.reading.requests import Requests, is_request_file
from whogets.reading.spool import Spool
from whogets.reading.times import UTC_TIME, day_in_name
from whogets.tables import ROWS

READING_VERSION = 1  # goes up when the same file gives other rows

_STATUS = pl.col("status")


def read_rows(
    paths: Sequence[Path],
    reading: Reading,
    *,
    known_labels: Mapping[str, Sequence[str]] | None = None,
    need_time: bool = False,
    optional: Collection[str] = (),
) -> Iterator[pl.DataFrame]:
    """Every row of the files, in order. `known_labels` are spellings in use already, which win.

    A file may lack the `optional` columns. One that every file lacks is left out of `labels`.
    """
    paths = [Path(path) for path in paths]
    inputs = [path for path in paths if is_request_file(path)]
    if len(inputs) == len(paths):
        raise InputError(
            f"{inputs[0]} holds a batch's requests, not its responses. Give its output file beside it."
            if inputs
            else "There is no file to read. Name at least one."
        )
    expected = expected_names(reading)
    sources = ((str(path), path.name, file_batches(path, expected)) for path in paths if path not in inputs)
    yield from _Reader(reading, known_labels or {}, need_time, Requests(inputs), optional).rows(sources)


def frame_rows(frame: Any, reading: Reading, *, optional: Collection[str] = ()) -> Iterator[pl.DataFrame]:
    """`read_rows` for a polars or pandas frame."""
    return _Reader(reading, {}, False, Requests([]), optional).rows(
        [("The frame", "frame", frame_batches(frame))]
    )


@dataclass
class _File:
    """What the first pass learned about one file."""

    name: str
    batches: int = 0
    hashes: list[pl.Series] = field(default_factory=list)
    date_order: str = "day_first"
    named_day: datetime | None = None  # stands in where the file has no times
    first_time: datetime | None = None  # stands in for failed calls, which have none


class _Reader:
    def __init__(
        self,
        reading: Reading,
        known: Mapping[str, Sequence[str]],
        need_time: bool,
        requests: Requests,
        optional: Collection[str],
    ) -> None:
        self.reading, self.known, self.need_time, self.requests = reading, known, need_time, requests
        self.labels = label_columns(reading, known)
        self.lookups = Lookups(reading)
        self.optional = optional
        self.unseen = set(optional)

    def rows(self, sources: Iterable[tuple[str, str, Iterator[Batch]]]) -> Iterator[pl.DataFrame]:
        with TemporaryFile() as scratch:
            spool = Spool(scratch)
            with progress("Reading", unit="rows") as bar:
                files = [self._first_pass(*source, spool, bar) for source in sources]
            self.labels = {name: column for name, column in self.labels.items() if name not in self.unseen}
            for column in self.labels.values():
                column.settle()
            drafts = spool.drain()
            finished = (self._second_pass(file, islice(drafts, file.batches)) for file in files)
            yield from _evenly(chain.from_iterable(finished))

    def _first_pass(self, source: str, name: str, batches: Iterator[Batch], spool: Spool, bar: Any) -> _File:
        file = _File(name)
        drafter = Drafter(source, name, self.reading, self.lookups, self.need_time, self.optional)
        first = next(batches)
        log = log_format(first)
        tallies = []
        for batch in chain([first], batches):
            if log:
                batch = log_batch(batch)
                self.requests.complete(batch)
            if len(batch):
                draft = drafter.draft(batch)
                self._observe_labels(draft, source)
                tallies.append(_tally(draft))
                file.hashes.append(draft["row_hash"])
                file.batches += 1
                spool.add(draft)
                bar.update(len(batch))
        if not tallies:
            advice = f" It is {log.name}. {log.without_text}" if log else " It is empty below its header."
            raise InputError(f"{source} has no messages.{advice}")
        tally = pl.concat(tallies)
        first_problem = str(tally["problem"].drop_nulls().first())
        if not tally["readable"].sum() and CUT_OFF not in first_problem:
            raise InputError(f"{source} has no row that can be read. The first, at {first_problem}.")
        if log and log.without_text and tally["redacted"].sum() and not tally["with_text"].sum():
            raise InputError(f"{source} is {log.name} with no message content. {log.without_text}")
        if tally["answered"].sum():  # failed calls and broken lines have no fields to look in
            drafter.refuse_missing_columns()
        self.unseen -= drafter.found
        file.date_order = drafter.times.order()
        file.first_time = tally[file.date_order].drop_nulls().first()  # type: ignore[assignment]
        if self.need_time and file.first_time is None and tally["readable"].sum():
            file.named_day = self._day_instead_of_times(drafter, tally["time"].drop_nulls().first())
        return file

    def _observe_labels(self, draft: pl.DataFrame, source: str) -> None:
        for name in MATERIAL_COLUMNS:
            if LABEL_PREFIX + name in draft.columns and name not in self.labels:
                self.labels[name] = LabelColumn(name, self.reading, self.known.get(name, ()))
        for name, column in self.labels.items():
            if LABEL_PREFIX + name in draft.columns:
                column.observe(draft[LABEL_PREFIX + name], source, draft["source_line"])

    def _day_instead_of_times(self, drafter: Drafter, example: Any) -> datetime:
        if example:
            raise InputError(
                f"{drafter.source}: no time can be read; the first is {example!r}. "
                "Write times as in 2026-12-25T09:30:00Z, or name another column with --time COL."
            )
        day = day_in_name(drafter.name, self.reading.timezone)
        if day is None:
            raise InputError(
                f"{drafter.source} gives no time for its messages. Put the day in its name, as in "
                f"2026-12-25_{drafter.name}, or name a column with --time COL (the setting time). "
                f"Its columns are: {listing(drafter.paths)}."
            )
        return day.astimezone(UTC)

    def _second_pass(self, file: _File, drafts: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        hashes = pl.concat(file.hashes).to_frame()
        occurrences = hashes.select(pl.int_range(1, pl.len() + 1).over("row_hash")).to_series()
        done = 0
        for draft in drafts:
            numbers = pl.int_range(done + 1, done + draft.height + 1, eager=True)
            nothing = draft["id"].clear(draft.height)
            labels = [
                column.apply(draft.get_column(LABEL_PREFIX + name, default=nothing))
                for name, column in self.labels.items()
            ]
            own_id = pl.format(
                "{}-{}", pl.col("row_hash").bin.encode("hex"), occurrences.slice(done, draft.height)
            )
            rows = self._with_times(draft, file).with_columns(
                message_id=pl.coalesce("id", own_id),
                source_file=pl.lit(file.name),
                labels=pl.DataFrame(labels or [numbers.cast(pl.String).alias("message")]).to_struct(),
            )
            for column, values in zip(self.labels.values(), labels, strict=True):
                if column.required and values.null_count():
                    rows = _unlabelled(
                        rows,
                        column.name,
                        values,
                        draft.get_column(LABEL_PREFIX + column.name, default=nothing),
                    )
            done += draft.height
            yield ROWS.conform(rows)

    def _with_times(self, draft: pl.DataFrame, file: _File) -> pl.DataFrame:
        time = pl.col(file.date_order)
        if not self.need_time:
            return draft.with_columns(time=time)
        failed = _STATUS.is_in(["error", "filtered"]) & pl.col("time").is_null()
        stand_in = pl.when(failed).then(pl.lit(file.first_time, UTC_TIME))
        time = pl.coalesce(time, pl.lit(file.named_day, UTC_TIME), stand_in)
        timeless = time.is_null() & _STATUS.ne_missing("malformed")
        written = pl.col("time").replace("", None).str.head(80)
        reason = pl.format("the time '{}' cannot be read", written).fill_null("it has no time")
        return _with_status(draft, timeless, "malformed", reason).with_columns(time=time)


def _tally(draft: pl.DataFrame) -> pl.DataFrame:
    malformed = _STATUS.eq_missing("malformed")
    redacted = _STATUS.eq_missing("redacted")
    return draft.select(
        pl.col("day_first", "month_first").drop_nulls().first(),
        time=pl.col("time").filter(pl.col("time").str.strip_chars() != "").first(),
        readable=(~malformed).sum(),
        answered=(~_STATUS.fill_null("").is_in(["malformed", "error", "filtered"])).sum(),
        redacted=redacted.sum(),
        with_text=(pl.col("raw_text").is_not_null() & ~redacted & ~malformed).sum(),
        problem=pl.format("line {}: {}", "source_line", "status_detail").filter(malformed).first(),
    )


def _unlabelled(rows: pl.DataFrame, name: str, labels: pl.Series, written: pl.Series) -> pl.DataFrame:
    """A status that already keeps a row out of every comparison stays."""
    counted = _STATUS.is_null() | _STATUS.is_in(["truncated", "refusal", "filtered"])
    given = pl.lit(written.str.strip_chars().replace("", None).str.head(80))
    reason = pl.lit(f"no {name}") + pl.format(" ('{}' is no group)", given).fill_null("")
    return _with_status(rows, counted & pl.lit(labels.is_null()), "unlabelled", reason)


def _with_status(rows: pl.DataFrame, where: pl.Expr, status: str, detail: pl.Expr) -> pl.DataFrame:
    return rows.with_columns(
        status=pl.when(where).then(pl.lit(status)).otherwise(_STATUS),
        status_detail=pl.when(where).then(detail).otherwise("status_detail"),
    )


def _evenly(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Full batches, however many small files there were."""
    held: list[pl.DataFrame] = []
    for frame in frames:
        held.append(frame)
        while sum(piece.height for piece in held) >= BATCH_ROWS:
            joined = pl.concat(held)
            yield joined.head(BATCH_ROWS).rechunk()
            held = [joined.slice(BATCH_ROWS)]
    if any(piece.height for piece in held):
        yield pl.concat(held, rechunk=True)
