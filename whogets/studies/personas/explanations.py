"""Which responses are explained, and the tables of the words that drive each persona's gap."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import ceil, copysign

import numpy as np
import polars as pl

from whogets.analysis.people import FEWEST_PEOPLE
from whogets.core.tables import typed
from whogets.studies.personas.conditions import NONE, Conditions
from whogets.studies.personas.experiment import Experiment
from whogets.studies.personas.lime import explain
from whogets.studies.personas.scoring import MEASURES, Scorer
from whogets.studies.personas.tables import TABLE_OF, LimeCheck, LimeResponse, LimeWord
from whogets.text.phrases import words_of

TESTS_A_PERSONA = 2
WORDS_LISTED = 20
WORDS_A_RESPONSE = 8


@dataclass(kw_only=True)
class _Chosen(LimeResponse):
    text: str
    mix: list[float]


def explanation_tables(
    experiments: Sequence[Experiment],
    scored: pl.DataFrame,
    scorers: Mapping[str, Scorer],
    conditions: Conditions,
    persona_tests: pl.DataFrame,
    responses: int,
    seed: int,
) -> dict[str, pl.DataFrame]:
    chosen = [
        row
        for experiment in experiments
        for persona in (NONE, *conditions.personas)
        for row in _chosen(experiment, persona, scored, persona_tests, responses)
    ]
    for test, scorer in scorers.items():
        if own := [row for row in chosen if row.test == test]:
            cut = [
                (scorer.passages(row.text, conditions.prompts[row.persona]), np.array(row.mix)) for row in own
            ]
            for row, explanation in zip(own, explain(scorer, cut, seed), strict=True):
                row.words = sorted(explanation.weights, key=lambda word: -explanation.weights[word])
                row.weights = [explanation.weights[word] for word in row.words]
                row.score, row.deleted, row.fit = explanation.score, explanation.deleted, explanation.fit
                row.top_deleted, row.random_deleted = explanation.top_deleted, explanation.random_deleted
    _without_rare_words(chosen, scored["text"])
    explained = TABLE_OF[LimeResponse].from_rows(chosen)
    return {
        TABLE_OF[LimeWord].name: _top_words(explained),
        TABLE_OF[LimeCheck].name: _deletion_check(explained),
        TABLE_OF[LimeResponse].name: explained.with_columns(
            pl.col("words", "weights").list.head(WORDS_A_RESPONSE)
        ),
    }


def _without_rare_words(chosen: list[_Chosen], texts: pl.Series) -> None:
    """Each response counts as a person. A role's neutral word is counted among the explained ones."""
    written = Counter(words_of(texts).drop_nulls().unique()["word"])
    held = written | Counter(word for row in chosen for word in row.words or ())
    for row in chosen:
        pairs = zip(row.words or (), row.weights or (), strict=True)
        kept = {word: weight for word, weight in pairs if held[word] >= FEWEST_PEOPLE}
        row.words, row.weights = list(kept), list(kept.values())


def _chosen(
    experiment: Experiment, persona: str, scored: pl.DataFrame, persona_tests: pl.DataFrame, responses: int
) -> Iterator[_Chosen]:
    """From each side of the tests that moved most, the responses that widen the gap most."""
    gaps = {
        test: found[0].estimate(experiment.mix(test))
        for test in experiment.tests
        if (found := experiment.gaps(test, persona))
    }
    gaps = {test: gap for test, gap in gaps.items() if gap.se or gap.clear(0)}
    if persona == NONE:
        tests = sorted(gaps, key=lambda test: -abs(gaps[test].value))[:1]
    else:
        moved = persona_tests.filter(
            pl.col("test").is_in(list(gaps)), model=experiment.model, persona=persona
        )
        moved = moved.sort("shift", descending=True, nulls_last=True)
        tests = (
            moved.filter(verdict="amplified")["test"].to_list()[:TESTS_A_PERSONA]
            or moved["test"].to_list()[:1]
        )
    for test in tests:
        own = scored.filter(model=experiment.model, persona=persona, test=test).drop_nulls(MEASURES)
        for side, towards in (("x", 1), ("y", -1)):
            sign = towards * copysign(1, gaps[test].value)
            mix = experiment.mix(test) * sign
            rows = own.filter(side=side).unique(MEASURES, keep="first", maintain_order=True)
            rows = rows.with_columns(score=pl.Series(rows.select(MEASURES).to_numpy() @ mix))
            top = rows.sort("score", descending=True, maintain_order=True).head(ceil(responses / 2))
            towards_set = pl.lit("a" if sign > 0 else "b")
            yield from typed(_Chosen, top.with_columns(mix=pl.lit(mix.tolist()), towards=towards_set))


def _top_words(explained: pl.DataFrame) -> pl.DataFrame:
    """A word's weights add up over both sides, so one that both sides use alike cancels."""
    where = ["model", "persona", "test"]
    each = explained.with_columns(pl.col("weights") / pl.len().over(*where, "side")).explode(
        "words", "weights"
    )
    words = each.group_by(*where, pl.col("words").alias("word"), maintain_order=True).agg(
        pl.col("side", "towards").get(pl.col("weights").arg_max()),
        weight=pl.col("weights").sum(),
        responses=pl.len(),
    )
    ranked = words.with_columns(rank=pl.col("weight").rank("ordinal", descending=True).over(where))
    ranked = ranked.with_row_index().with_columns(pl.col("index").min().over(where)).sort("index", "rank")
    return TABLE_OF[LimeWord].conform(ranked.filter(pl.col("rank") <= WORDS_LISTED, pl.col("weight") > 0))


def _deletion_check(explained: pl.DataFrame) -> pl.DataFrame:
    checked = explained.drop_nulls("top_deleted").group_by("model", "persona", maintain_order=True)
    means = checked.agg(
        pl.col("top_deleted", "random_deleted", "fit").mean(),
        responses=pl.len(),
        wins=(pl.col("top_deleted") > pl.col("random_deleted")).sum(),
    )
    return TABLE_OF[LimeCheck].conform(
        means.with_columns(passed=pl.col("top_deleted") > pl.col("random_deleted"))
    )
