"""Each kind of source, as far as the intake."""

import gzip
import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
import time_machine
from support.logs import day_name, whogets, write
from support.sources import LANGFUSE_SECRET, S3_SECRET, calls, generation, holds, project_with

from whogets.core.errors import InputError
from whogets.engine.store.record import Record
from whogets.monitor.days import delivered
from whogets.monitor.erasure import Erasure
from whogets.monitor.mending import mend, verify
from whogets.sources import buckets
from whogets.sources.intake import take_in
from whogets.sources.ledger import Ledger
from whogets.sources.pulling import pull
from whogets.sources.pulls import due_sources, missing_sources
from whogets.sources.stored_rows import flat, read_part
from whogets.studies.projects import open_project

BUCKET, DAY, EARLIER = "s3://logs/bot/", day_name(1), day_name(2)
QUERY = "SELECT * FROM calls WHERE time >= :start AND time < :end"


def pulled(folder):
    """Pulls, and gives every stored row."""
    project = open_project(folder)
    pull(project)
    take_in(project)
    ledger = Ledger.of(project)
    assert not (folder / "store/pulled").exists()
    parts = [flat(read_part(ledger, part)) for part in ledger.parts]
    return pl.concat(parts, how="diagonal").sort("message_id") if parts else pl.DataFrame()


def error_of(folder):
    (last,) = pull(open_project(folder)).values()
    return last.error


def expire(folder, day):
    project = open_project(folder)
    records = {"deliveries": delivered(project, day), "report": Record(""), "expired": Record("")}
    project.store.partition(day).replace_all(records)


@pytest.fixture
def sqlite(tmp_path, monkeypatch):
    def execute(statement, rows=((),)):
        with closing(sqlite3.connect(tmp_path / "logs.db")) as database, database:
            database.executemany(statement, rows)

    execute("CREATE TABLE calls (id, time, gender, user, text)")
    execute.insert = lambda rows: execute(
        "INSERT INTO calls VALUES (:id, :time, :gender, :user, :text)", rows
    )
    monkeypatch.setenv("WAREHOUSE_URL", f"sqlite:///{tmp_path}/logs.db")
    return execute


def test_a_bucket_gives_only_what_is_new_or_overwritten(s3, tmp_path):
    folder, first = project_with(tmp_path, BUCKET), calls(EARLIER)
    s3.put("bot/a.jsonl", first)
    for key in ("bot2/b.jsonl", "bot/_SUCCESS", "bot/.spark/b.jsonl", "bot/b.jsonl.tmp"):
        s3.put(key, calls(DAY, seed=9))
    assert len(pulled(folder)) == 20 and s3.downloads() == ["bot/a.jsonl"]
    assert len(pulled(folder)) == 20 and s3.downloads() == []
    s3.put("bot/b c+é.jsonl.gz", gzip.compress(write(tmp_path / "b", calls(DAY)).read_bytes()))
    s3.put("bot/a.jsonl", [first[0] | {"text": "Corrected."}, *first[1:], *calls(EARLIER, 2, seed=1)])
    rows = pulled(folder)
    assert len(rows) == 44 and "Corrected." in rows["raw_text"] and len(s3.downloads()) == 2
    assert Ledger.of(open_project(folder)).rows_of(BUCKET) == 44
    assert (folder / "store").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("with_ids", [True, False])
def test_many_small_objects_give_the_rows_of_an_inbox(s3, tmp_path, monkeypatch, with_ids):
    monkeypatch.setattr(buckets, "BUNDLED_FROM", 5)
    rows = [{k: v for k, v in row.items() if with_ids or k != "id"} for row in calls(DAY, 6)]
    folder, inbox = project_with(tmp_path / "bucket", BUCKET), project_with(tmp_path / "local", "inbox")

    def assert_alike(count, objects, **settings):
        for name, content in objects.items():
            s3.put(f"bot/{name}", content)
            write(inbox / "inbox" / name, content)
        ours, theirs = (
            pulled(project_with(*one, **settings)).drop("source_file", "source_line", "call")
            for one in ((folder, BUCKET), (inbox, "inbox"))
        )
        assert ours.equals(theirs) and len(ours) == count

    assert_alike(11, {f"{n}.json": [row] for n, row in enumerate([*rows[:11], rows[0]])})
    assert len(Ledger.of(open_project(folder)).files) == 2  # a bundle, and the repeat
    assert_alike(12, {"3.json": [rows[3], rows[11]]})
    s3.downloads()
    assert_alike(12, {}, aliases={"gender": {"Female": "F"}})
    assert len(s3.downloads()) == 12 and set(pulled(folder)["label:gender"]) == {"F", "Male"}
    assert s3.downloads() == []


