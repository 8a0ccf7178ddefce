"""A token table as arrays, so that each distinct word is examined once and no loop runs over tokens."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whogets.lexicons.entries import normalise

Indexes = NDArray[np.int64]
Flags = NDArray[np.bool_]

MIXER = np.uint64(0x9E3779B97F4A7C15)  # spreads an integer over all 64 bits; odd, so it loses none
FEW = 1000  # rows, below which plain Python is quicker than a call into polars

_normalise = lru_cache(maxsize=200_000)(normalise)


class Labels(NamedTuple):
    """A text column that is yet to be built: row i is values[codes[i]]."""

    values: Sequence[str | None]
    codes: Indexes

    @staticmethod
    def join(parts: Sequence["Labels"]) -> pl.Series:
        offsets = accumulate((len(part.values) for part in parts), initial=0)
        codes = np.concatenate([part.codes + offset for part, offset in zip(parts, offsets, strict=False)])
        values = pl.Series([value for part in parts for value in part.values], dtype=pl.String)
        return values[codes.astype(np.uint32)]


@lru_cache(maxsize=200_000)
def has_letter_or_digit(token: str) -> bool:
    return any(map(str.isalnum, token))


def distinct(hashes: NDArray[np.uint64]) -> tuple[Indexes, Indexes]:
    """One row for each distinct hash, and every row's number among those. Quicker than a sort."""
    if len(hashes) < FEW:
        return np.unique(hashes, return_index=True, return_inverse=True)[1:]
    rows = np.arange(len(hashes))
    slots = (hashes >> np.uint64(48)).astype(np.intp)
    table = np.empty(1 << 16, np.intp)
    table[slots] = rows
    example = table.take(slots)
    clashes = np.flatnonzero(hashes.take(example) != hashes)
    _, first, index = np.unique(hashes[clashes], return_index=True, return_inverse=True)
    example[clashes] = clashes[first][index]
    examples = np.flatnonzero(example == rows)
    rows[examples] = np.arange(len(examples))
    return examples, rows.take(example)


class Coded:
    """A text column as its distinct values and, for each row, the number of its value."""

    def __init__(self, column: pl.Series) -> None:
        self.values: list[str]
        self.codes: Indexes
        if len(column) < FEW:
            numbers: dict[str, int] = {}
            self.codes = np.array([numbers.setdefault(v, len(numbers)) for v in column.to_list()], np.int64)
            self.values = list(numbers)
        else:
            rows, self.codes = distinct(column.hash().to_numpy())
            self.values = column[rows].to_list()

    def map(self, function: Callable[[str], Any], dtype: type = np.int64) -> NDArray[Any]:
        return np.fromiter(map(function, self.values), dtype, len(self.values)).take(self.codes)

    def among(self, *values: str) -> Flags:
        wanted = [number for number, value in enumerate(self.values) if value in values]
        return _is_among(self._narrow, wanted, len(self.values))

    @cached_property
    def _narrow(self) -> NDArray[Any]:
        return self.codes.astype(np.min_scalar_type(len(self.values)))


class Words:
    def __init__(self, tokens: pl.DataFrame) -> None:
        self.tokens = tokens
        self.count = tokens.height
        self.written = Coded(tokens["word"])
        self.lower = list(map(_normalise, self.written.values))
        self._numbers = {word: number for number, word in enumerate(dict.fromkeys(self.lower))}
        numbers = np.fromiter(map(self._numbers.get, self.lower), np.min_scalar_type(len(self._numbers)))
        self._number_of_token = numbers.take(self.written.codes)
        self.widths = np.fromiter(map(len, self.written.values), np.int32, len(self.lower))
        self.space: Flags = tokens["space"].to_numpy()
        self.opens_text: Flags = tokens["position"].to_numpy() == 0
        self.starts = np.flatnonzero(self.opens_text)
        self.texts = len(self.starts)
        # The number of each token's text.
        self.text: Indexes = np.repeat(np.arange(self.texts), np.diff(self.starts, append=self.count))

    def among(self, words: Iterable[str]) -> Flags:
        """Whether each token, in lower case, is one of these."""
        wanted = [self._numbers[word] for word in words if word in self._numbers]
        return _is_among(self._number_of_token, wanted, len(self._numbers))

    def before(self, flags: Flags) -> Flags:
        """Whether the previous token of the same text has the flag."""
        shifted = ~self.opens_text
        shifted[1:] &= flags[:-1]
        return shifted

    def after(self, flags: Flags) -> Flags:
        shifted = np.zeros_like(flags)
        shifted[:-1] = flags[1:] & ~self.opens_text[1:]
        return shifted

    def per_text(self, rows: Indexes) -> Indexes:
        """How many of these tokens each text has."""
        return np.bincount(self.text[rows], minlength=self.texts)

    def total(self, values: NDArray[Any]) -> Indexes:
        """Each text's sum of a value that every token has."""
        return np.add.reduceat(values, self.starts, dtype=np.int64)

    @cached_property
    def offsets(self) -> Indexes:
        """Where each token starts, were all the texts written one after another."""
        widths = self.widths.take(self.written.codes) + self.space
        return np.cumsum(widths, dtype=np.int64) - widths

    @cached_property
    def is_word(self) -> Flags:
        """Has a letter or a digit."""
        return self.written.map(has_letter_or_digit, np.bool_)

    @cached_property
    def joins(self) -> Flags:
        """Hyphens with no space on either side."""
        return self.among(["-"]) & ~self.space & self.before(~self.space)

    @cached_property
    def units(self) -> Indexes:
        """The tokens that phrases are matched on: all but joining hyphens and extra spaces."""
        blanks = [word for word in filter(str.isspace, self.lower) if "\n" not in word]
        return np.flatnonzero(~(self.joins | self.among(blanks)))

    def spelled(self, first: Indexes, last: Indexes) -> Labels:
        """Spans of tokens, in lower case."""
        spellings = list(self.lower)
        index = self.written.codes[first]
        phrases = np.flatnonzero(last > first)
        lengths = (last - first + 1)[phrases]
        rows = spread(first[phrases], lengths)
        codes, spaces = self.written.codes[rows].tolist(), self.space[rows].tolist()
        pieces = [spellings[code] + " " * space for code, space in zip(codes, spaces, strict=True)]
        ends = pairwise(accumulate(lengths.tolist(), initial=0))
        index[phrases] = len(spellings) + np.arange(len(phrases))
        spellings += ["".join(pieces[start:end]).rstrip() for start, end in ends]
        return Labels(spellings, index)


def _is_among(codes: NDArray[Any], wanted: list[int], values: int) -> Flags:
    if len(wanted) > 12 or len(codes) < FEW:
        table = np.zeros(values, np.bool_)
        table[wanted] = True
        return table.take(codes)
    # On narrow integers a dozen comparisons are quicker than one lookup.
    flags = np.zeros(len(codes), np.bool_)
    for number in wanted:
        flags |= codes == number
    return flags


def covered(count: int, first: Indexes, last: Indexes) -> Flags:
    """Which of `count` tokens lie within any of the spans."""
    flags = np.zeros(count, dtype=np.bool_)
    flags[spread(first, last - first + 1)] = True
    return flags


def spread(starts: Indexes, lengths: Indexes) -> Indexes:
    """The ranges [start, start + length), one after another."""
    return np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())
