"""Many days in one run."""

import shutil

import dagster as dg
import pytest
from dagster._core.definitions.data_version import CachingStaleStatusResolver
from dagster._core.loader import LoadingContextForTest
from support.logs import day_name, finding, new_project, outcome, results, rows, whogets, write
from support.processes import COMMAND, running, wait_until

from whogets.core.errors import InputError
from whogets.engine.runner import phases
from whogets.monitor.days import all_days
from whogets.monitor.erasure import Erasure
from whogets.monitor.history import history
from whogets.monitor.stages import stages_of
from whogets.pipelines.automation import RunRequests
from whogets.pipelines.building import definitions
from whogets.pipelines.instance import open_instance
from whogets.studies.projects import open_project

pytestmark = pytest.mark.long
DAYS = [day_name(ago) for ago in (4, 3, 2, 1)]
LEXICON = "axis: gender\ncategories:\n  communal: [office, leaflet, roof]\n"


def delivered(folder, days=DAYS):
    write(folder / "inbox/log.jsonl", [row for day in days[:-1] for row in rows(day, 30)])
    write(folder / "inbox/last.jsonl", rows(days[-1], 60, (0.95, 0.05)))
    return folder


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    config = "report_url: https://reports.example.com/"  # so that a copy of the project has the same links
    folder = delivered(new_project(tmp_path_factory.mktemp("batches") / "project", config=config))
    whogets("run", "--project", folder)
    return folder


@pytest.fixture
def edited(audited, tmp_path):
    folder = shutil.copytree(audited, tmp_path / "project")
    (folder / "lexicons/ours.yaml").write_text(LEXICON)
    return folder


def test_one_run_logs_each_days_materializations_and_checks(audited):
    assert [results(audited, day)["counts"]["parsed"] for day in DAYS] == [60, 60, 60, 120]
    assert "lexicon:communal" in {row["metric"] for row in results(audited, DAYS[-1])["tables"]["alerts"]}
    with open_instance(open_project(audited)) as instance:
        assert [run.job_name for run in instance.get_runs()] == [
            "write_history",
            "audit_days",
            "take_in_files",
        ]
        for asset in ("messages", "alerts", "report"):
            assert instance.get_materialized_partitions(dg.AssetKey(asset)) == set(DAYS)
        graph = definitions(open_project(audited)).resolve_asset_graph()
        stale = CachingStaleStatusResolver(instance, graph, LoadingContextForTest(instance))
        assert stale.get_stale_causes(dg.AssetKey("report"), DAYS[0]) == []
        key = dg.AssetCheckKey(dg.AssetKey("alerts"), "drift_alerts")
        checks = instance.event_log_storage.get_asset_check_execution_history(key, limit=10)
        assert {(check.partition, check.status.name) for check in checks} == {
            (day, "FAILED" if day == DAYS[-1] else "SUCCEEDED") for day in DAYS
        }
        (seen,) = instance.fetch_observations(dg.AssetKey("history"), limit=1).records
        assert seen.asset_observation.metadata["state"].value == "needs_person"


def test_a_dry_run_says_what_is_stale_and_why_and_the_sensor_asks_for_one_run(edited):
    output = whogets("backfill", "--project", edited, "--dry-run", "--from", DAYS[1], "--to", DAYS[2])
    assert f"{DAYS[1]} to {DAYS[2]} (2 days): another instrument for lexicon:communal" in output
    assert (
        "lexicon_scores, tone_sample, metric_tables" in output
        and "parsed" not in output
        and "Model calls: 0." in output
    )
    project = open_project(edited)
    assert {day.state for day in all_days(project)} == {"stale"}
    with dg.instance_for_test() as instance:
        (request,) = RunRequests(project, instance).stale_days()
    assert (request.job_name, request.run_config["ops"]["days"]["config"]["days"]) == ("audit_days", DAYS)
    whogets("backfill", "--project", edited, "--from", DAYS[2], "--to", DAYS[1], code=2)


def test_a_backfill_in_the_ui_is_one_run_that_logs_each_day(edited):
    project = open_project(edited)
    job = definitions(project).resolve_job_def("audit")
    assert job.backfill_policy == dg.BackfillPolicy.single_run()
    span = {"dagster/asset_partition_range_start": DAYS[0], "dagster/asset_partition_range_end": DAYS[-1]}
    with open_instance(project) as instance:
        done = job.execute_in_process(instance=instance, tags=span)
    assert {day.state for day in all_days(open_project(edited))} == {"current"}
    made = {one.partition: one.metadata for one in done.asset_materializations_for_node("report")}
    assert [made[day]["verdict"].value for day in DAYS] == [
        results(edited, day)["verdict"]["state"] for day in DAYS
    ]
    assert all("ours.yaml" in str(one["lexicon files"]) for one in made.values())
    checks = [one for one in done.get_asset_check_evaluations() if one.check_name == "drift_alerts"]
    assert [(one.partition, one.passed) for one in checks] == [
        (day, not results(edited, day)["tables"]["alerts"]) for day in DAYS
    ]


