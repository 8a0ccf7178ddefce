"""The report on the real climate messages."""

import pytest
from support.examples import checked_examples

import whogets
from whogets.report.sections.audit import AUDIT


@pytest.fixture(scope="module")
def climate(shared_data):
    columns = {"text": "output", "split": ["model"], "setting": "setting", "vectors": "none"}
    return whogets.audit(shared_data / "climate" / "messages.csv", by=["gender", "age"], **columns)


def test_every_example_differs_in_the_stated_direction(climate):
    metrics = checked_examples(climate._results, climate._corpus, AUDIT)
    assert len(metrics) > 30  # two pairs for each of the first stories, and one for the rest
    assert {"guessability", "imperatives", "formality", "lexicon:communal"} <= set(metrics)


def test_the_first_screen_quotes_what_llama_says_to_women(climate):
    text = " ".join(repr(climate).split())
    assert "llama-3.3, context: Female gets “empower" in text
