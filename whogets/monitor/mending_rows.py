"""Damage to the intake's files. Rows come back from their day's messages, or else from the inbox."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import polars as pl

from whogets.core.errors import DamagedError
from whogets.core.tables import MESSAGES, ROWS
from whogets.engine.project import Project
from whogets.engine.store.aside import set_aside
from whogets.engine.store.partition import LOST
from whogets.engine.store.pseudonyms import Pseudonyms
from whogets.files.checksums import is_whole
from whogets.files.writing import scan, twin_of, write_bytes
from whogets.formats.lookups import side_columns
from whogets.monitor.damage import NO_COST, Damage, Look
from whogets.monitor.mending_records import FROM_TWIN, set_record_aside
from whogets.report.naming import counted
from whogets.sources.deliveries import UNKNOWN_VERSION, DayEntry, Delivery, Method, Part
from whogets.sources.inbox import delivered_files
from whogets.sources.ledger import Ledger
from whogets.sources.sameness import Key, Role, keys_of
from whogets.sources.stored_rows import read_keys, read_part, store_keys, write_file
from whogets.text.preparing import prepare


def in_ledger(project: Project) -> Iterator[Damage]:
    try:
        Ledger.of(project)
    except DamagedError:
        cost = (
            "So is its copy, so nothing is taken in. `whogets verify --mend --accept-loss` makes a new one "
            "from the audited days. Rows that were not audited yet then come back only from the inbox."
        )
        path = project.store.folder / "intake" / "ledger.json"
        yield Damage([path], cost, partial(_new_ledger, project, Ledger(path)), lost=True, stops=True)


def _new_ledger(project: Project, ledger: Ledger) -> None:
    """From the audited days. It cannot tell how their files were read, so all are read again."""
    set_record_aside(project, ledger.path)
    method, numbers = Method.of(project.settings, UNKNOWN_VERSION), dict[str, int]()
    ledger.methods[method.key] = method
    for partition in project.store.partitions():
        records, day = partition.published() or partition.latest(), partition.day
        entry = ledger.days[day] = DayEntry()
        for source in records["messages"].inputs if "messages" in records else ():
            number = numbers.setdefault(source["sha256"], len(numbers))
            new = Delivery(number, source["file"], source["sha256"], 0, method.key, columns=method.columns)
            ledger.deliveries.setdefault(number, new).days.append(day)
            entry.sources.append(number)
        for name in records["deliveries"].parts if "deliveries" in records else ():
            if is_whole(path := ledger.path.with_name(name), None):
                rows = scan([path]).select(pl.len()).collect().item()
                ledger.parts.append(Part(name, day, rows, ledger.next_call))
                ledger.next_call += rows
    for day in ledger.by_day():
        _keys_from_rows(project, ledger, day)
    ledger.save()


def in_rows(project: Project, look: Look) -> Iterator[Damage]:
    ledger = Ledger.of(project)

    def is_broken(name: str) -> bool:
        return look.is_broken(ledger.path.with_name(name), ledger.checksums.get(name))

    broken = [part for part in ledger.parts if is_broken(part.name)]
    for day, entry in list(ledger.days.items()):
        if not (name := entry.keys):
            continue
        path, known = ledger.path.with_name(name), ledger.checksums.get(name)
        if is_broken(name) and not is_whole(twin_of(path), known):
            cost = f"Older versions of the rows of {day} are no longer known, if they are delivered again."
            yield Damage([path], cost, partial(_without_keys, project, ledger, day, broken), lost=True)
        else:
            yield from with_twin(project, path, known, look, day)
    for day in sorted({part.day for part in broken}):
        yield _of_parts(project, ledger, day, [part for part in broken if part.day == day])
    for day in ledger.by_day():
        if ledger.days[day].keys is None:  # its rows were damaged when they should have been made
            yield Damage([], "", partial(_without_keys, project, ledger, day, []))


def with_twin(project: Project, path: Path, checksum: str | None, look: Look, day: str) -> Iterator[Damage]:
    """For a Parquet file and its twin, of which one at least is whole."""

    def put_back(broken: Path, whole: Path) -> None:
        set_aside(project.store, broken, day)
        write_bytes(broken, whole.read_bytes())

    for one, other in ((path, twin_of(path)), (twin_of(path), path)) if checksum else ():
        if look.is_broken(one, checksum):
            yield Damage([one], FROM_TWIN, partial(put_back, one, other))


def _without_keys(project: Project, ledger: Ledger, day: str, broken: list[Part]) -> None:
    if name := ledger.days[day].keys:
        set_record_aside(project, ledger.path.with_name(name), day)
    ledger.days[day].keys = None
    if day in ledger.by_day():
        _keys_from_rows(project, ledger, day, broken)
    ledger.save()


def _keys_from_rows(project: Project, ledger: Ledger, day: str, broken: Sequence[Part] = ()) -> None:
    sources, secret, found = ledger.sources(day), Pseudonyms(project.store).secret, []
    numbers = {source.file: source.number for source in sources}
    for part in (part for part in ledger.by_day()[day] if part not in broken):
        rows = read_part(ledger, part)
        keys = keys_of(rows, side_columns(project.settings), secret)
        for key, (call, file) in zip(keys, rows.select("call", "source_file").rows(), strict=True):
            key.call, key.place = call, key.line
            found.append((numbers.get(file, sources[0].number), key))
    store_keys(ledger, day, found)


def _of_parts(project: Project, ledger: Ledger, day: str, broken: list[Part]) -> Damage:
    paths = [ledger.path.with_name(part.name) for part in broken]
    others = [read_part(ledger, part) for part in ledger.by_day()[day] if part not in broken]
    held = {call for rows in others for call in rows["call"]}
    keys = read_keys(ledger, day)
    missing = [key for _, key in keys if key.role == Role.STANDS and key.call not in held]
    rows = None
    with suppress(DamagedError):
        rows = _from_messages(project, day, broken, others, missing)

    def write_again() -> None:
        start = 0
        for part, path in zip(broken, paths, strict=True):
            set_aside(project.store, path, day)
            write_file(ledger, part.name, pl.DataFrame(rows).slice(start, part.rows))
            start += part.rows
        ledger.save()

    if rows is not None:
        return Damage(paths, f"{NO_COST}: the messages of {day} hold the same rows.", write_again)
    in_inbox = delivered_files(project)
    present = {seen.delivery for name, seen in ledger.files.items() if name in in_inbox or seen.source}
    holders = {number for number, _ in keys} or set(ledger.days[day].sources)
    calls = {key.call for key in missing}
    again = {key.call for number, key in keys if number in present and key.role != Role.OUTDATED} & calls
    gone = sum(part.rows for part in broken) - len(again) if calls or holders - present else 0
    cost = f"{NO_COST}: the rows of {day} are read again from the inbox."
    if gone:
        cost = f"{day} lacks {counted(gone, 'row')}, until their file is delivered again."
    repair = partial(
        _read_again, project, ledger, day, broken, calls, holders | set(ledger.days[day].sources)
    )
    return Damage(paths, cost, repair, lost=bool(gone))


def _from_messages(
    project: Project, day: str, broken: list[Part], others: list[pl.DataFrame], missing: list[Key]
) -> pl.DataFrame | None:
    """Messages are a day's rows in order, with the labels that they had, and with a status."""
    partition = project.store.partition(day)
    records = partition.published()
    audited = records["deliveries"].parts if "deliveries" in records else []
    if LOST in records or any(part.name not in audited for part in broken):
        return None
    rows = (
        MESSAGES.filled(partition.scan(records["messages"], "messages")).select(list(ROWS.schema)).collect()
    )
    place = ["message_id", "source_file", "source_line"]
    for other in others:
        rows = rows.join(other.select(place), on=place, how="anti", nulls_equal=True, maintain_order="left")
    blank = rows.with_columns(pl.lit(None, pl.String).alias(name) for name in ("status", "status_detail"))
    judged = prepare(blank, project.settings.method, project.settings.refusals)
    ours = (judged["status"] == rows["status"]) & judged["status_detail"].eq_missing(rows["status_detail"])
    ours |= rows["status"].is_in(["ok", "non_english"])
    # What the cleaning found is found afresh. What the log itself reported stays.
    rows = rows.with_columns(pl.when(~ours).then(pl.col("status", "status_detail")))
    if any(part.first_call is None for part in broken):
        rows = _with_calls(rows, missing)
    return rows if len(rows) == sum(part.rows for part in broken) else None


