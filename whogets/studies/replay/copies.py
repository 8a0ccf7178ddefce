"""A project notes which replays have copied its requests, so that an erasure can follow them."""

import logging
import os
from collections.abc import Collection, Sequence
from pathlib import Path

from whogets.core.hashing import fingerprint
from whogets.engine.config import CONFIG_NAME
from whogets.engine.store.partition import Store
from whogets.files.writing import read_json, write_json
from whogets.studies.replay.requests import Request, logged_on, request_of, stored_messages, words_id

# By the replay's folder, then by request: marks of the messages that asked it. They outlast a day's text.
Copies = dict[str, dict[str, list[str]]]

log = logging.getLogger(__name__)


def noted_copies(store: Store) -> Copies:
    return read_json(store.folder / "replays.json")


def note_copies(replay: Path, sources: Sequence[Path], requests: Sequence[Request]) -> None:
    """In each source that is a project, or a file in one."""
    projects = (
        next((place for place in (source, *source.parents) if (place / CONFIG_NAME).is_file()), None)
        for source in map(Path.resolve, sources)
    )
    for root in dict.fromkeys(filter(None, projects)):
        if root == replay:
            continue
        store = Store(root)
        asked = _messages_of(root, {request.id for request in requests})
        try:
            store.create()
            with store.lock("replays"):
                noted = noted_copies(store)
                earlier = noted.get(place := os.path.relpath(replay, root), {})
                now = {own: sorted({*earlier.get(own, []), *marks}) for own, marks in asked.items()}
                if place not in noted or earlier | now != earlier:
                    write_json(store.folder / "replays.json", noted | {place: earlier | now})
        except OSError as error:
            log.warning(
                "Cannot note this replay in %s (%s). After an erasure there, erase in %s too.",
                *(root, error.strerror, replay),
            )


def _messages_of(root: Path, ids: Collection[str]) -> dict[str, list[str]]:
    """A message that was stored without its call may be behind any request that ends in its words."""
    found: dict[str, list[str]] = {}
    by_words: dict[str, list[str]] = {}
    for own in ids:
        by_words.setdefault(words_id(own), []).append(own)
    for day, messages in stored_messages(root).items():
        for rows in logged_on(messages):
            names = rows.column("message_id")
            assert names is not None
            for place, text in enumerate(rows.texts):
                for own in by_words.get(request_of(text or "").id, []):
                    if own in rows.readings(place) or not any(rows.calls(place)):
                        found.setdefault(own, []).append(mark(day, names[place]))
    return found


def mark(day: str, message_id: str) -> str:
    return fingerprint(day, message_id)


def forget_marks(store: Store, marks: Collection[str]) -> None:
    with store.lock("replays"):
        if noted := noted_copies(store):
            left = {
                place: {own: [one for one in asked if one not in marks] for own, asked in requests.items()}
                for place, requests in noted.items()
            }
            write_json(store.folder / "replays.json", left)
