"""Keeps the control characters in users' labels, texts and file names from acting on a terminal."""

import io
import re
import sys
from typing import Any, TextIO

# Terminal escapes, what XML forbids, and the marks that reverse the direction of the text around them.
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# A progress bar starts each write by going back to the start of its line, or moves up in a write of its own.
_REDRAW = re.compile(r"\r|(?:\x1b\[A)+\Z")


def escaped(text: str) -> str:
    """Spelled as JSON spells them, so printed JSON still holds the same values."""
    return CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


class _Guarded:
    def __init__(self, stream: TextIO) -> None:
        self.unguarded = stream

    def write(self, text: str) -> int:
        start = redraw.end() if (redraw := _REDRAW.match(text)) else 0
        self.unguarded.write(text[:start] + escaped(text[start:]))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        if name == "buffer":  # click would write to it directly, on Windows and under an ASCII locale
            raise AttributeError(name)
        return getattr(self.unguarded, name)


def guard_output() -> None:
    """From now on, whatever this process prints or logs is escaped."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if isinstance(stream, io.TextIOWrapper):  # a terminal's encoding may lack a label's characters
            stream.reconfigure(errors="backslashreplace")
        if stream and not isinstance(stream, _Guarded):
            setattr(sys, name, _Guarded(stream))


def print_rows(text: str) -> None:
    """Rows that were asked for go to a file or a pipe as they are."""
    stream = sys.stdout
    (stream.unguarded if isinstance(stream, _Guarded) and not stream.isatty() else stream).write(text)
