"""The engine's notes: why a comparison has no test, and what it left out."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl

from whogets.settings import Thresholds
from whogets.stats.design import MAX_PAIRWISE_GROUPS, Layout
from whogets.stats.inference import MIN_CLUSTERS, Figures, Obstacle


class _Case(NamedTuple):
    """A count is -1 where there is none."""

    head: int
    zero: int
    obstacle: int
    n: int
    n_reference: int
    clusters: int
    unmatched: int
    weighted: int


def notes(
    layout: Layout,
    limits: Thresholds,
    heads: Sequence[tuple[str, str, str]],
    head: np.ndarray,
    table: Figures,
) -> pl.Series:
    """`heads` are the contrasts' kind, group and reference; `head` and `table` have one entry a row."""

    @cache
    def note(*counts: int) -> str | None:
        case = _Case(*counts)
        return " ".join(_sentences(layout, limits, case, *heads[case.head])) or None

    counts = np.nan_to_num([head, table["mean"] == 0, *(table[name] for name in _Case._fields[2:])], nan=-1)
    return pl.Series("note", list(map(note, *counts.astype(int).tolist())), pl.String)


def _sentences(
    layout: Layout, limits: Thresholds, case: _Case, kind: str, group: str, reference: str
) -> Iterator[str]:
    design = layout.design
    matched_on = ", ".join(name for name in (*design.match, *design.held) if name != design.axis)
    held = ", ".join([*design.covariates, *design.held])
    if case.obstacle:
        reasons: dict[int, str] = {
            Obstacle.EMPTY_GROUP: f"there are no messages to measure for {reference if case.n else group}"
            if len(layout.groups) > 1
            else f"{group} is the only group",
            Obstacle.NO_SHARED_CELL: f"the groups never share a value of {matched_on}, so no message has a "
            "match; match on fewer columns",
            Obstacle.FEW_MESSAGES: f"the smaller group has {min(case.n, case.n_reference)} of the "
            f"{limits.min_group} messages that a test needs",
            Obstacle.FEW_CLUSTERS: f"one group's messages fall in {case.clusters} of the {MIN_CLUSTERS} "
            "independent clusters that a test needs",
            Obstacle.NO_OVERLAP: f"the groups hardly overlap on {held}",
            Obstacle.SAME_PROBABILITIES: f"the probability of {group} does not vary apart from the others",
            Obstacle.ONE_SECOND_CLUSTER: f"with one {''.join(layout.design.clusters[1:])}, a group's effect "
            "cannot be told from that one's own",
            Obstacle.CONSTANT: "it is zero for every message in both groups"
            if case.zero
            else "every message in both groups has the same value",
            Obstacle.ZERO_ERROR: "the difference never varies, so its standard error is zero",
            Obstacle.ONE_GROUP: "fewer than two groups can be tested",
        }
        yield f"Not tested: {reasons[case.obstacle]}."
    if case.unmatched > 0:
        yield f"Left out, having no match on {matched_on} in the other group: {case.unmatched} messages."
    if layout.sampled and case.weighted > 0:
        yield "Measured on a weighted sample of the messages."
    elif not case.obstacle and case.weighted > 0:
        column = layout.design.clusters[0]
        yield f"The largest clusters ({column}) are weighted down, so that none decides alone."
    if not case.obstacle and 0 <= case.clusters < limits.low_confidence_group:
        yield f"Low confidence: one group's messages fall in only {case.clusters} clusters."
    if kind == "contrast" and layout.lacks_reference:
        present = ", ".join(name for code, name in enumerate(layout.groups) if code != layout.reference)
        yield f"The reference must be one of: {present}."
    if kind == "omnibus" and len(layout.groups) > MAX_PAIRWISE_GROUPS:
        yield f"Pairs are not tested for more than {MAX_PAIRWISE_GROUPS} groups."
