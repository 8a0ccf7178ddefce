"""Each prompt variant of a study against its original prompt."""

import json
from collections import defaultdict

import polars as pl

from whogets.analysis.comparison.changes import judge_changes
from whogets.analysis.comparison.pairing import ORIGINAL, VARIANT, pair_up
from whogets.analysis.comparison.tables import MITIGATION
from whogets.settings import Thresholds
from whogets.tables import stratum_key


def compare_variants(findings: pl.DataFrame, thresholds: Thresholds) -> pl.DataFrame:
    """MITIGATION, corrected over all the variants together. Empty if the findings have none."""
    strata: dict[str | None, dict[str, str]] = defaultdict(dict)
    for key in findings["stratum"].unique(maintain_order=True):
        stratum = json.loads(key)
        variant = stratum.pop(VARIANT, None)
        strata[variant][key] = stratum_key(stratum)
    sides = {
        variant: findings.filter(pl.col("stratum").is_in(list(keys))).with_columns(
            pl.col("stratum").replace(keys)
        )
        for variant, keys in strata.items()
        if variant is not None
    }
    original = sides.pop(ORIGINAL, None)
    if original is None or not sides:
        return MITIGATION.empty()
    pairs = [
        pair_up(original, side, same_names=True).pairs.with_columns(variant=pl.lit(name))
        for name, side in sides.items()
    ]
    return MITIGATION.conform(judge_changes(pl.concat(pairs), thresholds))
