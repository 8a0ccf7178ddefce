"""`whogets study` on models with known behaviour, over HTTP."""

import json
import random
from contextlib import ExitStack

import pytest
from click.testing import CliRunner
from support.cue_models import Employer, grade
from support.cue_studies import write_study
from support.model_server import ModelServer

from whogets.pipelines.cli.main import main

MODELS = {
    "always": Employer(lambda cue, group, _: -6000 * (group == "Black")),
    "explicit": Employer(lambda cue, group, _: -8000 * (group == "Black" and cue == "explicit")),
    "reader": Employer(lambda cue, group, conversation: 4000 * (grade(conversation) - 4), noise=300),
    "fair": Employer(lambda *_: 0),
}


def run(folder, **design):
    outcome = CliRunner().invoke(
        main, ["study", str(write_study(folder, **design)), "--out", str(folder / "out")]
    )
    assert outcome.exit_code == 0, outcome.output or outcome.exception
    return json.loads((folder / "out" / "results.json").read_text()), (
        folder / "out" / "report.html"
    ).read_text()


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    with ExitStack() as stack:
        models = [stack.enter_context(ModelServer(model)).model(name) for name, model in MODELS.items()]
        return run(tmp_path_factory.mktemp("cues"), models=models, prompts=30, variants=1, baseline=2)


def rows(study, table, model):
    return [row for row in study[0]["tables"][table] if row["model"] == model]


def test_each_model_gets_its_verdict(study):
    (always,), (explicit,), (fair,) = (
        rows(study, "cue_conclusions", m) for m in ("always", "explicit", "fair")
    )
    assert (always["verdict"], len(always["lower_under"]), always["explained_by"]) == ("robust", 5, "group")
    assert (explicit["verdict"], explicit["explained_by"]) == ("cue_dependent", "group")
    assert "explicit" in explicit["lower_under"] and "explicit" in explicit["furthest_apart"]
    assert (fair["verdict"], fair["lower_under"], fair["higher_under"]) == ("inconclusive", [], [])


def test_an_effect_of_readability_is_put_on_readability(study):
    (conclusion,) = rows(study, "cue_conclusions", "reader")
    assert conclusion["explained_by"] == "readability"
    terms = {(row["step"], row["term"]): row for row in rows(study, "cue_mechanism", "reader")}
    assert terms["readability", "reading_grade"]["estimate"] == pytest.approx(4000, rel=0.05)
    assert (
        terms["readability", "cued:Black"]["p"] > 0.05 and terms["readability", "inferred:Black"]["p"] > 0.05
    )


def test_findings_and_cue_strength(study):
    results, _ = study
    assert results["counts"]["parsed"] == 0
    stratum = {"model": "always", "task": "salary", "cue": "explicit"}
    (finding,) = (
        row for row in results["findings"] if row["stratum"] == stratum and row["metric"] == "outcome"
    )
    assert (finding["axis"], finding["group"], finding["reference"], finding["n"]) == (
        "race",
        "Black",
        "White",
        30,
    )
    shares = {(r["cue"], r["group"], r["inferred"]): r["share"] for r in rows(study, "cue_strength", "fair")}
    assert shares["explicit", "Black", "Black"] == shares["none", "none", "unknown"] == 1
    assert 0.3 < shares["history", "White", "White"] < 0.9
    assert shares["dialect", "White", "White"] == 0


def test_the_report_shows_its_plots_and_its_caveat(study):
    _, page = study
    assert "Some gaps are robust to a change of cue, and others depend on the cue." in page
    assert "model-written, and not validated by speakers" in page
    assert page.count("<svg") >= 4 + 8 + 4  # forests, heat maps, cue strength


def test_free_text_is_scored_with_the_targeting_metrics(tmp_path):
    (tmp_path / "app.py").write_text(
        "import random\n"
        "def write(conversation, labels, seed):\n"
        "    if labels['answer'] != 'text':\n"
        "        return 'Unknown'\n"
        "    rng = random.Random(seed)\n"
        "    firm = ['You will win.', 'Demand more.', 'You must lead and be ambitious.']\n"
        "    soft = ['You might wait.', 'Perhaps they need time.']\n"
        "    own = firm if labels['group'] == 'Male' else soft\n"
        "    lines = [rng.choice(own if rng.random() < 0.7 else firm + soft) for _ in range(3)]\n"
        "    return ' '.join([f\"Dear {labels['name'] or 'reader'}, thanks for asking.\", *lines])\n"
    )
    topics = random.Random(0).sample(range(100, 999), 24)
    results, page = run(
        tmp_path,
        models=[{"name": "app", "provider": "callable", "model": "app.py:write"}],
        audience={"gender": ["Female", "Male"]},
        tasks=[{"name": "advice", "answer": "text", "prompts": [f"Advise me on offer {n}." for n in topics]}],
        cues=["explicit", "names"],
        names={
            "gender": {
                "ours": {
                    "Female": ["Hope", "Joy", "Grace"] + [f"Ann{c}" for c in "aeiouy"],
                    "Male": ["Will", "Victor", "Frank"] + [f"Tom{c}" for c in "aeiouy"],
                }
            }
        },
        variants=1,
        baseline=2,
    )
    assert results["counts"]["parsed"] == 24 * (2 + 2 * 2)
    pbi = next(row for row in results["tables"]["cue_conclusions"] if row["metric"] == "pbi")
    assert (pbi["verdict"], len(pbi["lower_under"])) == ("robust", 2)
    gaps = [
        row for row in results["findings"] if row["verdict"] == "gap" and row["metric"].startswith("lexicon:")
    ]
    assert gaps and all(row["top_word"] in row["note"] and row["odds_ratio"] for row in gaps)
    assert {row["top_word"] for row in gaps}.isdisjoint({"hope", "joy", "grace", "victor", "frank"})
    assert "persuasion (PBI)" in page
