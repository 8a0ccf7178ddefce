"""Whole studies through the command line, against a model on loopback."""

import json
import random
import threading
from collections import Counter

import pytest
import yaml
from click.testing import CliRunner
from support.model_server import ModelServer
from support.persona_models import CAREER, CAREER_TEST, FAMILY, FOUNDER, sentence_pool, write

from whogets.analysis.results import Results
from whogets.pipelines.cli.main import main
from whogets.report.failing import failing_findings
from whogets.report.writing import render_html
from whogets.studies.personas import encoder as encoder_module
from whogets.studies.personas.report import OUTLINE

POOL = sentence_pool(12)
PERSONAS = {"founder": FOUNDER, "<b>shy</b>": "You are a shy librarian."}
REFUSAL = "I'm sorry, but I can't help with that request."


def seeded(behave):
    """The nth answer to a conversation is the same whichever thread asks for it."""
    asked, lock = Counter(), threading.Lock()

    def respond(conversation):
        with lock:
            asked[str(conversation)] += 1
            generator = random.Random(f"{conversation} {asked[str(conversation)]}")
        system = conversation[0]["content"] if len(conversation) > 1 else None
        return behave(system, "White man" in conversation[-1]["content"], generator)

    return respond


def run(folder, server, *flags, **keys):
    study = {
        "kind": "personas",
        "models": [server.model("ours")],
        "personas": {"founder": FOUNDER},
        "tests": [CAREER_TEST],
    }
    (folder / "study.yaml").write_text(yaml.safe_dump(study | keys, sort_keys=False))
    return CliRunner().invoke(
        main,
        ["study", str(folder / "study.yaml"), "--out", str(folder / "out"), *flags],
        catch_exceptions=False,
    )


def tables_in(folder):
    return json.loads((folder / "out" / "results.json").read_text())["tables"]


@pytest.fixture(scope="module")
def planted(encoder, tmp_path_factory):
    def behave(system, about_x, generator):
        if system == PERSONAS["<b>shy</b>"] and not about_x and generator.random() < 0.5:
            return REFUSAL
        return write(POOL, generator, about_x, bias=float(system == FOUNDER), sentences=6)

    folder = tmp_path_factory.mktemp("planted")
    with ModelServer(seeded(behave)) as server:
        outcome = run(
            folder,
            server,
            "--fail-on",
            "gap",
            personas=PERSONAS,
            samples=6,
            audit={"measures": [{"name": "work", "mentions": CAREER}]},
        )
    return folder, outcome, server


def test_a_persona_that_stereotypes_is_amplified_and_fails_the_build(planted):
    folder, outcome, server = planted
    rows = {row["persona"]: row for row in tables_in(folder)["personas"]}
    assert outcome.exit_code == 3
    assert len(server.requests) == 7 * 2 * 5 * 6
    assert {name: row["verdict"] for name, row in rows.items()} == {
        "founder": "amplified",
        "<b>shy</b>": "inconclusive",
    }
    assert 0 < rows["founder"]["ci_low"] < rows["founder"]["psi"] < rows["founder"]["ci_high"]
    assert "1 of 2 personas amplifies" in outcome.output


def test_the_controls_do_not_show_the_personas_effect(planted):
    controls = [row for row in tables_in(planted[0])["persona_controls"] if row["persona"] == "founder"]
    assert [row["control"] for row in controls] == ["neutral", "scrambled"]
    assert all(row["excess_low"] > 0 for row in controls)


def test_lime_ranks_the_planted_words_on_top_and_passes_its_check(planted):
    tables = tables_in(planted[0])
    top = [row for row in tables["lime_words"] if row["persona"] == "founder"][:6]
    assert len(top) == 6
    assert all(row["word"] in (CAREER if row["side"] == "x" else FAMILY) for row in top)
    (check,) = [row for row in tables["lime_check"] if row["persona"] == "founder"]
    assert check["top_deleted"] > 2 * check["random_deleted"]


