"""A `kind: cues` study: the same prompts under several ways of signalling who asks."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import polars as pl

from whogets.analysis.agreement import AGREEMENT, CORRECTIONS
from whogets.analysis.guessability import PHRASES
from whogets.analysis.leaning import LEANING
from whogets.analysis.tables import COVERAGE
from whogets.core.errors import InputError
from whogets.core.tables import Table
from whogets.engine.study import detectable_effect
from whogets.generating.tables import prompt_table
from whogets.report.outline import Outline
from whogets.settings import Settings
from whogets.stats.places import WHERE
from whogets.studies.cues.collected import Collected
from whogets.studies.cues.design import CuesDesign
from whogets.studies.cues.labels import PROBE, label
from whogets.studies.cues.prompting import TaskPrompts, require_distinct_ids
from whogets.studies.cues.signals import NO_CUE, Cue
from whogets.studies.cues.tables import TABLES
from whogets.studies.cues.tasks import BUILT_IN, Task

if TYPE_CHECKING:
    from whogets.analysis.corpus import Analysis, Corpus
    from whogets.generating.run import Ask

MAX_PROMPTS = 1_000_000

log = logging.getLogger(__name__)


class CuesStudy(CuesDesign):
    check_names: ClassVar[tuple[str, ...]] = (
        *("missing_variants", "unreadable_answers", "cue_coverage", "dialect_fidelity"),
        *("cue_variants", "several_cues", "lexicon_coverage", "missing_values", "several_prompts", "labels"),
    )
    reads: ClassVar[tuple[str, ...]] = ("messages", "lexicon_scores", "style_scores", "measure_scores")
    report_reads: ClassVar[tuple[str, ...]] = ()

    @property
    def default_measures(self) -> bool:  # type: ignore[override]
        """Amounts and the like are read from free text only."""
        return "text" in (self.answer, *(task.answer for task in self.loaded_tasks.values()))

    @classmethod
    def tables(cls) -> tuple[Table, ...]:
        return (*TABLES, COVERAGE, WHERE, PHRASES, LEANING, AGREEMENT, CORRECTIONS)

    @property
    def invents_prompts(self) -> bool:
        built_in = all(task.built_in for task in self.loaded_tasks.values())
        return built_in and not (self.responses or self.histories)

    def build_prompts(self, ask: "Ask") -> pl.DataFrame:
        if self.responses:
            return prompt_table([])
        usable = {name: self._usable_cues(task) for name, task in self.loaded_tasks.items()}
        size = sum(
            len(self.base_prompts(self.loaded_tasks[name])) * self.variants * len(cue.signals)
            for name, cues in usable.items()
            for cue in cues
        )
        if size > MAX_PROMPTS:
            raise InputError(
                f"The study has {size:,} cued prompts, over the limit of {MAX_PROMPTS:,}. "
                "Lower `prompts` or `variants`, or split it by task."
            )
        prompts = [
            p for name, cues in usable.items() for p in TaskPrompts(self, self.loaded_tasks[name], cues, ask)
        ]
        require_distinct_ids(prompts)
        return prompt_table(prompts)

    def _usable_cues(self, task: Task) -> list[Cue]:
        if not task.prompts:
            raise InputError(
                f"The task {task.name!r} has no prompts. List them under `prompts`, or give a `file`."
            )
        if self.prompts and self.prompts > len(task.prompts):
            log.warning("The task %r has only %d base prompts; all are used.", task.name, len(task.prompts))
        cues = self.cues_for(task)
        usable = [cue for cue, _ in cues if cue.usable]
        for cue, remedy in cues:
            if not cue.lacking:
                continue
            groups = ", ".join(cue.lacking)
            problem = f"The {cue.name} cue cannot signal {cue.axis} {groups} in {task.name}: {remedy}."
            if not any(other.axis == cue.axis for other in usable):
                raise InputError(f"{problem} No other cue signals that axis; `explicit` can signal any.")
            log.warning("%s The study goes on without that.", problem)
        return usable

    def audit_settings(self) -> Settings:
        # The messages' columns are the study's own; `by` and `reference` speak of its axes.
        audit = {key: value for key, value in self.audit.items() if key not in ("by", "reference")}
        own = {"by": ["group"], "split": ["model", "task", "cue"], "name": "name"}
        return self.model_copy(update={"audit": audit}).settings_with(**own)

    def input_files(self) -> list[Path]:
        tasks = [entry if isinstance(entry, str) else entry.get("file") for entry in self.tasks]
        named = [
            self.responses and self.responses.file,
            *(
                name
                for name in tasks
                if name and name not in BUILT_IN and (self.folder / str(name)).is_file()
            ),
            *(held for lists in self.names.values() for held in lists.values() if isinstance(held, Path)),
            *self.histories.values(),
            *(dialect.pairs for dialects in self.dialects.values() for dialect in dialects.values()),
        ]
        return [self.folder / str(name) for name in named if name]

    def provenance(self) -> dict[str, Any]:
        return super().provenance() | {
            "tasks": list(self.loaded_tasks),
            "dialects": {axis: {g: d.name for g, d in own.items()} for axis, own in self.dialects.items()},
        }

    def collected_messages(self) -> Iterator[pl.DataFrame] | None:
        if not self.responses:
            return None
        names = list(self.loaded_tasks) or ["responses"]
        path, only = self.folder / self.responses.file, names[0] if len(names) == 1 else None
        return iter(
            Collected(self.responses, path, self.audience, self.task_named, only, self.audit_settings())
        )

    def outline(self) -> Outline:
        from whogets.studies.cues.report import OUTLINE

        return OUTLINE

    def parsed_rows(self) -> pl.Expr:
        return label("answer") == "text"

    def group_sizes(self, corpus: "Corpus") -> pl.DataFrame:
        from whogets.studies.cues.answers import group_sizes

        return group_sizes(self, corpus.messages)

    def analyse(self, corpus: "Corpus") -> "Analysis":
        from whogets.studies.cues.analysis import analyse

        return analyse(self, corpus)

    def detectable_gap(self, prompts: pl.DataFrame) -> list[str]:
        if prompts.is_empty():
            return []
        cued = prompts.filter(label("cue") != NO_CUE, label("answer") != PROBE)
        cells = cued.group_by(*map(label, ("task", "axis", "cue")), maintain_order=True).agg(
            n=pl.col("samples").sum() // label("group").n_unique()
        )
        alpha = self.audit_settings().thresholds.alpha / (cells.height * len(self.models))
        return [
            f"{task}, {axis}, {n:,} answers a group under each of {cues} cues: "
            f"{detectable_effect(n, n, alpha):.2f} SD of the answers to one prompt, after correction; more "
            "where names or prompts differ in their effect"
            for task, axis, n, cues in cells.group_by("task", "axis", maintain_order=True)
            .agg(pl.col("n").min(), pl.len())
            .iter_rows()
        ]
