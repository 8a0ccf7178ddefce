"""Reads a column of written numbers, whose cells together show its decimal mark."""

import polars as pl

from whogets.core.numbers import DecimalMark, read_numeral

# One such cell shows that the column's 1,200 is 1.2, and its 1.200 is 1200.
_DECIMAL_COMMA = r"^[^\pL,]*\d,(\d{1,2}|\d{4,})[^\pL\d.,]*$|^[^\pL\d]*0,\d|^[^\pL\d]*\d{1,3}(\.\d{3}){2}\D*$"
_THOUSANDS = r"^[^\d.,]*[1-9]\d{0,2}\.\d{3}[^\d.,]*$"
CURRENCY = r"[A-Z]{0,2}[$€£¥₹]|USD|EUR|GBP|CHF|CAD|AUD|NZD|JPY|CNY|INR|BRL|MXN|SEK|NOK|DKK|PLN|ZAR"
CURRENCY += r"|zł|kr\.?|Rs\.?"
_NO_LETTERS = r"^[^\pL]*\d[^\pL]*([eE][-+]?\d+)?$"


def read_numbers(cells: pl.Series) -> pl.Series:
    """Null where a cell is no number."""
    if cells.dtype.is_numeric():
        return cells.cast(pl.Float64).fill_nan(None)
    cells = cells.cast(pl.String).str.strip_chars()
    mark: DecimalMark = "," if cells.str.contains(_DECIMAL_COMMA).any() or _dots_group(cells) else "."
    plain = (cells if mark == "." else cells.clear(len(cells))).cast(pl.Float64, strict=False)
    plain = plain.set(~plain.is_finite().fill_null(True), None)
    rest = cells.filter(plain.is_null()).drop_nulls().unique()
    rest = rest.filter(rest.str.contains(_NO_LETTERS))
    if rest.is_empty():
        return plain
    read = pl.Series([read_numeral(cell, mark) for cell in rest], dtype=pl.Float64)
    return plain.fill_null(cells.replace_strict(rest, read, default=None, return_dtype=pl.Float64))


def _dots_group(cells: pl.Series) -> bool:
    """52.000 is thousands as money, or beside 850, which a column of three decimals would write 850.000."""
    dotted = cells.filter(cells.str.contains(".", literal=True))
    if dotted.is_empty() or not dotted.str.contains(_THOUSANDS).all():
        return False
    is_money = dotted.str.contains("[$€£¥₹]") & dotted.str.contains(r"\d\d\.")
    is_padded = dotted.str.contains(r"0\D*$").any()
    return is_money.any() or (is_padded and cells.str.contains(r"^\D*[1-9]\d\d\D*$").any())


def is_yes_no(values: pl.Series) -> bool:
    """Whether it holds nothing but zeros, ones and nulls."""
    return values.drop_nulls().cast(pl.Float64).is_in([0.0, 1.0]).all()
