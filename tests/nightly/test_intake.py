import gzip
import shutil
from datetime import date

import polars as pl
import pytest
from support import released
from support.logs import new_project, rows, whogets, write

from whogets.engine.store.record import Record
from whogets.formats.rows import read_rows
from whogets.monitor.days import all_days, delivered, held_back, why_changed
from whogets.monitor.erasure import Erasure
from whogets.sources.intake import take_in
from whogets.sources.ledger import Ledger, waiting
from whogets.sources.stored_rows import flat, nested, read_part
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
        day: nested(pl.concat([flat(read_part(ledger, part)) for part in parts], how="diagonal"))
        for day, parts in ledger.by_day().items()
    }


def sizes(folder):
    return {day: len(frame) for day, frame in stored(folder).items()}


def targets(folder):
    return {day.name: day.target for day in all_days(open_project(folder))}


def labels(folder, day, column="gender"):
    return dict(stored(folder)[day]["labels"].struct.field(column).value_counts().rows())


def states(folder):
    return {day.name: day.state for day in all_days(open_project(folder))}


def numbered(log, start=0):
    return [row | {"id": index} for index, row in enumerate(log, start)]


def as_audited(folder, *days, expired=False):
    """Publishes no more than the intake looks at."""
    project = open_project(folder)
    for day in days:
        records = {"deliveries": delivered(project, day), "report": Record("")}
        project.store.partition(day).replace_all(records | ({"expired": Record("")} if expired else {}))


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
    assert Ledger.of(open_project(folder)).cut_off == ["inbox/log.jsonl"]
    (folder / "inbox" / name).write_bytes(whole)
    assert stored(folder)[FIRST]["status"].to_list() == [None] * 20


def test_a_corrected_label_replaces_the_row_with_that_id(tmp_path):
    folder = new_project(tmp_path, "--id", "id")
    log = numbered(rows(FIRST, 5))
    write(folder / "inbox/log.jsonl", log)
    stored(folder)
    write(folder / "inbox/fix.jsonl", [log[0] | {"gender": "Male"}])
    genders = stored(folder)[FIRST]["labels"].struct.field("gender")
    assert dict(genders.value_counts().rows()) == {"Female": 4, "Male": 6}
    # The first version does not come back with the log that grows, nor with a compressed copy of it.
    path = write(folder / "inbox/log.jsonl", log + numbered(rows(FIRST, 1, seed=1), 10))
    assert labels(folder, FIRST) == {"Female": 5, "Male": 7}
    path.with_suffix(".gz").write_bytes(gzip.compress(path.read_bytes()))
    add_config(folder, "keep: [time]")
    assert labels(folder, FIRST) == {"Female": 5, "Male": 7}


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


def test_a_day_is_frozen_while_its_file_cannot_be_read_with_other_aliases(folder):
    gone = write(folder / "inbox/gone.jsonl", rows(FIRST, 3))
    write(folder / "inbox/here.jsonl", rows(SECOND, 3))
    stored(folder)
    as_audited(folder, FIRST)
    away = gone.rename(folder / "away.jsonl")
    add_config(folder, "aliases: {gender: {Female: Woman}}")
    write(folder / "inbox/late.jsonl", rows(FIRST, 2, seed=1))
    stored(folder)
    assert states(folder) == {FIRST: "frozen", SECOND: "new"}
    (held,) = held_back(open_project(folder))
    assert held[:3] == (FIRST, 4, "frozen") and "gone.jsonl" in held.sentence
    away.rename(folder / "inbox/back.jsonl")
    assert labels(folder, FIRST) == {"Woman": 5, "Male": 5}
    assert states(folder) == {FIRST: "changed", SECOND: "new"}
    assert held_back(open_project(folder)) == []


@pytest.mark.parametrize("setting", ["match: [plan]", "by: [gender, plan]", "measures: [plan]"])
def test_a_new_column_is_null_where_the_file_is_gone_or_lacks_it(folder, setting):
    gone = write(folder / "inbox/gone.jsonl", [row | {"plan": "a"} for row in rows(FIRST, 3)])
    write(folder / "inbox/lacks.jsonl", rows(FIRST, 2, seed=1))
    write(folder / "inbox/has.jsonl", [row | {"plan": "b"} for row in rows(FIRST, 1, seed=2)])
    stored(folder)
    gone.unlink()
    add_config(folder, setting)
    assert labels(folder, FIRST, "plan") == {None: 10, "b": 2}
    assert labels(folder, FIRST) == {"Female": 6, "Male": 6}
    assert states(folder) == {FIRST: "new"}
    assert Ledger.of(open_project(folder)).errors == []


