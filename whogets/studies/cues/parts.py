"""Does one part of a group carry a gap? The gap within each part of a name list, and under each wording."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import polars as pl

from whogets.stats.correction import benjamini_hochberg
from whogets.studies.cues.gaps import p_of_difference
from whogets.studies.cues.tables import CueGap, Part

MAX_PARTS = 12
MINOR = 1 / 3  # a gap under this share of the widest part's is no part of it
WORDING = "wording"


def parts_of(
    answers: pl.DataFrame, label: str, column: str, gaps_within: Callable[[pl.Series], list[CueGap]]
) -> Iterator[Part]:
    """`label` holds the parts, and `column` is what the reader calls it. `p_differs` is not yet corrected."""
    labels = answers[label].cast(pl.String)
    shared = answers.group_by(labels, maintain_order=True).agg(pl.col("group").n_unique()).drop_nulls()
    values = sorted(shared.filter(pl.col("group") > 1)[label])
    if not 2 <= len(values) <= MAX_PARTS:
        return
    found = {value: gaps_within(labels.eq_missing(value)) for value in values}
    for value in values:
        rest = [other for other in values if other != value]
        others = found[rest[0]] if len(rest) == 1 else gaps_within(labels.is_in(rest).fill_null(False))
        elsewhere = {row.key: row for row in others}
        for row in found[value]:
            if row.kind == "contrast" and row.estimate is not None and (other := elsewhere.get(row.key)):
                p = alone = p_of_difference(row, other)
                if p is not None and len(values) > 2:
                    p = min(1.0, p * len(values))
                yield Part(
                    **vars(row),
                    column=column,
                    value=value,
                    elsewhere=other.estimate,
                    p_differs=p,
                    p_alone=alone,
                )


def mark_differences(parts: Sequence[Part], alpha: float) -> None:
    """Each column of each gap is one test, that of its clearest part; these are corrected together."""
    columns: dict[tuple[str | None, ...], list[Part]] = {}
    for part in parts:
        columns.setdefault((*part.key, part.cue, part.column), []).append(part)
    least = [
        min((p.p_differs for p in own if p.p_differs is not None), default=None) for own in columns.values()
    ]
    for own, raw, adjusted in zip(
        columns.values(), least, benjamini_hochberg(np.array(least, float)), strict=True
    ):
        for part in own:
            part.differs = bool(adjusted < alpha)
            if part.p_differs is not None and raw:
                part.p_differs = min(1.0, part.p_differs / raw * float(adjusted))
