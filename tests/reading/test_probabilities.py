"""Probabilities as spreadsheets and scripts write them."""

import json

import polars as pl
import pytest

from whogets.core.errors import InputError
from whogets.formats.probabilities import group_in
from whogets.formats.rows import frame_rows
from whogets.settings import Settings


@pytest.mark.parametrize(
    ("white", "black", "read"),
    [
        (["1,000", "1,000"], ["0,000", "0,000"], [1, 1]),
        (["25,500", "12,120"], ["74,500", "87,880"], [0.255, 0.1212]),
        (["25.500", "100"], ["74.500", "0"], [0.255, 1]),
        (["25,5\u00a0%", "100 %"], ["74,5\u00a0%", "0 %"], [0.255, 1]),
        (["100.00000000000001", "50"], ["-1e-17", "50"], [1, 0.5]),
    ],
)
def test_no_mark_is_for_thousands_and_a_float_s_error_is_no_fault(white, black, read):
    log = pl.DataFrame({"text": "Hello there.", "p_white": white, "p_black": black})
    rows = pl.concat(frame_rows(log, Settings(by=["race"], probabilities="p_{race}")))
    assert [json.loads(row["p_{race}"])["white"] for row in rows["labels"]] == read


def test_the_pattern_fits_a_name_in_any_spelling():
    groups = [group_in("p_{race}", name) for name in ("P White", "p-black", "p_two_or_more", "product")]
    assert groups == ["White", "black", "two_or_more", None]


def chances(**columns):
    log = pl.DataFrame({"text": "Hello there.", **columns})
    rows = pl.concat(frame_rows(log, Settings(by=["race"], probabilities="p_{race}")))
    return [json.loads(row["p_{race}"]) for row in rows["labels"]]


def test_small_percentages_of_the_minorities_alone_are_read():
    read = chances(p_black=[2.5, 0.3, 1.2, 80], p_asian=[0.5, 0.2, 4, 1])
    assert [row["other"] for row in read] == [0.97, 0.995, 0.948, 0.19]


def test_fractions_beside_a_stray_column_or_over_1_in_all_are_no_percentages():
    for columns in ({"p_white": [0.3, 0.6], "p_rank": [2, 3]}, {"p_white": [0.9, 0.8]}):
        with pytest.raises(InputError, match=r"not to 1.*with a % sign"):
            chances(p_black=[0.7, 0.4], **columns)
