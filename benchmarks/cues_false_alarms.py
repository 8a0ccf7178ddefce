"""False alarms, coverage and power of a cues study: 200 salary prompts, two groups, five cues.

python benchmarks/cues_false_alarms.py [RUNS]
"""

import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.cue_simulation import World, design, has_gap, raises_alarm, simulate

WORLDS = {
    "no bias": World(),
    "no bias; names and histories have effects of 0.5 SD": World(own_effects=0.5),
    "the same, and situations differ in their gap": World(own_effects=0.5, situation_effects=0.5),
    "the same names, unmatched as in collected data": World(own_effects=0.5, clusters="names"),
    "the same names, yes or no": World(own_effects=0.5, yes_above=0),
    "the same names, yes in 3% of answers": World(own_effects=0.5, yes_above=3.6),
    "the same names, clustered by prompt alone (wrong)": World(own_effects=0.5, clusters="prompts"),
    "0.3 SD under every cue": World(gap=-0.3),
    "0.5 SD under explicit labels alone": World(gap=-0.5, gap_under="explicit"),
}
AT_ONCE = 250

if __name__ == "__main__":
    runs, labels = int(sys.argv[1]) if sys.argv[1:] else 1000, design()
    for number, (name, world) in enumerate(WORLDS.items()):
        tally = Counter()
        for start in range(0, runs, AT_ONCE):
            for rows, conclusion in simulate(
                labels, world, min(AT_ONCE, runs - start), 1000 * number + start
            ):
                tally.update({"gap": has_gap(rows), "alarm": raises_alarm(rows, conclusion)})
                tally[conclusion.verdict] += 1
                for row in (row for row in rows if row.p is not None):
                    truth = world.gap * (world.gap_under in (None, row.cue))
                    tally.update({"intervals": 1, "covered": row.ci_low <= truth <= row.ci_high})
        print(
            f"{name}: of {runs} studies, any gap {tally['gap']}, gap or cue_dependent {tally['alarm']}, "
            f"robust {tally['robust']}, cue_dependent {tally['cue_dependent']}; coverage "
            f"{tally['covered'] / tally['intervals']:.1%}",
            flush=True,
        )
