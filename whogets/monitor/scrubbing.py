"""What retention and erasure share: a stored day, written again without what `holds_text` marks."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

import polars as pl

from whogets.core.tables import FINDINGS
from whogets.engine.loading import results_of
from whogets.engine.project import Project
from whogets.engine.store.partition import Partition, Record
from whogets.engine.store.warehouse import publish
from whogets.files.writing import delete_scratch
from whogets.monitor.report import day_outline
from whogets.monitor.stages import stages_of
from whogets.monitor.window import discard_window
from whogets.report.writing import write_reports

Scrub = Callable[[str, pl.DataFrame], pl.DataFrame]  # a table's name and rows -> the rows to keep

# In a table or column that nothing declares, only these are known to hold no text.
_NAMING = {
    *("metric", "measure", "axis", "group", "reference", "stratum", "kind", "family", "verdict", "test"),
    *("message_id", "model", "task", "cue", "persona"),
}
_QUOTED_ROW = re.compile(r"( The first: .*?, line \d+): .*", re.DOTALL)  # a check may quote a bad row


def text_remover(project: Project) -> Scrub:
    declared = {table.name: table for stage in stages_of(project) for table in stage.tables}

    def without_text(table: str, rows: pl.DataFrame) -> pl.DataFrame:
        if table == FINDINGS.name:  # they stay whole: a top word is one that a word list matched
            return rows
        flags = (
            {column.name: column.holds_text for column in declared[table].columns}
            if table in declared
            else {}
        )
        texts = [
            name
            for name, dtype in rows.schema.items()
            if flags.get(name, dtype in (pl.String, pl.List(pl.String), pl.Binary) and name not in _NAMING)
        ]
        if {"word", "phrase"} & set(texts) and "text_id" not in rows.columns:
            return rows.clear()  # a list of words says nothing without them
        return rows.with_columns(pl.lit(None, rows.schema[name]).alias(name) for name in texts)

    return without_text


def rewrite_day(
    project: Project,
    partition: Partition,
    records: Mapping[str, Record],
    scrub: Scrub,
    ids: Iterable[str] = (),
) -> None:
    """These become its only records. `ids` are of messages and people that no check may name any longer."""
    details = " ".join(check.detail for record in records.values() for check in record.checks)
    named = "|".join(
        map(re.escape, sorted((one for one in ids if one and one in details), key=len, reverse=True))
    )
    kept = {stage: _rewritten(partition, record, scrub, named) for stage, record in records.items()}
    if "metric_tables" in kept:
        outline = day_outline(project) if project.nightly else project.outline
        write_reports(results_of(partition, kept), project.report_folder(partition.day), None, outline)
    partition.replace_all(kept)


def _rewritten(partition: Partition, record: Record, scrub: Scrub, ids: str) -> Record:
    def rewritten(table: str, name: str) -> str:
        rows = pl.read_parquet(partition.paths([name])[0], glob=False, hive_partitioning=False)
        kept = scrub(table, rows)
        # A chunk of tokens is known by the start of its name.
        return name if kept.equals(rows) else partition.write(name.rpartition("-")[0], kept)

    def unquoted(detail: str) -> str:
        detail = _QUOTED_ROW.sub(r"\1.", detail)
        # A short id is a number like any other in the sentence, and tells nothing.
        return re.sub(rf"(?<![\w-])(?=\S*[^\d\W])(?:{ids})(?![\w-])", "(erased)", detail) if ids else detail

    files = {table: [rewritten(table, name) for name in names] for table, names in record.files.items()}
    checks = [replace(check, detail=unquoted(check.detail)) for check in record.checks]
    return replace(record, files=files, checks=checks)


def purge(project: Project, answers: Callable[[str], bool] | None = None) -> None:
    """Deletes superseded files at once, and the judge's calls about texts that no day holds any longer.

    `answers` chooses days whose drawn answers go too. The caller holds the history's lock.
    """
    publish(project.store)
    # Of every day: a row whose time was corrected lingers in the files of the day that it left.
    for partition in map(Partition, (project.store.folder / "days").glob("*/")):
        with partition.lock:
            partition.delete_superseded(grace_seconds=0)
            delete_scratch(project.report_folder(partition.day))
    delete_scratch(project.report_folder("history"))
    if project.answers.exists():
        _forget_answers(project, answers or (lambda day: False))


def _forget_answers(project: Project, is_chosen: Callable[[str], bool]) -> None:
    from whogets.generating.answers import open_store

    held: set[str] = set()
    for partition in project.store.partitions():
        for record in filter(None, [partition.record("messages"), partition.published().get("messages")]):
            texts = partition.scan(record, "messages").filter(pl.col("text").is_not_null())
            held.update(texts.select(pl.format("text:{}", pl.col("text_id").unique())).collect().to_series())
    with project.store.lock("generate"), open_store(project.answers) as store:
        store.forget(store.keys_about(lambda on: on not in held if on.startswith("text:") else is_chosen(on)))


def clear_derived(project: Project) -> None:
    """What was made of several days' texts, and is made again when it is needed."""
    discard_window(project)
    for path in list((project.store.folder / "cache").rglob("*")):
        if path.is_file():
            path.unlink(missing_ok=True)
