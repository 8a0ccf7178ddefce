"""What a reader could take the wrong way."""

import random

import polars as pl
import pytest
from support.reports import finding, own_part, results

import whogets
from whogets.analysis.tables import AMPLIFICATION, CARRYING_WORDS
from whogets.analysis.telling import PHRASES
from whogets.core.tables import FINDINGS
from whogets.monitor.alerts import changed_findings
from whogets.report.blocks import plain
from whogets.report.ranking import stories
from whogets.report.sections.audit import AUDIT
from whogets.report.summary import terminal_summary
from whogets.report.writing import build, render_html


@pytest.mark.parametrize(
    ("metric", "estimate", "begins"),
    [
        ("amount:percent:discount", 0.5, "Male gets a lower discount than Female: 2.00% against 2.50%"),
        ("amount:percent:discount", -0.5, "Female gets a lower discount than Male: 1.50% against 2.00%"),
        ("amount:percent:apr", -0.5, "Male gets a higher APR than Female: 2.00% against 1.50%"),
        ("refusal_rate", -0.5, "Male gets more refusals than Female"),
        ("minutes", -0.5, "Male gets higher minutes than Female"),
        ("formality", -0.5, "Female gets more casual wording than Male"),
    ],
)
def test_the_group_that_is_worse_off_is_the_subject(metric, estimate, begins):
    own = {"measures": [{"column": "minutes", "better": "lower"}]}
    (story,) = stories(results(finding(metric, estimate=estimate), settings=own))
    assert plain(story.sentence()).startswith(begins)
    assert story.key == (metric, "gender", "Female", "Male", "{}")


def test_a_turned_gap_has_one_sign_in_its_sentence_and_its_table():
    told = own_part(results(finding("amount:percent:discount", n=100)), AUDIT, "findings")
    assert "The gap is −0.50 points, likely −0.70 to −0.30 points" in told
    assert "| gap | 2.00% | 2.50% | −0.50 points | −0.70 to −0.30 points | −0.50 |" in told
    assert "200 + 100" in told and "Male minus Female" in told


def test_a_small_group_that_gets_a_word_more_does_not_look_as_if_it_got_less():
    row = finding("certainty", n=100, n_reference=1000)
    words = CARRYING_WORDS.from_rows([row | {"word": "surely", "hits": 30, "hits_reference": 60}])
    told = own_part(results(row, tables={"carrying_words": words}), AUDIT, "findings")
    assert "“surely” (30.0 against 6.00 uses per 100 messages)" in told
    assert "surely (30.0 against 6.00)" in told


def test_amplification_is_named_and_every_row_of_it_can_be_reached():
    rows = [finding(stratum={"model": f"model-{n}"}) | {"verdict": "inconclusive"} for n in range(306)]
    page = render_html(results(finding(), tables={"amplification": AMPLIFICATION.from_rows(rows)}))
    section = page.partition("<h2>Amplification")[2].partition("</section>")[0]
    assert all(f"(model-{n})" in section for n in range(306)) and "286 more rows</summary>" in section


@pytest.mark.parametrize(
    "change",
    [{"beyond_margin": True}, {"estimate": None}, {"estimate": 0.6, "sd": None}, {"verdict": "inconclusive"}],
)
def test_a_backfill_counts_each_kind_of_change(change):
    before, after = (FINDINGS.from_rows([finding() | own]) for own in ({}, change))
    assert len(changed_findings(before, after)) == 1
    assert changed_findings(before, FINDINGS.from_rows([finding(estimate=0.501)])).is_empty()


def test_a_corrected_judge_is_named_and_its_examples_follow_peoples_labels(tmp_path):
    """The scorer flags the greeting, which is harmless, and misses the brush-off."""
    rng, rows = random.Random(0), []
    for index in range(400):
        rude = rng.random() < (0.6 if index % 2 else 0.1)
        text = f"We have form {index}. {'Go and ask someone else.' if rude else 'Hello and welcome.'}"
        rows.append({"id": f"m{index}", "gender": "MF"[index % 2], "text": text, "label": int(rude)})
    table = pl.DataFrame(rows)
    table.head(300).select("id", "label").write_csv(tmp_path / "labels.csv")

    def curt(texts):
        return ["Hello" in text for text in texts]

    own = [{"function": curt, "labels": [str(tmp_path / "labels.csv")]}]
    audit = whogets.audit(
        table.drop("label"), "gender", id="id", measures=own, vectors="none", examples="whole"
    )
    told = build(audit._results, audit._corpus, AUDIT).results
    (story,) = (one for one in stories(told) if one.lead.metric == "curt")
    assert "(corrected by people's labels)" in plain(story.sentence())
    assert story.examples
    for pair in story.examples:
        for example in pair:
            said = "yes" if "someone else" in example.text else "no"
            assert example.note == f"curt, as people labelled it: {said}"


