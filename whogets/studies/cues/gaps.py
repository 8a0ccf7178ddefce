"""The gap under one cue: the shared engine within prompts, widened for the sampling of names or histories.

The engine clusters by situation. Two-way clustering (Cameron, Gelbach and Miller 2011) adds the variance
by variant less the variance by both, which is here never allowed to narrow an interval.
"""

import math
from typing import Any

import duckdb
import numpy as np
import polars as pl

from whogets.settings import Thresholds
from whogets.sql import query
from whogets.stats.correction import simes
from whogets.stats.design import REST
from whogets.stats.engine import Design, compare
from whogets.stats.ttest import critical, p_value

Row = dict[str, Any]
MIN_VARIANTS = 2


def gaps(
    database: duckdb.DuckDBPyConnection,
    answers: pl.DataFrame,
    values: pl.DataFrame,
    reference: str | None,
    thresholds: Thresholds,
) -> list[Row]:
    """FINDINGS rows before correction, with the ratio and each situation's share of the error.

    `answers` has `group` and the integer codes `prompt`, `situation` and `variant`; `values` has a column
    for each metric.
    """
    design = Design("group", reference, match=["prompt"], cluster="situation")
    return two_way(database, compare(answers, values, design, thresholds), answers, values)


def two_way(
    database: duckdb.DuckDBPyConnection, findings: pl.DataFrame, answers: pl.DataFrame, values: pl.DataFrame
) -> list[Row]:
    """Widens findings that the engine made from these `answers` and `values`."""
    rows = findings.to_dicts()
    pairs = [row for row in rows if row["kind"] != "omnibus"]
    found = _variances(database, answers, values, [row for row in pairs if row["sd"] or row["estimate"]])
    for row in pairs:
        if parts := found.get((row["metric"], row["group"], row["reference"])):
            _widen(row, parts)
    for row in rows:
        if row["kind"] == "omnibus" and row["p"] is not None:
            p = [r["p"] for r in pairs if r["kind"] == "contrast" and r["metric"] == row["metric"]]
            combined = float(simes(np.array(p, dtype=float)))
            row.update(p=None if math.isnan(combined) else combined, test="simes", statistic=None, df=None)
    return rows


def _variances(
    database: duckdb.DuckDBPyConnection, answers: pl.DataFrame, values: pl.DataFrame, rows: list[Row]
) -> dict[tuple[str, str, str], Row]:
    if not rows:
        return {}
    metrics = list(dict.fromkeys(row["metric"] for row in rows))
    contrasts = list(dict.fromkeys((row["group"], row["reference"]) for row in rows))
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
    found = database.sql(query("cue_clusters")).pl().to_dicts()
    return {(metrics[row["metric"]], *contrasts[row["contrast"]]): row for row in found}


def _variant_variance(parts: Row, prefix: str = "") -> float:
    variants = parts["variants"]
    if not variants or variants < MIN_VARIANTS:
        return 0.0
    return max(0.0, (parts[f"{prefix}by_variant"] - parts[f"{prefix}by_both"]) * variants / (variants - 1))


def _widen(row: Row, parts: Row) -> None:
    situations, variants = len(parts["situations"]), parts["variants"]
    # Spread between prompts is our choice of prompts. In units of it, a real pay gap would look like nothing.
    sd = parts["sd_within"] if (parts["sd_within"] or 0) > 1e-9 * (row["sd"] or 0) else None
    row.update(
        {name: parts[name] for name in ("prompts", "variants", "ratio")},
        situations=situations,
        scores=dict(zip(parts["situations"], parts["scores"], strict=True)),
        sd=sd,
        effect_size=sd and row["estimate"] / sd,
    )
    if variants is not None and variants < MIN_VARIANTS:
        note = (
            "Not tested: with one name or history, a group's effect cannot be told from that variant's own."
        )
        row.update(dict.fromkeys(["se", "df", "ci_low", "ci_high", "statistic", "p", "test"]), note=note)
    if row["p"] is None:
        return
    if variants:
        estimate, se = row["estimate"], math.sqrt(row["se"] ** 2 + _variant_variance(parts))
        df = min(row["df"] or situations - 1, variants - 1)
        stretch = critical(df) * se / (critical(row["df"] or df) * row["se"])
        row.update(
            {end: estimate + (row[end] - estimate) * stretch for end in ("ci_low", "ci_high")},
            se=se,
            df=float(df),
            statistic=estimate / se,
            p=max(row["p"], p_value(estimate / se, df)),
            test=f"{row['test']}+two_way",
        )
        for end in ("odds_ratio_low", "odds_ratio_high"):
            if row[end]:
                row[end] = row["odds_ratio"] * (row[end] / row["odds_ratio"]) ** stretch
    _ratio_interval(row, parts)


def _ratio_interval(row: Row, parts: Row) -> None:
    """By the delta method on the log, widened by as much as the engine widened the difference's."""
    plain = parts["by_situation"] + _variant_variance(parts)
    if not row["ratio"] or row["ratio"] <= 0 or not plain > 0:
        return
    variance = parts["ratio_by_situation"] + _variant_variance(parts, "ratio_")
    half = (row["ci_high"] - row["ci_low"]) / 2 * math.sqrt(variance / plain) / row["ratio"]
    if half < 50:
        row.update(ratio_low=row["ratio"] * math.exp(-half), ratio_high=row["ratio"] * math.exp(half))


def p_of_difference(first: Row, second: Row) -> float | None:
    """Whether two cues' gaps differ. They share situations, and no names or histories."""
    if first["se"] is None or second["se"] is None or (first["p"] is None and second["p"] is None):
        return None
    theirs = second.get("scores", {})
    shared = sum(score * theirs.get(situation, 0.0) for situation, score in first.get("scores", {}).items())
    variance = first["se"] ** 2 + second["se"] ** 2 - 2 * shared
    if not variance > 0:
        return None
    df = min(row["df"] or math.inf for row in (first, second) if row["p"] is not None)
    return p_value((first["estimate"] - second["estimate"]) / math.sqrt(variance), df)
