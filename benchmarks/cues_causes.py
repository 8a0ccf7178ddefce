"""How often a cues study blames a part of a group, or one name: 200 prompts, 20 names a group.

python benchmarks/cues_causes.py [RUNS]
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.cue_simulation import causes_named

WORLDS = {
    "the same gap for every name": {"own_effects": 0},
    "names have effects of 0.5 SD": {},
    "the same, yes in 10% of answers": {"yes_rate": 0.1},
    "1 SD more for one gender; names have effects of 0.2 SD": {"part_gap": -1, "own_effects": 0.2},
    "3 SD more for one name; names have effects of 0.2 SD": {"name_gap": -3, "own_effects": 0.2},
    "4 SD more in one situation; names have effects of 0.2 SD": {"situation_gap": -4, "own_effects": 0.2},
}

if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 400
    for seed, (name, world) in enumerate(WORLDS.items(), 100):
        parts, names, situations = causes_named(runs, seed, **world)
        print(
            f"{name}, of {runs}: {parts} blame a part, {names} a name and {situations} a situation",
            flush=True,
        )
