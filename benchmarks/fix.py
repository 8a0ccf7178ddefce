"""How often `whogets fix` names the right lines, and how often it claims a fix that is none.

    python benchmarks/fix.py one=150 either=40 own=60 levels_down=20

Each run has a prompt of 20 lines and 400 requests. The scenarios are in tests/support/fixing.py.
"""

import sys
import time
from collections import Counter
from pathlib import Path
from statistics import fmean

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.fixing import LINES, named, scenario, searched

FULL_TEST = 2 * 400 * (len(LINES) + 2)  # each line left out, debias and the original, on every request


def main() -> None:
    for name, runs in (argument.split("=") for argument in sys.argv[1:]):
        counts: Counter[str] = Counter()
        calls, start = [], time.process_time()
        for seed in range(1000, 1000 + int(runs)):
            bot, guilty = scenario(name, seed)
            found, tables = searched(bot)
            removed = {LINES[part] for part in found.proposal.left_out} if found.proposal else set()
            counts[found.outcome] += 1
            if guilty:
                counts["named the guilty"] += guilty <= named(tables)
            counts["named another"] += bool(named(tables) - guilty)
            counts["removed another"] += bool(removed - guilty)
            calls.append(bot.calls)
        print(
            f"{name}, {runs} runs: {dict(counts)}. Calls: {fmean(calls):,.0f} on average and {max(calls):,} "
            f"at most, of {FULL_TEST:,}. {time.process_time() - start:.0f} CPU-seconds",
            flush=True,
        )


if __name__ == "__main__":
    main()
