"""Gaps between groups that are known only as probabilities, by regression on them (McCartan et al. 2025).

If they are calibrated, and the name or place behind them has no effect of its own, a message's expected
value is the groups' means weighted by its probabilities. Rounding or weighting would shrink the gap.
"""

from collections import defaultdict

import numpy as np
from scipy import sparse

from whogets.settings import Thresholds
from whogets.stats.controls import LEAST_OVERLAP
from whogets.stats.design import Contrast, Layout
from whogets.stats.inference import (
    BOUND,
    MIN_CLUSTERS,
    SPARSE_BELOW,
    TESTS_BY_CODE,
    Figures,
    Obstacle,
    t_test,
)
from whogets.stats.regression import Regression, last_term

ON_PROBABILITIES = "on_probabilities"
_CODE = len(TESTS_BY_CODE)  # it follows the others


def by_probabilities(layout: Layout, contrast: Contrast, values: np.ndarray, limits: Thresholds) -> Figures:
    """As `infer`. `values` has a row for each message, and a column for each metric, all missing alike."""
    assert layout.probabilities is not None
    shape = len(layout.strata), values.shape[1]
    found: Figures = defaultdict(lambda: np.full(shape, np.nan))
    found["obstacle"][:], found["n"][:], found["n_reference"][:] = Obstacle.EMPTY_GROUP, 0, 0
    used = np.flatnonzero(np.isfinite(values[:, 0]) & layout.probabilities.any(axis=1))
    for stratum in np.unique(layout.stratum[used]):
        rows = used[layout.stratum[used] == stratum]
        for name, figure in _in_stratum(layout, contrast, rows, values[rows], limits).items():
            found[name][stratum] = figure
    return dict(found)


def _in_stratum(
    layout: Layout, contrast: Contrast, rows: np.ndarray, values: np.ndarray, limits: Thresholds
) -> Figures:
    assert layout.probabilities is not None
    chances = layout.probabilities[rows]
    others = contrast.sides(np.arange(len(layout.groups)))[1]
    inside, outside = chances[:, contrast.group], chances @ others
    n = min(inside.sum(), outside.sum())
    counts = {"n": inside.sum().round(), "n_reference": outside.sum().round()}
    clusters = len(rows) if layout.cluster is None else len(np.unique(layout.cluster[rows]))
    if round(n) < limits.min_group:
        return counts | {"obstacle": np.array(Obstacle.FEW_MESSAGES if n else Obstacle.EMPTY_GROUP)}
    if clusters < len(rows):
        counts["clusters"] = np.floor(clusters * n / len(rows))
        if counts["clusters"] < MIN_CLUSTERS:
            return counts | {"obstacle": np.array(Obstacle.FEW_CLUSTERS)}

    # With these terms, the last coefficient is the group's mean less that of the reference's mix of groups.
    mix = chances.sum(axis=0) * others / outside.sum()
    apart = np.delete(chances - np.outer(1 - inside, mix), [contrast.group, int(mix.argmax())], axis=1)
    own = sparse.csr_array(np.column_stack([apart.round(12), inside]))
    held = [layout.terms.values[rows]] if layout.has_terms else []
    terms = sparse.hstack([*held, own], format="csr")
    regression = Regression(layout, rows, terms)
    if terms.shape[1] - 1 not in regression.kept:
        return counts | {"obstacle": np.array(Obstacle.SAME_PROBABILITIES)}
    fit = last_term(regression, values, None)
    if layout.uncontrolled is not None:
        plain = Regression(layout.uncontrolled, rows, own)
        if fit.information * plain.bread[-1, -1] < LEAST_OVERLAP:
            return counts | {"obstacle": np.array(Obstacle.NO_OVERLAP)}

    low, high = values.min(axis=0), values.max(axis=0)
    events = np.minimum((values != low).mean(axis=0), (values != high).mean(axis=0))
    # A few events make a robust variance too small.
    pooled = np.where(events * fit.information < SPARSE_BELOW, fit.pooled_variance, 0)
    rounding = 1e-10 * np.abs(values).max(axis=0) / len(rows) ** 0.5
    figures = t_test(fit.estimate, np.maximum(fit.variance, pooled), fit.df, rounding)
    levels = np.linalg.lstsq(chances, values)[0]
    constant, varies = low == high, (low < high) & (figures["se"] > 0)
    # What no message has, few of either group's can have.
    share = 1 - 0.05 ** (1 / n)
    bounded = constant & (share <= limits.margin**2)
    half = np.where(np.isin(low, (0, 1)), 1 - 0.025 ** (1 / n), 0)
    bound = {"ci_low": -half, "ci_high": half, "statistic": share, "p": 1.0}
    figures |= {name: np.select([varies, bounded], [figures[name], bound[name]], np.nan) for name in bound}
    obstacle = np.select(
        [varies | bounded, constant], [Obstacle.NONE, Obstacle.CONSTANT], Obstacle.ZERO_ERROR
    )
    return (figures | counts) | {
        "estimate": np.where(constant, 0, fit.estimate),
        "se": np.where(constant, 0, figures["se"]),
        "test": np.where(bounded, TESTS_BY_CODE.index(BOUND), _CODE),
        "obstacle": obstacle,
        "mean": levels[contrast.group].clip(low, high),
        "mean_reference": (mix @ levels).clip(low, high),
        "sd": np.where(constant, 0, fit.sd),
        "effect_size": np.where(varies, fit.estimate / fit.sd, np.nan),
        "weighted_estimate": inside @ values / inside.sum() - outside @ values / outside.sum(),
    }
