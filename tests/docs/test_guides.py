"""Runs each page's `sh` blocks in order, in a folder that holds the demo. Run with `make test-guides`."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import click
import pytest
from filelock import FileLock
from support.logs import day_name
from support.sources import calls, s3

from whogets.pipelines.cli.main import main

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
DEMO = "whogets demo --out demo\n"


def run(commands, folder):
    done = subprocess.run(["bash", "-euc", commands], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, f"{commands}\n{done.stdout}\n{done.stderr}"


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The README's demo command, run once for all pages and all of xdist's workers."""
    own = tmp_path_factory.getbasetemp()
    folder = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    with FileLock(folder / "demo.lock"):
        if not (folder / "demo.done").exists():
            run(DEMO, folder)
            (folder / "demo.done").touch()
    return folder / "demo"


@pytest.fixture
def bucket(monkeypatch):
    """s3://logs/bot/ on loopback, with two days of logs."""
    with s3() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        for day in map(day_name, (2, 1)):
            server.put(f"bot/{day}.jsonl", calls(day, 40))
        yield


@pytest.mark.guides
@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```sh\n" in page.read_text()], ids=lambda page: page.name
)
def test_a_pages_commands_run(page, demo, tmp_path, request):
    shutil.copytree(demo, tmp_path / "demo")
    if page.name == "sources.md":
        request.getfixturevalue("bucket")
    for language, body in BLOCK.findall(page.read_text()):
        if language == "yaml" and (name := re.match(r"# (\S+\.yaml)\n", body)):
            (tmp_path / name[1]).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name[1]).write_text(body)
        elif language == "sh":
            run(body.removeprefix(DEMO), tmp_path)


@pytest.mark.guides
def test_the_demo_writes_the_files_that_the_readme_names(demo):
    named = re.findall(r"`demo/(\S+)`", PAGES[0].read_text())
    assert named and [name for name in named if not (demo / name).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_and_flag_exists(page):
    """Also in prose, and in the `bash` blocks, which cannot run here."""
    text = page.read_text()
    blocks = "".join(body for language, body in BLOCK.findall(text) if language in ("sh", "bash"))
    lines = re.findall(r"^whogets ([^\n\"#|]+)", blocks.replace("\\\n", ""), re.MULTILINE)
    for line in lines + re.findall(r"`whogets ([^`]+)`", BLOCK.sub("", text)):
        command, words = main, shlex.split(line)
        while isinstance(command, click.Group) and words and not words[0].startswith("--"):
            command = command.get_command(click.Context(command), words.pop(0))
        assert command is not None, line
        flags = {flag for param in command.get_params(click.Context(command)) for flag in param.opts}
        assert {word for word in words if word.startswith("--")} <= flags, line


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text())):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}")
    assert broken == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_the_data_dictionary_is_what_the_declarations_give():
    from whogets.dictionary import data_dictionary

    stored = (ROOT / "docs/data-dictionary.md").read_text()
    assert stored == data_dictionary(), "run: python -m whogets.dictionary > docs/data-dictionary.md"


def test_the_architecture_page_shows_a_real_measure_whole():
    source = (ROOT / "whogets/measures/builtin/reading_grade.py").read_text()
    assert f"```python\n{source}```" in (ROOT / "docs/architecture.md").read_text()
