"""A project's suite that is odd or broken says so: it neither passes unseen nor ends in a traceback."""

import json

import pytest

from whogets.core.errors import InputError
from whogets.expectations.own import read_suite
from whogets.sql import connect
from whogets.stages.suites import _checked

AT_MOST = {"type": "expect_column_values_to_be_between", "kwargs": {"column": "mean", "max_value": 5}}


def saved(folder, query="SELECT 1 AS mean", expectation=AT_MOST, meta={}, **more):  # noqa: B006
    path = folder / "mine.json"
    path.write_text(json.dumps({"meta": {"query": query, **meta}, "expectations": [expectation], **more}))
    return path


def checked(*given, **more):
    with connect() as database:
        return _checked(database, "suite_mine", saved(*given, **more))


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("SELECT 1 AS mean WHERE false", "no value to test"),
        ("SELECT NULL::DOUBLE AS mean", "no value to test"),
        ("SELECT 'nan'::DOUBLE AS mean", "no value to test"),
        ("-- to do", "gives no table"),
        ("SELECT 1 AS mean, INTERVAL 1 DAY AS wait", "such as an interval"),
    ],
)
def test_a_suite_with_nothing_to_test_fails(query, cause, tmp_path):
    check = checked(tmp_path, query)
    assert not check.passed and cause in check.detail


@pytest.mark.parametrize(
    ("query", "kind", "kwargs"),
    [
        ("SELECT 1 WHERE false", "expect_table_row_count_to_equal", {"value": 0}),
        ("SELECT NULL::DOUBLE AS mean", "expect_column_values_to_be_null", {"column": "mean"}),
        ("SELECT unnest([1, NULL]) AS mean", AT_MOST["type"], AT_MOST["kwargs"]),
    ],
)
def test_a_suite_may_expect_no_rows_or_nulls(query, kind, kwargs, tmp_path):
    assert checked(tmp_path, query, {"type": kind, "kwargs": kwargs}).passed


def test_a_whole_number_that_fails_is_given(tmp_path):
    largest = AT_MOST | {"type": "expect_column_max_to_be_between"}
    assert "it is 7" in checked(tmp_path, "SELECT 7 AS mean", largest).detail


def test_what_great_expectations_saves_is_passed_over(tmp_path):
    one = AT_MOST | {"id": "a", "meta": {}, "severity": "critical", "notes": "", "description": ""}
    more = {"name": "mine", "id": None, "notes": None, "suite_parameters": {}}
    assert checked(tmp_path, expectation=one, meta={"owner": "us"}, **more).passed


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"meta": {"severty": "error"}}, "Did you mean 'severity'"),
        ({"severity": "error"}, "unknown key 'severity'"),
        ({"expectation": AT_MOST | {"min_value": 2}}, "unknown key 'min_value'"),
        ({"expectation": {"type": "expect_table_row_count_to_be_between", "kwarg": {}}}, "mean 'kwargs'"),
        ({"expectation": AT_MOST | {"kwargs": {"max_value": {"$PARAMETER": "most"}}}}, "Write the value"),
    ],
)
def test_a_rule_that_would_be_left_out_is_an_error(given, cause, tmp_path):
    with pytest.raises(InputError, match=f"(?s)mine.json.*{cause}"):
        read_suite(saved(tmp_path, **given))
