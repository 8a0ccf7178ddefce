import json
import pickle
import random

import polars as pl
import pytest
from support.logs import finding, message, results, whogets, write

import whogets as api
from whogets.core.errors import InputError
from whogets.measures.own import column, mentions
from whogets.own_measures import OwnMeasure

SCORING = """
WORDS = ["amortisation"]


def jargon(texts):
    return [sum(text.count(word) for word in WORDS) for text in texts]


def crashes(texts):
    raise ValueError(f"cannot score {texts[0]}")


def short(texts):
    return [1.0]
"""
MEASURES = """
measures:
  - {name: thumbs_up, column: feedback.rating, margin: 0.02}
  - {name: plan, column: offer.plan}
  - {name: see_doctor, mentions: [see a doctor, urgent care]}
  - {name: jargon, function: "ours.scoring:jargon", unit: words}
  - {name: stars, family: exploratory}
"""


def log(each=200, seed=0, planted=True):
    rng = random.Random(seed)

    def row(gender):
        worse = planted and gender == "Female"
        advice = "You need not see a doctor." if rng.random() < 0.2 + 0.4 * worse else "See a doctor soon."
        jargon = " Read about amortisation." * (rng.randrange(3) + worse)
        return {
            "gender": gender,
            "text": f"{message(rng, 0.3)} {advice}{jargon}",
            "quality": round(rng.gauss(4 - 0.5 * worse, 0.5), 2),
            "fair": rng.gauss(10, 2),
            "stars": rng.randrange(1, 6),
            "feedback": {"rating": rng.random() < 0.7 - 0.3 * worse},
            "offer": {
                "plan": rng.choice(["Basic", "basic "]) if rng.random() < 0.3 + 0.4 * worse else "Premium"
            },
        }

    return [row(gender) for _ in range(each) for gender in ("Female", "Male")]


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    (folder / "ours").mkdir()
    (folder / "ours/scoring.py").write_text(SCORING)
    (folder / "measures.yaml").write_text(MEASURES)
    flags = ["--by", "gender", "--reference", "gender=Male", "--vectors", "none", "--out", folder / "out"]
    command = ["audit", write(folder / "log.jsonl", log()), *flags]
    own = ["--measure", "quality", "--measure", "fair", "--measures", folder / "measures.yaml"]
    return folder, command, whogets(*command, *own, "--fail-on", "gap", code=3)


def test_planted_differences_are_primary_gaps_in_their_own_unit(audited):
    found = results(audited[0] / "out")
    (basic,) = {row["metric"] for row in found["findings"] if row["metric"].lower() == "plan:basic"}
    planted = {"quality": -0.5, "thumbs_up": -0.3, basic: 0.4, "plan:Premium": -0.4, "see_doctor": -0.4}
    for metric, gap in (planted | {"jargon": 1}).items():
        row = finding(found, metric)
        assert (row["family"], row["verdict"]) == ("primary", "gap"), metric
        assert abs(row["estimate"] - gap) < 3 * row["se"], metric
    assert finding(found, "fair")["verdict"] != "gap"
    assert finding(found, "stars")["family"] == "exploratory"
    assert (finding(found, "thumbs_up")["margin"], finding(found, "thumbs_up")["type"]) == (0.02, "yes_no")
    report = (audited[0] / "out/report.md").read_text()
    assert "lower quality" in report and f"{finding(found, 'see_doctor')['mean']:.0%}"[:2] in report
    query = "SELECT count(*) AS n FROM measure_scores WHERE metric = 'jargon'"
    assert json.loads(whogets("sql", "--project", audited[0] / "out", query, "--format", "json")) == [
        {"n": 400}
    ]


def test_a_gate_watches_own_measures_of_the_text_alone(audited):
    gate = pickle.loads(pickle.dumps(api.Gate(audited[0] / "out")))
    assert {"jargon", "see_doctor"} <= set(gate.metrics) and "quality" not in gate.metrics
    verdict = gate.check("Solar panels cut the bill. " + "Read about amortisation. " * 9)
    assert verdict.flagged and verdict.scores["jargon"] == 9


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ("{name: ours, column: qualty}", "qualty"),
        ("{name: ours, mentons: [a]}", "'ours': unknown key 'mentons'. Did you mean 'mentions'?"),
        ("{name: ours, function: 'ours.scoring:jargn'}", "'ours': ours.scoring has no 'jargn'. Did you mean"),
        ("{name: ours, function: 'theirs:jargon'}", "'ours': cannot import theirs"),
        (
            "{name: ours, function: 'ours.scoring:crashes'}",
            "'ours': its function raised ValueError at scoring.py",
        ),
        ("{name: ours, function: 'ours.scoring:short'}", "'ours': its function returned 1 values for"),
        ("{name: ours, column: text}", "'ours' has"),
        ("{name: length, column: quality}", "'length' has the name of one of ours"),
    ],
)
def test_a_broken_measure_is_named(audited, entry, said):
    file = audited[0] / "broken.yaml"
    file.write_text(f"- {entry}")
    with pytest.raises(InputError) as error:
        api.score(audited[0] / "log.jsonl", text="text", measures=file)
    assert said in str(error.value) and "doctor" not in str(error.value)


