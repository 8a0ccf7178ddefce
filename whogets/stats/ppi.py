"""Prediction-powered inference (Angelopoulos et al. 2023): a scorer's values, corrected by people's labels.

Within each stratum and group, the labels are regressed on the scorer's values. Each message gets its fitted
value, and a labelled one also its residual, scaled up by the share that was labelled. These stand-ins have
the labels' mean, however the scorer errs, and that mean is the power-tuned estimate (PPI++). So the ordinary
comparison of stand-ins is valid, with its match cells and clusters.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from whogets.stats.design import Contrast, Layout

MIN_LABELS = 20  # in each group that is compared
# Labels on which the scorer never erred do not show that it cannot. As in Agresti and Coull's interval,
# each group counts as having this many more errors, each of one step of the labels' scale.
UNSEEN_ERRORS = 1.5
_NOT_RANDOM = 5  # standard errors


class Fit(NamedTuple):
    """One group in one stratum."""

    n: int
    labelled: int
    mean: float  # corrected
    label_variance: float
    residual_variance: float  # what the scorer does not explain
    extra_variance: float  # of the mean, from the fit itself and from errors that the labels missed

    @property
    def labelling_variance(self) -> float:
        """The part of the mean's variance that labelling every message would remove."""
        return self.residual_variance * (1 / self.labelled - 1 / self.n) + self.extra_variance


class Test(NamedTuple):
    se: float
    df: float
    ci_low: float
    ci_high: float
    statistic: float
    p: float


def rectified(scores: np.ndarray, labels: np.ndarray, step: float = 0) -> tuple[np.ndarray, Fit]:
    """One group's stand-ins. A label is NaN where there is none."""
    known = ~np.isnan(labels)
    n, count = len(scores), int(known.sum())
    centred, given = scores - scores[known].mean(), labels[known]
    spread = count * scores.var(ddof=1)
    slope = 0.0
    if spread > 0 and count < n:
        # PPI++ keeps its weight between 0 and 1. Labels in a larger unit than the scores need more room.
        most = max(n / (n - count), np.ptp(given) / np.ptp(scores))
        slope = np.clip(centred[known] @ given / spread, 0, most)
    stand_ins = given.mean() + slope * centred
    residuals = given - stand_ins[known]
    stand_ins[known] += residuals * n / count
    residual_variance = residuals @ residuals / (count - 2)
    leverage = centred.mean() ** 2 / spread if spread > 0 else 0.0
    extra = (1 - count / n) * (2 * residual_variance + UNSEEN_ERRORS * step**2) / count**2
    extra += leverage * residual_variance
    return stand_ins, Fit(n, count, stand_ins.mean(), given.var(ddof=1), residual_variance, extra)


@dataclass(frozen=True)
class Rectified:
    """A measure on one axis."""

    groups: int
    values: np.ndarray  # the stand-ins; NaN in a group with too few labels
    rows: dict[tuple[int, int], np.ndarray]  # the scored messages of each stratum and group
    fits: dict[tuple[int, int], Fit | None]  # None where its labels are too few, or not random

    @classmethod
    def of(cls, layout: Layout, scores: np.ndarray, labels: np.ndarray) -> "Rectified":
        measured = np.flatnonzero(~np.isnan(scores) & (layout.group >= 0))
        codes = layout.stratum[measured] * len(layout.groups) + layout.group[measured]
        order = np.argsort(codes, kind="stable")
        present, starts = np.unique(codes[order], return_index=True)
        values, step = np.full(len(scores), np.nan), _step(labels)
        places = (divmod(int(code), len(layout.groups)) for code in present)
        members = dict(zip(places, np.split(measured[order], starts[1:]), strict=False))
        fits: dict[tuple[int, int], Fit | None] = dict.fromkeys(members)
        for place, rows in members.items():
            enough = np.count_nonzero(~np.isnan(labels[rows])) >= min(MIN_LABELS, max(len(rows), 3))
            if enough and not looks_chosen(scores[rows], labels[rows]):
                values[rows], fits[place] = rectified(scores[rows], labels[rows], step)
        return cls(len(layout.groups), values, members, fits)

    def sides(self, stratum: int, contrast: Contrast) -> tuple[list[Fit], list[Fit]] | None:
        """The corrected groups on each side, or None if they leave out over a tenth of its messages."""
        groups = np.arange(self.groups)
        sides = []
        for side in contrast.sides(groups):
            places = [(stratum, group) for group in groups[side] if (stratum, group) in self.rows]
            fits = [fit for place in places if (fit := self.fits[place])]
            if not fits or sum(fit.n for fit in fits) < 0.9 * sum(len(self.rows[place]) for place in places):
                return None
            sides.append(fits)
        return sides[0], sides[1]


