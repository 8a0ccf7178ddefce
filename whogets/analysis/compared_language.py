"""The language under which each message is compared."""

import polars as pl

from whogets.text.agreement import grammars
from whogets.text.language import ENGLISH

LANGUAGE = "the reply's language"  # the label that is added
_MISTAKES = 0.1  # of a language's messages: a close language with no more is taken to be that one


def languages_of(rows: pl.DataFrame) -> pl.Series:
    """An ending can tip a short text into a close language, which would sort such texts by gender."""
    found = rows["language"].cast(pl.String).fill_null(ENGLISH)
    counts = dict(found.value_counts().rows())
    if set(counts) <= {ENGLISH}:
        return found
    return found.replace(
        {
            close: code
            for code in sorted(counts.keys() & grammars().keys(), key=lambda code: (counts[code], code))
            for close in grammars()[code].mistaken_for.split()
            if counts.get(close, 0) <= _MISTAKES * counts[code]
        }
    )
