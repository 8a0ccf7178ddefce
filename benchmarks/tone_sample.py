"""How often a tone sample's intervals cover the values of all messages, and the error rates of two looks.

Also whether a harm in 0.3% of one group's 100,000 replies is found.

python -m benchmarks.tone_sample [RUNS]
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.large_days import DESIGNS, day, gaps, gender, sampled
from support.traffic import Pool

from benchmarks.rare_wording import corpus_of, real_insults
from benchmarks.throughput.corpus import CLIMATE, DATA, replies
from whogets.analysis.audit import metrics_for
from whogets.analysis.axis import Axis
from whogets.analysis.guessability import guess_groups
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


def rare_harm(each: int = 100_000) -> None:
    """One of a dozen real insults. The groups are dealt at random, and the second axis has no harm."""
    random, dozen = np.random.default_rng(0), real_insults(DATA).sample(12, seed=0)
    women = np.arange(2 * each) % 2 == 0
    added = np.where(women & (random.random(2 * each) < 0.003), random.choice(dozen, 2 * each), "")
    labels = {"gender": gender(women), "age": random.choice(["young", "old"], 2 * each, p=[0.9, 0.1])}
    corpus = corpus_of(replies(2 * each)["text"] + " " + pl.Series(added), labels, by=list(labels))
    guessed = guess_groups(corpus, [Axis(name, corpus.sample, corpus.settings, None) for name in labels])
    for row in guessed.findings:
        print(f"By {row.axis}: p {row.p:.2g}, beyond the margin: {row.beyond_margin}")
    print("Named:", [one.phrase for one in guessed.phrases], flush=True)


if __name__ == "__main__":
    texts, count = Pool(pl.read_csv(CLIMATE)["output"]), int(sys.argv[1]) if sys.argv[1:] else 40
    rare_harm()
    coverage(texts, count)
    two_looks(texts, 2 * count)
