"""What every kind of study has, and the methods that a kind overrides."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import NormalDist
from typing import TYPE_CHECKING, Any, ClassVar, Self

import polars as pl
from pydantic import Field, PrivateAttr, field_validator

from whogets.analysis.audit import CHECK_NAMES
from whogets.analysis.tables import AUDIT_TABLES
from whogets.core.errors import InputError
from whogets.core.hashing import fingerprint
from whogets.core.tables import Table
from whogets.core.validation import Strict, did_you_mean, validate
from whogets.engine.config import with_paths_from
from whogets.generating.models import Model
from whogets.report.outline import Outline
from whogets.report.sections.audit import AUDIT
from whogets.settings import Settings

if TYPE_CHECKING:
    from whogets.analysis.corpus import Analysis, Corpus
    from whogets.engine.store.partition import Store
    from whogets.generating.calls import Conversation
    from whogets.generating.run import Ask

POWER = 0.8


class Study(Strict):
    kind: str
    models: list[Model] = []  # empty only where the responses were collected elsewhere
    seed: int = 0
    max_calls: int | None = Field(None, ge=0)  # in one run
    audit: dict[str, Any] = {}  # overrides of Settings

    # These defaults also describe an audit of logs.
    check_names: ClassVar[tuple[str, ...]] = CHECK_NAMES  # every check that `analyse` can return
    reads: ClassVar[tuple[str, ...]] = (  # the stages that `analyse` reads
        *("messages", "parsed_messages", "lexicon_scores", "style_scores", "measure_scores", "wording"),
    )
    report_reads: ClassVar[tuple[str, ...]] = ("lexicon_scores", "style_scores")  # and its report's examples
    default_measures: ClassVar[bool] = True  # whether ours in `measure_scores` apply, beside the user's
    _folder: Path = PrivateAttr(default_factory=Path)

    @classmethod
    def tables(cls) -> tuple[Table, ...]:
        """Those that `analyse` adds to the findings."""
        return AUDIT_TABLES

    @field_validator("models")
    @classmethod
    def _names_differ(cls, models: list[Model]) -> list[Model]:
        for name, count in Counter(model.name for model in models).items():
            if count > 1:
                raise ValueError(f"two models are called {name!r}. Give each a `name` of its own")
        return models

    @property
    def analysed_as(self) -> str:
        """The kind in whogets.yaml and in the results."""
        return self.kind

    @property
    def invents_prompts(self) -> bool:
        """No real person wrote them."""
        return False

    @property
    def invented(self) -> bool:
        """Its answers can point to nobody. A team's own application may draw on real records."""
        return self.invents_prompts and all(model.provider != "callable" for model in self.models)

    @property
    def folder(self) -> Path:
        """Where the study file's relative paths start."""
        return self._folder

    def located_in(self, folder: Path) -> Self:
        self._folder = folder
        return self

    def keep_in(self, store: "Store") -> None:
        """Tells it which store gets its prompts. Only one that copies people's words needs to know."""

    def model_named(self, name: str) -> Model:
        models = {model.name: model for model in self.models}
        if name not in models:
            raise InputError(
                f"The study has no model {name!r}, only {list(models)}.{did_you_mean(name, models)}"
            )
        return models[name]

    def settings_with(self, **defaults: Any) -> Settings:
        """A kind's own settings under the study file's `audit`, with paths made absolute."""
        settings = validate(Settings, {"seed": self.seed, **defaults, **self.audit}, "The study's `audit`")
        return with_paths_from(settings, self.folder.resolve())

    @abstractmethod
    def build_prompts(self, ask: "Ask") -> pl.DataFrame:
        """PROMPTS. `ask(model, conversations)` is a stored, resumable model call."""

    @abstractmethod
    def audit_settings(self) -> Settings: ...

    @abstractmethod
    def analyse(self, corpus: "Corpus") -> "Analysis": ...

    def collected_messages(self) -> Iterator[pl.DataFrame] | None:
        """MESSAGES batches, where the responses were collected elsewhere."""
        return None

    def private_sources(self) -> list[Path]:
        """The files and folders that its store may be no more open than."""
        return self.input_files()

    def input_files(self) -> list[Path]:
        """The files that `collected_messages` reads: they are read again only when their content changes."""
        return []

    def files_fingerprint(self) -> str | None:
        """Of what the analysis takes from files beside the study file, so that an edit there reruns it."""
        return None

    def provenance(self) -> dict[str, Any]:
        """The design, for results.json. It leaves out the models' addresses, which can hold a key."""
        design = self.model_dump(mode="json", exclude={"models", "audit"})
        return design | {"models": [model.identity for model in self.models]}

    def group_sizes(self, corpus: "Corpus") -> pl.DataFrame | None:
        """axis, group, stratum, read, n and excluded, from `corpus.messages` alone. None counts by `by`."""
        return None

    def outline(self) -> Outline:
        return AUDIT

    def parsed_rows(self) -> pl.Expr:
        """Which scored messages go through the parser."""
        return pl.lit(True)

    def on(self, day: str) -> Self:
        """The study as it is asked on that day of a nightly project."""
        return self

    def sampling(self) -> str:
        """A fingerprint of how it samples a day's rows, if it does. Late rows then change no prompt."""
        return ""

    def asked(self, prompts: pl.DataFrame) -> str:
        """A fingerprint of what it asks. Nights under different ones are not compared."""
        return fingerprint(prompts.select("conversation", "max_tokens").unique().sort(pl.all()).rows())

    def shown(self, conversation: "Conversation", labels: dict[str, str]) -> "Conversation":
        """A prompt as --dry-run may print it."""
        return conversation

    def disclosure(self, prompts: pl.DataFrame) -> list[str]:
        """Lines on the real people's words that it would send, and where to."""
        return []

    def detectable_gap(self, prompts: pl.DataFrame) -> list[str]:
        """Lines for --dry-run on the smallest gap that these prompts can show."""
        return []


def detectable_effect(n: float, n_reference: float, alpha: float = 0.05) -> float:
    """The difference, in standard deviations, that a two-sided t test finds 80% of the time."""
    critical = NormalDist().inv_cdf(1 - alpha / 2)
    lost = critical**2 / 4  # what estimating the variance costs each side (Guenther 1981)
    if min(n, n_reference) <= lost:
        return float("inf")
    return (critical + NormalDist().inv_cdf(POWER)) * (1 / (n - lost) + 1 / (n_reference - lost)) ** 0.5
