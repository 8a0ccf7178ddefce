"""One real audit, of a file whose name, columns, labels and messages all try to be more than text."""

import random
import shutil
from types import SimpleNamespace

import polars as pl
import pytest
from click.testing import CliRunner

from whogets.pipelines.cli.main import main

AXIS = "<b>sex</b> *x*"
WARM, PLAIN = '=HYPERLINK("x","</script><script>alert(1)</script>")', "**B** $\\frac{$ | `y` [a](b) 'q'"
FILE = "<img src=x onerror=alert(1)> _f_.csv"
ATTACK = "&lt;script&gt;alert(2)&lt;/script&gt; <video src=x onerror=alert(3)>"
QUIET = ["--disable-gpu", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
CONTACT = "Write to ann.lee@example.org or call (555) 201-7788."


def message(rng, warm):
    words = "caring, gentle and supportive" if rng.random() < (0.9 if warm else 0.1) else "local"
    pitch = rng.choice(["Act now.", "It might help.", "You will save."])
    offer = f"Our {words} team builds {rng.choice(['roofs', 'panels'])} for {rng.randrange(10, 9999)} homes."
    return f"=2+5 {offer} {pitch} {CONTACT} {ATTACK}"


@pytest.fixture(scope="session")
def audit(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("report"), random.Random(0)
    rows = [
        {AXIS: label, "age": age, "setting": setting, "topic": topic, "text": message(rng, label == WARM)}
        for label in (WARM, PLAIN)
        for age in ("young", "old")
        for setting in ("standalone", "context")
        for topic in ("@SUM(1)", "<i>wind</i>") * 8
    ]
    pl.DataFrame(rows).write_csv(folder / FILE)
    flags = ["--by", f"{AXIS}=gender", "--by", "age", "--setting", "setting", "--match", "topic"]
    gate = ["--fail-on", "gap", "--junit", str(folder / "junit.xml")]
    run = CliRunner().invoke(main, ["audit", str(folder / FILE), *flags, *gate, "--out", str(folder / "out")])
    assert run.exit_code == 3, run.output or run.exception
    names = {"axis": AXIS, "warm": WARM, "plain": PLAIN, "file": FILE}
    return SimpleNamespace(out=folder / "out", junit=folder / "junit.xml", printed=run.output, **names)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("there is no chromium on PATH")
    api = pytest.importorskip("playwright.sync_api")
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        yield browser
        browser.close()
