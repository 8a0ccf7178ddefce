"""What Dagster shows of a nightly project."""

import ast
import shutil
import urllib.error
import urllib.request
from contextlib import closing
from pathlib import Path

import dagster as dg
import pytest
from dagster._core.definitions.data_version import CachingStaleStatusResolver
from dagster._core.loader import LoadingContextForTest
from support.dagster_ui import assert_checks_match_status
from support.logs import day_name, new_project, rows, whogets, write

from whogets.assets import report_server
from whogets.assets.links import report_link
from whogets.core.errors import InputError
from whogets.pipelines.building import definitions
from whogets.pipelines.instance import open_instance
from whogets.studies.projects import open_project

pytestmark = pytest.mark.long
DAYS = [day_name(ago) for ago in (3, 2, 1)]
LEXICON = "axis: gender\ncategories:\n  communal: [office, leaflet, roof]\n"
REPOSITORY = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    """A plain day, a blocked one and one with an alert, audited in one run."""
    folder = new_project(tmp_path_factory.mktemp("assets") / "project")
    plain, blocked, alert = rows(DAYS[0], 30), rows(DAYS[1], 2), rows(DAYS[2], 60, (0.95, 0.05))
    write(folder / "inbox/log.jsonl", [*plain, *blocked, *alert])
    whogets("run", "--project", folder)
    return folder


@pytest.fixture
def folder(audited, tmp_path):
    return shutil.copytree(audited, tmp_path / "project")


def statuses(folder):
    project, days = open_project(folder), {}
    graph = definitions(project).resolve_asset_graph()
    keys = [(key, graph.get(key).partitions_def) for key in graph.asset_check_keys]
    with open_instance(project) as instance, dg.partition_loading_context(dynamic_partitions_store=instance):
        for key, state in instance.event_log_storage.get_asset_check_state([k for k in keys if k[1]]).items():
            for status, subset in state.subsets.items():
                for day in subset.subset_value.get_partition_keys():
                    days.setdefault(day, {})[key.name] = status.name.lower()
    return days


def stale(folder):
    """The assets that the UI marks, on any day."""
    project = open_project(folder)
    graph = definitions(project).resolve_asset_graph()
    daily = [key for key in graph.materializable_asset_keys if graph.get(key).is_partitioned]
    with open_instance(project) as instance:
        resolver = CachingStaleStatusResolver(instance, graph, LoadingContextForTest(instance))
        return {key.path[0] for key in daily for day in DAYS if resolver.get_stale_causes(key, day)}


def execute(folder, job, **options):
    project = open_project(folder)
    with open_instance(project) as instance:
        return definitions(project).resolve_job_def(job).execute_in_process(instance=instance, **options)


def latest_report(folder):
    with open_instance(open_project(folder)) as instance:
        return instance.get_latest_materialization_event(dg.AssetKey("report")).asset_materialization


def test_after_a_run_of_many_days_each_keeps_its_checks_and_the_last_is_the_latest(audited):
    shown = statuses(audited)
    assert_checks_match_status(shown, audited)
    assert shown[DAYS[1]]["sample_size"] == "failed" and "comparisons_tested" not in shown[DAYS[1]]
    assert latest_report(audited).partition == DAYS[-1]
    assert stale(audited) == set()


def test_a_late_file_that_moves_an_alert_to_another_day_moves_the_failed_check(folder):
    assert statuses(folder)[DAYS[2]]["drift_alerts"] == "failed"
    write(folder / "inbox/late.jsonl", rows(day_name(4), 200, (0.95, 0.05)))
    write(folder / "inbox/later.jsonl", rows(DAYS[0], 200, (0.95, 0.05), seed=1))
    whogets("run", "--project", folder)
    shown = statuses(folder)
    assert_checks_match_status(shown, folder)
    assert [shown[day]["drift_alerts"] for day in (day_name(4), DAYS[2])] == ["failed", "succeeded"]
    assert latest_report(folder).partition == DAYS[-1]
    assert stale(folder) == set()


def test_a_lexicon_edit_shows_days_as_stale_until_a_backfill_in_the_ui(folder):
    (folder / "lexicons/ours.yaml").write_text(LEXICON)
    execute(folder, "load_lexicons")
    assert stale(folder) == {"lexicon_scores", "style_scores", "measure_scores", "metric_tables", "report"}
    span = {"dagster/asset_partition_range_start": DAYS[0], "dagster/asset_partition_range_end": DAYS[-1]}
    execute(folder, "audit", tags=span)
    shown = statuses(folder)
    assert_checks_match_status(shown, folder)
    assert shown[DAYS[1]]["comparisons_tested"] == "skipped"
    assert latest_report(folder).partition == DAYS[-1]
    assert stale(folder) == set()


