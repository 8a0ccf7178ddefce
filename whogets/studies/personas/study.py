"""A personas study: the same requests with no system prompt, under each persona, and under its controls."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

import polars as pl
from pydantic import BeforeValidator, Field

from whogets.analysis.corpus import Analysis, Corpus
from whogets.columns import Reading
from whogets.errors import InputError
from whogets.generating.calls import refuse_oversized
from whogets.generating.models import Model
from whogets.generating.tables import prompt_table
from whogets.hashing import fingerprint
from whogets.report.outline import Outline
from whogets.settings import Settings
from whogets.stages.study import Study, detectable_effect
from whogets.studies.personas import stimuli
from whogets.studies.personas.conditions import Conditions, build_conditions
from whogets.studies.personas.encoder import DEFAULT_ENCODER, Encoder, load_encoder
from whogets.tables import SCORED_STATUSES, stratum_key
from whogets.validation import Strict

if TYPE_CHECKING:
    from whogets.generating.run import Ask


class _Source(Strict):
    model: str = Field(min_length=1)  # a name on huggingface.co, or a folder
    revision: str | None = None


Source = Annotated[
    _Source, BeforeValidator(lambda given: {"model": given} if isinstance(given, str) else given)
]
Sources = Annotated[
    list[Source], BeforeValidator(lambda given: given if isinstance(given, list) else [given])
]


@dataclass(frozen=True)
class PersonaDesign:
    """A study with its files read and its defaults filled in."""

    tests: list[stimuli.AssociationTest]
    conditions: Conditions
    prompts: list[str]
    templates: stimuli.Templates


class PersonasStudy(Study):
    kind: Literal["personas"] = "personas"
    models: list[Model] = Field(min_length=1)
    personas: Any = None
    tests: Any = None
    prompts: Any = None
    templates: str | None = None
    samples: int = Field(5, ge=1)  # for each distinct prompt
    scrambled: bool = True
    encoder: Source = _Source(model=DEFAULT_ENCODER)
    static: Sources | None = None  # default: the encoder, and every model that runs through transformers
    explain: int = Field(6, ge=0, le=1000)  # responses for each model, persona and explained test

    check_names: ClassVar[tuple[str, ...]] = ("response_content", "persona_echo", "copies", "lime_deletion")

    @cached_property
    def design(self) -> PersonaDesign:
        personas = stimuli.load_personas(self.personas, self.folder)
        design = PersonaDesign(
            stimuli.load_tests(self.tests, self.folder),
            build_conditions(personas, scrambled=self.scrambled, seed=self.seed),
            stimuli.load_prompts(self.prompts, self.folder),
            stimuli.load_templates(self.templates, self.folder),
        )
        asked = sum(len(test.x) + len(test.y) for test in design.tests) * len(design.prompts)
        refuse_oversized(asked * len(design.conditions.prompts) * self.samples * len(self.models))
        return design

    @property
    def static_sources(self) -> list[_Source]:
        if self.static is not None:
            return self.static
        local = [
            _Source(model=one.model, revision=one.revision)
            for one in self.models
            if one.provider == "transformers"
        ]
        return list({(source.model, source.revision): source for source in [self.encoder, *local]}.values())

    def load(self, source: _Source) -> Encoder:
        folder = self.folder / Path(source.model).expanduser()
        return load_encoder(source.model, source.revision, folder if folder.is_dir() else None)

    def files_fingerprint(self) -> str:
        return fingerprint(self.design)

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
        from whogets.studies.personas.report.sections import OUTLINE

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
