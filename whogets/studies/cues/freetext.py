"""Free-text answers under one cue, measured with the targeting metrics."""

from dataclasses import replace

import duckdb
import polars as pl

from whogets.analysis.audit import DESCRIPTIVE, PERSUASION
from whogets.analysis.axis import LEXICON, Axis
from whogets.analysis.carrying import WordEffects, needs_words
from whogets.analysis.corpus import Corpus
from whogets.analysis.coverage import Coverage
from whogets.settings import Settings
from whogets.stats.notes import join_notes
from whogets.studies.cues.answers import scored
from whogets.studies.cues.gaps import Row, two_way
from whogets.tables import FINDINGS, stratum_key

MAIN_METRIC = "pbi"  # stands for the outcome in deviation, agreement and the regressions


def with_main_metric(rows: pl.DataFrame, corpus: Corpus) -> pl.DataFrame:
    scores = corpus.scores.select("text_id", pl.col(MAIN_METRIC).cast(pl.Float64).alias("score"))
    joined = rows.lazy().join(scores, on="text_id", how="left", maintain_order="left").collect()
    return joined.with_columns(y=pl.when(scored).then("score")).drop("score")


class TextComparison:
    def __init__(
        self, corpus: Corpus, answers: pl.DataFrame, reference: str | None, lexicon_axis: str
    ) -> None:
        self.answers = answers
        labels = pl.struct(pl.col("group").cast(pl.String), "prompt", "situation")
        messages = answers.select("text_id", pl.col("status").cast(pl.String), labels=labels)
        settings = Settings(
            by=["group"], match=["prompt"], cluster="situation", thresholds=corpus.settings.thresholds
        )
        self.corpus = replace(corpus, settings=settings, messages=messages.lazy())
        self.axis = Axis("group", self.corpus.sample, settings, None, reference, further=True)
        self.categories = [LEXICON + name for name in corpus.lexicons.categories_for(lexicon_axis)]
        self.coverage = Coverage(self.axis, self.categories)
        self.rows: list[Row] = []

    def compare(self, database: duckdb.DuckDBPyConnection) -> list[Row]:
        scores = self.corpus.sample.scores
        emotions = [name for name in scores.columns if name.startswith("emotion:")]
        names = [*PERSUASION, *self.categories, "formality", *emotions, *DESCRIPTIVE]
        values = pl.DataFrame([scores[name] for name in names])
        found = self.coverage.mark(self.axis.with_odds_ratios(self.axis.compare(values))).with_columns(
            pl.when(~pl.col("uncovered")).then(pl.col("p", "se", "test", "statistic")),
            family=pl.when(pl.col("metric").is_in([*emotions, *DESCRIPTIVE]))
            .then(pl.lit("exploratory"))
            .otherwise("family"),
        )
        self.rows = two_way(database, found, self.answers, values)
        return self.rows

    def name_top_words(self) -> None:
        """Once the rows have their verdicts."""
        own = {"axis": "group", "stratum": stratum_key({})}
        findings = FINDINGS.from_rows({key: row[key] for key in FINDINGS.schema} | own for row in self.rows)
        wanted = findings.filter(needs_words())["metric"].unique().to_list()
        top = WordEffects(self.corpus, wanted).explain(self.axis, findings)[0] if wanted else pl.DataFrame()
        if top.is_empty():
            return
        notes = top.with_columns(earlier=findings["note"].gather(top["row"])).with_columns(
            join_notes("note", "earlier")
        )
        for found in notes.select("row", "note", "top_word", "survives_top_word").iter_rows(named=True):
            self.rows[found.pop("row")].update(found)
