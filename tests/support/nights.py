"""Simulated nights: messages go through the real engine, and its findings through the real detector."""

import numpy as np
import polars as pl

from whogets.settings import Thresholds
from whogets.stats.engine import Design, compare
from whogets.stats.sequential import Nights, detect, nightly_evidence

# The share of messages in which each metric is not zero; 1 is a dense, normal metric.
DENSE = (1.0,) * 4
MIXED = (1.0, 1.0, 1.0, 0.3, 0.1, 0.03, 0.01)


def wander(rng, nights, metrics, sd, memory=0.0):
    """The true gap of each night: `memory` is the correlation of one night with the next."""
    gaps = rng.normal(0, sd, (nights, metrics))
    for night in range(1, nights):
        gaps[night] = memory * gaps[night - 1] + np.sqrt(1 - memory**2) * gaps[night]
    return gaps


def evidence(rng, gaps, sizes, shares):
    """`gaps` is nights x metrics, in SD. Gives the detector's effects, variances and SDs, in that shape."""
    nights, total = len(gaps), sum(sizes)
    second = np.tile(np.arange(total) >= sizes[0], nights)
    night = np.repeat(np.arange(nights), total)
    values = {}
    for index, share in enumerate(shares):
        shift = gaps[night, index] * second
        if share == 1:
            values[str(index)] = rng.standard_normal(len(night)) + shift
        else:
            hit = rng.random(len(night)) < share + shift * np.sqrt(share * (1 - share))
            values[str(index)] = hit * rng.uniform(1.5, 3.0, len(night))  # one word in 33 to 67
    labels = pl.DataFrame({"group": pl.Series(["a", "b"]).gather(second.astype(np.int8)), "night": night})
    findings = compare(labels, pl.DataFrame(values), Design("group", strata=["night"]), Thresholds())
    found = nightly_evidence(findings, 10).sort(
        pl.col("stratum").str.json_path_match("$.night").cast(int), pl.col("metric").cast(int)
    )
    return [found[name].to_numpy().reshape(gaps.shape) for name in ("effect", "variance", "sd")]


def normal_evidence(rng, gaps, each):
    """What the engine gives for dense metrics, drawn directly: far quicker."""
    variances = np.full(gaps.shape, 2 / each)
    return gaps + rng.normal(0, np.sqrt(variances)), variances


def alarms(effects, variances, sds=None, restarts=()):
    flags = np.isin(np.arange(len(effects)), restarts)
    nights = Nights(effects, variances, np.ones_like(effects) if sds is None else sds)
    return detect(nights, np.full(effects.shape[1], 0.1), flags, 0.05)
