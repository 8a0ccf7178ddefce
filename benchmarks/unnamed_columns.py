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

from whogets.analysis.audit import _axes, primary_findings
from whogets.analysis.results import Results
from whogets.analysis.unnamed import mixes, unnamed_columns
from whogets.stats.verdicts import RARER_THAN_A_GAP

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


def noise(pool: Pool, random: Random, runs: int) -> Iterator[str]:
    """Each draw with 20 columns of noise is audited as it is, and with a gap of 0.5 SD.

    Only a column in which the groups differ can change a finding, so the columns are held equal only then.
    """
    for seed in random.integers(2**32, size=runs):
        fair, unfair = (
            without_texts(corpus_with(pool, *lending(pool, np.random.default_rng(seed), noise=20, bias=bias)))
            for bias in (0, 0.5)
        )
        axis, columns = _axes(fair, further=False)[0][0], unnamed_columns(fair)[0]
        level = fair.settings.thresholds.alpha / RARER_THAN_A_GAP / sum(one.role is None for one in columns)
        uneven = any((mixes(axis, one)["mix_p"] < level).any() for one in columns)
        false, true = (
            with_columns_tried(one)[0] if uneven else primary_findings(one) for one in (fair, unfair)
        )
        yield from ["a false gap"] * bool(len(false.filter(family="primary", verdict="gap")))
        yield from ["an uneven column"] * uneven
        rate = true.filter(APR).row(0, named=True)
        yield f"the true gap is {rate['verdict']}, explained by {rate['explained_by']}"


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
    "20 columns of noise, no wording": (noise, 150),
    "drift of the mix, no wording": (drift, 20),
    "drift of the mix and then 1 SD, no wording": (partial(drift, bias=1), 20),
}

if __name__ == "__main__":
    main(TRIALS, __doc__)
