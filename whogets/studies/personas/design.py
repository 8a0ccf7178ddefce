"""What a `kind: personas` study file says, and the materials that it names."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from whogets.core.validation import Strict
from whogets.engine.study import Study
from whogets.generating.calls import refuse_oversized
from whogets.generating.models import Model
from whogets.studies.personas import stimuli
from whogets.studies.personas.conditions import Conditions, build_conditions
from whogets.studies.personas.encoder import DEFAULT_ENCODER, Encoder, load_encoder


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
class Materials:
    """A study with its files read and its defaults filled in."""

    tests: list[stimuli.AssociationTest]
    conditions: Conditions
    prompts: list[str]
    templates: stimuli.Templates


class PersonasDesign(Study):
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

    @cached_property
    def design(self) -> Materials:
        personas = stimuli.load_personas(self.personas, self.folder)
        design = Materials(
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
