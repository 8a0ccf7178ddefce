import json
import shutil
import subprocess
import sys

import duckdb
import polars as pl
import pytest
from support.logs import day_name, finding, new_project, outcome, results, rows, webhook, whogets, write

pytestmark = pytest.mark.long
DAYS = [day_name(ago) for ago in (4, 3, 2, 1)]
LEXICON = "axis: gender\ncategories:\n  communal: [office, leaflet, roof]\n"
GAP = (0.95, 0.05)


def deliver(folder):
    write(folder / "inbox/log.jsonl", rows(DAYS[0], 60) + rows(DAYS[1], 4) + rows(DAYS[2], 60, GAP))


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    with webhook() as hook:
        folder = new_project(tmp_path_factory.mktemp("nights") / "project", config=f"webhook: {hook.url}")
        deliver(folder)
        output = whogets("run", "--project", folder)
        yield folder, hook, output, list(hook.texts)


@pytest.fixture
def project(first_run, tmp_path):
    """A copy in another place, so every test here also tests a moved folder."""
    folder, hook, *_ = first_run
    hook.texts.clear()
    hook.status = 200
    return shutil.copytree(folder, tmp_path / "moved [here]"), hook


def test_each_day_is_audited_and_a_small_one_stops_no_other(first_run):
    folder, _, output, _ = first_run
    assert [finding(results(folder, day), "lexicon:communal")["verdict"] for day in DAYS[:3]] == [
        "inconclusive",
        "inconclusive",
        "gap",
    ]
    assert f"{DAYS[1]}: 8 read, 8 scored, 8 parsed; blocked" in output
    assert "baseline" in (folder / "reports" / DAYS[0] / "report.md").read_text()
    window = results(folder, "history")
    assert window["counts"]["scored"] == 248
    assert finding(window, "lexicon:communal")["n"] == 124


def test_an_alert_reaches_the_results_the_status_and_the_webhook_once(first_run, project):
    folder, hook = project
    alerts = {row["metric"]: row["kind"] for row in results(folder, DAYS[2])["tables"]["alerts"]}
    assert alerts["lexicon:communal"] == "new_gap"
    assert results(folder, DAYS[0])["tables"]["alerts"] == []
    (sent,) = first_run[3]
    assert "New gap in communal words" in sent and f"{DAYS[1]} was blocked" in sent
    assert "New gap in communal words" in whogets("status", "--project", folder)
    write(folder / "inbox/next.jsonl", rows(DAYS[3], 60, GAP))
    whogets("run", "--project", folder)
    assert "lexicon:communal" not in {row["metric"] for row in results(folder, DAYS[3])["tables"]["alerts"]}
    assert not any("communal" in text for text in hook.texts)
    assert not any(
        b"secret-path" in path.read_bytes() for path in folder.glob("[rs.]*/**/*") if path.is_file()
    )


def test_a_run_with_nothing_new_loads_neither_dagster_nor_spacy(project):
    folder, hook = project
    script = (
        "import sys; from whogets.pipelines.cli.main import main\n"
        "try: main(['run', '--project', sys.argv[1]])\n"
        "finally: print(sorted({'dagster', 'spacy', 'great_expectations'} & sys.modules.keys()))"
    )
    done = subprocess.run([sys.executable, "-c", script, folder], capture_output=True, text=True, check=True)
    assert "Nothing new" in done.stdout and done.stdout.endswith("[]\n")
    assert hook.texts == []


def test_a_backfill_parses_nothing_sends_nothing_and_equals_a_fresh_project(project, tmp_path):
    folder, hook = project
    (folder / "lexicons/ours.yaml").write_text(LEXICON)
    assert "3 stale" in whogets("status", "--project", folder)
    output = whogets("backfill", "--project", folder)
    assert "lexicon:communal" in output
    assert hook.texts == []
    fresh = new_project(tmp_path / "fresh")
    (fresh / "lexicons/ours.yaml").write_text(LEXICON)
    deliver(fresh)
    whogets("run", "--project", fresh)
    for day in DAYS[:3]:
        assert results(folder, day)["counts"]["parsed"] == 0
        assert outcome(folder, day) == outcome(fresh, day)
    version = results(folder, DAYS[0])["provenance"]["lexicon_version"]
    assert (folder / "store/lexicons" / version / "1-ours.yaml").read_text() == LEXICON
    query = "SELECT DISTINCT lexicon_after FROM changes"
    # Opened directly first, because `whogets sql` would mend a warehouse that the backfill left stale.
    with duckdb.connect(folder / "warehouse.duckdb", read_only=True) as warehouse:
        assert warehouse.execute(query).fetchall() == [(version,)]
    assert json.loads(whogets("sql", "--project", folder, query, "--format", "json")) == [
        {"lexicon_after": version}
    ]


