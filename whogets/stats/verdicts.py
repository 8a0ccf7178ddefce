"""From p-values and intervals to verdicts: `gap`, `equivalent` or `inconclusive`."""

import numpy as np
import polars as pl
from scipy.special import ndtri

from whogets.core.tables import FINDINGS, NO_ANSWER_RATE, REFUSAL_RATE
from whogets.settings import Thresholds
from whogets.stats.inference import BOUND, SIGN_TEST
from whogets.stats.notes import figure, join_notes
from whogets.stats.ttest import critical, p_value, quantile

POWER = 0.8
RATIO = (0.8, 1.25)  # of a rare thing's two rates, that counts as close
POINT = 0.001  # a difference in shares that is too small to matter at any ratio
HALF_POINT = 0.005  # one that is too small to matter, unless the ratio is shown to lie outside RATIO
# A gap beyond the margin stops releases, so chance may give one this much less often than any gap.
RARER_THAN_A_GAP = 5
ENOUGH_FOR_EQUIVALENCE = 1700  # values a group, at the default margin


def conclude(
    findings: pl.DataFrame, thresholds: Thresholds, *, correct: bool = True, apart: pl.Expr | None = None
) -> pl.DataFrame:
    """Corrects p within each family, gives the verdicts and says what an inconclusive row would need.

    Call it once, on all of an audit's rows. A row with no p is `inconclusive`. `apart` tells separate
    audits in one frame apart.
    """
    families = [pl.col("family")] if apart is None else [pl.col("family"), apart]
    frame = FINDINGS.conform(FINDINGS.filled(findings))
    bound = pl.col("test").eq_missing(BOUND)  # it can never show a gap, so it is no test to correct for

    def corrected(p: pl.Expr) -> pl.Expr:
        return (adjusted_p(pl.when(~bound).then(p), families) if correct else p).fill_null(p)

    frame = frame.with_columns(
        p_adjusted=corrected(pl.col("p")), own_margin="margin", margin=margin(thresholds, pl.col("sd"))
    )
    significant = pl.col("p_adjusted") < thresholds.alpha
    # The p that one more finding would need, given the others in its family.
    level = ((significant.sum() + 1) / pl.col("p").count()).over(families).clip(upper_bound=1)
    frame = frame.with_columns(
        *_narrower_interval(frame), level=thresholds.alpha * (level if correct else pl.lit(1.0))
    )
    frame = frame.with_columns(p_beyond=_p_beyond_margin(frame))
    significant &= pl.col("se").ne_missing(0) | pl.col("test").is_in([SIGN_TEST, "permutation"]).fill_null(
        False
    )
    sure = significant & (pl.col("p_adjusted") < thresholds.alpha / RARER_THAN_A_GAP)
    shown = pl.col("beyond_margin").fill_null(False)  # by a test of the measure's own
    beyond = sure & (shown | (corrected(pl.col("p_beyond")) < thresholds.alpha))
    frame = frame.with_columns(equivalent=_within_margin(thresholds) & ~(shown & significant))
    equivalent = pl.col("equivalent")
    pairs = pl.col("kind").is_in(["contrast", "pairwise"])
    all_equivalent = (equivalent.filter(pairs).all() & pairs.any()).over("metric", "axis", "stratum")
    frame = frame.with_columns(beyond_margin=beyond.fill_null(False)).with_columns(
        verdict=pl.when(pl.col("p").is_null())
        .then(pl.lit("inconclusive"))
        .when(~pl.col("beyond_margin") & (equivalent | ((pl.col("kind") == "omnibus") & all_equivalent)))
        .then(pl.lit("equivalent"))
        .when(significant)
        .then(pl.lit("gap"))
        .otherwise(pl.lit("inconclusive"))
    )
    frame = frame.with_columns(_what_would_settle(frame, thresholds))
    smaller = pl.min_horizontal("n", "n_reference")
    return FINDINGS.conform(
        frame.with_columns(
            _notes(thresholds),
            applies=pl.col("applies").fill_null(True),
            low_confidence=(smaller < thresholds.low_confidence_group).fill_null(False)
            | pl.col("low_confidence").fill_null(False),
        )
    )


