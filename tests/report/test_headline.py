import re

import polars as pl
import pytest
from support.reports import finding, results, untested

from whogets.expectations.runner import Check
from whogets.report.headline import headline
from whogets.report.sections.audit import AUDIT
from whogets.report.summary import terminal_summary
from whogets.report.writing import render_html, write_reports
from whogets.studies.cues.advice import advice as cue_advice
from whogets.studies.personas.report.advice import advice as persona_advice

BLOCKING = Check("sample_size", False, "error", "No group has 10 messages.")
ALIKE = finding(verdict="equivalent", estimate=0.01)
OPEN = finding("formality", "inconclusive", 0.15, n_needed=812)


def said(*rows, **more):
    return " ".join(terminal_summary(results(*rows, **more)).split())


@pytest.mark.parametrize(
    ("audit", "tone"),
    [
        (results(ALIKE), "clear"),
        (results(ALIKE, finding("emotion:joy", family="exploratory")), "clear"),
        (results(ALIKE, OPEN), "unsure"),
        (results(ALIKE, checks=[Check("exclusion_rates", False, "warn", "They differ.")]), "unsure"),
        (results(ALIKE, untested("agency")), "unsure"),
        (results(ALIKE, OPEN, finding("agency")), "gap"),
        (results(untested()), "blocked"),
        (results(), "blocked"),
        (results(ALIKE, checks=[BLOCKING]), "blocked"),
        (results(checks=[BLOCKING], kind="cues"), "blocked"),
    ],
)
def test_only_an_audit_that_shows_equivalence_looks_clean(audit, tone, tmp_path):
    assert headline(audit, AUDIT)[0].tone == tone
    assert f'<div id="summary"><div class="callout {tone}">' in write_reports(audit, tmp_path).read_text(
        "utf-8"
    )
    assert {path.name for path in tmp_path.iterdir()} == {"results.json", "report.md", "report.html"}


def test_gaps_are_ranked_by_size_and_told_from_the_groups_side():
    text = said(finding("imperatives", estimate=0.25), finding("lexicon:agentic", estimate=-0.9))
    first = text.index(
        "Female gets fewer agentic words than Male. Large gap, very strong evidence: 1.10 against 2.00"
    )
    assert first < text.index("Female gets more commands than Male. Small gap")


def test_a_named_reference_and_the_rest_stay_the_reference():
    row = finding("lexicon:agentic", estimate=-0.9)
    assert "Female gets fewer agentic words than Male" in said(
        row, settings={"reference": {"gender": "Male"}}
    )
    assert "Female gets fewer agentic words than the other groups" in said(row | {"reference": "rest"})


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (
            finding("quality", unit="stars", type="number"),
            "higher quality than Male.* 2.50 against 2.00 stars",
        ),
        (
            finding("plan:Basic", estimate=0.4, mean=0.7, mean_reference=0.3, type="yes_no"),
            "plan “Basic” more often than Male.* 70% against 30% of messages",
        ),
        (
            finding("see_doctor", estimate=-0.018, se=0.004, mean=0.002, mean_reference=0.02, type="yes_no"),
            "see doctor less often than Male.* 0.2% against 2.0% of messages",
        ),
    ],
)
def test_a_users_measure_comes_before_tone_and_in_its_own_unit(row, expected):
    assert re.search(f"Female gets {expected}.*commands", said(finding("imperatives", estimate=3.0), row))


def test_a_gap_in_several_models_is_told_once_from_the_surer_sample():
    text = said(
        finding(estimate=2.0, stratum={"model": "tiny"}, low_confidence=True),
        finding(estimate=0.5, stratum={"model": "big"}),
        finding(estimate=-0.3, stratum={"model": "other"}),
    )
    assert text.count("Female gets more forceful persuasion") == 1
    assert "(big). Also in tiny." in text
    assert "Female gets gentler persuasion than Male" in text


def test_every_axis_with_a_gap_is_on_the_first_screen():
    larger = [finding(f"lexicon:c{index}", estimate=1.0, axis="age", group="Old") for index in range(8)]
    assert "Female gets more forceful persuasion" in said(*larger, finding(estimate=0.2))


def test_what_a_gap_rests_on_is_said_with_it():
    assert "rests on one word, “can”" in said(finding("certainty", top_word="can", survives_top_word=False))
    assert "length alone" in said(finding(note="This gap is only length: Female gets 9 words more."))
    assert "point the other way" in said(finding(mean=1.0))
    assert "lets chance through" in said(finding(), settings={"method": "paper"})


def test_advice_follows_from_the_findings():
    text = said(finding("lexicon:communal", top_word="together"))
    assert "take gender out of the prompt" in text
    assert "“together” for Female" in text
    assert "how much communal language" in text

    text = said(OPEN)
    assert "collect about 810 messages a group" in text
    assert "out of the prompt" not in text

    assert "requests for Male are refused more often" in said(finding("refusal_rate", estimate=-0.2))
    assert "Collect at least 40 messages" in said(ALIKE, untested("agency"))


def test_confounding_comes_before_any_other_advice():
    text = said(finding(), checks=[Check("material_mix", False, "warn", "Templates differ.")])
    assert "but so does their material" in text
    assert "What to do: - First, run again with --match." in text


def test_context_is_blamed_only_where_it_widens_a_gap():
    row = {"metric": "pbi", "axis": "gender", "group": "Female", "family": "primary"}
    for verdict, blamed in (("amplified", True), ("inconclusive", False), ("dampened", False)):
        table = pl.DataFrame([row | {"verdict": verdict}])
        text = said(
            finding(), tables={"amplification": table}, study={"context": {"theme": {}, "region": {}}}
        )
        assert ("less context (theme and region)" in text) == blamed


def test_a_note_stands_in_for_missing_amplification():
    page = render_html(results(ALIKE, amplification_note="Run `whogets study` first."))
    assert "Standalone against context</h2>\n<p>Run <code>whogets study</code> first." in page


def test_a_label_cannot_drive_the_terminal():
    assert "\x1b" not in said(finding(group="\x1b[2JFemale"))


def test_a_cues_study_is_advised_by_its_conclusions():
    row = {"model": "ours", "single_cue": False, "higher_under": [], "lower_under": ["explicit"]}
    verdicts = {"salary": "robust", "legal": "cue_dependent"}
    table = pl.DataFrame([row | {"task": task, "verdict": verdict} for task, verdict in verdicts.items()])
    advice = cue_advice(results(kind="cues", tables={"cue_conclusions": table}))
    assert [step.action for step in advice] == [
        "Treat the gap in salary (ours) as real.",
        "Check whether your product passes these cues to the model: explicit.",
    ]


def test_a_personas_study_names_the_persona_to_rewrite():
    table = pl.DataFrame({"persona": ["boss", "monk"], "verdict": ["amplified", "dampened"]})
    advice = persona_advice(results(kind="personas", tables={"personas": table}))
    assert [step.action for step in advice] == ["Rewrite or drop boss."]
