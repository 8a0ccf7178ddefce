"""warehouse.duckdb: rebuilt from the published partitions and swapped in whole, so readers never block it."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

import duckdb

from whogets.core.hashing import fingerprint
from whogets.engine.store.models import MODELS, create_tables
from whogets.engine.store.partition import Store
from whogets.files.access import Access
from whogets.files.checksums import checksum, is_whole
from whogets.files.writing import read_json, replacing, write_json
from whogets.sql import connect, query

# Copied in, so that they answer even where the file is taken away from its project.
REAL_TABLES = ("findings", "audits")


def publish(store: Store) -> Path:
    """Brings the warehouse up to date with the partitions, and with the folder's place."""
    target = store.root / "warehouse.duckdb"
    # Looked at before the lock too, so that a folder that cannot be written to can still be queried.
    if is_current(store) and is_intact(store):
        return target
    with store.lock("publish"):
        files, access = _published_files(store), Access.of_store(store.folder)
        check_tables(store, REAL_TABLES)
        try:
            with replacing(target, access) as scratch, _created(scratch, access) as warehouse:
                create_tables(warehouse, files, REAL_TABLES)
                # Closing would checkpoint too, but would hide a failure to do so.
                warehouse.execute("CHECKPOINT")
        except duckdb.Error as error:
            check_tables(store, files)
            raise OSError(f"Cannot write {target}: {error}") from None
        finally:
            for leftover in store.root.glob(f".{'[0-9a-f]' * 16}.tmp.wal"):
                leftover.unlink()
        write_json(store.folder / "warehouse.json", {"contents": _contents(files), "file": checksum(target)})
    return target


def is_current(store: Store) -> bool:
    return read_json(store.folder / "warehouse.json").get("contents") == _contents(_published_files(store))


def _contents(files: dict[str, list[Path]]) -> str:
    return fingerprint(files, list(map(query, MODELS)))


def is_intact(store: Store) -> bool:
    """One from before checksums were kept is taken as it is."""
    target, expected = store.root / "warehouse.duckdb", read_json(store.folder / "warehouse.json").get("file")
    return target.exists() and (expected is None or is_whole(target, expected))


def check_tables(store: Store, tables: Collection[str]) -> None:
    """Raises for a damaged file of one of these, which DuckDB would read without a word."""
    for partition in store.partitions():
        for record in partition.published().values():
            partition.paths(name for table in record.files if table in tables for name in record.files[table])


def _created(path: Path, access: Access) -> duckdb.DuckDBPyConnection:
    path.unlink(missing_ok=True)  # DuckDB refuses an empty file
    connection = connect(str(path))
    access.apply(path)
    return connection


def _published_files(store: Store) -> dict[str, list[Path]]:
    files: dict[str, list[Path]] = defaultdict(list)
    for partition in store.partitions():
        for record in partition.published().values():
            for table, names in record.files.items():
                files[table] += [partition.folder / name for name in names]
    return {table: paths for table, paths in files.items() if paths}
