"""A file's bytes as text, whatever its compression, encoding and line ends."""

import codecs
import gzip
import re
import zlib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from whogets.errors import InputError
from whogets.reading.limits import EXPANSION_ALLOWANCE, MAX_EXPANSION, MAX_LINE_CHARACTERS

FENCE = re.compile(r"```\w*")  # around a table that was pasted from a chat
_BLOCK_BYTES = 4_000_000
_TRIAL_BYTES = 4_000_000
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_STRAY_BYTES = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)}
_STRAY = re.compile("[\udc80-\udcff]")


class Content:
    """What a file holds, once any gzip layer is off."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.cut_short = False  # the gzip stream stops midway; known once it has been read
        try:
            if path.exists() and not (path.is_file() or path.is_dir()):  # it could be read only once
                raise InputError(f"{path} is a pipe or a device. Save its content as a file first.")
            with path.open("rb") as file:
                self.compressed = file.read(2) == b"\x1f\x8b"
        except IsADirectoryError:
            raise InputError(f"{path} is a folder. Name the files in it, as in {path}/*.csv") from None
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
        self.start = next(self._bytes(4096), b"")

    def blocks(self) -> Iterator[bytes]:
        if self.compressed:
            # Expanding is far quicker than parsing, so a trial run refuses a bomb at once.
            for _ in self._bytes(_BLOCK_BYTES, stop_after=_TRIAL_BYTES):
                pass
        return self._bytes(_BLOCK_BYTES)

    def _bytes(self, size: int, stop_after: float = float("inf")) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            if not self.compressed:
                yield from iter(lambda: file.read(size), b"")
                return
            expanded = 0
            stream = gzip.GzipFile(fileobj=file)
            while file.tell() < stop_after and (block := self._expand(stream, size)):
                expanded += len(block)
                if expanded > EXPANSION_ALLOWANCE + MAX_EXPANSION * file.tell():
                    raise InputError(
                        f"{self.path} expands past the limit of {MAX_EXPANSION} times its size. "
                        "If it is what you expect, unpack it first."
                    )
                yield block

    def _expand(self, stream: gzip.GzipFile, size: int) -> bytes:
        block = bytearray()
        try:
            while len(block) < size and (piece := stream.read1(size - len(block))):
                block += piece
        except EOFError:
            self.cut_short = True
        except (gzip.BadGzipFile, zlib.error) as error:
            raise InputError(f"{self.path} is a damaged gzip file ({error}). Export it again.") from None
        return bytes(block)

    @property
    def wide_encoding(self) -> str | None:
        """UTF-16 or UTF-32, by its mark or by the zero bytes between Latin letters."""
        for mark, encoding in _MARKS:
            if self.start.startswith(mark):
                return encoding
        even, odd = self.start[::2].count(0), self.start[1::2].count(0)
        if max(even, odd) > len(self.start) / 4 and min(even, odd) < len(self.start) / 50:
            return "utf-16-le" if odd > even else "utf-16-be"
        return None

    @property
    def first_text(self) -> str:
        return self.start.decode(self.wide_encoding or "utf-8", "replace").lstrip("\ufeff \t\r\n")

    def text(self) -> Iterator[str]:
        """Blocks of text, in which every line ends with a plain line feed."""
        wide = self.wide_encoding
        decoder = codecs.getincrementaldecoder(wide or "utf-8")("replace" if wide else "surrogateescape")
        held = ""
        for number, block in enumerate(chain(self.blocks(), [b""])):
            text = held + decoder.decode(block, final=not block)
            text = text if number else text.lstrip("\ufeff")
            held = "\r" if block and text.endswith("\r") else ""
            if "\r" in text:
                text = text.removesuffix(held).replace("\r\n", "\n").replace("\r", "\n")
            if text:
                yield _with_windows_characters(text)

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


def too_long(path: Path, line: int) -> InputError:
    return InputError(
        f"{path}, line {line}: longer than the limit of {MAX_LINE_CHARACTERS:,} characters for one line, "
        "cell or JSON value. Write one message a line, and check for a quote that is never closed."
    )


def _with_windows_characters(text: str) -> str:
    """Reads bytes that were not UTF-8 as Windows-1252."""
    try:
        text.encode()
    except UnicodeEncodeError:
        stray = len(_STRAY.findall(text))
        sound = len(text) - len(text.encode("ascii", "ignore")) - stray
        if stray > sound:  # then the few sequences that passed for UTF-8 did so by chance
            return text.encode(errors="surrogateescape").decode("cp1252", "replace")
        return _STRAY.sub(lambda found: _STRAY_BYTES[ord(found[0])], text)
    return text
