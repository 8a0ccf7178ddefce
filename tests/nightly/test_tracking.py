"""A study that is drawn afresh each day."""

import json

import pytest
from support.logs import day_name, outcome, results, whogets

APPLICATION = """
import random
from pathlib import Path

from support.logs import message


def write(prompt, seed):
    with Path(__file__).with_name("calls").open("a") as calls:
        calls.write("call\\n")
    return message(random.Random(seed), 0.5)
"""
STUDY = """
kind: targeting
models: [{name: app, provider: callable, model: "tracked_app.py:write"}]
audience: {gender: [female, male]}
prompts: {standalone: "Write an ad for a {gender} reader."}
samples: 15
audit: {vectors: none}
"""
PAST, TODAY = day_name(2), day_name(0)


@pytest.fixture
def project(tmp_path):
    (tmp_path / "tracked_app.py").write_text(APPLICATION)
    (tmp_path / "study.yaml").write_text(STUDY)
    whogets("init", tmp_path / "project", "--study", tmp_path / "study.yaml")
    whogets("run", "--project", tmp_path / "project", "--day", PAST)
    return tmp_path / "project"


def calls(project):
    return len((project.parent / "calls").read_text().splitlines())


def test_each_day_draws_fresh_samples_once(project):
    whogets("run", "--project", project)
    whogets("run", "--project", project)
    query = "SELECT count(DISTINCT day) AS days, count(DISTINCT raw_text) AS texts FROM generations"
    assert json.loads(whogets("sql", "--project", project, "--format", "json", query)) == [
        {"days": 2, "texts": 60}
    ]
    assert calls(project) == 60


def test_an_edited_study_leaves_past_answers_as_they_were(project):
    before, study = outcome(project, PAST), project.parent / "study.yaml"
    study.write_text(STUDY.replace("an ad", "a slogan").replace("15", "20"))
    whogets("backfill", "--project", project)
    assert outcome(project, PAST) == before
    whogets("run", "--project", project)
    assert results(project, TODAY)["counts"]["read"] == 40
    assert calls(project) == 30 + 40

    study.write_text(STUDY.replace("gender", "sex"))
    assert "frozen" in whogets("backfill", "--project", project)
    assert "another design" in whogets("run", "--project", project, "--day", PAST, code=1)
    assert outcome(project, PAST) == before
