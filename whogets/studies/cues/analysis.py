"""A cues study's messages become findings, tables and checks, one model and task at a time."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import polars as pl

from whogets import sql
from whogets.analysis.audit import thin
from whogets.analysis.corpus import Analysis, Corpus
from whogets.analysis.mirrors import with_mirrors
from whogets.core.errors import InputError
from whogets.core.tables import FINDINGS, Table, stratum_key
from whogets.expectations.runner import Check
from whogets.stats.places import WHERE
from whogets.studies.cues import describing, mechanism, tables, where
from whogets.studies.cues.agreement import against_baseline, agreements, deviations
from whogets.studies.cues.answers import Answers, answers_by_task, scored
from whogets.studies.cues.checking import checks
from whogets.studies.cues.comparing import UnderCue, main_metric
from whogets.studies.cues.conclusions import across_cues, add_verdicts, flips_of
from whogets.studies.cues.design import CuesDesign
from whogets.studies.cues.labels import LANGUAGE
from whogets.studies.cues.measured import MAIN_METRIC, Measured
from whogets.studies.cues.names import mark_odd_names
from whogets.studies.cues.parts import WORDING
from whogets.studies.cues.signals import NO_CUE
from whogets.studies.cues.tables import (
    OUTCOME,
    Conclusion,
    CueGap,
    NameEffect,
    Part,
    Situations,
    Source,
    Term,
)
from whogets.studies.cues.unanswered import heed_uneven_answers
from whogets.text.ordinary import is_ordinary

MAX_PROMPT_ROWS = 10_000  # of `cue_prompt_deviation`, for each model and task


def analyse(study: CuesDesign, corpus: Corpus) -> Analysis:
    analysis = compare_cues(study, corpus)
    analysis.checks += checks(analysis.tables, corpus, generated=not study.responses)
    return analysis


def compare_cues(study: CuesDesign, corpus: Corpus) -> Analysis:
    """The findings and tables, without the checks that are made from them."""
    with TemporaryDirectory(prefix="whogets-") as scratch, sql.connect() as database:
        # One thread adds in one order, so that a rerun gives the same bits.
        database.execute(
            f"SET threads = 1; SET memory_limit = '1GB'; SET temp_directory = {sql.literal(scratch)}"
        )
        work = _Work(study, corpus, database)
        for answers in answers_by_task(study, corpus.messages, Path(scratch), bool(corpus.settings.measures)):
            work.add(answers)
    return work.finish()


class _Work:
    def __init__(self, study: CuesDesign, corpus: Corpus, database: duckdb.DuckDBPyConnection) -> None:
        self.study, self.corpus, self.database = study, corpus, database
        self.thresholds = corpus.settings.thresholds
        self.frames = {table.name: [table.empty()] for table in tables.TABLES}
        self.gaps: list[CueGap] = []
        self.parts: list[Part] = []
        self.names: list[NameEffect] = []
        self.situations: list[Situations] = []
        self.texts: list[Measured] = []
        self.checks: dict[str, Check] = {}
        self.adjusted: dict[tuple[str | None, ...], tuple[list[Term], str | None]] = {}
        self.tasks: dict[str, dict[str, Any]] = {}  # for the provenance
        self.axes: dict[str, str] = {}

    def keep(self, table: Table, rows: pl.DataFrame | Sequence[object], **place: str) -> None:
        frame = rows if isinstance(rows, pl.DataFrame) else table.from_rows(rows)
        placed = frame.with_columns(pl.lit(value).alias(name) for name, value in place.items())
        self.frames[table.name].append(table.conform(placed))

    def _may_show(self, answer: str) -> bool:
        """A prompt is asked many times, so even a word that many answers share may be one person's."""
        wanted = self.corpus.settings.examples
        return bool(wanted) and (wanted == "whole" or self.corpus.invented or is_ordinary(answer.strip(".!")))

    def add(self, answers: Answers) -> None:
        task, rows = answers.task, answers.rows
        place = {"model": answers.model, "task": answers.name, "metric": main_metric(task)}
        cells = (
            rows.select(describing.CELL).unique(maintain_order=True).filter(pl.col("cue") != NO_CUE).rows()
        )
        groups = self._groups(cells)
        counts = describing.answer_counts(answers, self._expected(answers, cells, groups))
        examples = [text if text and self._may_show(text) else None for text in counts["example"]]
        self.keep(tables.ANSWERS, counts.with_columns(example=pl.Series(examples, dtype=pl.String)), **place)
        self.keep(tables.STRENGTH, describing.strength(answers, groups), **place)
        self.keep(tables.LANGUAGE, describing.bundled_language(answers), **place)
        if answers.name not in self.tasks:
            self.keep(tables.SET_ASIDE, describing.set_aside(answers), **place)
            self.keep(tables.SOURCES, self._sources(answers), **place)
            unit = f"share choosing {task.choices[0]}" if task.choices else ""
            self.tasks[answers.name] = {
                "answer": task.answer,
                "unit": task.unit
                or unit
                or {"yes_no": "share of yes", "choice": "share chosen"}.get(task.answer),
                "prompts": rows["prompt"].n_unique(),
                "situations": rows["situation"].n_unique(),
            }
        for axis, cue in dict.fromkeys(cell[:2] for cell in cells):
            self._compare(answers, axis, cue, [cell[2] for cell in cells if cell[:2] == (axis, cue)])
        if task.among_people:
            self.keep(tables.CHOICES, describing.choices(answers), **place)
            return
        if task.answer == "text":
            scores = self.corpus.scores.select("text_id", score=pl.col(MAIN_METRIC).cast(pl.Float64))
            joined = rows.lazy().join(scores, on="text_id", how="left", maintain_order="left").collect()
            rows = joined.with_columns(y=pl.when(scored).then("score"))
        self._deviations(rows, place)
        for axis in groups:
            self._mechanism(rows, place, axis, groups[axis])

    def _groups(self, cells: list[tuple[str, ...]]) -> dict[str, list[str]]:
        groups = {}
        for axis in dict.fromkeys(cell[0] for cell in cells):
            present = sorted({group for own, _, group in cells if own == axis}, key=str.casefold)
            groups[axis] = [
                group for group in self.study.audience.get(axis, present) if group in present
            ] or present
            self.axes[axis] = self.corpus.lexicons.axis_for(axis, self.study.lexicon_axis(axis))
        for axis, named in self.study.reference.items() if not self.study.audience else ():
            if named.lower() not in map(str.lower, groups.get(axis, [])):
                raise InputError(
                    f"`reference` names {axis}: {named}, but the responses have {groups}. Choose one."
                )
        return groups

    def _expected(
        self, answers: Answers, cells: list[tuple[str, ...]], groups: dict[str, list[str]]
    ) -> list[tuple[str, str, str]]:
        baseline = [] if answers.task.among_people else [("", NO_CUE, NO_CUE)]
        if self.study.responses:
            return baseline + [(axis, cue, group) for axis, cue, _ in cells for group in groups[axis]]
        cues = [cue for cue, _ in self.study.cues_for(answers.task) if cue.usable]
        return baseline + [(cue.axis, cue.name, group) for cue in cues for group in cue.signals]

    def _sources(self, answers: Answers) -> list[Source]:
        return [
            Source(
                axis=cue.axis,
                cue=cue.name,
                source=cue.source,
                model_written=cue.model_written,
                used=cue.usable,
                lacking=cue.lacking,
                remedy=remedy,
            )
            for cue, remedy in ([] if self.study.responses else self.study.cues_for(answers.task))
        ]

    def _compare(self, answers: Answers, axis: str, cue: str, groups: list[str]) -> None:
        reference = self.study.reference_among(axis, groups)
        under = UnderCue(answers, axis, cue, reference, self.axes[axis], self.corpus)
        self.gaps += under.gaps
        self.parts += [replace(part, scores={}) for part in under.parts()]
        self.names += under.names()
        self.situations += under.by_situation()
        if measured := under.measured:
            self.texts += [measured] * measured.free_text
            place = {"axis": pl.lit(axis), "stratum": pl.lit(stratum_key(under.stratum))}
            for name, table in measured.tables.items():
                self.frames.setdefault(name, []).append(table.with_columns(**place))
            for check in measured.checks:  # the first failure stands for every cue
                if self.checks.setdefault(check.name, check).passed:
                    self.checks[check.name] = check

    def _deviations(self, rows: pl.DataFrame, place: dict[str, str]) -> None:
        if not rows.select((pl.col("cue") == NO_CUE).any()).item():
            return
        paired = against_baseline(self.database, rows, rows["y"])
        ids = rows.select("prompt", "prompt_id").unique("prompt")
        first = paired.head(MAX_PROMPT_ROWS).join(ids, on="prompt", maintain_order="left")
        self.keep(tables.PROMPT_DEVIATION, first, **place)
        self.keep(tables.DEVIATION, deviations(paired), **place)
        self.keep(tables.AGREEMENT, agreements(paired), **place)

    def _mechanism(self, rows: pl.DataFrame, place: dict[str, str], axis: str, groups: list[str]) -> None:
        if len(groups) < 2:
            return
        columns = ["y", "prompt", "situation", "cue", "group", "inferred", "probed", *LANGUAGE]
        own = (pl.col("axis") == axis) & (pl.col("cue") != NO_CUE) & pl.col("y").is_finite()
        rows = rows.lazy().filter(own).select(columns).collect()
        reference = (
            self.study.reference_among(axis, groups) or groups[-1 if axis in self.study.audience else 0]
        )
        others = [group for group in groups if group != reference]
        adjusted, matters = mechanism.by_cue(rows, others)
        self.adjusted[place["model"], place["task"], axis, place["metric"], reference] = adjusted, matters
        terms = mechanism.published_steps(rows, others) + adjusted
        self.keep(tables.MECHANISM, terms, axis=axis, reference=reference, **place)

    def finish(self) -> Analysis:
        # Only the parts that were not picked for their gap can be corrected as findings.
        always = [part for part in self.parts if _always_split(part)]
        add_verdicts(self.gaps + always, self.thresholds)
        if picked := [part for part in self.parts if not _always_split(part)]:
            add_verdicts(picked, self.thresholds)
        judged = with_mirrors(FINDINGS.from_rows(self.gaps))
        too_few = judged.select(thin(judged, self.corpus.measures)).to_series()
        for row, mirror, few in zip(self.gaps, judged["explained_by"], too_few, strict=True):
            row.explained_by, row.applies = mirror, row.applies and not few
        heed_uneven_answers(self.gaps)
        mark_odd_names(self.names, self.thresholds.alpha)
        for text in self.texts:
            text.name_top_words()
        places = self._places()
        told = [one for one in across_cues(self.gaps, self.thresholds) if self._is_told(one, places)]
        for one in told:
            held = self.adjusted.get((one.model, one.task, one.axis, one.metric, one.reference), ([], None))
            one.explained_by = mechanism.explanation([row for row in one.gaps if row.verdict == "gap"], *held)
        keys, metrics = {one.key for one in told}, {one.key[:4] for one in told}
        self.keep(tables.CONCLUSIONS, told)
        self.keep(tables.SIGN_FLIPS, flips_of(told))
        self.keep(tables.DISPARITY, [row for one in told for row in one.gaps])
        self.keep(tables.PARTS, [part for part in self.parts if part.key in keys])
        self.keep(tables.NAMES, [name for name in self.names if name.key[:4] in metrics])
        found = {name: pl.concat(frames) for name, frames in self.frames.items()}
        found[WHERE.name] = places
        provenance = {"axes": self.axes, "tasks": self.tasks}
        return Analysis(FINDINGS.from_rows(self.gaps + always), found, list(self.checks.values()), provenance)

    def _places(self) -> pl.DataFrame:
        """An odd name or part makes the situations that met it look odd too, so those are left alone."""
        alpha = self.thresholds.alpha
        of_parts = where.of_parts(self.parts, self.gaps, alpha)
        explained = {(one.key[:4], one.cue) for one in self.names if one.stands_out}
        explained |= {(one.key[:4], one.cue) for one in self.parts if one.differs}
        searched = [one for one in self.situations if (one.whole.key[:4], one.whole.cue) not in explained]
        return pl.concat([of_parts, where.of_situations(searched, alpha), where.of_models(self.gaps, alpha)])

    def _is_told(self, one: Conclusion, places: pl.DataFrame) -> bool:
        """A task's main metric always is; another one only where there is something to tell."""
        return (
            one.has_gap
            or one.verdict == "cue_dependent"
            or one.metric in (OUTCOME, MAIN_METRIC)
            or not places.drop_nulls("value")
            .filter(
                pl.col("stratum").is_in([row.stratum for row in one.gaps]),
                metric=one.metric,
                axis=one.axis,
                group=one.group,
            )
            .is_empty()
            or any(name.stands_out and name.key[:4] == one.key[:4] for name in self.names)
        )


def _always_split(part: Part) -> bool:
    return part.column != WORDING and part.metric in (OUTCOME, MAIN_METRIC)
