"""Whether a stored file is still what was written."""

import hashlib
import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from whogets.core.errors import DamagedError
from whogets.core.hashing import file_sha256
from whogets.files.access import store_around


def checksum_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def checksum(path: Path) -> str:
    return _checksum(path, _identity(path))


def is_whole(path: Path, expected: str | None) -> bool:
    """A Parquet file with no checksum, such as one that a killed run left, is decoded instead."""
    try:
        return checksum(path) == expected if expected else _decodes(path, _identity(path))
    except FileNotFoundError:
        return False


def checked(path: Path, expected: str | None) -> Path:
    if not is_whole(path, expected):
        with suppress(OSError):
            os.utime(path)  # a night looks first at what was touched since the last
        raise damaged(path)
    return path


def damaged(path: Path, root: Path | None = None) -> DamagedError:
    store = store_around(path)
    project = root or (store.parent if store else None)
    if project is None:
        return DamagedError(f"{path} is damaged. Run the command that wrote it again.")
    return DamagedError(
        f"{path} is {'damaged' if path.exists() else 'missing'}. "
        f"To mend it, run: whogets verify --mend --project {project}"
    )


def _identity(path: Path) -> tuple[int, ...]:
    """So that one process reads an untouched file once."""
    state = path.stat()
    return state.st_ino, state.st_size, state.st_mtime_ns, state.st_ctime_ns


@lru_cache(50_000)
def _checksum(path: Path, identity: tuple[int, ...]) -> str:
    return file_sha256(path)[:16]


@lru_cache(50_000)
def _decodes(path: Path, identity: tuple[int, ...]) -> bool:
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    with path.open("rb") as file:
        try:
            for batch in ParquetFile(file).iter_batches():
                batch.validate(full=True)
        except (pa.ArrowException, OSError, ValueError):
            return False
    return True