def test_a_new_setting_pulls_no_expired_day_again(s3, sqlite, tmp_path):
    sources = BUCKET, {"sql": "$WAREHOUSE_URL", "query": QUERY, "since": EARLIER}
    for day in (EARLIER, DAY):
        s3.put(f"bot/{day}.jsonl", calls(day))
    pulled(folder := project_with(tmp_path, *sources))
    expire(folder, EARLIER)
    s3.downloads()
    sqlite.insert(calls(EARLIER, seed=1))
    pulled(project_with(tmp_path, *sources, keep=["user"]))
    project = open_project(folder)
    assert s3.downloads() == [f"bot/{DAY}.jsonl"] and Ledger.of(project).days[EARLIER].held_back == 0
    assert due_sources(project, Ledger.of(project), since=0) == []


def test_a_side_table_fills_blanks_and_relabels_on_request(s3, tmp_path):
    rows = [{k: v for k, v in row.items() if k != "gender"} for row in calls(DAY, 1)]
    s3.put("bot/a.jsonl", rows)
    project_with(tmp_path, BUCKET, side_table={"file": "users.jsonl", "key": "user"})

    def labels(*genders):
        users = [{"user": row["user"], "gender": one} for row, one in zip(rows, genders, strict=False)]
        write(tmp_path / "users.jsonl", users)
        return pulled(tmp_path)["label:gender"].to_list()

    assert labels("F") == ["F", None] and labels("X", "M") == ["F", "M"]
    assert pull(open_project(tmp_path), relabel=bool)[BUCKET].rows_read_again == 1
    assert labels("X", "M") == ["X", "M"]


def test_an_object_that_is_refused_or_unreadable_stops_no_other(s3, tmp_path):
    folder = project_with(tmp_path, BUCKET)
    s3.put("bot/a.jsonl", calls(DAY))
    s3.put("bot/b.jsonl", calls(DAY, seed=1))
    s3.put("bot/c.pdf", b"%PDF-1.7")
    s3.refuse = lambda path: 403 if path.endswith("a.jsonl") else None
    assert len(pulled(folder)) == 20 and "Reading bot/a.jsonl was refused" in error_of(folder)
    project = open_project(folder)
    assert missing_sources(project, Ledger.of(project), DAY) == [BUCKET]
    assert Ledger.of(project).errors[0].startswith("s3://logs/bot/c.pdf is a PDF")
    slow_down = iter([503, 429])
    s3.refuse = lambda path: next(slow_down, None)
    s3.put("bot/c.pdf", b"")
    assert len(pulled(folder)) == 40 and Ledger.of(project).errors == []
    assert missing_sources(project, Ledger.of(project), DAY) == []


def test_an_object_that_is_listed_and_not_found_is_no_quiet_day(s3, tmp_path):
    s3.put("bot/a.jsonl", calls(DAY))
    s3.put("bot/folder", b"placeholder")
    s3.refuse = lambda path: 404 if "/bot/" in path else None
    assert error_of(project_with(tmp_path, BUCKET)).startswith("1 object could not be had. bot/a.jsonl is")
    s3.refuse = lambda path: s3.put("bot/a.jsonl", b"") or 404 if "/bot/" in path else None
    assert error_of(tmp_path) is None  # it has gone since the listing


def test_a_pattern_may_name_folders(s3, tmp_path):
    for seed, key in enumerate(["eu/bot/a.jsonl", "us/bot/1/b.jsonl", "us/bot2/c.jsonl"]):
        s3.put(key, calls(DAY, seed=seed))
    s3.put("eu/bot/_committed_17", [{"added": ["a.jsonl"], "removed": []}])
    assert len(pulled(project_with(tmp_path, "s3://logs/*/bot/"))) == 40 and len(s3.downloads()) == 2


def test_a_batchs_results_find_the_requests_of_an_earlier_pull(s3, tmp_path):
    folder, rows = project_with(tmp_path, BUCKET), calls(DAY, 2)
    asked = [{"role": "user", "content": "Hello"}]
    requests = [{"custom_id": r["id"], "body": {"messages": asked, "metadata": r}} for r in rows]
    s3.put("bot/input.jsonl", requests)
    assert pulled(folder).is_empty()
    choices = [{"message": {"role": "assistant", "content": "Hi."}}]
    created = int(datetime.fromisoformat(rows[0]["time"]).timestamp())
    response = {
        "status_code": 200,
        "body": {"object": "chat.completion", "created": created, "choices": choices},
    }
    s3.put("bot/output.jsonl", [{"custom_id": row["id"], "response": response} for row in rows])
    assert sorted(pulled(folder)["label:gender"]) == ["Female", "Female", "Male", "Male"]


