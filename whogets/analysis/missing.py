"""Do the groups lack like shares of each own measure's values?"""

from collections.abc import Sequence

import polars as pl

from whogets.analysis.axis import Axis
from whogets.expectations.measures import missing_values
from whogets.expectations.runner import Check
from whogets.measures.catalogue import Measures

TRIVIAL_DIFFERENCE = 0.01


def check_missing(axes: Sequence[Axis], measures: Measures) -> list[Check]:
    if not axes:
        return []
    sample = axes[0].sample
    first_metric = {
        measures[name].name: name
        for name in filter(measures.get, sample.scores.columns)
        if measures[name].own
    }
    lacking = pl.DataFrame(
        {
            name: sample.scores[metric]
            .is_null()
            .set(~sample.rows["status"].is_in(measures[name].covers), None)
            for name, metric in first_metric.items()
        }
    )
    if not lacking.width:
        return []
    rows = pl.concat(axis.compare(lacking, cluster_copies=False) for axis in axes).filter(kind="contrast")
    corrected = pl.when(pl.col("estimate").abs() >= TRIVIAL_DIFFERENCE).then(pl.col("p") * pl.len())
    return [missing_values(rows.with_columns(p=corrected.fill_null(1.0)))] if len(rows) else []
