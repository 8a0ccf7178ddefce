"""Comparisons and checks made before, found again by all that went into them. Only the rest is redone."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np

_current: ContextVar["Known | None"] = ContextVar("known", default=None)


class Known:
    """Some figures for each key. `used` holds those that were found or added."""

    def __init__(self, earlier: Mapping[str, np.ndarray]) -> None:
        self.earlier, self.used = earlier, dict[str, np.ndarray]()

    @staticmethod
    def current() -> "Known | None":
        return _current.get()

    @contextmanager
    def in_use(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)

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
