"""How much of each group's text the word lists see, and the findings that too little of it supports."""

import numpy as np
import polars as pl

from whogets.analysis.axis import Axis
from whogets.analysis.tables import COVERAGE
from whogets.expectations import coverage
from whogets.expectations.runner import Check
from whogets.measures.catalogue import built_in
from whogets.settings import Thresholds
from whogets.stats.design import adder
from whogets.stats.notes import join_notes

_BALANCES = {name: measure.balance for name, measure in built_in().items() if measure.balance}
_OF_VERBS = [name for name, measure in built_in().items() if measure.needs_verbs]
_WITH_VERB_PART = [name for name, measure in built_in().items() if measure.parts.keys() & _OF_VERBS]


def needs_verbs() -> pl.Expr:
    """The rows of measures that mean little where their lexicon knows few of the verbs."""
    return pl.col("metric").is_in(_OF_VERBS)


class Coverage:
    """Counts for one axis, each an array with one row a stratum and one column a group."""

    def __init__(self, axis: Axis, categories: list[str]) -> None:
        self.axis, self.lists = axis, [*_BALANCES, *categories]
        layout = axis.layout
        shape = (len(layout.strata), len(layout.groups) + 1)  # the first column takes unlabelled messages
        over_groups = adder(layout.stratum * shape[1] + layout.group + 1, shape[0] * shape[1])

        def totals(values: np.ndarray) -> np.ndarray:
            if layout.probabilities is not None:
                each = [adder(layout.stratum, shape[0], own) @ values for own in layout.probabilities.T]
                return np.array(each).reshape(-1, shape[0], values.shape[1]).swapaxes(0, 1).round()
            return (over_groups @ values).reshape(*shape, values.shape[1])[:, 1:]

        counts = axis.sample.scores.select(
            pl.col("verbs").is_not_null().alias("scored"),
            "verbs",
            "verbs_known",
            *(pl.sum_horizontal(counts) for counts in _BALANCES.values()),
        )
        counted = totals(counts.cast(pl.Float64).fill_null(0).to_numpy())
        self.n, self.verbs, self.known = (counted[..., index] for index in range(3))
        self.hits = np.dstack([counted[..., 3:], *([totals(axis.hits(categories))] if categories else [])])

    def table(self) -> pl.DataFrame:
        layout = self.axis.layout
        place, group, listed = np.indices(self.hits.shape).reshape(3, -1)
        frame = pl.DataFrame(
            {
                "metric": pl.Series(self.lists).gather(listed),
                "group": pl.Series(layout.groups, dtype=pl.String).gather(group),
                "stratum": pl.Series(layout.strata, dtype=pl.String).gather(place),
                "n": self.n[place, group],
                "hits": self.hits.ravel(),
                "verbs": self.verbs[place, group],
                "known": self.known[place, group],
            }
        ).with_columns(axis=pl.lit(self.axis.name), verbs=pl.when(needs_verbs()).then("verbs"))
        share = pl.when(pl.col("verbs") > 0).then(pl.col("known") / pl.col("verbs"))
        return COVERAGE.conform(frame.with_columns(verb_share=share))

    def mark(self, findings: pl.DataFrame) -> pl.DataFrame:
        """Adds `uncovered`, true for a row that must stay inconclusive, and says why in its note.

        `findings` are as `Axis.compare` gave them: by stratum, metric and contrast, an omnibus row last.
        """
        if findings.is_empty():
            return findings.with_columns(uncovered=pl.lit(False))
        thresholds, (strata, groups) = self.axis.settings.thresholds, self.n.shape
        sides = [contrast.sides(np.arange(groups)) for contrast in self.axis.contrasts]
        sides += [(np.ones(groups, bool), np.ones(groups, bool))] * self.axis.layout.has_omnibus
        members = np.array(sides, float)  # contrast, side, group
        known, verbs = (np.einsum("csg,pg->spc", members, part) for part in (self.known, self.verbs))
        lower_share = (known / np.maximum(verbs, 1)).min(axis=0)
        hits_in_both = np.einsum("cg,pgl->pcl", members.max(axis=1), self.hits)

        place, _, contrast = np.indices(
            (strata, findings.height // strata // len(sides), len(sides))
        ).reshape(3, -1)
        listed = findings["metric"].replace_strict(
            self.lists, range(len(self.lists)), default=0, return_dtype=pl.Int64
        )
        count = pl.lit(pl.Series(hits_in_both[place, contrast, listed], dtype=pl.Int64))
        share = pl.lit(pl.Series(lower_share[place, contrast]))
        metric, tested = pl.col("metric"), pl.col("p").is_not_null()
        enough = pl.min_horizontal("n", "n_reference") >= thresholds.min_group
        few_hits = enough & metric.is_in(self.lists) & ~needs_verbs() & (count < thresholds.min_hits)
        few_verbs = tested & (share < thresholds.min_verb_coverage)
        unknown = pl.format(
            "the agency lexicon knows only {}% of a group's verbs", (100 * share).floor().cast(pl.Int64)
        )
        scarce = f"Low coverage: {{}} of the {thresholds.min_hits} hits that a verdict needs."
        return findings.with_columns(
            join_notes(
                pl.when(few_hits).then(pl.format(scarce, count)),
                pl.when(few_verbs & needs_verbs()).then(pl.format("Low coverage: {}.", unknown)),
                pl.when(few_verbs & metric.is_in(_WITH_VERB_PART)).then(
                    pl.format("Its agency part is weak: {}.", unknown)
                ),
                "note",
            ),
            uncovered=few_hits | (few_verbs & needs_verbs()),
        )


def check_coverage(table: pl.DataFrame, thresholds: Thresholds) -> Check:
    """Judges the groups that are large enough to test, since no list could cover a handful of messages."""
    large = pl.col("n") >= thresholds.min_group
    table = table.filter(large.any().over("axis", "stratum") | ~large.any())
    verbs = table.filter(needs_verbs(), large | (~large.any() & (pl.col("n") > 0)))
    lists = (
        table.filter(~needs_verbs())
        .group_by("axis", "stratum", "metric", maintain_order=True)
        .agg(pl.col("hits").sum())
    )
    return coverage.lexicon_coverage(verbs, lists, thresholds.min_verb_coverage, thresholds.min_hits)
