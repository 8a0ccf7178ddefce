"""Writes that a crash or a full disk cannot leave half done, and small records that outlive any one file.

A record has a twin, NAME.copy, which begins with its checksum. The twin is written first and is believed
while it is whole. The plain file stands in for it otherwise.
"""

import json
import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
from filelock import FileLock

from whogets.files.access import Access, store_around
from whogets.files.checksums import checksum_of, damaged

TWIN = ".copy"
ROW_GROUP_BYTES = 4_000_000  # so that one message of a large day is read without all the others


def unique_name(table: str) -> str:
    return f"{table}-{uuid.uuid4().hex[:16]}.parquet"


@contextmanager
def replacing(path: Path, access: Access | None = None) -> Iterator[Path]:
    """Gives a scratch path that takes the place of `path` once the block has ended well."""
    inherited = Access.inside_store(path)
    new = [folder for folder in path.parents if not folder.exists()]
    path.parent.mkdir(parents=True, exist_ok=True)
    for folder in new:
        inherited.apply(folder)
    access, scratch = access or inherited, path.with_name(f".{uuid.uuid4().hex[:16]}.tmp")
    try:
        if access != Access():
            scratch.touch(access.mode & 0o666)
            access.apply(scratch)
        yield scratch
        access.apply(scratch)
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def delete_scratch(folder: Path) -> None:
    """What `replacing` left when its process was killed."""
    for path in folder.glob(f".{'[0-9a-f]' * 16}.tmp"):
        path.unlink(missing_ok=True)


def write_text(path: Path, text: str, access: Access | None = None) -> None:
    with replacing(path, access) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_bytes(path: Path, content: bytes, access: Access | None = None) -> None:
    with replacing(path, access) as scratch:
        scratch.write_bytes(content)


class Twin(NamedTuple):
    content: bytes
    previous: str  # the checksum of what the plain file holds if the writer was killed between the two


def twin_of(path: Path) -> Path:
    return path.with_name(path.name + TWIN)


def read_twin(path: Path) -> Twin | None:
    """None unless it is there, and whole."""
    try:
        seal, _, sealed = twin_of(path).read_bytes().partition(b" ")
    except FileNotFoundError:
        return None
    previous, _, content = sealed.partition(b"\n")
    return Twin(content, previous.decode()) if seal == checksum_of(sealed).encode() else None


def write_twin(path: Path, content: bytes, previous: str = "", access: Access | None = None) -> None:
    sealed = previous.encode() + b"\n" + content
    write_bytes(twin_of(path), checksum_of(sealed).encode() + b" " + sealed, access)


def records_lock(path: Path) -> FileLock:
    """Held while the two files of a record differ."""
    return FileLock((store_around(path) or path.parent) / ".records.lock", is_singleton=True)


def write_record(path: Path, content: bytes, access: Access | None = None) -> None:
    with records_lock(path):
        write_twin(path, content, checksum_of(path.read_bytes()) if path.exists() else "", access)
        write_bytes(path, content, access)


def read_record(path: Path) -> bytes | None:
    """None for one that is not there yet."""
    had_twin = twin_of(path).exists()
    if twin := read_twin(path):
        return twin.content
    try:
        return path.read_bytes()
    except FileNotFoundError:
        if had_twin and twin_of(path).exists():
            raise damaged(path) from None
        return None


def write_json(path: Path, content: Any) -> None:
    write_record(path, json.dumps(content, default=str).encode())


def read_json(path: Path) -> dict[str, Any]:
    """A record that is not there yet reads as empty."""
    content = read_record(path)
    return {} if content is None else parse_json(path, content)


def delete_json(path: Path) -> None:
    if path.exists() or twin_of(path).exists():
        with records_lock(path):
            twin_of(path).unlink(missing_ok=True)
            path.unlink(missing_ok=True)


def parse_json(path: Path, content: bytes) -> dict[str, Any]:
    try:
        found = json.loads(content)
    except ValueError:
        raise damaged(path) from None
    if not isinstance(found, dict):
        raise damaged(path)
    return found


def write_parquet(path: Path, frame: pl.DataFrame, again: bool = False) -> None:
    """Never `again` under a name that DuckDB reads: it would get a mix of both files."""
    if path.exists() and not again:
        return
    rows = max(1, int(len(frame) * ROW_GROUP_BYTES / max(frame.estimated_size(), ROW_GROUP_BYTES)))
    with replacing(path) as scratch:
        try:
            frame.write_parquet(scratch, compression_level=1, row_group_size=rows)
        except pl.exceptions.ComputeError as error:  # how polars reports some failed writes
            raise OSError(f"Cannot write {path}: {error}") from None


def scan(paths: Iterable[Path], path_column: str | None = None) -> pl.LazyFrame:
    return pl.scan_parquet(list(paths), glob=False, hive_partitioning=False, include_file_paths=path_column)
