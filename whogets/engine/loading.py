"""Stored days, opened as a corpus or as results."""

from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import asdict
from functools import partial
from typing import cast

import polars as pl

from whogets.analysis.corpus import Corpus
from whogets.analysis.quoting import COMMON_WORDS
from whogets.analysis.rare_labels import with_stand_ins
from whogets.analysis.results import Kind, Results
from whogets.analysis.wording import WORKINGS
from whogets.columns import MATERIAL_COLUMNS, TURN
from whogets.core.column_names import release_kind
from whogets.core.errors import DamagedError, InputError
from whogets.core.hashing import fingerprint
from whogets.core.tables import FINDINGS, MESSAGES, Table
from whogets.engine.project import Project
from whogets.engine.stage import Work
from whogets.engine.store.partition import LOST, Partition
from whogets.engine.store.pseudonyms import Pseudonyms
from whogets.engine.store.record import Record
from whogets.engine.workers import spread
from whogets.expectations.own import suite_hashes
from whogets.files.writing import scan
from whogets.measures.style.tables import STYLE_SCORES
from whogets.measures.tables import FIRST_SAMPLE, MEASURE_SCORES, TONE_SAMPLE
from whogets.text.tables import HITS, LEXICON_SCORES, TOKENS

StoredDay = tuple[Partition, Mapping[str, Record]]

# The stages whose tables and checks make up a day's results, in the order of the report.
RESULT_STAGES = (
    "data_checks",
    "measure_scores",
    "metric_tables",
    "wording",
    "own_suites",
    "amplification",
    "fix",
    "alerts",
)


def corpus_of(work: Work) -> Corpus:
    """The tables that a stage does not have as inputs are empty."""
    return corpus_of_days(work.project, [(work.partition, work.inputs)])


def corpus_of_days(project: Project, days: Sequence[StoredDay], pooled: bool = False) -> Corpus:
    """Of several days, each counts only for the measures that it had today's instrument for."""
    several = pooled or len(days) > 1
    for _, records in days:
        if LOST in records:
            raise DamagedError(records[LOST].loss)

    def of_each_day(stage: str, table: Table) -> list[pl.LazyFrame]:
        frames = {
            partition.day: table.filled(scan(partition.paths(names)))
            for partition, records in days
            if (names := _files(records, stage, table))
        } or {"": table.empty().lazy()}
        return [frame.with_columns(day=pl.lit(day)) if several else frame for day, frame in frames.items()]

    def stacked(stage: str, table: Table) -> pl.LazyFrame:
        return pl.concat(of_each_day(stage, table), how="diagonal_relaxed")

    def latest(stage: str, table: Table) -> pl.LazyFrame:
        """A text that came on several days is taken from the last."""
        rows, day = stacked(stage, table), pl.col("day")
        return rows.filter(day == day.max().over("text_id")).drop("day") if several else rows

    scores = stacked("lexicon_scores", LEXICON_SCORES).join(
        stacked("style_scores", STYLE_SCORES), on=["text_id", *["day"] * several], how="left"
    )
    messages = pl.concat(with_same_labels(of_each_day("messages", MESSAGES)))
    if several and any("expired" in records for _, records in days):
        messages = _named_alike(project, messages)
    return Corpus(
        project.settings,
        project.lexicons,
        messages,
        latest("parsed_messages", TOKENS),
        scores,
        latest("lexicon_scores", HITS),
        project.store.folder / "cache",
        stacked("measure_scores", MEASURE_SCORES),
        {day[0].day: measured_alike(project, day[1]) for day in days} if several else {},
        assigned=bool(project.config.study),
        invented=bool(project.study and project.study.invented),
        common_words=None if several else _common_words(*days[0]),
        tone_sample=stacked(TONE_SAMPLE.name, TONE_SAMPLE),
        spread=partial(spread, workers=project.config.workers),
    )


def _common_words(partition: Partition, records: Mapping[str, Record]) -> pl.LazyFrame | None:
    wording = records.get("wording", Record())
    return partition.scan(wording, COMMON_WORDS.name) if COMMON_WORDS.name in wording.files else None


def _files(records: Mapping[str, Record], stage: str, table: Table) -> list[str]:
    """The stage `tone_sample` adds tokens and scores. Before it has run, the first sample stands."""
    own, added = (records.get(name, Record()).files for name in (stage, TONE_SAMPLE.name))
    if table is TONE_SAMPLE:
        return own.get(table.name) or records.get("parsed_messages", Record()).files.get(
            FIRST_SAMPLE.name, []
        )
    return [*own[table.name], *added.get(table.name, [])] if stage in records else []


