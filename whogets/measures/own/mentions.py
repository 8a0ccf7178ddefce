"""Whether a message says one of the user's phrases, and does not deny it."""

import re
from collections.abc import Callable

import polars as pl

from whogets.errors import InputError
from whogets.lexicons.entries import inflections, normalise
from whogets.measures.declaration import OfTexts
from whogets.own_measures import OwnMeasure
from whogets.text.denials import is_denied

VERSION = 1

_BETWEEN_WORDS = r"[\s*_-]+"  # Markdown's emphasis too


def scorer(settings: OwnMeasure) -> OfTexts:
    spans = marks(settings)
    return OfTexts(lambda texts: pl.Series([bool(spans(text, "")) for text in texts], dtype=pl.Boolean))


def marks(settings: OwnMeasure) -> Callable[[str, str], list[tuple[int, int]]]:
    phrases = [normalise(phrase).split() for phrase in settings.mentions]
    if not all(any(map(str.isalnum, "".join(words))) for words in phrases):
        raise InputError(f"The measure {settings.name!r} has a phrase with no word in `mentions`. Remove it.")
    pattern = re.compile("|".join(map(_pattern, phrases)))

    def spans(text: str, label: str) -> list[tuple[int, int]]:
        text = text.lower().replace("’", "'")
        return [found.span() for found in pattern.finditer(text) if not is_denied(text, *found.span())]

    return spans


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
