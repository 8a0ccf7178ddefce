from contextlib import contextmanager
from dataclasses import replace
from types import SimpleNamespace

from whogets.analysis.results import Results
from whogets.engine.loading import latest_corpus
from whogets.report.writing import write_reports
from whogets.studies.projects import open_project


@contextmanager
def opened(browser, audit, **options):
    """The report, which must log nothing, open no dialog and request nothing but itself."""
    url, events = (audit.out / "report.html").as_uri(), []
    with browser.new_context(**options) as context:
        page = context.new_page()
        for kind in ("console", "pageerror"):
            page.on(kind, lambda event: events.append(str(event)))
        page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: events.append(request.url))
        page.goto(url)
        yield page
    assert events == [url]


def column(page, title):
    return page.locator(f'#comparisons td[data-title="{title}"]').all_inner_texts()


def test_the_table_filters_searches_sorts_and_opens_its_rows(browser, audit):
    with opened(browser, audit) as page:
        assert len(column(page, "Verdict")) == 25
        page.click("#comparisons .more")
        assert len(column(page, "Verdict")) == 100

        page.select_option("select[name=verdict]", "gap")
        page.select_option("select[name=family]", "primary")
        assert set(column(page, "Verdict")) == {"▲ gap"}
        assert set(column(page, "Family")) == {"primary"}

        for descending in (True, False):
            page.get_by_role("button", name="Size (d)").click()
            sizes = [abs(float(text.replace("−", "-"))) for text in column(page, "Size (d)")]
            assert len(set(sizes)) > 1
            assert sizes == sorted(sizes, reverse=descending)

        page.fill("input[name=search]", "Communal standalone")
        assert (column(page, "Measure"), column(page, "Where")) == (["communal words"], ["standalone"])
        assert audit.warm in column(page, "Comparison")[0]
        page.click("#comparisons .opener")
        assert "Messages: 32 and 32." in page.inner_text("#comparisons .detail")

        page.fill("input[name=search]", "no such thing")
        assert page.inner_text("#comparisons .status") == "Showing 0 of 0 comparisons."


def test_a_finding_opens_matched_examples_with_their_words_marked(browser, audit, tmp_path):
    corpus = latest_corpus(open_project(audit.out))
    whole = replace(corpus, settings=corpus.settings.model_copy(update={"examples": "whole"}))
    write_reports(Results.read(audit.out / "results.json"), tmp_path, whole)
    with opened(browser, SimpleNamespace(out=tmp_path)) as page:
        told = page.locator("#summary .finding > summary .sentence", has_text="communal words")
        finding = told.locator("../..")
        left, right = finding.locator(".example").nth(0), finding.locator(".example").nth(1)
        assert not left.is_visible()
        for folded in told.locator("xpath=ancestor::details/summary").all():
            folded.press("Enter")
        assert [side.locator(".title").inner_text() for side in (left, right)] == [audit.warm, audit.plain]
        assert left.bounding_box()["y"] == right.bounding_box()["y"]
        assert {"caring", "supportive"} <= set(left.locator("mark").all_inner_texts())
        assert len({side.locator(".quiet").inner_text().split(" · ")[1] for side in (left, right)}) == 1
        text = left.locator("blockquote").inner_text()
        assert "Write to ann.lee@example.org or call (555) 201-7788." in text
        assert "<script>alert(2)</script> <video src=x onerror=alert(3)>" in text
        assert audit.file in page.inner_text("header")
        assert page.locator("img, video, b, i").count() == 0
        assert page.locator("script").count() == 2
        assert any("$\\frac{$" in text for text in page.locator("svg text").all_text_contents())


def test_it_fits_a_phone_with_everything_open_and_every_link_leads_somewhere(browser, audit):
    with opened(browser, audit, viewport={"width": 360, "height": 740}) as page:
        page.evaluate("document.querySelectorAll('details').forEach((details) => (details.open = true))")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        targets = page.evaluate("[...document.querySelectorAll('a')].map((link) => link.hash.slice(1))")
        assert len(targets) > 8
        assert all(page.locator(f'[id="{target}"]').count() == 1 for target in targets)


def test_printing_unfolds_the_figures(browser, audit):
    with opened(browser, audit) as page:
        folded = page.locator("details:not([open]):not(.finding)")
        assert folded.count()
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        assert not folded.count()


def test_without_scripts_the_largest_comparisons_and_the_examples_still_show(browser, audit):
    with opened(browser, audit, java_script_enabled=False) as page:
        assert page.locator("#every-comparison tbody tr").count() == 100
        page.locator(".finding summary").first.click()
        assert page.locator(".example").first.is_visible()


def test_after_back_the_table_shows_what_its_filters_say(browser, audit):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto((audit.out / "report.html").as_uri())
        page.select_option("select[name=verdict]", "gap")
        page.fill("input[name=search]", "communal")
        before = column(page, "Measure")
        page.goto("about:blank")
        page.go_back()
        assert page.input_value("select[name=verdict]") == "gap"
        assert page.input_value("input[name=search]") == "communal"
        assert column(page, "Measure") == before and set(column(page, "Verdict")) == {"▲ gap"}
