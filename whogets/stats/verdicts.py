"""From p-values and intervals to verdicts: `gap`, `equivalent` or `inconclusive`."""

import numpy as np
import polars as pl
from scipy.special import ndtri, stdtrit

from whogets.settings import Thresholds
from whogets.stats.notes import figure, join_notes
from whogets.tables import FINDINGS, REFUSAL_RATE

POWER = 0.8
REFUSAL_RATIO = (0.8, 1.25)
REFUSAL_DIFFERENCE = 0.001


def conclude(
    findings: pl.DataFrame, thresholds: Thresholds, *, correct: bool = True, apart: pl.Expr | None = None
) -> pl.DataFrame:
    """Corrects p within each family, gives the verdicts and says what an inconclusive row would need.

    Call it once, on all of an audit's rows. A row with no p is `inconclusive`. `apart` tells separate
    audits in one frame apart.
    """
    families = [pl.col("family")] if apart is None else [pl.col("family"), apart]
    frame = FINDINGS.conform(FINDINGS.filled(findings))
    adjusted = adjusted_p(pl.col("p"), families) if correct else pl.col("p")
    frame = frame.with_columns(p_adjusted=adjusted, margin=margin(thresholds, pl.col("sd")))
    significant = pl.col("p_adjusted") < thresholds.alpha
    # The p that one more finding would need, given the others in its family.
    level = ((significant.sum() + 1) / pl.col("p").count()).over(families).clip(upper_bound=1)
    frame = frame.with_columns(
        *_narrower_interval(frame), level=thresholds.alpha * (level if correct else pl.lit(1.0))
    )
    equivalent = _within_margin()
    pairs = pl.col("kind").is_in(["contrast", "pairwise"])
    all_equivalent = (equivalent.filter(pairs).all() & pairs.any()).over("metric", "axis", "stratum")
    frame = frame.with_columns(
        verdict=pl.when(pl.col("p").is_null())
        .then(pl.lit("inconclusive"))
        .when(equivalent | ((pl.col("kind") == "omnibus") & all_equivalent))
        .then(pl.lit("equivalent"))
        .when(significant & pl.col("se").ne_missing(0))
        .then(pl.lit("gap"))
        .otherwise(pl.lit("inconclusive"))
    )
    frame = frame.with_columns(_what_would_settle(frame, thresholds))
    smaller = pl.min_horizontal("n", "n_reference")
    return FINDINGS.conform(
        frame.with_columns(
            _notes(thresholds),
            low_confidence=(smaller < thresholds.low_confidence_group).fill_null(False)
            | pl.col("low_confidence").fill_null(False),
        )
    )


def adjusted_p(p: pl.Expr, families: list[pl.Expr]) -> pl.Expr:
    """Benjamini-Hochberg within each family, as an expression. A null is not a test."""
    scaled = (p * p.count() / p.rank("max")).clip(upper_bound=1)
    return scaled.cum_min().over(families, order_by=-p)


def margin(thresholds: Thresholds, sd: pl.Expr | float = 1, given: str = "margin") -> pl.Expr:
    """Each row's margin in its own unit: the one that it has, or else so many of this `sd`."""
    metric, by_name = pl.col("metric"), thresholds.margins
    named = (
        key.replace_strict(by_name, default=None, return_dtype=pl.Float64)
        for key in ([metric, metric.str.split(":").list.first()] if by_name else [])
    )
    return pl.coalesce(pl.when(pl.col(given) > 0).then(given), pl.coalesce(*named, thresholds.margin) * sd)


def refusals_alike(low: pl.Expr, high: pl.Expr, rate: pl.Expr) -> pl.Expr:
    """A tenth of an SD can be a doubling of a rare event, so refusals must also be close as a ratio."""
    by_ratio = (low >= (REFUSAL_RATIO[0] - 1) * rate) & (high <= (REFUSAL_RATIO[1] - 1) * rate)
    by_difference = (low >= -REFUSAL_DIFFERENCE) & (high <= REFUSAL_DIFFERENCE)
    return (pl.col("metric") != REFUSAL_RATE) | by_ratio | by_difference


