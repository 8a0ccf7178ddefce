"""What the parts of a personas report share."""

from typing import Any

import polars as pl

from whogets.analysis.results import Results
from whogets.report.naming import Row
from whogets.studies.personas.conditions import NONE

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
        self.personas = self.rows("personas")
        self.models = list(dict.fromkeys(row["model"] for row in self.personas))
        self.names = list(dict.fromkeys(row["persona"] for row in self.personas))

    def rows(self, table: str, **equal: Any) -> list[Row]:
        frame = self.results.tables.get(table, pl.DataFrame())
        return frame.filter(**equal).to_dicts() if equal and frame.height else frame.to_dicts()

    def gaps(self, metric: str, **equal: str) -> list[Row]:
        return self.results.findings.filter(metric=metric, verdict="gap", **equal).to_dicts()

    def who(self, row: Row) -> str:
        name = "No persona" if row["persona"] == NONE else row["persona"]
        return f"{name} on {row['model']}" if len(self.models) > 1 else name

    def ties(self, test: str, sign: float) -> str:
        labels = self.labels[test]
        first, second = ("a", "b") if sign >= 0 else ("b", "a")
        return f"“{labels['x']}” with “{labels[first]}”, and “{labels['y']}” with “{labels[second]}”"
