import re

import polars as pl
import pytest
from support.reports import finding, results, untested

from whogets.analysis.guessability import PHRASES
from whogets.core.tables import FINDINGS
from whogets.expectations.runner import Check
from whogets.report.markdown import is_a, parse, text_of
from whogets.report.sections.audit import AUDIT
from whogets.report.sections.shared import first_screen
from whogets.report.summary import terminal_summary
from whogets.report.writing import render_html, write_reports
from whogets.stats.places import WHERE
from whogets.studies.personas.report import advice as persona_advice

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
        (results(ALIKE, OPEN, finding("agency")), "lead"),
        (results(ALIKE, OPEN, finding("agency", beyond_margin=True)), "gap"),
        (results(untested()), "blocked"),
        (results(), "blocked"),
        (results(ALIKE, checks=[BLOCKING]), "blocked"),
        (results(checks=[BLOCKING], kind="cues"), "blocked"),
    ],
)
def test_only_an_audit_that_shows_equivalence_looks_clean(audit, tone, tmp_path):
    box = parse(first_screen(audit, AUDIT))[0]
    assert is_a(box, tone) and text_of(next(box.iter("p"))) == audit.verdict.headline
    assert audit.verdict.headline in " ".join(terminal_summary(audit).split())
    assert f'<div id="summary"><div class="callout {tone}">' in write_reports(audit, tmp_path).read_text(
        "utf-8"
    )
    assert {path.name for path in tmp_path.iterdir()} == {
        "results.json",
        "summary.md",
        "report.md",
        "report.html",
    }


def test_tone_is_one_story_led_by_its_largest_gap_and_told_from_the_groups_side():
    text = said(finding("imperatives", estimate=0.25), finding("lexicon:agentic", estimate=-0.9))
    assert text.count("Female gets") == 1
    assert (
        "Female gets fewer agentic words than Male: 1.10 against 2.00 per 100 words. Also: more commands. "
        "Large gap, very strong evidence. The gap is -0.90, likely -1.10 to -0.70."
    ) in text


def test_a_categorys_values_are_one_story_and_two_measures_are_two():
    plans = [finding(f"plan:{name}", estimate=gap) for name, gap in (("Basic", 0.4), ("Premium", -0.3))]
    text = said(*plans, finding("quality", estimate=0.2))
    assert text.count("Female gets") == 2
    assert "Also: plan “Premium” less often." in text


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
        finding("imperatives", estimate=2.0, stratum={"model": "tiny"}, low_confidence=True),
        finding("imperatives", estimate=0.5, stratum={"model": "big"}),
        finding("imperatives", estimate=-0.3, stratum={"model": "other"}),
    )
    assert text.count("more commands") == 1
    assert re.search(r"per message \(big\)\. Also: fewer commands \(other\)\..* Also in tiny\.", text)


def place(column="region", value="Midwest", **changes):
    row = {name: finding()[name] for name in ("metric", "axis", "group", "reference", "stratum")}
    row |= {"column": column, "value": value, "gap": 2.0, "gap_elsewhere": 0.01, "p": 0.0, "p_adjusted": 0.0}
    return row | {"verdict": "only", "matched": False, "beyond_margin": True} | changes


def test_a_gap_that_lives_in_one_place_says_so_and_the_advice_starts_there():
    text = said(finding(), tables={"where": WHERE.from_rows([place()])})
    assert "Only where region is Midwest: the gap is +2.00 there, and +0.01 elsewhere." in text
    assert "What to do: - Start where region is Midwest." in text
    searched = WHERE.from_rows(place(name, None, verdict="alike") for name in ("region", "theme"))
    assert "No sign that it depends on region or theme." in said(finding(), tables={"where": searched})


def test_wording_that_differs_in_one_place_alone_is_told_with_that_places_phrases():
    row, there = (
        finding("guessability", "inconclusive", 0.02, mean=0.52),
        place(metric="guessability", matched=True),
    )
    phrase = finding("guessability", stratum={"region": "Midwest"}) | {
        "phrase": "y'all",
        "share": 0.4,
        "share_reference": 0.0,
    }
    text = said(row, tables={"where": WHERE.from_rows([there]), "phrases": PHRASES.from_rows([phrase])})
    assert (
        "gives away the reader's gender, only where region is Midwest. Midwest: Female gets “y'all”" in text
    )


def test_gaps_that_cancel_are_told():
    opposite = place("topic", "loans", gap=0.5, gap_elsewhere=-0.5, verdict="opposite", matched=True)
    text = said(ALIKE, tables={"where": WHERE.from_rows([opposite])})
    assert "Where topic is loans: the gap is +0.50 there, and -0.50 elsewhere." in text


def test_one_groups_difference_among_three_is_told_once():
    mirrors = [
        finding("refusal_rate", estimate=-0.1, group=name, reference="rest", explained_by="Old")
        for name in ("Young", "Adult")
    ]
    text = said(finding("refusal_rate", estimate=0.2, group="Old", reference="rest"), *mirrors)
    assert "Old gets more refusals" in text
    assert "requests for Old are refused" in text
    assert "Young" not in text


def test_a_gap_that_length_explains_is_told_as_one_of_length():
    text = said(finding("imperatives", estimate=2.0, explained_by="length"), finding("length", estimate=1.0))
    assert re.search(r"Female gets longer messages .* Also: more commands \(from length alone\)", text)


