"""Damaged files that were set aside, and the account of what is gone for good."""

import shutil
import uuid
from collections.abc import Collection, Iterable
from pathlib import Path

from whogets.engine.store.partition import Store
from whogets.files.access import Access
from whogets.files.writing import read_json, write_json

_OF_NO_DAY = "other"


def set_aside(store: Store, path: Path, day: str | None = None) -> None:
    if path.exists():
        folder = store.folder / "damaged" / (day or _OF_NO_DAY)
        folder.mkdir(parents=True, exist_ok=True)
        shutil.move(path, folder / f"{path.name}.{uuid.uuid4().hex[:6]}")
        Access.of_store(store.folder).apply_to_all(folder.parent)


def delete_set_aside(store: Store, days: Collection[str] | None = None) -> None:
    """A damaged file cannot be searched, so all go at an erasure, and those of no one day at any expiry."""
    for folder in list((store.folder / "damaged").glob("*")):
        if days is None or folder.name in (*days, _OF_NO_DAY):
            shutil.rmtree(folder)


def losses(store: Store) -> list[str]:
    return read_json(store.folder / "losses.json").get("losses", [])


def note_losses(store: Store, sentences: Iterable[str]) -> None:
    earlier = losses(store)
    if (now := list(dict.fromkeys([*earlier, *sentences]))) != earlier:
        write_json(store.folder / "losses.json", {"losses": now})
