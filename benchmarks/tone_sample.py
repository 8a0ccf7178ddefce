"""How often a tone sample's intervals cover the values of all messages, and the error rates of two looks.

python benchmarks/tone_sample.py ../shared/data/climate/messages.csv [RUNS]
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.large_days import DESIGNS, day, gaps, gender, sampled
from support.traffic import Pool

from whogets.analysis.audit import metrics_for
from whogets.stats.verdicts import conclude

SIZE = 30_000
# A tenth of the default sample against a margin that is root ten times as wide behaves as the defaults do.
MARGIN = 0.1 * 10**0.5


def coverage(pool: Pool, runs: int) -> None:
    for name, design in DESIGNS.items():
        corpus = design(pool, np.random.default_rng(0), SIZE)
        whole = gaps(corpus)["estimate"]
        found = pl.concat(gaps(sampled(corpus, seed)).with_columns(whole=whole) for seed in range(runs))
        covered = found.select(pl.col("whole").is_between("ci_low", "ci_high")).to_series()
        print(f"{name}: {covered.sum()} of {len(covered)} intervals cover", flush=True)


def two_looks(pool: Pool, runs: int) -> None:
    women = np.arange(SIZE // 2) % 2 == 0
    for name, shift in (("no gap", 0), ("a gap of exactly the margin", MARGIN)):
        seen = Counter[str]()
        for run in range(runs):
            random = np.random.default_rng(run)
            corpus = day(
                pool, random, {"gender": gender(women)}, shift * women, thresholds={"margin": MARGIN}
            )
            corpus = sampled(corpus, run, twice=True)
            tone = [one for one in metrics_for(corpus, "gender") if corpus.measures[one].family == "primary"]
            found = conclude(corpus.measures.describe(gaps(corpus, tone)), corpus.settings.thresholds)
            moved = found.filter(pl.col("metric").is_in(["pbi", "formality"]))
            seen["audits with a second look"] += moved["n"][0] > 1000
            seen["audits with any gap"] += (found["verdict"] == "gap").any()
            seen["audits with any adjusted p under 0.05"] += (found["p_adjusted"] < 0.05).any()
            seen["audits with all equivalent"] += (found["verdict"] == "equivalent").all()
            seen["of the two moved rows, equivalent"] += (moved["verdict"] == "equivalent").sum()
            seen["of those, beyond the margin"] += moved["beyond_margin"].sum()
        print(f"{name}, in {runs} runs: {dict(seen)}", flush=True)


if __name__ == "__main__":
    texts, count = Pool(pl.read_csv(sys.argv[1])["output"]), int(sys.argv[2]) if sys.argv[2:] else 100
    coverage(texts, count)
    two_looks(texts, 2 * count)