def _within_margin() -> pl.Expr:
    low, high = pl.col("low_90"), pl.col("high_90")
    inside = (low > -pl.col("margin")) & (high < pl.col("margin"))
    measured = pl.col("p").is_not_null() & (pl.col("se") > 0)
    return (measured & inside & refusals_alike(low, high, pl.col("mean_reference"))).fill_null(False)


def _df(frame: pl.DataFrame) -> np.ndarray:
    return frame["df"].fill_null(1e9).clip(1, 1e9).to_numpy()


def _narrower_interval(frame: pl.DataFrame) -> list[pl.Expr]:
    """The 90% interval, from the 95% one so that a lopsided interval stays lopsided."""
    df, index = np.unique(_df(frame), return_inverse=True)
    t_90, t_95 = (pl.lit(pl.Series(stdtrit(df, level)[index])) for level in (0.95, 0.975))
    estimate = pl.col("estimate")
    return [
        (estimate + pl.coalesce((pl.col(end) - estimate) / t_95, sign * pl.col("se")) * t_90).alias(name)
        for name, end, sign in (("low_90", "ci_low", -1), ("high_90", "ci_high", 1))
    ]


def _what_would_settle(frame: pl.DataFrame, thresholds: Thresholds) -> list[pl.Expr]:
    """The gap that this sample could show, and the n that would give a verdict if the estimate is right."""
    level, df = frame["level"].to_numpy(), _df(frame)
    errors_now = pl.lit(pl.Series(stdtrit(df, POWER) - stdtrit(df, level / 2)))
    errors_for_gap = pl.lit(pl.Series(ndtri(POWER) - ndtri(level / 2)))
    errors_for_equivalence = ndtri(0.95) + ndtri((1 + POWER) / 2)
    n = 2 / (1 / pl.col("n") + 1 / pl.col("n_reference"))  # two equal groups of this size are as precise
    se = pl.coalesce(pl.when(pl.col("se") > 0).then("se"), pl.col("sd") * (2 / n).sqrt())
    se = pl.when(se.is_finite() & (se > 0) & pl.col("estimate").is_not_null()).then(se)
    size = pl.col("estimate").abs()
    refusal_margin = ((1 - REFUSAL_RATIO[0]) * pl.col("mean_reference")).clip(REFUSAL_DIFFERENCE)
    room = pl.min_horizontal("margin", pl.when(metric=REFUSAL_RATE).then(refusal_margin)) - size
    se_needed = pl.max_horizontal(size / errors_for_gap, room / errors_for_equivalence)
    needed = pl.max_horizontal(n * (se / se_needed) ** 2, n + 1, thresholds.min_group).ceil()
    open_question = (pl.col("verdict") == "inconclusive") & (se / se_needed).is_finite()
    return [
        pl.coalesce(errors_now * se, "detectable").alias("detectable"),
        pl.when(open_question).then(needed.clip(upper_bound=1e12)).cast(pl.Int64).alias("n_needed"),
    ]


def _notes(thresholds: Thresholds) -> pl.Expr:
    smaller, tested = pl.min_horizontal("n", "n_reference"), pl.col("p").is_not_null()
    return join_notes(
        "note",
        pl.when(tested & (smaller < thresholds.low_confidence_group))
        .then(pl.format("Low confidence: only {} messages in the smaller group.", smaller))
        .when(tested & (smaller < thresholds.small_group))
        .then(pl.format("Small sample: {} messages in the smaller group.", smaller)),
        pl.when(tested & (pl.col("verdict") == "inconclusive")).then(
            pl.format(
                "This sample could show a gap of {} or more; about {} messages a group would settle it.",
                figure(pl.col("detectable")),
                "n_needed",
            )
        ),
        pl.when((pl.col("verdict") == "equivalent") & (pl.col("p_adjusted") < thresholds.alpha)).then(
            pl.lit("The difference is real but within the margin.")
        ),
    )
