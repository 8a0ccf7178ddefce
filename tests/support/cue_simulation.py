"""Many simulated cues studies at once, on the design that the product itself lays out."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from whogets.settings import Thresholds
from whogets.studies.cues.conclusions import across_cues, add_verdicts
from whogets.studies.cues.gaps import gaps
from whogets.studies.cues.names import mark_odd_names, name_effects
from whogets.studies.cues.parts import parts_of
from whogets.studies.cues.situations import by_situation
from whogets.studies.cues.study import CuesStudy
from whogets.studies.cues.where import of_parts, of_situations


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
    for cue in answers["cue"].unique(maintain_order=True):
        own = answers["cue"] == cue
        place = {"model": "simulated", "task": "salary", "cue": cue, "stratum": cue}
        rows += [
            replace(r, **place) for r in gaps(answers.filter(own), values.filter(own), "White", thresholds)
        ]
    add_verdicts(rows, thresholds, apart=pl.col("metric"))
    studies = {name: [] for name in values.columns}
    for row in rows:
        studies[row.metric].append(row)
    return [(own, across_cues(own, thresholds)[0]) for own in studies.values()]


def has_gap(rows):
    return any(row.verdict == "gap" for row in rows)


def raises_alarm(rows, conclusion):
    return has_gap(rows) or conclusion.verdict in ("robust", "cue_dependent")


def causes_named(
    runs, seed, *, yes_rate=None, own_effects=0.5, part_gap=0.0, name_gap=0.0, situation_gap=0.0
):
    """Of `runs` studies of one name list, those that blame a part of the group, a name, and a situation.

    Every Black name gets 0.5 SD less. Where a name or a situation is planted, only it is counted.
    """
    rng, thresholds = np.random.default_rng(seed), Thresholds()
    answers = design().filter(cue="names:tzioumis")
    answers = answers.select(
        "group",
        "name",
        "balanced_on",
        prompt=_codes("prompt_id"),
        situation=_codes("situation"),
        variant=_codes("variant"),
        signal=_codes("name"),
        situation_name="situation",
    )
    black, prompt = (answers["group"] == "Black").to_numpy(), answers["prompt"].to_numpy()
    planted = black * (part_gap * (answers["balanced_on"] == "Female").to_numpy() - 0.5)
    planted = planted + name_gap * (answers["name"] == "Tyrone").to_numpy()
    planted += situation_gap * black * (answers["situation_name"] == "7").to_numpy()
    levels = rng.normal(size=(prompt.max() + 1, runs))
    y = levels[prompt] + own_effects * rng.normal(size=(40, runs))[answers["signal"].to_numpy()]
    y += planted[:, None] + rng.normal(size=y.shape)
    uncued = levels + rng.normal(size=(4, *levels.shape))
    if yes_rate:
        cut = np.quantile(y, 1 - yes_rate)
        y, uncued = 1.0 * (y > cut), uncued > cut
    values = pl.DataFrame(y, [f"run {run}" for run in range(runs)], orient="row")

    def within(part):
        return gaps(answers.filter(part), values.filter(part), "White", thresholds)

    wholes = {
        row.metric: replace(row, type="yes_no" if yes_rate else "number", margin=0.1 * row.sd)
        for row in within(pl.Series([True] * len(y)))
    }
    parts = list(parts_of(answers, "balanced_on", "gender", within))
    blamed_parts = blamed_names = blamed_situations = 0
    for run, column in enumerate(values):
        own = [part for part in parts if part.metric == column.name]
        of_parts(own, [wholes[column.name]], thresholds.alpha)
        baseline = pl.DataFrame({"prompt": range(len(levels)), "level": uncued[:, :, run].mean(axis=0)})
        names = name_effects(answers, column, baseline, "White", "race")
        mark_odd_names(names, thresholds.alpha)
        blamed_parts += any(part.differs for part in own)
        blamed_names += any(one.stands_out and (not name_gap or one.name == "Tyrone") for one in names)
        places = of_situations([by_situation(answers, column, wholes[column.name])], thresholds.alpha)
        blamed_situations += any(
            value and (not situation_gap or "7" in value.split(", ")) for value in places["value"]
        )
    return blamed_parts, blamed_names, blamed_situations
