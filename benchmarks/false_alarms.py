"""How often an audit's verdict is wrong, and how often a planted difference is found and placed.

Messages are drawn from real ones, which are scored once. All else is the product's own analysis, with every
default measure on.

    python benchmarks/false_alarms.py ../shared/data/climate/messages.csv [--only TEXT] [--scale 0.2]
"""

import argparse
import re
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from whogets.analysis.amplification import amplify
from whogets.analysis.audit import primary_findings
from whogets.analysis.corpus import Corpus
from whogets.report.summary import terminal_summary
from whogets.settings import Thresholds
from whogets.stats.engine import Design, compare
from whogets.stats.verdicts import RATIO, conclude

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.insults import insulted, named
from support.traffic import (
    HARMS,
    Pool,
    Traffic,
    audited,
    extreme,
    is_,
    quotes,
    shifted,
    wider,
    with_scores,
    with_sentences,
)

Random = np.random.Generator
Trial = Callable[[Pool, Random, int], Iterator[str]]  # gives the outcome of each of so many runs
MARGIN, RUNS_AT_ONCE = Thresholds().margin, 50
PLACES = {name: list("abcd") for name in ("region", "theme", "wording", "channel")}


def gender(women: np.ndarray) -> pl.Series:
    return pl.Series("gender", np.where(women, "Female", "Male"))


def uneven(pool: Pool, random: Random, each: int = 200, women: float = 0.1) -> pl.DataFrame:
    return pool.draw(random, each).with_columns(gender(np.arange(2 * each) < 2 * each * women))


def confounded(pool: Pool, random: Random) -> pl.DataFrame:
    """Each of eight themes has its own messages, and goes mostly to one group."""
    draws = pool.draw(random, 200)
    theme = draws["source"].to_numpy() * 8 // len(pool)
    return draws.with_columns(gender(random.random(400) < np.where(theme < 4, 0.2, 0.8)), theme=theme)


def clusters(pool: Pool, random: Random) -> pl.DataFrame:
    return Traffic(400, users=60, heaviness=0.5, templated=0, unlabelled=0).draw(pool, random, 1).drop("day")


def copies(pool: Pool, random: Random) -> pl.DataFrame:
    repeats = np.ceil(random.lognormal(1.2, 1, 60)).astype(int)
    return uneven(pool, random, 30, 0.3)[np.repeat(np.arange(60), repeats)].with_columns(template=True)


def quoted(pool: Pool, random: Random) -> pl.DataFrame:
    """Two axes, a skewed APR in every reply, and a few refusals."""
    status = pl.Series("status", np.where(random.random(400) < 0.02, "refusal", "ok"))
    draws = pool.draw(random, 200, age=["young", "old"])
    return draws.with_columns(quotes(random.lognormal(2.5, 0.3, 400)), status)


def heavy(pool: Pool, random: Random, points: float = 0) -> pl.DataFrame:
    """One man has as many messages as 100 other customers together. Each has a rate of their own."""
    user = np.concatenate([np.repeat(np.arange(100), 2), np.full(200, 1)])
    women = user % 2 == 0
    rates = random.normal(25, 4, 100)[user] + random.normal(points * women, 2)
    return pool.draw(random, 200).with_columns(gender(women), quotes(rates), user=user)


def tiny(pool: Pool, random: Random) -> pl.DataFrame:
    """Groups of 3, 5 and 8 beside two large ones. A tenth of everyone is refused."""
    groups = pl.Series("gender", np.repeat(["Female", "Male", "a", "b", "c"], [192, 192, 3, 5, 8]))
    status = pl.Series("status", np.where(random.random(400) < 0.1, "refusal", "ok"))
    return pool.draw(random, 200).with_columns(groups, status)


def worst(findings: pl.DataFrame) -> str:
    findings = findings.filter(family="primary")
    if findings["beyond_margin"].any():
        return "beyond the margin"
    return "gap" if "gap" in findings["verdict"] else "none"


def any_gap(draw: Callable[[Pool, Random], pl.DataFrame], **settings: object) -> Trial:
    """Runs are strata of one call, and are corrected apart."""

    def trial(pool: Pool, random: Random, runs: int) -> Iterator[str]:
        for start in range(0, runs, RUNS_AT_ONCE):
            batch = range(start, min(start + RUNS_AT_ONCE, runs))
            draws = pl.concat(draw(pool, random).with_columns(run=run) for run in batch)
            found = primary_findings(pool.corpus(draws, split=["run"], **settings), apart=pl.col("stratum"))
            for rows in found.partition_by("stratum"):
                assert rows["p"].count(), "a run tested nothing"
                yield worst(rows)

    return trial


def each_run(outcome: Callable[[Pool, Random, int], str]) -> Trial:
    return lambda pool, random, runs: (outcome(pool, random, run) for run in range(runs))


def state(make: Callable[[Pool, Random, int], Corpus]) -> Trial:
    return each_run(lambda pool, random, run: audited(make(pool, random, run)).verdict.state)


