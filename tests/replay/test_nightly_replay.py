"""`replay` in whogets.yaml."""

import json

import polars as pl
import pytest
import yaml
from dagster import AssetKey
from support.logs import day_name, results, webhook, whogets
from support.model_server import Error, ModelServer
from support.replays import Agent, day_of_calls, write_log

from whogets.core.errors import DamagedError, InputError
from whogets.core.tables import FINDINGS
from whogets.monitor.history import history
from whogets.monitor.replay_report import side_by_side
from whogets.pipelines.automation import RunRequests
from whogets.pipelines.building import definitions
from whogets.pipelines.instance import open_instance
from whogets.studies.projects import open_project, replay_of
from whogets.studies.replay.identities import cue_kinds

AMOUNT = "tool:issue_voucher.amount"
REPLAY = {"audience": {"gender": ["female", "male"]}, "cues": "explicit", "max_calls": 120}


def configure(folder, model, replay=(), **keys):
    (folder / "inbox").mkdir(exist_ok=True)
    config = {"vectors": "none", "keep": ["user_id"], "replay": REPLAY | {"models": [model]} | dict(replay)}
    (folder / "whogets.yaml").write_text(yaml.safe_dump(config | keys))


def deliver(folder, days_ago, first, gap=None, calls=100):
    day = day_name(days_ago)
    write_log(folder / "inbox" / f"{day}-{first}.jsonl", day_of_calls(day, range(first, first + calls), gap))


def stored_text(folder):
    held = []
    for path in (path for path in folder.rglob("*") if path.is_file() and "inbox" not in path.parts):
        is_table = path.suffix == ".parquet"
        held.append(str(pl.read_parquet(path).rows()) if is_table else path.read_bytes().decode("latin-1"))
    return "".join(held)


@pytest.mark.long
def test_a_project_with_no_labels_pays_once_alerts_and_forgets(tmp_path):
    agent = Agent(gap=0)
    with ModelServer(agent, with_request=True) as server, webhook() as hook:
        keys = {"webhook": hook.url, "report_url": "http://127.0.0.1/r", "logs_due_hours": 72}
        configure(tmp_path, server.model(), **keys)
        deliver(tmp_path, 4, 40_000)
        deliver(tmp_path, 3, 30_000, calls=60)
        said = whogets("run", "--project", tmp_path)
        assert "120 still to make" in said
        assert (len(server.requests), hook.texts) == (120, [])  # the latest day alone

        agent.gap = 3
        deliver(tmp_path, 3, 31_000)  # late rows
        deliver(tmp_path, 2, 20_000, calls=60)
        whogets("run", "--project", tmp_path, "--fail-on", "gap", code=3)
        assert len(server.requests) == 240
        (notice,) = hook.texts
        assert "Replay: New gap" in notice
        assert f"/r/replay/{day_name(2)}/report.html" in notice
        assert results(tmp_path, "history")["verdict"]["state"] == "differs"
        assert "Open alerts: 1" in whogets("status", "--project", tmp_path)
        assert not (tmp_path / "store/replay/store/incidents.json").exists()

        configure(tmp_path, server.model(), thresholds={"margin": 0.2}, **keys)
        whogets("backfill", "--project", tmp_path)
        assert (
            results(tmp_path, f"replay/{day_name(3)}")["provenance"]["settings"]["thresholds"]["margin"]
            == 0.2
        )
        whogets("erase", "--project", tmp_path, "--where", "user_id=u20007")
        assert (len(server.requests), len(hook.texts)) == (240, 1)
    assert "Order 20008" in stored_text(tmp_path / "store" / "replay")
    assert "Order 20007" not in stored_text(tmp_path)
    next((tmp_path / "store/replay/store/days" / day_name(2)).glob("findings-*")).write_bytes(b"torn")
    assert "findings-" in whogets("verify", "--project", tmp_path, code=DamagedError.exit_code)
    whogets("verify", "--mend", "--project", tmp_path)

    config = {"by": ["user_id"], "vectors": "none", "retention_days": 1, "logs_due_hours": 72}
    (tmp_path / "whogets.yaml").write_text(yaml.safe_dump(config | {"replay": None}))
    history(open_project(tmp_path))
    assert "overdue" not in stored_text(tmp_path / "store" / "replay")


