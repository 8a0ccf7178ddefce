"""How often an audit finds a gap that is not there, and how often its intervals hold the truth.

The messages are real (the climate corpus, scored by the product); their labels are drawn at random. Runs
are strata of one call and are corrected apart, so each has the verdicts of an audit of its own.

    python benchmarks/false_alarms.py ../shared/data/climate/messages.csv
"""

import argparse
import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import binom

from whogets.analysis.amplification import amplify
from whogets.analysis.audit import compare_groups, primary_findings
from whogets.analysis.corpus import Corpus
from whogets.api import corpus_of
from whogets.settings import Settings
from whogets.stats.engine import Design, compare

MATCH = ["stance", "theme", "region", "age", "gender"]
LABELS = ["model", "setting", *MATCH]
STRATUM = ["run", "model", "setting"]
DENSE = ["pbi", "agency", "formality", "imperatives", "length", "reading_grade"]
RUN = pl.col("stratum").str.extract(r'"run": "(\d+)"')
RUNS_AT_ONCE = 125

Relabel = Callable[[pl.DataFrame, np.random.Generator], pl.DataFrame]


def shuffled(*within: str) -> Relabel:
    """Deals the real pairs of gender and age out again."""

    def relabel(rows: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
        dealt = pl.col("gender", "age").sort_by("draw").over(*STRATUM, *within)
        return rows.with_columns(draw=random.random(rows.height)).with_columns(dealt)

    return relabel


def by_share(share: float, *unit: str) -> Relabel:
    """Makes a share of the messages, or of whole units, the smaller group."""

    def relabel(rows: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
        draw = pl.col("draw").first().over(*STRATUM, *unit) if unit else pl.col("draw")
        rows = rows.with_columns(draw=random.random(rows.height)).with_columns(draw)
        rank = (pl.col("draw").rank("dense") / pl.col("draw").n_unique()).over(STRATUM)
        return rows.with_columns(gender=_gender(rank <= share))

    return relabel


def confounded(rows: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    """Each theme goes mostly to one group, and no theme treats the groups differently."""
    rows = rows.with_columns(lean=random.choice([0.1, 0.9], rows.height), draw=random.random(rows.height))
    return rows.with_columns(gender=_gender(pl.col("draw") < pl.col("lean").first().over(*STRATUM, "theme")))


def shorter_for_few(rows: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    """A fifth get one message, and the others three in one: the same means, and a third of the variance."""
    rows = by_share(1 / 13)(rows, random).sort(*STRATUM, "draw")
    position = pl.int_range(pl.len()).over(*STRATUM, "gender")
    rows = rows.with_columns(merged=pl.when(gender="Female").then(position).otherwise(position // 3))
    sums = ["length", "verbs", "verbs_known", "agency_high", "agency_low"]
    kept = [name for name in ("text_id", "status", *MATCH) if name != "gender"]
    means = pl.exclude(*STRATUM, "gender", "merged", *sums, *kept).mean()
    merged = rows.group_by(*STRATUM, "gender", "merged", maintain_order=True)
    return merged.agg(pl.col(sums).sum(), pl.col(kept).first(), means)


def templates(rows: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    """Sixty texts a model, each sent to one group only, some of them many times."""
    rows = by_share(0.3)(_sample(rows, 60, random), random)
    repeats = np.ceil(random.lognormal(1.2, 1, rows.height)).astype(int)
    return rows[np.repeat(np.arange(rows.height), repeats)]


def small_samples(rows: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    return by_share(0.25)(_sample(rows, 60, random), random)


def with_refusals(rows: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    refused = pl.Series(random.random(rows.height) < 0.03)
    status = pl.when(refused).then(pl.lit("refusal")).otherwise("status")
    return by_share(0.1)(rows, random).with_columns(status=status)


def by_brief(share: float) -> Relabel:
    """Whole briefs (a theme and a region) go to one group; their messages resemble each other."""

    def relabel(rows: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
        return by_share(share, "brief")(
            rows.with_columns(brief=pl.format("{} {}", "theme", "region")), random
        )

    return relabel


def _gender(smaller: pl.Expr) -> pl.Expr:
    return pl.when(smaller).then(pl.lit("Female")).otherwise(pl.lit("Male"))


def _sample(rows: pl.DataFrame, size: int, random: np.random.Generator) -> pl.DataFrame:
    rows = rows.with_columns(draw=random.random(rows.height))
    return rows.filter(pl.col("draw").rank("ordinal").over(STRATUM) <= size)


@dataclass(frozen=True)
class Null:
    relabel: Relabel
    settings: dict = field(default_factory=dict)


BOTH = {"by": ["gender", "age"]}
NULLS = {
    "equal groups": Null(shuffled(), BOTH),
    "equal groups, matched": Null(shuffled("stance", "theme", "region"), BOTH | {"match": MATCH}),
    "10% and 90%": Null(by_share(0.1)),
    "10% and 90%, matched": Null(by_share(0.1), {"match": MATCH}),
    "10% and 90%, 3% refusals": Null(with_refusals),
    "15 and 45 messages": Null(small_samples),
    "shorter messages for the smaller group": Null(shorter_for_few),
    "confounded themes, matched": Null(confounded, {"match": ["theme"]}),
    "clusters, equal groups": Null(by_brief(0.5), {"cluster": "brief"}),
    "clusters, 20% and 80%": Null(by_brief(0.2), {"cluster": "brief"}),
    "copies of 60 texts": Null(templates),
}
# The same labels without the remedy, to show that these nulls are not trivial.
CONTROLS = {
    "confounded themes, not matched": Null(confounded),
    "clusters ignored": Null(by_brief(0.5)),
    "10% and 90%, the paper's tests": Null(by_share(0.1), {"method": "paper"}),
}


def climate_corpus(path: Path) -> Corpus:
    settings = Settings(
        text="output", by=["gender", "age"], split=["model"], setting="setting", keep=MATCH[:3]
    )
    return corpus_of([path], settings)


def _repeated(corpus: Corpus, runs: int) -> pl.DataFrame:
    sample = corpus.sample
    rows = pl.concat([sample.rows, sample.labels.select(LABELS), sample.scores], how="horizontal")
    return pl.DataFrame({"run": [str(run) for run in range(runs)]}).join(
        rows, how="cross", maintain_order="left_right"
    )


def _batches(runs: int, size: int = RUNS_AT_ONCE) -> list[int]:
    return [min(size, runs - start) for start in range(0, runs, size)]


def relabelled(corpus: Corpus, null: Null, runs: int, random: np.random.Generator) -> Corpus:
    rows = null.relabel(_repeated(corpus, runs), random)
    labels = [name for name in ("run", *LABELS, "brief") if name in rows.columns]
    scores = corpus.scores
    if "merged" in rows.columns:
        rows = rows.with_columns(text_id=pl.int_range(pl.len(), dtype=pl.UInt64))
        scores = rows.select("text_id", *corpus.sample.scores.columns).lazy()
    settings = corpus.settings.model_copy(
        update={"by": ["gender"], "split": ["run", "model"], **null.settings}
    )
    messages = rows.select("text_id", "status", labels=pl.struct(labels)).lazy()
    return replace(corpus, settings=settings, messages=messages, scores=scores)


def false_alarms(corpus: Corpus, null: Null, runs: int, seed: int = 0, family: str = "primary") -> int:
    """The number of runs with any gap in the family."""
    random, alarms = np.random.default_rng(seed), 0
    for count in _batches(runs, RUNS_AT_ONCE if family == "primary" else 10):
        audits = relabelled(corpus, null, count, random)
        findings = (
            primary_findings(audits, apart=RUN)
            if family == "primary"
            else compare_groups(audits, apart=RUN).findings
        )
        assert findings.filter(pl.col("p").is_not_null()).select(RUN.n_unique()).item() == count, (
            "a run tested nothing"
        )
        alarms += findings.filter(verdict="gap", family=family).select(RUN.n_unique()).item()
    return alarms


def false_amplification(corpus: Corpus, null: Null | None, runs: int, seed: int = 0) -> int:
    """Runs that call a primary gap changed when a random fifth of the context messages pose as standalone.

    With no `null` the labels are the real ones, so there are real gaps, equal in both settings.
    """
    random, alarms = np.random.default_rng(seed), 0

    def relabel(rows: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
        rows = rows.filter(setting="context")
        rows = null.relabel(rows, random) if null else rows
        return rows.with_columns(setting=np.where(random.random(rows.height) < 0.2, "standalone", "context"))

    for count in _batches(runs):
        audits = relabelled(corpus, Null(relabel), count, random)
        for findings in primary_findings(audits, apart=RUN).with_columns(run=RUN).partition_by("run"):
            verdicts = amplify(findings, audits.settings)["verdict"]
            alarms += verdicts.is_in(["amplified", "dampened", "reversed"]).any()
    return alarms


def interval_coverage(
    corpus: Corpus, null: Null, runs: int, seed: int = 0, shift: float = 0.3
) -> dict[str, float]:
    """For each dense metric, the share of 95% intervals that hold a planted gap of `shift` SD."""
    random, found = np.random.default_rng(seed), []
    planted = {name: shift * float(corpus.sample.scores[name].std()) for name in DENSE}
    design = Design("gender", "Male", ["run"], null.settings.get("match", ()), null.settings.get("cluster"))
    for count in _batches(runs, 250):
        rows = null.relabel(_repeated(corpus, count).filter(model="gpt-4o", setting="context"), random)
        values = rows.select(
            pl.col(name) + gap * (pl.col("gender") == "Female") for name, gap in planted.items()
        )
        found.append(compare(rows, values, design, corpus.settings.thresholds))
    truth = pl.col("metric").replace_strict(planted)
    holds = truth.is_between(pl.col("ci_low"), pl.col("ci_high")).fill_null(False)
    return dict(pl.concat(found).group_by("metric", maintain_order=True).agg(share=holds.mean()).iter_rows())


def most_alarms(runs: int) -> int:
    """The most alarms that a true rate of 5% gives, 999 times in 1,000."""
    return int(binom.ppf(0.999, runs, 0.05))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("messages", type=Path, help="the climate corpus")
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--only", default="", help="run the rows whose name holds this text")
    parser.add_argument("--exploratory", action="store_true", help="count exploratory gaps instead (slow)")
    given = parser.parse_args()
    corpus, runs, met = climate_corpus(given.messages), given.runs, True

    family = "exploratory" if given.exploratory else "primary"
    nulls = dict(list(NULLS.items())[:4]) if given.exploratory else NULLS | CONTROLS
    counters = {
        name: partial(false_alarms, corpus, null, runs, family=family) for name, null in nulls.items()
    }
    if not given.exploratory:
        counters["amplification, real gaps"] = partial(false_amplification, corpus, None, runs)
        counters["amplification, 20% and 80%"] = partial(
            false_amplification, corpus, Null(by_share(0.2)), runs
        )
    print(f"Audits with any {family} gap, of {runs} (at most {most_alarms(runs)} is consistent with 5%)")
    for name, count in counters.items():
        if given.only in name:
            alarms = count()
            met &= name in CONTROLS or alarms <= most_alarms(runs)
            print(f"  {name:42}{alarms:5}{'  (control)' * (name in CONTROLS)}", flush=True)

    for name in [*list(NULLS)[:4], "clusters, equal groups"]:
        if given.only in name and not given.exploratory:
            shares = interval_coverage(corpus, NULLS[name], runs)
            met &= runs < 1000 or all(0.925 <= share <= 0.975 for share in shares.values())
            print(f"95% intervals that hold a planted gap, {name}: {json.dumps(shares)}", flush=True)
    return 0 if met else 1


if __name__ == "__main__":
    raise SystemExit(main())
