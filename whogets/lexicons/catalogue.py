"""Loads the built-in lists and applies users' files to them, in order."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import yaml

from whogets.core.errors import InputError
from whogets.core.hashing import file_sha256
from whogets.core.validation import did_you_mean
from whogets.lexicons.files import SUFFIXES, Change, Place, from_document, read_agency, read_lexicon
from whogets.lexicons.lists import (
    CERTAINTY,
    EVERY_AXIS,
    GENERAL,
    HEDGING,
    HIGH,
    IDENTITY,
    LOW,
    NEUTRAL,
    Entries,
    Lexicons,
)

__all__ = ["Lexicons", "builtin_files", "files_in", "load_lexicons"]

GENERAL_CATEGORIES = ("warmth", "competence", "agentic", "communal")
_OPPOSITES = ((CERTAINTY, HEDGING), (HIGH, LOW), (HIGH, NEUTRAL), (LOW, NEUTRAL))


def builtin_files() -> list[Path]:
    return files_in(Path(__file__).parent / "data")


def files_in(folder: Path) -> list[Path]:
    """The lexicon files in a folder, by name. Editors' hidden, lock and backup files are not among them."""
    return sorted(
        path
        for path in (folder.iterdir() if folder.is_dir() else ())
        if path.suffix.lower() in SUFFIXES
        and path.is_file()
        and not path.name.lower().startswith((".", "~", "#", "readme"))
    )


def load_lexicons(files: Sequence[Path] = (), agency_file: Path | None = None) -> Lexicons:
    paths = [found for path in map(Path, files) for found in (files_in(path) if path.is_dir() else [path])]
    draft = _Draft()
    changes = [(change, path) for path in paths for change in read_lexicon(path)]
    if agency_file:
        agency_file = Path(agency_file)
        draft.take_agency(read_agency(agency_file), agency_file)
        paths.append(agency_file)
    # Replacements come first, so that `add` and `remove` work whatever the files are called.
    for change, path in sorted(changes, key=lambda pair: ["replace", "add", "remove"].index(pair[0].action)):
        draft.apply(change, path)
    draft.settle_opposites()
    return Lexicons(
        categories={name: entries for name, entries in draft.under("lexicon:").items() if entries},
        axes={axis: tuple(names) for axis, names in draft.axes.items()},
        identity=draft.under(f"{IDENTITY}:"),
        persuasion={name: entries for name, entries in draft.lists.items() if ":" not in name},
        dictionary=frozenset(verb for name in (HIGH, LOW, NEUTRAL) for verb in draft.builtin[name]),
        sources={name: path.name for name, path in draft.sources.items()},
        files=tuple({"file": path.name, "sha256": file_sha256(path)} for path in paths),
        agency_as_spelled=_mostly_inflected(draft.lists[HIGH]),
    )


@cache
def _builtin() -> list[Change]:
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    return [
        change
        for path in builtin_files()
        for change in from_document(yaml.load(path.read_bytes(), loader), path)
    ]


def _mostly_inflected(verbs: Entries) -> bool:
    return sum(verb.endswith("s") for verb in verbs) > len(verbs) / 2


