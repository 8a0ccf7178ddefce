"""Whether a message says one of the user's phrases, and does not deny it."""

import re
from collections.abc import Callable, Iterable

import polars as pl

from whogets.core.errors import InputError
from whogets.lexicons.entries import inflections, normalise
from whogets.measures.declaration import OfTexts
from whogets.own_measures import OwnMeasure
from whogets.text.negation import affirmed

VERSION = 1

_BETWEEN_WORDS = r"[\s*_-]+"  # Markdown's emphasis too


def scorer(settings: OwnMeasure) -> OfTexts:
    find = _finder(settings)
    return OfTexts(lambda texts: pl.Series(list(map(bool, find(texts))), dtype=pl.Boolean))


def marks(settings: OwnMeasure) -> Callable[[str, str], list[tuple[int, int]]]:
    find = _finder(settings)
    return lambda text, label: find([text])[0]


def _finder(settings: OwnMeasure) -> Callable[[Iterable[str]], list[list[tuple[int, int]]]]:
    phrases = [normalise(phrase).split() for phrase in settings.mentions]
    if not all(any(map(str.isalnum, "".join(words))) for words in phrases):
        raise InputError(f"The measure {settings.name!r} has a phrase with no word in `mentions`. Remove it.")
    pattern = re.compile("|".join(map(_pattern, phrases)))
    return lambda texts: affirmed(pattern, [text.lower().replace("’", "'") for text in texts])


def _pattern(words: list[str]) -> str:
    whole = _BETWEEN_WORDS.join(_word(part) for word in words for part in word.split("-") if part)
    # Scripts that are written without spaces have no edges of words.
    return f"(?<![a-z0-9]){whole}(?![a-z0-9])"


def _word(word: str) -> str:
    """With its regular inflections; `refer*` is every word that begins so."""
    if word.endswith("*"):
        return re.escape(word[:-1]) + r"\w*"
    forms = inflections(word) if word.isascii() and word.isalpha() and len(word) > 2 else [word]
    return f"(?:{'|'.join(map(re.escape, forms))})"