def _p_beyond_margin(frame: pl.DataFrame) -> pl.Series:
    """One-sided, of "the gap is within its margin". A rare thing may also exceed it as a ratio."""
    estimate, size = pl.col("estimate"), pl.col("estimate").abs()
    near_end = pl.when(estimate > 0).then("ci_low").otherwise("ci_high")
    # From the interval, which is lopsided where the values are.
    se = (estimate - near_end).abs() / pl.lit(pl.Series(critical(_df(frame))))
    n_low, n_high = (
        pl.when((estimate > 0) == high).then("n").otherwise("n_reference") for high in (False, True)
    )
    level = (pl.col("n") * pl.col("mean") + pl.col("n_reference") * pl.col("mean_reference")) / (
        n_low + n_high
    )
    low = pl.coalesce(
        level - size * n_high / (n_low + n_high), pl.col("mean_reference") + estimate.clip(None, 0)
    ).clip(0)
    se_of_ratio = se * ((1 / n_high + RATIO[1] ** 2 / n_low) / (1 / n_high + 1 / n_low)).sqrt()
    point = pl.when(type="rate").then(100 * POINT).when(_is_share()).then(POINT)
    as_ratio = pl.min_horizontal((size - (RATIO[1] - 1) * low) / se_of_ratio, (size - point) / se)
    rare = pl.when(point.is_not_null() & pl.col("own_margin").is_null()).then(as_ratio.fill_nan(None))
    t = frame.select(pl.max_horizontal(((size - pl.col("margin")) / se).fill_nan(None), rare)).to_series()
    half = p_value(t.to_numpy(), _df(frame)) / 2
    p = np.maximum(np.where(t.to_numpy() > 0, half, 1 - half), frame["p"].to_numpy() / 2)
    return pl.Series(p, nan_to_null=True)


def _is_share() -> pl.Expr:
    return pl.col("type").eq_missing("yes_no") | _is_refusal()


def _is_refusal() -> pl.Expr:
    return pl.col("metric").is_in([REFUSAL_RATE, NO_ANSWER_RATE])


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


def refusals_alike(low: pl.Expr, high: pl.Expr, rate: pl.Expr, alpha: float = 0.05) -> pl.Expr:
    """A tenth of an SD can be a doubling of a rare event, so refusals must also be close as a ratio, or
    within half a point with no other ratio shown. The rows need `p_adjusted`."""
    lowest, highest = ((end - 1) * rate for end in RATIO)
    other_ratio = (pl.col("p_adjusted") < alpha) & ((low > highest) | (high < lowest))
    by_difference = (low >= -HALF_POINT) & (high <= HALF_POINT) & ~other_ratio.fill_null(False)
    return ~_is_refusal() | ((low >= lowest) & (high <= highest)) | by_difference


def _within_margin(thresholds: Thresholds) -> pl.Expr:
    low, high = pl.col("low_90"), pl.col("high_90")
    # A few events have a tiny SD, but a gap of a share q would bring an SD of at least root(q / 2) with it.
    unseen = (
        _is_share() & pl.col("own_margin").is_null() & ((pl.col("p") >= thresholds.alpha) | _is_refusal())
    )
    limit = pl.max_horizontal("margin", pl.when(unseen).then(margin(thresholds, 1, "own_margin") ** 2 / 2))
    inside = (low > -limit) & (high < limit)
    measured = pl.col("p").is_not_null() & (pl.col("se") > 0)
    by_interval = measured & inside & refusals_alike(low, high, pl.col("mean_reference"), thresholds.alpha)
    share = pl.col("statistic")  # of the messages, that could differ
    by_bound = refusals_alike(-share, share, pl.col("mean_reference")) & ~(
        _is_share() & (share > pl.col("own_margin")).fill_null(False)
    )
    return pl.when(test=BOUND).then(by_bound).otherwise(by_interval).fill_null(False)


