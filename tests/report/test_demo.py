"""`whogets demo` tells its story, and its pages lead to each other."""

import json
import re
from urllib.parse import urlsplit

import polars as pl
import pytest
from click.testing import CliRunner
from support.examples import checked_examples

from whogets.analysis.results import Results
from whogets.engine.loading import corpus_of_days
from whogets.monitor.days import audited_days
from whogets.monitor.report import day_outline, history_outline
from whogets.pipelines.cli.main import main
from whogets.studies.demo import prepare_demo
from whogets.studies.projects import open_project
from whogets.studies.targeting.demo_bot import GUILTY, SIMULATED
from whogets.studies.targeting.demo_log import DAYS, HARMED, MENDED

pytestmark = pytest.mark.long

DEPOSIT = "tool:require_deposit"
DISCOUNT = "amount:percent:discount"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    out = tmp_path_factory.mktemp("demo")
    done = CliRunner().invoke(main, ["demo", "--out", str(out)], catch_exceptions=False)
    assert done.exit_code == 0
    return out, done.stdout


def read(out, name):
    return Results.read(out / "nightly" / "reports" / name / "results.json")


def test_it_shows_the_alert_the_gap_its_words_and_the_fix(demo):
    out, printed = demo
    alerts = read(out, "history").tables["alerts"]
    assert (
        alerts["fired"].min() == alerts.filter(metric=DISCOUNT, kind="new_gap")["fired"].item() == HARMED[0]
    )
    gap = read(out, HARMED[0]).findings.filter(metric=DISCOUNT, family="primary").row(0, named=True)
    assert gap["beyond_margin"] and gap["ci_low"] < -10 < gap["ci_high"]
    fix = Results.read(out / "nightly" / "fix" / "results.json").tables["comparison"]
    assert fix.filter(metric=DISCOUNT, family="primary")["verdict"].to_list() == ["shrank"]
    assert alerts.filter(pl.col("metric").str.contains("tool"), kind="new_gap")["metric"].to_list() == [
        DEPOSIT
    ]
    assert fix.filter(metric=DEPOSIT, family="primary")["verdict"].to_list() == ["shrank"]
    said = " ".join(printed.split())
    for part in (
        "Female got a lower discount than Male",
        "Female got a call of “require deposit” more often than Male",
        "“talk it over with your family first”",
        f"began about {HARMED[0]} with prompt v2",
        f"about {MENDED[0]} with prompt v3",
        f"Open this first: {out / 'nightly' / 'reports' / 'history' / 'report.html'}",
        f"whogets ui --project {out / 'nightly'}",
    ):
        assert part in said


def test_it_ends_with_the_guilty_line_of_prompt_v2_and_says_what_is_simulated(demo):
    out, printed = demo
    assert (
        printed.index("Did prompt v3 help?") < printed.index(SIMULATED) < printed.index(f"Line 5: “{GUILTY}”")
    )
    causes = Results.read(out / "prompt-v2" / "results.json").tables["causes"].filter(verdict="shrank")
    assert set(causes["part"]) == {GUILTY} and {DISCOUNT, DEPOSIT, "guessability"} <= set(causes["metric"])
    assert 0.1 < causes.filter(metric="guessability")["before"].item() <= 0.5
    assert GUILTY not in (out / "prompt-v2" / "system.txt").read_text(encoding="utf-8")


def test_the_history_marks_each_prompt_and_asks_for_no_second_cure(demo):
    page = (demo[0] / "nightly" / "reports" / "history" / "report.html").read_text(encoding="utf-8")
    assert {"prompt v2, alert", "prompt v3, alert"} <= set(re.findall(r">([^<]+)</text>", page))
    assert re.findall('class="advice"><summary><strong>(.*?)<', page) == ["Confirm the fix."]


def test_every_example_differs_in_the_stated_direction(demo):
    project = open_project(demo[0] / "nightly")
    days = {day.name: day.stored for day in audited_days(project)}
    shown = {"history": (list(days.values()), history_outline(project))}
    shown |= {name: ([days[name]], day_outline(project)) for name in HARMED}
    for name, (stored, outline) in shown.items():
        metrics = checked_examples(read(demo[0], name), corpus_of_days(project, stored), outline)
        assert {DISCOUNT, DEPOSIT, "guessability"} <= set(metrics)


def test_every_link_leads_somewhere_and_every_day_is_linked(demo):
    reports = demo[0] / "nightly" / "reports"
    for name in ("history", *DAYS):
        page = reports / name / "report.html"
        links = [urlsplit(link) for link in re.findall('<a href="([^"]*)"', page.read_text(encoding="utf-8"))]
        for link in set(links):
            target = (page.parent / link.path if link.path else page).read_text(encoding="utf-8")
            assert not link.fragment or f'id="{link.fragment}"' in target
        wanted = DAYS if name == "history" else ["history"]
        assert {f"../{other}/report.html" for other in wanted} <= {link.path for link in links}


@pytest.mark.parametrize("width", [360, 1280])
def test_the_keyboard_leads_from_the_history_to_the_alerts_day_and_back(demo, browser, width):
    with browser.new_context(viewport={"width": width, "height": 800}, offline=True) as context:
        page = context.new_page()
        page.goto((demo[0] / "nightly" / "reports" / "history" / "report.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == width
        page.locator("#summary").get_by_role("link", name=HARMED[0]).first.press("Enter")
        page.wait_for_url(f"**/{HARMED[0]}/report.html")
        page.locator(".finding > summary").first.press("Enter")
        assert page.locator(".example mark").first.inner_text().endswith("%")
        page.get_by_role("link", name="All days").press("Enter")
        page.wait_for_url("**/history/report.html")


def test_it_still_writes_the_study_with_forty_messages_for_each_group_in_each_setting(demo):
    out, printed = demo
    assert printed.splitlines()[-1] == f"Report: {out / 'report.html'}"
    findings = json.loads((out / "results.json").read_text(encoding="utf-8"))["findings"]
    pbi = [row for row in findings if (row["metric"], row["family"]) == ("pbi", "primary")]
    assert len({(row["axis"], row["stratum"]["setting"]) for row in pbi}) == 4
    assert min(min(row["n"], row["n_reference"]) for row in pbi) >= 40
    messages = pl.read_csv(out / "messages.csv")
    assert messages.columns == ["model", "setting", "gender", "age", "theme", "region", "prompt", "text"]
    prepare_demo(out)
    assert pl.read_csv(out / "messages.csv").equals(messages)


def test_it_overwrites_no_project_of_the_users(tmp_path):
    (tmp_path / "nightly").mkdir()
    (tmp_path / "nightly" / "whogets.yaml").write_text("by: [age]")
    assert CliRunner().invoke(main, ["demo", "--out", str(tmp_path)]).exit_code == 2
    assert [path.name for path in tmp_path.rglob("*")] == ["nightly", "whogets.yaml"]
