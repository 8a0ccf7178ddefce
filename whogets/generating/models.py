"""Models, and whatever asks them."""

from pathlib import Path
from typing import Protocol

from whogets.model_settings import Model as Model
from whogets.model_settings import origin as origin


class Caller(Protocol):
    """Whatever asks models, such as a study."""

    models: list[Model]
    seed: int
    max_calls: int | None

    @property
    def folder(self) -> Path: ...

    def model_named(self, name: str) -> Model: ...
