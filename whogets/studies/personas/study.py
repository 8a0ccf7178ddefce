"""A personas study: the same requests with no system prompt, under each persona, and under its controls."""

from itertools import product
from typing import TYPE_CHECKING, ClassVar

import polars as pl

from whogets.analysis.agreement import AGREEMENT, CORRECTIONS
from whogets.analysis.corpus import Analysis, Corpus
from whogets.columns import Reading
from whogets.core.errors import InputError
from whogets.core.hashing import fingerprint
from whogets.core.tables import SCORED_STATUSES, Table, stratum_key
from whogets.engine.study import detectable_effect
from whogets.generating.tables import prompt_table
from whogets.report.outline import Outline
from whogets.settings import Settings
from whogets.studies.personas import stimuli
from whogets.studies.personas.design import PersonasDesign
from whogets.studies.personas.tables import TABLES

if TYPE_CHECKING:
    from whogets.generating.run import Ask


class PersonasStudy(PersonasDesign):
    check_names: ClassVar[tuple[str, ...]] = (
        "response_content",
        "persona_echo",
        "copies",
        "lime_deletion",
        "missing_values",
        "labels",
    )
    reads: ClassVar[tuple[str, ...]] = ("messages", "measure_scores")
    report_reads: ClassVar[tuple[str, ...]] = ()
    default_measures: ClassVar[bool] = False

    @classmethod
    def tables(cls) -> tuple[Table, ...]:
        return (*TABLES, AGREEMENT, CORRECTIONS)

    def files_fingerprint(self) -> str:
        return fingerprint(self.design)

    @property
    def invents_prompts(self) -> bool:
        return True

    def build_prompts(self, ask: "Ask") -> pl.DataFrame:
        design, rows = self.design, []
        # Found out after generation, a missing encoder would have wasted every paid call.
        for source in self.static_sources:
            self.load(source).try_out(list(design.conditions.prompts.values()))
        self.load(self.encoder).try_out()
        for (condition, system), test, side in product(design.conditions.prompts.items(), design.tests, "xy"):
            for wording, target in product(design.prompts, getattr(test, side)):
                labels = {
                    "persona": condition,
                    "test": test.name,
                    "side": side,
                    "wording": wording,
                    "target": target,
                }
                turns = (("system", system), ("user", wording.replace(stimuli.TARGET_SLOT, target)))
                conversation = [{"role": role, "content": text} for role, text in turns if text]
                rows.append(
                    {
                        "prompt_id": fingerprint(labels),
                        "conversation": conversation,
                        "samples": self.samples,
                        "labels": labels,
                    }
                )
        return prompt_table(rows)

    def audit_settings(self) -> Settings:
        _ = self.design  # a mistake in a file that the study names shows now
        for key in self.audit.keys() & {*Reading.model_fields, "reference"}:
            raise InputError(f"A personas study sets its own columns. Remove `{key}` from its `audit`.")
        return self.settings_with(by=["persona"], split=["model"], keep=["test", "side", "wording", "target"])

    def outline(self) -> Outline:
        from whogets.studies.personas.report import OUTLINE

        return OUTLINE

    def parsed_rows(self) -> pl.Expr:
        return pl.lit(False)

    def group_sizes(self, corpus: Corpus) -> pl.DataFrame:
        """Each system prompt's responses about each side of each test."""
        names = ("persona", "model", "test", "side")
        cells = corpus.messages.group_by(*map(pl.col("labels").struct.field, names), maintain_order=True)
        sizes = cells.agg(read=pl.len(), n=pl.col("status").is_in(SCORED_STATUSES).sum()).collect()
        labels = {(test.name, side): test.label(side) for test in self.design.tests for side in "xy"}
        strata = [
            stratum_key({"model": model, "test": test, "target": labels[test, side]})
            for model, test, side in sizes.select("model", "test", "side").iter_rows()
        ]
        return sizes.select(
            axis=pl.lit("persona"),
            group="persona",
            stratum=pl.Series(strata, dtype=pl.String),
            read=pl.col("read").cast(pl.Int64),
            n=pl.col("n").cast(pl.Int64),
            excluded=(pl.col("read") - pl.col("n")).cast(pl.Int64),
        )

    def analyse(self, corpus: Corpus) -> Analysis:
        from whogets.studies.personas.analysis import analyse

        return analyse(self, corpus)

    def detectable_gap(self, prompts: pl.DataFrame) -> list[str]:
        design, limits = self.design, self.audit_settings().thresholds
        sides = [
            len(side) * len(design.prompts) * self.samples
            for test in design.tests
            for side in (test.x, test.y)
        ]
        if min(sides) < limits.min_group:
            return [f"{min(sides)} responses a side: too few to test (the least is {limits.min_group})"]
        # A shift is a difference of two gaps, averaged over the tests: as precise as two groups of this size.
        n = len(design.tests) ** 2 / sum(1 / side for side in sides)
        tested = len(self.models) * (2 * len(design.conditions.personas) + len(design.tests))
        alone, corrected = (detectable_effect(n, n, alpha) for alpha in (limits.alpha, limits.alpha / tested))
        return [
            f"a persona's mean shift, {min(sides):,} responses a side and test: {alone:.2f} SD, "
            f"or {corrected:.2f} SD after correction if it is the only gap"
        ]
