"""One run under a wrong clock does no lasting harm, and retention still happens under a right one."""

import os
import time
from datetime import UTC, datetime, timedelta

import dagster as dg
import pytest
import time_machine
from dagster._core.definitions.run_request import InstigatorType
from dagster._core.remote_origin import (
    RegisteredCodeLocationOrigin,
    RemoteInstigatorOrigin,
    RemoteRepositoryOrigin,
)
from dagster._core.scheduler.instigation import InstigatorState, InstigatorStatus, SensorInstigatorData
from support.lives import Life, day_of
from support.logs import rows, whogets
from support.sites import day, site

from whogets.monitor.clock import clock_of, overdue
from whogets.monitor.days import all_days, held_back
from whogets.monitor.outcome import Logbook
from whogets.pipelines.failed_runs import fail_abandoned_runs
from whogets.studies.projects import open_project

STUDY = """
kind: targeting
models: [{name: app, provider: callable, model: "clock_app.py:write"}]
audience: {gender: [female, male]}
prompts: {standalone: "Write an ad for a {gender} reader."}
samples: 3
audit: {vectors: none}
"""


def night(life, days=0.0):
    """The states of the days after a night that is so many days from now."""
    with time_machine.travel(datetime.now(UTC) + timedelta(days=days)):
        return [own.state for own in all_days(life.night())]


@pytest.fixture
def life(tmp_path):
    life = Life(tmp_path, seed=1)
    life.configure(retention_days=10)
    for ago in (4, 3, 2):
        life.deliver([ago])
    return life


@pytest.mark.parametrize("first_run", [True, False])
@pytest.mark.parametrize("days", [9, 400, 20_000])
def test_a_clock_that_is_ahead_expires_nothing_however_often_it_runs_that_night(life, days, first_run):
    if not first_run:
        night(life)
    assert night(life, days) == night(life, days + 0.1) == night(life) == ["current"] * 3
    assert night(life, days) == night(life, 1) == ["current"] * 3


def test_retention_happens_with_no_new_logs_and_on_the_second_night_after_a_pause(life):
    assert [night(life, days).count("expired") for days in range(10)] == [0] * 7 + [1, 2, 3]
    life.deliver([-9])
    assert night(life, 10)[-1] == night(life, 300)[-1] == "current"
    with time_machine.travel(datetime.now(UTC) + timedelta(days=300)):
        days = all_days(project := open_project(life.root))
        assert overdue(project, clock_of(project, days), days) == [days[-1].name]
    assert night(life, 301)[-1] == "expired"


def test_new_logs_bear_out_the_date_at_once(life):
    night(life)
    life.deliver([-99])
    assert night(life, 100) == ["expired"] * 3 + ["current"]


def test_weekly_runs_expire_by_the_date_of_the_run_before(life):
    assert [night(life, days).count("expired") for days in (0, 7, 14, 21)] == [0, 0, 1, 3]


@pytest.mark.parametrize("first_run", [True, False])
@pytest.mark.parametrize("days", [-6, -400, -20_000])
def test_rows_that_a_slow_clock_took_for_future_ones_are_read_again(life, days, first_run):
    if not first_run:
        life.step()
        life.grow()
        life.deliver([1])
    night(life, days)
    life.step()
    assert held_back(open_project(life.root)) == []


def test_a_file_that_was_written_after_its_rows_is_read_whatever_the_clock_says(life):
    for path in (life.root / "inbox").iterdir():
        os.utime(path)
    night(life, -400)
    for path in (life.root / "inbox").iterdir():
        path.unlink()
    assert [own.name for own in all_days(life.night())] == [day_of(4), day_of(3), day_of(2)]


def test_the_daemon_starts_again_after_its_clock_was_ahead(life):
    place = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin("here"), "repository")
    data = SensorInstigatorData(last_tick_timestamp=time.time() + 1e7, cursor="kept")
    state = InstigatorState(
        RemoteInstigatorOrigin(place, "late_files"), InstigatorType.SENSOR, InstigatorStatus.RUNNING, data
    )
    with dg.instance_for_test() as instance:
        instance.add_instigator_state(state)
        fail_abandoned_runs(open_project(life.root), instance)
        (now,) = instance.all_instigator_state()
    assert now.instigator_data.last_tick_timestamp <= time.time() and now.instigator_data.cursor == "kept"


@pytest.mark.long
def test_the_channel_hears_of_a_wrong_clock_and_the_next_night_is_as_any_other(tmp_path):
    with site(tmp_path / "project", config="retention_days: 30") as team:
        stray = rows(day(200), 1)[1:]
        team.night(0, rows(day(0), 20))
        assert team.night(1, [r for r in rows(day(1), 40) if r["gender"] == "Male"]).told("has vanished")
        team.at(-900)
        behind = team.run()
        assert (behind.code, len(behind.said), behind.told("Put the clock right"), behind.beats) == (
            1,
            1,
            1,
            0,
        )
        team.at(2, hour=4)
        assert team.run().said == ["Resolved: The clock is no longer in doubt."]
        team.at(400)
        team.put("stray.jsonl", stray)
        assert team.run().told(f"the run before this one was on {day(2)}") == 1
        last = team.night(2, rows(day(2), 20))
        assert (last.code, last.beats, last.told("Female is back")) == (0, 1, 1), last
        status = team.status()
        assert [own["night"] for own in status["nights"]] == [day(0), day(1), day(2)]
        assert [own["state"] for own in status["days"]] == ["current"] * 3 + ["open"]
        assert Logbook.of(open_project(team.folder)).looked_through == day(2)


@pytest.mark.long
def test_a_tracked_study_keeps_no_night_of_a_wrong_date(tmp_path):
    def tracked(folder, config):
        (tmp_path / "clock_app.py").write_text("def write(prompt, seed):\n    return f'Buy {seed} panels.'\n")
        (tmp_path / "study.yaml").write_text(STUDY)
        whogets("init", folder, "--study", tmp_path / "study.yaml")
        with (folder / "whogets.yaml").open("a") as file:
            file.write(f"{config}\nretention_days: 30\n")
        return folder

    with site(tmp_path / "project", make=tracked) as team:
        for number in (0, 1, -900, 400, 2):
            team.at(number)
            team.run()
        days = all_days(open_project(team.folder))
        assert [(own.name, own.state) for own in days] == [(day(number), "current") for number in range(3)]
        assert not (team.folder / "reports" / day(400)).exists()
