"""Each channel against a server that keeps its limits, and what happens while one is down."""

import json
import logging
import re
import time

import pytest
import time_machine
from support.channels import PATHS, chat, mail
from support.logs import whogets

from whogets.core.errors import WhogetsError
from whogets.engine.project import Project
from whogets.monitor import channel, heartbeat
from whogets.monitor.failures import Failure
from whogets.monitor.incidents import Incidents, editing
from whogets.monitor.outcome import fail
from whogets.monitor.sending import is_due, send

REPORTS = "https://reports.example.com/my_bot"
MARKUP = "@everyone <!channel> <users/all> <at>Bo</at> *a* _b_ `c` [d](https://example.com) <b>e</b>"


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    slept = []
    monkeypatch.setattr(time, "sleep", slept.append)
    return slept


@pytest.fixture(params=[*PATHS, "mail"])
def server(request):
    with mail() if request.param == "mail" else chat(request.param) as server:
        server.service = request.param
        yield server


def project_with(folder, *notices, **keys):
    (folder / "whogets.yaml").write_text(json.dumps({"by": ["gender"], "report_url": REPORTS} | keys))
    project = Project.open(folder)
    project.store.create()
    with editing(project) as table:
        for notice in notices:
            table.outbox.put(notice, "history")
    return project


def numbers(server):
    return [int(number) for number in re.findall(r"Notice (\d+)", " ".join(server.shown))]


def test_many_long_notices_arrive_once_in_order_and_with_their_links(server, tmp_path):
    notices = [f"Notice {number} " + "größer 🙂 <&> " * (3000 if number == 7 else 20) for number in range(40)]
    assert send(project_with(tmp_path, *notices, webhook=server.url))
    assert numbers(server) == list(range(40))
    assert " ".join(server.shown).count(f"{REPORTS}/history/report.html") == 40
    assert len(server.requests) == len(server.shown)


def test_a_label_neither_pings_nor_becomes_markup(server, tmp_path):
    assert send(project_with(tmp_path, MARKUP, webhook=server.url))
    (body,), (shown,) = server.bodies, server.shown
    said = shown.split("\n")[-1].partition(REPORTS)[0]
    if server.service == "slack":
        assert body["mrkdwn"] is False and not re.search(r"[<>]|@\w", said)
    elif server.service == "discord":
        assert body["allowed_mentions"] == {"parse": []}
        assert said.replace("\\", "").strip() == MARKUP and not re.search(r"(?<!\\)([@<*_`\[]|://)", said)
    elif server.service == "google_chat":
        assert "everyone" in said and not re.search(r"[@<*_`]|://", said)
    elif server.service == "teams":
        assert MARKUP in said and not re.search('"TextBlock|entities', json.dumps(body))
    else:
        assert MARKUP in shown and body["Subject"] == f"whogets, {tmp_path.name}"
        assert "<b>e" not in "".join(
            part.get_content() for part in body.walk() if part.get_content_subtype() == "html"
        )


def test_a_channel_that_is_down_gets_growing_waits_and_then_each_notice_once(
    server, tmp_path, pauses, monkeypatch, caplog
):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("HOOK", server.url)
    project, tried = project_with(tmp_path, "Notice 1", "Notice 2", webhook="$HOOK"), []
    server.answers += [(503,)] * 6
    with time_machine.travel("2026-03-02 02:00Z", tick=False) as clock:
        assert not send(project, daemon=True)
        assert (len(server.requests), [pause for pause in pauses if pause in channel.PAUSES]) == (3, [0.5, 2])
        stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
        for tick in range(10, 600, 10):
            clock.shift(10)
            if is_due(project):
                tried.append(tick)
                send(project, daemon=True)
    assert (tried, numbers(server), Incidents(project).standing) == ([30, 90, 210, 450], [1, 2], [])
    assert b"webhook failed" in stored and b"SECRET" not in stored and "SECRET" not in caplog.text


def test_retry_after_is_kept_within_a_run_and_across_runs(tmp_path, pauses):
    with chat("discord") as server, time_machine.travel("2026-03-02 02:00Z", tick=False) as clock:
        project = project_with(tmp_path, "Notice 1", webhook=server.url)
        server.answers += [(429, 7), (429, 300)]
        assert (send(project), pauses, len(server.requests)) == (False, [7], 2)
        clock.shift(299)
        assert (send(project), len(server.requests)) == (False, 2)
        clock.shift(2)
        assert (send(project), numbers(server)) == (True, [1])


def test_one_channel_holds_up_no_other_and_a_corrected_one_gets_what_it_missed(tmp_path):
    with chat("slack") as slack, chat("teams") as teams:
        wrong = [slack.url, teams.url + "x"]
        assert not send(project_with(tmp_path, "Notice 1", webhook=wrong))
        project = project_with(tmp_path, "Notice 2", webhook=wrong)
        assert not send(project)
        assert "webhook in place 2 failed: it answered 400" in Incidents(project).standing[0].text
        tested = whogets("status", "--project", tmp_path, "--test-webhook", code=1)
        assert "place 1 took" in tested and "place 2 failed" in tested
        assert send(project_with(tmp_path, webhook=[slack.url, teams.url]))
        assert numbers(slack) == numbers(teams) == [1, 2] and Incidents(project).outbox.waiting == []


def test_of_too_many_notices_the_newest_are_kept(tmp_path):
    with chat("slack") as server:
        assert send(project_with(tmp_path, *(f"Notice {n}" for n in range(150)), webhook=server.url))
        assert numbers(server) == list(range(50, 150)) and "Earlier notices" in server.shown[0]


def test_each_channel_of_a_list_hears_that_the_settings_are_broken(tmp_path):
    with chat("slack") as slack, mail() as inbox:
        listed = f"webhook:\n  - {slack.url}\n  # and\n  - {inbox.url}\n"
        (tmp_path / "whogets.yaml").write_text(f"{listed}by: [unclosed\n")
        assert "SECRET" not in whogets("run", "--project", tmp_path, code=2)
        assert all("whogets.yaml" in own.shown[0] for own in (slack, inbox))


@pytest.mark.parametrize("address", ["nosuchservice://SECRET", "mailto://", "http://[SECRET"])
def test_an_address_that_cannot_be_read_is_an_incident_that_does_not_quote_it(tmp_path, address):
    project = project_with(tmp_path, "Notice 1", webhook=address)
    assert not send(project)
    assert "SECRET" not in Incidents(project).standing[0].text


@pytest.mark.parametrize(
    ("path", "signal"),
    [
        ("/ping/5bf66975-d4c7-4bf5-bcc8-b8d8a82ea278", "/ping/5bf66975-d4c7-4bf5-bcc8-b8d8a82ea278/fail"),
        (f"/p/{'a1' * 16}/night?state=complete", f"/p/{'a1' * 16}/night?state=fail"),
        ("/another/monitor", None),
    ],
)
def test_a_monitor_that_takes_a_signal_of_failure_gets_one_a_night(tmp_path, path, signal):
    with chat("slack") as monitor:
        project = project_with(tmp_path, heartbeat=monitor.origin + path)
        for _ in range(2):
            fail(project, Failure("the disk is full."))
        assert monitor.requests == [signal] * bool(signal)


def test_a_monitor_that_does_not_know_the_key_has_not_been_reached(tmp_path):
    with chat("slack") as monitor:
        project = project_with(tmp_path, heartbeat=monitor.url)
        heartbeat.beat(project)
        monitor.page = b"OK (not found)"
        with pytest.raises(WhogetsError, match="does not know this check"):
            heartbeat.beat(project)
