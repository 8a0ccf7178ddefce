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
from whogets.stats.design import adder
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
    layout, strata = axis.layout, len(axis.layout.strata)
    over_cells = adder(layout.cell, len(layout.cell_stratum)).tocsr()
    over_buckets = adder(layout.stratum * USER_BUCKETS + bucket, strata * USER_BUCKETS).tocsr()
    for (contrast,), rows in axis.locate(findings).group_by("contrast", maintain_order=True):
        metrics = rows["metric"].unique(maintain_order=True)
        column = rows["metric"].cast(pl.Enum(metrics)).to_physical().to_numpy()
        values = np.column_stack([axis.sample.scores[name].cast(pl.Float64).to_numpy() for name in metrics])
        inside, outside = axis.contrasts[contrast].sides(layout.group)
        used = np.isfinite(values) & (inside | outside)[:, None]
        weight = used * (1.0 if layout.weight is None else layout.weight[:, None])
        sizes = np.maximum(over_cells @ weight, 1e-300)
        label, centred = (
            used * (part - (over_cells @ (weight * part) / sizes)[layout.cell])
            for part in (1.0 * used * inside[:, None], np.where(used, values, 0))
        )
        gaps = np.zeros((strata, len(metrics)))
        gaps[rows["place"], column] = rows["estimate"]
        errors = over_buckets @ (weight * label * (centred - gaps[layout.stratum] * label))
        errors = errors.reshape(strata, USER_BUCKETS, -1)[rows["place"], :, column]
        errors /= np.linalg.norm(errors, axis=1, keepdims=True).clip(1e-300)
        yield RECURRENCE.conform(rows.with_columns(errors=pl.Series(errors.astype(np.float32))))
