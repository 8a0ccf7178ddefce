"""A day's tables -> its reports, and its place in the warehouse."""

import json
import platform
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from whogets.analysis.results import Results
from whogets.report.outline import Outline
from whogets.report.writing import write_reports
from whogets.stages.amplification import amplification
from whogets.stages.loading import RESULT_STAGES, current_corpus, results_of, settings_fingerprint
from whogets.stages.memo import required
from whogets.stages.metrics import metric_tables
from whogets.stages.project import Project, Run
from whogets.stages.tables import AUDITS
from whogets.store.files import replacing
from whogets.store.partition import Record
from whogets.store.warehouse import publish
from whogets.version import __version__

_LIBRARIES = ("spacy", "duckdb", "polars", "scipy", "numpy", "great-expectations")


def report(run: Run, outline: Outline) -> Record:
    project, partition = run.project, run.partition
    with partition.lock:
        record, results = conclude(run)
        # Files first: a day that counts as published always has its reports.
        write_reports(results, project.report_folder(run.day), current_corpus(run), outline)
        _keep_lexicon_files(project)
        partition.commit("report", record)
        partition.publish()
        partition.delete_superseded()
    if not project.warehouse_follows:
        publish(project.store)
    return record


def conclude(run: Run) -> tuple[Record, Results]:
    """The day's results, with whatever is out of date brought up to date first."""
    project, partition = run.project, run.partition
    (amplification if project.config.kind == "targeting" else metric_tables)(run)
    records = {stage: record for stage in RESULT_STAGES if (record := partition.record(stage))}
    messages, parsing = required(run, "messages"), required(run, "parsed_messages")
    counts = messages.facts["counts"] | {
        "parsed": parsing.facts["parsed"] if parsing.facts["run"] == run.id else 0
    }
    provenance = _provenance(run, messages)
    for record in records.values():
        provenance |= record.facts.get("provenance", {})
    audit = {
        **{key: provenance[key] for key in ("created", "whogets", "lexicon_version", "instrument")},
        **{key: counts[key] for key in ("read", "scored")},
        "provenance": json.dumps(provenance, default=str),
    }
    record = Record(
        settings_fingerprint(project),
        partition.write_tables({"audits": AUDITS.from_rows([audit])}),
        {"kind": project.config.kind, "provenance": provenance, "counts": counts},
    )
    return record, results_of(partition, records | {"report": record})


def _provenance(run: Run, messages: Record) -> dict[str, Any]:
    project = run.project
    generated = run.partition.record("generations")
    return {
        "whogets": __version__,
        "versions": {"python": platform.python_version(), **{name: version(name) for name in _LIBRARIES}},
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "partition": run.day,
        "settings": project.settings.model_dump(mode="json"),
        "parser": project.parser,
        "style": project.style,
        "lexicons": project.lexicons.provenance,
        "lexicon_version": project.lexicons.fingerprint,
        "instrument": project.instrument,
        "axes": project.axes,
        "inputs": messages.facts["inputs"],
        "seed": project.study.seed if project.study else project.settings.seed,
        "models": generated.facts["models"] if generated else [],
        "study": project.study.provenance() if project.study else None,
    }


def _keep_lexicon_files(project: Project) -> None:
    """So that a number can be traced to the very lists that gave it, after those were edited."""
    files: list[Path] = [*project.lexicon_files, *filter(None, [project.settings.agency_lexicon])]
    for index, source in enumerate(files, 1):
        copy = project.store.folder / "lexicons" / project.lexicons.fingerprint / f"{index}-{source.name}"
        if not copy.exists() and source.exists():
            with replacing(copy) as scratch:
                scratch.write_bytes(source.read_bytes())
