"""The ledger of release 0.1.0 in today's form. It knew parts and files, and of the settings only a hash."""

from dataclasses import asdict
from pathlib import PurePath
from typing import Any

from whogets.columns import Reading
from whogets.engine.project import Project
from whogets.sources.deliveries import DayEntry, Delivery, Method, Part, Seen
from whogets.sources.inbox import possible_days

FIRST_FORMAT = 0  # as a Method's version, so that every file is read again


def upgraded(project: Project, stored: dict[str, Any]) -> dict[str, Any]:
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
        parts.append(asdict(Part(part["name"], day, part["rows"], calls, source.number)))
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


def _method(project: Project, reading_fingerprint: str, day: str) -> Method:
    """The settings behind that hash: today's, or else those that were published with the day."""
    if reading_fingerprint != project.reading_fingerprint:
        others = reversed(project.store.partitions())
        for partition in [*([project.store.partition(day)] if day else []), *others]:
            if report := partition.published().get("report"):
                given = report.provenance["settings"]
                reading = Reading(**{name: given[name] for name in Reading.model_fields if name in given})
                return Method.of(reading, FIRST_FORMAT)
    return Method.of(project.settings, FIRST_FORMAT)
