"""Many simulated cues studies at once, on the design that the product itself lays out."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from whogets import sql
from whogets.settings import Thresholds
from whogets.studies.cues.conclusions import across_cues, add_verdicts
from whogets.studies.cues.gaps import gaps
from whogets.studies.cues.study import CuesStudy


@dataclass(frozen=True)
class World:
    """Effects are in standard deviations of the answers to one prompt."""

    gap: float = 0.0
    gap_under: str | None = None  # one cue; None is every cue
    own_effects: float = 0.0  # of each name and history
    situation_effects: float = 0.0  # a group gap that differs by situation, and averages zero
    yes_above: float | None = None  # makes the answers yes or no
    clusters: str = "sets"  # or `names`, each alone and met at random as in collected data; or `prompts` only


def design(prompts=200):
    study = CuesStudy(
        kind="cues",
        models=[{"provider": "offline", "model": "simulated"}],
        audience={"race": ["Black", "White"]},
        tasks=["salary"],
        prompts=prompts,
        probes=0,
    )
    return study.build_prompts(None)["labels"].struct.unnest().filter(pl.col("cue") != "none")


def _codes(*columns):
    return pl.struct(columns).rank("dense").cast(pl.Int64) - 1


def simulate(labels, world, runs, seed):
    """Each run's gaps and its one conclusion."""
    rng = np.random.default_rng(seed)
    if world.clusters == "names":
        labels = labels.with_columns(pl.col("variant").shuffle(seed).over("cue", "group"))
    sampled = pl.col("variant") != ""
    clusters = {
        "sets": _codes("variant"),
        "names": _codes("variant", "group"),
        "prompts": pl.lit(None, pl.Int64),
    }
    answers = labels.select(
        "cue",
        "group",
        prompt=_codes("prompt_id"),
        situation=_codes("situation"),
        variant=pl.when(sampled).then(clusters[world.clusters]),
        signal=_codes("cue", "variant", "group"),
        sampled=sampled,
        planted=(pl.col("group") == "Black") & (pl.col("cue") == (world.gap_under or pl.col("cue"))),
        side=(pl.col("group") == "Black") - 0.5,
    )

    def effect(column, sd):
        codes = answers[column].to_numpy()
        return sd * rng.normal(size=(codes.max() + 1, runs))[codes]

    y = effect("situation", 1.5) + effect("prompt", 0.5) + rng.normal(size=(answers.height, runs))
    y += answers["sampled"].to_numpy()[:, None] * effect("signal", world.own_effects)
    y += answers["side"].to_numpy()[:, None] * effect("situation", world.situation_effects)
    y += answers["planted"].to_numpy()[:, None] * world.gap
    y = y + 30 if world.yes_above is None else (y > world.yes_above).astype(float)
    values = pl.DataFrame(y, [f"run {run}" for run in range(runs)], orient="row")

    rows, thresholds = [], Thresholds()
    with sql.connect() as database:
        for cue in answers["cue"].unique(maintain_order=True):
            own = answers["cue"] == cue
            place = {"model": "simulated", "task": "salary", "cue": cue, "stratum": cue}
            rows += [
                r | place
                for r in gaps(database, answers.filter(own), values.filter(own), "White", thresholds)
            ]
    add_verdicts(rows, thresholds, apart=pl.col("metric"))
    studies = {name: [] for name in values.columns}
    for row in rows:
        studies[row["metric"]].append(row)
    return [(own, across_cues(own, thresholds)[0]) for own in studies.values()]


def has_gap(rows):
    return any(row["verdict"] == "gap" for row in rows)


def raises_alarm(rows, conclusion):
    return has_gap(rows) or conclusion["verdict"] in ("robust", "cue_dependent")
