"""Delivered files -> rows by day. A row that comes again, in whatever file, is stored once."""

import hashlib
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import polars as pl

from whogets.errors import InputError
from whogets.hashing import fingerprint
from whogets.nightly.ledger import Ledger, Part, delivered_files, waiting
from whogets.reading.batches import CUT_OFF
from whogets.reading.requests import is_request_file
from whogets.reading.rows import read_rows
from whogets.stages.project import Project, describe_file
from whogets.store.files import scan, unique_name, write_parquet
from whogets.store.partition import GRACE_SECONDS, delete_unnamed

# Compared within one process only, so polars' own hash will do.
_SAME_CALL = pl.struct("message_id", "raw_text").hash().alias("call")
_SAME_ROW = (
    pl.struct(
        "message_id",
        "raw_text",
        "time",
        "prompt",
        "finish_reason",
        "status",
        pl.col("labels").struct.json_encode(),
    )
    .hash()
    .alias("row")
)
_CUT_OFF = pl.col("status_detail").str.starts_with(CUT_OFF).fill_null(False).alias("cut_off")


def take_in(project: Project) -> dict[str, int]:
    """Reads each new or changed file. One that cannot be read is noted in the ledger, and stops no other."""
    with project.store.lock("intake"):
        started, ledger = time.time(), Ledger.of(project)
        stamps, files = waiting(project, ledger), delivered_files(project)
        totals = {"files read": 0, "new rows": 0, "rows for expired days": 0}
        requests = _request_files(files, stamps, ledger)
        if stamps.keys() & requests.keys():  # results that came first may have been waiting for these
            stamps |= {
                name: seen["stamp"] for name, seen in ledger.files.items() if seen.get("error")
            } | stamps
        for name, stamp in stamps.items():
            if name not in files:
                ledger.files.pop(name, None)
            elif name in requests:
                ledger.files[name] = {"stamp": stamp, "requests": True}
            else:
                ledger.files[name] = {"stamp": stamp} | _take_file(
                    project, ledger, name, files[name], requests, totals
                )
            ledger.save()
        ledger.finished, ledger.seconds = time.time(), time.time() - started
        ledger.save()
        delete_unnamed(ledger.path.parent, {part.name for part in ledger.parts}, GRACE_SECONDS)
    project.files_taken_in = True
    return totals


def _request_files(files: dict[str, Path], stamps: dict[str, str], ledger: Ledger) -> dict[str, Path]:
    def holds_requests(name: str) -> bool:
        try:
            return (
                is_request_file(files[name]) if name in stamps else "requests" in ledger.files.get(name, {})
            )
        except InputError:
            return False  # reading it gives the same error, and that is noted

    return {name: path for name, path in files.items() if holds_requests(name)}


def _take_file(
    project: Project, ledger: Ledger, name: str, path: Path, requests: dict[str, Path], totals: dict[str, int]
) -> dict[str, Any]:
    earlier = ledger.files.get(name, {})
    try:
        size, source = path.stat().st_size, describe_file(path)
        read_as = fingerprint(source["sha256"], project.reading_fingerprint, project.side_table_sha256)
        entry = {"size": size, "sha256": source["sha256"], "read_as": read_as}
        if earlier.get("read_as") == read_as:
            return entry  # touched or copied, not changed
        rows = read_rows(
            [path, *requests.values()], project.settings, known_labels=ledger.labels, need_time=True
        )
        arrived = _store_by_day(project, ledger, rows, source, totals)
    except InputError as error:
        return {key: earlier[key] for key in ("size", "sha256") if key in earlier} | {"error": str(error)}
    holders = {source["sha256"]}
    if "sha256" in earlier and _prefix_sha256(path, earlier["size"]) == earlier["sha256"]:
        holders.add(earlier["sha256"])  # a longer version of the same file
    days = {part.day for part in arrived} | {part.day for part in ledger.parts if holders & set(part.held_by)}
    for day in sorted(days):
        merge = _Merge(ledger, [part for part in arrived if part.day == day], holders)
        added = merge.into(day, project.reading_fingerprint, source["sha256"])
        totals["new rows"] += added
        ledger.last_arrival = time.time() if added else ledger.last_arrival
    totals["files read"] += 1
    return entry


