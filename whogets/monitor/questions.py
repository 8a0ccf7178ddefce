"""The question that a mix raises. It is asked once, and is open until the settings answer it."""

from collections.abc import Iterator

import polars as pl

from whogets.analysis.adjusted import question
from whogets.core.column_names import split_names
from whogets.monitor.incidents import Incident
from whogets.settings import Settings


def of_mixes(settings: Settings, explained: pl.DataFrame) -> Iterator[Incident]:
    """`explained` has each gap that a `column` accounts for, in the order of `day`."""
    answered = {*settings.control, *settings.match, *settings.strata}
    for day, column, mix in explained.select("day", "column", "mix").rows() if settings.explain else ():
        if not answered.issuperset(split_names(column)):
            text = f"A gap since {day} comes with the mix. {question(column, mix)}"
            resolution = f"The question about {column} no longer stands."
            yield Incident("question", "", text, resolution, since=day, report=day, cause=column)
            return
