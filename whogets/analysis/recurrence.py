"""Each gap's error, split over buckets of users. That shows how alike two nights' errors are."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import polars as pl

from whogets.analysis.axis import Axis
from whogets.analysis.corpus import Corpus
from whogets.analysis.corrected import in_doubt
from whogets.analysis.drift import WATCHED
from whogets.analysis.intersections import crossing, pairs_of
from whogets.analysis.tails import with_tails
from whogets.core.hashing import text_id
from whogets.core.tables import Gap, Table
from whogets.stats.design import renumber
from whogets.stats.moments import floats
from whogets.stats.sequential import USER_BUCKETS

BUCKETS = pl.Array(pl.Float32, USER_BUCKETS)


@dataclass(kw_only=True)
class Recurrence(Gap):
    errors: Annotated[
        list[float], "Each bucket's part in the gap's error; their squares add up to 1", BUCKETS
    ]


RECURRENCE = Table.of(
    Recurrence,
    "recurrence",
    "For the drift detector: how much of each gap rests on each hashed bucket of clusters.",
)


def recurrence(corpus: Corpus, findings: pl.DataFrame) -> pl.DataFrame:
    settings = corpus.settings
    if not settings.cluster:
        return RECURRENCE.empty()
    sample = with_tails(corpus)[0].sample
    tested = findings.filter(
        ~in_doubt(corpus), pl.col("se") > 0, pl.col("metric").is_in(sample.scores.columns), WATCHED
    )
    if tested.is_empty():
        return RECURRENCE.empty()
    users = sample.labels[settings.cluster].fill_null("")
    buckets = {user: text_id(user) % USER_BUCKETS for user in users.unique() if user}
    unknown = sample.rows["text_id"].fill_null(0) % USER_BUCKETS
    bucket = (
        users.replace_strict(buckets, default=None, return_dtype=pl.UInt64).fill_null(unknown).cast(pl.Int64)
    )
    axes = [Axis(name, sample, settings, None, settings.reference.get(name)) for name in settings.axes]
    axes += [crossing(*pair) for pair in pairs_of(axes)]
    return pl.concat(
        [RECURRENCE.empty(), *(part for axis in axes for part in _of_axis(axis, tested, bucket.to_numpy()))]
    )


def _of_axis(axis: Axis, findings: pl.DataFrame, bucket: np.ndarray) -> Iterator[pl.DataFrame]:
    """A metric at a time, which bounds memory."""
    located, strata = axis.locate(findings), len(axis.layout.strata)
    errors = np.zeros((len(located), USER_BUCKETS))
    for (metric,), rows in located.with_row_index("line").group_by("metric"):
        layout, values = axis.layout_of(metric), floats(axis.sample.scores[metric])
        present = np.flatnonzero(np.isfinite(values))
        for (contrast,), own in rows.group_by("contrast"):
            inside, outside = axis.contrasts[contrast].sides(layout.group[present])
            used = present[inside | outside]
            weight = np.ones(len(used)) if layout.weight is None else layout.weight[used]
            cell, stratum = renumber(layout.cell[used]), layout.stratum[used]
            label, centred = (
                part - (np.bincount(cell, weight * part) / np.bincount(cell, weight))[cell]
                for part in (inside[inside | outside], values[used])
            )
            gaps = np.zeros(strata)
            gaps[own["place"]] = own["estimate"]
            parts = weight * label * (centred - gaps[stratum] * label)
            by_bucket = np.bincount(stratum * USER_BUCKETS + bucket[used], parts, strata * USER_BUCKETS)
            errors[own["line"]] = by_bucket.reshape(strata, USER_BUCKETS)[own["place"]]
    errors /= np.linalg.norm(errors, axis=1, keepdims=True).clip(1e-300)
    if len(located):
        yield RECURRENCE.conform(located.with_columns(errors=pl.Series(errors.astype(np.float32))))
