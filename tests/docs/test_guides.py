"""Runs each page's `sh` blocks in order, in a folder that holds the demo. Run with `make test-guides`."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guides")
    subprocess.run(["whogets", "demo", "--out", "demo"], cwd=folder, check=True)
    return folder / "demo"


@pytest.mark.guides
@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```sh\n" in page.read_text()], ids=lambda page: page.name
)
def test_a_pages_commands_run(page, demo, tmp_path):
    shutil.copytree(demo, tmp_path / "demo")
    for language, body in BLOCK.findall(page.read_text()):
        if language == "yaml" and (name := re.match(r"# (\S+\.yaml)\n", body)):
            (tmp_path / name[1]).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name[1]).write_text(body)
        elif language == "sh":
            done = subprocess.run(["bash", "-euc", body], cwd=tmp_path, capture_output=True, text=True)
            assert done.returncode == 0, f"{body}\n{done.stdout}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", BLOCK.sub("", page.read_text()))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_the_data_dictionary_is_what_the_declarations_give():
    from whogets.dictionary import data_dictionary

    stored = (ROOT / "docs/data-dictionary.md").read_text()
    assert stored == data_dictionary(), "run: python -m whogets.dictionary > docs/data-dictionary.md"


def test_the_architecture_page_shows_a_real_measure_whole():
    source = (ROOT / "whogets/measures/builtin/truncation_rate.py").read_text()
    assert f"```python\n{source}```" in (ROOT / "docs/architecture.md").read_text()
