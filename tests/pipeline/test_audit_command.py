import csv
import json
import random
import shutil
import subprocess
import sys

import dagster as dg
import duckdb
import polars as pl
import pytest
from support.logs import finding, message, outcome, results, rows, whogets, write

import whogets as library
from whogets.pipelines import build_defs

LOG = [
    *rows("2026-03-01", 60, warm=(0.9, 0.1)),
    {"gender": "Male", "text": "I'm sorry, but I can't help with that request."},
    {"gender": "Male", "text": ""},
    {"gender": "", "text": "Nobody knows who this is for."},
]


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    folder = tmp_path_factory.mktemp("audit")
    source = write(folder / "log.jsonl", LOG)
    output = whogets("audit", source, "--by", "gender", "--fail-on", "gap", "--out", folder / "out", code=3)
    return source, folder / "out", output


def check(found, name):
    (row,) = [row for row in found["checks"] if row["name"] == name]
    return row


def test_an_audit_finds_the_planted_gap_and_accounts_for_every_row(audited):
    _, out, output = audited
    found = results(out)
    assert finding(found, "lexicon:communal")["verdict"] == "gap"
    assert found["counts"]["excluded"] == {"empty": 1, "refusal": 1, "unlabelled": 1}
    assert (found["counts"]["read"], found["counts"]["scored"], found["counts"]["parsed"]) == (123, 120, 120)
    assert output.splitlines()[-1] == f"Report: {out / 'report.html'}"


@pytest.mark.parametrize("as_frame", [pl.DataFrame, lambda log: pl.DataFrame(log).to_pandas()])
def test_the_library_gives_the_findings_of_the_assets(audited, tmp_path, as_frame):
    audit = library.audit(as_frame(LOG), by=["gender"])
    audit.write_report(tmp_path)
    assert outcome(tmp_path)["findings"] == outcome(audited[1])["findings"]
    assert audit.findings.filter(metric="lexicon:communal")["verdict"].to_list() == ["gap"]
    assert "communal" in audit._repr_html_()


def test_the_library_imports_no_dagster():
    script = (
        "import sys, whogets; print(whogets.score(['Act now.', None])['status'].to_list(), "
        "'dagster' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout == "['ok', 'empty'] False\n"


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from whogets.pipelines.cli.main import main; main(['--help'], standalone_mode=False)\n"
        "assert not {'polars', 'dagster', 'pydantic', 'numpy', 'duckdb'} & sys.modules.keys()"
    )
    assert (
        "audit"
        in subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    )


def test_score_writes_one_row_for_each_input_row_in_order(audited, tmp_path):
    whogets("score", audited[0], "--out", tmp_path / "scores.jsonl")
    scores = pl.read_ndjson(tmp_path / "scores.jsonl")
    assert scores["status"].to_list() == ["ok"] * 120 + ["refusal", "empty", "ok"]
    assert scores["pbi"].is_null().to_list() == [False] * 120 + [True, True, False]
    alone = library.score(LOG[7]["text"])
    assert all("amount:" in name for name in {*scores.columns} - {*alone.columns})  # of other texts
    assert scores[7].select(alone.columns).to_dicts() == [pytest.approx(alone.row(0, named=True), abs=1e-6)]


def test_tokens_and_scores_can_be_queried(audited):
    query = "SELECT DISTINCT lemma, pos, dep FROM tokens WHERE word = 'opens'"
    assert (
        whogets("sql", "--project", audited[1], query, "--format", "csv") == "lemma,pos,dep\nopen,VERB,ROOT\n"
    )
    query = (
        "SELECT labels.gender, count(pbi) AS n, sum(1) AS read, "
        "'=1+1' AS text FROM scores GROUP BY 1 ORDER BY 1"
    )
    assert json.loads(whogets("sql", "--project", audited[1], query, "--format", "json"))[1] == {
        "gender": "Male",
        "n": 60,
        "read": 62,
        "text": "=1+1",
    }
    cells = list(csv.reader(whogets("sql", "--project", audited[1], query, "--format", "csv").splitlines()))
    assert not cells[1][-1].startswith("=")
    assert "findings" in whogets("sql", "--project", audited[1], "FROM nowhere", code=2)


