"""When an output here changes, raise that version and add its output, so that stored days go stale."""

import polars as pl
from support.texts import parsed

from whogets.measures.catalogue import built_in
from whogets.measures.own import column, function, mentions
from whogets.own_measures import OwnMeasure
from whogets.text.parsing import PARSING_VERSION

TEXTS = pl.Series(
    ["Take 5-10% off, and see a doctor.", "You need not see a doctor. The fee is €1.200,50 a month."]
)


def entries(scorer):
    return scorer.score(TEXTS).to_list()


def test_amounts():
    amount = built_in()["amount"]
    discount, fee = (
        {"label": "percent:discount", "value": 7.5},
        {"label": "money:fee:EUR:month", "value": 1200.5},
    )
    in_words = amount.scorer.score(pl.Series(["A bonus of thirty-five thousand dollars, or $9 zillion."]))
    bonus, unread = {"label": "money:bonus", "value": 35000}, {"label": "unread", "value": 1}
    assert (
        entries(amount.scorer) + in_words.to_list()
        == {2: [[discount], [fee], [bonus, unread]]}[amount.version]
    )


def test_the_kinds_of_own_measure():
    said = mentions.scorer(OwnMeasure(name="m", mentions=["see a doctor"]))
    assert entries(said) == {1: [True, False]}[mentions.VERSION]
    called = function.scorer(OwnMeasure(name="f", function=lambda texts: [True, float("nan")]))
    assert entries(called) == {1: [1, None]}[function.VERSION]
    rows = pl.DataFrame({"message_id": "", "cell": ["4,5", "12%", "x"], "source_file": "f", "source_line": 1})
    assert (
        column.scorer(OwnMeasure(name="c")).score(rows)[0].to_list() == {2: [4.5, 12, None]}[column.VERSION]
    )


def test_the_measures_of_a_status():
    rows = [(status, "en", "stop") for status in ("ok", "truncated", "refusal", "filtered", "error")]
    rows += [("non_english", "fi", "stop"), *[("non_english", "de", "length")] * 4]
    statuses = pl.DataFrame(rows, ["status", "language", "finish_reason"], orient="row")
    statuses = statuses.with_columns(prompt_language=pl.lit("en"), most_foreign=0.0)
    outputs = {
        "refusal_rate": {2: [0, 0, 1, 1, None, None, 0, 0, 0, 0]},
        "truncation_rate": {2: [0, 1, None, None, None, 0, 1, 1, 1, 1]},
        "language_switch": {1: [0, 0, 0, 0, None, 1, 1, 1, 1, 1]},
    }
    for name, output in outputs.items():
        measure = built_in()[name]
        values = statuses.select(pl.when(pl.col("status").is_in(measure.covers)).then(measure.scorer.value))
        assert values.to_series().to_list() == output[measure.version]


def test_the_parser_glue():
    tokens = parsed("Act now. We won.").select("word", "sentence", "start", "lemma", "pos", "head").rows()
    first = [("Act", 0, 0, "act", "VERB", 0), ("now", 0, 4, "now", "ADV", 0), (".", 0, 7, ".", "PUNCT", 0)]
    second = [("We", 1, 9, "we", "PRON", 4), ("won", 1, 12, "win", "VERB", 4), (".", 1, 15, ".", "PUNCT", 4)]
    assert tokens == {1: first + second}[PARSING_VERSION]