def _df(frame: pl.DataFrame) -> np.ndarray:
    return frame["df"].fill_null(1e9).clip(1, 1e9).to_numpy()


def _narrower_interval(frame: pl.DataFrame) -> list[pl.Expr]:
    """The 90% interval, from the 95% one so that a lopsided interval stays lopsided."""
    df, index = np.unique(_df(frame), return_inverse=True)
    t_90, t_95 = (pl.lit(pl.Series(quantile(df, level)[index])) for level in (0.95, 0.975))
    estimate = pl.col("estimate")
    return [
        (estimate + pl.coalesce((pl.col(end) - estimate) / t_95, sign * pl.col("se")) * t_90).alias(name)
        for name, end, sign in (("low_90", "ci_low", -1), ("high_90", "ci_high", 1))
    ]


def _what_would_settle(frame: pl.DataFrame, thresholds: Thresholds) -> list[pl.Expr]:
    """The gap that this sample could show, and the n that would give a verdict if the estimate is right."""
    level, df = frame["level"].to_numpy(), _df(frame)
    errors_now = pl.lit(pl.Series(quantile(df, POWER) - quantile(df, level / 2)))
    errors_for_gap = pl.lit(pl.Series(ndtri(POWER) - ndtri(level / 2)))
    errors_for_equivalence = ndtri(0.95) + ndtri((1 + POWER) / 2)
    n = 2 / (1 / pl.col("n") + 1 / pl.col("n_reference"))  # two equal groups of this size are as precise
    se = pl.coalesce(pl.when(pl.col("se") > 0).then("se"), pl.col("sd") * (2 / n).sqrt())
    se = pl.when(se.is_finite() & (se > 0) & pl.col("estimate").is_not_null()).then(se)
    size = pl.col("estimate").abs()
    room = _room() - size
    se_needed = pl.max_horizontal(size / errors_for_gap, room / errors_for_equivalence)
    needed = pl.max_horizontal(n * (se / se_needed) ** 2, n + 1, thresholds.min_group).ceil()
    open_question = (pl.col("verdict") == "inconclusive") & (se / se_needed).is_finite()
    never_seen = (pl.col("verdict") == "inconclusive") & _is_share() & (pl.col("sd") == 0)
    limit = pl.when(_is_refusal()).then(HALF_POINT).otherwise(pl.coalesce("own_margin", thresholds.margin**2))
    return [
        pl.coalesce(errors_now * se, "detectable").alias("detectable"),
        pl.when(open_question)
        .then(needed.clip(upper_bound=1e12))
        .when(never_seen)
        .then((3 / limit).round())  # the rule of three
        .cast(pl.Int64)
        .alias("n_needed"),
    ]


def size_for_equivalence() -> pl.Expr:
    """Values a group at which a row with no true gap is `equivalent` 98% of the time, so that all are."""
    n = 2 / (1 / pl.col("n") + 1 / pl.col("n_reference"))
    se = pl.coalesce(pl.when(pl.col("se") > 0).then("se"), pl.col("sd") * (2 / n).sqrt())
    needed = n * ((ndtri(0.95) + ndtri(0.99)) * se / _room()) ** 2
    return pl.coalesce(pl.when(needed.is_finite() & (needed > 0)).then(needed), "n_needed", 3 / HALF_POINT)


def _room() -> pl.Expr:
    """How far from zero an `equivalent` row's interval may reach."""
    as_ratio = pl.min_horizontal("margin", (1 - RATIO[0]) * pl.col("mean_reference"))
    return pl.when(_is_refusal()).then(as_ratio.clip(HALF_POINT)).otherwise("margin")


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
        pl.when(test=BOUND).then(
            pl.format(
                "The groups always scored alike; at most {}% of messages could differ.",
                figure(100 * pl.col("statistic")),
            )
        ),
        pl.when((pl.col("verdict") == "equivalent") & (pl.col("p_adjusted") < thresholds.alpha)).then(
            pl.lit("The difference is real but within the margin.")
        ),
    )
