"""Holds frames between two passes, on disk once they outgrow a little memory."""

from collections.abc import Iterator
from io import BytesIO
from typing import IO

import polars as pl

_BYTES_IN_MEMORY = 64_000_000


class Spool:
    """First in, first out."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._held: list[pl.DataFrame | int] = []  # a frame, or its length in the file
        self._bytes = 0.0

    def add(self, frame: pl.DataFrame) -> None:
        self._bytes += frame.estimated_size()
        if self._bytes < _BYTES_IN_MEMORY:
            self._held.append(frame)
        else:
            buffer = BytesIO()
            frame.write_ipc(buffer)
            self._held.append(self._file.write(buffer.getbuffer()))

    def drain(self) -> Iterator[pl.DataFrame]:
        self._file.seek(0)
        self._held.reverse()
        while self._held:
            held = self._held.pop()
            yield pl.read_ipc(self._file.read(held)) if isinstance(held, int) else held
