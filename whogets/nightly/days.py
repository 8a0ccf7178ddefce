"""The state of each day, and the stage that hands a day its rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, Literal

from whogets.errors import WhogetsError
from whogets.expectations.runner import Check
from whogets.hashing import fingerprint
from whogets.nightly.intake import take_in
from whogets.nightly.ledger import Ledger, Part, waiting
from whogets.stages.loading import RESULT_STAGES, StoredDay, checks_of, settings_fingerprint
from whogets.stages.memo import memoised, refuse_expired
from whogets.stages.project import Project, Run
from whogets.stages.sources import drawn_under_another_design
from whogets.store.files import read_json
from whogets.store.partition import Partition, Record

State = Literal["current", "new", "changed", "stale", "frozen", "expired"]

EXPLAINED: dict[State, str] = {
    "current": "up to date",
    "new": "not audited yet; `whogets run` does it",
    "changed": "new rows have come; `whogets run` audits them",
    "stale": "measured with other lexicons or settings; `whogets backfill` brings them up to date",
    "frozen": "old results stand: the study's design changed, or the columns did and their file is gone",
    "expired": "text removed by the retention setting, so they can no longer be backfilled; metrics are kept",
}


@dataclass(frozen=True)
class Day:
    partition: Partition
    records: Mapping[str, Record]  # as published
    state: State
    target: str  # fingerprint of what it should be computed from

    @property
    def name(self) -> str:
        return self.partition.day

    @property
    def checks(self) -> list[Check]:
        return [
            check
            for stage in RESULT_STAGES
            if stage in self.records
            for check in checks_of(self.records[stage])
        ]

    @property
    def blocked(self) -> bool:
        return any(check.blocks for check in self.checks)

    @property
    def counts(self) -> dict[str, Any]:
        return self.records["report"].facts["counts"]

    @property
    def stored(self) -> StoredDay:
        return self.partition, self.records


def yesterday(project: Project) -> date:
    return project.today() - timedelta(days=1)


def all_days(project: Project, also: str | None = None) -> list[Day]:
    """Every day that has rows or results, and `also` that one, in order."""
    delivered, wanted = Ledger.of(project).by_day(), settings_fingerprint(project)
    published = {partition.day: partition.published() for partition in project.store.partitions()}
    names = {*delivered, *(name for name, records in published.items() if records), *filter(None, [also])}
    days = []
    for name in sorted(names):
        records, parts = published.get(name, {}), delivered.get(name, [])
        state: State = "current"
        if "expired" in records:
            state = "expired"
        elif _unreadable(project, parts) or drawn_under_another_design(
            project, name, records.get("generations")
        ):
            state = "frozen"
        elif not records:
            state = "new"
        elif "deliveries" in records and records["deliveries"].fingerprint != fingerprint(_names(parts)):
            state = "changed"
        elif records["report"].fingerprint != wanted:
            state = "stale"
        days.append(Day(project.store.partition(name), records, state, fingerprint(_names(parts), wanted)))
    return days


def audited_days(project: Project) -> list[Day]:
    return [day for day in all_days(project) if day.records]


def history_fingerprint(project: Project) -> str:
    """With the date, since freshness and retention follow the clock."""
    config = project.config.model_dump(
        include={"window_days", "freshness_days", "retention_days", "false_alerts_per_year"}
    )
    days = [
        (day.state, day.records["metric_tables"].files, day.records["alerts"].files)
        for day in audited_days(project)
    ]
    return fingerprint(
        days, config, settings_fingerprint(project), Ledger.of(project).errors, project.today()
    )


def history_is_stale(project: Project) -> bool:
    return read_json(project.store.folder / "history.json").get("fingerprint") != history_fingerprint(project)


def deliveries(run: Run) -> Record:
    project = run.project
    project.validate()
    refuse_expired(run)
    # A command has taken the files in already; a log that is still growing must not be read for each day.
    if not project.files_taken_in and waiting(project, Ledger.of(project)):
        take_in(project)
    parts = Ledger.of(project).by_day().get(run.day, [])
    if sources := _unreadable(project, parts):
        raise WhogetsError(
            f"{run.day} has rows from {', '.join(sources)}, which cannot be read again with the new column "
            "settings. Put those files back, or undo the change; until then the day keeps its results."
        )
    facts = {
        "parts": _names(parts),
        "rows": sum(part.rows for part in parts),
        "inputs": list({part.source["sha256"]: part.source for part in parts}.values()),
    }
    return memoised(run, "deliveries", _names(parts), lambda: ({}, facts))


def _names(parts: list[Part]) -> list[str]:
    return [part.name for part in parts]


def _unreadable(project: Project, parts: list[Part]) -> list[str]:
    return sorted({part.source["file"] for part in parts if part.reading != project.reading_fingerprint})
