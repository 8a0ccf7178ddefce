"""Decisions on alerts: who shares them, what they outlast, and what ends them."""

import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from release import bot
from support.logs import rows, whogets, write
from support.sites import day, site

from whogets.core.errors import InputError
from whogets.files.writing import read_json, write_json
from whogets.monitor import sending, triage
from whogets.monitor.note_erasure import erase_from_notes
from whogets.studies.projects import open_project


def traffic(number, gap=30):
    """Men are quoted a price that is higher by `gap`."""
    return [
        row | {"user": f"u{number}x{index}", "price": 100 + index % 21 + gap * (row["gender"] == "Male")}
        for index, row in enumerate(rows(day(number), 40))
    ]


@pytest.fixture(scope="module")
def begun(tmp_path_factory):
    flags = ("--measure", "price", "--cluster", "user")
    with site(tmp_path_factory.mktemp("triage") / "project", *flags) as team:
        assert team.night(0, traffic(0)).told("New gap in price") == 1
        yield team


@pytest.fixture
def team(begun, tmp_path, monkeypatch):
    monkeypatch.setattr(sending, "BETWEEN_MESSAGES", 0)
    begun.at(1, hour=3)
    begun.hook.texts.clear()
    return begun.copy(tmp_path / "project")


def decide(team, *flags):
    return whogets("triage", the_alert(team).id, "--project", team.folder, "--as", "Ana", *flags)


def accept(team, until=9, reason="Asked for by law"):
    return decide(team, "--state", "accepted", "--reason", reason, "--until", day(until))


def the_alert(team):
    (alert,) = triage.alerts(open_project(team.folder))
    return alert


def test_an_acceptance_is_shared_by_the_channel_the_status_and_the_build_until_it_ends(team):
    assert team.run("--fail-on", "gap").code == 3
    accept(team, until=1)
    (notice,) = team.hook.texts
    assert f"is now accepted until {day(1)} (Asked for by law). Changed by Ana." in notice
    assert team.run("--fail-on", "gap")[::2] == (0, [])
    assert [(one["state"], one["until"]) for one in team.status()["concerns"]] == [("accepted", day(1))]
    assert "Asked for by law" in whogets("status", "--project", team.folder)
    team.at(2, hour=1)
    assert [one["state"] for one in team.status(code=1)["concerns"]] == ["open"]
    night = team.run("--fail-on", "gap", "--junit", team.folder / "junit.xml")
    assert night.told(f"the acceptance ended on {day(1)}") == 1
    assert 'failures="1"' in (team.folder / "junit.xml").read_text()
    assert not team.run().told("the acceptance ended")
    team.at(1, hour=9)  # that clock was ahead
    assert the_alert(team).state == "accepted"


@pytest.mark.long
def test_an_accepted_gap_that_widens_is_open_again(team):
    accept(team)
    assert team.night(1, traffic(1))[::2] == (0, [])
    night = team.night(2, traffic(2, gap=200))
    assert night.told("was accepted, and is open again: the gap has widened") == 1
    assert team.run("--fail-on", "gap").code == 3


@pytest.mark.long
def test_a_fixed_alert_is_open_again_only_if_the_days_after_the_fix_show_the_gap(team):
    decide(team, "--state", "fixed", "--owner", "Bo")
    assert not team.night(1, traffic(1)).told("open again")  # the day of the fix
    assert not team.night(2, traffic(2, gap=0)).told("open again")
    assert team.night(3, traffic(3)).told("was fixed, and is open again") == 1
    assert (the_alert(team).state, the_alert(team).owner) == ("open", "Bo")


@pytest.mark.long
def test_a_decision_outlasts_a_backfill_that_takes_the_alert_away_and_expiry(team):
    accept(team, until=30)
    config = team.folder / "whogets.yaml"
    before = config.read_text()
    config.write_text(before.replace("\nmeasures:", "\n#measures:"))
    whogets("backfill", "--project", team.folder)
    assert not the_alert(team).stands
    config.write_text(before)
    whogets("backfill", "--project", team.folder)
    team.configure("retention_days: 1")
    for number in (1, 2):
        team.night(number, traffic(number))
    assert team.status()["days"][0]["state"] == "expired"
    assert (the_alert(team).stands, the_alert(team).state, len(the_alert(team).log)) == (True, "accepted", 1)


