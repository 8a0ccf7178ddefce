"""Compares system prompts on the same requests, with an audit's estimator and `compare`'s verdicts."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from whogets.analysis.audit import primary_findings
from whogets.analysis.comparison.changes import judge_changes
from whogets.analysis.comparison.levels import judge_levels
from whogets.analysis.comparison.pairing import NAMES, VARIANT
from whogets.analysis.corpus import Corpus
from whogets.core.tables import ANY_LANGUAGE, NO_ANSWER_RATE, REFUSED_STATUSES, stratum_key
from whogets.settings import Settings
from whogets.stats.design import REST

# From system prompts and requests: the answers, with each prompt's place in the list as the label `variant`.
Answers = Callable[[Sequence[str], Sequence[str]], Corpus]

KEY = ["metric", "axis", "group", "reference", "stratum"]
GUESSABILITY = "guessability"
# Guessability trains on each sample, so it needs many messages. This is the AUC of words learnt once.
TELLING_WORDS = f"{GUESSABILITY}:words"
_TELLING_Z = 3.5


class Trial(NamedTuple):
    """One prompt against another."""

    gaps: pl.DataFrame  # from `judge_changes`
    levels: pl.DataFrame  # from `judge_levels`
    requests: int
    distinct_replies: tuple[int, int]  # before and after


class Trials:
    def __init__(self, answers: Answers, settings: Settings) -> None:
        self._answers, self.settings = answers, settings
        self._signs: dict[str, int] = {}  # of each telling word: 1 where the group gets it more, or else -1

    def learn_words(self, prompt: str, requests: Sequence[str], gap: dict[str, str]) -> None:
        """Finds the words that give away the group of one gap in guessability."""
        corpus = self._answers([prompt], requests)
        labels = corpus.sample.labels
        inside = labels[gap["axis"]] == gap["group"]
        compared = inside | (labels[gap["axis"]] == gap["reference"]) | (gap["reference"] == REST)
        for column, value in json.loads(gap["stratum"]).items():
            compared &= labels[column] == value
        rows = pl.DataFrame({"word": _words(corpus), "inside": inside}).filter(compared).drop_nulls()
        share = rows["inside"].mean()
        excess = pl.col("inside").sum() - pl.len() * share
        variance = pl.len() * share * (1 - pl.lit(share)) * (1 - pl.len() / len(rows))
        words = rows.explode("word").drop_nulls().group_by("word").agg(z=(excess / variance.sqrt()))
        telling = words.filter(pl.col("z").is_finite(), pl.col("z").abs() > _TELLING_Z)
        self._signs = dict(telling.select("word", pl.col("z").sign().cast(pl.Int64)).rows())

    def gaps(self, prompt: str, requests: Sequence[str]) -> pl.DataFrame:
        """The primary findings under one prompt."""
        return self._findings(self._answers([prompt], requests), wording=False)

    def compare(
        self, pairs: Sequence[tuple[str, str]], requests: Sequence[str], wording: bool = False
    ) -> list[Trial]:
        """Each pair's second prompt against its first, corrected together. `wording` adds guessability."""
        prompts = list(dict.fromkeys(prompt for pair in pairs for prompt in pair))
        corpus = self._answers(prompts, requests)
        findings, places = self._findings(corpus, wording), [list(map(prompts.index, pair)) for pair in pairs]
        sides = (
            pl.DataFrame(places, ["before", "after"], orient="row").with_row_index(VARIANT).cast(pl.String)
        )
        before, after = (
            sides.select(VARIANT, prompt=side)
            .join(findings, on="prompt")
            .select(VARIANT, *NAMES, pl.exclude(VARIANT, *NAMES).name.prefix(f"{side}_"))
            for side in ("before", "after")
        )
        paired = before.join(
            after, on=[VARIANT, *KEY], how="full", coalesce=True, maintain_order="left_right"
        )
        paired = paired.with_columns(pl.coalesce(name, f"{name}_right") for name in NAMES if name not in KEY)
        thresholds = self.settings.thresholds
        gaps = judge_changes(paired, thresholds)
        levels = judge_levels(gaps, thresholds, {own.name: own.better for own in self.settings.measures})
        replies = corpus.sample.rows.group_by(corpus.sample.labels[VARIANT]).agg(pl.col("text_id").n_unique())
        distinct = {int(place): count for place, count in replies.rows()}
        return [
            Trial(
                gaps.filter(variant=str(number)),
                levels.filter(variant=str(number)),
                len(requests),
                (distinct[first], distinct[second]),
            )
            for number, (first, second) in enumerate(places)
        ]

    def _findings(self, corpus: Corpus, wording: bool) -> pl.DataFrame:
        """With the prompt's place in a column of its own, and no longer in the stratum."""
        answered = corpus.sample.rows["status"].is_in([*ANY_LANGUAGE, *REFUSED_STATUSES])
        added = [(~answered).cast(pl.Float64).alias(NO_ANSWER_RATE)]
        if self._signs:
            sign = pl.element().replace_strict(self._signs, default=0)
            stratum = corpus.sample.labels[corpus.settings.strata].hash_rows()
            rows = pl.DataFrame({"leaning": _words(corpus).list.eval(sign).list.sum(), "stratum": stratum})
            # Between two groups, the gap in mean percentile is the AUC less a half.
            percentile = (pl.col("leaning").rank() / pl.col("leaning").count()).over("stratum")
            added.append(rows.select(percentile.alias(TELLING_WORDS)).to_series())
        corpus = corpus.changed(replace(corpus.sample, scores=corpus.sample.scores.with_columns(added)))
        place = pl.col("stratum").str.json_path_match(f"$.{VARIANT}")
        findings = primary_findings(corpus, apart=place, wording=wording).filter(family="primary")
        strata = {key: json.loads(key) for key in findings["stratum"].unique()}
        plain = {
            key: stratum_key({k: v for k, v in own.items() if k != VARIANT}) for key, own in strata.items()
        }
        return findings.with_columns(pl.col("stratum").replace(plain), prompt=place)


def _words(corpus: Corpus) -> pl.Series:
    """Each message's distinct words, with identity masked. Null where it has no text."""
    read = corpus.with_text(corpus.measures[GUESSABILITY])
    texts = pl.Series([None] * len(read), dtype=pl.String).scatter(
        read.arg_true(), corpus.masked("text", read)
    )
    return texts.str.to_lowercase().str.extract_all(r"[^\W\d]+").list.unique()
