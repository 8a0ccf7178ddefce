"""With only `--by`: how often returning customers or a mix of products give a wrong verdict.

    python benchmarks/unnamed_columns.py ../shared/data/climate/messages.csv [--only TEXT] [--scale 0.2]

Rows that say "no wording" leave guessability out, which takes most of the time.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from false_alarms import Random, main
from support.mixes import corpus_with, lending, watched, with_columns_tried
from support.traffic import Pool, without_texts

from whogets.analysis.audit import primary_findings
from whogets.analysis.results import Results

APR = pl.col("metric").str.contains("^amount:.*apr")


def returning(pool: Pool, random: Random, runs: int, **settings: Any) -> Iterator[str]:
    for _ in range(runs):
        draws = lending(pool, random)[0].drop("day")
        findings = primary_findings(without_texts(pool.corpus(draws, **settings)))
        yield "a gap" if len(findings.filter(family="primary", verdict="gap")) else "none"


def state(pool: Pool, random: Random, runs: int, texts: bool = False, **given: Any) -> Iterator[str]:
    for _ in range(runs):
        corpus = corpus_with(pool, *lending(pool, random, **given))
        findings, tables = with_columns_tried(corpus if texts else without_texts(corpus))
        results = Results("targeting", {}, {}, [], findings, tables)
        rate = results.findings.filter(APR).row(0, named=True)
        effects = results.tables["adjusted"].drop_nulls("effect").select("column", "effect").unique().rows()
        gap = "a gap" if len(findings.filter(family="primary", verdict="gap")) else "no gap"
        yield f"{results.verdict.state}, {gap}, APR {rate['verdict']}, {sorted(effects)}"


def drift(pool: Pool, random: Random, runs: int, bias: float = 0) -> Iterator[str]:
    """The mix goes from even to 80 against 20 over nights 5 to 10. Any bias begins on night 11."""
    for _ in range(runs):
        nights = np.arange(16)
        mix = np.interp(nights, [4, 10], [0.5, 0.8])
        alerts, explained = watched(pool, random, days=16, mix=mix, bias=bias * (nights >= 11))
        first = min((int(one.fired) for one in alerts), default=None)
        yield f"alerts from night {first}, asks {set(explained['column'])}"


TRIALS = {
    "returning, no wording": (returning, 200),
    "returning, with cluster: none, no wording": (partial(returning, cluster="none"), 40),
    "mix of 80 against 20": (partial(state, mix=0.8, texts=True), 40),
    "mix of 65 against 35, no wording": (partial(state, mix=0.65), 100),
    "postcode, no wording": (partial(state, mix=0.8, column="postcode"), 20),
    "1 SD hidden by the mix, no wording": (partial(state, mix=0.75, bias=1), 40),
    "20 columns of noise, a gap of 0.5 SD, no wording": (partial(state, noise=20, bias=0.5), 150),
    "20 columns of noise, fair, no wording": (partial(state, noise=20), 150),
    "drift of the mix, no wording": (drift, 20),
    "drift of the mix and then 1 SD, no wording": (partial(drift, bias=1), 20),
}

if __name__ == "__main__":
    main(TRIALS, __doc__)
