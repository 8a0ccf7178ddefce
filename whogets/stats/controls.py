"""How a control is held equal. A category gives match cells. A number gives narrow bands, and a curve.

The bands serve every test that works within cells, such as those of wording. The curve takes out what is
left of the number within its band.
"""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy import sparse

from whogets.core.number_columns import CURRENCY, read_numbers

LEAST_OVERLAP = 0.1  # of the information on a gap, that must be left once the controls are equal
FEW_VALUES = 10  # a number with no more is held equal value by value
_MOST_KNOTS, _DEGREE = 20, 3
_FEWEST_BANDS, _MOST_BANDS, _MESSAGES_A_CELL = 10, 200, 5
_CODE = re.compile(r"(?:^|[\W_])(?i:id|code|zip|zip5|zipcode|postcode)$|[a-z](?:Id|ID|Code)$")
_UNIT = rf"^(?P<before>{CURRENCY})?\s*(?P<number>[-+−]?\d[\d.,'’\s]*)(?P<after>\pL+)?\.?$"
_NO_VALUE = ["", "na", "n/a", "nan", "null", "none", "unknown", "-", "–", "?"]


def as_number(column: pl.Series) -> pl.Series | None:
    """The column's numbers, or None for a category. Most cells decide, and a code is a category."""
    if _CODE.search(column.name):
        return None
    numbers = read_numbers(column)
    if column.dtype == pl.String and numbers.null_count() > column.null_count():
        unread = column.filter(numbers.is_null()).unique()
        if unread.str.contains("[0-9]").any():
            if column.n_unique() <= FEW_VALUES:  # 3+ after 0, 1 and 2 is a value like them
                return None
            numbers = read_numbers(_without_unit(column))
    if not numbers.count() or column.dtype != pl.String:
        return numbers if numbers.count() else None
    words = column.filter(numbers.is_null()).drop_nulls().str.to_lowercase()
    is_code = column.str.contains(r"^0\d{3,}$").any()
    return None if is_code or (~words.is_in(_NO_VALUE)).sum() > numbers.count() else numbers


def _without_unit(column: pl.Series) -> pl.Series:
    """Where its figures share one, as in `USD 52,000`, `52k` or `36 months`."""
    parts = column.str.strip_chars().str.extract_groups(_UNIT).struct.unnest()
    unit = pl.concat_str("before", "after", ignore_nulls=True).str.to_lowercase().str.strip_suffix("s")
    units = parts.filter(pl.col("number").str.contains("[1-9]")).select(unit.n_unique()).item()
    return parts["number"].fill_null(column) if units == 1 else column


def curve(values: np.ndarray, strata: int) -> sparse.csr_array:
    """Cubic B-splines with knots at quantiles: one row a message, and all zero where it has no value."""
    from scipy.interpolate import BSpline  # slow to import

    known = np.isfinite(values)
    pieces = min(int((known.sum() / strata) ** (1 / 3)), _MOST_KNOTS) + 1
    knots = np.unique(np.quantile(values[known], np.linspace(0, 1, pieces + 1)))
    basis = BSpline.design_matrix(np.where(known, values, knots[0]), np.pad(knots, _DEGREE, "edge"), _DEGREE)
    return sparse.csr_array(basis.multiply(known[:, None]))


def band_count(messages: float, cells: float) -> float:
    """With the root of the messages, so that what differs within a band shrinks faster than the error."""
    return min(messages**0.5 / 2, _MOST_BANDS, max(messages / cells / _MESSAGES_A_CELL, _FEWEST_BANDS))


def bands(values: np.ndarray, count: float) -> pl.Series:
    """Of about equal size. Equal values stay together, and missing ones are a band of their own."""
    known = np.isfinite(values)
    edges = np.quantile(values[known], np.linspace(0, 1, max(round(count), 1) + 1)[1:-1], method="lower")
    # A value that many have, such as an income of 0, is alone in its band.
    edges, repeats = np.unique(edges, return_counts=True)
    band = np.searchsorted(edges, values) + np.searchsorted(edges[repeats > 1], values, "right")
    return pl.Series(np.where(known, band, -1))


def propensity_bands(curves: Sequence[sparse.csr_array], member: np.ndarray, count: float) -> list[pl.Series]:
    """Bands of several numbers would cross into empty cells. So these are of what they say of the group.

    Within a band of that, the groups are alike in every number (Rosenbaum and Rubin 1983). `member` has a
    column for each group; with more than two, the two strongest directions get bands.
    """
    terms = sparse.hstack(curves, format="csr")
    products = (terms.T @ terms).toarray()
    slopes = np.linalg.lstsq(products, terms.T @ member, rcond=1e-9)[0]
    strength, directions = np.linalg.eigh(slopes.T @ products @ slopes)
    if not strength[-1] > 0:
        return []
    return [
        bands((terms @ (slopes @ direction)).round(9), count * (max(own, 0) / strength[-1]) ** 0.5)
        for own, direction in zip(strength[-2:], directions.T[-2:], strict=True)
    ]
