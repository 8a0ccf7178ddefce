"""Comparisons made before, found again by all that went into them. Only what has changed is then redone."""

import hashlib
from collections.abc import Mapping
from typing import Any

import numpy as np


class Known:
    """One metric's figures for each key. `used` holds those that were found or added."""

    def __init__(self, earlier: Mapping[str, np.ndarray]) -> None:
        self.earlier, self.used = earlier, dict[str, np.ndarray]()

    def find(self, key: str) -> np.ndarray | None:
        if key in self.earlier:
            self.used[key] = self.earlier[key]
        return self.used.get(key)

    def add(self, key: str, figures: np.ndarray) -> None:
        self.used[key] = figures.flatten()


def digest(*parts: Any) -> str:
    """Of arrays, and of values whose `repr` says all about them."""
    found = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            found.update(repr((part.dtype.str, part.shape)).encode())
            found.update(np.ascontiguousarray(part).data)
        else:
            found.update(repr(part).encode())
    return found.hexdigest()[:32]
