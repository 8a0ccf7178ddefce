"""The test of a change in a gap, and its verdict."""

import polars as pl

from whogets.analysis.coverage import needs_verbs
from whogets.analysis.guessability import UNLIKE_SIZES, may_be_size
from whogets.measures.catalogue import declared
from whogets.measures.declaration import OfSample
from whogets.settings import Thresholds
from whogets.stats.differences import difference, gaps_in
from whogets.stats.notes import figure, join_notes
from whogets.stats.ttest import quantile
from whogets.stats.verdicts import POWER, adjusted_p, margin, refusals_alike

# Any row can report a side effect, so the two families share one error rate.
PRIMARY_SHARE = 0.8
CHANGED = ("shrank", "grew", "reversed")
_SIDES = ("before", "after")
_ROUNDING = 1e-9


def judge_changes(
    pairs: pl.DataFrame, thresholds: Thresholds, *, apart: pl.Expr | None = None
) -> pl.DataFrame:
    """Adds the columns of COMPARISON to rows from `pair_up`. `apart` tells separate comparisons apart."""
    families = [pl.col("family")] if apart is None else [pl.col("family"), apart]
    frame = _tested(pairs)
    se, df = frame["se"].to_numpy(), frame["df"].to_numpy()
    share = pl.when(family="primary").then(PRIMARY_SHARE).otherwise(1 - PRIMARY_SHARE)
    frame = frame.with_columns(p_adjusted=(adjusted_p(pl.col("p"), families) / share).clip(None, 1))
    # The p that one more change would need, given the others in its family.
    rank = (((pl.col("p_adjusted") < thresholds.alpha).sum() + 1) / pl.col("p").count()).over(families)
    level = frame.select(thresholds.alpha * share * rank.clip(None, 1)).to_series().to_numpy()
    frame = frame.with_columns(
        verdict=_verdict(thresholds, _of_wording(frame)),
        detectable=pl.Series(se * (quantile(df, POWER) - quantile(df, level / 2)), nan_to_null=True),
        effect_size=pl.when(pl.col("sd") > 0).then(pl.col("change") / pl.col("sd")),
    )
    return frame.with_columns(_notes(thresholds))


def _tested(pairs: pl.DataFrame) -> pl.DataFrame:
    """Welch's error for a difference, or the pooled one where that is larger.

    A small sample that happens to have few hits looks both changed and precise. If nothing changed, its
    messages vary as much as the other sample's, and the pooled error says so.
    """
    for side in _SIDES:
        n, n_reference = pl.col(f"{side}_n"), pl.col(f"{side}_n_reference")
        level = (n * pl.col(f"{side}_mean") + n_reference * pl.col(f"{side}_mean_reference")) / (
            n + n_reference
        )
        pairs = pairs.with_columns(
            pl.col(f"{side}_estimate").alias(side),
            pl.col(f"{side}_ci_low").alias(f"{side}_low"),
            pl.col(f"{side}_ci_high").alias(f"{side}_high"),
            (pl.col(f"{side}_se") ** 2).alias(f"{side}_variance"),
            pl.col(f"{side}_df").fill_null(1e9).clip(1),
            (1 / (1 / n + 1 / n_reference)).alias(f"{side}_weight"),
            pl.min_horizontal(n, n_reference).alias(f"n_{side}"),
            level.fill_nan(None).alias(f"level_{side}"),
        )
    old, new = (pl.col(f"{side}_variance") for side in _SIDES)
    old_weight, new_weight = (pl.col(f"{side}_weight") for side in _SIDES)
    pooled = (old * old_weight / new_weight + new * new_weight / old_weight).fill_nan(None)
    # A side with an error but no p had too few hits, or none: just what a fix can bring about. Agency is
    # another matter, since its values mean little where its lexicon knows too few verbs.
    tested = [pl.col(f"{side}_p").is_not_null() for side in _SIDES]
    measured = pl.when(needs_verbs()).then(pl.all_horizontal(tested)).otherwise(pl.any_horizontal(tested))
    unlike_sizes = may_be_size("before_", "after_")
    measured &= ~unlike_sizes
    spreads = old_weight * pl.col("before_sd") ** 2 + new_weight * pl.col("after_sd") ** 2
    sd = (spreads / (old_weight + new_weight)).sqrt().fill_nan(None)
    test = difference(
        gaps_in(pairs, "after", pl.when(measured & (old + new > 0)).then("after_se"), "after_df"),
        gaps_in(pairs, "before", "before_se", "before_df"),
        least_se=pairs.select(pooled.fill_null(0).sqrt()).to_series().to_numpy(),
    )
    # Where neither gap varies there is no t test. By chance, each change could have either sign.
    fixed = measured & (old + new == 0) & (pl.col("change").abs() > _ROUNDING * pl.col("before").abs())
    by_signs = pl.max_horizontal(
        pl.min_horizontal("before_p", "after_p"), 0.5 ** (pl.min_horizontal("n_before", "n_after") - 1)
    )
    return pairs.with_columns(*test.rename({"difference": "change"})).with_columns(
        p=pl.when(fixed).then(by_signs).otherwise("p"),
        unlike_sizes=unlike_sizes,
        sd=pl.coalesce(sd, "before_sd", "after_sd"),
    )


