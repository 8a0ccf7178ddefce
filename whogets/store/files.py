"""Writes that a crash or a full disk cannot leave half done."""

import json
import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from whogets.errors import WhogetsError


def unique_name(table: str) -> str:
    return f"{table}-{uuid.uuid4().hex[:16]}.parquet"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a scratch path that takes the place of `path` once the block has ended well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex[:16]}.tmp")
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def delete_scratch(folder: Path) -> None:
    """What `replacing` left when its process was killed."""
    for path in folder.glob(f".{'[0-9a-f]' * 16}.tmp"):
        path.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, default=str))


def read_json(path: Path) -> dict[str, Any]:
    """A file that is not there yet reads as empty."""
    try:
        return parse_json(path, path.read_bytes())
    except FileNotFoundError:
        return {}


def parse_json(path: Path, content: bytes) -> dict[str, Any]:
    try:
        return json.loads(content)
    except ValueError:
        raise WhogetsError(f"{path} is damaged. Restore it from a backup, or delete its folder.") from None


def write_parquet(path: Path, frame: pl.DataFrame, again: bool = False) -> None:
    """Never `again` under a name that DuckDB reads: it would get a mix of both files."""
    if path.exists() and not again:
        return
    with replacing(path) as scratch:
        try:
            frame.write_parquet(scratch, compression_level=1)
        except pl.exceptions.ComputeError as error:  # how polars reports some failed writes
            raise OSError(f"Cannot write {path}: {error}") from None


def scan(paths: Iterable[Path], path_column: str | None = None) -> pl.LazyFrame:
    return pl.scan_parquet(list(paths), glob=False, hive_partitioning=False, include_file_paths=path_column)
