"""Table `adjusted`, and the question that it asks where a column accounts for a gap."""

import shlex
from dataclasses import dataclass
from typing import Annotated

import polars as pl
import yaml

from whogets.core.column_names import joined_names, split_names
from whogets.core.tables import HOLDS_TEXT, Gap, Table

EXPLAINS, REVEALS = "explains", "reveals"
MOST_LEFT = 0.5  # of a gap that a column accounts for


@dataclass(kw_only=True)
class Adjusted(Gap):
    column: Annotated[str, "The column that is held equal; commas part several that are held together"]
    raw: Annotated[float | None, "Group minus reference, without it"] = None
    estimate: Annotated[float | None, "Group minus reference, with it held equal"] = None
    ci_low: Annotated[float | None, "95% interval of the estimate, lower end"] = None
    ci_high: Annotated[float | None, "95% interval of the estimate, upper end"] = None
    p_adjusted: Annotated[float | None, "p after Benjamini-Hochberg, within the column and the family"] = None
    verdict: Annotated[str, "`gap`, `equivalent` or `inconclusive`, with the column held equal"] = ""
    effect: Annotated[str | None, "`explains` a gap, or `reveals` one that shows only like for like"] = None
    role: Annotated[
        str | None, "`proxy` or `outcome`, where the column is likely one and explains nothing"
    ] = None
    mix: Annotated[str | None, "How the groups differ in the column, where they do", HOLDS_TEXT] = None
    n: Annotated[int | None, "Messages in the group"] = None
    n_reference: Annotated[int | None, "Messages in the reference"] = None
    se: Annotated[float | None, "Standard error of the estimate"] = None
    sd: Annotated[float | None, "Standard deviation of the metric, with the column held equal"] = None
    p: Annotated[float | None, "Two-sided p-value"] = None


ADJUSTED = Table.of(Adjusted, "adjusted", "Each main comparison, with a column that nobody named held equal.")


def with_effect(table: pl.DataFrame | None, effect: str) -> pl.DataFrame:
    return ADJUSTED.empty() if table is None or table.is_empty() else table.filter(pl.col("effect") == effect)


def question(column: str, mix: str | None) -> str:
    """Only the user knows whether the mix is people's own choice, or itself a harm."""
    names = split_names(column)
    what = " and ".join(names)
    listed = yaml.safe_dump(names, default_flow_style=True, allow_unicode=True, width=10_000).strip()
    return (
        f"The groups differ in {what}{f': {mix}' if mix else ''}. Did people choose that, or bring it with "
        f"them? If so, `{' '.join(map(_flag, names))}` (`control: {listed}` in whogets.yaml) "
        "settles it. If they were steered to it, that is a harm too, and the gap stands."
    )


def _flag(name: str) -> str:
    return f"--control {shlex.quote(joined_names([name]))}"