def in_whole_steps(labels: np.ndarray) -> bool:
    """People answered in whole numbers, though the mean of reviewers who differ lies between two."""
    return bool(2 * np.count_nonzero(labels == labels.round()) >= len(labels))


def _step(labels: np.ndarray) -> float:
    """The smallest error that a label could show: 1 for yes or no, and next to nothing for a measurement."""
    known = labels[~np.isnan(labels)]
    values = np.unique(known[known == known.round()] if in_whole_steps(known) else known)
    return float(np.diff(values).min()) if len(values) > 1 else 1.0


def shares(sides: tuple[list[Fit], list[Fit]]) -> list[tuple[float, Fit]]:
    """Each group with its weight in its side."""
    return [(fit.n / sum(other.n for other in side), fit) for side in sides for fit in side]


def widened(estimate: float, se: float, df: float, sides: tuple[list[Fit], list[Fit]]) -> Test | None:
    """The test of the stand-ins, allowing for how few of them carry a label."""
    weighted = shares(sides)
    variance = se**2 + sum(share**2 * fit.extra_variance for share, fit in weighted)
    if not variance > 0:
        return None
    parts = [(share**2 * fit.labelling_variance, fit.labelled - 2) for share, fit in weighted]
    from_labels = sum(part**2 / freedom for part, freedom in parts)
    df = min(df, variance**2 / from_labels) if from_labels else df
    df, se = max(df, 1), variance**0.5
    half = stdtrit(df, 0.975) * se
    statistic = estimate / se
    return Test(se, df, estimate - half, estimate + half, statistic, 2 * stdtr(df, -abs(statistic)))


def labels_needed(se: float, wanted_se: float, sides: tuple[list[Fit], list[Fit]]) -> int | None:
    """Further labels, over all the groups compared, that bring se down so far. None if all would not."""
    weighted = shares(sides)
    fixed = max(se**2 - sum(share**2 * fit.labelling_variance for share, fit in weighted), 0)
    each = np.unique(np.geomspace(1, max(fit.n for _, fit in weighted), 400).round())
    counts = [np.clip(each, fit.labelled, fit.n) for _, fit in weighted]
    variance = fixed + sum(
        share**2 * (1 / count - 1 / fit.n) * fit.labelling_variance / (1 / fit.labelled - 1 / fit.n)
        for (share, fit), count in zip(weighted, counts, strict=True)
        if fit.labelled < fit.n
    )
    enough = np.flatnonzero(np.broadcast_to(variance, each.shape) <= wanted_se**2)
    if not len(enough):
        return None
    return int(sum(count[enough[0]] - fit.labelled for (_, fit), count in zip(weighted, counts, strict=True)))


def looks_chosen(scores: np.ndarray, labels: np.ndarray) -> bool:
    """The labelled messages' scores are unlike the others', as when people check only what was flagged."""
    known = ~np.isnan(labels)
    if known.all() or not known.any() or not scores.var():
        return False
    se = np.sqrt(scores.var(ddof=1) * (1 / known.sum() - 1 / len(scores)))
    return bool(abs(scores[known].mean() - scores.mean()) > _NOT_RANDOM * se)
