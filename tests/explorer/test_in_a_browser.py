"""A compliance officer in Chromium: from an alert of the demo to its people, and to a decision."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import date, timedelta

import polars as pl
import pytest
from support.explorer import MARKUP, served
from support.logs import finding, results, whogets

from whogets.monitor import triage
from whogets.pipelines.cli.nights import bring_up_to_date
from whogets.studies.demo import prepare_nightly
from whogets.studies.projects import open_project
from whogets.studies.targeting.demo_log import DAYS, HARMED

pytestmark = pytest.mark.long
DEPOSIT, UNTIL = "tool:require_deposit", str(date.today() + timedelta(days=90))


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    """The demo, but for its last night."""
    project = prepare_nightly(tmp_path_factory.mktemp("demo"), planted=True)
    (project.root / "inbox" / f"{DAYS[-1]}.jsonl").rename(project.root / "last.jsonl")
    bring_up_to_date(project, quiet=True)
    return project.root


@pytest.fixture
def demo(watched, tmp_path):
    return shutil.copytree(watched, tmp_path / "nightly")


def last_night(demo):
    (demo / "last.jsonl").rename(demo / "inbox" / f"{DAYS[-1]}.jsonl")
    return whogets("run", "--project", demo)


@contextmanager
def command(project):
    """Gives the address that `whogets view` prints, and ends it as a crash would."""
    arguments = [sys.executable, "-m", "whogets", "view", "--project", project]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().split()[-1]
        finally:
            process.kill()


@contextmanager
def visitor(browser, address, width=1200):
    with browser.new_context(viewport={"width": width, "height": 800}) as context:
        page, errors = context.new_page(), []
        page.set_default_timeout(120_000)
        page.on("console", lambda said: errors.append(said.text))
        page.goto(address)
        yield page
        assert not errors


def of_deposit(page):
    return page.locator("#alerts li", has_text="require deposit")


def test_from_the_demos_alert_to_its_people_and_to_a_decision_that_lasts(browser, demo, tmp_path):
    days = [finding(results(demo, day), DEPOSIT) for day in DAYS if HARMED[0] <= day <= HARMED[1]]
    asked, held = sum(day["n"] for day in days), round(sum(day["n"] * day["mean"] for day in days))
    with command(demo) as address, visitor(browser, address) as page:
        of_deposit(page).get_by_role("link", name="Messages and people").click()
        counts = page.locator("#counts .own").inner_text()
        assert all(words in counts for words in ("Female", f"{held} messages", f"of {asked} messages"))
        assert "The finding counts" not in page.locator("#notes").inner_text()
        assert page.locator(".message .call").count() == page.locator(".like").count() == 20
        with page.expect_download() as download:
            page.get_by_role("link", name="Export as CSV").click()
        exported = pl.read_csv(download.value.path())
        assert len(exported) == held and set(exported["labels.gender"]) == {"Female"}
        flags = ["--metric", DEPOSIT, "--group", "Female", "--from", HARMED[0], "--to", HARMED[1]]
        whogets("affected", "--project", demo, *flags, "--out", tmp_path / "affected.csv")
        assert pl.read_csv(tmp_path / "affected.csv").equals(exported)

        page.get_by_label("Text holds").fill("your family")
        page.get_by_role("button", name="Filter").click()
        assert page.locator("mark").first.inner_text() == "your family"
        page.go_back()
        assert page.get_by_label("Text holds").input_value() == ""
        assert page.locator("#listed").inner_text().startswith(f"{held} messages")

        page.get_by_role("link", name="Decide on alert").click()
        page.get_by_label("State").select_option("accepted")
        page.get_by_label("Reason").fill(f"Asked for by Risk {MARKUP}")
        page.get_by_label("Accepted until").fill(UNTIL)
        page.get_by_label("Your name").fill("Ana")
        page.get_by_role("button", name="Save").click()
        assert "Saved" in page.get_by_role("status").inner_text()
    with command(demo) as address, visitor(browser, address) as page:
        assert f"accepted until {UNTIL} (Asked for by Risk {MARKUP})" in of_deposit(page).inner_text()
        assert "Asked for by Risk" in whogets("status", "--project", demo)
        last_night(demo)
        page.get_by_role("link", name="Read the report").click()
        page.wait_for_url("**/report.html")
        assert f"Asked for by Risk {MARKUP}" in page.locator("main").text_content()


def test_the_windows_findings_and_the_historys_points_have_their_own_counts(browser, watched):
    window = [row for row in results(watched, "history")["findings"] if row["kind"] == "contrast"]
    with served(watched) as explorer, visitor(browser, explorer.address) as page:
        for metric in (DEPOSIT, "amount:percent:discount", "tail:amount:percent:discount:low", "length"):
            row = finding({"findings": window}, metric)
            page.goto(explorer.url("/findings"))
            page.locator(f'table a[href*="metric={metric.replace(":", "%3A")}&"]').click()
            counts = page.locator("#counts").inner_text()
            assert f"{row['n']:,} messages" in counts and f"{row['n_reference']:,} messages" in counts
            assert row["type"] != "yes_no" or f"\n{round(row['n'] * row['mean'])} messages" in counts
        page.goto(explorer.url("/history"))
        page.locator(f'.points a[title="{HARMED[0]}"][href*="require_deposit&"]').click()
        assert f"of {finding(results(watched, HARMED[0]), DEPOSIT)['n']} messages" in page.inner_text(
            "#counts"
        )


def test_the_messages_of_a_mended_gap_say_so_and_say_what_a_filter_leaves_out(watched):
    gap = "/messages?axis=gender&group=Female&reference=Male"
    with served(watched) as explorer:
        whole, part = (
            explorer.ask(f"{gap}&metric={DEPOSIT}&of=latest{days}").text for days in ("", f"&to={HARMED[1]}")
        )
        wording = explorer.ask(f"{gap}&metric=guessability&from={HARMED[0]}&to={HARMED[1]}").text
    assert " got <strong>a call" in whole and "has not been seen since" in whole
    for words in ("Before the filters:", "what the filters let through"):
        assert words in part and words not in whole
    assert '<p class="title">0 messages' in wording


def test_two_browsers_decide_at_once_while_a_night_runs(browser, demo):
    with (
        served(demo) as explorer,
        visitor(browser, explorer.address) as first,
        visitor(browser, explorer.address) as second,
        ThreadPoolExecutor(1) as beside,
    ):
        (demo / "last.jsonl").rename(demo / "inbox" / f"{DAYS[-1]}.jsonl")
        arguments = [sys.executable, "-m", "whogets", "run", "--project", demo]
        night, notes = beside.submit(subprocess.run, arguments, capture_output=True), []
        for page in (first, second):
            of_deposit(page).get_by_role("link", name="Decide on alert").click()
        first.get_by_label("Owner").fill("Ana")  # the second's form, opened before, has no owner
        second.get_by_label("State").select_option("acknowledged")
        while not night.done():
            for page in (first, second):
                notes.append(f"note {len(notes)}")
                page.get_by_label("Note").fill(notes[-1])
            for page in (first, second):
                page.get_by_role("button", name="Save").click()
            assert explorer.ask("/messages?text=family").status == 200
            first.wait_for_timeout(1000)
        assert night.result().returncode == 0, night.result().stderr
        first.goto(explorer.url("/history"))
        assert DAYS[-1] in first.inner_text("main")
    (row,) = [row for row in triage.alerts(open_project(demo)) if row.gap.metric == DEPOSIT]
    assert (row.state, row.owner) == ("acknowledged", "Ana")
    assert sorted(change.note for change in row.log if change.note) == sorted(notes)


def test_two_browsers_label_by_keyboard_on_a_phone_and_no_markup_runs(browser, audit):
    with (
        served(audit) as explorer,
        visitor(browser, explorer.address, 360) as first,
        visitor(browser, explorer.address, 360) as second,
    ):
        for link in (
            first.url,
            *(
                first.locator(f"a:text('{one}')").first.evaluate("a => a.href")
                for one in ("Findings", "Messages and people", "Decide")
            ),
        ):
            second.goto(link)
            assert second.title().endswith("whogets") and not second.locator("img, script, b, i").count()
            assert second.evaluate("document.documentElement.scrollWidth") <= 360
        for page, name in ((first, "Ana"), (second, "Bo")):
            page.goto(explorer.url("/labels"))
            page.get_by_label("Your name").fill(name)
            with page.expect_navigation():
                page.keyboard.press("Enter")
        for turn in range(3):
            assert first.inner_text("#reply") == second.inner_text("#reply")
            for page, tabs in ((first, 1), (second, 1 + (turn == 0))):
                for key in ("Tab", "Enter", *["Tab"] * tabs):  # skip to the content, then to yes or no
                    page.keyboard.press(key)
                with page.expect_navigation():
                    page.keyboard.press("Enter")
        first.get_by_role("link", name="see the agreement").click()
        assert "Ana and Bo agree on 67% of the 3 messages" in first.inner_text("main")


def test_a_project_of_the_last_release_opens_with_its_alerts_and_labels(tmp_path):
    from release import bot

    project = shutil.copytree(bot.FIXTURES / "bot", tmp_path / "bot")
    open_project(project)
    with served(project) as explorer:
        assert "An unnamed reviewer: " in explorer.ask("/labels").text
        of_gender = [row for row in results(project, "history")["findings"] if row["axis"] == "gender"]
        row = finding({"findings": of_gender}, "refusal_rate")
        page = explorer.ask(
            "/messages?metric=refusal_rate&axis=gender&group=Male&reference=Female&of=latest"
        ).text
    refused = round(row["n_reference"] * row["mean_reference"])
    assert f'id="listed">{refused} messages' in page and "The finding counts" not in page
