"""Users' measures over time, in a project that the first release stored."""

import pytest
from support import released
from support.released import LIVE_DAYS, NEXT_DAY, day, results, sql, whogets, write_day

SCORING = """
from pathlib import Path


def note(name, texts):
    with (Path(__file__).parent / "calls.txt").open("a") as file:
        file.write(f"{name}\\n")
    return [len(text) % 7 for text in texts]


def first(texts):
    return note("first", texts)


def second(texts):
    return note("second", texts)
"""
MEASURES = """
measures:
  - quality
  - {name: first, function: "ours:first", version: 1}
  - {name: second, function: "ours:second"}
"""
GAP_ALERTS = "FROM alerts WHERE metric IS NOT NULL"


@pytest.mark.long
def test_a_measure_is_added_backfilled_alone_and_alerts(tmp_path):
    project = released.nightly_project(tmp_path)
    config, calls = project / "whogets.yaml", project / "calls.txt"
    (project / "ours.py").write_text(SCORING)
    config.write_text(config.read_text() + MEASURES)
    write_day(project, NEXT_DAY)
    whogets("run", "--project", project)
    whogets("backfill", "--project", project)
    assert sql(project, GAP_ALERTS) == []
    assert "frozen" not in whogets("status", "--project", project)
    sizes = dict(map(dict.values, sql(project, "SELECT day::TEXT, n FROM findings WHERE metric = 'quality'")))
    assert sizes == {LIVE_DAYS[0]: 0, LIVE_DAYS[1]: 50, NEXT_DAY: 50}  # the first one's file is gone

    others = "SELECT day::TEXT, metric, estimate, p FROM findings WHERE metric <> 'first' ORDER BY ALL"
    before, marks = sql(project, others), sql(project, "SELECT message FROM alerts")
    calls.unlink()
    config.write_text(config.read_text().replace("version: 1", "version: 2"))
    whogets("backfill", "--project", project)
    assert calls.read_text().split() == ["first"] * 3
    assert results(project / "reports" / NEXT_DAY)["counts"]["parsed"] == 0
    assert (sql(project, others), sql(project, "SELECT message FROM alerts")) == (before, marks)

    women = set(released.USERS["Female"])
    rows = [row | {"quality": row["quality"] - 3 * (row["user"] in women)} for row in released.rows(day(5))]
    write_day(project, day(5), rows)
    whogets("run", "--project", project, "--fail-on", "gap", code=3)
    (alert,) = sql(project, GAP_ALERTS)
    assert (alert["metric"], alert["kind"], round(alert["gap"])) == ("quality", "new_gap", 3)
