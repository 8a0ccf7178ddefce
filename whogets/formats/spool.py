"""Holds frames between two passes, on disk once they outgrow a little memory."""

import os
import weakref
from collections.abc import Iterable, Iterator
from io import BytesIO
from tempfile import TemporaryFile
from typing import IO

import polars as pl

from whogets.formats.limits import BATCH_ROWS

_BYTES_IN_MEMORY = 64_000_000


class Spool:
    """Given no file, it opens one when it needs it. That has no name, so a kill leaves nothing behind."""

    def __init__(self, file: IO[bytes] | None = None) -> None:
        self._file = file
        self._held: dict[int, pl.DataFrame | tuple[int, int]] = {}  # a frame, or its start and length
        self._bytes = 0.0

    def add(self, frame: pl.DataFrame) -> int:
        """Gives the frame's number."""
        number = len(self._held)
        self._held[number], before = frame, self._bytes
        self._bytes += frame.estimated_size()
        if self._bytes >= _BYTES_IN_MEMORY:
            for one in range(0 if before < _BYTES_IN_MEMORY else number, number + 1):
                self._held[one] = self._written(self.get(one))
        return number

    def _written(self, frame: pl.DataFrame) -> tuple[int, int]:
        if self._file is None:
            self._file = TemporaryFile()  # noqa: SIM115
            weakref.finalize(self, self._file.close)
        buffer = BytesIO()
        # In the newer layout, a few rows of a frame may take the texts of all the others along.
        frame.write_ipc(buffer, compat_level=pl.CompatLevel.oldest())
        return self._file.seek(0, os.SEEK_END), self._file.write(buffer.getbuffer())

    def get(self, number: int) -> pl.DataFrame:
        if isinstance(held := self._held[number], pl.DataFrame):
            return held
        assert self._file is not None
        self._file.seek(held[0])
        return pl.read_ipc(self._file.read(held[1]))

    def drain(self) -> Iterator[pl.DataFrame]:
        """First in, first out."""
        for number in list(self._held):
            yield self.get(number)
            del self._held[number]
        if self._file is not None:
            self._file.truncate(0)


def evenly(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Full batches, however many small files there were."""
    held, count = list[pl.DataFrame](), 0
    for frame in frames:
        held.append(frame)
        count += frame.height
        while count >= BATCH_ROWS:
            joined = pl.concat(held)
            yield joined.head(BATCH_ROWS).rechunk()
            held, count = [joined.slice(BATCH_ROWS)], count - BATCH_ROWS
    if count:
        yield pl.concat(held, rechunk=True)
