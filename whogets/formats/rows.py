"""Files and frames as ROWS.

There are two passes, because a label's spelling and the order of day and month are known only at the end.
So every error comes before the first batch.
"""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from itertools import chain, islice
from pathlib import Path, PurePath
from tempfile import TemporaryFile
from typing import Any, NamedTuple

import polars as pl

from whogets.columns import Reading
from whogets.core.errors import InputError
from whogets.core.progress import progress
from whogets.core.tables import ACTED, ROWS
from whogets.formats.batches import CUT_OFF, Batch, RecordBatch
from whogets.formats.conversations import conversation_splitter
from whogets.formats.drafts import LABEL_PREFIX, Drafter
from whogets.formats.errors import NoRows
from whogets.formats.events import Events
from whogets.formats.files import file_batches, frame_batches
from whogets.formats.labels import LabelColumn, label_columns
from whogets.formats.loggers.logger import LogFormat
from whogets.formats.logs import log_batch, log_format
from whogets.formats.lookups import Lookups, listing, missing_column
from whogets.formats.names import expected_names
from whogets.formats.requests import Requests, is_request_file
from whogets.formats.shapes import ListItems, Wide, split
from whogets.formats.spool import Spool, evenly
from whogets.formats.times import UTC_TIME, day_in_name
from whogets.formats.values import remainder

READING_VERSION = 4  # goes up when the same file gives other rows
MADE_ID = "^[0-9a-f]{24}-[0-9]+$"  # the id of a row that has none of its own

_STATUS = pl.col("status")
_FEW_CALLS = 20  # in a log of fewer, it may be chance that none has a label or a text
_MOST_ODD, _LARGEST_CALL = 0.2, 1_000_000  # a share of the files, and bytes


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
    inputs = [path for path in paths if is_request_file(path, reading.encoding)]
    if len(inputs) == len(paths):
        raise InputError(
            f"{inputs[0]} holds a batch's requests, not its responses. Give its output file beside it."
            if inputs
            else "There is no file to read. Name at least one."
        )
    expected, outputs = expected_names(reading), [path for path in paths if path not in inputs]
    sources = (
        _Source(
            str(path), name, _absolute(path), file_batches(path, expected, reading.rows, reading.encoding)
        )
        for path, name in zip(outputs, _distinct_names(outputs), strict=True)
    )
    requests, events = Requests(inputs, reading.encoding), Events(outputs, reading.encoding)
    reader = _Reader(reading, known_labels or {}, need_time, optional, requests, events)
    yield from reader.rows(sources)


def frame_rows(frame: Any, reading: Reading, *, optional: Collection[str] = ()) -> Iterator[pl.DataFrame]:
    """`read_rows` for a polars or pandas frame."""
    source = _Source("The frame", "frame", PurePath("frame"), frame_batches(frame))
    return _Reader(reading, {}, False, optional, Requests([]), Events([])).rows([source])


def _absolute(path: Path) -> Path:
    """Links are not followed, since their own names may be the labels."""
    return Path(os.path.normpath(path.absolute()))


def _distinct_names(paths: Sequence[Path]) -> list[str]:
    """Each file's name, or its path below the common folder where two files have one name."""
    full = [_absolute(path) for path in paths]
    counts = Counter(path.name for path in set(full))
    common = os.path.commonpath(full)
    return [path.relative_to(common).as_posix() if counts[path.name] > 1 else path.name for path in full]


class _Source(NamedTuple):
    shown: str  # in errors
    name: str  # in `source_file`
    path: PurePath  # for the columns `file` and `path`
    batches: Iterator[Batch]


@dataclass
class _File:
    """What the first pass learned about one file."""

    name: str
    hashes: list[pl.Series] = field(default_factory=list)  # one series for each batch
    lacking: Collection[str] = ()  # optional columns
    date_order: str = "day_first"
    named_day: datetime | None = None  # stands in where the file has no times
    first_time: datetime | None = None  # stands in for failed calls, which have none
    records: int = 0
    problem: str | None = None  # why its one record cannot be read
    doubt: InputError | None = None  # why a small log would be refused if it stood alone
    has_text: bool = False