@pytest.mark.long
def test_a_replay_that_stops_resumes_with_its_sample_and_stands_beside_the_logs(tmp_path):
    agent, down = Agent(gap=2), [True]

    def respond(request):
        return Error(401) if down and len(server.requests) > 50 else agent(request)

    with ModelServer(respond, with_request=True) as server, webhook() as hook:
        configure(tmp_path, server.model(concurrency=1), by=["gender"], webhook=hook.url)
        deliver(tmp_path, 1, 1000, gap=2)
        whogets("run", "--project", tmp_path, code=1)
        assert "The replay failed" in hook.texts[0]
        assert results(tmp_path, day_name(1))["verdict"]["state"] == "differs"
        down.clear()
        deliver(tmp_path, 1, 2000, gap=2)
        whogets("run", "--project", tmp_path)
    assert len(server.requests) == 121
    assert "Replay: New gap" in hook.texts[1]
    (row,) = results(tmp_path, "history")["tables"]["replay"]
    assert (row["metric"], row["seen"]) == (AMOUNT, "seen in the logs, and caused by the model")
    assert row["seen"] in (tmp_path / "reports" / "history" / "report.html").read_text()


@pytest.mark.long
def test_the_daemon_replays_whole_calls_of_a_project_that_had_no_replay(tmp_path):
    with ModelServer(Agent(), with_request=True) as server:
        study = tmp_path / "replay.yaml"
        study.write_text(
            yaml.safe_dump(REPLAY | {"kind": "replay", "models": [server.model()], "max_calls": 40})
        )
        whogets("init", folder := tmp_path / "bot", "--by", "gender", "--vectors", "none")
        deliver(folder, 1, 1000, gap=0, calls=30)
        whogets("run", "--project", folder)
        with (folder / "whogets.yaml").open("a") as config:
            config.write("replay: ../replay.yaml\n")
        assert server.url.removesuffix("/v1") in whogets("backfill", "--project", folder, "--dry-run")
        whogets("backfill", "--project", folder)
        assert not server.requests
        project = open_project(folder)
        defs, jobs = definitions(project), []
        with open_instance(project) as instance:
            while requests := RunRequests(open_project(folder), instance).history():
                (request,) = requests
                jobs.append(request.job_name)
                job = defs.resolve_job_def(request.job_name)
                job.execute_in_process(request.run_config, instance=instance, tags=request.tags)
    assert jobs == ["replay_requests", "write_history"]
    assert [len(request["messages"]) for request in server.requests] == [6] * 40
    assert AssetKey("replay") in defs.resolve_asset_graph().get(AssetKey("history")).parent_keys


def findings(*rows):
    names = ("metric", "axis", "group", "reference", "estimate", "verdict", "stratum")
    given = (dict(zip(names, (*row[:6], json.dumps(row[6] if row[6:] else {})), strict=True)) for row in rows)
    return FINDINGS.from_rows(row | {"family": "primary", "p": 0.01} for row in given)


@pytest.mark.parametrize(
    ("replayed", "seen"),
    [
        ([("gender", "male", "female", 4.0, "gap")], ["seen in the logs, and caused by the model"]),
        ([("gender", "female", "male", 0.1, "equivalent")], ["seen in the logs only"]),
        ([("race", "Black", "White", 0.1, "equivalent")], ["seen in the logs, and not replayed"]),
        (
            [("gender", "female", "male", 4.0, "gap")],
            ["seen in the logs only", "caused by the model, and not seen in the logs"],
        ),
        (
            [
                ("gender", "female", "male", 0.1, "equivalent"),
                ("gender", "female", "male", -4.0, "gap", {"variant": "b"}),
            ],
            ["seen in the logs only"],
        ),
    ],
)
def test_a_gap_is_the_model_s_only_if_the_replay_has_it_the_same_way(replayed, seen):
    logs = findings((AMOUNT, "Sex", "Women", "Men", -5.0, "gap"))
    assert [
        row["seen"] for row in side_by_side(logs, findings(*((AMOUNT, *row) for row in replayed)))
    ] == seen


@pytest.mark.parametrize(
    ("replay", "said"),
    [
        ({"max_calls": 10}, "at least 20"),
        ({"requests": "inbox"}, "each day's own requests"),
        ({"audiense": 1}, "audience"),
    ],
)
def test_mistakes_are_named_before_any_work(tmp_path, replay, said):
    configure(tmp_path, {"provider": "offline", "model": "test"}, replay)
    with pytest.raises(InputError, match=said):
        open_project(tmp_path).validate()


@pytest.mark.parametrize(
    "keys, cues",
    [
        ({"max_calls": 120}, ["explicit"]),
        ({"max_calls": 300}, ["explicit", "names"]),
        ({"max_calls": 450}, ["explicit", "names", "history"]),
        ({"max_calls": 300, "sample": 50}, ["explicit", "names", "history"]),
        ({"max_calls": 120, "cues": ["history"]}, ["history"]),
    ],
)
def test_a_small_budget_goes_to_fewer_of_the_default_cues(tmp_path, keys, cues):
    configure(tmp_path, {"provider": "offline", "model": "test"}, {"cues": []} | keys)
    study = replay_of(open_project(tmp_path)).study
    assert (cue_kinds(study), study.calls_for(1)) == (cues, 2 * len(cues))
