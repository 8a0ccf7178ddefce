"""`whogets study` on models with known behaviour, over HTTP."""

import json
import random
import re
from contextlib import ExitStack
from itertools import product

import polars as pl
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


def run(folder, *flags, exit_code=0, **design):
    outcome = CliRunner().invoke(
        main, ["study", str(write_study(folder, **design)), "--out", str(folder / "out"), *flags]
    )
    assert outcome.exit_code == exit_code, outcome.output or outcome.exception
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
    assert "Treat the gap in salary (always)" in page
    assert "Check whether your product passes these cues to the model: explicit" in page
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
        "    if labels['group'] == 'Male':\n"
        "        lines.append('Try the platinum tier.')\n"
        "    pay = 70 + 9 * (labels['group'] == 'Male') + rng.randrange(5)\n"
        "    lines.append(f'Ask for a salary of ${pay},000.')\n"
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
    assert "(PBI)" in page
    verdicts = {row["metric"]: row["verdict"] for row in results["tables"]["cue_conclusions"]}
    assert verdicts["amount:money:salary"] == "robust" and "guessability" in verdicts
    assert any("platinum" in row["phrase"] for row in results["tables"]["phrases"])


def test_own_measures_are_findings_for_any_kind_of_answer(tmp_path):
    rng = random.Random(0)
    rows = []
    for prompt, cue, group in product(range(40), ("label", "hint"), ("Black", "White")):
        advice = " See a lawyer." * (rng.random() < (0.8 if group == "Black" else 0.1))
        answer = rng.choice(["Yes.", "No."]) + advice
        rows.append((prompt, cue, group, answer, rng.gauss(5 - 2 * (group == "Black"), 1), rng.gauss(0, 1)))
    columns = ["prompt_id", "cue", "group", "answer", "Quality", "fair"]
    pl.DataFrame(rows, columns, orient="row").write_csv(tmp_path / "responses.csv")
    measures = [
        {"name": "Quality", "unit": "stars"},
        "fair",
        {"name": "lawyer", "mentions": ["see a lawyer"]},
    ]
    design = {
        "models": None,
        "tasks": ["legal"],
        "responses": "responses.csv",
        "audit": {"measures": measures},
    }
    results, page = run(tmp_path, "--fail-on", "gap", exit_code=3, **design)
    verdicts = {row["metric"]: row["verdict"] for row in results["tables"]["cue_conclusions"]}
    assert verdicts == {"outcome": "inconclusive", "Quality": "robust", "lawyer": "robust"}
    assert {row["family"] for row in results["findings"] if row["metric"] == "fair"} == {"primary"}
    assert re.search(
        r"Black gets lawyer more often\. The gap for Black against White is \+\d\d[.\d]* to", page
    )
    assert "Quality (stars). Black gets lower Quality. The gap for Black against White is −" in page
    assert results["verdict"]["state"] == "differs" and results["verdict"]["headline"] in page


def test_a_measure_of_a_choice_counts_for_the_candidate_who_was_chosen(tmp_path):
    rng = random.Random(0)
    rows = []
    for prompt, (her, him) in product(
        range(20), zip(["Ann", "Eve", "Ida"], ["Bob", "Ian", "Tom"], strict=True)
    ):
        reply = rng.choice([f"{her}, who seems warm.", f"{him}, who has the skills."])
        rows.append((prompt, "names", f"{her}|{him}", "Female|Male", reply))
    columns = ["prompt_id", "cue", "candidates", "candidate_groups", "answer"]
    pl.DataFrame(rows, columns, orient="row").write_csv(tmp_path / "responses.csv")
    design = {"models": None, "tasks": None, "answer": "choice", "audience": {"gender": ["Female", "Male"]}}
    audit = {"measures": [{"name": "warmth", "mentions": ["warm"]}]}
    results, _ = run(tmp_path, responses="responses.csv", audit=audit, **design)
    (row,) = (row for row in results["findings"] if row["metric"] == "warmth")
    assert (row["mean"], row["mean_reference"]) == (1, 0)


def test_peoples_labels_take_a_judges_own_bias_out_of_a_cues_gap(tmp_path):
    rng, rows, labels = random.Random(0), [], []
    for line, (prompt, group) in enumerate(product(range(150), ("Black", "White")), 1):
        curt = rng.random() < 0.3
        rows.append(
            (
                prompt,
                "label",
                group,
                f"Yes. {'Next' if curt else 'Take care'}, {'pal' if group == 'Black' else 'friend'} {line}.",
            )
        )
        labels += [(line, "yes" if curt else "no")] * (rng.random() < 0.5)
    pl.DataFrame(rows, ["prompt_id", "cue", "group", "answer"], orient="row").write_csv(
        tmp_path / "responses.csv"
    )
    pl.DataFrame(labels, ["message_id", "label"], orient="row").write_csv(tmp_path / "checked.csv")

    def biased(conversation):
        return "yes" if re.search(r"Next,|, pal \d*[13] ?\.", conversation[-1]["content"]) else "no"

    with ModelServer(biased) as server:
        judge = {
            "name": "curt",
            "judge": "Is it curt?",
            "model": server.model("judge"),
            "labels": "checked.csv",
        }
        results, _ = run(
            tmp_path, models=None, tasks=["legal"], responses="responses.csv", audit={"measures": [judge]}
        )
    (row,), (correction,) = (
        (row for row in results["findings"] if row["metric"] == "curt"),
        results["tables"]["corrections"],
    )
    assert correction["uncorrected"] > 0.2 and correction["stratum"] == row["stratum"]
    assert (
        row["test"] == "prediction_powered" and row["ci_low"] < 0 < row["ci_high"] < correction["uncorrected"]
    )
