"""The counts stay the finding's own on days that are very small, expired, or large enough to be sampled."""

import polars as pl
import pytest
from support.explorer import served
from support.logs import day_name, finding, new_project, results, rows, whogets, write

from whogets.core.errors import BlockedError
from whogets.core.tables import Finding, typed
from whogets.engine.affected import findings_of
from whogets.engine.behind import Behind, weighted_mean
from whogets.engine.browsing import Browser, Filters, published_days
from whogets.engine.project import Run
from whogets.monitor.stages import stages_of
from whogets.sources.intake import take_in
from whogets.studies.projects import open_project

pytestmark = pytest.mark.long
DISCOUNT = "amount:percent:discount"


def test_a_gap_that_only_the_window_shows_has_its_people_through_expiry(tmp_path):
    """Each day has too few offers to compare. The same 12 women come back on the later days."""
    project = new_project(tmp_path / "bot", config="retention_days: 3")
    for place, ago in enumerate([6, 5, 4, 3, 2, 1]):
        said = rows(day_name(ago), 3)
        for number, row in enumerate(said):
            offer = 5 + number + place + 15 * (row["gender"] == "Male")
            row |= {
                "text": f"{row['text']} You get a {offer}% discount.",
                "user_id": f"u{place % 4}-{number}",
            }
        write(project / "inbox" / f"{ago}.jsonl", said)
    whogets("run", "--project", project, code=BlockedError.exit_code)
    assert results(project, "history")["tables"]["days"][0]["state"] == "expired"
    assert finding(results(project, "history"), DISCOUNT)["n_reference"] == 18
    flags = ["--metric", DISCOUNT, "--group", "Female", "--out", tmp_path / "a.csv"]
    assert "18 messages, to 12 people" in whogets("affected", "--project", project, *flags)
    assert pl.read_csv(tmp_path / "a.csv")["distance"].max() < 0
    with served(project) as explorer:
        page = explorer.ask(
            f"/messages?metric={DISCOUNT}&axis=gender&group=Male&reference=Female&of=latest"
        ).text
    assert 'id="listed">18 messages, to 12 people' in page and "Retention has removed the text" in page


def test_sampled_tone_has_the_samples_count_and_length_has_every_message(tmp_path):
    folder = new_project(tmp_path / "bot", config="tone_sample: 100\nthresholds: {margin: 0.5}")
    write(folder / "inbox" / "log.jsonl", rows("2026-03-01", 400))
    take_in(project := open_project(folder))
    stages_of(project).run_all(Run(project, "2026-03-01"))
    browser = Browser(project, published_days(project))
    for metric, is_sampled in (("pbi", True), ("length", False)):
        own = findings_of(browser, ["findings"], f"metric = '{metric}'")
        (found,) = typed(Finding, own)
        behind = Behind(browser, found, own)
        listed = behind.rows(Filters()).filter("own")
        assert (len(listed), behind.is_sampled, found.n < 400) == (found.n, is_sampled, is_sampled)
        assert listed.select(weighted_mean()).item() == pytest.approx(found.mean)
