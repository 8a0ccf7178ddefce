"""One outcome a night. Faults that need many nights are in test_month.py."""

import subprocess
import sys

import dagster as dg
import pytest
from support.logs import rows, whogets
from support.sites import day, lines, site

from whogets.analysis.drift import Alert
from whogets.monitor import channel
from whogets.monitor.audience import GROUP_LEFT, LABELS_LEFT, Share, judged
from whogets.monitor.gap_alerts import news_of_gap, posted
from whogets.monitor.outages import outages
from whogets.monitor.outcome import note_damage
from whogets.pipelines.automation import RunRequests
from whogets.pipelines.launching import Launcher
from whogets.studies.projects import open_project


@pytest.fixture(scope="module")
def begun(tmp_path_factory):
    with site(tmp_path_factory.mktemp("outcome") / "project") as team:
        team.rotate(0, rows(day(0), 15))
        yield team, team.run()


@pytest.fixture
def team(begun, tmp_path, monkeypatch):
    monkeypatch.setattr(channel, "PAUSES", (0,))
    begun[0].at(1, hour=3)
    return begun[0].copy(tmp_path / "project")


def test_a_day_is_judged_when_it_has_ended(begun, team):
    night = begun[1]
    assert (night.code, night.said, night.beats) == (0, [], 1)
    assert f"{day(1)} has not ended" in night.output and f"Night of {day(0)}: all is well" in night.output
    assert [(own["day"], own["state"]) for own in team.status()["days"]] == [
        (day(0), "current"),
        (day(1), "open"),
    ]


def test_logs_that_never_came_outlast_a_wrong_webhook_and_can_be_acknowledged(team):
    team.configure(f"quiet_days: [{day(1)}]")
    team.at(3)
    team.put("today.jsonl", rows(day(3), 2))
    team.hook.status = 302
    night = team.run()
    assert (night.code, night.beats, team.hook.calls) == (4, 0, [])
    assert "302, a redirect" in night.output and "secret-path" not in night.output
    team.hook.status = 200
    night = team.run()
    assert (night.code, len(night.said), night.told(f"{day(2)} is empty"), night.beats) == (4, 1, 1, 1)
    assert team.run().said == []
    assert [concern["kind"] for concern in team.status(code=1)["concerns"]] == ["no_logs"]
    whogets("status", "--project", team.folder, "--acknowledge", "--check")


def test_the_daemon_does_not_call_a_channel_that_is_down_on_every_tick(team):
    def tick(seconds):
        team.clock.shift(seconds)
        team.hook.texts.clear()
        assert RunRequests(open_project(team.folder), instance).history() == []
        return ["The disk" in text for text in team.hook.texts]

    with dg.DagsterInstance.ephemeral() as instance:
        assert tick(0) == []
        note_damage(open_project(team.folder), "The disk was mended.")
        team.hook.status = 404
        tick(10)
        team.hook.status = 200
        assert [tick(0), tick(30), tick(10)] == [[], [True], []]
    assert team.status()["state"] == "well"


def test_half_a_row_is_no_fault_until_its_log_has_gone_quiet(team):
    team.configure(f"quiet_days: [{day(1)}]")
    team.put("live.jsonl", lines(rows(day(2), 2))[:-20])
    assert team.run().said == []
    team.at(2, hour=1)
    assert team.run().told("live.jsonl ends in the middle of a row") == 1


def test_a_project_is_late_after_a_night_on_which_nothing_ran(team):
    team.at(2, hour=3)
    assert not team.status()["late"]
    team.at(2, hour=5)
    assert team.status(code=1)["late"]
    config = team.folder / "whogets.yaml"
    config.write_text(config.read_text().replace("0 2 * * *", "0 2 * * 2"))
    assert not team.status()["late"]


def test_a_slip_in_the_settings_is_told_once_and_a_webhook_that_fails_gives_1(team):
    config = team.folder / "whogets.yaml"
    sound = config.read_text()
    team.configure("by: [unclosed")
    night = team.run()
    assert (night.code, night.told("whogets.yaml"), night.beats) == (2, 1, 0)
    assert team.run().said == []
    config.write_text(sound)
    team.hook.status = 404
    assert team.run().code == 1
    team.hook.status = 200
    assert team.run()[::2] == (0, ["Resolved: The run works again."])


