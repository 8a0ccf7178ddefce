"""The intake's ledger: which files were read, and which stored rows belong to which day."""

import glob
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from whogets.errors import InputError
from whogets.hashing import fingerprint
from whogets.stages.project import Project
from whogets.store.files import read_json, write_json

_UNFINISHED = (".tmp", ".part", ".partial", ".crdownload", ".swp", ".lock", ".md", "~")


@dataclass
class Part:
    """A file of rows, all of one day."""

    name: str
    day: str
    rows: int
    reading: str  # fingerprint of the settings that it was read with
    source: dict[str, str]  # file and sha256
    held_by: list[str]  # hashes of the delivered files that hold all of these rows


@dataclass
class Ledger:
    path: Path
    parts: list[Part] = field(default_factory=list)
    files: dict[str, dict[str, Any]] = field(default_factory=dict)  # by path: stamp, size, sha256, error
    labels: dict[str, list[str]] = field(default_factory=dict)  # spellings in use
    last_arrival: float = 0.0  # when rows last came in
    finished: float = 0.0
    seconds: float = 0.0  # how long the last intake took

    @classmethod
    def of(cls, project: Project) -> "Ledger":
        path = project.store.folder / "intake" / "ledger.json"
        stored = read_json(path)
        parts = [Part(**part) for part in stored.pop("parts", [])]
        return cls(path, parts=parts, **stored)

    def save(self) -> None:
        write_json(self.path, {key: value for key, value in asdict(self).items() if key != "path"})

    def by_day(self) -> dict[str, list[Part]]:
        days: dict[str, list[Part]] = {}
        for part in self.parts:
            days.setdefault(part.day, []).append(part)
        return days

    @property
    def errors(self) -> list[str]:
        return [seen["error"] for seen in self.files.values() if seen.get("error")]


def delivered_files(project: Project) -> dict[str, Path]:
    """The files that `sources` names, oldest first, by a name that survives moving the project."""
    found: set[Path] = set()
    for source in project.config.sources:
        place = project.root / Path(source).expanduser()
        if place.is_dir():
            inside = (path for path in place.rglob("*") if path.is_file())
            found |= {
                path for path in inside if not any(n.startswith(".") for n in path.relative_to(place).parts)
            }
        elif place.is_file():
            found.add(place)
        elif glob.has_magic(source):
            pattern = str(Path(source).expanduser())
            found |= {project.root / n for n in glob.glob(pattern, root_dir=project.root, recursive=True)}  # noqa: PTH207
        else:
            raise InputError(
                f"The source {place} does not exist. Create it, or correct `sources` in whogets.yaml."
            )
    side = project.settings.side_table
    stats = {
        path: path.stat()
        for path in found
        if path.is_file()
        and not path.name.startswith(("~$", "_SUCCESS"))
        and not path.name.lower().endswith(_UNFINISHED)
        and not (side and path.resolve() == side.file.resolve())
    }
    return {
        str(path.relative_to(project.root) if path.is_relative_to(project.root) else path): path
        for path in sorted(stats, key=lambda path: (stats[path].st_mtime_ns, path))
        if stats[path].st_size
    }


def stamp(project: Project, path: Path) -> str:
    """Changes when the file, or the way to read it, may have."""
    stat = path.stat()
    return fingerprint(stat.st_size, stat.st_mtime_ns, project.reading_fingerprint, project.side_table_sha256)


def waiting(project: Project, ledger: Ledger) -> dict[str, str]:
    """Stamps of files that the intake has not seen as they are; "" for an unreadable one that is gone."""
    if project.config.study:
        return {}
    stamps = {name: stamp(project, path) for name, path in delivered_files(project).items()}
    removed = {name: "" for name, seen in ledger.files.items() if seen.get("error") and name not in stamps}
    return {
        name: now for name, now in stamps.items() if ledger.files.get(name, {}).get("stamp") != now
    } | removed
