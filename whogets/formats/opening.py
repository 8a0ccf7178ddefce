"""A file's content, whatever its compression."""

import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from io import BufferedReader, BytesIO, RawIOBase
from pathlib import Path
from typing import IO, Any

from whogets.core.decoding import decode, guess_encoding
from whogets.core.errors import InputError
from whogets.formats.errors import CutShort
from whogets.formats.limits import EXPANSION_ALLOWANCE, MAX_EXPANSION, MAX_LINE_CHARACTERS

FENCE = re.compile(r"```\w*")  # around a table that was pasted from a chat
_HOLE = re.compile(rb"\0{4}|\0+[\t-~]{2}")  # and not the zeros of UTF-16
_BLOCK_BYTES = 4_000_000
_BUFFER_BYTES = 1 << 16
_TRIAL_BYTES = 4_000_000


class Content:
    """What a file holds, once any gzip layer is off."""

    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.path, self._given = path, encoding
        with self.open() as file:
            self.compressed = isinstance(file.raw, _Expanding)
            self.start = file.read(4096)

    @contextmanager
    def open(self) -> Iterator[Any]:
        try:
            if self.path.is_dir():
                raise InputError(f"{self.path} is a folder. Name the files in it, as in {self.path}/*.csv")
            if self.path.exists() and not self.path.is_file():  # it could be read only once
                raise InputError(f"{self.path} is a pipe or a device. Save its content as a file first.")
            with self.path.open("rb") as file:
                compressed = file.peek(2).startswith(b"\x1f\x8b")
                stream: Any = (
                    BufferedReader(_Expanding(file, self.path), _BUFFER_BYTES) if compressed else file
                )
                # A writer that was not told of `copytruncate` leaves zeros where the old lines stood.
                if _HOLE.match(stream.peek(5)):
                    while (ahead := stream.peek(1)).startswith(b"\0"):
                        stream.read(len(ahead) - len(ahead.lstrip(b"\0")))
                yield stream
        except OSError as error:
            raise InputError(f"Cannot read {self.path}: {error.strerror}. Check the path.") from None

    @cached_property
    def encoding(self) -> str:
        with self.open() as file:
            return self._given or guess_encoding(file)

    @cached_property
    def first_text(self) -> str:
        """Enough to tell what kind of file it is, without a search through the whole of it."""
        text = self.start.decode(self._given or guess_encoding(BytesIO(self.start)), "replace")
        return text.lstrip("\ufeff \t\r\n")

    def text(self) -> Iterator[str]:
        """Blocks of text, in which every line ends with a plain line feed."""
        if self.compressed:
            # Expanding is far quicker than parsing, so a trial run refuses a bomb at once.
            with self.open() as file:
                while file.raw.file.tell() < _TRIAL_BYTES and file.read(_BUFFER_BYTES):
                    pass
        with self.open() as file:
            blocks = decode(file, self.encoding, self.path, _BLOCK_BYTES)
            if first := next(blocks, "").lstrip("\ufeff"):
                yield first
            yield from blocks

    def line_blocks(self) -> Iterator[str]:
        """Blocks of whole lines. Only the last can lack its line feed."""
        held, line = "", 1
        for text in self.text():
            end = text.rfind("\n") + 1
            if len(held) + (text.find("\n") if end else len(text)) > MAX_LINE_CHARACTERS:
                raise too_long(self.path, line)
            if end:
                yield held + text[:end]
                line += text.count("\n")
            held = text[end:] if end else held + text
        if held:
            yield held


class _Expanding(RawIOBase):
    """A gzip stream that must be whole, and of a likely size."""

    def __init__(self, file: IO[bytes], path: Path) -> None:
        self.file, self._path = file, path
        self._stream = gzip.GzipFile(fileobj=file)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count = self._stream.readinto(buffer)
        except EOFError:
            raise CutShort(
                f"{self._path} is cut off: its gzip stream stops midway. Copy or export it again."
            ) from None
        except (gzip.BadGzipFile, zlib.error):
            raise InputError(f"{self._path} is a damaged gzip file. Export it again.") from None
        if self._stream.tell() > EXPANSION_ALLOWANCE + MAX_EXPANSION * self.file.tell():
            raise InputError(
                f"{self._path} expands past the limit of {MAX_EXPANSION} times its size. "
                "If it is what you expect, unpack it first."
            )
        return count


def too_long(path: Path, line: int) -> InputError:
    return InputError(
        f"{path}, line {line}: longer than the limit of {MAX_LINE_CHARACTERS:,} characters for one line, "
        "cell or JSON value. Write one message a line, and check for a quote that is never closed."
    )
