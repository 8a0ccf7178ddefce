"""No command overwrites or deletes what whogets did not make."""

import shutil

import pytest
from support.logs import rows, whogets, write
from support.released import FIXTURES

from whogets.core.errors import InputError
from whogets.files.guard import refuse_foreign, refuse_foreign_table

AUDIT = ["audit", "log.jsonl", "--by", "gender", "--out", "out"]
HELD = FIXTURES / "nightly/reports"
OURS = ["report.md", "report.html", "results.json", "summary.md"]
PROJECT = [
    ".dagster/dagster.yaml",
    ".dagster/history/runs.db",
    "warehouse.duckdb",
    "store/days/notes.parquet",
]
CASES = [
    *((AUDIT, name) for name in [*OURS, *PROJECT]),
    *((["demo", "--out", "out"], name) for name in ("report.md", ".dagster/history/runs.db")),
    (["init", "out", "--by", "gender"], ".dagster/dagster.yaml"),
    (["score", "log.jsonl", "--out", "out/data.csv"], "data.csv"),
    (["compare", HELD / "2025-03-05", HELD / "2025-03-06", "--out", "out"], "report.md"),
    (["export", "findings", "--project", "nightly", "--out", "out"], "findings.csv"),
]


@pytest.mark.parametrize(("command", "name"), CASES)
def test_a_file_of_the_users_is_refused_and_kept(tmp_path, monkeypatch, command, name):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "log.jsonl", rows("2026-03-01", 3))
    if "nightly" in command:
        shutil.copytree(FIXTURES / "nightly", "nightly")
    theirs = write(tmp_path / "out" / name, ["My own notes"])
    assert "not made by whogets" in whogets(*command, code=2)
    assert [path for path in (tmp_path / "out").rglob("*") if path.is_file()] == [theirs]
    assert theirs.read_text() == '"My own notes"\n'


def test_our_own_files_may_be_replaced(tmp_path):
    for _ in range(2):
        whogets("compare", HELD / "2025-03-05", HELD / "2025-03-06", "--out", tmp_path)
    (tmp_path / "scores.csv").write_text("status,pbi\nok,1\n")
    refuse_foreign_table(tmp_path / "scores.csv", ["status"])
    (tmp_path / "junit.xml").write_text('<testsuites name="pytest"/>')
    with pytest.raises(InputError):
        refuse_foreign(tmp_path / "junit.xml")
