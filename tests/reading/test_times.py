from datetime import UTC, date, datetime

import openpyxl
import polars as pl
import pytest
from support.inputs import read, write

from whogets.core.errors import InputError

MOMENT = datetime(2026, 12, 25, 13, 30, tzinfo=UTC)
UNIX = int(MOMENT.timestamp())


def times(folder, *values, name="a.jsonl", **settings):
    path = write(folder, name, [{"text": "hi", "created_at": value} for value in values])
    return read(path, need_time=True, **settings)


@pytest.mark.parametrize(
    "written",
    [
        *("2026-12-25T13:30:00Z", "2026-12-25T08:30:00.000-05:00", "2026-12-25 19:00:00+0530"),
        *("2026-12-25 13:30:00 UTC", "2026-12-25 14:30:00+01", "Fri, 25 Dec 2026 13:30:00 GMT"),
        "Fri Dec 25 2026 14:30:00 GMT+0100 (Central European Time)",
        *(UNIX, float(UNIX), str(UNIX), UNIX * 10**3, UNIX * 10**6, str(UNIX * 10**9)),
        # With no zone, these are Paris time.
        *("2026-12-25T14:30:00", "2026/12/25 14:30", "25/12/2026 14:30", "25.12.2026, 14:30:00"),
        *("12/25/26 2:30 PM", "December 25, 2026 2:30 pm", "20261225143000", 46381 + 14.5 / 24),
    ],
)
def test_each_form_gives_the_same_moment(tmp_path, written):
    assert times(tmp_path, written, timezone="Europe/Paris")["time"].to_list() == [MOMENT]


def test_typed_times_from_spreadsheets_and_parquet(tmp_path):
    book = openpyxl.Workbook()
    for row in (["text", "time"], ["hi", datetime(2026, 12, 25, 14, 30)], ["ho", date(2026, 1, 2)]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    pl.DataFrame({"text": ["hi"], "time": [MOMENT]}).write_parquet(tmp_path / "a.parquet")
    rows = read(tmp_path / "a.xlsx", tmp_path / "a.parquet", time="time", timezone="Europe/Paris")
    assert rows["time"].to_list() == [MOMENT, datetime(2026, 1, 1, 23, tzinfo=UTC), MOMENT]


def test_day_and_month_are_never_guessed(tmp_path):
    with pytest.raises(InputError, match=r"a.jsonl, line 2: '01/02/2026'.*--date-order"):
        times(tmp_path, "03/03/2026", "01/02/2026")
    with pytest.raises(InputError, match=r"day first .line 1.*month first .line 2"):
        times(tmp_path, "25/12/2026", "12/25/2026")
    assert times(tmp_path, "01/02/2026", date_order="month_first")["time"][0].month == 1
    assert times(tmp_path, "01/02/2026", "25/12/2026")["time"][0].month == 2
    assert times(tmp_path, "01/02/2026", "12/25/2026")["time"][0].month == 1


def test_summer_time_loses_no_row(tmp_path):
    rows = times(tmp_path, "2026-03-29 02:30", "2026-10-25 02:30", timezone="Europe/Paris")
    assert [time.strftime("%H:%M") for time in rows["time"]] == ["01:30", "00:30"]


def test_a_row_with_no_usable_time_is_malformed(tmp_path):
    unusable = [
        "soon",
        None,
        "2026-02-30",
        "1.8E+09",
        0,
        "Dec 25",
        "25 Dec 2026 10:00 CST",
        "0001-01-01T00:00:00Z",
    ]
    rows = times(tmp_path, UNIX, *unusable)
    assert rows["status"].to_list() == [None] + ["malformed"] * len(unusable)
    assert rows["status_detail"].to_list()[1:3] == ["its time cannot be read", "it has no time"]


def test_a_file_with_no_times_takes_the_day_in_its_name(tmp_path):
    with pytest.raises(InputError, match="Put the day in its name"):
        times(tmp_path, None)
    with pytest.raises(InputError, match="no time can be read; the first is on line 1"):
        times(tmp_path, "soon", name="2026-12-25.jsonl")
    rows = times(tmp_path, None, name="log_20261225.jsonl", timezone="America/New_York")
    assert rows["time"].to_list() == [datetime(2026, 12, 25, 5, tzinfo=UTC)]


def test_times_are_left_alone_unless_wanted(tmp_path):
    path = write(tmp_path, "a.csv", "text,date,timestamp\nhi,01/02/2026,x\n")
    assert read(path).select("time", "status").rows() == [(None, None)]
    with pytest.raises(InputError, match="timestamp, date could hold"):
        read(path, need_time=True)


@pytest.mark.parametrize("timezone", ["UTC", "Europe/Paris"])
def test_a_time_does_not_depend_on_the_form_of_the_files_first(tmp_path, timezone):
    forms = [
        "2026-03-01",
        "2026-03-29 02:30:00",
        "2026-10-25T02:30:00.5",
        "2026-03-01 12:00:00+05:30",
        "2026-03-01T12:00:00Z",
    ]
    found = []
    for first in ["1 March 2026", *forms]:
        path = write(tmp_path, "a.jsonl", [{"text": "hi", "time": time} for time in (first, *forms)])
        found.append(read(path, time="time", timezone=timezone)["time"].to_list()[1:])
    assert all(found[0])
    assert found == [found[0]] * len(found)
