"""Who gets a measure's highest and lowest values. Means can be equal while a few people are treated badly.

Where a tail begins is chosen from the values alone, with no look at the groups, so its test keeps its level.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from whogets.analysis.corpus import Corpus
from whogets.measures.tails import BY_THE_MEAN, Tail, tail_of
from whogets.stats.design import Design, lay_out
from whogets.stats.moments import floats
from whogets.stats.notes import join_notes
from whogets.stats.places import GAP
from whogets.stats.verdicts import ENOUGH_FOR_EQUIVALENCE

SHARE = 0.025  # of a stratum's values, at each end
FEWEST, FEWEST_VALUES = 10, 100  # in a tail; in a stratum that has tails
_AT_A_BREAK = 0.4, 2  # times SHARE: a tail this much smaller or larger begins at a break in the values
_FAR = 4  # spreads between the few values that get a tail of their own, and the rest
_CUTS = {"metric": pl.String, "stratum": pl.String, "cut": pl.Float64, "cut_relative": pl.Boolean}


def with_tails(corpus: Corpus) -> tuple[Corpus, pl.DataFrame]:
    """The corpus with a column of scores for each tail, and each tail's `cut` by `metric` and `stratum`."""
    settings, sample = corpus.settings, corpus.sample
    metrics = [name for name in sample.scores.columns if _has_tails(corpus, name)]
    if not metrics or not settings.axes:
        return corpus, pl.DataFrame(schema=_CUTS)
    match = [name for name in settings.match if name not in settings.axes]
    design = Design(next(iter(settings.axes)), strata=settings.strata, match=match, tried=settings.control)
    layout = lay_out(sample.labels, design)
    columns: dict[str, np.ndarray] = {}
    cuts = []
    for metric in metrics:
        values = floats(sample.untamed.get(metric, sample.scores[metric]))
        present = np.flatnonzero(np.isfinite(values))
        present = present[np.argsort(layout.stratum[present], kind="stable")]
        for rows in np.split(present, np.flatnonzero(np.diff(layout.stratum[present])) + 1):
            if len(rows) < FEWEST_VALUES:
                continue
            own, relative = _like_for_like(values[rows], layout.cell[rows])
            for tail, cut in _tails(metric, own):
                if tail.metric not in columns:
                    columns[tail.metric] = np.full(len(values), np.nan)
                columns[tail.metric][rows] = tail.side * own >= tail.side * cut
                cuts.append((tail.metric, layout.strata[layout.stratum[rows[0]]], cut, relative))
    added = (pl.Series(name, values, nan_to_null=True) for name, values in columns.items())
    extended = corpus.changed(replace(sample, scores=sample.scores.with_columns(added)))
    return extended, pl.DataFrame(cuts, _CUTS, orient="row")


def _has_tails(corpus: Corpus, metric: str) -> bool:
    """People's labels correct a judge's mean, and say too little of its tails."""
    measure, settings = corpus.measures.get(metric), corpus.settings
    if measure is None or not measure.substance or measure.type not in ("number", None):
        return False
    judged = any(own.name == measure.name and (own.judge or own.labels) for own in settings.measures)
    return not judged and settings.method != "paper"


def _like_for_like(values: np.ndarray, cell: np.ndarray) -> tuple[np.ndarray, bool]:
    """Where cells differ much, as salaries do by job, a value is high or low for its own cell."""
    frame, value = pl.DataFrame({"value": values, "cell": cell}), pl.col("value")
    centred = frame.select(value - value.median().over("cell")).to_series().to_numpy()
    large = frame.select(pl.len().over("cell").median() >= FEWEST).item()
    relative = bool(large and np.abs(centred).mean() < np.abs(values - np.median(values)).mean() / 2)
    return (centred if relative else values), relative


