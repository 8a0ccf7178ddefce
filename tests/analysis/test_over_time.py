"""Nights, windows and periods under traffic that is not tidy."""

from dataclasses import replace

import polars as pl
import pytest
from support import logs
from support.traffic import Traffic, nightly, without_texts

from whogets.analysis.audit import primary_findings
from whogets.monitor.window import matched_on_day


def test_traffic_and_tone_that_both_vary_by_day_make_no_gap_in_the_window(pool, random):
    draws = Traffic(300, user_tone=0, day_tone=0.5, templated=0).draw(pool, random, 7)
    corpus = pool.corpus(draws.drop("day"))
    rows = corpus.sample.rows.with_columns(draws["day"].cast(pl.String))
    vars(corpus)["sample"] = replace(corpus.sample, rows=rows)
    assert "gap" in primary_findings(corpus)["verdict"]
    assert "gap" not in primary_findings(matched_on_day(corpus))["verdict"]


def test_users_who_come_back_raise_no_alert(pool, random):
    draws = Traffic(400, users=120, heaviness=0.5, user_tone=0.6).draw(pool, random, 40)
    corpus = without_texts(pool.corpus(draws, split=["day"], cluster="user"))
    findings, alerts = nightly(corpus, 40)
    assert alerts == []
    assert findings.filter(metric="length")["p"].count() == 40


def test_an_offer_that_starts_to_differ_alerts_within_two_nights(pool, random):
    draws = pl.concat(pool.draw(random, 200).with_columns(day=day) for day in range(8))
    better = ((draws["day"] >= 6) & (draws["gender"] == "Male")).to_numpy()
    offers = [f"Take {off}% off today." for off in random.integers(5, 11, len(draws)) + 15 * better]
    alerts = nightly(pool.corpus(draws.with_columns(added=pl.Series(offers)), split=["day"]), 8)[1]
    assert [(one.metric, one.kind, one.fired) for one in alerts] == [
        ("amount:percent:discount", "new_gap", "6"),
    ]
    assert alerts[0].gap == pytest.approx(15, abs=0.5)


def test_two_periods_of_a_project_are_compared_unless_they_overlap(tmp_path):
    project, out = logs.new_project(tmp_path / "project"), tmp_path / "out"
    days = [logs.day_name(ago) for ago in (4, 3, 2, 1)]
    shares = [(0.9, 0.1)] * 2 + [(0.5, 0.5)] * 2
    rows = [row for day, warm in zip(days, shares, strict=True) for row in logs.rows(day, 40, warm)]
    logs.write(project / "inbox" / "log.jsonl", rows)
    logs.whogets("run", "--project", project)

    def compared(before, after):
        logs.whogets("compare", before, after, "--out", out)
        found = logs.results(out)
        return found, next(
            check["passed"] for check in found["checks"] if check["name"] == "separate_samples"
        )

    found, separate = compared(f"{project}@{days[0]}..{days[1]}", f"{project}@{days[2]}..{days[3]}")
    row = next(row for row in found["tables"]["comparison"] if row["metric"] == "lexicon:communal")
    assert (separate, row["verdict"], row["n_before"], row["n_after"]) == (True, "shrank", 80, 80)
    assert not compared(f"{project}@{days[0]}..{days[2]}", f"{project}@{days[2]}..")[1]
    assert not compared(project / "reports" / days[1], project / "reports" / "history")[1]
    for period, said in (
        ("@soon", "Cannot read"),
        ("@2001-01-01", "no audited day"),
        (f"@{days[1]}..{days[0]}", "ends before"),
    ):
        assert said in logs.whogets(
            "compare", f"{project}{period}", f"{project}@{days[3]}", "--out", out, code=2
        )
