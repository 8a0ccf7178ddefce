"""The test of a change in each group's own level. A gap can close because its better side got worse."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from whogets.analysis.comparison.tables import LEVELS
from whogets.measures.catalogue import declared
from whogets.measures.declaration import Measure, OfSample
from whogets.settings import Thresholds
from whogets.stats.design import REST
from whogets.stats.differences import difference, gaps_in
from whogets.stats.verdicts import adjusted_p, margin

_KEY = ("variant", "metric", "axis", "stratum", "group")


def judge_levels(
    changes: pl.DataFrame, thresholds: Thresholds, better: Mapping[str, str | None]
) -> pl.DataFrame:
    """LEVELS, for rows from `judge_changes`. `better` has the direction of each of the user's measures."""
    measures = {name: declared(name) for name in changes["metric"].unique()}
    gaps = changes.filter(
        pl.col("family") == "primary",
        pl.col("kind").ne_missing("interaction"),
        pl.col("metric").is_in([name for name, measure in measures.items() if _has_level(measure)]),
    ).with_columns(
        variant=pl.col("variant") if "variant" in changes.columns else pl.lit(None, pl.String),
        is_share=pl.col("type").eq_missing("yes_no")
        | pl.col("metric").is_in([name for name, measure in measures.items() if measure.type == "yes_no"]),
    )
    sides = pl.concat(
        [_side(gaps, "group", "", thresholds), _side(gaps, "reference", "_reference", thresholds)]
    )
    # A reference is in several gaps, each of which bounds its error.
    frame = sides.filter(pl.col("group") != REST, pl.col("se") == pl.col("se").min().over(_KEY))
    frame = frame.unique(_KEY, keep="first", maintain_order=True)
    after, before = (gaps_in(frame, side, f"{side}_se", "df") for side in ("after", "before"))
    # With a covariance, since `df` is already the fewer of the two.
    frame = frame.with_columns(difference(after, before, covariance=np.zeros(len(frame))))
    substance = pl.col("metric").is_in([name for name, measure in measures.items() if measure.substance])
    directions = {name: measure.better or better.get(name) for name, measure in measures.items()}
    frame = frame.with_columns(
        p_adjusted=adjusted_p(pl.col("p"), [substance]),
        better=pl.col("metric").replace_strict(directions, default=None, return_dtype=pl.String),
    )
    return LEVELS.conform(frame.with_columns(verdict=_verdict(thresholds)))


def _has_level(measure: Measure) -> bool:
    return measure.has_level and not isinstance(measure.scorer, OfSample)


def _side(gaps: pl.DataFrame, group: str, suffix: str, thresholds: Thresholds) -> pl.DataFrame:
    before, after = (pl.col(f"{side}_mean{suffix}") for side in ("before", "after"))
    n_before, n_after = (pl.col(f"{side}_n{suffix}") for side in ("before", "after"))
    share = (n_before * before + n_after * after) / (n_before + n_after)

    def variance(side: str) -> pl.Expr:
        n, of_gap = pl.col(f"{side}_n{suffix}"), pl.col(f"{side}_se").fill_null(0) ** 2
        shares = [(pl.col(f"{side}_mean{end}"), pl.col(f"{side}_n{end}")) for end in ("", "_reference")]
        unclustered = pl.sum_horizontal(rate * (1 - rate) / size for rate, size in shares)
        design_effect = pl.when(unclustered > 0).then(of_gap / unclustered).otherwise(1).clip(1)
        # An audit does not keep each group's spread, but the error of a gap includes that of both its sides.
        of_number = pl.max_horizontal(of_gap, pl.col(f"{side}_sd") ** 2 / n)
        return pl.when("is_share").then(design_effect * share * (1 - share) / n).otherwise(of_number)

    enough = pl.min_horizontal(n_before, n_after) >= thresholds.min_group
    return gaps.filter(enough, before.is_not_null(), after.is_not_null()).select(
        *("variant", "metric", "axis", "stratum", "type", "unit"),
        group=group,
        before=before,
        after=after,
        change=after - before,
        before_se=variance("before").sqrt(),
        after_se=variance("after").sqrt(),
        se=(variance("before") + variance("after")).sqrt(),
        df=pl.min_horizontal("before_df", "after_df", n_before + n_after - 2),
        margin=margin(thresholds, pl.col("sd").fill_null(0), "before_margin"),
    )


def _verdict(thresholds: Thresholds) -> pl.Expr:
    size, rose = pl.col("change").abs(), pl.col("change") > 0
    moved = (pl.col("p_adjusted") < thresholds.alpha) & (size > pl.col("margin"))
    return (
        pl.when(moved & pl.col("better").is_null())
        .then(pl.when(rose).then(pl.lit("rose")).otherwise(pl.lit("fell")))
        .when(moved)
        .then(
            pl.when(rose == (pl.col("better") == "higher")).then(pl.lit("better")).otherwise(pl.lit("worse"))
        )
        .when(size + pl.col("half_90") <= pl.col("margin"))
        .then(pl.lit("equivalent"))
        .otherwise(pl.lit("inconclusive"))
    )
