"""results.json, the warehouse, a stored nightly project, and stored answers."""

import json
import shutil
from importlib.resources import files

import duckdb
import pytest
from release import describing
from release.describing import missing, pinned, shape, shape_breaks
from support.released import (
    EACH,
    EXPIRED_DAYS,
    FIXTURES,
    LIVE_DAYS,
    NEXT_DAY,
    STORED_DAYS,
    results,
    sql,
    whogets,
)

STORED_ROWS = pinned("stored")["rows"]
CALLS = pinned("calls")["ids"]


@pytest.mark.parametrize("name", describing.RESULTS)
def test_results_only_gain_keys(outputs, release, name):
    found = results(getattr(outputs, name))
    assert found["format_version"] == 1
    assert shape_breaks(pinned("results", release)[name], shape(found)) == {}


@pytest.mark.parametrize("name", describing.RESULTS)
def test_results_keep_the_names_of_their_checks_and_metrics(outputs, release, name):
    before, now = pinned("names", release)[name], describing.names(getattr(outputs, name))
    gone = {item for what, items in before.items() for item in items if item not in now[what]}
    # These logs give no finish reason. CHANGELOG.md says that truncation then has no finding.
    assert gone == {"truncation_rate"} & set(before["metrics"]) - set(now["metrics"])


def test_a_lost_key_or_another_type_counts_as_a_break_and_a_gain_does_not():
    before = shape({"n": 1, "rows": [{"p": 0.5, "note": None}]})
    assert shape_breaks(before, shape({"n": 2, "new": 1, "rows": [{"p": None, "note": "a"}]})) == {}
    assert shape_breaks(before, shape({"n": 2, "rows": []})) == {}
    broken = shape_breaks(before, shape({"n": None, "rows": [{"p": "0.5"}]}))
    assert broken.keys() == {"/n", "/rows/[]/p", "/rows/[]/note"}


def test_the_schema_is_where_the_manual_put_it():
    assert json.loads(files("whogets.report").joinpath("data/results.schema.json").read_text())["properties"]


@pytest.mark.parametrize("name", describing.WAREHOUSES)
def test_a_warehouse_keeps_its_tables_columns_and_types(outputs, release, name):
    assert missing(pinned("warehouses", release)[name], describing.warehouse(getattr(outputs, name))) == {}


def test_a_stored_project_opens_whole(outputs):
    status = whogets("status", "--project", outputs.stored)
    assert [day for day in STORED_DAYS if day not in status] == []
    tables = {key.split("/")[0] for key in STORED_ROWS}
    assert missing(STORED_ROWS, describing.row_counts(outputs.stored, tables)) == {}


def assert_whole(project):
    query = """
        SELECT day::VARCHAR, count(*), count(text), count(pbi), count("lexicon:thrift"), count(formality),
            count(*) FILTER (labels.gender = 'Female')
        FROM scores GROUP BY ALL
    """
    # Opened directly, as an analyst does: `whogets sql` would mend a stale warehouse.
    with duckdb.connect(project / "warehouse.duckdb", read_only=True) as warehouse:
        counts = {day: numbers for day, *numbers in warehouse.execute(query).fetchall()}
    everyone = 2 * EACH
    assert counts == {
        day: [everyone, 0 if day in EXPIRED_DAYS else everyone, everyone, everyone, everyone, EACH]
        for day in (*STORED_DAYS, NEXT_DAY)
    }
    history = results(project / "reports" / "history")
    states = {row["day"]: row["state"] for row in history["tables"]["days"]}
    assert [states[day] for day in EXPIRED_DAYS] == ["expired"] * len(EXPIRED_DAYS)
    assert {states[day] for day in (*LIVE_DAYS, NEXT_DAY)} <= {"current", "stale"}
    plotted = {row["day"] for row in history["tables"]["history"] if row["metric"] == "lexicon:thrift"}
    assert plotted == {*STORED_DAYS, NEXT_DAY}
    assert history["findings"]
    alerts = history["tables"]["alerts"] + sql(project, "SELECT kind, message FROM alerts")
    assert [alert for alert in alerts if alert["kind"] in ("new_gap", "gap_changed")] == []


def test_a_stored_project_runs_its_next_night_with_no_false_alert(outputs):
    assert_whole(outputs.first_night)
    for name in (NEXT_DAY, "history"):
        written = {path.name for path in (outputs.first_night / "reports" / name).iterdir()}
        assert {"report.html", "report.md", "results.json"} <= written


def test_a_real_gap_in_a_stored_project_raises_an_alert(outputs):
    alerts = {(row["metric"], row["kind"]) for row in results(outputs.day)["tables"]["alerts"]}
    assert alerts & {("lexicon:communal", "new_gap"), ("lexicon:communal", "gap_changed")}


def test_a_backfill_loses_nothing_and_expired_days_keep_their_findings(outputs, tmp_path):
    project = shutil.copytree(outputs.first_night, tmp_path / "moved")
    whogets("backfill", "--project", project)
    assert_whole(project)
    columns = ["metric", "kind", "group", "estimate", "p", "verdict"]
    for day in EXPIRED_DAYS:
        held, written = (
            results(root / "reports" / day)["findings"] for root in (FIXTURES / "nightly", project)
        )
        queried = sql(project, f"FROM findings WHERE day = '{day}'")
        before, *now = ({tuple(row[c] for c in columns) for row in rows} for rows in (held, written, queried))
        assert now == [before, before]


def test_held_results_can_be_compared_with_new_ones(outputs, tmp_path):
    before, after = FIXTURES / "nightly" / "reports" / EXPIRED_DAYS[0], outputs.day
    whogets("compare", before, after, "--allow-mismatch", "--out", tmp_path)
    assert "lexicon:communal" in {row["metric"] for row in results(tmp_path)["tables"]["comparison"]}


@pytest.mark.parametrize("kind", ["targeting", "cues"])
def test_stored_answers_are_not_paid_for_again(outputs, kind):
    query = "SELECT count(*) AS asked, count(raw_text) AS answered FROM generations"
    (counts,) = sql(getattr(outputs, kind), query)
    assert outputs.calls[kind] == []
    assert counts["asked"] == counts["answered"] > 0


@pytest.mark.parametrize("study", CALLS)
def test_built_in_prompts_keep_the_ids_that_their_answers_are_stored_under(outputs, study):
    held = {call for release in describing.RELEASES for call in pinned("calls", release)["ids"][study]}
    assert held - set(outputs.call_ids(study)) == set()
