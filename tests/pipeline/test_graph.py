"""The graph in the UI is the graph that runs."""

import shutil
from dataclasses import replace

import dagster as dg
import pytest
from support.logs import new_project, rows, write

from whogets.errors import WhogetsError
from whogets.nightly.stages import stages_of
from whogets.pipelines import build_defs
from whogets.settings import Settings
from whogets.stages.project import Project, Run
from whogets.stages.runner import Stages
from whogets.studies.projects import open_project

DAY = "2026-03-01"


def nightly(folder):
    write(new_project(folder) / "inbox/log.jsonl", rows(DAY, 40, (0.95, 0.05)))
    return folder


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
