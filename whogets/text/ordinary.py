"""Tells ordinary words and the names of groups from what may point to a person."""

import re
from functools import cache

from whogets.text.traits import listed

_MOST_WORDS = 4
_AGES = re.compile(r"\b(?:\d\d?\s*(?:[-–]|to)\s*\d\d\b|\d\d\+|\d0s\b|(?:under|over) \d\d?\b)|^\d\d?$")
_CODE = re.compile(r"(?!(?:.*\d){4})[!-?A-~]{1,12}")
_BETWEEN = re.compile(r"[\s_/()+,&–-]+")


@cache
def _names() -> frozenset[str]:
    return frozenset(listed("names"))


@cache
def _also_names() -> frozenset[str]:
    return frozenset(listed("also_names"))


@cache
def _words() -> frozenset[str]:
    return frozenset((*listed("words"), *listed("not_names"), *listed("also_names"))) - _names()


def is_name(word: str) -> bool:
    """Of a word in lower case: it is a person's name, and nothing else."""
    return word.removesuffix("'s") in _names()


def is_also_name(word: str) -> bool:
    """Of a word in lower case: it is a name or a title, and an ordinary word too."""
    return word in _also_names()


def is_english(word: str) -> bool:
    """Of a word in lower case."""
    return all(part in _words() for part in re.sub(r"n't$|'\w\w?$", "", word).split("-"))


def is_ordinary(label: str) -> bool:
    """Whether it is a few dictionary words or an age band, as a group's name is and an id is not."""
    words = list(filter(None, _BETWEEN.split(_AGES.sub("", label.lower().replace("’", "'")))))
    names = sum(map(is_also_name, words))  # Black is a group, and Grace Black a person
    plain = all(word.replace("'", "").isalpha() and is_english(word) for word in words)
    return len(words) <= _MOST_WORDS and plain and names < 2


def may_be_personal(label: str) -> bool:
    """A short word or code that is nobody's name, such as Latinx or G2, is not."""
    is_code = bool(_CODE.fullmatch(label)) and not any(map(is_name, _BETWEEN.split(label.lower())))
    return not (is_code or is_ordinary(label))