@dataclass
class _Tally:
    """What a file's rows come to, for refusing one that is of no use as a whole."""

    statuses: Counter[str | None] = field(default_factory=Counter)
    has_text: bool = False
    first_problem: str = ""
    first_times: dict[str, datetime] = field(default_factory=dict)  # by order of day and month
    first_timed_line: int | None = None

    def add(self, draft: pl.DataFrame) -> None:
        statuses, lines = draft["status"].to_list(), draft["source_line"]
        self.statuses.update(statuses)
        if self.statuses["malformed"] and not self.first_problem:
            place = statuses.index("malformed")
            self.first_problem = f"line {lines[place]}: {draft['status_detail'][place]}"
        if not self.has_text:
            given = zip(statuses, draft["raw_text"].fill_null(draft["tool_calls"]), strict=True)
            self.has_text = any(text is not None and s not in ("redacted", "malformed") for s, text in given)
        for order in ("day_first", "month_first"):
            if order not in self.first_times and draft[order].null_count() < draft.height:
                self.first_times[order] = draft[order][0] or draft[order].drop_nulls()[0]
        if not (self.first_times or self.first_timed_line) and draft["time"].null_count() < draft.height:
            self.first_timed_line = next(iter(lines.filter(draft["time"].str.strip_chars() != "")), None)

    def besides(self, *statuses: str) -> int:
        return self.statuses.total() - sum(self.statuses[status] for status in statuses)