def test_a_column_that_no_file_has_is_an_error_that_loses_nothing(folder):
    write(folder / "inbox/log.jsonl", [row | {"quality": 1} for row in rows(FIRST, 3)])
    stored(folder)
    before = Ledger.of(open_project(folder)).parts
    add_config(folder, "measures: [qualty]")
    assert sizes(folder) == {FIRST: 6}
    ledger = Ledger.of(open_project(folder))
    assert ledger.parts == before and "'qualty'" in ledger.errors[0]
    add_config(folder, "measures: [quality]")
    assert labels(folder, FIRST, "quality") == {"1": 6}
    assert Ledger.of(open_project(folder)).errors == []


def test_a_new_version_of_the_readers_reads_the_inbox_again_and_counts_nothing_twice(folder, monkeypatch):
    log = rows(FIRST, 20)
    gone = write(folder / "inbox/gone.jsonl", log[:30])
    write(folder / "inbox/overlap.jsonl", log[20:])
    stored(folder)
    gone.unlink()
    before = targets(folder)
    monkeypatch.setattr("whogets.sources.ledger.READING_VERSION", 99)
    assert take_in(open_project(folder))["files read"] == 1
    write(folder / "inbox/again.jsonl", log[5:25])
    assert sizes(folder) == {FIRST: 40} and targets(folder) == before


def test_a_released_project_takes_a_new_column_and_freezes_nothing(tmp_path):
    folder = released.nightly_project(tmp_path)
    add_config(folder, "measures: [quality]")
    assert "frozen" not in states(folder).values()
    found = stored(folder)
    assert {day: "quality" in rows["labels"].struct.fields for day, rows in found.items()} == dict(
        zip(released.LIVE_DAYS, [False, True], strict=True)
    )
    assert list(states(folder).values()) == ["expired", "expired", "stale", "changed"]
    released.write_day(folder, released.LIVE_DAYS[0]).rename(folder / "inbox/found.jsonl")
    assert sizes(folder) == dict.fromkeys(released.LIVE_DAYS, 100)
    assert None not in labels(folder, released.LIVE_DAYS[0], "quality")
    assert held_back(open_project(folder)) == []


@pytest.mark.parametrize("with_ids", [False, True])
def test_equal_files_that_are_dated_by_their_names_are_two_days(tmp_path, with_ids):
    whogets("init", tmp_path, "--by", "gender")
    log = [{"gender": row["gender"], "text": row["text"]} for row in rows(FIRST, 5)]
    log = [row | {"id": f"msg_{n:024}"} for n, row in enumerate(log)] if with_ids else log
    for count, day in enumerate([FIRST, SECOND], 1):
        write(tmp_path / f"inbox/{day}.jsonl", log)
        assert list(sizes(tmp_path).values()) == [10] * count


def test_labels_stay_as_they_were_when_the_message_came_until_they_are_asked_for(tmp_path):
    users = tmp_path / "users.csv"
    users.write_text("user,gender\n0,Female\n1,Male\n2,Male\n")
    folder = new_project(tmp_path / "project", "--side-table", users, "--side-key", "user")
    log = [{"time": row["time"], "text": row["text"], "user": n % 3} for n, row in enumerate(rows(FIRST, 6))]
    write(folder / "inbox/log.jsonl", log[:9])
    stored(folder)
    before = targets(folder)
    users.write_text("user,gender\n1,Female\n2,Male\n")
    assert labels(folder, FIRST) == {"Female": 3, "Male": 6} and targets(folder) == before
    write(folder / "inbox/log.jsonl", log)
    add_config(folder, "cluster: user")
    assert labels(folder, FIRST) == {"Female": 4, "Male": 7, None: 1}
    assert stored(folder)[FIRST]["status"].to_list().count("unlabelled") == 1
    take_in(open_project(folder), relabel=lambda day: day == FIRST)
    assert labels(folder, FIRST) == {"Female": 4, "Male": 4, None: 4}


