"""One day of a project: immutable Parquet files, and a manifest that points at the current ones."""

import json
import os
import time
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
from filelock import FileLock

from whogets.core.errors import DamagedError, InputError
from whogets.engine.store.record import Record
from whogets.files.access import Access, is_store
from whogets.files.checksums import checked, checksum, damaged, is_whole
from whogets.files.writing import (
    TWIN,
    delete_json,
    parse_json,
    read_json,
    read_record,
    scan,
    twin_of,
    unique_name,
    write_bytes,
    write_json,
    write_parquet,
    write_text,
)

STORE_FORMAT = 2
LOST = "lost"  # among a day's published records: the tables that were damaged and cannot be made again
# An analyst's open warehouse may still name a superseded file, so it is kept this long.
GRACE_SECONDS = 24 * 3600
_NO_MANIFEST = b'{"stages": {}, "published": {}}'


class Partition:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.day = folder.name

    @cached_property
    def lock(self) -> FileLock:
        return FileLock(self.folder / ".lock", is_singleton=True)

    def _read(self) -> "_Manifest":
        """Read each time, since another process may write it, and parsed only when it has changed."""
        path = self.folder / "manifest.json"
        content = read_record(path)
        return _parsed(path, _NO_MANIFEST if content is None else content)

    def _manifest(self) -> dict[str, Any]:
        return self._read().stored

    def exists(self) -> bool:
        return any(self.folder.glob("manifest.json*"))

    @property
    def checksums(self) -> Mapping[str, str]:
        """Of the files that it names, and of superseded ones while they last."""
        return self._manifest()["checksums"]

    @property
    def named(self) -> set[str]:
        return _named_files(self._manifest())

    @property
    def withdrawn(self) -> bool:
        """It had results, and waits to be audited again because a file of them was damaged."""
        return self._manifest().get("withdrawn", False)

    @property
    def lacking(self) -> str | None:
        """What damage has taken from its results, for whoever reads them."""
        if self.withdrawn:
            return f"{self.day} had a damaged file, and has no results until the next `whogets run`."
        lost = self.published().get(LOST)
        return lost.loss if lost else None

    def record(self, stage: str) -> Record | None:
        return self._read().stages.get(stage)

    def latest(self) -> dict[str, Record]:
        return dict(self._read().stages)

    def published(self) -> dict[str, Record]:
        """The stages as they stood at the last finished report; a run under way does not show here."""
        return dict(self._read().published)

    def commit(self, stage: str, record: Record) -> Record:
        manifest = self._manifest()
        self._save(manifest | {"stages": manifest["stages"] | {stage: record.to_json()}})
        return record

    def publish(self, only: str | None = None) -> None:
        manifest = self._manifest()
        stages = manifest["published"] | {only: manifest["stages"][only]} if only else manifest["stages"]
        published = {stage: stored for stage, stored in stages.items() if only or stage != LOST}
        self._save(manifest | {"published": published, "withdrawn": False})

    def replace_all(self, records: Mapping[str, Record], staged: Mapping[str, Record] | None = None) -> None:
        """With `staged` records and no others, the day is withdrawn."""
        published = {stage: record.to_json() for stage, record in records.items()}
        stages = published if staged is None else {stage: one.to_json() for stage, one in staged.items()}
        withdrawn = not records and (self.withdrawn or (staged is not None and bool(self.published())))
        self._save(self._manifest() | {"stages": stages, "published": published, "withdrawn": withdrawn})

    def seal(self) -> None:
        """Gives it the checksums and twins that it lacks."""
        self._save(self._manifest())

    def _save(self, manifest: dict[str, Any]) -> None:
        before, named = self.named, _named_files(manifest)
        for name in before - named:
            if (self.folder / name).exists():
                os.utime(self.folder / name)  # starts its grace period
        twinned = named if "expired" in manifest["stages"] else ()
        checksums = sealed(self.folder, manifest["checksums"], named, before, twinned)
        write_json(self.folder / "manifest.json", manifest | {"checksums": checksums})

    def write(self, table: str, frame: pl.DataFrame) -> str:
        name = unique_name(table)
        write_parquet(self.folder / name, frame)
        return name

    def write_tables(self, tables: dict[str, pl.DataFrame]) -> dict[str, list[str]]:
        return {name: [self.write(name, frame)] for name, frame in tables.items() if frame.width}

    def paths(self, names: Iterable[str]) -> list[Path]:
        """Raises for a file that is damaged. One that the manifest does not name may be still to write."""
        checksums, paths = self.checksums, [self.folder / name for name in names]
        for path in paths:
            if path.exists() or path.name in self.named:
                checked(path, checksums.get(path.name))
        return paths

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
            self.replace_all({})
            self.delete_superseded(grace_seconds=0)
            delete_json(self.folder / "manifest.json")

    def delete_superseded(self, grace_seconds: float = GRACE_SECONDS) -> None:
        manifest, due = self._manifest(), unnamed(self.folder, self.named, grace_seconds)
        # First, since a file of the same name may be written again.
        if gone := manifest["checksums"].keys() & {path.name for path in due}:
            checksums = {name: one for name, one in manifest["checksums"].items() if name not in gone}
            self._save(manifest | {"checksums": checksums})
        for path in due:
            path.unlink(missing_ok=True)


