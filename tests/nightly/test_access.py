"""Nobody can read in a project what they could not read in its logs."""

import os
import stat

import polars as pl
import pytest
from support import released
from support.logs import rows, whogets, write

import whogets as api
from whogets.files.access import Access
from whogets.monitor.mending import mend
from whogets.sources.intake import take_in
from whogets.studies.projects import open_project

TEAM, OTHERS = 4242, 4343
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root may give a file any group")


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode) & 0o777


def stored(root):
    folders = [root / "store", root / ".dagster"]
    paths = [*folders, *(path for folder in folders for path in folder.rglob("*")), root / "warehouse.duckdb"]
    return [path for path in paths if path.exists() and not path.name.endswith(".lock")]


def modes(root):
    return {(path.is_dir(), mode(path)) for path in stored(root)}


def only(files):
    return {(False, files), (True, files | (files & 0o444) >> 2)}


def give(path, bits, group=-1):
    os.chown(path, -1, group)
    path.chmod(bits)
    return path


@pytest.fixture
def project(tmp_path):
    return released.nightly_project(tmp_path)


@pytest.mark.parametrize(
    ("closed", "bits", "expected"),
    [
        *(("inbox/*", bits, bits) for bits in (0o644, 0o640, 0o600)),
        ("inbox/*", 0o604, 0o600),
        ("inbox", 0o700, 0o600),
        ("inbox", 0o750, 0o640),
        ("users.csv", 0o600, 0o600),
    ],
)
def test_an_old_store_takes_the_mode_of_its_most_closed_source(project, closed, bits, expected):
    give(min(project.glob(closed)), bits)
    mend(open_project(project))
    assert modes(project) == only(expected)


def test_it_stays_closed_when_the_closed_log_is_gone_and_new_files_follow(project):
    log = give(released.write_day(project, released.NEXT_DAY), 0o600)
    mend(open_project(project))
    take_in(open_project(project))
    log.unlink()
    mend(open_project(project))
    released.write_day(project, released.day(5))
    take_in(open_project(project))
    assert modes(project) == only(0o600)


@as_root
@pytest.mark.parametrize(("folder", "expected"), [(0o755, 0o640), (0o2775, 0o660)])
def test_it_takes_the_logs_group_which_may_write_where_it_shares_the_project(project, folder, expected):
    give(project, folder, TEAM)
    give(min(project.glob("inbox/*")), 0o640, TEAM)
    mend(open_project(project))
    released.write_day(project, released.NEXT_DAY)
    take_in(open_project(project))
    assert (modes(project), {path.stat().st_gid for path in stored(project)}) == (only(expected), {TEAM})


@as_root
def test_logs_of_two_groups_leave_it_to_its_owner(tmp_path):
    logs = [give(write(tmp_path / f"{group}.jsonl", []), 0o640, group) for group in (TEAM, OTHERS)]
    assert Access.of(logs[:1], tmp_path / "store") == Access(0o750, TEAM)
    assert Access.of(logs, tmp_path / "store") == Access(0o700)


@pytest.mark.long
def test_an_audit_and_all_that_holds_its_texts_is_as_closed_as_its_log(tmp_path):
    (tmp_path / "logs").mkdir(0o700)
    log, out = write(tmp_path / "logs/log.jsonl", rows("2026-03-02")), tmp_path / "out"
    whogets("audit", log, "--by", "gender", "--vectors", "none", "--out", out)
    assert (modes(out), mode(out / "report.html")) == (only(0o600), 0o644)
    for form in ("csv", "parquet"):
        whogets("export", "messages", "--project", out, "--format", form, "--out", tmp_path / "export")
    whogets("score", log, "--out", tmp_path / "export/scores.csv")
    assert [mode(path) for path in (tmp_path / "export").iterdir()] == [0o600] * 3
    with (out / "whogets.yaml").open("a") as file:
        file.write("examples: whole\n")
    whogets("run", "--project", out)
    assert mode(out / "report.html") == 0o600
    audit = api.audit(pl.read_ndjson(log), by="gender", vectors="none", examples="whole")
    assert mode(audit.write_report(tmp_path / "frame.html")) == 0o600
