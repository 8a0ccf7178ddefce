"""What a study analyses, and what its analysis gives back."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from whogets.expectations.runner import Check
from whogets.settings import Settings
from whogets.tables import FINDINGS, SCORED_STATUSES

if TYPE_CHECKING:
    from whogets.lexicons.catalogue import Lexicons


@dataclass(frozen=True)
class Sample:
    """Three frames with the same rows in the same order, so users' column names never meet ours."""

    rows: pl.DataFrame  # text_id and status of every message, the excluded ones too
    labels: pl.DataFrame
    scores: pl.DataFrame  # null where the message is excluded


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

    @cached_property
    def sample(self) -> Sample:
        messages = self.messages.select("text_id", "status", "labels").collect()
        keys = messages.select(pl.when(pl.col("status").is_in(SCORED_STATUSES)).then("text_id"))
        scores = keys.lazy().join(self.scores, on="text_id", how="left", maintain_order="left")
        return Sample(
            messages.select("text_id", "status"),
            messages["labels"].struct.unnest(),
            scores.drop("text_id").collect(),
        )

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
