"""Control characters in users' labels, texts and file names never reach a terminal raw."""

import io
import json
import os
import pty
import subprocess
import sys

import pytest
from support.logs import rows, whogets, write
from tqdm import tqdm

from whogets.core.errors import InputError
from whogets.core.terminal import CONTROL, guard_output

ACTIVE = "\x1b]0;title\x07\x1b[2J\x9b31m\r\u202e\u2066\x08"


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    folder = tmp_path_factory.mktemp("terminal")
    records = [
        row | {key: f"{row[key]}{ACTIVE}!" for key in ("gender", "text")} for row in rows("2026-01-01")
    ]
    log = write(folder / f"log{ACTIVE}.jsonl", records)
    out = folder / f"out{ACTIVE}"
    return log, out, whogets("audit", log, "--by", "gender", "--vectors", "none", "--out", out)


def test_no_command_or_error_prints_them(audited):
    log, out, printed = audited
    printed += whogets("audit", log, "--by", "absent", "--out", out.parent / "other", code=2)
    printed += whogets("audit", log, f"--{ACTIVE}", code=2)
    printed += whogets("sql", "SELECT raw_text, source_file FROM messages LIMIT 2", "--project", out)
    printed += whogets("sql", "SELECT CAST(raw_text AS INT) FROM messages", "--project", out, code=2)
    assert "\\u202e" in printed
    assert not CONTROL.search(printed + str(InputError(ACTIVE)))


def test_rows_that_go_to_a_pipe_are_whole(audited):
    asked = ["sql", "SELECT raw_text FROM messages LIMIT 1", "--project", audited[1], "--format"]
    printed = whogets(*asked, "json")
    assert ACTIVE in json.loads(printed)[0]["raw_text"]
    assert not CONTROL.search(printed)
    assert ACTIVE in whogets(*asked, "csv")


@pytest.mark.long
@pytest.mark.parametrize(("form", "encoding"), [("csv", "utf-8"), ("table", "ascii")])
def test_rows_on_a_real_terminal(audited, form, encoding):
    ours, theirs = pty.openpty()
    query = "SELECT right(raw_text, 25) FROM messages LIMIT 1"
    command = [sys.executable, "-m", "whogets", "sql", query, "--project", audited[1], "--format", form]
    subprocess.run(command, stdout=theirs, env=os.environ | {"PYTHONIOENCODING": encoding}, check=True)
    printed = os.read(ours, 10_000).decode().replace("\r\n", "\n")
    for end in (ours, theirs):
        os.close(end)
    assert "\\u202e" in printed
    assert not CONTROL.search(printed)


def test_a_progress_bar_is_still_redrawn(monkeypatch):
    for name in ("stdout", "stderr"):
        monkeypatch.setattr(sys, name, screen := io.StringIO())
    guard_output()
    with tqdm(desc=f"log{ACTIVE}", total=2) as bar:
        bar.update()
    before, *frames = screen.getvalue().split("\r")
    assert not before
    assert [frame.startswith("log\\u001b") and not CONTROL.search(frame) for frame in frames] == [True, True]
