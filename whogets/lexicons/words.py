"""A token table as arrays, so that each distinct word is examined once and no loop runs over tokens."""

from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whogets.lexicons.entries import normalise

Indexes = NDArray[np.int64]
Flags = NDArray[np.bool_]

_normalise = lru_cache(maxsize=200_000)(normalise)


class Coded:
    """A text column as its distinct values and, for each row, the number of its value."""

    def __init__(self, column: pl.Series) -> None:
        distinct = column.unique()
        self.values: list[str] = distinct.to_list()
        self.codes: Indexes = column.cast(pl.Enum(distinct)).to_physical().to_numpy().astype(np.int64)

    def map(self, function: Callable[[str], Any], dtype: type = np.int64) -> NDArray[Any]:
        return np.fromiter(map(function, self.values), dtype, len(self.values))[self.codes]

    def among(self, *values: str) -> Flags:
        return self.map(frozenset(values).__contains__, np.bool_)


class Words:
    def __init__(self, tokens: pl.DataFrame) -> None:
        self.tokens = tokens
        self.count = tokens.height
        self.written = Coded(tokens["word"])
        self.lower = list(map(_normalise, self.written.values))
        self.widths = np.fromiter(map(len, self.written.values), np.int32, len(self.lower))
        self.space: Flags = tokens["space"].to_numpy()
        self.opens_text: Flags = tokens["position"].to_numpy() == 0
        self.text: Indexes = np.cumsum(self.opens_text) - 1  # the number of each token's text
        self.texts = int(self.opens_text.sum())

    def among(self, words: Iterable[str]) -> Flags:
        """Whether each token, in lower case, is one of these."""
        wanted = frozenset(words).__contains__
        return np.fromiter(map(wanted, self.lower), np.bool_, len(self.lower))[self.written.codes]

    def before(self, flags: Flags) -> Flags:
        """Whether the previous token of the same text has the flag."""
        return np.roll(flags, 1) & ~self.opens_text

    def after(self, flags: Flags) -> Flags:
        return np.roll(flags & ~self.opens_text, -1)

    def per_text(self, tokens: Indexes | Flags, weights: NDArray[Any] | None = None) -> Indexes:
        return np.bincount(self.text[tokens], weights, self.texts).astype(np.int64)

    @cached_property
    def joins(self) -> Flags:
        """Hyphens with no space on either side."""
        return self.among(["-"]) & ~self.space & self.before(~self.space)

    @cached_property
    def units(self) -> Indexes:
        """The tokens that phrases are matched on: all but joining hyphens and extra spaces."""
        blanks = [word for word in self.lower if word.isspace() and "\n" not in word]
        return np.flatnonzero(~(self.joins | self.among(blanks)))

    def spelled(self, first: Indexes, last: Indexes) -> pl.Series:
        """Spans of tokens, in lower case."""
        codes = self.written.codes
        words = pl.Series(self.lower, dtype=pl.String).gather(codes[first])
        phrases = np.flatnonzero(last > first)
        if not len(phrases):
            return words
        spellings = [
            "".join(self.lower[codes[i]] + " " * bool(self.space[i]) for i in range(start, end + 1)).rstrip()
            for start, end in zip(first[phrases].tolist(), last[phrases].tolist(), strict=True)
        ]
        return words.scatter(phrases, spellings)


def covered(count: int, first: Indexes, last: Indexes) -> Flags:
    """Which of `count` tokens lie within any of the spans."""
    flags = np.zeros(count, dtype=np.bool_)
    flags[spread(first, last - first + 1)] = True
    return flags


def spread(starts: Indexes, lengths: Indexes) -> Indexes:
    """The ranges [start, start + length), one after another."""
    return np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())
