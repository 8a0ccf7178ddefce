"""The measures of the answers' text: every declared one for free text, and the user's own for any task."""

from dataclasses import replace

import polars as pl

from whogets.analysis.axis import LEXICON, Axis
from whogets.analysis.carrying import WordEffects, needs_words
from whogets.analysis.corpus import Corpus
from whogets.analysis.corrected import correct
from whogets.analysis.coverage import Coverage
from whogets.analysis.guessability import sample_findings
from whogets.core.tables import FINDINGS, stratum_key, typed
from whogets.expectations.runner import Check
from whogets.measures.builtin import pbi
from whogets.stats.notes import join_notes
from whogets.studies.cues.gaps import with_ratios
from whogets.studies.cues.labels import label
from whogets.studies.cues.tables import CueGap
from whogets.studies.cues.tasks import Task

MAIN_METRIC = pbi.MEASURE.name  # stands for the outcome in deviation, agreement and the regressions


def corpus_of(answers: pl.DataFrame, task: Task, corpus: Corpus) -> Corpus:
    """These answers alone, as an audit that is matched on prompts. Its sample has their scores."""
    status = pl.col("status").cast(pl.String)
    if task.among_people:  # a reply has a row for each candidate, and counts for the one that it chose
        status = pl.when(y=1).then(status).otherwise(pl.lit("repeat"))
    labels = pl.struct(pl.col("group").cast(pl.String), "prompt", "situation", "variant")
    messages = answers.select("text_id", "message_id", status=status, labels=labels)
    design = {"by": ["group"], "split": [], "match": ["prompt"], "cluster": "situation", "name": None}
    settings = corpus.settings.model_copy(update=design | {"method": "corrected"})
    return replace(corpus, settings=settings, messages=messages.lazy())


class Measured:
    """`tables` and `checks` are filled by `compare`."""

    def __init__(
        self, corpus: Corpus, task: Task, answers: pl.DataFrame, reference: str | None, lexicon_axis: str
    ) -> None:
        self.answers, self.whole, self.corpus = answers, corpus, corpus_of(answers, task, corpus)
        self.free_text, scores = task.answer == "text", self.corpus.sample.scores
        metrics = corpus.measures.metrics(scores.columns, corpus.lexicons, [lexicon_axis])
        self.values = pl.DataFrame(
            [scores[name] for name in metrics if self.free_text or corpus.measures[name].own]
        )
        self.axis = Axis(
            "group",
            self.corpus.sample,
            self.corpus.settings,
            None,
            reference,
            further=True,
            second_cluster="variant",
        )
        self.rows: list[CueGap] = []
        self.tables: dict[str, pl.DataFrame] = {}
        self.checks: list[Check] = []

    def compare(self) -> list[CueGap]:
        found = self.axis.compare(self.values)
        if self.free_text:
            coverage = Coverage(self.axis, [name for name in self.values.columns if name.startswith(LEXICON)])
            covered = ~pl.col("uncovered")
            found = coverage.mark(self.axis.with_odds_ratios(found))
            found = found.with_columns(
                pl.when(covered).then(pl.col("p", "se", "test", "statistic")), applies=covered
            )
            self.tables["lexicon_coverage"] = coverage.table()
        occasional = [name for name in self.values.columns if self.corpus.measures[name].occasional]
        found = found.filter(~pl.col("metric").is_in(occasional) | pl.col("se").is_not_null())
        found, tables, self.checks = correct(self.corpus, found, [self.axis])
        self.tables |= tables
        self.rows = with_ratios(found, self.axis.layout, self.answers["situation"], self.values)
        return self.rows + self._of_the_sample() if self.free_text else self.rows

    def _of_the_sample(self) -> list[CueGap]:
        """A classifier must be tried on names that it never saw, or one odd name would pass for a gap."""
        texts = self.whole.messages.select("message_id", "text", "prompt", label("name"))
        messages = self.corpus.messages.join(texts, on="message_id", how="left", maintain_order="left")
        messages = messages.with_columns(pl.col("labels").struct.with_fields(pl.col("name"))).collect().lazy()
        cluster = "variant" if self.answers["variant"].n_unique() > 1 else "situation"
        settings = self.corpus.settings.model_copy(update={"name": "name", "cluster": cluster})
        corpus = replace(self.corpus, settings=settings, messages=messages)
        axis = replace(self.axis, sample=corpus.sample, settings=settings, second_cluster=None)
        found, tables = sample_findings(corpus, [axis])
        self.tables |= tables
        return typed(CueGap, found.with_columns(difference="estimate"))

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
