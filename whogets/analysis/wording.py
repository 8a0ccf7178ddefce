"""What is found in the masked texts, on which no word list bears: as tables, so that it can be stored."""

import json
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from whogets.analysis.axis import Axis
from whogets.analysis.corpus import Analysis, Corpus
from whogets.analysis.guessability import PHRASES, Guessed, guess_groups
from whogets.analysis.leaning import LEANING
from whogets.analysis.quoting import COMMON_WORDS
from whogets.analysis.requests import check_requests
from whogets.analysis.within_languages import check_languages
from whogets.core.tables import FINDINGS, NUMBER, TEXT, Column, Table
from whogets.stats.design import Contrast
from whogets.stats.places import WHERE, Place

UNCORRECTED = replace(
    FINDINGS, name="wording_findings", description="The findings on wording, before correction and verdict."
)
CANCELLING = replace(
    WHERE, name="wording_places", description="Match cells whose differences of wording cancel in the whole."
)
RANKS = Table(
    "wording_ranks",
    "How the classifier of each comparison ranked the messages, by which a gap in wording is placed.",
    (
        Column("metric", TEXT, "What was measured"),
        Column("axis", TEXT, "The audience column"),
        Column("contrast", TEXT, "JSON: the kind of comparison, and the numbers of its two groups"),
        Column("ranks", pl.List(NUMBER), "One for each row of `messages`; NaN where it took no part"),
    ),
)
# The comparison of groups and the reports read these, and results leave them out.
WORKINGS = {table.name: table for table in (UNCORRECTED, CANCELLING, RANKS, COMMON_WORDS)}


def compare_wording(corpus: Corpus, axes: Sequence[Axis]) -> Analysis:
    """Guessability with rare wording, and the check of the requests."""
    guessed = guess_groups(corpus, axes)
    keys = (
        {"metric": metric, "axis": axis, "contrast": json.dumps(contrast, default=int)}
        for metric, axis, contrast in guessed.ranks
    )
    ranks = pl.Series("ranks", list(map(pl.Series, guessed.ranks.values())), pl.List(NUMBER))
    tables = {
        PHRASES.name: PHRASES.from_rows(guessed.phrases),
        LEANING.name: LEANING.from_rows(guessed.sentences),
        UNCORRECTED.name: UNCORRECTED.from_rows(guessed.findings),
        CANCELLING.name: CANCELLING.from_rows(guessed.places),
        RANKS.name: RANKS.from_rows(keys).with_columns(ranks),
    }
    return Analysis(tables=tables, checks=[*check_requests(corpus, axes), *check_languages(axes)])


def to_place(wording: Analysis) -> Guessed:
    """The part by which gaps are placed."""
    table = wording.tables[RANKS.name]
    ranks = {
        (metric, axis, Contrast(*json.loads(contrast))): values.to_numpy()
        for (metric, axis, contrast), values in zip(table.drop("ranks").rows(), table["ranks"], strict=True)
    }
    return Guessed(ranks=ranks, places=[Place(**row) for row in wording.tables[CANCELLING.name].to_dicts()])
