"""The checksums of a project's reports, which `compare` and other programs read."""

from pathlib import Path

from whogets.files.access import is_store
from whogets.files.checksums import checksum, damaged, is_whole
from whogets.files.writing import delete_json, read_json, write_json

REPORTS = ("results.json", "report.md", "report.html", "summary.md")


def note_reports(folder: Path) -> None:
    if record := _record(folder):
        paths = [folder / name for name in REPORTS if (folder / name).exists()]
        write_json(record, {path.name: [checksum(path), path.stat().st_size] for path in paths})


def forget_reports(folder: Path) -> None:
    if record := _record(folder):
        delete_json(record)


def noted(folder: Path) -> dict[str, tuple[str, int]]:
    """Each file's checksum and size."""
    record = _record(folder)
    return read_json(record) if record else {}


def check_results(place: Path) -> None:
    """For a results.json, or its folder. One that was taken out of its project cannot be checked."""
    path = (place / "results.json" if place.is_dir() else place).resolve()
    if (known := noted(path.parent).get(path.name)) and not is_whole(path, known[0]):
        raise damaged(path, _root(path.parent))


def _root(folder: Path) -> Path | None:
    roots = [folder, *([folder.parent.parent] if folder.parent.name == "reports" else [])]
    if folder.parts[-3:-1] == ("reports", "replay"):
        roots.append(folder.parents[2] / "store" / "replay")
    return next((root for root in roots if is_store(root / "store")), None)


def _record(folder: Path) -> Path | None:
    root = _root(folder)
    return root and root / "store" / "reports" / f"{'audit' if root == folder else folder.name}.json"
