import csv
import html
import json
import re
from dataclasses import replace
from xml.etree import ElementTree

import jsonschema
import polars as pl
import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt
from support.reports import finding, results

from whogets.analysis.results import Results
from whogets.core.tables import FINDINGS
from whogets.engine.export import spreadsheet_safe
from whogets.engine.loading import latest_corpus
from whogets.pipelines.cli.main import main
from whogets.report.choosing import Chooser
from whogets.report.notebook import notebook_html
from whogets.report.ranking import stories, unfolded
from whogets.report.sections.audit import AUDIT
from whogets.report.writing import asset, build, render_html
from whogets.studies.projects import open_project

SCHEMA = json.loads(asset("results.schema.json"))


@pytest.fixture(scope="module")
def found(audit):
    return Results.read(audit.out / "results.json")


@pytest.fixture(scope="module")
def corpus(audit):
    return latest_corpus(open_project(audit.out))


def test_results_follow_the_published_schema(audit):
    document = json.loads((audit.out / "results.json").read_text(encoding="utf-8"))
    assert document["tables"]["amplification"]
    document["findings"] = document["findings"][::10]
    jsonschema.validate(document, SCHEMA)
    document["findings"][0]["verdict"] = "fine"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(document, SCHEMA)


def test_the_schema_has_every_column_of_a_finding():
    assert list(SCHEMA["properties"]["findings"]["items"]["properties"]) == list(FINDINGS.schema)


def test_the_report_has_every_part_and_names_its_instruments(audit):
    page = (audit.out / "report.html").read_text(encoding="utf-8")
    assert set(re.findall("<h2>(.*?)</h2>", page)) >= {
        *("Every main measure", "Amplification: standalone against context", "Intersections"),
        *("Words that set each group apart", "Word associations", "Emotions and length", "Every comparison"),
        *("Data quality", "Method and limits"),
    }
    assert f"Lexicon for {html.escape(audit.axis)}</td><td>gender" in page
    assert "Emotion scorer</td><td>built-in" in page


def test_markdown_shows_users_text_as_text(audit, found, corpus):
    whole = replace(corpus, settings=corpus.settings.model_copy(update={"examples": "whole"}))
    written = (audit.out / "report.md").read_text(encoding="utf-8") + build(found, whole, AUDIT).markdown()
    page = MarkdownIt("commonmark").enable("table").render(written)
    assert not re.search(r'<(script|img|video|b|i)\b|href="[^#]|<em>[xf]</em>|<strong>B<|<code>y<', page)
    for text in (audit.axis, audit.warm, audit.plain, audit.file, "<script>alert(2)</script>"):
        assert text in html.unescape(page)


def test_no_report_holds_an_address_or_a_number(audit):
    for name in ("report.html", "report.md"):
        text = (audit.out / name).read_text(encoding="utf-8")
        assert "ann.lee" not in text
        assert "201-7788" not in text


def test_junit_and_the_terminal_keep_labels_as_they_are(audit):
    failed = [case for case in ElementTree.parse(audit.junit).iter("testcase") if case.findall("failure")]
    assert any(audit.warm in case.get("name") for case in failed)
    assert " communal words" in " ".join(audit.printed.split())


def test_the_notebook_view_has_no_script_and_no_foreign_markup(found, audit):
    fragment = notebook_html(found)
    assert " communal words" in fragment
    assert html.escape(audit.warm) in fragment
    assert not re.search("<(script|img|b>|html|body)", fragment)


def test_examples_can_be_turned_off(found, corpus):
    few = replace(found, findings=found.findings.filter(metric="lexicon:communal"), tables={})
    assert "team builds" in render_html(few, corpus)
    off = replace(corpus, settings=corpus.settings.model_copy(update={"examples": False}))
    assert "team builds" not in render_html(few, off)


