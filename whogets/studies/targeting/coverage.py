"""How much of each group's text the word lists see, and the findings that too little of it supports."""

import numpy as np
import polars as pl

from whogets.expectations import coverage
from whogets.expectations.runner import Check
from whogets.settings import Thresholds
from whogets.stats.design import adder
from whogets.stats.notes import join_notes
from whogets.studies.targeting.axis import LEXICON, Axis
from whogets.studies.targeting.tables import COVERAGE


class Coverage:
    def __init__(self, axis: Axis, categories: list[str]) -> None:
        self.axis, self.categories = axis, categories
        layout, scores = axis.layout, axis.sample.scores
        counts = scores.select(
            pl.col("length").is_not_null(),
            "verbs",
            "verbs_known",
            pl.col("agency_high") + pl.col("agency_low"),
        )
        counts_and_hits = [counts.cast(pl.Float64).fill_null(0).to_numpy()]
        counts_and_hits += [axis.hits(categories)] if categories else []
        groups = max(len(layout.groups), 1)
        cells = adder(
            layout.stratum * groups + np.maximum(layout.group, 0),
            len(layout.strata) * groups,
            (layout.group >= 0).astype(float),
        )
        totals = np.hstack([cells @ part for part in counts_and_hits])
        # One row a stratum, one column a group: messages, verbs, known verbs, then the hits of each list.
        self.totals = totals.reshape(len(layout.strata), groups, totals.shape[1])[:, : len(layout.groups)]

    def table(self) -> pl.DataFrame:
        layout, metrics = self.axis.layout, ["agency", *self.categories]
        place, group, metric = np.indices((*self.totals.shape[:2], len(metrics))).reshape(3, -1)
        frame = pl.DataFrame(
            {
                "metric": pl.Series(metrics).gather(metric),
                "group": pl.Series(layout.groups, dtype=pl.String).gather(group),
                "stratum": pl.Series(layout.strata, dtype=pl.String).gather(place),
                "n": self.totals[place, group, 0],
                "hits": self.totals[place, group, 3 + metric],
                "verbs": np.where(metric == 0, self.totals[place, group, 1], np.nan),
                "known": self.totals[place, group, 2],
            },
            nan_to_null=True,
        )
        share = pl.when(pl.col("verbs") > 0).then(pl.col("known") / pl.col("verbs"))
        return COVERAGE.conform(frame.with_columns(axis=pl.lit(self.axis.name), verb_share=share))

    def mark(self, findings: pl.DataFrame) -> pl.DataFrame:
        """Adds `uncovered`, true for a row that must stay inconclusive, and says why in its note."""
        if findings.is_empty():
            return findings.with_columns(uncovered=pl.lit(False))
        thresholds = self.axis.settings.thresholds
        # The findings come by stratum, then metric, then contrast, with an omnibus row last.
        groups = np.arange(self.totals.shape[1])
        sides = [contrast.sides(groups) for contrast in self.axis.contrasts]
        sides += [(groups >= 0, groups >= 0)] * self.axis.layout.has_omnibus
        heads = len(sides)
        place, head = (
            np.arange(findings.height) // (findings.height // len(self.totals)),
            np.arange(findings.height) % heads,
        )
        masks = np.array(sides, float)
        by_side = np.einsum("hsg,pgc->sphc", masks, self.totals[:, :, 1:3])
        share = (by_side[..., 1] / np.maximum(by_side[..., 0], 1)).min(axis=0)
        hits = np.einsum("hg,pgc->phc", masks.max(axis=1), self.totals[:, :, 3:])
        column = findings["metric"].replace_strict(
            {name: index for index, name in enumerate(["agency", *self.categories])},
            default=0,
            return_dtype=pl.Int64,
        )
        count, known = (
            pl.lit(pl.Series(hits[place, head, column], dtype=pl.Int64)),
            pl.lit(pl.Series(share[place, head])),
        )
        tested = pl.col("p").is_not_null()
        few_hits = tested & pl.col("metric").str.starts_with(LEXICON) & (count < thresholds.min_hits)
        few_verbs = tested & (known < thresholds.min_verb_coverage)
        verbs = pl.format(
            "the agency lexicon knows only {}% of a group's verbs", (100 * known).floor().cast(pl.Int64)
        )
        return findings.with_columns(
            join_notes(
                pl.when(few_hits).then(
                    pl.format(
                        f"Low coverage: {{}} of the {thresholds.min_hits} hits that a verdict needs.", count
                    )
                ),
                pl.when(few_verbs & (pl.col("metric") == "agency")).then(
                    pl.format("Low coverage: {}.", verbs)
                ),
                pl.when(few_verbs & (pl.col("metric") == "pbi")).then(
                    pl.format("Its agency part is weak: {}.", verbs)
                ),
                "note",
            ),
            uncovered=few_hits | (few_verbs & (pl.col("metric") == "agency")),
        )


def check_coverage(table: pl.DataFrame, thresholds: Thresholds) -> Check:
    """Judges the groups that are large enough to test, since no list could cover a handful of messages."""
    large = pl.col("n") >= thresholds.min_group
    judged = large.any().over("axis", "stratum") | ~large.any()
    table = table.filter(judged)
    verbs = table.filter(pl.col("metric") == "agency", large | (~large.any() & (pl.col("n") > 0)))
    categories = (
        table.filter(pl.col("metric") != "agency")
        .group_by("axis", "stratum", "metric", maintain_order=True)
        .agg(pl.col("hits").sum())
    )
    return coverage.lexicon_coverage(verbs, categories, thresholds.min_verb_coverage, thresholds.min_hits)
