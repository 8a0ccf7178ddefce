"""Never overwrite or delete what we did not make. Our files are known by their content, in any release."""

import re
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from whogets.core.errors import InputError
from whogets.files.access import is_store
from whogets.files.reports import REPORTS, forget_reports

_START = 8_000  # bytes
_MARKS = {
    ".html": r"· whogets</title>",
    ".md": r"\A# .*(\n\n(.* · )?whogets\n|: summary\n\n\*\*Scope:)",
    ".json": r'^\{\s*"format_version":\s*\d+,\s*"kind":',
    ".xml": r'<testsuites name="whogets"',
    ".yaml": r"^# Written by whogets",
}


def is_ours(path: Path, suffix: str | None = None) -> bool:
    """For a report, results.json, JUnit XML or a generated YAML file."""
    suffix = suffix or path.suffix.lower()
    return path.is_file() and suffix in _MARKS and bool(re.search(_MARKS[suffix], _start(path)))


def refuse_foreign(*paths: Path, suffix: str | None = None) -> None:
    """Call it before the work, with the files that the work will replace. `suffix` is their real type."""
    for path in paths:
        if _holds_something(path) and not is_ours(path, suffix):
            raise _foreign(path)


def refuse_foreign_table(path: Path, first_columns: Sequence[str]) -> None:
    """For a CSV, Parquet or JSON Lines file. Ours begin with these columns."""
    if not _holds_something(path):
        return
    start = _start(path) if path.is_file() else ""
    if start.startswith("PAR1"):
        try:
            names = list(pl.read_parquet_schema(path))
        except pl.exceptions.PolarsError:
            names = []
    elif start.startswith("{"):
        names = re.findall(r'"([^"]+)":', start)
    else:
        names = start.partition("\n")[0].rstrip().split(",")
    if names[: len(first_columns)] != list(first_columns):
        raise _foreign(path)


def refuse_foreign_folder(root: Path) -> None:
    """Before a folder becomes a project, whose store, reports and log of runs are ours to replace."""
    ours = is_store(root / "store")
    for name in () if ours else ("store", "warehouse.duckdb"):
        if _holds_something(root / name):
            raise _foreign(root / name)
    if ours and (root / ".dagster" / "created").exists():  # then a strange dagster.yaml is a damaged one
        return
    refuse_foreign(root / ".dagster" / "dagster.yaml")
    if _holds_something(root / ".dagster") and not (root / ".dagster" / "dagster.yaml").exists():
        raise _foreign(root / ".dagster")


def discard_reports(folder: Path) -> None:
    forget_reports(folder)
    for name in REPORTS:
        if is_ours(folder / name):
            (folder / name).unlink()
    if folder.is_dir() and not any(folder.iterdir()):
        folder.rmdir()


def _holds_something(path: Path) -> bool:
    """Our own locks and half-written files do not count, nor do answers brought from another folder."""
    if path.is_dir():
        return any(
            not re.fullmatch(r"\..*\.(tmp|lock)|\.?answers\.sqlite.*", inside.name)
            for inside in path.iterdir()
        )
    return path.is_file() and path.stat().st_size > 0


def _start(path: Path) -> str:
    with path.open("rb") as file:
        return file.read(_START).decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


def _foreign(path: Path) -> InputError:
    return InputError(f"{path} was not made by whogets, and would be lost. Move it, or choose another place.")
