"""whogets from Python. These run the same stages as the Dagster assets, in a scratch folder."""

import json
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from whogets.analysis.corpus import Corpus
from whogets.analysis.results import Results
from whogets.analysis.verdict import Verdict
from whogets.core.errors import BlockedError, InputError
from whogets.core.validation import validate
from whogets.engine.config import Config, with_paths_from
from whogets.engine.loading import StoredDay, corpus_of_days, results_of
from whogets.engine.project import Project, describe_input
from whogets.engine.runner import run_day
from whogets.engine.stage import Stage, Stages
from whogets.files.guard import refuse_foreign
from whogets.files.writing import write_text
from whogets.formats.files import data_files
from whogets.formats.rows import frame_rows, read_rows
from whogets.measures.declaration import OfStatus
from whogets.settings import Settings
from whogets.stages.messages import given_messages, prepared
from whogets.stages.metrics import SCORING
from whogets.stages.reporting import day_stages


class Audit:
    """What `whogets.audit` found."""

    def __init__(self, results: Results, corpus: Corpus) -> None:
        self._results = results
        self._corpus = corpus

    @cached_property
    def findings(self) -> pl.DataFrame:
        """One row for every comparison made."""
        return _with_stratum_struct(self._results.findings)

    @cached_property
    def tables(self) -> dict[str, pl.DataFrame]:
        return {name: _with_stratum_struct(table) for name, table in self._results.tables.items()}

    @property
    def verdict(self) -> Verdict:
        """Its `state`, `headline`, `checked` and `not_checked`."""
        return self._results.verdict

    @property
    def checks(self) -> pl.DataFrame:
        return pl.DataFrame(self._results.checks)

    @property
    def counts(self) -> dict[str, Any]:
        return self._results.counts

    def write_report(self, path: str | os.PathLike[str]) -> Path:
        """Writes one page if `path` ends in .html; else the report's files in that folder."""
        from whogets.report.writing import access_of, render_html, write_reports

        target = Path(path)
        if target.suffix.lower() in (".html", ".htm"):
            refuse_foreign(target, suffix=".html")
            write_text(target, render_html(self._results, self._corpus), access_of(self._corpus, target))
            return target
        if target.suffix.lower() in (".md", ".json"):
            raise InputError(
                f"{target}: give a folder, which gets report.md and results.json, or an .html file."
            )
        target.mkdir(parents=True, exist_ok=True)
        return write_reports(self._results, target, self._corpus)

    def __repr__(self) -> str:
        from whogets.report.summary import terminal_summary

        return terminal_summary(self._results)

    def _repr_html_(self) -> str:
        from whogets.report.notebook import notebook_html

        return notebook_html(self._results)


def audit(data: Any, by: str | Iterable[str] = (), **options: Any) -> Audit:
    """Compares the messages that the groups in the `by` columns got.

    `data` is a polars or pandas frame, a path, or a list of paths. `options` are the audit's keys of
    whogets.yaml, such as text, split, match, setting and lexicon. Raises a `WhogetsError` for bad input, and
    when the sample is too small to test anything.
    """
    named = {"by": by if isinstance(by, str) else list(by)} if by else {}
    settings = validate(Settings, named | options, "whogets.audit")
    if not settings.by:
        raise InputError("whogets.audit: `by` names no audience column. Give one, such as by=['gender'].")
    day, corpus = _in_scratch_folder(data, settings, _to_results)
    results = results_of(*day)
    if results.blocked:
        raise BlockedError(" ".join(check.detail for check in results.checks if check.blocks))
    return Audit(results, corpus)


def score(texts: Any, **options: Any) -> pl.DataFrame:
    """Every metric and a status for each text, in order. An excluded text has null scores.

    `texts` is a string, a list or series of them, a frame, or a path. `options` are those of `audit`.
    """
    settings = validate(Settings, options, "whogets.score")
    if not isinstance(texts, os.PathLike) and not hasattr(texts, "columns"):
        texts = _text_frame([texts] if isinstance(texts, str) else texts)
        settings = settings.model_copy(update={"text": "text"})
    if hasattr(texts, "columns") and len(texts) == 0:
        return score([""], **options | {"text": None}).clear()
    corpus = corpus_of(texts, settings)
    of_status = [measure.name for measure in corpus.measures if isinstance(measure.scorer, OfStatus)]
    scores = corpus.sample.scores.drop(of_status, strict=False).cast({pl.Int8: pl.Float64})
    return corpus.sample.rows.select("status").hstack(scores)


def corpus_of(data: Any, settings: Settings) -> Corpus:
    """All of the data, parsed and scored. Its scratch folder lasts as long as the corpus does."""
    settings = settings.model_copy(update={"tone_sample": "all"})
    return _in_scratch_folder(data, settings, lambda project, messages: [messages, *SCORING])[1]


def _to_results(project: Project, messages: Stage) -> list[Stage]:
    """The stages of an audit's assets, with no report written."""
    return [replace(stage, then=None) for stage in day_stages(project, [messages])]


def _in_scratch_folder(
    data: Any, settings: Settings, stages: Callable[[Project, Stage], list[Stage]]
) -> tuple[StoredDay, Corpus]:
    folder = Path(tempfile.mkdtemp(prefix="whogets-"))
    try:
        settings = with_paths_from(settings, Path.cwd())
        day = date.today().isoformat()
        project = Project(folder, Config(**dict(settings), day=day))
        project.validate()
        if isinstance(data, pl.LazyFrame):
            data = data.collect()
        if hasattr(data, "columns"):
            rows, inputs = frame_rows(data, settings), []
        else:
            paths = _paths(data)
            rows = read_rows(paths, settings)
            inputs = [describe_input(path, settings.encoding) for path in paths]
        messages = given_messages(prepared(rows, settings), inputs)
        run_day(project, day, lambda project: Stages(stages(project, messages)))
        partition = project.store.partition(day)
        stored = partition, partition.latest()
        corpus = corpus_of_days(project, [stored])
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    weakref.finalize(corpus, shutil.rmtree, folder, ignore_errors=True)
    return stored, corpus


def _paths(data: Any) -> list[Path]:
    given = data if isinstance(data, list | tuple) else [data]
    if not given or not all(isinstance(path, str | os.PathLike) for path in given):
        raise InputError("Give the messages as a polars or pandas frame, a path, or a list of paths.")
    return data_files([Path(path) for path in given])


def _text_frame(texts: Iterable[Any]) -> pl.DataFrame:
    values = []
    for index, text in enumerate(texts):
        missing = (
            text is None or type(text).__name__ == "NAType" or (isinstance(text, float) and text != text)
        )
        if not missing and not isinstance(text, str):
            raise InputError(f"whogets.score: item {index} is a {type(text).__name__}. Give strings.")
        values.append("" if missing else text.encode(errors="replace").decode())
    # The row number keeps a blank text from being taken for an empty row.
    return pl.DataFrame({"text": values}, schema={"text": pl.String}).with_row_index("row")


def _with_stratum_struct(frame: pl.DataFrame) -> pl.DataFrame:
    if "stratum" not in frame.columns:
        return frame
    keys = sorted({key for stratum in frame["stratum"].drop_nulls().unique() for key in json.loads(stratum)})
    return frame.with_columns(pl.col("stratum").str.json_decode(pl.Struct(dict.fromkeys(keys, pl.String))))
