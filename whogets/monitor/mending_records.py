"""Damage to the small records and the stored answers, which are mended from their twins."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from whogets.core.errors import DamagedError
from whogets.engine.project import Project
from whogets.engine.store.aside import set_aside
from whogets.engine.store.pseudonyms import Pseudonyms
from whogets.files import databases
from whogets.files.access import Access
from whogets.files.checksums import checksum_of
from whogets.files.writing import (
    TWIN,
    parse_json,
    read_twin,
    twin_of,
    write_bytes,
    write_json,
    write_record,
    write_twin,
)
from whogets.monitor.damage import NO_COST, Damage, Look
from whogets.sources.ledger import Ledger
from whogets.stages.labelling import is_kept_or_edited

FROM_TWIN = f"{NO_COST}: there is a second copy."
_WITHOUT = {
    "nights.json": "The outcomes of past nights are lost.",
    "incidents.json": "The incidents are lost, with the decisions on them and the notices that waited. "
    "The channel hears again of what is open.",
    "notices.json": "Notices that waited are lost, and the channel hears again of what is open.",
    "judges.json": "Judges start afresh from tonight; `whogets backfill --judge` covers earlier days.",
    "erasing.json": "An erasure was under way. Run that `whogets erase` again.",
    "replays.json": "An erasure no longer finds the replays made so far. Erase in each of them too.",
    "window_gaps.json": "Alerts on rare wording are dated afresh.",
    "losses.json": "The list of earlier losses is lost.",
}
_OWN_SEARCH = ("key.json", "erased.json", "ledger.json", "manifest.json")


def in_records(project: Project, look: Look) -> Iterator[Damage]:
    store = project.store
    if store.format is None:
        yield Damage(
            [store.folder / "format.json"], f"{NO_COST}.", partial(store.write_format, outdated=True)
        )
    patterns = ("*.json", "intake/ledger.json", "days/*/manifest.json", "reports/*.json", "lexicons/*/[!.]*")
    paths = {path for pattern in patterns for end in ("", TWIN) for path in store.folder.glob(pattern + end)}
    paths |= set(project.root.glob(f"labels/*.csv{TWIN}"))
    for path in sorted({path.with_suffix("") if path.suffix == TWIN else path for path in paths}):
        if path.name != "format.json" and (look.reads(path) or look.reads(twin_of(path))):
            yield from _in_record(project, path, look)


def _in_record(project: Project, path: Path, look: Look) -> Iterator[Damage]:
    twin, plain = read_twin(path), path.read_bytes() if path.exists() else None
    access = Access.of_store(project.store.folder)
    day = path.parent.name if path.name == "manifest.json" else None
    if twin and plain == twin.content:
        return

    def put_back(broken: Path, content: bytes) -> None:
        set_aside(project.store, broken, day)
        write_record(path, content, access)

    if twin and plain is not None and checksum_of(plain) == twin.previous:  # its writer was killed
        yield Damage([], "", partial(write_bytes, path, twin.content, access))
    elif twin and plain and path.suffix == ".csv" and is_kept_or_edited(path, twin.content):
        yield Damage([], "", partial(write_twin, path, plain, access=access))
    elif twin:
        yield Damage([path], FROM_TWIN, partial(put_back, path, twin.content))
    elif plain is not None and _can_be_read(project, path, plain):
        expected = twin_of(path).exists() or look.sealed
        yield Damage([twin_of(path)] * expected, FROM_TWIN, partial(put_back, twin_of(path), plain))
    elif path.name not in _OWN_SEARCH and (plain is not None or twin_of(path).exists()):
        cost = _WITHOUT.get(path.name, f"{NO_COST}: it is made again.")
        yield Damage([path], cost, partial(set_record_aside, project, path), lost=path.name in _WITHOUT)


def _can_be_read(project: Project, path: Path, content: bytes) -> bool:
    """Before it gets a twin, which would be believed over a file from a backup."""
    people = Pseudonyms(project.store)
    if path.name == "key.json":
        return people.has_key() and path.with_name("erased.json").exists()
    if path.name == "erased.json":
        return people.has_list()
    try:
        if path.name == "ledger.json":
            Ledger.of(project)
        elif path.name == "manifest.json":
            project.store.partition(path.parent.name).published()
        elif path.suffix == ".json" and path.parent.parent.name != "lexicons":
            parse_json(path, content)
    except DamagedError:
        return False
    return True


def set_record_aside(project: Project, path: Path, day: str | None = None) -> None:
    for one in (twin_of(path), path):
        set_aside(project.store, one, day)


def in_key(project: Project) -> Iterator[Damage]:
    """The key, and the list of the erased."""
    people, folder = Pseudonyms(project.store), project.store.folder
    way_on = (
        "Nothing is taken in until you put back that one file, from a backup{}. If there is none, run "
        "`whogets verify --mend --accept-loss`, and then at once `whogets erase` for everyone who was erased."
    )
    if not people.has_list():
        cost = "So is its copy, and erased people could come back. " + way_on.format(
            " since the last erasure"
        )
        yield Damage([folder / "erased.json"], cost, partial(_new_list, project), lost=True, stops=True)
    if not people.has_key():
        cost = (
            "So is its copy. Erased people could come back, and nobody can be found in expired days. "
            + way_on.format("")
        )
        yield Damage([folder / "key.json"], cost, partial(_new_key, project), lost=True, stops=True)


def _new_list(project: Project) -> None:
    set_record_aside(project, project.store.folder / "erased.json")
    write_json(project.store.folder / "erased.json", {})


def _new_key(project: Project) -> None:
    """The hashes of delivered rows go with the old one, and are made again."""
    folder = project.store.folder
    for path in [*folder.glob("intake/keys-*"), *folder.glob("key.json*"), *folder.glob("erased.json*")]:
        set_aside(project.store, path)
    Pseudonyms(project.store).start_afresh()


def in_answers(project: Project, look: Look) -> Iterator[Damage]:
    path = project.answers
    if not (path.exists() or twin_of(path).exists()) or not (look.reads(path) or look.reads(twin_of(path))):
        return
    try:
        with FileLock(f"{path}.lock", timeout=0):
            yield from _in_answers(project, path, look)
    except Timeout:  # its writer has just checked it
        return


def _in_answers(project: Project, path: Path, look: Look) -> Iterator[Damage]:
    twin = read_twin(path)

    def put_back() -> None:
        for end in ("", "-wal", "-shm"):
            set_aside(project.store, path.with_name(path.name + end))
        if twin:
            write_bytes(path, twin.content)
        else:
            set_aside(project.store, twin_of(path))

    if twin and databases.is_behind_twin(path):
        yield Damage([path], FROM_TWIN, put_back)
    elif not twin and path.exists() and databases.is_sound(path):
        broken = [twin_of(path)] * twin_of(path).exists()
        yield Damage(broken, FROM_TWIN, partial(databases.renew_twin, path))
    elif not twin:
        cost = "The stored answers are lost. Audited days keep theirs; other calls are paid for again."
        yield Damage([path], cost, put_back, lost=True)
