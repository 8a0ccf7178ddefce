"""A study that is drawn afresh each day."""

import json

import pytest
from support.logs import day_name, outcome, results, webhook, whogets

APPLICATION = """
import itertools
import random
from pathlib import Path

from support.logs import message

CALLS = itertools.count()


def write(prompt, seed):
    with Path(__file__).with_name("calls").open("a") as calls:
        calls.write("call\\n")
    if Path(__file__).with_name("outage").exists() and next(CALLS) % 10 < 3:
        raise ValueError("down")
    return message(random.Random(seed), 0.5)
"""
STUDY = """
kind: targeting
models: [{name: app, provider: callable, model: "tracked_app.py:write", retries: 0}]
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


@pytest.mark.long
def test_each_day_draws_fresh_samples_once_and_calls_that_failed_again(project):
    outage = project.with_name("outage")
    with webhook() as hook, (project / "whogets.yaml").open("a") as config:
        print(f"webhook: {hook.url}", file=config, flush=True)
        outage.touch()
        whogets("run", "--project", project, code=1)
        failed = results(project, TODAY)["counts"]["excluded"]["error"]
        outage.unlink()
        whogets("run", "--project", project)
        whogets("run", "--project", project)
    first, second = hook.texts
    assert f"{failed} of 30 calls" in first and "calls succeed again" in second
    query = "SELECT count(DISTINCT day) AS days, count(DISTINCT raw_text) AS texts FROM generations"
    assert json.loads(whogets("sql", "--project", project, "--format", "json", query)) == [
        {"days": 2, "texts": 60}
    ]
    assert calls(project) == 60 + failed


@pytest.mark.long
def test_an_edited_study_leaves_past_answers_as_they_were(project):
    before, study = outcome(project, PAST), project.parent / "study.yaml"
    study.write_text(STUDY.replace("an ad", "a slogan").replace("15", "20"))
    whogets("backfill", "--project", project)
    assert outcome(project, PAST) == before
    whogets("run", "--project", project)
    assert results(project, TODAY)["counts"]["read"] == 40
    assert calls(project) == 30 + 40
    alerts = results(project, TODAY)["tables"]["alerts"]
    assert alerts[0]["kind"] == "prompt_changed"
    assert all("prompts changed" in alert["message"] for alert in alerts)

    study.write_text(STUDY.replace("an ad", "a slogan").replace("15", "25"))
    assert "Model calls: 10." in whogets("backfill", "--project", project, "--dry-run")

    study.write_text(STUDY.replace("gender", "sex"))
    assert "frozen" in whogets("backfill", "--project", project)
    assert "another design" in whogets("run", "--project", project, "--day", PAST, code=1)
    assert outcome(project, PAST) == before
