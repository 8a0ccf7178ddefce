"""A tail and a crossed gap, from a project's log files to its alerts and its history."""

import numpy as np
import pytest
from support import logs
from support.traffic import extreme, quotes


@pytest.mark.long
def test_a_tail_and_a_crossed_gap_each_alert_once(tmp_path):
    random, days, size = np.random.default_rng(0), 6, 600
    flags = ("--by", "age", "--measure", "limit", "--cluster", "user", "--text", "text")
    project, rows = logs.new_project(tmp_path / "project", *flags), []
    for day in range(days):
        user = random.integers(2000, size=size)
        women, old, changed = user % 2 == 0, user % 4 < 2, day >= 2
        texts = quotes(extreme(random, women, 0.08).round())
        limits = random.normal(5000 + 1000 * changed * (women == old), 1000).round()
        rows += [
            {"id": f"{day}-{row}", "time": f"{logs.day_name(days - day)}T12:00:00Z", "user": str(user[row])}
            | {"gender": "Female" if women[row] else "Male", "age": "old" if old[row] else "young"}
            | {"text": f"Thank you for asking. {texts[row]}", "limit": limits[row]}
            for row in range(size)
        ]
    logs.write(project / "inbox" / "log.jsonl", rows)
    logs.whogets("run", "--project", project)
    history = logs.results(project, "history")
    alerts = [one for one in history["tables"]["alerts"] if one["metric"] != "guessability"]
    assert sorted((one["metric"], one["axis"]) for one in alerts) == [
        ("limit", "gender × age"),
        ("tail:amount:percent:apr", "gender"),
    ]
    assert any("% or more" in one["message"] for one in alerts)
    page = (project / "reports" / "history" / "report.md").read_text()
    assert "Female gets a very high APR (%) more often than Male" in page.replace("*", "")
    assert "The two axes alone do not account for it" in page
