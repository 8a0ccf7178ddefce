"""Real Redis and PostgreSQL servers, and real workers. Run with `make test-celery`."""

import glob
import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path

import pytest
from support.logs import day_name, new_project, outcome, results, rows, whogets, write
from support.processes import COMMAND, free_port, running, wait_until

pytestmark = pytest.mark.celery

DAYS = [day_name(3), day_name(2)]


@pytest.fixture
def servers(tmp_path):
    programs = os.pathsep.join([os.environ["PATH"], *glob.glob("/usr/lib/postgresql/*/bin")])  # noqa: PTH207
    initdb, postgres, redis = (
        shutil.which(name, path=programs) for name in ("initdb", "postgres", "redis-server")
    )
    assert initdb and postgres and redis and find_spec("dagster_celery"), (
        "needs Redis, PostgreSQL and the celery extra"
    )
    as_user = {"user": "nobody"} if os.geteuid() == 0 else {}  # PostgreSQL refuses to run as root
    log, ports = tmp_path / "servers.log", (free_port(), free_port())
    with ExitStack() as stack:
        data = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if as_user:
            shutil.chown(data, "nobody")
        subprocess.run(
            [initdb, "-D", data, "-U", "whogets", "-A", "trust", "-E", "UTF8", "--no-sync"],
            check=True,
            cwd=data,
            **as_user,
        )
        options = ["-h", "127.0.0.1", "-k", data, "-c", "fsync=off"]
        stack.enter_context(
            running([postgres, "-D", data, "-p", ports[0], *options], log, cwd=data, **as_user)
        )
        stack.enter_context(
            running([redis, "--bind", "127.0.0.1", "--port", ports[1], "--save", ""], log, cwd=tmp_path)
        )
        wait_until(lambda: log.read_text().lower().count("ready to accept connections") == 2, log)
        yield os.environ | {
            "WHOGETS_POSTGRES_URL": f"postgresql://whogets:hunter2@127.0.0.1:{ports[0]}/postgres",
            "WHOGETS_BROKER_URL": f"redis://127.0.0.1:{ports[1]}/0",
        }


def deliver(folder):
    write(folder / "inbox/log.jsonl", [row for day in DAYS for row in rows(day, 1500, (0.4, 0.3))])


def shard_in_progress(environment, worker):
    """Whether Dagster's log has a shard that this worker took and has not finished."""
    import psycopg2

    with psycopg2.connect(environment["WHOGETS_POSTGRES_URL"]) as database, database.cursor() as cursor:
        cursor.execute("SELECT to_regclass('event_logs')")
        if cursor.fetchone()[0] is None:
            return False
        cursor.execute(
            """SELECT count(*) FROM (
                 SELECT FROM event_logs WHERE step_key LIKE '%%.shard_%%' GROUP BY run_id, step_key
                 HAVING bool_or(event LIKE %s) AND bool_or(dagster_event_type = 'STEP_START')
                    AND NOT bool_or(coalesce(dagster_event_type, '') IN ('STEP_OUTPUT', 'STEP_SUCCESS'))
                ) AS open""",
            [f"%whogets-{worker.pid}@%"],
        )
        return cursor.fetchone()[0] > 0


def test_two_days_at_once_on_two_workers_of_which_one_is_killed_equal_a_local_run(tmp_path, servers):
    log = tmp_path / "celery.log"
    folder = new_project(tmp_path / "shared", config="celery: {shards: 3}")
    deliver(folder)
    with ExitStack() as stack:

        def start(*arguments):
            return stack.enter_context(running([*COMMAND, *arguments, "--project", folder], log, env=servers))

        doomed, _ = start("worker"), start("worker")
        runs = [start("run", "--day", day) for day in DAYS]
        wait_until(lambda: shard_in_progress(servers, doomed), log, every=0.1)
        doomed.kill()
        wait_until(lambda: all(run.poll() is not None for run in runs), log)
        assert [run.returncode for run in runs] == [0, 0], log.read_text()

    local = new_project(tmp_path / "local")
    deliver(local)
    whogets("run", "--project", local)
    for day in DAYS:
        assert outcome(folder, day) == outcome(local, day)
        assert results(folder, day)["counts"]["scored"] == 3000
    assert "hunter2" not in log.read_text()
    assert not any(b"hunter2" in path.read_bytes() for path in folder.rglob("*") if path.is_file())