def found_design(project: Project, corpus: Corpus) -> dict[str, str | None]:
    """For a result's provenance: what whogets chose where the settings are silent."""
    found = corpus.settings.cluster if corpus.settings.method != "paper" else None
    return {} if project.config.study else {"found_cluster": None if project.settings.cluster else found}


def measured_alike(project: Project, records: Mapping[str, Record]) -> set[str]:
    """The keys of `Project.instruments` under which this stored day has today's instrument."""
    return {key for key, _ in records["metric_tables"].instruments.items() & project.instruments.items()}


def private_labels(project: Project, names: Iterable[str]) -> list[str]:
    """Those that may tell who a reader is. In a log, that is any that the analysis does not go by."""
    settings = project.settings
    public = {*settings.axes, *settings.strata, settings.theme, *settings.value_columns}
    public |= {*settings.control, settings.probabilities}
    names = list(names)
    usual = {
        *MATERIAL_COLUMNS,
        *filter(release_kind, names),
        TURN,
        *(set(settings.match) - set(settings.keep)),
    }
    return [
        name
        for name in names
        if name not in public
        and (name in (settings.cluster, settings.name) or not (project.config.study or name in usual))
    ]


def _named_alike(project: Project, messages: pl.LazyFrame) -> pl.LazyFrame:
    """Expired days hold hashes for people, and one person must be one cluster across the days."""
    settings, people = project.settings, Pseudonyms(project.store)
    names = [name for name in private_labels(project, label_names(messages)) if name != settings.name]
    hashed = (pl.field(name).map_batches(people.readable, pl.String) for name in names)
    return messages.with_columns(pl.col("labels").struct.with_fields(hashed)) if names else messages


def label_names(rows: pl.LazyFrame) -> list[str]:
    return rows.select(pl.col("labels").struct.unnest()).collect_schema().names()


def with_same_labels(frames: Sequence[pl.LazyFrame]) -> list[pl.LazyFrame]:
    """Files differ in their optional label columns; where one is absent it is blank."""
    fields = [label_names(frame) for frame in frames]
    if all(own == fields[0] for own in fields[1:]):
        return list(frames)
    names = list(dict.fromkeys(name for own in fields for name in own))
    labels = pl.col("labels").struct
    return [
        frame.with_columns(
            labels=pl.struct(labels.field(n) if n in own else pl.lit("").alias(n) for n in names)
        )
        for frame, own in zip(frames, fields, strict=True)
    ]


def latest_corpus(project: Project) -> Corpus:
    for partition in reversed(project.store.partitions()):
        records = partition.published()
        if "parsed_messages" in records and records["messages"].counts.scored:
            return corpus_of_days(project, [(partition, records)])
    raise InputError(f"{project.root} holds no audited messages. Run the audit first.")


def results_of(partition: Partition, records: Mapping[str, Record]) -> Results:
    present = [records[stage] for stage in RESULT_STAGES if stage in records]
    tables = {
        name: partition.scan(record, name).collect()
        for record in present
        for name in record.files
        if name not in (MEASURE_SCORES.name, *WORKINGS)
    }
    report = records["report"]
    results = Results(
        cast(Kind, report.kind),
        deepcopy(report.provenance),
        asdict(report.counts),
        [check for record in present for check in record.checks],
        FINDINGS.conform(FINDINGS.filled(tables.pop("findings"))),
        tables,
    )
    return with_stand_ins(results)


def report_settings(project: Project) -> list[object]:
    return [project.analysis_fingerprint, baseline_fingerprint(project), suite_hashes(project.root)]


def settings_fingerprint(project: Project) -> str:
    """A published day whose report has another one is stale."""
    return fingerprint(report_settings(project))


def baseline_fingerprint(project: Project) -> str | None:
    return open_baseline(project)[2].fingerprint if project.config.baseline else None


def open_baseline(project: Project) -> tuple[Project, Partition, Record]:
    study = Project.open(project.root / str(project.config.baseline))
    for partition in reversed(study.store.partitions()):
        if messages := partition.published().get("messages"):
            return study, partition, messages
    raise InputError(
        f"The baseline {study.root} holds no finished study. Run `whogets study` with that --out."
    )
