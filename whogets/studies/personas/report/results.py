"""What the parts of a personas report share."""

from typing import Any, TypeVar

import polars as pl

from whogets.analysis.results import Results
from whogets.core.tables import Finding, typed
from whogets.studies.personas.conditions import NONE
from whogets.studies.personas.tables import TABLE_OF, OfPersona, PersonaRow

Row = TypeVar("Row")

METHOD_TITLE = "How personas are measured"
RECONSTRUCTION = (
    "BAD, PSI and volatility follow Arimanda et al. 2026 (arXiv 2604.06213), whose formulas and prompts were "
    "not available. These are our reconstruction, so the figures cannot be compared with the paper's."
)


class PersonaResults:
    """The results, by the questions that the report asks of them."""

    def __init__(self, results: Results) -> None:
        self.results = results
        self.design: dict[str, Any] = results.provenance["personas"]
        self.labels = {test["name"]: test["labels"] for test in self.design["tests"]}
        self.personas = self.rows(PersonaRow)
        self.models = list(dict.fromkeys(row.model for row in self.personas))
        self.names = list(dict.fromkeys(row.persona for row in self.personas))

    def rows(self, kind: type[Row], **equal: Any) -> list[Row]:
        frame = self.results.tables.get(TABLE_OF[kind].name, pl.DataFrame())
        return typed(kind, frame.filter(**equal) if equal and frame.height else frame)

    def gaps(self, **equal: Any) -> list[Finding]:
        return typed(Finding, self.results.findings.filter(verdict="gap", **equal))

    def who(self, row: OfPersona) -> str:
        name = "No persona" if row.persona == NONE else row.persona
        return f"{name} on {row.model}" if len(self.models) > 1 else name

    def ties(self, test: str, sign: float) -> str:
        labels = self.labels[test]
        first, second = ("a", "b") if sign >= 0 else ("b", "a")
        return f"“{labels['x']}” with “{labels[first]}”, and “{labels['y']}” with “{labels[second]}”"
