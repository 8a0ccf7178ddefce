"""A notice names the real cause, and an erasure neither makes a fault nor mends one."""

from concurrent.futures import ThreadPoolExecutor

import click
import pytest
from filelock import FileLock
from support.logs import rows, whogets
from support.sites import day, lines, site

from whogets.engine.store.aside import note_losses
from whogets.engine.store.partition import Store


def traffic(number, each=20):
    return [row | {"user": f"u{index}"} for index, row in enumerate(rows(day(number), each))]


@pytest.fixture(scope="module")
def begun(tmp_path_factory):
    with site(tmp_path_factory.mktemp("causes") / "project", "--cluster", "user") as team:
        assert team.night(0, traffic(0)).said == []
        yield team


@pytest.fixture
def team(begun, tmp_path):
    begun.at(1, hour=3)
    return begun.copy(tmp_path / "project")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("export.json", lines(traffic(1)).replace(b"\n", b",").join([b"[", b""])[:-30]),
        (f"{day(1)}.parquet", b"PAR1 and no more"),
        ("export.jsonl", lines(row | {"time": "1970-01-01T00:00:00Z"} for row in traffic(1))),
    ],
    ids=["cut", "unreadable", "held back"],
)
def test_a_day_whose_rows_came_and_were_not_read_is_not_called_empty(team, name, content):
    team.at(2)
    path = team.put(name, content)
    night = team.run()
    assert (night.told("no messages arrived"), night.told(f"{day(1)} has no audit")) == (0, 1), night
    assert {"day": day(1), "state": "unread"} in team.status(code=1)["days"]
    path.unlink()
    assert team.run().told(f"{day(1)} is empty") == 1


def test_a_loss_needs_a_person_until_it_is_acknowledged_and_is_not_posted_again(team):
    note_losses(Store(team.folder), ["A day lacks its rows."])
    assert team.run().said == []
    assert [concern["kind"] for concern in team.status(code=1)["concerns"]] == ["loss"]
    whogets("status", "--project", team.folder, "--acknowledge")
    assert team.run().said == []
    assert (team.status()["state"], team.status()["losses"]) == ("well", ["A day lacks its rows."])


def test_a_second_run_waits_for_the_first_and_posts_nothing(team, monkeypatch):
    first, echo = FileLock(team.folder / "store/.night.lock", thread_local=False), click.echo

    def ending_the_first(text="", **options):
        if "Waiting for another run" in text:
            other.submit(first.release)
        echo(text, **options)

    monkeypatch.setattr(click, "echo", ending_the_first)
    with ThreadPoolExecutor(1) as other:
        other.submit(first.acquire).result()
        night = team.run()
    assert (night.code, night.said, first.is_locked) == (0, [], False), night


@pytest.mark.long
def test_an_erasure_resolves_no_fault_and_makes_none(team):
    men = [row for row in traffic(1, 40) if row["gender"] == "Male"]
    assert team.night(1, men).told("Female has vanished") == 1
    team.hook.texts.clear()
    everyone = [f"--where=user=u{index}" for index in range(34)]  # leaves too few to test, or to miss
    whogets("erase", "--project", team.folder, *everyone)
    assert team.hook.texts == team.run().said == []
    assert [concern["kind"] for concern in team.status(code=1)["concerns"]] == ["group_vanished"]
    theirs = team.night(2, traffic(2, 5))
    assert theirs.told("no messages arrived") == theirs.told("Resolved") == 0
    assert team.night(3, traffic(3, 60)).told("Female is back") == 1


def test_an_old_unreadable_file_hides_no_silence_and_one_declared_quiet_has_not_ended(team):
    team.put(f"{day(0)}.parquet", b"PAR1 and no more")
    assert team.night(1).told("is empty") == 1
    team.configure(f"quiet_days: [{day(1)}]")
    assert team.run().said == [f"Resolved: {day(1)} is now one of the `quiet_days`."]