def _prefix_sha256(path: Path, size: int) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while size > 0 and (block := file.read(min(size, 1 << 20))):
            digest.update(block)
            size -= len(block)
    return digest.hexdigest()


def _store_by_day(
    project: Project,
    ledger: Ledger,
    batches: Iterable[pl.DataFrame],
    source: dict[str, str],
    totals: dict[str, int],
) -> list[Part]:
    parts: list[Part] = []
    undated: list[pl.DataFrame] = []
    last_day = None
    for batch in batches:
        _remember_labels(ledger, batch, [*project.settings.axes, *project.settings.strata])
        local = pl.col("time").dt.convert_time_zone(project.config.timezone).dt.strftime("%Y-%m-%d")
        # A row with no usable time is set aside on the day of its neighbours.
        day = local.forward_fill().fill_null(pl.lit(last_day, pl.String)).backward_fill()
        dated = pl.concat([*undated, batch]).with_columns(day=day)
        last_day = dated["day"][-1]
        undated = [] if last_day else [dated.drop("day")]
        for (day_name,), rows in (
            dated.drop_nulls("day").partition_by("day", as_dict=True, include_key=False).items()
        ):
            if project.store.partition(day_name).record("expired"):
                totals["rows for expired days"] += len(rows)
                continue
            parts.append(
                Part(
                    _write(ledger, rows),
                    day_name,
                    len(rows),
                    project.reading_fingerprint,
                    source,
                    [source["sha256"]],
                )
            )
    return parts


def _remember_labels(ledger: Ledger, batch: pl.DataFrame, columns: list[str]) -> None:
    for column in columns:
        known = ledger.labels.setdefault(column, [])
        known += sorted(set(batch["labels"].struct.field(column).drop_nulls().unique()) - {*known, ""})


def _write(ledger: Ledger, rows: pl.DataFrame) -> str:
    name = unique_name("rows")
    write_parquet(ledger.path.with_name(name), rows)
    return name


class _Merge:
    """Brings one file's rows of one day into the ledger. Stored parts stay as they are where they can."""

    def __init__(self, ledger: Ledger, arrived: list[Part], holders: set[str]) -> None:
        self.ledger, self.arrived, self.holders = ledger, arrived, holders
        self.keys = [self._keys(part) for part in arrived]
        self.calls, self.rows = (
            pl.concat([pl.Series(name, [], pl.UInt64), *(keys[name] for keys in self.keys)]).implode()
            for name in ("call", "row")
        )

    def into(self, day: str, reading: str, sha256: str) -> int:
        """Returns the number of rows that are new."""
        stored = [pl.Series("row", [], pl.UInt64)]
        for part in [part for part in self.ledger.parts if part.day == day]:
            kept = self._update(part, reading, sha256)
            if part.reading == reading:
                stored.append(kept)
        known = pl.concat(stored).implode()
        added = 0
        for part, keys in zip(self.arrived, self.keys, strict=True):
            if self._keep(part, ~keys["row"].is_in(known)):
                self.ledger.parts.append(part)
                added += part.rows
        return added

    def _update(self, part: Part, reading: str, sha256: str) -> pl.Series:
        """Drops the rows that this file corrects or completes; returns the keys of those that stay."""
        keys = self._keys(part)
        again, corrected = keys["row"].is_in(self.rows), keys["call"].is_in(self.calls)
        whole = ~keys["cut_off"]
        held = bool(self.holders & set(part.held_by)) or (whole.any() and corrected.filter(whole).all())
        stays = again if held else again | ~corrected
        if held:
            part.reading, part.held_by = reading, [*dict.fromkeys([*part.held_by, sha256])][-20:]
        if not self._keep(part, stays):
            self.ledger.parts.remove(part)
        return keys["row"].filter(stays)

    def _keep(self, part: Part, rows: pl.Series) -> bool:
        if rows.any() and not rows.all():
            kept = self._scan(part).collect().filter(rows)
            part.name, part.rows = _write(self.ledger, kept), len(kept)
        return rows.any()

    def _keys(self, part: Part) -> pl.DataFrame:
        return self._scan(part).select(_SAME_CALL, _SAME_ROW, _CUT_OFF).collect()

    def _scan(self, part: Part) -> pl.LazyFrame:
        return scan([self.ledger.path.with_name(part.name)])
