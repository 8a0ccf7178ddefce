"""Makes the table of incidents from `notices.json` and the concerns in `nights.json`."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from whogets.core.errors import DamagedError
from whogets.engine.project import Project
from whogets.files.writing import delete_json, read_json, write_json

Row = dict[str, Any]


def migrate(project: Project) -> None:
    """The table is written first and its sources go last, so this can be taken again after a kill."""
    folder = project.store.folder
    book, notices = _unless_damaged(folder / "nights.json"), _unless_damaged(folder / "notices.json")
    book = book if "acknowledged" in book else {}
    if (book or notices) and not _unless_damaged(folder / "incidents.json"):
        rows = [row | {"id": number} for number, row in enumerate(_incidents(book, notices), 1)]
        table = {"incidents": rows, "outbox": notices.get("outbox", []), "rows_seen": notices.get("rows", {})}
        write_json(folder / "incidents.json", table)
    if book:
        for night in book["nights"]:
            night["state"] = _state(night.pop("concerns"))
        del book["acknowledged"]
        book.pop("losses_seen", None)
        book["failures"].pop("heartbeat", None)
        write_json(folder / "nights.json", book)
    if notices:
        delete_json(folder / "notices.json")


def _unless_damaged(path: Path) -> Row:
    """A damaged record is left for the mending, which tells of its loss."""
    with suppress(DamagedError):
        return read_json(path)
    return {}


def _incidents(book: Row, notices: Row) -> list[Row]:
    rows: dict[str, Row] = {}

    def row(key: str) -> Row:
        kind, _, subject = key.partition(" ")
        return rows.setdefault(key, {"kind": kind, "subject": subject, "text": "", "stands": False})

    for key in [*notices.get("marks", []), *(f"loss {n}" for n in range(book.get("losses_seen", 0)))]:
        row(key)
    for key, told in notices.get("open", {}).items():
        row(key).update(
            stands=True, resolution=told["over"], posted_cause=told["cause"], since=told.get("silent")
        )
    for concern in book["nights"][-1]["concerns"] if book.get("nights") else []:
        if not concern["ended"]:
            key = f"{concern['kind']} {concern['subject']}"
            kept = {name: concern[name] for name in ("text", "since", "report", "exit_code", "cause")}
            state = "acknowledged" if key in book["acknowledged"] else "open"
            row(key).update(kept, resolution=concern["over"], state=state, stands=True)
    for gap, (_, fired, since, side, name, _) in notices.get("gaps", {}).items():
        side = 1 if name.startswith("what is said") else side  # a gap in wording was posted, and never stood
        posted = {"fired": fired, "since": since, "side": side, "name": name}
        row(f"alert {gap}")["posted_alert"] = posted | {"doubted_since": notices["doubted"].get(gap)}
    return list(rows.values())


def _state(concerns: list[Row]) -> str:
    if any(concern["kind"] in ("failed", "webhook") for concern in concerns):
        return "failed"
    return "well" if all(concern["ended"] for concern in concerns) else "needs_person"
