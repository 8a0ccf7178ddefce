"""Erasure in what people wrote during triage. A text that names the person goes whole, as it may say more."""

import html
import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from whogets.engine.project import Project
from whogets.engine.store.spellings import spellings
from whogets.files.guard import discard_reports
from whogets.files.writing import delete_json
from whogets.monitor.incidents import Change, Incident, editing
from whogets.monitor.mending_days import write_day_reports

ERASED = "[erased]"


def erase_from_notes(project: Project, ids: Collection[str]) -> None:
    """In the table, the outbox and the reports. It can be taken again after a kill."""
    spelled = "|".join(re.escape(one) for value in ids for one in spellings(value) if one)
    # A date or a figure that has a short id among its digits does not name that person.
    naming = re.compile(rf"(?<!\w)(?<!\d[-.,:/])(?:{spelled})(?![\w%]|[-.,:/]\d)", re.IGNORECASE)
    if not spelled or not _erase_from_table(project, naming):
        return

    def is_named_in(day: str) -> bool:
        page = project.report_folder(day) / "report.html"
        return page.exists() and bool(naming.search(html.unescape(page.read_text(encoding="utf-8"))))

    for partition in project.store.partitions():
        with partition.lock:
            if "metric_tables" in partition.published() and is_named_in(partition.day):
                write_day_reports(project, partition)
    if project.nightly and is_named_in("history"):
        delete_json(project.store.folder / "history.json")
        discard_reports(project.report_folder("history"))


def _erase_from_table(project: Project, naming: re.Pattern[str]) -> bool:
    """Whether any text has been erased from it, now or before."""
    gone: set[str] = set()

    def erased(holder: Incident | Change, *fields: str) -> dict[str, Any]:
        texts = {field: getattr(holder, field) or "" for field in fields}
        named = {field: text for field, text in texts.items() if naming.search(" ".join(text.split()))}
        gone.update(text for field, text in named.items() if field != "note")  # notices quote no note
        return dict.fromkeys(named, ERASED)

    with editing(project) as table:
        for row in table.rows:
            vars(row).update(erased(row, "owner", "reason"))
            row.log = [replace(one, **erased(one, "by", "owner", "reason", "note")) for one in row.log]
        for text in sorted(gone, key=len, reverse=True):
            table.outbox.waiting = [notice.replace(text, ERASED) for notice in table.outbox.waiting]
    return any(ERASED in vars(change).values() for row in table.rows for change in row.log)