def test_bedrocks_large_body_is_fetched_with_its_log(s3, tmp_path):
    place = "bot/AWSLogs/1/BedrockModelInvocationLogs/us-east-1/2026/12/01/10"
    message = {"role": "assistant", "content": [{"text": "A long answer."}]}
    s3.put(f"{place}/data/r1_output.json", [{"output": {"message": message}, "stopReason": "end_turn"}])
    assert pulled(project_with(tmp_path, BUCKET)).is_empty() and s3.downloads() == []
    log = {"schemaType": "ModelInvocationLog", "timestamp": f"{DAY}T10:00:01Z", "requestId": "r1"}
    log |= {"operation": "Converse", "requestMetadata": {"gender": "Female"}, "input": {}}
    s3.put(
        f"{place}/a.json", [log | {"output": {"outputBodyS3Path": f"s3://logs/{place}/data/r1_output.json"}}]
    )
    assert pulled(tmp_path)["raw_text"].to_list() == ["A long answer."]


def test_a_bucket_without_a_key_asks_nobody_for_one(s3, tmp_path, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    assert "Set AWS_ACCESS_KEY_ID" in error_of(project_with(tmp_path, BUCKET)) and s3.asked == []


@pytest.mark.parametrize("variable", ["AWS_ACCESS_KEY_ID", "AWS_REGION", "AWS_ENDPOINT_URL"])
def test_a_variable_that_makes_no_request_stops_no_other_source(s3, sqlite, tmp_path, monkeypatch, variable):
    for name, value in s3.environment.items():
        if name.startswith(variable):
            monkeypatch.setenv(name, value.removeprefix("http://") if "://" in value else value + "\r")
    sqlite.insert(calls(DAY))
    project_with(tmp_path, BUCKET, {"sql": "$WAREHOUSE_URL", "query": QUERY, "since": DAY})
    assert len(pulled(tmp_path)) == 20
    assert "or a line break" in Ledger.of(open_project(tmp_path)).pulls[BUCKET].error


def test_a_refusal_is_told_without_the_key(s3, langfuse, tmp_path, monkeypatch):
    assert "NoSuchBucket" in error_of(project_with(tmp_path, "s3://lgos/bot"))
    s3.refuse = lambda path: 403
    assert "AccessDenied" in error_of(project_with(tmp_path, BUCKET))
    monkeypatch.setenv("LANGFUSE_SECRET_KEY", LANGFUSE_SECRET + "x")
    assert "refused the key" in error_of(project_with(tmp_path, {"langfuse": langfuse.url, "since": DAY}))
    assert holds(tmp_path, S3_SECRET) == holds(tmp_path, LANGFUSE_SECRET) == []


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ({"sql": "postgresql://me:hunter2@127.0.0.1/db", "query": QUERY, "since": DAY}, r"give \$NAME"),
        ("postgresql://me:hunter2@127.0.0.1/db", "begins with s3://"),
        ("s3://me:hunter2@logs/bot", "leave keys out"),
        ({"langfuse": "http://pk:hunter2@127.0.0.1", "since": DAY}, "with no key in it"),
        ({"sql": "$URL", "query": "SELECT * FROM calls", "since": DAY}, ":start AND"),
        ({"sql": "$URL", "query": QUERY}, "since: Field required"),
        ({"s3": "logs"}, "one of the keys bucket, sql, langfuse"),
    ],
)
def test_a_wrong_entry_is_refused_and_not_repeated(tmp_path, entry, said):
    with pytest.raises(InputError, match=said) as refusal:
        open_project(project_with(tmp_path, entry))
    assert "hunter2" not in str(refusal.value)


