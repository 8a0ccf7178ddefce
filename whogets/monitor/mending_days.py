"""Damage to a day's files and reports, and to what is made of all the days."""

import shutil
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from whogets.analysis.results import Results
from whogets.core.errors import DamagedError, WhogetsError
from whogets.core.tables import FINDINGS
from whogets.engine.loading import corpus_of_days, results_of, settings_fingerprint
from whogets.engine.project import Project, Run
from whogets.engine.store import warehouse
from whogets.engine.store.aside import set_aside
from whogets.engine.store.partition import LOST, Partition, Store
from whogets.engine.store.record import Record
from whogets.expectations.runner import Check
from whogets.files import reports
from whogets.files.checksums import is_whole
from whogets.files.guard import is_ours
from whogets.files.writing import delete_json, twin_of, write_json
from whogets.monitor.damage import NO_COST, Damage, Look
from whogets.monitor.days import all_days, lacks_files
from whogets.monitor.mending_records import set_record_aside
from whogets.monitor.mending_rows import with_twin
from whogets.monitor.planning import calls_for
from whogets.monitor.report import day_outline
from whogets.monitor.retention import scrubbed_days
from whogets.monitor.stages import stages_of
from whogets.report.naming import listing
from whogets.report.writing import write_reports

MADE_AGAIN = f"{NO_COST}: it is made again."
_OF_WORDS = ("tokens", "hits", "judgements")
_SOURCES = ("source_files", "prompts", "generations", "deliveries")


def in_calendar(project: Project) -> Iterator[Damage]:
    """Days whose manifest is gone for good."""
    store, expired = project.store, scrubbed_days(project)
    for day in sorted({*store.vanished(), *expired, *(partition.day for partition in store.partitions())}):
        partition = store.partition(day)
        with suppress(DamagedError):
            if partition.exists():
                partition.published()
                continue
        lost = day in expired or not _has_source(project, day)
        cost = f"The stored results of {day} are lost; its reports stay." if lost else _audited_again(day)
        yield Damage(
            [partition.folder / "manifest.json"], cost, partial(_start_afresh, project, partition), lost
        )


def _has_source(project: Project, day: str) -> bool:
    if not project.nightly:
        return all((project.root / path).exists() for path in project.config.files)
    if project.config.study:
        return day >= str(project.today())
    return not lacks_files(project, day)


def _start_afresh(project: Project, partition: Partition) -> None:
    for path in sorted(partition.folder.glob("[!.]*")):
        set_aside(project.store, path, partition.day)
    reports.forget_reports(project.report_folder(partition.day))
    if partition.day in (expired := scrubbed_days(project)):  # rows that come for it must expire again
        write_json(project.store.folder / "retention.json", {"scrubbed": sorted(expired - {partition.day})})


def _audited_again(day: str) -> str:
    return f"{NO_COST}: {day} is audited again."


def in_day(project: Project, partition: Partition, look: Look) -> Iterator[Damage]:
    named, checksums, broken = partition.named, partition.checksums, []
    # A file that a killed run left, or that an edit superseded, may be used again.
    for path in partition.folder.glob("*.parquet"):
        if path.name not in named and look.reads(path) and not is_whole(path, checksums.get(path.name)):
            yield Damage([], "", partial(_drop, partition, path))
    expired = partition.record("expired")
    for name in sorted(named):
        path, known = partition.folder / name, checksums.get(name)
        if look.is_broken(path, known) and not (expired and known and is_whole(twin_of(path), known)):
            broken.append(path)
        elif expired:
            yield from with_twin(project, path, known, look, partition.day)
    if broken:
        yield _of_files(project, partition, broken)


def _drop(partition: Partition, path: Path) -> None:
    path.unlink(missing_ok=True)
    partition.seal()


def _of_files(project: Project, partition: Partition, paths: list[Path]) -> Damage:
    names, day, published = {path.name for path in paths}, partition.day, partition.published()
    tables = sorted(_tables_in(published, names))

    def withdraw() -> None:
        staged = partition.latest()
        hit = {stage for stage, record in staged.items() if _tables_in({stage: record}, names)}
        if "messages" in hit:  # without them, an erasure could not tell whose the other rows are
            hit |= staged.keys() - {*_SOURCES, "changes"}
        kept = {stage: record for stage, record in staged.items() if stage not in hit}
        partition.replace_all({} if tables else published, kept)
        for path in paths:
            set_aside(project.store, path, day)
        partition.seal()

    def compute_here() -> None:
        withdraw()
        run, stages = Run(project, day), stages_of(project)
        for stage in stages:
            if stage.name not in _SOURCES:
                stages.run(run, stage)

    if not tables or _can_be_audited(project, partition, tables):
        return Damage(paths, _audited_again(day), withdraw)
    from_messages = not project.nightly and {"messages", *_SOURCES}.isdisjoint(tables)
    if from_messages and not stages_of(project).stale(Run(project, day)):
        return Damage(paths, _audited_again(day), compute_here)
    reported = _reported_findings(project, day) if FINDINGS.name in tables else None
    lost = [table for table in tables if reported is None or table != FINDINGS.name]
    cost = f"{day} cannot be audited again, and has lost its {listing(lost)}. Its reports stay."
    repair = partial(_do_without, project, partition, paths, reported, cost if lost else None)
    return Damage(paths, cost if lost else f"{NO_COST}: its report holds the findings.", repair, bool(lost))


