"""Hashes that stay the same across runs, machines and library versions."""

import hashlib
import json
from pathlib import Path
from typing import Any


def fingerprint(*parts: Any) -> str:
    """A short hash of JSON-like values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:16]


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def text_id(text: str) -> int:
    """The key under which a cleaned text's tokens and scores are stored."""
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest())


def frame_digest(frame: Any) -> str:
    """Of a polars frame. Polars may hash otherwise in another version, which only costs a recomputation."""
    return fingerprint(str(frame.schema), hashlib.sha256(frame.hash_rows().to_numpy().tobytes()).hexdigest())