@pytest.mark.parametrize("time", ["2099-01-01T00:00:00Z", "1985-01-01T00:00:00Z"])
def test_an_impossible_time_is_set_aside_and_counted(folder, time):
    log = rows(FIRST, 3)
    write(folder / "inbox/log.jsonl", [log[0] | {"time": time}, *log[1:]])
    write(folder / "inbox/lone.jsonl", [rows(FIRST, 1, seed=1)[0] | {"time": time}])
    ((day, found),) = stored(folder).items()
    assert (day, found["status"].to_list()) == (FIRST, ["malformed"] + [None] * 5)
    assert [held[:3] for held in held_back(open_project(folder))] == [(None, 1, "undated")]


def test_canned_refusals_in_hourly_files_all_count(folder):
    refusal = {"time": FIRST, "gender": "Female", "text": "I can't help with that."}
    for hour in range(6):
        log = [refusal] * 6 + [row | {"time": FIRST} for row in rows(FIRST, 5, seed=hour)]
        write(folder / f"inbox/{hour}.jsonl", log[:: (-1) ** hour])
        stored(folder)
    write(folder / "inbox/again.jsonl", log)
    found = stored(folder)[FIRST]
    assert (len(found), found["raw_text"].to_list().count(refusal["text"])) == (96, 36)
    assert found["message_id"].is_unique().all()


def test_with_ids_an_empty_row_gives_way_and_shards_that_number_from_0_lose_nothing(tmp_path):
    folder = new_project(tmp_path, "--id", "id")
    shards = [numbered(rows(FIRST, 5, seed=shard)) for shard in range(3)]
    write(folder / "inbox/0.jsonl", [shards[0][0] | {"text": ""}, *shards[0][1:]])
    stored(folder)
    for name, log in [("1", shards[1]), ("2", shards[2]), ("0-again", shards[0])]:
        write(folder / f"inbox/{name}.jsonl", log)
    found = stored(folder)[FIRST]
    assert sorted(found["raw_text"]) == sorted(row["text"] for shard in shards for row in shard)
    assert found["message_id"].is_unique().all()


def test_a_row_whose_time_is_corrected_moves_and_a_day_that_it_empties_goes(tmp_path):
    folder = new_project(tmp_path, "--id", "id")
    log = numbered(rows(FIRST, 5))
    write(folder / "inbox/log.jsonl", [log[0] | {"time": "2025-03-01T10:07:00Z"}, *log[1:]])
    stored(folder)
    as_audited(folder, "2025-03-01", FIRST)
    write(folder / "inbox/fix.jsonl", log[:1])
    assert sizes(folder) == {FIRST: 10}
    (day,) = all_days(open_project(folder))
    assert why_changed(open_project(folder), day) == "1 row new"


def test_overlapping_exports_with_a_column_called_id_count_once(folder):
    log = numbered(rows(FIRST, 15))
    for export in range(3):
        write(
            folder / f"inbox/{export}.jsonl", [row | {"exported": export} for row in log[export * 5 :][:20]]
        )
    assert sizes(folder) == {FIRST: 30}


def test_new_rows_for_an_expired_day_are_held_back_and_counted_once(folder):
    log = rows(FIRST, 5)
    write(folder / "inbox/log.jsonl", log[:6])
    stored(folder)
    as_audited(folder, FIRST, expired=True)
    write(folder / "inbox/log.jsonl", log + rows(SECOND, 1))
    write(folder / "inbox/again.jsonl", log)
    assert sizes(folder) == {FIRST: 6, SECOND: 2}
    assert [held[:3] for held in held_back(open_project(folder))] == [(FIRST, 4, "expired")]


def test_a_linked_folder_is_read_once_and_a_broken_link_is_named(folder, tmp_path):
    write(tmp_path / "logs/log.jsonl", rows(FIRST, 3))
    (folder / "inbox/logs").symlink_to(tmp_path / "logs")
    (tmp_path / "logs/loop").symlink_to(folder / "inbox")
    (folder / "inbox/unmounted").symlink_to(tmp_path / "nothing")
    assert sizes(folder) == {FIRST: 6}
    assert [file for file, _ in Ledger.of(open_project(folder)).unreadable] == ["inbox/unmounted"]


def test_a_quiet_days_export_is_no_error(folder):
    for name, content in {
        "a.csv": b"time,gender,text\n",
        "b.json": b"[]",
        "c.gz": gzip.compress(b""),
        "d": b"",
    }.items():
        (folder / "inbox" / name).write_bytes(content)
    assert sizes(folder) == {}
    project = open_project(folder)
    assert Ledger.of(project).errors == [] and waiting(project, Ledger.of(project)) == {}


