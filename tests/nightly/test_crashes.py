"""Faults, then a rerun, must end as an undisturbed project does. benchmarks/crashes.py does more."""

import resource
import shutil
import subprocess

import pytest
from support.logs import day_name, new_project, outcome, rows, whogets, write
from support.processes import COMMAND, running, wait_until

DAYS = [day_name(3), day_name(2)]

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def projects(tmp_path_factory):
    folder = tmp_path_factory.mktemp("crashes")
    untouched = new_project(folder / "untouched")
    write(untouched / "inbox/log.jsonl", rows(DAYS[0], 40) + rows(DAYS[1], 40, (0.95, 0.05)))
    undisturbed = shutil.copytree(untouched, folder / "undisturbed")
    whogets("run", "--project", undisturbed)
    return untouched, undisturbed


@pytest.fixture
def folder(projects, tmp_path):
    folder = shutil.copytree(projects[0], tmp_path / "project")
    yield folder
    whogets("run", "--project", folder)
    for day in [*DAYS, "history"]:
        assert outcome(folder, day) == outcome(projects[1], day)
    query = "SELECT (SELECT count(*) FROM tokens), count(*), count(pbi) FROM scores"
    assert whogets("sql", "--project", folder, query) == whogets("sql", "--project", projects[1], query)


def test_killed_between_stages(folder, tmp_path):
    log = tmp_path / "log"
    for written in (f"store/days/{DAYS[0]}/tokens-*", f"reports/{DAYS[1]}/results.json"):
        with running([*COMMAND, "run", "--project", folder], log) as process:
            wait_until(lambda pattern=written: any(folder.glob(pattern)), log, every=0.005)
            assert process.poll() is None


def test_two_runs_at_once(folder, tmp_path):
    command, log = [*COMMAND, "run", "--project", folder], tmp_path / "log"
    with running(command, log) as first, running(command, log) as second:
        assert (first.wait(), second.wait()) == (0, 0), log.read_text()


def test_writes_that_fail_for_lack_of_room(folder):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    done = subprocess.run(
        [*COMMAND, "run", "--project", folder], preexec_fn=limit_files, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "disk space" in done.stderr and "Traceback" not in done.stderr
