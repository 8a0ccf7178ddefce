"""A column of the input as a measure: a number, yes/no, or a category."""

from collections.abc import Callable

import polars as pl

from whogets.core.number_columns import read_numbers
from whogets.core.numbers import read_flag
from whogets.core.tables import ANY_LANGUAGE, REFUSED_STATUSES
from whogets.expectations.runner import Check
from whogets.measures.declaration import OfMessages
from whogets.own_measures import OwnMeasure

VERSION = 2
# The value belongs to the message, whatever became of its text.
COVERS = (*ANY_LANGUAGE, *REFUSED_STATUSES, "empty", "too_long", "redacted", "malformed")

_NO_VALUE = ["na", "none", "-", "–", "?"]  # but a category may be called None
_PLACES_NAMED = 5


def scorer(settings: OwnMeasure) -> OfMessages:
    cell = pl.col("labels").struct.field(str(settings.column)).alias("cell")
    return OfMessages(lambda rows: _read(settings, rows), (cell, pl.col("source_file", "source_line")))


def _read(settings: OwnMeasure, rows: pl.DataFrame) -> tuple[pl.Series, list[Check]]:
    cells = rows["cell"].str.strip_chars().replace("", None)
    folded = cells.str.to_lowercase()
    given = folded.is_not_null() & ~folded.is_in(_NO_VALUE)
    numbers = read_numbers(cells)
    words = cells.set(numbers.is_not_null(), None)
    flags = _each(words, read_flag).fill_null(numbers.set(~numbers.is_in([0.0, 1.0]).fill_null(False), None))
    kind = settings.type or _type_of(folded.filter(given), numbers.filter(given), flags.filter(given))
    if kind == "category":
        return cells, []
    values = flags if kind == "yes_no" else numbers
    bad = rows.filter(given & values.is_null())
    places = "; ".join(f"{file}, line {line}" for file, line in bad[:_PLACES_NAMED, 2:].rows())
    detail = (
        f"Measure {settings.name!r} leaves out the cells of {settings.column!r} that are not "
        f"{'yes or no' if kind == 'yes_no' else 'numbers'}, {len(bad):,} in all: {places}. "
        "Mend them, or give the measure its `type`."
    )
    return values, [Check("measure_values", bad.is_empty(), "warn", detail)]


def _type_of(cells: pl.Series, numbers: pl.Series, flags: pl.Series) -> str:
    """Most cells decide, so that a typing error does not turn a score into a category."""
    if 2 * numbers.count() >= len(cells) and numbers.count() > flags.count():
        return "number"
    # A third answer that many got, such as "maybe", makes a category.
    return "yes_no" if flags.count() >= 0.95 * len(cells) else "category"


def _each(cells: pl.Series, read: Callable[[str], float | None]) -> pl.Series:
    distinct = cells.drop_nulls().unique()
    values = pl.Series(list(map(read, distinct.to_list())), dtype=pl.Float64)
    return cells.replace_strict(distinct, values, default=None, return_dtype=pl.Float64)
