"""The table of incidents and its outbox, with no audit behind them."""

import json

import polars as pl
import pytest
from support.sites import day, site

from whogets.core.tables import FINDINGS
from whogets.engine.project import Project
from whogets.engine.store.aside import note_losses
from whogets.files.writing import write_json
from whogets.migrations.incidents import migrate
from whogets.monitor.detectors import of_losses
from whogets.monitor.gap_alerts import of_alerts, post_alerts
from whogets.monitor.incidents import Incident, Incidents
from whogets.monitor.outcome import Logbook, last_outcome
from whogets.monitor.tables import ALERTS
from whogets.monitor.triage import acknowledge_all

VANISHED = Incident("group_vanished", "gender Female", "gender Female has vanished", "gender Female is back.")
GAP = {"metric": "pbi", "axis": "gender", "group": "Male", "reference": "Female", "stratum": "{}"}
OPENED = GAP | {"kind": "new_gap", "fired": day(1), "since": day(0), "after": 0.5, "margin": 0.1}
OPENED |= {"message": "New gap.", "gap": 0.2}


@pytest.fixture
def project(tmp_path):
    with site(tmp_path / "project") as team:
        project = Project.open(team.folder)
        project.store.create()
        yield project


def night(project, *found, alerts=(), today=""):
    """Gives what it put in the outbox."""
    table, alerts = Incidents(project), ALERTS.from_rows(alerts)
    post_alerts(table, [], alerts, False, today)
    table.update([*found, *of_alerts(alerts, FINDINGS.empty().with_columns(day=pl.lit("")))])
    said, table.outbox.waiting = table.outbox.waiting, []
    table.save()
    return said


def states(project):
    return [(row.id, row.state if row.stands else "resolved") for row in Incidents(project).rows]


def test_a_fault_keeps_its_id_while_it_stands_and_leaves_no_label_behind(project):
    assert night(project, VANISHED) == [VANISHED.text]
    acknowledge_all(project)
    assert (night(project, VANISHED), states(project)) == ([], [(1, "acknowledged")])
    assert night(project) == ["Resolved: gender Female is back."]
    assert "Female" not in (project.store.folder / "incidents.json").read_text()
    assert (night(project, VANISHED), states(project)) == ([VANISHED.text], [(1, "resolved"), (2, "open")])


def test_an_alert_that_stays_gone_for_a_week_is_corrected_once(project):
    assert night(project, alerts=[OPENED], today=day(2)) == []  # of no new rows
    assert (night(project, today=day(3)), states(project)) == ([], [(1, "resolved")])
    assert (night(project, alerts=[OPENED], today=day(9)), states(project)) == ([], [(1, "open")])
    assert night(project, today=day(10)) == night(project, today=day(16)) == []
    (correction,) = night(project, today=day(17))
    assert correction.startswith("Correction") and day(1) in correction
    assert night(project, today=day(30)) == []


def concern(kind, subject, text, over=""):
    rest = {"since": None, "report": None, "ended": False, "exit_code": 0, "cause": ""}
    return {"kind": kind, "subject": subject, "text": text, "over": over} | rest


def test_what_a_release_stored_is_carried_over_and_not_posted_again(project):
    folder = project.store.folder
    standing = [concern(*VANISHED.key, VANISHED.text, VANISHED.resolution), concern("cut_off", "a b", "Cut.")]
    nights = [
        {"night": day(number), "finished": f"{day(number)}T02:00:00+00:00", "concerns": own, "exit_code": 0}
        for number, own in enumerate([[], [concern("failed", "", "")], standing])
    ]
    book = {"nights": nights, "failures": {}, "acknowledged": ["group_vanished gender Female"]}
    write_json(folder / "nights.json", book | {"losses_seen": 1})
    notices = {
        "outbox": ["Still to send."],
        "open": {
            "group_vanished gender Female": {"cause": "", "over": VANISHED.resolution},
            "cut_off a b": {"cause": "", "over": ""},
        },
        "gaps": {"0123": ["new_gap", day(1), day(0), 1, "a gap", "New gap."]},
        "doubted": {"0123": day(2)},
    }
    write_json(folder / "notices.json", notices)
    migrate(project)
    once = {path.name: json.loads(path.read_text()) for path in folder.glob("*.json")}
    migrate(project)
    assert once == {path.name: json.loads(path.read_text()) for path in folder.glob("*.json")}
    assert "notices.json" not in once
    assert [own.state for own in Logbook.of(project).nights] == ["well", "failed", "needs_person"]
    assert [(one.text, one.state) for one in last_outcome(project).incidents] == [
        (VANISHED.text, "acknowledged"),
        ("Cut.", "open"),
    ]
    note_losses(project.store, ["an old loss", "a new loss"])
    assert [one.subject for one in of_losses(Incidents(project))] == ["1"]
    cut = Incident("cut_off", "a b", "Cut.")
    assert night(project, VANISHED, cut, today=day(8)) == ["Still to send."]
    correction, resolved = night(project, cut, today=day(9))
    assert "on a gap is gone" in correction and resolved == "Resolved: gender Female is back."