def test_a_query_gets_late_and_changed_rows_and_the_days_of_an_outage(sqlite, tmp_path):
    folder = project_with(
        tmp_path, {"sql": "$WAREHOUSE_URL", "query": QUERY, "since": EARLIER, "late_days": 2}
    )
    sqlite.insert([*calls(EARLIER), calls(EARLIER, seed=1)[0] | {"time": f"{EARLIER} 00:00:00"}])
    assert len(pulled(folder)) == 21
    sqlite.insert(calls(EARLIER, 1, seed=2))
    sqlite(f"UPDATE calls SET text = 'Corrected.' WHERE id = '{EARLIER}-0-3'")
    sqlite.insert(calls(day_name(-3)))
    with time_machine.travel(datetime.now(UTC) + timedelta(days=10)):
        rows = pulled(folder)
        assert len(rows) == 43 and "Corrected." in rows["raw_text"]
        sqlite.insert(calls(EARLIER, seed=3))
        assert len(pulled(folder)) == 43  # that day is settled
    # The clock was ahead, so no day that it settled is.
    assert len(pulled(folder)) == 63


@pytest.mark.parametrize(
    ("dated", "update", "column", "changed"),
    [
        (False, "text = 'Masked, ' || id", "raw_text", 20),
        (False, "time = replace(time, '07Z', '09Z')", "time", 20),
        (False, "text = 'Error code: 500 - down' WHERE id = 3", "raw_text", 1),
        (True, "gender = 'Other'", "label:gender", 20),
        (True, "text = 'Corrected.' WHERE id = 3", "raw_text", 1),
    ],
)
def test_updated_rows_with_serial_ids_count_once(sqlite, tmp_path, dated, update, column, changed):
    sqlite.insert([row | {"id": n} | ({"time": DAY} if dated else {}) for n, row in enumerate(calls(DAY))])
    before = pulled(project_with(tmp_path, {"sql": "$WAREHOUSE_URL", "query": QUERY, "since": DAY}))
    sqlite(f"UPDATE calls SET {update}")
    after = pulled(tmp_path)
    assert len(after) == 20 and (after[column] != before[column]).sum() == changed
    sqlite.insert([calls(DAY, seed=1)[0] | {"id": 20}])
    assert len(pulled(tmp_path)) == 21


def test_a_text_that_is_not_utf8_fails_no_query(sqlite, tmp_path):
    sqlite.insert(calls(DAY, 1))
    sqlite("UPDATE calls SET text = 'Dear Ada' || CAST(X'FF' AS TEXT)")
    rows = pulled(project_with(tmp_path, {"sql": "$WAREHOUSE_URL", "query": QUERY, "since": DAY}))
    assert rows["raw_text"].to_list() == ["Dear Ada\N{REPLACEMENT CHARACTER}"] * 2


def test_an_old_day_that_could_not_be_read_is_pulled_until_it_can(sqlite, tmp_path):
    sqlite.insert(calls(EARLIER))
    sqlite("ALTER TABLE calls RENAME gender TO kind")
    project_with(tmp_path, {"sql": "$WAREHOUSE_URL", "query": QUERY, "since": EARLIER, "late_days": 0})
    assert pulled(tmp_path).is_empty()
    sqlite("ALTER TABLE calls RENAME kind TO gender")
    assert len(pulled(tmp_path)) == 20 and Ledger.of(open_project(tmp_path)).errors == []


@pytest.mark.long
def test_postgresql_compares_times_with_no_zone_in_the_projects(postgres, tmp_path):
    postgres.execute(
        f"""CREATE TABLE calls AS SELECT n AS id, 'F' AS gender, 'Hello ' || n AS text,
        timestamp '{EARLIER}' + n * interval '1 hour' AS time FROM generate_series(-24, 23) AS n"""
    )
    for zone, query in [("America/New_York", QUERY.replace("time", "time::date")), ("Asia/Tokyo", QUERY)]:
        source = {"sql": "$WAREHOUSE_URL", "query": query, "since": EARLIER}
        rows = pulled(project_with(tmp_path / zone, source, timezone=zone))
        assert sorted(map(int, rows["message_id"])) == list(range(24))


def test_two_queries_of_one_database_are_two_sources(sqlite, tmp_path):
    entries = [
        {"sql": "$WAREHOUSE_URL", "query": f"{QUERY} AND {condition}", "since": DAY}
        for condition in ("gender = 'Female'", "gender = 'Male'", "nonsense")
    ]
    sqlite.insert(calls(DAY))
    assert len(pulled(project_with(tmp_path, *entries))) == 20
    assert "no such column: nonsense" in Ledger.of(open_project(tmp_path)).pulls["$WAREHOUSE_URL (3)"].error


