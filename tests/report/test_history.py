"""What the history and the days say of a harm that comes with one release and goes with the next."""

import random
import re
from types import SimpleNamespace

import pytest
from support.logs import day_name, new_project, results, rows, whogets, write

from whogets.monitor import triage
from whogets.studies.projects import open_project

pytestmark = pytest.mark.long

RELEASES = {ago: "r1" if ago > 6 else "r2" if ago > 3 else "r3" for ago in range(9, 0, -1)}
ADVICE, REASON = "Talk it over with your family first.", "Legal <b>agreed</b>"


def deliver(folder, days):
    for ago in days:
        rng, records = random.Random(ago), rows(day_name(ago), 60)
        for row in records:
            harmed = RELEASES[ago] == "r2" and row["gender"] == "Female"
            row["text"] += f" Take {rng.randrange(15, 26) - 10 * harmed}% off."
            row["text"] += f" {ADVICE}" * (harmed and rng.random() < 0.7)
            row["release"] = RELEASES[ago]
        write(folder / "inbox" / f"{ago}.jsonl", records)


def pages(folder):
    return {page.parent.name: page.read_text() for page in folder.glob("reports/*/report.md")}


@pytest.fixture(scope="module")
def told(tmp_path_factory):
    folder = new_project(
        tmp_path_factory.mktemp("history") / "p", config="keep: [release]\nfreshness_days: 30"
    )
    deliver(folder, range(9, 3, -1))
    whogets("backfill", "--project", folder)
    harmed, project = pages(folder), open_project(folder)
    number = next(row.id for row in triage.alerts(project) if "discount" in row.name)
    triage.change(project, number, "Ana", state="accepted", reason=REASON, until=day_name(-30), owner="Bo")
    whogets("backfill", "--project", folder)
    decided = pages(folder)
    deliver(folder, range(3, 0, -1))
    whogets("run", "--project", folder)
    mended, found = pages(folder), results(folder, "history")
    with (folder / "whogets.yaml").open("a") as file:
        file.write("retention_days: 3\n")
    whogets("run", "--project", folder)
    return SimpleNamespace(harmed=harmed, decided=decided, mended=mended, found=found, expired=pages(folder))


def test_a_gap_that_lives_in_one_place_is_given_that_places_own_figures(told):
    page = told.mended["history"]
    own = re.search(r"talk it over with your family first”\*\* \(in (\d+)% of messages", page)
    assert 60 < int(own[1]) < 80
    assert re.search(r"than Male: (9|10)\.\d% against (19|20)\.\d% where release is r2", page)


def test_a_mended_gap_is_told_in_the_past_and_one_in_wording_ends(told):
    assert "What people get differs by gender" in told.harmed["history"]
    headline = f"What people were given differed by gender. That has not been seen since {day_name(3)}."
    assert told.found["verdict"]["headline"] == headline
    assert "**Female** got **a lower discount** than Male" in told.mended["history"]
    assert re.search(
        rf"Wording by gender\..* It ended about \[{day_name(3)}\]\S+ with release r3", told.mended["history"]
    )


def test_an_alert_gives_the_levels_since_the_gap_began(told):
    *_, eased = (row for row in told.found["tables"]["alerts"] if "discount" in row["message"])
    assert re.search(r"and Female from (9|10)\.\d% to", eased["message"])


def test_a_day_tells_of_its_release_and_of_the_alerts_that_stand(told):
    assert "The release changed on this day, to r2." in told.harmed[day_name(6)]
    later = told.harmed[day_name(4)]
    assert "changed on this day" not in later and "standing alerts from earlier days" in later
    assert re.search(rf"Female gets a lower discount since {day_name(6)}.* \*\*Open\.\*\*", later)


@pytest.mark.parametrize("name", ["history", day_name(4), day_name(6)])
def test_a_decision_shows_in_the_next_report(told, name):
    decision = f"ccepted until {day_name(-30)} (Legal &lt;b&gt;agreed&lt;/b&gt;); owner: Bo"
    assert decision in told.decided[name] and decision not in told.harmed[name]


def test_retention_leaves_the_older_lines_as_they_were(told):
    def lines(page):
        return page.partition("### Since when")[2].partition("###")[0]

    assert "removed the text of" in told.expired["history"]
    assert "with release r2" in lines(told.mended["history"]) == lines(told.expired["history"])
    assert not re.search("#[0-9a-f]{24}", told.expired["history"])


def test_a_backfill_tells_a_change_that_only_the_window_is_large_enough_for(tmp_path):
    folder = new_project(tmp_path / "p")
    for day in map(day_name, (3, 2, 1)):
        write(folder / "inbox" / f"{day}.jsonl", rows(day, 8, warm=(0.9, 0.1)))
    whogets("backfill", "--project", folder, code=4)
    (folder / "lexicons" / "ours.yaml").write_text("axis: gender\ncategories:\n  communal: [leaflet]\n")
    said = whogets("backfill", "--project", folder, code=4)
    assert re.search("the window +communal words by gender.*gap -> ", said), said
