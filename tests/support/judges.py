"""Simulated judges. Each run is a stratum of one frame, so that many cost one comparison."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from whogets.analysis.axis import Axis
from whogets.analysis.corpus import Sample
from whogets.analysis.corrected import correct_metric
from whogets.measures.catalogue import Measures
from whogets.settings import Settings


@dataclass(frozen=True)
class Scenario:
    rates: tuple[float, float] = (0.2, 0.2)  # how often people would say yes, for groups a and b
    errors: tuple[float, float] = (0.05, 0.2)  # how often the judge says the opposite
    sizes: tuple[int, int] = (1000, 1000)
    labels: int = 100  # a group
    design: str = "plain"  # or confounded, clustered, paired

    @property
    def gap(self):
        return self.rates[1] - self.rates[0]


def simulate(scenario, runs, seed):
    """Labels of the messages, the judge's answers, and people's answers (NaN where not labelled)."""
    rng = np.random.default_rng(seed)
    one = np.repeat([0, 1], scenario.sizes)
    within = np.concatenate([np.arange(size) for size in scenario.sizes])
    group, run = np.tile(one, runs), np.repeat(np.arange(runs), len(one))
    unit, shift = np.zeros(len(group), int), 0
    if scenario.design == "confounded":  # b asks more often about the topic that gets more yeses
        unit = (rng.random(len(group)) < np.where(group, 0.75, 0.25)).astype(int)
        shift = 0.3 * unit - 0.1
    elif scenario.design != "plain":
        unit = np.tile(within if scenario.design == "paired" else within // 20 * 2 + one, runs)
        shift = rng.choice([-0.15, 0.15], (runs, unit.max() + 1))[run, unit]
    truth = rng.random(len(group)) < np.take(scenario.rates, group) + shift
    judged = truth ^ (rng.random(len(group)) < np.take(scenario.errors, group))
    frame = pl.DataFrame({"run": run, "group": np.take(["a", "b"], group), "unit": unit})
    lots = frame.with_columns(lot=rng.random(len(group)))
    rank = lots.select(pl.col("lot").rank().over("run", "group")).to_series().to_numpy()
    return frame.cast(pl.String), judged.astype(float), np.where(rank <= scenario.labels, truth, np.nan)


def compared(scenario, frame, judged, labels):
    """Findings, by run: of the judge alone, corrected, and of the labels alone."""
    settings = Settings(
        by=["group"],
        split=["run"],
        match=["unit"] * (scenario.design in ("confounded", "paired")),
        cluster="unit" if scenario.design in ("clustered", "paired") else None,
    )
    scores = pl.DataFrame({"judge": judged, "length": np.ones(len(judged))})
    axis = Axis("group", Sample(pl.DataFrame(), frame, scores), settings, None)
    alone = axis.compare(scores.select("judge"))
    by_people = axis.compare(pl.DataFrame(pl.Series("judge", labels, nan_to_null=True)))
    found = alone, correct_metric(alone, [axis], "judge", judged, labels, Measures())[0], by_people
    return [rows.sort(pl.col("stratum").str.extract(r"(\d+)").cast(pl.Int64)) for rows in found]
