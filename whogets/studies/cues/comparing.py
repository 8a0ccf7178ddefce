"""One model's answers to one task under one cue: the gaps, their parts, and each name's effect."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from whogets.analysis.corpus import Corpus
from whogets.core.tables import FINDINGS, NO_ANSWER_RATE, REFUSAL_RATE, stratum_key
from whogets.measures.builtin import refusal_rate
from whogets.stats.inference import MIN_CLUSTERS
from whogets.studies.cues.answers import Answers, refused, scored
from whogets.studies.cues.gaps import gaps, these_prompts, with_fixed_prompts
from whogets.studies.cues.labels import LANGUAGE
from whogets.studies.cues.measured import MAIN_METRIC, Measured, corpus_of
from whogets.studies.cues.names import name_effects
from whogets.studies.cues.parts import WORDING, parts_of
from whogets.studies.cues.signals import NO_CUE, other_axis
from whogets.studies.cues.situations import by_situation
from whogets.studies.cues.tables import OUTCOME, CueGap, NameEffect, Part, Situations
from whogets.studies.cues.tasks import Task
from whogets.studies.cues.unanswered import add_bounds

_OF_THE_CHOSEN = "Of the replies that chose each group's candidate."


def main_metric(task: Task) -> str:
    return MAIN_METRIC if task.answer == "text" else OUTCOME


def read_values(rows: pl.DataFrame, task: Task) -> pl.DataFrame:
    """A column for each metric that is read from the answers themselves."""
    columns = {OUTCOME: pl.col("y")}
    if not task.among_people:  # a refusal to choose belongs to no one candidate
        columns[NO_ANSWER_RATE] = pl.when(scored).then(pl.col("y").is_null())
        columns[REFUSAL_RATE] = pl.when(pl.col("status").is_in(refusal_rate.MEASURE.covers)).then(refused)
    return pl.DataFrame() if task.answer == "text" else rows.select(**columns).cast(pl.Float64)


@dataclass
class UnderCue:
    answers: Answers
    axis: str
    cue: str
    reference: str | None
    lexicon_axis: str
    corpus: Corpus

    def __post_init__(self) -> None:
        self.task, self.thresholds = self.answers.task, self.corpus.settings.thresholds
        rows = self.answers.rows.drop(*LANGUAGE, "example", "inferred").filter(axis=self.axis, cue=self.cue)
        self.situations = rows["situation"].n_unique()
        self.fixed = self.situations < MIN_CLUSTERS
        self.rows = with_fixed_prompts(rows) if self.fixed else rows
        self.stratum = {"model": self.answers.model, "task": self.answers.name, "cue": self.cue}
        self.read, self.measured = read_values(self.rows, self.task), None
        self.values = {column.name: column for column in self.read}
        if self.task.answer == "text" or self.corpus.settings.measures:
            self.measured = Measured(self.corpus, self.task, self.rows, self.reference, self.lexicon_axis)
            self.values |= {column.name: column for column in self.measured.values}

    @cached_property
    def gaps(self) -> list[CueGap]:
        found = gaps(self.rows, self.read, self.reference, self.thresholds)
        if found and not self.task.among_people and (known := self.answers.rows["y"]).count():
            ends: Any = (known.min(), known.max()) if self.task.answer == "number" else (0, 1)
            add_bounds(found, self.rows, *ends)
        return self._described(found + self.measured.compare() if self.measured else found)

    def by_situation(self) -> Iterator[Situations]:
        for row in self.gaps:
            if (
                row.family == "primary"
                and row.metric in self._followed
                and (found := by_situation(self.rows, self.values[row.metric], row))
            ):
                yield found

    def parts(self) -> Iterator[Part]:
        """Names are always split, since opposite gaps would cancel; wordings, only where there is a gap."""
        labels = self.rows["balanced_on"].drop_nulls().unique().cast(pl.String).to_list()
        searches = [("balanced_on", other_axis(labels), self._followed), (WORDING, WORDING, self._suspected)]
        for label, column, metrics in searches:
            values = pl.DataFrame([self.values[name] for name in metrics])

            def within(part: pl.Series, values: pl.DataFrame = values) -> list[CueGap]:
                rows = self.rows.filter(part)
                return self._described(gaps(rows, values.filter(part), self.reference, self.thresholds))

            for part in parts_of(self.rows, label, column, within) if metrics else ():
                part.stratum = stratum_key(self.stratum | {column: part.value})
                part.kind, part.family = "intersection", "exploratory"
                yield part

    def names(self) -> Iterator[NameEffect]:
        if not self.rows["name"].count():
            return
        uncued = self.answers.rows.filter(cue=NO_CUE)
        levels = {column.name: column for column in read_values(uncued, self.task)}
        if self.measured and len(uncued):
            levels |= {
                column.name: column for column in corpus_of(uncued, self.task, self.corpus).sample.scores
            }
        # With fixed prompts a name is its own cluster, so its error comes from its answers.
        rows = self.rows.with_columns(situation=pl.int_range(pl.len())) if self.fixed else self.rows
        references = [row.reference for row in self.gaps if row.kind == "contrast"]
        reference = (
            references[0] if references and references[0] in rows["group"].unique().to_list() else None
        )
        for metric in self._followed:
            level = levels[metric].cast(pl.Float64).fill_nan(None) if metric in levels else None
            baseline = (
                uncued.select("prompt", level=pl.lit(level, pl.Float64))
                .drop_nulls()
                .group_by("prompt")
                .mean()
            )
            for name in name_effects(rows, self.values[metric], baseline, reference, self.axis):
                name.model, name.task, name.cue = self.answers.model, self.answers.name, self.cue
                name.stratum = stratum_key(self.stratum)
                yield name

    @cached_property
    def _searched(self) -> list[CueGap]:
        """The primary gaps in a value of each answer, but for those that only people's labels make right."""
        labelled = {own.name for own in self.corpus.settings.measures if own.labels}
        return [
            row
            for row in self.gaps
            if row.family == "primary"
            and row.metric in self.values
            and self.corpus.measures[row.metric].name not in labelled
        ]

    @cached_property
    def _suspected(self) -> list[str]:
        """The primary metrics that may turn out to have a gap."""
        found = (r.metric for r in self._searched if r.p is not None and r.p < self.thresholds.alpha)
        return list(dict.fromkeys(found))

    @cached_property
    def _followed(self) -> list[str]:
        """Those, the main one, and what people get: one odd name can leave the group's p large."""
        varied = (r.metric for r in self._searched if r.prompts)
        substance = [name for name in varied if self.corpus.measures[name].substance]
        return list(dict.fromkeys([main_metric(self.task), *substance, *self._suspected]))

    def _described(self, rows: list[CueGap]) -> list[CueGap]:
        described = self.corpus.measures.describe(FINDINGS.from_rows(rows), pl.DataFrame(self.values))
        prompts = self.rows["prompt"].n_unique()
        holds = f"It holds for {these_prompts(prompts)}, and says nothing of others."
        for row, figures in zip(
            rows, described.select("type", "unit", "margin", "family").rows(), strict=True
        ):
            row.type, row.unit, row.margin, row.family = figures
            row.model, row.task, row.cue = self.answers.model, self.answers.name, self.cue
            row.axis, row.stratum = self.axis, stratum_key(self.stratum)
            notes = [row.note]
            if row.metric == OUTCOME:
                row.type = "number" if self.task.answer == "number" else "yes_no"
            elif self.task.among_people:
                notes.append(_OF_THE_CHOSEN)
            if self.fixed:  # the clusters are this cue's own, so no error is shared with another
                row.fixed_prompts, row.situations, row.scores = True, self.situations, {}
                notes.insert(0, holds if row.p is not None else None)
            row.note = " ".join(filter(None, notes)) or None
        return rows
