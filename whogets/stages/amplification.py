"""Findings -> amplification: does context widen the gaps that the demographic alone gives?"""

from collections.abc import Iterator

import polars as pl

from whogets.analysis.amplification import amplify
from whogets.analysis.results import ANALYSIS_VERSION
from whogets.analysis.tables import AMPLIFICATION
from whogets.core.errors import InputError
from whogets.core.tables import FINDINGS
from whogets.engine.loading import baseline_fingerprint, open_baseline
from whogets.engine.project import Project, Run
from whogets.engine.stage import Plan, Stage, Stages, Work
from whogets.engine.store.record import Record
from whogets.files.writing import scan
from whogets.settings import Settings
from whogets.stages.messages import given_messages
from whogets.stages.metrics import to_findings

NO_BASELINE = (
    "Amplification is not measured: it needs standalone messages, written from the demographic alone. "
    "Make them with `whogets study STUDY.yaml --out baseline`, with the same audience columns and labels, "
    "and put `baseline: baseline` in whogets.yaml."
)
NOTHING_SHARED = (
    "Amplification is not measured: the baseline has no standalone comparison of the groups that "
    "this day has. "
    "Give its study the same labels as the logs."
)


def _amplification(work: Work) -> Plan:
    project = work.project

    def compute() -> Record:
        findings = work.scan(FINDINGS).collect()
        baseline = _baseline_findings(project) if project.config.baseline else None
        table = amplify(findings, project.settings, baseline)
        notes = {}
        if project.nightly and table.is_empty():
            notes["amplification_note"] = NO_BASELINE if baseline is None else NOTHING_SHARED
        return Record(files=work.partition.write_tables({"amplification": table}), provenance=notes)

    return Plan(baseline_fingerprint(project), compute)


AMPLIFIED = Stage(
    name="amplification",
    tables=(AMPLIFICATION,),
    inputs=("metric_tables",),
    plan=_amplification,
    version=ANALYSIS_VERSION,
)


def _baseline_findings(project: Project) -> pl.DataFrame:
    """Measures the baseline's standalone messages with this project's instruments, which may have changed."""
    study, partition, messages = open_baseline(project)
    theirs = Settings(**partition.published()["report"].provenance["settings"])
    shared = [entry for entry in project.settings.by if entry.partition("=")[0].strip() in theirs.axes]
    if not theirs.setting or not shared:
        raise InputError(
            f"The baseline {study.root} needs standalone messages for one of {list(project.settings.axes)}; "
            f"it has {list(theirs.axes) if theirs.setting else 'no standalone setting'}. "
            "Change its study file."
        )
    columns = theirs.model_dump(include={"split", "match", "cluster", "setting", "theme", "name"})
    reference = {axis: group for axis, group in project.settings.reference.items() if axis in theirs.axes}
    measuring = project.measuring(
        project.store.folder / "baseline", by=shared, reference=reference, **columns
    )

    def standalone() -> Iterator[pl.DataFrame]:
        setting = pl.col("labels").struct.field(str(theirs.setting))
        for path in partition.paths(messages.files["messages"]):
            yield scan([path]).filter(setting == "standalone").collect()

    run = Run(measuring, partition.day)
    with run.partition.lock:
        stages = Stages(
            [given_messages(standalone(), [], messages.fingerprint), *to_findings(measuring.study_class)]
        )
        findings = run.partition.scan(stages.run_all(run)["metric_tables"], "findings").collect()
        run.partition.delete_superseded()
    return findings
