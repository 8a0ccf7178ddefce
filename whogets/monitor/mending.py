"""Finds damage in a project, and mends it. Days that must be computed again are left to the next audit."""

import math
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from functools import partial
from typing import Any

from whogets.core.errors import DamagedError
from whogets.engine.project import Project
from whogets.engine.store.aside import note_losses
from whogets.files.writing import records_lock, replacing
from whogets.migrations import migrate
from whogets.monitor import mending_days, mending_records, mending_rows
from whogets.monitor.damage import Damage, Look
from whogets.monitor.outcome import note_damage
from whogets.sources.protecting import protect

BYTES_A_DAY = 256 * 2**20  # of files that nothing has touched, which the nights read in turns
SENTENCES_TOLD = 5

Search = tuple[AbstractContextManager[Any], Callable[[], Iterator[Damage]]]  # with the lock for its repairs


def verify(project: Project) -> list[Damage]:
    """Reads every file, and changes nothing."""
    found: list[Damage] = []
    for _, search in _searches(project, Look(sealed=(project.store.folder / "checked").exists())):
        with suppress(DamagedError):  # it needs a record that is among those found
            found.extend(damage for damage in search() if damage.paths)
    return found


def mend(project: Project, thorough: bool = False, accept_loss: bool = False) -> list[Damage]:
    """Gives what it found, of which the channel will hear. Raises where it is not safe to go on."""
    protect(project)
    migrate(project)
    marker, today = project.store.folder / "checked", project.today()
    look = Look(sealed=marker.exists())
    if look.sealed and not thorough:
        first_today = marker.read_bytes() != str(today).encode()
        shares = math.ceil(_size(project) / BYTES_A_DAY) if first_today else 0
        look = Look(marker.stat().st_mtime_ns, shares, today.toordinal(), sealed=True)
    found: list[Damage] = []
    with replacing(marker) as scratch, ExitStack() as at_end:
        at_end.callback(_tell, project, found)
        scratch.write_text(str(today))  # now, so that its time is that of this look's start
        for lock, search in _searches(project, look):
            with suppress(DamagedError, FileNotFoundError):
                if next(search(), None) is None:
                    continue
            with lock:  # and again, since another run may have been in the middle of a change
                for damage in search():
                    _repair(project, damage, accept_loss)
                    found += [damage] if damage.paths else []
    migrate(project)  # what the damage held up
    return found


def _searches(project: Project, look: Look) -> Iterator[Search]:
    """Each relies on what those before it have mended."""
    store = project.store
    yield records_lock(store.folder / "format.json"), partial(mending_records.in_records, project, look)
    yield store.lock("key"), partial(mending_records.in_key, project)
    yield nullcontext(), partial(mending_records.in_answers, project, look)
    if project.nightly and not project.config.study:
        yield store.lock("intake"), partial(mending_rows.in_ledger, project)
        yield store.lock("intake"), partial(mending_rows.in_rows, project, look)
    yield store.lock("history"), partial(mending_days.in_calendar, project)
    for partition in store.partitions():
        yield partition.lock, partial(mending_days.in_day, project, partition, look)
        yield partition.lock, partial(mending_days.in_reports, project, partition, look)
    yield store.lock("history"), partial(mending_days.in_derived, project, look)


def _repair(project: Project, damage: Damage, accept_loss: bool) -> None:
    if damage.stops and not accept_loss:
        raise DamagedError(damage.sentence(project.root))
    damage.repair()
    if any(path.parent.name == "labels" for path in damage.paths):
        project.read_again()
    if damage.lost:
        told = "The loss was accepted." if damage.stops else damage.cost
        note_losses(project.store, [f"{project.today()}: {damage.paths[0].name}: {told}"])


def _size(project: Project) -> int:
    size = 0
    for parent, _, names in os.walk(project.store.folder):
        for name in names:
            with suppress(FileNotFoundError):
                size += os.lstat(f"{parent}/{name}").st_size
    return size


def _tell(project: Project, found: list[Damage]) -> None:
    if not found or not project.config.webhook:
        return
    sentences = [one.sentence(project.root) for one in sorted(found, key=lambda one: not one.lost)]
    more = [f"And {len(found) - SENTENCES_TOLD} more."] * (len(found) > SENTENCES_TOLD)
    note_damage(project, " ".join([*sentences[:SENTENCES_TOLD], *more, "Check the disk."]))