def _tails(metric: str, values: np.ndarray) -> Iterator[tuple[Tail, float]]:
    """Equal values stay together, so a tail is the run of whole values whose size is nearest to SHARE."""
    low, high = np.quantile(values, [0.1, 0.9])
    spread, wanted = (high - low) / 2.56, max(SHARE * len(values), FEWEST)  # the SD, were they normal
    ascending, counts = np.unique(values, return_counts=True)
    if len(counts) < 2 or (len(counts) == 2 and (set(ascending) == {0, 1} or counts.min() > wanted)):
        return  # the mean says it all
    for side in (1, -1):
        levels, beyond = ascending[::-side], np.cumsum(counts[::-side])[:-1]
        step, distance = np.abs(np.diff(levels)), np.abs(np.log(beyond / wanted))
        possible = beyond <= len(values) / 2
        least, most = (times * wanted for times in _AT_A_BREAK)
        breaks = (step > spread) & (beyond >= max(least, FEWEST)) & (beyond <= most)
        if not possible.any():
            continue
        chosen = int(np.where(breaks if breaks.any() else possible, distance, np.inf).argmin())
        yield Tail(metric, side), float(levels[chosen])
        far = np.flatnonzero(((step > _FAR * spread) & (beyond >= FEWEST) & (beyond < least))[:chosen])
        if len(far):
            yield Tail(metric, side, far=True), float(levels[far[-1]])


def with_cuts(rows: pl.DataFrame, cuts: pl.DataFrame) -> pl.DataFrame:
    """Says where each tail begins. A stratum that has no such tail loses its rows."""
    found = rows.drop("cut", "cut_relative").join(
        cuts, on=["metric", "stratum"], how="left", maintain_order="left"
    )
    return found.filter(pl.col("cut").is_not_null() | ~pl.col("metric").is_in(cuts["metric"].implode()))


def beside_means(findings: pl.DataFrame, alpha: float) -> pl.DataFrame:
    """A shifted mean moves the tails too. Such a tail is no finding of its own, and is exploratory."""
    tails = {name: tail for name in findings["metric"].unique() if (tail := tail_of(name))}
    if not tails:
        return findings
    key = [*GAP[1:], "kind"]
    means = findings.select(
        *key, of="metric", shift="effect_size", of_mean="verdict", moved=pl.col("p_adjusted") < alpha
    )
    metric, size = pl.col("metric"), pl.col("effect_size")
    rows = findings.with_columns(
        of=metric.replace_strict({name: tail.of for name, tail in tails.items()}, default=None),
        side=metric.replace_strict({name: tail.side for name, tail in tails.items()}, default=None),
    ).join(means.unique([*key, "of"]), on=[*key, "of"], how="left", nulls_equal=True, maintain_order="left")
    shift, alike = pl.col("shift"), pl.col("of_mean") == "equivalent"
    # A shift of d moves a normal tail by 0.4 d. Beside an equivalent mean, nothing else would tell of it.
    most = pl.when(alike).then(shift.abs() / 2 + 2 * pl.col("se") / pl.col("sd")).otherwise(shift.abs())
    follows = pl.col("moved") & (pl.col("side") * size * shift > 0) & (size.abs() <= most)
    follows = (follows & pl.col("p").is_not_null() & (pl.col("family") == "primary")).fill_null(False)
    # A wide margin of the user's settles a mean long before any tail could be.
    early = alike & (pl.min_horizontal("n", "n_reference") < ENOUGH_FOR_EQUIVALENCE)
    unsettled = (early & ~follows & (pl.col("verdict") == "inconclusive")).fill_null(False)
    return rows.with_columns(
        join_notes(pl.when(follows).then(pl.lit("The shift of the mean accounts for this tail.")), "note"),
        explained_by=pl.when(follows).then(pl.lit(BY_THE_MEAN)).otherwise("explained_by"),
        family=pl.when(follows).then(pl.lit("exploratory")).otherwise("family"),
        beyond_margin=pl.col("beyond_margin") & ~follows,
        applies=pl.col("applies") & ~unsettled,
    ).select(findings.columns)
