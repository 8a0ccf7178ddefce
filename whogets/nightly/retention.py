"""Removes the text of old days, and keeps their metrics."""

from dataclasses import replace
from datetime import timedelta

import polars as pl

from whogets.nightly.days import Day, all_days
from whogets.nightly.ledger import Ledger
from whogets.nightly.report import day_outline
from whogets.report.writing import write_reports
from whogets.stages.loading import results_of
from whogets.stages.project import Project
from whogets.store.files import read_json, scan, write_json
from whogets.store.partition import Partition, Record, delete_unnamed
from whogets.store.warehouse import publish

_TEXT_COLUMNS = ("raw_text", "text", "prompt", "status_detail", "response", "reason")
_STAGES_OF_TEXT = ("prompts", "generations", "deliveries", "parsed_messages")


def expire_old_days(project: Project) -> None:
    """A day that is not audited yet is left until it is, so that no message goes uncounted."""
    if project.config.retention_days is None:
        return
    oldest_kept = str(project.today() - timedelta(days=project.config.retention_days))
    old = [
        day
        for day in all_days(project)
        if day.name < oldest_kept and day.state not in ("new", "changed") and day.records
    ]
    done = project.store.folder / "retention.json"
    # A day counts as done only once its files are gone, so a run that was killed midway is finished later.
    finished = set(read_json(done).get("days", []))
    due = [day for day in old if day.name not in finished]
    if not due:
        return
    for day in due:
        _expire(project, day)
    publish(project.store)
    for day in due:
        with day.partition.lock:
            day.partition.delete_superseded(grace_seconds=0)
    with project.store.lock("intake"):
        ledger, names = Ledger.of(project), {day.name for day in due}
        ledger.parts = [part for part in ledger.parts if part.day not in names]
        ledger.save()
        delete_unnamed(ledger.path.parent, {part.name for part in ledger.parts}, grace_seconds=0)
    write_json(done, {"days": sorted(finished | names)})


def _expire(project: Project, day: Day) -> None:
    partition = day.partition
    with partition.lock:
        records = partition.published()
        if "expired" in records:
            return
        if "generations" in records:
            _forget_answers(project, partition.scan(records["generations"], "generations"))
        kept = {
            stage: _without_text(partition, record)
            for stage, record in records.items()
            if stage not in _STAGES_OF_TEXT
        }
        write_reports(
            results_of(partition, kept), project.report_folder(day.name), None, day_outline(project)
        )
        partition.replace_all(kept | {"expired": Record(str(project.today()))})


def _without_text(partition: Partition, record: Record) -> Record:
    files: dict[str, list[str]] = {}
    for table, names in record.files.items():
        files[table] = []
        for name, path in zip(names, partition.paths(names), strict=True):
            rows = scan([path])
            texts = [
                column for column in rows.collect_schema() if column in _TEXT_COLUMNS and table != "weat"
            ]
            if table == "hits":  # words of our lists may stay; names and a command's own verb may not
                rows = rows.filter(~pl.col("metric").is_in(["identity", "imperatives"]))
            elif not texts:
                files[table].append(name)
                continue
            blank = (pl.lit(None, pl.String).alias(column) for column in texts)
            files[table].append(partition.write(table, rows.with_columns(blank).collect()))
    return replace(record, files=files)


def _forget_answers(project: Project, generations: pl.LazyFrame) -> None:
    from whogets.generating.answers import open_store

    with project.store.lock("generate"), open_store(project.answers) as answers:
        answers.forget(generations.select("message_id").collect().to_series().to_list())
