"""The gap under one cue: the shared engine within prompts, widened for the sampling of names or histories.

The engine clusters by situation. Two-way clustering (Cameron, Gelbach and Miller 2011) adds the variance
by variant less the variance by both, which is here never allowed to narrow an interval.
"""

import math
from dataclasses import dataclass

import duckdb
import numpy as np
import polars as pl

from whogets.core.tables import typed
from whogets.settings import Thresholds
from whogets.sql import query
from whogets.stats.correction import simes
from whogets.stats.design import REST
from whogets.stats.engine import Design, compare
from whogets.stats.inference import SIGN_TEST
from whogets.stats.ttest import TTest, critical, p_value
from whogets.studies.cues.tables import CueGap

MIN_VARIANTS = 2
_ROUNDING = 1e-9  # of the metric's spread


@dataclass(frozen=True)
class _Variances:
    """A row of sql/cue_clusters.sql."""

    metric: int
    contrast: int
    prompts: int
    ratio: float | None
    sd_within: float | None
    variants: int | None
    situations: list[int]
    scores: list[float]
    by_situation: float
    ratio_by_situation: float
    added_by_variant: float
    ratio_added_by_variant: float


def gaps(
    database: duckdb.DuckDBPyConnection,
    answers: pl.DataFrame,
    values: pl.DataFrame,
    reference: str | None,
    thresholds: Thresholds,
) -> list[CueGap]:
    """Findings before correction, with the ratio and each situation's share of the error.

    `answers` has `group` and the integer codes `prompt`, `situation` and `variant`; `values` has a column
    for each metric.
    """
    design = Design("group", reference, match=["prompt"], cluster="situation")
    return two_way(database, compare(answers, values, design, thresholds), answers, values)


def with_fixed_prompts(answers: pl.DataFrame) -> pl.DataFrame:
    """A few prompts are no sample of prompts. Then the names are the clusters, or else each answer is."""
    alone = -1 - pl.int_range(pl.len())
    return answers.with_columns(
        situation=pl.coalesce(pl.when(pl.col("variant").n_unique() > 1).then("variant"), alone)
    )


def these_prompts(count: int) -> str:
    return "this one prompt" if count == 1 else f"these {count} prompts"


def two_way(
    database: duckdb.DuckDBPyConnection, findings: pl.DataFrame, answers: pl.DataFrame, values: pl.DataFrame
) -> list[CueGap]:
    """Widens findings that the engine made from these `answers` and `values`."""
    rows = typed(CueGap, findings)
    pairs = [row for row in rows if row.kind != "omnibus"]
    found = _variances(database, answers, values, [row for row in pairs if row.sd or row.estimate])
    for row in pairs:
        row.difference = row.estimate
        if parts := found.get((row.metric, row.group, row.reference)):
            _widen(row, parts)
    for row in rows:
        if row.kind == "omnibus":
            p = [one.p for one in pairs if one.kind == "contrast" and one.metric == row.metric]
            if not math.isnan(combined := float(simes(np.array(p, dtype=float)))):
                row.p, row.test, row.statistic, row.df, row.note = combined, "simes", None, None, None
            else:
                row.p = None
    return rows


def _variances(
    database: duckdb.DuckDBPyConnection, answers: pl.DataFrame, values: pl.DataFrame, rows: list[CueGap]
) -> dict[tuple[str, str, str | None], _Variances]:
    if not rows:
        return {}
    metrics = list(dict.fromkeys(row.metric for row in rows))
    contrasts = list(dict.fromkeys((row.group, row.reference) for row in rows))
    groups = answers["group"].unique().cast(pl.String).to_list()
    sides = [
        (index, place, int(member == group))
        for index, (group, reference) in enumerate(contrasts)
        for place, member in enumerate(groups)
        if member in (group, reference) or (reference == REST and REST not in groups)
    ]
    audience = pl.col("group").cast(pl.String).cast(pl.Enum(groups)).to_physical()
    keys = answers.select("prompt", "situation", "variant", audience=audience)
    outcomes = pl.concat(
        keys.with_columns(metric=pl.lit(index), y=values[metric].cast(pl.Float64)).filter(
            pl.col("y").is_finite()
        )
        for index, metric in enumerate(metrics)
    )
    database.register("outcomes", outcomes.to_arrow())
    database.register("sides", pl.DataFrame(sides, ["contrast", "audience", "side"], orient="row").to_arrow())
    found = typed(_Variances, database.sql(query("cue_clusters")).pl())
    return {(metrics[row.metric], *contrasts[row.contrast]): row for row in found}


