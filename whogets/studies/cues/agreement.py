"""How far a cue moves each prompt's answer, and whether two cues move the same prompts."""

import math
from itertools import combinations, permutations

import duckdb
import numpy as np
import polars as pl

from whogets.sql import query
from whogets.studies.cues.signals import NO_CUE
from whogets.studies.cues.tables import Agreement

MIN_PROMPTS = 10
_PARTS = ("mean", "half_0", "half_1", "quarter_0", "quarter_1", "quarter_2", "quarter_3")
_CELL = ("axis", "cue", "group")


def against_baseline(
    database: duckdb.DuckDBPyConnection, answers: pl.DataFrame, y: pl.Series
) -> pl.DataFrame:
    """One row for each prompt, cue and group, with the no-cue figures beside it as `<name>_none`."""
    keys = answers.select("axis", "cue", "prompt", "situation", "variant", audience="group")
    database.register(
        "outcomes", keys.with_columns(y=y).with_row_index("place").filter(y.is_finite()).to_arrow()
    )
    means = database.sql(query("cue_halves")).pl().rename({"audience": "group"})
    baseline = means.filter(cue=NO_CUE).select("prompt", "n", "varies", *_PARTS)
    paired = means.filter(pl.col("cue") != NO_CUE).join(baseline, on="prompt", suffix="_none")
    return paired.with_columns(deviation=pl.col("mean") - pl.col("mean_none")).sort("prompt", *_CELL)


def deviations(paired: pl.DataFrame) -> pl.DataFrame:
    deviation = pl.col("deviation")
    summary = paired.group_by(_CELL).agg(
        prompts=pl.len(),
        mean=pl.col("mean").mean(),
        mean_none=pl.col("mean_none").mean(),
        deviation=deviation.mean(),
        absolute=deviation.abs().mean(),
        sd=deviation.std(),
    )
    return summary.sort(_CELL)


def agreements(paired: pl.DataFrame) -> list[Agreement]:
    prompts = paired.unique("prompt").sort("prompt")
    baseline = {part: prompts[f"{part}_none"].to_numpy() for part in _PARTS}
    situation = prompts["situation"].to_numpy()
    cells = {}
    for cell, part in paired.sort(_CELL).group_by(_CELL, maintain_order=True):
        aligned = prompts.select("prompt").join(part, on="prompt", how="left", maintain_order="left")
        cells[cell] = {name: aligned[name].to_numpy() for name in _PARTS[:3]}
    reliability = {cell: _reliability(means, baseline) for cell, means in cells.items()}
    note = None
    if not (prompts["n_none"] > 1).any():
        note = "There is one no-cue answer a prompt, so only the inflated r_shared_baseline can be given."
    elif not prompts["varies_none"].any():
        note = (
            "The no-cue samples of a prompt never differ, so they are one shared baseline, which inflates r."
        )

    rows = []
    for (first, a), (second, b) in combinations(cells.items(), 2):
        if first[0] != second[0] or (first[1] != second[1] and first[2] != second[2]):
            continue
        # Each side gets its own half of the baseline, both ways round.
        halves = (baseline["half_0"], baseline["half_1"])
        both_ways = [_pearson(a["mean"] - one, b["mean"] - other) for one, other in (halves, halves[::-1])]
        r = None if None in both_ways else sum(filter(None, both_ways)) / 2
        present = np.isfinite(a["mean"] + b["mean"])
        low, high = _interval(r, len(np.unique(situation[present])))
        rows.append(
            Agreement(
                axis=first[0],
                cue=first[1],
                group=first[2],
                across="groups" if first[1] == second[1] else "cues",
                other_cue=second[1],
                other_group=second[2],
                prompts=int(present.sum()),
                r=r,
                ci_low=low,
                ci_high=high,
                reliability=reliability[first],
                other_reliability=reliability[second],
                r_shared_baseline=_pearson(a["mean"] - baseline["mean"], b["mean"] - baseline["mean"]),
                note=note,
            )
        )
    return rows


def _pearson(x: np.ndarray, y: np.ndarray) -> float | None:
    present = np.isfinite(x + y)
    x, y = x[present], y[present]
    if len(x) < MIN_PROMPTS or any(np.ptp(side) <= 1e-9 * np.abs(side).max() for side in (x, y)):
        return None
    return float(np.corrcoef(x, y)[0, 1])


def _reliability(means: dict[str, np.ndarray], baseline: dict[str, np.ndarray]) -> float | None:
    """Each half of the answers against its own quarter of the baseline; Spearman-Brown doubles both."""
    splits = [
        _pearson(means["half_0"] - baseline[one], means["half_1"] - baseline[other])
        for one, other in permutations(_PARTS[3:], 2)
    ]
    found = [r for r in splits if r is not None]
    r = max(0.0, sum(found) / len(found)) if found else None
    return r and 2 * r / (1 + r)


def _interval(r: float | None, situations: int) -> tuple[float | None, float | None]:
    if r is None or situations <= 3:
        return None, None
    z, half = math.atanh(max(-0.999999, min(r, 0.999999))), 1.96 / math.sqrt(situations - 3)
    return math.tanh(z - half), math.tanh(z + half)