def _tables_in(records: Mapping[str, Record], names: Collection[str]) -> set[str]:
    files = (item for record in records.values() for item in record.files.items())
    return {table for table, own in files if any(name in names for name in own)}


def _can_be_audited(project: Project, partition: Partition, tables: Collection[str]) -> bool:
    if not project.nightly:
        return _has_source(project, partition.day)
    if any(day.name == partition.day and day.state in ("expired", "frozen") for day in all_days(project)):
        return False
    if not {"prompts", "generations"}.isdisjoint(tables) and partition.day < str(project.today()):
        return not calls_for(project, partition.day)  # new answers would be today's model under that date
    return True


def _reported_findings(project: Project, day: str) -> pl.DataFrame | None:
    path = project.report_folder(day) / "results.json"
    with suppress(WhogetsError, KeyError, TypeError):
        reports.check_results(path)
        return Results.read(path).findings
    return None


def _do_without(
    project: Project, partition: Partition, paths: list[Path], findings: pl.DataFrame | None, loss: str | None
) -> None:
    """A lost table is left empty, and the day is marked, so that it is pooled with no other."""
    published, names = partition.published(), {path.name for path in paths}
    declared = {table.name: table for stage in stages_of(project) for table in stage.tables}
    frames = {name: table.empty() for name, table in declared.items()}
    labels = pl.Struct(dict.fromkeys(project.settings.label_columns, pl.String))
    if without_messages := "messages" in _tables_in(published, names):
        # An erasure could no longer tell whose the words are.
        files_of_words = (record.files.get(table, ()) for record in published.values() for table in _OF_WORDS)
        names.update(*files_of_words)

    def stand_in(table: str) -> list[str]:
        if table not in frames:
            return []
        frame = findings if table == FINDINGS.name and findings is not None else frames[table]
        schema = dict(frame.schema) | {"labels": labels}
        return [partition.write(table, pl.DataFrame(schema=schema) if "labels" in frame.columns else frame)]

    records, staged = dict(published), dict(published)
    for stage, record in published.items():
        if _tables_in({stage: record}, names):
            files = {t: [n for n in own if n not in names] or stand_in(t) for t, own in record.files.items()}
            records[stage] = replace(record, files={table: own for table, own in files.items() if own})
            staged[stage] = replace(records[stage], fingerprint="")
    if loss:
        loss = " ".join(filter(None, [partition.lacking, loss]))
        records[LOST] = Record(loss=loss)
        if checked := records.get("data_checks"):
            checks = [*checked.checks, Check("stored_files", False, "warn", loss)]
            records["data_checks"] = replace(checked, checks=checks)
    partition.replace_all(records, staged)
    for path in paths:
        set_record_aside(project, path, partition.day)
    partition.delete_superseded(grace_seconds=0)
    if without_messages and "expired" not in records and "metric_tables" in records:
        write_day_reports(project, partition)  # with no examples


def in_reports(project: Project, partition: Partition, look: Look) -> Iterator[Damage]:
    if "metric_tables" in partition.published():
        rewrite = partial(write_day_reports, project, partition)
        yield from _in_folder(project, partition.day, look, rewrite)


def _in_folder(project: Project, day: str, look: Look, rewrite: Callable[[], None]) -> Iterator[Damage]:
    folder = project.report_folder(day)
    noted = reports.noted(folder)
    broken = [
        folder / name for name, (checksum, _) in noted.items() if look.is_broken(folder / name, checksum)
    ]
    if not noted and _reported_findings(project, day) is not None:
        yield Damage([], "", partial(reports.note_reports, folder))
        return
    broken += [] if noted else [folder / "results.json"]
    if broken and any(_is_foreign(folder / name, noted.get(name, ("", 0))[1]) for name in reports.REPORTS):
        return

    def repair() -> None:
        for path in broken:
            set_aside(project.store, path, day if day != "history" else None)
        rewrite()

    if broken:
        yield Damage(broken, MADE_AGAIN, repair)


def _is_foreign(path: Path, size: int) -> bool:
    """A file that somebody has put in a report's place is theirs."""
    return path.exists() and path.stat().st_size not in (0, size) and not is_ours(path)


def write_day_reports(project: Project, partition: Partition) -> None:
    records = partition.published()
    quotable = not {"expired", LOST} & records.keys()
    quotable &= records["report"].fingerprint == settings_fingerprint(project)
    corpus = corpus_of_days(project, [(partition, records)]) if quotable else None
    outline = day_outline(project) if project.nightly else project.outline
    write_reports(results_of(partition, records), project.report_folder(partition.day), corpus, outline)


def in_derived(project: Project, look: Look) -> Iterator[Damage]:
    """The history, the warehouse, and the measured baseline."""
    store, target = project.store, project.root / "warehouse.duckdb"
    if project.nightly and (store.folder / "history.json").exists():
        yield from _in_folder(project, "history", look, partial(_make_history_stale, project))
    if look.reads(target) and warehouse.is_current(store) and not warehouse.is_intact(store):
        yield Damage([target], MADE_AGAIN, partial(warehouse.publish, store))
    baseline = store.folder / "baseline"
    try:
        for partition in Store(baseline).partitions():
            partition.paths(name for name in partition.named if look.reads(partition.folder / name))
    except DamagedError:
        yield Damage([baseline], MADE_AGAIN, partial(shutil.rmtree, baseline))


def _make_history_stale(project: Project) -> None:
    delete_json(project.store.folder / "history.json")
    reports.forget_reports(project.report_folder("history"))
