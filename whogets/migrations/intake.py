"""The intake: 2ade89e's ledger knew parts and files, no keys of rows, and of the settings only a hash."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import PurePath
from typing import Any

from whogets.columns import Reading
from whogets.core.errors import DamagedError
from whogets.core.hashing import fingerprint
from whogets.core.validation import validate
from whogets.engine.project import Project
from whogets.engine.store.pseudonyms import Pseudonyms
from whogets.files.checksums import damaged
from whogets.files.writing import read_json, read_record, twin_of, write_json
from whogets.settings import Settings
from whogets.sources.deliveries import UNKNOWN_VERSION, DayEntry, Delivery, Method, Part, Seen
from whogets.sources.inbox import possible_days
from whogets.sources.ledger import Ledger
from whogets.sources.sameness import keys_of
from whogets.sources.stored_rows import read_part, store_keys


def migrate(project: Project) -> None:
    path = project.store.folder / "intake" / "ledger.json"
    with project.store.lock("intake"):
        stored = read_json(path)
        try:
            stored = _upgraded(project, stored) if stored and "deliveries" not in stored else stored
            delivery_of = {part["name"]: part.pop("first_delivery", 0) for part in stored.get("parts", [])}
            ledger = Ledger.from_json(path, stored) if stored else Ledger.of(project)
        except (KeyError, TypeError, AttributeError):
            raise damaged(path) from None
        _expect_list_of_erased(project, ledger)
        for day in ledger.by_day():
            if ledger.days[day].keys is None:
                with suppress(DamagedError):  # the mending makes them, once it has the rows or the key back
                    _add_keys(project, ledger, day, delivery_of)
        if stored:
            ledger.save()


def _expect_list_of_erased(project: Project, ledger: Ledger) -> None:
    """fbdaacf made it only at the first erasure. Once the key has a twin, a missing list is damage."""
    key, erased = project.store.folder / "key.json", project.store.folder / "erased.json"
    with project.store.lock("key"):
        if key.exists() and not twin_of(key).exists():
            if read_record(erased) is None and not ledger.erased:
                write_json(erased, {})
            if Pseudonyms(project.store).has_key():
                write_json(key, read_json(key))


def _add_keys(project: Project, ledger: Ledger, day: str, delivery_of: dict[str, int]) -> None:
    secret, found = Pseudonyms(project.store).secret, []
    for part in ledger.by_day()[day]:
        rows = read_part(ledger, part)
        for key, call in zip(keys_of(rows, secret=secret), rows["call"], strict=True):
            key.call, key.place = call, key.line
            found.append((delivery_of[part.name] or 0, key))
    store_keys(ledger, day, found)


def _upgraded(project: Project, stored: dict[str, Any]) -> dict[str, Any]:
    """No stored file changes, so no day does."""
    methods: dict[str, Method] = {}
    deliveries: dict[str, Delivery] = {}
    days: dict[str, DayEntry] = {}
    parts, calls, (first, last) = [], 0, possible_days(project)

    def delivery(file: str, sha256: str, size: int, method: Method) -> Delivery:
        methods[method.key] = method
        found = deliveries.setdefault(sha256, Delivery(len(deliveries), file, sha256, size, method.key))
        found.columns = list(methods[found.method].columns)
        return found

    read = {name: seen for name, seen in stored.get("files", {}).items() if "sha256" in seen}
    latest = {(PurePath(name).name, seen["sha256"]): seen for name, seen in read.items()}
    sizes = {seen["sha256"]: seen["size"] for seen in read.values()}
    by_hash: dict[str, Method] = {}
    for part in stored.get("parts", []):
        file, day = part["source"]["file"], part["day"]
        # A log that grew left a part for each of its lengths.
        sha256 = next((h for h in reversed(part["held_by"]) if (file, h) in latest), part["source"]["sha256"])
        if part["reading"] not in by_hash:
            by_hash[part["reading"]] = _method(project, part["reading"], day)
        source = delivery(file, sha256, sizes.get(sha256, 0), by_hash[part["reading"]])
        entry = days.setdefault(day, DayEntry())
        if not first <= day < last:
            source.undated += part["rows"]
            continue
        source.days = sorted({*source.days, day})
        entry.sources = sorted({*entry.sources, source.number})
        parts.append(asdict(Part(part["name"], day, part["rows"], calls)) | {"first_delivery": source.number})
        calls += part["rows"]
    files = {name: Seen("", error=seen.get("error")) for name, seen in stored.get("files", {}).items()}
    usual = next(iter(by_hash.values()), None) or _method(project, "", "")
    for name, seen in read.items():
        files[name].delivery = delivery(PurePath(name).name, seen["sha256"], seen["size"], usual).number
    return {
        "labels": stored.get("labels", {}),
        "finished": stored.get("finished", 0.0),
        "parts": parts,
        "days": {day: asdict(entry) for day, entry in days.items()},
        "deliveries": {one.number: asdict(one) for one in deliveries.values()},
        "methods": {key: asdict(method) for key, method in methods.items()},
        "files": {name: asdict(seen) for name, seen in files.items()},
        "next_call": calls,
    }


def _method(project: Project, stored_hash: str, day: str) -> Method:
    """The settings behind that hash: today's, or else those that were published with the day."""
    if stored_hash != reading_hash(project.settings):
        others = reversed(project.store.partitions())
        for partition in [*([project.store.partition(day)] if day else []), *others]:
            if report := partition.published().get("report"):
                return Method.of(reading_in(report.provenance), UNKNOWN_VERSION)
    return Method.of(project.settings, UNKNOWN_VERSION)


def reading_in(provenance: dict[str, Any]) -> Settings:
    return validate(Settings, provenance["settings"], "The settings of a stored day")


def reading_hash(reading: Reading) -> str:
    """As both releases made it."""
    fields = {
        "text",
        "prompt",
        "id",
        "time",
        "setting",
        "aliases",
        "bands",
        "extract",
        "timezone",
        "date_order",
    }
    fields |= {key for key in ("wide", "rows") if getattr(reading, key)}
    side = reading.side_table
    return fingerprint(
        reading.model_dump(include=fields),
        sorted(reading.axes),
        sorted(reading.label_columns),
        side and (side.key, side.on),
    )
