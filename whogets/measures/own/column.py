"""A column of the input as a measure: a number, yes/no, or a category."""

import polars as pl

from whogets.core.tables import ANY_LANGUAGE, REFUSED_STATUSES
from whogets.expectations.runner import Check
from whogets.measures.declaration import OfMessages
from whogets.own_measures import OwnMeasure

VERSION = 2
# The value belongs to the message, whatever became of its text.
COVERS = (*ANY_LANGUAGE, *REFUSED_STATUSES, "empty", "too_long", "redacted", "malformed")

_FLAGS = dict.fromkeys(["yes", "y", "true", "t"], 1.0) | dict.fromkeys(["no", "n", "false", "f"], 0.0)
_NO_VALUE = ["na", "none", "-", "–", "?"]  # but a category may be called None
_PLACES_NAMED = 5


def scorer(settings: OwnMeasure) -> OfMessages:
    cell = pl.col("labels").struct.field(str(settings.column)).alias("cell")
    return OfMessages(lambda rows: _read(settings, rows), (cell, pl.col("source_file", "source_line")))


def _read(settings: OwnMeasure, rows: pl.DataFrame) -> tuple[pl.Series, list[Check]]:
    cells = rows["cell"].str.strip_chars().replace("", None)
    folded = cells.str.to_lowercase()
    given = folded.is_not_null() & ~folded.is_in(_NO_VALUE)
    numbers = _numbers(cells)
    flags = folded.replace_strict(_FLAGS, default=None, return_dtype=pl.Float64)
    flags = flags.fill_null(numbers.set(~numbers.is_in([0.0, 1.0]).fill_null(False), None))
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


def _numbers(cells: pl.Series) -> pl.Series:
    """As spreadsheets write them: with a currency or percent sign, thousands, or a decimal comma."""
    bare = cells.str.replace_all(r"[\s$€£¥₹%']", "").str.replace("−", "-", literal=True)
    if bare.str.contains(r"^[-+]?([\d.]*,(\d{1,2}|\d{4,})|0,\d+)$").any():
        thousands, point = r"^[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?$", ","
    else:
        thousands, point = r"^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$", "."
    plain = bare.str.replace_all("," if point == "." else ".", "", literal=True)
    written = plain.zip_with(bare.str.contains(thousands).fill_null(False), bare)
    numbers = written.str.replace(point, ".", literal=True).cast(pl.Float64, strict=False)
    return numbers.set(~numbers.is_finite().fill_null(False), None)
