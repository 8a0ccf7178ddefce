import polars as pl
import pytest

from whogets.expectations.runner import built_in_suites, expect
from whogets.expectations.validator import fault_of


@pytest.mark.parametrize(
    ("suite", "column", "limit"),
    [("sample_size", "n", {"small_group": 0}), ("bad_rows", "share", {"max_bad_rows": 5})],
)
@pytest.mark.parametrize(
    ("values", "detail"),
    [([0, 5], "fine"), ([], "there is no data"), ([1, None], "1"), ([float("nan"), 1], "0")],
)
def test_a_range_fails_on_no_rows_and_on_what_is_no_number(suite, column, limit, values, detail):
    frame = pl.DataFrame({column: pl.Series(values, dtype=pl.Float64)}).with_row_index()
    check = expect(
        suite, frame, passed="fine", failed="{rows}", describe=lambda row: str(row["index"]), **limit
    )
    assert (check.passed, check.detail) == (detail == "fine", detail)


@pytest.mark.parametrize(("problems", "detail"), [([], "fine"), (["a", "b"], "a; b")])
def test_a_suite_that_expects_no_rows_names_each(problems, detail):
    frame = pl.DataFrame({"problem": problems}, {"problem": pl.String})
    check = expect("drift_alerts", frame, passed="fine", failed="{rows}", describe=lambda row: row["problem"])
    assert (check.passed, check.detail) == (not problems, detail)


def test_every_suite_is_one_that_great_expectations_takes():
    for name, suite in built_in_suites().items():
        assert [fault_of(one) for one in suite["expectations"]] == [None] * len(suite["expectations"]), name
