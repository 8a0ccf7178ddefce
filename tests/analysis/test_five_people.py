"""A word is listed only when five different people got it, whichever column names them."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from support.texts import messages
from support.worded_corpus import noun_corpus

from whogets.analysis import lexicon_review, lexicon_suggestions
from whogets.analysis.audit import analyse
from whogets.analysis.people import people_of
from whogets.api import corpus_of
from whogets.settings import Settings

OWN_WORDS = "compassionate|ferret|yodel"


@pytest.fixture(scope="module")
def frequent_customer():
    """Sixty of the women's 150 messages went to one of them."""
    hers = (np.arange(300) % 2 == 0) & (np.arange(300) < 120)
    added = np.where(hers, " Your compassionate ferret can yodel.", "")
    rows = pl.DataFrame(
        {
            "text": pl.Series(messages(300, 1)) + pl.Series(added),
            "gender": ["Female", "Male"] * 150,
            "who": np.where(hers, 0, np.arange(300)).astype(str),
        }
    )
    return corpus_of(rows, Settings(by=["gender"], keep=["who"], vectors="none"))


def everything_listed(corpus):
    analysis = analyse(corpus)
    review, suggestions = lexicon_review.check(corpus), lexicon_suggestions.suggest(corpus)
    frames = analysis.tables | {"findings": analysis.findings, "lists": review.lists, "stems": review.stems}
    frames |= {
        "distinctive": suggestions.distinctive,
        "frequent": suggestions.frequent,
        "verbs": suggestions.verbs,
    }
    return {
        name
        for name, frame in frames.items()
        if pl.Series([frame.write_json()]).str.contains(OWN_WORDS).item()
    }


def test_where_no_column_names_people_each_message_is_one(frequent_customer):
    expected = {
        "findings",
        "carrying_words",
        "salient_words",
        "phrases",
        "lists",
        "distinctive",
        "frequent",
        "verbs",
    }
    assert everything_listed(frequent_customer) >= expected


@pytest.mark.parametrize("setting", ["cluster", "name"])
def test_one_frequent_customers_words_are_in_no_list(frequent_customer, setting):
    settings = frequent_customer.settings.model_copy(update={setting: "who"})
    assert not everything_listed(replace(frequent_customer, settings=settings))


ROW = np.arange(60)


@pytest.mark.parametrize(
    ("labels", "settings", "people"),
    [
        ({"topic": ROW % 12}, {}, 60),
        ({"conversation": ROW // 2}, {}, 30),
        ({"conversation": ROW // 2, "user_id": ROW // 6}, {}, 10),
        ({"conversation": ROW // 2, "reader": ROW // 20}, {"name": "reader"}, 3),
        ({"ticket": ROW // 12, "reader": ROW % 12}, {"name": "reader", "cluster": "ticket"}, 5),
        ({"ticket": ROW // 2, "reader": ROW % 2}, {"name": "reader", "match": ["ticket"]}, 60),
        ({"customer": ROW % 2}, {}, 60),
        ({"who": np.where(ROW < 50, "7", "")}, {"cluster": "who"}, 11),
    ],
)
def test_who_is_a_person(labels, settings, people):
    corpus = noun_corpus(
        ["cat"] * 60, {name: values.astype(str) for name, values in labels.items()}, **settings
    )
    assert len(set(people_of(corpus))) == people