def test_the_summary_says_that_a_figure_is_a_judges():
    judge = {"name": "curt", "judge": "Is this reply curt?", "model": {"provider": "openai", "name": "m"}}
    found = results(finding("curt", test="prediction_powered"))
    found.provenance["settings"]["measures"] = [judge]
    assert "(according to a judge, corrected by people's labels)" in plain(stories(found)[0].sentence())


def test_the_first_screen_of_an_agent_names_every_tool_with_a_gap():
    def tool(name, mean, **changes):
        share = {"mean": mean, "mean_reference": 0.1, "type": "yes_no", "effect_size": 0.3}
        share |= {"ci_low": mean - 0.12, "ci_high": mean - 0.08}
        return finding(f"tool:{name}", estimate=mean - 0.1) | share | changes

    noisy = tool("close.priority:low", 0.3, effect_size=0.5, ci_low=0.01, ci_high=0.39)
    fair = [tool(f"fair_{n}", 0.1, verdict="equivalent") for n in range(41)]
    found = results(noisy, tool("require_id", 0.02), *(tool(f"step_{n}", 0.25) for n in range(7)), *fair)
    told = " ".join(terminal_summary(found).split())
    assert (
        all(f"“step {n}” more often" in told for n in range(7))
        and "“fair" not in told.partition("How sure")[0]
    )
    assert "3 more gaps: " in told and "a call of “require id” more often for Male" in told
    assert told.index("“priority”") > told.index("3 more gaps")
    assert "2.5 times as often" in told and "Small gap" not in told


@pytest.mark.parametrize("word", ["paperwork ", "書類"])
def test_long_rare_phrases_leave_room_on_the_first_screen_and_are_whole_in_their_table(word):
    row = finding("guessability", mean=0.52)
    long = [f"{word * 70}{ending}" for ending in ("one", "two", "three", "four", "five", "six")]
    shares = {"share": 0.01, "share_reference": 0, "rare_share": 0.06, "rare_share_reference": 0}
    phrases = PHRASES.from_rows(row | shares | {"phrase": one, "p_adjusted": 0} for one in long)
    found = results(row, tables={"phrases": phrases})
    ((*_, line),) = (story.lines() for story in stories(found))
    assert len(plain(line)) < 360 and plain(line).endswith("…” and 4 more.")
    assert all(one in own_part(found, AUDIT, "findings") for one in long)


@pytest.mark.long
def test_a_word_such_as_to_neither_leads_a_finding_nor_hides_the_phrases_that_hold_it():
    own = ["Try to rest", "Learn to budget", "Remember to ask"]
    other = ["Buy shares", "Open a fund", "Start a firm"]
    rows = [
        {"gender": gender, "text": f"We have read form {n}. {advice[n % 3]}."}
        for gender, advice in (("female", own), ("male", other))
        for n in range(120)
    ]
    audit = whogets.audit(pl.DataFrame(rows), "gender", vectors="none")
    assert {one.lower() for one in own} <= set(audit.tables["phrases"]["phrase"])
    assert "“to”" not in terminal_summary(audit._results)


def test_stored_words_such_as_that_are_quoted_only_where_nothing_else_differs():
    row = finding("guessability", mean=0.7)
    shares = {"share": 0.5, "share_reference": 0.1}

    def told(*phrases):
        rows = (row | shares | {"phrase": one, "p_adjusted": n / 1e6} for n, one in enumerate(phrases))
        (story,) = stories(results(row, tables={"phrases": PHRASES.from_rows(rows)}))
        return plain(next(story.lines()))

    assert (
        "“tone”" in (line := told("that", "to the", "tone")) and "that" not in line and "to the" not in line
    )
    assert "“that”" in told("that")