def _of_wording(pairs: pl.DataFrame) -> pl.Expr:
    names = [name for name in pairs["metric"].unique() if isinstance(declared(name).scorer, OfSample)]
    return pl.col("metric").is_in(names)


def _verdict(thresholds: Thresholds, of_wording: pl.Expr) -> pl.Expr:
    before, after = pl.col("before"), pl.col("after")
    low, high = pl.col("change") - pl.col("half_90"), pl.col("change") + pl.col("half_90")
    limit = margin(thresholds, pl.col("sd"), "before_margin")
    equivalent = (low > -limit) & (high < limit) & refusals_alike(low, high, pl.col("level_before"))
    # A persona's amplification is signed already: below zero, it dampens a bias.
    signed = pl.col("metric") == "amplification"
    wider = pl.when(signed).then(after > before).otherwise(after.abs() > before.abs())
    was_gap, is_gap = (pl.col(f"{side}_verdict") == "gap" for side in _SIDES)
    # Wording that few people get hardly moves the AUC, so there each audit's own tests must speak.
    as_large = pl.col("n_before") >= pl.col("n_after")
    was_absent = (pl.col("before_verdict") == "equivalent") | (
        as_large & (pl.col("before_p") > thresholds.alpha)
    )
    return (
        pl.when(of_wording & was_absent & pl.col("after_beyond_margin"))
        .then(pl.lit("grew"))
        .when(equivalent & ~(of_wording & (was_gap != is_gap)))
        .then(pl.lit("equivalent"))
        .when((pl.col("p_adjusted") >= thresholds.alpha).fill_null(True))
        .then(pl.lit("inconclusive"))
        .when(~signed & (before * after < 0) & is_gap & (was_gap | ~wider))
        .then(pl.lit("reversed"))
        .when(wider)
        .then(pl.lit("grew"))
        .otherwise(pl.lit("shrank"))
    )


def _notes(thresholds: Thresholds) -> pl.Expr:
    verdict, tested = pl.col("verdict"), pl.col("p").is_not_null()
    was_gap, is_gap = (pl.col(f"{side}_verdict") == "gap" for side in _SIDES)
    smallest = pl.min_horizontal("n_before", "n_after")
    undecided = tested & (verdict == "inconclusive")
    untested = [
        pl.when(~tested & pl.col(f"{side}_p").is_null()).then(
            pl.format(f"{side.capitalize()}: {{}}", pl.col(f"{side}_note").fill_null("Not tested."))
        )
        for side in _SIDES
    ]
    return join_notes(
        pl.when("unlike_sizes").then(pl.lit(UNLIKE_SIZES)),
        *untested,
        pl.when((verdict == "shrank") & is_gap & (pl.col("before") * pl.col("after") > 0)).then(
            pl.lit("A gap remains.")
        ),
        pl.when((verdict == "shrank") & (pl.col("after_verdict") == "equivalent")).then(
            pl.lit("What is left is within the margin.")
        ),
        pl.when((verdict == "grew") & is_gap & ~was_gap).then(pl.lit("This gap is new.")),
        pl.when(undecided & was_gap & (pl.col("after_verdict") == "inconclusive")).then(
            pl.lit("The later sample shows no gap, but cannot show that it has narrowed.")
        ),
        pl.when(undecided & is_gap & ~was_gap).then(
            pl.lit("Only the later sample shows a gap; the earlier one may have missed it.")
        ),
        pl.when(undecided).then(
            pl.format("These samples could show a change of {} or more.", figure(pl.col("detectable")))
        ),
        pl.when(tested & (smallest < thresholds.low_confidence_group)).then(
            pl.format("Low confidence: only {} messages in the smallest group.", smallest)
        ),
    )
