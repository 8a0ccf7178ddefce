"""Removes the text of old days and what names their readers, and keeps their metrics."""

from dataclasses import replace

import polars as pl

from whogets.engine.loading import private_labels
from whogets.engine.project import Project
from whogets.engine.store.aside import delete_set_aside
from whogets.engine.store.partition import Partition, Record
from whogets.engine.store.pseudonyms import Pseudonyms
from whogets.files.guard import discard_reports
from whogets.files.writing import read_json, write_json
from whogets.monitor.clock import later, misdated, note_clock
from whogets.monitor.days import all_days, held_back
from whogets.monitor.scrubbing import clear_derived, purge, rewrite_day, text_remover
from whogets.sources.ledger import Ledger
from whogets.sources.pulling import delete_copies

_STAGES_OF_TEXT = ("prompts", "generations", "deliveries", "parsed_messages")


def expire_old_days(project: Project) -> None:
    """A day is left until all of its rows are audited, so that no message goes uncounted."""
    limit, days = project.config.retention_days, all_days(project)
    # A nightly replay's days expire with those of its logs.
    clock = note_clock(project.logs, all_days(project.logs)) if project.logs else note_clock(project, days)
    oldest_kept = later(clock.believed, -limit) if limit and clock.believed else ""
    finished = scrubbed_days(project)
    due = [
        day.partition
        for day in days
        if day.name not in finished
        and day.records
        and (day.state == "expired" or (day.name < oldest_kept and day.is_whole))
    ]
    # A model can be asked only on the night itself, so these will never be finished.
    stopped = [
        partition
        for partition in (project.store.partitions() if project.config.study else [])
        if partition.day < oldest_kept and not partition.published()
    ]
    stopped += [day.partition for day in misdated(project, clock, days)]
    # Also of a day that has lost all its rows, and so is never due.
    if old := [folder.name for folder in project.store.folder.glob("damaged/*") if folder.name < oldest_kept]:
        delete_set_aside(project.store, old)
    if not due and not stopped:
        return
    names = {partition.day for partition in due}
    waiting = {held.day: held.rows for held in held_back(project) if held.reason == "frozen"}
    for partition in due:
        _expire(project, partition)
    gone = names | {partition.day for partition in stopped}
    purge(project, answers=gone.__contains__)
    for partition in stopped:
        discard_reports(project.report_folder(partition.day))
        partition.discard()
    clear_derived(project)
    with project.store.lock("intake"):
        delete_copies(project)
        ledger = Ledger.of(project)
        for day in names & ledger.days.keys():
            ledger.days[day].held_back += waiting.get(day, 0)
        ledger.parts = [part for part in ledger.parts if part.day not in names]
        ledger.save()
        ledger.delete_superseded(grace_seconds=0)
    delete_set_aside(project.store, gone)
    write_json(project.store.folder / "retention.json", {"scrubbed": sorted(finished | names)})


def scrubbed_days(project: Project) -> set[str]:
    """A day is listed only once its files are gone, so a run that was killed midway is finished later."""
    return set(read_json(project.store.folder / "retention.json").get("scrubbed", []))


def _expire(project: Project, partition: Partition) -> None:
    without_text, people = text_remover(project), Pseudonyms(project.store)

    def scrub(table: str, rows: pl.DataFrame) -> pl.DataFrame:
        rows = without_text(table, rows)
        return people.with_hashed(rows, private) if "labels" in rows.columns else rows

    with partition.lock:
        records = partition.published()
        labels = partition.scan(records["messages"], "messages").select("labels").collect().unnest("labels")
        axes = records["report"].provenance["axes"]
        private = [name for name in private_labels(project, labels.columns) if name not in axes]
        # A check may name a large cluster.
        clusters = [project.settings.cluster, *project.settings.found_people(private)]
        named = {value for name in private if name in clusters for value in labels[name]}
        kept = {stage: record for stage, record in records.items() if stage not in _STAGES_OF_TEXT}
        if sample := kept.get("tone_sample"):  # it holds the tokens of the messages that it added
            files = {table: names for table, names in sample.files.items() if table != "tokens"}
            kept["tone_sample"] = replace(sample, files=files)
        rewrite_day(project, partition, {"expired": Record(str(project.today()))} | kept, scrub, named)
