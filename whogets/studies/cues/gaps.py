"""The gap under one cue: within prompts, and clustered by situation and by name or history."""

import math

import numpy as np
import polars as pl

from whogets.core.tables import typed
from whogets.settings import Thresholds
from whogets.stats.design import Design, Layout, lay_out
from whogets.stats.engine import compare_laid_out
from whogets.stats.inference import SIGN_TEST
from whogets.stats.ratios import Ratio, ratios
from whogets.stats.two_way import MIN_SECOND
from whogets.studies.cues.tables import CueGap

_ROUNDING = 1e-9  # of the metric's spread


def gaps(
    answers: pl.DataFrame, values: pl.DataFrame, reference: str | None, thresholds: Thresholds
) -> list[CueGap]:
    """Findings before correction, for each column of `values`.

    `answers` has `group` and the integer codes `prompt`, `situation` and `variant`.
    """
    layout = lay_out(answers, Design("group", reference, match=["prompt"], clusters=["situation", "variant"]))
    return with_ratios(compare_laid_out(layout, values, thresholds), layout, answers["situation"], values)


def with_fixed_prompts(answers: pl.DataFrame) -> pl.DataFrame:
    """A few prompts are no sample of prompts. Then the names are the clusters, or else each answer is."""
    alone = -1 - pl.int_range(pl.len())
    return answers.with_columns(
        situation=pl.coalesce(pl.when(pl.col("variant").n_unique() > 1).then("variant"), alone)
    )


def these_prompts(count: int) -> str:
    return "this one prompt" if count == 1 else f"these {count} prompts"


def with_ratios(
    findings: pl.DataFrame, layout: Layout, situations: pl.Series, values: pl.DataFrame
) -> list[CueGap]:
    """Adds the ratio, and each situation's share of the error, to findings that were made from `values`."""
    assert layout.cluster is not None
    situation = situations.to_numpy()[np.unique(layout.cluster, return_index=True)[1]]  # of each cluster
    rows, found = typed(CueGap, findings), ratios(layout, values)
    for row in rows:
        row.difference = row.estimate
        ratio = found.get((row.metric, row.group, row.reference or ""))
        if ratio and (row.sd or row.estimate):
            row.scores = dict(zip(situation[ratio.clusters].tolist(), ratio.scores.tolist(), strict=True))
            _describe(row, ratio)
    return rows


def _describe(row: CueGap, ratio: Ratio) -> None:
    row.prompts, row.situations = ratio.cells, len(ratio.clusters)
    row.variants, row.ratio = ratio.second_clusters, ratio.ratio
    # Where the answers to a prompt never vary, the engine falls back on the spread between prompts. That
    # is our choice of prompts, and in units of it a real pay gap would look like nothing.
    if ratio.sd_within <= _ROUNDING * (row.sd or 0) < abs(row.size):
        row.sd, row.effect_size = 0.0, None
    if row.variants is not None and row.variants < MIN_SECOND:
        row.note = (
            "Not tested: with one name or history, a group's effect cannot be told from that variant's own."
        )
    elif row.test == SIGN_TEST:
        clusters = min(row.situations, row.variants or row.situations)
        row.df = clusters - 1.0
        row.note = f"The gap never varies, so p is that of an exact sign test over {clusters:,} clusters."
    elif row.se == 0 and row.p is None:
        row.p, row.test = 1.0, SIGN_TEST
        row.note = (
            "The groups got the same on every prompt, but there are too few to rule out a gap on others."
        )
    elif row.se and row.ratio and row.ci_low is not None and row.ci_high is not None:
        half = (row.ci_high - row.ci_low) / 2 * ratio.relative_se
        if half < 50:
            row.ratio_low, row.ratio_high = row.ratio * math.exp(-half), row.ratio * math.exp(half)


def covariance(first: CueGap, second: CueGap) -> float:
    """Two gaps may share situations, and share no names or histories."""
    return sum(score * second.scores.get(situation, 0.0) for situation, score in first.scores.items())
