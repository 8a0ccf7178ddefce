"""Real Redis and PostgreSQL servers, and real workers. Run with `make test-celery`."""

import glob
import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.logs import day_name, new_project, outcome, results, rows, whogets, write
from support.processes import COMMAND, free_port, running, wait_until

pytestmark = pytest.mark.celery

DAYS = [day_name(3), day_name(2)]


@pytest.fixture
def servers(tmp_path):
    """The environment that names them, and a way to stop and start each."""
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
        commands = {
            "postgres": ([postgres, "-D", data, "-p", ports[0], *options], {"cwd": data, **as_user}),
            "redis": ([redis, "--bind", "127.0.0.1", "--port", ports[1], "--save", ""], {"cwd": tmp_path}),
        }
        processes = {}

        def start(name):
            def ready():
                return log.read_text().lower().count("ready to accept connections") if log.exists() else 0

            before, (command, place) = ready(), commands[name]
            processes[name] = stack.enter_context(running(command, log, **place))
            wait_until(lambda: ready() > before, log)

        def stop(name):
            processes[name].send_signal(signal.SIGINT)
            processes[name].wait()

        start("postgres")
        start("redis")
        environment = os.environ | {
            "WHOGETS_POSTGRES_URL": f"postgresql://whogets:hunter2@127.0.0.1:{ports[0]}/postgres",
            "WHOGETS_BROKER_URL": f"redis://127.0.0.1:{ports[1]}/0",
        }
        yield SimpleNamespace(environment=environment, start=start, stop=stop)


def deliver(folder):
    write(folder / "inbox/log.jsonl", [row for day in DAYS for row in rows(day, 400, (0.4, 0.3))])


def shard_in_progress(environment, worker):
    """Whether Dagster's log has a shard that this worker took and has not finished."""
    import psycopg2

    with psycopg2.connect(environment["WHOGETS_POSTGRES_URL"]) as database, database.cursor() as cursor:
        cursor.execute("SELECT to_regclass('event_logs')")
        if cursor.fetchone()[0] is None:
            return False
        cursor.execute(
            """SELECT count(*) FROM (
                 SELECT FROM event_logs WHERE step_key LIKE 'parse\\_%%' GROUP BY run_id, step_key
                 HAVING bool_or(event LIKE %s) AND bool_or(dagster_event_type = 'STEP_START')
                    AND NOT bool_or(coalesce(dagster_event_type, '') IN ('STEP_OUTPUT', 'STEP_SUCCESS'))
                ) AS open""",
            [f"%whogets-{worker.pid}@%"],
        )
        return cursor.fetchone()[0] > 0


def statuses(environment):
    import psycopg2

    with psycopg2.connect(environment["WHOGETS_POSTGRES_URL"]) as database, database.cursor() as cursor:
        cursor.execute("SELECT status FROM runs WHERE pipeline_name = 'audit_days' ORDER BY id")
        return [status for (status,) in cursor.fetchall()]


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    folder = new_project(tmp_path_factory.mktemp("local"))
    deliver(folder)
    whogets("run", "--project", folder)
    return folder


@pytest.fixture
def cluster(tmp_path, servers, local):
    """Whatever befalls it, the project must end with the results of one in process."""
    folder = new_project(tmp_path / "shared", config="celery: {shards: 2, wait_seconds: 20}")
    deliver(folder)
    logs = []
    with ExitStack() as stack:

        def start(*arguments):
            logs.append(log := tmp_path / f"{len(logs)}.log")
            command = [*COMMAND, *arguments, "--project", folder]
            process = stack.enter_context(running(command, log, env=servers.environment))
            process.log = log
            process.says = lambda words: wait_until(lambda: words in log.read_text(), log, 200, every=0.05)
            if arguments == ("worker",):
                process.says("The worker is ready")
            return process

        yield start
    for day in DAYS:
        assert outcome(folder, day) == outcome(local, day)
        assert results(folder, day)["counts"]["scored"] == 800
    assert not any("hunter2" in log.read_text() for log in logs)
    assert not any(b"hunter2" in path.read_bytes() for path in folder.rglob("*") if path.is_file())


def test_two_days_at_once_outlast_a_killed_worker_and_a_restart_of_redis(cluster, servers):
    doomed, survivor = cluster("worker"), cluster("worker")
    runs = [cluster("run", "--day", day) for day in DAYS]
    wait_until(lambda: shard_in_progress(servers.environment, doomed), doomed.log, every=0.1)
    doomed.kill()
    for run in runs:
        run.says("is done (parsed_messages_0)")
    servers.stop("redis")
    time.sleep(3)
    servers.start("redis")
    for run in runs:
        assert run.wait(200) == 0, run.log.read_text()
    assert "s for Redis" in "".join(run.log.read_text() for run in runs)
    assert "Taking report_0 of" in survivor.log.read_text()


def test_a_run_that_loses_every_worker_says_so_and_the_next_ones_finish(cluster, servers):
    worker, run = cluster("worker"), cluster("run")
    run.says("is done (messages_0)")
    worker.kill()
    assert run.wait(120) == 1
    assert "No worker is running" in run.log.read_text() and "Day:" not in run.log.read_text()
    assert statuses(servers.environment) == ["FAILURE"]

    worker, killed = cluster("worker"), cluster("run")
    worker.says("its run has ended")
    killed.says("Step 1 of")
    killed.kill()

    run = cluster("run")
    run.says("Step 2 of")
    servers.stop("postgres")
    run.says("s for PostgreSQL")
    servers.start("postgres")
    assert run.wait(200) == 0, run.log.read_text()
    assert statuses(servers.environment) == ["FAILURE"] * 3 + ["SUCCESS"]


def test_many_days_spread_over_the_workers_and_one_that_fails_stops_no_other(tmp_path, servers):
    days = [day_name(ago) for ago in range(5, 0, -1)]
    shared, local = (
        new_project(tmp_path / "shared", config="celery: {shards: 2}"),
        new_project(tmp_path / "local"),
    )
    for folder in (shared, local):
        write(folder / "inbox/log.jsonl", [row for day in days[:-1] for row in rows(day, 30)])
        write(folder / "inbox/last.jsonl", rows(days[-1], 60, (0.95, 0.05)))
        (folder / "reports" / days[1]).mkdir(parents=True)
        (folder / "reports" / days[1] / "report.md").write_text("Notes of our own.")
    whogets("run", "--project", local, code=2)
    logs = [tmp_path / f"{worker}.log" for worker in range(2)]
    with ExitStack() as stack:
        for log in logs:
            stack.enter_context(
                running([*COMMAND, "worker", "--project", shared], log, env=servers.environment)
            )
            wait_until(lambda log=log: "The worker is ready" in log.read_text(), log, 200)
        command = [*COMMAND, "run", "--project", shared]
        done = subprocess.run(command, env=servers.environment, capture_output=True, text=True, timeout=400)
    assert done.returncode == 2 and done.stdout.count(": failed\n") == 1, done.stdout + done.stderr
    assert all("Taking parsed_messages_" in log.read_text() for log in logs)
    assert results(shared, days[-1])["tables"]["alerts"]
    for day in {*days} - {days[1]}:
        assert outcome(shared, day) == outcome(local, day)
