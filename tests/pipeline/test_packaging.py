import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_every_package_is_listed_for_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    beside = [ROOT / name for name in ("assets", "expectations", "pipelines", "sql")]
    found = {
        ".".join(("whogets", *path.parent.relative_to(ROOT).parts)).replace("whogets.whogets", "whogets")
        for top in [ROOT / "whogets", *beside]
        for path in top.rglob("__init__.py")
    }
    assert found == set(listed)
