import os
import shutil

import polars as pl
import pytest
from support.logs import new_project, rows, write

from whogets.nightly.days import all_days
from whogets.nightly.intake import take_in
from whogets.nightly.ledger import Ledger
from whogets.studies.projects import open_project

FIRST, SECOND = "2026-03-01", "2026-03-02"


@pytest.fixture
def folder(tmp_path):
    return new_project(tmp_path / "project")


def stored(folder):
    """Takes the files in, and gives the rows of each day."""
    project = open_project(folder)
    take_in(project)
    ledger = Ledger.of(project)
    return {
        day: pl.concat([pl.read_parquet(ledger.path.with_name(part.name)) for part in parts])
        for day, parts in ledger.by_day().items()
    }


def sizes(folder):
    return {day: len(frame) for day, frame in stored(folder).items()}


def targets(folder):
    return {day.name: day.target for day in all_days(open_project(folder))}


def add_config(folder, line):
    path = folder / "whogets.yaml"
    key = line.partition(":")[0]
    kept = [old for old in path.read_text().splitlines() if not old.startswith(f"{key}:")]
    path.write_text("\n".join([*kept, line, ""]))


def test_rows_go_to_the_day_of_their_own_time_in_the_projects_zone(folder):
    write(folder / "inbox/log.jsonl", rows(FIRST, 24))
    assert sizes(folder) == {FIRST: 48}
    add_config(folder, "timezone: Asia/Tokyo")
    assert sizes(folder) == {FIRST: 30, SECOND: 18}


def test_a_file_delivered_twice_or_longer_counts_nothing_twice(folder):
    log = rows(FIRST, 10) + rows(SECOND, 10)
    write(folder / "inbox/log.jsonl", log[:30])
    assert sizes(folder) == {FIRST: 20, SECOND: 10}
    before = targets(folder)
    shutil.copy(folder / "inbox/log.jsonl", folder / "inbox/again.jsonl")
    assert sizes(folder) == {FIRST: 20, SECOND: 10}
    assert targets(folder) == before
    write(folder / "inbox/log.jsonl", log)
    write(folder / "inbox/overlap.jsonl", log[15:35])
    assert sizes(folder) == {FIRST: 20, SECOND: 20}
    assert targets(folder)[FIRST] == before[FIRST]


def test_equal_rows_within_a_file_all_count(folder):
    write(folder / "inbox/log.jsonl", rows(FIRST, 1) * 3)
    assert sizes(folder) == {FIRST: 6}
    write(folder / "inbox/log.jsonl", rows(FIRST, 1) * 5)
    assert sizes(folder) == {FIRST: 10}


def test_a_rotated_or_deleted_log_loses_nothing(folder):
    write(folder / "inbox/log.jsonl", rows(FIRST, 10))
    stored(folder)
    write(folder / "inbox/log.jsonl", rows(FIRST, 5, seed=1))
    assert sizes(folder) == {FIRST: 30}
    (folder / "inbox/log.jsonl").unlink()
    assert sizes(folder) == {FIRST: 30}


@pytest.mark.parametrize("name", ["log.jsonl", "finished.jsonl"])
def test_a_cut_off_line_is_replaced_once_it_is_whole(folder, name):
    path = write(folder / "inbox/log.jsonl", rows(FIRST, 10))
    whole = path.read_bytes()
    path.write_bytes(whole[:-30])
    assert stored(folder)[FIRST]["status"].to_list() == [None] * 19 + ["malformed"]
    (folder / "inbox" / name).write_bytes(whole)
    assert stored(folder)[FIRST]["status"].to_list() == [None] * 20


def test_a_corrected_label_replaces_the_row_with_that_id(tmp_path):
    folder = new_project(tmp_path, "--id", "id")
    log = [row | {"id": index} for index, row in enumerate(rows(FIRST, 5))]
    write(folder / "inbox/log.jsonl", log)
    stored(folder)
    write(folder / "inbox/fix.jsonl", [log[0] | {"gender": "Male"}])
    genders = stored(folder)[FIRST]["labels"].struct.field("gender")
    assert dict(genders.value_counts().rows()) == {"Female": 4, "Male": 6}


def test_a_later_side_table_labels_rows_that_came_first(tmp_path):
    users = tmp_path / "users.csv"
    users.write_text("user,gender\n0,Female\n1,Male\n")
    folder = new_project(tmp_path / "project", "--side-table", users, "--side-key", "user")
    log = [{"time": row["time"], "text": row["text"], "user": n % 3} for n, row in enumerate(rows(FIRST, 6))]
    write(folder / "inbox/log.jsonl", log)
    assert stored(folder)[FIRST]["status"].to_list().count("unlabelled") == 4
    users.write_text("user,gender\n0,Female\n1,Male\n2,Male\n")
    assert stored(folder)[FIRST]["status"].to_list() == [None] * 12


def test_an_unreadable_file_is_named_and_stops_no_other(folder):
    write(folder / "inbox/bad.jsonl", [{"time": FIRST, "sex": "Male", "text": "Hello there."}])
    write(folder / "inbox/good.jsonl", rows(FIRST, 3))
    assert sizes(folder) == {FIRST: 6}
    (error,) = Ledger.of(open_project(folder)).errors
    assert "bad.jsonl" in error and "sex" in error
    (folder / "inbox/bad.jsonl").unlink()
    stored(folder)
    assert Ledger.of(open_project(folder)).errors == []


def test_a_day_is_frozen_while_its_file_cannot_be_read_with_new_columns(folder):
    gone = write(folder / "inbox/gone.jsonl", [row | {"plan": "a"} for row in rows(FIRST, 3)])
    write(folder / "inbox/here.jsonl", [row | {"plan": "a"} for row in rows(SECOND, 3)])
    stored(folder)
    away = gone.rename(folder / "away.jsonl")
    add_config(folder, "match: [plan]")
    stored(folder)
    assert [day.state for day in all_days(open_project(folder))] == ["frozen", "new"]
    away.rename(gone)
    os.utime(gone)
    assert stored(folder)[FIRST]["labels"].struct.field("plan").to_list() == ["a"] * 6
    assert [day.state for day in all_days(open_project(folder))] == ["new", "new"]


def test_a_label_keeps_its_first_spelling_on_later_nights(folder):
    write(folder / "inbox/a.jsonl", rows(FIRST, 3))
    stored(folder)
    write(folder / "inbox/b.jsonl", [row | {"gender": row["gender"].upper()} for row in rows(SECOND, 3)])
    assert set(stored(folder)[SECOND]["labels"].struct.field("gender")) == {"Female", "Male"}
