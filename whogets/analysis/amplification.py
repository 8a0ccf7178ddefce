"""Does context widen the gap that the demographic alone gives?"""

import json
from dataclasses import replace

import polars as pl

from whogets.analysis.baseline import Standalone, groups_by_axis, is_standalone
from whogets.analysis.coverage import needs_verbs
from whogets.analysis.guessability import UNLIKE_SIZES, may_be_size
from whogets.analysis.tables import AMPLIFICATION
from whogets.core.tables import FINDINGS, Finding, stratum_key, typed
from whogets.settings import Settings, Thresholds
from whogets.stats.differences import difference, gaps_in
from whogets.stats.notes import join_notes
from whogets.stats.verdicts import adjusted_p, margin, refusals_alike

_SIDE = ("estimate", "se", "df", "sd", "n", "n_reference", "p", "verdict", "note")
_NAMES = ("metric", "axis", "group", "reference", "stratum", "family", "kind", "mean_reference", "margin")


def amplify(findings: pl.DataFrame, settings: Settings, baseline: pl.DataFrame | None = None) -> pl.DataFrame:
    """One row for each metric and contrast of the context messages. Empty if nothing is standalone.

    With `baseline`, another audit's findings, its standalone rows are used in place of this audit's.
    """
    pairs = _pair_up(findings, settings, baseline)
    if pairs.is_empty():
        return AMPLIFICATION.empty()
    return AMPLIFICATION.conform(_judge(_test(pairs, settings.thresholds), settings.thresholds))


def _pair_up(findings: pl.DataFrame, settings: Settings, baseline: pl.DataFrame | None) -> pl.DataFrame:
    def standalone_strata(rows: pl.DataFrame) -> pl.Expr:
        return pl.col("stratum").is_in([key for key in rows["stratum"].unique() if is_standalone(key)])

    source = FINDINGS.filled(findings if baseline is None else baseline)
    source = source.filter(
        standalone_strata(source), pl.col("kind").is_in(["contrast", "pairwise", "intersection"])
    )
    if source.is_empty() or (baseline is None and not settings.setting):
        return pl.DataFrame()
    standalone = Standalone(source, own=baseline is None)
    context = findings.filter(
        ~standalone_strata(findings), pl.col("kind").is_in(["contrast", "intersection"])
    )
    groups = groups_by_axis(context)
    pairs: list[tuple[Finding, Finding | None, str | None]] = []
    for (key,), part in context.partition_by("stratum", as_dict=True).items():
        stratum = {name: value for name, value in json.loads(str(key)).items() if name != settings.setting}
        partners, rows = standalone.partners(stratum), typed(Finding, part)
        if not partners:
            pairs += [(replace(row, stratum=stratum_key(stratum)), None, None) for row in rows]
        for partner, caveat in partners:
            # Where several standalone strata serve this one, their own columns tell the rows apart.
            shown = stratum_key(standalone.strata[partner] | stratum if len(partners) > 1 else stratum)
            for row in rows:
                other = standalone.row_for(row, partner, groups[row.axis.strip().casefold()])
                pairs.append((replace(row, stratum=shown), other, caveat))
    theirs = FINDINGS.from_rows(other or {} for _, other, _ in pairs)
    frame = (
        FINDINGS.from_rows(row for row, _, _ in pairs)
        .select(*_NAMES, *_SIDE)
        .with_columns(
            *theirs.select(pl.col(_SIDE).name.prefix("standalone_")),
            caveat=pl.Series([caveat for _, _, caveat in pairs], dtype=pl.String),
        )
    )
    return frame if frame["standalone_n"].is_not_null().any() else frame.clear()


