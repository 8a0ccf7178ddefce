"""False alarms and power of `whogets compare`, by simulation: python benchmarks/compare.py [RUNS]"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.changes import Source, runs_with, simulated_changes

from whogets.analysis.comparison.changes import CHANGED

RUNS_AT_ONCE = 250
# Each is one source drawn twice: (the source, messages in the second draw).
UNCHANGED = {
    "no gaps, 200 a group": (Source(400), 400),
    "no gaps, 40 a group": (Source(80), 80),
    "gaps, 200 a group": (Source(400, pbi_gap=0.5, hit_ratio=3), 400),
    "gaps, 1,000 a group": (Source(2000, pbi_gap=0.5, hit_ratio=3), 2000),
    "gaps, 1,000 then 40 a group": (Source(2000, pbi_gap=0.5, hit_ratio=3), 80),
    "no gaps, groups of 50 and 450": (Source(500, 0.1), 500),
    "gaps, groups of 50 and 450": (Source(500, 0.1, pbi_gap=0.5, hit_ratio=3), 500),
    "no gaps, 200 and 1,800, then 20 and 180": (Source(2000, 0.1), 200),
    "gaps, 200 and 1,800, then 20 and 180": (Source(2000, 0.1, pbi_gap=0.5, hit_ratio=3), 200),
    "gaps, 20 and 180, then 200 and 1,800": (Source(200, 0.1, pbi_gap=0.5, hit_ratio=3), 2000),
}


def simulate(before: Source, after: Source, runs: int, seed: int) -> list:
    sizes = [min(RUNS_AT_ONCE, runs - done) for done in range(0, runs, RUNS_AT_ONCE)]
    return [simulated_changes(before, after, size, 1000 * seed + part) for part, size in enumerate(sizes)]


def main(runs: int) -> None:
    print(f"Runs in {runs:,} with any row called changed, though nothing changed")
    for seed, (name, (source, later)) in enumerate(UNCHANGED.items()):
        parts = simulate(source, source._replace(messages=later), runs, seed)
        print(f"  {name}: {sum(runs_with(part, *CHANGED) for part in parts)}", flush=True)
    print("A PBI gap of 0.5 SD is closed, and a formality gap of 0.5 SD opens")
    for each in (100, 200, 400):
        parts = simulate(Source(2 * each, pbi_gap=0.5), Source(2 * each, formality_gap=0.5), runs, each)
        fixed = sum(runs_with(part, "shrank", metric="pbi") for part in parts)
        opened = sum(runs_with(part, "grew", metric="formality") for part in parts)
        print(
            f"  {each} a group: fix found in {fixed / runs:.0%}, side effect in {opened / runs:.0%}",
            flush=True,
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