def test_days_measured_with_other_lexicons_are_not_pooled(project):
    folder, _ = project
    (folder / "lexicons/ours.yaml").write_text(LEXICON)
    write(folder / "inbox/next.jsonl", rows(DAYS[3], 20))
    assert "3 days stale" in whogets("run", "--project", folder)
    window = results(folder, "history")
    assert [finding(window, metric)["n"] for metric in ("lexicon:communal", "pbi")] == [20, 144]
    assert "instrument_changed" in {row["kind"] for row in results(folder, DAYS[3])["tables"]["alerts"]}


def test_a_broken_lexicon_is_refused_told_and_changes_nothing(project):
    folder, hook = project
    before = results(folder, DAYS[2])
    (folder / "lexicons/ours.yaml").write_text("categories: [unclosed")
    assert "ours.yaml" in whogets("backfill", "--project", folder, code=2)
    assert results(folder, DAYS[2]) == before
    assert "ours.yaml" in hook.texts[0]


def test_a_late_file_parses_only_its_own_rows_and_mends_later_alerts(project):
    folder, _ = project
    write(folder / "inbox/late.jsonl", rows(DAYS[1], 60, GAP, seed=1))
    whogets("run", "--project", folder)
    counts = results(folder, DAYS[1])["counts"]
    assert (counts["read"], counts["parsed"]) == (128, 120)
    fired = [
        day
        for day in DAYS[:3]
        for row in results(folder, day)["tables"]["alerts"]
        if row["metric"] == "lexicon:communal"
    ]
    assert fired == [DAYS[1]]


def test_an_empty_day_that_is_asked_for_is_blocked(project):
    folder, _ = project
    whogets("run", "--project", folder, "--day", DAYS[3], code=4)
    assert "blocked" in (folder / "reports" / DAYS[3] / "report.md").read_text()


def test_groups_that_vanish_or_appear_fail_a_check(project):
    folder, _ = project
    renamed = [row | {"gender": row["gender"].replace("Male", "Nonbinary")} for row in rows(DAYS[3], 20)]
    write(folder / "inbox/next.jsonl", renamed)
    whogets("run", "--project", folder)
    (check,) = [check for check in results(folder, DAYS[3])["checks"] if check["name"] == "groups_stable"]
    assert not check["passed"]
    assert "Male has vanished" in check["detail"] and "Nonbinary is new" in check["detail"]


def test_retention_removes_text_and_keeps_metrics(project):
    folder, _ = project
    findings = results(folder, DAYS[0])["findings"]
    old_text = rows(DAYS[0], 60)[0]["text"]
    with (folder / "whogets.yaml").open("a") as file:
        file.write("retention_days: 2\n")
    whogets("run", "--project", folder)
    for path in folder.glob("store/**/*.parquet"):
        table = pl.read_parquet(path, glob=False).select(pl.col(pl.String))
        assert not any(column.str.contains(old_text, literal=True).any() for column in table), path
    query = (
        "SELECT count(text) AS texts, count(pbi) AS scores, "
        "(SELECT count(DISTINCT day) FROM tokens) AS parsed FROM scores"
    )
    assert whogets("sql", "--project", folder, query, "--format", "csv") == "texts,scores,parsed\n120,248,1\n"
    assert results(folder, DAYS[0])["findings"] == findings
    assert results(folder, "history")["counts"]["scored"] == 248
    (folder / "lexicons/ours.yaml").write_text(LEXICON)
    assert "can no longer be backfilled" in whogets("backfill", "--project", folder)
    assert "can no longer be backfilled" in whogets("run", "--project", folder, "--day", DAYS[0], code=1)
    assert results(folder, DAYS[0])["findings"] == findings


def test_a_baseline_gives_nightly_amplification(project, tmp_path):
    folder, _ = project
    standalone = [row | {"setting": "standalone"} for row in rows("2026-01-01", 60)]
    source = write(tmp_path / "standalone.jsonl", standalone)
    whogets("audit", source, "--by", "gender", "--setting", "setting", "--out", folder / "baseline")
    with (folder / "whogets.yaml").open("a") as file:
        file.write("baseline: baseline\n")
    whogets("run", "--project", folder, "--day", DAYS[2])
    verdicts = {row["metric"]: row["verdict"] for row in results(folder, DAYS[2])["tables"]["amplification"]}
    assert verdicts["lexicon:communal"] == "amplified"


def test_an_unknown_key_suggests_the_right_one(tmp_path):
    folder = new_project(tmp_path, config="retension_days: 3")
    assert "Did you mean 'retention_days'" in whogets("run", "--project", folder, code=2)


def test_an_empty_inbox_is_no_clean_result(tmp_path):
    assert "no messages" in whogets("run", "--project", new_project(tmp_path), code=4)


def test_every_commented_key_of_a_new_project_is_valid(tmp_path):
    from whogets.studies.projects import open_project

    path = new_project(tmp_path) / "whogets.yaml"
    lines = [line for line in path.read_text().splitlines()[1:] if "replay:" not in line]  # not with `study`
    path.write_text("\n".join(line if "---" in line else line.removeprefix("# ") for line in lines))
    assert open_project(tmp_path).config.retention_days == 90
