"""The twin of a SQLite file. The file changes in place, so its twin is renewed when its writer is done."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from whogets.files.access import Access
from whogets.files.checksums import damaged
from whogets.files.writing import read_twin, write_twin

_SCHEMA_COOKIE = slice(40, 44)  # in the header; it counts changes to the tables


@contextmanager
def twinned(path: Path, writing: bool) -> Iterator[None]:
    """Around a connection. A writer holds the file's lock."""
    if (writing or not path.exists() or not path.stat().st_size) and is_behind_twin(path):
        raise damaged(path)
    if not writing:
        yield
        return
    _marker(path).touch()
    try:
        yield
    finally:
        renew_twin(path)


def is_behind_twin(path: Path) -> bool:
    """A sound file may differ where its writer was killed, or somebody has added to it or altered it."""
    twin = read_twin(path)
    content = path.read_bytes() if twin and path.exists() else b""
    if not twin or content == twin.content:
        return False
    explained = _marker(path).exists() or len(content) > len(twin.content)
    explained |= len(content) == len(twin.content) and content[_SCHEMA_COOKIE] != twin.content[_SCHEMA_COOKIE]
    return not (content and explained and is_sound(path))


def renew_twin(path: Path) -> None:
    twin, content = read_twin(path), path.read_bytes() if path.exists() else None
    if content and not (twin and twin.content == content) and is_sound(path):
        write_twin(path, content)
    log = path.with_name(f"{path.name}-wal")
    if not (log.exists() and log.stat().st_size):  # or the file is still to change
        _marker(path).unlink(missing_ok=True)
    Access.inside_store(path).apply(path)


def is_sound(path: Path) -> bool:
    try:
        with closing(sqlite3.connect(path, timeout=60)) as database:
            return database.execute("PRAGMA integrity_check(1)").fetchone() == ("ok",)
    except UnicodeDecodeError:
        return False
    except sqlite3.DatabaseError as error:  # a lock, or a want of rights or room, is no damage
        return error.sqlite_errorname not in ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")


def _marker(path: Path) -> Path:
    return path.with_name(f".{path.name}.open")
