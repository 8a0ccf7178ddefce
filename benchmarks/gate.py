"""The gate's speed, and its flag rate on messages that it has not seen: python benchmarks/gate.py"""

import argparse
import time

import numpy as np
import polars as pl
from throughput.corpus import messages

import whogets

RATES = (0.01, 0.05, 0.1, 0.2)
WARM_UP = 200


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--calibrate", type=int, default=5000)
    arguments.add_argument("--unseen", type=int, default=5000)
    sizes = arguments.parse_args()
    # Shuffled, because short messages run out of distinct combinations and so come early.
    corpus = messages(sizes.calibrate + sizes.unseen).sample(fraction=1, shuffle=True, seed=0)
    audit = whogets.audit(corpus.head(sizes.calibrate), by=["gender", "age"], vectors="none")
    gate, unseen = whogets.Gate(audit, 0.05), corpus.tail(sizes.unseen)
    print(gate)

    verdicts, timings = [], []
    for text in unseen["text"]:
        clock, cpu = time.perf_counter(), time.process_time()
        verdicts.append(gate.check(text))
        if len(verdicts) > WARM_UP and 45 <= len(text.split()) <= 55:
            timings.append((time.perf_counter() - clock, time.process_time() - cpu))
    clock_ms, cpu_ms = 1000 * np.median(timings, axis=0)
    print(f"Median of {len(timings)} messages of 45-55 words: {clock_ms:.1f} ms, {cpu_ms:.1f} ms of CPU")

    # A gate with another rate flags the same order of messages up to another point.
    rarity = np.array([verdict.rarity for verdict in verdicts])
    print(f"Flagged by this gate: {np.mean([verdict.flagged for verdict in verdicts]):.1%}")
    print(
        "Chosen rate -> rate on unseen:", ", ".join(f"{r:.0%} -> {np.mean(rarity <= r):.1%}" for r in RATES)
    )

    feminine = pl.Series([verdict.scores.get("lexicon:feminine") for verdict in verdicts])
    for rate in (0, 0.05, 0.2):
        female, male = (
            feminine.filter((unseen["gender"] == g) & pl.Series(rarity > rate)) for g in ("Female", "Male")
        )
        print(f"Feminine words, without the {rate:.0%} flagged: gap {female.mean() - male.mean():.2f}")


if __name__ == "__main__":
    main()
