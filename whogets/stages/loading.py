"""Stored days, opened as a corpus or as results."""

from collections.abc import Mapping, Sequence

import polars as pl

from whogets.analysis.corpus import Corpus
from whogets.analysis.results import Results
from whogets.errors import InputError
from whogets.expectations.runner import Check
from whogets.hashing import fingerprint
from whogets.stages.memo import required
from whogets.stages.project import Project, Run
from whogets.store.partition import Partition, Record
from whogets.tables import FINDINGS
from whogets.text.tables import HITS, LEXICON_SCORES, TOKENS

StoredDay = tuple[Partition, Mapping[str, Record]]

# The stages whose tables and checks make up a day's results, in the order of the report.
RESULT_STAGES = ("data_checks", "metric_tables", "amplification", "alerts")


def corpus_of_days(project: Project, days: Sequence[StoredDay]) -> Corpus:
    def table(stage: str, name: str) -> list[pl.LazyFrame]:
        return [partition.scan(records[stage], name) for partition, records in days if stage in records]

    def pooled(stage: str, name: str) -> pl.LazyFrame:
        """A text that came on several days is taken from the first."""
        frames = table(stage, name)
        if len(frames) <= 1:
            return frames[0] if frames else TOKENS.empty().lazy()
        stacked = pl.concat(frame.with_columns(_day=index) for index, frame in enumerate(frames))
        return stacked.filter(pl.col("_day") == pl.col("_day").min().over("text_id")).drop("_day")

    scores = pooled("lexicon_scores", "lexicon_scores").join(
        pooled("style_scores", "style_scores"), on="text_id", how="left"
    )
    return Corpus(
        project.settings,
        project.lexicons,
        pl.concat(with_same_labels(table("messages", "messages"))),
        pooled("parsed_messages", "tokens"),
        scores,
        pooled("lexicon_scores", "hits"),
        project.store.folder / "cache",
    )


def messages_only(project: Project, messages: pl.LazyFrame) -> Corpus:
    """The corpus before anything is parsed."""
    tokens, scores, hits = (table.empty().lazy() for table in (TOKENS, LEXICON_SCORES, HITS))
    return Corpus(
        project.settings, project.lexicons, messages, tokens, scores, hits, project.store.folder / "cache"
    )


def with_same_labels(frames: Sequence[pl.LazyFrame]) -> list[pl.LazyFrame]:
    """Files differ in their optional label columns; where one is absent it is blank."""
    fields = [frame.select(pl.col("labels").struct.unnest()).collect_schema().names() for frame in frames]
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
        if "parsed_messages" in records and records["messages"].facts["counts"]["scored"]:
            return corpus_of_days(project, [(partition, records)])
    raise InputError(f"{project.root} holds no audited messages. Run the audit first.")


def current_corpus(run: Run) -> Corpus:
    stages = ("messages", "parsed_messages", "lexicon_scores", "style_scores")
    return corpus_of_days(run.project, [(run.partition, {stage: required(run, stage) for stage in stages})])


def checks_of(record: Record) -> list[Check]:
    return [Check(**check) for check in record.facts.get("checks", [])]


def results_of(partition: Partition, records: Mapping[str, Record]) -> Results:
    present = [records[stage] for stage in RESULT_STAGES if stage in records]
    tables = {name: table for record in present for name, table in partition.read_tables(record).items()}
    facts = records["report"].facts
    return Results(
        facts["kind"],
        facts["provenance"],
        facts["counts"],
        [check for record in present for check in checks_of(record)],
        FINDINGS.conform(FINDINGS.filled(tables.pop("findings"))),
        tables,
    )


def settings_fingerprint(project: Project) -> str:
    """A published day whose report has another one is stale."""
    return fingerprint(project.analysis_fingerprint, baseline_fingerprint(project), project.settings.examples)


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
