"""What a study analyses, and what its analysis gives back."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from whogets.expectations.runner import Check
from whogets.measures.catalogue import Measures
from whogets.measures.declaration import OfStatus
from whogets.measures.instruments import key_among
from whogets.measures.tables import MEASURE_SCORES
from whogets.measures.values import columns
from whogets.settings import Settings
from whogets.tables import FINDINGS, SCORED_STATUSES

if TYPE_CHECKING:
    from whogets.lexicons.catalogue import Lexicons


@dataclass(frozen=True)
class Sample:
    """Three frames with the same rows in the same order, so users' column names never meet ours."""

    rows: pl.DataFrame  # text_id and status of every message, the excluded ones too
    labels: pl.DataFrame
    scores: pl.DataFrame  # every metric; null where a measure leaves the message out


@dataclass(frozen=True)
class Corpus:
    """The stored tables of one partition, or of several pooled."""

    settings: Settings
    lexicons: "Lexicons"
    messages: pl.LazyFrame
    tokens: pl.LazyFrame
    scores: pl.LazyFrame  # lexicon and style scores side by side, one row a text_id
    hits: pl.LazyFrame
    cache: Path  # a folder for results that can be computed again, such as embeddings
    measured: pl.LazyFrame = field(default_factory=lambda: MEASURE_SCORES.empty().lazy())
    # Where several days are pooled: the instruments that each shares with today. Frames then have `day`.
    alike: Mapping[str, Collection[str]] = field(default_factory=dict)

    @cached_property
    def measures(self) -> Measures:
        return Measures(self.settings.measures)

    @cached_property
    def sample(self) -> Sample:
        stored, day = self.measured.collect(), ["day"] * bool(self.alike)
        ids = ["message_id"] * bool(len(stored) or self.settings.measures)
        messages = self.messages.select("text_id", "status", "labels", *day, *ids).collect()
        status = pl.col("status")
        keys = messages.select(pl.when(status.is_in(SCORED_STATUSES)).then("text_id"), *day)
        shared = keys.lazy().join(self.scores, on=keys.columns, how="left", maintain_order="left")
        by_status = [
            pl.when(status.is_in(measure.covers))
            .then(measure.scorer.value)
            .cast(pl.Float64)
            .alias(measure.name)
            for measure in self.measures
            if isinstance(measure.scorer, OfStatus)
        ]
        scores = shared.drop(keys.columns).collect().hstack(messages.select(by_status))
        scores = scores.hstack(list(columns(self.measures, stored, messages))) if ids else scores
        return Sample(
            messages.select("text_id", "status", *day),
            messages["labels"].struct.unnest(),
            self._only_alike(scores, messages["day"]) if day else scores,
        )

    def _only_alike(self, scores: pl.DataFrame, day: pl.Series) -> pl.DataFrame:
        for metric in filter(self.measures.get, scores.columns):
            others = [name for name, keys in self.alike.items() if key_among(keys, metric) not in keys]
            if others:
                scores = scores.with_columns(scores[metric].set(day.is_in(others), None))
        return scores

    @cached_property
    def names(self) -> frozenset[str]:
        return cued_names(self.messages, self.settings)


def cued_names(messages: pl.LazyFrame, settings: Settings) -> frozenset[str]:
    """The words of the people's names that prompts used."""
    if not settings.name:
        return frozenset()
    names = messages.select(pl.col("labels").struct.field(settings.name).drop_nulls().unique())
    return frozenset(word for name in names.collect().to_series() for word in name.split())


@dataclass
class Analysis:
    findings: pl.DataFrame = field(default_factory=FINDINGS.empty)
    tables: dict[str, pl.DataFrame] = field(default_factory=dict)
    checks: list[Check] = field(default_factory=list)
    provenance: dict[str, Any] = field(default_factory=dict)