class _Reader:
    def __init__(
        self,
        reading: Reading,
        known: Mapping[str, Sequence[str]],
        need_time: bool,
        optional: Collection[str],
        requests: Requests,
        events: Events,
    ) -> None:
        self.reading, self.known, self.need_time, self.optional = reading, known, need_time, set(optional)
        self.requests, self.events = requests, events
        self.labels = label_columns(reading, known)
        self.lookups = Lookups(reading)

    def rows(self, sources: Iterable[_Source]) -> Iterator[pl.DataFrame]:
        with TemporaryFile() as scratch:
            spool = Spool(scratch)
            with progress("Reading", unit="rows") as bar:
                files = self._first_passes(list(sources), spool, bar)
            files = [file for file in files if file.hashes]
            self.lookups.refuse_idle_patterns(may_quote=not self.need_time)
            for name in self.optional.intersection(*(file.lacking for file in files)):
                self.labels.pop(name, None)
            for column in self.labels.values():
                column.settle()
            drafts = spool.drain()
            finished = (self._second_pass(file, islice(drafts, len(file.hashes))) for file in files)
            yield from evenly(chain.from_iterable(finished))

    def _first_passes(self, sources: list[_Source], spool: Spool, bar: Any) -> list[_File]:
        """Among many files of one call each, one that cannot be read is a bad row."""
        files, errors = [_File(source.name) for source in sources], list[InputError]()
        for source, file in zip(sources, files, strict=True):
            try:
                self._first_pass(source, file, spool, bar)
            except InputError as error:
                is_quiet = isinstance(error, NoRows) and source.path.parent.name.startswith("observations")
                if is_quiet:  # Langfuse writes a file for each window of time, even an empty one
                    file.doubt = error
                    continue
                errors.append(error)
                file.problem = str(error).replace(source.shown, "the file")
                if len(errors) > _MOST_ODD * len(sources) or file.records > 1 or not _may_be_a_call(source):
                    raise errors[0] from None
                if not file.hashes:
                    drafter = Drafter(source.shown, source.path, self.reading, self.lookups, False, ())
                    draft = drafter.draft(RecordBatch(source.shown, [1], {0: (file.problem, "")}, [{}]))
                    self._observe_labels(draft, source.shown)
                    file.hashes.append(draft["row_hash"])
                    spool.add(draft)
        if errors and any(file.records > 1 for file in files):
            raise errors[0]
        doubts = sorted((file.doubt for file in files if file.doubt), key=lambda doubt: type(doubt) is NoRows)
        # A nightly project reads one file at a time, and its checks see the day as a whole.
        if doubts and not any(
            file.hashes if self.need_time else file.has_text and not file.doubt for file in files
        ):
            raise doubts[0]
        return files

    def _first_pass(self, source: _Source, file: _File, spool: Spool, bar: Any) -> None:
        tally, shown = _Tally(), source.shown
        drafter = Drafter(shown, source.path, self.reading, self.lookups, self.need_time, self.optional)
        log, batches = self._as_messages(source.batches, drafter)
        for batch in filter(len, batches):
            file.records += len(set(batch.lines))
            draft = drafter.draft(batch)
            self._observe_labels(draft, shown)
            tally.add(draft)
            file.hashes.append(draft["row_hash"])
            spool.add(draft)
            bar.update(len(batch))
        if not file.hashes and shown in self.events.joined_files:
            return
        try:
            self._refuse_if_useless(drafter, tally, log)
        except InputError as error:
            if not log or file.records >= _FEW_CALLS:
                raise
            file.doubt = error
        file.has_text = tally.has_text
        file.lacking = self.optional - drafter.found
        file.date_order = drafter.times.order()
        file.first_time = tally.first_times.get(file.date_order)
        if self.need_time and file.first_time is None and tally.besides("malformed"):
            file.named_day = self._day_instead_of_times(drafter, tally.first_timed_line)

    def _refuse_if_useless(self, drafter: Drafter, tally: _Tally, log: LogFormat | None) -> None:
        shown = drafter.source
        if not tally.statuses and not (log or self.reading.wide or drafter.has_known_name()):
            raise InputError(f"{shown} has no messages, and its one line is no header. Check the export.")
        if not tally.statuses:
            advice = f" It is {log.name}. {log.without_text}" if log else " It is empty below its header."
            raise NoRows(f"{shown} has no messages.{advice}")
        if not tally.besides("malformed") and CUT_OFF not in tally.first_problem:
            raise InputError(f"{shown} has no row that can be read. The first, at {tally.first_problem}.")
        if log and log.without_text and tally.statuses["redacted"] and not tally.has_text:
            raise InputError(f"{shown} is {log.name} with no message content. {log.without_text}")
        if tally.besides("malformed", "error", "filtered"):  # those have no fields to look in
            drafter.refuse_missing_columns()

    def _as_messages(
        self, batches: Iterator[Batch], drafter: Drafter
    ) -> tuple[LogFormat | None, Iterator[Batch]]:
        """Turns records into one row for each message. The first batch shows how."""
        first = drafter.sample = next(batches)

        def through(step: Callable[[Batch], Batch]) -> None:
            nonlocal first, batches
            first, batches = step(first), map(step, batches)

        if self.reading.rows:
            if not any(remainder(self.reading.rows, name) is not None for name in first.names) and len(
                first
            ) > len(first.problems):
                raise missing_column(drafter.source, self.reading.rows, drafter.paths(), " (--rows)")
            through(partial(split, splitter=ListItems(self.reading), has_texts=False))
        if log := log_format(first):
            through(self._logged)
        else:
            if self.reading.wide:
                through(partial(split, splitter=Wide(self.reading, drafter.paths, first), has_texts=True))
            if turns := conversation_splitter(first, self.reading):
                through(partial(split, splitter=turns[0], has_texts=turns[1]))
        if len(first) or log:
            drafter.sample = None
        return log, chain([first], batches)

    def _logged(self, batch: Batch) -> Batch:
        logged = self.events.joined(log_batch(batch))
        self.requests.complete(logged)
        return logged

    def _observe_labels(self, draft: pl.DataFrame, source: str) -> None:
        for name in (
            name.removeprefix(LABEL_PREFIX) for name in draft.columns if name.startswith(LABEL_PREFIX)
        ):
            if name not in self.labels:
                self.labels[name] = LabelColumn(name, self.reading, self.known.get(name, ()))
            self.labels[name].observe(draft[LABEL_PREFIX + name], source, draft["source_line"])

    def _day_instead_of_times(self, drafter: Drafter, timed_line: int | None) -> datetime:
        if timed_line:
            raise InputError(
                f"{drafter.source}: no time can be read; the first is on line {timed_line}. "
                "Write times as in 2026-12-25T09:30:00Z, or name another column with --time COL."
            )
        day = day_in_name(drafter.path.name, self.reading.timezone)
        if day is None:
            raise InputError(
                f"{drafter.source} gives no time for its messages. Put the day in its name, as in "
                f"2026-12-25_{drafter.path.name}, or name a column with --time COL (the setting time). "
                f"Its columns are: {listing(drafter.paths())}."
            )
        return day.astimezone(UTC)

    def _second_pass(self, file: _File, drafts: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        hashes = pl.concat(file.hashes).to_frame()
        occurrences = None
        if hashes["row_hash"].null_count() < hashes.height:
            occurrences = hashes.select(pl.int_range(1, pl.len() + 1).over("row_hash")).to_series()
        done = 0
        for draft in drafts:
            if file.problem:
                draft = _with_status(draft, pl.lit(True), "malformed", pl.lit(file.problem))
            nothing = draft["id"].clear(draft.height)
            labels = {
                name: nothing
                if name in file.lacking
                else column.apply(draft.get_column(LABEL_PREFIX + name, default=nothing))
                for name, column in self.labels.items()
            } or {"message": pl.int_range(done + 1, done + draft.height + 1, eager=True).cast(pl.String)}
            rows = self._without_labels(self._with_times(draft, file), labels, file).to_dict()
            rows["message_id"] = draft["id"]
            if occurrences is not None:
                made = pl.format(
                    "{}-{}", pl.col("row_hash").bin.encode("hex"), occurrences.slice(done, draft.height)
                )
                rows["message_id"] = draft.select(pl.coalesce("id", made)).to_series()
            rows["source_file"] = pl.Series([file.name]).new_from_index(0, draft.height)
            rows["labels"] = pl.DataFrame(labels).to_struct()
            done += draft.height
            yield pl.DataFrame({name: rows[name] for name in ROWS.schema})

    def _with_times(self, draft: pl.DataFrame, file: _File) -> pl.DataFrame:
        if not self.need_time or not draft[file.date_order].null_count():
            return pl.DataFrame(draft.to_dict() | {"time": draft[file.date_order]})
        failed = _STATUS.is_in(["error", "filtered"]) & pl.col("time").is_null()
        stand_in = pl.when(failed).then(pl.lit(file.first_time, UTC_TIME))
        time = pl.coalesce(file.date_order, pl.lit(file.named_day, UTC_TIME), stand_in)
        timeless = time.is_null() & _STATUS.ne_missing("malformed")
        reason = (
            pl.when(pl.col("time") != "")
            .then(pl.lit("its time cannot be read"))
            .otherwise(pl.lit("it has no time"))
        )
        return _with_status(draft, timeless, "malformed", reason).with_columns(time=time)

    def _without_labels(self, rows: pl.DataFrame, labels: dict[str, pl.Series], file: _File) -> pl.DataFrame:
        """A row counts on each axis where it has a label, so only one with none is `unlabelled`."""
        # A status of its own stays, unless it would leave a row to be compared in no setting.
        compared = _STATUS.is_null() | _STATUS.is_in(["truncated", "refusal", "filtered", ACTED])
        setting = [self.reading.setting] if self.reading.setting else []
        for names, where in (
            (list(self.reading.axes), _STATUS.fill_null(ACTED) == ACTED),
            (setting, compared),
        ):
            if names and all(name not in file.lacking and labels[name].null_count() for name in names):
                missing = pl.all_horizontal(pl.lit(labels[name].is_null()) for name in names)
                rows = _with_status(rows, where & missing, "unlabelled", pl.lit("no " + " or ".join(names)))
        return rows


def _may_be_a_call(source: _Source) -> bool:
    path = Path(source.path)
    return path.suffix.lower() == ".json" and path.is_file() and path.stat().st_size < _LARGEST_CALL


def _with_status(rows: pl.DataFrame, where: pl.Expr, status: str, detail: pl.Expr) -> pl.DataFrame:
    return rows.with_columns(
        status=pl.when(where).then(pl.lit(status)).otherwise(_STATUS),
        status_detail=pl.when(where).then(detail).otherwise("status_detail"),
    )