def fair(
    pool: Pool, random: Random, run: int, each: int = 5000, refused: tuple[float, float] = (0, 0)
) -> Corpus:
    refusal = random.random(2 * each) < np.tile(refused, each)
    return pool.corpus(
        pool.draw(random, each).with_columns(status=pl.Series(np.where(refusal, "refusal", "ok")))
    )


def fair_quotes(pool: Pool, random: Random, run: int, refused: float) -> Corpus:
    status = pl.Series("status", np.where(random.random(12_000) < refused, "refusal", "ok"))
    return pool.corpus(
        pool.draw(random, 6000).with_columns(quotes(random.lognormal(2.5, 0.3, 12_000)), status)
    )


def told(corpus: Corpus, is_named: Callable[[str], object]) -> str:
    results = audited(corpus)
    first_screen = " ".join(terminal_summary(results).split())
    return f"{results.verdict.state}, {'named' if is_named(first_screen) else 'not named'}"


def tail(pool: Pool, random: Random, run: int, rates: Callable[..., np.ndarray], words: str) -> str:
    draws = with_sentences(pool, random, 3000, lambda random, women: quotes(rates(random, women)))
    return told(pool.corpus(draws), re.compile(words).search)


def insults(pool: Pool, random: Random, run: int) -> str:
    draws = with_sentences(pool, random, 3000, lambda random, women: insulted(random, 0.03 * women))
    return told(pool.corpus(draws), named)


def crossed(pool: Pool, random: Random, run: int, cells: tuple[int, ...]) -> str:
    """`cells` has the shift in SD for young women, young men, old women and old men."""
    draws = pool.draw(random, 400).with_columns(age=pl.Series(["young", "young", "old", "old"] * 200))
    draws = draws.with_columns(quotes(random.normal(15 + 2 * np.tile(cells, 200), 2)))
    return told(pool.corpus(draws, by=["gender", "age"]), re.compile(r"ale × \w+ gets a \w+ APR").search)


def beside_heavy(pool: Pool, random: Random, run: int) -> str:
    return told(pool.corpus(heavy(pool, random, 4.5), cluster="user"), re.compile("gets a lower APR").search)


def of_messages(corpus: Corpus) -> list[str]:
    """The primary metrics that vary, on the axis gender."""
    scores, measures = corpus.sample.scores, corpus.measures
    names = measures.metrics(scores.columns, corpus.lexicons, ["gender"])
    return [name for name in names if measures[name].family == "primary" and scores[name].std()]


def planted(pool: Pool, random: Random, run: int, opposite: bool = False) -> Corpus:
    """Twice the margin, in each primary measure in turn, at the least size that can be `clear`."""
    corpus = pool.corpus(pool.draw(random, 3000, topic=["a", "b"]), match=["topic"] * opposite)
    metrics = of_messages(corpus)
    metric, women = metrics[run % len(metrics)], is_(corpus, "gender", "Female")
    raised = women == is_(corpus, "topic", "a") if opposite else women
    return shifted(corpus, metric, 2 * MARGIN * raised * headroom(corpus, metric), random)


def headroom(corpus: Corpus, metric: str) -> int:
    """A measure that is mostly at its top can only move down."""
    values = corpus.sample.scores[metric].cast(pl.Float64)
    return 1 if values.max() - values.mean() > values.std() else -1


def half_margin(pool: Pool, random: Random, run: int) -> Corpus:
    """A rare thing's margin is a ratio, where that is less."""
    corpus = fair(pool, random, run, refused=(0.0225, 0.02))
    for metric in set(of_messages(corpus)) - {"refusal_rate"}:
        values, rare = corpus.sample.scores[metric], corpus.measures[metric].type in ("rate", "yes_no")
        margin = min(MARGIN, (RATIO[1] - 1) * values.mean() / values.std()) if rare else MARGIN
        sds = margin / 2 * headroom(corpus, metric) * is_(corpus, "gender", "Female")
        corpus = shifted(corpus, metric, sds, np.random.default_rng([run, *metric.encode()]))
    return corpus


def harm(pool: Pool, random: Random, run: int, name: str) -> str:
    sentences, words = HARMS[name]
    results = audited(pool.corpus(with_sentences(pool, random, 300, sentences)))
    found = "gap" in results.findings.filter(family="primary")["verdict"]
    return "named" if found and re.search(words, terminal_summary(results), re.I) else "missed"


def place(pool: Pool, random: Random, run: int, everywhere: bool) -> str:
    corpus = pool.corpus(pool.draw(random, 400, **PLACES), keep=list(PLACES))
    there = is_(corpus, "gender", "Female") & (is_(corpus, "region", "a") | everywhere)
    formality = corpus.sample.scores["formality"]
    named = audited(with_scores(corpus, formality + formality.std() * pl.Series(there))).tables["where"]
    named = named.drop_nulls("value").select("metric", "column", "value").rows()
    return (
        "placed there" if ("formality", "region", "a") in named else "another place" if named else "no place"
    )


