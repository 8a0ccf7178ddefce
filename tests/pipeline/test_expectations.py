import polars as pl
import pytest

from whogets.expectations.runner import expect


@pytest.mark.parametrize("bounds", [(0, None), (None, 5), (0, 5)])
@pytest.mark.parametrize(
    ("values", "detail"),
    [([0, 5], "fine"), ([], "there is no data"), ([1, None], "1"), ([float("nan"), 1], "0")],
)
def test_a_range_fails_on_no_rows_and_on_what_is_no_number(bounds, values, detail):
    frame = pl.DataFrame({"n": pl.Series(values, dtype=pl.Float64)}).with_row_index()
    check = expect(
        "n", frame, {"n": bounds}, passed="fine", failed="{rows}", describe=lambda row: str(row["index"])
    )
    assert (check.passed, check.detail) == (detail == "fine", detail)
