"""The schedule and sensors, under a real Dagster daemon."""

import shutil
from datetime import UTC, datetime, timedelta

import dagster as dg
import pytest
from support.dagster_ui import (
    assert_checks_match_status,
    check_statuses,
    instigators,
    report_behind_check,
    server,
)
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
NIGHT, BLOCKED = day_name(1), day_name(3)
LEXICON = "axis: gender\ncategories:\n  communal: [office, leaflet, roof]\n"
LATE_FILES = """{sensorName: "late_files", repositoryName: "__repository__",
repositoryLocationName: "whogets.pipelines.definitions"}"""


def runs(ask, job):
    """The newest first."""
    found = ask("{runsOrError {... on Runs {results {jobName status tags {key value}}}}}")["runsOrError"]
    return [run for run in found["results"] if run["jobName"] == job]


@pytest.mark.long
def test_the_daemon_audits_a_night_late_files_and_an_edit_and_the_ui_shows_each_days_checks(tmp_path):
    log, port = tmp_path / "daemon.log", free_port()
    ask, folder = server(port), tmp_path / "project"
    config, lexicon = folder / "whogets.yaml", folder / "lexicons/ours.yaml"

    def after(job, count):
        wait_until(lambda: [run["status"] for run in runs(ask, job)] == ["SUCCESS"] * count, log, every=2)
        assert {day.state for day in all_days(open_project(folder))} == {"current"}
        assert_checks_match_status(check_statuses(ask), folder)

    with webhook() as hook:
        new_project(folder, config=f"webhook: {hook.url}\nheartbeat: {hook.url}")
        config.write_text(config.read_text().replace("0 2 * * *", "* * * * *"))
        with running([*COMMAND, "ui", "--project", folder, "--port", port], log):
            # The sensor would catch up on the night before the schedule's next tick.
            states = wait_until(lambda: instigators(ask), log, every=2)
            ask(f'mutation {{stopSensor(id: "{states["late_files"]}") {{__typename}}}}')
            write(folder / "inbox/night.jsonl", rows(NIGHT, 60, (0.95, 0.05)))
            take_in(open_project(folder))
            after("audit", 1)
            assert {"key": "dagster/schedule_name", "value": "nightly"} in runs(ask, "audit")[0]["tags"]
            ask(f'mutation {{stopRunningSchedule(id: "{states["nightly"]}") {{__typename}}}}')
            # Another night that fell during the test would call the heartbeat again.
            config.write_text(config.read_text().replace("* * * * *", f"0 {_hour_far_away()} * * *"))
            wait_until(lambda: hook.calls, log)  # the night is closed, so the next file is late

            ask(f"mutation {{startSensor(sensorSelector: {LATE_FILES}) {{__typename}}}}")
            write(folder / "inbox/earlier.jsonl", [*rows(DAYS[0], 30), *rows(DAYS[1], 30), *rows(BLOCKED, 2)])
            after("audit_days", 1)
            wait_until(lambda: any(BLOCKED in text for text in hook.texts), log)
            first = [results(folder, day) for day in DAYS]
            assert [found["counts"]["parsed"] for found in first] == [60, 60]

            lexicon.write_text("axis: gender\ncategories: [unclosed")
            wait_until(lambda: runs(ask, "load_lexicons")[0]["status"] == "FAILURE", log, every=2)
            wait_until(lambda: any("ours.yaml, line 2" in text for text in hook.texts), log)
            assert [results(folder, day) for day in DAYS] == first

            lexicon.write_text(LEXICON)
            after("audit_days", 2)
            assert [results(folder, day)["counts"]["parsed"] for day in DAYS] == [0, 0]
            wait_until(lambda: runs(ask, "load_lexicons")[0]["status"] == "SUCCESS", log, every=2)

            write(folder / "inbox/late.jsonl", rows(BLOCKED, 1, seed=1))
            after("audit", 2)
            assert results(folder, BLOCKED)["counts"]["read"] == 6
            wait_until(lambda: not history_is_stale(open_project(folder)), log, every=2)
            wait_until(lambda: any("Resolved: The run works again" in text for text in hook.texts), log)
            assert (sum("ours.yaml" in text for text in hook.texts), len(hook.calls)) == (1, 1)
            assert check_statuses(ask)[BLOCKED]["sample_size"] == "failed"
            assert report_behind_check(port, "messages", "sample_size", BLOCKED) == page_of(folder, BLOCKED)

    fresh = new_project(tmp_path / "fresh")
    shutil.copy(lexicon, fresh / "lexicons")
    write(fresh / "inbox/log.jsonl", [row for day in DAYS for row in rows(day, 30)])
    whogets("run", "--project", fresh)
    for name in DAYS:
        assert outcome(folder, name) == outcome(fresh, name)


def page_of(folder, day):
    return (folder / "reports" / day / "report.html").read_bytes()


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