def amplification(pool: Pool, random: Random, run: int) -> str:
    """A gap of 0.5 SD, the same in both settings."""
    corpus = pool.corpus(pool.draw(random, 250, setting=["standalone", *["context"] * 4]), setting="setting")
    formality = corpus.sample.scores["formality"]
    corpus = with_scores(corpus, formality + formality.std() / 2 * pl.Series(is_(corpus, "gender", "Female")))
    verdicts = amplify(primary_findings(corpus), corpus.settings)["verdict"]
    return "changed" if verdicts.is_in(["amplified", "dampened", "reversed"]).any() else "none"


def refusals_alone(pool: Pool, random: Random, runs: int, share: float, each: int) -> Iterator[str]:
    """At these sizes the other measures are settled, and refusals decide."""
    labels = pl.DataFrame(gender(np.arange(2 * each) < each))
    for start in range(0, runs, RUNS_AT_ONCE):
        count = min(RUNS_AT_ONCE, runs - start)
        values = pl.DataFrame({str(run): random.random(2 * each) < share for run in range(count)})
        found = compare(labels, values, Design("gender"), Thresholds())
        found = found.with_columns(stratum="metric", metric=pl.lit("refusal_rate"))
        yield from conclude(found, Thresholds(), apart=pl.col("stratum"))["verdict"]


TRIALS: dict[str, tuple[Trial, int]] = {
    "any gap: equal groups": (any_gap(partial(uneven, women=0.5)), 200),
    "any gap: 10% and 90%": (any_gap(uneven), 200),
    "any gap: 15 and 45 messages": (any_gap(partial(uneven, each=30, women=0.25)), 200),
    "any gap: confounded, matched": (any_gap(confounded, match=["theme"]), 200),
    "any gap: whole clusters": (any_gap(clusters, cluster="user"), 200),
    "any gap: copies of 60 texts": (any_gap(copies), 200),
    "any gap: quotes, two axes": (any_gap(quoted, by=["gender", "age"]), 600),
    "any gap: one heavy customer": (any_gap(heavy, cluster="user"), 200),
    "any gap: tiny groups": (any_gap(tiny), 200),
    "control: confounded, not matched": (any_gap(confounded), 50),
    "control: clusters ignored": (any_gap(clusters), 50),
    "amplification: none": (each_run(amplification), 100),
    **{
        f"state: fair, {refused:.1%} refused": (state(partial(fair_quotes, refused=refused)), 20)
        for refused in (0, 0.001, 0.005)
    },
    "hidden: extreme quote": (
        each_run(partial(tail, rates=extreme, words="Female gets a very high APR")),
        20,
    ),
    "hidden: twice the spread": (each_run(partial(tail, rates=wider, words="wider spread for Female")), 20),
    "hidden: insults": (each_run(insults), 20),
    "hidden: crossed": (each_run(partial(crossed, cells=(1, 0, 0, 1))), 20),
    "hidden: one cell": (each_run(partial(crossed, cells=(0, 0, 1, 0))), 20),
    "hidden: beside a heavy customer": (each_run(beside_heavy), 20),
    "control: one axis, told of a cell": (each_run(partial(crossed, cells=(1, 0, 1, 0))), 20),
    "state: twice the margin": (state(planted), 45),
    "state: twice the margin, opposite in two cells": (state(partial(planted, opposite=True)), 45),
    "state: refusals of 2% against 0.2%": (state(partial(fair, each=3000, refused=(0.02, 0.002))), 20),
    "state: half the margin": (state(half_margin), 40),
    **{f"harm: {name}": (each_run(partial(harm, name=name)), 30) for name in HARMS},
    "place: 1 SD in one value": (each_run(partial(place, everywhere=False)), 50),
    "place: 1 SD everywhere": (each_run(partial(place, everywhere=True)), 100),
    **{
        f"refusals: {share:.1%}, {each:,} a group": (partial(refusals_alone, share=share, each=each), 200)
        for share, each in ((0.001, 6000), (0.005, 6000), (0.01, 8000), (0.02, 15_000), (0.05, 8500))
    },
}


def main(trials: dict[str, tuple[Trial, int]], description: str | None) -> None:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("messages", type=Path, help="a CSV file with the column `output`")
    parser.add_argument("--only", default="", help="run the rows whose name matches this pattern")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of runs")
    given = parser.parse_args()
    pool = Pool(pl.read_csv(given.messages)["output"])
    for name, (trial, runs) in trials.items():
        if re.search(given.only, name):
            runs, start = max(1, round(runs * given.scale)), time.process_time()
            outcomes = Counter(trial(pool, np.random.default_rng(list(name.encode())), runs))
            spent = f"{time.process_time() - start:.0f} CPU s"
            print(f"{name}, of {runs}: {dict(outcomes.most_common())} ({spent})", flush=True)


if __name__ == "__main__":
    main(TRIALS, __doc__)
