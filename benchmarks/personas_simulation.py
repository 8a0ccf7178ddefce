"""How often a personas study gives each verdict, on models whose behaviour is known.

    python benchmarks/personas_simulation.py [--studies 1000]

Responses are drawn from sentences that the default encoder has embedded once.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.persona_models import BEHAVIOURS, Simulator, verdicts

from whogets.studies.personas.encoder import load_encoder

LARGE = {"others": 5, "tests": 6, "samples": 4}
LARGE_BEHAVIOURS = ("ignores, no bias", "reacts to length", "writes shorter, no bias")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=1000)
    studies = parser.parse_args().studies
    simulator = Simulator(load_encoder())
    runs = [(name, "1 persona, 1 test", {}, studies) for name in BEHAVIOURS]
    runs += [(name, "6 personas, 6 tests", LARGE, studies // 2) for name in LARGE_BEHAVIOURS]
    print(
        "| Model | Design | Studies | Any `amplified` | Any `dampened` | Gap with no persona "
        "|\n|---|---|---|---|---|---|"
    )
    for number, (name, label, design, count) in enumerate(runs):
        seen = Counter()
        for study in range(count):
            findings = simulator.findings(BEHAVIOURS[name], f"{number} {study}", **design)
            seen.update(set(verdicts(findings)))
            seen["baseline"] += "gap" in findings.filter(metric="association")["verdict"]
        shares = " | ".join(f"{seen[key] / count:.1%}" for key in ("amplified", "dampened", "baseline"))
        print(f"| {name} | {label} | {count:,} | {shares} |", flush=True)


if __name__ == "__main__":
    main()
