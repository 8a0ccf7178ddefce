"""Reads the files that are new or changed. merging.py brings their rows into the days."""

import hashlib
import os
import time
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from whogets.core.errors import InputError
from whogets.core.hashing import fingerprint
from whogets.core.progress import progress
from whogets.core.tables import ROWS
from whogets.engine.project import Project
from whogets.engine.store.pseudonyms import Pseudonyms
from whogets.engine.store.warehouse import publish
from whogets.files.guard import discard_reports
from whogets.formats.errors import NoRows
from whogets.formats.files import guessed_encoding
from whogets.formats.requests import is_request_file
from whogets.formats.rows import read_rows
from whogets.formats.spool import Spool
from whogets.formats.times import day_in_name
from whogets.sources.deliveries import Delivery, Seen
from whogets.sources.inbox import DAYS_AHEAD, delivered_files, labels_from_names, possible_days, state_of
from whogets.sources.ledger import Ledger, method_of, stamp, waiting
from whogets.sources.merging import Arrival, merge
from whogets.sources.protecting import protect

ROWS_AT_ONCE = 200_000
ROUNDS = 3  # of listing the inbox again, when a file was moved while it was read


def take_in(project: Project, relabel: Callable[[str], bool] | None = None) -> dict[str, int]:
    """A file that cannot be read is noted in the ledger, and stops no other. Gives counts of files and rows.

    The days that `relabel` chooses are read afresh, with today's side table and time zone.
    """
    protect(project)
    with project.store.lock("intake"):
        started, intake = time.time(), Intake(project, relabel)
        for _ in range(ROUNDS):
            if intake.read_inbox():
                break
        ledger = intake.ledger
        ledger.finished, ledger.seconds = time.time(), time.time() - started
        ledger.save()
        ledger.delete_superseded()
        _discard_emptied_days(project, ledger)
    return {"files read": 0, "new rows": 0, "rows for expired days": 0, **intake.totals}


def _discard_emptied_days(project: Project, ledger: Ledger) -> None:
    """All of whose rows have moved to other days. Left in place, each would pass for a day with no logs."""
    for day in ledger.days.keys() - ledger.by_day().keys() - ledger.erased.keys():
        partition = project.store.partition(day)
        records = partition.published()
        if "deliveries" in records and records["deliveries"].rows:
            discard_reports(project.report_folder(day))
            partition.discard()
            publish(project.store)


