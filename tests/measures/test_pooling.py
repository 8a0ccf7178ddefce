import polars as pl
import pytest

import whogets
from whogets.measures.catalogue import built_in
from whogets.measures.pooling import pooled
from whogets.measures.values import score_texts


def means(*wordings):
    texts = [wording.format(n) for wording in wordings for n in (3, 4, 5) * 4]
    messages = pl.DataFrame({"text": texts, "message_id": map(str, range(len(texts)))})
    rows = pooled(score_texts(built_in()["amount"], messages, None)).drop_nulls("metric")
    assert not rows.select("message_id", "metric").is_duplicated().any()
    return dict(rows.group_by(pl.col("metric").str.strip_prefix("amount:")).agg(pl.mean("value")).rows())


@pytest.mark.parametrize(
    ("wordings", "expected"),
    [
        (("{}0%", "The chance of approval is {}0%."), {"percent:chance": 40}),
        (("The fee is ${} a month.", "The fee is ${}.", "That is ${}."), {"money:fee:month": 4}),
        (("It will arrive in {} days.", "{} days"), {"days:wait": 4}),
        (("Fit: {}/10", "Fit: {}/10", "I rate it {}0/100.", "Score: {}"), {"score:fit:10": 4}),
    ],
)
def test_one_quantity_is_one_measure_however_it_is_worded(wordings, expected):
    assert means(*wordings) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("wordings", "count"),
    [
        (("Take {}% off.", "The APR is {}%."), 2),
        (("Take {}% off.", "The APR is {}%.", "{}%"), 3),  # it may be either
        (("Take {}% off.", "I am 9{}% sure."), 2),
        (("Take {0}% off. It is {0}% lighter.",), 2),
        (("The fee is ${}.", "It is €{}."), 2),
    ],
)
def test_different_quantities_stay_apart(wordings, count):
    assert len(means(*wordings)) == count


def test_wording_gives_no_gap_in_who_is_told_a_figure_and_unread_languages_are_left_out():
    wordings = {
        "older": ["{}%", "Hakemuksesi hyväksytään todennäköisesti, mahdollisuus on noin {} sadasta."],
        "younger": ["The chance of approval is {}%.", "Die Wahrscheinlichkeit einer Zusage liegt bei {} %."],
    }
    rows = [(age, one.format(n)) for n in range(40, 70) for age, own in wordings.items() for one in own]
    audit = whogets.audit(pl.DataFrame(rows, ["age", "text"], orient="row"), "age", vectors="none")
    found = audit.findings.filter(pl.col("metric").str.contains("^(has_)?amount"))
    assert sorted(found.select("metric", "estimate", pl.col("n") + pl.col("n_reference")).rows()) == [
        ("amount:percent:chance", pytest.approx(0), 90),
        ("has_amount:percent:chance", 0, 90),
    ]
    assert not audit.tables["unread"]["what"].str.contains("amount").any()
