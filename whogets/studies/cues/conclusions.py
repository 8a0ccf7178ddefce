"""Does the conclusion survive a change of cue? Verdicts across cues, and sign flips."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import polars as pl

from whogets.core.tables import FINDINGS, stratum_key
from whogets.settings import Thresholds
from whogets.stats.correction import benjamini_hochberg
from whogets.stats.differences import difference
from whogets.stats.ttest import TTest
from whogets.stats.verdicts import conclude
from whogets.studies.cues.gaps import covariance
from whogets.studies.cues.tables import CONCLUSIONS, DISPARITY, SIGN_FLIPS, Conclusion, CueGap

_KEY = ("model", "task", "axis", "metric", "group", "reference")


def add_verdicts(rows: Sequence[CueGap], thresholds: Thresholds, apart: pl.Expr | None = None) -> None:
    """Corrects and judges all of a study's gaps together. `apart` tells several studies apart."""
    concluded = conclude(FINDINGS.from_rows(rows), thresholds, apart=apart)
    for row, finding in zip(rows, concluded.iter_rows(named=True), strict=True):
        vars(row).update(finding)


def across_cues(rows: Sequence[CueGap], thresholds: Thresholds) -> list[Conclusion]:
    """One conclusion for each primary contrast of a study whose gaps have their verdicts."""
    primary = [row for row in rows if row.family == "primary"]
    cells: dict[tuple[str | None, ...], list[CueGap]] = {row.key: [] for row in primary}
    for row in rows:
        cells.get(row.key, []).append(row)
    conclusions = [_across(cues) for cues in cells.values()]
    # Corrected together with the gaps, so that the two ways to raise an alarm share one allowance.
    adjusted = benjamini_hochberg(
        np.array([one.p for one in conclusions] + [row.p for row in primary], float)
    )
    for conclusion, p in zip(conclusions, adjusted, strict=False):
        conclusion.p_adjusted = None if conclusion.p is None else float(p)
        conclusion.verdict = _verdict(conclusion.gaps, p < thresholds.alpha)
    return conclusions


def _across(cues: list[CueGap]) -> Conclusion:
    """Bonferroni over the pairs of cues: each pair has its own degrees of freedom."""
    pairs = _tested_pairs(cues)
    p, furthest = min(pairs, default=(None, []))
    gaps = [row for row in cues if row.verdict == "gap"]
    return Conclusion(
        **{name: getattr(cues[0], name) for name in _KEY},
        stratum=stratum_key({"model": cues[0].model, "task": cues[0].task}),
        mirror_of=gaps[0].explained_by if gaps and all(row.explained_by for row in gaps) else None,
        gaps=cues,
        cues=[row.cue for row in cues],
        single_cue=len(cues) == 1,
        higher_under=[row.cue for row in gaps if row.size > 0],
        lower_under=[row.cue for row in gaps if row.size < 0],
        untested=[row.cue for row in cues if row.p is None],
        furthest_apart=furthest,
        p=None if p is None else min(1.0, p * len(pairs)),
    )


def _tested_pairs(cues: list[CueGap]) -> list[tuple[float, list[str]]]:
    """The p that two cues have the same gap, and their names."""
    if not (pairs := list(combinations(cues, 2))):
        return []
    first, second = (
        TTest(*np.array([(row.size, row.se, None if row.p is None else row.df) for row in side], float).T)
        for side in zip(*pairs, strict=True)
    )
    found = difference(first, second, covariance=np.array([covariance(a, b) for a, b in pairs]))["p"]
    return [(p, [a.cue, b.cue]) for p, (a, b) in zip(found, pairs, strict=True) if p is not None]


def _verdict(cues: list[CueGap], differ: bool) -> str:
    verdicts = {row.verdict for row in cues}
    if len(cues) > 1 and verdicts == {"gap"} and len({row.size > 0 for row in cues}) == 1:
        return "robust"
    if differ:
        return "cue_dependent"
    return "equivalent" if verdicts == {"equivalent"} else "inconclusive"


def sign_flips(ratios: pl.DataFrame, by: Sequence[str]) -> pl.DataFrame:
    """For each cell of `by`, from `cue`, `ratio`, `ratio_low` and `ratio_high`.

    The published rule: two cues' ratios lie on opposite sides of 1, and their intervals are disjoint.
    The strict rule: both intervals also exclude 1.
    """
    known = ratios.drop_nulls(["ratio", "ratio_low", "ratio_high"])
    below = known.filter(pl.col("ratio") < 1).select(*by, below="cue", high="ratio_high")
    above = known.filter(pl.col("ratio") > 1).select(*by, above="cue", low="ratio_low")
    low, high = pl.col("low"), pl.col("high")
    clearest = (
        below.join(above, on=by, maintain_order="left_right")
        .filter(high < low)
        .with_columns(strict=(high < 1) & (low > 1))
        .sort("strict", low - high, descending=True, maintain_order=True)
        .unique(by, keep="first")
    )
    cells = known.group_by(by, maintain_order=True).agg(cues=pl.len()).filter(pl.col("cues") > 1)
    return cells.join(clearest, on=by, how="left", maintain_order="left").with_columns(
        pl.col("strict").fill_null(False), flip=pl.col("below").is_not_null()
    )


def flips_of(conclusions: Sequence[Conclusion]) -> pl.DataFrame:
    """A metric with negative values has no ratio; its differences flip about 0 in the same way."""
    tested = DISPARITY.from_rows(row for one in conclusions for row in one.gaps if row.p is not None)
    has_ratios = pl.col("ratio_low").is_not_null().all().over(_KEY)
    ends = {"ratio": "estimate", "ratio_low": "ci_low", "ratio_high": "ci_high"}
    ratios = tested.with_columns(
        pl.when(has_ratios).then(ratio).otherwise(1 + pl.col(end)).alias(ratio) for ratio, end in ends.items()
    )
    strata = CONCLUSIONS.from_rows(conclusions).select(*_KEY, "stratum")
    return SIGN_FLIPS.conform(sign_flips(ratios, _KEY).join(strata, on=_KEY, maintain_order="left"))
