"""Whole nights over real servers, against the same rows in an inbox."""

import json
import os
import signal
from datetime import UTC, datetime, timedelta
from threading import Event

import dagster as dg
import pytest
import time_machine
from support.logs import day_name, outcome, results, webhook, whogets, write
from support.processes import COMMAND, running
from support.sources import (
    DATABASE_PASSWORD,
    LANGFUSE_SECRET,
    S3_SECRET,
    calls,
    generation,
    holds,
    project_with,
)

from whogets.assets.names import INTAKE_JOB, PULL_TAG
from whogets.pipelines import build_defs
from whogets.pipelines.automation import RunRequests
from whogets.sources.intake import take_in
from whogets.sources.pulling import pull
from whogets.studies.projects import open_project

pytestmark = pytest.mark.long

DAYS = [day_name(ago) for ago in range(14, 0, -1)]
BUCKET, SQL = "s3://logs/bot/", "$WAREHOUSE_URL"
QUERY = """SELECT id, time, gender, "userId", text FROM calls
WHERE time >= :start AND time < :end::timestamptz"""
INSERT = """INSERT INTO calls VALUES (%(id)s, %(time)s, %(gender)s, %(userId)s, %(text)s)"""


def logged(day, seed, each=12):
    return [{k.replace("user", "userId"): v for k, v in row.items()} for row in calls(day, each, seed)]


def test_a_fortnight_of_faults_gives_the_results_of_an_inbox(s3, postgres, langfuse, tmp_path):
    postgres.execute('CREATE TABLE calls (id text, time timestamptz, gender text, "userId" text, text text)')
    langfuse.refuse = lambda path: 429 if len(langfuse.asked) % 5 == 0 else None
    inbox = project_with(tmp_path / "local", "inbox", cluster="userId")

    def insert(rows, name):
        """Gives the transaction, which is still open."""
        write(inbox / f"inbox/sql/{name}.jsonl", rows)
        connection = postgres.connect()
        connection.cursor().executemany(INSERT, rows)
        return connection

    def put(day, rows):
        s3.put(f"bot/{day}.jsonl", rows)
        write(inbox / f"inbox/s3/{day}.jsonl", rows)

    def run(code=0):
        return whogets("run", "--project", folder, code=code)

    def states():
        status = json.loads(whogets("status", "--project", folder, "--format", "json"))
        return {day["day"]: day["state"] for day in status["days"]}

    with webhook() as channel:
        sql, traces = {"sql": SQL, "query": QUERY}, {"langfuse": langfuse.url, "name": "traces"}
        sources = BUCKET, sql | {"since": DAYS[0]}, traces | {"since": DAYS[0]}
        folder = project_with(tmp_path / "pulled", *sources, cluster="userId", webhook=channel.url)
        for night, day in enumerate(DAYS):
            put(day, logged(day, 1))
            langfuse.rows += (generations := [*map(generation, calls(day, 12, seed=3))])
            write(inbox / f"inbox/langfuse/{day}.jsonl", generations)
            if night == 10:
                postgres.start()
            for written in {8: [], 9: [], 10: DAYS[8:11]}.get(night, [day]):
                insert(logged(written, 2), written).commit()
            if night == 2:
                late = insert(logged(day, 4, each=2), "late")
            elif night == 5:
                late.commit()
            elif night == 6:
                first, *rest = logged(DAYS[1], 1)
                put(
                    DAYS[1], [first | {"text": "Read the leaflet first."}, *rest, *logged(DAYS[1], 5, each=1)]
                )
            elif night == 8:
                postgres.stop()
            if night == 13:
                break
            with time_machine.travel(datetime.fromisoformat(day).replace(tzinfo=UTC) + timedelta(hours=26)):
                if night in (8, 9):
                    assert f"The source {SQL} cannot be pulled" in run(code=1)
                    assert states()[day] == "incomplete" and states()[DAYS[7]] == "current"
                    found = results(folder, day)
                    failed = [check["name"] for check in found["checks"] if not check["passed"]]
                    assert found["counts"]["read"] == 48 and "sources_pulled" in failed
                    assert found["verdict"]["state"] != "clear"
                    assert results(folder, "history")["provenance"]["window"]["last"] == DAYS[7]
                elif night in (7, 10):
                    run()
                else:
                    pull(open_project(folder))
                    take_in(open_project(folder))

        # The last night is killed between two pages.
        reached, killed = Event(), Event()

        def hold(path):
            if "cursor" in langfuse.asked[-1] and langfuse.asked[-1]["fromStartTime"].startswith(DAYS[13]):
                reached.set()
                killed.wait(60)

        langfuse.refuse = hold
        with running([*COMMAND, "run", "--project", folder], tmp_path / "log") as process:
            assert reached.wait(300), (tmp_path / "log").read_text()
            os.kill(process.pid, signal.SIGKILL)
        killed.set()
        assert (folder / "store/pulled").stat().st_mode & 0o077 == 0
        assert "traces: 24 new rows" in run()

    told = "\n".join(channel.texts)
    assert told.count(f"The source {SQL} cannot be pulled") == told.count(f"The source {SQL} is back") == 1
    assert "no messages arrived" not in told and "vanished" not in told
    whogets("run", "--project", inbox)
    # The inbox got the object's last version alone.
    assert [results(folder, day)["counts"]["read"] for day in DAYS] == [72, 74, 76] + [72] * 11
    for day in DAYS:
        assert outcome(folder, day) == outcome(inbox, day), day
    assert set(states().values()) == {"current"}
    for secret in (S3_SECRET, DATABASE_PASSWORD, LANGFUSE_SECRET):
        assert holds(folder, secret) == [] and secret not in told

    person = logged(DAYS[13], 2)[0]["userId"]
    assert "Erased 1 row" in whogets("erase", "--project", folder, "--where", f"userId={person}")
    postgres.execute("UPDATE calls SET text = text || ' Again.' WHERE \"userId\" = '" + person + "'")
    run()
    assert results(folder, DAYS[13])["counts"]["read"] == 71 and holds(folder, person) == []
    whogets("verify", "--project", folder)


