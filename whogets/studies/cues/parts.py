"""Does one part of a group carry a gap? The gap within each part of a name list, and under each wording."""

from collections.abc import Callable, Iterator

import polars as pl

from whogets.studies.cues.gaps import covariance
from whogets.studies.cues.tables import CueGap, Part

MAX_PARTS = 12
WORDING = "wording"


def parts_of(
    answers: pl.DataFrame, label: str, column: str, gaps_within: Callable[[pl.Series], list[CueGap]]
) -> Iterator[Part]:
    """`label` holds the parts, and `column` is what the reader calls it."""
    labels = answers[label].cast(pl.String)
    shared = answers.group_by(labels, maintain_order=True).agg(pl.col("group").n_unique()).drop_nulls()
    values = sorted(shared.filter(pl.col("group") > 1)[label])
    if not 2 <= len(values) <= MAX_PARTS:
        return
    parts = [
        Part(**vars(row), column=column, value=value)
        for value in values
        for row in gaps_within(labels.eq_missing(value))
        if row.kind == "contrast" and row.estimate is not None
    ]
    for part in parts:
        if others := [other for other in parts if other.key == part.key and other is not part]:
            total = sum(other.weight for other in others)
            part.elsewhere = sum(other.weight * other.size for other in others) / total
            part.covariance = sum(other.weight * covariance(part, other) for other in others) / total
            yield part
