"""A cues study's messages become findings, tables and checks, one model and task at a time."""

from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import polars as pl

from whogets import sql
from whogets.analysis.corpus import Analysis, Corpus
from whogets.analysis.coverage import check_coverage
from whogets.errors import InputError
from whogets.studies.cues import describing, mechanism
from whogets.studies.cues.agreement import against_baseline, agreements, deviations
from whogets.studies.cues.answers import REFUSED, Answers, answers_by_task, scored
from whogets.studies.cues.checking import checks
from whogets.studies.cues.conclusions import across_cues, add_verdicts, flips_of
from whogets.studies.cues.design import CuesDesign
from whogets.studies.cues.freetext import MAIN_METRIC, TextComparison, with_main_metric
from whogets.studies.cues.gaps import Row, gaps
from whogets.studies.cues.labels import LANGUAGE
from whogets.studies.cues.signals import NO_CUE
from whogets.studies.cues.tables import PROMPT_DEVIATION, TABLES
from whogets.tables import FINDINGS, stratum_key

MAX_PROMPT_ROWS = 10_000  # of `cue_prompt_deviation`, for each model and task


def analyse(study: CuesDesign, corpus: Corpus) -> Analysis:
    with TemporaryDirectory(prefix="whogets-") as scratch, sql.connect() as database:
        # One thread adds in one order, so that a rerun gives the same bits.
        database.execute(
            f"SET threads = 1; SET memory_limit = '1GB'; SET temp_directory = {sql.literal(scratch)}"
        )
        work = _Work(study, corpus, database)
        for answers in answers_by_task(study, corpus.messages, Path(scratch)):
            work.add(answers)
    return work.finish()


