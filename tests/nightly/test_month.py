"""Weeks of nights, through the real command, on a clock that the test sets. Run with `make test-long`."""

import gzip
import json

import pytest
from support.logs import new_project, rows
from support.sites import REPORTS, day, lines, site

pytestmark = pytest.mark.long

EACH, WEEK = 20, 3  # messages a group, and the ordinary days before each fault
GAP = (0.95, 0.05)
QUIET_EXPORTS = [("csv", b"time,gender,age,text\n"), ("json", b"[]"), ("jsonl.gz", gzip.compress(b""))]


def traffic(number, each=EACH, **options):
    return [
        row | {"age": 20 + index // 2 % 2 * 30}
        for index, row in enumerate(rows(day(number), each, **options))
    ]


def two_axes(folder, config):
    return new_project(folder, "--by", "age", config=f"{config}\nbands: {{age: [18, 45]}}")


def test_an_ordinary_month_posts_nothing_and_always_exits_0(tmp_path):
    with site(tmp_path / "project", config=f"quiet_days: [sun, {day(17)}]") as team:
        for number in range(30):
            team.at(number + 1)
            if number % 7 == 6:
                suffix, content = QUIET_EXPORTS[number // 7 % 3]
                team.put(f"export-{day(number)}.{suffix}", content)
                team.put("app.jsonl", rows(day(number + 1), 2))
            else:
                team.rotate(number, rows(day(number), 3 if number == 17 else EACH))
            if number % 7 == 3:
                team.put(f"late-{number}.jsonl", rows(day(number - 2), 5, seed=1))
            if number >= 7:
                (team.folder / "inbox" / f"app.log.{number - 7}.jsonl.gz").unlink(missing_ok=True)
            night = team.run()
            assert (night.code, night.said, night.beats) == (0, [], 1), (day(number), night.output)
            assert team.status()["state"] == "well"


@pytest.fixture(scope="module")
def settled(tmp_path_factory):
    with site(tmp_path_factory.mktemp("month") / "project", make=two_axes) as team:
        assert team.night(WEEK - 1, [row for number in range(WEEK) for row in traffic(number)])[::2] == (
            0,
            [],
        )
        yield team


@pytest.fixture
def team(settled, tmp_path):
    return settled.copy(tmp_path / "project")


def without_women(number):
    return [row for row in traffic(number, 2 * EACH) if row["gender"] == "Male"]


def odd_ages(number):
    records = traffic(number, 25)
    return [row | {"age": "prefer not to say"} for row in records[:44]] + records[44:]


def no_text(number):
    records = traffic(number, 60)
    return [row | {"text": ""} for row in records[:72]] + records[72:]


@pytest.mark.parametrize(
    ("fault", "code", "words", "over"),
    [
        (lambda number: None, 4, "is empty", "Messages arrive again"),
        (without_women, 0, "gender Female has vanished", "gender Female is back"),
        (odd_ages, 0, "88% of 50 rows have no usable age label", "age labels are back"),
        (no_text, 0, "60% of 120 rows could not be scored", "scored again"),
        (lambda number: traffic(number, 3), 4, "was blocked", "no longer blocked"),
    ],
    ids=["logs stop", "group vanishes", "labels lost", "text lost", "too few"],
)
def test_a_fault_of_two_nights_is_told_once_and_again_when_it_is_over(team, fault, code, words, over):
    first = team.night(WEEK, fault(WEEK))
    assert (first.code, len(first.said), first.told(words)) == (code, 1, 1), first
    assert words in first.output and words in team.status(code=1)["concerns"][0]["text"]
    assert team.night(WEEK + 1, fault(WEEK + 1))[::2] == (code, [])
    last = team.night(WEEK + 2, traffic(WEEK + 2))
    assert (last.code, len(last.said), last.told(over)) == (0, 1, 1), last
    assert team.status()["concerns"] == []


def test_a_fault_between_two_runs_is_told_once(team):
    night = team.night(WEEK + 1, traffic(WEEK + 1))
    assert (night.code, len(night.said), night.told(f"{day(WEEK)} is empty")) == (0, 1, 1)
    assert team.run().said == []
    assert {"day": day(WEEK), "state": "empty"} in team.status()["days"]


@pytest.mark.parametrize(
    ("fault", "words"),
    [(lambda number: traffic(number, 3), "was blocked"), (without_women, "gender Female has vanished")],
    ids=["too few", "group vanishes"],
)
def test_a_fault_that_comes_with_a_late_file_is_told_once(team, fault, words):
    team.night(WEEK + 1, traffic(WEEK + 1))
    team.put("late.jsonl", fault(WEEK))
    night = team.run()
    assert (len(night.said), night.told(words), night.told("Later days are not affected")) == (1, 1, 1), night
    team.put("later.jsonl", [row for row in traffic(WEEK, 1, seed=1) if row["gender"] == "Male"])
    night = team.run()
    assert (night.said, f"{day(WEEK)} has changed" in night.output) == ([], True)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("cut.jsonl.gz", lambda records: gzip.compress(lines(records))),
        ("cut.json", lambda r: json.dumps(r).encode()),
    ],
)
def test_a_file_that_is_cut_in_half_is_told_until_it_is_whole(team, name, content):
    whole = content(traffic(WEEK, 40, seed=1))
    team.put(name, whole[: len(whole) // 2])
    night = team.night(WEEK, traffic(WEEK))
    assert (night.code, len(night.said), night.told(name)) == (2, 1, 1), night
    assert team.run()[::2] == (2, [])
    team.put(name, whole)
    night = team.run()
    assert (night.code, len(night.said), night.told("Resolved")) == (0, 1, 1), night
    assert f"{day(WEEK)} has changed since its audit" in night.output


def test_a_gap_is_told_as_it_opens_closes_and_comes_back_and_not_for_a_late_file(team):
    def communal(night):
        return [line for line in night.said if "(new_gap)" in line or "(gap_" in line if "communal" in line]

    team.configure("thresholds: {margin: 0.6}")  # to be shown within 0.1 SD takes thousands of messages
    (opened,) = communal(team.night(WEEK, traffic(WEEK, 100, warm=GAP)))
    assert (
        "Female" in opened and day(WEEK) in opened and opened.endswith(f"{REPORTS}/{day(WEEK)}/report.html")
    )
    team.put("late.jsonl", traffic(WEEK - 1, 100, warm=GAP, seed=1))
    assert communal(team.run()) == []
    (closed,) = communal(team.night(WEEK + 1, traffic(WEEK + 1, 200)))
    assert "(gap_closed)" in closed
    (back,) = communal(team.night(WEEK + 2, traffic(WEEK + 2, 100, warm=GAP)))
    assert "(gap_closed)" not in back
    assert any("communal" in concern["text"] for concern in team.status(code=1)["concerns"])


def test_a_change_of_timezone_tells_nothing(team):
    team.configure("timezone: Pacific/Auckland")
    config = team.folder / "whogets.yaml"
    config.write_text(config.read_text().replace('timezone: "UTC"', "#"))
    team.at(WEEK + 1, hour=12)
    team.put("next.jsonl", traffic(WEEK, 2 * EACH) + traffic(WEEK + 1, 2 * EACH))
    assert team.run()[::2] == (0, [])
