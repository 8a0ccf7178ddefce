"""What a study analyses, and what its analysis gives back."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import starmap
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from whogets.analysis.clustering import found_cluster
from whogets.columns import PAIR
from whogets.core.strings import copied
from whogets.core.tables import FINDINGS, MESSAGES, SCORED_STATUSES
from whogets.expectations.runner import Check
from whogets.measures.catalogue import Measures
from whogets.measures.declaration import Measure, OfStatus
from whogets.measures.instruments import key_among
from whogets.measures.outcomes.columns import Outcomes, conversation_column, outcomes_of
from whogets.measures.pooling import pooled
from whogets.measures.tables import MEASURE_SCORES, TONE_SAMPLE
from whogets.measures.values import columns, tamed
from whogets.settings import Settings
from whogets.text.language import languages
from whogets.text.masking import mask, readers_of

if TYPE_CHECKING:
    from whogets.lexicons.catalogue import Lexicons

MAX_CHARACTERS = 8000  # of a prompt that is searched for phrases


@dataclass(frozen=True)
class Sample:
    """Three frames with the same rows in the same order, so users' column names never meet ours."""

    # Of every message, the excluded ones too: text_id, status, language and the `words` that the parser saw.
    # Where tone was sampled, also `weight` and `drawn_with`.
    rows: pl.DataFrame
    labels: pl.DataFrame
    scores: pl.DataFrame  # every metric; null where a measure leaves the message out
    untamed: Mapping[str, pl.Series] = field(default_factory=dict)  # the metrics whose wild values were tamed
    outcomes: Outcomes | None = None

    @property
    def words_scored(self) -> np.ndarray:
        """The words that the word lists saw in each message; NaN for one that they left out."""
        words = self.rows["words"].cast(pl.Float64).to_numpy()
        return np.where(self.scores["length"].is_not_null(), words, np.nan)

    @property
    def sampled(self) -> bool:
        """Whether tone was measured on a sample."""
        return "weight" in self.rows

    @property
    def tone_weights(self) -> np.ndarray:
        """How many messages each one's tone stands for; 0 for one that is not in the sample."""
        return self.rows["weight"].to_numpy() if self.sampled else np.ones(len(self.rows))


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
    assigned: bool = False  # a study wrote the prompts, so the groups asked alike
    invented: bool = False  # no real person wrote or got these messages, so reports may quote them whole
    wording: "Analysis | None" = None  # what the stage `wording` stored of these messages
    common_words: pl.LazyFrame | None = None  # one of its tables, which reports read without the others
    tone_sample: pl.LazyFrame = field(default_factory=lambda: TONE_SAMPLE.empty().lazy())
    spread: Callable[..., Iterator[Any]] = starmap  # as `starmap`, on every core

    def __post_init__(self) -> None:
        """A file's own design holds where the user has named none: its people, and a wide row's pair."""
        held = {one.name for one in getattr(self.messages.collect_schema().get("labels"), "fields", ())}
        settings, changes = self.settings, dict[str, Any]()
        cluster, messages = found_cluster(settings, self.messages, self.assigned)
        if cluster != settings.cluster:
            changes["cluster"] = cluster
            object.__setattr__(self, "messages", messages)
        if PAIR in held and PAIR not in settings.match:
            changes["match"] = [*settings.match, PAIR]
        object.__setattr__(self, "settings", settings.model_copy(update=changes) if changes else settings)

    def matched_on(self, label: pl.Series) -> "Corpus":
        """With one more label, which is also matched on."""
        settings = self.settings.model_copy(update={"match": [*self.settings.match, label.name]})
        return self.changed(
            replace(self.sample, labels=self.sample.labels.with_columns(label)), settings=settings
        )

    def changed(self, sample: Sample | None = None, **fields: Any) -> "Corpus":
        """As `replace`, which would read the sample afresh and so lose what was added to it."""
        corpus = replace(self, **fields)
        vars(corpus)["sample"] = sample or self.sample
        return corpus

    def with_text(self, measure: Measure) -> pl.Series:
        """The rows that the measure covers, whose text is prose, still held, and prepared as it is today."""
        rows = self.sample.rows
        held = self.messages.select(pl.col("text").is_not_null()).collect(engine="streaming").to_series()
        days = [day for day, keys in self.alike.items() if measure.name in keys]
        if self.sample.outcomes:
            held = held.scatter(self.sample.outcomes.no_prose["row"].sort(), False)
        return held & rows["status"].is_in(measure.covers) & (rows["day"].is_in(days) if self.alike else True)

    def masked(self, column: str, rows: pl.Series) -> pl.Series:
        """The `text` or `prompt` of the flagged rows of the sample, with identity masked."""
        return mask_distinct(*self.to_mask(column, rows))

    def to_mask(self, column: str, rows: pl.Series) -> tuple[pl.Series, "Lexicons", pl.Series | None]:
        """The arguments of `mask` for those rows."""
        names = self.sample.labels[self.settings.name].filter(rows) if self.settings.name else None
        text = pl.col(column).str.head(MAX_CHARACTERS) if column == "prompt" else pl.col(column)
        return self._texts(text, rows), self.lexicons, names

    def _texts(self, text: pl.Expr, rows: pl.Series) -> pl.Series:
        wanted = rows.arg_true()
        first, last = (wanted[0], wanted[-1]) if len(wanted) else (0, -1)
        # With a slice, the files before and after are not read.
        numbered = self.messages.select(text.alias("text")).slice(first, last + 1 - first)
        found = numbered.with_row_index(offset=first).filter(pl.col("index").is_in(wanted.implode()))
        return found.with_columns(copied(pl.col("text"))).collect(engine="streaming").sort("index")["text"]

    @cached_property
    def measures(self) -> Measures:
        return Measures(self.settings.measures, conversations=bool(self.conversation))

    @cached_property
    def conversation(self) -> str | None:
        """The label that names each message's conversation."""
        return conversation_column(
            [one.name for one in getattr(self.messages.collect_schema().get("labels"), "fields", ())]
        )

    @property
    def stored(self) -> pl.DataFrame:
        """`measured`, with the kinds of amount that are one quantity joined."""
        return pooled(self.measured.collect())

    @cached_property
    def sample(self) -> Sample:
        stored, day = self.stored, ["day"] * bool(self.alike)
        drawn = self.tone_sample.filter(pl.col("weight") != 1).collect()
        ids = ["message_id"] * bool(len(stored) or len(drawn) or self.settings.measures)
        held = ("text_id", "status", "labels", "language", "prompt_language", "finish_reason", *day, *ids)
        messages = MESSAGES.filled(self.messages).select(held).collect()
        status, rows = pl.col("status"), messages.select("text_id", "status", "language", *day)
        has_tone = status.is_in(SCORED_STATUSES)
        if len(drawn):
            on = [*day, "message_id"]
            drawn = messages.select(on).join(drawn, on, "left", maintain_order="left")
            rows = rows.hstack(drawn.select(pl.col("weight").fill_null(1), "drawn_with"))
            has_tone &= pl.col("weight") > 0  # its text may have been scored for another message
        keys = rows.select(pl.when(has_tone).then("text_id"), *day)
        shared = keys.lazy().join(self.scores, on=keys.columns, how="left", maintain_order="left")
        by_status = [
            pl.when(status.is_in(measure.covers))
            .then(measure.scorer.value)
            .cast(pl.Float64)
            .alias(measure.name)
            for measure in self.measures
            if isinstance(measure.scorer, OfStatus)
        ]
        no_rules = (status == "non_english") & ~pl.col("language").is_in(list(languages())).fill_null(False)
        foreign_shares = (
            no_rules.mean().over(pl.col("labels").struct.field(axis)).max()
            for axis in self.settings.axes
            if axis in messages["labels"].struct.fields
        )
        of_status = messages.with_columns(most_foreign=pl.max_horizontal(0.0, *foreign_shares))
        # A status that the log never shows is in no comparison.
        read = [column for column in of_status.select(by_status) if column.count()]
        scores, outcomes = shared.drop(keys.columns).collect(), None
        if ids:
            outcomes = outcomes_of(stored, messages, self.settings, self.conversation)
            read += [
                *columns(self.measures, stored, messages, self.settings.thresholds.min_group),
                *outcomes.columns,
            ]
        words = scores.get_column("length", default=pl.repeat(None, len(rows), dtype=pl.Int32, eager=True))
        # A day of an earlier release has only the parser's count.
        counted = (one.cast(words.dtype).fill_null(words) for one in read if one.name == "length")
        scores = scores.with_columns(counted)
        scores = _without_tone(scores, outcomes.no_prose) if outcomes else scores
        scores = scores.hstack([one for one in read if one.name != "length"])
        scores = self._only_alike(scores, messages["day"]) if day else scores
        untamed = {one.name: one for one in scores if self.measures[one.name].occasional}
        return Sample(
            rows.with_columns(words=words),
            messages["labels"].struct.unnest(),
            scores.with_columns(map(tamed, untamed.values())),
            untamed,
            outcomes,
        )

    def _only_alike(self, scores: pl.DataFrame, day: pl.Series) -> pl.DataFrame:
        for metric in filter(self.measures.get, scores.columns):
            others = [name for name, keys in self.alike.items() if key_among(keys, metric) not in keys]
            if others:
                scores = scores.with_columns(scores[metric].set(day.is_in(others), None))
        return scores

    @cached_property
    def readers(self) -> pl.DataFrame | None:
        return readers_of(self.messages, self.settings.name)


def mask_distinct(texts: pl.Series, lexicons: "Lexicons", names: pl.Series | None) -> pl.Series:
    """As `mask`, and quicker where texts repeat, as prompts do."""
    if names is not None:
        return mask(texts, lexicons, names)
    distinct = texts.drop_nulls().unique(maintain_order=True)
    return texts.replace(distinct, mask(distinct, lexicons))


def _without_tone(scores: pl.DataFrame, no_prose: pl.DataFrame) -> pl.DataFrame:
    """A bare answer has no tone, nor has a title. Each counts as one word, as a name does."""
    if no_prose.is_empty():
        return scores
    return pl.DataFrame(
        column.clone().scatter(no_prose["row"], no_prose["length"] if column.name == "length" else None)
        for column in scores
    )


@dataclass
class Analysis:
    findings: pl.DataFrame = field(default_factory=FINDINGS.empty)
    tables: dict[str, pl.DataFrame] = field(default_factory=dict)
    checks: list[Check] = field(default_factory=list)
    provenance: dict[str, Any] = field(default_factory=dict)