def test_a_day_that_fails_is_called_failed_and_its_error_stays_here(team, monkeypatch):
    def crash(self, name):
        raise KeyError("what a user wrote")

    monkeypatch.setattr(Launcher, "audit", crash)
    night = team.night(1)
    assert (night.code, night.told(f"The audit of {day(1)} failed"), night.beats) == (1, 1, 0)
    assert "Day:" not in night.output
    assert {"day": day(1), "state": "failed"} in team.status(code=1)["days"]
    stored = [(team.folder / "store" / name).read_text() for name in ("nights.json", "incidents.json")]
    assert "a user wrote" not in str([night, stored])


def test_a_run_that_hangs_is_stopped_and_one_that_is_killed_twice_is_told(team):
    team.configure("max_run_hours: 0.0001")
    script = (
        "import os, sys, time; from pathlib import Path\n"
        "from whogets.monitor.watch import watched; from whogets.engine.project import Project\n"
        "project = Project.open(Path(sys.argv[1]))\n"
        "for _ in range(2):\n"
        "    if os.fork() == 0:\n"
        "        with watched(project): os._exit(9)\n"
        "    os.wait()\n"
        "with watched(project): time.sleep(600)"
    )
    team.hook.texts.clear()
    done = subprocess.run([sys.executable, "-c", script, team.folder], capture_output=True, text=True)
    assert done.returncode == 1 and "max_run_hours" in done.stderr
    assert ["killed" in text for text in team.hook.texts] == [True, False]
    assert "stopped after" in team.hook.texts[1]


def test_a_day_that_cannot_tell_neither_begins_nor_ends_an_outage():
    found = outages(zip("abcdefg", [None, True, None, True, False, True, None], strict=True))
    assert list(found) == [(["b", "d"], True), (["f"], False)]


@pytest.mark.parametrize(
    ("left", "counts", "fallen"),
    [
        (GROUP_LEFT, [(20, 40), (0, 40), (0, 3), (1, 40), (15, 40)], [None, True, None, True, False]),
        (GROUP_LEFT, [(20, 40)] + [(0, 40)] * 60, [None] + [True] * 60),
        (GROUP_LEFT, [(0, 900), (0, 900), (300, 900), (0, 900)], [None] * 4),  # one that comes and goes
        (LABELS_LEFT, [(400, 1000), (350, 1000), (48, 1000)], [None, False, True]),
    ],
)
def test_a_share_has_fallen_when_it_is_far_and_surely_below_the_usual(left, counts, fallen):
    assert [share.fallen for share in judged((Share("", *pair) for pair in counts), left)] == fallen


def alert(kind, fired, since, side):
    gap = {"metric": "pbi", "axis": "gender", "group": "Male", "reference": "Female"}
    return Alert(**gap, kind=kind, fired=day(fired), since=day(since), after=side, margin=0.1)


OPENED, CLOSED = alert("new_gap", 10, 8, 1), alert("gap_closed", 14, 12, 0)
BACK, WIDER = alert("new_gap", 16, 16, 1), alert("gap_changed", 20, 18, 1)


@pytest.mark.parametrize(
    ("told", "alerts", "news"),
    [
        (None, [OPENED], [OPENED]),
        (OPENED, [alert("new_gap", 1, 1, 1)], []),  # a late file showed it earlier
        (OPENED, [alert("new_gap", 25, 9, 1)], []),  # or later
        (OPENED, [alert("new_gap", 1, 1, 1), alert("gap_changed", 11, 8, 1)], []),
        (OPENED, [OPENED, WIDER], [WIDER]),
        (OPENED, [OPENED, CLOSED, BACK], [CLOSED, BACK]),
        (CLOSED, [OPENED, CLOSED, BACK], [BACK]),
        (CLOSED, [alert("new_gap", 12, 8, 1), alert("gap_closed", 15, 13, 0)], []),
        (BACK, [OPENED, alert("gap_closed", 15, 12, 0), alert("new_gap", 17, 16, 1)], []),
    ],
)
def test_an_alert_is_news_when_it_says_something_else(told, alerts, news):
    assert list(news_of_gap(told and posted(told), alerts, day(0))) == news