def _widen(row: CueGap, parts: _Variances) -> None:
    row.prompts, row.variants, row.ratio = parts.prompts, parts.variants, parts.ratio
    row.situations = len(parts.situations)
    row.scores = dict(zip(parts.situations, parts.scores, strict=True))
    rounding = _ROUNDING * (row.sd or 0)
    # Where the answers to a prompt never vary, the engine falls back on the spread between prompts. That
    # is our choice of prompts, and in units of it a real pay gap would look like nothing.
    if (parts.sd_within or 0) <= rounding < abs(row.size):
        row.sd = 0.0
    row.effect_size = row.size / row.sd if row.sd else None
    added = parts.added_by_variant if parts.added_by_variant > rounding**2 else 0.0
    if parts.variants is not None and parts.variants < MIN_VARIANTS:
        row.se = row.df = row.ci_low = row.ci_high = row.statistic = row.p = row.test = None
        row.note = (
            "Not tested: with one name or history, a group's effect cannot be told from that variant's own."
        )
    elif row.se == 0 and parts.variants and added:  # every situation met the same names, which differ
        test = TTest(row.size, math.sqrt(added), parts.variants - 1.0)
        row.se, row.df, row.statistic, row.p = test.se, test.df, test.statistic, test.p
        (row.ci_low, row.ci_high), row.test, row.note = test.interval(), "clustered_cr2+two_way", None
    elif row.se == 0 and abs(row.size) > rounding:
        _test_exactly(row)
    elif row.se == 0 and row.p is None:
        row.p, row.test = 1.0, SIGN_TEST
        row.note = (
            "The groups got the same on every prompt, but there are too few to rule out a gap on others."
        )
    elif row.se and row.p is not None and row.ci_low is not None and row.ci_high is not None:
        if parts.variants:
            df = row.df or row.situations - 1.0
            test = TTest(row.size, math.sqrt(row.se**2 + added), min(df, parts.variants - 1.0))
            stretch = test.half_width() / (critical(row.df or test.df) * row.se)
            row.ci_low, row.ci_high = (
                row.size + (end - row.size) * stretch for end in (row.ci_low, row.ci_high)
            )
            row.se, row.df, row.statistic, row.p = test.se, test.df, test.statistic, max(row.p, test.p)
            row.test = f"{row.test}+two_way"
            if odds := row.odds_ratio:
                ends = row.odds_ratio_low, row.odds_ratio_high
                row.odds_ratio_low, row.odds_ratio_high = (
                    end and odds * (end / odds) ** stretch for end in ends
                )
        _ratio_interval(row, parts, (row.ci_high - row.ci_low) / 2)


def _test_exactly(row: CueGap) -> None:
    """The gap is the same everywhere, as at temperature 0. With no bias, each sign is a coin's toss."""
    clusters = min(filter(None, [row.situations, row.variants, row.n, row.n_reference]))
    row.p, row.df, row.test, row.statistic = 0.5 ** (clusters - 1), clusters - 1.0, SIGN_TEST, None
    row.ci_low = row.ci_high = row.estimate
    row.note = f"The gap never varies, so p is that of an exact sign test over {clusters:,} clusters."


def _ratio_interval(row: CueGap, parts: _Variances, half_width: float) -> None:
    """By the delta method on the log, widened by as much as the engine widened the difference's."""
    plain = parts.by_situation + parts.added_by_variant
    if not row.ratio or row.ratio <= 0 or not plain > 0:
        return
    variance = parts.ratio_by_situation + parts.ratio_added_by_variant
    half = half_width * math.sqrt(variance / plain) / row.ratio
    if half < 50:
        row.ratio_low, row.ratio_high = row.ratio * math.exp(-half), row.ratio * math.exp(half)


def p_of_difference(first: CueGap, second: CueGap) -> float | None:
    """Whether two gaps differ. They may share situations, and share no names or histories."""
    if first.se is None or second.se is None or (first.p is None and second.p is None):
        return None
    shared = sum(score * second.scores.get(situation, 0.0) for situation, score in first.scores.items())
    variance, difference = first.se**2 + second.se**2 - 2 * shared, first.size - second.size
    rounding = _ROUNDING * max(abs(first.size), abs(second.size))
    if variance > rounding**2:
        df = min(row.df or math.inf for row in (first, second) if row.p is not None)
        return p_value(difference / math.sqrt(variance), df)
    if abs(difference) <= rounding:
        return None
    # Neither varies: flip the signs of the situations, and deal the names out again.
    situations = min(
        (row.n if row.fixed_prompts else row.situations) or row.n or 1 for row in (first, second)
    )
    ours, theirs = (min(row.variants or situations, 100) for row in (first, second))
    return min(1.0, max(0.5 ** (situations - 1), 2 / math.comb(ours + theirs, ours)))