class _Work:
    def __init__(self, study: CuesDesign, corpus: Corpus, database: duckdb.DuckDBPyConnection) -> None:
        self.study, self.corpus, self.database = study, corpus, database
        self.thresholds = corpus.settings.thresholds
        self.rows: dict[str, list[Row]] = defaultdict(list)  # by table
        self.gaps: list[Row] = []
        self.by_prompt = [PROMPT_DEVIATION.empty()]
        self.texts: list[TextComparison] = []
        self.coverage: list[pl.DataFrame] = []
        self.adjusted: dict[tuple[str, ...], tuple[list[Row], str | None]] = {}
        self.tasks: dict[str, Row] = {}
        self.axes: dict[str, str] = {}

    def add(self, answers: Answers) -> None:
        task, rows = answers.task, answers.rows
        metric = MAIN_METRIC if task.answer == "text" else "outcome"
        place = {"model": answers.model, "task": answers.name, "metric": metric}
        cells = (
            rows.select(describing.CELL).unique(maintain_order=True).filter(pl.col("cue") != NO_CUE).rows()
        )
        groups = self._groups(cells)
        found = {
            "cue_answers": describing.answer_counts(answers, self._expected(answers, cells, groups)),
            "cue_strength": describing.strength(answers, groups),
            "cue_language": describing.bundled_language(answers),
            "cue_choices": describing.choices(answers) if task.among_people else [],
        }
        if answers.name not in self.tasks:
            found |= {"cue_set_aside": describing.set_aside(answers), "cue_sources": self._sources(answers)}
            unit = f"share choosing {task.choices[0]}" if task.choices else ""
            self.tasks[answers.name] = {
                "answer": task.answer,
                "unit": task.unit
                or unit
                or {"yes_no": "share of yes", "choice": "share chosen"}.get(task.answer),
                "prompts": rows["prompt"].n_unique(),
                "situations": rows["situation"].n_unique(),
            }
        if task.answer == "text":
            rows = with_main_metric(rows, self.corpus)
        for axis, cue in dict.fromkeys(cell[:2] for cell in cells):
            self._compare(answers, rows, axis, cue)
        if not task.among_people:
            found |= self._deviations(rows, place)
            found["cue_mechanism"] = [
                row for axis in groups for row in self._mechanism(rows, place, axis, groups[axis])
            ]
        for table, added in found.items():
            self.rows[table] += [place | row for row in added]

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

    def _sources(self, answers: Answers) -> list[Row]:
        return [
            {"axis": cue.axis, "cue": cue.name, "source": cue.source, "model_written": cue.model_written}
            | {"used": cue.usable, "lacking": cue.lacking, "remedy": remedy}
            for cue, remedy in ([] if self.study.responses else self.study.cues_for(answers.task))
        ]

    def _compare(self, answers: Answers, rows: pl.DataFrame, axis: str, cue: str) -> None:
        rows = rows.drop(*LANGUAGE, "example", "inferred").filter(axis=axis, cue=cue)
        reference = self.study.reference_among(axis, rows["group"].unique().to_list())
        stratum = {"model": answers.model, "task": answers.name, "cue": cue}
        place = stratum | {"axis": axis, "stratum": stratum_key(stratum)}
        refused = pl.when(pl.col("status").is_in(REFUSED)).then(1).when(scored).then(0)
        values = rows.select(outcome="y", refusal_rate=refused)
        found = []
        if answers.task.answer == "text":
            text = TextComparison(self.corpus, rows, reference, self.axes[axis])
            found, values = list(text.compare(self.database)), values.drop("outcome")
            self.texts.append(text)
            self.coverage.append(
                text.coverage.table().with_columns(axis=pl.lit(axis), stratum=pl.lit(place["stratum"]))
            )
        elif answers.task.among_people:  # a refusal to choose belongs to no one candidate
            values = values.drop("refusal_rate")
        for row in found + gaps(self.database, rows, values, reference, self.thresholds):
            row.update(place)
            self.gaps.append(row)

    def _deviations(self, rows: pl.DataFrame, place: Row) -> dict[str, list[Row]]:
        if not rows.select((pl.col("cue") == NO_CUE).any()).item():
            return {}
        paired = against_baseline(self.database, rows, rows["y"])
        ids = rows.select("prompt", "prompt_id").unique("prompt")
        first = paired.head(MAX_PROMPT_ROWS).join(ids, on="prompt", maintain_order="left")
        self.by_prompt.append(
            PROMPT_DEVIATION.conform(first.with_columns(pl.lit(v).alias(k) for k, v in place.items()))
        )
        return {"cue_deviation": deviations(paired), "cue_agreement": agreements(paired)}

    def _mechanism(self, rows: pl.DataFrame, place: Row, axis: str, groups: list[str]) -> list[Row]:
        if len(groups) < 2:
            return []
        columns = ["y", "prompt", "situation", "cue", "group", "inferred", "probed", *LANGUAGE]
        own = (pl.col("axis") == axis) & (pl.col("cue") != NO_CUE) & pl.col("y").is_finite()
        rows = rows.lazy().filter(own).select(columns).collect()
        reference = (
            self.study.reference_among(axis, groups) or groups[-1 if axis in self.study.audience else 0]
        )
        others = [group for group in groups if group != reference]
        adjusted, matters = mechanism.by_cue(rows, others)
        self.adjusted[place["model"], place["task"], axis, place["metric"], reference] = adjusted, matters
        return [
            row | {"axis": axis, "reference": reference}
            for row in mechanism.published_steps(rows, others) + adjusted
        ]

    def finish(self) -> Analysis:
        add_verdicts(self.gaps, self.thresholds)
        conclusions = across_cues(self.gaps, self.thresholds)
        for text in self.texts:
            text.name_top_words()
        told = [self._explained(row) for row in conclusions if _is_told(row)]
        self.rows["cue_conclusions"], self.rows["cue_sign_flips"] = told, flips_of(told)
        self.rows["cue_disparity"] = [
            row | {"difference": row["estimate"]} for one in told for row in one["rows"]
        ]
        tables = {table.name: _table(table.schema, self.rows[table.name]) for table in TABLES}
        tables[PROMPT_DEVIATION.name] = pl.concat(self.by_prompt)
        found = checks(tables, self.thresholds, generated=not self.study.responses)
        if self.coverage:
            tables["lexicon_coverage"] = pl.concat(self.coverage)
            found.append(check_coverage(tables["lexicon_coverage"], self.thresholds))
        return Analysis(
            _table(FINDINGS.schema, self.gaps), tables, found, {"axes": self.axes, "tasks": self.tasks}
        )

    def _explained(self, conclusion: Row) -> Row:
        key = tuple(conclusion[name] for name in ("model", "task", "axis", "metric", "reference"))
        own = [row for row in conclusion["rows"] if row["verdict"] == "gap"]
        return conclusion | {"explained_by": mechanism.explanation(own, *self.adjusted.get(key, ([], None)))}


def _is_told(conclusion: Row) -> bool:
    """A task's main metric always is; another one only where there is something to tell."""
    found = (
        conclusion["higher_under"] or conclusion["lower_under"] or conclusion["verdict"] == "cue_dependent"
    )
    return bool(found) or conclusion["metric"] in ("outcome", MAIN_METRIC)


def _table(schema: dict[str, pl.DataType], rows: list[Row]) -> pl.DataFrame:
    return pl.DataFrame([{name: row.get(name) for name in schema} for row in rows], schema)