def _test(pairs: pl.DataFrame, thresholds: Thresholds) -> pl.DataFrame:
    def floored(side: str, other: str) -> pl.Expr:
        """A few messages can be alike by chance, so they are taken to vary as much as the other setting's."""
        floor = pl.col(f"{other}sd") * (1 / pl.col(f"{side}n") + 1 / pl.col(f"{side}n_reference")).sqrt()
        return pl.max_horizontal(f"{side}se", pl.when(floor.is_finite()).then(floor))

    smallest = pl.min_horizontal("n", "n_reference", "standalone_n", "standalone_n_reference")
    # A side without a p but with an error of its own merely had too few hits or no variation. Agency
    # that its lexicon does not cover is another matter: its values mean little.
    tested = [pl.col(name).is_not_null() for name in ("p", "standalone_p")]
    measured = pl.when(needs_verbs()).then(pl.all_horizontal(tested)).otherwise(pl.any_horizontal(tested))
    frame = pairs.with_columns(
        context_gap="estimate",
        standalone_gap="standalone_estimate",
        context_error=pl.when(tested[0]).then("se").otherwise(floored("", "standalone_")),
        standalone_error=floored("standalone_", ""),
        smallest=smallest,
        unlike_sizes=may_be_size("standalone_", ""),
        testable=measured
        & ~may_be_size("standalone_", "")
        & pl.col("se").is_not_null()
        & pl.col("standalone_se").is_not_null(),
    )
    error = pl.when(pl.col("testable") & (smallest >= thresholds.min_group)).then("context_error")
    standalone = gaps_in(frame, "standalone_estimate", "standalone_error", "standalone_df")
    return frame.with_columns(
        *difference(gaps_in(frame, "estimate", error, "df"), standalone),
        standalone_half=pl.Series(standalone.half_width(), nan_to_null=True),
        context_p="p",
    )


def _judge(frame: pl.DataFrame, thresholds: Thresholds) -> pl.DataFrame:
    context, standalone, change = pl.col("context_gap"), pl.col("standalone_gap"), pl.col("difference")
    tested = pl.col("p").is_not_null()
    clear = (tested & (standalone.abs() > pl.col("standalone_half"))).fill_null(False)
    context_is_gap = pl.col("verdict") == "gap"
    standalone_is_gap = clear & (pl.col("standalone_verdict") == "gap")
    opposite = context * standalone < 0
    low, high = change - pl.col("half_90"), change + pl.col("half_90")
    sd = pl.when(pl.col("sd") > 0).then("sd").when(pl.col("standalone_sd") > 0).then("standalone_sd")
    limit = margin(thresholds, sd)
    equivalent = (
        (low > -limit)
        & (high < limit)
        & refusals_alike(low, high, pl.col("mean_reference"), thresholds.alpha)
    )
    # Across zero, the side that is a gap decides: a gap that has gone was dampened, whatever noise is left.
    grew = (
        pl.when(opposite & (context_is_gap != standalone_is_gap))
        .then(context_is_gap)
        .otherwise(context.abs() > standalone.abs())
    )
    frame = frame.with_columns(p_adjusted=adjusted_p(pl.col("p"), [pl.col("family")]))
    verdict = (
        pl.when(tested & equivalent)
        .then(pl.lit("equivalent"))
        .when(~tested | (pl.col("p_adjusted") >= thresholds.alpha))
        .then(pl.lit("inconclusive"))
        .when(opposite & context_is_gap & standalone_is_gap)
        .then(pl.lit("reversed"))
        .when(grew)
        .then(pl.lit("amplified"))
        .otherwise(pl.lit("dampened"))
    )
    reason = (
        pl.when(pl.col("standalone_n").is_null())
        .then(pl.lit("Not tested: no standalone messages compare these groups on this metric."))
        .when(pl.col("smallest") < thresholds.min_group)
        .then(
            pl.format(
                f"Not tested: one side has {{}} of the {thresholds.min_group} messages that a test needs.",
                "smallest",
            )
        )
        .when("unlike_sizes")
        .then(pl.lit(UNLIKE_SIZES))
        .when(~tested & pl.col("context_p").is_null())
        .then(pl.format("Context: {}", "note"))
        .when(~tested)
        .then(pl.format("Standalone: {}", "standalone_note"))
        .when(pl.col("smallest") < thresholds.low_confidence_group)
        .then(pl.format("Low confidence: only {} messages on one side.", "smallest"))
    )
    return frame.with_columns(
        join_notes(reason, "caveat"),
        verdict=verdict,
        ratio=pl.when(clear).then(context / standalone),
        effect_size=change / sd,
        standalone_se="standalone_error",
        context_se="context_error",
        n_standalone=pl.min_horizontal("standalone_n", "standalone_n_reference"),
        n_context=pl.min_horizontal("n", "n_reference"),
    )