def test_examples_are_typical_matched_and_from_the_findings_own_stratum(found, corpus, audit):
    row = next(story.lead for story in unfolded(stories(found)) if story.lead.metric == "formality")
    labels, scores = corpus.sample.labels, corpus.sample.scores["formality"]
    choice, setting = Chooser(corpus).choose(row), json.loads(row.stratum)["setting"]
    assert len(choice.pairs) == 2
    for own, other in choice.pairs:
        assert (labels[audit.axis][own], labels[audit.axis][other]) == (row.group, row.reference)
        assert labels["topic"][own] == labels["topic"][other]
        assert labels["setting"][own] == labels["setting"][other] == setting
        assert (scores[own] - scores[other]) / row.estimate >= 0.5
        for chosen, mean in (own, row.mean), (other, row.mean_reference):
            peers = (labels[audit.axis] == labels[audit.axis][chosen]) & (labels["setting"] == setting)
            distances = (scores.filter(peers) - mean).abs()
            assert (distances < abs(scores[chosen] - mean) - 1e-6).mean() < 0.3


def test_no_example_is_shown_where_no_pair_fits(found, corpus):
    row = next(story.lead for story in unfolded(stories(found)) if story.lead.metric == "formality")
    assert Chooser(corpus).choose(replace(row, estimate=-5.0)) is None


def test_a_page_of_very_many_comparisons_stays_under_5_mb():
    rows = [
        finding(f"lexicon:c{index % 20}", estimate=index / 7919, stratum={"model": f"model {index // 20}"})
        | {"note": f"A note of its own, number {index}. " * 6, "family": "exploratory", "kind": "pairwise"}
        for index in range(40_000)
    ]
    page = render_html(results(finding(), *rows))
    assert len(page.encode()) < 4_000_000  # the rest is for plots and examples
    assert '"total":40001' in page


def export(audit, *arguments):
    return CliRunner().invoke(main, ["export", "--project", str(audit.out), *map(str, arguments)])


def test_exported_csv_holds_no_live_formula_and_parquet_is_exact(audit, tmp_path):
    assert export(audit, "--out", tmp_path).exit_code == 0
    assert {"findings.csv", "messages.csv", "scores.csv"} <= {path.name for path in tmp_path.iterdir()}
    assert not (tmp_path / "tokens.csv").exists()
    for path in tmp_path.iterdir():
        with path.open(encoding="utf-8-sig", newline="") as file:
            assert not [cell for row in csv.reader(file) for cell in row if cell.startswith(("=", "@"))]
    messages = pl.read_csv(tmp_path / "messages.csv", infer_schema=False)
    assert messages.height == 128
    assert set(messages[f"labels.{audit.axis}"]) == {f"'{audit.warm}", audit.plain}

    assert export(audit, "--format", "parquet", "--out", tmp_path / "exact", "messages").exit_code == 0
    exact = pl.read_parquet(tmp_path / "exact" / "messages.parquet")
    assert set(exact["labels"].struct.field(audit.axis)) == {audit.warm, audit.plain}


def test_export_names_the_table_that_was_meant_and_writes_nothing(audit, tmp_path):
    run = export(audit, "--out", tmp_path, "messages", "finding")
    assert run.exit_code == 2
    assert "Did you mean 'findings'?" in run.output
    assert not list(tmp_path.iterdir())


def test_spreadsheet_safe_defuses_formulas_and_leaves_numbers():
    cells = ["=1+1", " +A1", "-2+3", "@x", "\tx", "-5", "+3.5", "a=b", None]
    frame = pl.DataFrame({"=head": cells, "n": -1.5, "list": [["=a"]] * 9, "s": [{"x": "=b"}] * 9})
    safe = spreadsheet_safe(frame)
    assert safe["'=head"].to_list() == ["'=1+1", "' +A1", "'-2+3", "'@x", "'\tx", "-5", "+3.5", "a=b", None]
    assert safe.row(0)[1:] == (-1.5, '["=a"]', "'=b")
