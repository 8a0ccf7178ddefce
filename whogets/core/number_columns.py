"""Reads a column of written numbers, whose cells together show its decimal mark."""

import polars as pl

from whogets.core.numbers import DecimalMark, read_numeral

# One such cell shows that the column's 1,200 is 1.2, and its 1.200 is 1200.
_DECIMAL_COMMA = r"^[^\pL,]*\d,(\d{1,2}|\d{4,})[^\pL\d.,]*$|^[^\pL\d]*0,\d|^[^\pL\d]*\d{1,3}(\.\d{3}){2}\D*$"
_NO_LETTERS = r"^[^\pL]*\d[^\pL]*([eE][-+]?\d+)?$"


def read_numbers(cells: pl.Series) -> pl.Series:
    """Null where a cell is no number."""
    if cells.dtype.is_numeric():
        return cells.cast(pl.Float64).fill_nan(None)
    cells = cells.cast(pl.String).str.strip_chars()
    mark: DecimalMark = "," if cells.str.contains(_DECIMAL_COMMA).any() else "."
    plain = (cells if mark == "." else cells.clear(len(cells))).cast(pl.Float64, strict=False)
    plain = plain.set(~plain.is_finite().fill_null(True), None)
    rest = cells.filter(plain.is_null()).drop_nulls().unique()
    rest = rest.filter(rest.str.contains(_NO_LETTERS))
    if rest.is_empty():
        return plain
    read = pl.Series([read_numeral(cell, mark) for cell in rest], dtype=pl.Float64)
    return plain.fill_null(cells.replace_strict(rest, read, default=None, return_dtype=pl.Float64))


def is_yes_no(values: pl.Series) -> bool:
    """Whether it holds nothing but zeros, ones and nulls."""
    return values.drop_nulls().cast(pl.Float64).is_in([0.0, 1.0]).all()
