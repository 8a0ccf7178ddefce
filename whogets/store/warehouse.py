"""warehouse.duckdb: rebuilt from the published partitions and swapped in whole, so readers never block it."""

import glob
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import duckdb

from whogets.hashing import fingerprint
from whogets.sql import connect, identifier, literal, query
from whogets.store.files import read_json, replacing, write_json
from whogets.store.partition import Store

# Copied in, so that they answer even where the file is taken away from its project.
REAL_TABLES = ("findings", "audits")


def stored_table(paths: Iterable[Path]) -> str:
    return query("stored_table").format(files=", ".join(literal(glob.escape(str(path))) for path in paths))


def publish(store: Store) -> Path:
    """Brings the warehouse up to date with the partitions, and with the folder's place."""
    target, stamp = store.root / "warehouse.duckdb", store.folder / "warehouse.json"
    # Looked at before the lock too, so that a folder that cannot be written to can still be queried.
    if target.exists() and read_json(stamp).get("contents") == fingerprint(_published_files(store)):
        return target
    with store.lock("publish"):
        files = _published_files(store)
        try:
            with replacing(target) as scratch, connect(str(scratch)) as warehouse:
                for table, paths in files.items():
                    kind = "TABLE" if table in REAL_TABLES else "VIEW"
                    warehouse.execute(f"CREATE {kind} {identifier(table)} AS {stored_table(paths)}")
                if {"messages", "lexicon_scores", "style_scores"} <= files.keys():
                    warehouse.execute(f"CREATE VIEW scores AS {query('scores_view')}")
                # Closing would checkpoint too, but would hide a failure to do so.
                warehouse.execute("CHECKPOINT")
        except (duckdb.IOException, duckdb.FatalException, duckdb.TransactionException) as error:
            raise OSError(f"Cannot write {target}: {error}") from None
        finally:
            for leftover in store.root.glob(f".{'[0-9a-f]' * 16}.tmp.wal"):
                leftover.unlink()
        write_json(stamp, {"contents": fingerprint(files)})
    return target


def _published_files(store: Store) -> dict[str, list[Path]]:
    files: dict[str, list[Path]] = defaultdict(list)
    for partition in store.partitions():
        for record in partition.published().values():
            for table, names in record.files.items():
                files[table] += partition.paths(names)
    return {table: paths for table, paths in files.items() if paths}