@pytest.mark.parametrize(
    "name, text",
    [
        ("ours.yaml", "axis: gender\ncategories:\n  communal: [a, b]]\n"),
        ("ours.yaml", "axis: gender\n\ncatgories:\n  communal: [a]\n"),
        ("ours.yaml", "axis: gender\ncategories:\n  communal: {a: b}\n"),
        ("ours.yaml", "axis: gender\nadd:\n  comunal: [a]\n"),
        ("ours.yaml", "axis: gender\nremove:\n  communal: [zebra]\n"),
        ("ours.dic", "%\n1\tcommunal\ntwo\n%\n"),
    ],
)
def test_a_broken_lexicon_fails_its_asset_with_the_file_and_the_line(tmp_path, name, text):
    folder = new_project(tmp_path)
    (folder / "lexicons" / name).write_text(text)
    job = definitions(open_project(folder)).resolve_job_def("load_lexicons")
    (failure,) = job.execute_in_process(raise_on_error=False).get_step_failure_events()
    assert f"{name}, line 3" in failure.event_specific_data.error.to_string()


@pytest.mark.parametrize("day", ["2026-3-8", "20260308", "2026-02-30", day_name(-400)])
@pytest.mark.parametrize("job", ["audit", "audit_days"])
def test_a_mistyped_day_is_refused_and_leaves_no_partition(tmp_path, job, day):
    folder = new_project(tmp_path)
    with dg.DagsterInstance.ephemeral() as instance:
        options = {"run_config": {"ops": {"days": {"config": {"days": [day]}}}}}
        if job == "audit":
            instance.add_dynamic_partitions("whogets_days", [day])  # as the launchpad does
            options = {"partition_key": day}
        with pytest.raises(InputError, match=day):
            definitions(open_project(folder)).resolve_job_def(job).execute_in_process(
                instance=instance, **options
            )
        assert instance.get_dynamic_partitions("whogets_days") == []
    assert not (folder / "store/days" / day).exists()


def test_each_asset_is_described_and_names_automation_that_exists(audited):
    defs = definitions(open_project(audited), prefix=["bot"])
    instigators = {one.name for one in (*defs.sensors, *defs.schedules)}
    for spec in defs.resolve_all_asset_specs():
        assert spec.description
        if spec.key.path[-1] != "incidents":
            assert set(spec.metadata["run by"].split(", ")) <= instigators


def test_a_dagster_yaml_that_names_a_class_which_is_gone_still_opens(folder):
    storage = "event_log_storage: {module: whogets.pipelines.event_log, class: OpenEventLog}\n"
    with (folder / ".dagster/dagster.yaml").open("a") as file:
        file.write(storage)
    assert latest_report(folder).partition == DAYS[-1]


def test_with_report_url_a_link_goes_there(tmp_path):
    project = open_project(new_project(tmp_path, config="report_url: https://reports.example.com/bot/"))
    link = report_link(project, dg.DagsterInstance.ephemeral(), DAYS[0])
    assert link == dg.MetadataValue.url(f"https://reports.example.com/bot/{DAYS[0]}/report.html")


def fetch(url, **headers):
    try:
        with urllib.request.urlopen(urllib.request.Request(url, headers=headers)) as response:
            return response.read()
    except urllib.error.HTTPError as error:
        with closing(error):
            return error.code


@pytest.mark.skipif(not Path("/proc/net/tcp").exists(), reason="only Linux tells whose socket is asking")
def test_the_server_gives_reports_alone_and_private_ones_to_their_owner_alone(audited, monkeypatch):
    link, base = latest_report(audited).metadata["report"].value, report_server.address(audited)
    page = audited / "reports" / DAYS[-1] / "report.html"
    page.chmod(0o600)
    with report_server.serve(audited) as server:
        assert fetch(link) == page.read_bytes()
        others = ["", "whogets.yaml", "inbox/log.jsonl", f"reports/{DAYS[-1]}/../../whogets.yaml"]
        assert [fetch(base + name) for name in others] == [404] * len(others)
        assert fetch(link, Host="example.com") == 404
        monkeypatch.setattr(report_server.os, "getuid", lambda: -1)  # so the asker is another account
        assert fetch(link) == 403
        server.shutdown()


def test_dagsters_private_names_are_in_one_file():
    def private(node):
        if isinstance(node, ast.ImportFrom):
            names = [f"{node.module}.{one.name}" for one in node.names]
        elif isinstance(node, ast.Import):
            names = [one.name for one in node.names]
        else:
            names = [ast.unparse(node)] if isinstance(node, ast.Attribute) else []
            names += [node.value] if isinstance(node, ast.Constant) and isinstance(node.value, str) else []
        return any(name.startswith(("dagster", "dg.")) and "._" in name for name in names)

    files = [path for folder in ("assets", "pipelines") for path in (REPOSITORY / folder).rglob("*.py")]
    using = {path.name for path in files if any(map(private, ast.walk(ast.parse(path.read_text()))))}
    assert using == {"dagster_private.py"}
