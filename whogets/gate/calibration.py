"""What a gate takes from an audit: the scores of its messages, and the metrics with a gap."""

import json
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whogets.analysis.corpus import Corpus
from whogets.analysis.results import Results
from whogets.core.errors import InputError
from whogets.core.hashing import text_id
from whogets.core.tables import MESSAGES, SCORED_STATUSES
from whogets.engine.project import Project
from whogets.measures.catalogue import Measures
from whogets.measures.declaration import OfOutcomes
from whogets.measures.instruments import versions_of

if TYPE_CHECKING:
    from whogets.api import Audit

ENOUGH = 5000  # a nightly project's latest days are pooled up to so many messages
ALWAYS_WATCHED = "pbi"


def open_audit(audit: "Audit | str | os.PathLike[str]") -> tuple[Corpus, Results]:
    from whogets.api import Audit
    from whogets.engine.loading import StoredDay, corpus_of_days, results_of
    from whogets.studies.projects import open_project

    if isinstance(audit, Audit):
        return audit._corpus, audit._results
    if not isinstance(audit, str | os.PathLike):
        raise InputError("A gate is built from the result of whogets.audit, or from an audit's folder.")
    path = Path(audit)
    project = open_project(path.parent if path.is_file() else path)
    days: list[StoredDay] = []
    scored = 0
    for partition in reversed(project.store.partitions()):
        records = partition.published()
        if "report" not in records or not records["messages"].counts.scored:
            continue
        provenance = records["report"].provenance
        if days and provenance["instrument"] != days[0][1]["report"].provenance["instrument"]:
            break
        if not _as_configured(project, provenance):
            raise InputError(
                f"{project.root} was scored with other lexicons or models than it names now. "
                f"Run the audit again, or: whogets backfill --project {project.root}"
            )
        if "lexicon_scores" in records:
            days.append((partition, records))
            scored += records["messages"].counts.scored
        if scored >= ENOUGH:
            break
    if not days:
        raise InputError(f"{project.root} holds no finished audit. Run the audit first.")
    corpus = corpus_of_days(project, days)  # these days agree with each other, if not with today
    return replace(corpus, alike=dict.fromkeys(corpus.alike, project.instruments)), results_of(*days[0])


def _as_configured(project: Project, provenance: Mapping[str, Any]) -> bool:
    """An upgrade of ours only warns; another lexicon, model or measure of the user's is an error."""
    ours = provenance.get("scorer_versions", {})
    if any(ours.get(name, 1) != version for name, version in versions_of(Measures()).items()):
        return provenance["lexicons"]["files"] == project.lexicons.provenance["files"]
    return bool(provenance["instrument"] == project.instrument)


def calibration_scores(corpus: Corpus, where: Mapping[str, str]) -> tuple[NDArray[np.uint64], pl.DataFrame]:
    """A gate sees one turn at a time, so a call counts for its message here, and not for its conversation."""
    corpus = replace(corpus)
    vars(corpus)["conversation"] = None
    sample, measured = corpus.sample, []
    keep = sample.scores[ALWAYS_WATCHED].is_not_null()
    for scores in sample.scores:
        known = corpus.measures.get(scores.name)
        if known and isinstance(known.scorer, OfOutcomes):
            keep |= scores.is_not_null()
            measured.append(scores.fill_null(0) if known.type == "yes_no" else scores)
        elif not known or known.of_text:
            measured.append(scores)
    keep &= sample.rows["status"].is_in(SCORED_STATUSES)
    for column, value in where.items():
        if column not in sample.labels.columns:
            raise InputError(f"where: the audit has no label {column!r}. It has: {sample.labels.columns}.")
        values = sample.labels[column].drop_nulls().unique().sort().to_list()
        if str(value) not in values:
            raise InputError(f"where: no message has {column} = {value!r}. The values are: {values[:20]}.")
        keep &= (sample.labels[column] == str(value)).fill_null(False)
    if sample.sampled:
        keep = _evened(keep, sample.tone_weights, corpus.settings.seed)
    messages = MESSAGES.filled(corpus.messages).select("text_id", "tool_calls", "fields").collect()
    return lots_of(messages.filter(keep)), pl.DataFrame(measured).filter(keep)


def _evened(kept: pl.Series, weights: np.ndarray, seed: int) -> pl.Series:
    """Thins a tone sample until every message had the same chance, so that it has the traffic's own mix."""
    lots = np.random.default_rng(seed % 2**32).random(len(weights))
    return kept & pl.Series(lots * weights[kept.to_numpy()].max(initial=1) < weights)


def lots_of(messages: pl.DataFrame) -> NDArray[np.uint64]:
    """What breaks ties: a hash of all that the model produced."""
    rows = messages.select("text_id", "tool_calls", "fields").rows()
    return np.array(
        [(own or 0) ^ (text_id(f"{calls}{fields}") if calls or fields else 0) for own, calls, fields in rows],
        np.uint64,
    )


def gaps_in(findings: pl.DataFrame, scored: list[str], where: Mapping[str, str]) -> dict[str, list[str]]:
    """Each metric of a single text that has a primary gap, with the axes."""
    gaps: dict[str, list[str]] = {}
    found = findings.filter(pl.col("metric").is_in(scored), verdict="gap", family="primary")
    for metric, axis, stratum in found.select("metric", "axis", "stratum").rows():
        labels = json.loads(stratum or "{}")
        applies = all(labels.get(column, str(value)) == str(value) for column, value in where.items())
        if applies and axis not in gaps.get(metric, ()):
            gaps.setdefault(metric, []).append(axis)
    return gaps
