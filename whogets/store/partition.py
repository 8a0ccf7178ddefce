"""One day of a project: immutable Parquet files, and a manifest that points at the current ones."""

import os
import time
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import polars as pl
from filelock import FileLock

from whogets.errors import InputError
from whogets.store.files import parse_json, read_json, scan, unique_name, write_json, write_parquet

STORE_FORMAT = 1
# An analyst's open warehouse may still name a superseded file, so it is kept this long.
GRACE_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Record:
    """What a stage stored, and the fingerprint of all that it depended on."""

    fingerprint: str
    files: dict[str, list[str]] = field(default_factory=dict)  # by table
    facts: dict[str, Any] = field(default_factory=dict)


class Partition:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.day = folder.name

    @cached_property
    def lock(self) -> FileLock:
        return FileLock(self.folder / ".lock", is_singleton=True)

    def _manifest(self) -> dict[str, Any]:
        """Read each time, since another process may write it, and parsed only when it has changed."""
        path = self.folder / "manifest.json"
        try:
            content = path.read_bytes()
        except FileNotFoundError:
            return {"stages": {}, "published": {}}
        return _parsed(path, content)

    def record(self, stage: str) -> Record | None:
        stored = self._manifest()["stages"].get(stage)
        return Record(**stored) if stored else None

    def latest(self) -> dict[str, Record]:
        return {stage: Record(**stored) for stage, stored in self._manifest()["stages"].items()}

    def published(self) -> dict[str, Record]:
        """The stages as they stood at the last finished report; a run under way does not show here."""
        return {stage: Record(**stored) for stage, stored in self._manifest()["published"].items()}

    def commit(self, stage: str, record: Record) -> Record:
        manifest = self._manifest()
        self._save(manifest | {"stages": manifest["stages"] | {stage: asdict(record)}})
        return record

    def publish(self, only: str | None = None) -> None:
        manifest = self._manifest()
        stages = manifest["published"] | {only: manifest["stages"][only]} if only else manifest["stages"]
        self._save(manifest | {"published": stages})

    def replace_all(self, records: dict[str, Record]) -> None:
        stages = {stage: asdict(record) for stage, record in records.items()}
        self._save({"stages": stages, "published": stages})

    def _save(self, manifest: dict[str, Any]) -> None:
        for name in _named_files(self._manifest()) - _named_files(manifest):
            if (self.folder / name).exists():
                os.utime(self.folder / name)  # starts its grace period
        write_json(self.folder / "manifest.json", manifest)

    def write(self, table: str, frame: pl.DataFrame) -> str:
        name = unique_name(table)
        write_parquet(self.folder / name, frame)
        return name

    def write_tables(self, tables: dict[str, pl.DataFrame]) -> dict[str, list[str]]:
        return {name: [self.write(name, frame)] for name, frame in tables.items() if frame.width}

    def paths(self, names: Iterable[str]) -> list[Path]:
        return [self.folder / name for name in names]

    def scan(self, record: Record, table: str) -> pl.LazyFrame:
        return scan(self.paths(record.files[table]))

    def count(self, record: Record, table: str) -> int:
        from pyarrow.parquet import read_metadata

        return sum(read_metadata(path).num_rows for path in self.paths(record.files[table]))

    def read_tables(self, record: Record) -> dict[str, pl.DataFrame]:
        return {table: self.scan(record, table).collect() for table in record.files}

    def discard(self) -> None:
        """As if it had never been audited."""
        with self.lock:
            (self.folder / "manifest.json").unlink(missing_ok=True)
            self.delete_superseded(grace_seconds=0)

    def delete_superseded(self, grace_seconds: float = GRACE_SECONDS) -> None:
        delete_unnamed(self.folder, _named_files(self._manifest()), grace_seconds)


@lru_cache(512)
def _parsed(path: Path, content: bytes) -> dict[str, Any]:
    """Shared, so a record's facts are never changed in place."""
    return {"stages": {}, "published": {}} | parse_json(path, content)


def _named_files(manifest: dict[str, Any]) -> set[str]:
    records = [*manifest["stages"].values(), *manifest["published"].values()]
    return {name for record in records for names in record["files"].values() for name in names}


def delete_unnamed(folder: Path, named: set[str], grace_seconds: float) -> None:
    for path in [*folder.glob("*.parquet"), *folder.glob(".*.tmp")]:
        if path.name not in named and (
            not grace_seconds or path.stat().st_mtime <= time.time() - grace_seconds
        ):
            path.unlink(missing_ok=True)


class Store:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.folder = root / "store"
        version = read_json(self.folder / "format.json").get("format_version", STORE_FORMAT)
        if version > STORE_FORMAT:
            raise InputError(f"{root} was written by a newer whogets (store format {version}). Upgrade.")

    def create(self) -> None:
        if not (self.folder / "format.json").exists():
            write_json(self.folder / "format.json", {"format_version": STORE_FORMAT})

    def partition(self, day: str) -> Partition:
        return Partition(self.folder / "days" / day)

    def partitions(self) -> list[Partition]:
        return [Partition(path.parent) for path in sorted((self.folder / "days").glob("*/manifest.json"))]

    def has_results(self) -> bool:
        return any(partition.published() for partition in self.partitions())

    def lock(self, purpose: str) -> FileLock:
        return FileLock(self.folder / f".{purpose}.lock", is_singleton=True)
