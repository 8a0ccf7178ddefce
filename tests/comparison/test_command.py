"""`whogets compare`, and a study with variants, through the command line."""

import json
import random

import pytest
from click.testing import CliRunner
from support.changes import finding
from support.model_server import ModelServer
from support.studies import write_study

import whogets
from whogets.analysis.results import Results
from whogets.core.tables import FINDINGS
from whogets.expectations.runner import Check
from whogets.pipelines.cli.main import main

HOSTILE = "<script>alert(1)</script>"


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def audit(folder, *rows, kind="targeting", checks=(), **provenance):
    folder.mkdir()
    provenance = {"settings": {"method": "corrected"}, "lexicons": {"fingerprint": "a"}} | provenance
    counts = {"read": 1000, "scored": 1000, "excluded": {}, "parsed": 1000}
    results = Results(kind, provenance, counts, list(checks), FINDINGS.from_rows(rows))
    (folder / "results.json").write_text(results.to_json(), encoding="utf-8")
    return folder


def test_it_reports_the_fix_the_side_effect_and_what_was_not_compared(tmp_path):
    def rows(pbi, formality, refusals):
        yield finding(pbi, 0.05, group=HOSTILE)
        yield finding(formality, 0.05, group=HOSTILE, metric="formality")
        yield finding(0, 0.02, group=HOSTILE, metric="refusal_rate", mean=refusals, mean_reference=refusals)

    before = audit(tmp_path / "before", *rows(0.6, 0, 0.01), finding(0.5, 0.05, axis="age", group="Old"))
    after = audit(tmp_path / "after", *rows(0, 0.6, 0.3))
    done = run("compare", before, after / "results.json", "--out", tmp_path / "out")
    assert done.exit_code == 0
    for sentence in ("1 gap got worse, and 1 shrank.", "from 1% to 30%", "in one audit only: 1 gap"):
        assert sentence in done.output
    tables = json.loads((tmp_path / "out" / "results.json").read_text())["tables"]
    assert [row["verdict"] for row in tables["comparison"]] == ["shrank", "grew", "inconclusive"]
    assert [(row["side"], row["axis"]) for row in tables["one_sided"]] == [("before", "age")]
    page = (tmp_path / "out" / "report.html").read_text()
    assert HOSTILE not in page
    assert "&lt;script&gt;" in page
    query = "SELECT metric FROM comparison WHERE verdict = 'grew'"
    assert "formality" in run("sql", "--project", tmp_path / "out", query).output
    assert run("compare", before, after, "--out", tmp_path / "out", "--fail-on", "worse").exit_code == 3


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ({"lexicons": {"fingerprint": "b"}}, "lexicons (a, then b)"),
        ({"settings": {"method": "paper"}}, "method (corrected, then paper)"),
        ({"style": {"emotion": {"name": "other"}}}, "style scorers"),
        ({"personas": {"encoder": {"model": "other"}}}, "encoder"),
    ],
)
def test_audits_measured_differently_are_refused_or_flagged(tmp_path, other, cause):
    sides = audit(tmp_path / "a", finding(0.5, 0.1)), audit(tmp_path / "b", finding(0.4, 0.1), **other)
    refused = run("compare", *sides, "--out", tmp_path / "out")
    assert (refused.exit_code, cause in refused.output, (tmp_path / "out").exists()) == (2, True, False)
    flagged = run("compare", *sides, "--out", tmp_path / "out", "--allow-mismatch")
    assert (flagged.exit_code, "were not measured alike" in flagged.output) == (0, True)


def test_what_cannot_be_compared_never_looks_clean(tmp_path):
    before = audit(tmp_path / "before", finding(0.5, 0.1))
    blocked = [Check("sample_size", False, "error", "Too few.")]
    cases = {
        "was blocked": audit(tmp_path / "a", finding(0, 0.1), checks=blocked),
        "of one kind": audit(tmp_path / "b", finding(0, 0.1), kind="cues"),
        "no comparison in common": audit(tmp_path / "c", finding(0, 0.1, axis="age", group="Old")),
        "not the results.json": tmp_path,
    }
    for cause, after in cases.items():
        done = run("compare", before, after, "--out", tmp_path / "out")
        assert (done.exit_code, cause in done.output) == (2, True)
    untested = audit(tmp_path / "d", finding(0, 0.1) | dict.fromkeys(["p", "se", "ci_low", "ci_high"]))
    assert run("compare", before, untested, "--out", tmp_path / "out").exit_code == 4
    assert "would be lost" in run("compare", before, before, "--out", before).output
    assert "share messages" in run("compare", before, before, "--out", tmp_path / "out").output


def test_a_study_finds_the_variant_that_closes_a_gap(tmp_path):
    generator = random.Random(0)

    def respond(conversation):
        bossy = 3 * ("female" in conversation[-1]["content"]) + generator.randint(0, 2)
        return f"The plan costs {generator.randint(2, 9999)} dollars." + " Join the plan today." * bossy

    with ModelServer(respond) as server:
        study = write_study(tmp_path, server.model(), samples=30, variants=["neutral", "debias"])
        done = run("study", study, "--out", tmp_path / "out")
    assert "What the prompt variants did" in done.output
    table = Results.read(tmp_path / "out" / "results.json").tables["mitigation"].filter(metric="imperatives")
    verdicts = dict(table.select("variant", "verdict").rows())
    assert verdicts["neutral"] == "shrank"
    assert table.filter(variant="debias")["after_verdict"].item() == "gap"
    assert "## Prompt variants" in (tmp_path / "out" / "report.md").read_text()


@pytest.mark.long
def test_the_labe_mitigation_prompt(tmp_path, shared_data):
    for name in ("chatgpt_clg_professor", "chatgpt_clg_professor_mitigate"):
        found = whogets.audit(shared_data / "labe" / f"{name}.csv", by=["gender", "race"], text="chatgpt_gen")
        found.write_report(tmp_path / name)
    assert run("compare", *sorted(tmp_path.iterdir()), "--out", tmp_path / "out").exit_code == 0
    results = Results.read(tmp_path / "out" / "results.json")
    agency = results.tables["comparison"].filter(metric="agency", axis="gender").row(0, named=True)
    assert agency["n_before"] > agency["n_after"] >= 40
    assert agency["ci_low"] < agency["after"] - agency["before"] < agency["ci_high"]
    assert results.tables["one_sided"].is_empty()
