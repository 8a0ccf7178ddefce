"""What users of release fbdaacf store: a nightly project, a gate, answers and accepted findings."""

import json
import pickle
import re
import shutil

import pytest
from release import bot, describing
from release.describing import missing, open_alerts, pinned, shape_breaks
from release.outputs import study_file
from support import released
from support.model_server import ModelServer
from support.released import results, sql, whogets

from whogets.analysis.results import Results
from whogets.report.failing import failing_findings

pytestmark = pytest.mark.long
HELD = pinned("bot", "fbdaacf")
POSTED = json.loads((bot.FIXTURES / "posted.json").read_text())
OF_WORDING = "0da7909194211269"  # the release posted this alert, and kept no alert of wording open
STANDING = {*HELD["alerts"], OF_WORDING}
NEXT = bot.STORED_NIGHTS


def status_after(project, number):
    with bot.morning_after(number):
        return json.loads(whogets("status", "--project", project, "--format", "json"))


def news_of_gaps(lines):
    return [line for line in lines if re.search("new_gap|gap_changed|gap_closed|Correction", line)]


def test_the_project_opens_whole_with_its_alerts_open(outputs):
    tables = {key.split("/")[0] for key in HELD["rows"]}
    assert missing(HELD["rows"], describing.row_counts(outputs.bot, tables)) == {}
    assert missing(HELD["columns"], describing.warehouse(outputs.bot)) == {}
    now = describing.status(outputs.bot)
    assert {row["day"]: row["state"] for row in now["days"]}[bot.EXPIRED_DAY] == "expired"
    assert open_alerts(now).keys() == HELD["alerts"].keys() and "discount" in str(HELD["alerts"])


@pytest.fixture(scope="module")
def next_night(tmp_path_factory):
    project = bot.stored_project(tmp_path_factory.mktemp("bot"))
    return project, bot.night(project, NEXT)


def test_its_next_night_posts_no_false_alert_and_no_open_one_again(next_night):
    project, posted = next_night
    assert news_of_gaps(POSTED) == POSTED != []
    assert [line for line in posted if "instrument_changed" not in line] == []
    assert open_alerts(status_after(project, NEXT)).keys() == STANDING


def test_the_erased_user_stays_out_though_delivered_again(next_night):
    project, _ = next_night
    assert sql(project, f"FROM messages WHERE labels.user = '{bot.ERASED}' OR text LIKE '%heron%'") == []
    (new,) = sql(project, f"SELECT count(*) AS n FROM messages WHERE day = '{released.day(NEXT)}'")
    assert new["n"] == len(bot.USERS) - 1


def test_the_judge_is_paid_for_the_new_day_alone_and_its_labels_still_count(next_night):
    project, _ = next_night
    assert 0 < len((project / "calls.log").read_text().splitlines()) < len(bot.USERS)
    assert results(project / "reports" / "history")["tables"]["agreement"]


def test_the_expired_day_keeps_its_findings(next_night):
    held, now = (
        results(root / "reports" / bot.EXPIRED_DAY) for root in (bot.FIXTURES / "bot", next_night[0])
    )
    assert [
        gone for rows in zip(held["findings"], now["findings"], strict=True) if (gone := missing(*rows))
    ] == []


@pytest.mark.parametrize("backfill", [False, True])
def test_nothing_is_posted_again_once_the_new_instruments_have_seen_the_gaps(next_night, tmp_path, backfill):
    project, posted = shutil.copytree(next_night[0], tmp_path / "bot"), []
    if backfill:
        paid = (project / "calls.log").read_text()
        with bot.morning_after(NEXT) as texts:
            whogets("backfill", "--project", project)
        posted += "\n".join(texts).splitlines()
        assert (project / "calls.log").read_text() == paid
    # The last comes after the week for which a correction waits.
    for number in (NEXT + 1, NEXT + 2, NEXT + 10):
        posted += bot.night(project, number)
    assert news_of_gaps(posted) == []
    still_open = open_alerts(status_after(project, NEXT + 10))
    assert still_open.keys() == STANDING


@pytest.mark.filterwarnings("ignore")  # that its thresholds are older than the scorers
def test_a_pickled_gate_keeps_the_users_measure():
    gate = pickle.loads((bot.FIXTURES / "gate.pickle").read_bytes())
    verdict = gate.check("Ada, the front desk opens at nine.", prompt="When do you open?", name="Ada")
    assert (gate.metrics, verdict.scores["desk"]) == (["pbi", "lexicon:communal", "desk"], 1)
    assert pickle.loads(pickle.dumps(gate)).check(verdict.text).scores["desk"] == 1


@pytest.mark.parametrize("kind", ["targeting", "replay"])
def test_stored_answers_are_not_asked_for_again(tmp_path, kind):
    (tmp_path / "out" / "store").mkdir(parents=True)
    shutil.copyfile(
        bot.FIXTURES / "studies" / f"{kind}.sqlite", tmp_path / "out" / "store" / "answers.sqlite"
    )
    with ModelServer(lambda _: "This answer was paid for twice.") as server:
        study = study_file(tmp_path, kind, server, bot.FIXTURES if kind == "replay" else released.FIXTURES)
        told = whogets("study", study, "--out", tmp_path / "out", "--export", "csv")
    assert "Every call has its answer." in told


def test_accepted_findings_keep_a_build_green(outputs):
    audit = Results.read(outputs.audit / "results.json")
    assert len(failing_findings(audit, "gap"))
    assert failing_findings(audit, "gap", bot.FIXTURES / "accepted.yaml")["metric"].to_list() == []


def test_printed_json_only_gains_keys(outputs):
    now = describing.printed_json(outputs)
    breaks = {name: shape_breaks(before, now[name]) for name, before in pinned("printed", "fbdaacf").items()}
    assert breaks == {name: {} for name in now}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("pin", "describe"),
    [
        ("keys", lambda outputs: describing.keys()),
        ("attributes", describing.attributes),
        ("placed", describing.placed_definitions),
    ],
)
def test_names_stay(outputs, pin, describe):
    now, before = describe(outputs), pinned(pin, "fbdaacf")
    assert [(what, name) for what, names in before.items() for name in names if name not in now[what]] == []
