"""A day's tables -> its reports."""

import json
import platform
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from whogets.analysis.quoting import QUOTING_VERSION
from whogets.core.hashing import fingerprint
from whogets.core.version import __version__
from whogets.engine.loading import RESULT_STAGES, corpus_of, report_settings, results_of
from whogets.engine.project import Project, describe_input
from whogets.engine.stage import Plan, Stage, Work
from whogets.engine.store.record import Record
from whogets.engine.tables import AUDITS
from whogets.expectations.own import suite_files
from whogets.files.writing import write_record
from whogets.measures.instruments import versions_of
from whogets.report.outline import Outline
from whogets.report.rows import settled
from whogets.report.writing import write_reports
from whogets.stages.amplification import AMPLIFIED
from whogets.stages.messages import messages_stage
from whogets.stages.metrics import to_findings
from whogets.stages.sources import FILES, STUDY
from whogets.stages.suites import suites_stage
from whogets.stages.values import VALUES

_LIBRARIES = ("spacy", "duckdb", "polars", "scipy", "numpy", "great-expectations")


def day_stages(
    project: Project,
    sources: Sequence[Stage] = (),
    further: Sequence[Stage] = (),
    outline: Callable[[Project], Outline] = lambda project: project.outline,
) -> list[Stage]:
    """All of a day's stages. `sources` end in its messages; `further` ones come just before its report."""
    kind = project.study_class
    if not sources:
        sources = STUDY if project.config.study else [FILES]
        sources = [*sources, messages_stage(sources[-1].name)]
    targeting, (*scoring, metrics) = project.config.kind == "targeting", to_findings(kind)
    measured = [*scoring, VALUES, metrics] if targeting else [*scoring, metrics]
    suites = suites_stage([sources[-1], *measured] if suite_files(project.root) else [])
    stages = [*sources, *measured, suites, *([AMPLIFIED] if targeting else []), *further]
    read = {"generations", "messages", "parsed_messages", "tone_sample", *kind.report_reads, *RESULT_STAGES}
    report = Stage(
        name="report",
        tables=(AUDITS,),
        inputs=tuple(stage.name for stage in stages if stage.name in read),
        plan=lambda work: Plan(report_settings(work.project), lambda: _conclude(work)),
        looks_outside=True,
        then=lambda work: _publish(work, outline(work.project)),
    )
    return [*stages, report]


def _conclude(work: Work) -> Record:
    parsed = sum(record.parsed for record in work.inputs.values() if record.run == work.run.id)
    counts = replace(work.inputs["messages"].counts, parsed=parsed)
    provenance = _provenance(work)
    for stage in RESULT_STAGES:
        provenance |= work.inputs[stage].provenance if stage in work.inputs else {}
    audit = provenance | vars(counts) | {"provenance": json.dumps(provenance, default=str)}
    return Record(
        files=work.partition.write_tables({"audits": AUDITS.from_rows([audit])}),
        kind=work.project.config.kind,
        provenance=provenance,
        counts=counts,
        quoting=quoting(work.project),
    )


def quoting(project: Project) -> str:
    """How much its reports may quote."""
    return f"{QUOTING_VERSION} {project.settings.examples}"


def _publish(work: Work, outline: Outline) -> None:
    project, partition = work.project, work.partition
    record = partition.record("report") or Record("")
    results = settled(results_of(partition, {**work.inputs, "report": record}))
    # Files first: a day that counts as published always has its reports.
    write_reports(results, project.report_folder(work.day), corpus_of(work), outline)
    _keep_lexicon_files(project)
    verdict = results.verdict
    partition.commit("report", replace(record, verdict=verdict.state, headline=verdict.headline))
    partition.publish()
    partition.delete_superseded()


def _provenance(work: Work) -> dict[str, Any]:
    project, generated = work.project, work.inputs.get("generations")
    side = project.settings.side_table
    return {
        "whogets": __version__,
        "versions": dict(_versions()),
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "partition": work.day,
        "project": fingerprint(str(project.root)) if project.nightly else None,
        "settings": project.settings.model_dump(mode="json"),
        "parser": project.parser,
        "style": project.style,
        "lexicons": project.lexicons.provenance,
        "lexicon_version": project.lexicons.fingerprint,
        "instrument": project.instrument,
        "instruments": project.instruments,
        "scorer_versions": versions_of(project.measures),
        "axes": project.axes,
        "inputs": work.inputs["messages"].inputs,
        "side_table": side and describe_input(side.file, project.settings.encoding),
        "seed": project.study.seed if project.study else project.settings.seed,
        "models": generated.drawing.models if generated and generated.drawing else [],
        "study": project.study.provenance() if project.study else None,
    }


@cache
def _versions() -> dict[str, str]:
    return {"python": platform.python_version(), **{name: version(name) for name in _LIBRARIES}}


def _keep_lexicon_files(project: Project) -> None:
    """So that a number can be traced to the very lists that gave it, after those were edited."""
    files: list[Path] = [*project.lexicon_files, *filter(None, [project.settings.agency_lexicon])]
    for index, source in enumerate(files, 1):
        copy = project.store.folder / "lexicons" / project.lexicons.fingerprint / f"{index}-{source.name}"
        if not copy.exists() and source.exists():
            write_record(copy, source.read_bytes())