def test_an_entry_of_accepted_yaml_shows_in_the_record_and_goes_with_the_file(team):
    file = team.folder / "accepted.yaml"
    file.write_text("accepted:\n- {metric: price, group: Male, up_to: 40, reason: Known.}")
    assert team.run("--fail-on", "gap", "--accepted", file).code == 0
    assert [(one.by, str(one)) for one in the_alert(team).log] == [("accepted.yaml", "accepted (Known.)")]
    file.write_text(file.read_text().replace("40", "5"))
    assert team.run("--fail-on", "gap", "--accepted", file).code == 3
    assert the_alert(team).state == "open"


def test_writers_beside_a_night_lose_nothing(team):
    number = the_alert(team).id

    def write_notes(name):
        for count in range(15):
            triage.change(open_project(team.folder), number, name, note=str(count))

    with ThreadPoolExecutor(2) as pool:
        writers = [pool.submit(write_notes, name) for name in "ab"]
        while not all(writer.done() for writer in writers):
            team.run()
    notes = [(one.by, int(one.note)) for one in the_alert(team).log]
    assert sorted(notes) == [(name, count) for name in "ab" for count in range(15)]


@pytest.mark.long
def test_writers_that_are_killed_lose_no_change_that_they_had_made(team):
    script = (
        "import os, sys; from pathlib import Path\n"
        "from whogets.monitor import triage; from whogets.engine.project import Project\n"
        "project = Project.open(Path(sys.argv[1])); os.fork(); os.fork()\n"
        "for count in range(10**6):\n"
        "    note = f'{os.getpid()}.{count}'\n"
        "    triage.change(project, int(sys.argv[2]), note=note); os.write(1, f'{note}\\n'.encode())"
    )
    command = [sys.executable, "-c", script, team.folder, str(the_alert(team).id)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True) as writers:
        made = [writers.stdout.readline().strip() for _ in range(60)]
        os.killpg(writers.pid, signal.SIGKILL)
        made += writers.stdout.read().split()
    assert set(made) <= {one.note for one in the_alert(team).log}
    whogets("verify", "--project", team.folder)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"state": "accepted", "reason": " ", "until": day(9)}, "a reason and an end date"),
        ({"state": "accepted", "reason": "Why not"}, "a reason and an end date"),
        ({"state": "accepted", "reason": "Why not", "until": day(0)}, "has passed"),
        ({"state": "accepted", "reason": "Why not", "until": "31/03/2027"}, "is no date"),
        ({"state": "fixed", "until": day(9)}, "Only an acceptance"),
        ({"state": "done"}, "is no state"),
        ({"note": "x" * 20_000}, "under 10,000"),
        ({"note": " "}, "Nothing would change"),
    ],
)
def test_a_change_that_cannot_be_made_says_why_and_leaves_no_trace(team, change, words):
    with pytest.raises(InputError, match=words):
        triage.change(open_project(team.folder), the_alert(team).id, **change)
    assert the_alert(team).log == []


def test_a_note_stays_text_and_stays_out_of_the_channel(team):
    shown = decide(team, "--note", "\x1b[2J<b>one</b>\ntwo", "--owner", "<!channel>")
    assert "\x1b" not in shown and "<b>one</b> two" in shown
    assert ["two" in text or "<!" in text for text in team.hook.texts] == [False]


def test_a_shell_that_lacks_the_webhooks_variable_leaves_the_notice_to_the_night(team, monkeypatch):
    config = team.folder / "whogets.yaml"
    config.write_text(config.read_text().replace(f"webhook: {team.hook.url}", "webhook: $HOOK"))
    assert "from the next run" in decide(team, "--state", "acknowledged")
    assert team.status()["unsent_notices"] == 1
    monkeypatch.setenv("HOOK", team.hook.url)
    assert team.run().told("is now acknowledged") == 1


