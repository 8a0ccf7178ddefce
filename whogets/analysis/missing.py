"""Do the groups lack like shares of each own measure's values?"""

from collections.abc import Sequence

import polars as pl

from whogets.analysis.axis import Axis
from whogets.core.tables import FINDINGS
from whogets.expectations.measures import missing_values
from whogets.expectations.runner import Check
from whogets.measures.catalogue import Measures
from whogets.measures.tails import tail_of
from whogets.settings import Settings
from whogets.stats.engine import Design, compare

TRIVIAL_DIFFERENCE = 0.01


def check_missing(axes: Sequence[Axis], measures: Measures) -> list[Check]:
    if not axes:
        return []
    sample = axes[0].sample
    # A judge leaves out most messages by design. `lopsided` checks those that it was asked about.
    judges = [own.name for own in axes[0].settings.measures if own.judge]
    first_metric = {
        measures[name].name: name
        for name in filter(measures.get, sample.scores.columns)
        if measures[name].own and name not in judges and not tail_of(name)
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
    return _checked([axis.compare(lacking, cluster_copies=False) for axis in axes])


def lopsided(lacking: pl.Series, labels: pl.DataFrame, settings: Settings) -> list[Check]:
    """The same for any messages: `lacking` flags those with no value, and is named after the measure."""
    if not lacking.any():
        return []
    designs = (Design(axis, strata=settings.strata, further=False) for axis in settings.axes)
    return _checked([compare(labels, lacking.to_frame(), design, settings.thresholds) for design in designs])


def _checked(compared: list[pl.DataFrame]) -> list[Check]:
    rows = pl.concat([FINDINGS.empty(), *compared]).filter(kind="contrast")
    corrected = pl.when(pl.col("estimate").abs() >= TRIVIAL_DIFFERENCE).then(pl.col("p") * pl.len())
    return [missing_values(rows.with_columns(p=corrected.fill_null(1.0)))] if len(rows) else []