def _with_calls(rows: pl.DataFrame, missing: list[Key]) -> pl.DataFrame:
    """Less the rows that have been corrected or erased since."""
    calls: dict[tuple[int, int | None], deque[int]] = defaultdict(deque)
    for key in sorted(missing, key=lambda key: key.call):
        calls[key.line, key.time].append(key.call)
    places = rows.select(pl.col("source_line").fill_null(0), pl.col("time").dt.epoch()).rows()
    found = [calls[place].popleft() if calls[place] else None for place in places]
    return rows.with_columns(call=pl.Series(found, dtype=pl.Int64)).drop_nulls("call")


def _read_again(
    project: Project, ledger: Ledger, day: str, broken: list[Part], calls: set[int], holders: set[int]
) -> None:
    """The intake forgets these calls, so that they are new when their files are next read."""
    for own in [own for own, entry in ledger.days.items() if entry.keys and calls]:
        keys = read_keys(ledger, own)
        if len(kept := [(number, key) for number, key in keys if key.call not in calls]) < len(keys):
            store_keys(ledger, own, kept)
    ledger.parts = [part for part in ledger.parts if part not in broken]
    for number in holders & ledger.deliveries.keys():
        # As for a file whose blank labels a new side table may fill: it is read again, and keeps its labels.
        ledger.deliveries[number].unlabelled, ledger.deliveries[number].side_table = True, ""
    for seen in ledger.files.values():
        seen.stamp = "" if seen.delivery in holders else seen.stamp
    ledger.save()
    for part in broken:
        set_aside(project.store, ledger.path.with_name(part.name), day)