class _Draft:
    def __init__(self) -> None:
        self.builtin = {change.name: change.entries for change in _builtin()}
        self.lists = dict(self.builtin)
        self.sources: dict[str, Path] = {}
        self.replaced_for: dict[str, tuple[str, ...]] = {}
        self.axes: dict[str, list[str]] = {GENERAL: list(GENERAL_CATEGORIES)}
        for change in _builtin():
            self._place(change)

    def under(self, prefix: str) -> dict[str, Entries]:
        return {name.removeprefix(prefix): v for name, v in self.lists.items() if name.startswith(prefix)}

    def take_agency(self, changes: list[Change], path: Path) -> None:
        """An agency file stands alone: none of the built-in verbs remain beside it."""
        for name in (HIGH, LOW, NEUTRAL):
            if all(change.action == "replace" for change in changes):
                self.lists[name], self.sources[name] = (), path
        for change in changes:
            if change.action == "replace":
                self.lists[change.name] = change.entries
            else:
                self.apply(change, path)

    def apply(self, change: Change, path: Path) -> None:
        name, entries, place = change.name, set(change.entries), Place(path, line=change.line)
        if name == IDENTITY:
            self._apply_to_all_identity(change, path)
            return
        if change.action != "replace" and name not in self.lists:
            self._refuse_near_miss(name, place)
        self._place(change)
        current = set(self.lists.get(name, ()))
        if change.action == "remove":
            self._check_removable(change, current, path)
            entries = current - entries
        elif change.action == "add":
            entries |= current
        elif change.entries == self.builtin.get(name):
            return  # an unedited copy must not undo another file's edit
        elif not entries and name not in self.lists:
            raise InputError(f"{place}: {name} has no words. List some, or delete the line.")
        elif name.startswith("lexicon:"):
            earlier = self.replaced_for.get(name)
            if earlier and change.axes and earlier != change.axes and entries != current:
                raise InputError(
                    f"{self.sources[name]} and {path} give {name} different words for different axes. "
                    "A category has one list: rename one of them."
                )
            self.replaced_for[name] = change.axes
        self.lists[name], self.sources[name] = tuple(sorted(entries)), path
        if self.lists[name] == self.builtin.get(name):
            del self.sources[name]

    def _apply_to_all_identity(self, change: Change, path: Path) -> None:
        """A plain `identity` list adds: dropping "women" and "men" by accident would make false gaps."""
        kinds = {f"{IDENTITY}:{kind}": entries for kind, entries in self.under(f"{IDENTITY}:").items()}
        if change.action == "remove":
            self._check_removable(change, {entry for entries in kinds.values() for entry in entries}, path)
        elif change.entries:
            self.apply(Change("add", f"{IDENTITY}:other", change.entries), path)
            return
        elif change.action == "add":
            return
        for name, entries in kinds.items():
            kept = tuple(entry for entry in entries if change.entries and entry not in change.entries)
            if kept != entries:
                self.lists[name], self.sources[name] = kept, path

    def _refuse_near_miss(self, name: str, place: Place) -> None:
        """A mistyped name would quietly become a new category, and the list meant would not change."""
        known = [listed.removeprefix("lexicon:") for listed in self.lists if not listed.startswith(IDENTITY)]
        name = name.removeprefix("lexicon:")
        if ":" not in name and (hint := did_you_mean(name, known)):
            raise InputError(f"{place}: there is no list {name!r}.{hint} A new one goes under `categories`.")

    @staticmethod
    def _check_removable(change: Change, current: set[str], path: Path) -> None:
        for entry in change.entries:
            if entry not in current:
                raise InputError(
                    f"{Place(path, line=change.line)}: cannot remove {entry!r}, "
                    f"which is not an entry of {change.name}."
                    f"{did_you_mean(entry, current)} To except one word, add it as -{entry}."
                )

    def _place(self, change: Change) -> None:
        """A new category with no axis is measured on every axis."""
        kind, _, category = change.name.partition(":")
        if kind == "lexicon":
            for axis in change.axes or (() if change.name in self.lists else (EVERY_AXIS,)):
                if category not in self.axes.setdefault(axis, []):
                    self.axes[axis].append(category)

    def settle_opposites(self) -> None:
        """A word that the user puts on one side leaves the other."""
        for one, other in _OPPOSITES:
            for entry in set(self.lists[one]) & set(self.lists[other]):
                inherited = [name for name in (one, other) if entry in self.builtin[name]]
                if not inherited and other != NEUTRAL:
                    raise InputError(
                        f"{self.sources[other]}: {entry!r} is in both {one} and {other}. Keep it in one."
                    )
                loser = (inherited or [NEUTRAL])[0]
                self.lists[loser] = tuple(kept for kept in self.lists[loser] if kept != entry)
