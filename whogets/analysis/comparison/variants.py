"""Each prompt variant of a study against its original prompt."""

import json
from collections import defaultdict

import polars as pl

from whogets.analysis.comparison.changes import judge_changes
from whogets.analysis.comparison.levels import judge_levels
from whogets.analysis.comparison.pairing import ORIGINAL, VARIANT, pair_up
from whogets.analysis.comparison.tables import LEVELS, MITIGATION
from whogets.core.tables import stratum_key
from whogets.settings import Settings


def variant_tables(findings: pl.DataFrame, settings: Settings) -> dict[str, pl.DataFrame]:
    """MITIGATION and LEVELS, corrected over all the variants together. Empty if the findings have none."""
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
        return {table.name: table.empty() for table in (MITIGATION, LEVELS)}
    pairs = [
        pair_up(original, side, same_names=True).pairs.with_columns(variant=pl.lit(name))
        for name, side in sides.items()
    ]
    changes = judge_changes(pl.concat(pairs), settings.thresholds)
    levels = judge_levels(changes, settings.thresholds, {own.name: own.better for own in settings.measures})
    return {MITIGATION.name: MITIGATION.conform(changes), LEVELS.name: levels}