def window_record(folder):
    return open_project(folder).store.window.record("wording")


def times_logged(instance, asset, day=DAYS[0]):
    return len(instance.fetch_materializations(dg.AssetRecordsFilter(dg.AssetKey(asset), [day]), 9).records)


def test_a_backfill_checks_the_new_lexicon_and_redoes_only_what_that_bears_on(edited):
    (edited / "lexicons/ours.yaml").write_text(LEXICON.replace("office, leaflet, roof", "zebra"))
    window, wording = window_record(edited), finding(results(edited, "history"), "guessability")
    whogets("backfill", "--project", edited)
    (check,) = (one for one in results(edited, DAYS[0])["checks"] if one["name"] == "lexicon_coverage")
    assert "lexicon:communal never hits" in check["detail"]
    assert window.files and window_record(edited) == window
    assert finding(results(edited, "history"), "guessability")["p"] == wording["p"]
    with open_instance(open_project(edited)) as instance:
        assert [times_logged(instance, one) for one in ("parsed_messages", "lexicon_scores")] == [1, 2]
        graph = definitions(open_project(edited)).resolve_asset_graph()
        stale = CachingStaleStatusResolver(instance, graph, LoadingContextForTest(instance))
        assert stale.get_stale_causes(dg.AssetKey("report"), DAYS[0]) == []


def test_the_window_s_wording_follows_late_rows_damage_and_erasure(audited, tmp_path):
    folder = shutil.copytree(audited, tmp_path / "project")
    window, before = open_project(folder).store.window, finding(results(folder, "history"), "guessability")
    (window.folder / window_record(folder).files["wording_ranks"][0]).write_bytes(b"damaged")
    (again,) = history(open_project(folder)).findings.filter(metric="guessability").to_dicts()
    assert again["p"] == pytest.approx(before["p"])

    write(folder / "inbox/late.jsonl", late := rows(DAYS[0], 10, seed=7))
    whogets("run", "--project", folder)
    assert finding(results(folder, "history"), "guessability")["n"] == before["n"] + 10

    erasure = Erasure(open_project(folder), "text", [late[0]["text"]])
    assert erasure.carry_out() and not window.folder.exists()


def test_only_what_looks_at_a_model_or_other_days_stays_in_one_process(audited):
    serial = [
        name for one in phases(stages_of(open_project(audited))) if not one.parallel for name in one.stages
    ]
    assert serial == ["deliveries", "judgements", "alerts", "changes"]


@pytest.mark.parametrize("day", ["2026-3-8", "20260308", "yesterday", day_name(-30)])
def test_a_mistyped_day_is_refused_and_becomes_no_partition(audited, day):
    job = definitions(open_project(audited)).resolve_job_def("audit_days")
    config = {"ops": {"days": {"config": {"days": [DAYS[0], day]}}}}
    with dg.DagsterInstance.ephemeral() as instance:
        with pytest.raises(InputError, match=day):
            job.execute_in_process(config, instance=instance)
        assert instance.get_dynamic_partitions("whogets_days") == []


def test_a_day_that_fails_stops_no_other(edited):
    (edited / "reports" / DAYS[1] / "report.md").write_text("Notes of our own.")
    output = whogets("backfill", "--project", edited, code=2)
    assert f"{DAYS[1]}: failed" in output
    assert [day.state for day in all_days(open_project(edited))] == ["current", "stale", "current", "current"]

    # A failed run can leave any asset marked as failed in Dagster, so the next one logs them all.
    (edited / "reports" / DAYS[1] / "report.md").unlink()
    (edited / "lexicons/ours.yaml").write_text(LEXICON.replace("roof", "bill"))
    whogets("backfill", "--project", edited)
    with open_instance(open_project(edited)) as instance:
        assert times_logged(instance, "parsed_messages") == 2


def test_two_workers_that_are_killed_midway_end_as_days_run_in_order(tmp_path):
    days, log = [day_name(ago) for ago in range(8, 0, -1)], tmp_path / "log"
    folder = delivered(new_project(tmp_path / "project", config="workers: 2"), days)
    with running([*COMMAND, "run", "--project", folder], log):
        wait_until(lambda: any(folder.glob("reports/*/report.html")), log, every=0.02)
    (folder / "lexicons/ours.yaml").write_text(LEXICON.replace("communal", "thrift"))
    whogets("backfill", "--project", folder)

    fresh = delivered(new_project(tmp_path / "fresh"), days)
    shutil.copy(folder / "lexicons/ours.yaml", fresh / "lexicons")
    for day in days:
        whogets("run", "--project", fresh, "--day", day)
    for day in days:
        assert outcome(folder, day) == outcome(fresh, day)
    with open_instance(open_project(folder)) as instance:
        assert all(run.is_finished for run in instance.get_runs())
