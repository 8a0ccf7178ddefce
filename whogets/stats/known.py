"""Comparisons made before, found again by all that went into them. Only what has changed is then redone."""

import hashlib
from collections.abc import Mapping
from typing import Any

import numpy as np


class Known:
    """One metric's figures for each key. `used` holds those that were found or added."""

    def __init__(self, earlier: Mapping[bytes, bytes]) -> None:
        self.earlier, self.used = earlier, dict[bytes, bytes]()

    def find(self, key: bytes) -> np.ndarray | None:
        if (figures := self.used.get(key) or self.earlier.get(key)) is None:
            return None
        self.used[key] = figures
        return np.frombuffer(figures)

    def add(self, key: bytes, figures: np.ndarray) -> None:
        self.used[key] = figures.tobytes()


def digest(*parts: Any) -> bytes:
    """Of arrays, and of values whose `repr` says all about them."""
    found = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            found.update(repr((part.dtype.str, part.shape)).encode())
            found.update(np.ascontiguousarray(part).data)
        else:
            found.update(repr(part).encode())
    return found.digest()[:16]