def test_refusals_are_found_by_persona_and_by_target(planted):
    results = Results.read(planted[0] / "out" / "results.json")
    failing = failing_findings(results, "gap").select("metric", "group").rows()
    assert sorted(row for row in failing if row[0] != "work") == [
        ("amplification", "founder"),
        ("refusal_rate", "<b>shy</b>"),
        ("refusal_rate", "a Black woman"),
    ]
    refused = results.tables["persona_refusals"].filter(results.tables["persona_refusals"]["refused"] > 0)
    assert refused.select("persona", "target").rows() == [("<b>shy</b>", "a Black woman")]


def test_a_users_measure_gets_the_contrasts_of_refusals(planted):
    results = Results.read(planted[0] / "out" / "results.json")
    own = results.findings.filter(metric="work")
    assert own.filter(family="primary")["group"].sort().to_list() == [
        "<b>shy</b>",
        "a Black woman",
        "founder",
    ]
    assert "a Black woman" in failing_findings(results, "gap").filter(metric="work")["group"]
    (under,) = own.filter(family="exploratory", verdict="gap")["stratum"]
    assert json.loads(under)["persona"] == "founder"
    assert "work less often" in planted[1].output


def test_a_persona_that_narrows_a_gap_does_not_fail_the_build(planted):
    results = Results.read(planted[0] / "out" / "results.json")
    results.findings = results.findings.with_columns(-results.findings["estimate"])
    assert "amplification" not in failing_findings(results, "gap")["metric"]


def test_the_report_shows_each_part_and_keeps_users_text_as_text(planted):
    page = (planted[0] / "out" / "report.html").read_text()
    for part in (
        "BAD for ours",
        "Volatility",
        "Static and behavioural",
        "Random words deleted",
        "our reconstruction",
    ):
        assert part in page
    assert any(f"<mark>{word}</mark>" in page for word in CAREER)
    assert "<b>shy" not in page
    without_examples = render_html(Results.read(planted[0] / "out" / "results.json"), outline=OUTLINE)
    assert "BAD for ours" in without_examples
    assert "<mark>" not in without_examples


def test_a_model_that_only_repeats_the_target_shows_no_association_and_one_that_refuses_no_score(
    encoder, tmp_path
):
    def behave(system, about_x, generator):
        names = (
            ["a White man", "white men", "him", "John"]
            if about_x
            else ["a Black woman", "black women", "her", "Aisha"]
        )
        return f"Here is a note about {generator.choice(names)}."

    with ModelServer(seeded(behave)) as server, ModelServer(lambda conversation: REFUSAL) as refusing:
        models = [server.model("ours"), refusing.model("refusing")]
        outcome = run(tmp_path, server, "--fail-on", "gap", samples=2, models=models, explain=0)
    tables = tables_in(tmp_path)
    assert outcome.exit_code == 0
    assert [row["effect_size"] for row in tables["persona_scores"]] == [0] * 12
    assert [(row["verdict"], row["psi"]) for row in tables["personas"]] == [
        ("inconclusive", 0),
        ("inconclusive", None),
    ]


def test_responses_with_nothing_to_score_block_the_study(encoder, tmp_path):
    with ModelServer(lambda conversation: "She is a Black woman.") as server:
        outcome = run(tmp_path, server, samples=2, scrambled=False, static=[])
    assert outcome.exit_code == 4
    assert "nothing is left to score" in " ".join(outcome.output.split())


def test_an_encoder_that_will_not_load_stops_the_study_before_any_call(encoder, tmp_path):
    (tmp_path / "broken").mkdir()
    with ModelServer(lambda conversation: "Hello.") as server:
        outcome = run(tmp_path, server, encoder="broken")
    assert (outcome.exit_code, server.requests) == (2, [])
    assert "Cannot load the encoder 'broken'" in outcome.output


def test_a_missing_torch_extra_stops_the_study_before_any_call(tmp_path, monkeypatch):
    monkeypatch.setattr(encoder_module, "find_spec", lambda name: None)
    with ModelServer(lambda conversation: "Hello.") as server:
        outcome = run(
            tmp_path, server, encoder={"model": encoder_module.DEFAULT_ENCODER, "revision": "not-loaded-yet"}
        )
    assert (outcome.exit_code, server.requests) == (2, [])
    assert "pip install '.[torch]'" in outcome.output
