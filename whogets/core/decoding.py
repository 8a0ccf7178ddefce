"""Bytes to text, for every file that users give."""

import codecs
import re
from collections.abc import Iterator
from io import IncrementalNewlineDecoder
from pathlib import Path
from typing import IO

from whogets.core.errors import InputError

# What editors and spreadsheets save. With rarer ones among them, a short Windows-1252 file is often misread.
CANDIDATES = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("cp932", "cp949", "gb18030", "big5"),
)
_LONG_ASCII = re.compile(rb"([\t-~]{24})[\t-~]+([\t-~]{24})")
_ZEROS = re.compile(rb"(?<!\0)\0++(?=[\n -~]{12})")  # that a crash left in a log, unlike those of UTF-16
_SAMPLE_BYTES = 10_000
_BLOCK_BYTES = 1 << 18


def guess_encoding(file: IO[bytes]) -> str:
    """The name of a file's encoding. Plain ASCII says nothing, so the sample skips it, however long it is."""
    import chardet

    sample = b""
    while len(sample) < _SAMPLE_BYTES and (block := file.read(_BLOCK_BYTES)):
        sample = _LONG_ASCII.sub(rb"\1\2", sample + (_ZEROS.sub(b"", block) if 0 in block else block))
    guess = chardet.detect(
        sample,
        max_bytes=_SAMPLE_BYTES,
        include_encodings=CANDIDATES,
        no_match_encoding="utf-8",
        compat_names=False,
    )
    # None is for control characters, such as a terminal's colours.
    return (guess["encoding"] or "ascii").replace("ascii", "utf-8")


def known_encoding(name: str) -> str:
    """Python's name for an encoding that a user gave."""
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError(f"{name!r} is no encoding. Use a name such as utf-8 or windows-1251") from None
    return codecs.lookup(name).name


def decode(file: IO[bytes], encoding: str, path: Path, size: int = _BLOCK_BYTES) -> Iterator[str]:
    """A file's text in blocks of about `size`. Every line ends with a plain line feed."""
    decoder = codecs.getincrementaldecoder(encoding)()
    newlines, line = IncrementalNewlineDecoder(None, translate=True), 1
    while block := file.read(size):
        try:
            text = newlines.decode(decoder.decode(block))
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += error.object[: error.start].decode(encoding, "ignore").count("\n")
            raise InputError(
                f"{path}, line {line}: these bytes are not {encoding} text. Save the whole file as UTF-8. "
                "For messages, you can instead name their encoding with --encoding (the setting encoding)."
            ) from None
        line += text.count("\n")
        if text:
            yield text
    # A log that is still being written may end within a character.
    decoder.errors = "replace"
    if rest := newlines.decode(decoder.decode(b"", final=True), final=True):
        yield rest
