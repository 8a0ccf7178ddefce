"""Tells a value that was one of several options from one that was simply given."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from whogets.formats.limits import MAX_VALUE_DEPTH
from whogets.formats.values import as_text, decoded

_AROUND = 40  # characters before a value
_ITEM = r"[^\w,\n]*\w[\w'-]*(?: [\w'-]+)?(?: \([^)]*\))?"
_ASIDE = r"""["']?(?: \([^)]*\))?"""
_AFTER_OR = re.compile(r"\bor\W+(?:the |an? )?\Z")
_BEFORE_OR = re.compile(rf"{_ASIDE}(?:,{_ITEM})*,? or\b")
_LEADS_AN_ITEM = re.compile(r"(?:[,;|/\n]|\.\s|\band\s)\W*(?:\d+[.)]\W+)?(?:the |an? )?\Z")
_HEADS_A_SERIES = re.compile(rf"{_ASIDE}(?:,{_ITEM}(?:,| and\b)| ?[|/])| \([^)]*\)\W?[,;]")
_LABEL = re.compile(r"""\w+["']?[:=] ?["']?\Z""")


def options_in(documents: Iterable[Any]) -> list[set[str]]:
    """The sets of alternatives in decoded JSON, in lower case: a list's items, and an object's keys."""
    found: dict[Hashable, set[str]] = defaultdict(set)
    for number, document in enumerate(documents):
        for place, value in _placed(document, (number,)):
            found[place].add((as_text(value) or "").lower().removesuffix(".0"))
    return [values for values in found.values() if len(values) > 1]


def _placed(value: Any, path: tuple[Any, ...]) -> Iterator[tuple[Hashable, Any]]:
    if len(path) > MAX_VALUE_DEPTH:
        return
    if isinstance(value := decoded(value), dict):
        shape = frozenset(value)
        for key, inner in value.items():
            yield shape, key
            yield from _placed(inner, (*path, key))
            if isinstance(inner, str | int | float):  # like records are alternatives wherever they stand
                yield (shape, key), inner
    elif isinstance(value, list):
        for item in value:
            yield from _placed(item, (*path, None))
    elif value is not None:
        yield path, value


def is_offered(text: str, places: list[tuple[int, int]], by_tool: bool, is_json: bool) -> bool:
    """Whether prose holds the value among others. A user's commas and lines say too little to count."""
    for start, end in places:
        before, value, after = text[max(start - _AROUND, 0) : start], text[start:end], text[end : end + 200]
        if is_json and (before[-1:] == after[:1] == '"' or not value.strip("-.0123456789")):
            continue  # a whole value or a number, which `options_in` places
        if _AFTER_OR.search(before) or _BEFORE_OR.match(after) or _has_sibling(text, value, by_tool):
            return True
        label = _LABEL.search(before)
        repeated = label and text.count(label[0]) > text.count(label[0] + value)
        if by_tool and (repeated or _LEADS_AN_ITEM.search(before) or _HEADS_A_SERIES.match(after)):
            return True
    return False


def _has_sibling(text: str, value: str, by_tool: bool) -> bool:
    """A code that differs in its digits alone. A user's two dates are more often a trip than a choice."""
    if not re.search(r"[a-z].*\d|\d-\d" if by_tool else r"^[a-z].*\d", value):
        return False
    like = r"\d+".join(map(re.escape, re.split(r"\d+", value)))
    return any(other != value for other in re.findall(rf"\b{like}\b", text))