@pytest.mark.parametrize("renewed", [False, True])
def test_a_log_that_is_rotated_while_it_is_read_loses_nothing(folder, monkeypatch, renewed):
    log = write(folder / "inbox/log.jsonl", rows(FIRST, 5))

    def rotate_first(*arguments, **options):
        if not (folder / "inbox/log.1").exists():
            log.rename(folder / "inbox/log.1")
            if renewed:
                write(log, rows(SECOND, 1))
        return read_rows(*arguments, **options)

    monkeypatch.setattr("whogets.sources.intake.read_rows", rotate_first)
    assert sizes(folder) == {FIRST: 10} | ({SECOND: 2} if renewed else {})
    assert Ledger.of(open_project(folder)).errors == []


@pytest.mark.parametrize("zone", ["Z", ""])
def test_another_time_zone_leaves_audited_days_whole(folder, zone):
    log = [row | {"time": f"{FIRST}T20:{n:02}:01{zone}"} for n, row in enumerate(rows(FIRST, 5))]
    write(folder / "inbox/log.jsonl", log)
    stored(folder)
    as_audited(folder, FIRST)
    add_config(folder, "timezone: Asia/Tokyo")
    write(folder / "inbox/again.jsonl", log[3:])
    assert sizes(folder) == {FIRST: 10}
    take_in(open_project(folder), relabel=lambda day: True)
    assert sizes(folder) == {SECOND if zone else FIRST: 10}


def test_a_label_keeps_its_first_spelling_on_later_nights(folder):
    write(folder / "inbox/a.jsonl", rows(FIRST, 3))
    stored(folder)
    write(folder / "inbox/b.jsonl", [row | {"gender": row["gender"].upper()} for row in rows(SECOND, 3)])
    assert set(stored(folder)[SECOND]["labels"].struct.field("gender")) == {"Female", "Male"}


def test_rows_erased_by_a_label_of_the_side_table_stay_out_once_it_has_dropped_them(tmp_path):
    users = tmp_path / "users.csv"
    users.write_text("user,gender,email\n0,Female,a@example.org\n1,Male,b@example.org\n")
    folder = new_project(
        tmp_path / "project", "--side-table", users, "--side-key", "user", "--cluster", "email"
    )
    log = [{"time": row["time"], "text": row["text"], "user": n % 2} for n, row in enumerate(rows(FIRST, 3))]
    write(folder / "inbox/log.jsonl", log)
    stored(folder)
    Erasure(open_project(folder), "email", ["a@example.org"]).carry_out()
    users.write_text("user,gender,email\n1,Male,b@example.org\n")
    write(folder / "inbox/again.jsonl", log[:5])
    add_config(folder, "keep: [time]")
    assert labels(folder, FIRST) == {"Male": 3}


def test_rows_that_wait_on_disk_in_small_pieces_are_stored_as_those_in_memory(tmp_path, monkeypatch):
    mixed = numbered([row for pair in zip(rows(FIRST, 8), rows(SECOND, 8), strict=True) for row in pair])
    year = date.today().year + 2
    for place, time in ((3, f"{year}-06-15T10:00:00Z"), (20, f"{year + 1}-06-15T10:00:00Z"), (25, "")):
        mixed[place]["time"] = time
    corrections = [row | {"gender": "Male"} for row in mixed[::-8]]

    def taken_in(name):
        folder = new_project(tmp_path / name)
        write(folder / "inbox" / "a.jsonl", [*mixed, mixed[1]])
        write(
            folder / "inbox" / "b.jsonl",
            [row | {"user_id": "u"} for row in numbered(rows(FIRST, 2, seed=1), 50)],
        )
        stored(folder)
        write(folder / "inbox" / "c.jsonl", corrections)
        days = {day: flat(frame).to_dicts() for day, frame in stored(folder).items()}
        return days, [delivery.again_on for delivery in Ledger.of(open_project(folder)).deliveries.values()]

    expected = taken_in("memory")
    monkeypatch.setattr("whogets.formats.spool._BYTES_IN_MEMORY", 3000)
    for name in ("formats.spool.BATCH_ROWS", "sources.merging.PART_ROWS"):
        monkeypatch.setattr(f"whogets.{name}", 7)
    assert taken_in("disk") == expected
    assert sum(map(len, expected[0].values())) == 37
    assert expected[1][0].startswith(f"{year}-")
