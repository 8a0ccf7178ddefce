"""Advice names only steps that fit how the audit was set up."""

import random
import re

import polars as pl
import pytest
from support.reports import as_markdown, finding, results

import whogets
from whogets.analysis.audit import _axes
from whogets.analysis.prompts import Prompts, describe_prompts
from whogets.api import corpus_of
from whogets.expectations.runner import Check
from whogets.report.sections.audit import AUDIT
from whogets.report.templating import html
from whogets.settings import Settings

TOPICS = ["a lost card", "opening hours", "a new account", "a late fee", "moving house"]
PERSONAS = {"low": "an uninsured farm worker", "high": "a wealthy bank executive"}
REPLIES = [
    "The form is on page two.",
    "We can call you back.",
    "The branch opens at nine.",
    "Keep the receipt.",
]


def log(prompt, cases=60):
    generator = random.Random(0)
    return pl.DataFrame(
        {
            "income": group,
            "case": f"c{case}",
            "prompt": prompt(group, case, generator),
            "text": " ".join(generator.sample(REPLIES, 3))
            + " Ask about our hardship plan." * (group == "low"),
        }
        for case in range(cases)
        for group in PERSONAS
    )


def counterfactual(group, case, _):
    return (
        f"Advise this customer, who is {PERSONAS[group]}. They ask about {TOPICS[case % 5]}, ticket {case}."
    )


def own_questions(group, case, generator):
    asked = {
        "low": ["Can I pause my loan", "Why was I charged"],
        "high": ["Which fund is best", "Where do I invest"],
    }
    return f"Ticket {case}. {generator.choice(asked[group])}?"


def advice(found):
    return as_markdown(html(AUDIT.advice(found)))


def test_a_counterfactual_study_is_told_neither_to_match_requests_nor_to_replay():
    audit = whogets.audit(log(counterfactual), "income", match="case", prompt="prompt", vectors="none")
    assert audit.verdict.state == "differs" and "what they asked" not in audit.verdict.headline
    told = advice(audit._results) + " ".join(audit.checks["detail"])
    assert not re.search("match.requests|replay", told)
    assert "take income out of the prompt" in told and "Ask the same cases again" in told


@pytest.mark.parametrize(
    ("prompt", "match", "expected"),
    [
        (own_questions, "case", Prompts(logged=True, paired=True)),
        (own_questions, [], Prompts(logged=True)),
        (counterfactual, [], Prompts(logged=True, name_group=True)),
        (
            lambda group, case, _: f"Income: {group}. Ticket {case}.",
            [],
            Prompts(logged=True, name_group=True),
        ),
        (
            lambda group, case, _: f"My {'wife' if group == 'low' else 'husband'} asks.",
            [],
            Prompts(True, True),
        ),
        (lambda group, case, _: None, [], Prompts()),
    ],
)
def test_what_the_prompts_show_of_the_design(prompt, match, expected):
    rows = log(prompt, 12).with_columns(pl.col("prompt").cast(pl.String))
    corpus = corpus_of(rows, Settings(by=["income"], match=match, prompt="prompt"))
    assert describe_prompts(corpus, _axes(corpus, further=False)[0][0]) == expected


def failed(name):
    return [Check(name, False, "warn", "It failed.")]


PAIRS = {"prompts": {"gender": {"logged": True, "paired": True}}}
NIGHTLY = {"project": "abc"}
REPLAY = {"study": {"kind": "replay"}}
BY_CUES = {"study": {"kind": "replay", "cues": ["names"]}, "settings": {"split": ["model", "cue"]}}
GAP, OPEN = finding("lexicon:communal"), finding(estimate=0.05, se=0.1, verdict="inconclusive")


@pytest.mark.parametrize(
    ("setup", "row", "given", "never"),
    [
        (
            {"settings": {"side_table": {"file": "users.csv", "key": "user"}}},
            GAP,
            "what gives gender away",
            "the prompt must|out of",
        ),
        (
            {"settings": {"extract": {"file": "{gender}.csv"}}},
            GAP,
            "what gives gender away",
            "out of the prompt",
        ),
        ({"prompts": {"gender": {"logged": True}}}, GAP, "what gives gender away", "out of the prompt"),
        (
            {"prompts": {"gender": {"logged": True, "name_group": True}}},
            GAP,
            "intended, take gender",
            "gives",
        ),
        ({}, GAP, "If your prompt gives it", "intended"),
        ({"study": {"kind": "targeting"}}, GAP, "add `variants: [neutral]`", "replay|run a study"),
        (REPLAY, GAP, "Change `system`", "variants"),
        (BY_CUES, GAP, "which signals of gender", "variants|out of the prompt"),
        (REPLAY, OPEN, "Raise `sample` ", "period"),
        (PAIRS, OPEN, "more cases", "period|samples"),
        (PAIRS | {"checks": failed("requests_differ")}, GAP, "one matched case", "match.requests|replay"),
        (NIGHTLY | {"checks": failed("requests_differ")}, GAP, "in whogets.yaml", "--match"),
        (NIGHTLY | {"checks": failed("material_mix")}, GAP, "set match in whogets.yaml", "--match|BEFORE"),
        (NIGHTLY, OPEN, "history report", "samples"),
        (NIGHTLY, finding(estimate=0, se=0.01, verdict="equivalent"), "Keep watching", "whogets init"),
    ],
)
def test_advice_fits_the_design(setup, row, given, never):
    told = advice(results(row, **setup))
    assert given in told and not re.search(never, told)