def test_the_sensors_ask_no_source_and_audit_no_day_before_its_pull(s3, tmp_path):
    folder = project_with(tmp_path, "inbox", BUCKET, schedule="0 0 * * *")
    write(folder / "inbox/a.jsonl", calls(DAYS[-1]))
    s3.put("bot/a.jsonl", calls(DAYS[-1], seed=1))
    take_in(open_project(folder))
    defs = build_defs(folder)
    source = dg.AssetKey("source_s3_logs_bot")
    assert source in defs.resolve_asset_graph().get(dg.AssetKey("intake")).parent_keys
    with dg.DagsterInstance.ephemeral() as instance:

        def asked(sensor):
            return sensor(RunRequests(open_project(folder), instance))

        (request,) = asked(RunRequests.night)
        assert request.job_name == INTAKE_JOB and json.loads(request.tags[PULL_TAG]) == [BUCKET]
        assert asked(RunRequests.history) == [] and s3.asked == []
        defs.resolve_job_def(INTAKE_JOB).execute_in_process(instance=instance, tags=request.tags)
        logged = instance.get_latest_materialization_event(source).asset_materialization.metadata
        assert logged["dagster/row_count"].value == 20 and "last pull" in logged
        s3.asked.clear()
        assert [one.partition_key for one in asked(RunRequests.late_files)] == [DAYS[-1]] and s3.asked == []


def test_an_audit_of_a_bucket_is_that_of_its_files(s3, tmp_path):
    for day in DAYS[:2]:
        s3.put(f"bot/{day}.jsonl", calls(day, 20))
        write(tmp_path / f"logs/{day}.jsonl", calls(day, 20))
    s3.put("bot/chart.png", b"\x89PNG")
    flags = "--by", "gender", "--vectors", "none"
    whogets("audit", tmp_path / "logs", *flags, "--out", tmp_path / "local")
    whogets("audit", "s3://logs/bot/*.jsonl", *flags, "--out", out := tmp_path / "pulled")
    assert outcome(out) == outcome(tmp_path / "local") and not (out / "store/pulled").exists()
    whogets("erase", "--project", out, "--where", f"user={calls(DAYS[0])[0]['user']}")
    assert results(out)["counts"]["read"] == 79
    assert "holds no object" in whogets("audit", "s3://logs/bto/", *flags, "--out", out, code=2)
