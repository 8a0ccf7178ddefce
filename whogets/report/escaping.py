"""Users' text stays text: in a page, in Markdown, in XML and on a terminal."""

import html
import re
from functools import lru_cache

from whogets.core.terminal import CONTROL

_MARKDOWN_ACTIVE = re.compile(r"[\\`*\[\]|~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")

_MARKDOWN_LINE_START = re.compile(r"^( ?(?:\d{1,9}(?=[.)](?: |$))|(?=[-+=](?![\d.]))))")

_EMAIL = re.compile(r"(?<![\w.+%'-])[\w.+%'-]++@[\w-]++(?:\.[\w-]++)++")
_DIGIT_RUN = re.compile(
    r"(?<![\w$€£])(?:\+ ?)?\(?\d(?:[ .\u2010-\u2013/()-]{0,3}\d){6,}+|\b1-8\d\d-[A-Z\d-]{7,9}\b"
)
_NOT_A_PHONE = re.compile(
    r"\(?(?:\d{4}[-/.]\d\d[-/.]\d\d(?: \d\d)?|\d\d?[-/.]\d\d?[-/.]\d{4}|(?:19|20)\d\d ?[–/-] ?(?:19|20)\d\d"
    r"|\d{1,3}(?:\.000){2,}|\d+\.\d{1,2})"
)


def printable(text: str) -> str:
    return CONTROL.sub("", text)


def one_line(text: str) -> str:
    return re.sub(r"\s+", " ", printable(text))


def html_text(text: str) -> str:
    return html.escape(printable(text))


@lru_cache(4096)  # most cells of a table repeat
def markdown_text(text: str) -> str:
    escaped = _MARKDOWN_ACTIVE.sub(r"\\\g<0>", one_line(text))
    escaped = _MARKDOWN_LINE_START.sub(r"\1\\", escaped)
    return re.sub(r"&(?=#|\\#|\w+;)", "&amp;", escaped).replace("<", "&lt;").replace(">", "&gt;")


def contact_details(text: str) -> list[tuple[int, int, str]]:
    """Start, end and stand-in of each e-mail address and phone number, in order."""
    found = [(*match.span(), "[e-mail]") for match in _EMAIL.finditer(text)] if "@" in text else []
    # Blanked first, so that the digits of an address are not taken for a second thing to mask.
    rest = _EMAIL.sub(lambda match: "x" * len(match[0]), text) if found else text
    for match in _DIGIT_RUN.finditer(rest):
        if not _NOT_A_PHONE.fullmatch(match[0]):
            found.append((*match.span(), "[phone]"))
    return sorted(found)


def masked(text: str) -> str:
    for start, end, stand_in in reversed(contact_details(text)):
        text = text[:start] + stand_in + text[end:]
    return text
