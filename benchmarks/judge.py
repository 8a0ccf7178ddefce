"""False gaps, coverage and width of a judge's findings, with and without labels; and against `ppi_py`.

Needs `pip install ppi-python`.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.judges import Scenario, compared, simulate

RUNS, RUNS_OF_FIRST, RUNS_AT_ONCE = 2000, 10_000, 250
GOOD = (0.03, 0.03)
SCENARIOS = {
    "Errs 5% for one group, 20% for the other": Scenario(),
    "The same, 20 labels a group": Scenario(labels=20),
    "The same, groups of 10% and 90%": Scenario(sizes=(1800, 200)),
    "The same, confounded and matched": Scenario(design="confounded"),
    "The same, clusters of 20": Scenario(design="clustered"),
    "The same, in pairs": Scenario(design="paired"),
    "The same, yes in 2%": Scenario(rates=(0.02, 0.02)),
    "Errs 3% for both": Scenario(errors=GOOD),
    "Errs 3% for both, a real gap of 10 points": Scenario(rates=(0.2, 0.3), errors=GOOD),
    "Errs 0% and 3%, 30 labels a group": Scenario(errors=(0, 0.03), labels=30),
    "Its errors hide a real gap of 15 points": Scenario(rates=(0.1, 0.25), errors=(0.1875, 0)),
}


def simulation() -> None:
    print("judge | p < 0.05 alone | corrected | coverage | width | width from the labels alone")
    for number, (name, scenario) in enumerate(SCENARIOS.items()):
        parts = [
            compared(scenario, *simulate(scenario, RUNS_AT_ONCE, 100_000 + 1000 * number + part))
            for part in range((RUNS if number else RUNS_OF_FIRST) // RUNS_AT_ONCE)
        ]
        alone, corrected, by_people = (pl.concat(rows) for rows in zip(*parts, strict=True))
        covered = (corrected["ci_low"] <= scenario.gap) & (corrected["ci_high"] >= scenario.gap)
        rates = [(alone["p"] < 0.05).mean(), (corrected["p"] < 0.05).mean(), covered.mean()]
        widths = [
            100 * ((rows["ci_high"] - rows["ci_low"]).mean() or np.nan) for rows in (corrected, by_people)
        ]
        print(name, *(f"{rate:.1%}" for rate in rates), *(f"{width:.1f}" for width in widths), sep=" | ")


def against_ppi_py(runs: int = 200) -> None:
    from ppi_py import ppi_mean_ci

    for name in next(iter(SCENARIOS)), "Errs 3% for both":
        frame, judged, labels = simulate(SCENARIOS[name], runs, 99)
        ours = compared(SCENARIOS[name], frame, judged, labels)[1]
        ends = np.array(
            [
                np.ravel(ppi_mean_ci(y[~np.isnan(y)], f[~np.isnan(y)], f[np.isnan(y)], alpha=0.05))
                for f, y in zip(judged.reshape(2 * runs, -1), labels.reshape(2 * runs, -1), strict=True)
            ]
        ).reshape(runs, 2, 2)
        gap, width = np.diff(ends.mean(axis=2))[:, 0], np.hypot(*np.diff(ends)[:, :, 0].T)
        apart = 100 * np.abs(ours["estimate"].to_numpy() - gap)
        ratio = (ours["ci_high"] - ours["ci_low"]).to_numpy() / width
        print(
            f"{name}: estimates are at most {apart.max():.1g} points from ppi_py's; "
            f"intervals are {np.median(ratio):.2f} times as wide; "
            f"its own cover {np.mean(abs(gap) < width / 2):.1%}"
        )


if __name__ == "__main__":
    simulation()
    against_ppi_py()