class _Manifest(NamedTuple):
    stored: dict[str, Any]
    stages: dict[str, Record]
    published: dict[str, Record]


@lru_cache(512)
def _parsed(path: Path, content: bytes) -> _Manifest:
    stored: dict[str, Any] = {"checksums": {}} | parse_json(path, content)
    try:
        stages, published = (
            {stage: Record.from_json(one) for stage, one in stored[which].items()}
            for which in ("stages", "published")
        )
    except (KeyError, TypeError, AttributeError, ValueError):
        raise damaged(path) from None
    return _Manifest(stored, stages, published)


def _named_files(manifest: dict[str, Any]) -> set[str]:
    records = [*manifest["stages"].values(), *manifest["published"].values()]
    return {name for record in records for names in record["files"].values() for name in names}


def sealed(
    folder: Path, known: Mapping[str, str], named: set[str], before: Collection[str], twinned: Iterable[str]
) -> dict[str, str]:
    """The checksums for a manifest or ledger. The `twinned` files, which cannot be made again, are copied."""
    checksums = {name: one for name, one in known.items() if name in named or (folder / name).exists()}
    for name in named - checksums.keys():
        if name not in before or is_whole(folder / name, None):
            checksums[name] = checksum(folder / name)
    for name in twinned:
        if not twin_of(folder / name).exists() and is_whole(folder / name, checksums.get(name)):
            write_bytes(twin_of(folder / name), (folder / name).read_bytes())
    return checksums


def unnamed(folder: Path, named: set[str], grace_seconds: float) -> list[Path]:
    """The files that are due to be deleted. No reader needs a twin, so it gets no grace."""
    twins = [path for path in folder.glob(f"*.parquet{TWIN}") if path.stem not in named]
    return twins + [
        path
        for path in [*folder.glob("*.parquet"), *folder.glob(".*.tmp")]
        if path.name not in named
        and (not grace_seconds or abs(time.time() - path.stat().st_mtime) >= grace_seconds)
    ]


class Store:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.folder = root / "store"
        if (version := self.format or 0) > STORE_FORMAT:
            raise InputError(f"{root} was written by a newer whogets (store format {version}). Upgrade.")

    @property
    def format(self) -> int | None:
        """None where format.json is missing or damaged."""
        with suppress(DamagedError):
            version = read_json(self.folder / "format.json").get("format_version")
            return version if isinstance(version, int) and version > 0 else None
        return None

    @property
    def outdated(self) -> bool:
        """It waits for its migrations, or for the rest of them."""
        version = self.format
        return version is not None and (
            version < STORE_FORMAT or "migrating" in read_json(self.folder / "format.json")
        )

    def create(self) -> None:
        """Before anything is written, since the new format keeps earlier releases out."""
        if self.outdated or not is_store(self.folder):
            self.write_format(self.outdated)

    def write_format(self, outdated: bool, access: Access | None = None) -> None:
        stored = {"format_version": STORE_FORMAT} | ({"migrating": True} if outdated else {})
        write_text(self.folder / "format.json", json.dumps(stored), access)

    def partition(self, day: str) -> Partition:
        return Partition(self.folder / "days" / day)

    @property
    def window(self) -> Partition:
        """Holds the one stage of the latest days together. It can always be made again from them."""
        return Partition(self.folder / "window")

    def partitions(self) -> list[Partition]:
        manifests = (self.folder / "days").glob("*/manifest.json*")
        return [Partition(folder) for folder in sorted({path.parent for path in manifests})]

    def vanished(self) -> list[str]:
        """Days that were audited, and have no manifest."""
        days = {path.parent.name for path in self.folder.glob("days/*/audits-*.parquet")}
        days |= {path.stem for path in self.folder.glob("reports/????-??-??.json")}
        return sorted(day for day in days if not self.partition(day).exists())

    def lacking(self, first: str = "", last: str = "9") -> list[str]:
        """What damage has taken from the results of these days. Raises for damage that is not mended yet."""
        for day in self.vanished():
            raise damaged(self.partition(day).folder / "manifest.json")
        return [one.lacking for one in self.partitions() if first <= one.day <= last and one.lacking]

    def has_results(self) -> bool:
        return any(partition.published() for partition in self.partitions())

    def lock(self, purpose: str) -> FileLock:
        return FileLock(self.folder / f".{purpose}.lock", is_singleton=True)
