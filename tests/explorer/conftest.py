import shutil

import pytest
from report.conftest import browser  # noqa: F401
from support.explorer import conversations, served
from support.logs import whogets, write

MEASURES = """
- {name: warm, function: 'explorer_measures:warm', type: yes_no}
"""


@pytest.fixture(scope="session")
def audited(tmp_path_factory):
    """Nothing changes it. A test that does takes `audit`."""
    folder = tmp_path_factory.mktemp("explorer")
    (folder / "explorer_measures.py").write_text(
        "def warm(texts):\n    return ['caring' in one for one in texts]\n"
    )
    (folder / "measures.yaml").write_text(MEASURES)
    whogets(
        *("audit", write(folder / "log.jsonl", conversations()), "--by", "gender,age", "--id", "id"),
        *("--time", "time", "--reference", "gender=Male", "--match", "desk", "--control", "income"),
        *("--measures", folder / "measures.yaml", "--vectors", "none", "--out", folder / "out"),
    )
    return folder / "out"


@pytest.fixture
def audit(audited, tmp_path):
    return shutil.copytree(audited, tmp_path / "out")


@pytest.fixture(scope="module")
def explorer(audited):
    with served(audited) as running:
        yield running
