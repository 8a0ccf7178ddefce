"""Who may read what whogets writes: nobody who could not read what it came from."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_OWNER, _OWNER_AND_GROUP, _EVERYONE = 0o700, 0o750, 0o777


@dataclass(frozen=True)
class Access:
    mode: int = _EVERYONE  # the most that a folder may allow
    group: int | None = None  # set where this group may read, and no other

    @classmethod
    def of(cls, sources: Iterable[Path], place: Path) -> "Access":
        """For what is made of these files or folders, and written to `place`."""
        shared = set(place.resolve().parents)  # these guard both alike
        real = {source.resolve() for source in sources}
        above = {folder for path in real for folder in path.parents} - shared
        groups: set[int] = set()
        for path in real | above:
            try:
                state = path.stat()
            except OSError:  # rotated away, or refused when it is read
                continue
            needed = stat.S_IXOTH if stat.S_ISDIR(state.st_mode) else stat.S_IROTH
            if not state.st_mode & needed << 3:
                return cls(_OWNER)
            if not state.st_mode & needed:
                groups.add(state.st_gid)
        if len(groups) > 1:
            return cls(_OWNER)
        return cls(_OWNER_AND_GROUP, *groups) if groups else cls()

    @classmethod
    def of_store(cls, folder: Path) -> "Access":
        """format.json counts too, since any member of a team can replace it, and only one owns the folder."""
        found = cls.of([folder, folder / "format.json"], folder)
        return found.shared() if found.group is not None and folder.stat().st_mode & stat.S_IWGRP else found

    def shared(self) -> "Access":
        """With a group that may write too."""
        return self if self.group is None else Access(self.mode | stat.S_IWGRP, self.group)

    @classmethod
    def inside_store(cls, path: Path) -> "Access":
        """No limit for a path that is in no store."""
        store = store_around(path)
        return cls.of_store(store) if store else cls()

    def apply(self, path: Path) -> None:
        """What belongs to another member of the team stays as it is, behind the store's own folder."""
        if self == Access():
            return
        with suppress(FileNotFoundError, PermissionError):
            state, allowed = path.stat(), self.mode
            if self.group not in (None, state.st_gid):
                try:
                    os.chown(path, -1, self.group or 0)
                except PermissionError:  # we are no member of it
                    allowed = _OWNER
            # A team's group may write what it may read, though SQLite, for one, lets no group write.
            mode = (state.st_mode | (state.st_mode & stat.S_IRGRP) >> 1) & allowed
            if mode != state.st_mode & _EVERYONE:
                path.chmod(state.st_mode & stat.S_ISGID | mode)

    def apply_to_all(self, folder: Path) -> None:
        for path in _within(folder) if self != Access() else ():
            self.apply(path)


def store_around(path: Path) -> Path | None:
    """The outermost, since a baseline's store lies within its project's."""
    stores = (folder for folder in reversed(path.parents) if folder.name == "store")
    return next((folder for folder in stores if is_store(folder)), None)


def is_store(folder: Path) -> bool:
    return any((folder / name).exists() for name in ("format.json", "key.json.copy")) or any(
        folder.glob("days/*/manifest.json")
    )


def _within(folder: Path) -> Iterator[Path]:
    yield folder
    for parent, folders, files in os.walk(folder):
        paths = (Path(parent, name) for name in (*folders, *files))
        yield from (path for path in paths if not path.is_symlink())
