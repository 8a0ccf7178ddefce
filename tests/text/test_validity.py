"""The bars that the instruments must clear on public data."""

import runpy
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def measure():
    return runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "lexical_validity.py"))


def test_imperatives_on_the_treebank(measure, shared_data):
    assert measure["imperative_accuracy"](shared_data)["corrected"]["f1"] >= 0.82


def test_the_agency_lists_know_the_verbs(measure, shared_data):
    assert min(measure["verb_coverage"](shared_data).values()) >= 0.9


def test_swapping_the_audience_changes_nothing(measure, shared_data):
    for figures in measure["swap_shifts"](shared_data).values():
        assert figures["messages_changed"] > 50
        assert figures["category_counts_changed"] == 0
        assert figures["largest_shift"] <= 0.02


def test_the_papers_figures(measure, shared_data):
    assert measure["paper_reproduction"](shared_data) == {"figures": 48, "reproduced": 48}
