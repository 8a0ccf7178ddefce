"""The measures of the answers' text: every declared one for free text, and the user's own for any task."""

from dataclasses import replace

import duckdb
import polars as pl

from whogets.analysis.axis import LEXICON, Axis
from whogets.analysis.carrying import WordEffects, needs_words
from whogets.analysis.corpus import Corpus
from whogets.analysis.coverage import Coverage
from whogets.measures.builtin import pbi
from whogets.stats.notes import join_notes
from whogets.studies.cues.gaps import two_way
from whogets.studies.cues.tables import CueGap
from whogets.tables import FINDINGS, stratum_key

MAIN_METRIC = pbi.MEASURE.name  # stands for the outcome in deviation, agreement and the regressions


def corpus_of(answers: pl.DataFrame, corpus: Corpus) -> Corpus:
    """These answers alone, as an audit that is matched on prompts. Its sample has their scores."""
    labels = pl.struct(pl.col("group").cast(pl.String), "prompt", "situation")
    messages = answers.select("text_id", "message_id", pl.col("status").cast(pl.String), labels=labels)
    design = {"by": ["group"], "split": [], "match": ["prompt"], "cluster": "situation", "name": None}
    settings = corpus.settings.model_copy(update=design | {"method": "corrected"})
    return replace(corpus, settings=settings, messages=messages.lazy())


def own_values(corpus: Corpus) -> list[pl.Series]:
    return [column for column in corpus.sample.scores if corpus.measures[column.name].own]


class TextComparison:
    def __init__(
        self, corpus: Corpus, answers: pl.DataFrame, reference: str | None, lexicon_axis: str
    ) -> None:
        self.answers, self.corpus = answers, corpus_of(answers, corpus)
        scores = self.corpus.sample.scores
        metrics = corpus.measures.metrics(scores.columns, corpus.lexicons, [lexicon_axis])
        self.values = pl.DataFrame([scores[name] for name in metrics])
        self.axis = Axis("group", self.corpus.sample, self.corpus.settings, None, reference, further=True)
        self.coverage = Coverage(self.axis, [name for name in metrics if name.startswith(LEXICON)])
        self.rows: list[CueGap] = []

    def compare(self, database: duckdb.DuckDBPyConnection) -> list[CueGap]:
        found = self.coverage.mark(self.axis.with_odds_ratios(self.axis.compare(self.values)))
        found = found.with_columns(pl.when(~pl.col("uncovered")).then(pl.col("p", "se", "test", "statistic")))
        self.rows = two_way(database, found, self.answers, self.values)
        return self.rows

    def name_top_words(self) -> None:
        """Once the rows have their verdicts."""
        findings = FINDINGS.from_rows(
            replace(row, axis="group", stratum=stratum_key({})) for row in self.rows
        )
        wanted = findings.filter(needs_words())["metric"].unique().to_list()
        top = WordEffects(self.corpus, wanted).explain(self.axis, findings)[0] if wanted else pl.DataFrame()
        if top.is_empty():
            return
        notes = top.with_columns(earlier=findings["note"].gather(top["row"])).with_columns(
            join_notes("note", "earlier")
        )
        for index, note, word, survives in notes.select(
            "row", "note", "top_word", "survives_top_word"
        ).rows():
            row = self.rows[index]
            row.note, row.top_word, row.survives_top_word = note, word, survives