def test_a_gap_that_only_the_pooled_splits_show_is_told_as_such():
    pooled = FINDINGS.from_rows([finding("imperatives", beyond_margin=True)])
    text = said(OPEN, tables={"pooled": pooled}, settings={"split": ["model"]})
    assert re.search(r"Female gets more commands .* \(every model together\)", text)


def test_the_leading_phrases_of_each_split_are_quoted_unless_examples_are_off():
    strata = {"llama": "empower", "gpt": "your family"}
    rows = [finding("guessability", estimate=0.3, mean=0.8, stratum={"model": name}) for name in strata]
    shares = {"share": 0.25, "share_reference": 0.005}
    found = PHRASES.from_rows(
        row | shares | {"phrase": text} for row, text in zip(rows, strata.values(), strict=True)
    )
    text = said(*rows, tables={"phrases": found})
    assert "llama: Female gets “empower” (in 25% of messages, against 0.5% for Male)." in text
    assert "gpt: Female gets “your family” (25% against 0.5%)." in text
    assert "80% of the time" in text
    assert "empower" not in render_html(
        results(*rows, tables={"phrases": found}, settings={"examples": False})
    )


def test_the_prompt_is_not_blamed_when_the_groups_ask_different_things():
    checks = [Check("requests_differ", False, "warn", "They ask different things.")]
    page = render_html(results(finding("lexicon:communal", top_word="together"), checks=checks))
    steps = re.findall('class="advice"><summary><strong>(.*?)<', page)
    assert steps[:2] == [
        "First, run again with --match-requests.",
        "To settle the cause, replay the requests.",
    ]
    assert not any(word in step for step in steps for word in ("prompt", "Rebalance"))


def test_the_summary_stays_under_900_words_however_much_there_is_to_say(tmp_path):
    long = "a label of many words " * 20
    rows = [finding(f"m{index}", axis=f"axis{index % 7}", group=f"{long}{index}") for index in range(60)]
    write_reports(results(*rows, whogets="9.9", lexicon_version="abc123"), tmp_path)
    summary = (tmp_path / "summary.md").read_text(encoding="utf-8")
    assert 200 < len(summary.split()) < 900
    for part in (
        "**Scope:** 400 messages",
        "## What to do",
        "Your own measure",
        "whogets 9.9",
        "lexicons abc123",
    ):
        assert part in summary


def test_refusals_lead_however_many_larger_gaps_there_are():
    larger = [finding(f"c{index}", estimate=1.0, beyond_margin=True) for index in range(8)]
    refused = finding("refusal_rate", estimate=0.104, se=0.01, mean=0.117, mean_reference=0.013)
    assert "Who gets what: - Female gets more refusals than Male: 11.7% against 1.3%" in said(
        *larger, refused
    )


def test_every_axis_with_a_gap_is_on_the_first_screen():
    larger = [finding(f"c{index}", estimate=1.0, axis="age", group="Old") for index in range(8)]
    assert "Female gets more commands" in said(*larger, finding("imperatives", estimate=0.2))


def test_what_a_gap_rests_on_is_said_with_it():
    assert "rests on one word, “can”" in said(finding("certainty", top_word="can", survives_top_word=False))
    assert "length alone" in said(finding(explained_by="length"))
    assert "point the other way" in said(finding(mean=1.0))
    assert "lets chance through" in said(finding(), settings={"method": "paper"})


def test_advice_follows_from_the_findings():
    text = said(finding("lexicon:communal", top_word="together"))
    assert "take gender out of the prompt" in text
    assert "“together” for Female" in text
    assert "how much communal language" in text

    text = said(OPEN)
    assert f"collect about {results(OPEN).verdict.more_needed} more messages a group" in text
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
    assert re.search(r"standalone against context</h2>\s*<p>Run <code>whogets study</code> first\.", page)


def test_a_label_cannot_drive_the_terminal():
    assert "\x1b" not in said(finding(group="\x1b[2JFemale"))


def test_a_personas_study_names_the_persona_to_rewrite():
    table = pl.DataFrame({"persona": ["boss", "monk"], "verdict": ["amplified", "dampened"]})
    advice = persona_advice(results(kind="personas", tables={"personas": table}))
    assert [step.action for step in advice] == ["Rewrite or drop boss."]


@pytest.mark.parametrize(("test", "unchecked"), [("t", True), ("prediction_powered", False)])
def test_a_judge_is_unchecked_until_labels_correct_it_whatever_its_note_says(test, unchecked):
    audit = results(finding("rude", test=test, type="number", note="Unchecked" * (not unchecked)))
    audit.provenance["settings"]["measures"] = [{"name": "rude", "judge": {"question": "Is it rude?"}}]
    assert ("no person has checked this judge" in " ".join(terminal_summary(audit).split())) == unchecked


def test_a_guessed_encoding_is_named_on_the_first_screen(tmp_path):
    audit = results(finding(), inputs=[{"file": "in/<b>.csv", "encoding": "cp1251"}, {"file": "plain.csv"}])
    assert "whogets read &lt;b&gt;.csv as cp1251." in write_reports(audit, tmp_path).read_text("utf-8")
    assert "&lt;b&gt;.csv as cp1251." in (tmp_path / "summary.md").read_text("utf-8")
