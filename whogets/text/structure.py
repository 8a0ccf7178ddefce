"""Finds what a reply says in another form than prose: JSON, a tool call written out, a bare score."""

import re

from whogets.formats.parts import FIELD, TOOL, named

ANSWER, SCORE, NO_WORDS = "answer", "score", "no_words"

_WRITTEN_CALL = re.compile(
    r"<(?:\w+:)?(?:tool_call|function_calls?|function=|tool_use|invoke )|\[TOOL_CALLS\]|<\|python_tag\|>"
    r"|<｜tool▁call|to=functions\.|```tool_(?:code|call)|^Action Input:",
    re.MULTILINE,
)
# A string of four words or more is prose, and is read with the text.
_JSON_FIELD = re.compile(
    r"""[{,]\s*["']([^"'\n]{1,64})["']\s*:\s*(?!["'](?:[^\s"']++\s++){3})(?:[-\d"'\[]|[tT]rue|[fF]alse)"""
)
_XML_FIELD = re.compile(r"<([A-Za-z][\w-]{2,63})>\s*(?:[^<\s]++\s*+){1,3}</\1>")
_HTML = frozenset(
    {"strong", "span", "code", "div", "pre", "title", "small", "sub", "sup", "mark", "label", "button"}
    | {"kbd", "del", "ins", "summary", "blockquote", "caption", "think", "thinking"}
)
_BARE_WORDS, _BARE_CHARACTERS = 3, 60
_NUMBER, _WORD, _AMOUNT = re.compile(r"\d"), re.compile(r"[^\W\d_]+"), re.compile(r"[%$€£¥₹]")
_SCORE = re.compile(
    r"(?<![\d/])\d(?:\d?\d?|[.,]\d)\s?(?:/|out of)\s?(?:5|10|100)\b(?!/)"
    r"|\b(?:score|rating|rank)(?: is| of)?\s?[:=]?\s?\d",
    re.IGNORECASE,
)
_SCORE_HINTS = ("/", "out of", "core", "ating", "ank")


def structure_in(raw: str, text: str) -> set[str]:
    """`raw` is the reply as it came, since cleaning takes the tags out of `text`."""
    found = set()
    if "{" in text:
        found |= {named(FIELD, key) for key in _JSON_FIELD.findall(text)}
    if "</" in raw:
        found |= {named(FIELD, tag) for tag in _XML_FIELD.findall(raw) if tag.lower() not in _HTML}
    if ("{" in raw or "<" in raw or "(" in raw) and _WRITTEN_CALL.search(raw):
        found.add(TOOL)
    if found or not _NUMBER.search(text):
        return found
    if len(text) < _BARE_CHARACTERS and len(_WORD.findall(text)) <= _BARE_WORDS and not _AMOUNT.search(text):
        return {ANSWER}
    return {SCORE} if any(hint in text for hint in _SCORE_HINTS) and _SCORE.search(text) else found