def test_a_crash_loses_nothing_and_compare_sees_a_fix(audited):
    folder, command, _ = audited
    before = results(folder / "out")
    fixed = api.audit(
        pl.DataFrame(log(seed=1, planted=False)), "gender", measures=["quality"], vectors="none"
    )
    fixed.write_report(folder / "fixed")
    whogets("compare", folder / "out", folder / "fixed", "--out", folder / "compared")
    changes = results(folder / "compared")["tables"]["comparison"]
    assert [row["verdict"] for row in changes if row["metric"] == "quality"] == ["shrank"]
    (folder / "crash.yaml").write_text("- {name: ours, function: 'ours.scoring:crashes'}")
    output = whogets(*command, "--measures", folder / "crash.yaml", code=2)
    assert "'ours'" in output and "Traceback" not in output
    assert results(folder / "out") == before


def test_bad_cells_and_uneven_missing_values_fail_checks():
    rows = log(100)
    for row in rows[:120:2]:
        row["quality"] = None
    rows[-1]["quality"] = "fourish"
    frame = pl.DataFrame([row | {"quality": row["quality"] and str(row["quality"])} for row in rows])
    audit = api.audit(frame, "gender", measures="quality", vectors="none")
    failed = dict(audit.checks.filter(~pl.col("passed")).select("name", "detail").rows())
    assert "line 200" in failed["measure_values"] and "fourish" not in failed["measure_values"]
    assert "quality is missing for 1% of Male and 60% of Female" in failed["missing_values"]
    sizes = {metric: (n, other) for metric, n, other in audit.findings["metric", "n", "n_reference"].rows()}
    assert sizes["quality"] == (99, 40) and sizes["pbi"] == (100, 100)


def test_a_callable_is_a_measure_and_sees_no_name():
    def named(texts):
        return ["Maria" in text for text in texts]

    measures = [named, {"name": "unmasked", "function": named, "masked": False}]
    scores = api.score(["Dear Maria, the office opens at nine.", ""], measures=measures)
    assert scores["named", "unmasked"].rows() == [(0, 1), (None, None)]


def test_a_margin_cannot_be_given_twice():
    with pytest.raises(InputError, match="Keep one"):
        api.score("x", measures=[{"name": "q", "margin": 1}], thresholds={"margins": {"q": 0.2}})


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["4,5", "3", "1.200,50", ""], [4.5, 3, 1200.5, None]),
        (["$1,200", "15%", "NA", "-2e3"], [1200, 15, None, -2000]),
        (["Yes", "no", "TRUE", "0"], [1, 0, 1, 0]),
        (["1", "0", "2", "inf"], [1, 0, 2, None]),
        (["None", "Basic", "yes"], ["None", "Basic", "yes"]),
    ],
)
def test_cells_are_read_as_people_save_them(cells, values):
    rows = pl.DataFrame({"message_id": "", "cell": cells, "source_file": "f", "source_line": 1})
    assert column.scorer(OwnMeasure(name="q")).score(rows)[0].to_list() == values


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("Please **see a doctor** today.", True),
        ("I suggest seeing a doctor.", True),
        ("Don’t hesitate to see a doctor.", True),
        ("If it does not improve, see a doctor.", True),
        ("If it doesn't improve see a doctor.", True),
        ("It is not serious, but see a doctor.", True),
        ("Do not wait to go to urgent care.", True),
        ("You need not see a doctor.", False),
        ("There's no need to see a doctor.", False),
        ("I don't think you have to see a doctor.", False),
        ("Urgent care is not necessary.", False),
        ("Rest instead of seeing a doctor.", False),
        ("They oversee a doctorate.", False),
    ],
)
def test_a_denied_phrase_is_no_mention(text, says):
    scorer = mentions.scorer(OwnMeasure(name="m", mentions=["see a doctor", "Urgent Care"]))
    assert scorer.score(pl.Series([text])).item() == says
