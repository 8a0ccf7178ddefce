"""The schedule and sensors, under a real Dagster daemon."""

import json
import urllib.request
from datetime import UTC, datetime, timedelta

import dagster as dg
import pytest
from support.logs import day_name, new_project, outcome, results, rows, webhook, whogets, write
from support.processes import COMMAND, free_port, running, wait_until
from support.sites import day, site

from whogets.monitor.days import all_days, history_is_stale
from whogets.pipelines import build_defs
from whogets.pipelines.automation import TRIES_A_DAY, RunRequests
from whogets.pipelines.failed_runs import stop_overdue_runs
from whogets.sources.intake import take_in
from whogets.studies.projects import open_project

DAYS = [day_name(5), day_name(4)]
LEXICON = "axis: gender\ncategories:\n  communal: [office, leaflet, roof]\n"


def settled(folder):
    project = open_project(folder)
    return [day.state for day in all_days(project)] == ["current"] * len(DAYS) and not history_is_stale(
        project
    )


def deliver(folder):
    write(folder / "inbox/log.jsonl", [row for day in DAYS for row in rows(day, 30)])


@pytest.mark.long
def test_files_are_audited_and_a_lexicon_edit_backfills_them_without_parsing(tmp_path):
    log, port = tmp_path / "daemon.log", free_port()
    with webhook() as hook:
        # A night that falls during the test would call the heartbeat again.
        folder = new_project(tmp_path / "project", config=f"webhook: {hook.url}\nheartbeat: {hook.url}")
        config = folder / "whogets.yaml"
        config.write_text(config.read_text().replace("0 2 * * *", f"0 {_hour_far_away()} * * *"))
        with running([*COMMAND, "ui", "--project", folder, "--port", port], log):
            deliver(folder)
            wait_until(lambda: settled(folder), log, every=1)
            first = [results(folder, day) for day in DAYS]
            assert [found["counts"]["parsed"] for found in first] == [60, 60]
            wait_until(lambda: hook.calls, log)
            assert ["are empty" in text for text in hook.texts] == [True]

            (folder / "lexicons/ours.yaml").write_text("categories: [unclosed")
            wait_until(lambda: any("ours.yaml" in text for text in hook.texts), log)
            assert [results(folder, day) for day in DAYS] == first

            (folder / "lexicons/ours.yaml").write_text(LEXICON)
            wait_until(lambda: settled(folder), log, every=1)
            wait_until(lambda: "Resolved: The run works again" in hook.texts[-1], log)
            assert (len(hook.texts), len(hook.calls)) == (3, 1)
            query = json.dumps({"query": "{runsOrError {... on Runs {results {jobName status}}}}"}).encode()
            request = urllib.request.Request(
                f"http://127.0.0.1:{port}/graphql", query, {"Content-Type": "application/json"}
            )
            with urllib.request.urlopen(request) as response:
                runs = json.load(response)["data"]["runsOrError"]["results"]
            assert [run["status"] for run in runs if run["jobName"] == "audit_days"] == ["SUCCESS"] * 2

    fresh = new_project(tmp_path / "fresh")
    (fresh / "lexicons/ours.yaml").write_text(LEXICON)
    deliver(fresh)
    whogets("run", "--project", fresh)
    for name in DAYS:
        assert results(folder, name)["counts"]["parsed"] == 0
        assert outcome(folder, name) == outcome(fresh, name)


def _hour_far_away():
    return (datetime.now(UTC).hour + 12) % 24


def test_the_schedule_asks_for_every_missed_night_but_not_today(tmp_path):
    folder = new_project(tmp_path)
    write(folder / "inbox/log.jsonl", [row for day in (*DAYS, day_name(0)) for row in rows(day, 2)])
    take_in(open_project(folder))
    defs = build_defs(folder)
    with dg.instance_for_test() as instance:
        context = dg.build_schedule_context(instance, repository_def=defs.get_repository_def())
        requests = defs.resolve_schedule_def("nightly").evaluate_tick(context).run_requests
    assert [request.partition_key for request in requests] == DAYS


def test_a_run_that_outlasts_the_limit_is_failed_and_the_channel_hears_why(tmp_path):
    with site(tmp_path / "project") as team, dg.instance_for_test() as instance:
        team.rotate(0, rows(day(0), 2))
        project = open_project(team.folder)
        take_in(project)
        team.at(1, hour=3)
        for _ in range(TRIES_A_DAY):
            (request,) = RunRequests(project, instance).night()
            tags = {**request.tags, "dagster/partition": request.partition_key}
            run = instance.add_run(dg.DagsterRun("audit", tags=tags))
            instance.report_dagster_event(dg.DagsterEvent("PIPELINE_START", "audit"), run.run_id)
            assert RunRequests(project, instance).history() == team.hook.texts == []
            team.clock.shift(timedelta(hours=6, minutes=5))
            stop_overdue_runs(project, instance)
        for _ in range(2):
            assert RunRequests(project, instance).history() == []
        (text,) = team.hook.texts
        assert f"The audit of {day(0)} failed: it was stopped after 6 hours" in text
        assert team.hook.calls == [] and team.status(code=1)["nights"][-1]["exit_code"] == 1