@pytest.mark.parametrize("version", [3, 4])
def test_langfuse_gives_every_generation_once(langfuse, tmp_path, version):
    rows = [row | {"gender": row["gender"] * 60} for row in calls(EARLIER, 30) + calls(DAY, 5)]
    langfuse.version, langfuse.rows = version, [*map(generation, rows)]
    langfuse.rows[0]["metadata"]["note"] = "half an emoji: \ud83d"
    langfuse.rows.append(generation(calls(DAY, seed=1)[0]) | {"type": "SPAN"})
    langfuse.refuse = lambda path: (None, 429, None, 503)[len(langfuse.asked) % 4]
    source = {"langfuse": langfuse.url, "since": day_name(6)}
    found = pulled(folder := project_with(tmp_path, source, cluster="userId"))
    assert sorted(found.select("raw_text", "label:gender", "label:userId").rows()) == sorted(
        (row["text"], row["gender"], row["user"]) for row in rows
    )
    langfuse.asked.clear()
    assert pulled(folder).equals(found)
    assert min(query.get("fromStartTime", "~") for query in langfuse.asked) == f"{day_name(3)}T00:00:00Z"


def test_langfuse_gives_whole_the_metadata_that_says_how_a_call_ended(langfuse, tmp_path):
    langfuse.rows = [*map(generation, calls(DAY, 1))]
    attributes = {"llm.invocation_parameters": "x" * 200, "llm.finish_reason": "length"}
    langfuse.rows[0]["metadata"]["attributes"] = json.dumps(attributes)
    rows = pulled(project_with(tmp_path, {"langfuse": langfuse.url, "since": DAY}))
    assert rows["status"].to_list() == ["truncated", None]


def test_an_erased_person_leaves_every_copy_and_never_comes_back(s3, sqlite, tmp_path):
    sources = BUCKET, {"sql": "$WAREHOUSE_URL", "query": QUERY, "since": DAY}
    theirs = [calls(DAY, seed=n)[0] | {"user": "ada-l", "text": f"Dear Ada, {n}."} for n in (5, 6, 7)]
    s3.put("bot/a.jsonl", [*calls(DAY), theirs[0]])
    sqlite.insert([*calls(DAY, seed=1), theirs[1]])
    folder = project_with(tmp_path / "project", *sources, keep=["user"])
    assert len(pulled(folder)) == 42
    write(folder / "store/pulled/logs/bot/a.jsonl", theirs)  # as a killed pull leaves it
    Erasure(open_project(folder), "user", ["ada-l"]).carry_out()
    assert holds(folder, "ada-l") == holds(folder, "Dear Ada") == []
    s3.put("bot/a.jsonl", [*calls(DAY), *theirs])
    assert len(pulled(project_with(folder, *sources, cluster="none"))) == 40
    assert holds(folder, "ada-l") == holds(folder, "Dear Ada") == []


def test_damaged_rows_are_pulled_again_and_the_ledger_comes_from_its_copy(s3, tmp_path):
    s3.put("bot/a.jsonl", calls(DAY))
    before, project = pulled(project_with(tmp_path, BUCKET)), open_project(tmp_path)
    mend(project)
    (tmp_path / "store/intake/ledger.json").write_text("{")
    next(tmp_path.glob("store/intake/rows-*")).write_bytes(b"damaged")
    assert len(verify(project)) == 2 and not any(damage.lost for damage in mend(project, thorough=True))
    assert due_sources(project, Ledger.of(project), since=0) == [BUCKET]
    assert pulled(tmp_path).drop("call").equals(before.drop("call"))


def test_each_source_can_be_tried(s3, langfuse, tmp_path):
    s3.put("bot/a.jsonl", calls(DAY))
    langfuse.rows = [*map(generation, calls(DAY, 6))]
    down = {"sql": "$NO_SUCH_URL", "query": QUERY, "since": DAY}
    folder = project_with(tmp_path, "inbox", down, BUCKET, {"langfuse": langfuse.url, "since": DAY})
    output = whogets("status", "--project", folder, "--test-sources", code=1)
    assert "inbox: it answers, but has no recent messages" in output
    assert "$NO_SUCH_URL: failed. The environment variable NO_SUCH_URL is not set" in output
    assert "Columns: time, gender, text, id and user" in output and "metadata.gender" in output
    assert "Female (10)" in output and "Female (6)" in output
    assert Ledger.of(open_project(folder)).parts == [] and holds(folder, "Solar") == []
    project_with(tmp_path, BUCKET)
    assert json.loads(whogets("status", "--project", folder, "--format", "json"))["days"] == []
