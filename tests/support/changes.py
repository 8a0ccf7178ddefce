"""Simulated audits for before-and-after comparisons: drawn messages, put through the real engine."""

from typing import NamedTuple

import numpy as np
import polars as pl

from whogets.analysis.comparison.changes import judge_changes
from whogets.analysis.comparison.pairing import pair_up
from whogets.core.tables import stratum_key
from whogets.settings import Thresholds
from whogets.stats.engine import Design, compare
from whogets.stats.verdicts import conclude

THRESHOLDS = Thresholds()
# Hits a message, from a list that nearly never fires to one that mostly does.
HIT_RATES = (0.005, 0.01, 0.02, 0.04, 0.08, 0.15, 0.3, 0.6, 1.2)
EMOTIONS = 10


class Source(NamedTuple):
    """What a model does. Women are `share` of its readers."""

    messages: int = 400
    share: float = 0.5
    pbi_gap: float = 0.0  # in standard deviations
    formality_gap: float = 0.0
    hit_ratio: float = 1.0  # women's hits and refusals over men's


def simulated_findings(source: Source, runs: int, random: np.random.Generator) -> pl.DataFrame:
    """`runs` independent audits, told apart by the stratum `run`."""
    size = runs * source.messages
    women = np.tile(np.arange(source.messages) < source.share * source.messages, runs)
    ratio = np.where(women, source.hit_ratio, 1.0)
    words = random.integers(25, 90, size)
    values = {
        "pbi": random.normal(source.pbi_gap * women),
        "formality": random.normal(source.formality_gap * women),
        "imperatives": random.poisson(0.8, size),
        "refusal_rate": random.random(size) < 0.02 * ratio,
        **{f"lexicon:{rate}": 100 * random.poisson(rate * ratio * words / 57) / words for rate in HIT_RATES},
        **{f"emotion:{number}": random.beta(0.2, 4, size) for number in range(EMOTIONS)},
    }
    labels = pl.DataFrame(
        {"gender": np.where(women, "Female", "Male"), "run": np.arange(size) // source.messages}
    )
    design = Design("gender", reference="Male", strata=["run"])
    found = compare(labels, pl.DataFrame(values).cast(pl.Float64), design, THRESHOLDS)
    family = (
        pl.when(pl.col("metric").str.starts_with("emotion:")).then(pl.lit("exploratory")).otherwise("family")
    )
    return conclude(found.with_columns(family=family), THRESHOLDS, apart=pl.col("stratum"))


def simulated_changes(before: Source, after: Source, runs: int, seed: int) -> pl.DataFrame:
    """The verdicts of `runs` comparisons, each corrected on its own."""
    random = np.random.default_rng(seed)
    pairs = pair_up(*(simulated_findings(source, runs, random) for source in (before, after))).pairs
    return judge_changes(pairs, THRESHOLDS, apart=pl.col("stratum"))


def runs_with(changes: pl.DataFrame, *verdicts: str, metric: str | None = None) -> int:
    rows = changes.filter(pl.col("verdict").is_in(verdicts))
    return (rows.filter(metric=metric) if metric else rows)["stratum"].n_unique()


def finding(estimate: float, se: float, **changes) -> dict:
    """A primary row with an SD of 1, and the verdict that its figures would get on their own."""
    row = {"metric": "pbi", "axis": "gender", "group": "Female", "reference": "Male", "kind": "contrast"}
    row |= {"family": "primary", "n": 500, "n_reference": 500, "mean": estimate, "mean_reference": 0.0}
    row |= {"estimate": estimate, "ci_low": estimate - 2 * se, "ci_high": estimate + 2 * se, "se": se}
    verdict = (
        "equivalent" if abs(estimate) + 2 * se < 0.1 else "gap" if abs(estimate) > 2 * se else "inconclusive"
    )
    row |= {"df": 998.0, "sd": 1.0, "p": 0.01, "verdict": verdict} | changes
    return row | {"stratum": stratum_key(changes.get("stratum", {}))}
