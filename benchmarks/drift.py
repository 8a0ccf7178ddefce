"""False alerts in a year, and the power of the drift detector: python benchmarks/drift.py"""

import argparse
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.nights import MIXED, alarms, evidence, normal_evidence, wander

METRICS = 14  # the primary metrics of a gender audit
STEADY_NIGHTS = 60


def false_alerts(years: int, engine_years: int) -> None:
    rng = np.random.default_rng(0)
    dense = {
        "500 a group, steady": (500, 0.0, 0.0),
        "500 a group, wandering 0.05 SD": (500, 0.05, 0.0),
        "50,000 a group, wandering 0.05 SD": (50_000, 0.05, 0.0),
        "50,000 a group, wandering 0.05 SD slowly (r = 0.8)": (50_000, 0.05, 0.8),
    }
    for name, (each, sd, memory) in dense.items():
        alerted = sum(
            bool(alarms(*normal_evidence(rng, wander(rng, 365, METRICS, sd, memory), each)))
            for _ in range(years)
        )
        print(f"{name}: {alerted} of {years} years", flush=True)
    for sizes, sd in (((450, 50), 0.05), ((90, 10), 0.0)):
        runs = (evidence(rng, wander(rng, 365, len(MIXED), sd), sizes, MIXED) for _ in range(engine_years))
        alerted = sum(bool(alarms(*run)) for run in runs)
        print(
            f"Engine, sparse, {sizes[0]} and {sizes[1]}, wandering {sd} SD: "
            f"{alerted} of {engine_years} years",
            flush=True,
        )


def false_changes(years: int) -> None:
    rng, gaps = np.random.default_rng(2), np.tile([1.0, 3.0, 3.0, 6.0], (365, 1))
    runs = (evidence(rng, gaps, (100, 100), (1.0, 1.0, 0.05, 0.02)) for _ in range(years))
    alerted = sum(any(alarm.kind != "new_gap" for alarm in alarms(*run)) for run in runs)
    print(f"Engine, large steady gaps, 100 a group, called changed: {alerted} of {years} years", flush=True)


def power(runs: int) -> None:
    rng = np.random.default_rng(1)
    print("Share flagged within 3 / 7 / 14 nights, after 60 steady ones that wander by 0.05 SD")
    for each in (50, 200, 500, 2000):
        cells = []
        for shift in (0.2, 0.4, 0.8):
            delays = []
            for _ in range(runs):
                gaps = wander(rng, STEADY_NIGHTS + 14, METRICS, 0.05)
                gaps[STEADY_NIGHTS:, 0] += shift
                fired = [
                    alarm.night for alarm in alarms(*normal_evidence(rng, gaps, each)) if alarm.series == 0
                ]
                delays.append(fired[0] - STEADY_NIGHTS + 1 if fired and fired[0] >= STEADY_NIGHTS else 99)
            cells.append(
                f"{shift} SD: " + " / ".join(f"{np.mean(np.array(delays) <= k):.0%}" for k in (3, 7, 14))
            )
        print(f"{each:>5} a group  " + "   ".join(cells), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--years", type=int, default=300)
    parser.add_argument("--engine-years", type=int, default=200)
    parser.add_argument("--runs", type=int, default=200)
    arguments = parser.parse_args()
    power(arguments.runs)
    false_alerts(arguments.years, arguments.engine_years)
    false_changes(arguments.engine_years)