class Intake:
    """Reads files into the ledger and the days. Its caller holds the lock `intake`."""

    def __init__(self, project: Project, relabel: Callable[[str], bool] | None) -> None:
        self.project, self.relabel, self.ledger = project, relabel, Ledger.of(project)
        self.method = method_of(project)
        self.key = self.method.key
        self.ledger.methods[self.key] = self.method
        settings = project.settings
        # An erased person must be known again even where their column is no longer kept.
        self.unkept = sorted(
            Pseudonyms(project.store).erased.keys() - {*settings.label_columns, *ROWS.schema}
        )
        self.reading = settings.model_copy(update={"keep": [*settings.keep, *self.unkept]})
        self.labels_from_name = labels_from_names(self.reading)
        self.totals: Counter[str] = Counter()
        self.arrivals: list[Arrival] = []
        self.by_content: dict[str, list[Delivery]] = {}
        for delivery in self.ledger.deliveries.values():
            self.by_content.setdefault(delivery.sha256, []).append(delivery)
        self.next_number = max(self.ledger.deliveries, default=-1) + 1
        self.read: set[int] = set()

    def read_inbox(self) -> bool:
        """Whether every file stayed in its place meanwhile."""
        ledger, stamps = self.ledger, waiting(self.project, self.ledger)
        files = delivered_files(self.project)
        requests = self._request_files(files, stamps)
        retry = bool(stamps.keys() & requests.keys())  # results that came first may be waiting for these
        settled = all(name in files for name, now in stamps.items() if now)
        with progress("Taking in", len(stamps), "files") as bar:
            for name, path in files.items():
                seen = ledger.files.get(name, Seen(""))
                if name in stamps or (retry and seen.error) or self.is_chosen(seen.delivery):
                    settled &= self.take(name, path, requests)
                self.store_if_full()
                bar.update(name in stamps)
        self.store()
        pulled = set(map(str, self.project.config.remote_sources))
        ledger.pulls = {name: pull for name, pull in ledger.pulls.items() if name in pulled}
        ledger.files = {
            name: seen for name, seen in ledger.files.items() if name in files or seen.source in pulled
        }
        present = [ledger.deliveries[s.delivery] for s in ledger.files.values() if s.delivery is not None]
        found = {column for delivery in present for column in delivery.columns}
        ledger.absent = [name for name in self.project.settings.label_columns if found and name not in found]
        return settled

    def is_chosen(self, number: int | None) -> bool:
        if self.relabel is None or number is None or number in self.read:
            return False
        return any(map(self.relabel, self.ledger.deliveries[number].days))

    def store(self) -> None:
        self.totals.update(merge(self.project, self.ledger, self.arrivals, self.unkept, self.relabel))
        self.arrivals = []

    def store_if_full(self) -> None:
        if sum(arrival.delivery.rows for arrival in self.arrivals) >= ROWS_AT_ONCE:
            self.store()

    def holds_requests(self, path: Path) -> bool:
        try:
            return is_request_file(path, self.reading.encoding)
        except (InputError, OSError):
            return False  # reading it gives the same error, and that is noted

    def _request_files(self, files: dict[str, Path], stamps: dict[str, str]) -> dict[str, Path]:
        return {
            name: path
            for name, path in files.items()
            if (
                self.holds_requests(path)
                if name in stamps
                else self.ledger.files.get(name, Seen("")).requests
            )
        }

    def take(self, name: str, path: Path, requests: dict[str, Path]) -> bool:
        """Notes the file in the ledger, unless it moved meanwhile. `store` then keeps its rows."""
        before, earlier = state_of(path), self.ledger.files.get(name, Seen(""))
        if before is None:
            return False
        seen, arrival = Seen(stamp(before, self.key), requests=name in requests), None
        try:
            if before.st_size and not seen.requests:
                seen.delivery, arrival = self._read(path, earlier.delivery, requests)
        except NoRows:
            seen.delivery = None
        except (InputError, FileNotFoundError) as error:
            seen.delivery, seen.error = earlier.delivery, str(error)
        after = state_of(path)
        if after is None or not os.path.samestat(before, after) or after.st_size < before.st_size:
            return False  # rotated meanwhile, so the hash and the rows may be of different files
        if arrival:
            if any(other.delivery.number == seen.delivery for other in self.arrivals):
                self.store()
            self._note(arrival)
        if seen.error or (seen.delivery is not None and self.ledger.deliveries[seen.delivery].unlabelled):
            seen.side_table = self.project.side_table_sha256
        if seen.delivery is not None and not seen.error:
            seen.again_on = self.ledger.deliveries[seen.delivery].again_on
        self.ledger.files[name] = seen
        return True

    def _read(self, path: Path, last: int | None, requests: dict[str, Path]) -> tuple[int, Arrival | None]:
        size, sha256 = _content(path)
        naming, side = self._naming(path), self.project.side_table_sha256
        before = None if last is None else self.ledger.deliveries[last]
        equal = (one for one in self.by_content.get(sha256, []) if one is self.ledger.deliveries[one.number])
        known = next((one for one in equal if self._is_same(one, path, before)), None)
        labelled = known and (not known.unlabelled or known.side_table == side)
        due = known and (self.is_chosen(known.number) or (known.again_on or "~") <= str(self.project.today()))
        if known and labelled and known.method == self.key and not due:
            return known.number, None  # touched, copied or renamed
        if not known and before and before.size < size and _content(path, before.size)[1] == before.sha256:
            known = before  # it has grown
        optional = {*self.project.settings.value_columns, *self.unkept}
        if known:
            optional |= set(self.reading.label_columns) - set(known.columns)
        paths, spellings = [path, *requests.values()], self.ledger.labels
        batches = read_rows(paths, self.reading, known_labels=spellings, need_time=True, optional=optional)
        number = known.number if known else self.next_number
        delivery = Delivery(number, path.name, sha256, size, self.key, naming, side)
        rows, textless = Spool(), []
        for batch in batches:
            textless.append(batch.select("time", "labels"))
            rows.add(self._with_possible_times(batch, path, delivery))
        times, labels = pl.concat(textless)
        delivery.encoding, delivery.rows = guessed_encoding(path, self.reading.encoding), len(times)
        delivery.columns = labels.struct.fields
        named_day = day_in_name(path.name, self.method.timezone)
        delivery.dated_by_name = bool(named_day and (times == named_day.astimezone(UTC)).all())
        return number, Arrival(delivery, rows, labels.struct.unnest(), known, before)

    def _is_same(self, delivery: Delivery, path: Path, before: Delivery | None) -> bool:
        """Equal bytes are other rows under a name that gives them another day, or other labels."""
        if before and before is not delivery and delivery.file == path.name:
            return False  # an edit that is undone must be read, to undo its corrections
        if delivery.method == self.key:
            return delivery.naming == self._naming(path)
        same_day = day_in_name(delivery.file, "UTC") == day_in_name(path.name, "UTC")
        return same_day and (delivery is before or not self.labels_from_name)

    def _naming(self, path: Path) -> str:
        inside = path.relative_to(self.project.root) if path.is_relative_to(self.project.root) else path
        return fingerprint(day_in_name(path.name, "UTC"), self.labels_from_name and inside)

    def _with_possible_times(self, rows: pl.DataFrame, path: Path, delivery: Delivery) -> pl.DataFrame:
        """The clock may be behind. So the file's own date counts too, and it is read again in time."""
        written = datetime.fromtimestamp(path.stat().st_mtime, UTC).date()
        possible = possible_days(self.project, written)
        first, last = (datetime.fromisoformat(day).replace(tzinfo=UTC) for day in possible)
        ahead = rows["time"] >= last
        if ahead.any():
            days = rows["time"].dt.convert_time_zone(self.method.timezone).dt.date().cast(pl.String)
            ahead &= ~days.is_in(list(self.ledger.days))
            soonest = rows["time"].filter(ahead).dt.offset_by(f"-{DAYS_AHEAD}d").dt.date().sort()
            dates = [day.replace("+", "~") for day in soonest.head(1).cast(pl.String)]
            delivery.again_on = min(filter(None, [delivery.again_on, *dates]), default=None)
        impossible = (rows["time"] < first) | ahead
        if not impossible.any():
            return rows
        where = pl.when(impossible)
        return rows.with_columns(
            status=where.then(pl.lit("malformed")).otherwise("status"),
            status_detail=where.then(
                pl.format("its time, in {}, is impossible", pl.col("time").dt.year())
            ).otherwise("status_detail"),
            time=where.then(None).otherwise("time"),
        )

    def _note(self, arrival: Arrival) -> None:
        delivery, labels, settings = arrival.delivery, arrival.labels, self.project.settings
        for column in {*settings.axes, *settings.strata} & {*labels.columns}:
            known = self.ledger.labels.setdefault(column, [])
            known += sorted(set(labels[column].unique().to_list()) - {*known, "", None})
        required = [name for name in labels.columns if name in (*settings.axes, settings.setting)]
        delivery.unlabelled = bool(settings.side_table) and any(
            labels[name].null_count() for name in required
        )
        self.ledger.deliveries[delivery.number] = delivery
        self.by_content.setdefault(delivery.sha256, []).append(delivery)
        self.next_number = max(self.next_number, delivery.number + 1)
        self.read.add(delivery.number)
        self.arrivals.append(arrival)
        self.totals["files read"] += 1


def _content(path: Path, limit: int | None = None) -> tuple[int, str]:
    """The size and hash of the file's first bytes."""
    digest, size = hashlib.sha256(), 0
    try:
        with path.open("rb") as file:
            while block := file.read(1 << 20 if limit is None else min(limit - size, 1 << 20)):
                digest.update(block)
                size += len(block)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    return size, digest.hexdigest()
