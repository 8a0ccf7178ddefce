"""Bytes to text, for every file that users give."""

import json
import re
from collections.abc import Iterator
from io import BufferedReader, TextIOWrapper
from typing import IO

_STRAY = re.compile("[\udc80-\udcff]")  # how `surrogateescape` keeps a byte that is not UTF-8


def decode(file: IO[bytes], characters: int | None = None) -> Iterator[str]:
    """A binary file's text, by lines or in blocks of `characters`. Every line ends with a plain line feed."""
    buffered = BufferedReader(file)  # type: ignore[type-var]
    encoding = json.detect_encoding(buffered.peek(4))
    with TextIOWrapper(buffered, encoding, "surrogateescape" if "utf-8" in encoding else "replace") as text:
        yield from map(
            _with_windows_characters, iter(lambda: text.read(characters), "") if characters else text
        )


def _with_windows_characters(text: str) -> str:
    """Windows-1252 may be mixed with UTF-8, as in joined files, which detectors of one encoding get wrong."""
    try:
        text.encode()
    except UnicodeEncodeError:
        stray = len(_STRAY.findall(text))
        if stray > len(text) - len(text.encode("ascii", "ignore")) - stray:  # the rest is UTF-8 by chance
            return _as_windows(text)
        return _STRAY.sub(lambda found: _as_windows(found[0]), text)
    return text


def _as_windows(text: str) -> str:
    return text.encode(errors="surrogateescape").decode("cp1252", "replace")