def test_only_a_text_that_names_an_erased_person_goes(team):
    notes = [
        "Ask 7 about it",
        "Up 7% since 2026-03-07, to 1.7",
        "ANA@example.com wrote.",
        "Not bana@example.com",
    ]
    for note in notes:
        decide(team, "--note", note)
    erase_from_notes(open_project(team.folder), ["7", "ana@example.com"])
    assert [one.note for one in the_alert(team).log] == ["[erased]", notes[1], "[erased]", notes[3]]


@pytest.mark.long
def test_no_file_names_a_person_after_their_erasure(team):
    team.hook.status = 404
    accept(team, reason="Only u0x17 minded")
    decide(team, "--note", "u0x17, who is pregnant, complained")
    team.run()
    whogets("erase", "--project", team.folder, "--where", "user=u0x17")
    files = [path for path in team.folder.rglob("*") if path.is_file() and path.parent.name != "inbox"]
    assert [path for path in files if b"u0x17" in path.read_bytes() or b"pregnant" in path.read_bytes()] == []
    assert the_alert(team).state == "accepted"


@pytest.mark.long
def test_the_gaps_of_an_audit_are_its_alerts(begun, tmp_path):
    at = ("--project", tmp_path / "out")

    def audit(gap, code):
        log = write(tmp_path / "log.jsonl", traffic(0, gap))
        flags = ("--by", "gender", "--measure", "price", "--vectors", "none", "--fail-on", "gap")
        whogets("audit", log, *flags, "--out", at[1], code=code)
        (alert,) = json.loads(whogets("triage", *at, "--format", "json"))
        return alert["state"]

    assert audit(30, code=3) == "open"
    whogets("triage", 1, *at, "--state", "accepted", "--reason", "Meant.", "--until", day(99))
    assert "Meant." in whogets("status", *at)
    assert (audit(31, code=0), audit(60, code=3)) == ("accepted", "open")
    whogets("triage", 1, *at, "--state", "fixed")
    assert (audit(60, code=3), audit(50, code=3)) == ("fixed", "open")


@pytest.mark.long
def test_a_new_audits_report_has_the_decisions_as_that_audit_leaves_them(begun, tmp_path):
    out = tmp_path / "out"

    def audit(gap):
        flags = ("--by", "gender", "--measure", "price", "--vectors", "none", "--out", out)
        whogets("audit", write(tmp_path / "log.jsonl", traffic(0, gap)), *flags)
        lines = (out / "report.md").read_text(encoding="utf-8").splitlines()
        return [line.rpartition(": ")[2] for line in lines if "Alert 1" in line]

    audit(30)
    whogets("triage", 1, "--project", out, "--state", "accepted", "--reason", "Meant", "--until", day(99))
    assert audit(60) == ["open."]
    whogets("triage", 1, "--project", out, "--state", "acknowledged")
    assert [audit(50), audit(0), audit(40)] == [["acknowledged."], [], ["open."]]
    whogets("triage", 1, "--project", out, "--state", "acknowledged")
    assert audit(-40) == ["open."]
    whogets("triage", 1, "--project", out, "--state", "fixed")
    whogets("erase", "--project", out, "--where", "user=u0x17")
    assert [alert.state for alert in triage.alerts(open_project(out))] == ["fixed"]


def test_what_the_last_release_acknowledged_stays_so_and_can_be_decided_on(tmp_path):
    folder = bot.stored_project(tmp_path)
    book = read_json(folder / "store" / "nights.json")
    keys = [f"{one['kind']} {one['subject']}" for one in book["nights"][-1]["concerns"]]
    write_json(folder / "store" / "nights.json", book | {"acknowledged": keys})
    project = open_project(folder)
    standing = [one for one in triage.alerts(project) if one.stands and f"alert {one.subject}" in keys]
    assert [one.state for one in standing] == ["acknowledged"] * len(keys) != []
    assert triage.change(project, standing[0].id, state="fixed").gap == standing[0].gap