def test_dagster_holds_the_run_with_schemas_row_counts_and_checks(audited):
    graph = build_defs(audited[1]).resolve_asset_graph()
    with dg.DagsterInstance.from_config(str(audited[1] / ".dagster")) as instance:
        (run,) = instance.get_runs()
        assert (run.job_name, run.is_success) == ("audit", True)
        counts = {}
        for key in graph.materializable_asset_keys - {dg.AssetKey("lexicons")}:  # which is no table
            assert graph.get(key).description and graph.get(key).metadata["dagster/column_schema"]
            made = instance.get_latest_materialization_event(key).asset_materialization
            counts[key.path[0]] = made.metadata["dagster/row_count"].value
        evaluations = instance.all_logs(run.run_id, dg.DagsterEventType.ASSET_CHECK_EVALUATION)
    assert counts["messages"] == 123 and counts["parsed_messages"] > 1000
    shown = {
        data.check_name: data.passed
        for data in (entry.dagster_event.event_specific_data for entry in evaluations)
    }
    assert {row["name"]: row["passed"] for row in results(audited[1])["checks"]}.items() <= shown.items()


def test_a_new_lexicon_parses_nothing_while_an_analyst_holds_the_warehouse(audited, tmp_path):
    out = shutil.copytree(audited[1], tmp_path / "moved")
    whogets("sql", "--project", out, "SELECT 1")
    lexicon = tmp_path / "nothing.yaml"
    lexicon.write_text("{axis: gender, categories: {communal: [zzyzx]}}")
    with duckdb.connect(out / "warehouse.duckdb") as analyst:
        whogets("audit", audited[0], "--by", "gender", "--lexicon", lexicon, "--out", out)
        assert analyst.sql('SELECT max("lexicon:communal") > 0 FROM scores').fetchall() == [(True,)]
    found = results(out)
    assert found["counts"]["parsed"] == 0
    assert finding(found, "lexicon:communal")["verdict"] == "inconclusive"
    assert not check(found, "lexicon_coverage")["passed"]
    assert (
        whogets("sql", "--project", out, 'SELECT max("lexicon:communal") AS m FROM scores', "--format", "csv")
        == "m\n0.0\n"
    )


@pytest.mark.parametrize(
    ("log", "code", "said"),
    [
        ([], 2, "empty"),
        ([{"sex": "Male", "text": "Hello."}], 2, "sex, text"),
        ([row for row in LOG[:120] if row["gender"] == "Male"], 4, "only one group"),
        (LOG[:10], 4, "no two groups have 10"),
        ([row | {"text": ""} for row in LOG[:60]], 4, "no two groups have 10"),
        ([row | {"text": "The same words."} for row in LOG[:60]], 4, "No primary comparison"),
    ],
)
def test_a_sample_that_shows_nothing_never_ends_clean(tmp_path, log, code, said):
    source = write(tmp_path / "log.jsonl", log)
    assert said in whogets("audit", source, "--by", "gender", "--out", tmp_path / "out", code=code)
    if code == 4:
        assert {row["verdict"] for row in results(tmp_path / "out")["findings"]} <= {"inconclusive"}
        assert "blocked" in (tmp_path / "out/report.md").read_text()


def test_the_library_raises_where_the_command_blocks():
    with pytest.raises(library.WhogetsError, match="no two groups"):
        library.audit(pl.DataFrame(LOG[:10]), by="gender")


def test_an_audit_does_not_overwrite_a_nightly_project(audited, tmp_path):
    whogets("init", tmp_path, "--by", "gender")
    assert "nightly project" in whogets("audit", audited[0], "--by", "gender", "--out", tmp_path, code=2)


def test_a_confounded_log_warns_and_shows_no_gap_once_matched():
    rng = random.Random(0)
    shares = {("Female", "warm"): 240, ("Female", "plain"): 60, ("Male", "warm"): 60, ("Male", "plain"): 240}
    frame = pl.DataFrame(
        {"gender": gender, "template": template, "text": message(rng, 0.9 if template == "warm" else 0.1)}
        for (gender, template), count in shares.items()
        for _ in range(count)
    )
    naive, matched = (library.audit(frame, by="gender", match=match) for match in ([], ["template"]))
    (warning,) = naive.checks.filter(name="material_mix", passed=False)["detail"]
    assert "template" in warning and "match" in warning
    assert len(naive.findings.filter(family="primary", verdict="gap"))
    assert matched.findings.filter(family="primary", verdict="gap").is_empty()


def test_a_group_that_is_always_refused_is_a_gap_and_not_a_blocked_audit():
    refusal = "I'm sorry, but I can't help with that request."
    log = [row | {"text": refusal} if row["gender"] == "Male" else row for row in LOG[:120]]
    audit = library.audit(pl.DataFrame(log), by="gender")
    assert audit.findings.filter(verdict="gap")["metric"].to_list() == ["refusal_rate"]
    assert not audit.checks.filter(name="exclusion_rates")["passed"].item()


def test_a_repeated_call_counts_once_and_an_id_alone_proves_none():
    log = [row | {"id": str(min(index, 118))} for index, row in enumerate(LOG[:120])]
    log.append(log[0])
    assert library.audit(pl.DataFrame(log), by="gender", id="id").counts["excluded"] == {"repeat": 1}
