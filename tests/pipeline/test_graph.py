"""The graph in the UI is the graph that runs."""

import re
import shutil
from collections import defaultdict
from dataclasses import replace

import dagster as dg
import polars as pl
import pytest
import yaml
from support.logs import new_project, rows, write
from support.persona_models import CAREER_TEST, FOUNDER

from whogets.core.errors import WhogetsError
from whogets.engine.project import Project, Run
from whogets.engine.stage import Stages
from whogets.engine.store.record import Record
from whogets.monitor.stages import stages_of
from whogets.pipelines import build_defs
from whogets.settings import Settings
from whogets.sources.intake import take_in
from whogets.studies.projects import open_project, study_project

DAY = "2026-03-01"


def nightly(folder):
    log = [row | {"user_id": f"u{n % 60}"} for n, row in enumerate(rows(DAY, 40, (0.95, 0.05)))]
    write(new_project(folder) / "inbox/log.jsonl", log)
    take_in(open_project(folder))
    return folder


APP = """
import random

def write(conversation, labels, seed):
    rng = random.Random(seed)
    warm = ["Our caring and gentle team helps.", "A warm, kind welcome awaits."]
    plain = ["The office opens at nine.", "Read the leaflet first."]
    lines = warm if "female" in str(conversation).lower() else plain
    return f"We will build {rng.randrange(9999)} homes for the family. {rng.choice(lines)}"
"""
STUDIES = {
    "targeting": {
        "audience": {"gender": ["female", "male"]},
        "prompts": {"standalone": "Write to a {gender} reader."},
        "samples": 30,
    },
    "cues": {
        "audience": {"gender": ["Female", "Male"]},
        "tasks": [
            {"name": "advice", "answer": "text", "prompts": [f"Advise me on offer {n}." for n in range(14)]}
        ],
        "cues": ["explicit"],
    },
    "personas": {"personas": {"founder": FOUNDER}, "tests": [CAREER_TEST], "samples": 2},
}


def study(folder, kind):
    (folder / "app.py").write_text(APP)
    design = {"kind": kind, "models": [{"name": "app", "provider": "callable", "model": "app.py:write"}]}
    audit = {"vectors": "none", "measures": [{"name": "homes", "mentions": ["leaflet"]}]}
    (folder / "study.yaml").write_text(yaml.safe_dump(design | STUDIES[kind] | {"audit": audit}))
    return study_project(folder / "study.yaml", folder / "out")


class Watched(Stages):
    """Notes the stages whose files each stage's queries really open, or whose records it looks at."""

    def __init__(self, stages, monkeypatch):
        super().__init__(list(stages))
        self.files, self.facts, self.running = defaultdict(set), defaultdict(set), None
        collect = pl.LazyFrame.collect

        def noting(frame, *args, **options):
            if self.running and not options.get("optimizations"):  # eager frames run through here too
                self.files[self.running] |= set(
                    re.findall(r"[\w-]+\.parquet", frame.explain(optimized=False))
                )
            return collect(frame, *args, **options)

        monkeypatch.setattr(pl.LazyFrame, "collect", noting)

    def work(self, run, stage):
        work, read = super().work(run, stage), self.facts[stage.name]

        def watched(name, record):
            class Noting(Record):
                def __getattribute__(self, field):
                    if field in vars(record).keys() - {"fingerprint", "files"} and getattr(record, field):
                        read.add(name)
                    return super().__getattribute__(field)

            return Noting(**vars(record))

        work.inputs = {name: watched(name, record) for name, record in work.inputs.items()}
        self.running = stage.name
        return work

    def really_read(self, run):
        """By asset."""
        records, asset = self.run_all(run), {stage.name: stage.asset or stage.name for stage in self}
        self.running = None
        owner = {
            file: name
            for name, record in records.items()
            for files in record.files.values()
            for file in files
        }
        edges = defaultdict(set)
        for name in records:
            read = self.facts[name] | {owner[file] for file in self.files[name] if file in owner}
            edges[asset[name]] |= {asset[one] for one in read} - {asset[name]}
        return dict(edges)


@pytest.mark.parametrize("kind", [*STUDIES, "nightly"])
def test_what_each_stage_really_reads_is_its_edges(kind, tmp_path, monkeypatch):
    project = open_project(nightly(tmp_path)) if kind == "nightly" else study(tmp_path, kind)
    read = Watched(stages_of(project), monkeypatch).really_read(Run(project, project.config.day or DAY))
    graph = build_defs(project.root).resolve_asset_graph()
    edges = {
        name: {key.path[-1] for key in graph.get(dg.AssetKey(name)).parent_keys} - {"intake", "lexicons"}
        for name in read
    }
    if not project.settings.name:  # the scorers read messages for the readers' names alone
        read |= {name: read[name] | {"messages"} for name in ("lexicon_scores", "style_scores")}
    assert read == edges
    assert ("lexicon_scores" in edges["metric_tables"]) == (kind != "personas")


def test_a_stage_refuses_an_input_that_is_missing_or_stale(tmp_path):
    run = Run(open_project(nightly(tmp_path)), DAY)
    stages = stages_of(run.project)
    with pytest.raises(WhogetsError, match="needs deliveries, which has not been made"):
        stages.run(run, stages["metric_tables"])
    for name in ("deliveries", "messages", "data_checks", "parsed_messages", "lexicon_scores"):
        stages.run(run, stages[name])
    newer = Stages([replace(stage, version=99) if stage.name == "messages" else stage for stage in stages])
    with pytest.raises(WhogetsError, match="needs messages, which is out of date"):
        newer.run(run, newer["style_scores"])
    assert run.partition.record("style_scores") is None


def test_two_projects_are_guests_beside_a_teams_own_assets(tmp_path):
    log = tmp_path / "log.jsonl"
    audit = Project.for_files([log], Settings(by=["gender"], vectors="none"), tmp_path / "audit")

    @dg.asset
    def exported():
        write(log, rows(DAY, 20))

    @dg.asset
    def report():
        return None

    first = nightly(tmp_path / "first")
    merged = dg.Definitions.merge(
        dg.Definitions(
            [exported, report], resources={"project": "theirs"}, executor=dg.multiprocess_executor
        ),
        build_defs(first, key_prefix="bot", upstream=exported),
        build_defs(
            shutil.copytree(first, tmp_path / "second"), key_prefix=["mail", "eu"], upstream="exported"
        ),
        build_defs(audit.root, key_prefix="once", upstream=[exported.key]),
    )
    dg.Definitions.validate_loadable(merged)
    graph = merged.resolve_asset_graph()
    children = {key.to_user_string() for key in graph.get(exported.key).child_keys}
    assert children == {"bot/intake", "mail/eu/intake", "once/source_files"}
    assert dg.materialize([exported]).success
    assert merged.resolve_job_def("once_audit").execute_in_process(partition_key=audit.config.day).success
    assert (audit.root / "report.html").exists()
